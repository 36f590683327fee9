"""The position of a grid's cell boundaries, and the mapping from a row to its cell coordinates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twk.errors import InputError
from twk.kernels.arrays import Floats
from twk.kernels.blocks import as_kernel_rows
from twk.kernels.panels import select_scale
from twk.stages.grid.cell_coordinates import GridKernelParams, create_coordinate_workspace, fill_coordinates
from twk.stages.grid.cell_lookup import count_occupied_cells
from twk.stages.grid.validation import check_matrix_shape

_MAX_WINDOW_CELLS = 2**16
_MAX_WINDOW_SIDE_RATIO = 3
"""The window's side as a multiple of the grid size."""


@dataclass(frozen=True, eq=False)
class GridGeometry:
    """An unbounded regular grid: every finite row has a cell.

    Attributes
    ----------
    size : int
        Number of cells along the longest side of the data's bounds.
    origin : ndarray of shape (n_features,)
        The lower corner of cell (0, 0, ...), in feature space.
    scales : ndarray of shape (n_axes,)
        Cells per unit length, along each axis.
    axes : ndarray of shape (n_axes, n_features), optional
        Projection directions. Without them, the axes are the features.
    ring_width : float
        With `axes`, a last coordinate counts multiples of this distance from the origin. A row that is extreme in a
        direction orthogonal to the axes then still gets its own cell.
    upper_bounds : ndarray of shape (n_features,), optional
        Inclusive upper bounds of the published grid. A value equal to one belongs to the cell below.
    """

    size: int
    origin: Floats
    scales: Floats
    axes: Floats | None = None
    ring_width: float = 0.0
    upper_bounds: Floats | None = None

    def __post_init__(self) -> None:
        # Kernels do not check bounds, and a geometry may come from a corrupt file.
        for name, vector in (("origin", self.origin), ("scales", self.scales)):
            if vector.ndim != 1 or not len(vector):
                raise InputError(f"{name} must be a non-empty 1-D array; got shape {vector.shape}.")
        if self.axes is None:
            _check_field_shape("scales", self.scales, (self.n_features,))
        else:
            _check_field_shape("axes", self.axes, (len(self.scales), self.n_features))
        if self.upper_bounds is not None:
            if self.is_projected:
                raise InputError("upper_bounds must be None when axes is given.")
            _check_field_shape("upper_bounds", self.upper_bounds, (self.n_features,))

    @property
    def n_features(self) -> int:
        """The number of features in a row."""
        return len(self.origin)

    @property
    def is_projected(self) -> bool:
        """Whether rows are projected on `axes` before they are binned."""
        return self.axes is not None

    @property
    def n_coordinates(self) -> int:
        """The number of coordinates of a cell: one per axis, and the ring index on a projected grid."""
        return len(self.scales) + self.is_projected

    @cached_property
    def kernel_params(self) -> GridKernelParams:
        """This geometry, packed for kernels."""
        origin = np.array(self.origin, dtype=np.float64)
        scales = np.array(self.scales, dtype=np.float64)
        axes = np.empty((0, 0)) if self.axes is None else np.array(self.axes, dtype=np.float64, order="C")
        upper_coordinates = np.empty(0) if self.upper_bounds is None else (self.upper_bounds - origin) * scales
        side = max(1, min(_MAX_WINDOW_SIDE_RATIO * self.size, int(_MAX_WINDOW_CELLS ** (1 / len(scales)))))
        low = (self.size - side) // 2
        # The window ends below an upper bound, since rows on that bound need another rule.
        limits = np.floor(upper_coordinates) - low if len(upper_coordinates) else np.full(len(scales), side)
        ranges = [(low, min(limit, side) if limit > 0 else 0) for limit in limits]
        if self.is_projected:
            ranges.append((0, 1))  # Only the innermost ring.
        window = np.array(ranges, np.float64).T.copy()
        with np.errstate(all="ignore"):  # Any row that these values cannot decide is projected in float64.
            panel_scale = select_scale(self.size / scales.min())
            gains = np.zeros((len(axes), self.n_features + 2))
            gains[:, : axes.shape[1]] = axes * (scales[: len(axes), None] / panel_scale)
            max_gain = np.linalg.norm(gains, axis=1).max(initial=np.divide(1, self.ring_width * panel_scale))
            panel_fields = (panel_scale, gains.astype(np.float32), np.arange(len(axes)), float(max_gain))
        return GridKernelParams(
            origin,
            scales,
            axes,
            upper_coordinates,
            float(self.ring_width),
            self.n_coordinates,
            window,
            scales,
            *panel_fields,
        )

    def to_cell_units(self, points: Floats) -> Floats:
        """Convert points to offsets from the origin along the axes, in cell widths.

        Parameters
        ----------
        points : ndarray of shape (n_points, n_features)

        Returns
        -------
        ndarray of shape (n_points, n_axes)
        """
        check_matrix_shape(points, self.n_features, "points")
        offsets = points - self.origin
        if self.axes is not None:
            offsets = np.einsum("ij,kj->ik", offsets, self.axes)
        return offsets * self.scales

    def compute_cell_coordinates(self, X: Floats) -> Floats:
        """Compute the coordinates of each row's cell.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_coordinates)
            Integers, stored as floats so that a distant row cannot overflow them.
        """
        check_matrix_shape(X, self.n_features)
        X = as_kernel_rows(X)
        workspace = create_coordinate_workspace(self.kernel_params, X.dtype)
        coordinates = np.empty((self.n_coordinates, len(X)))
        fill_coordinates(X, self.kernel_params, workspace, coordinates)
        return coordinates.T

    def count_cells(self, X: Floats) -> int:
        """Count the distinct cells that the rows of `X` occupy."""
        return count_occupied_cells(X, self.kernel_params)


def _check_field_shape(name: str, array: Floats, expected: tuple[int, ...]) -> None:
    if array.shape != expected:
        raise InputError(f"{name} has shape {array.shape}; expected {expected}.")
