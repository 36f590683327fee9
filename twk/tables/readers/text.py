"""Block-wise reader for delimited and fixed-width text. Every value is read as a string, so none is altered."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from twk.errors import InputError
from twk.kernels.arrays import Ints
from twk.tables.detection.footer import find_footer_start
from twk.tables.detection.header import Header
from twk.tables.detection.records import Record, RecordSplitter
from twk.tables.detection.row_filters import REORDERED_COLUMNS_NOTE, drop_non_data_rows, match_column_order
from twk.tables.prefetch import map_with_prefetch
from twk.tables.readers.input_file import InputFile, TableChunk, create_not_seekable_error, is_utf8
from twk.tables.schema.dialect import SPACE_DELIMITER, Dialect
from twk.tables.schema.limits import MAX_LINE_BYTES
from twk.tables.schema.role_rules import Role

_BOUNDARY_BLOCK_BYTES = 2**16
"""Size of the first and last block. They are parsed in Python, because they may contain titles and footnotes."""
_SEARCHED_HEADING_COUNT = 4
"""A block is searched for a reordered header only if it contains this many of the names."""


class _RecordBlock(NamedTuple):
    """The UTF-8 bytes of consecutive, complete records."""

    byte_offset: int
    data: bytes
    first_line_number: int
    progress_fraction: float
    is_last: bool
    column_order: tuple[int, ...] | None = None
    """The field index of each column, below a header that repeats the names in another order."""


@dataclass(frozen=True, eq=False)
class TextReader:
    """Reader for a text file, created by `open_text`.

    Regular blocks are parsed by Arrow. The first and last block, and any block that Arrow rejects or would split
    differently, are parsed by `splitter`.

    Attributes
    ----------
    file : InputFile
        The file to read.
    dialect : Dialect
        The delimiter, header line and encoding.
    splitter : RecordSplitter
        The lenient parser.
    header : Header
        The layout of the first lines.
    field_count : int
        The most common number of fields per line. It exceeds the number of headings if lines end in a delimiter.
    size : int
        Decompressed size in bytes.
    n_rows : int
        Estimated number of rows.
    sheets : tuple of str
        Always empty; present because every reader has it.
    declared_roles : mapping of int to Role
        The roles that the format implies, by column index.
    """

    file: InputFile
    dialect: Dialect
    splitter: RecordSplitter
    header: Header
    field_count: int
    size: int
    n_rows: int
    sheets: tuple[str, ...] = ()
    declared_roles: Mapping[int, Role] = field(default_factory=dict)

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences for users on the lines skipped before the data."""
        return self.header.notes

    @property
    def _encoding(self) -> str:
        return self.dialect.encoding or "utf-8"

    @property
    def _column_count(self) -> int:
        return len(self.header.headings)

    def iter_chunks(self) -> Iterator[TableChunk]:
        """Yield the rows in order, parsing blocks on a thread pool."""
        return map_with_prefetch(self._parse_block, self._iter_record_blocks())

    def iter_chunk_loaders(self) -> Iterator[Callable[[], TableChunk]]:
        """Yield one picklable function per block, which reads that block on any machine.

        Raises
        ------
        InputError
            If the file is compressed or is not UTF-8, since block offsets are then not file offsets.
        """
        if self.file.kind != "text" or not is_utf8(self._encoding):
            raise create_not_seekable_error(self.file.name)
        for block in self._iter_record_blocks():
            yield partial(self._load_block, block._replace(data=b""), len(block.data))

    def _load_block(self, block: _RecordBlock, byte_count: int) -> TableChunk:
        with self.file.open_stream() as stream:
            stream.seek(block.byte_offset)
            return self._parse_block(block._replace(data=stream.read(byte_count)))

    def _iter_record_blocks(self) -> Iterator[_RecordBlock]:
        """Yield the blocks, split wherever a repeated header changes the order of the columns."""
        identity = tuple(range(self._column_count))
        column_order = None
        for block in self._iter_unsplit_blocks():
            start = 0
            line_number = block.first_line_number
            for offset, new_order in self._find_header_lines(block.data):
                if new_order == (column_order or identity):
                    continue
                if offset > start:
                    data = block.data[start:offset]
                    yield _RecordBlock(
                        block.byte_offset + start, data, line_number, block.progress_fraction, False, column_order
                    )
                    line_number += _count_lines(data)
                start = offset
                column_order = None if new_order == identity else new_order
            yield block._replace(
                byte_offset=block.byte_offset + start,
                data=block.data[start:],
                first_line_number=line_number,
                column_order=column_order,
            )

    def _find_header_lines(self, data: bytes) -> Iterator[tuple[int, tuple[int, ...]]]:
        """Yield the offset and the column order of each line that has all column names."""
        names = [heading.strip().encode() for heading in self.header.headings[:_SEARCHED_HEADING_COUNT]]
        if not self.header.numeric_columns or not all(name and name[:1] in data and name in data for name in names):
            return
        for match in self._header_line_pattern.finditer(b"\n" + data):
            fields = self.splitter.split_records(match[1].decode(errors="replace"))[0].fields
            if order := match_column_order(fields, self.header.headings):
                yield match.start(), order

    @cached_property
    def _header_line_pattern(self) -> re.Pattern[bytes]:
        """Matches a line that starts with two column names."""
        name = "|".join(re.escape(heading.strip()) for heading in self.header.headings)
        delimiter = re.escape(self.splitter.delimiter)
        return re.compile(rf'\n([ "]*+(?:{name})[ "]*{delimiter}[ "]*+(?:{name})[^\r\n]*)'.encode())

    def _iter_unsplit_blocks(self) -> Iterator[_RecordBlock]:
        byte_offset = 0
        line_number = 1
        buffer = b""
        for data, progress_fraction in self.file.iter_utf8_blocks(self._encoding):
            buffer += data
            size_limits = (_BOUNDARY_BLOCK_BYTES, len(buffer)) if byte_offset == 0 else (len(buffer),)
            for size_limit in size_limits:
                search_end = max(0, min(size_limit, len(buffer) - _BOUNDARY_BLOCK_BYTES))
                stop = self.splitter.find_last_record_end(buffer, search_end)
                if stop == 0 and len(buffer) > MAX_LINE_BYTES:
                    location = self._format_location(line_number)
                    raise InputError(f"{location} is too long, or has a quote that never ends.")
                if stop:
                    block_data = buffer[:stop]
                    buffer = buffer[stop:]
                    yield _RecordBlock(byte_offset, block_data, line_number, progress_fraction, is_last=False)
                    byte_offset += stop
                    line_number += _count_lines(block_data)
        yield _RecordBlock(byte_offset, buffer, line_number, 1.0, is_last=True)

    def _parse_block(self, block: _RecordBlock) -> TableChunk:
        is_interior = block.byte_offset > 0 and not block.is_last
        if is_interior and block.first_line_number >= self.header.first_data_line:
            data = self._parse_with_arrow(block.data)
            if data is not None:
                return self._filter_regular_rows(block, data)
        return self._parse_with_splitter(block)

    def _filter_regular_rows(self, block: _RecordBlock, data: pa.Table) -> TableChunk:
        data = data.select(block.column_order or range(self._column_count)).rename_columns(self.header.headings)

        @cache
        def get_line_numbers() -> Sequence[int]:
            if _count_lines(block.data) == len(data):
                return range(block.first_line_number, block.first_line_number + len(data))
            # Arrow omits empty lines, and a value may span several.
            records = self._split_block(block)
            return [record.line_number for record in records if len(record.fields) > 1 or any(record.fields)]

        def get_record(index: int) -> Record:
            line_numbers = get_line_numbers()
            line_number = line_numbers[min(index, len(line_numbers) - 1)]
            return Record(line_number, [values[index].as_py() for values in data.columns])

        filtered = drop_non_data_rows(self.file.name, data, self.header, get_record, is_whole_table=False)
        return TableChunk(filtered.data, block.progress_fraction, filtered.notes + _describe_column_order(block))

    def _split_block(self, block: _RecordBlock) -> list[Record]:
        records = self.splitter.split_records(self._decode_block(block), block.first_line_number)
        records = [record for record in records if record.line_number >= self.header.first_data_line]
        if order := block.column_order:
            return [
                Record(record.line_number, [*map(record.get_field, order), *record.fields[len(order) :]])
                for record in records
            ]
        return records

    def _parse_with_arrow(self, block_data: bytes) -> pa.Table | None:
        """Fast path. Return None unless the quoting is standard and every line has `field_count` fields."""
        has_quotes = b'"' in block_data
        if self.field_count < self._column_count or (has_quotes and not self.splitter.has_standard_quoting(block_data)):
            return None
        try:
            if self.splitter.delimiter == SPACE_DELIMITER:
                return None if has_quotes else _split_on_whitespace(block_data, self._column_count)
            names = [str(index) for index in range(self.field_count)]
            data = csv.read_csv(
                pa.BufferReader(block_data),
                csv.ReadOptions(use_threads=False, block_size=len(block_data) + 1, column_names=names),
                csv.ParseOptions(delimiter=self.splitter.delimiter, newlines_in_values=has_quotes),
                csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=not block_data.isascii()),
            )
        except pa.ArrowInvalid:
            return None
        extra_columns = data.columns[self._column_count :]
        if any(pc.max(pc.binary_length(values)).as_py() for values in extra_columns):
            return None
        return data.select(range(self._column_count))

    def _parse_with_splitter(self, block: _RecordBlock) -> TableChunk:
        records = self._split_block(block)
        is_first = block.byte_offset == 0
        footer_notes: tuple[str, ...] = ()
        if block.is_last:
            footer_start, footer_notes = find_footer_start(records, self.header, 0 if is_first else self.n_rows)
            records = records[:footer_start]
        column_count = self._column_count
        rows = [
            fields if len(fields) == column_count else (fields + [""] * column_count)[:column_count]
            for _, fields in records
        ]
        columns = zip(*rows, strict=True) if rows else [()] * column_count
        data = pa.table([pa.array(column, pa.string()) for column in columns], self.header.headings)
        filtered = drop_non_data_rows(
            self.file.name, data, self.header, records.__getitem__, is_first and block.is_last
        )
        self._check_long_records(records, filtered.dropped_indices)
        notes = filtered.notes + self._describe_short_records(records, filtered.dropped_indices) + footer_notes
        return TableChunk(filtered.data, block.progress_fraction, notes + _describe_column_order(block))

    def _decode_block(self, block: _RecordBlock) -> str:
        try:
            return block.data.decode("utf-8" if block.byte_offset else "utf-8-sig")
        except UnicodeDecodeError as error:
            location = self._format_location(block.first_line_number + block.data.count(b"\n", 0, error.start))
            raise InputError(f"{location} is not UTF-8 text; choose another encoding (--encoding).") from None

    def _check_long_records(self, records: Sequence[Record], dropped_indices: Ints) -> None:
        """Raise `InputError` if a value beyond the last column would be lost without a note."""
        column_count = self._column_count
        for index, (line_number, fields) in enumerate(records):
            if len(fields) <= column_count or not "".join(fields[column_count:]).strip():
                continue
            if index not in dropped_indices or not "".join(fields[:column_count]).strip():
                reference = "the header has" if self.header.line_number else "the others have"
                location = self._format_location(line_number)
                raise InputError(f"{location} has {len(fields)} fields, but {reference} {column_count}.")

    def _describe_short_records(self, records: Sequence[Record], dropped_indices: Ints) -> tuple[str, ...]:
        """Report the first retained record that ends before the last named column."""
        named_indices = [index for index, heading in enumerate(self.header.headings) if heading.strip()]
        min_field_count = named_indices[-1] + 1 if named_indices else self._column_count
        short_indices = [index for index, record in enumerate(records) if len(record.fields) < min_field_count]
        retained_indices = np.setdiff1d(short_indices, dropped_indices)
        if not len(retained_indices):
            return ()
        line_number = records[int(retained_indices[0])].line_number
        return (f"Some lines have too few fields, whose last values count as missing; see line {line_number:,}.",)

    def _format_location(self, line_number: int) -> str:
        return f"Line {line_number:,} of {self.file.name}"


def _describe_column_order(block: _RecordBlock) -> tuple[str, ...]:
    return (REORDERED_COLUMNS_NOTE,) if block.column_order else ()


def _split_on_whitespace(block_data: bytes, column_count: int) -> pa.Table | None:
    """Return None unless every non-blank line has `column_count` tokens."""
    text = pa.array([block_data]).cast(pa.string())
    lines = pc.ascii_trim_whitespace(pc.split_pattern(text, "\n").flatten())
    tokens = pc.ascii_split_whitespace(lines.filter(pc.not_equal(lines, "")))
    if (pc.list_value_length(tokens).to_numpy() != column_count).any():
        return None
    return pa.table([pc.list_element(tokens, index) for index in range(column_count)], [""] * column_count)


def _count_lines(data: bytes) -> int:
    return _count_character(data, "\n") or _count_character(data, "\r")


def _count_character(data: bytes, character: str) -> int:
    """Ten times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))
