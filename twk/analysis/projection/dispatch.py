"""Selection of the view for a dataset."""

from collections.abc import Callable
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from twk.analysis.projection.columns import build_column_view, build_geographic_view, build_strip_view
from twk.analysis.projection.linear import build_discriminant_view, build_pca_view
from twk.analysis.projection.neighbor_embedding import MIN_EMBEDDING_ROWS, build_embedding_view
from twk.analysis.projection.view import ProjectedView
from twk.kernels.arrays import Ints
from twk.tables import PreparedData

PROJECTION_LABELS = {
    "pca": "PCA",
    "clusters": "Separate the clusters",
    "pair": "Two columns",
    "tsne": "Neighbour embedding",
    "3d": "3-D",
}
"""The display name of each `Projection.kind`. The keys appear in URLs."""


@dataclass(frozen=True)
class Projection:
    """How to project more than two features.

    Attributes
    ----------
    kind : str, default="pca"
        A key of `PROJECTION_LABELS`.
    columns : tuple of (int, int), default=(0, 1)
        The feature indices for ``kind="pair"``.
    """

    kind: str = "pca"
    columns: tuple[int, int] = (0, 1)

    @property
    def uses_labels(self) -> bool:
        """Whether the view depends on the `labels` argument of `project_rows`."""
        return self.kind == "clusters"


def project_rows(
    prepared: PreparedData,
    projection: Projection | None = None,
    *,
    labels: Ints | None = None,
    on_progress: Callable[[float], object] = lambda fraction: None,
) -> ProjectedView:
    """Compute plot coordinates for every row of `prepared.X`.

    Parameters
    ----------
    prepared : PreparedData
    projection : Projection, optional
        PCA by default. Ignored if there are at most two features. A latitude and a longitude alone are drawn as a map.
    labels : ndarray of shape (n_samples,), optional
        The clusters to separate, for ``kind="clusters"``. With fewer than two clusters, the result is PCA.
    on_progress : callable, optional
        Receives the completed fraction of a neighbor embedding.

    Returns
    -------
    ProjectedView
    """
    projection = projection or Projection()
    n_samples, n_features = prepared.X.shape
    key = f"{prepared.cache_key} {projection}"
    if n_features == 1:
        return build_strip_view(prepared.cache_key, prepared)
    if n_features == 2:
        return build_column_view(prepared.cache_key, prepared, (0, 1), "")
    if n_features == 3 and prepared.preprocessor.sphere and projection.kind in ("pca", "pair"):
        return build_geographic_view(prepared.cache_key, prepared, "")
    if projection.kind == "pair":
        feature_indices = tuple(min(index, n_features - 1) for index in projection.columns)
        note = f"Projection onto 2 of {n_features} columns: rows that look close may be far apart."
        return build_column_view(key, prepared, feature_indices, note)
    if projection.kind == "tsne" and n_samples >= MIN_EMBEDDING_ROWS:
        return build_embedding_view(key, prepared.X, on_progress)
    if projection.kind == "3d" and n_features == 3:
        return build_column_view(key, prepared, (0, 1, 2), "Projection of all 3 columns onto the screen.")
    if projection.uses_labels and labels is not None and labels.min() < labels.max():
        return build_discriminant_view(f"{key} {crc32(np.ascontiguousarray(labels).data):x}", prepared, labels)
    return build_pca_view(key, prepared, 3 if projection.kind == "3d" else 2)
