"""Opening the input table and writing its labeled rows, for `twk cluster` and `twk predict`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from twk.cli.console import ProgressBars
from twk.cli.output_files import OutputFiles
from twk.cli.summary import LabelCounts
from twk.errors import InputError
from twk.tables import DELIMITERS, Dialect, Labels, PreparedData, Table
from twk.tables.labeling import label_prepared
from twk.tables.prefetch import map_with_prefetch
from twk.tables.preprocessing.imputation_report import ImputationReport
from twk.tables.readers.dispatch import load_table, open_reader
from twk.tables.readers.input_file import InputFile
from twk.tables.saved import SavedModel
from twk.tables.streaming.dask_workers import connect_to_scheduler
from twk.tables.streaming.streamed_table import ChunkExecutor, StreamedTable, ThreadExecutor, should_stream
from twk.tables.writers.atomic import start_writeback
from twk.tables.writers.export import check_row_limit, export_chunks

_DELIMITER_NAMES = {**DELIMITERS, "\\t": "\t", "space": " ", "pipe": "|"}
_CHUNK_ROWS = 2**18

type _LabelSource = Table | StreamedTable | PreparedData
"""Rows to label. `PreparedData` must come from the model's preprocessor, and is not transformed again."""
type _LabeledChunk = tuple[Table, Labels, ImputationReport | None]
"""The report is None if that of an earlier chunk covers these rows."""


def open_input(stack: ExitStack, arguments: Namespace, loaded_for: str | None = None) -> Table | StreamedTable:
    """Load the input file, or open it for streaming.

    Parameters
    ----------
    stack : ExitStack
        Owns the progress bars and any Dask connection.
    arguments : Namespace
        The arguments that `twk.cli.options` declares.
    loaded_for : str, optional
        The name of whatever requires the whole table in memory, such as "A report". It rules out streaming.

    Returns
    -------
    Table or StreamedTable
    """
    delimiter = _DELIMITER_NAMES.get(arguments.delimiter, arguments.delimiter)
    dialect_overrides = Dialect(delimiter, arguments.header, arguments.decimal, arguments.encoding, arguments.sheet)
    is_streaming_requested = bool(arguments.stream or arguments.scheduler)
    if loaded_for and is_streaming_requested:
        raise InputError(
            f"{loaded_for} needs the whole table in memory, so it cannot be used with --stream or --scheduler."
        )
    reader = open_reader(InputFile.from_source(arguments.file), dialect_overrides)
    is_streamed = is_streaming_requested or (should_stream(reader) and not loaded_for)
    progress_bars = ProgressBars(is_visible=is_streamed or sys.stderr.isatty())
    stack.callback(progress_bars.close)
    source: Table | StreamedTable
    if is_streamed:
        executor: ChunkExecutor = ThreadExecutor(reader)
        if arguments.scheduler:
            executor = stack.enter_context(connect_to_scheduler(arguments.scheduler, reader, progress_bars.start_pass))
        source = StreamedTable(reader, dialect_overrides, executor, progress_bars.start_pass)
    else:
        source = load_table(reader, dialect_overrides, progress_bars.start_pass("Reading"))
    check_row_limit(source.n_rows, arguments.output.suffix)
    return source


def get_schema_table(source: Table | StreamedTable) -> Table:
    """Return a table with the columns of `source`: the loaded table, or the sample of a streamed one."""
    return source if isinstance(source, Table) else source.sample_table


def adapt_input(source: Table | StreamedTable, model: SavedModel) -> Table | StreamedTable:
    """Validate `source` against `model`, and return it with the model's decimal marks."""
    if isinstance(source, Table):
        return model.preprocessor.adapt_table(source)
    source.adapt_schema(model.preprocessor)
    return source


def _label_chunks(source: _LabelSource, model: SavedModel) -> Iterator[_LabeledChunk]:
    """Label `source` with `model`, one chunk at a time, so that labeling overlaps with writing."""
    if isinstance(source, StreamedTable):
        return source.iter_labeled_chunks(model)
    table = source.table if isinstance(source, PreparedData) else source

    def label_chunk(start: int) -> _LabeledChunk:
        stop = start + _CHUNK_ROWS
        chunk = table.slice_rows(start, stop)
        if not isinstance(source, PreparedData):
            return chunk, *model.label_with_report(chunk)
        labels = label_prepared(source, model.rule, model.names, range(start, stop))
        return chunk, labels, None if start else source.imputation_report

    return map_with_prefetch(label_chunk, range(0, table.n_rows, _CHUNK_ROWS))


def write_labeled_rows(source: _LabelSource, model: SavedModel, output_files: OutputFiles, path: Path) -> LabelCounts:
    """Export the rows of `source` to `path` with the labels of `model`, and count them by cluster and region."""
    label_counts = LabelCounts(model)

    def iter_counted_chunks(file: BinaryIO) -> Iterator[tuple[Table, Labels]]:
        label_counts.reset_counts()  # A writer may restart.
        for table, labels, imputation_report in _label_chunks(source, model):
            label_counts.add_chunk(labels, imputation_report)
            yield table, labels
            start_writeback(file)

    with output_files.open_file(path) as file:
        label_counts.export_notes = export_chunks(lambda: iter_counted_chunks(file), file, path.suffix)
    return label_counts
