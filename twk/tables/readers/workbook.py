"""Reader for one worksheet of an .xlsx, .xls or .ods workbook."""

import datetime
import re
import zipfile
from collections.abc import Sequence
from typing import IO, Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from twk.errors import InputError
from twk.tables.detection.footer import find_footer_start
from twk.tables.detection.header import Header, find_header
from twk.tables.detection.records import Record
from twk.tables.detection.row_filters import REORDERED_COLUMNS_NOTE, drop_non_data_rows, match_column_order
from twk.tables.readers.cell_formats import parse_column_letters, read_column_formats
from twk.tables.readers.input_file import BLOCK_BYTES, InputFile, LoadedReader, TableChunk
from twk.tables.schema.dialect import Dialect
from twk.tables.schema.limits import GIB, MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS
from twk.tables.schema.number_formats import FORMAT_KEY, NumberFormat
from twk.tables.schema.role_rules import Role
from twk.tables.schema.table import format_names

_BOUNDARY_ROWS = 300
"""Rows searched for the header at the start of a sheet, and for the footer at its end."""
_MIN_DATA_ROWS = 5
"""A sheet with fewer rows is treated as a cover sheet, if another sheet has more."""
_EXACT_INTEGER_LIMIT = 2**53
"""float64 represents every integer below this magnitude."""

type _SheetRows = list[list[Any]]


def open_workbook(file: InputFile, dialect_overrides: Dialect) -> LoadedReader:
    """Load one worksheet and detect its header and footer.

    Parameters
    ----------
    file : InputFile
        The workbook.
    dialect_overrides : Dialect
        Its `sheet` and `header` override detection. The default sheet is the first with a numeric table.

    Returns
    -------
    LoadedReader
        The loaded sheet.

    Raises
    ------
    InputError
        If the workbook is corrupt, encrypted, empty or too large, or has no such sheet.
    """
    with file.open_stream() as stream:
        try:
            _check_workbook_size(file.name, stream)
            stream.seek(0)
            workbook = CalamineWorkbook.from_filelike(stream)
            metadata = sorted(workbook.sheets_metadata, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
            sheet_names = tuple(sheet.name for sheet in metadata if sheet.typ == SheetTypeEnum.WorkSheet)
            sheet_name, rows = _select_sheet(
                file.name, workbook, sheet_names, dialect_overrides.sheet, dialect_overrides.header
            )
            header = _find_sheet_header(file.name, rows, dialect_overrides.header)
            format_codes = read_column_formats(stream, sheet_name, header.first_data_line)
        except InputError:
            raise
        except (CalamineError, ValueError, RuntimeError, KeyError, SyntaxError) as error:  # From ZIP and XML parsers.
            raise InputError(f"{file.name} is damaged, has a password, or is not a workbook.") from error
    formats = {index: style for index, code in format_codes.items() if (style := NumberFormat(code)).is_rendered}
    notes = header.notes
    other_names = [name for name in sheet_names if name != sheet_name]
    if other_names and dialect_overrides.sheet is None:
        notes = (f"The sheet “{sheet_name}” was read; the workbook also has {format_names(other_names)}.", *notes)
    dialect = Dialect(header=header.line_number, sheet=sheet_name)
    declared_roles = {index: Role.ID for index, number_format in formats.items() if number_format.is_padded}
    return LoadedReader(
        file, dialect, _build_chunk(file.name, rows, header, formats), sheet_names, notes, declared_roles
    )


def _select_sheet(
    file_name: str,
    workbook: CalamineWorkbook,
    sheet_names: Sequence[str],
    sheet_override: str | None,
    header_override: int | None,
) -> tuple[str, _SheetRows]:
    """Return the name and rows of the requested sheet, or else of the first sheet with a numeric table."""
    if sheet_override is not None:
        sheet_names = [_resolve_sheet_name(file_name, sheet_names, sheet_override)]
    best_sheet = None
    best_row_count = -1
    for sheet_name in sheet_names:
        sheet = workbook.get_sheet_by_name(sheet_name, load_merged_cells=False)
        rows: _SheetRows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        del sheet  # Release calamine's copy of the cells before the next sheet is loaded.
        if not any(map(_has_values, rows)):
            continue
        header = _find_sheet_header(file_name, rows, header_override if len(sheet_names) == 1 else None)
        row_count = len(rows[header.first_data_line - 1 :]) if header.numeric_columns else 0
        if row_count > best_row_count:
            best_sheet = (sheet_name, rows)
            best_row_count = row_count
        if row_count >= _MIN_DATA_ROWS:
            break
    if best_sheet is None:
        subject = file_name if sheet_override is None else f"The sheet “{sheet_override}” of {file_name}"
        raise InputError(f"{subject} is empty.")
    return best_sheet


def _resolve_sheet_name(file_name: str, sheet_names: Sequence[str], name_or_number: str) -> str:
    name_by_key = {str(number): name for number, name in enumerate(sheet_names, 1)}
    name_by_key |= {name.casefold(): name for name in sheet_names}
    if name_or_number.casefold() not in name_by_key:
        raise InputError(f"{file_name} has no sheet called “{name_or_number}”; it has {format_names(sheet_names)}.")
    return name_by_key[name_or_number.casefold()]


def _has_values(row: list[Any]) -> bool:
    return any(value != "" for value in row)


def _find_sheet_header(file_name: str, rows: _SheetRows, header_override: int | None) -> Header:
    start = next(index for index, row in enumerate(rows) if _has_values(row))
    stop = max(start, header_override or 0) + _BOUNDARY_ROWS
    return find_header(file_name, _build_records(rows, start, stop), header_override)


def _build_records(rows: _SheetRows, start: int, stop: int) -> list[Record]:
    return [
        Record(line_number, [_format_value(value) for value in row])
        for line_number, row in enumerate(rows[start:stop], start + 1)
    ]


def _build_chunk(file_name: str, rows: _SheetRows, header: Header, formats: dict[int, NumberFormat]) -> TableChunk:
    data_start = min(header.first_data_line - 1, len(rows))
    is_reordered = _restore_column_order(rows, data_start, header.headings)
    tail_start = max(data_start, len(rows) - _BOUNDARY_ROWS)
    estimated_row_count = len(rows) - data_start if tail_start > data_start else 0
    footer_offset, notes = find_footer_start(_build_records(rows, tail_start, len(rows)), header, estimated_row_count)
    data_rows = rows[data_start : tail_start + footer_offset]

    def build_table(selected_rows: _SheetRows) -> pa.Table:
        indices = range(len(header.headings))
        arrays = [_build_array([row[index] for row in selected_rows], formats.get(index)) for index in indices]
        fields = [
            pa.field(heading, array.type, metadata={FORMAT_KEY: formats[index].code} if index in formats else None)
            for index, (heading, array) in enumerate(zip(header.headings, arrays, strict=True))
        ]
        return pa.table(arrays, schema=pa.schema(fields))

    def get_record(index: int) -> Record:
        return _build_records(rows, data_start + index, data_start + index + 1)[0]

    filtered = drop_non_data_rows(file_name, build_table(data_rows), header, get_record, is_whole_table=True)
    return TableChunk(filtered.data, 1.0, filtered.notes + notes + (REORDERED_COLUMNS_NOTE,) * is_reordered)


def _restore_column_order(rows: _SheetRows, data_start: int, headings: Sequence[str]) -> bool:
    """Reorder, in place, the rows below a header that repeats `headings` in another order. Return whether any was."""
    names = set(headings)
    identity = order = tuple(range(len(headings)))
    is_reordered = False
    for row in rows[data_start:]:
        if isinstance(row[0], str) and row[0] in names:
            order = match_column_order(row, headings) or order
        if order != identity:
            row[: len(order)] = [row[index] for index in order]
            is_reordered = True
    return is_reordered


def _build_array(values: list[Any], number_format: NumberFormat | None) -> pa.Array:
    """Build a typed array if the non-empty values have one type and no rendered format, else a string array."""
    if number_format:
        formatted_types = (datetime.timedelta,) if number_format.is_duration else (int, float)
        values = [number_format.format_value(value) if type(value) in formatted_types else value for value in values]
    nullable_values = [None if value == "" else value for value in values]
    types = set(map(type, nullable_values)) - {type(None)}
    if types and types <= {int, float}:
        are_integers = all(
            value is None or (value % 1 == 0 and abs(value) < _EXACT_INTEGER_LIMIT) for value in nullable_values
        )
        return pa.array(nullable_values, pa.float64()).cast(pa.int64() if are_integers else pa.float64())
    if types == {datetime.date, datetime.datetime}:  # calamine returns a date for midnight.
        return pa.array([_to_datetime(value) if type(value) is datetime.date else value for value in nullable_values])
    if types in ({bool}, {datetime.date}, {datetime.datetime}, {datetime.time}):
        return pa.array(nullable_values)
    return pa.array(values if types == {str} else [_format_value(value) for value in values], pa.string())


def _to_datetime(date: datetime.date) -> datetime.datetime:
    return datetime.datetime.combine(date, datetime.time())


def _format_value(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return value.value if isinstance(value, CellError) else str(value)


def _check_workbook_size(file_name: str, stream: IO[bytes]) -> None:
    """Check the limits before calamine decompresses everything and allocates every cell up to the last used one."""
    if not zipfile.is_zipfile(stream):
        return
    archive = zipfile.ZipFile(stream)
    if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
        raise InputError(
            f"{file_name} unpacks to more than {MAX_WORKBOOK_BYTES / GIB:g} GB; save it as CSV or Parquet."
        )
    for member_name in archive.namelist():
        is_worksheet = re.search(r"worksheets/[^/]+\.xml$", member_name)
        if is_worksheet and _count_spanned_cells(archive.open(member_name)) > MAX_WORKBOOK_CELLS:
            raise InputError(
                f"A sheet of {file_name} spans more than {MAX_WORKBOOK_CELLS:,} cells, which is the limit."
            )


def _count_spanned_cells(sheet_xml: IO[bytes]) -> int:
    """Count the cells from A1 to the last used row and column."""
    n_rows = 1
    n_columns = 1  # Columns A to Z count as one, because 26 columns cannot exceed the limit.
    while block := sheet_xml.read(BLOCK_BYTES):
        for letters in set(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>', block)):
            n_columns = max(n_columns, parse_column_letters(letters))
        if last_cell := re.match(rb'(?s).*<c r="[A-Z]+(\d+)"[^>/]*>', block):
            n_rows = max(n_rows, int(last_cell[1]))
    return n_rows * n_columns
