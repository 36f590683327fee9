"""Renumbering the clusters of a step also renumbers those that its note names."""

import numpy as np
import pytest

from twk import TWKM, GridKMeans, KMeansPlusPlus, ZKMeans


@pytest.mark.parametrize("estimator_class", [KMeansPlusPlus, ZKMeans, GridKMeans])
def test_seed_notes_follow_renumbering(estimator_class):
    model = estimator_class(3, keep_steps=True).fit(np.random.default_rng(0).normal(size=(200, 2)))
    step = next(step for step in model.steps_ if step.note.startswith("Centre 0"))
    assert step.renumber_clusters(np.array([2, 0, 1])).note == step.note.replace("Centre 0", "Centre 2")


def test_restart_note_follows_renumbering():
    model = TWKM(3, init=[[0], [0.1], [60]], keep_steps=True).fit([[0], [1], [50], [51], [90], [91]])
    step = next(step for step in model.steps_ if "centre 1 has no rows" in step.note)
    assert "centre 0 has no rows" in step.renumber_clusters(np.array([2, 0, 1])).note
