"""The paper's protocol (seven algorithms, ten runs each, unscaled data), plus three configurations of ours."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from twk.algorithms.tkmeans import TKMeans
from twk.analysis.evaluation.scores import compute_purity
from twk.analysis.run import Method
from twk.errors import InputError
from twk.experiments.datasets import BenchmarkDataset
from twk.experiments.evaluation import ExperimentResult, evaluate_algorithm
from twk.tables import prepare

RUN_COUNT = 10

# The search space of `ORACLE_TKMEANS`.
_DENSITIES = range(1, 11)
_MAX_GRID_SIZE_RATIO = 3
_MAX_EXHAUSTIVE_GRID_SIZE = 100
_GRID_SIZE_STRIDE = 5


@dataclass(frozen=True)
class AlgorithmConfig:
    """One column of the results table.

    Attributes
    ----------
    name, help : str
    algorithm : str
        A key of `twk.catalog.ALGORITHMS`.
    params : mapping
    is_randomized : bool
        Whether each run has a different seed.
    is_in_paper : bool
    scaling : str
    """

    name: str
    help: str
    algorithm: str
    params: Mapping[str, Any] = field(default_factory=dict)
    is_randomized: bool = False
    is_in_paper: bool = True
    scaling: str = "none"


BASELINE_KMEANS = AlgorithmConfig("K-means", "Lloyd's iteration from random rows.", "kmeans", is_randomized=True)
PUBLISHED_TKMEANS = AlgorithmConfig(
    "TK-means", "The paper's algorithm as we rebuilt it, at the paper's density.", "tkmeans", {"settings": "published"}
)
ORACLE_TKMEANS = AlgorithmConfig(
    "TK-means, label-picked (upper bound)",
    "The paper's algorithm at whichever grid size and density score best against the known labels. "
    "It is an upper bound: nobody could choose them without the answer.",
    "tkmeans",
    PUBLISHED_TKMEANS.params,
    is_in_paper=False,
)
ALGORITHM_CONFIGS = (
    BASELINE_KMEANS,
    AlgorithmConfig("K-medoids", "Centres are rows, starting from random ones.", "kmedoids", is_randomized=True),
    AlgorithmConfig(
        "K-means++",
        "K-means from one set of k-means++ seeds.",
        "kmeans++",
        {"n_init": 1, "spins": 1},
        is_randomized=True,
    ),
    AlgorithmConfig("ZK-means", "K-means from the densest rows.", "zkmeans"),
    AlgorithmConfig("ZK-medoids", "K-medoids from the densest rows.", "zkmedoids"),
    AlgorithmConfig("TWKM", "Three-way K-means on rows, from random ones.", "twkm", is_randomized=True),
    PUBLISHED_TKMEANS,
    replace(
        BASELINE_KMEANS,
        name="K-means, range-scaled",
        help="K-means with each column scaled to run from 0 to 1.",
        is_in_paper=False,
        scaling="range",
    ),
    AlgorithmConfig(
        "TK-means, defaults",
        "TK-means with its grid and density chosen from the data alone.",
        "tkmeans",
        is_in_paper=False,
    ),
    ORACLE_TKMEANS,
)


def run_protocol(dataset: BenchmarkDataset) -> Iterator[ExperimentResult]:
    """Evaluate every configuration on a dataset.

    Parameters
    ----------
    dataset : BenchmarkDataset

    Yields
    ------
    ExperimentResult
        One for each of `ALGORITHM_CONFIGS`, in order.

    Raises
    ------
    InputError
        If an algorithm rejects the data. The message names both.
    """
    for config in ALGORITHM_CONFIGS:
        prepared = dataset.prepared
        if config.scaling != prepared.recipe.scaling:
            prepared = prepare(prepared.table, replace(prepared.recipe, scaling=config.scaling))
        try:
            yield evaluate_algorithm(dataset, config.name, prepared, _list_run_methods(config, dataset))
        except InputError as error:
            raise InputError(f"{config.name} cannot run on {dataset.prepared.table.name}: {error}") from error


def build_comparison_method(result: ExperimentResult) -> Method:
    """Build the method to compare `result` with: the published TK-means, or K-means if `result` is that one."""
    config = BASELINE_KMEANS if result.algorithm == PUBLISHED_TKMEANS.name else PUBLISHED_TKMEANS
    return _build_method(config, result.dataset)


def _list_run_methods(config: AlgorithmConfig, dataset: BenchmarkDataset) -> list[Method]:
    method = _build_method(config, dataset)
    if not config.is_randomized:
        return [method] * RUN_COUNT
    return [Method(method.algorithm, {**method.params, "random_state": seed}) for seed in range(RUN_COUNT)]


def _build_method(config: AlgorithmConfig, dataset: BenchmarkDataset) -> Method:
    params = {"n_clusters": dataset.n_clusters, **config.params}
    if config is PUBLISHED_TKMEANS:
        params["density"] = dataset.density
    if config is ORACLE_TKMEANS:
        params |= _search_oracle_params(dataset)
    return Method(config.algorithm, params)


def _list_grid_sizes(n_rows: int) -> list[int]:
    published_size = math.isqrt(n_rows - 1) + 1
    return [
        size
        for size in range(2, _MAX_GRID_SIZE_RATIO * published_size + 1)
        if size <= _MAX_EXHAUSTIVE_GRID_SIZE or size % _GRID_SIZE_STRIDE == 0 or size == published_size
    ]


def _search_oracle_params(dataset: BenchmarkDataset) -> dict[str, int]:
    """Find the `grid_size` and `density` that maximize purity against the true labels."""
    X = dataset.prepared.X
    true_labels = dataset.prepared.true_labels
    assert true_labels is not None
    purities = {}
    for grid_size in _list_grid_sizes(len(X)):
        grid = TKMeans.published(dataset.n_clusters, grid_size=grid_size).make_grid(X)
        cell_indices = grid.locate_rows(X)
        for density in _DENSITIES:
            if np.count_nonzero(grid.counts >= density) >= dataset.n_clusters:
                cell_labels = TKMeans.published(dataset.n_clusters, density).cluster_cells(grid).labels
                assert cell_labels is not None
                purities[grid_size, density] = compute_purity(true_labels, cell_labels[cell_indices])
    grid_size, density = max(purities, key=purities.__getitem__)
    return {"grid_size": grid_size, "density": density}
