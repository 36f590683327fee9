import codecs
import csv
import io
import os

import numpy as np
import openpyxl
import pytest
from pyarrow import parquet

from twk.errors import InputError
from twk.tables import Labels, export, export_bytes, open_atomic, read_table
from twk.tables.writers import common

FORMULAS = ["=1+1", "+49 (30) 1234", "-x", "@home", "-2+3", "+49-30123"]


def export_text(text, suffix, rows=None, names=()):
    table = read_table(text.encode())
    rows = np.arange(table.n_rows) if rows is None else np.array(rows)
    return export_bytes(table, Labels(rows % 2, rows % 3, rows, names), suffix)


def parse_rows(content, suffix):
    if suffix == ".xlsx":
        return [list(row) for row in openpyxl.load_workbook(io.BytesIO(content)).active.values]
    if suffix == ".parquet":
        table = parquet.read_table(io.BytesIO(content))
        return [table.column_names, *(list(row.values()) for row in table.to_pylist())]
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_csv_preserves_text_and_unlabeled_rows():
    text = "id,region,x\n00123,NA,1.50\n00124,EU,?\n00125, EU ,-2e3\n"
    assert export_text(text, ".csv", rows=[0, 2], names=("low", "high")).decode() == (
        "id,region,x,cluster,region_2,cluster_name\n"
        "00123,NA,1.50,0,core,low\n00124,EU,?,,,\n00125, EU ,-2e3,0,outlier,low\n"
    )


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_typed_formats_keep_ids_as_text_and_numbers_as_numbers(suffix):
    rows = parse_rows(export_text("id;region;x;n\n00123;NA;1.234,5;7\n00124;EU;;3\n", suffix, rows=[0]), suffix)
    assert rows[1:] == [["00123", "NA", 1234.5, 7, 0, "core"], ["00124", "EU", None, 3, None, None]]


def test_label_columns_get_unique_names():
    rows = parse_rows(export_text("x,x,,Cluster,cluster_2\n1,2,3,4,5\n6,7,8,9,0\n", ".csv"), ".csv")
    assert rows[:2] == [["x", "x", "", "Cluster", "cluster_2", "cluster_3", "region"], [*"123450", "core"]]


def test_csv_escapes_formulas():
    text = "=name,x\n" + "".join(f"{formula},-{row}.5\n" for row, formula in enumerate(FORMULAS))
    rows = parse_rows(export_text(text, ".csv", names=("=a", "b")), ".csv")
    assert [row[0] for row in rows] == [f"'{formula}" for formula in ["=name", *FORMULAS]]
    assert [rows[1][1], rows[1][-1]] == ["-0.5", "'=a"]


def test_workbook_writes_strings_as_text_cells():
    texts = [*FORMULAS, "http://example.org", "<r><t>tags</t></r>", "{=1}", "1234567890123456789"]
    content = export_text("=name,x\n" + "".join(f"{text},-1.5\n" for text in texts), ".xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [(text, "s") for text in ["=name", *texts]]
    assert sheet["B2"].value == -1.5


def test_csv_has_bom_only_for_non_ascii_text(monkeypatch):
    monkeypatch.setattr(common, "_VALUES_PER_BATCH", 8)
    monkeypatch.setattr(common, "_MIN_BATCH_ROWS", 1)
    ascii_text = "x,city\n" + "1,Rome\n" * 9
    assert export_text(ascii_text, ".csv").startswith(b"x,")
    expected = codecs.BOM_UTF8 + export_text(ascii_text, ".csv") + "2,北京,1,core\n".encode()
    assert export_text(ascii_text + "2,北京\n", ".csv") == expected


def test_batches_of_wide_table_have_bounded_value_count(monkeypatch):
    monkeypatch.setattr(common, "_MAX_BATCH_VALUES", 12)
    table = read_table(b"a,b,c\n" + b"1,2,3\n" * 9, "wide.csv")
    assert [batch.n_rows for batch in common.iter_batches(table)] == [4, 4, 1]


def test_format_limits_are_enforced():
    with pytest.raises(InputError, match="“note” has a cell too long for a workbook"):
        export_text(f"x,note\n1,{'a' * 40_000}\n2,b\n", ".xlsx")
    with pytest.raises(InputError, match="at most 1,048,575 rows"):
        export_text("x\n" + "1\n" * 1_048_576, ".xlsx")
    with pytest.raises(InputError, match="must end in"):
        export_text("x\n1\n", ".json")


@pytest.mark.parametrize("has_o_tmpfile", [True, False])
def test_failed_write_preserves_existing_file(tmp_path, monkeypatch, has_o_tmpfile):
    if not has_o_tmpfile:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    path = tmp_path / "out.csv"
    path.write_text("before")
    path.chmod(0o600)
    with pytest.raises(InputError, match="no space left"), open_atomic(path) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("before", [path])
    export(read_table(b"x\n1\n"), Labels(np.zeros(1, int), np.zeros(1, int), np.arange(1)), path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("x,cluster,region\n1,0,core\n", [path])
    assert path.stat().st_mode & 0o777 == 0o600


def test_flush_error_during_cleanup_does_not_replace_original_exception(tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        with pytest.raises(InputError, match="original error"), open_atomic(tmp_path / "out.csv") as file:
            file.write(bytes(100))  # Remains in the buffer.
            raise InputError("original error")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == []
