"""`ToleranceKMeans` against a direct implementation of its definition."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from twk import ToleranceKMeans
from twk.errors import InputError
from twk.kernels.metrics import METRICS
from twk.steps.regions import CORE, EDGE
from twk.steps.step import UNASSIGNED, Stage

X = make_blobs(600, 5, centers=4, cluster_std=4.0, random_state=3)[0]


def compute_reference_distances(metric, rows, centers):
    if metric in ("hamming", "jaccard"):
        rows, centers = np.rint(rows), np.rint(centers)
        return cdist(rows, centers, metric) if metric == "hamming" else cdist(rows != 0, centers != 0, metric)
    options = {"minkowski": {"p": 3}, "mahalanobis": {"VI": np.linalg.inv(np.cov(X.T, bias=True))}}.get(metric, {})
    return cdist(rows, centers, {"manhattan": "cityblock"}.get(metric, metric), **options)


def compute_reference_decision(row, centers, model):
    """Return one row's cluster and tolerance, by the definition."""
    distances = compute_reference_distances(model.metric, row[None], centers)[0]
    tolerances = (distances - distances.min()) / np.maximum(distances + distances.min(), 1e-300)
    candidates = np.flatnonzero(tolerances <= model.beta)
    votes = Counter()
    for metric in model.metrics:
        metric_distances = compute_reference_distances(metric, row[None], centers)[0][candidates]
        if (metric_distances == metric_distances.min()).sum() == 1:
            votes[candidates[metric_distances.argmin()]] += 1
    return min(candidates, key=lambda cluster: (-votes[cluster], distances[cluster])), np.sort(tolerances)[1]


@pytest.mark.parametrize("metric", METRICS)
def test_labels_and_regions_match_definition_with_all_metrics(metric):
    model = ToleranceKMeans(4, beta=0.13, alpha=0.27, metric=metric, metrics=METRICS, max_iter=3).fit_quietly(X)
    labels, tolerances = np.array([compute_reference_decision(row, model.cluster_centers_, model) for row in X[:200]]).T
    assert (tolerances <= model.beta).sum() > 5
    np.testing.assert_array_equal(model.labels_[:200], labels)
    np.testing.assert_allclose(model.rule_.compute_tolerances(X[:200]), tolerances, atol=1e-9)
    np.testing.assert_array_equal(model.regions_.codes[:200], np.where(tolerances >= model.alpha, CORE, EDGE))


def build_rule(centers, **settings):
    return replace(ToleranceKMeans(2, **settings).fit(X[:, :2]).rule_, centres=np.array(centers, float))


def test_vote_matches_worked_example():
    # From the origin, (3, 3) is nearer than (4.5, 0) by Euclidean and Chebyshev distance, but not by Manhattan.
    def predict_origin(*metrics, beta=0.05):
        return build_rule([[4.5, 0], [3, 3]], beta=beta, metrics=metrics).decide(np.zeros((1, 2)))[0][0]

    assert predict_origin("euclidean", "manhattan", "chebyshev") == 1
    assert predict_origin("manhattan") == 0
    assert predict_origin("manhattan", beta=0.02) == 1  # The tolerance is 0.029, so there is no vote.
    assert predict_origin("manhattan", "chebyshev") == 1  # A tie goes to the primary metric, not to cluster 0.
    assert predict_origin("jaccard") == 1  # It abstains: the origin shares nothing with either.


def test_beta_zero_matches_kmeans():
    model = ToleranceKMeans(4, beta=0, init=X[:4], tol=0).fit(X)
    reference = KMeans(4, init=X[:4], tol=0).fit(X)
    np.testing.assert_array_equal(model.labels_, reference.labels_)
    np.testing.assert_allclose(model.cluster_centers_, reference.cluster_centers_)


@pytest.mark.parametrize("uncertain", ["nearest", "defer"])
@pytest.mark.parametrize("update", ["batch", "online", "both"])
def test_two_passes_match_reference_loop(update, uncertain):
    rows = X[:120]
    model = ToleranceKMeans(3, beta=0.05, alpha=0.2, update=update, uncertain=uncertain, init=rows[:3], max_iter=2)
    centers = rows[:3].copy()
    center_weights = np.ones(3)
    for _ in range(2):
        members = [[], [], []]
        for row in rows:
            cluster, tolerance = compute_reference_decision(row, centers, model)
            if uncertain == "nearest" or not model.beta < tolerance < model.alpha:
                members[cluster].append(row)
                center_weights[cluster] += 1
                centers[cluster] += (update != "batch") * (row - centers[cluster]) / center_weights[cluster]
        center_weights = np.array([len(cluster_rows) for cluster_rows in members], float)
        centers = (
            centers if update == "online" else np.array([np.mean(cluster_rows, axis=0) for cluster_rows in members])
        )
    np.testing.assert_allclose(model.fit_quietly(rows).cluster_centers_, centers)


def test_deferred_rows_join_nearest_accepted_row():
    model = ToleranceKMeans(4, alpha=0.25, uncertain="defer", keep_steps=True).fit(X)
    tolerances = model.steps_[-1].votes.tolerances
    accepted = tolerances >= 0.25
    deferred = (tolerances > model.beta) & (tolerances < 0.25)
    before, _ = (step for step in model.steps_ if step.stage is Stage.EDGE)
    np.testing.assert_array_equal(before.labels == UNASSIGNED, deferred)
    nearest_accepted = cdist(X[deferred], X[accepted]).argmin(axis=1)
    np.testing.assert_array_equal(model.labels_[deferred], model.labels_[accepted][nearest_accepted])
    assert (model.labels_[deferred] != cdist(X[deferred], model.cluster_centers_).argmin(axis=1)).any()


def test_defer_without_accepted_rows_uses_centers():
    model = ToleranceKMeans(4, beta=0.3, alpha=1.0, metrics=["euclidean"], uncertain="defer").fit(X)
    np.testing.assert_array_equal(model.labels_, cdist(X, model.cluster_centers_).argmin(axis=1))


def test_steps_record_votes_only_for_contested_rows():
    step = ToleranceKMeans(4, beta=0.05, keep_steps=True).fit(X).steps_[-1]
    contested = step.votes.tolerances <= 0.05
    assert contested.any() and (step.votes.choices[~contested] == UNASSIGNED).all()
    np.testing.assert_array_equal(step.votes.choices[contested, 0], cdist(X[contested], step.centres).argmin(axis=1))


@pytest.mark.parametrize("k", [1, 3])
def test_overflowing_row_gets_label_and_affects_no_other(k):
    model = ToleranceKMeans(k, beta=0.09, metric="mahalanobis").fit(X * 1e-100)
    labels = model.predict(np.vstack([np.full(5, 1e149), X * 1e-100]))
    assert 0 <= labels[0] < k
    np.testing.assert_array_equal(labels[1:], model.labels_)


def test_beta_must_be_less_than_alpha():
    with pytest.raises(InputError, match="beta must be less than alpha"):
        ToleranceKMeans(2, beta=0.3, alpha=0.2).fit(X)


@pytest.mark.parametrize(
    "overrides",
    [{"metric": "taxi"}, {"whitening": np.ones((2, 3))}, {"anchor_labels": np.array([7])}, {"anchors": None}],
)
def test_corrupt_rule_has_invalid_shapes(overrides):
    rule = ToleranceKMeans(2, uncertain="defer").fit(X).rule_
    assert rule.has_valid_shapes(5, 2) and not replace(rule, **overrides).has_valid_shapes(5, 2)
