"""External scores, which compare a clustering with true labels, and internal scores, which use only the features.

These differ from `sklearn.metrics` in three ways. A negative entry in `true_labels` marks an unlabeled or noise row,
which is excluded. An undefined score, such as the silhouette of one cluster, is NaN. `weights` gives the number of rows
that each entry represents, in a sample or on a grid.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array
from scipy.spatial.distance import cdist
lazy from scipy.optimize import linear_sum_assignment

from twk.kernels.arrays import Bools, Floats, Ints
from twk.stages.rows.stratified_sampling import compute_sample_weights, sample_stratified_indices

MAX_EXACT_SILHOUETTE_ROWS = 5_000
"""The silhouette takes quadratic time, so beyond this many rows it uses a sample of `MAX_SILHOUETTE_ROWS`."""
MAX_SILHOUETTE_ROWS = 2_000
_RESIDUAL_BLOCK_ROWS = 16_384
_DISTANCE_BLOCK_COLUMNS = 128


@dataclass(frozen=True)
class ClassScores:
    """Scores of each class, after classes and clusters are matched one to one.

    Attributes
    ----------
    matched_clusters : ndarray of shape (n_classes,)
        The cluster matched to each class, or -1 for the unmatched classes when there are fewer clusters.
    precision, recall, f1 : ndarray of shape (n_classes,)
    support : ndarray of shape (n_classes,)
        The row count of each class.
    """

    matched_clusters: Ints
    precision: Floats
    recall: Floats
    f1: Floats
    support: Ints


def build_contingency_table(row_labels: Ints, column_labels: Ints, weights: Floats | Ints | None = None) -> Floats:
    """Count the samples for each pair of labels.

    Parameters
    ----------
    row_labels, column_labels : ndarray of shape (n_samples,)
        Samples with a negative label are excluded.
    weights : ndarray of shape (n_samples,), optional

    Returns
    -------
    ndarray of shape (row_labels.max() + 1, column_labels.max() + 1)
    """
    # An extra first row and column collect the negative labels, which is cheaper than masking them.
    n_rows = int(row_labels.max(initial=0)) + 2
    n_columns = int(column_labels.max(initial=0)) + 2
    flat_indices = (np.maximum(row_labels, -1, dtype=np.int64) + 1) * n_columns
    flat_indices += np.maximum(column_labels, -1, dtype=np.int64) + 1
    counts = np.bincount(flat_indices, weights, n_rows * n_columns)
    return counts.reshape(n_rows, n_columns)[1:, 1:].astype(float)


def compute_ari(true_labels: Ints, labels: Ints, weights: Floats | Ints | None = None) -> float:
    """Compute the adjusted Rand index.

    Parameters
    ----------
    true_labels, labels : ndarray of shape (n_samples,)
    weights : ndarray of shape (n_samples,), optional

    Returns
    -------
    float
        1 for identical partitions, and about 0 for independent ones.
    """
    table = build_contingency_table(true_labels, labels, weights)
    if not table.any():
        return np.nan
    shared_pairs = _count_pairs(table)
    class_pairs = _count_pairs(table.sum(axis=1))
    cluster_pairs = _count_pairs(table.sum(axis=0))
    if shared_pairs == class_pairs == cluster_pairs:
        return 1.0
    expected_pairs = class_pairs * cluster_pairs / _count_pairs(table.sum())
    return (shared_pairs - expected_pairs) / ((class_pairs + cluster_pairs) / 2 - expected_pairs)


def compute_purity(true_labels: Ints, labels: Ints, weights: Floats | Ints | None = None) -> float:
    """Compute the fraction of rows in the majority class of their cluster, which the paper calls accuracy.

    Parameters
    ----------
    true_labels, labels : ndarray of shape (n_samples,)
    weights : ndarray of shape (n_samples,), optional

    Returns
    -------
    float
    """
    table = build_contingency_table(true_labels, labels, weights)
    return float(table.max(axis=0).sum() / table.sum()) if table.any() else np.nan


def compute_matched_accuracy(true_labels: Ints, labels: Ints, weights: Floats | Ints | None = None) -> float:
    """Compute the accuracy under the best one-to-one matching of clusters to classes.

    Parameters
    ----------
    true_labels, labels : ndarray of shape (n_samples,)
    weights : ndarray of shape (n_samples,), optional

    Returns
    -------
    float
    """
    table = build_contingency_table(true_labels, labels, weights)
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / table.sum()) if table.any() else np.nan


def compute_class_scores(true_labels: Ints, labels: Ints) -> ClassScores:
    """Compute the precision, recall and F1 of each class.

    Parameters
    ----------
    true_labels, labels : ndarray of shape (n_samples,)

    Returns
    -------
    ClassScores
    """
    table = build_contingency_table(true_labels, labels)
    n_classes = len(table)
    classes, clusters = linear_sum_assignment(table, maximize=True)
    matched_clusters = np.full(n_classes, -1)
    matched_clusters[classes] = clusters
    true_positives = np.zeros(n_classes)
    true_positives[classes] = table[classes, clusters]
    predicted_counts = np.zeros(n_classes)
    predicted_counts[classes] = table.sum(axis=0)[clusters]
    support = table.sum(axis=1)
    return ClassScores(
        matched_clusters=matched_clusters,
        precision=true_positives / np.maximum(predicted_counts, 1),
        recall=true_positives / np.maximum(support, 1),
        f1=2 * true_positives / np.maximum(predicted_counts + support, 1),
        support=support.astype(int),
    )


def match_clusters(reference: Ints, labels: Ints, weights: Floats | Ints | None = None, n_clusters: int = 0) -> Ints:
    """Find the one-to-one renumbering of `labels` that agrees best with `reference`.

    Parameters
    ----------
    reference, labels : ndarray of shape (n_samples,)
    weights : ndarray of shape (n_samples,), optional
    n_clusters : int, default=0
        The minimum length of the result, to cover empty clusters.

    Returns
    -------
    mapping : ndarray of int
        ``mapping[labels]`` are the renumbered labels.
    """
    table = build_contingency_table(labels, reference, weights)
    n_clusters = max(len(table), n_clusters)
    padded = np.zeros((n_clusters, max(n_clusters, table.shape[1])))
    padded[: table.shape[0], : table.shape[1]] = table
    return linear_sum_assignment(padded, maximize=True)[1]


def compute_cluster_means(X: Floats, labels: Ints, weights: Floats | Ints | None = None) -> Floats:
    """Compute the weighted mean row of each cluster, which is zero for an empty cluster."""
    sizes = np.bincount(labels, weights, 1)
    return _build_membership_matrix(labels, weights) @ X / np.where(sizes > 0, sizes, 1)[:, None]


def compute_davies_bouldin(X: Floats, labels: Ints, weights: Floats | Ints | None = None) -> float:
    """Compute the Davies-Bouldin index, for which lower is better. See `compute_compactness`."""
    return compute_compactness(X, labels, weights)[0]


def compute_compactness(X: Floats, labels: Ints, weights: Floats | Ints | None = None) -> tuple[float, float]:
    """Compute the Davies-Bouldin index and the inertia from one set of distances.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
    labels : ndarray of shape (n_samples,)
    weights : ndarray of shape (n_samples,), optional

    Returns
    -------
    davies_bouldin : float
        The mean similarity of each cluster to its most similar cluster.
    inertia : float
        The sum of squared distances from rows to their cluster's mean, which K-means minimizes.
    """
    sizes = np.bincount(labels, weights)
    means = compute_cluster_means(X, labels, weights)
    squared_distances = _compute_squared_residuals(X, labels, means)
    row_weights = 1 if weights is None else weights
    inertia = float((squared_distances * row_weights).sum())
    is_nonempty = sizes > 0
    if is_nonempty.sum() < 2:
        return np.nan, inertia
    radii = np.bincount(labels, np.sqrt(squared_distances) * row_weights)[is_nonempty] / sizes[is_nonempty]
    center_distances = cdist(means[is_nonempty], means[is_nonempty])
    similarities = (radii + radii[:, None]) / np.where(center_distances > 0, center_distances, np.inf)
    return float(similarities.max(axis=1).mean()), inertia


def compute_silhouette(X: Floats, labels: Ints, *, mask: Bools | None = None, strata: Ints | None = None) -> float:
    """Compute the mean silhouette coefficient, on the rows that `select_silhouette_rows` gives.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
    labels : ndarray of shape (n_samples,)
    mask : ndarray of shape (n_samples,), optional
        The rows to score.
    strata : ndarray of shape (n_samples,), optional
        The groups that a sample must cover, by default `labels`. Equal `strata` give equal samples.

    Returns
    -------
    float
        From -1 to 1.
    """
    strata = labels if strata is None else strata
    if mask is not None:
        strata = strata[mask]
    if len(strata) < 2:
        return np.nan
    indices, weights = select_silhouette_rows(strata)
    if mask is not None:
        indices = np.flatnonzero(mask)[indices]
    return compute_silhouette_from_distances(iter_distance_blocks(X[indices]), labels[indices], weights)


def select_silhouette_rows(strata: Ints) -> tuple[Ints, Floats]:
    """Select all rows, or a stratified sample beyond `MAX_EXACT_SILHOUETTE_ROWS`. Return indices and weights."""
    sample_size = len(strata) if len(strata) <= MAX_EXACT_SILHOUETTE_ROWS else MAX_SILHOUETTE_ROWS
    indices = sample_stratified_indices(strata, sample_size)
    return indices, compute_sample_weights(strata, indices)


def iter_distance_blocks(points: Floats) -> Iterator[Floats]:
    """Yield consecutive column blocks of the Euclidean distance matrix of `points`."""
    # Centering limits cancellation in the matrix product. The median is unaffected by a distant row.
    points = points - np.median(points[:: max(1, len(points) // _DISTANCE_BLOCK_COLUMNS)], axis=0).astype(float)
    squared_norms = np.einsum("ij,ij->i", points, points)
    for start in range(0, len(points), _DISTANCE_BLOCK_COLUMNS):
        columns = slice(start, start + _DISTANCE_BLOCK_COLUMNS)
        block = points @ (-2 * points[columns].T)
        block += squared_norms[:, None]
        block += squared_norms[columns]
        np.fill_diagonal(block[columns], 0)
        yield np.sqrt(np.abs(block, out=block), out=block)


def compute_silhouette_from_distances(distance_blocks: Iterable[Floats], labels: Ints, weights: Floats) -> float:
    """Compute the weighted mean silhouette coefficient from pairwise distances.

    Parameters
    ----------
    distance_blocks : iterable of ndarray of shape (n_samples, n_block_columns)
        Consecutive column blocks of the distance matrix.
    labels, weights : ndarray of shape (n_samples,)

    Returns
    -------
    float
    """
    labels = np.unique(labels, return_inverse=True)[1]
    sizes = np.bincount(labels, weights)
    if len(sizes) < 2:
        return np.nan
    row_indices = np.arange(len(labels))
    membership = _build_membership_matrix(labels, weights)
    distance_sums = np.hstack([membership @ block for block in distance_blocks])
    has_neighbors = np.bincount(labels)[labels] > 1
    intra_distances = distance_sums[labels, row_indices] / np.where(has_neighbors, sizes[labels] - weights, 1)
    distance_sums[labels, row_indices] = np.inf
    inter_distances = (distance_sums / sizes[:, None]).min(axis=0)
    scales = np.maximum(intra_distances, inter_distances)
    coefficients = has_neighbors * (inter_distances - intra_distances) / np.where(scales > 0, scales, 1)
    return float(np.average(coefficients, weights=weights))


def _count_pairs(group_sizes: Floats | np.floating) -> float:
    """Count the ordered pairs of rows that share a group."""
    return float(np.sum(group_sizes * (group_sizes - 1)))


def _build_membership_matrix(labels: Ints, weights: Floats | Ints | None) -> csc_array:
    """Build the (n_clusters, n_samples) weight matrix, whose product with an array sums by cluster in one pass."""
    n_samples = len(labels)
    entries = np.ones(n_samples) if weights is None else np.asarray(weights, dtype=float)
    return csc_array((entries, labels, np.arange(n_samples + 1)), shape=(int(labels.max(initial=0)) + 1, n_samples))


def _compute_squared_residuals(X: Floats, labels: Ints, means: Floats) -> Floats:
    squared_distances = np.empty(len(X))
    for start in range(0, len(X), _RESIDUAL_BLOCK_ROWS):
        block = slice(start, start + _RESIDUAL_BLOCK_ROWS)
        residuals = X[block] - means.take(labels[block], axis=0)
        np.einsum("ij,ij->i", residuals, residuals, out=squared_distances[block])
    return squared_distances
