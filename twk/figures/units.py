"""Bounded samples of the units (grid cells or rows) that a scene draws, and their coordinates."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, override

import numpy as np

from twk.analysis.projection import ProjectedView
from twk.analysis.rows import MapRows
from twk.figures.axes import to_frame_coordinates
from twk.figures.packing import ArrayPool, ArrayReference
from twk.kernels.arrays import Floats, Ints
from twk.stages.rows.stratified_sampling import sample_stratified_indices
from twk.steps.cell_grid import CellGrid
from twk.steps.regions import CORE
from twk.steps.step import Step

_LINK_SOURCE_STRIDE = 4
"""One in this many sampled units has its link target added to the sample."""


@dataclass(frozen=True, eq=False)
class UnitSet(ABC):
    """The units that are drawn for one or more steps.

    Attributes
    ----------
    indices : ndarray of shape (n_drawn_units,)
        Indices into the arrays of those steps.
    total_count : int
        The length of those arrays.
    """

    indices: Ints
    total_count: int

    @cached_property
    def inverse_indices(self) -> Ints:
        """Each unit's position in `indices`, or -1 if it is not drawn."""
        inverse = np.full(self.total_count, -1)
        inverse[self.indices] = np.arange(len(self.indices))
        return inverse

    def encode_units(self, rows: MapRows, pool: ArrayPool) -> dict[str, Any]:
        """Encode the `UnitSet` of twk/frontend/player/types.js."""
        fields = {"length": len(self.indices), "total": self.total_count, "ids": pool.add_array(self.indices, "int32")}
        return fields | self._encode_geometry(rows, pool)

    @abstractmethod
    def _encode_geometry(self, rows: MapRows, pool: ArrayPool) -> dict[str, Any]: ...


@dataclass(frozen=True, eq=False)
class RowSet(UnitSet):
    """A sample of rows.

    Attributes
    ----------
    row_indices : ndarray of shape (n_drawn_units,)
        Indices into X.
    """

    row_indices: Ints

    @override
    def _encode_geometry(self, rows: MapRows, pool: ArrayPool) -> dict[str, Any]:
        return {
            "kind": "row",
            "coordinates": pack_points(rows.view, rows.view.points[self.row_indices], pool),
            "rowNumbers": pool.add_array(rows.prepared.rows[self.row_indices] + 1, "int32"),
        }


@dataclass(frozen=True, eq=False)
class CellSet(UnitSet):
    """A sample of the cells of `grid`."""

    grid: CellGrid

    @override
    def _encode_geometry(self, rows: MapRows, pool: ArrayPool) -> dict[str, Any]:
        view = rows.view
        points = view.transform(self.grid.to_feature_space(self.grid.positions[self.indices]))
        fields: dict[str, Any] = {
            "kind": "cell",
            "counts": pool.add_array(self.grid.counts[self.indices], "int32"),
            "coordinates": pack_points(view, points, pool),
        }
        if view.is_exact and (boxes := self.grid.compute_cell_boxes()) is not None:
            low, high = (to_axis_order(view, corners[self.indices]) for corners in boxes)
            if view.X.shape[1] == 1:
                low = np.insert(low, 1, 0, axis=1)
                high = np.insert(high, 1, 1, axis=1)
            fields["corners"] = pack_points(view, low, pool)
            fields["size"] = ((high[0] - low[0]) / (view.bounds[1] - view.bounds[0])).tolist()
        return fields


def to_axis_order(view: ProjectedView, values: Floats) -> Floats:
    """Reorder the last dimension of `values` from the features of an exact view to its axes, or back."""
    return values[..., ::-1] if view.feature_indices == (1, 0) else values


def pack_points(view: ProjectedView, points: Floats, pool: ArrayPool) -> list[ArrayReference]:
    """Add `points` to `pool` in frame coordinates, as one array for each axis."""
    return [pool.add_array(column, "float32") for column in to_frame_coordinates(view, points).T]


def select_units(steps: Sequence[Step], n_rows: int, sample_size: int) -> UnitSet:
    """Select the units to draw for steps that share a grid or a set of rows.

    Parameters
    ----------
    steps : sequence of Step
        Not empty.
    n_rows : int
        The number of rows of X.
    sample_size : int
        With more units than this, a stratified sample is drawn. It is extended to keep every roulette selection and
        every cut edge, so it can exceed `sample_size`.

    Returns
    -------
    UnitSet
    """
    last_step = steps[-1]
    if last_step.grid is not None:
        n_cells = len(last_step.grid.counts)
        return CellSet(_sample_unit_indices(steps, n_cells, sample_size), n_cells, last_step.grid)
    if last_step.rows is not None:
        indices = _sample_unit_indices(steps, len(last_step.rows), sample_size)
        return RowSet(indices, len(last_step.rows), last_step.rows[indices])
    indices = _sample_unit_indices(steps, n_rows, sample_size)
    return RowSet(indices, n_rows, indices)


def _sample_unit_indices(steps: Sequence[Step], n_units: int, sample_size: int) -> Ints:
    if n_units <= sample_size:
        return np.arange(n_units)
    last_step = steps[-1]
    # Two strata for each cluster: core, and not core.
    strata = np.zeros(n_units, int) if last_step.labels is None else 2 * last_step.labels.astype(int)
    if last_step.regions is not None:
        strata += last_step.regions != CORE
    sampled = sample_stratified_indices(strata, sample_size)
    required = [np.array([step.roulette.selected_index]) for step in steps if step.roulette]
    for links in (step.links for step in steps if step.links):
        required.append(links.targets[np.isin(links.sources, sampled[::_LINK_SOURCE_STRIDE])])
        if links.is_cut is not None:
            required += [links.sources[links.is_cut], links.targets[links.is_cut]]
    return np.unique(np.concatenate([sampled, *required]))
