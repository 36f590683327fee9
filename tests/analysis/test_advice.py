import numpy as np
import pandas as pd
import pytest

from twk.analysis.advice import shape_advice
from twk.analysis.run import Method, run
from twk.samples.blobs import TOUCHING, generate_blobs
from twk.samples.shapes import generate
from twk.tables import Recipe, build_table, prepare


def get_advice(X, n_clusters, algorithm="tkmeans", **params):
    frame = pd.DataFrame(X).add_prefix("x")
    prepared = prepare(build_table(frame, "rows"), Recipe(tuple(frame.columns), scaling="none"))
    return shape_advice(run(prepared, Method(algorithm, {"n_clusters": n_clusters, **params})))


@pytest.mark.parametrize(("shape", "n_clusters"), [("rings", 3), ("moons", 2), ("spirals", 2), ("stripes", 3)])
@pytest.mark.parametrize("settings", ["default", "published"])
def test_non_convex_clusters_get_advice(shape, n_clusters, settings):
    assert "would regroup" in get_advice(generate(shape, 2000, 0.1)[0], n_clusters, settings=settings)


@pytest.mark.parametrize("n_clusters", [1, 5, 6, 8])
@pytest.mark.parametrize("n_features", [1, 2, 10])
def test_touching_blobs_get_no_advice(n_clusters, n_features):
    assert get_advice(generate_blobs(1500, 5, n_features, TOUCHING, seed=n_clusters)[0], n_clusters) is None


@pytest.mark.parametrize("seed", range(4))
def test_uniform_data_gets_no_advice(seed):
    assert get_advice(generate("uniform", 200 * 3**seed, seed=seed)[0], 2 + seed) is None


def test_binary_features_get_no_advice():
    rng = np.random.default_rng(0)
    X = np.column_stack([generate_blobs(400, 2, 3, TOUCHING)[0], 4.0 * (rng.random((400, 3)) < 0.2)])
    assert get_advice(X, 3) is None


def test_poor_initialization_gets_no_advice():
    X, _, centers = generate_blobs(1500, 6, separation=12)
    assert get_advice(X, 6, init=centers[0] + X[:6] / 1000) is None


def test_other_algorithms_get_no_advice():
    assert get_advice(generate("rings", 1000)[0], 3, "shape") is None
