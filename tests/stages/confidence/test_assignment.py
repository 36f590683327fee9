"""Probabilities, confidence and reasons agree with each estimator's own rule."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from twk import TWKM, KMeans, TKMeans, ToleranceKMeans
from twk.algorithms.row_base import NearestCentre
from twk.catalog import ALGORITHMS
from twk.kernels.metrics import METRICS
from twk.samples.blobs import TOUCHING, generate_blobs
from twk.stages.confidence import NO_SECOND_CLUSTER, assign_rows, predict_proba
from twk.steps.regions import AMBIGUOUS, CORE, EDGE, NO_REASON, SPARSE

X = generate_blobs(1500, 4, separation=TOUCHING, noise=0.1)[0]
NEW_ROWS = np.vstack([np.random.default_rng(1).uniform(X.min(), X.max(), (500, 2)), [[1e140, -1e140]]])
ESTIMATORS = [
    *(algorithm(4) for algorithm in ALGORITHMS.values()),
    TKMeans.published(4),
    ToleranceKMeans(4, uncertain="defer"),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_assignment_is_consistent_with_probabilities(estimator):
    model = estimator.fit(X)
    rows = np.vstack([X, NEW_ROWS])
    probabilities = model.predict_proba(rows)
    assignment = model.assign_rows(rows)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert np.array_equal(probabilities.argmax(axis=1), model.predict(rows))
    assert np.array_equal(assignment.labels[: len(X)], model.labels_)
    assert np.array_equal(assignment.confidence, probabilities.max(axis=1))
    second_probabilities = probabilities[np.arange(len(rows)), assignment.second_cluster]
    assert np.array_equal(second_probabilities, np.sort(probabilities, axis=1)[:, -2])
    assert (assignment.second_cluster != assignment.labels).all()
    assert np.array_equal(assignment.reasons == NO_REASON, assignment.regions == CORE)
    assert np.array_equal([model.predict_proba(row[None])[0] for row in rows[-20:]], probabilities[-20:])


@pytest.mark.parametrize("n_features", [1, 2, 3, 8, 40])
@pytest.mark.parametrize("min_confidence", [0.3, 0.55, 0.9, 0.999])
def test_row_is_core_exactly_when_dense_and_confident(n_features, min_confidence):
    rows, true_labels, centers = generate_blobs(4000, 5, n_features, TOUCHING)
    rows = centers[true_labels] + (rows - centers[true_labels]) * np.array([0.2, 0.5, 1, 1.5, 2])[true_labels, None]
    model = TKMeans(5, min_confidence=min_confidence).fit(rows)
    density_only = TKMeans(5, min_confidence=0).fit(rows)
    assignment = model.assign_rows(rows)
    is_doubtful = assignment.confidence < min_confidence
    assert np.array_equal(model.labels_, density_only.labels_)
    assert np.array_equal(model.regions_ == "core", (density_only.regions_ == "core") & ~is_doubtful)
    assert np.array_equal(model.regions_ == "outlier", density_only.regions_ == "outlier")
    assert np.array_equal(assignment.reasons == AMBIGUOUS, is_doubtful & (assignment.regions == EDGE))


def test_published_regions_ignore_min_confidence():
    model = TKMeans.published(4, min_confidence=0.99).fit(X)
    assert model.min_confidence_ == 0
    assert np.array_equal(model.regions_ == "core", model.grid_.counts[model.grid_.locate_rows(X)] >= model.density_)


def test_published_probabilities_use_cell_units():
    rows = generate_blobs(1500, 4, separation=10)[0] * [1000, 1]
    assert np.quantile(TKMeans.published(4, grid_size=40).fit(rows).assign_rows(rows).confidence, 0.1) > 0.9


def test_cluster_cells_applies_min_confidence():
    model = TKMeans(4, min_confidence=0.97).fit(X)
    rule = TKMeans(4).cluster_cells(model.grid_).rule
    assert rule.min_confidence == 0.9
    assert np.array_equal(rule.with_min_confidence(0.97).decide(X)[1], model.regions_.codes)


@pytest.mark.parametrize("algorithm", [TKMeans, TWKM])
def test_reason_tells_midpoint_from_far_row(algorithm):
    rows = np.random.default_rng(0).normal(size=(2000, 2)) + np.repeat([[0, 0], [4, 0]], 1000, axis=0)
    model = algorithm(2).fit(rows)
    assignment = model.assign_rows([[0, 0], [2, 0], [-5, 0]])
    assert assignment.reasons.tolist() == [NO_REASON, AMBIGUOUS, SPARSE]
    assert assignment.confidence[1] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("metric", METRICS)
def test_tolerance_confidence_uses_primary_metric(metric):
    rows = np.round(X * [10, 1])
    model = ToleranceKMeans(3, metric=metric).fit_quietly(rows)
    is_accepted = model.regions_ == "core"
    distances = model.rule_.measure_distances(rows)
    assert np.array_equal(distances.argmin(axis=0)[is_accepted], model.labels_[is_accepted])
    assert np.array_equal(model.predict_proba(rows).argmax(axis=1), model.labels_)


def test_single_cluster_is_certain():
    assignment = TKMeans(1).fit(X).assign_rows(X)
    assert (assignment.confidence == 1).all()
    assert (assignment.second_cluster == NO_SECOND_CLUSTER).all()


def test_label_of_custom_rule_has_largest_probability():
    @dataclass(frozen=True, eq=False)
    class FixedLabel(NearestCentre):
        label: int

        def decide(self, X):
            return np.full(len(X), self.label, np.int32), np.zeros(len(X), np.int8)

    rule = FixedLabel(np.array([[0.0], [1.0], [9.0]]), 2)
    rows = np.array([[0.0], [1.0], [9.0]])
    assert predict_proba(rule, rows).argmax(axis=1).tolist() == [2, 2, 2]
    assert assign_rows(rule, rows).second_cluster.tolist() == [0, 1, 1]


@pytest.mark.parametrize("estimator", [TKMeans(4), TKMeans.published(4), KMeans(4)], ids=repr)
def test_rule_without_posterior_ranks_rows_alike(estimator):
    rule = estimator.fit(X).rule_
    inferred = assign_rows(replace(rule, posterior=None), X).confidence
    assert np.corrcoef(inferred, assign_rows(rule, X).confidence)[0, 1] > 0.9
