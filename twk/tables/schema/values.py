"""Conversion of a column of any Arrow type to strings and to category codes."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twk.kernels.arrays import Ints

type ColumnValues = pa.ChunkedArray

MISSING_TEXT_MARKERS = ("", "?", "n/a", "#n/a", "nan", "null", "<na>", "\\n")
"""Missing values in a text column. `NA` and `None` are excluded: one is a region, the other a survey answer."""

_SAMPLE_SIZE = 100


def has_string_type(values: ColumnValues) -> bool:
    """Return whether `values` has an Arrow string type."""
    return bool(pa.types.is_string(values.type) or pa.types.is_large_string(values.type))


def has_numeric_type(values: ColumnValues) -> bool:
    """Return whether `values` has an Arrow integer, floating-point or decimal type."""
    data_type = values.type
    return bool(pa.types.is_integer(data_type) or pa.types.is_floating(data_type) or pa.types.is_decimal(data_type))


def cast_values(values: ColumnValues, data_type: pa.DataType, safe: bool = True) -> ColumnValues:
    """Call `values.cast`, unless they have `data_type`: even that cast releases the GIL, which is slow to reacquire."""
    return values if values.type == data_type else values.cast(data_type, safe=safe)


def as_text(values: ColumnValues) -> ColumnValues:
    """Convert a column to strings.

    Parameters
    ----------
    values : pyarrow.ChunkedArray
        A column of any type.

    Returns
    -------
    pyarrow.ChunkedArray
        Strings, with each null replaced by the empty string.
    """
    if values.type == pa.string() and not values.null_count:
        return values
    if pa.types.is_timestamp(values.type) or pa.types.is_time(values.type):
        return pc.replace_substring_regex(values.cast(pa.string()), r"\.0+(Z|[+-]\d+|)$", r"\1").fill_null("")
    if not pa.types.is_duration(values.type):  # Arrow casts a duration to its tick count, without the unit.
        try:
            return values.cast(pa.string()).fill_null("")
        except pa.ArrowNotImplementedError, pa.ArrowInvalid:
            pass
    return pa.chunked_array([["" if value is None else str(value) for value in values.to_pylist()]], pa.string())


def select_evenly_spaced(values: ColumnValues, sample_size: int) -> ColumnValues:
    """Select about `sample_size` values at a constant stride."""
    stride = max(1, len(values) // sample_size)
    return values.take(np.arange(0, len(values), stride))


def sample_values(values: ColumnValues) -> list[str]:
    """Return about 100 evenly spaced values as stripped strings, excluding blank ones."""
    sample = as_text(select_evenly_spaced(values, _SAMPLE_SIZE))
    return list(filter(None, map(str.strip, sample.to_pylist())))


def normalize_category(text: str) -> str:
    """Return the key shared by all spellings of a category, such as `TRUE` from a workbook and `true` from Parquet."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def encode_text_categories(
    values: ColumnValues, missing_markers: tuple[str, ...] = MISSING_TEXT_MARKERS
) -> tuple[Ints, tuple[str, ...]]:
    """Encode a column as categories, ignoring case and surrounding whitespace.

    Parameters
    ----------
    values : pyarrow.ChunkedArray
        A column of any type.
    missing_markers : tuple of str
        Normalized strings that denote a missing value.

    Returns
    -------
    codes : ndarray of shape (n_rows,)
        Index into `names`, or -1 for a missing value.
    names : tuple of str
        Category names, sorted by normalized key.
    """
    encoded = as_text(values).cast(pa.large_string()).combine_chunks().dictionary_encode()
    spellings = encoded.dictionary.to_pylist()
    name_by_key = {normalize_category(text): text.strip() for text in sorted(spellings, reverse=True)}
    keys = sorted(key for key in name_by_key if key not in missing_markers)
    code_by_key = {key: code for code, key in enumerate(keys)}
    spelling_codes = np.array([code_by_key.get(normalize_category(text), -1) for text in spellings], np.int32)
    return spelling_codes[encoded.indices.to_numpy()], tuple(name_by_key[key] for key in keys)


def count_missing_values(values: ColumnValues, missing_markers: tuple[str, ...]) -> int:
    """Count the values that equal one of `missing_markers` after trimming and lowercasing."""
    text = pc.ascii_lower(pc.ascii_trim_whitespace(as_text(values)))
    return int(pc.sum(pc.is_in(text, pa.array(missing_markers)), min_count=0).as_py())
