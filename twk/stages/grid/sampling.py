"""The first pass: a bottom-k hash sample, which depends on the rows' values and not on their order or chunking."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from twk.errors import InputError
from twk.formatting import format_count
from twk.kernels.arrays import Floats, Ints
from twk.kernels.blocks import (
    MAX_BLOCK_ROWS,
    MIN_ROW_WISE_FEATURES,
    as_read_only,
    compute_block_shape,
    is_row_major,
    load_block,
)
from twk.kernels.hash_table import HashTable, create_hash_table, finalize_keys, get_or_insert_keys, hash_block
from twk.kernels.jit import block_kernel, inner_kernel, reduction_kernel
from twk.kernels.simd import prefetch_values
from twk.kernels.thread_pool import RowRanges, map_row_ranges, map_row_ranges_dynamic
from twk.sources.base import Source
from twk.stages.grid.validation import MAX_MAGNITUDE, check_value_range

type SampleSize = int | Callable[[int], int]
"""A number of rows, or a function from the number of features to one."""

_MAX_KEY = 2**64 - 1
_INITIAL_OVERSAMPLING = 1.1
_RETRY_OVERSAMPLING = 1.5
_RANGE_CHECK_ROWS = 64
_MAX_PREFIX_VALUES = 2**17
_MIN_PREFIX_ROWS = 160
_HALF_BITS = np.uint64(32)
_LOW_HALF = np.uint64(2**32 - 1)
_PREFETCH_DISTANCE = 768
_PREFETCH_COUNT = 16
_MAX_PREFETCH_BURST = 256
"""More values at once would stall the arithmetic that should overlap with their transfer."""
_COLUMN_STRIP_WIDTH = 8
"""Column-major rows are gathered this many features at a time, which fills one cache line of the copy."""
_COLUMN_BLOCK_ROWS = 2048

# Status codes of `_scan_rows`.
_TABLE_FULL = -1
_INVALID_VALUE = -2


@dataclass(frozen=True, eq=False)
class DistinctSample:
    """The distinct rows with the lowest hash keys, in key order, so that every prefix is also a sample.

    Attributes
    ----------
    keys : ndarray of shape (sample_size,)
    rows : ndarray of shape (sample_size, n_features)
    multiplicities : ndarray of shape (sample_size,)
        The number of occurrences of each row in the data, or their total weight.
    total_weight : float
        The number of rows in the data, or their total weight.
    """

    keys: Ints
    rows: Floats
    multiplicities: Floats
    total_weight: float

    @property
    def n_rows(self) -> int:
        """The number of rows in the data, in which a weighted row counts as its copies."""
        return round(self.total_weight)

    @property
    def is_complete(self) -> bool:
        """Whether the sample contains every distinct row of the data."""
        return round(self.multiplicities.sum()) == self.n_rows

    def truncate_rows(self, size: int) -> DistinctSample:
        """Return the sample of at most `size` rows of the same data."""
        return DistinctSample(self.keys[:size], self.rows[:size], self.multiplicities[:size], self.total_weight)


def sample_distinct(source: Source, size: SampleSize) -> DistinctSample:
    """Sample distinct rows in one pass.

    Parameters
    ----------
    source : Source
    size : int or callable
        The maximum number of rows, or a function from the number of features to it.

    Returns
    -------
    DistinctSample

    Raises
    ------
    InputError
        If a value is NaN, infinite or too large to square.
    """
    return source.map_reduce(partial(_sample_chunk, size=size), partial(_merge_samples, size=size))


def get_bounded_prefix(rows: Floats, min_row_count: int = 0) -> Floats:
    """Return the first rows of a sample, fewer if they are wide, for an estimate whose cost grows with the width."""
    return rows[: max(_MAX_PREFIX_VALUES // rows.shape[1], _MIN_PREFIX_ROWS, min_row_count)]


def check_distinct_rows(sample: DistinctSample, n_clusters: int) -> None:
    """Raise InputError unless the data has `n_clusters` distinguishable rows.

    `sample` must have been drawn with a size of at least `n_clusters`.
    """
    if len(sample.rows) < n_clusters:
        row_count = format_count(len(sample.rows), "distinct row")
        raise InputError(
            f"n_clusters (K) is {n_clusters:,}, but the data has only {row_count} (n_samples={sample.n_rows})."
        )
    min_difference = 1 / MAX_MAGNITUDE
    if n_clusters > 1 and np.abs(sample.rows[:_RANGE_CHECK_ROWS] - sample.rows[0]).max() < min_difference:
        raise InputError(
            f"The values of X differ by less than {min_difference:g}, which is too little to measure distances."
        )


def _resolve_size(size: SampleSize, n_features: int) -> int:
    return size(n_features) if callable(size) else size


def _sample_chunk(X: Floats, weights: Floats | None = None, *, size: SampleSize) -> DistinctSample:
    if X.ndim != 2 or not X.shape[1]:
        raise InputError(f"X must have shape (n_samples, n_features) with n_features >= 1; got shape {X.shape}.")
    X = as_read_only(X)
    kernel_weights = np.empty(0) if weights is None else weights
    sample_size = _resolve_size(size, X.shape[1])
    # Duplicates make the scan repeat, so wide rows are hashed only once.
    row_keys = _compute_wide_keys(X) if X.shape[1] >= MIN_ROW_WISE_FEATURES else np.empty(0, np.uint64)
    row_cost = 1 if len(row_keys) else X.shape[1]
    capacity = min(int((_INITIAL_OVERSAMPLING + 1) * sample_size), len(X))
    key_fraction = min(1.0, _INITIAL_OVERSAMPLING * sample_size / max(len(X), 1))
    while True:
        results = map_row_ranges_dynamic(
            partial(_collect_low_keys, X, kernel_weights, row_keys, key_fraction, capacity), len(X), row_cost
        )
        completed = [result for result in results if result is not None]
        if len(completed) < len(results):
            key_fraction /= 2
            continue
        keys, row_indices, multiplicities = (np.concatenate(field) for field in zip(*completed, strict=True))
        selected, multiplicities = _select_lowest_keys(keys, multiplicities, sample_size)
        if len(selected) == sample_size or key_fraction == 1.0:
            rows = _gather_rows(X, row_indices, selected)
            return DistinctSample(
                keys[selected], rows, multiplicities, len(X) if weights is None else float(weights.sum())
            )
        # Duplicates left too few distinct rows.
        key_fraction = min(1.0, key_fraction * _RETRY_OVERSAMPLING * sample_size / (len(selected) + 1))


def _merge_samples(samples: Sequence[DistinctSample], size: SampleSize) -> DistinctSample:
    keys = np.concatenate([sample.keys for sample in samples])
    multiplicities = np.concatenate([sample.multiplicities for sample in samples])
    selected, multiplicities = _select_lowest_keys(keys, multiplicities, _resolve_size(size, samples[0].rows.shape[1]))
    rows = np.concatenate([sample.rows for sample in samples])[selected]
    return DistinctSample(keys[selected], rows, multiplicities, sum(sample.total_weight for sample in samples))


def _gather_rows(X: Floats, row_indices: Ints, selected: Ints) -> Floats:
    """Return `X[row_indices[selected]]` as float64. It is read in the order of `row_indices`, nearly that of memory."""
    targets = np.full(len(row_indices), -1)
    targets[selected] = np.arange(len(selected))
    row_indices, targets = row_indices[targets >= 0], targets[targets >= 0]
    rows = np.empty((len(selected), X.shape[1]))
    strip_width = _COLUMN_STRIP_WIDTH if X.flags.f_contiguous else X.shape[1]
    map_row_ranges(
        lambda start, stop: _copy_rows(X, row_indices[start:stop], targets[start:stop], strip_width, rows), *rows.shape
    )
    return rows


def _select_lowest_keys(keys: Ints, multiplicities: Floats, size: int) -> tuple[Ints, Floats]:
    """Return the indices of the `size` lowest distinct keys, and their summed multiplicities."""
    order = np.argsort(keys)
    sorted_keys = keys[order]
    run_starts = np.flatnonzero(np.concatenate([[len(keys) > 0], sorted_keys[1:] != sorted_keys[:-1]]))
    return order[run_starts[:size]], np.add.reduceat(multiplicities[order], run_starts)[:size]


class _ScanWorkspace(NamedTuple):
    block: Floats
    zero_origin: Floats
    keys: Ints
    selected_rows: Ints
    ids: Ints


def _create_scan_workspace(n_features: int) -> _ScanWorkspace:
    block_rows, buffer_length = compute_block_shape(n_features)
    selected_rows, ids = np.empty((2, block_rows), np.uint32)
    block = np.empty((n_features, buffer_length))
    return _ScanWorkspace(block, np.zeros(n_features), np.empty(block_rows, np.uint64), selected_rows, ids)


def _collect_low_keys(
    X: Floats, weights: Floats, row_keys: Ints, key_fraction: float, capacity: int, ranges: RowRanges
) -> tuple[Ints, Ints, Floats] | None:
    """Return keys, row indices and multiplicities in the lowest `key_fraction` of the key space; None on overflow."""
    table = create_hash_table(capacity + MAX_BLOCK_ROWS)
    row_indices = np.empty(len(table.keys), np.int64)
    multiplicities = np.zeros(len(table.keys))
    max_key = np.uint64(min(int(key_fraction * 2**64), _MAX_KEY))
    workspace = _create_scan_workspace(1 if len(row_keys) else X.shape[1])
    n_entries = 0
    for start, stop in ranges:
        n_entries = _scan_rows(
            X, weights, row_keys, start, stop, max_key, table, n_entries, row_indices, multiplicities, workspace
        )
        if n_entries == _INVALID_VALUE:
            check_value_range(X[start:stop])
        if n_entries == _TABLE_FULL:
            return None
    entries = slice(1, n_entries + 1)
    return table.keys[entries], row_indices[entries], multiplicities[entries]


def _compute_wide_keys(X: Floats) -> Ints:
    keys = np.empty(len(X), np.uint64)
    salts = np.random.PCG64(0).random_raw(X.shape[1])

    def hash_ranges(ranges: RowRanges) -> None:
        for start, stop in ranges:
            if not _hash_wide_rows(X, start, stop - start, salts, keys[start:stop]) < MAX_MAGNITUDE**2:
                check_value_range(X[start:stop])

    map_row_ranges_dynamic(hash_ranges, *X.shape)
    return keys


@inner_kernel
def _hash_value(value: float, salt: np.uint64) -> np.uint64:
    salted = np.float64(value + 0.0).view(np.uint64) ^ salt  # Adding 0.0 converts -0.0 to 0.0.
    product = (salted & _LOW_HALF) * (salted >> _HALF_BITS)
    return (product ^ (product >> _HALF_BITS)) + salted


@reduction_kernel
def _hash_wide_rows(X: Floats, start: int, n_rows: int, salts: Ints, keys: Ints) -> float:
    """Write a key for each row, as a sum of salted products like XXH3's. Return the sum of the squared values."""
    n_features = X.shape[1]
    first_row = np.uint64(start)
    square_sum = 0.0
    for i in range(n_rows):
        keys[i] = 0
    if is_row_major(X):
        for i in range(n_rows):
            for first in range(0, n_features, _MAX_PREFETCH_BURST):
                stop = min(first + _MAX_PREFETCH_BURST, n_features)
                for offset in range(first, stop, _PREFETCH_COUNT):
                    prefetch_values(X, (start + i) * n_features + _PREFETCH_DISTANCE + offset, _PREFETCH_COUNT)
                key = keys[i]
                for j in range(np.uint64(first), np.uint64(stop)):
                    value = np.float64(X[first_row + np.uint64(i), j])
                    square_sum += value * value
                    key += _hash_value(value, salts[j])
                keys[i] = key
    else:
        for block_start in range(0, n_rows, _COLUMN_BLOCK_ROWS):
            for j in range(n_features):
                salt = salts[j]
                for row in range(np.uint64(block_start), np.uint64(min(block_start + _COLUMN_BLOCK_ROWS, n_rows))):
                    value = np.float64(X[first_row + row, j])
                    square_sum += value * value
                    keys[row] += _hash_value(value, salt)
    finalize_keys(keys, n_rows)
    return square_sum


@block_kernel
def _copy_rows(X: Floats, row_indices: Ints, targets: Ints, strip_width: int, rows: Floats) -> None:
    for first in range(0, X.shape[1], strip_width):
        for i in range(len(row_indices)):
            row, target = np.uint64(row_indices[i]), np.uint64(targets[i])
            for j in range(np.uint64(first), np.uint64(min(first + strip_width, X.shape[1]))):
                rows[target, j] = X[row, j]


@block_kernel
def _scan_rows(
    X: Floats,
    weights: Floats,
    row_keys: Ints,
    start: int,
    stop: int,
    max_key: np.uint64,
    table: HashTable,
    n_entries: int,
    row_indices: Ints,
    multiplicities: Floats,
    workspace: _ScanWorkspace,
) -> int:
    """Insert the rows with keys up to `max_key`. Return the new `n_entries`, or a negative status code.

    The keys are computed if `row_keys` is empty.
    """
    block, zero_origin, keys, selected_rows, ids = workspace
    n_features = X.shape[1]
    block_rows = len(keys)
    for block_start in range(start, stop, block_rows):
        if n_entries + block_rows >= len(multiplicities):
            return _TABLE_FULL
        n_rows = min(block_rows, stop - block_start)
        has_invalid_value = False
        if len(row_keys):
            for i in range(n_rows):
                keys[i] = row_keys[block_start + i]
        else:
            load_block(X, block_start, n_rows, zero_origin, block)
            for j in range(n_features):
                for i in range(n_rows):
                    has_invalid_value |= not abs(block[j, i]) < MAX_MAGNITUDE
            hash_block(block, n_rows, keys)
        if has_invalid_value:
            return _INVALID_VALUE
        n_selected = np.uint64(0)
        for i in range(n_rows):
            if keys[i] <= max_key:
                keys[n_selected] = keys[i]
                selected_rows[n_selected] = i
                n_selected += np.uint64(1)
        n_entries = get_or_insert_keys(keys, np.int64(n_selected), table, n_entries, ids)
        for i in range(n_selected):
            row_indices[ids[i]] = block_start + selected_rows[i]
            multiplicities[ids[i]] += weights[block_start + selected_rows[i]] if len(weights) else 1.0
    return int(n_entries)
