"""Reader for Weka's Attribute-Relation File Format, dense or sparse."""

import re
from collections.abc import Iterator

import pyarrow as pa

from twk.errors import InputError
from twk.tables.readers.input_file import InputFile, LoadedReader, TableChunk
from twk.tables.schema.dialect import Dialect
from twk.tables.schema.limits import check_shape
from twk.tables.schema.role_rules import Role

ARFF_START = re.compile(r"(?:\s*+%[^\r\n]*+)*+\s*+@relation\b", re.IGNORECASE)

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[^\s,'"%][^\s,%]*""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+)", re.IGNORECASE)
_NUMERIC_TYPES = ("numeric", "real", "integer")
_ROLE_BY_TYPE = frozendict(string=Role.TEXT, date=Role.DATE)

type _Lines = Iterator[tuple[int, str]]


def open_arff(file: InputFile, encoding: str) -> LoadedReader:
    """Load an ARFF file. Nominal, string and date attributes keep their declared type, whatever their values."""
    text = b"".join(block for block, _ in file.iter_utf8_blocks(encoding)).decode("utf-8-sig", errors="replace")
    stripped_lines = enumerate(map(str.strip, re.split(r"\r\n|\r|\n", text)), 1)
    lines = ((number, line) for number, line in stripped_lines if line and not line.startswith("%"))
    names, types = _read_attributes(file.name, lines)
    defaults = [_split_values(declared[1:-1])[0] if declared.startswith("{") else "0" for declared in types]
    rows = []
    for line_number, line in lines:
        location = f"Line {line_number:,} of {file.name}"
        values = _expand_sparse_row(location, line, defaults) if line.startswith("{") else _split_values(line)
        if len(values) != len(names):
            raise InputError(f"{location} has {len(values)} fields, but the header declares {len(names)}.")
        rows.append(values)
        check_shape(file.name, len(rows), len(names))
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    data = pa.table([pa.array(column, pa.string()) for column in columns], names)
    declared_roles = {
        index: _ROLE_BY_TYPE.get(declared.lower(), Role.CATEGORY)
        for index, declared in enumerate(types)
        if declared.lower() not in _NUMERIC_TYPES
    }
    return LoadedReader(file, Dialect(encoding=encoding), TableChunk(data, 1.0), declared_roles=declared_roles)


def _read_attributes(file_name: str, lines: _Lines) -> tuple[list[str], list[str]]:
    """Consume the lines up to ``@data``, and return each attribute's name and type."""
    names = []
    types = []
    next(lines)  # The relation's name.
    for line_number, line in lines:
        if line.lower().startswith("@data"):
            break
        match = _ATTRIBUTE.match(line)
        if not match or not (
            match[2].lower() in (*_NUMERIC_TYPES, *_ROLE_BY_TYPE) or re.match(r"\{\s*[^\s,}%]", match[2])
        ):
            raise InputError(
                f"Line {line_number:,} of {file_name} must declare a numeric, nominal, string or date attribute."
            )
        names.append(_remove_quotes(match[1]))
        types.append(match[2])
    return names, types


def _split_values(text: str) -> list[str]:
    return [_remove_quotes(token) for token in _TOKEN.findall(text) if not token.startswith("%")]


def _remove_quotes(token: str) -> str:
    return re.sub(r"""\\(['"\\%])""", r"\1", token[1:-1]) if token.startswith(("'", '"')) else token


def _expand_sparse_row(location: str, line: str, defaults: list[str]) -> list[str]:
    values = defaults.copy()
    tokens = _split_values(line[1 : line.rfind("}")])
    if len(tokens) % 2 or not all(index.isdecimal() and int(index) < len(values) for index in tokens[::2]):
        raise InputError(f"{location} must have pairs of an attribute index below {len(values)} and a value.")
    for index, value in zip(tokens[::2], tokens[1::2], strict=True):
        values[int(index)] = value
    return values
