"""Benchmark results as Markdown tables."""

from collections.abc import Iterable, Sequence

type Row = Sequence[object]


def print_table(title: str, header: Sequence[str], rows: Iterable[Row]) -> None:
    """Print each row as soon as it is produced. Floats get three decimals."""
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header)):
        _print_row(row)
    for result_row in rows:
        _print_row(result_row)


def _print_row(row: Row) -> None:
    cells = (f"{value:z.3f}" if isinstance(value, float) else str(value) for value in row)
    print(f"| {' | '.join(cells)} |", flush=True)
