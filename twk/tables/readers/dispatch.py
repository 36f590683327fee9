"""Selection of the reader for a file's format, and loading of its chunks into a `Table`."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from twk.tables.readers.input_file import InputFile, LoadedReader
from twk.tables.readers.parquet import ParquetReader, open_parquet
from twk.tables.readers.text import TextReader
from twk.tables.readers.text_dialect import open_text
from twk.tables.readers.workbook import open_workbook
from twk.tables.schema.dialect import Dialect
from twk.tables.schema.limits import check_byte_count, check_shape
from twk.tables.schema.row_sample import RowSample, sample_rows
from twk.tables.schema.table import Table, attach_rows, infer_schema
from twk.tables.schema.values import ColumnValues, as_text

SUFFIXES = ("csv", "tsv", "tab", "txt", "dat", "data", "arff", "gz", "zip", "xlsx", "xlsm", "xls", "ods", "parquet")
"""File extensions to offer in a file chooser. The format itself is detected from the content."""

_MAX_SIMILAR_NOTES = 5
_PROGRESS_AFTER_READING = 0.6
_PROGRESS_AFTER_INFERENCE = 0.75

type Reader = TextReader | LoadedReader | ParquetReader
type ProgressCallback = Callable[[float], object]


def read_table(
    source: str | Path | bytes,
    name: str | None = None,
    dialect: Dialect | None = None,
    progress: ProgressCallback | None = None,
) -> Table:
    """Read delimited or fixed-width text (optionally compressed), a workbook or a Parquet file.

    Parameters
    ----------
    source : str, pathlib.Path or bytes
        A path, or the content of a file. The format is detected from the content.
    name : str, optional
        The name used in messages. The default is the last component of the path.
    dialect : Dialect, optional
        Format options that override detection.
    progress : callable, optional
        Called with the completed fraction, which increases to 1.

    Returns
    -------
    Table
        The values, the inferred schema, and notes on what was skipped or assumed.

    Raises
    ------
    InputError
        If the file cannot be read, is not a table, or exceeds a size limit.
    """
    dialect_overrides = dialect or Dialect()
    reader = open_reader(InputFile.from_source(source, name), dialect_overrides)
    return load_table(reader, dialect_overrides, progress)


def open_reader(file: InputFile, dialect_overrides: Dialect) -> Reader:
    """Open the reader for a file's format.

    Parameters
    ----------
    file : InputFile
        The file to read.
    dialect_overrides : Dialect
        Format options that override detection.

    Returns
    -------
    TextReader, LoadedReader or ParquetReader
        The reader, with its dialect detected.
    """
    match file.kind:
        case "parquet":
            return open_parquet(file)
        case "workbook":
            return open_workbook(file, dialect_overrides)
        case _:
            return open_text(file, dialect_overrides)


def load_table(reader: Reader, dialect_overrides: Dialect, progress: ProgressCallback | None = None) -> Table:
    """Load all chunks of a reader into memory.

    Parameters
    ----------
    reader : Reader
        The result of `open_reader`.
    dialect_overrides : Dialect
        The options that `reader` was opened with.
    progress : callable, optional
        Called with the completed fraction, which increases to 1.

    Returns
    -------
    Table
        The values and their inferred schema.

    Raises
    ------
    InputError
        If the file is malformed or exceeds a size limit.
    """
    file_name = reader.file.name
    report_progress = progress or (lambda fraction: None)
    check_byte_count(file_name, reader.size, is_compressed=reader.file.kind != "text")
    if isinstance(reader, ParquetReader):
        check_shape(file_name, reader.n_rows, reader.n_columns)
    chunk_tables = []
    notes: list[str] = []
    row_count = 0
    byte_count = 0
    for chunk in reader.iter_chunks():
        row_count += len(chunk.data)
        check_shape(file_name, row_count, chunk.data.num_columns)
        if isinstance(reader, ParquetReader):  # Decoded dictionary strings can far exceed the size in the metadata.
            byte_count += chunk.data.nbytes
            check_byte_count(file_name, byte_count, is_compressed=True)
        chunk_tables.append(chunk.data)
        notes += chunk.notes
        report_progress(_PROGRESS_AFTER_READING * chunk.progress_fraction)
    data = pa.concat_tables(chunk_tables)
    schema_table, column_indices = infer_file_schema(reader, dialect_overrides, sample_rows(data), notes)
    report_progress(_PROGRESS_AFTER_INFERENCE)
    table = attach_rows(schema_table, data.select(column_indices))
    report_progress(1.0)
    return table


def infer_file_schema(
    reader: Reader, dialect_overrides: Dialect, sample: RowSample, chunk_notes: Iterable[str]
) -> tuple[Table, list[int]]:
    """Infer a file's schema from its row sample, and collect all notes on the file.

    Parameters
    ----------
    reader : Reader
        The file's reader.
    dialect_overrides : Dialect
        The options that `reader` was opened with.
    sample : RowSample
        The sample of all chunks.
    chunk_notes : iterable of str
        The notes of all chunks, in file order.

    Returns
    -------
    schema_table : Table
        The schema, with only the sampled rows as `data`.
    column_indices : list of int
        Index in a chunk of each column of `schema_table`. Columns without a heading and without values are omitted.
    """
    column_indices = [
        index
        for index, heading in enumerate(sample.data.column_names)
        if heading.strip() or _has_non_blank_value(sample.data[index])
    ]
    sample = replace(sample, data=sample.data.select(column_indices))
    declared_roles = [reader.declared_roles.get(index) for index in column_indices]
    table = infer_schema(reader.file.name, sample, reader.dialect, dialect_overrides, declared_roles)
    notes = (*reader.notes, *_deduplicate_notes(chunk_notes), *table.notes)
    return replace(table, sheets=reader.sheets, notes=notes), column_indices


def _deduplicate_notes(notes: Iterable[str]) -> list[str]:
    """Keep the first `_MAX_SIMILAR_NOTES` distinct notes with the same opening words, and count the others."""
    groups = defaultdict[str, list[str]](list)
    for note in dict.fromkeys(notes):
        groups[note.partition(",")[0]].append(note)
    retained_notes = []
    for opening, group in groups.items():
        retained_notes += group[:_MAX_SIMILAR_NOTES]
        if len(group) > _MAX_SIMILAR_NOTES:
            retained_notes.append(
                f"{opening}, likewise in {len(group) - _MAX_SIMILAR_NOTES:,} later parts of the file."
            )
    return retained_notes


def _has_non_blank_value(values: ColumnValues) -> bool:
    return bool(pc.any(pc.match_substring_regex(as_text(values), r"\S")).as_py())
