"""Round trip of random tables written in random dialects by the standard library's `csv` module."""

import csv
import gzip
import io
import random
from typing import NamedTuple

import numpy as np
import pytest

from twk.tables import Labels, export_bytes, read_table
from twk.tables.readers import input_file, text

WORDS = ["Ann", "São Paulo", "a, b", "x;y", 'say "hi"', "two\nlines", "NA", "p|q", "5 kg", "Müller", "tab\there", ""]
NAMES = ["age", "net pay", "Größe", "a,b", "rate (%)", "x", "y", "score_2"]
MISSING_MARKERS = ["", "?", "n/a", "NULL", "#DIV/0!"]


class GeneratedFile(NamedTuple):
    content: bytes
    names: list[str] | None
    columns: list[list[str]]
    numbers_by_column: dict[int, list[float]]


def generate_numeric_column(rng, n_rows, decimal, has_missing_values):
    precision = rng.choice([0, 1, 2, 4])
    magnitude = 10 ** rng.randint(1, 6)
    grouping = rng.choice(["", "", ","])
    if grouping and not precision:
        precision = 2  # A grouped integer such as 1,234 is ambiguous.
    numbers = [round(rng.uniform(-magnitude, magnitude), precision) for _ in range(n_rows)]
    separators = str.maketrans({",": ".,".replace(decimal, ""), ".": decimal})
    strings = [f"{number:{grouping}.{precision}f}".translate(separators) for number in numbers]
    if has_missing_values:
        for row in rng.sample(range(n_rows), n_rows // 12):
            numbers[row] = np.nan
            strings[row] = rng.choice(MISSING_MARKERS)
    return numbers, strings


def generate_file(seed):
    rng = random.Random(seed)
    delimiter = rng.choice(",;\t|")
    decimal = rng.choice(".,")
    n_rows = rng.choice([4, 12, 60, 400])
    numeric_indices = list(range(rng.randint(2, 5)))
    number_columns = []
    columns = []
    for index in numeric_indices:
        numbers, strings = generate_numeric_column(rng, n_rows, decimal, has_missing_values=index > 0)
        number_columns.append(numbers)
        columns.append(strings)
    if rng.random() < 0.7:
        text_index = rng.randint(0, len(numeric_indices))
        columns.insert(text_index, [rng.choice(WORDS) for _ in range(n_rows)])
        numeric_indices = [index + (index >= text_index) for index in numeric_indices]
    names = rng.sample(NAMES, len(columns)) if rng.random() < 0.8 else None

    buffer = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(buffer, delimiter=delimiter, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"]))
    writer.writerows(rng.choice([[], [], [["Monthly report"], []], [["Exported:", "31 May 2024"], ["Rows:", n_rows]]]))
    if names:
        writer.writerow(names)
    trailing_fields = [""] if rng.random() < 0.2 else []
    for row in zip(*columns, strict=True):
        writer.writerow([*row, *trailing_fields])
        if rng.random() < 0.02:
            writer.writerow([])
    writer.writerows(rng.choice([[], [], [[], ["Source: our own survey"]]]))
    content = buffer.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    if rng.random() < 0.2:
        content = gzip.compress(content)
    return GeneratedFile(content, names, columns, dict(zip(numeric_indices, number_columns, strict=True)))


@pytest.mark.parametrize("seed", range(80))
def test_random_file_round_trips_unchanged(seed, monkeypatch):
    if seed % 2:  # Small blocks put boundaries inside quoted fields, multibyte characters and line terminators.
        monkeypatch.setattr(input_file, "BLOCK_BYTES", 1021)
        monkeypatch.setattr(text, "_BOUNDARY_BLOCK_BYTES", 499)
    content, names, columns, numbers_by_column = generate_file(seed)
    table = read_table(content)
    assert [values.to_pylist() for values in table.data.columns] == columns
    assert table.data.column_names == (names or [f"column {index + 1}" for index in range(len(columns))])
    for index, expected_numbers in numbers_by_column.items():
        assert table.columns[index].is_numeric
        np.testing.assert_array_equal(table.get_numbers(table.columns[index].name), expected_numbers)

    zeros = np.zeros(table.n_rows, np.int8)
    exported = export_bytes(table, Labels(zeros, zeros, np.arange(table.n_rows)), ".csv").decode("utf-8-sig")
    rows = list(csv.reader(io.StringIO(exported, newline="")))
    assert [row[:-2] for row in rows[1:]] == [list(row) for row in zip(*columns, strict=True)]
