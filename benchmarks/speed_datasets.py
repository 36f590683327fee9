"""Generated matrices with known clusters, for the speed benchmark."""

from collections.abc import Callable
from functools import partial

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.samples.blobs import SEPARATE, TOUCHING, draw_labels, generate_blobs

type Generator = Callable[[int, int, int, int], tuple[Floats, Ints]]
"""Takes the numbers of rows, features and clusters, and a seed. Returns X and the true labels."""

_LEVELS_PER_CATEGORY = 6
_MODAL_LEVEL_PROBABILITY = 0.7


def generate_gaussians(separation: float, n_rows: int, n_features: int, k: int, seed: int) -> tuple[Floats, Ints]:
    return generate_blobs(n_rows, k, n_features, separation, seed=seed)[:2]


generate_touching: Generator = partial(generate_gaussians, TOUCHING)
generate_separate: Generator = partial(generate_gaussians, SEPARATE)


def generate_unit_vectors(n_rows: int, n_features: int, k: int, seed: int) -> tuple[Floats, Ints]:
    """Float32 vectors like text embeddings: two rows of one cluster have a cosine similarity of about 0.4."""
    rng = np.random.default_rng(seed)
    labels = draw_labels(rng, n_rows, rng.uniform(1, 3, k), 0.0)
    X = rng.standard_normal((n_rows, n_features), np.float32)
    X += 0.8 * rng.standard_normal((k, n_features), np.float32)[labels]
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    return X, labels


def generate_one_hot(n_rows: int, n_features: int, k: int, seed: int) -> tuple[Floats, Ints]:
    """Latent classes, each with its own modal level of every category."""
    rng = np.random.default_rng(seed)
    labels = draw_labels(rng, n_rows, rng.uniform(1, 3, k), 0.0)
    shape = (n_rows, n_features // _LEVELS_PER_CATEGORY)
    modal_levels = rng.integers(_LEVELS_PER_CATEGORY, size=(k, shape[1]))[labels]
    random_levels = rng.integers(_LEVELS_PER_CATEGORY, size=shape)
    levels = np.where(rng.random(shape) < _MODAL_LEVEL_PROBABILITY, modal_levels, random_levels)
    return np.eye(_LEVELS_PER_CATEGORY)[levels].reshape(n_rows, -1), labels


def generate_log_normal(n_rows: int, n_features: int, k: int, seed: int) -> tuple[Floats, Ints]:
    """Separate blobs on a logarithmic scale, whose spread therefore grows with their position."""
    X, labels = generate_separate(n_rows, n_features, k, seed)
    return np.exp(X / X.std()), labels
