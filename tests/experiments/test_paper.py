from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from twk import TKMeans
from twk.analysis.evaluation.scores import compute_purity
from twk.analysis.run import run
from twk.errors import InputError
from twk.experiments.datasets import PAPER_DATASETS, build_benchmark_dataset, find_paper_dataset, load_bundled_datasets
from twk.experiments.evaluation import METRICS, Score
from twk.experiments.explanations import DIFFERENCES_MARKDOWN, HEART_MARKDOWN, REPLICATION_OUTCOMES
from twk.experiments.heart import HEART_METRIC, run_heart_experiment, score_classes
from twk.experiments.protocol import ALGORITHM_CONFIGS, ORACLE_TKMEANS, run_protocol
from twk.experiments.published import get_published_value
from twk.samples.gallery import GALLERY
from twk.samples.heart import encode_heart_table
from twk.tables import build_table, read_table

MEAN_ACCURACY = METRICS["mean_accuracy"]
BEST_ACCURACY = METRICS["best_accuracy"]
PAPER_DOC = (Path(__file__).parents[2] / "docs" / "paper.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def bundled_results():
    return {
        dataset.name: {result.algorithm: result for result in run_protocol(dataset)}
        for dataset in load_bundled_datasets()
    }


def make_labeled_table(name, n_rows=60, n_features=2, n_classes=3):
    X, true_labels = make_blobs(n_rows, n_features, centers=n_classes, random_state=0)
    return build_table(pd.DataFrame(X).add_prefix("x").assign(kind=true_labels), name)


def test_published_values_cover_all_four_tables():
    values = [
        get_published_value(dataset.name, config.name, metric.name)
        for dataset in PAPER_DATASETS
        for config in ALGORITHM_CONFIGS
        if config.is_in_paper
        for metric in METRICS.values()
        if metric.agreement_margin
    ]
    assert len(values) == 12 * 7 * 4
    assert None not in values
    assert get_published_value("iris", "TK-means", "mean_accuracy") == 99.33
    assert get_published_value("iris", ORACLE_TKMEANS.name, "mean_accuracy") is None


def test_recorded_accuracies_match_computed_results(bundled_results):
    assert list(bundled_results) == ["iris", "tae", "bupa", "mammographic", "newthyroid"]
    for name, results in bundled_results.items():
        published = results["TK-means"].get_published_value(MEAN_ACCURACY)
        reproduced = results["TK-means"].compute_value(MEAN_ACCURACY)
        oracle = results[ORACLE_TKMEANS.name].compute_value(MEAN_ACCURACY)
        expected_row = f"| {name} | {published:.2f} | {reproduced:.2f} | {oracle:.2f} |"
        assert expected_row in DIFFERENCES_MARKDOWN
        assert expected_row in PAPER_DOC


@pytest.mark.parametrize("outcome", REPLICATION_OUTCOMES, ids=lambda outcome: outcome.dataset_name)
def test_recorded_accuracies_match_docs_and_published_values(outcome):
    assert outcome.published_accuracy == get_published_value(outcome.dataset_name, "TK-means", "mean_accuracy")
    accuracies = (outcome.published_accuracy, outcome.reproduced_accuracy, outcome.oracle_accuracy)
    cells = " | ".join(f"{accuracy:.2f}".replace("100.00", "100") for accuracy in accuracies)
    assert f"| {outcome.dataset_name} | {cells} |" in PAPER_DOC


@pytest.mark.parametrize("name", ["bupa", "mammographic", "newthyroid"])
def test_oracle_reaches_published_accuracy(bundled_results, name):
    accuracy = bundled_results[name][ORACLE_TKMEANS.name].compute_value(MEAN_ACCURACY)
    assert accuracy >= get_published_value(name, "TK-means", "mean_accuracy")


@pytest.mark.filterwarnings("ignore:density=.*was lowered")
def test_oracle_accuracy_is_an_upper_bound(bundled_results):
    result = bundled_results["iris"][ORACLE_TKMEANS.name]
    models = (
        TKMeans.published(3, density, grid_size=grid_size).fit(result.prepared.X)
        for grid_size in range(4, 24)
        for density in (1, 2, 3)
    )
    max_accuracy = max(100 * compute_purity(result.prepared.true_labels, model.labels_) for model in models)
    assert max_accuracy <= result.compute_value(MEAN_ACCURACY)


def test_metrics_over_ten_seeds_match_scikit_learn(bundled_results):
    result = bundled_results["newthyroid"]["K-means"]
    X = result.prepared.X
    assert X[0].tolist() == [107, 10.1, 2.2, 0.9, 2.7]
    assert [scored.method.params["random_state"] for scored in result.runs] == list(range(10))
    tables = [metrics.cluster.contingency_matrix(result.prepared.true_labels, scored.labels) for scored in result.runs]
    purities = [100 * table.max(axis=0).sum() / len(X) for table in tables]
    davies_bouldin_scores = [metrics.davies_bouldin_score(X, scored.labels) for scored in result.runs]
    expected = [np.mean(purities), max(purities), np.mean(davies_bouldin_scores), min(davies_bouldin_scores)]
    assert [result.compute_value(metric) for metric in list(METRICS.values())[:4]] == pytest.approx(expected)
    best_accuracy = result.select_representative_run(BEST_ACCURACY).scores[Score.ACCURACY]
    assert best_accuracy == result.compute_value(BEST_ACCURACY) > result.compute_value(MEAN_ACCURACY)


def test_representative_run_is_reproducible_from_its_method(bundled_results):
    for result in bundled_results["mammographic"].values():
        scored = result.select_representative_run(MEAN_ACCURACY)
        np.testing.assert_array_equal(run(result.prepared, scored.method).model.labels_, scored.labels)


def test_heart_experiment_matches_scikit_learn_and_recorded_accuracies():
    results = {result.algorithm: result for result in run_heart_experiment()}
    raw = results["K-means, raw"]
    assert raw.prepared.X.shape == (297, 13)
    expected_labels = KMeans(2, n_init=10, random_state=0).fit(raw.prepared.X).labels_
    assert metrics.adjusted_rand_score(raw.runs[0].labels, expected_labels) == 1
    for result in results.values():
        accuracy = f"{result.compute_value(HEART_METRIC):.1f}%"
        assert accuracy in HEART_MARKDOWN
        assert accuracy in PAPER_DOC
    standardized = results["K-means, standardised"]
    scores = score_classes(standardized)
    predicted = scores.matched_clusters[standardized.runs[0].labels]
    expected = metrics.precision_recall_fscore_support(standardized.prepared.true_labels, predicted, average=None)
    np.testing.assert_allclose([scores.precision, scores.recall, scores.f1], expected[:3])


def test_heart_file_in_blog_format_encodes_like_bundled_file():
    lines = (
        "age,sex,cp,trestbps,chol,fbs,restecg,thalach,exang,oldpeak,slope,ca,thal,target",
        "63,male,1,145,233,1,2,150,0,2.3,3,0,fixed defect,0",
        "53,female,3,128,216,0,2,115,0,0,1,0,N,0",
        "67,male,4,160,286,0,2,108,1,1.5,2,3,normal,1",
    )
    encoded = encode_heart_table(read_table("\n".join(lines).encode(), "heart.csv"))
    assert encoded.to_frame().equals(encode_heart_table(GALLERY["heart"].load_table()).to_frame([0, 1]))


@pytest.mark.parametrize(
    ("file_name", "expected_name"),
    [
        ("seeds_dataset.txt", "seeds"),
        ("R15.txt", "r15"),
        ("4k2_far.txt", "400-4k2"),
        ("400-4k2.csv", "400-4k2"),
        ("st900_2_9.csv", "d9"),
        ("new-thyroid.data", "newthyroid"),
        ("taekwondo.csv", None),
        ("数据.csv", None),
        ("数据", None),
    ],
)
def test_find_paper_dataset_matches_file_name(file_name, expected_name):
    assert getattr(find_paper_dataset(file_name), "name", None) == expected_name


def test_size_mismatch_sets_caveat_and_keeps_published_k():
    dataset = build_benchmark_dataset(make_labeled_table("Pathbased.txt"))
    assert dataset.n_clusters == 4
    assert dataset.caveat == "It has 60 rows in 3 classes, and the paper's has 282 in 4."


def test_custom_table_uses_class_count_as_k_and_has_no_published_values():
    table = make_labeled_table("mine.csv", n_rows=12, n_features=1, n_classes=2)
    results = list(run_protocol(build_benchmark_dataset(table)))
    assert [scored.method.params["n_clusters"] for result in results for scored in result.runs] == [2] * 100
    assert all(result.get_published_value(MEAN_ACCURACY) is None for result in results)


@pytest.mark.parametrize(
    ("table_options", "expected_message"),
    [
        ({"name": "seeds.csv"}, "has 3 columns, but the paper's seeds needs 7"),
        ({"name": "mine.csv", "n_rows": 20_001}, "past the limit"),
        ({"name": "mine.csv", "n_classes": 1}, "needs a known label"),
        ({"name": "mine.csv", "n_classes": 60}, "60 different values"),
    ],
)
def test_invalid_table_raises_input_error(table_options, expected_message):
    with pytest.raises(InputError, match=expected_message):
        build_benchmark_dataset(make_labeled_table(**table_options))
