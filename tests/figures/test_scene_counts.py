"""The counts that the player shows in sentences, bars and tooltips equal those of the fitted model."""

import re
from functools import cache

import numpy as np
import pytest

from tests.figures.test_scene import build_decoded_scene
from twk.analysis.projection import project_rows
from twk.analysis.run import Method, run
from twk.catalog import ALGORITHMS
from twk.samples.gallery import GALLERY
from twk.steps.regions import AMBIGUOUS, CORE, EDGE, OUTLIER
from twk.tables import prepare


@cache
def prepare_sample(name):
    table = GALLERY[name].load_table()
    prepared = prepare(table, GALLERY[name].build_recipe(table))
    return prepared, project_rows(prepared)


def count_tooltip_rows(step, cells, n_clusters):
    """Return the number of rows in each cluster that the tooltip of each cell states."""
    counts = np.zeros((cells["length"], n_clusters), int)
    counts[np.arange(cells["length"]), step["labels"]] = cells["counts"]
    if cell_rows := step.get("cellRows"):
        entry_cells = np.repeat(np.arange(cells["length"]), np.diff(cell_rows["offsets"]))
        counts[entry_cells] = 0
        counts[entry_cells, cell_rows["labels"]] = cell_rows["counts"]
    return counts


def list_sentence_counts(scene, index, model, X):
    """Return the true value of each count that the sentence of step `index` may state, by the pattern of its phrase."""
    step = scene["steps"][index]
    previous = scene["steps"][index - 1]
    counts = {}
    if region_counts := step.get("regionCounts"):
        counts |= {
            "{} core rows?": region_counts[CORE],
            "{} edge rows?,": region_counts[EDGE],
            "{} outliers?,": region_counts[OUTLIER],
        }
    if cluster_counts := step.get("clusterCounts"):
        sizes = np.sum(cluster_counts, axis=1)
        counts |= {"clusters of {} to": sizes.min(), r"clusters of [\d,]+ to {} rows": sizes.max()}
    if step["stage"] == "Doubt":
        ambiguous_count = (model.assign_rows(X).reasons == AMBIGUOUS).sum()
        assert step["markedRows"]["total"] == ambiguous_count
        counts["{} rows? (?:is|are) ambiguous"] = ambiguous_count
    units = scene["sets"][step["setIndex"]] if "setIndex" in step else {}
    if step["stage"] == "Iterations" and "labels" in previous and units["length"] == units["total"]:
        counts["{} (?:row|cell)s? changes? cluster"] = (step["labels"] != previous["labels"]).sum()
    if units.get("kind") == "cell" and units["length"] == units["total"]:
        counts |= {"fill {} cells?": units["total"], "densest holds {}": units["counts"].max()}
        if "regions" in step:
            core_count = (step["regions"] == CORE).sum()
            counts |= {
                r"^{} of [\d,]+ cells? holds?": core_count,
                "{} core cells?": core_count,
                "{} edge cells?": units["total"] - core_count,
            }
        if "cellRows" in step:
            counts["the {} cells? that a border"] = np.count_nonzero(np.diff(step["cellRows"]["offsets"]))
        if "roulette" in step:
            counts["cell of {} rows?"] = units["counts"][step["roulette"]["selectedIndex"]]
    return counts


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("sample_name", GALLERY)
def test_displayed_counts_equal_those_of_the_model(sample_name, algorithm):
    prepared, view = prepare_sample(sample_name)
    n_clusters = GALLERY[sample_name].n_clusters
    limits = {"n_init": 1, "max_iter": 3} if len(prepared.X) > 100_000 and algorithm != "tkmeans" else {}
    params = {name: value for name, value in limits.items() if name in ALGORITHMS[algorithm]().get_params()}
    fitted = run(prepared, Method(algorithm, {"n_clusters": n_clusters} | params))
    model = fitted.model
    scene = build_decoded_scene(fitted, view)
    expected = np.bincount(3 * model.labels_ + model.regions_.codes, minlength=3 * n_clusters).reshape(-1, 3)
    assert scene["steps"][-1]["clusterCounts"] == expected.tolist()

    checked_count = 0
    for index, step in enumerate(scene["steps"]):
        for pattern, expected_count in list_sentence_counts(scene, index, model, prepared.X).items():
            for text in re.findall(pattern.format(r"(\d(?:[\d,]*\d)?)"), step["note"]):
                assert int(text.replace(",", "")) == expected_count, step["note"]
                checked_count += 1
        if "roulette" in step and "%" in step["note"]:
            assert step["roulette"]["selectedText"] in step["note"]
    assert checked_count or expected.sum(axis=1).min() == expected.sum(axis=1).max()

    *_, last_unit_step = (step for step in scene["steps"] if "setIndex" in step)
    units = scene["sets"][last_unit_step["setIndex"]]
    if units["kind"] == "cell":
        assert np.sum(last_unit_step["clusterCounts"], axis=1).tolist() == expected.sum(axis=1).tolist()
        grid = model.grid_
        keys = grid.locate_rows(prepared.X).astype(int) * n_clusters + model.labels_
        expected_cell_counts = np.bincount(keys, minlength=grid.n_cells * n_clusters).reshape(-1, n_clusters)
        assert np.array_equal(count_tooltip_rows(last_unit_step, units, n_clusters), expected_cell_counts[units["ids"]])
