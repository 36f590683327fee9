import numpy as np
import pytest

from twk.kernels.d2_sampling import ARGMAX_SPIN, iter_d2_draws, sample_d2_candidates, sample_d2_indices

POINTS = np.array([[0.0], [1.0], [3.0]])
WEIGHTS = np.array([5.0, 3.0, 2.0])


def test_candidates_are_proportional_to_weight_times_squared_distance():
    spins = (np.arange(210) + 0.5) / 210
    indices = sample_d2_candidates(WEIGHTS, np.array([0.0, 1.0, 9.0]), spins)
    assert np.bincount(indices).tolist() == [0, 30, 180]


def test_radius_excludes_points_until_none_is_beyond_it():
    spins = np.array([ARGMAX_SPIN, 0.0, 0.0])
    draws = list(iter_d2_draws(POINTS, WEIGHTS, 1.5, spins))
    assert [draw.probabilities.tolist() for draw in draws] == [[0.5, 0.3, 0.2], [0, 0, 1], [0, 1, 0]]
    assert [draw.is_radius_ignored for draw in draws] == [False, False, True]
    assert [draw.selected_index for draw in draws] == sample_d2_indices(POINTS, WEIGHTS, 1.5, spins).tolist()


def test_weights_of_another_length_are_rejected():
    with pytest.raises(ValueError, match="weights must have shape"):
        sample_d2_indices(POINTS, WEIGHTS[:2], 0.0, np.zeros(1))
