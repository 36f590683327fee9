"""Export of a table's original rows with their clusters and regions."""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twk.errors import InputError
from twk.kernels.arrays import Floats, Ints
from twk.steps.regions import REASON_NAMES, REGION_NAMES
from twk.tables.schema.column_roles import Column, Role, make_unique_name
from twk.tables.schema.table import Table
from twk.tables.schema.values import has_string_type
from twk.tables.writers import WRITERS
from twk.tables.writers.atomic import open_atomic

MAX_WORKBOOK_ROWS = 1_048_575
"""Excel's row limit, less the header row."""
MAX_WORKBOOK_CELL_LENGTH = 32_767

_CONFIDENCE_SCALE = 10_000
"""Confidence is exported to four decimal places."""


@dataclass(frozen=True, eq=False)
class Labels:
    """The cluster and region of some or all rows of a table.

    Attributes
    ----------
    clusters : ndarray of shape (n_samples,)
        The cluster of each labeled row, from 0.
    regions : ndarray of shape (n_samples,)
        The region code of each labeled row: 0 for core, 1 for edge, 2 for outlier.
    rows : ndarray of shape (n_samples,)
        The table's row index for each labeled row. Other rows are exported with empty labels.
    names : tuple of str, default=()
        One name for each cluster, or empty.
    confidence : ndarray of shape (n_samples,), optional
        The probability of each labeled row's cluster.
    second_cluster : ndarray of shape (n_samples,), optional
        The next most probable cluster, or -1 if there is none.
    reasons : ndarray of shape (n_samples,), optional
        Why each labeled row is not core, as an index into `twk.steps.regions.REASON_NAMES`.
    """

    clusters: Ints
    regions: Ints
    rows: Ints
    names: tuple[str, ...] = ()
    confidence: Floats | None = None
    second_cluster: Ints | None = None
    reasons: Ints | None = None


def export(table: Table, labels: Labels, path: str | Path) -> tuple[str, ...]:
    """Write a table with the added columns ``cluster`` and ``region``.

    They are followed by ``cluster_name``, ``confidence``, ``second_cluster`` and ``region_reason``, each only if
    `labels` has its values.

    Parameters
    ----------
    table : Table
        The rows to write.
    labels : Labels
        Their clusters and regions.
    path : str or Path
        The destination, which is replaced atomically. Its suffix selects .csv, .tsv, .xlsx or .parquet.

    Returns
    -------
    tuple of str
        Notes for users, such as the number of cells that were escaped.

    Raises
    ------
    InputError
        If the suffix is unsupported, `table` exceeds the format's limits, or `path` cannot be written.
    """
    suffix = Path(path).suffix
    check_table_limits(table, suffix)
    with open_atomic(path) as file:
        return export_chunks(lambda: [(table, labels)], file, suffix)


def export_bytes(table: Table, labels: Labels, suffix: str) -> bytes:
    """Like `export`, but in memory.

    Parameters
    ----------
    table : Table
        The rows to write.
    labels : Labels
        Their clusters and regions.
    suffix : {".csv", ".tsv", ".xlsx", ".parquet"}
        The output format.

    Returns
    -------
    bytes
        The file's contents.
    """
    check_table_limits(table, suffix)
    file = io.BytesIO()
    export_chunks(lambda: [(table, labels)], file, suffix)
    return file.getvalue()


def export_chunks(
    open_chunks: Callable[[], Iterable[tuple[Table, Labels]]], file: BinaryIO, suffix: str
) -> tuple[str, ...]:
    """Write labeled chunks in the format of `suffix`, and return notes. `open_chunks` may be called repeatedly."""
    check_suffix(suffix)
    return WRITERS[suffix.lower()](
        lambda: (_append_label_columns(table, labels) for table, labels in open_chunks()), file
    )


def check_suffix(suffix: str) -> None:
    """Raise `InputError` if there is no writer for `suffix`."""
    if suffix.lower() not in WRITERS:
        raise InputError(f"The output file name must end in one of {', '.join(WRITERS)}; got {suffix!r}.")


def check_row_limit(n_rows: int, suffix: str) -> None:
    """Raise `InputError` if the format of `suffix` cannot store `n_rows` rows."""
    if suffix.lower() == ".xlsx" and n_rows > MAX_WORKBOOK_ROWS:
        raise InputError(f"A workbook holds at most {MAX_WORKBOOK_ROWS:,} rows; save as .csv or .parquet.")


def check_table_limits(table: Table, suffix: str) -> None:
    """Raise `InputError` if `table` has too many rows, or too long a value, for the format of `suffix`."""
    check_row_limit(table.n_rows, suffix)
    if suffix.lower() != ".xlsx":
        return
    for column in table.columns:
        values = table.data[column.name]
        if has_string_type(values) and pc.any(pc.greater(pc.utf8_length(values), MAX_WORKBOOK_CELL_LENGTH)).as_py():
            raise InputError(f"“{column.name}” has a cell too long for a workbook; save as .csv or .parquet.")


def _append_label_columns(table: Table, labels: Labels) -> Table:
    """Append the labels as dictionary arrays, so that a writer formats each distinct value once."""
    is_every_row_labeled = np.array_equal(labels.rows, np.arange(table.n_rows))
    data = table.data
    columns = list(table.columns)
    for base_name, (codes, dictionary) in _encode_labels(labels).items():
        row_codes = codes.astype(np.int32, copy=False)
        if not is_every_row_labeled:
            row_codes = np.full(table.n_rows, -1, np.int32)
            row_codes[labels.rows] = codes
        is_null = row_codes < 0
        indices = pa.array(row_codes, mask=is_null if is_null.any() else None)
        name = make_unique_name(base_name, data.column_names)
        data = data.append_column(name, pa.DictionaryArray.from_arrays(indices, dictionary))
        columns.append(Column(name, name, Role.LABEL, "", is_numeric=not has_string_type(dictionary), n_distinct=0))
    return Table(table.name, data, tuple(columns), table.sample)


def _encode_labels(labels: Labels) -> dict[str, tuple[Ints, pa.Array]]:
    """Return the codes and the dictionary of each added column. A negative code is an empty value."""
    encoded = {"cluster": _encode_clusters(labels.clusters), "region": (labels.regions, pa.array(REGION_NAMES))}
    if any(labels.names):
        encoded["cluster_name"] = (labels.clusters, pa.array(labels.names))
    if labels.confidence is not None:
        codes = np.rint(labels.confidence * _CONFIDENCE_SCALE).astype(np.int32)
        encoded["confidence"] = (codes, pa.array(np.arange(_CONFIDENCE_SCALE + 1) / _CONFIDENCE_SCALE))
    if labels.second_cluster is not None:
        encoded["second_cluster"] = _encode_clusters(labels.second_cluster)
    if labels.reasons is not None:
        encoded["region_reason"] = (labels.reasons, pa.array([name or None for name in REASON_NAMES]))
    return encoded


def _encode_clusters(clusters: Ints) -> tuple[Ints, pa.Array]:
    return clusters, pa.array(np.arange(clusters.max(initial=0) + 1, dtype=np.int32))
