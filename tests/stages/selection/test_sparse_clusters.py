"""The search for sparse clusters skips grids that add nothing, and checks its choice on the exact cells."""

import numpy as np
import pytest

from twk import TKMeans
from twk.samples.blobs import SEPARATE, generate_blobs
from twk.stages.centers.core_centers import fit_centers
from twk.stages.selection import sparse_clusters


def test_tails_that_a_lower_threshold_covers_need_no_coarser_grid(monkeypatch):
    trials = []

    def record_fit(grid, partition, n_clusters):
        trials.append((grid.size, partition.density))
        return fit_centers(grid, partition, n_clusters)

    monkeypatch.setattr(sparse_clusters, "fit_centers", record_fit)
    X = generate_blobs(300_000, 10, 4, SEPARATE, seed=0)[0]
    model = TKMeans(10).fit(np.exp(X / X.std()))
    assert (model.grid_size_, 2) in trials
    assert {size for size, _ in trials} == {model.grid_size_}


@pytest.mark.parametrize("seed", [12, 15, 18, 24])
def test_cluster_with_few_core_rows_survives_exact_binning(seed):
    rng = np.random.default_rng(seed)
    sizes = [20_000, 20_000, 20_000, 60, 25]
    true_labels = np.repeat(range(5), sizes)
    deviations = np.array([1, 1, 1, 2.5, 2.5])[true_labels, None]
    X = 20 * rng.normal(size=(5, 5))[true_labels] + deviations * rng.normal(size=(len(true_labels), 5))
    assert sorted(np.bincount(TKMeans(5).fit_predict(X))) == sorted(sizes)
