"""Parsing of formatted numbers: either decimal mark, thousands separators, currencies, percent signs and units."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twk.kernels.arrays import Bools, Floats
from twk.tables.schema.byte_scan import DIGITS, concatenate_bytes, contains_any_byte, has_byte_at, remove_digits
from twk.tables.schema.values import ColumnValues, as_text, cast_values, has_numeric_type

OPPOSITE_MARK = frozendict({".": ",", ",": "."})
"""The thousands separator that goes with each decimal mark."""
TRIMMED_CHARACTERS = " \t\r\n\0\u00a0\u202f\u2009\u200b\u3000\ufeff$€£¥%"
"""Removed from both ends of a value before it is matched."""

# The patterns that are kept as strings must be valid in both Python's `re` and Arrow's RE2.
_GROUP_SEPARATOR = "[ \u00a0\u202f\u2009'’]"
_UNICODE_MINUS = "[−–‒－]"
CURRENCY_PATTERN = (
    "(?:[A-Z]{0,2}[$]|[€£¥￥₹₩₽₺₪₫฿¢元円]|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr[.]?|zł|Kč)"
)
_AFFIXED_NUMBER = (
    f"^(?:([-+(]?) ?{CURRENCY_PATTERN}{_GROUP_SEPARATOR}*)?(.*?)"
    f"(?:{_GROUP_SEPARATOR}*(?:{CURRENCY_PATTERN}|[%％]))?([)]?)$"
)
_STATUS_FLAG = "(?:[bcdfu]?[ep]{1,2}u?|b[du]?|[cfnruz])"
"""Statistical offices' letters, as in the provisional "12.3 p". A lone d or s is excluded: it is a unit of time."""
_FLOAT_LITERAL = r"^[-+]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]+)?$"


def _build_number_pattern(decimal: str) -> str:
    separator = f"(?:[{OPPOSITE_MARK[decimal]}]|{_GROUP_SEPARATOR})"
    western_groups = f"[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{3}})+"
    indian_groups = f"[1-9][0-9]?(?:{separator}[0-9]{{2}})+{separator}[0-9]{{3}}"
    integer_part = f"(?:{western_groups}|{indian_groups}|[0-9]+)"
    return f"^[-+]?(?:{integer_part}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?$"


NUMBER_PATTERNS = frozendict({decimal: _build_number_pattern(decimal) for decimal in ".,"})
"""For each decimal mark, the pattern of a number without currency, percent sign or unit."""
MISSING_NUMBER_PATTERN = re.compile(
    r"|[-–—.?*_/# ]+|[-+]?(?:nan|inf|infinity|∞)|n[./]?[adr]?\.?|null|none|nil|missing|unknown|<na>|\\n"
    r"|#[a-z/0]+[!?]?|:(?: [a-z]{1,3})?",
    re.IGNORECASE,
)
"""Markers of a missing value in a numeric column."""

_SYMBOL_SUBSTITUTIONS = (
    (_UNICODE_MINUS, "-"),
    ('^\'|^="|"$', ""),  # Spreadsheet escapes that store a number as text.
    (r"^(?:[<>]=?|[≤≥]) ?([^<>]*)$", r"\1"),  # A detection limit.
    (rf"([0-9])(?: {_STATUS_FLAG}| ?[(]{_STATUS_FLAG}[)]| ?[*†]+)$", r"\1"),
    (_AFFIXED_NUMBER, r"\1\2\3"),
    (r"^(?:[(] ?([0-9.,].*?) ?[)]|([0-9.,].*)-)$", r"-\1\2"),  # Accounting notation for a negative number.
    (r"^([-+]) ", r"\1"),
)
_COMPILED_SUBSTITUTIONS = [(re.compile(pattern), replacement) for pattern, replacement in _SYMBOL_SUBSTITUTIONS]
_FULL_WIDTH_TO_ASCII = str.maketrans("０１２３４５６７８９．＋", "0123456789.+")
_NUMBER_WITH_UNIT = re.compile(r"(.*[0-9]) ?((?:[^\W\d_]|[°℃℉])[^\s0-9\\]{0,7}[23]?)")
_SYMBOL = re.compile(f"%|{CURRENCY_PATTERN}")
_ANY_DIGIT = re.compile(r"\d")
_ANY_NUMBER = re.compile("|".join(NUMBER_PATTERNS.values()))

_BELOW_LIMIT_FRACTION = 0.5
"""A value such as "<5" is read as this fraction of its limit, the usual substitution for a nondetect."""
_MAX_NUMBER_LENGTH = 100
"""A longer value is free text, on which Python's regular expressions would be slow."""
MAX_COMBINED_ROWS = 2**14
"""A column up to this long is parsed as one chunk. In a wide file, it has many chunks of a few rows."""
_TRIAL_CAST_ROWS = 64
"""A failing cast is slow, so this many values are cast first."""


def is_number_text(text: str) -> bool:
    """Return whether `text` is a formatted number under either decimal mark."""
    text = text.strip(TRIMMED_CHARACTERS)
    if len(text) > _MAX_NUMBER_LENGTH or not _ANY_DIGIT.search(text):
        return False
    if not _ANY_NUMBER.match(text):
        text = text.translate(_FULL_WIDTH_TO_ASCII)
        for pattern, replacement in _COMPILED_SUBSTITUTIONS:
            text = pattern.sub(replacement, text)
    return _ANY_NUMBER.match(text) is not None


def detect_unit(texts: Sequence[str]) -> str:
    """Return the unit suffix, such as "kg", of a majority of `texts`.

    The result is empty if there is none, or if several units occur, since the values are then not comparable.
    """
    units = []
    for text in texts:
        match = _NUMBER_WITH_UNIT.fullmatch(text[:_MAX_NUMBER_LENGTH])
        if match and is_number_text(match[1]) and not (MISSING_NUMBER_PATTERN.fullmatch(text) or is_number_text(text)):
            units.append(match[2])
    return units[0] if len(set(units)) == 1 and len(units) > len(texts) / 2 else ""


def strip_unit(values: ColumnValues, unit: str) -> ColumnValues:
    """Remove the suffix `unit` from each value. Currencies and percent signs are left to `parse_numbers`."""
    if not unit or _SYMBOL.fullmatch(unit):
        return values
    return pc.replace_substring_regex(as_text(values), rf" ?\Q{unit}\E *$", "")


def strip_symbols(text: ColumnValues) -> ColumnValues:
    """Remove currencies, percent signs and spreadsheet escapes, and normalize signs and full-width digits."""
    if pc.any(pc.match_substring_regex(text, "[０-９．]")).as_py():
        text = pa.chunked_array([[value.translate(_FULL_WIDTH_TO_ASCII) for value in text.to_pylist()]])
    for pattern, replacement in _SYMBOL_SUBSTITUTIONS:
        text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def parse_numbers(values: ColumnValues, decimal: str = ".") -> Floats:
    """Convert a column to floats.

    Parameters
    ----------
    values : pyarrow.ChunkedArray
        A column of any type.
    decimal : {".", ","}, default="."
        Decimal mark for ambiguous values such as 1,234. Other values are parsed with the mark that fits them.

    Returns
    -------
    ndarray of shape (n_rows,)
        NaN where a value is missing, infinite or not a number.
    """
    if has_numeric_type(values):
        if pa.types.is_decimal(values.type):
            # The direct cast can differ in the last digit from the same value parsed from text.
            values = values.cast(pa.string())
        return _replace_infinities(cast_values(values, pa.float64(), safe=False).to_numpy())
    # Arrow's memory pool reuses mapped pages, whereas NumPy would request new ones from the operating system.
    numbers = np.frombuffer(pa.allocate_buffer(np.float64().itemsize * len(values)))
    can_cast = decimal == "."
    start = 0
    text = as_text(values)
    for chunk in filter(len, [text.combine_chunks()] if len(text) <= MAX_COMBINED_ROWS else text.chunks):
        try:
            chunk_numbers = _cast_to_floats(chunk) if can_cast else _parse_chunk(chunk, decimal)
        except pa.ArrowInvalid:
            chunk_numbers = _parse_chunk(chunk, decimal)
            can_cast = False
        numbers[start : start + len(chunk)] = _replace_infinities(chunk_numbers)
        start += len(chunk)
    return numbers


def _replace_infinities(numbers: Floats) -> Floats:
    is_infinite = np.isinf(numbers)
    return np.where(is_infinite, np.nan, numbers) if is_infinite.any() else numbers


def _parse_chunk(chunk: pa.Array, decimal: str) -> Floats:
    """Cast the float literals in `chunk`, and parse only the remaining values with regular expressions."""
    text = pa.chunked_array([chunk])
    if decimal == "," and contains_any_byte(text, b"."):
        return _parse_formatted_numbers(text, decimal)
    normalized = pc.replace_substring(text, ",", ".") if decimal == "," else text
    is_literal = has_byte_at(normalized, -1, DIGITS)
    try:
        numbers = _cast_to_floats(_set_validity(normalized.chunk(0), is_literal))
    except pa.ArrowInvalid:
        normalized = pc.ascii_trim_whitespace(normalized)
        is_literal = pc.match_substring_regex(normalized, _FLOAT_LITERAL).to_numpy()
        numbers = _cast_to_floats(_set_validity(normalized.chunk(0), is_literal))
    if is_literal.all():
        return numbers
    remaining = text.take(np.flatnonzero(~is_literal))
    if re.search(rb"[0-9]|\xef\xbc", concatenate_bytes(remaining)):  # ASCII or full-width digits.
        numbers[~is_literal] = _parse_formatted_numbers(remaining, decimal)
    return numbers


def _set_validity(array: pa.Array, is_valid: Bools) -> pa.Array:
    """Return a zero-copy view of `array` that is null where `is_valid` is False."""
    bits = np.concatenate([np.zeros(array.offset, bool), is_valid])
    bitmap = pa.py_buffer(np.packbits(bits, bitorder="little"))
    return pa.Array.from_buffers(array.type, len(array), [bitmap, *array.buffers()[1:]], offset=array.offset)


def _cast_to_floats(array: pa.Array) -> Floats:
    array[:_TRIAL_CAST_ROWS].cast(pa.float64())
    return array.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=array.null_count > 0)


def _parse_formatted_numbers(text: ColumnValues, decimal: str) -> Floats:
    """Match each value against both decimal marks, first as it is and then with its symbols stripped."""
    numbers = np.full(len(text), np.nan)
    pending_indices = np.arange(len(text))
    pending = pc.utf8_trim(text, TRIMMED_CHARACTERS)
    for should_strip_symbols in (False, True):
        if should_strip_symbols and len(pending_indices):
            pending = strip_symbols(pending)
        for mark in (decimal, OPPOSITE_MARK[decimal]):
            if not len(pending_indices):
                break
            is_match = pc.match_substring_regex(pending, NUMBER_PATTERNS[mark]).to_numpy()
            digits = pc.replace_substring(pending.filter(is_match), OPPOSITE_MARK[mark], "")
            if remove_digits(digits, b".,+-eE"):
                digits = pc.replace_substring_regex(digits, _GROUP_SEPARATOR, "")
            numbers[pending_indices[is_match]] = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()
            pending_indices = pending_indices[~is_match]
            pending = pending.filter(~is_match)
    if contains_any_byte(text, b"<"):
        numbers[pc.match_substring_regex(text, "^ *<[^=]").to_numpy() & (numbers > 0)] *= _BELOW_LIMIT_FRACTION
    if contains_any_byte(text, b"%\xef"):  # 0xEF is the first byte of the full-width percent sign.
        numbers[pc.match_substring_regex(text, "[%％]").to_numpy()] /= 100  # Workbooks store percentages as fractions.
    return numbers
