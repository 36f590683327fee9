"""The display steps of TK-means, replayed from the trace of the run that was selected."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.d2_sampling import ARGMAX_SPIN, iter_d2_draws
from twk.stages.centers.core_centers import CenterFit, compute_exclusion_radius
from twk.stages.centers.local_search import compute_roulette_weights
from twk.stages.confidence.assignment import compute_confidence
from twk.stages.grid.grid import Grid, PublishedGrid
from twk.stages.grid.partition import CellPartition
from twk.stages.grid.predictor import PER_ROW_LABEL, GridPredictor
from twk.stages.lloyd import nearest
from twk.stages.rows.matrix import Matrix, iter_dense_batches
from twk.steps import grid_events as events
from twk.steps.regions import AMBIGUOUS, CORE, EDGE, NO_REASON, OUTLIER, SPARSE
from twk.steps.row_events import AmbiguousRowsMarked
from twk.steps.step import UNASSIGNED, CellRows, Links, RouletteDraw, Stage, Step


def build_grid_step(grid: Grid) -> Step:
    """Return the step that shows the occupied cells."""
    axes = grid.geometry.axes
    event = events.GridBuilt(
        size=grid.size,
        spans=tuple(int(span) + 1 for span in np.ptp(grid.cell_coordinates[:, : len(grid.geometry.scales)], axis=0)),
        cell_count=grid.n_cells,
        max_density=int(grid.counts.max()),
        is_published=isinstance(grid, PublishedGrid),
        principal_axis_count=None if axes is None else len(axes),
        remark=grid.note,
    )
    return Step(Stage.GRID, event, grid=grid)


def build_threshold_step(grid: Grid, density: int, requested_density: int) -> Step:
    """Return the step that partitions the cells into core and edge."""
    is_core = grid.counts >= density
    core_count = int(is_core.sum())
    event = events.ThresholdApplied(density, requested_density, core_count, grid.n_cells - core_count)
    regions = np.where(is_core, CORE, EDGE).astype(np.int8)
    return Step(Stage.THRESHOLD, event, regions=regions, grid=grid, density=density)


def iter_center_steps(fit: CenterFit) -> Iterator[Step]:
    """Yield a step for each seed, each Lloyd iteration and each center swap."""
    template = build_threshold_step(fit.grid, fit.partition.density, fit.partition.density)
    yield from _iter_seed_steps(fit, template)
    iteration = 0
    previous_labels = None
    for segment in fit.trace.segments:
        for swap, centers in segment.earlier_swaps:
            labels, objective = _assign_core_cells(fit, centers)
            swap_event = events.CenterSwapped(*swap).renumber_clusters(fit.cluster_numbers)
            yield _build_iteration_step(template, swap_event, labels, fit.to_feature_space(centers), objective)
        for index, centers in enumerate(segment.result.center_history):
            labels, objective = _assign_core_cells(fit, centers)
            event: events.GridEvent
            if segment.swap and index == 0:
                removed_center, target_cluster = segment.swap
                event = events.CenterSwapped(removed_center, target_cluster).renumber_clusters(fit.cluster_numbers)
            elif previous_labels is None:
                iteration += 1
                event = events.CellsAssigned(len(fit.partition.core_indices), len(fit.partition.edge_indices))
            else:
                iteration += 1
                event = events.CellsReassigned(iteration, int((labels != previous_labels).sum()), objective)
            yield _build_iteration_step(template, event, labels, fit.to_feature_space(centers), objective)
            previous_labels = labels
    if fit.refinement:
        labels, objective = _assign_core_cells(fit, fit.positions)
        event = events.CentersRefined(
            iteration_count=fit.refinement.iteration_count,
            row_count=int(fit.grid.counts[fit.partition.core_indices].sum()),
            edge_row_count=int(fit.grid.counts[fit.refined_edge_cells].sum()),
            is_sampled=not fit.grid.sample.is_complete,
        )
        yield _build_iteration_step(template, event, labels, fit.centers, objective)


def build_edge_step(grid: Grid, partition: CellPartition, labels: Ints, predictor: GridPredictor) -> Step:
    """Return the last step over cells, in which each edge cell joins its nearest core cell."""
    event = events.EdgeCellsAssigned(
        edge_cell_count=len(partition.edge_indices),
        outlier_cell_count=int((predictor.regions == OUTLIER).sum()),
        per_row_cell_count=int((predictor.labels == PER_ROW_LABEL).sum()),
    )
    return Step(
        Stage.EDGE,
        event,
        labels,
        predictor.regions,
        predictor.centers,
        grid=grid,
        density=partition.density,
        links=Links(partition.edge_indices, partition.core_indices[partition.nearest_core_indices]),
        rule=predictor,
    )


def build_center_edge_step(fit: CenterFit) -> Step:
    """Return the last step over cells of `fit`, with its objective and iteration count."""
    labels, predictor, inertia = fit.assignment
    step = build_edge_step(fit.grid, fit.final_partition, labels, predictor)
    return replace(step, objective=inertia, iteration_count=fit.iteration_count)


def attach_cell_rows(steps: list[Step], predictor: GridPredictor, row_cells: Ints, row_labels: Ints) -> list[Step]:
    """Add `cell_rows` to the steps in which rows are decided one by one: the last, and a refinement on rows.

    Parameters
    ----------
    steps : list of Step
        The steps over cells.
    predictor : GridPredictor
        The rule of the last step.
    row_cells, row_labels : ndarray of shape (n_samples,)
        Each row's cell index, and its label by `predictor`.
    """
    is_per_row = predictor.labels == PER_ROW_LABEL
    is_located = row_cells >= 0
    keys = row_cells[is_located] * np.int64(predictor.n_clusters) + row_labels[is_located]
    keys, counts = np.unique(keys, return_counts=True)
    cells, labels = np.divmod(keys, predictor.n_clusters)

    def attach_to_refinement(step: Step) -> Step:
        if not isinstance(step.event, events.CentersRefined):
            return step
        is_core = np.asarray(step.regions == CORE)
        core_labels = np.where(is_core[cells], labels, UNASSIGNED)
        return replace(step, cell_rows=CellRows(cells, core_labels, counts, is_per_row & is_core))

    last_step = replace(steps[-1], cell_rows=CellRows(cells, labels, counts, is_per_row))
    return [*map(attach_to_refinement, steps[:-1]), last_step]


def build_doubt_step(
    edge_step: Step, predictor: GridPredictor, X: Matrix, row_cells: Ints, labels: Ints, regions: Ints
) -> Step:
    """Return the step over all rows that marks the ambiguous ones. `labels` and `regions` are those of `predictor`."""
    edge_rows = np.flatnonzero(regions == EDGE)
    is_ambiguous = np.empty(len(edge_rows), np.bool_)
    for batch, rows in iter_dense_batches(X[edge_rows]):
        confidence, _ = compute_confidence(predictor, rows, labels[edge_rows[batch]])
        is_ambiguous[batch] = predictor.find_ambiguous(rows, confidence)
    ambiguous_rows = edge_rows[is_ambiguous]
    reasons = np.where(regions == CORE, np.int8(NO_REASON), np.int8(SPARSE))
    reasons[ambiguous_rows] = AMBIGUOUS
    is_core_cell = np.append(predictor.regions == CORE, False)  # The extra element is for cell index -1.
    demoted_count = int(np.count_nonzero(is_core_cell[row_cells[ambiguous_rows]]))
    event = AmbiguousRowsMarked(predictor.min_confidence, len(ambiguous_rows), demoted_count)
    return Step(Stage.DOUBT, event, labels, regions, edge_step.centres, density=edge_step.density, reasons=reasons)


def _iter_seed_steps(fit: CenterFit, template: Step) -> Iterator[Step]:
    trace = fit.trace
    core_indices = fit.partition.core_indices
    seeds = trace.segments[0].result.center_history[0]
    template = replace(template, stage=Stage.SEED)
    if trace.spins is None:
        yield replace(template, event=events.InitialCentersGiven(len(seeds)), centres=fit.to_feature_space(seeds))
        return
    radius = compute_exclusion_radius(fit.grid, len(seeds))
    weights = compute_roulette_weights(fit.points, trace.is_distance_only)
    drawn_seeds = np.full_like(seeds, np.nan)
    for index, draw in enumerate(iter_d2_draws(fit.points.coordinates, weights, radius, trace.spins)):
        drawn_seeds[index] = seeds[index]
        step = replace(template, centres=fit.to_feature_space(drawn_seeds), draw_order=fit.cluster_numbers[: index + 1])
        cluster = int(fit.cluster_numbers[index])
        row_count = int(fit.points.weights[draw.selected_index])
        if index == 0:
            yield replace(step, event=events.FirstCenterSeeded(cluster, row_count, trace.n_starts))
            continue
        event = events.CenterDrawn(
            cluster=cluster,
            draw_number=index + 1,
            radius_in_cells=radius / fit.grid.cell_width,
            row_count=row_count,
            probability=float(draw.probabilities[draw.selected_index]),
            is_argmax=draw.spin == ARGMAX_SPIN,
            is_radius_ignored=draw.is_radius_ignored,
            is_distance_only=trace.is_distance_only,
        )
        probabilities = np.zeros(fit.grid.n_cells, np.float32)
        probabilities[core_indices] = draw.probabilities
        roulette = RouletteDraw(
            probabilities=probabilities,
            selected_index=int(core_indices[draw.selected_index]),
            exclusion_radii=None if draw.is_radius_ignored else fit.grid.scale_length(radius),
            spin=None if event.is_argmax else draw.spin,
        )
        yield replace(step, event=event, roulette=roulette)


def _assign_core_cells(fit: CenterFit, centers: Floats) -> tuple[Ints, float]:
    """Return each cell's label for `centers`, which are in seeding order, and the inertia of the core cells."""
    nearest_centers, squared_distances = nearest(fit.points.coordinates, centers)
    labels = np.full(fit.grid.n_cells, UNASSIGNED, np.int32)
    labels[fit.partition.core_indices] = fit.cluster_numbers[nearest_centers]
    return labels, float((fit.points.weights * squared_distances).sum())


def _build_iteration_step(
    template: Step, event: events.GridEvent, labels: Ints, centers: Floats, objective: float
) -> Step:
    return replace(template, stage=Stage.ITERATE, event=event, labels=labels, centres=centers, objective=objective)
