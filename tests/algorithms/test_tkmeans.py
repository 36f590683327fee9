"""TK-means on worked examples, and its recorded steps."""

from itertools import groupby, pairwise

import numpy as np
import pandas as pd
import pytest

from twk import TKMeans
from twk.analysis.evaluation.scores import compute_purity
from twk.errors import InputError
from twk.samples.blobs import TOUCHING, generate_blobs
from twk.samples.gallery import SAMPLE_DIRECTORY
from twk.steps.regions import EDGE
from twk.steps.step import UNASSIGNED, Stage

# Ten cells of width 1. Cells 0, 1, 2, 3 and 9 hold 4, 2, 2, 2 and 3 rows, and cell 5 holds one.
LINE = np.repeat([0.5, 1.5, 2.5, 3.5, 5.5, 9.5], [4, 2, 2, 2, 1, 3])[:, None]


def get_steps(model, stage):
    return [step for step in model.steps_ if step.stage is stage]


def test_published_settings_match_worked_example():
    model = TKMeans.published(2, 2, grid_size=10, keep_steps=True).fit(LINE)
    first, second = get_steps(model, Stage.SEED)
    assert np.array_equal(first.centres, [[0.5], [np.nan]], equal_nan=True)
    # R = 10 / 2 cells gives only cell 9 a nonzero probability.
    assert second.roulette.probabilities.tolist() == [0, 0, 0, 0, 0, 1]
    assert model.cluster_centers_[:, 0] == pytest.approx([(4 * 0.5 + 2 * (1.5 + 2.5 + 3.5)) / 10, 9.5])
    assert model.labels_.tolist() == [0] * 11 + [1] * 3
    assert np.asarray(model.regions_).tolist() == ["core"] * 10 + ["edge"] + ["core"] * 3


def test_edge_cell_joins_nearest_core_cell():
    X = np.repeat([0.5, 1.5, 4.5, 6.5, 9.5], [9, 9, 2, 1, 3])[:, None]
    model = TKMeans.published(2, 2, grid_size=10).fit(X)
    assert np.abs(model.cluster_centers_ - 6.5).argmin() == 1
    assert model.labels_[X[:, 0] == 6.5] == 0


def test_roulette_weights_are_density_times_squared_distance():
    model = TKMeans.published(4, 2, grid_size=10, keep_steps=True).fit(LINE)
    weights = np.array([0, 0, 0, 2 * 3**2, 0, 3 * 9**2])  # R = 2.5 cells.
    assert get_steps(model, Stage.SEED)[1].roulette.probabilities == pytest.approx(weights / weights.sum())
    assert "R is relaxed" in get_steps(model, Stage.SEED)[3].note


@pytest.mark.parametrize(
    ("name", "k", "density", "percent"),
    [("iris", 3, 3, 89.3), ("mammographic", 2, 3, 79.0), ("newthyroid", 3, 1, 88.8)],
)
def test_published_settings_purity_on_real_datasets(name, k, density, percent):
    table = pd.read_csv(SAMPLE_DIRECTORY / f"{name}.csv")
    labels = TKMeans.published(k, density).fit_predict(table.iloc[:, :-1])
    assert 100 * compute_purity(pd.factorize(table.iloc[:, -1])[0], labels) == pytest.approx(percent, abs=1)


def test_steps_are_consistent_with_fit():
    model = TKMeans(5, keep_steps=True).fit(generate_blobs(2000, 5, separation=TOUCHING, noise=0.1)[0])
    stages = [Stage.ROWS, Stage.GRID, Stage.THRESHOLD, Stage.SEED, Stage.ITERATE, Stage.EDGE, Stage.DOUBT, Stage.RESULT]
    assert [stage for stage, _ in groupby(step.stage for step in model.steps_)] == stages
    iterations = get_steps(model, Stage.ITERATE)
    grid = model.grid_
    assert np.array_equal(iterations[0].centres, get_steps(model, Stage.SEED)[-1].centres)
    assert np.array_equal(iterations[-1].centres, model.cluster_centers_)
    for before, after in pairwise(iterations):
        assert np.array_equal(after.labels == UNASSIGNED, after.regions == EDGE)
        if after.note.startswith("Iteration"):
            means = [np.average(grid.means[before.labels == k], 0, grid.counts[before.labels == k]) for k in range(5)]
            assert after.centres == pytest.approx(np.array(means))
            assert after.objective <= before.objective
    [edge] = get_steps(model, Stage.EDGE)
    assert np.array_equal(edge.labels[edge.links.sources], edge.labels[edge.links.targets])
    assert f"has {model.regions_.counts()['core']:,} core rows" in model.steps_[-1].note


def test_center_swap_is_recorded_and_lowers_inertia():
    X = generate_blobs(6000, 30, 8, separation=TOUCHING)[0]
    searched = TKMeans(30, keep_steps=True).fit(X)
    widest = TKMeans(30, roulette="widest", keep_steps=True).fit(X)
    assert any("does little where it is" in step.note for step in searched.steps_)
    assert searched.inertia_ < widest.inertia_


def test_init_is_used_without_search():
    X = np.random.default_rng(0).normal(0, 0.1, (400, 2)) + np.repeat([[0, 0], [0, 2], [9, 0], [9, 2]], 100, axis=0)
    model = TKMeans(2, init=[[4.5, 2], [4.5, 0]]).fit(X)
    assert model.labels_.tolist() == np.repeat([1, 0, 1, 0], 100).tolist()
    with pytest.raises(InputError, match=r"init must be .* = \(2, 2\); got shape \(1, 3\)"):
        TKMeans(2, init=[[1, 2, 3]]).fit(X)


def test_roulette_init_is_deterministic_for_random_state():
    X = generate_blobs(1000, 6)[0]

    def get_selected_indices(seed):
        model = TKMeans(6, roulette="spin", random_state=seed, keep_steps=True).fit(X)
        return [step.roulette.selected_index for step in model.steps_ if step.roulette]

    assert get_selected_indices(1) == get_selected_indices(1) != get_selected_indices(2)


def test_too_few_core_cells_lower_density_or_refine_grid():
    X = generate_blobs(300, 4)[0]
    with pytest.warns(UserWarning, match="density=1000 leaves fewer than n_clusters=4 core cells"):
        lowered = TKMeans(4, density=1000, keep_steps=True).fit(X)
    assert lowered.density_ == np.sort(lowered.grid_.counts)[-4]
    assert "lowered from 1,000" in get_steps(lowered, Stage.THRESHOLD)[0].note
    refined = TKMeans(30, grid_size=1, keep_steps=True).fit(X)
    assert len(set(refined.labels_)) == 30
    assert "refined from 1" in get_steps(refined, Stage.GRID)[0].note


def test_reused_grid_gives_same_result():
    X = generate_blobs(3000, 4, separation=TOUCHING)[0]
    grid = TKMeans(4).make_grid(X)
    fresh = TKMeans(4, density=20).fit(X)
    reused = TKMeans(4, density=20).fit(X, grid=grid)
    assert np.array_equal(fresh.labels_, reused.labels_)
    assert np.array_equal(TKMeans(4, density=20).cluster_cells(grid).centres, fresh.cluster_centers_)


def test_rows_in_unseen_cells_are_edge_or_outliers():
    X, _, centers = generate_blobs(2000, 2)
    model = TKMeans(2).fit(X)
    direction = (centers[1] - centers[0]) / 6
    labels, regions = model.decide(centers[1] + np.outer([0, 4.2, 1e7], direction))
    assert len(set(labels)) == 1
    assert list(regions) == ["core", "edge", "outlier"]
