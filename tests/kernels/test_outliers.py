import numpy as np
import pytest

from twk.kernels.outliers import compute_fences, compute_inlier_radius, compute_robust_range


@pytest.mark.parametrize(
    ("n_values", "options", "expected"),
    [
        (7, {}, (0, 6)),
        (8, {}, (1, 6)),
        (9, {"min_count": 10}, (0, 8)),
        (200, {}, (2, 197)),
        (200, {"tail_divisor": 50}, (4, 195)),
        (200, {"extra_trim": True}, (3, 196)),
    ],
)
def test_robust_range_trims_both_tails(n_values, options, expected):
    assert compute_robust_range(np.arange(n_values), **options) == expected


def test_fences_are_infinite_for_a_range_of_zero_width():
    lower, upper = compute_fences(np.array([0.0, 5.0]), np.array([1.0, 5.0]), margin=3)
    assert lower.tolist() == [-3, -np.inf]
    assert upper.tolist() == [4, np.inf]


@pytest.mark.parametrize(("norms", "expected"), [([1e9, *[1.0] * 20], 3), ([0.0, 2.0], 6)])
def test_inlier_radius_is_a_multiple_of_a_quantile(norms, expected):
    assert compute_inlier_radius(np.array(norms), quantile=0.9, factor=3) == expected
