"""The sentences of TK-means on the cells of a grid."""

from twk.formatting import format_count, format_significant_percent, select_plural
from twk.steps import grid_events as events

_FIRST_ROULETTE_DRAW = 2
_ORDINAL_SUFFIXES = frozendict({1: "st", 2: "nd", 3: "rd"})
_MAX_LISTED_SPANS = 3
_FIXED_POINT_RANGE = (1e3, 1e9)
"""An objective in this range is written as an integer."""


def format_grid_note(event: events.GridEvent) -> str:
    """Return the sentence that describes `event`."""
    match event:
        case events.GridBuilt():
            return _format_grid_built(event)
        case events.ThresholdApplied():
            return _format_threshold(event)
        case events.InitialCentersGiven(n_clusters):
            return f"The run starts from the {format_count(n_clusters, 'centre')} that you placed."
        case events.FirstCenterSeeded(_, row_count, start_count):
            remark = f" (this is the best of {start_count} starts)" if start_count > 1 else ""
            return f"The densest cell, with {format_count(row_count, 'row')}, becomes the 1st centre{remark}."
        case events.CenterDrawn():
            return _format_draw(event)
        case events.CellsAssigned(core_count, edge_count):
            edge_clause = (
                f", while {format_count(edge_count, 'edge cell')} {select_plural(edge_count, 'waits', 'wait')}"
            )
            return (
                f"Iteration 1: each of the {format_count(core_count, 'core cell')} joins its nearest centre"
                f"{edge_clause if edge_count else ''}."
            )
        case events.CellsReassigned():
            return _format_iteration(event)
        case events.CenterSwapped(center, target):
            destination = "amid the cells that fit worst" if target is None else f"into cluster {target}, to share it"
            return f"Centre {center} does little where it is, so it moves {destination}."
        case events.CentersRefined():
            return _format_refinement(event)
        case events.EdgeCellsAssigned():
            return _format_edge_assignment(event)
    raise TypeError(f"event has no sentence; got {event!r}.")


def format_probability(probability: float) -> str:
    """Return the text of a roulette probability, which sentences and figures share."""
    return format_significant_percent(probability, minimum=0)


def format_radius(radius_in_cells: float) -> str:
    """Return the text of the exclusion radius R, such as "5.25 cells"."""
    length = f"{round(radius_in_cells, 2):,g}"
    return f"{length} {'cell' if length == '1' else 'cells'}"


def format_ordinal(number: int) -> str:
    """Return "1st", "2nd" and so on."""
    is_teen = number % 100 // 10 == 1
    return f"{number}{'th' if is_teen else _ORDINAL_SUFFIXES.get(number % 10, 'th')}"


def _format_grid_built(event: events.GridBuilt) -> str:
    if event.is_published:
        division = f"Each column is cut into {format_count(event.size, 'part')}"
    else:
        subject = "The data is"
        if event.principal_axis_count is not None:
            subject = f"The first {format_count(event.principal_axis_count, 'principal component')} are"
        extent = f"{max(event.spans):,} along the longest side"
        if 1 < len(event.spans) <= _MAX_LISTED_SPANS:
            extent = " by ".join(f"{span:,}" for span in event.spans)
        division = f"{subject} cut into square cells, {extent}"
        if max(event.spans) != event.size:
            division += f" (the grid size, {event.size:,}, counts those across the bulk of the rows)"
    remark = f" ({event.remark})" if event.remark else ""
    cells = format_count(event.cell_count, "cell")
    return f"{division}; the rows fill {cells}, and the densest holds {event.max_density:,}{remark}."


def _format_threshold(event: events.ThresholdApplied) -> str:
    core_count = event.core_cell_count
    edge_count = event.edge_cell_count
    note = (
        f"{core_count:,} of {format_count(core_count + edge_count, 'cell')} "
        f"{select_plural(core_count, 'holds', 'hold')} at least {format_count(event.density, 'row')} and "
        f"{select_plural(core_count, 'is', 'are')} core"
    )
    if edge_count:
        predicate = select_plural(edge_count, "is edge and waits", "are edge and wait")
        note += f"; the other {edge_count:,} {predicate} for more evidence"
    if event.density != event.requested_density:
        note += f" (the threshold was lowered from {event.requested_density:,}, which left fewer core cells than K)"
    return f"{note}."


def _format_draw(event: events.CenterDrawn) -> str:
    weighting = "density × distance²"
    if event.is_distance_only:
        weighting = "distance² (sparse clusters count fully in this start)"
    radius = f"R = {format_radius(event.radius_in_cells)}"
    if event.draw_number == _FIRST_ROULETTE_DRAW:
        wheel = "a roulette wheel"
        radius += " (grid size ÷ K)"
    else:
        wheel = "the wheel"
    if event.is_radius_ignored:
        candidates = f"No core cell lies beyond {radius} from every centre, so R is relaxed and each"
    else:
        candidates = f"Each core cell beyond {radius} from every centre"
    selection = "the widest slice" if event.is_argmax else "the spin stops on a slice that"
    return (
        f"{candidates} gets a slice of {wheel}, sized by {weighting}; {selection} holds "
        f"{format_probability(event.probability)}, and its cell of {format_count(event.row_count, 'row')} "
        f"becomes the {format_ordinal(event.draw_number)} centre."
    )


def _format_iteration(event: events.CellsReassigned) -> str:
    outcome = "no cell changes"
    if event.changed_count:
        verb = select_plural(event.changed_count, "changes", "change")
        outcome = f"{format_count(event.changed_count, 'cell')} {verb}"
    low, high = _FIXED_POINT_RANGE
    objective = f"{event.objective:,.0f}" if low <= event.objective < high else f"{event.objective:.4g}"
    return (
        f"Iteration {event.iteration}: the centres move to their means, {outcome} cluster, "
        f"and the objective is {objective}."
    )


def _format_refinement(event: events.CentersRefined) -> str:
    cause = "Cells this coarse mix neighbouring clusters"
    rows = f"{'a sample of ' if event.is_sampled else ''}the {format_count(event.row_count, 'core row')}"
    if event.edge_row_count:
        cause = "Many rows lie in sparse cells without being noise"
        rows += f" and {format_count(event.edge_row_count, 'edge row')}"
    verb = select_plural(event.iteration_count, "refines", "refine")
    return f"{cause}, so {format_count(event.iteration_count, 'iteration')} on {rows} {verb} the centres."


def _format_edge_assignment(event: events.EdgeCellsAssigned) -> str:
    note = "Every cell is core, so no decision was deferred"
    if edge_count := event.edge_cell_count:
        verb = select_plural(edge_count, "joins", "join")
        note = f"{format_count(edge_count, 'edge cell')} now {verb} the cluster of the nearest core cell"
    if outlier_count := event.outlier_cell_count:
        note += f"; {outlier_count:,} {select_plural(outlier_count, 'lies', 'lie')} so far from it as to hold outliers"
    if event.per_row_cell_count:
        cells = format_count(event.per_row_cell_count, "cell")
        note += f"; in the {cells} that a border may cross, each row takes its nearest centre"
    return f"{note}."
