"""Answers to the queries of twk/frontend/map/remote_source.js. Queries come from a client, so each is validated."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from twk.analysis.rows import MapRows
from twk.analysis.rows.coloring import build_coloring
from twk.analysis.rows.neighbors import find_neighbors
from twk.analysis.rows.search import search_rows
from twk.errors import InputError
from twk.figures.map_detail import build_detail
from twk.figures.map_records import encode_attributions, encode_record, encode_summaries
from twk.figures.packing import ArrayPool
from twk.kernels.arrays import Floats
from twk.kernels.raster import bin_points

MAX_RASTER_SIDE = 2_000
"""In pixels. A larger map gets a raster of this size, which the browser scales."""
_MAX_COORDINATE = 1e100
_MAX_TEXT_LENGTH = 1_000
_HOVER_GRID_SIZE = 41


def answer_query(rows: MapRows, query: Mapping[str, Any]) -> bytes:
    """Answer one query of the map.

    Parameters
    ----------
    rows : MapRows
    query : mapping
        Its "type" is "detail", "find", "record", "inspect" or "search".

    Returns
    -------
    bytes
        JSON with the keys "result" and "arrays".

    Raises
    ------
    InputError
        If the query is malformed.
    """
    pool = ArrayPool()
    result: Any
    match query:
        case {"type": "detail", "x": x_range, "y": y_range, "size": size, "color": str(color)}:
            viewport = np.sort([_parse_pair("x", x_range), _parse_pair("y", y_range)])
            width, height = np.clip(_parse_pair("size", size), 1, MAX_RASTER_SIDE).astype(int).tolist()
            result = build_detail(rows, build_coloring(rows, color), viewport, (width, height), pool)
        case {"type": "find", "position": position, "radii": radii} if len(rows.view.axes) == 2:
            index = _find_nearest_row(rows, _parse_pair("position", position), _parse_pair("radii", radii))
            result = None if index is None else encode_record(rows, index)
        case {"type": "record", "row": int(index)} if type(index) is int and 0 <= index < len(rows):
            result = encode_record(rows, index)
        case {"type": "inspect", "row": int(index)} if type(index) is int and 0 <= index < len(rows):
            columns = set(rows.prepared.table.data.column_names)
            result = {
                "record": encode_record(rows, index),
                "attribution": encode_attributions(rows, np.array([index]), columns)[0],
                "neighbors": encode_summaries(rows, find_neighbors(rows.prepared.X, index)),
            }
        case {"type": "search", "text": str(text)}:
            indices, texts, match_count = search_rows(rows.prepared, _sanitize_text(text))
            summaries = zip(encode_summaries(rows, indices), texts, strict=True)
            result = {"matches": [summary | {"text": text} for summary, text in summaries], "matchCount": match_count}
        case _:
            raise InputError("The query has an unknown type, a missing parameter, or a row that is out of range.")
    return json.dumps({"result": result, "arrays": pool.serialize_arrays()}).encode()


def _sanitize_text(text: str) -> str:
    """Truncate `text`, and replace the unpaired surrogates that JSON allows and UTF-8 does not."""
    return text[:_MAX_TEXT_LENGTH].encode(errors="replace").decode()


def _parse_pair(name: str, value: object) -> Floats:
    match value:
        case [int(first) | float(first), int(second) | float(second)] if (
            abs(first) < _MAX_COORDINATE and abs(second) < _MAX_COORDINATE
        ):
            return np.array([first, second], dtype=float)
    raise InputError(f"{name} must be a list of two finite numbers.")


def _find_nearest_row(rows: MapRows, position: Floats, radii: Floats) -> int | None:
    """Find the row nearest to `position` within the ellipse `radii`, both in frame coordinates."""
    frame_low, frame_high = rows.view.bounds
    low, high = frame_low + (position + np.outer((-1, 1), radii)) * (frame_high - frame_low)
    bins = bin_points(rows.view.points, low, high, (_HOVER_GRID_SIZE, _HOVER_GRID_SIZE))
    offsets = np.linspace(-1, 1, _HOVER_GRID_SIZE)
    distances = np.where(bins.counts > 0, np.hypot(offsets[:, None], offsets), np.inf)
    return int(bins.representatives.flat[distances.argmin()]) if distances.min() <= 1 else None
