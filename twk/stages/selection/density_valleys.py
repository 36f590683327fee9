"""A test for a density valley between neighboring clusters, against the null hypothesis of unimodality.

The rows of two clusters are projected on the line through their centers. Under any unimodal distribution, a window
between the centers holds at least as many rows as the emptier of the windows around them.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import ndtr

from twk.kernels.arrays import Bools, Floats, Ints
from twk.kernels.distances import compute_squared_distances
from twk.kernels.jit import kernel
from twk.kernels.outliers import compute_robust_range
from twk.stages.grid.grid import Grid
from twk.stages.lloyd import nearest

_MAX_CATEGORY_COUNT = 10
_MIN_ROWS_PER_DISCRETE_VALUE = 4
_STEP_SAMPLE_SIZE = 1024
_SMOOTHING_STEPS = 0.71
"""The smoothing bandwidth, in steps of a discrete feature. It makes two one-hot columns, √2 steps apart, unimodal."""

# Positions along the line are 0 at one center and 1 at the other.
_BIN_WIDTH = 0.025
_MIN_POSITION = -1.0
_BIN_POSITIONS = np.arange(_MIN_POSITION, 1 - _MIN_POSITION, _BIN_WIDTH) + _BIN_WIDTH / 2
_BANDWIDTHS = np.geomspace(_BIN_WIDTH / 2, 4, 64)
"""A bandwidth is rounded up to one of these."""
_WINDOW_POSITIONS = np.array([[-0.1, 0.0, 0.1], [0.375, 0.5, 0.625], [0.9, 1.0, 1.1]])
"""The candidate windows around the first center, between the centers, and around the second center."""
_WINDOW_HALF_WIDTHS = np.array([0.125, 0.225])
_WINDOW_SHAPE = (len(_WINDOW_HALF_WIDTHS), *_WINDOW_POSITIONS.shape)
_CONTINUITY_CORRECTION = 0.25
_Z_SCORE_PER_LOG_RATIO = 6
"""Caps a score by the valley's depth. Two Voronoi cells narrow towards their shared facet, which on much data makes a
shallow valley significant even in a uniform distribution."""
_MAX_Z_SCORE = 100.0
_NEIGHBOR_TOLERANCE = 0.999


@dataclass(frozen=True, eq=False)
class ValleySample:
    """Weighted points that estimate the distribution of the rows.

    Attributes
    ----------
    points : ndarray of shape (n_points, n_axes)
    weights : ndarray of shape (n_points,)
        The number of rows that each point represents.
    variances : ndarray of shape (n_points,)
        The sampling variance of each weight.
    steps : ndarray of shape (n_discrete_features, n_axes)
        The displacement that one step of each discrete feature causes.
    """

    points: Floats
    weights: Floats
    variances: Floats
    steps: Floats


def draw_valley_sample(grid: Grid) -> ValleySample:
    """Take the sampled rows of dense cells, and the means of cells too sparse for the sample to represent."""
    cells = grid.sample_cells
    points = grid.sample.rows[: len(cells)]
    counts = grid.sample.multiplicities[: len(cells)].astype(np.float64)
    steps = _estimate_steps(points[:_STEP_SAMPLE_SIZE])
    rate = min(float(counts.sum() / grid.counts.sum()), 1.0)
    weights = counts / rate
    variances = weights + weights**2 * (1 - rate)
    if rate < 1 and not grid.geometry.is_projected:
        is_sparse = grid.counts * rate < 1
        is_kept = ~is_sparse[cells]
        points = np.concatenate([points[is_kept], grid.means[is_sparse]])
        weights = np.concatenate([weights[is_kept], grid.counts[is_sparse]])
        variances = np.concatenate([variances[is_kept], grid.counts[is_sparse]])
    return ValleySample(points, weights, variances, steps)


def draw_null_sample(sample: ValleySample) -> ValleySample:
    """Replace the points by uniform ones over their robust range, to measure the valleys that geometry alone makes."""
    low, high = compute_robust_range(np.sort(sample.points, axis=0))
    return replace(sample, points=np.random.default_rng(0).uniform(low, high, sample.points.shape))


def compute_valley_scores(sample: ValleySample, centers: Floats) -> Floats:
    """Score the density valleys that separate the clusters of `centers`.

    Parameters
    ----------
    sample : ValleySample
    centers : ndarray of shape (n_clusters, n_axes)

    Returns
    -------
    ndarray of shape (n_clusters - 1,)
        The z-scores, ascending, along the spanning tree of clusters that has the shallowest valleys. The number of
        scores above a threshold, plus one, is the number of modes at that threshold.
    """
    n_clusters = len(centers)
    labels, own_squares = nearest(sample.points, centers)
    sizes = np.bincount(labels, sample.weights, n_clusters)
    squared_lengths = np.maximum(np.square(centers[:, None] - centers).sum(axis=2), np.finfo(float).tiny)
    first, second = np.nonzero(np.triu(_find_neighbors(squared_lengths), 1))
    pair_indices = np.full((n_clusters, n_clusters), -1)
    pair_indices[first, second] = pair_indices[second, first] = np.arange(len(first))

    # Leave-one-out: a point pulls its own center, which in many dimensions would open a valley by itself.
    own_weights = sample.variances / np.maximum(sample.weights, np.finfo(float).tiny)
    influences = own_weights / np.maximum(sizes[labels] - own_weights, own_weights)
    own_terms = own_squares * (1 + 2 * influences)
    squared_distances = compute_squared_distances(centers, sample.points)
    histograms = np.zeros((len(first), len(_BIN_POSITIONS), 2))
    _bin_projections(
        squared_distances,
        own_terms,
        labels,
        sample.weights,
        sample.variances,
        squared_lengths,
        pair_indices,
        histograms,
    )
    histograms = np.ascontiguousarray(np.moveaxis(histograms, 2, 0))

    directions = (centers[second] - centers[first]) / squared_lengths[first, second, None]
    bandwidths = _SMOOTHING_STEPS * np.linalg.norm(directions @ sample.steps.T, axis=1)
    levels = np.searchsorted(_BANDWIDTHS[:-1], bandwidths)
    sums = np.empty((2, len(first), *_WINDOW_SHAPE))
    for level in np.unique(levels).tolist():
        is_level = levels == level
        sums[:, is_level] = (histograms[:, is_level] @ _build_windows(level)).reshape(2, -1, *_WINDOW_SHAPE)
    scores = _score_windows(*sums).max(axis=1)

    shift = _MAX_Z_SCORE + 1  # SciPy reads 0 as a missing edge.
    row_starts = np.searchsorted(first, np.arange(n_clusters + 1))
    edges = csr_array((np.clip(scores, -_MAX_Z_SCORE, _MAX_Z_SCORE) + shift, second, row_starts), pair_indices.shape)
    return np.sort(minimum_spanning_tree(edges, overwrite=True).data - shift)


def _estimate_steps(rows: Floats) -> Floats:
    """Return one row for each discrete feature: the typical difference between its adjacent values, on its axis."""
    differences = np.diff(np.sort(rows, axis=0), axis=0)
    value_counts = 1 + np.count_nonzero(differences, axis=0)
    features = np.flatnonzero((value_counts > 1) & (value_counts * _MIN_ROWS_PER_DISCRETE_VALUE <= len(rows)))
    steps = np.zeros((len(features), rows.shape[1]))
    for index, feature in enumerate(features):
        positive = differences[differences[:, feature] > 0, feature]
        steps[index, feature] = positive.max() if len(positive) < _MAX_CATEGORY_COUNT else np.median(positive)
    return steps


def _find_neighbors(squared_lengths: Floats) -> Bools:
    """Return the Gabriel graph: two centers are neighbors when no third lies in the ball that has them as diameter."""
    detours = (squared_lengths[:, None] + squared_lengths).min(axis=2)
    is_neighbor: Bools = detours >= _NEIGHBOR_TOLERANCE * squared_lengths
    return is_neighbor


@kernel
def _bin_projections(
    squared_distances: Floats,
    own_terms: Floats,
    labels: Ints,
    weights: Floats,
    variances: Floats,
    squared_lengths: Floats,
    pair_indices: Ints,
    histograms: Floats,
) -> None:
    """For each pair of clusters, add its points' weights and variances to bins along the line from first to second.

    By the law of cosines, a point's position is 1/2 + (d_first² - d_second²) / (2 x squared length).
    """
    scales = np.empty_like(squared_lengths)
    for row in range(len(scales)):
        for column in range(len(scales)):
            scales[row, column] = (0.5 if row < column else -0.5) / (_BIN_WIDTH * squared_lengths[row, column])
    middle_index = (0.5 - _MIN_POSITION) / _BIN_WIDTH
    for point in range(len(labels)):
        own = np.uint32(labels[point])
        for other in range(len(pair_indices)):
            pair = pair_indices[own, other]
            if pair >= 0:
                index = middle_index + (own_terms[point] - squared_distances[other, point]) * scales[own, other]
                if 0 <= index < histograms.shape[1]:
                    histograms[np.uint64(pair), np.uint32(index), 0] += weights[point]
                    histograms[np.uint64(pair), np.uint32(index), 1] += variances[point]


@cache
def _build_windows(level: int) -> Floats:
    """Return the box windows smoothed by ``_BANDWIDTHS[level]``, and their squares, of shape (2, n_bins, n_windows)."""
    distances = _BIN_POSITIONS[:, None, None, None] - _WINDOW_POSITIONS
    half_widths = _WINDOW_HALF_WIDTHS[:, None, None]
    bandwidth = _BANDWIDTHS[level]
    windows = ndtr((distances + half_widths) / bandwidth) - ndtr((distances - half_widths) / bandwidth)
    return np.stack([windows, np.square(windows)]).reshape(2, len(_BIN_POSITIONS), -1)


def _score_windows(totals: Floats, total_variances: Floats) -> Floats:
    """Return the z-score of the lower peak against the valley, on the variance-stabilizing root scale.

    The arguments have the shape (n_pairs, *`_WINDOW_SHAPE`), and the result (n_pairs, n_half_widths).
    """
    pairs = np.arange(len(totals))[:, None]
    widths = np.arange(totals.shape[1])
    sides = np.where(totals[:, :, 0].max(axis=2) <= totals[:, :, 2].max(axis=2), 0, 2)
    peak = (pairs, widths, sides, totals[pairs, widths, sides].argmax(axis=2))
    valley = (pairs, widths, 1, totals[:, :, 1].argmin(axis=2))
    tiny = np.sqrt(np.finfo(float).tiny)
    dispersions = (total_variances[peak] + total_variances[valley] + tiny) / (totals[peak] + totals[valley] + tiny)
    valley_roots = np.sqrt(totals[valley] / dispersions + _CONTINUITY_CORRECTION)
    peak_roots = np.sqrt(totals[peak] / dispersions)
    max_scores = _Z_SCORE_PER_LOG_RATIO * 2 * np.log(np.maximum(peak_roots / valley_roots, 1))
    scores: Floats = np.minimum(np.sqrt(2) * (peak_roots - valley_roots), max_scores)
    return scores
