"""Conversion and validation of the arguments that estimators receive."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from twk.algorithms.card import format_value
from twk.errors import InputError
from twk.kernels.arrays import Floats
from twk.stages.grid.validation import MAX_MAGNITUDE, check_value_range
from twk.stages.rows.matrix import Matrix

MAX_SEED = 2**32 - 1

_MAX_WEIGHT = 1e100
"""Products of larger weights can overflow."""


def convert_sample_weight(sample_weight: Any, n_samples: int) -> Floats | None:
    """Return `sample_weight` as a float array of shape (n_samples,), or None if every weight is 1."""
    if sample_weight is None:
        return None
    weights = _convert_to_floats(sample_weight)
    if weights is None:
        raise InputError(f"sample_weight must contain real numbers; got {format_value(sample_weight)}.")
    if weights.ndim == 0:
        weights = np.full(n_samples, weights)
    if weights.shape != (n_samples,):
        raise InputError(f"sample_weight must have shape (n_samples,) = ({n_samples},); got shape {weights.shape}.")
    if len(invalid_rows := np.flatnonzero(~((weights >= 0) & (weights < _MAX_WEIGHT)))):
        row = invalid_rows[0]
        raise InputError(
            f"sample_weight must be non-negative and below {_MAX_WEIGHT:g}; got {weights[row]:g} at index {row}."
        )
    if not weights.any():
        raise InputError("sample_weight must contain at least one non-zero weight.")
    return None if (weights == 1).all() else weights


def drop_weightless_rows(X: Matrix, weights: Floats | None) -> tuple[Matrix, Floats | None]:
    """Return the rows of positive weight, and their weights."""
    if weights is None or weights.all():
        return X, weights
    row_indices = np.flatnonzero(weights)
    return X[row_indices], weights[row_indices]


def convert_init(init: Any) -> Floats | None:
    """Return a float copy of the initial centers `init`, or None if it is None."""
    if init is None:
        return None
    centers = _convert_to_floats(init)
    if centers is None or centers.ndim != 2 or not (np.abs(centers) < MAX_MAGNITUDE).all():
        raise InputError(
            "init must be a finite array of shape (n_clusters, n_features), "
            f"with magnitudes below {MAX_MAGNITUDE:g}; got {format_value(init)}."
        )
    return centers


def draw_seed(random_state: int | np.random.RandomState | np.random.Generator | None) -> int:
    """Return an integer unchanged, or draw one from a generator. None stands for NumPy's global `RandomState`."""
    if isinstance(random_state, int):
        return random_state
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(MAX_SEED))
    return int(check_random_state(random_state).randint(MAX_SEED, dtype=np.int64))


def check_matrix_values(X: Matrix) -> None:
    """Raise InputError unless every value of the dense or sparse `X` is finite and small enough to square."""
    check_value_range(X if isinstance(X, np.ndarray) else X.data)


def _convert_to_floats(values: Any) -> Floats | None:
    try:
        return None if np.iscomplexobj(np.asarray(values)) else np.array(np.asarray(values), np.float64, order="C")
    except TypeError, ValueError, OverflowError:
        return None
