"""Format variants of a text file parse to the same table, and invalid files raise a specific `InputError`."""

import gzip
import io
import zipfile

import numpy as np
import pytest

from twk.errors import InputError
from twk.tables import Dialect, default_recipe, prepare, read_table
from twk.tables.schema import limits

NAMES = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"]
X_VALUES = [1.5, 2.25, -3.5, 4.75, 1234.5, 6.5]
Y_VALUES = [10, 25, 31, 47, 52, 68]
HEADER_LINE = "name,x,y\n"
DATA_LINES = "".join(f"{name},{x},{y}\n" for name, x, y in zip(NAMES, X_VALUES, Y_VALUES, strict=True))
CLEAN_CSV = HEADER_LINE + DATA_LINES
EUROPEAN_CSV = CLEAN_CSV.replace(",", ";").replace(".", ",")
LINES = CLEAN_CSV.splitlines()


def read_content(content, **dialect):
    return read_table(content if isinstance(content, bytes) else content.encode(), "data.csv", Dialect(**dialect))


def format_lines(template):
    return "".join(template.format(*line.split(",")) + "\n" for line in LINES)


def create_zip(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()


FORMAT_VARIANTS = {
    "clean": CLEAN_CSV,
    "semicolons and decimal commas": EUROPEAN_CSV,
    "quoted decimal commas": '"' + EUROPEAN_CSV.replace(";", '","').replace("\n", '"\n"')[:-1],
    "thousands points": EUROPEAN_CSV.replace("1234", "1.234"),
    "thousands commas": CLEAN_CSV.replace("1234.5", '"1,234.5"'),
    "thousands spaces": EUROPEAN_CSV.replace("1234", "1\u202f234"),
    "tabs": CLEAN_CSV.replace(",", "\t"),
    "bars": CLEAN_CSV.replace(",", "|"),
    "single spaces": CLEAN_CSV.replace(",", " "),
    "aligned left": format_lines("{:<8}{:<9}{}"),
    "aligned right": format_lines("{:>8}{:>9}{:>4}"),
    "comma and space": format_lines('"{}", {}, {}'),
    "markdown": format_lines("| {} | {} | {} |").replace("\n", "\n|---|--:|:-:|\n", 1),
    "a sep line": "sep=;\n" + EUROPEAN_CSV,
    "a sep line for a custom delimiter": "sep=^\r\n" + CLEAN_CSV.replace(",", "^"),
    "windows line endings": CLEAN_CSV.replace("\n", "\r\n"),
    "doubled carriage returns": CLEAN_CSV.replace("\n", "\r\r\n"),
    "old mac line endings": CLEAN_CSV.replace("\n", "\r"),
    "no final newline": CLEAN_CSV.rstrip(),
    "a title": "Sales, by person\n\n" + CLEAN_CSV,
    "a padded title": "Sales 2024,,\n,,\n" + CLEAN_CSV,
    "a title as wide as the table": "Sales, by person, in May\n\n" + CLEAN_CSV,
    "export metadata": "Report:,Sales\nRows,6\nExported,2024-01-31,10:00\n\n" + CLEAN_CSV,
    "numeric metadata": "Gain,1.5\nOffset,2\n" + CLEAN_CSV,
    "metadata longer than the table": "key,value\n" * 25 + CLEAN_CSV,
    "runs of tabs": CLEAN_CSV.replace(",", "\t").replace("Cy", "Cy\t"),
    "group names": ",Scores,Scores\n" + CLEAN_CSV,
    "names merged over two rows": "name,Scores,\n,x,y\n" + DATA_LINES,
    "comments": "# made by hand, twice, in, May\n" + CLEAN_CSV.replace("Cy", "# later, rows, are, guesses\nCy"),
    "names in a comment": "# " + CLEAN_CSV.replace(",", " "),
    "units": HEADER_LINE + ",cm,kg\n" + DATA_LINES,
    "numbers with no units": HEADER_LINE + ",-,-\n" + DATA_LINES,
    "units in brackets": HEADER_LINE + "(text),(mol/l),(-)\n" + DATA_LINES,
    "questions under the names": HEADER_LINE + "Who are you?,How tall?,How heavy?\n" + DATA_LINES,
    "blank rows": "\n\n" + CLEAN_CSV.replace("Cy", "\n  \n,,\nCy") + ",,\n\n\x1a",
    "data lines end in a delimiter": HEADER_LINE + DATA_LINES.replace("\n", ",\n"),
    "data lines end in a tab": (HEADER_LINE + DATA_LINES.replace("\n", ",\n") + "\nSource: survey").replace(",", "\t"),
    "the header ends in a delimiter": "name,x,y,\n" + DATA_LINES,
    "all lines end in delimiters": CLEAN_CSV.replace("\n", ",,\n"),
    "an empty first column": format_lines(",{},{},{}"),
    "a repeated header": CLEAN_CSV.replace("Cy", HEADER_LINE + "Cy"),
    "a total": CLEAN_CSV + "Total,1246,233\n",
    "a total with no name": CLEAN_CSV + ",1246,233\n",
    "a total and a mean": CLEAN_CSV + "Mean,207.67,38.83\nGrand Total,1246,233\n",
    "subtotals": CLEAN_CSV.replace("Cy", "Subtotal,3.75,35\nCy"),
    "footnotes": CLEAN_CSV + "\n* Provisional,,\nSource: survey, wave 2, table 1, page 9\n",
    "a row count": CLEAN_CSV + "(6 rows)\n",
    "a utf-8 BOM": CLEAN_CSV.encode("utf-8-sig"),
    "utf-16": CLEAN_CSV.replace(",", "\t").encode("utf-16"),
    "utf-16 without a BOM": CLEAN_CSV.encode("utf-16-le"),
    "gzip": gzip.compress(EUROPEAN_CSV.encode()),
    "zip": create_zip(data=CLEAN_CSV),
}


@pytest.mark.parametrize("variant", FORMAT_VARIANTS)
def test_format_variant_matches_clean_csv(variant):
    table = read_content(FORMAT_VARIANTS[variant])
    assert [column.name for column in table.columns] == ["name", "x", "y"]
    assert [name.strip() for name in table.data["name"].to_pylist()] == NAMES
    assert (table.get_numbers("x").tolist(), table.get_numbers("y").tolist()) == (X_VALUES, Y_VALUES)
    assert default_recipe(table).columns == ("x", "y")


@pytest.mark.parametrize("variant", ["a title", "units", "comments", "a repeated header", "a total", "footnotes"])
def test_skipped_lines_are_reported_in_notes(variant):
    assert any("skipped" in note for note in read_content(FORMAT_VARIANTS[variant]).notes)
    assert read_content(CLEAN_CSV).notes == ()


def test_dialect_is_reported_and_can_be_overridden():
    assert read_content("Sales\n" + EUROPEAN_CSV).dialect == Dialect(";", 2, ",", "utf-8")
    assert read_content(CLEAN_CSV, header=0).columns[0].name == "column 1"
    assert read_content(CLEAN_CSV, header=3).data.column_names == ["Bo", "2.25", "25"]
    assert read_content(CLEAN_CSV.replace(",", ":"), delimiter=":").get_numbers("x").tolist() == X_VALUES
    assert read_content("рост,вес\n1,2\n".encode("cp1251"), encoding="cp1251").data.column_names == ["рост", "вес"]


@pytest.mark.parametrize(
    "text",
    [
        DATA_LINES,
        "1,2\n3,5\n4,9\n",
        "0,1\n1,1\n1,0\n",
        "1,2,3\n4.5,5.5,6.5\n",
        "?,2.5\n1,2\n3,4\n",
        "5\n7\n",
        "1.5 2\n2.5 3\n",
    ],
)
def test_data_row_is_not_detected_as_header(text):
    table = read_content(text)
    assert (table.dialect.header, table.n_rows) == (0, text.count("\n"))


@pytest.mark.parametrize("names", ["country,2019,2020", "id,0,1", "sample,400.5,401"])
def test_numeric_header_is_detected(names):
    assert read_content(f"{names}\n{DATA_LINES}").data.column_names == names.split(",")


def test_pandas_default_header_is_detected():
    assert read_content(",0,1\n0,0.5,0.25\n1,0.75,0.5\n").data.column_names == ["column 1", "0", "1"]
    assert read_content("0,1,2\n" + "15,27,9\n11,8,30\n" * 3).n_rows == 6


def test_two_integer_columns_are_not_parsed_as_decimal_commas():
    table = read_content("x,y\n1,2\n3,4\n5,6\nEnd of report\n")
    assert table.data.to_pydict() == {"x": ["1", "3", "5"], "y": ["2", "4", "6"]}


def test_interior_total_row_is_reported():
    assert "“Total”" in read_content(CLEAN_CSV.replace("Cy", "Total,3.75,35\nCy")).notes[0]


def test_first_data_row_with_text_is_not_detected_as_header():
    table = read_content("x,y\nrefused,3\n1,2\n4,5\n6,7\n")
    assert (table.data.column_names, table.n_rows) == (["x", "y"], 4)


@pytest.mark.parametrize("last_line", ["Max,3,20", "Total,3,20", "Average,900,11", "Gil,,"])
def test_last_data_row_is_not_detected_as_footer(last_line):
    assert read_content(f"{CLEAN_CSV}{last_line}\n").n_rows == 7


@pytest.mark.parametrize(
    "text", ["x\n1.5\n2.25\n1000\n", "x\n1,5\n2,25\n1000\n", "x\n1,5\n2,25\n1 000,0\n", "x\n1.5 kg\n2.25 kg\n1000 kg\n"]
)
def test_single_column_file_is_parsed(text):
    table = read_content(text)
    assert prepare(table, default_recipe(table)).X.shape == (3, 1)
    assert table.get_numbers("x").tolist() == [1.5, 2.25, 1000]


def test_fixed_width_text_preserves_spaces_and_missing_values():
    table = read_content(
        "home town  net pay  age\nNew York      12.5   30\nOslo                 41\nLa Paz         7.5   52\n"
    )
    assert table.data["home town"].to_pylist() == ["New York", "Oslo", "La Paz"]
    np.testing.assert_equal(table.get_numbers("net pay"), [12.5, np.nan, 7.5])
    assert table.get_numbers("age").tolist() == [30, 41, 52]


def test_r_row_names_do_not_shift_columns():
    assert read_content('"x" "y"\n"1" 1.5 7\n"2" 2.5 9\n').get_numbers("x").tolist() == [1.5, 2.5]


def test_quoted_line_breaks_and_unmatched_quotes_are_preserved():
    table = read_content('note,x\n"two\r\nlines, ""quoted""",1\n5" pipe,2\n"never closed,3\n"Big" Joe,4\n')
    assert table.data["note"].to_pylist() == ['two\r\nlines, "quoted"', '5" pipe', '"never closed', '"Big" Joe']


@pytest.mark.parametrize("rows_before", [3, 30_000])
@pytest.mark.parametrize("rows_after", [0, 30_000])
def test_extra_field_error_reports_line_number(rows_before, rows_after):
    with pytest.raises(InputError, match=f"Line {rows_before + 4:,} of data.csv has 3 fields, but the header has 2"):
        read_content('x,y\n1,"a\nb"\n' + "1,c\n" * rows_before + "1,2,3\n" + "1,c\n" * rows_after)


def test_short_line_is_padded_and_reported():
    table = read_content(CLEAN_CSV.replace("-3.5,31", "-3.5"))
    assert (table.n_rows, table.get_column("y").missing_count) == (6, 1)
    assert "line 4" in table.notes[0]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", "préféré,身高"),
        ("utf-8-sig", "préféré,身高"),
        ("utf-16", "préféré,身高"),
        ("cp1252", "Größe,Gewicht"),
        ("cp1252", "año,niño"),
        ("cp1252", "temp °C,price €"),
        ("gbk", "身高,体重"),
    ],
)
def test_column_names_are_decoded(tmp_path, encoding, names):
    path = tmp_path / "数据.CSV"
    path.write_bytes((names + "\n1.5,2.5" * 50).encode(encoding))
    table = read_table(path)
    assert (table.name, table.data.column_names) == ("数据.CSV", names.split(","))
    assert any("another encoding" in note for note in table.notes) == (not encoding.startswith("utf"))


def test_encoding_is_detected_from_late_non_ascii_byte():
    table = read_content(("x,city\n" + "1,Rome\n" * 50_000 + "2,Zürich\n").encode("cp1252"))
    assert table.data["city"][-1].as_py() == "Zürich"


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf\r\n ,, \r\n", "is empty"),
        (b"x,y\n", "has column names but no rows"),
        (b"id,day\nAnn,2024-01-01\nBo,2024-01-02\n", "no column of numbers or categories"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "picture"),
        (b'"x,y"\n"1,2"\n"3,4"\n', "one pair of quotes"),
        (b"<!DOCTYPE html>\n<p>Sign in</p>", "HTML"),
        (b'[{"x": 1, "y": 2}]', "JSON"),
        (gzip.compress(CLEAN_CSV.encode())[:-12], "damaged or incomplete"),
        (create_zip(a=CLEAN_CSV, b=CLEAN_CSV), "just one file"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_content_raises_specific_error(content, expected_message):
    with pytest.raises(InputError, match=expected_message):
        prepare(table := read_content(content), default_recipe(table))


def test_decoding_error_reports_line_number():
    with pytest.raises(InputError, match=r"Line 3 of data\.csv is not UTF-8"):
        read_content("x,city\n1,Rome\n2,Zürich\n".encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize(
    ("limit_name", "content", "expected_message"),
    [
        ("MAX_BYTES", gzip.compress(b"1,2\n" * 1000), "unpacks to more"),
        ("MAX_BYTES", create_zip(data="1,2\n" * 1000), "unpacks to more"),
        ("MAX_BYTES", b"1,2\n" * 1000, "is larger"),
        ("MAX_ROWS", b"1,2\n" * 1000, "more than 500 rows"),
        ("MAX_COLUMNS", b"1," * 1000, "more than 500 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_exceeding_size_limit_raises(monkeypatch, limit_name, content, expected_message):
    monkeypatch.setattr(limits, limit_name, 500)
    with pytest.raises(InputError, match=expected_message):
        read_content(content)


def test_progress_increases_monotonically_to_one():
    fractions = []
    read_table(("x,y\n" + "1,2\n" * 100_000).encode(), progress=fractions.append)
    assert len(fractions) > 3 and fractions == sorted(fractions) and fractions[-1] == 1


def test_digest_depends_on_every_value():
    half = "1.5,2\n" * 120_000
    original, duplicate, modified = (read_content(f"x,y\n{half}{middle},2\n{half}").digest for middle in (3, 3, 4))
    assert original == duplicate != modified


@pytest.mark.parametrize(
    ("parameter", "value"),
    [("delimiter", ";;"), ("delimiter", '"'), ("header", -1), ("decimal", ";"), ("encoding", "klingon")],
)
def test_invalid_dialect_error_names_parameter_and_value(parameter, value):
    with pytest.raises(InputError, match=f"^{parameter} must be .*; got {value!r}"):
        Dialect(**{parameter: value})
