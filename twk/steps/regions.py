"""The three regions of a three-way decision."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from twk.kernels.arrays import Ints

CORE = 0
EDGE = 1
OUTLIER = 2
REGION_NAMES = ("core", "edge", "outlier")

NO_REASON = 0
SPARSE = 1
AMBIGUOUS = 2
MISSING_VALUES = 3
REASON_NAMES = ("", "sparse", "ambiguous", "missing values")
"""Why a row is not core: few rows are near it, its cluster is in doubt, or some of its values were imputed."""


class Regions:
    """Each row's region, readable as an array of `"core"`, `"edge"` and `"outlier"`.

    Attributes
    ----------
    codes : ndarray of shape (n_samples,), dtype int8
        Indices into `REGION_NAMES`.
    """

    def __init__(self, codes: Ints) -> None:
        self.codes = codes

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(REGION_NAMES, dtype=dtype)[self.codes]

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[str]:
        return (REGION_NAMES[code] for code in self.codes)

    def __getitem__(self, rows: Any) -> Any:
        return np.asarray(REGION_NAMES)[self.codes[rows]]

    def __eq__(self, other: object) -> Any:
        if isinstance(other, str) and other in REGION_NAMES:
            return self.codes == REGION_NAMES.index(other)
        return np.asarray(self) == np.asarray(other)

    def __ne__(self, other: object) -> Any:
        return ~(self == other)

    def __repr__(self) -> str:
        return f"Regions({', '.join(f'{name}={count}' for name, count in self.counts().items())})"

    def counts(self) -> dict[str, int]:
        """Return the number of rows in each region."""
        return {name: int(np.count_nonzero(self == name)) for name in REGION_NAMES}
