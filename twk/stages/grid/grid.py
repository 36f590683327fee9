"""The occupied cells of a grid, in two variants that differ in how they measure distances."""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from twk.errors import InputError
from twk.formatting import format_count
from twk.kernels.arrays import Floats, Ints
from twk.kernels.hash_table import HashTable, build_point_table
from twk.stages.grid.bounds import RobustBounds
from twk.stages.grid.cell_lookup import find_cell_indices
from twk.stages.grid.geometry import GridGeometry
from twk.stages.grid.k_evidence import KEvidence
from twk.stages.grid.sampling import DistinctSample, get_bounded_prefix
from twk.stages.grid.validation import check_matrix_shape

_LOCATED_SAMPLE_ROWS = 4096
_QUANTIZATION_SAMPLE_ROWS = 1024
_QUANTIZATION_TRIM_DIVISOR = 50
"""The largest 1/50 of the errors are excluded from the mean."""


class GridCacheKey:
    """The identity of a set of cells, for `cache_per_grid`. The copies that a grid's `with_*` methods make share it."""


@dataclass(frozen=True, eq=False)
class Grid(ABC):
    """The occupied cells of a grid, in lexicographic order of their coordinates.

    Attributes
    ----------
    geometry : GridGeometry
    cell_coordinates : ndarray of shape (n_cells, n_coordinates)
    counts : ndarray of shape (n_cells,)
        The number of rows in each cell.
    means : ndarray of shape (n_cells, n_features)
        The mean of the rows in each cell.
    sample : DistinctSample
        A sample of the binned rows.
    default_density : int
        The threshold that ``density="auto"`` uses.
    note : str
        The reason for an adjustment of the size or of `default_density`. Empty if there was none.
    k_evidence : KEvidence or None
        The selection of K for which the grid was built, if K was selected automatically.
    """

    geometry: GridGeometry
    cell_coordinates: Floats
    counts: Ints
    means: Floats
    sample: DistinctSample
    default_density: int = field(default=1, kw_only=True)
    note: str = field(default="", kw_only=True)
    k_evidence: KEvidence | None = field(default=None, kw_only=True)
    cache_key: GridCacheKey = field(default_factory=GridCacheKey, init=False, repr=False)

    @property
    def size(self) -> int:
        """The number of cells along the longest side of the data's bounds."""
        return self.geometry.size

    @property
    def n_features(self) -> int:
        """The number of features in a row."""
        return self.geometry.n_features

    @property
    def n_cells(self) -> int:
        """The number of occupied cells."""
        return len(self.counts)

    @property
    @abstractmethod
    def positions(self) -> Floats:
        """The points between which distances are measured, of shape (n_cells, n_features)."""

    @property
    @abstractmethod
    def cell_width(self) -> float:
        """The side length of a cell, in the units of `positions`."""

    @property
    @abstractmethod
    def quantization_error(self) -> float:
        """The within-cell variance that distances between `positions` omit."""

    @abstractmethod
    def to_positions(self, points: Floats) -> Floats:
        """Convert `points` of shape (n_points, n_features) from feature space to the units of `positions`."""

    @abstractmethod
    def to_feature_space(self, positions: Floats) -> Floats:
        """Convert `positions` of shape (n_points, n_features) to the units of X."""

    @abstractmethod
    def scale_length(self, length: float) -> Floats:
        """Convert `length` from the units of `positions` to a length along each feature, of shape (n_features,)."""

    @cached_property
    def sample_cells(self) -> Ints:
        """The cell indices of a prefix of `sample.rows`."""
        return self.locate_rows(self.sample.rows[:_LOCATED_SAMPLE_ROWS])

    def locate_rows(self, X: Floats) -> Ints:
        """Find the cell of each row.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
            Cell indices; -1 where the cell is not occupied.

        Raises
        ------
        InputError
            If `X` has another shape.
        """
        return find_cell_indices(X, self.geometry.kernel_params, self._cell_table)

    def compute_cell_boxes(self) -> tuple[Floats, Floats] | None:
        """Compute the corners of each cell in feature space.

        Returns
        -------
        tuple of two ndarrays of shape (n_cells, n_features), or None
            The lower and upper corners. None on a projected grid, whose cells are not axis-aligned boxes.
        """
        if self.geometry.is_projected:
            return None
        low = self.geometry.origin + self.cell_coordinates / self.geometry.scales
        return low, low + 1 / self.geometry.scales

    def check_feature_count(self, n_features: int) -> None:
        """Raise InputError unless the grid was built from rows with `n_features` features."""
        if n_features != self.n_features:
            raise InputError(f"grid was built for {format_count(self.n_features, 'feature')}, but X has {n_features}.")

    def with_default_density(self, density: int, note: str = "") -> Self:
        """Return a grid of the same cells, with `density` as its `default_density` and with this `note`."""
        return self._copy_with(default_density=density, note=note)

    def with_k_evidence(self, evidence: KEvidence) -> Self:
        """Return a grid of the same cells, with `evidence` as its `k_evidence`."""
        return self._copy_with(k_evidence=evidence)

    @cached_property
    def _cell_table(self) -> HashTable:
        return build_point_table(self.cell_coordinates)

    def _copy_with(self, **changes: object) -> Self:
        """Copy the grid. Unlike `dataclasses.replace`, keep the cached properties and `cache_key`."""
        grid = copy(self)
        vars(grid).update(changes)
        return grid


@dataclass(frozen=True, eq=False)
class AdaptiveGrid(Grid):
    """A grid of square cells over the robust bounds of the data. Distances are measured between cell means.

    Attributes
    ----------
    bounds : RobustBounds
    coarse_grid : AdaptiveGrid or None
        A grid of the same rows on which to fit centers, if this one is too fine for that.
    """

    bounds: RobustBounds
    coarse_grid: AdaptiveGrid | None = field(default=None, kw_only=True)

    @property
    def positions(self) -> Floats:
        """The cell means."""
        return self.means

    @property
    def cell_width(self) -> float:
        """The side length of a cell, in the units of X."""
        return 1 / float(self.geometry.scales[0])

    @cached_property
    def quantization_error(self) -> float:
        """The trimmed mean squared distance from a sampled row to the mean of its cell."""
        rows = get_bounded_prefix(self.sample.rows[:_QUANTIZATION_SAMPLE_ROWS])
        offsets = self.means[self.sample_cells[: len(rows)]]
        offsets -= rows
        errors = np.sort(np.einsum("ij,ij->i", offsets, offsets))
        return float(errors[: len(errors) - len(errors) // _QUANTIZATION_TRIM_DIVISOR].mean())

    def to_positions(self, points: Floats) -> Floats:
        """Return `points`, since positions are in feature space."""
        check_matrix_shape(points, self.n_features, "points")
        return points

    def to_feature_space(self, positions: Floats) -> Floats:
        """Return `positions`, since they are in feature space."""
        check_matrix_shape(positions, self.n_features, "positions")
        return positions

    def scale_length(self, length: float) -> Floats:
        """Return `length` for each feature."""
        return np.full(self.n_features, length)

    def with_coarse_grid(self, coarse_grid: AdaptiveGrid) -> Self:
        """Return a grid of the same cells, with this `coarse_grid`."""
        coarse_grid.check_feature_count(self.n_features)
        # Cached results may depend on the coarse grid.
        return self._copy_with(coarse_grid=coarse_grid, cache_key=GridCacheKey())


@dataclass(frozen=True, eq=False)
class PublishedGrid(Grid):
    """The paper's grid, which spans every row. Distances are measured between cell coordinates."""

    @property
    def positions(self) -> Floats:
        """The cell coordinates."""
        return self.cell_coordinates

    @property
    def cell_width(self) -> float:
        """1, since positions are in cell units."""
        return 1.0

    @property
    def quantization_error(self) -> float:
        """0, since the paper treats a cell as a point."""
        return 0.0

    def to_positions(self, points: Floats) -> Floats:
        """Convert `points` to cell units, in which the middle of a cell has that cell's coordinates."""
        return self.geometry.to_cell_units(points) - 0.5

    def to_feature_space(self, positions: Floats) -> Floats:
        """Convert `positions` from cell units to the units of X."""
        check_matrix_shape(positions, self.n_features, "positions")
        return self.geometry.origin + (positions + 0.5) / self.geometry.scales

    def scale_length(self, length: float) -> Floats:
        """Convert `length` from cell units to a length along each feature."""
        return length / self.geometry.scales
