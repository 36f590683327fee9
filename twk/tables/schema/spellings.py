"""Checks on how the numbers of one column are written: symbols, detection limits and discarded text."""

import re

import numpy as np
import pyarrow.compute as pc

from twk.kernels.arrays import Floats
from twk.tables.schema.byte_scan import has_byte_at, remove_digits
from twk.tables.schema.number_parsing import CURRENCY_PATTERN, MISSING_NUMBER_PATTERN, parse_numbers
from twk.tables.schema.values import ColumnValues, as_text, has_string_type

_SYMBOL = f"(?P<symbol>[%％]|{CURRENCY_PATTERN})"
_SYNONYMS = frozendict({"％": "%", "￥": "¥", "USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "INR": "₹", "kr.": "kr"})
_MAX_QUOTED_VALUES = 3
_MAX_QUOTED_LENGTH = 30


def find_symbols(values: ColumnValues, decimal: str) -> dict[str, str]:
    """Return an example value for each currency or percent sign on the numbers in `values`.

    Beside percentages, nonzero numbers without a sign are included under the empty string, since their scale is
    unknown. Beside a currency they are not.
    """
    if not has_string_type(values) or not remove_digits(as_text(values), b".,+-eE "):
        return {}
    text = as_text(values)
    has_symbol = pc.match_substring_regex(text, _SYMBOL).to_numpy()
    if not has_symbol.any():
        return {}
    numbers = parse_numbers(text, decimal)
    marked = text.filter(has_symbol & ~np.isnan(numbers))
    symbols = pc.struct_field(pc.extract_regex(marked, _SYMBOL), "symbol")
    examples = {
        _SYNONYMS.get(symbol, symbol): marked[pc.index(symbols, symbol).as_py()].as_py().strip()
        for symbol in pc.unique(symbols).to_pylist()
    }
    bare = text.filter(~has_symbol & (np.abs(numbers) > 0))
    if "%" in examples and len(bare):
        examples[""] = bare[0].as_py().strip()
    return examples


def describe_text_values(name: str, values: ColumnValues, numbers: Floats) -> tuple[str, ...]:
    """Return notes that quote the detection limits and the discarded text of a numeric column."""
    if not has_string_type(values):
        return ()
    text = as_text(values)
    is_missing = np.isnan(numbers)
    notes = []
    limit_indices = np.flatnonzero(has_byte_at(text, 0, b"<") & ~is_missing)
    if len(limit_indices):
        index = int(limit_indices[0])
        notes.append(
            f"In “{name}”, a value below a limit counts as half of it: “{text[index].as_py()}” is {numbers[index]:g}."
        )
    unparsed = pc.unique(pc.utf8_trim_whitespace(text.filter(is_missing))).to_pylist() if is_missing.any() else []
    discarded = [value for value in unparsed if not MISSING_NUMBER_PATTERN.fullmatch(value)]
    if discarded:
        excerpts = (re.sub(r"\s+", " ", value[:_MAX_QUOTED_LENGTH]) for value in discarded[:_MAX_QUOTED_VALUES])
        quoted = ", ".join(f"“{excerpt}”" for excerpt in excerpts)
        suffix = " and others" if len(discarded) > _MAX_QUOTED_VALUES else ""
        notes.append(f"In “{name}”, text that is not a number counts as missing: {quoted}{suffix}.")
    return tuple(notes)
