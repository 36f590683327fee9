"""The arguments that `twk cluster` and `twk predict` share."""

import argparse
import csv
from pathlib import Path


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the input and output paths."""
    parser.add_argument("file", type=Path, metavar="FILE", help="CSV or other text, gzipped text, .xlsx or Parquet")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="the .csv, .tsv, .xlsx or .parquet to write"
    )


def add_reader_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the dialect overrides and the streaming options."""
    dialect_group = parser.add_argument_group("reading (each is guessed unless it is given)")
    dialect_group.add_argument(
        "--delimiter", metavar="D", help="comma, semicolon, tab, bar, spaces, or the sign itself"
    )
    dialect_group.add_argument("--header", type=int, metavar="LINE", help="the line of the column names, or 0 for none")
    dialect_group.add_argument("--decimal", type=_parse_decimal_mark, metavar="MARK", help="point or comma")
    dialect_group.add_argument("--encoding", metavar="NAME", help="such as utf-8, utf-16, cp1252 or gb18030")
    dialect_group.add_argument("--sheet", metavar="NAME", help="a workbook's sheet, by name or by number from 1")
    streaming_group = parser.add_argument_group("large files")
    streaming_group.add_argument(
        "--stream", action="store_true", help="read in pieces, as is done anyway with a large file"
    )
    streaming_group.add_argument(
        "--scheduler", metavar="ADDRESS", help="stream on a Dask cluster whose workers can read FILE"
    )


def parse_comma_list(text: str) -> list[str]:
    """Parse `text` as one CSV record, so that an item in double quotes may contain a comma."""
    try:
        return next(csv.reader([text], skipinitialspace=True), [])
    except csv.Error:
        raise argparse.ArgumentTypeError("a name with a line break needs double quotes") from None


def _parse_decimal_mark(text: str) -> str:
    return {"point": ".", "comma": ","}.get(text, text)
