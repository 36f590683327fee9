import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from twk.analysis.comparison.examples import COMPARISON_EXAMPLES
from twk.analysis.comparison.pair import RunPair
from twk.analysis.comparison.paired_scores import PairedScore, combine_labels, compare_aris, compare_silhouettes
from twk.analysis.comparison.seed_stability import SeedStability
from twk.analysis.comparison.verdict import ScoredMethod, build_verdict
from twk.analysis.evaluation.resampling import ClusterStability
from twk.analysis.evaluation.scorecard import compute_scorecard
from twk.analysis.evaluation.scores import compute_davies_bouldin
from twk.analysis.run import Method, run
from twk.samples.gallery import GALLERY
from twk.tables import Recipe, build_table, export_bytes, prepare

LEFT = ScoredMethod("A", np.array([50, 50]), 0.7)
RIGHT = ScoredMethod("B", np.array([40, 60]), 0.9)


def judge_labelings(X, left_labels, right_labels):
    methods = [
        ScoredMethod(name, np.bincount(labels), compute_davies_bouldin(X, labels))
        for name, labels in (("A", left_labels), ("B", right_labels))
    ]
    score = compare_silhouettes(X, left_labels, right_labels, combine_labels(left_labels, right_labels))
    return score, build_verdict(*methods, score, metrics.adjusted_rand_score(left_labels, right_labels))


@pytest.mark.parametrize(
    ("score", "mutual_ari", "expected_headline", "expected_reason"),
    [
        (PairedScore("ARI", 0.9, 0.6, 0.01), 0.5, "A wins.", "0.900 against 0.600"),
        (PairedScore("ARI", 0.6, 0.9, 0.01), 0.5, "B wins.", "0.900 against 0.600"),
        (PairedScore("ARI", 0.905, 0.9, 0), 0.9, "A tie.", "score alike"),
        (PairedScore("ARI", 0.95, 0.9, 0.03), 0.9, "A tie.", "within sampling error (±0.060)"),
        (PairedScore("ARI", 1, 1, 0), 1, "A tie.", "the same clusters"),
        (PairedScore("ARI", 0.05, 0, 0), 0.5, "A wins.", "Neither comes close"),
        (PairedScore("Silhouette", 0.6, 0.5, 0.01), 0.5, "A wins on compactness.", "favour round clusters"),
        (PairedScore("Silhouette", 0.5, 0.6, 0.01), 0.5, "No clear winner.", "disagree"),
        (PairedScore("Silhouette", np.nan, 0.6, np.nan), 0, "No verdict.", "two clusters"),
        (PairedScore("Silhouette", np.nan, np.nan, np.nan), 1, "A tie.", "the same clusters"),
    ],
)
def test_verdict_is_symmetric(score, mutual_ari, expected_headline, expected_reason):
    verdict = build_verdict(LEFT, RIGHT, score, mutual_ari)
    swapped = build_verdict(RIGHT, LEFT, replace(score, left=score.right, right=score.left), mutual_ari)
    assert verdict.headline == swapped.headline == expected_headline
    assert expected_reason in verdict.reason


def test_verdict_reports_seed_dependent_win():
    left = replace(LEFT, seed_stability=SeedStability("ARI", np.array([0.9, 0.5, 0.5]), 0.6, 0))
    right = replace(RIGHT, seed_stability=SeedStability("ARI", np.full(3, 0.8), 1.0, 0))
    verdict = build_verdict(left, right, PairedScore("ARI", 0.9, 0.8, 0), 0.7)
    assert verdict.headline == "A wins, but it may be luck." and "0.633 and 0.800" in verdict.reason


def test_agreement_across_seeds_is_not_called_stable():
    seeds = SeedStability("ARI", np.ones(3), 1.0, 0)
    left = replace(LEFT, seed_stability=seeds, stability=ClusterStability(np.ma.array([[0.9, 0.71]])))
    right = replace(RIGHT, seed_stability=seeds, stability=ClusterStability(np.ma.array([[0.9, 0.95]])))
    assert "Only B is stable" in build_verdict(left, right, PairedScore("ARI", 1, 1, 0), 1).reason


def test_scores_equal_scikit_learn_on_exported_labels():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(2600, 3))).add_prefix("x")
    prepared = prepare(build_table(frame), Recipe(tuple(frame)))
    pair = RunPair(*(run(prepared, Method(name, {"n_clusters": 4})) for name in ("tkmeans", "kmeans++")))
    for side, score, method in zip(pair.runs, (pair.score.left, pair.score.right), pair.scored_methods, strict=True):
        labels = pd.read_csv(io.BytesIO(export_bytes(prepared.table, side.get_labels(), ".csv")))["cluster"]
        assert score == pytest.approx(metrics.silhouette_score(prepared.X, labels))
        assert method.davies_bouldin == pytest.approx(metrics.davies_bouldin_score(prepared.X, labels))
    assert build_verdict(*pair.scored_methods, pair.score, pair.agreement.ari).headline == "A tie."


@pytest.mark.parametrize("seed", range(3))
def test_equally_good_partitions_of_sampled_table_tie(seed):
    X = np.random.default_rng(seed).normal(size=(30_000, 2))
    left_labels, right_labels = (X > 0).T.astype(int)
    score, verdict = judge_labelings(X, left_labels, right_labels)
    assert verdict.headline == "A tie."
    scorecard = compute_scorecard(X, left_labels, np.zeros(len(X)), None, combine_labels(left_labels, right_labels))
    assert scorecard["All"]["Silhouette"] == pytest.approx(score.left)


def test_single_row_cluster_does_not_win_on_compactness():
    X = np.random.default_rng(0).normal(size=(300, 2))
    X[0] = 40
    score, verdict = judge_labelings(X, (np.arange(300) == 0).astype(int), (X[:, 0] > 0).astype(int))
    assert score.left > score.right + 0.5
    assert verdict.headline == "No clear winner." and "1 cluster on only 1 row" in verdict.reason


def test_ari_standard_error_matches_fresh_draws():
    def draw_score(seed):
        rng = np.random.default_rng(seed)
        classes = rng.integers(3, size=400)
        left, right = np.where(rng.random((2, 400)) < 0.2, rng.integers(3, size=(2, 400)), classes)
        score = compare_aris(classes, left, right, combine_labels(left, right))
        assert score.left == pytest.approx(metrics.adjusted_rand_score(classes, left))
        return score.left - score.right, score.standard_error

    differences, standard_errors = np.transpose([draw_score(seed) for seed in range(30)])
    assert standard_errors.mean() == pytest.approx(differences.std(), rel=0.3)


@pytest.mark.parametrize("example", COMPARISON_EXAMPLES, ids=lambda example: example.sample_name)
def test_offered_example_has_its_stated_winner(example):
    sample = GALLERY[example.sample_name]
    table = sample.load_table()
    prepared = prepare(table, sample.build_recipe(table))
    pair = RunPair(*(run(prepared, method) for method in example.methods))
    assert build_verdict(*pair.scored_methods, pair.score, pair.agreement.ari).headline == f"{example.leader} wins."
