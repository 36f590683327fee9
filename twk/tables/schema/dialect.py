"""The format options of an input file, either detected or set by the caller."""

import codecs
from dataclasses import dataclass

from twk.errors import InputError

SPACE_DELIMITER = " "
"""Matches any run of spaces."""
DELIMITERS = frozendict(comma=",", semicolon=";", tab="\t", bar="|", spaces=SPACE_DELIMITER)
"""The delimiters that are detected, by name, most common first."""
ENCODINGS = ("utf-8", "utf-16", "cp1252", "gb18030", "cp1251", "cp932")
"""The encodings that are detected. `Dialect.encoding` accepts any Python text codec."""

_RESERVED_CHARACTERS = '"\r\n\0'
_DECIMAL_MARK_NAMES = frozendict({".": "point", ",": "comma"})


@dataclass(frozen=True)
class Dialect:
    """Format options of an input file.

    A field is None if the reader should detect it, or if it does not apply to the file's format.

    Parameters
    ----------
    delimiter : str, optional
        One ASCII character. A space matches any run of spaces.
    header : int, optional
        1-based line number of the column names, or 0 if the file has none.
    decimal : {".", ","}, optional
        Decimal mark.
    encoding : str, optional
        Name of a Python text codec.
    sheet : str, optional
        Name or 1-based number of a worksheet.

    Raises
    ------
    InputError
        If `delimiter`, `header`, `decimal` or `encoding` is invalid.
    """

    delimiter: str | None = None
    header: int | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.delimiter is not None:
            validate_delimiter(self.delimiter)
        if self.header is not None and self.header < 0:
            raise InputError(f"header must be a line number of at least 1, or 0 for no header; got {self.header}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ','; got {self.decimal!r}.")
        encoding = self.encoding or "utf-8"
        try:
            codecs.lookup(encoding)
            "a".encode(encoding)  # Rejects codecs that are not text encodings, such as "hex".
        except LookupError, ValueError:
            raise InputError(
                f"encoding must be a text encoding, such as {', '.join(ENCODINGS)}; got {encoding!r}."
            ) from None

    def __str__(self) -> str:
        delimiter_names = {delimiter: name for name, delimiter in DELIMITERS.items()}
        header = None
        if self.header is not None:
            header = f"line {self.header}" if self.header else "none"
        options = {
            "sheet": self.sheet,
            "delimiter": delimiter_names.get(self.delimiter or "", self.delimiter),
            "header": header,
            "decimal": _DECIMAL_MARK_NAMES.get(self.decimal or ""),
            "encoding": self.encoding,
        }
        return ", ".join(f"{name}: {value}" for name, value in options.items() if value is not None)


def validate_delimiter(delimiter: str) -> None:
    """Raise `InputError` unless `delimiter` is one ASCII character other than a quote, a line break or NUL."""
    if len(delimiter.encode()) != 1 or delimiter in _RESERVED_CHARACTERS:
        raise InputError(
            f"delimiter must be {', '.join(DELIMITERS)} or one ASCII character other than a quote or a line break; "
            f"got {delimiter!r}."
        )
