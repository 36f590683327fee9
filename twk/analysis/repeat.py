"""Reproduce a run as a Python snippet, a shell command or a saved model."""

import csv
import io
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from twk.analysis.applied_model import AppliedRun
from twk.analysis.run import Method, Run
from twk.analysis.settings import format_param_value
from twk.tables import DELIMITERS, Dialect, Recipe, Table
from twk.tables.saved import SavedModel

MODEL_SUFFIX = "model.json"

_MAX_LINE_LENGTH = 88
_OUTPUT_SUFFIX = "clusters.csv"
_DELIMITER_NAMES = {delimiter: name for name, delimiter in DELIMITERS.items()}


def saved_model(run: Run, names: tuple[str, ...] = ()) -> SavedModel:
    """Convert a run to a model that `twk.tables.saved.to_json` can serialize.

    Parameters
    ----------
    run : Run
    names : tuple of str, default=()
        One name for each cluster, or none.

    Returns
    -------
    SavedModel
    """
    if isinstance(run, AppliedRun):
        return replace(run.saved_model, names=names)
    prepared = run.prepared
    return SavedModel.from_estimator(run.method.algorithm, run.model, prepared.recipe, prepared.preprocessor, names)


def restore_recipe_and_method(model: SavedModel, table: Table) -> tuple[Recipe, Method]:
    """Restore the recipe and method of a saved model, for use on `table`.

    Parameters
    ----------
    model : SavedModel
    table : Table
        It must have the model's feature columns. The label column is optional.

    Returns
    -------
    recipe : Recipe
        With the column names spelled as in `table`.
    method : Method
    """
    model.preprocessor.validate_table(table)
    label = model.recipe.label if model.recipe.label in table.data.column_names else None
    # A column of weight 0 is not a feature, so `table` need not have it.
    columns = [
        name for name in model.recipe.columns if name in model.preprocessor.columns or name in table.data.column_names
    ]
    recipe = replace(model.recipe.select_columns(columns).resolve_names(table), label=label)
    return recipe, Method(model.algorithm, _get_explicit_params(Method(model.algorithm, model.settings)))


def build_output_name(table: Table, suffix: str) -> str:
    """Build an output file name: "sales.csv.gz" and the `suffix` "clusters.csv" give "sales-clusters.csv"."""
    return f"{PurePath(table.name.removesuffix('.gz')).stem}-{suffix}"


def format_python_snippet(run: Run, names: tuple[str, ...] = ()) -> str:
    """Format Python source that repeats `run` and exports its labels.

    Parameters
    ----------
    run : Run
    names : tuple of str, default=()
        One name for each cluster, or none.

    Returns
    -------
    str
    """
    table = run.prepared.table
    dialect_arguments = _get_dialect_arguments(table.dialect_overrides)
    dialect_import = "Dialect, " if dialect_arguments else ""
    if isinstance(run, AppliedRun):
        imports = [
            f"from twk.tables import {dialect_import}export, read_table",
            "from twk.tables.saved import load_model",
        ]
        labeling = [f"labels, notes = load_model({build_output_name(table, MODEL_SUFFIX)!r}).label(table)"]
    else:
        imports = [
            f"from twk import {type(run.model).__name__}",
            f"from twk.tables import {dialect_import}Recipe, export, prepare, read_table",
            "from twk.tables.labeling import label_prepared",
        ]
        labeling = _format_fit_lines(run, names)
    reading = [f"table = read_table({table.name!r}{', dialect=dialect' if dialect_arguments else ''})"]
    if dialect_arguments:
        reading.insert(0, _format_call("dialect = Dialect", dialect_arguments))
    exporting = f"export(table, labels, {build_output_name(table, _OUTPUT_SUFFIX)!r})"
    return "\n".join([*imports, "", *reading, *labeling, exporting])


def format_cluster_command(run: Run, names: tuple[str, ...] = ()) -> str:
    """Format the `twk cluster` command, or `twk predict` for a saved model, that exports the labels of `run`.

    Parameters
    ----------
    run : Run
    names : tuple of str, default=()
        One name for each cluster, or none.

    Returns
    -------
    str
        One line, quoted for a POSIX shell.
    """
    table = run.prepared.table
    dialect = table.dialect_overrides
    options: list[tuple[str, object]] = [
        ("-o", _escape_path(build_output_name(table, _OUTPUT_SUFFIX))),
        ("--delimiter", dialect.delimiter and _DELIMITER_NAMES.get(dialect.delimiter, dialect.delimiter)),
        ("--header", dialect.header),
        ("--decimal", dialect.decimal),
        ("--encoding", dialect.encoding),
        ("--sheet", dialect.sheet),
    ]
    if isinstance(run, AppliedRun):
        paths = map(_escape_path, (build_output_name(table, MODEL_SUFFIX), table.name))
        return shlex.join(["twk", "predict", *paths, *_format_options(options)])

    recipe = run.prepared.recipe
    params = _get_explicit_params(run.method)
    options = [
        ("-k", params.pop("n_clusters")),
        *options,
        ("--columns", _format_csv_record(recipe.columns)),
        ("--categories", _format_csv_record(recipe.as_categories)),
        ("--label", recipe.label),
        ("--scaling", recipe.scaling),
        ("--missing", recipe.missing if recipe.missing != Recipe.missing else None),
        *recipe.format_override_flags(),
        ("--algorithm", run.method.algorithm),
        *(("--set", f"{name}={format_param_value(value)}") for name, value in params.items()),
        ("--names", _format_csv_record(names)),
    ]
    label_flags = ["--no-label"] if recipe.label is None else []
    return shlex.join(["twk", "cluster", _escape_path(table.name), *_format_options(options), *label_flags])


def _format_fit_lines(run: Run, names: tuple[str, ...]) -> list[str]:
    return [
        _format_call("recipe = Recipe", _get_recipe_arguments(run.prepared.recipe)),
        "prepared = prepare(table, recipe)",
        _format_call(f"model = {type(run.model).__name__}", _get_explicit_params(run.method)) + ".fit(prepared.X)",
        *([f"names = {names!r}"] if names else []),
        f"labels = label_prepared(prepared, model.rule_{', names' if names else ''})",
    ]


def _format_options(options: Iterable[tuple[str, object]]) -> list[str]:
    arguments = []
    for flag, value in options:
        if value not in (None, ""):
            text = str(value)
            arguments += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return arguments


def _get_explicit_params(method: Method) -> dict[str, Any]:
    """Return `n_clusters` and every parameter that differs from its default."""
    defaults = Method(method.algorithm).build_estimator().get_params()
    changed = {name: value for name, value in method.params.items() if name not in defaults or value != defaults[name]}
    return {"n_clusters": defaults["n_clusters"]} | changed


def _get_dialect_arguments(dialect: Dialect) -> dict[str, Any]:
    arguments = {
        "delimiter": dialect.delimiter,
        "header": dialect.header,
        "decimal": dialect.decimal,
        "encoding": dialect.encoding,
        "sheet": dialect.sheet,
    }
    return {name: value for name, value in arguments.items() if value is not None}


def _get_recipe_arguments(recipe: Recipe) -> dict[str, Any]:
    arguments = {
        "columns": recipe.columns,
        "label": recipe.label,
        "scaling": recipe.scaling,
        "missing": recipe.missing,
        "as_categories": recipe.as_categories,
        "transforms": dict(recipe.transforms),
        "weights": dict(recipe.weights),
        "missing_codes": dict(recipe.missing_codes),
    }
    default_recipe = Recipe(())
    return {name: value for name, value in arguments.items() if value != getattr(default_recipe, name)}


def _format_call(prefix: str, arguments: Mapping[str, Any]) -> str:
    keywords = [f"{name}={value!r}" for name, value in arguments.items()]
    line = f"{prefix}({', '.join(keywords)})"
    if len(line) <= _MAX_LINE_LENGTH:
        return line
    return f"{prefix}(\n" + "".join(f"    {keyword},\n" for keyword in keywords) + ")"


def _format_csv_record(fields: Iterable[str]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerow(fields)
    return buffer.getvalue().removesuffix("\r\n")


def _escape_path(path: str) -> str:
    """Prevent a file name that starts with "-" from being parsed as an option."""
    return f"./{path}" if path.startswith("-") else path
