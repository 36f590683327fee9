"""Out-of-core access to a file. Each pass reads it again, with the same results as for the loaded table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from twk.errors import InputError
from twk.kernels.arrays import Floats
from twk.sources.stream import Stream, StreamSchema
from twk.tables.prefetch import map_with_prefetch
from twk.tables.preprocessing.imputation_report import ImputationReport
from twk.tables.preprocessing.preprocessor import Preprocessor
from twk.tables.readers.dispatch import ProgressCallback, Reader, infer_file_schema
from twk.tables.readers.input_file import TableChunk
from twk.tables.saved import SavedModel
from twk.tables.schema.dialect import Dialect
from twk.tables.schema.row_sample import RowSample, merge_samples, sample_rows
from twk.tables.schema.table import Table
from twk.tables.writers.export import Labels

type ChunkFunction[T] = Callable[[TableChunk, int], T]
"""A function of a chunk and the index of its first row in the file."""

type ProgressFactory = Callable[[str], ProgressCallback]
"""Takes the description of a pass, and returns the progress callback for that pass."""

STREAMING_THRESHOLD_BYTES = 400 * 2**20
STREAMING_THRESHOLD_ROWS = 8_000_000

# Partial results are merged at these limits, so that memory does not grow with the file.
_MAX_UNMERGED_SAMPLE_BYTES = 16 * 2**20
_MAX_UNMERGED_SAMPLES = 256
_MAX_UNMERGED_RESULTS = 8


class ChunkExecutor(Protocol):
    """Applies a function to every chunk of a file."""

    def map_with_progress[T](self, function: ChunkFunction[T]) -> Iterator[tuple[T, float]]:
        """Yield the result and the progress fraction of each chunk, in file order."""
        ...

    def map_with_chunks[T](self, function: ChunkFunction[T]) -> Iterator[tuple[T, TableChunk]]:
        """Yield each result with its chunk, in file order."""
        ...


@dataclass(frozen=True)
class ThreadExecutor:
    """A `ChunkExecutor` on local threads."""

    reader: Reader

    def map_with_progress[T](self, function: ChunkFunction[T]) -> Iterator[tuple[T, float]]:
        """Yield the result and the progress fraction of each chunk, in file order."""
        return ((result, chunk.progress_fraction) for result, chunk in self.map_with_chunks(function))

    def map_with_chunks[T](self, function: ChunkFunction[T]) -> Iterator[tuple[T, TableChunk]]:
        """Yield each result with its chunk, in file order."""

        def process_chunk(indexed_chunk: tuple[TableChunk, int]) -> tuple[T, TableChunk]:
            chunk, first_row_index = indexed_chunk
            return function(chunk, first_row_index), chunk

        return map_with_prefetch(process_chunk, self._iter_indexed_chunks())

    def _iter_indexed_chunks(self) -> Iterator[tuple[TableChunk, int]]:
        first_row_index = 0
        for chunk in self.reader.iter_chunks():
            yield chunk, first_row_index
            first_row_index += len(chunk.data)


@dataclass(frozen=True, eq=False)
class _ChunkSchema:
    """Converts a chunk to a `Table`. It contains no rows, since it is sent to every worker."""

    empty_table: Table
    column_indices: list[int]

    def to_table(self, chunk: TableChunk) -> Table:
        return self.empty_table.replace_rows(chunk.data.select(self.column_indices))


class StreamedTable:
    """A file that is read in chunks on every pass. Construction runs one pass, to sample rows and infer the schema.

    Parameters
    ----------
    reader : Reader
        The open file.
    dialect_overrides : Dialect
        The dialect fields that the user specified.
    executor : ChunkExecutor
        Runs each pass.
    start_pass : ProgressFactory
        Reports the progress of each pass.

    Attributes
    ----------
    n_rows : int
        The number of rows in the file.
    sample_table : Table
        The file's schema, with only the sampled rows.
    """

    def __init__(
        self, reader: Reader, dialect_overrides: Dialect, executor: ChunkExecutor, start_pass: ProgressFactory
    ) -> None:
        self._file = reader.file
        self._fingerprint = self._file.get_fingerprint()
        self._executor = executor
        self._start_pass = start_pass
        sample, notes = self._sample_file()
        self.n_rows = sample.n_rows
        self.sample_table, column_indices = infer_file_schema(reader, dialect_overrides, sample, notes)
        empty_data = self.sample_table.data.schema.empty_table()
        self._schema = _ChunkSchema(replace(self.sample_table, data=empty_data, sample=empty_data), column_indices)

    def adapt_schema(self, preprocessor: Preprocessor) -> None:
        """Apply `Preprocessor.adapt_table` to the schema, so that every chunk is parsed alike."""
        self.sample_table = preprocessor.adapt_table(self.sample_table)
        empty_table = replace(self._schema.empty_table, columns=self.sample_table.columns)
        self._schema = replace(self._schema, empty_table=empty_table)

    def to_stream(self, preprocessor: Preprocessor) -> Stream:
        """Return the preprocessed rows as a source that a grid algorithm can fit."""
        return _FeatureStream(partial(self._run_pass, "Clustering"), self._schema, preprocessor)

    def iter_labeled_chunks(self, model: SavedModel) -> Iterator[tuple[Table, Labels, ImputationReport]]:
        """Yield each chunk with the labels that `model` assigns to it."""
        report_progress = self._start_pass("Writing")
        label_chunk = partial(_label_chunk, self._schema, model)
        for (labels, imputation_report), chunk in self._executor.map_with_chunks(label_chunk):
            yield self._schema.to_table(chunk), labels, imputation_report
            report_progress(chunk.progress_fraction)
        self._check_file_unchanged()

    def _sample_file(self) -> tuple[RowSample, list[str]]:
        samples: list[RowSample] = []
        notes: list[str] = []
        for sample, chunk_notes in self._run_pass("Reading", _sample_chunk):
            samples.append(sample)
            notes += chunk_notes
            unmerged_bytes = sum(unmerged.data.nbytes for unmerged in samples[1:])
            if unmerged_bytes > _MAX_UNMERGED_SAMPLE_BYTES or len(samples) > _MAX_UNMERGED_SAMPLES:
                samples = [merge_samples(samples)]
        return merge_samples(samples), notes

    def _run_pass[T](self, description: str, function: ChunkFunction[T]) -> Iterator[T]:
        report_progress = self._start_pass(description)
        for result, progress_fraction in self._executor.map_with_progress(function):
            yield result
            report_progress(progress_fraction)
        self._check_file_unchanged()

    def _check_file_unchanged(self) -> None:
        if self._file.get_fingerprint() != self._fingerprint:
            raise InputError(f"{self._file.name} changed while it was being read.")


class _FeatureStream(Stream):
    """A stream that sends the map function to the executor, so that chunks are never transferred."""

    def __init__(
        self, run_pass: Callable[[ChunkFunction[Any]], Iterable[Any]], schema: _ChunkSchema, preprocessor: Preprocessor
    ) -> None:
        self._run_pass = run_pass
        self._chunk_schema = schema
        self._preprocessor = preprocessor

    def get_schema(self) -> StreamSchema:
        return StreamSchema(len(self._preprocessor.feature_names), None)

    def map_reduce[T](self, map_chunk: Callable[[Floats], T], merge: Callable[[Sequence[T]], T]) -> T:
        results: list[T] = []
        for result in self._run_pass(partial(_map_features, self._chunk_schema, self._preprocessor, map_chunk)):
            results.append(result)
            if len(results) > _MAX_UNMERGED_RESULTS:
                results = [merge(results)]
        return merge(results)


def should_stream(reader: Reader) -> bool:
    """Return whether the file is large enough to be streamed by default."""
    return reader.size > STREAMING_THRESHOLD_BYTES or reader.n_rows > STREAMING_THRESHOLD_ROWS


def _sample_chunk(chunk: TableChunk, first_row_index: int) -> tuple[RowSample, tuple[str, ...]]:
    return sample_rows(chunk.data, first_row_index), chunk.notes


def _map_features[T](
    schema: _ChunkSchema,
    preprocessor: Preprocessor,
    function: Callable[[Floats], T],
    chunk: TableChunk,
    first_row_index: int,
) -> T:
    return function(preprocessor.transform(schema.to_table(chunk)).X)


def _label_chunk(
    schema: _ChunkSchema, model: SavedModel, chunk: TableChunk, first_row_index: int
) -> tuple[Labels, ImputationReport]:
    return model.label_with_report(schema.to_table(chunk))
