"""One writer for each output format. Each consumes a table in chunks."""

from collections.abc import Callable
from functools import partial
from typing import BinaryIO

from twk.tables.writers.common import ChunkFactory
from twk.tables.writers.parquet import write_parquet
from twk.tables.writers.text import write_text
from twk.tables.writers.workbook import write_workbook

WRITERS: dict[str, Callable[[ChunkFactory, BinaryIO], tuple[str, ...]]] = {
    ".csv": partial(write_text, delimiter=","),
    ".tsv": partial(write_text, delimiter="\t"),
    ".xlsx": write_workbook,
    ".parquet": write_parquet,
}
"""The writer for each file suffix. It returns notes for users on the values that it changed."""
