"""The counts in steps and in their sentences equal those of the fitted model."""

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

from twk import TKMeans
from twk.catalog import ALGORITHMS
from twk.samples.blobs import TOUCHING, generate_blobs
from twk.steps.grid_events import CentersRefined
from twk.steps.notes import format_ordinal, format_probability, format_radius
from twk.steps.regions import AMBIGUOUS, CORE
from twk.steps.step import Stage

BLOBS = generate_blobs(2000, 4, separation=TOUCHING, noise=0.02)[0]
WINE = scale(load_wine().data)


def get_steps(model, stage):
    return [step for step in model.steps_ if step.stage is stage]


@pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=ALGORITHMS)
@pytest.mark.parametrize("X", [BLOBS, WINE], ids=["blobs", "wine"])
def test_steps_with_rule_count_rows_as_result_does(algorithm, X):
    model = algorithm(3, keep_steps=True).fit(X)
    for step in model.steps_:
        if step.rule is not None:
            assert np.array_equal(step.count_rows().sum(axis=1), np.bincount(model.labels_, minlength=3))
    assert model.steps_[-1].count_rows().sum(axis=0).tolist() == list(model.regions_.counts().values())


def test_cell_rows_split_only_cells_decided_per_row():
    model = TKMeans(4, keep_steps=True).fit(BLOBS)
    [step] = get_steps(model, Stage.EDGE)
    cell_rows = step.cell_rows
    is_whole = ~cell_rows.is_per_row[cell_rows.cells]
    assert np.array_equal(np.bincount(cell_rows.cells, cell_rows.counts), model.grid_.counts)
    assert np.array_equal(cell_rows.labels[is_whole], step.labels[cell_rows.cells[is_whole]])
    assert len(cell_rows.cells) > model.grid_.n_cells
    numbers = np.array([2, 0, 3, 1])
    assert np.array_equal(step.renumber_clusters(numbers).count_rows()[numbers], step.count_rows())


def test_refinement_counts_rows_of_core_cells():
    model = TKMeans(3, density=2, keep_steps=True).fit(WINE)
    [step] = [step for step in model.steps_ if isinstance(step.event, CentersRefined)]
    core_count = model.grid_.counts[model.grid_.counts >= 2].sum()
    assert core_count < len(WINE)
    assert f"on the {core_count} core rows" in step.note
    assert step.count_rows().sum() == core_count


def test_doubt_step_marks_ambiguous_rows():
    model = TKMeans(4, keep_steps=True).fit(BLOBS)
    edge_step, doubt_step, result = model.steps_[-3:]
    reasons = model.assign_rows(BLOBS).reasons
    demoted_count = edge_step.count_rows()[:, CORE].sum() - result.count_rows()[:, CORE].sum()
    assert np.array_equal(doubt_step.reasons, reasons)
    assert doubt_step.note.startswith(
        f"{(reasons == AMBIGUOUS).sum()} rows are ambiguous, with a confidence under 90%; {demoted_count} of them"
    )
    assert not get_steps(TKMeans.published(4, keep_steps=True).fit(BLOBS), Stage.DOUBT)


def test_grid_sentence_counts_visible_cells():
    model = TKMeans(4, keep_steps=True).fit(BLOBS)
    low, high = model.grid_.compute_cell_boxes()
    columns, rows = np.rint((high.max(axis=0) - low.min(axis=0)) / model.grid_.cell_width).astype(int)
    assert f"square cells, {columns} by {rows}" in get_steps(model, Stage.GRID)[0].note


def test_roulette_sentences_follow_draw_order():
    model = TKMeans(4, roulette="spin", keep_steps=True).fit(BLOBS)
    steps = get_steps(model, Stage.SEED)
    for step, ordinal in zip(steps, ["1st", "2nd", "3rd", "4th"], strict=True):
        assert f"becomes the {ordinal} centre" in step.note
        assert sorted(step.draw_order) == np.flatnonzero(~np.isnan(step.centres[:, 0])).tolist()
    roulette = steps[1].roulette
    assert f"R = {format_radius(roulette.exclusion_radii[0] / model.grid_.cell_width)}" in steps[1].note
    assert "a roulette wheel" in steps[1].note
    assert format_probability(roulette.probabilities[roulette.selected_index]) in steps[1].note


def test_ordinal_suffix():
    assert list(map(format_ordinal, [11, 12, 21, 102, 113])) == ["11th", "12th", "21st", "102nd", "113th"]
