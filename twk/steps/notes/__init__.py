"""The sentences that describe steps. No other package formats or parses them."""

from twk.steps.events import Event, GraphEvent, GridEvent, RowEvent
from twk.steps.notes.graph_notes import NORMALIZED_CUT_CAPTION, format_graph_note
from twk.steps.notes.grid_notes import format_grid_note, format_ordinal, format_probability, format_radius
from twk.steps.notes.row_notes import format_row_note

__all__ = ["NORMALIZED_CUT_CAPTION", "format_note", "format_ordinal", "format_probability", "format_radius"]


def format_note(event: Event) -> str:
    """Return one sentence that describes `event`."""
    match event:
        case GridEvent():
            return format_grid_note(event)
        case GraphEvent():
            return format_graph_note(event)
        case RowEvent():
            return format_row_note(event)
    raise TypeError(f"event must be a GridEvent, GraphEvent or RowEvent; got {event!r}.")
