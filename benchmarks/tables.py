"""Clustering from the file to the labels on default settings: `python -m benchmarks.tables [SECTION] [--data DATA]`.

DATA holds the directories `tables` and `battery` of CSV files whose last column, `label`, is the known class, and
`tables-peers.csv` with the scores of the first release. Every method is given the true K.
"""

import argparse
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.reporting import Row, print_table
from benchmarks.table_datasets import generate_customers, generate_size_tiers
from twk import ShapeTKMeans, TKMeans
from twk.kernels.arrays import Floats
from twk.steps.regions import OUTLIER
from twk.tables import PreparedData, Table, build_table, default_recipe, prepare, read_table

DRAW_COUNT = 20
SUMMARY_HEADER = ("Measure", "Result")


def build_kmeans(n_clusters: int) -> KMeans:
    return KMeans(n_clusters, n_init=10, random_state=0)


OWN_METHODS: dict[str, Callable[[int], Any]] = {
    "TKMeans": TKMeans,
    "ShapeTKMeans": ShapeTKMeans,
    "KMeans, same matrix": build_kmeans,
}
PEER_METHODS: dict[str, Callable[[int], Any]] = {
    "KMeans": build_kmeans,
    "Gaussian mixture": lambda n_clusters: GaussianMixture(n_clusters, reg_covar=1e-3, random_state=0),
    "Ward": AgglomerativeClustering,
}


def prepare_default(table: Table, scaling: str = "auto") -> PreparedData:
    return prepare(table, default_recipe(table, scaling))


def prepare_frame(frame: pd.DataFrame) -> PreparedData:
    return prepare_default(read_table(frame.to_csv(index=False).encode()))


def encode_for_peers(frame: pd.DataFrame) -> Floats:
    """The usual scikit-learn preprocessing: impute, standardize the numbers, and one-hot encode the rest."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    categories = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(sparse_output=False))
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (categories, make_column_selector(dtype_exclude="number")),
    ).fit_transform(frame.astype(dict.fromkeys(frame.select_dtypes(bool), object)))


def score_table(path: Path) -> dict[str, float]:
    """The ARI of each method. A row that twk leaves without a cluster counts as a cluster of its own kind."""
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    true_labels = frame.pop("label").astype(str)
    n_clusters = true_labels.nunique()
    prepared = prepare_default(read_table(path))
    scores = {}
    for name, build_method in OWN_METHODS.items():
        labels = np.full(len(frame), -1)
        labels[prepared.rows] = build_method(n_clusters).fit_predict(prepared.X)
        scores[name] = adjusted_rand_score(true_labels, labels)
    X = encode_for_peers(frame)
    for name, build_method in PEER_METHODS.items():
        scores[name] = adjusted_rand_score(true_labels, build_method(n_clusters).fit_predict(X))
    return scores


def print_table_quality(data_directory: Path) -> None:
    paths = sorted((data_directory / "tables").glob("*.csv*"))
    scores = pd.DataFrame({path.name.split(".")[0]: score_table(path) for path in paths}).T
    scores["First release"] = pd.read_csv(data_directory / "tables-peers.csv", index_col=0).iloc[:, -1]
    means = scores.mean()
    rows = [*scores.itertuples(), ("**Mean**", *means)]
    print_table("Real tables: ARI", ["Table", *scores.columns], rows)
    loss_count = int((scores["TKMeans"] < scores["First release"] - 0.05).sum())
    gap = means["KMeans, same matrix"] - means["TKMeans"]
    summary = [
        ("Tables on which TKMeans is more than 0.05 below the first release", loss_count),
        ("Mean ARI by which TKMeans is behind KMeans on the same matrix", gap),
    ]
    print_table("Real tables: summary", SUMMARY_HEADER, summary)


def print_battery_quality(data_directory: Path) -> None:
    """Compare automatic with standard scaling on sets that need neither. Class 0 is noise, and is not scored."""
    rows = []
    for path in sorted((data_directory / "battery").glob("*.csv*")):
        table = read_table(path)
        classes = table.get_numbers("label")
        is_scored = classes > 0
        n_clusters = len(np.unique(classes[is_scored]))
        row = {}
        for scaling in ("auto", "standard"):
            X = prepare_default(table, scaling).X
            for estimator_type in (TKMeans, ShapeTKMeans):
                labels = estimator_type(n_clusters).fit_predict(X)
                row[estimator_type.__name__, scaling] = adjusted_rand_score(classes[is_scored], labels[is_scored])
        rows.append(row)
    means = pd.DataFrame([pd.Series(row) for row in rows]).mean()
    print_table(
        "Battery, from the file: mean ARI", ["Method", "Scaling", "ARI"], means.reset_index().itertuples(index=False)
    )


def measure_generated_quality() -> Iterator[Row]:
    for row_count in (20, 30, 40, 50):
        scores = []
        outlier_count = 0
        for seed in range(DRAW_COUNT):
            frame, tiers = generate_size_tiers(row_count, seed)
            scores.append(adjusted_rand_score(tiers, TKMeans(3).fit_predict(prepare_frame(frame).X)))
            frame.loc[len(frame)] = 999_999, frame["staff"].median()
            outlier_count += TKMeans(3).fit(prepare_frame(frame).X).regions_.codes[-1] == OUTLIER
        yield f"Three size tiers, {row_count} rows: lowest ARI", min(scores)
        yield "  draws in which 999999 is an outlier", f"{outlier_count} of {DRAW_COUNT}"


def measure_speed() -> Iterator[Row]:
    frames = {
        "1,000,000 x 10, mixed": generate_customers(1_000_000, 4, seed=0)[0],
        "1,000 x 2,000, normal": pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 2000))),
        "1,000 x 2,000, log-normal": pd.DataFrame(np.random.default_rng(0).lognormal(size=(1000, 2000))),
        "1,000 x 2,000, flags": pd.DataFrame(np.random.default_rng(0).integers(2, size=(1000, 2000))),
    }
    for name, frame in frames.items():
        table = build_table(frame)
        yield (
            name,
            min(timeit.repeat(partial(prepare_default, table), number=1, repeat=3)),
            timeit.timeit(partial(encode_for_peers, frame), number=1),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", nargs="?", choices=("tables", "battery", "generated", "speed"))
    parser.add_argument("--data", type=Path, help="without it, the sections tables and battery are skipped")
    arguments = parser.parse_args()
    if arguments.section in ("tables", "battery") and not arguments.data:
        parser.error(f"the section {arguments.section} needs --data")
    if arguments.data and arguments.section in (None, "tables"):
        print_table_quality(arguments.data)
    if arguments.data and arguments.section in (None, "battery"):
        print_battery_quality(arguments.data)
    if arguments.section in (None, "generated"):
        print_table("Generated tables", SUMMARY_HEADER, measure_generated_quality())
    if arguments.section in (None, "speed"):
        print_table("Preprocessing time, in seconds", ["Table", "twk", "scikit-learn"], measure_speed())


if __name__ == "__main__":
    main()
