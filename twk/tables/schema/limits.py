"""Size limits for tables loaded into memory. The command line streams larger plain-text and Parquet files."""

from twk.errors import InputError

GIB = 2**30

MAX_BYTES = 2 * GIB
"""Uncompressed size of a text or Parquet file."""
MAX_ROWS = 20_000_000
MAX_VALUES = 300_000_000
"""Rows times columns."""
MAX_COLUMNS = 5_000
MAX_FEATURES = 2_000
MAX_WORKBOOK_BYTES = GIB
MAX_WORKBOOK_CELLS = 30_000_000
MAX_LINE_BYTES = 16 * 2**20


def check_shape(file_name: str, n_rows: int, n_columns: int) -> None:
    """Raise `InputError` if the shape exceeds `MAX_COLUMNS`, `MAX_ROWS` or `MAX_VALUES`."""
    checks = (
        ("columns", n_columns, MAX_COLUMNS),
        ("rows", n_rows, MAX_ROWS),
        ("cells", n_rows * n_columns, MAX_VALUES),
    )
    for unit, count, limit in checks:
        if count > limit:
            raise InputError(f"{file_name} has more than {limit:,} {unit}, which is the most that can be loaded.")


def check_byte_count(file_name: str, byte_count: int, is_compressed: bool = False) -> None:
    """Raise `InputError` if the uncompressed size `byte_count` exceeds `MAX_BYTES`."""
    if byte_count > MAX_BYTES:
        comparison = "unpacks to more" if is_compressed else "is larger"
        raise InputError(f"{file_name} {comparison} than {MAX_BYTES / GIB:g} GB, which is the most that can be loaded.")
