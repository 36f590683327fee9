import numpy as np
import pytest

from twk.stages.rows.stratified_sampling import compute_sample_weights, sample_stratified_indices


def test_rare_labels_are_sampled_completely():
    labels = np.random.default_rng(0).permutation(np.repeat([0, 1, 3, -1], [60_000, 39_983, 12, 5]))
    indices = sample_stratified_indices(labels, 1000)
    assert 995 <= len(indices) <= 1000
    assert (np.diff(indices) > 0).all()
    assert (labels[indices] == 3).sum() == 12
    assert (labels[indices] == -1).sum() == 5
    assert np.bincount(labels[indices] + 1, compute_sample_weights(labels, indices)) == pytest.approx(
        np.bincount(labels + 1)
    )


def test_input_within_sample_size_is_returned_unchanged():
    assert sample_stratified_indices(np.array([1, 0, 1]), 3).tolist() == [0, 1, 2]


def test_each_label_gets_one_row_when_labels_exceed_sample_size():
    labels = np.arange(300).repeat(4)
    assert labels[sample_stratified_indices(labels, 100)].tolist() == list(range(300))


def test_sample_is_deterministic_for_seed():
    labels = np.arange(5000) % 3
    assert (sample_stratified_indices(labels, 100) == sample_stratified_indices(labels, 100)).all()
    assert (sample_stratified_indices(labels, 100) != sample_stratified_indices(labels, 100, seed=1)).any()
