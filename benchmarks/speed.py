"""The speed of TKMeans beside faiss and scikit-learn: `python -m benchmarks.speed [SECTION ...] [--seed N]`.

Each method fits and labels all rows on its default settings. faiss is given float32, and is not charged for converting.
"""

import argparse
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple

import faiss
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from benchmarks import speed_datasets as datasets
from benchmarks.reporting import Row, print_table
from benchmarks.timing import time_call
from twk.algorithms.tkmeans import TKMeans
from twk.analysis.evaluation.scores import compute_ari
from twk.kernels.arrays import Floats, Ints
from twk.stages.lloyd import nearest

K = 15
_TIMING_BUDGET_SECONDS = 1.0
_MAX_REPEAT_COUNT = 9
_WARMUP_ROW_COUNT = 2000


class Case(NamedTuple):
    kind: str
    generate: datasets.Generator
    n_rows: int
    n_features: int
    n_clusters: int


UNIT_VECTORS = ("float32 unit vectors", datasets.generate_unit_vectors)
SEPARATE_BLOBS = ("separate blobs", datasets.generate_separate)
TOUCHING_BLOBS = ("touching blobs", datasets.generate_touching)
ONE_HOT = ("one-hot", datasets.generate_one_hot)
LOG_NORMAL = ("log-normal", datasets.generate_log_normal)
CASES = {
    "narrow": [
        Case(*TOUCHING_BLOBS, 1_000_000, 2, K),
        Case(*TOUCHING_BLOBS, 10_000_000, 2, K),
        Case(*TOUCHING_BLOBS, 1_000_000, 8, K),
        Case(*TOUCHING_BLOBS, 200_000, 32, K),
        Case(*ONE_HOT, 300_000, 60, 10),
        Case(*LOG_NORMAL, 1_000_000, 4, 10),
    ],
    "wide": [
        Case(*UNIT_VECTORS, 100_000, 384, 50),
        Case(*UNIT_VECTORS, 20_000, 768, 20),
        Case(*UNIT_VECTORS, 1_000, 2_000, 5),
        Case(*SEPARATE_BLOBS, 30_000, 150, 12),
    ],
    "clusters": [
        Case(*SEPARATE_BLOBS, 100_000, 16, 256),
        Case(*SEPARATE_BLOBS, 200_000, 2, 1_000),
        Case(*TOUCHING_BLOBS, 150_000, 5, 100),
    ],
    "scaling": [
        *(Case(*UNIT_VECTORS, 20_000, n_features, 10) for n_features in (100, 1_000)),
        *(Case(*SEPARATE_BLOBS, 100_000, 16, n_clusters) for n_clusters in (25, 250)),
    ],
}


def time_milliseconds(function: Callable[[], Any]) -> tuple[float, Any]:
    """Return the median duration of as many calls as fit in the budget, and the last result."""
    seconds, result = time_call(function)
    if (repeat_count := min(int(_TIMING_BUDGET_SECONDS / seconds), _MAX_REPEAT_COUNT)) > 1:
        seconds, result = time_call(function, repeat_count)
    return 1000 * seconds, result


def fit_faiss(X: Floats, n_clusters: int) -> Ints:
    model = faiss.Kmeans(X.shape[1], n_clusters)
    model.train(X)
    labels: Ints = model.assign(X)[1]
    return labels


def compare_methods(name: str, X: Any, true_labels: Ints, n_clusters: int) -> Row:
    values = np.asarray(X)
    TKMeans(n_clusters).fit(X)  # Loads or compiles the kernels for this layout.
    runs = (
        time_milliseconds(partial(TKMeans(n_clusters).fit_predict, X)),
        time_milliseconds(partial(fit_faiss, np.ascontiguousarray(values, dtype=np.float32), n_clusters)),
        time_milliseconds(partial(KMeans(n_clusters, random_state=0).fit_predict, X)),
    )
    durations = [duration for duration, _ in runs]
    labelings = [labels for _, labels in runs]
    true_centers = pd.DataFrame(values).groupby(true_labels).mean().to_numpy()
    scores = [compute_ari(true_labels, labels) for labels in (*labelings, nearest(values, true_centers)[0])]
    ratios = [f"{duration / durations[0]:.1f}x" for duration in durations[1:]]
    return name, f"{durations[0]:.1f}", *ratios, " / ".join(f"{score:.3f}" for score in scores)


def measure_cases(section: str, seed: int) -> Iterator[Row]:
    for kind, generate, n_rows, n_features, n_clusters in CASES[section]:
        name = f"{n_rows:,} x {n_features:,} {kind}, K = {n_clusters:,}"
        yield compare_methods(name, *generate(n_rows, n_features, n_clusters, seed), n_clusters)


def measure_layouts(seed: int) -> Iterator[Row]:
    X, true_labels = datasets.generate_touching(1_000_000, 2, K, seed)
    layouts = {
        "float32": X.astype(np.float32),
        "column-major": np.asfortranarray(X),
        "data frame": pd.DataFrame(X),
        "whole numbers, much repeated": X.round(),
    }
    for name, rows in layouts.items():
        yield compare_methods(name, rows, true_labels, K)


def compare_with_kmeans(name: str, own_call: Callable[[], Any], peer_call: Callable[[], Any]) -> Row:
    own_call()
    own_duration, peer_duration = (time_milliseconds(call)[0] for call in (own_call, peer_call))
    return name, f"{own_duration:.1f}", f"{peer_duration / own_duration:.1f}x"


def measure_small_inputs(seed: int) -> Iterator[Row]:
    for n_rows, n_features, k in (
        (150, 2, K),
        (150, 4, 3),
        (1000, 2, K),
        (1000, 10, K),
        (10_000, 2, K),
        (10_000, 10, K),
    ):
        X = datasets.generate_touching(n_rows, n_features, k, seed)[0]
        name = f"fit, {n_rows:,} x {n_features}, K = {k}"
        yield compare_with_kmeans(name, partial(TKMeans(k).fit, X), partial(KMeans(k, n_init=10).fit, X))
    X, new_rows = np.split(datasets.generate_touching(2_000_000, 2, K, seed)[0], 2)
    own_call, peer_call = (partial(model.fit(X).predict, new_rows) for model in (TKMeans(K), KMeans(K)))
    yield compare_with_kmeans("predict, 1,000,000 x 2", own_call, peer_call)


def measure_memory(seed: int) -> Iterator[Row]:
    for n_rows, n_features in ((1_000_000, 2), (10_000_000, 2), (1_000_000, 8), (200_000, 32)):
        X = datasets.generate_touching(n_rows, n_features, K, seed)[0]
        TKMeans(K).fit(X[:_WARMUP_ROW_COUNT])
        tracemalloc.start()
        model = TKMeans(K).fit(X)
        extra_bytes = tracemalloc.get_traced_memory()[1] - model.labels_.nbytes - model.regions_.codes.nbytes
        tracemalloc.stop()
        yield f"{n_rows:,} x {n_features}", f"{extra_bytes / 1e6:.1f}", f"{extra_bytes / X.nbytes:.1%}"


HEADER = ("Data", "ms", "Against faiss", "Against KMeans", "ARI: twk / faiss / KMeans / true centres")
SECTIONS: dict[str, tuple[str, tuple[str, ...], Callable[[int], Iterator[Row]]]] = {
    "narrow": ("Up to 60 columns", HEADER, partial(measure_cases, "narrow")),
    "wide": ("Wide data", HEADER, partial(measure_cases, "wide")),
    "clusters": ("Many clusters", HEADER, partial(measure_cases, "clusters")),
    "scaling": ("Ten times the columns, and ten times K", HEADER, partial(measure_cases, "scaling")),
    "layouts": ("Other layouts of 1,000,000 x 2", HEADER, measure_layouts),
    "small": (
        "Small tables against KMeans(n_init=10), and predict",
        ("Work", "ms", "Against KMeans"),
        measure_small_inputs,
    ),
    "memory": ("Peak memory beyond the input and the outputs", ("Data", "MB", "Of the input"), measure_memory),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", choices=list(SECTIONS))
    parser.add_argument("--seed", type=int, default=101)
    arguments = parser.parse_args()
    print(f"faiss {faiss.__version__}, scikit-learn {version('scikit-learn')}")
    for name in arguments.sections or SECTIONS:
        title, header, measure = SECTIONS[name]
        print_table(title, header, measure(arguments.seed))


if __name__ == "__main__":
    main()
