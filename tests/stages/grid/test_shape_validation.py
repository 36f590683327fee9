"""Arrays of the wrong shape are rejected before they reach a kernel."""

from dataclasses import replace

import numpy as np
import pytest

from twk import GridKMeans, InputError, ShapeTKMeans, Stream, TKMeans
from twk.sources.in_memory import InMemorySource
from twk.stages.centers.core_centers import fit_centers
from twk.stages.grid.binning import bin_rows
from twk.stages.grid.geometry import GridGeometry
from twk.stages.grid.partition import partition_cells

ESTIMATORS = {
    "adaptive": (TKMeans, 2),
    "projected": (TKMeans, 5),
    "published": (TKMeans.published, 2),
    "shape": (ShapeTKMeans, 2),
    "gridkmeans": (GridKMeans, 2),
}

OPERATIONS = {
    "locate_rows": lambda model, X: model.grid_.locate_rows(X),
    "to_positions": lambda model, X: model.grid_.to_positions(X),
    "to_feature_space": lambda model, X: model.grid_.to_feature_space(X),
    "to_cell_units": lambda model, X: model.grid_.geometry.to_cell_units(X),
    "compute_cell_coordinates": lambda model, X: model.grid_.geometry.compute_cell_coordinates(X),
    "count_cells": lambda model, X: model.grid_.geometry.count_cells(X),
    "bin_rows": lambda model, X: bin_rows(InMemorySource(X), model.grid_.geometry),
    "decide": lambda model, X: model.rule_.decide(X),
    "fit_centers": lambda model, X: fit_centers(model.grid_, partition_cells(model.grid_, 1), 3, X),
}


def generate_rows(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.fixture(scope="module", params=ESTIMATORS)
def model(request):
    create_estimator, n_features = ESTIMATORS[request.param]
    return create_estimator(3).fit(generate_rows(400, n_features))


@pytest.mark.parametrize("operation", OPERATIONS)
def test_wrong_shape_is_rejected(model, operation):
    n_features = model.n_features_in_
    for shape in [(3, 0), (3, 1), (3, n_features + 2), (n_features,), (3, n_features, 1), ()]:
        with pytest.raises(InputError, match="must have shape"):
            OPERATIONS[operation](model, generate_rows(*shape))


@pytest.mark.parametrize("wrap", [np.asarray, lambda X: Stream(lambda: [X])], ids=["array", "stream"])
def test_grid_with_another_feature_count_is_rejected(model, wrap):
    with pytest.raises(InputError, match="grid"):
        type(model)(3).fit(wrap(generate_rows(400, 7)), grid=model.grid_)


def test_predictor_with_mismatched_centers_is_rejected(model):
    predictor = replace(model.rule_, centers=np.zeros((3, 1)))
    assert not predictor.has_valid_shapes(model.n_features_in_, 3)
    with pytest.raises(InputError, match="centers must have shape"):
        predictor.decide(generate_rows(10, model.n_features_in_))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"origin": np.zeros((2, 1))}, "origin must be"),
        ({"origin": np.zeros(0), "scales": np.ones(0)}, "origin must be"),
        ({"scales": np.ones(3)}, "scales has shape"),
        ({"axes": np.ones((2, 3))}, "axes has shape"),
        ({"upper_bounds": np.ones(3)}, "upper_bounds has shape"),
        ({"axes": np.eye(2), "upper_bounds": np.ones(2)}, "upper_bounds must be None"),
    ],
)
def test_inconsistent_geometry_is_rejected(changes, message):
    with pytest.raises(InputError, match=message):
        replace(GridGeometry(4, np.zeros(2), np.ones(2)), **changes)
