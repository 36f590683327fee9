"""Results that are derived from a grid are reused, and are released with it."""

import gc
import pickle
import weakref
from dataclasses import replace

import numpy as np
import pytest

from twk import ShapeTKMeans, TKMeans
from twk.stages.centers.core_centers import fit_centers
from twk.stages.grid.partition import partition_cells
from twk.stages.selection.grid_size import fit_default_centers
from twk.stages.selection.n_clusters import get_k_evidence


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    return rng.normal(size=(900, 2)) + 10 * rng.integers(3, size=(900, 1))


def test_last_partition_is_shared_only_by_grids_of_the_same_cells(X):
    grid = TKMeans(3).make_grid(X)
    partition = partition_cells(grid, 2)
    assert partition_cells(grid.with_default_density(5), 2) is partition
    assert partition_cells(replace(grid, counts=grid.counts + 1), 2) is not partition
    assert partition_cells(grid, 3).density == 3


def test_centers_are_reused_only_for_the_same_random_state(X):
    grid = TKMeans(3).make_grid(X)
    assert fit_default_centers(grid, 3).trace is fit_default_centers(grid, 3).trace
    partition = partition_cells(grid, 2)
    traces = [fit_centers(grid, partition, 3, "spin", random_state).trace for random_state in (0, 0, 1, None, None)]
    assert traces[0] is traces[1]
    assert len(set(traces)) == 4


def test_k_evidence_is_stored_or_computed_once(X):
    automatic_grid = pickle.loads(pickle.dumps(TKMeans("auto").make_grid(X)))
    assert get_k_evidence(automatic_grid) is automatic_grid.k_evidence
    grid = TKMeans(5).make_grid(X)
    assert get_k_evidence(grid) is get_k_evidence(grid)
    assert get_k_evidence(grid).best == 3


@pytest.mark.parametrize("estimator_type", [TKMeans, ShapeTKMeans])
def test_cached_results_are_released_with_the_grid(X, estimator_type):
    model = estimator_type(3).fit(X)
    references = [weakref.ref(model.grid_), weakref.ref(partition_cells(model.grid_, model.density_))]
    del model
    gc.collect()
    assert [reference() for reference in references] == [None, None]
