import errno
import gc
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from twk.analysis.run import Method, run
from twk.analysis.structure import assess_structure
from twk.catalog import ALGORITHMS
from twk.cli import main
from twk.cli.cluster import parse_n_clusters
from twk.samples.shapes import generate
from twk.tables import default_recipe, prepare, read_table


@pytest.fixture(autouse=True)
def customers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, true_labels = make_blobs(240, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    frame = pd.DataFrame({"id": [f"{row:05}" for row in range(240)], "age": X[:, 0], "pay, net": X[:, 1] * 1e4})
    frame = frame.assign(plan=np.array(["a", "b"])[np.arange(240) % 2], label=true_labels)
    frame.to_csv("in.csv", index=False)
    return frame


def run_cluster(*flags):
    assert main(["cluster", "in.csv", "-k", "3", "-o", "out.csv", *flags]) == 0
    return pd.read_csv("out.csv", dtype={"id": str})


def test_cluster_writes_labeled_rows_and_prints_summary(customers, capsys):
    out = run_cluster()
    pd.testing.assert_frame_equal(out[customers.columns], customers)
    assert adjusted_rand_score(out.label, out.cluster) == 1
    printed = capsys.readouterr().out
    assert "240 rows" in printed and "delimiter: comma" in printed and "id (ID), label (label)" in printed
    assert "unrelated to the other columns: plan." in printed and "segmentation" not in printed
    assert "adjusted Rand index 1.000" in printed
    pd.testing.assert_frame_equal(run_cluster(), out)


def test_summary_reports_escaped_cells_and_skipped_lines(tmp_path, capsys):
    names = ["=1+1", "@home", "-", "+44 20 7946 0001", *(f"shop {row}" for row in range(26))]
    lines = [f"{name},{row % 3 * 50 + row / 10},{row % 3 * 20 + row % 7}" for row, name in enumerate(names)]
    lines.insert(10, "name,spend,visits")
    (tmp_path / "in.csv").write_text(
        "\n".join(["Sales report", "name,spend,visits", *lines, "", "Source: shop census"])
    )
    assert run_cluster().name.tolist() == ["'=1+1", "'@home", *names[2:]]
    printed = capsys.readouterr().out
    assert "2 cells that a spreadsheet would evaluate" in printed
    assert re.findall(r"line (\d+) was skipped", printed) == ["1", "13", "35"]


def test_k_is_automatic_by_default():
    assert main(["cluster", "in.csv", "-o", "out.csv"]) == 0
    assert pd.read_csv("out.csv").cluster.nunique() == 3


@pytest.mark.parametrize("flags", [["-k", "3"], ["-k", "auto"], ["-k", "3", "--stream"]])
def test_summary_reports_segmentation_of_unstructured_data(capsys, flags):
    pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["a", "b"]).to_csv("in.csv", index=False)
    run_cluster(*flags)
    assert capsys.readouterr().out.count("a segmentation, not natural groups") == 1


@pytest.mark.parametrize("flags", [[], ["--stream"]])
@pytest.mark.parametrize(
    ("shape", "row_count", "algorithm", "k", "expected_text"),
    [
        ("rings", 2400, "tkmeans", "3", "not natural groups. Shape TK-means finds 3 natural groups."),
        ("rings", 2400, "shape", "auto", "These are natural groups."),
        ("blobs", 2400, "tkmeans", "2", "These clusters merge natural groups."),
        ("rings", 120_000, "tkmeans", "3", "not natural groups. Shape TK-means finds 3 natural groups."),
    ],
)
def test_summary_has_the_verdict_of_the_app(capsys, flags, shape, row_count, algorithm, k, expected_text):
    pd.DataFrame(generate(shape, row_count)[0], columns=["a", "b"]).round(4).to_csv("in.csv", index=False)
    run_cluster("--algorithm", algorithm, "-k", k, *flags)
    table = read_table("in.csv")
    method = Method(algorithm, {"n_clusters": parse_n_clusters(k)})
    verdict = assess_structure(run(prepare(table, default_recipe(table)), method, keep_steps=False))
    expected_line = f"{verdict.headline} {verdict.reason}"
    assert expected_text in expected_line and expected_line in capsys.readouterr().out.splitlines()


@pytest.mark.parametrize("flags", [[], ["--stream"]])
def test_cluster_too_rare_for_the_sample_does_not_change_the_verdict(capsys, monkeypatch, flags):
    monkeypatch.setattr("twk.tables.schema.row_sample.MAX_SAMPLE_ROWS", 20_000)
    X, _ = make_blobs([50_000, 50_000, 15], centers=[[0, 0], [10, 0], [300, 300]], random_state=0)
    pd.DataFrame(X, columns=["a", "b"]).round(3).to_csv("in.csv", index=False)
    assert run_cluster("--scaling", "none", *flags).cluster.value_counts().min() == 15
    assert "These are natural groups." in capsys.readouterr().out


@pytest.mark.parametrize("missing", ["drop", "fill"])
@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_output_does_not_depend_on_the_chunk_size(customers, capsys, monkeypatch, suffix, missing):
    customers.assign(age=customers.age.mask(customers.index < 60)).to_csv("in.csv", index=False)
    results = []
    for chunk_rows in (1000, 50):
        monkeypatch.setattr("twk.cli.table_io._CHUNK_ROWS", chunk_rows)
        assert main(["cluster", "in.csv", "--missing", missing, "-o", f"out{suffix}"]) == 0
        read_output = pd.read_csv if suffix == ".csv" else pd.read_parquet
        results.append((read_output(f"out{suffix}").to_csv(), capsys.readouterr().out))
    assert results[0] == results[1] and "60 in “age”" in results[0][1]


def test_column_flags_override_automatic_choices(customers, capsys):
    customers.assign(age=customers.age.mask(customers.index < 4, 0.5)).to_csv("in.csv", index=False)
    run_cluster(
        "--transform", "AGE=log", "--weight", "plan=0.5", "--missing-code", "age=0.5", "--exclude", '"pay, net"'
    )
    printed = capsys.readouterr().out
    assert "Clustered on age (log), plan (categories, weight 0.5) (scaling: auto)" in printed
    assert "missing value: 0.5 in “age”" in printed and "4 in “age”" in printed


def test_evidence_columns_are_equal_when_loaded_streamed_and_predicted(customers, tmp_path):
    customers.assign(age=customers.age.mask(customers.index < 30)).to_csv("in.csv", index=False)
    out = run_cluster("--model", "m.json")
    assert list(out.columns[-5:]) == ["cluster", "region", "confidence", "second_cluster", "region_reason"]
    assert (out.second_cluster != out.cluster).all() and (out.region_reason.isna() == (out.region == "core")).all()
    assert ((out.region_reason == "missing values") == (out.age.isna() & (out.label < 2))).all()
    pd.testing.assert_frame_equal(run_cluster("--stream"), out)
    assert main(["predict", "m.json", "in.csv", "-o", "again.csv"]) == 0
    assert (tmp_path / "again.csv").read_bytes() == (tmp_path / "out.csv").read_bytes()


def test_summary_counts_escaped_cells(customers, capsys):
    customers.assign(note=["=1+1"] * 7 + [""] * 233).to_csv("in.csv", index=False)
    assert (run_cluster().note == "'=1+1").sum() == 7
    assert re.search(r"\b7 (cells|values)|(cells|values).*: 7", capsys.readouterr().out)


@pytest.mark.parametrize("spelling", ["¥{}", "${} "])
def test_predict_rejects_other_or_mixed_currency(customers, capsys, spelling):
    prices = (customers.age + 20).round(2)
    customers.assign(age=prices.map("€{}".format)).to_csv("in.csv", index=False)
    run_cluster("--model", "m.json")
    others = prices.map(spelling.format).mask((customers.index < 99) & ("$" in spelling), "€5")
    customers.assign(age=others).to_csv("next.csv", index=False)
    assert main(["predict", "m.json", "next.csv", "-o", "out.csv"]) == 1
    assert "the model was fitted on €" in capsys.readouterr().err


def test_standard_scaling_selects_only_numbers(capsys):
    run_cluster("--scaling", "standard")
    assert "Clustered on age, pay, net (scaling: standard)" in capsys.readouterr().out


@pytest.mark.parametrize("flags", [[], ["--stream"]])
def test_predict_reads_ambiguous_values_with_decimal_mark_of_model(tmp_path, flags):
    rows = "".join(f"{10 * (1 + row % 3)},{row:02}5;{row % 2},5\n" for row in range(60))
    (tmp_path / "in.csv").write_text(f"w;h\n{rows}")
    assert main(["cluster", "in.csv", "-k", "3", "--columns", "w", "--model", "m.json", "-o", "out.csv"]) == 0
    (tmp_path / "next.tsv").write_text("w\tnote\n10,012\ta\n20,111\tb\n30,004\tc\n")
    assert main(["predict", "m.json", "next.tsv", "-o", "next.parquet", *flags]) == 0
    labeled = pd.read_parquet("next.parquet")
    assert labeled.w.tolist() == [10.012, 20.111, 30.004] and labeled.cluster.nunique() == 3


def test_columns_option_selects_features():
    out = run_cluster("-k", "2", "--columns", '"pay, net"')
    assert adjusted_rand_score(out.label == 2, out.cluster) == 1
    out = run_cluster("-k", "2", "--columns", "plan")
    assert adjusted_rand_score(out.plan, out.cluster) == 1


def test_set_option_configures_estimator():
    assert set(run_cluster("--set", "density=1").region) == {"core"}
    assert "edge" in set(run_cluster("--set", "density=5").region)


def test_missing_drop_leaves_incomplete_rows_unlabeled(customers):
    customers.assign(age=customers.age.mask(customers.index == 7)).to_csv("in.csv", index=False)
    assert run_cluster().cluster.notna().all()
    assert np.flatnonzero(run_cluster("--missing", "drop").cluster.isna()).tolist() == [7]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_predict_reproduces_labels_in_another_dialect(customers, algorithm):
    out = run_cluster("--algorithm", algorithm, "--model", "m.json", "--names", "a,b,c")
    customers[["pay, net", "age"]][::-1].to_csv("next.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    assert main(["predict", "m.json", "next.csv", "-o", "next.parquet"]) == 0
    label_columns = ["cluster", "region", "cluster_name"]
    assert (
        pd.read_parquet("next.parquet")[label_columns][::-1].to_numpy().tolist()
        == out[label_columns].to_numpy().tolist()
    )


def test_report_contains_cluster_names(tmp_path):
    run_cluster("--report", "r.html", "--names", "Savers,Spenders,Others")
    assert "Spenders" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("cluster nope.csv -k 3 -o out.csv", "no file called nope.csv"),
        ("cluster . -k 3 -o out.csv", "is a directory"),
        ("cluster in.csv -o out.csv --algorithm kmeans", "give it with -k"),
        ("cluster in.csv -o out.csv --weight age", "expected NAME=VALUE"),
        ("cluster in.csv -o out.csv --weight age=heavy", "expected a number"),
        ("cluster in.csv -o out.csv --weight age=-1", "weight of “age” must be"),
        ("cluster in.csv -o out.csv --weight age=nan", "weight of “age” must be"),
        ("cluster in.csv -o out.csv --columns age --weight age=0", "Every column has a weight of 0"),
        ("cluster in.csv -o out.csv --transform plan=log", "transform of “plan” must be"),
        ("cluster in.csv -o out.csv --missing-code age=inf", "finite numbers"),
        ("cluster in.csv -k 0 -o out.csv", "K must be"),
        ("cluster in.csv -k 241 -o out.csv", "240 distinct rows"),
        ("cluster in.csv -k 3 -o ./in.csv", "would be overwritten"),
        ("cluster in.csv -k 3 -o out.csv --model in.csv", "would be overwritten"),
        ("cluster in.csv -k 3 -o out.txt", "must end in"),
        ("cluster in.csv -k 3 -o out.csv --model no/m.json", "directory does not exist"),
        ("cluster in.csv -k 3 -o out.csv --columns agee", "did you mean “age”"),
        ("cluster in.csv -k 3 -o out.csv --algorithm dbscan", "algorithm must be one of"),
        ("cluster in.csv -k 3 -o out.csv --set density=lots", "density must be"),
        ("cluster in.csv -k 3 -o out.csv --set random_state=-1", "random_state must be"),
        ("cluster in.csv -k 3 -o out.csv --set init=[[1]]", "init must be"),
        ("cluster in.csv -k auto -o out.csv --names a,b", "each of the 3 clusters"),
        ("cluster in.csv -k 3 -o out.csv --encoding klingon", "encoding must be"),
        ("cluster in.csv -k 3 -o out.csv --header 999", "Line 999"),
        ("cluster in.csv -k 3 -o out.csv --stream --algorithm kmeans", "whole table in memory"),
        ("predict nope.json in.csv -o out.csv", "no file called nope.json"),
        ("predict in.csv nope.json -o out.csv", "not a twk model"),
    ],
)
def test_invalid_input_prints_one_error_line_and_modifies_no_file(tmp_path, capsys, arguments, expected_message):
    (tmp_path / "out.csv").write_text("original")
    original_files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(arguments.split()) == 1
    printed = capsys.readouterr()
    assert expected_message in printed.err and printed.err.count("\n") == 1 and printed.out == ""
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == original_files


@pytest.mark.filterwarnings("ignore:unclosed file:ResourceWarning")  # xlsxwriter leaks files after a failed write.
@pytest.mark.parametrize("out", ["out.csv", "out.xlsx", "out.parquet"])
def test_full_disk_names_output_and_modifies_no_file(tmp_path, capsys, out):
    resource = pytest.importorskip("resource")
    arguments = ["cluster", "in.csv", "-k", "3", "-o", out, "--model", "m.json"]
    assert main(arguments) == 0
    original_files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        status = main([*arguments, "-k", "2"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    gc.collect()  # Finalize the leaked files while the warning filter applies.
    assert (status, capsys.readouterr().err) == (1, f"twk: {out} cannot be written: file too large.\n")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == original_files


@pytest.mark.parametrize(("failing_index", "failing_path"), [(0, "out.csv"), (1, "m.json")])
def test_deferred_write_error_replaces_no_output(tmp_path, monkeypatch, capsys, failing_index, failing_path):
    run_cluster("--model", "m.json")
    original_files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    inodes = []

    def simulate_fsync_failure(descriptor):
        inode = os.fstat(descriptor).st_ino
        if inode not in inodes:
            inodes.append(inode)
        if inodes.index(inode) == failing_index:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", simulate_fsync_failure)
    assert main(["cluster", "in.csv", "-k", "2", "-o", "out.csv", "--model", "m.json"]) == 1
    assert capsys.readouterr().err == f"twk: {failing_path} cannot be written: no space left on device.\n"
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == original_files


def test_control_characters_in_column_name_are_not_printed(customers, capsys):
    customers.rename(columns={"age": "\x1b[2Jage"}).to_csv("in.csv", index=False)
    run_cluster()
    printed = capsys.readouterr().out
    assert "[2Jage" in printed and "\x1b" not in printed


@pytest.mark.parametrize("arguments", ["--help", "cluster --help", "predict --help", "paper --help"])
def test_help_does_not_import_numpy(arguments):
    command_line = [sys.executable, "-X", "importtime", "-c", "from twk.cli import main; main()", *arguments.split()]
    process = subprocess.run(command_line, capture_output=True, text=True, check=True)
    assert process.stdout.startswith("usage: twk") and "argparse" in process.stderr and "numpy" not in process.stderr
