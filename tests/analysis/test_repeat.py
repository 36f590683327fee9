import shlex
from pathlib import Path

import numpy as np
import pytest

from twk.analysis.applied_model import apply_saved_model, prepare_with_model
from twk.analysis.repeat import format_cluster_command, format_python_snippet, restore_recipe_and_method, saved_model
from twk.analysis.run import Method, run
from twk.catalog import ALGORITHMS
from twk.cli import main
from twk.samples.blobs import generate_blobs
from twk.tables import Dialect, Recipe, export_bytes, prepare, read_table
from twk.tables.saved import load_model, to_json

FILE_NAME = "-it's $HOME; 数据.csv"
COLUMNS = ("-x, net", 'y "`id`"', "grade")
RECIPE = Recipe(COLUMNS, "answer", "robust", "drop", as_categories=("grade",))
NAMES = ("-a, b", "it's", '$(x) "中"')
METHODS = [
    *(Method(algorithm, {"n_clusters": 3}) for algorithm in ALGORITHMS),
    Method("tkmeans", {"n_clusters": 3, "density": 2, "grid_size": 9, "roulette": "spin", "random_state": 5}),
    Method("tkmeans", {"n_clusters": 3, "init": np.eye(3, 5) / 3}),
    Method("tolerance", {"n_clusters": 3, "beta": 0.05, "metrics": ("cosine",), "uncertain": "defer"}),
]


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, true_labels, _ = generate_blobs(150, 4, separation=3)
    lines = [f"{x:.3f}|{'?' if row == 7 else f'{y:.3f}'}|{row % 3}|{true_labels[row]}" for row, (x, y) in enumerate(X)]
    Path(FILE_NAME).write_text("\n".join(["1|2|3|4", '-x, net|"y ""`id`"""|grade|answer', *lines]), encoding="utf-8")
    return read_table(FILE_NAME, dialect=Dialect(delimiter="|", header=2))


def assert_reproducible(result, names):
    expected = export_bytes(result.prepared.table, result.get_labels(names), ".csv")
    output_path = Path(FILE_NAME.replace(".csv", "-clusters.csv"))

    exec(format_python_snippet(result, names), {})
    assert output_path.read_bytes() == expected
    output_path.unlink()

    program, *arguments = shlex.split(format_cluster_command(result, names))
    assert program == "twk"
    assert not main(arguments)
    assert output_path.read_bytes() == expected


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.algorithm)
def test_snippet_and_command_reproduce_export(table, method):
    assert_reproducible(run(prepare(table, RECIPE), method), NAMES)


def test_snippet_and_command_support_auto_k_without_names_or_label(table):
    assert_reproducible(run(prepare(table, Recipe(COLUMNS[:2])), Method("tkmeans", {"n_clusters": "auto"})), ())


def test_snippet_and_command_keep_column_overrides(table):
    first, second, third = COLUMNS
    overrides = {"transforms": {third: "ordered"}, "weights": {first: 2.5}, "missing_codes": {third: (2,)}}
    recipe = Recipe((first, second, third), scaling="auto", **overrides)
    assert_reproducible(run(prepare(table, recipe), Method("shape", {"n_clusters": "auto"})), ())


def test_snippet_and_command_apply_saved_model(table):
    model = saved_model(run(prepare(table.replace_rows(table.data.slice(0, 60)), RECIPE), METHODS[0]))
    recipe, method = restore_recipe_and_method(model, table)
    applied_run = apply_saved_model(model, prepare_with_model(model, table, recipe), method)
    Path(FILE_NAME.replace(".csv", "-model.json")).write_bytes(to_json(saved_model(applied_run, NAMES)))
    assert_reproducible(applied_run, NAMES)


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.algorithm)
def test_saved_model_restores_recipe_and_method(table, method):
    model = load_model(to_json(saved_model(run(prepare(table, RECIPE), method))))
    assert restore_recipe_and_method(model, table) == (RECIPE, method)
