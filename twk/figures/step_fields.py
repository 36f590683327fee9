"""Encoders for the optional fields of a step. The string keys are those of twk/frontend/player/types.js."""

from typing import Any

import numpy as np

from twk.analysis.projection import ProjectedView
from twk.analysis.rows import MapRows
from twk.figures.axes import to_frame_coordinates
from twk.figures.packing import ArrayPool
from twk.figures.palette import NEUTRAL
from twk.figures.raster import encode_png
from twk.figures.units import UnitSet, pack_points, to_axis_order
from twk.kernels.arrays import Ints
from twk.steps.notes import format_ordinal, format_probability
from twk.steps.regions import AMBIGUOUS, REGION_NAMES
from twk.steps.step import CellRows, Links, RouletteDraw, Step, Votes

MAX_MARKED_ROWS = 4_000
_CENTER_DECIMALS = 6
_SLICE_RESOLUTION_DEGREES = 2
_BAND_PIXELS = 240
_VOTE_OPACITY_LEVEL = 3
_UNCERTAIN_OPACITY_LEVEL = 1


def encode_centers(step: Step, view: ProjectedView) -> list[list[float] | None] | None:
    """Encode the centers in frame coordinates, with None for each that is not yet selected."""
    if step.centres is None:
        return None
    is_selected = ~np.isnan(step.centres[:, 0])
    encoded: list[list[float] | None] = [None] * len(is_selected)
    if is_selected.any():
        points = to_frame_coordinates(view, view.transform(step.centres[is_selected])).round(_CENTER_DECIMALS)
        for cluster, point in zip(np.flatnonzero(is_selected), points.tolist(), strict=True):
            encoded[cluster] = point
    return encoded


def encode_center_ordinals(step: Step) -> dict[str, str] | None:
    """Encode each cluster's position in the order drawn, as the sentences name it."""
    if step.draw_order is None:
        return None
    return {str(cluster): format_ordinal(index + 1) for index, cluster in enumerate(step.draw_order)}


def encode_row_counts(step: Step) -> dict[str, Any]:
    """Encode the number of rows in each region and, once every row has a cluster, in each region of each cluster.

    A step that covers only a sample of the rows has neither.
    """
    if step.regions is None or step.rows is not None:
        return {}
    weights = step.grid.counts if step.grid else None
    region_counts = np.bincount(step.regions, weights, len(REGION_NAMES)).astype(int)
    cluster_counts = step.count_rows()
    is_complete = cluster_counts.sum() == region_counts.sum()
    return {"regionCounts": region_counts.tolist(), "clusterCounts": cluster_counts.tolist() if is_complete else None}


def encode_cell_rows(cell_rows: CellRows, labels: Ints, units: UnitSet, pool: ArrayPool) -> dict[str, Any]:
    """Encode the clusters of the rows of each cell that is decided row by row, most frequent first.

    The most frequent one replaces the cell's own label in `labels`.
    """
    unit_indices = units.inverse_indices[cell_rows.cells]
    entries = np.flatnonzero((unit_indices >= 0) & cell_rows.is_per_row[cell_rows.cells])
    entries = entries[np.lexsort((-cell_rows.counts[entries], unit_indices[entries]))]
    offsets = np.searchsorted(unit_indices[entries], np.arange(len(units.indices) + 1))
    is_per_row = np.diff(offsets) > 0
    unit_labels = labels[units.indices]
    unit_labels[is_per_row] = cell_rows.labels[entries[offsets[:-1][is_per_row]]]
    return {
        "labels": pool.add_array(unit_labels, "int16"),
        "cellRows": {
            "offsets": pool.add_array(offsets, "int32"),
            "labels": pool.add_array(cell_rows.labels[entries], "int16"),
            "counts": pool.add_array(cell_rows.counts[entries], "int32"),
        },
    }


def encode_marked_rows(step: Step, rows: MapRows, pool: ArrayPool) -> dict[str, Any] | None:
    """Encode the rows that a step over all rows emphasizes: the ambiguous ones, or else the highlighted ones."""
    is_marked = rows.highlight if step.reasons is None else step.reasons == AMBIGUOUS
    if is_marked is None:
        return None
    indices = np.flatnonzero(is_marked)
    total_count = len(indices)
    if total_count > MAX_MARKED_ROWS:
        indices = np.sort(np.random.default_rng(0).choice(indices, MAX_MARKED_ROWS, replace=False))
    fields = {
        "kind": "highlighted" if step.reasons is None else "ambiguous",
        "total": total_count,
        "coordinates": pack_points(rows.view, rows.view.points[indices], pool),
        "labels": pool.add_array(rows.labels[indices], "int16"),
    }
    if step.reasons is not None and total_count:
        fields["secondLabels"] = pool.add_array(rows.assign_rows(indices).second_cluster, "int16")
    return fields


def encode_contest(step: Step) -> dict[str, Any] | None:
    """Encode the scores of the candidate partitions, if `step` has any."""
    if not step.contest:
        return None
    return {"scores": list(step.contest.items()), "measure": step.contest_measure}


def encode_roulette(draw: RouletteDraw, units: UnitSet, view: ProjectedView, pool: ArrayPool) -> dict[str, Any]:
    """Encode a roulette draw: the probabilities, the slice boundaries and the selected slice."""
    cumulative = np.cumsum(draw.probabilities)
    selected_end = cumulative[draw.selected_index]
    selected_start = selected_end - draw.probabilities[draw.selected_index]
    boundary_degrees = np.unique(np.round(cumulative * (360 // _SLICE_RESOLUTION_DEGREES))) * _SLICE_RESOLUTION_DEGREES
    frame_radii = None
    if draw.exclusion_radii is not None and view.is_exact:
        low, high = view.bounds
        frame_radii = (to_axis_order(view, draw.exclusion_radii) / (high - low)[: view.X.shape[1]]).tolist()
    return {
        "probabilities": pool.add_array(draw.probabilities[units.indices], "float32"),
        "selectedIndex": int(units.inverse_indices[draw.selected_index]),
        "selectedText": format_probability(float(draw.probabilities[draw.selected_index])),
        "selectedRange": [float(selected_start), float(selected_end)],
        "sliceCount": int(np.count_nonzero(draw.probabilities)),
        "boundaryDegrees": pool.add_array(boundary_degrees, "int16"),
        "spin": draw.spin,
        "hasExclusion": draw.exclusion_radii is not None,
        "exclusionRadii": frame_radii,
    }


def encode_links(links: Links, units: UnitSet, pool: ArrayPool) -> dict[str, Any]:
    """Encode the edges whose endpoints are both in `units`."""
    sources = units.inverse_indices[links.sources]
    targets = units.inverse_indices[links.targets]
    is_drawn = (sources >= 0) & (targets >= 0)
    return {
        "sources": pool.add_array(sources[is_drawn], "uint16"),
        "targets": pool.add_array(targets[is_drawn], "uint16"),
        "isCut": None if links.is_cut is None else pool.add_array(links.is_cut[is_drawn], "int8"),
    }


def encode_votes(votes: Votes, units: UnitSet, view: ProjectedView, pool: ArrayPool) -> dict[str, Any]:
    """Encode the tolerances and votes, with an image of the tolerance bands if `view` is not a projection."""
    return {
        "beta": votes.beta,
        "alpha": votes.alpha,
        "metrics": votes.metrics,
        "tolerances": pool.add_array(votes.tolerances[units.indices], "float32"),
        "choices": pool.add_array(votes.choices[units.indices], "int16"),
        "bands": _rasterize_bands(votes, view) if view.is_exact else None,
    }


def _rasterize_bands(votes: Votes, view: ProjectedView) -> str:
    """Shade the area with tolerance below `alpha`, and darker where it is at most `beta`."""
    low, high = view.bounds
    pixel_centers = (np.arange(_BAND_PIXELS) + 0.5) / _BAND_PIXELS
    lattice = np.dstack(np.meshgrid(pixel_centers, pixel_centers[::-1])).reshape(-1, 2) * (high - low) + low
    tolerances = votes.compute_tolerances(to_axis_order(view, lattice)[:, : view.X.shape[1]]).reshape(
        _BAND_PIXELS, _BAND_PIXELS
    )
    conditions = [tolerances <= votes.beta, tolerances < votes.alpha]
    return encode_png(np.select(conditions, [_VOTE_OPACITY_LEVEL, _UNCERTAIN_OPACITY_LEVEL]), [NEUTRAL])
