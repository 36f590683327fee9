"""What each part of ShapeTKMeans' selection contributes: `python -m benchmarks.shape_ablation DATA`.

Each row switches one part off, and gives the mean ARI with the true K and with K unknown.
"""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.quality import read_datasets
from benchmarks.reporting import Row, print_table
from benchmarks.shape_datasets import Dataset, generate_datasets, score_labels
from twk.algorithms.shape import ShapeTKMeans

ABLATIONS: dict[str, dict[str, object]] = {
    "Nothing": {},
    "The mixture": {"partition_selection._MIN_LIKELIHOOD_GAIN": np.inf},
    "The tree's handicap": {"partition_selection._MIN_CUT_RATIO": 1, "partition_selection._MAX_CUT_RATIO": 1},
    "The limit on an unverified mixture's cut": {"partition_selection._MAX_UNVERIFIED_CUT_RATIO": 1e100},
    "The resolution check": {"partition_selection.compute_min_disagreement": lambda *_: -1},
    "The category check": {"partition_selection.is_categorical_split": lambda *_: False},
    "The outlier check": {"partition_selection._MIN_CLUSTER_SIZE_RATIO": 0},
    "Persistence in the gap": {"n_clusters._PERSISTENCE_WEIGHT": 0},
    "The gap's growth with K": {"n_clusters._GAP_EXPONENT": 0},
    "The valley test of a second gap": {"n_clusters._MIN_VALLEY_Z_SCORE": -np.inf},
    "The gap: K from centers alone": {"n_clusters._MAX_K": 0},
}


def score_collection(datasets: list[Dataset], is_k_known: bool) -> float:
    """Return the mean ARI."""
    labelings = (ShapeTKMeans(item.n_clusters if is_k_known else "auto").fit_predict(item.X) for item in datasets)
    return float(np.mean(list(map(score_labels, (item.true_labels for item in datasets), labelings, strict=True))))


def measure_ablations(collections: list[list[Dataset]]) -> Iterator[Row]:
    """Yield one row for each ablation."""
    for name, replacements in ABLATIONS.items():
        with ExitStack() as stack:
            for target, value in replacements.items():
                stack.enter_context(patch(f"twk.stages.graph.{target}", value))
            scores = [
                score_collection(datasets, is_k_known) for is_k_known in (True, False) for datasets in collections
            ]
        yield name, *scores


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    battery = list(read_datasets(parser.parse_args().data / "battery"))
    header = ["Without", "Battery, true K", "Generated, true K", "Battery, K unknown", "Generated, K unknown"]
    print_table("Mean ARI", header, measure_ablations([battery, list(generate_datasets(100, 4))]))
