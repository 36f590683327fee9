"""The kernels that map a block of rows to cells: all rows to slots of the window, then selected rows to coordinates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from twk.kernels.arrays import Floats, Ints
from twk.kernels.blocks import locate_next_block
from twk.kernels.jit import block_kernel, inner_kernel
from twk.kernels.panels import (
    allocate_buffer,
    build_frame,
    compute_panel_shape,
    compute_product_shape,
    compute_relative_error,
    multiply_rows,
)
from twk.kernels.simd import (
    QUAD_WIDTH,
    VECTOR_WIDTH,
    broadcast_scalar,
    load_quad,
    load_vector,
    prefetch_values,
    round_down,
    select_where_less,
    store_vector,
)

_MIN_NORM = np.float32(1e-12)
"""The square of a smaller norm may have underflowed."""

# The last rows of `CoordinateWorkspace.projections`.
_MARGIN = -3
"""The margin by which all coordinates are certain."""
_SLOT = -2
_SQUARED_NORM = -1


class GridKernelParams(NamedTuple):
    """A `GridGeometry` packed for kernels. An absent array is empty.

    Attributes
    ----------
    origin, scales, axes, ring_width, n_coordinates
        As in `GridGeometry`.
    upper_coordinates : ndarray of shape (n_features,) or (0,)
        The upper bounds in cell units.
    window : ndarray of shape (2, n_coordinates)
        The lowest coordinates and the side lengths of a central box of cells, small enough for direct addressing.
    window_scales : ndarray of shape (n_axes,)
        Those of the window's cells: `scales`, or a power of two times them on an unprojected grid.
    panel_scale : float
        With `origin`, it normalizes the rows of a panel.
    coefficients : float32 ndarray of shape (n_outputs, n_features + 2)
        The last `len(axes)` give the coordinates in cell units. A caller may put others first, for the same product.
    outputs : ndarray of shape (n_outputs,)
        0, 1, ...
    max_gain : float
        The largest change of a coordinate for a row that moves by 1 in a panel.
    """

    origin: Floats
    scales: Floats
    axes: Floats
    upper_coordinates: Floats
    ring_width: float
    n_coordinates: int
    window: Floats
    window_scales: Floats
    panel_scale: float
    coefficients: Floats
    outputs: Ints
    max_gain: float


class CoordinateWorkspace(NamedTuple):
    """One thread's buffers for a block of rows.

    Attributes
    ----------
    slots : ndarray of shape (block_rows,)
        One plus each row's flat index in the window. 0 for any row outside it, and for a few inside.
    coordinates : ndarray of shape (n_coordinates, block_rows)
    frame : ndarray of shape (3, n_features)
    panels : float32 ndarray of shape (1, n_features + 1, panel_rows)
    products : float32 ndarray of shape (n_outputs + 4, buffer_length)
        The output of `multiply_rows`, which `compute_slots` calls on a projected grid.
    projections : float32 ndarray of shape (len(axes) + 4, buffer_length)
        The last rows of `products`: the coordinates before rounding down, then `_MARGIN`, `_SLOT` and `_SQUARED_NORM`.
    flat_indices : ndarray of shape (1, block_rows)
        Those in the window of an unprojected grid; -inf or NaN outside it.
    """

    slots: Ints
    coordinates: Floats
    frame: Floats
    panels: Floats
    products: Floats
    projections: Floats
    flat_indices: Floats


def create_coordinate_workspace(params: GridKernelParams, dtype: DTypeLike) -> CoordinateWorkspace:
    """Allocate the buffers for rows of `dtype`."""
    n_features, n_outputs = len(params.origin), len(params.outputs)
    product_rows, buffer_length = compute_product_shape(n_features, n_outputs)
    block_rows = product_rows if len(params.axes) else compute_product_shape(n_features, 0)[0]
    products = allocate_buffer(n_outputs + 1 - _MARGIN, buffer_length)
    return CoordinateWorkspace(
        np.empty(block_rows, np.uint32),
        np.empty((params.n_coordinates, block_rows)),
        build_frame(params.origin, params.panel_scale, dtype),
        allocate_buffer(1, *compute_panel_shape(n_features, product_rows)),
        products,
        products[n_outputs - len(params.axes) :],
        allocate_buffer(1, block_rows, dtype=np.float64),
    )


@block_kernel
def fill_coordinates(X: Floats, params: GridKernelParams, workspace: CoordinateWorkspace, coordinates: Floats) -> None:
    """Write the cell coordinates of all rows of `X` to `coordinates`, of shape (n_coordinates, n_samples)."""
    offsets = workspace.slots
    for start in range(0, len(X), len(offsets)):
        n_rows = min(len(offsets), len(X) - start)
        compute_slots(X, start, n_rows, params, workspace)
        for i in range(n_rows):
            offsets[i] = i
        compute_coordinates(X, start, offsets[:n_rows], params, workspace)
        for axis in range(len(coordinates)):
            for i in range(n_rows):
                coordinates[axis, start + i] = workspace.coordinates[axis, i]


@inner_kernel
def multiply_block(
    X: Floats, start: int, n_rows: int, offsets: Ints, params: GridKernelParams, workspace: CoordinateWorkspace
) -> None:
    """Write the `workspace.products` of these rows, which are given as to `multiply_rows`."""
    _, _, frame, panels, products, _, _ = workspace
    multiply_rows(
        X, start, n_rows, offsets, frame, panels, np.bool_(False), params.coefficients, params.outputs, products
    )


@inner_kernel
def compute_slots(X: Floats, start: int, n_rows: int, params: GridKernelParams, workspace: CoordinateWorkspace) -> None:
    """Write the `workspace.slots` of `X[start : start + n_rows]`."""
    slots, _, _, _, _, projections, flat_indices = workspace
    if len(params.axes):
        multiply_block(X, start, n_rows, params.outputs[:0], params, workspace)
        _compute_projected_slots(n_rows, params, projections)
        for i in range(n_rows):
            slots[i] = np.int32(projections[_SLOT, i])
        return
    columns = X.T
    zeros, outside = broadcast_scalar(0.0), broadcast_scalar(-np.inf)
    n_quad_rows = n_rows - n_rows % QUAD_WIDTH
    for j in range(len(columns)):
        origin, scale = broadcast_scalar(params.origin[j]), broadcast_scalar(params.window_scales[j])
        low, side = broadcast_scalar(params.window[0, j]), broadcast_scalar(params.window[1, j])
        first_prefetched = locate_next_block(X, start, n_rows, j)
        for i in range(0, n_quad_rows, QUAD_WIDTH):
            prefetch_values(X, first_prefetched + i, 1)
            cells = round_down((load_quad(columns, j, start + i) - origin) * scale) - low
            cells = select_where_less(cells, side, select_where_less(cells, zeros, outside, cells), outside)
            store_vector(flat_indices, 0, i, load_quad(flat_indices, 0, i) * side + cells if j else cells)
    for i in range(n_quad_rows):
        slots[i] = np.int32(flat_indices[0, i] + 1 if flat_indices[0, i] >= 0 else 0.0)
    for i in range(n_quad_rows, n_rows):
        slots[i] = 0


@inner_kernel
def compute_coordinates(
    X: Floats, start: int, offsets: Ints, params: GridKernelParams, workspace: CoordinateWorkspace
) -> None:
    """Write the `workspace.coordinates` of `X[start + offsets]`, which are among the rows of `compute_slots`."""
    coordinates, projections = workspace.coordinates, workspace.projections
    for axis in range(len(coordinates)):
        if len(params.axes):
            for i in range(len(offsets)):
                coordinates[axis, i] = np.floor(projections[axis, offsets[i]])
            continue
        upper = params.upper_coordinates[axis] if len(params.upper_coordinates) else np.nan
        for i in range(len(offsets)):
            scaled = (X[np.uint64(start) + offsets[i], axis] - params.origin[axis]) * params.scales[axis]
            coordinates[axis, i] = np.floor(scaled - 0.5 if scaled == upper else scaled)
    for i in range(len(offsets) if len(params.axes) else 0):
        if not projections[_MARGIN, offsets[i]] > 0:
            _project_row(X, start + offsets[i], params, coordinates, i)


@inner_kernel
def _compute_projected_slots(n_rows: int, params: GridKernelParams, projections: Floats) -> None:
    """Fill the ring coordinates, the margins and the slots of `projections`."""
    n_axes, n_features = params.axes.shape
    ring_gain = np.float32(1 / (params.ring_width * params.panel_scale))
    error_gain = np.float32(params.max_gain * compute_relative_error(n_features))
    for i in range(-(-n_rows // VECTOR_WIDTH) * VECTOR_WIDTH):
        norm = np.sqrt(projections[_SQUARED_NORM, i])
        projections[n_axes, i] = norm * ring_gain
        projections[n_axes + 1, i] = (norm + _MIN_NORM) * error_gain
    zeros, ones = broadcast_scalar(np.float32(0)), broadcast_scalar(np.float32(1))
    outside = broadcast_scalar(np.float32(-np.inf))
    for lane in range(0, n_rows, VECTOR_WIDTH):
        indices, margins = zeros, ones
        for axis in range(n_axes + 1):
            values = load_vector(projections, axis, lane)
            cells = round_down(values)
            below, above = values - cells, ones - (values - cells)
            nearer = select_where_less(below, above, below, above)
            margins = select_where_less(nearer, margins, nearer, margins)
            cells = cells - broadcast_scalar(np.float32(params.window[0, axis]))
            side = broadcast_scalar(np.float32(params.window[1, axis]))
            cells = select_where_less(cells, side, select_where_less(cells, zeros, outside, cells), outside)
            indices = indices * side + cells
        margins = margins - load_vector(projections, n_axes + 1, lane)
        slots = select_where_less(zeros, indices + ones, indices + ones, zeros)
        store_vector(projections, n_axes + 1, lane, margins)
        store_vector(projections, n_axes + 2, lane, select_where_less(zeros, margins, slots, zeros))


@inner_kernel
def _project_row(X: Floats, row: int, params: GridKernelParams, coordinates: Floats, column: int) -> None:
    """Write the coordinates of one row of a projected grid, in float64."""
    n_axes = len(params.axes)
    for axis in range(n_axes + 1):
        total = 0.0
        for j in range(X.shape[1]):
            offset = X[row, j] - params.origin[j]
            total += offset * (params.axes[axis, j] if axis < n_axes else offset)
        scaled = total * params.scales[axis] if axis < n_axes else np.sqrt(total) * (1 / params.ring_width)
        coordinates[axis, column] = np.floor(scaled)
