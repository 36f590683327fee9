"""Reading of Parquet files."""

import datetime
import io
from decimal import Decimal

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from twk.errors import InputError
from twk.tables import Labels, default_recipe, export_bytes, read_table


def test_decoded_size_above_limit_raises():
    file = io.BytesIO()
    notes = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["a" * 100_000])
    parquet.write_table(pa.table({"note": notes}), file, store_schema=False)
    with pytest.raises(InputError, match="unpacks to more than 2 GB"):
        read_table(file.getvalue())


def test_all_column_types_are_read_and_exported():
    timestamps = [datetime.datetime(2024, 1, day, 12) for day in (1, 2, 3)]
    data = pa.table(
        {
            "small": pa.array([1, None, 7], pa.int8()),
            "single": pa.array([0.1, np.nan, np.inf], pa.float32()).fill_null(0),
            "money": [Decimal("1.10"), Decimal("2.30"), None],
            "typed": pa.array(["1.5", "2.5", None], pa.large_string()),
            "id": [2**62 + 1, 2**62 + 2, 2**62 + 5],
            "kind": pa.array(["a", "b", None]).dictionary_encode(),
            "flag": [True, False, None],
            "when": pa.array(timestamps, pa.timestamp("ns")),
            "zoned": pa.array(timestamps, pa.timestamp("ms", "UTC")),
            "span": [datetime.timedelta(hours=hours) for hours in (1, 2, 3)],
            "tags": [[1, 2], [], None],
            "blob": [b"\xff", b"a", None],
            "nothing": pa.nulls(3),
        }
    )
    file = io.BytesIO()
    parquet.write_table(data, file)
    table = read_table(file.getvalue())
    assert default_recipe(table, "standard").columns == ("small", "money", "typed")
    assert table.get_numbers("money")[:2].tolist() == [1.1, 2.3]
    assert table.get_column("single").missing_count == 2

    labels = Labels(np.array([0, 1, 0]), np.zeros(3, np.int8), np.arange(3))
    first_line = export_bytes(table, labels, ".csv").decode().splitlines()[1]
    assert first_line.startswith(f"1,0.1,1.10,1.5,{2**62 + 1},a,true,2024-01-01 12:00:00,2024-01-01 12:00:00Z,1:00:00,")
    sheet = openpyxl.load_workbook(io.BytesIO(export_bytes(table, labels, ".xlsx"))).active
    assert [cell.value for cell in sheet[2]][:8] == [1, 0.1, 1.1, 1.5, str(2**62 + 1), "a", True, timestamps[0]]
    exported = parquet.read_table(io.BytesIO(export_bytes(table, labels, ".parquet")))
    preserved_columns = ["small", "money", "id", "flag", "when", "zoned", "span", "tags", "blob"]
    assert exported.select(preserved_columns).to_pylist() == data.select(preserved_columns).to_pylist()

    with pytest.raises(InputError, match="damaged or incomplete"):
        read_table(file.getvalue()[:-20])
