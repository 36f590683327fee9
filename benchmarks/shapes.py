"""The speed of ShapeTKMeans beside its peers, and its advice on generated data: `python -m benchmarks.shapes`."""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN, KMeans

from benchmarks.peers import import_peer
from benchmarks.reporting import Row, print_table
from benchmarks.shape_datasets import generate_datasets, score_labels
from benchmarks.timing import time_call
from twk.algorithms.shape import ShapeTKMeans
from twk.analysis.advice import shape_advice
from twk.analysis.run import Method, run
from twk.kernels.arrays import Floats, Ints
from twk.samples.blobs import TOUCHING, generate_blobs
from twk.samples.shapes import generate
from twk.tables import Recipe, build_table, prepare

MAX_SKLEARN_HDBSCAN_ROWS = 20_000
"""On more rows it takes many times as long as fast_hdbscan."""
SCALING_ROW_COUNT = 10_000


def time_fit(estimator: Any, X: Floats, repeat_count: int) -> float:
    """Return the median milliseconds of `fit_predict`, after a call that compiles."""
    estimator.fit_predict(X[:2000])
    return 1000 * time_call(lambda: estimator.fit_predict(X), repeat_count)[0]


def list_datasets() -> Iterator[tuple[str, Floats, Ints]]:
    """Yield small and large shapes, and blobs in many columns."""
    for shape, n_rows in (("spirals", 3_000), ("rings", 100_000)):
        yield f"{shape.capitalize()}, {n_rows:,} x 2", *generate(shape, n_rows)
    for n_rows, n_features in ((100_000, 2), (10_000, 16), (2_000, 64)):
        yield f"Blobs, {n_rows:,} x {n_features}", *generate_blobs(n_rows, 8, n_features)[:2]


def measure_automatic_k(fast_hdbscan: Any) -> Iterator[Row]:
    """Compare with both HDBSCAN implementations, at a minimum cluster size of 1% of the rows."""
    for name, X, true_labels in list_datasets():
        estimator = ShapeTKMeans("auto")
        duration = time_fit(estimator, X, 5)
        settings = {"min_cluster_size": len(X) // 100, "min_samples": 10}
        peer_durations = [
            time_fit(HDBSCAN(**settings, copy=True), X, 1) if len(X) <= MAX_SKLEARN_HDBSCAN_ROWS else np.inf,
            time_fast_hdbscan(fast_hdbscan, settings, X),
        ]
        ratios = np.array(peer_durations) / duration
        cells = [f"{ratio:.1f}x" if np.isfinite(ratio) else "not run" for ratio in ratios]
        yield name, f"{duration:,.0f}", score_labels(true_labels, estimator.labels_), *cells


def time_fast_hdbscan(fast_hdbscan: Any, settings: dict[str, int], X: Floats) -> float:
    """Like `time_fit`, but infinite if the package is absent, or pynndescent, which it needs for many columns."""
    try:
        return time_fit(fast_hdbscan(**settings), X, 3) if fast_hdbscan else np.inf
    except ImportError:
        return np.inf


def measure_column_scaling() -> Iterator[Row]:
    """Yield the time for each number of columns, and its ratio to the time for a tenth as many."""
    durations: dict[int, float] = {}
    for n_features in (2, 20, 200, 2_000):
        X = generate_blobs(SCALING_ROW_COUNT, 8, n_features)[0]
        durations[n_features] = time_fit(ShapeTKMeans("auto"), X, 3)
        ratio = durations[n_features] / durations.get(n_features // 10, np.nan)
        yield (
            f"{len(X):,} x {n_features:,}",
            f"{durations[n_features]:,.0f}",
            f"{ratio:.1f}x" if np.isfinite(ratio) else "",
        )


def measure_true_k(lumbermark: Any) -> Iterator[Row]:
    """Compare with K-means and Lumbermark, all given the true K."""
    large_blobs = ("Touching blobs, 1,000,000 x 2", *generate_blobs(1_000_000, 15, separation=TOUCHING)[:2])
    for name, X, true_labels in (*list_datasets(), large_blobs):
        k = int(true_labels.max()) + 1
        duration = time_fit(ShapeTKMeans(k), X, 5)
        peer_ratio = f"{time_fit(lumbermark(k), X, 1) / duration:.1f}x" if lumbermark else "absent"
        yield name, f"{duration:,.0f}", f"{time_fit(KMeans(k), X, 3) / duration:.1f}x", peer_ratio


def measure_advice() -> Iterator[tuple[str, int, int]]:
    gains, offers = [], []
    for case in generate_datasets(100, 10):
        frame = pd.DataFrame(case.X).add_prefix("x")
        prepared = prepare(build_table(frame, case.family), Recipe(tuple(frame.columns), scaling="none"))
        plain, shaped = (run(prepared, Method(name, {"n_clusters": case.n_clusters})) for name in ("tkmeans", "shape"))
        gains.append(
            score_labels(case.true_labels, shaped.model.labels_) - score_labels(case.true_labels, plain.model.labels_)
        )
        offers.append(shape_advice(plain) is not None)
    bands = np.digitize(gains, [0.05, 0.2])
    for band, name in enumerate(("under 0.05", "0.05 to 0.2", "over 0.2")):
        yield name, int((bands == band).sum()), int(np.array(offers)[bands == band].sum())


def main() -> None:
    """Print the requested tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    all_sections = ("auto", "columns", "true-k", "advice")
    parser.add_argument("sections", nargs="*", choices=all_sections)
    sections = parser.parse_args().sections or all_sections
    if "auto" in sections:
        header = ["Data", "ms", "ARI", "Against scikit-learn's HDBSCAN", "Against fast_hdbscan"]
        print_table('ShapeTKMeans("auto")', header, measure_automatic_k(import_peer("fast_hdbscan", "HDBSCAN")))
    if "columns" in sections:
        header = ["Blobs", "ms", "Against a tenth of the columns"]
        print_table('ShapeTKMeans("auto") by width', header, measure_column_scaling())
    if "true-k" in sections:
        header = ["Data", "ms", "Against KMeans", "Against Lumbermark"]
        print_table("ShapeTKMeans, true K", header, measure_true_k(import_peer("lumbermark", "Lumbermark")))
    if "advice" in sections:
        print_table("The offer to follow shapes", ["ARI gained by switching", "Sets", "Offered"], measure_advice())


if __name__ == "__main__":
    main()
