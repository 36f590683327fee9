"""How well confidence finds misassigned rows: `python -m benchmarks.confidence [SECTION] [--data DATA]`.

DATA holds the directories `battery` and `tables` of CSV files whose last column, `label`, is the known class. In
`battery`, class 0 is noise, which the scores leave out. Every fit is given the true K, and default settings.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.quality import read_datasets
from benchmarks.reporting import Row, print_table
from benchmarks.shape_datasets import Dataset
from benchmarks.timing import time_call
from twk.algorithms.tkmeans import TKMeans
from twk.analysis.evaluation.scores import match_clusters
from twk.catalog import ALGORITHMS
from twk.kernels.arrays import Bools, Floats, Ints
from twk.samples.blobs import TOUCHING, generate_blobs
from twk.steps.regions import CORE
from twk.tables import default_recipe, prepare, read_table

MIN_ERROR_RATE = 0.01
MAX_ERROR_RATE = 0.35
CALIBRATION_BIN_COUNT = 10
CALIBRATION_ROW_COUNT = 20_000
TIMING_ROUND_COUNT = 5


def read_tables(directory: Path) -> Iterator[Dataset]:
    for path in sorted(directory.glob("*.csv*")):
        table = read_table(path)
        recipe = default_recipe(table)
        recipe = replace(recipe, columns=tuple(name for name in recipe.columns if name != "label"), label="label")
        prepared = prepare(table, recipe)
        true_labels, classes = pd.factorize(pd.read_csv(path)["label"].to_numpy()[prepared.rows])
        yield Dataset(path.name.split(".")[0], prepared.X, true_labels, len(classes))


def find_misassigned(true_labels: Ints, labels: Ints) -> Bools:
    """Return whether each row's cluster, matched one to one with the classes, is not its class."""
    is_misassigned: Bools = match_clusters(true_labels, labels)[labels] != true_labels
    return is_misassigned


def score_dataset(dataset: Dataset, algorithm: str) -> dict[str, float] | None:
    """Return None unless the error rate is in the range that the targets cover."""
    model = ALGORITHMS[algorithm](dataset.n_clusters).fit_quietly(dataset.X)
    is_scored = dataset.true_labels >= 0
    X = dataset.X[is_scored]
    assignment = model.assign_rows(X)
    is_misassigned = find_misassigned(dataset.true_labels[is_scored], assignment.labels)
    error_rate = is_misassigned.mean()
    if not MIN_ERROR_RATE <= error_rate <= MAX_ERROR_RATE:
        return None
    nearest, second = np.sort(model.transform(X), axis=1)[:, :2].T
    is_core = assignment.regions == CORE
    return {
        "AUROC": roc_auc_score(is_misassigned, -assignment.confidence),
        "AUROC of the plain margin": roc_auc_score(is_misassigned, (nearest - second) / (nearest + second)),
        "Core error ÷ overall error": is_misassigned[is_core].mean() / error_rate if is_core.any() else 1.0,
        "Core share": is_core.mean(),
    }


def report_ranking(data: Path, algorithm: str) -> None:
    collections = {"battery": read_datasets(data / "battery"), "tables": read_tables(data / "tables")}
    scores = pd.DataFrame(
        {"Sets": name} | dataset_scores
        for name, datasets in collections.items()
        for dataset in datasets
        if (dataset_scores := score_dataset(dataset, algorithm))
    )
    groups = pd.concat([scores, scores.assign(Sets="both")]).groupby("Sets", sort=False)
    means = groups.mean().assign(Count=groups.size())
    print_table("Sets with 1% to 35% of rows misassigned", ["Sets", *means.columns], means.itertuples())


def generate_touching_chain(n_clusters: int, n_features: int, seed: int) -> tuple[Floats, Ints]:
    """Generate blobs of unequal size in which every center, and not only the closest pair, touches another."""
    rng = np.random.default_rng(seed)
    centers = np.zeros((1, n_features))
    while len(centers) < n_clusters:
        direction = rng.normal(size=n_features)
        center = rng.choice(centers) + TOUCHING * direction / np.linalg.norm(direction)
        if np.linalg.norm(centers - center, axis=1).min() > TOUCHING * (1 - 1e-9):
            centers = np.vstack([centers, center])
    sizes = rng.uniform(1, 3, n_clusters)
    true_labels = rng.choice(n_clusters, CALIBRATION_ROW_COUNT, p=sizes / sizes.sum())
    return centers[true_labels] + rng.normal(size=(CALIBRATION_ROW_COUNT, n_features)), true_labels


def compute_calibration_error(X: Floats, true_labels: Ints, algorithm: str) -> float:
    """Return the expected calibration error of the confidence, over bins of equal width."""
    model = ALGORITHMS[algorithm](int(true_labels.max()) + 1).fit_quietly(X)
    labels, _, confidence, _, _ = model.assign_rows(X)
    bins = np.minimum(confidence * CALIBRATION_BIN_COUNT, CALIBRATION_BIN_COUNT - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - ~find_misassigned(true_labels, labels))).sum() / len(X))


def measure_calibration(algorithm: str) -> Iterator[Row]:
    cases = [(n_clusters, seed) for n_clusters in (2, 3, 5, 10, 20) for seed in range(3)]
    for n_features in (2, 8):
        layouts = {
            "closest pair touches": [
                generate_blobs(CALIBRATION_ROW_COUNT, k, n_features, TOUCHING, 0, seed)[:2] for k, seed in cases
            ],
            "every blob touches": [generate_touching_chain(k, n_features, seed) for k, seed in cases],
        }
        for layout, datasets in layouts.items():
            errors = [compute_calibration_error(X, true_labels, algorithm) for X, true_labels in datasets]
            yield n_features, layout, float(np.mean(errors)), max(errors)


def measure_speed() -> Iterator[Row]:
    for n_features, n_clusters, separation in ((2, 10, 6.0), (2, 10, TOUCHING), (2, 100, 6.0), (8, 10, TOUCHING)):
        X = generate_blobs(1_000_000, n_clusters, n_features, separation)[0]
        model = TKMeans(n_clusters).fit(X)
        calls = [partial(TKMeans(n_clusters, min_confidence=0).fit, X), partial(model.fit, X)]
        seconds = np.min([[time_call(call, 5)[0] for call in calls] for _ in range(TIMING_ROUND_COUNT)], axis=0)
        assign_seconds, _ = time_call(partial(model.assign_rows, X))
        milliseconds = [round(1000 * duration, 1) for duration in (*seconds, assign_seconds)]
        yield f"1M x {n_features}, K = {n_clusters}, {separation:g} apart", *map(str, milliseconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", nargs="?", choices=("ranking", "calibration", "speed"), help="default: all")
    parser.add_argument("--data", type=Path, help="required for ranking")
    parser.add_argument("--algorithm", choices=ALGORITHMS, default="tkmeans", help="of ranking and calibration")
    arguments = parser.parse_args()
    if arguments.section == "ranking" and not arguments.data:
        parser.error("ranking requires --data")
    if arguments.section in (None, "ranking") and arguments.data:
        report_ranking(arguments.data, arguments.algorithm)
    if arguments.section in (None, "calibration"):
        header = ["Columns", "Layout", "Mean", "Worst"]
        print_table("Calibration error on touching blobs", header, measure_calibration(arguments.algorithm))
    if arguments.section in (None, "speed"):
        header = ["Data", "fit, min_confidence=0", "fit", "assign_rows"]
        print_table("TKMeans, in milliseconds", header, measure_speed())


if __name__ == "__main__":
    main()
