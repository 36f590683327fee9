"""Records are kept, and every other line is skipped and reported by number."""

import pytest

from twk.errors import InputError
from twk.tables import Role, read_table

ROWS = [(f"Shop {index}", 10 + index * 7 % 23, 1.5 + index % 5) for index in range(12)]
HEADER = "name,spend,visits\n"
BODY = "".join(f"{name},{spend},{visits}\n" for name, spend, visits in ROWS)
SUMS = f"{sum(row[1] for row in ROWS)},{sum(row[2] for row in ROWS)}"
LARGE_REPEAT_COUNT = 2_000


def read_text(text):
    return read_table(text.encode(), "data.csv")


@pytest.mark.parametrize(
    "line",
    ["The New Bakery Company Ltd,,", "# 1 Nails,,", "Mission: Impossible,,", "Bank of the West,,", "Bo,refused,later"],
)
@pytest.mark.parametrize("trailing_rows", ["", BODY], ids=["last", "interior"])
def test_record_without_figures_is_kept(line, trailing_rows):
    table = read_text(f"{HEADER}{BODY}{line}\n{trailing_rows}")
    assert table.data["name"][12].as_py() == line.partition(",")[0]


def test_first_record_without_figures_is_kept():
    assert read_text(f"{HEADER}Bo,refused,refused\n{BODY}").n_rows == 13
    assert read_text(f"Bo,,\n{BODY}").n_rows == 13


@pytest.mark.parametrize("repeat_count", [1, LARGE_REPEAT_COUNT])
@pytest.mark.parametrize("separator", ["", "\n"])
def test_each_skipped_line_is_reported_by_number(repeat_count, separator):
    text = f"{HEADER}{BODY * repeat_count}{separator}Subtotal,1,2\n{BODY}{HEADER}{BODY * repeat_count}"
    line_number = 12 * repeat_count + 2 + len(separator)
    table = read_text(text)
    assert table.n_rows == 24 * repeat_count + 12
    assert f"lines {line_number}, {line_number + 13} were skipped" in table.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}{BODY}All shops,{SUMS}\n",
        f"{HEADER}World,{SUMS}\n{BODY}",
        f"{HEADER}{BODY}1,Excludes the outer islands.,\n2,Includes the two port districts.,\n",
        f"{HEADER}{BODY}(1) Excludes the outer islands,,\n",
        f"{HEADER}{BODY}Notes:,,\nProvisional,,\n",
        f"{HEADER}Shop name,What do you spend?,How often?\n{BODY}",
        f'{HEADER}Name,"Last month:\nspend",visits\n"{{""ImportId"":""a""}}","{{""ImportId"":""b""}}",visits\n{BODY}',
        f"{HEADER},Response,Response\n{BODY}",
    ],
    ids=["total", "leading total", "numbered", "bracketed", "heading", "questions", "qualtrics", "surveymonkey"],
)
def test_non_data_rows_are_skipped(text):
    table = read_text(text)
    assert table.data.column_names == ["name", "spend", "visits"]
    assert table.get_numbers("spend").tolist() == [row[1] for row in ROWS]
    assert "skipped" in table.notes[0]


def test_total_of_large_file_is_skipped_under_any_name():
    sums = ",".join(str(float(value) * LARGE_REPEAT_COUNT) for value in SUMS.split(","))
    assert read_text(f"{HEADER}{BODY * LARGE_REPEAT_COUNT}Overall,{sums}\n").n_rows == 12 * LARGE_REPEAT_COUNT


def test_names_come_from_first_of_two_header_rows():
    table = read_text("spend,visits\nHow much?,How often?\n1,2\n3,5\n4,4\n")
    assert (table.data.column_names, table.n_rows) == (["spend", "visits"], 3)


@pytest.mark.parametrize("repeat_count", [1, LARGE_REPEAT_COUNT])
def test_second_table_is_matched_by_name(repeat_count):
    reordered = "".join(f"{visits},{name},{spend}\n" for name, spend, visits in ROWS)
    table = read_text(f"{HEADER}{BODY * repeat_count}visits,name,spend\n{reordered * repeat_count}{HEADER}{BODY}")
    assert table.get_numbers("spend").tolist() == [row[1] for row in ROWS] * (2 * repeat_count + 1)


@pytest.mark.parametrize("repeat_count", [1, LARGE_REPEAT_COUNT])
@pytest.mark.parametrize("separator", ["", "\n"])
def test_second_table_with_other_names_raises(repeat_count, separator):
    second_table = "city,year,revenue\n" + "Rome,2016,612\n" * 12 * repeat_count
    with pytest.raises(
        InputError, match=f"Line {12 * repeat_count + 2 + len(separator):,} of data.csv starts a second"
    ):
        read_text(f"{HEADER}{BODY * repeat_count}{separator}{second_table}")


@pytest.mark.parametrize("row_count", [1, 60])
@pytest.mark.parametrize(("names", "line"), [("Q1 2020,Q2 2020,x10", "1,2,3"), ("a,b,c,d", "1,2,3,4"), ("a,b", "1,2")])
def test_second_table_of_any_shape_raises(names, line, row_count):
    with pytest.raises(InputError, match="Line 15 of"):
        read_text(f"{HEADER}{BODY}\n{names}\n" + f"{line}\n" * row_count)


def test_tabs_take_precedence_over_commas_in_values():
    lines = (f"{name}\tOutput, current prices\tSee a, b\t{spend},900.5\n" for name, spend, _ in ROWS)
    table = read_text("name\tsubject\tnote\t2015\n" + "".join(lines))
    assert table.get_numbers("2015").tolist() == [row[1] * 1000 + 900.5 for row in ROWS]


@pytest.mark.parametrize("text", ['"spend"\n"1",7.5\n"2",3.5\n"3",8.5\n', ",spend\n0,7.5\n1,3.5\n2,8.5\n"])
def test_row_names_are_an_id_column(text):
    table = read_text(text)
    assert [column.role for column in table.columns] == [Role.ID, Role.NUMBER]
    assert table.get_numbers("spend").tolist() == [7.5, 3.5, 8.5]
