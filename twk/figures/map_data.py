"""The data from which twk/frontend/map draws the rows."""

from collections.abc import Collection
from hashlib import sha256
from typing import Any

import numpy as np

from twk.analysis.projection import ProjectedView
from twk.analysis.rows import MapRows
from twk.analysis.rows.coloring import list_color_options
from twk.analysis.rows.records import list_field_columns, list_title_columns
from twk.figures import palette
from twk.figures.axes import encode_axes, format_view_note, has_equal_scales, to_frame_coordinates
from twk.figures.map_detail import MAX_MARKS
from twk.figures.map_embedding import embed_rows
from twk.figures.scripts import to_json

MAX_EMBEDDED_COLUMNS = 30
_KEY_LENGTH = 16


def build_map_data(
    rows: MapRows, *, url: str | None = None, max_rows: int = MAX_MARKS, columns: Collection[str] | None = None
) -> dict[str, Any]:
    """Build the `MapData` of twk/frontend/map/types.js.

    Parameters
    ----------
    rows : MapRows
    url : str, optional
        Where the map sends its queries, which `answer_query` answers. Without it, the result is self-contained.
    max_rows : int, default=5000
        The approximate number of rows in a self-contained result. A raster shows the others.
    columns : collection of str, optional
        The table columns whose values a self-contained result may contain. The default is all, of which the first
        `MAX_EMBEDDED_COLUMNS` are included.

    Returns
    -------
    dict
        JSON-serializable.
    """
    prepared, view = rows.prepared, rows.view
    allowed_columns = set(prepared.table.data.column_names if columns is None else columns)
    field_columns = list_field_columns(prepared, allowed_columns)
    if url is None:
        title_columns = list_title_columns(prepared, allowed_columns)
        field_columns = list(dict.fromkeys([*field_columns[:MAX_EMBEDDED_COLUMNS], *title_columns]))
    color_options = list_color_options(rows, set(field_columns))
    omitted_column_count = len(allowed_columns) - len(field_columns)
    low, high = view.bounds
    data = {
        "viewKey": _hash_text(view.key),
        "frame": {"low": low.tolist(), "span": (high - low).tolist(), "isToScale": has_equal_scales(view)},
        "extent": np.column_stack(view.extent).tolist(),
        "axes": encode_axes(view),
        "loadings": [{"name": name, "direction": direction.tolist()} for name, direction in view.loadings.items()],
        "note": format_view_note(view),
        "isExact": view.is_exact,
        "rowCount": len(rows),
        "featureCount": prepared.X.shape[1],
        "colors": palette.list_cluster_colors(len(rows.centers)),
        "neutralColor": palette.NEUTRAL,
        "names": list(rows.names),
        "centers": _encode_centers(view, rows.centers),
        "colorOptions": list(color_options.items()),
        "url": url,
        "embedded": None if url else embed_rows(rows, max_rows, field_columns, color_options, omitted_column_count),
    }
    return data | {"key": _hash_text(to_json(data))}


def _hash_text(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:_KEY_LENGTH]


def _encode_centers(view: ProjectedView, centers: Any) -> list[list[float] | None]:
    is_used = np.isfinite(centers).all(axis=1)
    positions = iter(to_frame_coordinates(view, view.transform(centers[is_used])).tolist() if is_used.any() else [])
    return [next(positions) if has_center else None for has_center in is_used]
