import numpy as np
import pytest

from tests.figures.test_scene import unpack_arrays
from twk import TKMeans
from twk.analysis.evaluation.scores import match_clusters
from twk.analysis.projection import project_rows
from twk.analysis.run import Method, run
from twk.figures.tuner_data import build_static_tuner_data
from twk.samples.gallery import find_sample
from twk.steps.regions import AMBIGUOUS, CORE
from twk.tables import prepare


def build_data(sample_name, **params):
    sample = find_sample(sample_name)
    table = sample.load_table()
    prepared = prepare(table, sample.build_recipe(table))
    fitted = run(prepared, Method("tkmeans", {"n_clusters": 3} | params))
    return prepared, build_static_tuner_data(fitted, project_rows(prepared), max_stops=3)


@pytest.mark.parametrize("sample_name", ["iris", "wine", "blobs"])
def test_doubt_curve_equals_a_fit_at_each_density_and_threshold(sample_name):
    prepared, data = build_data(sample_name, min_confidence=0.875)
    density_slider, doubt_slider = data["sliders"]
    items = unpack_arrays(data["precomputed"])["items"]
    assert [item["settings"]["density"] for item in items] == density_slider["values"]
    assert (doubt_slider["value"], doubt_slider["default"]) == (0.875, 0.9)
    for item in items:
        doubt = item["doubt"]
        assert doubt["thresholds"].tolist() == doubt_slider["values"]
        for threshold in (0, 0.875, 0.99):
            model = TKMeans(3, density=item["settings"]["density"], min_confidence=threshold).fit(prepared.X)
            assignment = model.assign_rows(prepared.X)
            is_core = assignment.regions == CORE
            index = doubt_slider["values"].index(threshold)
            assert doubt["coreFractions"][index] == pytest.approx(is_core.mean())
            ambiguous_rows = doubt["sampleIndices"][: doubt["ambiguousCounts"][index]]
            assert sorted(ambiguous_rows) == np.flatnonzero(assignment.reasons == AMBIGUOUS).tolist()
            if is_core.any():
                is_wrong = match_clusters(prepared.true_labels, model.labels_)[model.labels_] != prepared.true_labels
                expected_error = 1 - assignment.confidence[is_core].mean()
                assert doubt["expectedErrors"][index] == pytest.approx(expected_error, abs=1e-6)
                assert doubt["actualErrors"][index] == pytest.approx(is_wrong[is_core].mean())


def test_published_settings_have_no_doubt_slider():
    _, data = build_data("iris", settings="published")
    assert [slider["name"] for slider in data["sliders"]] == ["density"]
    assert data["variants"]["items"][0]["doubt"] is None
