import numpy as np
import pandas as pd
import pytest

from twk.analysis.comparison.changes import compare_runs, tabulate_changed_settings
from twk.analysis.run import Method, run
from twk.analysis.structure import assess_structure, find_candidates
from twk.samples.gallery import GALLERY
from twk.tables import Recipe, build_table, prepare

NOISE = np.random.default_rng(0).normal(size=(600, 2))
BLOBS = NOISE + np.array([[0, 0], [10, 0], [0, 10]])[np.arange(600) % 3]


def run_on_array(X, algorithm, n_clusters, missing="fill"):
    table = build_table(pd.DataFrame(X, columns=["a", "b"]))
    return run(
        prepare(table, Recipe(("a", "b"), scaling="none", missing=missing)),
        Method(algorithm, {"n_clusters": n_clusters}),
    )


@pytest.mark.parametrize(
    ("X", "n_clusters", "expected_headline"),
    [
        (BLOBS, 3, "These are natural groups."),
        (BLOBS, 2, "These clusters merge natural groups."),
        (BLOBS, 6, "These clusters are a segmentation, not natural groups."),
        (NOISE, 3, "These clusters are a segmentation, not natural groups."),
    ],
)
def test_verdict_holds_for_given_k(X, n_clusters, expected_headline):
    assert assess_structure(run_on_array(X, "kmeans++", n_clusters)).headline == expected_headline


def test_shape_partition_is_offered_only_where_it_differs():
    assert all(
        not candidate.title.startswith("Shapes") for candidate in find_candidates(run_on_array(BLOBS, "tkmeans", 3))
    )
    current = run_on_array(GALLERY["moons"].load_table().to_frame()[["x", "y"]].to_numpy(float), "tkmeans", "auto")
    candidates = find_candidates(current)
    assert [candidate.title for candidate in candidates if candidate.is_clear] == ["Shapes, K = 2"]
    assert not assess_structure(current, candidates).is_natural


def test_runs_with_different_rows_are_compared_on_common_rows():
    X = BLOBS.copy()
    X[:30, 0] = np.nan
    earlier = run_on_array(X, "tkmeans", 3, missing="drop")
    current = run_on_array(X, "tkmeans", 3)
    assert compare_runs(earlier, current).format_summary().startswith("All 570 rows")
    assert tabulate_changed_settings(earlier, current).to_dict("index") == {
        "Missing values": {"Pinned": "drop", "Current": "fill"}
    }
    assert compare_runs(earlier, run_on_array(BLOBS, "tkmeans", 3)) is None
