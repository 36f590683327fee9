"""Linear projections: principal components, and discriminant axes that separate the clusters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
lazy from sklearn.utils.extmath import randomized_svd

from twk.analysis.projection.view import Axis, ProjectedView, compute_column_ranges, sample_row_indices
from twk.kernels.arrays import Floats, Ints
from twk.kernels.outliers import compute_fences
from twk.kernels.thread_pool import limit_blas_threads
from twk.stages.rows.stratified_sampling import sample_stratified_indices
from twk.tables import PreparedData

_CLIP_MARGIN = 3.0
"""Before a fit, values are clipped to this many widths of the robust range outside that range."""
_MAX_LOADINGS = 8
_TITLE_FEATURE_COUNT = 2
_MAX_TITLE_NAME_LENGTH = 20
_MIN_TITLE_LOADING_RATIO = 0.4
"""A feature is named in an axis title only if its loading is at least this fraction of the largest."""
_DISCRIMINANT_PCA_COMPONENTS = 30
_COVARIANCE_SHRINKAGE = 0.1
_MAX_STARTS = 12
_PAIR_BUDGET = 50_000
"""The number of random starts times the number of cluster pairs stays below this."""
_DESCENT_ITERATIONS = 60
_STEP_LENGTH_RANGE = (0.4, 0.01)
_MIN_GRADIENT_NORM = 1e-9
_TOUCHING_DISTANCE = 3.0
"""In within-cluster standard deviations. The overlap of two clusters decays on this scale."""


class PrincipalAxes(NamedTuple):
    """A fitted PCA: the mean, unit vectors of shape (n_components, n_features), and their fractions of the variance."""

    mean: Floats
    components: Floats
    variance_ratios: Floats


def fit_pca(sample: Floats, n_components: int) -> PrincipalAxes:
    """Fit PCA by randomized SVD, whose cost is linear in `n_features`. Extreme values are clipped first."""
    fences = compute_fences(*compute_column_ranges(sample), margin=_CLIP_MARGIN)
    centered = np.clip(sample, *fences, dtype=np.float64)
    mean = centered.mean(axis=0)
    centered -= mean
    centered /= np.abs(centered).max() or 1.0
    with limit_blas_threads():
        _, singular_values, components = randomized_svd(centered, n_components, n_iter=4, random_state=0)
        variance_ratios = singular_values**2 / (np.vdot(centered, centered) or 1.0)
    missing_count = n_components - len(components)  # Positive if there are fewer rows than components.
    components = np.pad(components, ((0, missing_count), (0, 0)))
    return PrincipalAxes(mean, _orient_components(components), np.pad(variance_ratios, (0, missing_count)))


def apply_components(points: Floats, mean: Floats, components: Floats) -> Floats:
    """Compute ``(points - mean) @ components.T`` without a copy of `points`. The result is column-major."""
    with limit_blas_threads():
        projected = (components.astype(np.result_type(points, np.float32)) @ points.T).astype(np.float64, copy=False)
        projected -= (components @ mean)[:, None]
    return projected.T


def build_pca_view(key: str, prepared: PreparedData, n_components: int) -> ProjectedView:
    """Project onto the first `n_components` principal components."""
    X = prepared.X
    mean, components, ratios = fit_pca(X[sample_row_indices(X)], n_components)
    names = [f"Component {index + 1} ({ratio:.0%})" for index, ratio in enumerate(ratios)]
    note = f"Projection of {X.shape[1]:,} columns by PCA, which keeps {ratios.sum():.0%} of the variance."
    return _build_linear_view(key, prepared, mean, components, names, note)


def build_discriminant_view(key: str, prepared: PreparedData, labels: Ints) -> ProjectedView:
    """Project onto the plane in which the clusters `labels` overlap least.

    This is linear discriminant analysis with a shrunk covariance, in the span of the cluster means and the leading
    principal components, so that its cost is linear in `n_features`.
    """
    X = prepared.X
    indices = sample_stratified_indices(labels, len(sample_row_indices(X)))
    sample = X[indices].astype(np.float64)
    _, codes = np.unique(labels[indices], return_inverse=True)
    mean, principal_axes, _ = fit_pca(sample, min(_DISCRIMINANT_PCA_COMPONENTS, X.shape[1]))
    cluster_means = np.array([sample[codes == code].mean(axis=0) for code in range(codes.max() + 1)])
    with limit_blas_threads():
        basis = np.linalg.qr(np.vstack([principal_axes, cluster_means - mean]).T)[0]
        residuals = (sample - cluster_means[codes]) @ basis
        variances, directions = np.linalg.eigh(residuals.T @ residuals / len(sample))
        variances = np.maximum(variances, 0) + (_COVARIANCE_SHRINKAGE * variances.mean() or 1.0)
        whitening = basis @ (directions / np.sqrt(variances))
        plane = _find_separating_plane((cluster_means - mean) @ whitening, variances)
        components = _orient_components(plane @ whitening.T)
    note = (
        f"Projection of {X.shape[1]:,} columns chosen to separate these clusters: "
        "it shows how they differ, not that they are natural groups."
    )
    return _build_linear_view(key, prepared, mean, components, ["Discriminant 1", "Discriminant 2"], note)


def _find_separating_plane(means: Floats, variances: Floats) -> Floats:
    """Find two orthonormal directions along which the whitened cluster `means` overlap least.

    Classical discriminant analysis favors pairs that are far apart already, so it is only the first of several starting
    planes for a gradient descent on the overlap.
    """
    if len(means) <= 2:
        # One direction separates two clusters. The other is the orthogonal one with the most within-cluster variance.
        return np.linalg.qr(np.column_stack([means[1] - means[0], np.eye(len(variances))[-1]]))[0].T
    rng = np.random.default_rng(0)
    start_count = min(_MAX_STARTS, _PAIR_BUDGET // len(means) ** 2)
    starts = [np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[2][:2]]
    starts += [rng.normal(size=(2, len(means))) @ means for _ in range(start_count)]
    return min((_minimize_overlap(means, start) for start in starts), key=lambda result: result[0])[1]


def _minimize_overlap(means: Floats, plane: Floats) -> tuple[float, Floats]:
    """Descend from `plane` with steps of decreasing length; return the summed overlap of all pairs and the plane."""
    for step_length in np.geomspace(*_STEP_LENGTH_RANGE, _DESCENT_ITERATIONS):
        plane = np.linalg.qr(plane.T)[0].T
        projected = means @ plane.T
        similarities = 1 / (1 + cdist(projected, projected, "sqeuclidean") / _TOUCHING_DISTANCE**2)
        result = float(np.square(similarities).sum()), plane
        weights = similarities**3
        direction = (weights.sum(axis=1, keepdims=True) * projected - weights @ projected).T @ means
        direction -= direction @ plane.T @ plane
        # A tiny gradient is rounding error, as when the means lie in one plane.
        plane = plane + step_length * direction / max(float(np.linalg.norm(direction)), _MIN_GRADIENT_NORM)
    return result


def _orient_components(components: Floats) -> Floats:
    """Choose each sign so that the loadings have a positive sum."""
    return components * np.where(components.sum(axis=1, keepdims=True) < 0, -1, 1)


def _build_linear_view(
    key: str, prepared: PreparedData, mean: Floats, components: Floats, axis_names: Sequence[str], note: str
) -> ProjectedView:
    def transform(points: Floats) -> Floats:
        return apply_components(points, mean, components)

    X, names = prepared.X, prepared.feature_names
    # The displacement for one standard deviation of each feature, so that a near-constant feature is not listed.
    loadings = components * X[sample_row_indices(X)].std(axis=0, dtype=np.float64)
    titles = [_format_title(name, row, names) for name, row in zip(axis_names, loadings, strict=True)]
    axes = tuple(map(Axis, titles if len(titles) == 2 else axis_names))  # A 3-D box has no room for long titles.
    lengths = np.linalg.norm(loadings, axis=0)
    strongest = [index for index in np.argsort(-lengths, kind="stable")[:_MAX_LOADINGS] if lengths[index] > 0]
    directions = {names[index]: loadings[:, index] for index in strongest}
    return ProjectedView(key, X, transform(X), axes, transform, note, loadings=directions)


def _format_title(axis_name: str, loadings: Floats, feature_names: Sequence[str]) -> str:
    magnitudes = np.abs(loadings)
    terms = []
    for index in np.argsort(-magnitudes, kind="stable")[:_TITLE_FEATURE_COUNT]:
        if magnitudes[index] > _MIN_TITLE_LOADING_RATIO * magnitudes.max():
            name = feature_names[index]
            short_name = name if len(name) <= _MAX_TITLE_NAME_LENGTH else f"{name[: _MAX_TITLE_NAME_LENGTH - 1]}…"
            terms.append(f"{'+' if loadings[index] > 0 else '−'} {short_name}")
    return f"{axis_name}: {', '.join(terms)}" if terms else axis_name
