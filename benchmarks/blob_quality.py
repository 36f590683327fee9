"""Robustness on generated blobs. `benchmarks.quality` prints it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from benchmarks.reporting import Row
from benchmarks.shape_datasets import score_labels
from twk.algorithms.shape import ShapeTKMeans
from twk.algorithms.tkmeans import TKMeans
from twk.kernels.arrays import Floats, Ints
from twk.samples.blobs import generate_blobs

SEEDS = range(100, 105)
SHAPES = ((1_000, 4, 2), (5_000, 15, 2), (50_000, 8, 2), (3_000, 6, 3))
"""Rows, clusters and columns."""
PERTURBATIONS: dict[str, Callable[[Floats], Floats]] = {
    "times 1e-6": lambda X: X * 1e-6,
    "plus 1e9": lambda X: X + 1e9,
    "with a constant column": lambda X: np.column_stack([X, np.full(len(X), 7.0)]),
    "with an extreme row": lambda X: np.vstack([X, np.full(X.shape[1], 1e9)]),
    "with every row twice": lambda X: np.vstack([X, X]),
}


def generate_unequal_blobs(seed: int) -> tuple[Floats, Ints]:
    """900 rows beside three groups of 70, each with its own spread and 6 of the wider one's deviations away or more."""
    rng = np.random.default_rng(seed)
    true_labels, deviations = np.repeat(np.arange(4), [900, 70, 70, 70]), 2 ** rng.uniform(-1.5, 0.5, 4)
    centers = generate_blobs(4, 4, seed=seed)[2] * deviations.max()
    return rng.normal(centers[true_labels], deviations[true_labels, None]), true_labels


def measure_blob_quality() -> Iterator[Row]:
    """Yield the ARI against the true labels or, for a perturbation, against the labels of the unperturbed data."""
    for estimator in (TKMeans, ShapeTKMeans):
        scores: defaultdict[str, list[float]] = defaultdict(list)
        for seed in range(100, 120):
            X, true_labels = generate_unequal_blobs(seed)
            scores["900 rows beside three of 70"].append(score_labels(true_labels, estimator(4).fit_predict(X)))
        for seed, (n_rows, k, n_features) in product(SEEDS, SHAPES):
            fit_predict = estimator(k).fit_predict
            for noise in (0.2, 0.5):
                X, true_labels, _ = generate_blobs(n_rows, k, n_features, noise=noise, seed=seed)
                scores[f"{noise:.0%} noise"].append(score_labels(true_labels, fit_predict(X)))
            X = generate_blobs(n_rows, k, n_features, seed=seed)[0]
            reference_labels = fit_predict(X)
            order = np.random.default_rng(seed).permutation(n_rows)
            scores["shuffled"].append(score_labels(reference_labels[order], fit_predict(X[order])))
            for name, perturb in PERTURBATIONS.items():
                scores[name].append(score_labels(reference_labels, fit_predict(perturb(X))[:n_rows]))
        for name, values in scores.items():
            yield estimator.__name__, name, float(np.mean(values)), min(values)
