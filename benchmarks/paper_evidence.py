"""The evidence on published figures that do not reproduce: `python -m benchmarks.paper_evidence DATA/paper`."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.reporting import print_table
from twk.algorithms.kmeans import KMeans
from twk.analysis.evaluation.scores import compute_purity
from twk.experiments.data_directory import read_data_directory
from twk.experiments.datasets import sort_datasets
from twk.experiments.published import get_published_value
from twk.kernels.arrays import Floats, Ints

UNREPRODUCED_DATASETS = ("d9", "iris", "tae")
SEED_COUNT = 1000


def find_best_kmeans_purity(X: Floats, truth: Ints, k: int) -> float:
    return 100 * max(compute_purity(truth, KMeans(k, random_state=seed).fit(X).labels_) for seed in range(SEED_COUNT))


def find_best_classifier_accuracy(X: Floats, truth: Ints) -> float:
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    models = KNeighborsClassifier(), LinearDiscriminantAnalysis(), SVC(), RandomForestClassifier(random_state=0)
    scores = (cross_val_score(make_pipeline(StandardScaler(), model), X, truth, cv=folds).mean() for model in models)
    return 100 * float(max(scores))


def collect_evidence(directory: Path) -> Iterator[tuple[object, ...]]:
    for dataset in sort_datasets(read_data_directory(directory)[0]):
        X, truth, k = dataset.prepared.X, dataset.prepared.true_labels, dataset.n_clusters
        if dataset.name in UNREPRODUCED_DATASETS and truth is not None:
            yield (
                dataset.name,
                get_published_value(dataset.name, "TK-means", "best_accuracy"),
                find_best_classifier_accuracy(X, truth),
                get_published_value(dataset.name, "K-means", "best_accuracy"),
                find_best_kmeans_purity(X, truth, k),
                find_best_kmeans_purity(np.column_stack([X, truth]), truth, k),
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    header = [
        "Set",
        "Paper's TK-means",
        "Best classifier",
        "Paper's best K-means",
        "Ours",
        "With the label as a column",
    ]
    print_table("Accuracy in percent", header, collect_evidence(parser.parse_args().data_directory))
