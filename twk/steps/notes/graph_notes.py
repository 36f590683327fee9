"""The sentences of the graph stages of `ShapeTKMeans`."""

from twk.formatting import format_count, format_significant_percent, select_plural
from twk.steps import graph_events as events
from twk.steps.graph_events import PartitionKind, RejectionReason

NORMALIZED_CUT_CAPTION = "Percent of close neighbours that end in different clusters. Less is better."

_REJECTION_CLAUSES = {
    RejectionReason.OUTLIER_CLUSTER: "they describe the rows well, and the links spend a cluster on a few strays",
    RejectionReason.BELOW_GRID_RESOLUTION: (
        "the links differ from the centres by too few rows for cells this large to judge"
    ),
    RejectionReason.CATEGORICAL_SPLIT: (
        "the gaps that the links found are only the steps between codes, such as yes and no"
    ),
}


def format_graph_note(event: events.GraphEvent) -> str:
    """Return the sentence that describes `event`."""
    match event:
        case events.TreeStarted(vertex_count, core_cell_count, component_count):
            subject = "core cells"
            if vertex_count != core_cell_count:
                subject = f"{vertex_count:,} of the {core_cell_count:,} core cells"
            groups = format_count(component_count, "group")
            return f"In this project's extension, {subject} link up, the densest places first: {groups} so far."
        case events.TreeExtended(edge_count, component_count):
            return (
                f"The links spread into sparser places: {edge_count:,} of them leave "
                f"{format_count(component_count, 'group')}, with the largest in colour."
            )
        case events.TreeCompleted(vertex_count):
            return f"The longest links cross the gaps: {format_count(vertex_count, 'linked cell')} now form one tree."
        case events.EdgesCut():
            return _format_cut_note(event)
        case events.CandidateScored(PartitionKind.CENTERS, cut):
            percent = format_significant_percent(cut)
            return f"The cuts have a rival in TK-means' centres, which separate {percent} of neighbours."
        case events.CandidateScored(_, cut):
            return (
                "Ellipses, centres with their own spread and tilt, describe the rows better than plain centres do, "
                f"and separate {format_significant_percent(cut)}."
            )
        case events.PartitionSelected():
            return _format_selection_note(event)
        case events.SparseCellsDeferred(cell_count):
            subject = f"{format_count(cell_count, 'cell')} {select_plural(cell_count, 'lies', 'lie')}"
            outcome = select_plural(cell_count, "it becomes edge and waits", "they become edge and wait")
            return f"{subject} where a cluster thins out, too loosely held to be accepted; {outcome}."
    raise TypeError(f"event has no sentence; got {event!r}.")


def _format_cut_note(event: events.EdgesCut) -> str:
    subject = f"Cut {event.last_cut} of {event.cut_count} breaks a link"
    if event.last_cut > event.first_cut:
        subject = f"Cuts {event.first_cut}–{event.last_cut} of {event.cut_count} break links at least"
    return (
        f"{subject} {event.length_ratio:,.1f} times the usual length; the smallest of {event.last_cut + 1} parts has "
        f"about {format_count(event.smallest_part_size, 'row')}."
    )


def _format_selection_note(event: events.PartitionSelected) -> str:
    baseline = event.baseline_kind.value
    baseline_cut = format_significant_percent(event.baseline_cut)
    tree_cut = format_significant_percent(event.tree_cut)
    if event.is_tree_selected:
        if event.tree_cut >= event.cut_threshold:
            return "Links win, since one of the centres has no core cell."
        return f"Links win: they separate {tree_cut} of neighbours, where {baseline.lower()} separate {baseline_cut}."
    if event.baseline_cut <= event.tree_cut:
        return f"{baseline} win: they separate {baseline_cut} of neighbours, and links do no better."
    if event.rejection_reason:
        return f"{baseline} win: {_REJECTION_CLAUSES[event.rejection_reason]}."
    threshold = format_significant_percent(event.cut_threshold).removeprefix("under ")
    return (
        f"{baseline} win: links always find some chance gaps, so they had to separate under {threshold} of "
        f"neighbours, and they separate {tree_cut}."
    )
