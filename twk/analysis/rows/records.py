"""The text that identifies and describes a row."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from twk.analysis.rows.map_rows import MapRows
from twk.formatting import format_percent
from twk.kernels.arrays import Ints
from twk.steps.regions import REASON_NAMES, REGION_NAMES
from twk.tables import PreparedData
from twk.tables.schema.role_rules import Role
from twk.tables.schema.values import as_text

MAX_FIELDS = 60

_MAX_TITLE_COLUMNS = 2
_MAX_TITLE_PART_LENGTH = 40
_MAX_VALUE_LENGTH = 300
_FLOAT_DIGITS = 7


def read_values(prepared: PreparedData, column: str, indices: Ints) -> list[str]:
    """Read `column` of the rows `indices` as text, as the file has it. Long texts are truncated."""
    values = prepared.table.data[column]
    # `take` would concatenate all chunks of a string column.
    chunks = [chunk for row in prepared.rows[indices].tolist() for chunk in values.slice(row, 1).chunks]
    selected = pa.chunked_array(chunks, values.type).combine_chunks()
    if pa.types.is_floating(values.type):
        return [_format_float(value) for value in selected.to_numpy(zero_copy_only=False).tolist()]
    return [truncate_text(text, _MAX_VALUE_LENGTH) for text in as_text(pa.chunked_array([selected])).to_pylist()]


def truncate_text(text: str, max_length: int) -> str:
    """Shorten `text` to `max_length` characters, with an ellipsis."""
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"


def list_title_columns(prepared: PreparedData, columns: Collection[str]) -> list[str]:
    """Return the first columns among `columns` that identify a row: IDs, then free text."""
    candidates = [column for column in prepared.table.columns if column.name in columns]
    names = [column.name for role in (Role.ID, Role.TEXT) for column in candidates if column.role == role]
    return names[:_MAX_TITLE_COLUMNS]


def list_field_columns(prepared: PreparedData, columns: Collection[str]) -> list[str]:
    """Order `columns` for display: the known label, the clustered columns, then the others."""
    names = (prepared.recipe.label, *prepared.preprocessor.columns, *prepared.table.data.column_names)
    return [name for name in dict.fromkeys(names) if name is not None and name in columns]


def format_titles(prepared: PreparedData, indices: Ints, title_columns: Sequence[str]) -> list[str]:
    """Name each row by its `title_columns`, or by its row number if they are empty."""
    parts_by_column = []
    for column in title_columns:
        prefix = f"{column} " if prepared.table.get_column(column).is_numeric else ""
        texts = [truncate_text(text.strip(), _MAX_TITLE_PART_LENGTH) for text in read_values(prepared, column, indices)]
        parts_by_column.append([text and prefix + text for text in texts])
    return [
        " · ".join(filter(None, parts)) or f"Row {row + 1:,}"
        for row, *parts in zip(prepared.rows[indices].tolist(), *parts_by_column, strict=True)
    ]


def format_statuses(rows: MapRows, indices: Ints) -> list[list[str]]:
    """Describe each row's cluster, region, confidence and second cluster, in up to two lines."""
    if rows.model is None:
        return [[] for _ in indices]
    statuses = []
    columns = (values.tolist() for values in rows.assign_rows(indices))
    for cluster, region, confidence, second_cluster, reason in zip(*columns, strict=True):
        reason_text = f" ({REASON_NAMES[reason]})" if reason else ""
        second_text = f"; second: {_format_inline_name(rows.format_cluster(second_cluster))}"
        statuses.append(
            [
                f"{rows.format_cluster(cluster)}, {REGION_NAMES[region]}{reason_text}",
                f"Confidence {format_percent(confidence)}{second_text if second_cluster >= 0 else ''}",
            ]
        )
    return statuses


def _format_inline_name(name: str) -> str:
    return name.lower() if name.removeprefix("Cluster ").isdigit() else name


def _format_float(value: float) -> str:
    if np.isnan(value):
        return ""
    return f"{value:.0f}" if 10**_FLOAT_DIGITS <= abs(value) < 1e16 else f"{value:.{_FLOAT_DIGITS}g}"
