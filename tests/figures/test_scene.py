import json
import zlib
from base64 import b64decode
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from twk.analysis.projection import Projection, project_rows
from twk.analysis.rows import MapRows
from twk.analysis.run import Method, run
from twk.catalog import ALGORITHMS
from twk.figures.player_data import build_panel, render_player_html
from twk.figures.scene import MAX_CELLS, build_scene
from twk.figures.scripts import to_json
from twk.samples.gallery import GALLERY
from twk.steps.regions import AMBIGUOUS
from twk.tables import build_table, default_recipe, prepare


def make_diagonal_blobs(n_rows, n_features=2):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n_rows, n_features)) + 8 * rng.integers(3, size=(n_rows, 1))


def fit_and_project(X, algorithm="tkmeans", kind="pca", prefix="x", **params):
    table = build_table(pd.DataFrame(X).add_prefix(prefix), "table")
    prepared = prepare(table, replace(default_recipe(table), scaling="none"))
    return run(prepared, Method(algorithm, {"n_clusters": 3} | params)), project_rows(prepared, Projection(kind))


def unpack_arrays(value):
    """Round-trip `value` through JSON and resolve its array references, as the browser does."""
    buffer = BytesIO(zlib.decompress(b64decode(value["arrays"]["bytes"])))
    arrays = [np.frombuffer(buffer.read(length), dtype.lower()) for dtype, length in value["arrays"]["parts"]]
    return json.loads(to_json(value), object_hook=lambda item: arrays[item["packed"]] if "packed" in item else item)


def build_decoded_scene(fitted, view, **row_options):
    return unpack_arrays(build_scene(MapRows(fitted.prepared, view, fitted.model, **row_options), fitted.steps))


def find_step(scene, stage):
    return next(step for step in scene["steps"] if step["stage"] == stage)


def to_view_coordinates(view, columns):
    low, high = view.bounds
    return np.column_stack(columns).astype(float) * (high - low) + low


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("n_features", "kind"), [(1, "pca"), (2, "pca"), (5, "3d")])
def test_scene_matches_the_steps_of_every_algorithm(algorithm, n_features, kind):
    fitted, view = fit_and_project(make_diagonal_blobs(120, n_features), algorithm, kind)
    scene = build_decoded_scene(fitted, view)
    assert [step["note"] for step in scene["steps"]] == [step.note for step in fitted.steps]
    result = scene["steps"][-1]
    assert result["regionCounts"] == list(fitted.model.regions_.counts().values())
    centers = to_view_coordinates(view, np.transpose(result["centers"]))
    assert np.allclose(centers, view.transform(fitted.model.cluster_centers_), atol=1e-3)


@pytest.mark.parametrize(("settings", "names"), [("default", "ab"), ("published", "ab"), ("default", ["lat", "lon"])])
def test_cell_boxes_contain_their_row_counts(settings, names):
    X = make_diagonal_blobs(300) * [1, 2] + (1e9 if names == "ab" else 0)
    fitted, view = fit_and_project(X, settings=settings)
    if names != "ab":  # Longitude runs along x.
        view = replace(view, points=X[:, ::-1], transform=lambda points: points[:, ::-1], feature_indices=(1, 0))
    scene = build_decoded_scene(fitted, view)
    cells = scene["sets"][find_step(scene, "Grid")["setIndex"]]
    low = to_view_coordinates(view, cells["corners"])[:, None]
    high = low + np.multiply(cells["size"], view.bounds[1] - view.bounds[0])
    assert ((low <= view.points) & (high > view.points)).all(axis=2).sum(axis=1).tolist() == cells["counts"].tolist()


def test_cell_sample_keeps_roulette_selections_and_valid_links():
    fitted, view = fit_and_project(make_diagonal_blobs(60_000), grid_size=600, density=2)
    scene = build_decoded_scene(fitted, view)
    cells = scene["sets"][1]
    assert cells["length"] < 1.3 * MAX_CELLS < cells["total"]
    expected_indices = [step.roulette.selected_index for step in fitted.steps if step.roulette]
    assert len(expected_indices) == 2
    draws = [step["roulette"] for step in scene["steps"] if "roulette" in step]
    assert [cells["ids"][draw["selectedIndex"]] for draw in draws] == expected_indices
    links = next(step.links for step in fitted.steps if step.links)
    encoded_links = find_step(scene, "Edge")["links"]
    edges = set(zip(cells["ids"][encoded_links["sources"]], cells["ids"][encoded_links["targets"]], strict=True))
    assert len(edges) > 100
    assert edges <= set(zip(links.sources, links.targets, strict=True))


def test_doubt_step_marks_ambiguous_rows_with_renumbered_clusters():
    fitted, view = fit_and_project(np.random.default_rng(0).normal(size=(400, 2)))
    numbers = np.array([2, 0, 1])
    scene = build_decoded_scene(fitted, view, cluster_numbers=numbers)
    marked_rows = find_step(scene, "Doubt")["markedRows"]
    assignment = fitted.model.assign_rows(view.X)
    is_ambiguous = assignment.reasons == AMBIGUOUS
    assert marked_rows["total"] == is_ambiguous.sum() > 0
    assert np.allclose(to_view_coordinates(view, marked_rows["coordinates"]), view.X[is_ambiguous], atol=1e-5)
    assert marked_rows["labels"].tolist() == numbers[assignment.labels[is_ambiguous]].tolist()
    assert marked_rows["secondLabels"].tolist() == numbers[assignment.second_cluster[is_ambiguous]].tolist()
    sizes = np.sum(scene["steps"][-1]["clusterCounts"], axis=1)
    assert sizes.tolist() == np.bincount(numbers[assignment.labels]).tolist()


def test_result_sentence_counts_rows_that_are_edge_for_missing_values():
    table = GALLERY["penguins"].load_table()
    fitted = run(prepare(table, GALLERY["penguins"].build_recipe(table)), Method("tkmeans", {"n_clusters": 3}))
    view = project_rows(fitted.prepared)
    row_count = (MapRows(fitted.prepared, view, fitted.model).regions != fitted.model.regions_.codes).sum()
    assert row_count > 0
    assert f"For missing values, {row_count} more row" in build_decoded_scene(fitted, view)["steps"][-1]["note"]


def test_cluster_names_cannot_close_the_script():
    fitted, view = fit_and_project(make_diagonal_blobs(30), prefix="</script>")
    rows = MapRows(fitted.prepared, view, fitted.model, ["</script><script>alert(1)"] * 3)
    assert render_player_html([build_panel(rows, fitted.steps)]).count("</script>") == 1
