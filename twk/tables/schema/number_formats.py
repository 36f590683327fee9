"""Rendering of a spreadsheet's zero-padded, percent, currency and duration formats."""

import datetime
import re
from decimal import Decimal

import pyarrow as pa

FORMAT_KEY = b"number_format"
"""The key of a column's format code in the metadata of its Arrow field."""

_DECORATION = re.compile(r'\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|["\\]')
"""A locale with its currency, a color, padding or quoting."""
_AFFIXED_FORMAT = re.compile(r"([^#0?]*)([#,]*0[0,]*)(?:\.(0*)#*)?([^#0?]*)")
_PADDED_FORMAT = re.compile(r"0[0 -]*0")
_SYMBOL = re.compile(r"%|[A-Z]{0,2}\$|[€£¥￥₹₩₽₺₪₫฿]|USD|EUR|GBP|CHF|JPY|CNY")
_SECONDS_PER_MINUTE = 60
_MINUTES_PER_HOUR = 60


class NumberFormat:
    """A spreadsheet format code.

    Parameters
    ----------
    code : str
        A code such as ``00000``, ``0.0%``, ``$#,##0.00`` or ``[h]:mm``.

    Attributes
    ----------
    is_padded : bool
        Whether it pads whole numbers with zeros, as for an ID.
    is_duration : bool
        Whether it shows elapsed hours.
    is_rendered : bool
        Whether it shows more than the stored number does, so that `format_value` should be used.
    """

    def __init__(self, code: str) -> None:
        self.code = code
        self._pattern = _DECORATION.sub(lambda match: match[1] or "", code.partition(";")[0]).strip()
        self._parts = _AFFIXED_FORMAT.fullmatch(self._pattern)
        self.is_padded = bool(_PADDED_FORMAT.fullmatch(self._pattern))
        self.is_duration = code.lower().startswith("[h")
        has_symbol = self._parts is not None and _SYMBOL.fullmatch((self._parts[1] + self._parts[4]).strip())
        self.is_rendered = self.is_padded or self.is_duration or bool(has_symbol)

    def format_value(self, value: float | datetime.timedelta) -> str:
        """Return `value` as the spreadsheet shows it, but with any decimals that the spreadsheet would round away."""
        if isinstance(value, datetime.timedelta):
            minutes, seconds = divmod(round(abs(value.total_seconds())), _SECONDS_PER_MINUTE)
            hours, minutes = divmod(minutes, _MINUTES_PER_HOUR)
            suffix = f":{seconds:02}" if seconds or "s" in self.code.lower() else ""
            return f"{'-' * (value.days < 0)}{hours}:{minutes:02}{suffix}"
        number = Decimal(f"{abs(value):.15g}")
        sign = "-" * (value < 0)
        if self.is_padded and number % 1 == 0:
            digits = list(f"{int(number):0{self._pattern.count('0')}}")
            characters = [digits.pop() if slot == "0" else slot for slot in reversed(self._pattern)]
            return sign + "".join(digits) + "".join(reversed(characters))
        if self._parts is None:
            return f"{sign}{number:f}"
        prefix, integer_part, decimals, suffix = self._parts.groups("")
        number = (number * (100 if "%" in prefix + suffix else 1)).normalize()
        decimal_count = max(len(decimals), -int(number.as_tuple().exponent))
        grouping = "," if "," in integer_part and decimal_count else ""  # Without decimals, 1,234 is ambiguous.
        return f"{sign}{prefix}{number:{grouping}.{decimal_count}f}{suffix}"


def get_number_format(field: pa.Field) -> NumberFormat | None:
    """Return the format that the values of `field` were rendered with, if they came from a workbook."""
    code = (field.metadata or {}).get(FORMAT_KEY)
    return NumberFormat(code.decode()) if code else None


def parse_duration(text: str) -> float | str:
    """Convert elapsed time such as "30:15" to days. Other text is returned unchanged."""
    match = re.fullmatch(r"(\d+):(\d\d)(?::(\d\d))?", text)
    if not match:
        return text
    hours, minutes, seconds = map(int, match.groups("0"))
    return datetime.timedelta(hours=hours, minutes=minutes, seconds=seconds) / datetime.timedelta(days=1)
