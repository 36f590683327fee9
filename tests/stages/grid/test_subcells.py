"""Subcells spare rows the comparison with the centers, and change no result."""

import numpy as np
import pytest

from twk import TKMeans
from twk.samples.blobs import generate_blobs
from twk.stages.grid import predictor, subcells


@pytest.mark.parametrize("min_confidence", [0, 0.6, 0.9, 1])
@pytest.mark.parametrize(
    ("n_features", "scale", "offset"), [(1, 1, 0), (2, 1, 0), (2, 1e-90, 0), (2, 1, 1e14), (3, 1, 0)]
)
def test_subcells_change_no_label_or_region(monkeypatch, n_features, scale, offset, min_confidence):
    X, true_labels, centers = generate_blobs(30_000, 4, n_features, 3.5)
    X = (X + (X - centers[true_labels]) * true_labels[:, None] / 4) * scale + offset  # Unequal spreads.
    rule = TKMeans(4, grid_size=24 // n_features**2 + 4, min_confidence=min_confidence).fit(X).rule_
    window_sizes = []

    def record_subdivision(*arguments):
        params, tables = subcells.subdivide_cells(*arguments)
        window_sizes.append(len(tables.window_ids))
        return params, tables

    monkeypatch.setattr(predictor, "subdivide_cells", record_subdivision)
    rows = np.vstack([X, 3 * X[:100]])
    monkeypatch.setattr(subcells, "_MIN_ROWS_PER_SUBCELL", np.inf)
    expected = rule.decide(rows)
    monkeypatch.setattr(subcells, "_MIN_ROWS_PER_SUBCELL", 1e-9)
    assert np.array_equal(rule.decide(rows), expected)
    assert window_sizes[0] == 0 < window_sizes[1]
