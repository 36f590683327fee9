"""Loaded, streamed and on Dask, a file gives the same output."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn.datasets import make_blobs

from twk.cli import main
from twk.tables.readers import input_file
from twk.tables.schema import row_sample
from twk.tables.streaming import dask_workers, streamed_table

FLAGS = ["-k", "6", "--categories", "plan", "--missing", "drop", "--model", "m.json"]
CLUSTER_OPTIONS = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "worker_dashboard_address": None,
    # Without a dashboard the scheduler still serves HTTP, by default on port 8787, which parallel tests would share.
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    data_directory = tmp_path_factory.mktemp("large")
    n_rows = 30_000
    X = make_blobs(n_rows, 3, centers=6, cluster_std=2, random_state=0, shuffle=False)[0] * [1, 100, 0.01]
    frame = pd.DataFrame(X.round(5), columns=list("xyz")).assign(
        plan=np.where(np.arange(n_rows) % 9, "a", "two\nlines")
    )
    frame = frame.assign(constant="1")
    frame.loc[::1000, "x"] = np.nan
    frame.loc[20_000:23_000, "y"] = np.nan  # Whole chunks with no row to cluster.
    frame.loc[28_000, "constant"] = "?"  # Forces the Parquet writer to restart with a wider type.
    frame.to_csv(data_directory / "in.csv", index=False)
    frame.to_parquet(data_directory / "in.parquet", row_group_size=2_900)
    return data_directory


@pytest.fixture(autouse=True)
def small_chunks(data_directory, monkeypatch):
    monkeypatch.chdir(data_directory)
    monkeypatch.setattr(input_file, "BLOCK_BYTES", 50_000)


def run_command(*arguments, output_path="out.csv"):
    assert main([*arguments, "-o", output_path]) == 0
    return Path(output_path).read_bytes()


@pytest.mark.parametrize(("name", "block_bytes"), [("in.csv", 20_011), ("in.csv", 300_000), ("in.parquet", 50_000)])
def test_streamed_output_equals_loaded_output(name, block_bytes, monkeypatch, capsys):
    monkeypatch.setattr(row_sample, "MAX_SAMPLE_ROWS", 2_000)
    loaded = run_command("cluster", name, *FLAGS)
    model = Path("m.json").read_bytes()
    assert "%|" not in capsys.readouterr().err
    monkeypatch.setattr(input_file, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(streamed_table, "STREAMING_THRESHOLD_ROWS", 10_000)
    assert run_command("cluster", name, *FLAGS) == loaded
    assert Path("m.json").read_bytes() == model
    assert "100%|" in capsys.readouterr().err
    assert run_command("predict", "m.json", name) == loaded


def test_late_text_value_in_numeric_column_is_preserved_in_parquet(capsys):
    run_command("cluster", "in.csv", *FLAGS, output_path="loaded.parquet")
    loaded_summary = capsys.readouterr().out
    run_command("cluster", "in.csv", *FLAGS, "--stream", output_path="streamed.parquet")
    assert capsys.readouterr().out.startswith(loaded_summary.split("TK-means")[0])
    streamed = pd.read_parquet("streamed.parquet")
    pd.testing.assert_frame_equal(streamed, pd.read_parquet("loaded.parquet"))
    assert (streamed.constant[28_000], streamed.x.dtype) == ("?", float)


def test_file_modified_between_passes_is_rejected(tmp_path, monkeypatch, capsys):
    path = tmp_path / "growing.csv"
    path.write_text("x,y\n1.5,2\n3.5,9\n")
    to_stream = streamed_table.StreamedTable.to_stream
    monkeypatch.setattr(
        streamed_table.StreamedTable,
        "to_stream",
        lambda *args: path.write_text("x,y\n1,2\n3,9\n4,4\n") and to_stream(*args),
    )
    assert main(["cluster", str(path), "-k", "2", "--stream", "-o", "out.csv"]) == 1
    assert "changed while it was being read" in capsys.readouterr().err


def test_dask_output_equals_loaded_output_after_worker_failure(monkeypatch):
    # Spawned workers import `__main__`, which Streamlit's AppTest leaves pointing at its last script.
    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))
    monkeypatch.setattr(input_file, "BLOCK_BYTES", 200_000)
    loaded = {name: run_command("cluster", name, *FLAGS) for name in ("in.parquet", "in.csv")}
    with LocalCluster(n_workers=2, threads_per_worker=1, **CLUSTER_OPTIONS) as cluster, Client(cluster) as client:
        scheduler = ["--scheduler", cluster.scheduler_address]
        assert run_command("predict", "m.json", "in.csv", *scheduler) == loaded["in.csv"]
        assert run_command("cluster", "in.parquet", *FLAGS, *scheduler) == loaded["in.parquet"]
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

        pending_kill_pids = [next(iter(client.run(os.getpid).values()))]
        iter_results = dask_workers._iter_results

        def iter_results_killing_worker(futures, max_pending):
            for result in iter_results(futures, max_pending):
                if pending_kill_pids and not isinstance(result[0], int):
                    os.kill(pending_kill_pids.pop(), signal.SIGKILL)
                yield result

        monkeypatch.setattr(dask_workers, "_iter_results", iter_results_killing_worker)
        assert run_command("cluster", "in.csv", *FLAGS, *scheduler) == loaded["in.csv"]
        assert not pending_kill_pids


def test_scheduler_without_workers_prints_error(monkeypatch, capsys):
    monkeypatch.setattr(dask_workers, "TIMEOUT_SECONDS", 1)
    with LocalCluster(n_workers=0, **CLUSTER_OPTIONS) as cluster:
        assert main(["cluster", "in.csv", *FLAGS, "-o", "out.csv", "--scheduler", cluster.scheduler_address]) == 1
    assert "has no workers" in capsys.readouterr().err


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_run_preserves_existing_output(tmp_path, monkeypatch, capsys, signal_number):
    out = tmp_path / "out.csv"
    out.write_text("before")
    iter_labeled_chunks = streamed_table.StreamedTable.iter_labeled_chunks

    def iter_until_signal(table, model):
        for chunk_index, chunk in enumerate(iter_labeled_chunks(table, model)):
            if chunk_index == 10:
                signal.raise_signal(signal_number)
            yield chunk

    monkeypatch.setattr(streamed_table.StreamedTable, "iter_labeled_chunks", iter_until_signal)
    previous_handler = signal.signal(
        signal.SIGINT, signal.default_int_handler
    )  # A shell ignores it in a background job.
    status = main(["cluster", "in.csv", "-k", "6", "--stream", "-o", str(out), "--model", str(tmp_path / "m.json")])
    signal.signal(signal.SIGINT, previous_handler)
    assert (status, out.read_text(), list(tmp_path.iterdir())) == (130, "before", [out])
    assert capsys.readouterr().err.endswith("twk: Interrupted.\n")


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="Only Linux has O_TMPFILE.")
def test_killed_writer_leaves_no_temporary_file(tmp_path):
    script = (
        "import os, signal, twk.tables\n"
        "with twk.tables.open_atomic('a.csv') as file:\n"
        "    file.write(bytes(10**6))\n"
        "    os.kill(os.getpid(), signal.SIGKILL)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -signal.SIGKILL
    assert list(tmp_path.iterdir()) == []
