"""The values that encoders read, and the descriptions of the features that they write."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from twk.kernels.arrays import Bools
from twk.tables.preprocessing.scaling import ColumnScaler


class SourceValues(NamedTuple):
    """What an encoder reads from a table.

    Attributes
    ----------
    values : ndarray of shape (n_rows,) or (n_rows, n_values)
        The input of `encode_values`.
    is_missing : ndarray of shape (n_rows,)
        Whether the row has no value.
    unknown_count : int
        The number of rows with a category that the fit did not see.
    """

    values: np.ndarray
    is_missing: Bools
    unknown_count: int = 0


@dataclass(frozen=True)
class OutputFeature:
    """The origin of one column of the feature matrix.

    Attributes
    ----------
    name : str
        The feature's name.
    column : str
        The name of its source column.
    transform : str
        A key of `TRANSFORMS`, or "sphere" or "vector".
    scaler : ColumnScaler or None
        The map from the column's units to the feature's, including the weight. None if there is no such map.
    category : str or None
        The category that the feature indicates.
    levels : tuple of str
        For ordered answers, the answer for each whole value of the inverse of `scaler`.
    """

    name: str
    column: str
    transform: str
    scaler: ColumnScaler | None = None
    category: str | None = None
    levels: tuple[str, ...] = ()
