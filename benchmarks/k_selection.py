"""The choice of K and the test for cluster structure, on generated data: `python -m benchmarks.k_selection`."""

import argparse
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.reporting import Row, print_table
from benchmarks.shape_datasets import draw_centers
from benchmarks.table_datasets import generate_customers
from twk.algorithms.shape import ShapeTKMeans
from twk.algorithms.tkmeans import TKMeans
from twk.kernels.arrays import Floats
from twk.samples.blobs import SEPARATE, TOUCHING, generate_blobs
from twk.tables import default_recipe, prepare, read_table

type Case = tuple[Floats, int]

DISTRIBUTIONS: dict[str, Callable[[Generator, tuple[int, int]], Floats]] = {
    "Gaussian": lambda rng, shape: rng.normal(size=shape),
    "uniform": lambda rng, shape: rng.random(shape),
    "log-normal": lambda rng, shape: rng.lognormal(size=shape),
}
CUSTOMER_TABLE_COUNT = 40
CUSTOMER_ROW_COUNTS = (600, 2_000, 6_000)


def generate_unimodal(rng: Generator, has_codes: bool) -> Iterator[Case]:
    """Yield data without clusters, optionally beside an independent flag, a one-hot category and a rating."""
    for draw, n_rows, n_features in product(DISTRIBUTIONS.values(), (60, 300, 2_000, 30_000), (1, 2, 3, 6, 20)):
        X = draw(rng, (n_rows, n_features))
        if has_codes:
            flag = 2 * rng.integers(2, size=n_rows)
            category = np.eye(3)[rng.integers(3, size=n_rows)]
            X = np.column_stack([X / X.std(axis=0), flag, category, rng.integers(5, size=n_rows)])
        yield X, 1


def generate_blob_cases(rng: Generator, separation: float, min_cluster_size: int) -> Iterator[Case]:
    """Yield round blobs with 2 to 20 clusters, a quarter of them in 10% noise."""
    for n_features, size_factor, noise in product((1, 2, 3, 8, 32), (1, 4, 30), (0, 0, 0, 0.1)):
        k = int(rng.integers(2, 21))
        n_rows = k * min_cluster_size * size_factor
        yield generate_blobs(n_rows, k, n_features, separation, noise, int(rng.integers(2**31)))[0], k


def generate_customer_table(rng: Generator) -> tuple[pd.DataFrame, int]:
    """Return 3 to 6 segments with log-normal amounts, an ID, a related category and two unrelated ones."""
    k = int(rng.integers(3, 7))
    n_rows = int(rng.choice(CUSTOMER_ROW_COUNTS))
    segments = rng.choice(k, n_rows, p=rng.dirichlet(np.full(k, 8)))
    latent = draw_centers(rng, k, 4, rng.uniform(4.5, 6))[segments] + rng.normal(size=(n_rows, 4))
    preferences = rng.dirichlet(np.ones(3), k).cumsum(axis=1)[segments]
    table = {
        "customer_id": rng.permutation(n_rows) + 10_000,
        "spend": np.exp(6 + 0.4 * latent[:, 0]).round(2),
        "visits": np.exp(3 + 0.3 * latent[:, 1]).round(),
        "basket": np.exp(4 + 0.25 * latent[:, 2]).round(2),
        "age": (45 + 3 * latent[:, 3]).round(),
        "channel": np.array(["web", "shop", "phone"])[(rng.random((n_rows, 1)) > preferences[:, :2]).sum(axis=1)],
        "region": rng.choice(["north", "south", "east", "west"], n_rows),
        "newsletter": rng.integers(2, size=n_rows),
    }
    return pd.DataFrame(table), k


def generate_incomplete_table(rng: Generator) -> tuple[pd.DataFrame, int]:
    """Return 3 to 6 segments at evenly spaced log amounts, with missing values and four unrelated coded columns."""
    k = int(rng.integers(3, 7))
    return generate_customers(int(rng.choice(CUSTOMER_ROW_COUNTS)), k, int(rng.integers(2**31)))[0], k


def generate_customer_cases(
    rng: Generator, generate_table: Callable[[Generator], tuple[pd.DataFrame, int]]
) -> Iterator[Case]:
    """Yield customer tables after a round trip through CSV and the default preprocessing."""
    for _ in range(CUSTOMER_TABLE_COUNT):
        frame, k = generate_table(rng)
        table = read_table(frame.to_csv(index=False).encode())
        yield prepare(table, default_recipe(table)).X, k


def measure_k_selection(seed: int) -> Iterator[Row]:
    """Yield, for each kind of data and both estimators, how often K is right and how often it is called clear."""
    rng = np.random.default_rng(seed)
    families = {
        "No clusters": generate_unimodal(rng, has_codes=False),
        "No clusters, beside coded columns": generate_unimodal(rng, has_codes=True),
        "Separate blobs": generate_blob_cases(rng, SEPARATE, 30),
        "Touching blobs": generate_blob_cases(rng, TOUCHING, 150),
        "Customer segments, from the file": generate_customer_cases(rng, generate_customer_table),
        "The same, with missing values and more codes": generate_customer_cases(rng, generate_incomplete_table),
    }
    for name, generator in families.items():
        cases = list(generator)
        cells = []
        for estimator_type in (TKMeans, ShapeTKMeans):
            evidence = [estimator_type("auto").fit(X).k_evidence_ for X, _ in cases]
            is_right = [item is not None and item.best == k for item, (_, k) in zip(evidence, cases, strict=True)]
            is_clear = [item is not None and item.clear for item in evidence]
            cells += [f"{np.mean(is_right):.0%}" if cases[0][1] > 1 else "", f"{np.mean(is_clear):.0%}"]
        yield name, len(cases), *cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=100)
    header = ["Data", "Sets", "TKMeans: true K", "clear", "ShapeTKMeans: true K", "clear"]
    print_table('n_clusters="auto"', header, measure_k_selection(parser.parse_args().seed))
