"""Rows as the record types of twk/frontend/map/types.js."""

from collections.abc import Collection
from typing import Any

import numpy as np

from twk.analysis.rows import MapRows
from twk.analysis.rows.attribution import Attribution, compute_attributions
from twk.analysis.rows.records import (
    MAX_FIELDS,
    format_statuses,
    format_titles,
    list_field_columns,
    list_title_columns,
    read_values,
)
from twk.figures.axes import to_frame_coordinates
from twk.kernels.arrays import Ints


def encode_summaries(rows: MapRows, indices: Ints) -> list[dict[str, Any]]:
    """Encode a `RowSummary` for each of `indices`."""
    prepared = rows.prepared
    titles = format_titles(prepared, indices, list_title_columns(prepared, set(prepared.table.data.column_names)))
    positions = to_frame_coordinates(rows.view, rows.view.points[indices]).tolist()
    return [
        {"row": index, "title": title, "cluster": int(rows.labels[index]), "position": position}
        for index, title, position in zip(indices.tolist(), titles, positions, strict=True)
    ]


def encode_record(rows: MapRows, index: int) -> dict[str, Any]:
    """Encode the `RowRecord` of one row."""
    prepared = rows.prepared
    indices = np.array([index])
    columns = list_field_columns(prepared, set(prepared.table.data.column_names))
    return encode_summaries(rows, indices)[0] | {
        "status": format_statuses(rows, indices)[0],
        "fields": [[column, *read_values(prepared, column, indices)] for column in columns[:MAX_FIELDS]],
        "omittedFieldCount": len(columns[MAX_FIELDS:]),
    }


def encode_attributions(rows: MapRows, indices: Ints, columns: Collection[str]) -> list[dict[str, Any] | None]:
    """Encode an `Attribution` for each of `indices`, restricted to the table columns `columns`."""
    if rows.model is None or not columns:
        return [None] * len(indices)
    encoded: list[dict[str, Any] | None] = []
    for attribution in compute_attributions(rows, indices):
        fractions = [[name, round(fraction, 2)] for name, fraction in attribution.fractions.items() if name in columns]
        encoded.append({"heading": _format_heading(attribution), "fractions": fractions} if fractions else None)
    return encoded


def _format_heading(attribution: Attribution) -> str:
    if attribution.compared_cluster is None:
        return f"What sets it apart from cluster {attribution.cluster}"
    return f"Why cluster {attribution.cluster}, not {attribution.compared_cluster}"
