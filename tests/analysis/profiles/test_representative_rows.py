import numpy as np

from twk.analysis.profiles.representative_rows import select_representative_rows
from twk.samples.shapes import generate

X = np.array([[-90.0], [-2], [-0.5], [0.1], [1], [4], [6], [9], [10], [11]])
LABELS = np.array([0] * 6 + [1] * 4)
REGIONS = np.array([2, 1, 0, 0, 0, 1, 1, 0, 0, 0])


def test_representative_rows_match_known_values():
    rows = select_representative_rows(X, LABELS, REGIONS, np.array([[0.0], [10]]), cluster=0, row_count=2)
    assert rows.typical.tolist() == [3, 2]
    assert (rows.borderline.tolist(), rows.second_clusters.tolist()) == ([5, 1], [1, 1])
    assert rows.outliers.tolist() == [0]


def test_single_cluster_has_no_borderline_rows_and_empty_cluster_has_no_rows():
    single = select_representative_rows(X, 0 * LABELS, REGIONS, np.array([[5.0]]), cluster=0)
    assert len(single.typical) == 5
    assert not len(single.borderline)
    empty = select_representative_rows(X, LABELS, REGIONS, np.array([[0.0], [10], [50]]), cluster=2)
    assert len(empty.typical) == len(empty.borderline) == len(empty.outliers) == 0


def test_borderline_rows_of_ring_face_adjacent_ring():
    points, rings = generate("rings", 3000)
    rows = select_representative_rows(points, rings, np.zeros_like(rings), np.zeros((3, 2)), cluster=0)
    assert not rows.uses_centers
    assert (np.hypot(*points[rows.borderline].T) > 2.3).all()
    assert (abs(np.hypot(*points[rows.typical].T) - 2) < 0.3).all()
    assert set(rows.second_clusters) == {1}
