"""Reading of workbooks."""

import datetime
import io

import numpy as np
import openpyxl
import pytest
from openpyxl.styles import PatternFill

from twk.errors import InputError
from twk.tables import Dialect, Role, read_table
from twk.tables.readers import workbook

ROWS = [["id", "day", "x", "y"]] + [
    [f"00{row}", datetime.date(2024, 1, row + 1), row * 1.5, (row * 7) % 5] for row in range(6)
]


def serialize_workbook(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def create_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def test_cover_sheet_title_total_and_empty_styled_cells_are_skipped():
    rows = [["Sales 2024"], [], *([None, *row] for row in ROWS), [None, "Total", None, 22.5, 10]]
    book = create_workbook(Cover=[["Read me"], ["Version", 2]], Data=rows, Other=[["a"], [1], [2]])
    book["Data"]["Z900"].fill = PatternFill("solid", "FFFF00")
    table = read_table(serialize_workbook(book))
    assert (table.sheets, table.dialect.sheet, table.dialect.header) == (("Cover", "Data", "Other"), "Data", 3)
    assert [list(row.values()) for row in table.data.to_pylist()] == ROWS[1:]
    assert [column.role for column in table.columns] == [Role.ID, Role.DATE, Role.NUMBER, Role.NUMBER]
    for sheet_override in ("other", "3"):
        assert read_table(serialize_workbook(book), dialect=Dialect(sheet=sheet_override)).get_numbers(
            "a"
        ).tolist() == [1, 2]
    with pytest.raises(InputError, match="no sheet called “Nope”; it has Cover, Data, Other"):
        read_table(serialize_workbook(book), dialect=Dialect(sheet="Nope"))


def test_error_cells_and_numbers_stored_as_text_are_parsed():
    table = read_table(
        serialize_workbook(create_workbook(Data=[["x", "y"], [1.234, 1], ["#DIV/0!", 5], ["2.5", 2], [None, 9]]))
    )
    np.testing.assert_equal(table.get_numbers("x"), [1.234, np.nan, 2.5, np.nan])
    assert table.data["x"][1].as_py() == "#DIV/0!"


def test_empty_corrupt_and_oversized_workbooks_raise(monkeypatch):
    with pytest.raises(InputError, match="is empty"):
        read_table(serialize_workbook(create_workbook(Data=[])))
    with pytest.raises(InputError, match="damaged, has a password"):
        read_table(b"\xd0\xcf\x11\xe0" + bytes(600))
    book = create_workbook(Data=ROWS)
    book["Data"]["XFD1048576"] = 1
    with pytest.raises(InputError, match="spans more than"):
        read_table(serialize_workbook(book))
    monkeypatch.setattr(workbook, "MAX_WORKBOOK_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more"):
        read_table(serialize_workbook(create_workbook(Data=ROWS)))
