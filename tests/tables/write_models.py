"""Write a model fixture for each rule type, with its expected labels: `python tests/tables/write_models.py`.

Run it for a new format version or rule type. Existing fixtures are never overwritten: they represent users' files.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from twk.analysis.repeat import saved_model
from twk.analysis.run import Method, run
from twk.samples.blobs import generate_blobs
from twk.steps.regions import Regions
from twk.tables import Recipe, prepare, read_table
from twk.tables.persistence.migrations import current_format
from twk.tables.saved import to_json

MODEL_DIRECTORY = Path(__file__).parent / "models" / f"v{current_format.VERSION}"
NAMES = ("first", "zweite Größe", "第三")
TWO_COLUMN_RECIPE = Recipe(("a", "b"))
WIDE_RECIPE = Recipe((*"abcdefgh", "colour", "grade"), scaling="range", as_categories=("grade",))
AUTO_RECIPE = Recipe((*"abcd", "colour", "grade"), scaling="auto", transforms={"d": "log"}, weights={"c": 0.5})
MODEL_SPECS = {
    "cells": (TWO_COLUMN_RECIPE, "tkmeans", {}),
    "cells-auto": (AUTO_RECIPE, "tkmeans", {}),
    "cells-published": (Recipe(("a", "b"), scaling="none"), "tkmeans", {"settings": "published", "density": 2}),
    "cells-wide": (WIDE_RECIPE, "tkmeans", {}),
    "cells-linked": (TWO_COLUMN_RECIPE, "shape", {}),
    "centres": (Recipe(("a", "b", "c"), scaling="log", missing="drop"), "kmeans++", {}),
    "tolerance": (
        TWO_COLUMN_RECIPE,
        "tolerance",
        {"beta": 0.2, "alpha": 0.4, "metrics": ("mahalanobis", "minkowski", "cosine")},
    ),
    "tolerance-deferred": (TWO_COLUMN_RECIPE, "tolerance", {"beta": 0.1, "alpha": 0.4, "uncertain": "defer"}),
    "support": (Recipe(("a", "b"), scaling="robust"), "twkm", {}),
}


def generate_frames():
    """Return training rows, and test rows with missing values and an unknown category."""
    X, true_labels, _ = generate_blobs(240, 3, n_features=8, separation=9, noise=0.1)
    frame = pd.DataFrame(X.round(3), columns=list("abcdefgh"))
    frame = frame.assign(colour=np.array(["red", "red", "blue"])[true_labels], grade=true_labels % 3)
    frame.loc[::37, "a"] = np.nan
    frame.loc[::41, "colour"] = None
    frame.loc[160::29, "colour"] = "green"
    return frame[:160], frame[160:]


def main():
    MODEL_DIRECTORY.mkdir(parents=True, exist_ok=True)
    training_frame, test_frame = generate_frames()
    if not (MODEL_DIRECTORY / "rows.csv").exists():
        test_frame.to_csv(MODEL_DIRECTORY / "rows.csv", index=False)
    table = read_table(training_frame.to_csv(index=False).encode())
    test_table = read_table(MODEL_DIRECTORY / "rows.csv")
    for model_name, (recipe, algorithm, settings) in MODEL_SPECS.items():
        if not (MODEL_DIRECTORY / f"{model_name}.json").exists():
            result = run(prepare(table, recipe), Method(algorithm, {"n_clusters": 3} | settings))
            labels = saved_model(result).label(test_table)[0]
            regions = np.asarray(Regions(labels.regions))
            expected = pd.DataFrame({"row": labels.rows, "cluster": labels.clusters, "region": regions})
            expected.to_csv(MODEL_DIRECTORY / f"{model_name}.labels.csv", index=False)
            (MODEL_DIRECTORY / f"{model_name}.json").write_bytes(to_json(saved_model(result, NAMES)))


if __name__ == "__main__":
    main()
