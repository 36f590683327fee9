"""The fitted posterior is calibrated, robust and independent of units."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from twk import TKMeans
from twk.samples.blobs import TOUCHING, generate_blobs
from twk.stages.confidence.posterior import CenterPosterior, fit_posterior


@pytest.mark.parametrize("n_features", [2, 8])
def test_confidence_is_calibrated_on_touching_blobs(n_features):
    X, true_labels, centers = generate_blobs(20_000, 5, n_features, TOUCHING, seed=7)
    model = TKMeans(5).fit(X)
    confidence = model.assign_rows(X).confidence
    is_correct = linear_sum_assignment(cdist(model.cluster_centers_, centers))[1][model.labels_] == true_labels
    assert np.abs(np.bincount((confidence * 10).astype(int), confidence - is_correct)).sum() / len(X) < 0.02
    assert (~is_correct[model.regions_ == "core"]).mean() < 0.5 * (~is_correct).mean()


@pytest.mark.parametrize(("n_features", "rank"), [(2, 2), (20, 3), (600, 600)])
def test_dimension_counts_directions_of_spread(n_features, rank):
    rows = np.pad(np.random.default_rng(0).normal(size=(1000, rank)), ((0, 0), (0, n_features - rank)))
    posterior = fit_posterior(rows, np.ones(len(rows)), np.zeros((1, n_features)))
    assert posterior.dimension == pytest.approx(rank, rel=0.1)
    assert posterior.variances[0] == pytest.approx(1, rel=0.25)


def test_outlier_does_not_widen_cluster():
    rows = np.random.default_rng(0).normal(size=(500, 2))
    expected = fit_posterior(rows, np.ones(500), np.zeros((1, 2)))
    rows[0] = 1e9
    posterior = fit_posterior(rows, np.ones(500), np.zeros((1, 2)))
    assert posterior.variances == pytest.approx(expected.variances, rel=0.05)


@pytest.mark.parametrize("scale", [2.0**-400, 2.0**400])
def test_confidence_does_not_depend_on_units(scale):
    X = generate_blobs(600, 3, separation=TOUCHING)[0]
    expected = TKMeans(3).fit(X).assign_rows(X).confidence
    assert TKMeans(3).fit(X * scale).assign_rows(X * scale).confidence == pytest.approx(expected, abs=0.03)


def test_rows_on_their_centers_are_certain():
    X = np.repeat([[0.0, 0.0], [1.0, 0.0], [0.0, 1e3]], 20, axis=0)
    model = TKMeans(3).fit(X)
    assert model.assign_rows(X).confidence == pytest.approx(1)
    assert (model.regions_ == "core").all()


@pytest.mark.parametrize(("variances", "dimension"), [([1.0], 2), ([1, 0.0], 2), ([1, np.nan], 2), ([1.0, 1], np.inf)])
def test_corrupt_posterior_is_invalid(variances, dimension):
    assert not CenterPosterior(np.array(variances), dimension).has_valid_shapes(2)
