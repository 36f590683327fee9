"""The inputs of one map."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
lazy import pandas as pd

from twk.analysis.projection import ProjectedView
from twk.analysis.row_assignment import assign_prepared_rows, compute_exported_regions
from twk.kernels.arrays import Bools, Floats, Ints
from twk.stages.confidence import RowAssignment
from twk.steps.regions import CORE, OUTLIER
from twk.steps.step import UNASSIGNED
from twk.tables import PreparedData
from twk.tables.schema.values import as_text

_SMALL_CLUSTER_DIVISOR = 2000
_SMALL_CLUSTER_ROWS = 30


@dataclass(frozen=True, eq=False)
class MapRows:
    """The rows of a table, with their plot coordinates and their clusters. Row indices refer to ``prepared.X``.

    Attributes
    ----------
    prepared : PreparedData
    view : ProjectedView
    model : fitted estimator, optional
        Without one, rows have no cluster.
    names : sequence of str
        The name of each cluster, if they are named.
    highlight : ndarray of shape (n_samples,), optional
        The rows to emphasize under the coloring "highlight".
    cluster_numbers : ndarray of shape (n_clusters,), optional
        The number to display for each of the model's clusters, to match the colors of another map.
    run_regions : ndarray of shape (n_samples,), optional
        `Run.regions` of the run of `model`, which saves computing them again.
    """

    prepared: PreparedData
    view: ProjectedView
    model: Any = None
    names: Sequence[str] = ()
    highlight: Bools | None = None
    cluster_numbers: Ints | None = None
    run_regions: Ints | None = None
    _category_cache: dict[str, tuple[Ints, tuple[str, ...]]] = field(default_factory=dict, init=False, repr=False)
    _day_cache: dict[str, Floats] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.prepared.X)

    @cached_property
    def labels(self) -> Ints:
        """The displayed cluster number of each row."""
        if self.model is None:
            return np.full(len(self), UNASSIGNED, np.int8)
        return self._renumber_clusters(self.model.labels_)

    @cached_property
    def regions(self) -> Ints:
        """The region code of each row, as exported: missing values can make a core row edge."""
        if self.model is None:
            return np.full(len(self), CORE, np.int8)
        return compute_exported_regions(self.prepared, self.model) if self.run_regions is None else self.run_regions

    @cached_property
    def centers(self) -> Floats:
        """The center of each displayed cluster number, in the units of `X`. An unused number has NaN."""
        model_centers = np.empty((0, self.prepared.X.shape[1])) if self.model is None else self.model.cluster_centers_
        numbers = self._renumber_clusters(np.arange(len(model_centers)))
        centers = np.full((numbers.max(initial=-1) + 1, model_centers.shape[1]), np.nan)
        centers[numbers] = model_centers
        return centers

    @cached_property
    def rare_indices(self) -> Ints:
        """The rows that a raster would hide: outliers, rows outside the first view, and members of small clusters."""
        sizes = np.bincount(self.labels + 1)
        is_small = sizes <= max(len(self) // _SMALL_CLUSTER_DIVISOR, _SMALL_CLUSTER_ROWS)
        is_rare = self.regions == OUTLIER
        if (is_small & (sizes > 0)).any():
            is_rare |= is_small[self.labels + 1]
        is_rare[self.view.out_of_bounds_indices] = True
        return np.flatnonzero(is_rare)

    def format_cluster(self, cluster: int) -> str:
        """Return the cluster's number, with its name if it has one."""
        name = self.names[cluster] if 0 <= cluster < len(self.names) else ""
        default_name = f"Cluster {cluster}"
        return default_name if name in ("", default_name) else f"{name} (cluster {cluster})"

    def assign_rows(self, indices: Ints) -> RowAssignment:
        """Compute the confidence, second cluster and reason of the rows `indices`. This requires a `model`."""
        assignment = assign_prepared_rows(self.prepared, self.model.rule_, indices)
        return assignment._replace(
            labels=self.labels[indices],
            regions=self.regions[indices],
            second_cluster=self._renumber_clusters(assignment.second_cluster),
        )

    def get_categories(self, column: str) -> tuple[Ints, tuple[str, ...]]:
        """Return `Table.encode_categories` of `column`, cached."""
        if column not in self._category_cache:
            self._category_cache[column] = self.prepared.table.encode_categories(column)
        return self._category_cache[column]

    def get_days(self, column: str) -> Floats:
        """Return the days since 1970 of each table row's date, cached; NaN unless it is written as in ISO 8601."""
        if column not in self._day_cache:
            texts = as_text(self.prepared.table.data[column]).to_pandas()
            dates = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
            self._day_cache[column] = ((dates - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(days=1)).to_numpy()
        return self._day_cache[column]

    def _renumber_clusters(self, labels: Ints) -> Ints:
        return labels if self.cluster_numbers is None else np.append(self.cluster_numbers, UNASSIGNED)[labels]
