"""The speed of tolerance K-means and the comparison algorithms: `python -m benchmarks.algorithms [DATA/paper]`."""

import argparse
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from benchmarks.reporting import Row, print_table
from benchmarks.timing import TWK_COMMAND, time_call
from twk.algorithms.tolerance import ToleranceKMeans
from twk.catalog import ALGORITHMS
from twk.kernels.arrays import Floats

N_SAMPLES = 100_000
N_FEATURES = 10
ALGORITHM_NAMES = ("tolerance", "kmeans++", "kmeans", "kmedoids", "zkmeans", "zkmedoids", "twkm", "gridkmeans", "fuzzy")


def generate_datasets(n_clusters: int) -> dict[str, Floats]:
    """Uniform data is the worst case: runs converge slowly, and many rows go to the vote."""
    blobs = make_blobs(N_SAMPLES, N_FEATURES, centers=n_clusters, cluster_std=4.0, random_state=0)[0]
    return {"blobs": blobs, "uniform": np.random.default_rng(0).random((N_SAMPLES, N_FEATURES))}


def time_iteration(estimator_type: Any, X: Floats, n_clusters: int) -> float:
    """Subtract a one-iteration fit from a long fit with the same `init`, which removes the setup time."""
    short_fit = estimator_type(n_clusters, init=X[:n_clusters], tol=0, max_iter=1)
    long_fit = estimator_type(n_clusters, init=X[:n_clusters], tol=0, max_iter=31)
    difference = time_call(partial(long_fit.fit, X), 7)[0] - time_call(partial(short_fit.fit, X), 7)[0]
    return float(difference / (long_fit.n_iter_ - 1))


def measure_iterations() -> Iterator[Row]:
    """Compare one iteration of tolerance K-means with one of scikit-learn's."""
    for n_clusters in (3, 8, 30):
        for name, X in generate_datasets(n_clusters).items():
            tolerance_ms = 1000 * time_iteration(ToleranceKMeans, X, n_clusters)
            peer_ms = 1000 * time_iteration(KMeans, X, n_clusters)
            yield name, n_clusters, tolerance_ms, peer_ms, tolerance_ms / peer_ms


def measure_fits() -> Iterator[Row]:
    """Time a whole fit of each algorithm."""
    cases = [(X, n_clusters) for n_clusters in (8, 30) for X in generate_datasets(n_clusters).values()]
    cases.append((make_blobs(1_000_000, centers=15, random_state=0)[0], 15))
    for name in ALGORITHM_NAMES:
        estimator_type: Any = ALGORITHMS[name]
        estimator_type(8).fit(cases[0][0][:2000])  # Compiles the kernels.
        yield name, *(time_call(partial(estimator_type(k).fit, X))[0] for X, k in cases)


def measure_paper_command(data_directory: Path) -> Iterator[Row]:
    """Time `twk paper` on the paper's datasets."""
    command = [*TWK_COMMAND, "paper", "--data", str(data_directory)]
    yield [time_call(partial(subprocess.run, command, check=True, capture_output=True))[0]]


def main() -> None:
    """Print every table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, nargs="?", help="the paper's datasets, to time `twk paper` on")
    data_directory = parser.parse_args().data_directory
    header = ["Rows", "K", "Tolerance K-means", "scikit-learn", "Ratio"]
    print_table("Milliseconds for one iteration on 100,000 x 10", header, measure_iterations())
    header = ["Algorithm", "blobs, K=8", "uniform, K=8", "blobs, K=30", "uniform, K=30", "1M x 2, K=15"]
    print_table("Seconds for a fit on 100,000 x 10", header, measure_fits())
    if data_directory:
        print_table("twk paper --data", ["Seconds"], measure_paper_command(data_directory))


if __name__ == "__main__":
    main()
