import numpy as np

from twk.kernels.raster import bin_points


def test_counts_match_numpy_histogram():
    points = np.random.default_rng(0).normal(size=(5000, 2))
    bins = bin_points(points, np.array([-1.0, -2.0]), np.array([2.0, 1.0]), (7, 5), max_indices=10)
    expected = np.histogram2d(*points.T, bins=(7, 5), range=((-1, 2), (-2, 1)))[0]
    is_visible = ((points > (-1, -2)) & (points < (2, 1))).all(axis=1)
    assert (bins.counts == expected.T[::-1]).all() and bins.point_count == is_visible.sum()
    assert bins.first_indices.tolist() == np.flatnonzero(is_visible)[:10].tolist()


def test_representatives_do_not_favor_late_rows():
    points = np.random.default_rng(1).random((100_000, 2))
    bins = bin_points(points, np.zeros(2), np.ones(2), (40, 40))
    assert 0.45 < np.mean(bins.representatives < 50_000) < 0.55
