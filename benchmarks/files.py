"""Reading, `twk cluster` and streaming, beside pandas and scikit-learn: python -m benchmarks.files [section]

It needs a POSIX system and, for each million streamed rows, about 100 MB of scratch space.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from benchmarks.reporting import print_table
from benchmarks.timing import TWK_COMMAND, time_call
from twk.analysis.evaluation.scores import compute_ari
from twk.tables import read_table

K = 15
MISSING_FRACTION = 0.05
CHUNK_SIZE = 1_000_000
PEER_SCRIPT = f"""
import sys, pandas, sklearn.cluster
frame = pandas.read_csv(sys.argv[1])
frame["cluster"] = sklearn.cluster.KMeans({K}, random_state=0).fit_predict(frame)
frame.to_csv(sys.argv[2], index=False)
"""
# A child inherits its parent's peak memory, so a small process stands between this one and the command.
MEMORY_MONITOR_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""

type Row = tuple[str, str]


def write_blobs(path: Path, n_rows: int, n_columns: int) -> Path:
    """Write overlapping blobs of unequal size, to six decimals."""
    random = np.random.default_rng(0)
    centers, fractions = random.uniform(0, 20, (K, n_columns)), random.dirichlet(np.full(K, 5))
    schema = pa.schema((f"x{column}", pa.float64()) for column in range(n_columns))
    writer = (
        csv.CSVWriter(path, schema)
        if path.suffix == ".csv"
        else parquet.ParquetWriter(path, schema, use_dictionary=False)
    )
    with writer:
        for start in range(0, n_rows, CHUNK_SIZE):
            size = min(CHUNK_SIZE, n_rows - start)
            X = centers[random.choice(K, size, p=fractions)] + random.standard_normal((size, n_columns))
            writer.write_table(pa.table(list(X.round(6).T), schema=schema))
    return path


def run_command(*command_arguments: object) -> tuple[float, float]:
    """Run a command, and return its duration in seconds and its peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.run(
        [sys.executable, "-c", MEMORY_MONITOR_SCRIPT, *map(str, command_arguments)], capture_output=True, text=True
    )
    if process.returncode:
        sys.exit(process.stderr)
    return time.perf_counter() - start, int(process.stdout) / 1e9


def write_mixed_columns(path: Path, n_rows: int) -> Path:
    """Write ten columns of IDs, dates, categories, integers and floats, with missing values in eight."""
    random = np.random.default_rng(0)
    columns = {
        "id": pa.array(np.arange(n_rows)),
        "day": pa.array(random.integers(19_000, 20_000, n_rows, np.int32)).cast(pa.date32()),
    }
    generated = {
        "city": random.choice(["Oslo", "La Paz", "Rome", "Tokyo"], n_rows),
        "plan": random.choice(["free", "standard", "team"], n_rows),
        **{f"count{index}": random.poisson(20, n_rows) for index in range(2)},
        **{f"x{index}": random.normal(50, 30, n_rows).round(3) for index in range(4)},
    }
    columns |= {
        name: pa.array(values, mask=random.random(n_rows) < MISSING_FRACTION) for name, values in generated.items()
    }
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))
    return path


def measure_reading(directory: Path) -> Iterator[Row]:
    paths = {
        "numbers": write_blobs(directory / "wide.csv", 1_000_000, 10),
        "mixed columns with missing values": write_mixed_columns(directory / "mixed.csv", 1_000_000),
    }
    for description, path in paths.items():
        twk_seconds = time_call(partial(read_table, path), 3)[0]
        peer_seconds = time_call(partial(pd.read_csv, path), 3)[0]
        result = f"{twk_seconds:.2f} s, {twk_seconds / peer_seconds:.2f}x the time of `read_csv`"
        yield f"Read a 1M x 10 CSV of {description}", result


def measure_clustering(directory: Path) -> Iterator[Row]:
    output_path = directory / "out.csv"
    run_command(
        *TWK_COMMAND, "cluster", write_blobs(directory / "warm.csv", 100_000, 4), "-k", K, "-o", output_path
    )  # It may have to compile.
    for description, n_rows in (("1,000", 1000), ("5M", 5_000_000)):
        path = write_blobs(directory / "long.csv", n_rows, 4)
        twk_command = (*TWK_COMMAND, "cluster", path, "-k", K, "-o", output_path)
        twk_seconds = median(run_command(*twk_command)[0] for _ in range(3))
        peer_seconds = median(run_command(sys.executable, "-c", PEER_SCRIPT, path, output_path)[0] for _ in range(3))
        result = f"{twk_seconds:.1f} s, {peer_seconds / twk_seconds:.1f}x as fast as `read_csv`, `KMeans` and `to_csv`"
        yield f"`twk cluster` on a {description} x 4 CSV", result


def compare_streamed_labels(directory: Path) -> Iterator[Row]:
    path, labelings = write_blobs(directory / "both.parquet", 3_000_000, 3), []
    for flags in ([], ["--stream"]):
        run_command(*TWK_COMMAND, "cluster", path, "-k", K, "-o", directory / "out.parquet", *flags)
        labelings.append(pd.read_parquet(directory / "out.parquet", columns=["cluster"])["cluster"].to_numpy())
    score = compute_ari(labelings[0], labelings[1])
    yield "3M x 3, streamed against loaded", f"ARI {score:.4f}"


def measure_streaming(directory: Path, n_rows: int) -> Iterator[Row]:
    model = directory / "model.json"
    for suffix in (".parquet", ".csv"):
        path, output_path = write_blobs(directory / f"huge{suffix}", n_rows, 3), directory / f"out{suffix}"
        for command_arguments in (["cluster", path, "-k", K, "--model", model], ["predict", model, path]):
            seconds, memory = run_command(*TWK_COMMAND, *command_arguments, "-o", output_path, "--stream")
            work = f"`twk {command_arguments[0]}` on {n_rows / 1e6:g}M x 3, {suffix} to {suffix}"
            yield work, f"{seconds:.0f} s, {memory:.2f} GB"
            output_path.unlink()
        path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000, help="rows to stream")
    parser.add_argument("sections", nargs="*", choices=("reading", "clustering", "agreement", "streaming"))
    parser.add_argument("--scratch", type=Path, help="a directory on disk for the files, which are removed afterwards")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as name:
        directory = Path(name)
        sections = {
            "reading": measure_reading(directory),
            "clustering": measure_clustering(directory),
            "agreement": compare_streamed_labels(directory),
            "streaming": measure_streaming(directory, arguments.rows),
        }
        parts = [sections[name] for name in arguments.sections or sections]
        print_table("Files", ["Work", "Measured"], (row for part in parts for row in part))


if __name__ == "__main__":
    main()
