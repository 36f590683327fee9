"""Detection of a text file's dialect from its first lines."""

import codecs
import re
from collections import Counter
from dataclasses import replace

from twk.errors import InputError
from twk.tables.detection.delimiter import detect_delimiter
from twk.tables.detection.encoding import detect_encoding
from twk.tables.detection.header import find_header
from twk.tables.detection.records import Record, create_splitter
from twk.tables.readers.arff import ARFF_START, open_arff
from twk.tables.readers.input_file import InputFile, LoadedReader
from twk.tables.readers.text import TextReader
from twk.tables.schema.dialect import SPACE_DELIMITER, Dialect, validate_delimiter
from twk.tables.schema.limits import MAX_LINE_BYTES, check_byte_count, check_shape
from twk.tables.schema.role_rules import Role

_HEAD_BYTES = 2**16
_MIN_HEAD_LINES = 30
"""Lines read after the header line, even if they exceed `_HEAD_BYTES`."""
_MAX_HEAD_LINES = 2**20

_BINARY_SAMPLE_LENGTH = 4096
_ALLOWED_CONTROL_COUNT = 2
_MIN_CHARACTERS_PER_CONTROL = 10
"""Content with more control characters than both this ratio and `_ALLOWED_CONTROL_COUNT` allow is binary."""

_SEP_DIRECTIVE = re.compile(r'"?sep=([ -~\t])"?[,;\t]*[\r\n]', re.IGNORECASE)
"""Excel's declaration of the delimiter on the first line."""
_MARKUP_START = re.compile(r"\s*+<(?:!doctype|html|table|\?xml|svg)", re.IGNORECASE)
_JSON_START = re.compile(r'\s*+(?:\[?\s*\{\s*"|\[\s*\[)')


def open_text(file: InputFile, dialect_overrides: Dialect) -> TextReader | LoadedReader:
    """Detect the encoding, delimiter and header of a text file.

    Parameters
    ----------
    file : InputFile
        Text, optionally compressed.
    dialect_overrides : Dialect
        Format options that override detection.

    Returns
    -------
    TextReader or LoadedReader
        The reader for the detected dialect, or the loaded rows of an ARFF file.

    Raises
    ------
    InputError
        If the file is empty, is not a table, or exceeds a size limit.
    """
    size = file.measure_decompressed_size()
    encoding = dialect_overrides.encoding
    encoding_notes: tuple[str, ...] = ()
    if not encoding:
        encoding, encoding_notes = detect_encoding(file.name, (block for block, _ in file.iter_blocks()))
    head = _read_head(file, encoding, dialect_overrides.header or 0)
    _check_tabular_content(file.name, head)
    if ARFF_START.match(head):
        check_byte_count(file.name, size)
        arff_reader = open_arff(file, encoding)
        return replace(arff_reader, notes=encoding_notes + arff_reader.notes)

    delimiter = dialect_overrides.delimiter
    if directive := _SEP_DIRECTIVE.match(head):
        head = head[directive.end() - 1 :]  # Keep the line break, so that line numbers do not change.
        delimiter = delimiter or directive[1]
    delimiter = delimiter or detect_delimiter(_skip_to_line(head, dialect_overrides.header or 1))
    validate_delimiter(delimiter)
    splitter = create_splitter(head, delimiter)
    records = splitter.split_records(head)
    check_shape(file.name, 0, max((len(fields) for _, fields in records), default=0))

    header = find_header(file.name, records, dialect_overrides.header)
    data_records = [record for record in records if record.line_number >= header.first_data_line and any(record.fields)]
    field_count = len(header.headings)
    if data_records:
        field_count = Counter(len(fields) for _, fields in data_records).most_common(1)[0][0]
    headings = _align_headings(header.headings, data_records, field_count)
    has_row_names = len(headings) > len(header.headings)
    header = replace(header, headings=headings)
    if delimiter == SPACE_DELIMITER and len(header.headings) != field_count and dialect_overrides.header is None:
        # The line is a title, or has names that contain spaces and cannot be separated.
        header = find_header(file.name, records, header_override=0)
    if dialect_overrides.delimiter is None and _are_whole_lines_quoted(header.headings, data_records):
        raise InputError(f"Each line of {file.name} is in one pair of quotes; remove them, so that it has columns.")

    header = replace(header, notes=encoding_notes + header.notes)
    dialect = Dialect(delimiter=delimiter, header=header.line_number, encoding=encoding)
    declared_roles = {0: Role.ID} if has_row_names and header.line_number else {}
    estimated_row_count = size * len(records) // len(head)
    return TextReader(
        file, dialect, splitter, header, field_count, size, estimated_row_count, declared_roles=declared_roles
    )


def _read_head(file: InputFile, encoding: str, header_line: int) -> str:
    """Read the complete lines in the first `_HEAD_BYTES`, and at least `_MIN_HEAD_LINES` after `header_line`."""
    line_count = header_line + _MIN_HEAD_LINES
    data = b""
    for block, _ in file.iter_utf8_blocks(encoding):
        data += block
        if len(data) > MAX_LINE_BYTES:
            break
        if len(data) > _HEAD_BYTES and any(data.count(terminator) > line_count for terminator in b"\n\r"):
            break
    lines_match = re.match(rb"(?:[^\r\n]*+(?:\r\n|\r|\n|\Z)){,%d}" % min(line_count, _MAX_HEAD_LINES), data)
    assert lines_match is not None
    if lines_match.end() > MAX_LINE_BYTES:
        raise InputError(f"{file.name} is not a table: its lines are too long.")
    if len(data) > _HEAD_BYTES:
        data = data[: max(lines_match.end(), data.rfind(b"\n", 0, _HEAD_BYTES) + 1)]
    return data.removeprefix(codecs.BOM_UTF8).decode(errors="replace")


def _check_tabular_content(file_name: str, head: str) -> None:
    sample = head[:_BINARY_SAMPLE_LENGTH]
    control_count = len(re.findall(r"[\0-\x08]", sample))
    if control_count > max(_ALLOWED_CONTROL_COUNT, len(sample) / _MIN_CHARACTERS_PER_CONTROL):
        raise InputError(f"{file_name} is not a table: it holds a picture or other binary data.")
    for pattern, format_name in ((_MARKUP_START, "HTML or XML"), (_JSON_START, "JSON")):
        if pattern.match(head):
            raise InputError(f"{file_name} holds {format_name}; save it as CSV or .xlsx first.")


def _skip_to_line(text: str, line_number: int) -> str:
    if line_number == 1:
        return text
    return re.split(r"\r\n|\r|\n", text, maxsplit=min(line_number - 1, len(text)))[-1]


def _are_whole_lines_quoted(headings: tuple[str, ...], data_records: list[Record]) -> bool:
    """Detect a CSV file that a spreadsheet opened with the wrong delimiter and saved as one column."""
    if len(headings) != 1:
        return False
    comma_count = len(re.findall(r",\S", headings[0]))
    return comma_count > 0 and all(fields[0].count(",") >= comma_count for _, fields in data_records)


def _align_headings(headings: tuple[str, ...], data_records: list[Record], field_count: int) -> tuple[str, ...]:
    """Correct for a trailing delimiter, a comment marker or an unnamed index column in the header line."""
    if len(headings) == field_count + 1:
        if not headings[-1].strip():
            return headings[:-1]
        if headings[0] == "#":
            return headings[1:]
    if re.fullmatch(r"# \S+", headings[0]):  # NumPy writes the header as a comment.
        return (headings[0].removeprefix("# "), *headings[1:])
    if len(headings) == field_count - 1:  # R omits the row names' heading.
        rows = [fields for _, fields in data_records if len(fields) == field_count]
        is_first_column_unique = len({fields[0] for fields in rows}) == len(rows)
        is_last_column_populated = sum(bool(fields[-1].strip()) for fields in rows) > len(rows) / 2
        are_row_names = all(re.fullmatch(r"\d+|.*[^\W\d].*", fields[0].strip()) for fields in rows)
        if is_first_column_unique and is_last_column_populated and are_row_names:
            return ("", *headings)
    return headings
