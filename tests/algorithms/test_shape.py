"""`ShapeTKMeans` on shapes, blobs and degenerate input."""

from itertools import groupby

import numpy as np
import pytest
from sklearn.datasets import make_moons

from benchmarks.blob_quality import PERTURBATIONS
from benchmarks.shape_datasets import generate_datasets, score_labels
from twk import ShapeTKMeans, TKMeans
from twk.samples.blobs import TOUCHING, generate_blobs
from twk.samples.shapes import generate
from twk.stages.graph.cell_graph import MAX_GRAPH_VERTICES
from twk.steps.graph_events import PartitionKind
from twk.steps.step import Stage


def get_selected_kind(model):
    return model.select_partition(model.grid_).selected.kind


def test_two_lines_match_worked_example():
    X = np.array([(x, y) for y in (0, 3) for x in range(20)], float)
    model = ShapeTKMeans(2).fit(X)
    assert model.labels_.tolist() == [0] * 20 + [1] * 20
    np.testing.assert_allclose(model.cluster_centers_, [[9.5, 0], [9.5, 3]], atol=1e-6)
    labels, regions = model.decide([[4.5, 0.1], [7, 4.5], [500, -500]])
    assert (labels.tolist(), list(regions)) == ([0, 1, 0], ["core", "edge", "outlier"])


@pytest.mark.parametrize("shape", ["rings", "moons", "spirals", "stripes"])
@pytest.mark.parametrize(("n_samples", "noise"), [(800, 0), (3000, 0.2), (100_000, 0.2)])
def test_recovers_non_convex_shapes(shape, n_samples, noise):
    X, true_labels = generate(shape, n_samples, noise, seed=1)
    assert score_labels(true_labels, ShapeTKMeans(true_labels.max() + 1).fit_predict(X)) > 0.98
    assert score_labels(true_labels, TKMeans(true_labels.max() + 1).fit_predict(X)) < 0.5


@pytest.mark.parametrize(
    ("n_samples", "k", "n_features"), [(3000, 4, 1), (2000, 15, 2), (80_000, 15, 2), (30_000, 12, 30)]
)
@pytest.mark.parametrize("seed", range(2))
def test_matches_tkmeans_on_touching_blobs(n_samples, k, n_features, seed):
    X, true_labels, _ = generate_blobs(n_samples, k, n_features, TOUCHING, seed=seed)
    model = ShapeTKMeans(k).fit(X)
    assert get_selected_kind(model) is not PartitionKind.SPANNING_TREE
    assert score_labels(true_labels, model.labels_) > score_labels(true_labels, TKMeans(k).fit_predict(X)) - 0.02


def test_coarse_cells_keep_row_level_boundary():
    X, true_labels, _ = generate_blobs(200_000, 3, 64)
    assert score_labels(true_labels, ShapeTKMeans(3).fit_predict(X)) > 0.99


def test_binary_feature_is_not_selected_as_split():
    X, true_labels, _ = generate_blobs(600, 2, 4, TOUCHING)
    X = np.column_stack([X, 2.8 * (np.random.default_rng(0).random(600) < 0.3)])
    assert score_labels(true_labels, ShapeTKMeans(2).fit_predict(X)) > 0.75


def test_mean_score_on_random_shapes():
    assert (
        np.mean(
            [
                score_labels(dataset.true_labels, ShapeTKMeans(dataset.n_clusters).fit_predict(dataset.X))
                for dataset in generate_datasets(9, 3, 500, 3000)
            ]
        )
        > 0.85
    )


def test_gaussian_mixture_is_selected_for_overlapping_anisotropic_clusters():
    true_labels = np.arange(3000) % 3
    X = (np.random.default_rng(0).normal(size=(3000, 2)) + true_labels[:, None] * [0, 4]) @ [[6, 6], [-1, 1]]
    model = ShapeTKMeans(3).fit(X)
    assert get_selected_kind(model) is PartitionKind.MIXTURE and score_labels(true_labels, model.labels_) > 0.88


EXTRA_PERTURBATIONS = {
    "with a row repeated 1,000 times": lambda X: np.vstack([X, X[[0] * 1000]]),
    "turned into 40 columns": lambda X: X @ np.linalg.qr(np.random.default_rng(0).normal(size=(40, 2)))[0].T,
    "as float32": lambda X: X.astype(np.float32),
}


@pytest.mark.parametrize("perturbation", PERTURBATIONS | EXTRA_PERTURBATIONS)
def test_rings_are_recovered_after_transform(perturbation):
    X, true_labels = generate("rings", 2000, 0.1)
    model = ShapeTKMeans(3).fit((PERTURBATIONS | EXTRA_PERTURBATIONS)[perturbation](X))
    assert score_labels(true_labels, model.labels_[:2000]) > 0.99
    assert "extreme" not in perturbation or model.regions_[-1] == "outlier"


def test_labels_are_invariant_to_row_order():
    X = generate("moons", 9000, 0.2)[0]
    order = np.random.default_rng(0).permutation(9000)
    np.testing.assert_array_equal(ShapeTKMeans(2).fit_predict(X)[order], ShapeTKMeans(2).fit_predict(X[order]))


@pytest.mark.parametrize("deviation", [0, 0.1])
def test_small_distant_group_is_cluster_when_n_clusters_allows(deviation):
    X, true_labels = generate("rings", 2000)
    X = np.vstack([X, np.random.default_rng(0).normal(30, deviation, (20, 2))])
    assert score_labels(np.append(true_labels, [3] * 20), ShapeTKMeans(4).fit_predict(X)) > 0.999
    assert score_labels(true_labels, ShapeTKMeans(3).fit_predict(X)[:2000]) > 0.999


def test_outlier_group_does_not_merge_touching_blobs():
    X, true_labels, _ = generate_blobs(6000, 3, separation=TOUCHING, seed=1)
    X = np.vstack([X, np.random.default_rng(0).normal(15, 0.3, (5, 2))])
    assert score_labels(true_labels, ShapeTKMeans(3).fit_predict(X)[:6000]) > 0.85


def test_noise_is_not_core_in_training_or_new_rows():
    X, true_labels = generate("rings", 2000, 0.15, 0)
    new_rows, new_labels = generate("rings", 2000, 0.15, 1)
    model = ShapeTKMeans(3).fit(X)
    labels, regions = model.decide(new_rows)
    assert score_labels(new_labels, labels) > 0.99
    for actual_regions, groups in ((model.regions_, true_labels), (regions, new_labels)):
        assert (actual_regions == "core")[groups >= 0].mean() > 0.85
        assert (actual_regions == "core")[groups < 0].mean() < 0.5


def test_steps_build_tree_cut_it_and_name_selection():
    model = ShapeTKMeans(3, keep_steps=True).fit(generate("rings", 1500, 0.1)[0])
    steps = {stage: list(stage_steps) for stage, stage_steps in groupby(model.steps_, lambda step: step.stage)}
    assert list(steps) == ["Rows", "Grid", "Threshold", "Links", "Cuts", "Choice", "Edge", "Doubt", "Result"]
    link_counts = [len(step.links.sources) for step in steps[Stage.LINK]]
    assert link_counts == sorted(set(link_counts)) and link_counts[-1] == len(model.grid_.counts) - 1
    assert [step.links.is_cut.sum() for step in steps[Stage.CUT]] == [1, 2]
    cut = steps[Stage.CUT][-1]
    choice = steps[Stage.CHOICE][-1]
    core = steps[Stage.EDGE][-1].regions == 0
    np.testing.assert_array_equal(cut.labels[cut.links.sources] != cut.labels[cut.links.targets], cut.links.is_cut)
    np.testing.assert_array_equal(cut.labels[core], steps[Stage.EDGE][-1].labels[core])
    assert choice.note.startswith("Links win") and next(iter(choice.contest)) == "Links"
    assert choice.contest["Links"] < choice.contest["Centres"]


def test_selected_centers_equal_tkmeans_centers():
    X = generate_blobs(3000, 6, 8, TOUCHING)[0]
    model = ShapeTKMeans(6, keep_steps=True).fit(X)
    assert next(step for step in model.steps_ if step.contest).note.startswith("Centres win")
    np.testing.assert_array_equal(model.cluster_centers_, TKMeans(6).fit(X).cluster_centers_)


def test_fine_grid_has_bounded_vertex_count():
    X, true_labels = generate("rings", 40_000)
    model = ShapeTKMeans(3, grid_size=2000).fit(X)
    assert (
        len(model.select_partition(model.grid_).cell_graph.vertex_cells)
        == MAX_GRAPH_VERTICES
        < len(model.grid_.counts) / 10
    )
    assert score_labels(true_labels, model.labels_) > 0.99


@pytest.mark.parametrize("n_samples", [12, 20_000])
def test_grid_is_reusable_across_densities(n_samples):
    X = generate("moons", n_samples, 0.1)[0]
    grid = ShapeTKMeans(2).make_grid(X)
    for density in (3, 1, 3):
        step = ShapeTKMeans(2, density=density).cluster_cells(grid)
        model = ShapeTKMeans(2, density=density).fit_quietly(X)
        np.testing.assert_array_equal(step.rule.decide(X)[0], model.labels_)
        assert (step.regions[grid.counts < step.density] > 0).all()


@pytest.mark.parametrize("seed", range(40))
def test_degenerate_input_gives_exactly_n_clusters(seed):
    rng = np.random.default_rng(seed)
    size = (rng.choice([1, 2, 3, 5, 14, 80]), rng.choice([1, 2, 4, 30]))
    X = [rng.integers(0, 2, size), rng.standard_cauchy(size) ** 3, rng.random(size) < 0.03][seed % 3].astype(float)
    k = rng.integers(1, len(np.unique(X, axis=0)) + 1)
    model = ShapeTKMeans(k, keep_steps=True).fit(X)
    assert len(set(model.labels_)) == k and model.rule_.has_valid_shapes(X.shape[1], k)
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("shape", ["rings", "moons", "spirals", "stripes"])
def test_auto_selects_true_k_for_shapes(shape):
    X, true_labels = generate(shape, 2500, seed=2)
    model = ShapeTKMeans("auto").fit(X)
    assert model.k_evidence_.clear and model.k_evidence_.candidates[0] == model.n_clusters_ == true_labels.max() + 1
    np.testing.assert_array_equal(model.labels_, ShapeTKMeans(model.n_clusters_).fit_predict(X))


@pytest.mark.parametrize(("n_samples", "noise", "seed"), [(250, 0.06, 277), (400, 0.06, 412), (3000, 0.1, 3029)])
def test_auto_does_not_split_a_moon_at_a_random_spacing(n_samples, noise, seed):
    assert ShapeTKMeans("auto").fit(make_moons(n_samples, noise=noise, random_state=seed)[0]).n_clusters_ == 2


def test_auto_finds_no_structure_in_random_spacings_on_a_line():
    samples = np.random.default_rng(0).random((20, 60, 1))
    assert sum(ShapeTKMeans("auto").fit(X).k_evidence_.clear for X in samples) <= 1


def test_auto_selects_true_k_for_touching_blobs():
    assert ShapeTKMeans("auto").fit(generate_blobs(6000, 7, separation=TOUCHING)[0]).n_clusters_ == 7


@pytest.mark.parametrize("shape", ["blobs", "rings"])
def test_auto_finds_distant_cluster_of_20_rows_among_200_000(shape):
    X, true_labels = generate(shape, 200_000)
    X = np.vstack([X, np.random.default_rng(0).normal(10 * X.max(), X.std() / 20, (20, 2))])
    labels = ShapeTKMeans("auto").fit_predict(X)
    assert (labels == labels[-1]).sum() == 20 and score_labels(true_labels, labels[:-20]) > 0.98


@pytest.mark.parametrize("n_features", [1, 2, 5])
def test_auto_finds_no_structure_in_gaussian_beside_flag(n_features):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(2000, n_features)), 3 * rng.integers(2, size=2000)])
    assert not ShapeTKMeans("auto").fit(X).k_evidence_.clear


def test_mixture_posterior_is_calibrated():
    true_labels = np.arange(6000) % 2
    X = (np.random.default_rng(0).normal(size=(6000, 2)) + true_labels[:, None] * [0, 3]) @ [[4, 4], [-1, 1]]
    model = ShapeTKMeans(2).fit(X)
    error_rate = min(np.mean(model.labels_ == true_labels), np.mean(model.labels_ != true_labels))
    assert get_selected_kind(model) is PartitionKind.MIXTURE
    assert 1 - model.predict_proba(X).max(axis=1).mean() == pytest.approx(error_rate, abs=0.015)


def test_confidence_follows_rings_and_not_their_centers():
    X, _ = generate("rings", 2400)
    model = ShapeTKMeans(3).fit(X)
    assignment = model.assign_rows(X)
    radii = np.linalg.norm(X - X.mean(axis=0), axis=1)
    ring_radii = np.sort([np.median(radii[model.labels_ == cluster]) for cluster in range(3)])
    between_rings = X.mean(axis=0) + np.array([[ring_radii[1:].mean(), 0]])
    assert np.median(assignment.confidence) > 0.99 and model.predict_proba(between_rings).max() < 0.95
    assert (assignment.confidence[assignment.regions == 0] >= model.min_confidence).all()
