"""The Parquet writer. Numeric text becomes a numeric column wherever the conversion is lossless."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from twk.tables.schema.byte_scan import concatenate_bytes, contains_any_byte
from twk.tables.schema.column_roles import Column
from twk.tables.schema.table import Table, normalize_types
from twk.tables.schema.values import ColumnValues, as_text, has_string_type
from twk.tables.writers.common import ChunkFactory, is_quantity, parse_lossless_numbers

type _CandidateTypes = dict[str, list[pa.DataType]]
"""For each column name, the numeric types that represent every value so far, narrowest first."""


class _SchemaChangedError(Exception):
    """A chunk needs a wider column type than the one already written."""


def write_parquet(open_chunks: ChunkFactory, file: BinaryIO) -> tuple[str, ...]:
    """Write the chunks to `file`. A column of numeric text gets the first of int64, float64 and string that fits."""
    candidate_types: _CandidateTypes = {}
    while True:
        try:
            _write_chunks(open_chunks(), file, candidate_types)
        except _SchemaChangedError:  # A file has one schema, so restart with the wider types.
            file.seek(0)
            file.truncate()
        else:
            return ()


def _write_chunks(chunks: Iterable[Table], file: BinaryIO, candidate_types: _CandidateTypes) -> None:
    writer = None
    try:
        for table in chunks:
            decoded = normalize_types(table.data)
            arrays = [_convert_column(decoded[column.name], column, candidate_types) for column in table.columns]
            data = pa.table(arrays, table.data.column_names)
            writer = writer or parquet.ParquetWriter(file, data.schema, use_dictionary=_select_dictionary_columns(data))
            if data.schema != writer.schema:
                raise _SchemaChangedError
            writer.write_table(data)
    finally:
        if writer is not None:
            writer.close()


def _select_dictionary_columns(data: pa.Table) -> list[str]:
    return [field.name for field in data.schema if not pa.types.is_floating(field.type)]


def _convert_column(values: ColumnValues, column: Column, candidate_types: _CandidateTypes) -> ColumnValues:
    """Cast `values` to the narrowest candidate type that represents them, and remove the candidates that do not."""
    if not (has_string_type(values) and is_quantity(column)):
        return values
    remaining_types = candidate_types.setdefault(column.name, [pa.int64(), pa.float64()])
    if not remaining_types:
        return values
    text = as_text(values)
    numbers = parse_lossless_numbers(text, column)
    if concatenate_bytes(text.filter(np.isnan(numbers))).strip():
        remaining_types.clear()
        return values
    if contains_any_byte(text, f"{column.decimal}eE".encode()) or (numbers % 1 > 0).any():
        remaining_types[:] = [pa.float64()]
    return pa.chunked_array([pa.array(numbers, from_pandas=True)]).cast(remaining_types[0], safe=False)
