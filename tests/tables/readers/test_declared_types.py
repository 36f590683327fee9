"""The types and formats that ARFF, Parquet and workbooks declare are preserved from input to output."""

import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from twk.errors import InputError
from twk.tables import Dialect, Labels, Role, export_bytes, read_table

ARFF_HEADER = "% note\n@RELATION r\n@attribute 'net pay' REAL\n@attribute zone {1,2}\n@attribute note string\n@DATA\n"


def export_table(table, suffix):
    zeros = np.zeros(table.n_rows, int)
    return export_bytes(table, Labels(zeros, zeros, np.arange(table.n_rows)), suffix)


def read_parquet(data):
    file = io.BytesIO()
    parquet.write_table(data, file)
    return read_table(file.getvalue())


def test_arff_keeps_declared_types():
    table = read_table((ARFF_HEADER + "1.5, 2, 'a, b'\n% note\n?,1,c\n{0 4, 2 d}\n").encode())
    np.testing.assert_equal(table.get_numbers("net pay"), [1.5, np.nan, 4])
    assert table.data.to_pydict()["note"] == ["a, b", "c", "d"]
    assert (table.get_column("zone").role, table.data["zone"].to_pylist()) == (Role.CATEGORY, ["2", "1", "1"])


def test_arff_field_count_error_reports_line_number():
    with pytest.raises(InputError, match=r"Line 8 .* has 2 fields"):
        read_table((ARFF_HEADER + "1,2,a\n1,2\n").encode())


@pytest.mark.parametrize("index", [pd.Index([70, 12, 45], name="firm"), pd.RangeIndex(10, 16, 2, name="firm")])
def test_pandas_index_is_an_id_and_period_is_a_date(index):
    frame = pd.DataFrame({"x": [1.5, 2.5, 4], "p": pd.period_range("2024-01", periods=3, freq="M")}, index)
    table = read_parquet(pa.table(frame))
    assert [column.role for column in table.columns] == [Role.NUMBER, Role.DATE, Role.ID]
    assert table.data["firm"].to_pylist() == list(index)
    assert b"2024-02-01" in export_table(table, ".csv")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_uncommon_parquet_types_are_exported(suffix):
    columns = {
        "x": [1.5, 2.5],
        "day": pa.array([0, 3_000_000], pa.date32()),
        "time": pa.array([0, 3_000_000 * 86_400_000], pa.timestamp("ms")),
        "blob": pa.array([b"a", b"\xff"], pa.binary_view()),
        "tags": pa.array([["a"], ["b", "c"]], pa.list_(pa.string_view())),
    }
    exported = read_table(export_table(read_parquet(pa.table(columns)), suffix)).to_frame()
    assert exported["day"][1] == exported["time"][1][:11] == "10183-09-21"
    assert exported["tags"][1] == "['b', 'c']"


@pytest.mark.parametrize("values", [[[1.0, 2.0], None, [3.0, 4.0]], ["[1, 2]", "", "[3. 4.]"]])
def test_list_column_is_a_vector(values):
    table = read_parquet(pa.table({"embedding": values}))
    assert (table.columns[0].role, table.columns[0].missing_count) == (Role.VECTOR, 1)
    np.testing.assert_equal(table.get_vectors("embedding"), [[1, 2], [np.nan, np.nan], [3, 4]])


def test_workbook_formats_are_preserved():
    formats = ["00000", "0.0%", '"$"#,##0.00', "yyyy-mm-dd hh:mm", "[h]:mm"]
    workbook = openpyxl.Workbook()
    workbook.active.append(["site", "rate", "price", "seen", "elapsed"])
    for index in range(3):
        seen = datetime.datetime(2024, 1, 2, index)
        workbook.active.append([501 + index, 0.062 + index, 54.4 + index, seen, datetime.timedelta(hours=30 + index)])
        for cell, number_format in zip(workbook.active[index + 2], formats, strict=True):
            cell.number_format = number_format
    file = io.BytesIO()
    workbook.save(file)
    table = read_table(file.getvalue())
    assert [column.role for column in table.columns[:4]] == [Role.ID, Role.NUMBER, Role.NUMBER, Role.DATE]
    assert export_table(table, ".csv").splitlines()[1] == b"00501,6.2%,$54.40,2024-01-02 00:00:00,30:00,0,core"
    cells = openpyxl.load_workbook(io.BytesIO(export_table(table, ".xlsx"))).active[2][:5]
    expected = ["00501", 0.062, 54.4, datetime.datetime(2024, 1, 2), datetime.timedelta(hours=30)]
    assert [cell.value for cell in cells] == expected
    assert [cell.number_format for cell in cells[1:3]] == formats[1:3]


@pytest.mark.parametrize(
    ("encoding", "header", "cities"),
    [
        ("cp1251", "город,вес", ["Москва", "Казань"]),
        ("cp932", "都市,体重", ["東京", "さいたま"]),
        ("gbk", "city,x", ["北京", "上海"]),
    ],
)
def test_legacy_encoding_is_detected(encoding, header, cities):
    lines = [header, *(f"{cities[index % 2]},{index}.5" for index in range(40))]
    table = read_table("\n".join(lines).encode(encoding))
    assert (table.data.column_names, table.data[0][:2].to_pylist()) == (header.split(","), cities)


@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        ("gbk", ["男", "女"]),
        ("gbk", ["是", "否"]),
        ("gbk", ["A级", "B级"]),
        ("cp932", ["男", "女"]),
        ("cp1251", ["да", "нет"]),
        ("cp1252", ["£5", "£12"]),
        ("cp1252", ["€5", "€12"]),
        ("cp1252", ["José", "Muñoz"]),
    ],
)
@pytest.mark.parametrize("ascii_text", ["a", "customer order completed"])
def test_few_distinct_characters_are_intact(encoding, values, ascii_text):
    lines = "".join(f"{values[index % 2]},{ascii_text},{index}.5\n" for index in range(40))
    assert read_table(f"value,status,x\n{lines}".encode(encoding)).data["value"][:2].to_pylist() == values


@pytest.mark.parametrize(("encoding", "values"), [("cp1251", "мж"), ("cp1252", "ÅÖ")])
def test_ambiguous_encoding_is_reported_and_can_be_named(encoding, values):
    content = ("code,x\n" + f"{values[0]},1.5\n{values[1]},2.5\n" * 20).encode(encoding)
    assert any("--encoding" in note for note in read_table(content).notes)
    assert read_table(content, dialect=Dialect(encoding=encoding)).data["code"][:2].to_pylist() == list(values)


@pytest.mark.parametrize(("encoding", "value"), [("gbk", "女"), ("gbk", "5元"), ("cp932", "男")])
def test_single_character_that_fits_several_encodings_gets_a_note(encoding, value):
    content = ("a,b\n" + f"{value},1.5\n,2.5\n" * 20).encode(encoding)
    assert sum("--encoding" in note for note in read_table(content).notes) == 1
    table = read_table(content, dialect=Dialect(encoding=encoding))
    assert table.data[0][0].as_py() == value and not any("--encoding" in note for note in table.notes)


@pytest.mark.parametrize("value", ["女", "José", "£5", "да"])
def test_unambiguous_utf8_gets_no_encoding_note(value):
    assert not any("--encoding" in note for note in read_table(("a,b\n" + f"{value},1.5\n" * 20).encode()).notes)
