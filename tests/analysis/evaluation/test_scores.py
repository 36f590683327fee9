import numpy as np
import pytest
from sklearn import metrics

from twk.analysis.evaluation import scores


def generate_noisy_labels(seed, n_rows=300, n_classes=4):
    rng = np.random.default_rng(seed)
    true_labels = rng.integers(n_classes, size=n_rows)
    labels = np.where(rng.random(n_rows) < 0.3, rng.integers(n_classes + 1, size=n_rows), (true_labels + 1) % n_classes)
    return rng.normal(size=(n_rows, 3)) + 2.0 * true_labels[:, None], true_labels, labels


@pytest.mark.parametrize("seed", range(3))
def test_scores_match_scikit_learn(seed):
    X, true_labels, labels = generate_noisy_labels(seed)
    labels[0] = 9  # A singleton cluster, preceded by empty clusters.
    assert scores.compute_ari(true_labels, labels) == pytest.approx(metrics.adjusted_rand_score(true_labels, labels))
    assert scores.compute_silhouette(X, labels) == pytest.approx(metrics.silhouette_score(X, labels))
    assert scores.compute_davies_bouldin(X, labels) == pytest.approx(metrics.davies_bouldin_score(X, labels))


def test_scores_match_known_values():
    true_labels = np.array([0, 0, 0, 0, 1, 1])
    labels = np.array([2, 2, 2, 1, 0, 0])
    assert scores.compute_purity(true_labels, labels) == 1
    assert scores.compute_matched_accuracy(true_labels, labels) == pytest.approx(5 / 6)
    class_scores = scores.compute_class_scores(true_labels, labels)
    assert class_scores.matched_clusters.tolist() == [2, 0]
    assert class_scores.precision.tolist() == [1, 1]
    assert class_scores.recall.tolist() == [0.75, 1]
    assert class_scores.f1 == pytest.approx([6 / 7, 1])
    assert scores.compute_compactness(np.array([[0.0], [1], [2], [7], [10], [14]]), labels)[1] == pytest.approx(2 + 8)


def test_unmatched_class_scores_zero():
    class_scores = scores.compute_class_scores(np.array([0, 0, 1]), np.array([0, 0, 0]))
    assert class_scores.matched_clusters.tolist() == [0, -1]
    assert class_scores.f1 == pytest.approx([0.8, 0])


@pytest.mark.parametrize("scorer", [scores.compute_ari, scores.compute_purity, scores.compute_matched_accuracy])
def test_unlabeled_rows_are_excluded_and_weights_equal_repetition(scorer):
    _, true_labels, labels = generate_noisy_labels(0)
    true_labels[:50] = -1
    weights = np.arange(len(true_labels)) % 3
    assert scorer(true_labels, labels) == pytest.approx(scorer(true_labels[50:], labels[50:]))
    assert scorer(true_labels, labels, weights) == pytest.approx(
        scorer(true_labels.repeat(weights), labels.repeat(weights))
    )
    assert np.isnan(scorer(true_labels[:50], labels[:50]))
    assert np.isnan(scorer(true_labels[:0], labels[:0]))


def test_int8_labels_do_not_overflow():
    labels = np.arange(128).repeat(2).astype(np.int8)
    assert scores.compute_ari(labels, labels[::-1]) == 1


@pytest.mark.parametrize("scorer", [scores.compute_silhouette, scores.compute_davies_bouldin])
def test_internal_scores_are_translation_invariant_and_need_two_clusters(scorer):
    X, _, labels = generate_noisy_labels(1)
    assert scorer(X + 1e9, labels) == pytest.approx(scorer(X, labels), abs=1e-5)
    assert np.isnan(scorer(X, np.zeros_like(labels)))
    assert np.isnan(scorer(X[:0], labels[:0]))


def test_sampled_silhouette_is_unbiased_by_small_clusters():
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(10), [1400, 1400] + [25] * 8)
    X = rng.normal(size=(len(labels), 2)) + np.array([0, 1, *range(50, 450, 50)])[labels, None]
    assert scores.compute_silhouette(X, labels) == pytest.approx(metrics.silhouette_score(X, labels), abs=0.04)


def test_match_clusters_is_one_to_one():
    reference = np.array([0, 0, 1, 1, 1])
    labels = np.array([2, 2, 0, 0, 1])
    assert scores.match_clusters(reference, labels).tolist() == [1, 2, 0]
    assert scores.match_clusters(labels, reference).tolist() == [2, 0]
    assert sorted(scores.match_clusters(reference, labels, n_clusters=5)) == [0, 1, 2, 3, 4]
