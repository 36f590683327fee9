"""The blog's experiment: tolerance K-means against K-means on the heart table, raw and standardized."""

from dataclasses import replace

import numpy as np

from twk.analysis.evaluation.scores import ClassScores, compute_class_scores
from twk.analysis.run import Method
from twk.experiments.datasets import BenchmarkDataset
from twk.experiments.evaluation import METRICS, ExperimentResult, evaluate_algorithm
from twk.kernels.arrays import Floats
from twk.samples.gallery import BLOG_HEART
from twk.samples.heart import HEART_COLUMNS, encode_heart_table
from twk.tables import Recipe, Table, prepare

HEART_NAME = "heart"
HEART_METRIC = METRICS["mean_matched_accuracy"]

_N_CLUSTERS = 2
_REPEAT_COUNT = 3
"""Identical runs of each method, so that the median time excludes JIT compilation."""
_SCALING_TITLES = {"none": "raw", "standard": "standardised"}
_METHODS = {
    # The blog's code measures twice the tolerance of its text, so its thresholds of 0.4 and 0.8 are halved here.
    "Tolerance K-means": Method(
        "tolerance",
        {
            "n_clusters": _N_CLUSTERS,
            "beta": 0.2,
            "alpha": 0.4,
            "metrics": ("euclidean", "manhattan", "chebyshev", "cosine", "hamming", "jaccard"),
            "update": "both",
            "max_iter": 50,
        },
    ),
    "K-means": Method("kmeans++", {"n_clusters": _N_CLUSTERS}),
}


def is_heart_table(table: Table) -> bool:
    """Return whether `table` has the name prefix and the column count of the heart table."""
    return table.name.lower().startswith(HEART_NAME) and len(table.columns) == len(HEART_COLUMNS)


def run_heart_experiment(table: Table | None = None) -> list[ExperimentResult]:
    """Run both algorithms on raw and on standardized features.

    Parameters
    ----------
    table : Table, optional
        A heart table to use instead of the bundled one.

    Returns
    -------
    list of ExperimentResult
    """
    encoded_table = BLOG_HEART.load_table() if table is None else encode_heart_table(table)
    *feature_names, label = (column.name for column in encoded_table.columns)
    recipe = Recipe(tuple(feature_names), label, "none")
    sample_name = BLOG_HEART.name if table is None else None
    dataset = BenchmarkDataset(HEART_NAME, prepare(encoded_table, recipe), _N_CLUSTERS, sample_name=sample_name)
    results = []
    for scaling, scaling_title in _SCALING_TITLES.items():
        prepared = prepare(encoded_table, replace(recipe, scaling=scaling))
        for name, method in _METHODS.items():
            results.append(evaluate_algorithm(dataset, f"{name}, {scaling_title}", prepared, [method] * _REPEAT_COUNT))
    return results


def get_heart_comparison_method(result: ExperimentResult) -> Method:
    """Return whichever of the experiment's two methods `result` did not use."""
    return next(method for method in _METHODS.values() if method != result.runs[0].method)


def score_classes(result: ExperimentResult) -> ClassScores:
    """Compute the per-class scores of the first run."""
    assert result.prepared.true_labels is not None
    return compute_class_scores(result.prepared.true_labels, result.runs[0].labels)


def compute_class_percentages(result: ExperimentResult) -> Floats:
    """Compute precision, recall and F1 in percent, as an array of shape (n_classes, 3)."""
    scores = score_classes(result)
    return 100 * np.column_stack([scores.precision, scores.recall, scores.f1])
