"""The rows that a map carries with it when there is no Python to query: see twk/frontend/map/embedded_source.js."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from twk.analysis.rows import MapRows
from twk.analysis.rows.coloring import build_coloring
from twk.analysis.rows.neighbors import find_all_neighbors
from twk.analysis.rows.records import format_statuses, format_titles, list_title_columns, read_values
from twk.analysis.rows.search import list_search_columns
from twk.figures.map_detail import (
    MAX_MARKS,
    build_detail,
    encode_coloring,
    encode_marks,
    format_sample_note,
    sample_rows,
)
from twk.figures.map_records import encode_attributions
from twk.figures.packing import ArrayPool

_OVERVIEW_COLORINGS = ("none", "cluster", "highlight")
"""The colorings that get a raster of all rows. The others show the sample."""
_OVERVIEW_SIZE = (800, 600)


def embed_rows(
    rows: MapRows, max_rows: int, columns: Sequence[str], color_keys: Collection[str], omitted_column_count: int
) -> dict[str, Any]:
    """Encode the records, colors and neighbors of about `max_rows` rows.

    Parameters
    ----------
    rows : MapRows
    max_rows : int
    columns : sequence of str
        The table columns to include, in display order. No value of another column is encoded.
    color_keys : collection of str
    omitted_column_count : int
        The number of columns that were left out for size.

    Returns
    -------
    dict
    """
    prepared = rows.prepared
    pool = ArrayPool()
    indices = sample_rows(rows, max_rows)
    has_overview = len(rows) > max(len(indices), MAX_MARKS) and len(rows.view.axes) == 2
    colorings = {}
    for key in ("none", *color_keys):
        coloring = build_coloring(rows, key)
        overview = None
        if has_overview and key in _OVERVIEW_COLORINGS:
            overview = build_detail(rows, coloring, np.array([[0.0, 1.0]] * 2), _OVERVIEW_SIZE, pool)
            note = f"A raster of all {len(rows):,} rows; hover, search and zoom use a sample of {len(indices):,}."
            overview = {"viewport": overview["viewport"], "raster": overview["raster"], "note": note}
        codes = pool.add_array(coloring.compute_codes(indices), "int16")
        colorings[key] = {"coloring": encode_coloring(coloring), "codes": codes, "overview": overview}

    neighbors = indices[find_all_neighbors(prepared.X[indices])]
    values_by_column = [read_values(prepared, column, indices) for column in columns]
    result = encode_marks(rows, indices, pool) | {
        "clusters": pool.add_array(rows.labels[indices], "int16"),
        "rowNumbers": pool.add_array(prepared.rows[indices] + 1, "int32"),
        "titles": format_titles(prepared, indices, list_title_columns(prepared, columns)),
        "statuses": format_statuses(rows, indices),
        "fieldNames": list(columns),
        "searchFields": [columns.index(column) for column in list_search_columns(prepared, columns)],
        "values": values_by_column,
        "omittedFieldCount": omitted_column_count,
        "attributions": encode_attributions(rows, indices, set(columns)),
        "neighborCount": neighbors.shape[1],
        "neighbors": pool.add_array(neighbors, "int32"),
        "colorings": colorings,
        "sampleNote": format_sample_note(len(indices), len(rows)),
    }
    return {"result": result, "arrays": pool.serialize_arrays()}
