"""The .xlsx writer. Strings are always written as text values, never as formulas or links."""

import datetime
import io
import math
import tempfile
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
lazy import xlsxwriter

from twk.errors import InputError
from twk.tables.schema.column_roles import Column, Role
from twk.tables.schema.number_formats import NumberFormat, get_number_format, parse_duration
from twk.tables.schema.number_parsing import parse_numbers
from twk.tables.schema.table import Table, normalize_types
from twk.tables.schema.values import ColumnValues, as_text, has_numeric_type
from twk.tables.writers.common import ChunkFactory, is_quantity, iter_batches, parse_lossless_numbers

_TEMPORAL_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.time: "hh:mm:ss"}
_EXCEL_DATE_RANGE = (datetime.date(1900, 1, 1), datetime.date.max)

# Column widths, in characters.
_MIN_COLUMN_WIDTH = 10
_MIN_DATE_COLUMN_WIDTH = 20
_MAX_COLUMN_WIDTH = 40
_HEADING_PADDING = 2


def write_workbook(open_chunks: ChunkFactory, file: BinaryIO) -> tuple[str, ...]:
    """Write the chunks to `file` as a workbook with one sheet."""
    buffer = io.BytesIO()  # xlsxwriter writes to it once more after a failure, so it must stay open.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
        workbook = xlsxwriter.Workbook(
            buffer, {"constant_memory": True, "use_zip64": True, "tmpdir": temporary_directory}
        )
        _write_sheet(workbook, list(open_chunks()))
        try:
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            os_error = error.args[0]
            # Finalize xlsxwriter's abandoned ZipFile now. The garbage collector might close `buffer` before it.
            traceback.clear_frames(os_error.__traceback__)
            raise os_error from None
    file.write(buffer.getbuffer())
    return ()


def _write_sheet(workbook: Any, tables: list[Table]) -> None:
    sheet = workbook.add_worksheet("clusters")
    sheet.freeze_panes(1, 0)
    header_format = workbook.add_format({"bold": True})
    for column_index, column in enumerate(tables[0].columns):
        min_width = _MIN_DATE_COLUMN_WIDTH if column.role is Role.DATE else _MIN_COLUMN_WIDTH
        width = min(_MAX_COLUMN_WIDTH, max(min_width, len(column.heading) + _HEADING_PADDING))
        number_format = get_number_format(tables[0].data.field(column.name))
        column_format = number_format and workbook.add_format({"num_format": number_format.code})
        sheet.set_column(column_index, column_index, width, column_format)
        _write_string(sheet, 0, column_index, column.heading, header_format)
    writers: dict[type, Callable[..., Any]] = {
        value_type: partial(sheet.write_datetime, cell_format=workbook.add_format({"num_format": number_format}))
        for value_type, number_format in _TEMPORAL_FORMATS.items()
    }
    writers |= {str: partial(_write_string, sheet), float: sheet.write_number, bool: sheet.write_boolean}
    for row_index, values in enumerate(_iter_rows(tables), 1):
        for column_index, value in enumerate(values):
            if value is None or value == "":
                continue
            error_code = writers[type(value)](row_index, column_index, value)
            if error_code:
                raise InputError(f"Row {row_index:,} has a cell too long for a workbook; save as .csv or .parquet.")


def _iter_rows(tables: list[Table]) -> Iterator[tuple[Any, ...]]:
    for table in tables:
        for batch in iter_batches(table):
            decoded = normalize_types(batch.data)
            columns = [
                _to_cell_values(decoded[column.name], column, get_number_format(table.data.field(column.name)))
                for column in batch.columns
            ]
            yield from zip(*columns, strict=True)


def _write_string(sheet: Any, row_index: int, column_index: int, text: str, *cell_format: Any) -> int:
    if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would write it unescaped, as rich-text XML.
        return sheet.write_rich_string(row_index, column_index, text[:1], text[1:2], text[2:], *cell_format)
    return sheet.write_string(row_index, column_index, text, *cell_format)


def _to_cell_values(values: ColumnValues, column: Column, number_format: NumberFormat | None) -> list[Any]:
    """Convert to numbers, dates and booleans where a workbook stores them losslessly, and otherwise to strings."""
    value_type = values.type
    if pa.types.is_boolean(value_type):
        return values.to_pylist()
    text = as_text(values).to_pylist()
    if (
        pa.types.is_date(value_type)
        or pa.types.is_time(value_type)
        or (pa.types.is_timestamp(value_type) and value_type.tz is None)
    ):
        if pa.types.is_timestamp(value_type):
            values = values.cast(pa.timestamp("us"), safe=False)
        if not pa.types.is_time(value_type):
            first_day, last_day = (pa.scalar(day) for day in _EXCEL_DATE_RANGE)
            days = values.cast(pa.date32(), safe=False)
            values = pc.if_else(pc.and_(pc.greater_equal(days, first_day), pc.less_equal(days, last_day)), values, None)
        return [string if value is None else value for value, string in zip(values.to_pylist(), text, strict=True)]
    if number_format and number_format.is_duration:
        return list(map(parse_duration, text))
    if number_format and not number_format.is_padded:
        numbers = parse_numbers(values)
    elif has_numeric_type(values) or is_quantity(column):
        numbers = parse_lossless_numbers(as_text(values), column)
    else:
        return text
    return [string if math.isnan(number) else number for number, string in zip(numbers.tolist(), text, strict=True)]
