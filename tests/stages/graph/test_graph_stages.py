import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from twk.stages.graph.candidates import compute_disagreement
from twk.stages.graph.cut_valleys import score_cut_valley
from twk.stages.graph.knn_graph import build_knn_graph, compute_group_quantiles, subsample_cells
from twk.stages.graph.mixture import compute_monomials, estimate_knn_log_likelihood, fit_mixture
from twk.stages.graph.spanning_tree import build_mst, list_candidate_edges


def build_blob_graph(seed, n_features=2, n=160):
    rng = np.random.default_rng(seed)
    points = rng.normal(0, 300, (4, n_features))[np.arange(n) % 4] + rng.normal(0, 20, (n, n_features))
    return build_knn_graph(points, rng.integers(1, 6, n).astype(float))


def build_line_graph(*coordinates):
    return build_knn_graph(np.array(coordinates, float)[:, None], np.ones(len(coordinates)))


@pytest.mark.parametrize("n_features", [2, 5, 6, 9, 24])
def test_neighbors_match_brute_force(n_features):
    graph = build_blob_graph(0, n_features)
    distances = cdist(graph.points, graph.points)
    np.testing.assert_array_equal(graph.neighbors, np.argsort(distances)[:, 1:13])
    np.testing.assert_allclose(graph.distances, np.maximum(np.sort(distances)[:, 1:13], 0.25))


def test_normalized_cut_matches_adjacency_matrix():
    graph, labels = build_blob_graph(1), np.arange(160) % 3
    adjacency = np.zeros((160, 160))
    np.put_along_axis(adjacency, graph.neighbors, graph.affinities, axis=1)
    adjacency += adjacency.T
    fractions = [adjacency[labels == c][:, labels != c].sum() / adjacency[labels == c].sum() for c in range(3)]
    assert graph.compute_normalized_cut(labels, 3) == pytest.approx(np.mean(fractions), abs=1e-5)
    assert graph.compute_normalized_cut(np.arange(160) % 4, 4) < 1e-5


def test_spike_weight_is_capped_unless_isolated():
    weights = np.ones(31)
    weights[[15, 30]] = 500
    graph = build_knn_graph(np.append(np.arange(30.0), 1000)[:, None], weights)
    assert graph.weights[[15, 30]].tolist() == [8, 500]


@pytest.mark.parametrize("seed", range(3))
def test_candidate_edges_contain_euclidean_mst(seed):
    graph = build_blob_graph(seed)
    sources, targets, _ = list_candidate_edges(graph)
    distances = np.maximum(np.linalg.norm(graph.points[sources] - graph.points[targets], axis=1), 0.25)
    adjacency = np.zeros((160, 160))
    adjacency[sources, targets] = distances
    assert connected_components(adjacency * (adjacency < 60))[0] > 1
    whole = np.maximum(cdist(graph.points, graph.points), 0.25 - np.eye(160))
    assert minimum_spanning_tree(adjacency).sum() == pytest.approx(minimum_spanning_tree(whole).sum())


@pytest.mark.parametrize("neighbor_count", [2, 8])
def test_mst_is_minimal_and_records_runt_sizes_and_persistences(neighbor_count):
    graph = build_blob_graph(4)
    sources, targets, distances = edges = list_candidate_edges(graph)
    tree, spacing = build_mst(graph, edges, neighbor_count), graph.estimate_spacing(neighbor_count)
    direct = distances / np.sqrt(graph.compute_mean_neighbor_weight(2)[[sources, targets]].min(axis=0))
    lengths = np.max([direct, spacing[sources], spacing[targets]], axis=0) + 1e-3 * direct
    assert tree.lengths.sum() == pytest.approx(
        minimum_spanning_tree(coo_array((lengths, (sources, targets)), (160, 160))).sum()
    )
    for edge in range(0, 159, 7):
        earlier = coo_array((np.ones(edge), (tree.sources[:edge], tree.targets[:edge])), (160, 160))
        groups = connected_components(earlier, directed=False)[1]
        np.testing.assert_array_equal(tree.label_components(np.arange(edge, 159)), groups)
        sides = groups == groups[[tree.sources[edge], tree.targets[edge]], None]
        excess = graph.weights * ((tree.lengths[edge] / spacing) ** 2 - 1)
        assert tree.runt_sizes[edge] == (sides @ graph.weights).min()
        assert tree.persistences[edge] == pytest.approx((sides @ excess).min())


def test_cuts_skip_longer_edge_to_single_outlier():
    graph = build_line_graph(0, 1, 2, 3, 10, 11, 12, 13, 100)
    tree = build_mst(graph, list_candidate_edges(graph), 2)
    assert tree.label_components(tree.select_persistent_edges(1)).tolist() == [0, 0, 0, 0, 1, 1, 1, 1, 1]
    assert tree.label_components(tree.select_longest_edges(1, min_runt_size=2)).tolist() == [0, 0, 0, 0, 1, 1, 1, 1, 1]
    assert tree.label_components(tree.select_longest_edges(1, min_runt_size=1)).tolist() == [0, 0, 0, 0, 0, 0, 0, 0, 1]


def test_subsample_cells_matches_worked_example():
    kept, weights = subsample_cells(np.array([1, 1, 9, 1, 1, 1, 1, 5]), 4)
    assert (kept.tolist(), weights.tolist()) == ([1, 2, 5, 7], [3, 9, 3, 5])


@pytest.mark.parametrize("seed", range(5))
def test_subsample_cells_preserves_total_weight(seed):
    counts = np.random.default_rng(seed).zipf(2, 5000)
    kept, weights = subsample_cells(counts, 700)
    assert len(kept) == 700
    assert weights.sum() == pytest.approx(counts.sum(), abs=weights.min())


def test_quantiles_match_numpy():
    rng = np.random.default_rng(0)
    values, weights, groups = rng.random(99), rng.random(99), np.arange(99) % 3
    expected = [np.quantile(values[g::3], 0.25, weights=weights[g::3], method="inverted_cdf") for g in range(3)]
    assert compute_group_quantiles(values, weights, groups, 0.25).tolist() == expected


def test_disagreement_ignores_numbering():
    assert compute_disagreement(
        np.array([1.0, 2, 3, 4]), np.array([0, 0, 1, 1]), np.array([1, 0, 0, 0])
    ) == pytest.approx(0.2)


def test_only_full_covariance_reaches_true_likelihood():
    components = [
        multivariate_normal([0, 0], [[900, 800], [800, 900]]),
        multivariate_normal([90, 0], [[100, 0], [0, 2500]]),
    ]
    points, weights = np.vstack([part.rvs(1500, seed) for seed, part in enumerate(components)]), np.ones(3000)
    densities = np.array([part.pdf(points) for part in components])
    expected = np.log(densities.mean(axis=0)).mean()
    start = np.array([points[:, 0] < 30, points[:, 0] >= 30], float)
    mixture = fit_mixture(compute_monomials(points), weights, start, np.log(1e6))
    assert mixture.log_likelihood == pytest.approx(expected, abs=0.02)
    assert (mixture.labels == densities.argmax(axis=0)).mean() > 0.99
    assert (
        fit_mixture(compute_monomials(points), weights, start, np.log(1e6), "tied_spherical").log_likelihood
        < expected - 0.3
    )
    assert estimate_knn_log_likelihood(build_knn_graph(points, weights)) == pytest.approx(expected, abs=0.05)


def test_edges_across_a_line_are_stretched_and_edges_along_it_are_not():
    points = np.array([(x, y) for y in (0, 4.5) for x in range(30)], float)
    graph = build_knn_graph(points, np.ones(60))
    is_across = points[graph.neighbors[15], 1] > 0
    stretches = graph.stretched_distances[15] / graph.distances[15]
    np.testing.assert_allclose(stretches[~is_across], 1)
    assert is_across.any() and (stretches[is_across] > 2.5).all()


def test_cut_valley_distinguishes_a_gap_from_a_random_spacing():
    positions = np.sort(np.random.default_rng(0).uniform(0, 3000, 300))
    labels = (np.arange(300) >= 150).astype(int)
    assert score_cut_valley(build_line_graph(*positions), labels, (149, 150)) < 2
    assert score_cut_valley(build_line_graph(*(positions + 300 * labels)), labels, (149, 150)) > 4
