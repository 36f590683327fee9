from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from twk.analysis.projection import PROJECTION_LABELS, Projection, neighbor_embedding, project_rows
from twk.tables import Recipe, build_table, default_recipe, prepare


def build_view(X, *projection):
    table = build_table(pd.DataFrame(X).add_prefix("x"), "table")
    return project_rows(prepare(table, replace(default_recipe(table), scaling="none")), Projection(*projection))


def test_pca_matches_scikit_learn():
    X = np.random.default_rng(0).normal(size=(200, 5)) * [5, 3, 1, 1, 1] + 1e6
    view = build_view(X)
    reference = PCA(2, svd_solver="full").fit(X)
    assert np.allclose(pdist(view.points), pdist(reference.transform(X)))
    assert f"{reference.explained_variance_ratio_.sum():.0%}" in view.note


@pytest.mark.parametrize("kind", PROJECTION_LABELS)
@pytest.mark.parametrize("n_rows", [3, 40])
def test_projection_has_note_and_transform_matches_points(kind, n_rows):
    X = np.random.default_rng(1).normal(size=(n_rows, 4))
    view = build_view(X, kind, (3, 99))
    assert view.note.startswith("Projection") and not view.is_exact
    assert np.allclose(view.transform(X[:3]), view.points[:3])


def test_bounds_exclude_extreme_row():
    X = np.random.default_rng(2).normal(size=(300, 2))
    X[17, 0] = 999_999
    view = build_view(X)
    assert view.out_of_bounds_indices.tolist() == [17] and view.bounds[1][0] < 10


def test_find_rows_in_polygon():
    X = np.random.default_rng(3).random((500, 2))
    row_indices = build_view(X).find_rows_in_polygon({"x": [0, 1, 0], "y": [0, 0, 1]})
    assert row_indices.tolist() == np.flatnonzero(X.sum(axis=1) < 1).tolist()


def build_frame_view(frame, scaling="auto", *projection):
    table = build_table(frame, "table")
    return project_rows(prepare(table, default_recipe(table, scaling)), Projection(*projection))


def get_titles(view):
    return tuple(axis.title for axis in view.axes)


def convert_to_column_units(view):
    return [axis.to_column_units(values) for axis, values in zip(view.axes, view.points.T, strict=True)]


def score_neighbor_vote(points, labels):
    neighbors = NearestNeighbors(n_neighbors=1).fit(points).kneighbors(return_distance=False)
    return np.mean(labels[neighbors[:, 0]] == labels)


def test_columns_are_in_their_own_units():
    rng = np.random.default_rng(4)
    frame = pd.DataFrame({"height": rng.normal(170, 9, 500), "income": rng.lognormal(9, 1.5, 500)})
    view = build_frame_view(frame)
    assert get_titles(view) == ("height", "income (log scale)")
    assert np.allclose(convert_to_column_units(view), frame.T)


@pytest.mark.parametrize("scaling", ["auto", "standard"])
def test_longitude_runs_along_x(scaling):
    rng = np.random.default_rng(5)
    frame = pd.DataFrame({"latitude": rng.uniform(25, 49, 300), "longitude": rng.uniform(-125, -67, 300)})
    view = build_frame_view(frame, scaling)
    assert get_titles(view) == ("longitude", "latitude")
    assert np.allclose(convert_to_column_units(view), [frame.longitude, frame.latitude])


def test_rows_around_the_antimeridian_stay_together():
    rng = np.random.default_rng(6)
    longitudes = rng.uniform(170, 190, 300)
    view = build_frame_view(pd.DataFrame({"lat": rng.uniform(-30, -10, 300), "lon": (longitudes + 180) % 360 - 180}))
    assert np.allclose(convert_to_column_units(view)[0], longitudes)


def test_pca_names_its_loadings():
    view = build_view(np.random.default_rng(7).normal(size=(400, 4)) * [1, 1, 9, 4])
    assert get_titles(view)[0].endswith(" x2") and get_titles(view)[1].endswith(" x3")
    assert list(view.loadings)[:2] == ["x2", "x3"]


@pytest.mark.parametrize("n_clusters", [2, 3, 5])
def test_discriminant_view_separates_clusters_that_pca_hides(n_clusters):
    rng = np.random.default_rng(8)
    labels = rng.integers(n_clusters, size=600)
    X = np.hstack([rng.normal(size=(600, 2)) * 12, 9 * np.eye(n_clusters)[labels] + rng.normal(size=(600, n_clusters))])
    table = build_table(pd.DataFrame(X).add_prefix("x"))
    prepared = prepare(table, default_recipe(table, "none"))
    assert score_neighbor_vote(project_rows(prepared).points, labels) < 0.7
    assert score_neighbor_vote(project_rows(prepared, Projection("clusters"), labels=labels).points, labels) > 0.9


def test_embedding_places_every_row_and_reports_progress(monkeypatch):
    monkeypatch.setattr(neighbor_embedding, "MAX_LANDMARKS", 600)
    rng = np.random.default_rng(9)
    labels = np.append(rng.integers(8, size=3990), [8] * 10)
    X = 10 * np.eye(12)[labels] + rng.normal(size=(4000, 12))
    X[labels == 8] += 30 * np.eye(12)[8]
    table = build_table(pd.DataFrame(X).add_prefix("x"))
    fractions = []
    view = project_rows(prepare(table, default_recipe(table, "none")), Projection("tsne"), on_progress=fractions.append)
    assert view.points.shape == (4000, 2) and score_neighbor_vote(view.points, labels) > 0.99
    assert (
        cdist(view.points[labels == 8], view.points[labels < 8]).min() > np.ptp(view.points[labels == 8], axis=0).max()
    )
    assert fractions == sorted(fractions) and fractions[-1] == 1


@pytest.mark.parametrize("kind", PROJECTION_LABELS)
@pytest.mark.parametrize(("shape", "distinct_count"), [((2, 5), 2), ((30, 3), 2), ((6, 300), 6), ((300, 4), 3)])
def test_degenerate_data_has_finite_coordinates(kind, shape, distinct_count):
    labels = np.arange(shape[0]) % distinct_count
    frame = pd.DataFrame(np.random.default_rng(10).normal(size=shape)[labels]).add_prefix("x")
    prepared = prepare(build_table(frame), Recipe(tuple(frame), scaling="none"))
    view = project_rows(prepared, Projection(kind), labels=labels)
    assert np.isfinite(view.points).all() and (np.diff(view.bounds, axis=0) > 0).all()
