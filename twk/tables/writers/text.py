"""The CSV and TSV writer. It preserves the original text of values, and escapes spreadsheet formulas."""

import codecs
from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twk.kernels.arrays import Bools
from twk.tables.prefetch import map_with_prefetch
from twk.tables.schema.byte_scan import concatenate_bytes, has_byte_at, remove_digits
from twk.tables.schema.column_roles import Column, Role
from twk.tables.schema.table import Table
from twk.tables.schema.values import ColumnValues, as_text, has_numeric_type
from twk.tables.writers.common import ChunkFactory, iter_batches
from twk.tables.writers.lines import FormattedFields, join_fields

_FORMULA_INITIALS = b"=+-@\t\r"
_COPY_BLOCK_BYTES = 2**24


def write_text(open_chunks: ChunkFactory, file: BinaryIO, delimiter: str) -> tuple[str, ...]:
    """Write the chunks to `file` as UTF-8, with a byte order prefix only if the text is not ASCII."""
    has_bom = False
    escaped_count = 0
    batches = _iter_header_and_batches(open_chunks())
    for lines, batch_escaped_count in map_with_prefetch(partial(_format_lines, delimiter=delimiter), batches):
        if not has_bom and np.frombuffer(lines, np.int8).min(initial=0) < 0:
            _prepend_bytes(file, codecs.BOM_UTF8)  # Without it, Excel decodes UTF-8 as the local code page.
            has_bom = True
        file.write(lines)
        escaped_count += batch_escaped_count
    if not escaped_count:
        return ()
    subject = "1 cell" if escaped_count == 1 else f"{escaped_count:,} cells"
    return (f"{subject} that a spreadsheet would evaluate as a formula gained a leading apostrophe.",)


def _iter_header_and_batches(chunks: Iterable[Table]) -> Iterator[Table]:
    for chunk_index, table in enumerate(chunks):
        if chunk_index == 0:
            header = pa.table([[column.heading] for column in table.columns], table.data.column_names)
            yield table.replace_rows(header)
        yield from iter_batches(table)


def _format_lines(table: Table, delimiter: str) -> tuple[pa.Buffer, int]:
    """Return the lines of `table`, and the number of escaped values in them."""
    fields = [_format_fields(table.data[column.name], column, delimiter) for column in table.columns]
    return join_fields(fields, delimiter, table.n_rows), sum(field.escaped_count for field in fields)


def _format_fields(values: ColumnValues, column: Column, delimiter: str) -> FormattedFields:
    codes = None
    if pa.types.is_dictionary(values.type):
        encoded = values.combine_chunks()
        codes = encoded.indices.fill_null(len(encoded.dictionary)).to_numpy()
        values = pa.chunked_array([encoded.dictionary, pa.nulls(1, encoded.dictionary.type)])
    text = as_text(values)
    if has_numeric_type(values):
        return FormattedFields(text, codes, 0)
    content = concatenate_bytes(text)
    escaped_count = 0
    if any(byte in content for byte in _FORMULA_INITIALS) and (is_formula := _find_formulas(text, column)).any():
        text = pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)
        escaped_count = int(np.count_nonzero(is_formula if codes is None else is_formula[codes]))
    # Quote semicolons too: a spreadsheet that splits at one would start a new cell there, possibly with formulas.
    special_characters = f'{delimiter};\t"\r\n'
    if any(byte in content for byte in special_characters.encode()):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(pc.match_substring_regex(text, f"[{special_characters}]"), quoted, text)
    return FormattedFields(text, codes, escaped_count)


def _find_formulas(text: ColumnValues, column: Column) -> Bools:
    """Find the values that a spreadsheet would evaluate. Signed numbers, phone numbers and lone signs are exempt."""
    is_formula = has_byte_at(text, 0, _FORMULA_INITIALS)
    candidates = text.take(np.flatnonzero(is_formula))
    if remove_digits(candidates, b".") == b"-" * len(candidates) and has_byte_at(candidates, 0, b"-").all():
        return np.zeros_like(is_formula)
    sign = "[-+]" if column.role is Role.NUMBER else "-"
    number_pattern = rf"{sign}[$€£¥]?[.,]?[0-9][0-9.,' \x{{a0}}\x{{202f}}]*([eE][-+]?[0-9]+)? ?[%$€£¥]?"
    is_exempt = pc.match_substring_regex(candidates, rf"^(?:{number_pattern}|-|\+[0-9 ]*) *$").to_numpy()
    is_formula[is_formula] = pc.match_substring_regex(candidates, "^[\t\r]*[-=+@]").to_numpy() & ~is_exempt
    return is_formula


def _prepend_bytes(file: BinaryIO, prefix: bytes) -> None:
    end = file.tell()
    for start in reversed(range(0, end, _COPY_BLOCK_BYTES)):
        file.seek(start)
        block = file.read(min(_COPY_BLOCK_BYTES, end - start))
        file.seek(start + len(prefix))
        file.write(block)
    file.seek(0)
    file.write(prefix)
    file.seek(end + len(prefix))
