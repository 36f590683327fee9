"""How well TKMeans and ShapeTKMeans find known groups, beside their peers: `python -m benchmarks.quality [DATA]`.

DATA holds the directories `battery` and `large` of CSV files whose last column is the group, 0 for noise. Without it,
only generated data is used. Noise rows are left out of the scores.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.blob_quality import measure_blob_quality
from benchmarks.peers import import_peer
from benchmarks.reporting import print_table
from benchmarks.shape_datasets import Dataset, generate_datasets, score_labels
from twk.algorithms.shape import ShapeTKMeans
from twk.algorithms.tkmeans import TKMeans
from twk.kernels.arrays import Floats, Ints

type Method = Callable[[Floats, int], Ints]

MIN_REPORTED_DEFICIT = 0.02


def adapt_estimator(create_estimator: Callable[[int], Any]) -> Method:
    """Return a method that fits the estimator. Genie and Lumbermark need two columns, so one gets a second of zeros."""
    return lambda X, k: create_estimator(k).fit_predict(np.pad(X, ((0, 0), (0, int(X.shape[1] == 1)))))


def fit_hdbscan(X: Floats, _: int) -> Ints:
    """Run HDBSCAN with clusters of at least 1% of the rows, and give each noise row to the nearest cluster."""
    min_size = max(5, len(X) // 100)
    labels: Ints = HDBSCAN(min_size, min_samples=min(10, min_size), copy=True).fit_predict(X)
    is_noise = labels < 0
    if is_noise.any() and not is_noise.all():
        labels[is_noise] = KNeighborsClassifier(1).fit(X[~is_noise], labels[~is_noise]).predict(X[is_noise])
    return labels


def list_true_k_methods() -> dict[str, Method]:
    """Return the methods that are given the true K, with twk's two first."""
    estimators: dict[str, Any] = {
        "ShapeTKMeans": ShapeTKMeans,
        "TKMeans": TKMeans,
        "KMeans": lambda k: KMeans(k, n_init=10, random_state=0),
        "Gaussian mixture": lambda k: GaussianMixture(k, n_init=3, random_state=0),
        "Genie": import_peer("genieclust", "Genie"),
        "Lumbermark": import_peer("lumbermark", "Lumbermark"),
    }
    return {name: adapt_estimator(create) for name, create in estimators.items() if create}


AUTOMATIC_METHODS: dict[str, Method] = {
    "ShapeTKMeans": lambda X, _: ShapeTKMeans("auto").fit_predict(X),
    "TKMeans": lambda X, _: TKMeans("auto").fit_predict(X),
    "HDBSCAN": fit_hdbscan,
}


def read_datasets(directory: Path) -> Iterator[Dataset]:
    """Yield every CSV file of `directory`."""
    for path in sorted(directory.glob("*.csv*")):
        values = pd.read_csv(path).to_numpy(np.float64)
        true_labels = values[:, -1].astype(int) - 1
        n_clusters = len(np.unique(true_labels[true_labels >= 0]))
        yield Dataset(path.name.split(".")[0], values[:, :-1].copy(), true_labels, n_clusters)


def print_scores(title: str, datasets: Iterable[Dataset], methods: dict[str, Method]) -> None:
    """Print each method's mean ARI by family, and how far the best peer leads ShapeTKMeans."""
    rows = [
        {"Set": dataset.family}
        | {name: score_labels(dataset.true_labels, fit(dataset.X, dataset.n_clusters)) for name, fit in methods.items()}
        for dataset in datasets
    ]
    table = pd.DataFrame(rows).groupby("Set", sort=False).mean()
    table = pd.concat([table, table.mean().to_frame("**Mean**").T])
    deficits = table.iloc[:, 2:].max(axis=1) - table["ShapeTKMeans"]
    table["deficit"] = [f"{deficit:.2f}" if deficit > MIN_REPORTED_DEFICIT else "" for deficit in deficits]
    print_table(title, ["Set", *methods, "Behind the best peer by"], table.itertuples())


def main() -> None:
    """Print the requested tables."""
    sections = ["blobs", "generated", "battery", "large"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--sections", nargs="+", choices=sections, default=sections)
    parser.add_argument("--seed", type=int, default=100, help="of the generated shapes")
    parser.add_argument("--each", type=int, default=8, help="generated sets in each family")
    arguments = parser.parse_args()
    methods = list_true_k_methods()
    collections = {"generated": lambda: generate_datasets(arguments.seed, arguments.each)}
    if arguments.data:
        collections["battery"] = lambda: read_datasets(arguments.data / "battery")

    if "blobs" in arguments.sections:
        print_table("Generated blobs: ARI", ["Estimator", "Data", "Mean", "Lowest"], measure_blob_quality())
    for name, load_datasets in collections.items():
        if name in arguments.sections:
            print_scores(f"ARI on the {name} sets, true K", load_datasets(), methods)
            print_scores(f"ARI on the {name} sets, K unknown", load_datasets(), AUTOMATIC_METHODS)
    if arguments.data and "large" in arguments.sections:
        fast_methods = {name: methods[name] for name in ("ShapeTKMeans", "TKMeans", "KMeans")}
        print_scores("ARI on the large sets, true K", read_datasets(arguments.data / "large"), fast_methods)


if __name__ == "__main__":
    main()
