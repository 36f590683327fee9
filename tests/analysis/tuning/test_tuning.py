import threading
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from twk import TKMeans
from twk.analysis.run import Method, run
from twk.analysis.tuning.automatic_choices import compute_k_evidence, explain_defaults
from twk.analysis.tuning.candidate_values import list_geometric_integers
from twk.analysis.tuning.curves import compute_score_curves, get_swept_parameters
from twk.analysis.tuning.sliders import (
    build_slider_specs,
    compute_threshold_levels,
    select_threshold_step,
)
from twk.analysis.tuning.stability import compute_stability_map
from twk.analysis.tuning.trials import TrialRunner, drop_tunable_params
from twk.catalog import ALGORITHMS
from twk.kernels.cancellation import ComputationCancelled, cancel_when
from twk.samples.blobs import generate_blobs
from twk.samples.gallery import find_sample
from twk.tables import Recipe, build_table, prepare


def check_progress(fraction):
    assert 0 <= fraction < 1


def prepare_sample(name):
    dataset = find_sample(name)
    table = dataset.load_table()
    return prepare(table, dataset.build_recipe(table))


def prepare_array(X):
    frame = pd.DataFrame(X).rename(columns=str)
    return prepare(build_table(frame, "rows"), Recipe(tuple(frame), scaling="none"))


def build_runner(prepared, n_clusters, algorithm="tkmeans", **params):
    return TrialRunner(run(prepared, Method(algorithm, {"n_clusters": n_clusters, **params})))


@pytest.fixture(scope="module")
def noise_runner():
    return build_runner(prepare_sample("noise"), 4)


@pytest.mark.parametrize(
    ("algorithm", "params"), [("tkmeans", {}), ("tkmeans", {"settings": "published"}), ("shape", {})]
)
@pytest.mark.parametrize("tuned", [{"density": 1, "grid_size": 20}, {"density": 3}, {"grid_size": 55}])
def test_trial_matches_full_fit(noise_runner, algorithm, params, tuned):
    runner = build_runner(noise_runner.base_run.prepared, 4, algorithm, **params)
    settings = runner.resolve_settings(method := Method(algorithm, {"n_clusters": 4} | params | tuned))
    for equivalent_method in (method, runner.build_method(settings)):
        model = equivalent_method.build_estimator().fit(noise_runner.base_run.prepared.X)
        assert (runner.run_trial(settings).labels == model.labels_).all()
        assert runner.run_trial(settings).compute_core_fraction(model.min_confidence_) == pytest.approx(
            (model.regions_ == "core").mean()
        )


def test_density_change_reads_no_rows():
    prepared = prepare_array(generate_blobs(5000, 3)[0])
    runner = build_runner(prepared, 3)
    expected = TKMeans(3, density=9).fit(prepared.X).cluster_centers_
    runner.base_run = replace(runner.base_run, prepared=None)
    assert runner.run_trial(runner.default_settings | {"density": 9}).cell_step.centres == pytest.approx(expected)


def test_auto_density_depends_on_explicit_grid_size(noise_runner):
    model = TKMeans(4, grid_size=15).fit(noise_runner.base_run.prepared.X)
    method = Method("tkmeans", {"n_clusters": 4, "grid_size": 15, "density": "auto"})
    assert (
        noise_runner.resolve_settings(method)
        == {"density": model.density_, "grid_size": 15}
        != noise_runner.default_settings
    )
    assert (
        drop_tunable_params(method)
        == noise_runner.build_method(noise_runner.default_settings)
        == noise_runner.base_run.method
    )


def test_density_with_too_few_core_cells_has_no_trial(noise_runner):
    max_density = int(np.sort(noise_runner.base_run.model.grid_.counts)[-4])
    assert noise_runner.run_trial(noise_runner.default_settings | {"density": max_density}) is not None
    assert noise_runner.run_trial(noise_runner.default_settings | {"density": max_density + 1}) is None
    excessive_settings = noise_runner.default_settings | {"density": 10**6}
    slider = build_slider_specs(
        noise_runner, excessive_settings, noise_runner.cluster_cells(excessive_settings).cell_step
    )[0]
    assert slider.value == slider.candidate_values[-1] == max_density


def test_score_curves_match_scikit_learn(noise_runner):
    X = noise_runner.base_run.prepared.X
    true_labels = noise_runner.base_run.prepared.true_labels
    curves = compute_score_curves(
        noise_runner, noise_runner.parameters[0], noise_runner.default_settings, check_progress
    )
    scores = {name: values[curves.values.index(3)] for name, values in curves.scores.items()}
    labels = TKMeans(4, density=3).fit_predict(X)
    assert scores["Silhouette"] == pytest.approx(metrics.silhouette_score(X, labels))
    assert scores["Davies-Bouldin"] == pytest.approx(metrics.davies_bouldin_score(X, labels))
    assert scores["ARI"] == pytest.approx(
        metrics.adjusted_rand_score(true_labels[true_labels >= 0], labels[true_labels >= 0])
    )
    core_shares = curves.list_scores(0)["Core share"]
    assert core_shares[0] == 1 and (np.diff(core_shares) <= 0).all()


def test_tile_value_is_mean_ari_with_neighbors(noise_runner):
    stability_map = compute_stability_map(noise_runner, check_progress)

    def fit_labels(row, column):
        return TKMeans(4, density=stability_map.x_values[column], grid_size=stability_map.y_values[row]).fit_predict(
            noise_runner.base_run.prepared.X
        )

    neighbor_aris = [
        metrics.adjusted_rand_score(fit_labels(0, 1), fit_labels(*tile)) for tile in [(0, 0), (0, 2), (1, 1)]
    ]
    assert stability_map.mean_ari[0, 1] == pytest.approx(np.mean(neighbor_aris))
    default_tile = (
        stability_map.y_values.index(noise_runner.default_settings["grid_size"]),
        stability_map.x_values.index(noise_runner.default_settings["density"]),
    )
    assert stability_map.mean_ari[default_tile] > 0.95 > stability_map.mean_ari[0, 1]
    assert (len(stability_map.y_values) - 1, len(stability_map.x_values) - 1) not in stability_map.trials


def test_true_labels_do_not_affect_recommendations(noise_runner):
    prepared = noise_runner.base_run.prepared
    unlabeled_runner = build_runner(prepare(prepared.table, replace(prepared.recipe, label=None)), 4)
    assert explain_defaults(unlabeled_runner) == explain_defaults(
        noise_runner
    ) and "background noise" in explain_defaults(unlabeled_runner)
    np.testing.assert_array_equal(
        compute_stability_map(unlabeled_runner, check_progress).mean_ari,
        compute_stability_map(noise_runner, check_progress).mean_ari,
    )
    assert (
        "ARI"
        not in compute_score_curves(
            unlabeled_runner, unlabeled_runner.parameters[0], unlabeled_runner.default_settings, check_progress
        ).scores
    )


def test_threshold_levels_count_core_cells_and_rows(noise_runner):
    step = noise_runner.cluster_cells(noise_runner.default_settings | {"density": 5}).cell_step
    levels = compute_threshold_levels(noise_runner, step)
    counts = step.grid.counts
    level_index = np.flatnonzero(levels.values >= 5)[-1]
    assert (levels.unit_counts[level_index], levels.row_counts[level_index]) == (
        (counts >= 5).sum(),
        counts[counts >= 5].sum(),
    )
    assert levels.row_counts[-1] == 2000


def test_tolerance_tiles_require_beta_below_alpha():
    runner = build_runner(prepare_sample("iris"), 3, "tolerance", n_init=1)
    stability_map = compute_stability_map(runner, check_progress)
    is_valid = np.less.outer(stability_map.x_values, stability_map.y_values).T
    assert set(stability_map.trials) == set(map(tuple, np.argwhere(is_valid).tolist()))
    levels = compute_threshold_levels(runner, select_threshold_step(runner.base_run.steps))
    assert (
        levels.unit_counts[levels.values >= runner.default_settings["alpha"]][-1]
        == (runner.base_run.model.regions_ == "core").sum()
    )


def test_evaluation_sample_includes_small_cluster():
    rng = np.random.default_rng(0)
    X = np.concatenate([rng.normal(size=(50_000, 2)), rng.normal(500, 0.1, (12, 2))])
    sample = build_runner(prepare_array(X), 2, "kmeans++", n_init=3).sample
    assert len(sample.X) <= 2000 and (sample.X[:, 0] > 400).sum() == 12
    assert sample.weights.sum() == pytest.approx(len(X))


def test_k_evidence_matches_auto_n_clusters():
    X = generate_blobs(3000, 6)[0]
    for n_clusters in (2, "auto"):
        fitted = run(prepare_array(X), Method("tkmeans", {"n_clusters": n_clusters}))
        assert compute_k_evidence(fitted).best == TKMeans("auto").fit(X).n_clusters_ == 6


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("shape", "n_clusters"), [((3, 1), 3), ((40, 50), 1)])
def test_every_algorithm_is_tunable_on_degenerate_data(algorithm, shape, n_clusters):
    runner = build_runner(prepare_array(np.random.default_rng(0).normal(size=shape)), n_clusters, algorithm)
    step = (
        runner.cluster_cells(runner.default_settings).cell_step
        if runner.uses_grid
        else select_threshold_step(runner.base_run.steps)
    )
    assert all(
        slider.value in slider.candidate_values for slider in build_slider_specs(runner, runner.default_settings, step)
    )
    for parameter in get_swept_parameters(runner):
        assert (
            runner.default_settings[parameter.name]
            in compute_score_curves(runner, parameter, runner.default_settings, check_progress).values
        )
        assert explain_defaults(runner).endswith(".")
    if len(runner.parameters) > 1:
        assert compute_stability_map(runner, check_progress).trials


@pytest.mark.parametrize("max_value", [1, 2, 10, 11, 48, 5000, 10**9])
def test_geometric_integers_span_range_and_include_required_value(max_value):
    for required_value in {1, max(1, max_value // 3), max_value}:
        values = list_geometric_integers(max_value, 10, required_value)
        assert values == sorted(set(values)) and {1, required_value, max_value} <= set(values)
        assert min(max_value, 10) <= len(values) <= 11


def test_progress_exception_cancels_pending_trials():
    runner = build_runner(prepare_sample("noise"), 4)
    started_settings = []

    def run_slow_trial(settings):
        started_settings.append(settings)
        time.sleep(0.01)

    def raise_interrupt(fraction):
        if fraction:
            raise KeyboardInterrupt

    runner.run_trial = run_slow_trial
    with pytest.raises(KeyboardInterrupt):
        runner.run_trials([runner.default_settings] * 10_000, raise_interrupt)
    assert len(started_settings) < 10_000


def test_every_value_of_the_grid_size_slider_is_used_unchanged(noise_runner):
    settings = noise_runner.default_settings
    _, slider = build_slider_specs(noise_runner, settings, noise_runner.cluster_cells(settings).cell_step)
    assert slider.candidate_values[0] > 1
    for size in slider.candidate_values[:4]:
        assert TKMeans(4, grid_size=size).fit(noise_runner.base_run.prepared.X).grid_size_ == size


def test_trials_see_the_cancellation_check_of_their_caller():
    runner = build_runner(prepare_sample("iris"), 3, "tolerance", n_init=1)
    caller = threading.current_thread()
    with cancel_when(lambda: threading.current_thread() is not caller), pytest.raises(ComputationCancelled):
        runner.run_trials([runner.default_settings], check_progress)


@pytest.mark.parametrize(("shape", "n_clusters"), [((400, 1500), 3), ((30_000, 2), 400)])
def test_costly_data_gets_fewer_tiles_around_the_default_settings(noise_runner, shape, n_clusters):
    runner = build_runner(prepare_array(np.random.default_rng(0).normal(size=shape)), n_clusters)
    stability_map = compute_stability_map(runner, check_progress)
    assert 1 < len(stability_map.trials) < 0.7 * len(compute_stability_map(noise_runner, check_progress).trials)
    assert runner.default_settings in [stability_map.get_settings(column, row) for row, column in stability_map.trials]
