"""Splitting of delimited and fixed-width text into records."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from twk.kernels.arrays import Ints
from twk.tables.schema.dialect import SPACE_DELIMITER
from twk.tables.schema.number_parsing import is_number_text

_LINE = re.compile(r"([^\r\n]*)(?:\r\r\n|\r\n|\r|\n|\Z)")
_QUOTED_FIELD = r'"((?:[^"]++|"")*+)"'
_CONTENT_CHARACTER = re.compile(r"[^-=+:|,;_`\s\0\x1a]")
"""Absent from blank lines and horizontal rules."""
_NUMERIC_ROW_WEIGHT = 10
"""Lets the rows that contain numbers outweigh a long preamble."""
_TRIM_DIVISOR = 10
"""The first and last tenth of the lines may be titles or footnotes, so they do not define column spans."""


class Record(NamedTuple):
    """One row of a file.

    Attributes
    ----------
    line_number : int
        1-based number of the line on which the record starts.
    fields : list of str
        The unquoted field values.
    """

    line_number: int
    fields: list[str]

    @property
    def non_blank_fields(self) -> list[str]:
        """The stripped fields that are not empty."""
        return [field.strip() for field in self.fields if field.strip()]

    @property
    def has_content(self) -> bool:
        """Whether the record is neither blank nor a horizontal rule."""
        return any(map(_CONTENT_CHARACTER.search, self.fields))

    @property
    def next_line_number(self) -> int:
        """The number of the line after the record, whose values may contain line breaks."""
        return self.line_number + 1 + sum(field.count("\n") for field in self.fields)

    def get_field(self, index: int) -> str:
        """Return the field at `index`, or the empty string if the record is too short."""
        return self.fields[index] if index < len(self.fields) else ""


@dataclass(frozen=True)
class RecordSplitter:
    """A lenient parser for delimited and fixed-width text.

    Quotes are special only around a whole field. An unmatched quote is literal text, so it cannot consume the
    following lines.

    Parameters
    ----------
    delimiter : str
        The field delimiter.
    column_spans : tuple of (int, int), default=()
        Start and end offset of each column of fixed-width text.
    """

    delimiter: str
    column_spans: tuple[tuple[int, int], ...] = ()

    def split_records(self, text: str, first_line_number: int = 1) -> list[Record]:
        """Split `text` into records, numbering its lines from `first_line_number`."""
        records = []
        start = 0
        line_number = first_line_number
        while start < len(text):
            line_match = _LINE.match(text, start)
            assert line_match is not None
            line_count = 1
            if '"' in line_match[1]:
                fields, stop = self._split_quoted_record(text, start)
                if stop > line_match.end():
                    line_count = len(_LINE.findall(text, start, stop)) - 1
            else:
                fields = self._split_unquoted_line(line_match[1])
                stop = line_match.end()
            records.append(Record(line_number, fields))
            start = stop
            line_number += line_count
        return records

    def find_last_record_end(self, block: bytes, end: int) -> int:
        """Return the offset just past the last complete record in ``block[:end]``, or 0 if there is none."""
        if block.find(b'"', 0, end) >= 0:
            block = block[:end]
            quote_offsets = _find_quote_offsets(block)
            if not self._are_quotes_at_field_boundaries(block, quote_offsets):
                matches = self._quoted_span_pattern.finditer(block)
                quote_offsets = np.array([offset for match in matches for offset in match.span()])
                quote_offsets[1::2] -= 1
            # A line break after an odd number of quotes is inside a field: retry before the opening quote.
            while end := _find_last_line_end(block, end):
                quote_count = int(np.searchsorted(quote_offsets, end))
                if quote_count % 2 == 0:
                    break
                end = int(quote_offsets[quote_count - 1])
        return _find_last_line_end(block, end)

    def has_standard_quoting(self, block: bytes) -> bool:
        """Return whether any CSV parser would split `block` as `split_records` does."""
        quote_offsets = _find_quote_offsets(block)
        return len(quote_offsets) % 2 == 0 and self._are_quotes_at_field_boundaries(block, quote_offsets)

    def _are_quotes_at_field_boundaries(self, block: bytes, quote_offsets: Ints) -> bool:
        is_boundary = np.zeros(256, bool)
        is_boundary[list(f'{self.delimiter}"\r\n'.encode())] = True
        padded = np.frombuffer(b"\n" + block + b"\n", np.uint8)
        bytes_before_opening = padded[quote_offsets[::2]]
        bytes_after_closing = padded[quote_offsets[1::2] + 2]
        return bool(is_boundary[bytes_before_opening].all() and is_boundary[bytes_after_closing].all())

    @cached_property
    def _quoted_span_pattern(self) -> re.Pattern[bytes]:
        """Matches a quoted field, including one that is still open at the end of the block."""
        boundary = re.escape(self.delimiter) + r"\r\n"
        return re.compile(rf'(?<![^{boundary}]) *+"(?:[^"]++|"")*+(?:" *(?![^{boundary}])|\Z)'.encode())

    @cached_property
    def _field_pattern(self) -> re.Pattern[str]:
        """Matches one field. Its groups are the quoted value, the unquoted value and the line terminator."""
        if self.delimiter == SPACE_DELIMITER:
            return re.compile(rf"[ \t]*(?:{_QUOTED_FIELD}(?!\S)|([^ \t\r\n]*))(?:[ \t]*(\r*\n|\r|\Z)|[ \t])")
        delimiter = re.escape(self.delimiter)
        return re.compile(rf"(?: *+{_QUOTED_FIELD} *+|([^{delimiter}\r\n]*))(?:(\r?\r?\n|\r|\Z)|{delimiter})")

    def _split_quoted_record(self, text: str, start: int) -> tuple[list[str], int]:
        fields = []
        for match in self._field_pattern.finditer(text, start):
            quoted, unquoted, terminator = match.groups()
            fields.append(unquoted if quoted is None else quoted.replace('""', '"'))
            if terminator is not None:
                break
        return fields, match.end()

    def _split_unquoted_line(self, line: str) -> list[str]:
        if self.delimiter != SPACE_DELIMITER:
            return line.split(self.delimiter)
        tokens = re.findall(r"[^ \t]+", line)
        has_one_token_per_column = len(tokens) == len(self.column_spans)
        if not self.column_spans or (has_one_token_per_column and len(set(map(is_number_text, tokens))) == 1):
            return tokens
        # A value may contain a space or be missing, so split by offset.
        right_aligned_offsets = [end for _, end in self.column_spans[:-1]]
        left_aligned_offsets = [start for start, _ in self.column_spans[1:]]
        for offsets in (right_aligned_offsets, left_aligned_offsets):
            if not any(re.fullmatch(r"\S\S", line[offset - 1 : offset + 1]) for offset in offsets):
                return [line[start:end].strip() for start, end in pairwise([0, *offsets, len(line)])]
        phrases = re.split(r"\s{2,}", line.strip())
        return phrases if len(phrases) == len(self.column_spans) else tokens


def create_splitter(head: str, delimiter: str) -> RecordSplitter:
    """Create the splitter for a file that starts with the text `head`, detecting fixed-width columns."""
    if delimiter != SPACE_DELIMITER or '"' in head or "\t" in head:
        return RecordSplitter(delimiter)
    return RecordSplitter(delimiter, _detect_column_spans(head))


def infer_field_count(row_counts: Sequence[tuple[int, int]]) -> int:
    """Return the weighted mode of the field counts, given ``(field_count, number_count)`` for each row.

    Ties go to the later row.
    """
    weights = Counter[int]()
    for field_count, number_count in reversed(row_counts):
        weights[field_count] += _NUMERIC_ROW_WEIGHT if number_count else 1
    return weights.most_common(1)[0][0]


def _detect_column_spans(head: str) -> tuple[tuple[int, int], ...]:
    """Return the offset ranges between the character columns that are blank on every line, if the text is aligned."""
    lines = [line for line in head.splitlines() if any(map(is_number_text, line.split()))]
    trim_count = len(lines) // _TRIM_DIVISOR
    body_lines = lines[trim_count : len(lines) - trim_count]
    if not any("  " in line for line in body_lines):
        return ()
    is_occupied = np.zeros(max(map(len, body_lines)) + 2, bool)
    for line in body_lines:
        is_occupied[1 : len(line) + 1] |= np.array(list(line)) != " "
    boundaries = np.flatnonzero(np.diff(is_occupied)).tolist()
    spans = tuple(zip(boundaries[::2], boundaries[1::2], strict=True))
    for line in body_lines:
        for start, end in spans:
            tokens = line[start:end].split()
            if len(tokens) > 1 and all(map(is_number_text, tokens)):  # The span covers several columns.
                return ()
    return spans


def _find_quote_offsets(block: bytes) -> Ints:
    return np.flatnonzero(np.frombuffer(block, np.uint8) == ord('"'))


def _find_last_line_end(block: bytes, end: int) -> int:
    """Return the offset just past the last line terminator in ``block[:end]``, or 0."""
    if line_end := block.rfind(b"\n", 0, end) + 1:
        return line_end
    if block[end : end + 1] in (b"", b"\n"):  # A final CR may be the first half of a CRLF.
        end = max(0, end - 1)
    return block.rfind(b"\r", 0, end) + 1
