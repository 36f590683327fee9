"""Detection of a text encoding from a sample of a file's bytes."""

import re
from collections.abc import Iterable

lazy import chardet

from twk.errors import InputError
from twk.tables.schema.dialect import ENCODINGS

_NUL_SEARCH_BYTES = 64
_UTF16_SAMPLE_BYTES = 8192
_CONTEXT_BYTES = 256
_SAMPLE_BYTES = 2**16

_WORD = re.compile(rb"(?:(?:[\x81-\xfe][0-9]){2}|[\x80-\xff][@-~]?|[A-Za-z])++")
"""The byte after a non-ASCII one can be the ASCII-range part of a multibyte character."""
_AMBIGUOUS_UTF8_SAMPLE = re.compile(rb"[\xc3-\xdf][\xa1-\xbf](?: [\xc3-\xdf][\xa1-\xbf])?")
"""One or two isolated two-byte letters. A sixth of the common GBK characters are valid as such a letter in UTF-8."""


def detect_encoding(file_name: str, blocks: Iterable[bytes]) -> tuple[str, tuple[str, ...]]:
    """Return the most probable encoding of `blocks`, with a note for users if the text could have another.

    Raises
    ------
    InputError
        If the content is binary.
    """
    sample = _read_sample(blocks)
    candidates = [*ENCODINGS, "utf-8-sig", "utf-16-le", "utf-16-be"]
    encoding = chardet.detect(sample, include_encodings=candidates, compat_names=False)["encoding"]
    if encoding is None:
        raise InputError(f"{file_name} is not a table: it holds a picture or other binary data.")
    is_certain = encoding.startswith("utf") and not _AMBIGUOUS_UTF8_SAMPLE.fullmatch(sample)
    encoding = encoding.removesuffix("-sig")
    note = f"The text was read as {encoding}; if it looks garbled, choose another encoding (--encoding)."
    return encoding, () if is_certain else (note,)


def _read_sample(blocks: Iterable[bytes]) -> bytes:
    """Return the first distinct non-ASCII words. ASCII words would count as evidence for cp1252."""
    for index, block in enumerate(blocks):
        if index == 0 and b"\0" in block[:_NUL_SEARCH_BYTES]:
            return block[:_UTF16_SAMPLE_BYTES]
        if not block.isascii():
            offset = next(re.finditer(rb"[\x80-\xff]", block)).start()
            window = block[max(0, offset - _CONTEXT_BYTES) : offset + _SAMPLE_BYTES]
            return b" ".join(word for word in dict.fromkeys(_WORD.findall(window)) if not word.isascii())
    return b""
