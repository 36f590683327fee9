"""The weighted k-nearest-neighbor graph of cells, and the normalized cut of a partition."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from twk.kernels.arrays import Bools, Floats, Ints
from twk.kernels.distances import compute_block_distances
from twk.kernels.jit import kernel
from twk.kernels.thread_pool import map_row_ranges

NEIGHBOR_COUNT = 12
FINE_NEIGHBOR_COUNT = 2
"""A density estimate from this many neighbors resolves thin shapes."""
BROAD_NEIGHBOR_COUNT = 8
"""A density estimate from this many neighbors is robust to noise."""

_RELATIVE_DENSITY_NEIGHBOR_COUNT = 4
_RELATIVE_DENSITY_EXPONENT = 1.5
_SPACING_FACTOR = 1.4
_MAX_KD_TREE_FEATURES = 5
_SCAN_BLOCK_POINTS = 128
"""A transposed block of this many points stays in the L1 cache."""
_MIN_DISTANCE = 0.25
"""In cell widths. The clamp reduces sensitivity to cell boundaries."""
_SPIKE_RATIO = 8
"""A cell with this many times the weight of its neighbors holds duplicate rows, or a very tight cluster."""
_MAX_ISOLATED_GROUP_SIZE = 4
"""A larger group has enough edges of its own."""
_TANGENT_NEIGHBOR_COUNT = 6
_MIN_LINEARITY = 0.85
_MAX_STRETCH = 3
"""Where neighbors lie along a curve, an edge across that curve counts as up to this many times longer."""
_CUT_SMOOTHING = 1e-4
"""Added to every cluster's cut and volume, so that the most balanced of several zero cuts has the lowest score."""


@dataclass(frozen=True, eq=False)
class KNNGraph:
    """A k-NN graph on two or more distinct weighted points.

    Attributes
    ----------
    points : ndarray of shape (n_vertices, n_axes)
        In cell widths.
    weights : ndarray of shape (n_vertices,)
    neighbors, distances : ndarray of shape (n_vertices, n_neighbors)
        In order of increasing distance.
    is_isolated : ndarray of shape (n_vertices,)
        Vertices of a small, heavy group far from all others, which may be a whole cluster.
    """

    points: Floats
    weights: Floats
    neighbors: Ints
    distances: Floats
    is_isolated: Bools

    def compute_mean_neighbor_weight(self, neighbor_count: int) -> Floats:
        """Return the mean weight of each vertex and its `neighbor_count` nearest neighbors."""
        neighbor_weights = self.weights[self.neighbors[:, :neighbor_count]]
        return (self.weights + neighbor_weights.sum(axis=1)) / (1 + neighbor_weights.shape[1])

    def estimate_spacing(self, neighbor_count: int) -> Floats:
        """Return the distance between rows around each vertex. Its inverse square serves as the density."""
        mean_distances = np.where(self.is_isolated, 1, self.distances[:, :neighbor_count].mean(axis=1))
        return _SPACING_FACTOR * mean_distances / np.sqrt(self.compute_mean_neighbor_weight(neighbor_count))

    @cached_property
    def relative_density(self) -> Floats:
        """1 where the density is at least the median over rows, decreasing towards 0 in noise."""
        spacing = self.estimate_spacing(_RELATIVE_DENSITY_NEIGHBOR_COUNT)
        median_spacing = compute_group_quantiles(spacing, self.weights, np.zeros(len(spacing), int), 0.5)
        return np.minimum(1, median_spacing / spacing) ** _RELATIVE_DENSITY_EXPONENT

    @cached_property
    def stretched_distances(self) -> Floats:
        """`distances`, lengthened for edges that leave a thin curve sideways, as between the arms of a spiral."""
        stretches = np.empty_like(self.distances)
        neighbor_count = min(_TANGENT_NEIGHBOR_COUNT, self.neighbors.shape[1])
        _compute_stretches(np.ascontiguousarray(self.points), self.neighbors, neighbor_count, stretches)
        return self.distances * stretches

    @cached_property
    def affinities(self) -> Floats:
        """Edge weights: higher between heavy vertices, lower for locally long edges and in noise."""
        local_scales = self.distances[:, :BROAD_NEIGHBOR_COUNT].mean(axis=1)
        scaled_squares = self.stretched_distances**2 / (local_scales[:, None] * local_scales[self.neighbors])
        pair_weights = np.sqrt(self.weights[:, None] * self.weights[self.neighbors])
        pair_densities = np.minimum(self.relative_density[:, None], self.relative_density[self.neighbors])
        affinities = pair_weights * pair_densities / (1 + scaled_squares) ** 2
        return affinities * (self.weights.sum() / affinities.sum())

    def compute_normalized_cut(self, labels: Ints, n_clusters: int) -> float:
        """Return the fraction of a cluster's affinity that leads to other clusters, averaged over the clusters."""
        cuts, volumes = self.compute_cuts(labels, n_clusters)
        return float(((cuts + _CUT_SMOOTHING) / (volumes + _CUT_SMOOTHING)).mean())

    def compute_cuts(self, labels: Ints, n_clusters: int) -> tuple[Floats, Floats]:
        """Return each cluster's affinity to other clusters, and its total affinity."""
        cuts = np.zeros(n_clusters)
        _accumulate_cuts(self.neighbors, self.affinities, labels.astype(np.int64), cuts)
        return cuts, np.bincount(labels, self._degrees, n_clusters)

    @cached_property
    def _degrees(self) -> Floats:
        """The total affinity of each vertex. An isolated vertex also has an edge to itself."""
        incoming = np.bincount(self.neighbors.ravel(), self.affinities.ravel(), len(self.weights))
        return incoming + self.affinities.sum(axis=1) + self.weights * self.is_isolated

    @cached_property
    def fine_spacing(self) -> Floats:
        """`estimate_spacing` from `FINE_NEIGHBOR_COUNT` neighbors."""
        return self.estimate_spacing(FINE_NEIGHBOR_COUNT)


def build_knn_graph(points: Floats, weights: Floats, row_counts: Floats | None = None) -> KNNGraph:
    """Build the graph of `points`, which are measured in cell widths.

    `row_counts` are the rows that are nearest to each point, in units of the lightest cell. By default they follow
    from `weights`, which after subsampling overstate a light point.
    """
    neighbor_count = min(NEIGHBOR_COUNT, len(points) - 1)
    if points.shape[1] <= _MAX_KD_TREE_FEATURES:
        distances, neighbors = KDTree(points, balanced_tree=False).query(points, range(2, neighbor_count + 2))
    else:
        distances, neighbors = _find_neighbors_exhaustively(np.ascontiguousarray(points), neighbor_count)
    distances = np.maximum(distances, _MIN_DISTANCE)
    # Cap the weight of a spike inside a cluster. The cap grows with isolation, so an isolated spike keeps its weight.
    isolation_ratios = np.maximum(1, distances / distances.mean(axis=1)[neighbors])[:, :_MAX_ISOLATED_GROUP_SIZE] ** 2
    capped_weights = np.minimum(weights, _SPIKE_RATIO * isolation_ratios[:, 0] * weights[neighbors].max(axis=1))
    if row_counts is None:
        row_counts = weights / weights.min()
    # Column r describes the group of a vertex and its r nearest neighbors, against the next neighbor.
    group_counts = np.column_stack([row_counts, row_counts[neighbors[:, : isolation_ratios.shape[1] - 1]]])
    min_ratios = _SPIKE_RATIO * np.arange(1, isolation_ratios.shape[1] + 1) ** 2
    is_isolated = ((isolation_ratios > min_ratios) & (group_counts.cumsum(axis=1) >= _SPIKE_RATIO)).any(axis=1)
    return KNNGraph(points, capped_weights, neighbors, distances, is_isolated)


def subsample_cells(counts: Ints, max_size: int) -> tuple[Ints, Floats]:
    """Return at most `max_size` indices into `counts`, and weights that represent all the cells.

    This is systematic sampling with probability proportional to the count, so every heavy cell is kept.
    """
    if len(counts) <= max_size:
        return np.arange(len(counts)), counts.astype(np.float64)
    interval = (np.cumsum(np.sort(counts))[-max_size:] / np.arange(1, max_size + 1)).min()
    cumulative_probabilities = np.cumsum(np.minimum(counts / interval, 1))
    indices = np.flatnonzero(np.diff(np.floor(cumulative_probabilities + 0.5), prepend=0))
    return indices, np.maximum(counts[indices], interval)


def compute_group_quantiles(values: Floats, weights: Floats, groups: Ints, quantile: float) -> Floats:
    """Return the weighted `quantile` of `values` in each group. No group may be empty."""
    order = np.lexsort((values, groups))
    totals = np.bincount(groups, weights)
    return values[order[np.searchsorted(np.cumsum(weights[order]), np.cumsum(totals) - (1 - quantile) * totals)]]


def _find_neighbors_exhaustively(points: Floats, neighbor_count: int) -> tuple[Floats, Ints]:
    neighbors = np.zeros((len(points), neighbor_count), np.int64)
    squared_distances = np.full((len(points), neighbor_count), np.inf)
    map_row_ranges(
        lambda start, stop: _scan_neighbors(points, start, stop, neighbors, squared_distances), len(points), points.size
    )
    return np.sqrt(squared_distances), neighbors


@kernel
def _accumulate_cuts(neighbors: Ints, affinities: Floats, labels: Ints, cuts: Floats) -> None:
    for vertex in range(len(neighbors)):
        source_label = labels[vertex]
        for rank in range(neighbors.shape[1]):
            target_label = labels[np.uint64(neighbors[vertex, rank])]
            if source_label != target_label:
                cuts[source_label] += affinities[vertex, rank]
                cuts[target_label] += affinities[vertex, rank]


@kernel
def _compute_stretches(points: Floats, neighbors: Ints, tangent_count: int, stretches: Floats) -> None:
    """Linearity is the purity of the scatter of a vertex's nearest offsets: 1 on a line, and 1/2 on a plane."""
    neighbor_count = neighbors.shape[1]
    offsets = np.empty((neighbor_count, points.shape[1]))
    alignments = np.empty(neighbor_count)
    squares = np.empty(neighbor_count)
    for vertex in range(len(points)):
        for rank in range(neighbor_count):
            squares[rank] = 1e-100
            for j in range(points.shape[1]):
                offsets[rank, j] = points[neighbors[vertex, rank], j] - points[vertex, j]
                squares[rank] += offsets[rank, j] ** 2
        trace = 0.0
        purity = 0.0
        for rank in range(neighbor_count):
            alignments[rank] = 0.0
            for other in range(tangent_count):
                product = 0.0
                for j in range(points.shape[1]):
                    product += offsets[rank, j] * offsets[other, j]
                alignments[rank] += product**2
            if rank < tangent_count:
                trace += squares[rank]
                purity += alignments[rank]
        strength = max(0.0, purity / trace**2 - _MIN_LINEARITY) / (1 - _MIN_LINEARITY)
        for rank in range(neighbor_count):
            squared_sine = 1 - alignments[rank] / (squares[rank] * trace)
            stretches[vertex, rank] = 1 + (_MAX_STRETCH - 1) * strength * squared_sine


@kernel
def _scan_neighbors(points: Floats, start: int, stop: int, neighbors: Ints, neighbor_squares: Floats) -> None:
    """Find the neighbors of the points from `start` to `stop` by brute force, with insertion into a sorted list."""
    last_rank = neighbors.shape[1] - 1
    block = np.empty((points.shape[1], _SCAN_BLOCK_POINTS))
    squares = np.empty(_SCAN_BLOCK_POINTS)
    closer_offsets = np.empty(_SCAN_BLOCK_POINTS, np.uint64)
    for block_start in range(0, len(points), _SCAN_BLOCK_POINTS):
        block_size = min(_SCAN_BLOCK_POINTS, len(points) - block_start)
        for offset in range(block_size):
            for j in range(points.shape[1]):
                block[j, offset] = points[block_start + offset, j]
        for i in range(start, stop):
            compute_block_distances(block, block_size, points[i], squares)
            limit = neighbor_squares[i, last_rank]
            closer_count = np.uint64(0)
            for offset in range(block_size):  # This filter has no branch to mispredict.
                closer_offsets[closer_count] = offset
                closer_count += np.uint64(squares[offset] < limit)
            for index in range(closer_count):
                square = squares[closer_offsets[index]]
                other = block_start + np.int64(closer_offsets[index])
                if other != i and square < neighbor_squares[i, last_rank]:
                    rank = last_rank
                    while rank > 0 and neighbor_squares[i, rank - 1] > square:
                        neighbors[i, rank] = neighbors[i, rank - 1]
                        neighbor_squares[i, rank] = neighbor_squares[i, rank - 1]
                        rank -= 1
                    neighbors[i, rank] = other
                    neighbor_squares[i, rank] = square
