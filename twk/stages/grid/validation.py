"""Checks of the arrays that are passed to kernels, which check neither bounds nor values."""

import numpy as np

from twk.errors import InputError
from twk.kernels.arrays import Floats

MAX_MAGNITUDE = 1e150
"""Squared distances between larger values overflow."""


def check_matrix_shape(X: Floats, n_features: int, name: str = "X") -> None:
    """Raise InputError unless `X`, the parameter called `name`, is 2-D with `n_features` columns."""
    shape = np.shape(X)
    if shape[1:] != (n_features,):
        raise InputError(f"{name} must have shape (n, n_features) = (n, {n_features}); got shape {shape}.")


def check_value_range(X: Floats) -> None:
    """Raise InputError unless every value of `X` is finite and smaller in magnitude than `MAX_MAGNITUDE`."""
    if not X.size or -MAX_MAGNITUDE < float(X.min()) <= float(X.max()) < MAX_MAGNITUDE:
        return
    if not np.isfinite(X).all():
        raise InputError("X contains NaN or infinite values; impute them or drop those rows.")
    raise InputError(
        f"X contains a value of magnitude {np.abs(X).max():g}, which is too large to measure distances; "
        f"the limit is {MAX_MAGNITUDE:g}."
    )
