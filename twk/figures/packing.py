"""Binary serialization of a scene's arrays for the browser."""

import zlib
from base64 import b64encode
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

type ArrayReference = dict[str, int]
"""A placeholder that scene.js replaces with a typed array."""


class ArrayPool:
    """The arrays of one scene, deduplicated because most do not change between steps."""

    def __init__(self) -> None:
        self._indices: dict[tuple[str, bytes], int] = {}

    def add_array(self, values: ArrayLike, dtype: str) -> ArrayReference:
        """Store `values` as little-endian `dtype`, and return a reference to them."""
        data = np.asarray(values).astype(np.dtype(dtype).newbyteorder("<")).tobytes()
        return {"packed": self._indices.setdefault((dtype, data), len(self._indices))}

    def serialize_arrays(self) -> dict[str, Any]:
        """Return each array's type and byte length, and their concatenation compressed and base64-encoded."""
        concatenated = b"".join(data for _, data in self._indices)
        return {
            "parts": [(dtype.capitalize(), len(data)) for dtype, data in self._indices],
            "bytes": b64encode(zlib.compress(concatenated, zlib.Z_BEST_SPEED)).decode(),
        }
