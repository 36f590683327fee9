"""Batched reader for Parquet files. Columns keep their types."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from twk.errors import InputError
from twk.tables.prefetch import MIN_PARALLEL_ROWS
from twk.tables.readers.input_file import InputFile, TableChunk
from twk.tables.schema.dialect import Dialect
from twk.tables.schema.limits import check_shape
from twk.tables.schema.role_rules import Role
from twk.tables.schema.table import normalize_types

_BATCH_BYTES = 16 * 2**20
_READ_BUFFER_BYTES = 2**20
_SIZE_ESTIMATE_ROWS = 64


@dataclass(frozen=True, eq=False)
class ParquetReader:
    """Reader for a Parquet file, created by `open_parquet`.

    Attributes
    ----------
    file : InputFile
        The file to read.
    n_rows, n_columns : int
        The shape in the file's metadata.
    size : int
        Estimated size in memory, in bytes.
    declared_roles : mapping of int to Role
        The roles that the pandas metadata implies, by column index.
    range_index : (str, range) or None
        The name and labels of a pandas index that is stored only in the metadata.
    dialect, sheets, notes
        Always empty; present because every reader has them.
    """

    file: InputFile
    n_rows: int
    n_columns: int
    size: int
    declared_roles: Mapping[int, Role]
    range_index: tuple[str, range] | None
    dialect: Dialect = field(default_factory=Dialect)
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def iter_chunks(self) -> Iterator[TableChunk]:
        """Yield the rows in order, in at least one chunk."""
        batch_size = max(1, self.n_rows * _BATCH_BYTES // max(1, self.size))
        use_threads = min(batch_size, self.n_rows) >= MIN_PARALLEL_ROWS  # Arrow starts one task for each column.
        row_count = 0
        with _open_parquet_file(self.file) as parquet_file:
            # One iterator per row group, because Arrow retains all data that an iterator has read.
            for group_index in range(parquet_file.num_row_groups):
                for batch in parquet_file.iter_batches(batch_size, [group_index], use_threads=use_threads):
                    yield self._build_chunk(pa.table(batch), row_count)
                    row_count += len(batch)
            if row_count == 0:
                yield self._build_chunk(parquet_file.schema_arrow.empty_table(), 0)

    def iter_chunk_loaders(self) -> Iterator[Callable[[], TableChunk]]:
        """Return one picklable function per row group, which reads that group on any machine."""
        with _open_parquet_file(self.file) as parquet_file:
            group_count = parquet_file.num_row_groups
        return (partial(self._read_row_group, index) for index in range(group_count))

    def _read_row_group(self, group_index: int) -> TableChunk:
        with _open_parquet_file(self.file) as parquet_file:
            first_row_index = sum(parquet_file.metadata.row_group(index).num_rows for index in range(group_index))
            return self._build_chunk(parquet_file.read_row_group(group_index), first_row_index)

    def _build_chunk(self, data: pa.Table, first_row_index: int) -> TableChunk:
        row_stop = first_row_index + len(data)
        data = normalize_types(data)
        if self.range_index:
            name, labels = self.range_index
            labels = labels[first_row_index:row_stop]
            data = data.append_column(name, pa.array(np.arange(labels.start, labels.stop, labels.step)))
        return TableChunk(data, row_stop / self.n_rows if self.n_rows else 1.0)


def open_parquet(file: InputFile) -> ParquetReader:
    """Read the metadata of `file` and estimate its size in memory."""
    with _open_parquet_file(file) as parquet_file:
        metadata = parquet_file.metadata
        check_shape(file.name, 0, metadata.num_columns)
        size = sum(metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups))
        schema = parquet_file.schema_arrow
        # Dictionary encoding stores a repeated value once, so the decoded rows can be larger.
        size = max(size, int(_estimate_row_bytes(parquet_file, schema) * metadata.num_rows))
        declared_roles, range_index = _read_pandas_metadata(schema, metadata.num_rows)
        return ParquetReader(file, metadata.num_rows, metadata.num_columns, size, declared_roles, range_index)


def _estimate_row_bytes(parquet_file: parquet.ParquetFile, schema: pa.Schema) -> float:
    """Return the decoded size of a row. Columns that have no fixed width are measured on the first rows."""
    row_bytes: float = sum(data_type.bit_width for data_type in schema.types if pa.types.is_primitive(data_type)) / 8
    names = list(dict.fromkeys(column.name for column in schema if not pa.types.is_primitive(column.type)))
    if names and parquet_file.metadata.num_rows:
        first_batch = next(parquet_file.iter_batches(_SIZE_ESTIMATE_ROWS, columns=names, use_threads=False), None)
        if first_batch:
            row_bytes += normalize_types(pa.table(first_batch)).nbytes / len(first_batch)
    return row_bytes


def _read_pandas_metadata(schema: pa.Schema, n_rows: int) -> tuple[dict[int, Role], tuple[str, range] | None]:
    """Return the roles of the index columns, and the range index unless it is the unnamed default."""
    roles = {}
    range_index = None
    for index in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, str):
            if index in schema.names:
                roles[schema.names.index(index)] = Role.ID
            continue
        labels = range(index["start"], index["stop"], index["step"])
        if len(labels) == n_rows and (index["name"] is not None or labels != range(n_rows)):
            range_index = (str(index["name"] or "index"), labels)
            roles[len(schema)] = Role.ID
    return roles, range_index


@contextmanager
def _open_parquet_file(file: InputFile) -> Iterator[parquet.ParquetFile]:
    # Each column has its own buffer, which bytes in memory do not need.
    source, buffer_size = (
        (pa.BufferReader(file.source), 0) if isinstance(file.source, bytes) else (file.source, _READ_BUFFER_BYTES)
    )
    try:
        with parquet.ParquetFile(source, buffer_size=buffer_size, pre_buffer=False) as parquet_file:
            yield parquet_file
    except FileNotFoundError:
        raise InputError(f"There is no file called {file.source!s}.") from None
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.name} is a damaged or incomplete Parquet file.") from error
