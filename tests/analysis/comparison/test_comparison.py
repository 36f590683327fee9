from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from twk.analysis.comparison.agreement import compute_agreement
from twk.analysis.comparison.pair import RunPair, format_run_title
from twk.analysis.comparison.seed_stability import MAX_FIT_ROWS, evaluate_seed_stability
from twk.analysis.evaluation.scorecard import build_score_table, compute_scorecard
from twk.analysis.run import Method, run
from twk.samples.gallery import find_sample
from twk.steps.grid_events import CenterSwapped
from twk.steps.notes import format_note
from twk.steps.regions import CORE, EDGE, OUTLIER
from twk.steps.step import Stage, Step
from twk.tables import prepare


def run_on_sample(name, algorithm, n_clusters, recipe=None, **params):
    sample = find_sample(name)
    table = sample.load_table()
    prepared = prepare(table, replace(sample.build_recipe(table), **recipe or {}))
    return run(prepared, Method(algorithm, {"n_clusters": n_clusters, **params}))


def check_progress(fraction):
    assert 0 <= fraction < 1


def test_agreement_matches_known_values():
    result = compute_agreement(np.array([0, 0, 0, 1, 1, 1, 2]), np.array([1, 1, 0, 0, 0, 0, 0]), 2)
    assert result.cluster_mapping.tolist() == [1, 0]
    assert np.flatnonzero(result.differs_mask).tolist() == [2, 6] and result.n_differing == 2
    assert result.summarize_by_cluster().fillna(-1).to_numpy().tolist() == [[0, 3, 1, 1], [1, 3, 0, -1], [2, 1, 1, 1]]


def test_cluster_mapping_renumbers_labels_centers_and_note():
    result = compute_agreement(np.array([2, 2, 0, 0, 1]), np.array([0, 0, 1, 1, 1]), 2)
    event = CenterSwapped(removed_center=0, target_cluster=1)
    step = Step(Stage.SEED, event, np.array([0, -1, 1]), centres=np.array([[5.0], [7.0]]))
    step = step.renumber_clusters(result.cluster_mapping)
    assert step.labels.tolist() == [2, -1, 0]
    np.testing.assert_array_equal(step.centres, [[7], [np.nan], [5]])
    assert step.note == format_note(CenterSwapped(removed_center=2, target_cluster=0)) != format_note(event)


def test_differing_rows_are_indexed_by_table_row_number():
    left = run_on_sample("penguins", "tkmeans", 3, {"missing": "drop"})
    pair = RunPair(left, run(left.prepared, Method("kmeans", {"n_clusters": 5})))
    differing_rows = pair.differing_rows
    table = left.prepared.table
    assert len(left.prepared.X) < table.n_rows and len(differing_rows) == pair.agreement.n_differing > 0
    index_frame = differing_rows.index.to_frame(index=False)
    assert differing_rows.reset_index(drop=True).equals(
        table.to_frame().iloc[index_frame["Row"] - 1].reset_index(drop=True)
    )
    assert (index_frame["Left cluster"] != index_frame["Right cluster"]).all()
    assert (left.get_labels().clusters != pair.get_right_labels().clusters).sum() == len(differing_rows)


def test_same_algorithm_gets_distinct_names_and_titles():
    left = run_on_sample("blobs", "kmeans++", 4)
    pair = RunPair(left, run(left.prepared, Method("kmeans++", {"n_clusters": 2, "n_init": 1})))
    assert len(pair.runs_by_name) == 2
    assert [format_run_title(result).split(": ")[1] for result in pair.runs] == ["K = 4, 10 starts", "K = 2, 1 start"]


def test_scorecard_splits_by_region_and_counts_outliers_as_edge():
    X = np.array([[0.0], [2], [10], [14], [5], [30]])
    labels = np.array([0, 0, 1, 1, 0, 1])
    scorecard = compute_scorecard(X, labels, np.array([CORE] * 4 + [EDGE, OUTLIER]), np.array([0, 0, 1, 1, 1, 1]))
    assert [scorecard[subset]["Share of rows"] for subset in scorecard] == pytest.approx([1, 2 / 3, 1 / 3])
    assert [scorecard[subset]["Matched accuracy"] for subset in scorecard] == pytest.approx([5 / 6, 1, 1 / 2])
    assert scorecard["Core"]["Inertia"] == pytest.approx(10)
    assert scorecard["All"]["Silhouette"] == pytest.approx(metrics.silhouette_score(X, labels))
    table = build_score_table(
        {"A": scorecard, "B": compute_scorecard(X, labels, np.full(6, CORE), None)}, {"A": (7, 0.0123)}
    )
    assert table[["Rows", "Method"]].sum(axis=1).tolist() == ["AllA", "AllB", "CoreA", "EdgeA"]
    assert table.loc[0, ["Matched accuracy", "Iterations", "Time"]].tolist() == ["83.3%", "7", "12.3 ms"]


def test_single_start_kmeans_is_less_stable_than_tkmeans():
    reference = run_on_sample("many-1500-0-0", "tkmeans", 15)
    stable, unstable = (
        evaluate_seed_stability(reference, Method(name, {"n_clusters": 15}), check_progress)
        for name in ("tkmeans", "kmeans")
    )
    assert stable.score_name == "ARI" and len(stable.scores) == 10
    assert np.ptp(stable.scores) < np.ptp(unstable.scores) and stable.mean_ari > unstable.mean_ari


def test_explicit_density_scales_with_sample_size():
    reference = run_on_sample(f"blobs-{10 * MAX_FIT_ROWS}-50-0", "tkmeans", 4, {"label": None})
    method = Method("tkmeans", {"n_clusters": 4, "density": 800, "grid_size": reference.model.grid_size_})
    full_model = run(reference.prepared, method).model
    result = evaluate_seed_stability(reference, method, check_progress)
    X = reference.prepared.X
    assert full_model.density_ == 800 and result.score_name == "Silhouette"
    assert result.scores == pytest.approx(metrics.silhouette_score(X[:2000], full_model.labels_[:2000]), abs=0.03)
