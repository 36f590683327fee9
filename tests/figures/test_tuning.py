import numpy as np
import plotly.graph_objects as go
import pytest

from twk.algorithms.grid_base import DENSITY, GRID_SIZE
from twk.analysis.comparison.seed_stability import SeedStability
from twk.analysis.tuning.curves import ScoreCurves
from twk.analysis.tuning.sliders import SliderSpec
from twk.analysis.tuning.stability import StabilityMap
from twk.analysis.tuning.trials import Trial
from twk.figures.palette import ACCENT
from twk.figures.seed_stability import plot_seed_stability
from twk.figures.tuning import plot_k_evidence, plot_score_curves, plot_stability_map
from twk.stages.grid.k_evidence import KEvidence

SLIDER = SliderSpec(DENSITY, [1, 2, 9], value=9, default=2)


def test_stability_map_marks_default_and_current_settings():
    mean_ari = np.array([[0.9, 0.8], [np.nan, np.nan]])
    trials = {tile: Trial(np.zeros(1), fraction) for tile, fraction in {(0, 0): 1, (0, 1): 0.5, (1, 0): 1}.items()}
    stability = StabilityMap((DENSITY, GRID_SIZE), [1, 5], [10, 20], mean_ari, trials)
    figure = plot_stability_map(stability, {"density": 5, "grid_size": 10}, {"density": 2, "grid_size": 20}, 0)
    heatmap, star, ring = go.Figure(figure).data
    np.testing.assert_array_equal(heatmap.z, [[0.9, 0.8], [0, np.nan]])
    assert "Density 5, grid size 10" in heatmap.text[0][1]
    assert "50% of the rows" in heatmap.text[0][1]
    assert (star.x, star.y, ring.x, ring.y) == ((1,), (0,), (0.25,), (1,))


def test_score_axis_has_a_minimum_span_and_is_capped_at_one():
    curves = ScoreCurves(
        DENSITY, [1, 2, 9], [Trial(np.zeros(1), fraction) for fraction in (1, 1, 0.9999)], {"Silhouette": [np.nan] * 3}
    )
    layout = go.Figure(plot_score_curves(curves, SLIDER, 0)).layout
    assert layout.yaxis.range == pytest.approx((0.9, 1), abs=0.01)
    assert [shape.x0 for shape in layout.shapes] == [2, 9, 2, 9]


@pytest.mark.parametrize("is_clear", [True, False])
def test_best_k_is_starred_only_if_evidence_is_clear(is_clear):
    evidence = KEvidence(np.arange(2, 5), np.array([1.0, 3, 2]), np.ones(3), 3, is_clear)
    figure = go.Figure(plot_k_evidence(evidence, 4))
    assert [annotation.x for annotation in figure.layout.annotations] == [3] * is_clear
    assert [color == ACCENT for color in figure.data[0].marker.color] == [False, False, True]


def test_equal_seed_scores_do_not_overlap():
    figure = go.Figure(plot_seed_stability({name: SeedStability("ARI", np.full(10, 0.5), 1.0, 0.1) for name in "AB"}))
    assert [set(np.round(trace.y)) for trace in figure.data] == [{0}, {1}]
    assert len(set(figure.data[0].y)) == 10
    assert figure.layout.xaxis.range[0] < 0.5 < figure.layout.xaxis.range[1]
