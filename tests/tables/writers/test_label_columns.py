"""The added columns in every format, and the escaping of formulas."""

import io

import numpy as np
import pytest

from twk.tables import Labels, export, read_table
from twk.tables.writers.export import export_chunks


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_confidence_columns_follow_released_columns(suffix):
    table = read_table(b"x,y\n1.5,2\n2.5,3\n3.5,5\n")
    labels = Labels(
        clusters=np.array([1, 0]),
        regions=np.array([0, 1]),
        rows=np.array([0, 2]),
        names=("a", "b"),
        confidence=np.array([1.0, 0.61234]),
        second_cluster=np.array([-1, 1]),
        reasons=np.array([0, 2]),
    )
    file = io.BytesIO()
    export_chunks(lambda: [(table, labels)] * 2, file, suffix)
    frame = read_table(file.getvalue()).to_frame().iloc[:, 2:]
    assert list(frame) == ["cluster", "region", "cluster_name", "confidence", "second_cluster", "region_reason"]
    expected = [["1", "core", "b", "1", "", ""], [""] * 6, ["0", "edge", "a", "0.6123", "1", "ambiguous"]]
    assert frame.to_numpy().tolist() == expected * 2


def test_only_formulas_are_escaped_and_counted(tmp_path):
    values = ["+44 20 7946 0001", "-", "+", "-3.5", "=1+1", "+1+A1", "-1-1"]
    table = read_table(("note,x\n" + "".join(f"{value},1.5\n" for value in values)).encode())
    zeros = np.zeros(len(values), int)
    notes = export(table, Labels(zeros, zeros, np.arange(len(values))), tmp_path / "out.csv")
    exported = [line.partition(",")[0] for line in (tmp_path / "out.csv").read_text().splitlines()[1:]]
    assert exported == [*values[:4], *(f"'{value}" for value in values[4:])]
    assert notes[0].startswith("3 cells")
