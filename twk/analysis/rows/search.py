"""Search for rows by ID, text or row number."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from twk.analysis.rows.records import read_values
from twk.kernels.arrays import Ints
from twk.tables import PreparedData
from twk.tables.schema.role_rules import Role
from twk.tables.schema.values import as_text

MAX_MATCHES = 20
_MAX_ROW_NUMBER_DIGITS = 12
_NO_MATCH, _SUBSTRING_MATCH, _ROW_NUMBER_MATCH, _EXACT_MATCH = range(4)


class SearchResult(NamedTuple):
    """The best `MAX_MATCHES` rows of `X`, the value that matched in each, and the number of all matching rows."""

    indices: Ints
    texts: list[str]
    match_count: int


def list_search_columns(prepared: PreparedData, columns: Collection[str]) -> list[str]:
    """Return the columns among `columns` that are searched: IDs, and all that are not numeric."""
    candidates = (column for column in prepared.table.columns if column.name in columns)
    return [
        column.name
        for column in candidates
        if column.role == Role.ID or not (column.is_numeric or column.role in (Role.VECTOR, Role.EMPTY))
    ]


def search_rows(prepared: PreparedData, text: str) -> SearchResult:
    """Find the rows that contain `text`, ignoring case, or whose row number it is. Exact matches come first."""
    query = text.strip()
    table = prepared.table
    columns = list_search_columns(prepared, set(table.data.column_names)) if query else []
    ranks = np.zeros(table.n_rows, np.int8)
    digits = query.lower().removeprefix("row").strip().replace(",", "")
    if digits.isdecimal() and len(digits) <= _MAX_ROW_NUMBER_DIGITS and 1 <= int(digits) <= table.n_rows:
        ranks[int(digits) - 1] = _ROW_NUMBER_MATCH
    for column in columns:
        values = as_text(table.data[column])
        is_match = pc.match_substring(values, query, ignore_case=True)
        is_exact = pc.equal(pc.utf8_length(pc.utf8_trim_whitespace(values.filter(is_match))), len(query))
        matches = np.flatnonzero(is_match.to_numpy())
        ranks[matches] = np.maximum(ranks[matches], np.where(is_exact.to_numpy(), _EXACT_MATCH, _SUBSTRING_MATCH))

    ranks = ranks[prepared.rows]
    matches = np.flatnonzero(ranks != _NO_MATCH)
    indices = matches[np.argsort(-ranks[matches], kind="stable")[:MAX_MATCHES]]
    values_by_column = [read_values(prepared, column, indices) for column in columns]
    texts = [
        min((value for value in values if query.casefold() in value.casefold()), key=len, default="")
        for _, *values in zip(indices, *values_by_column, strict=True)
    ]
    return SearchResult(indices, texts, len(matches))
