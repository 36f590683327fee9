"""`twk cluster`: cluster a table, and write its rows with their clusters."""

import argparse
import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any
lazy from concurrent.futures import ThreadPoolExecutor

from twk.cli.column_options import add_column_arguments, build_recipe
from twk.cli.console import print_lines
from twk.cli.options import add_file_arguments, add_reader_arguments, parse_comma_list
from twk.errors import InputError
lazy from twk.algorithms.grid_base import GridClusterer
lazy from twk.analysis.run import Method, Run
lazy from twk.analysis.run import run as run_method
lazy from twk.analysis.structure import build_sample_run
lazy from twk.cli.output_files import OutputFiles
lazy from twk.cli.summary import (
    describe_columns,
    describe_estimator,
    describe_scores,
    describe_structure,
    describe_table,
)
lazy from twk.cli.table_io import get_schema_table, open_input, write_labeled_rows
lazy from twk.figures.report import render_report_html
lazy from twk.tables import Table, prepare
lazy from twk.tables.preprocessing.fitting import fit_preprocessor
lazy from twk.tables.preprocessing.prepared import apply_preprocessor
lazy from twk.tables.saved import SavedModel, to_json
lazy from twk.tables.writers.export import check_suffix

_MAX_K_DIGITS = 11


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `twk cluster`."""
    add_file_arguments(parser)
    parser.add_argument(
        "-k", type=parse_n_clusters, default="auto", metavar="K", help="the number of clusters (default: auto)"
    )
    parser.add_argument(
        "--names", type=parse_comma_list, default=[], metavar="A,B", help="a name for each cluster, in order"
    )
    parser.add_argument("--model", type=Path, metavar="M.json", help="also save the model, for twk predict")
    parser.add_argument("--report", type=Path, metavar="R.html", help="also write a report that opens offline")
    algorithm_group = parser.add_argument_group("the algorithm")
    algorithm_group.add_argument(
        "--algorithm", default="tkmeans", metavar="NAME", help="such as tkmeans (the default), shape or kmeans++"
    )
    algorithm_group.add_argument(
        "--set",
        type=_parse_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting, such as density=5",
    )
    add_column_arguments(parser)
    add_reader_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Fit the model, write the output files, print a summary, and return the exit status."""
    method = _build_method(arguments)
    names = tuple(arguments.names)
    estimator = method.build_estimator()
    estimator.check_settings()
    _check_name_count(names, arguments.k)
    loaded_for = None
    if arguments.report:
        loaded_for = "A report"
    elif not isinstance(estimator, GridClusterer):
        loaded_for = estimator.card.label
    output_paths = [path for path in (arguments.output, arguments.model, arguments.report) if path]
    with ExitStack() as stack:
        output_files = OutputFiles(stack, output_paths, [arguments.file])
        check_suffix(arguments.output.suffix)
        source = open_input(stack, arguments, loaded_for)
        table = get_schema_table(source)
        recipe = build_recipe(table, arguments)

        if isinstance(source, Table):
            result = run_method(prepare(table, recipe), method, keep_steps=arguments.report is not None)
            preprocessor = result.prepared.preprocessor
            decisions = result.prepared.decisions
            estimator = result.model
        else:
            result = None
            preprocessor, decisions = fit_preprocessor(table, recipe)
            estimator.fit_quietly(source.to_stream(preprocessor))
        _check_name_count(names, estimator.n_clusters_)
        model = SavedModel.from_estimator(method.algorithm, estimator, recipe, preprocessor, names)

        def get_assessed_run() -> Run:
            """A report assesses all rows, as the app does. Otherwise a large table is represented by its sample."""
            if result and (arguments.report or len(table.sample) == table.n_rows):
                return result
            sample = apply_preprocessor(table.replace_rows(table.sample), recipe, preprocessor, decisions)
            return build_sample_run(sample, method, estimator, source.n_rows)

        # This analysis is mostly serial, so it runs while the rows are labeled and written.
        with ThreadPoolExecutor(1) as executor:
            score_lines = executor.submit(lambda: describe_scores(result) if result else [])
            structure_lines = executor.submit(lambda: describe_structure(get_assessed_run()))
            label_counts = write_labeled_rows(
                result.prepared if result else source, model, output_files, arguments.output
            )
        if arguments.model:
            output_files.write_bytes(arguments.model, to_json(model))
        if arguments.report and result is not None:
            output_files.write_bytes(arguments.report, render_report_html(result, names).encode())
        summary_lines = [
            *describe_table(table, source.n_rows),
            *describe_columns(table, recipe, decisions),
            *label_counts.format_lines(),
            *describe_estimator(estimator),
            *score_lines.result(),
            *structure_lines.result(),
        ]
    print_lines(*summary_lines, f"Wrote {', '.join(map(str, output_paths))}.")
    return 0


def _build_method(arguments: argparse.Namespace) -> Method:
    settings = dict(arguments.set)
    card = Method(arguments.algorithm).build_estimator().card
    if arguments.k == "auto" and not card.chooses_k:
        raise InputError(f"{card.label} cannot choose the number of clusters; give it with -k.")
    for parameter in card.parameters:
        if parameter.multiple and isinstance(settings.get(parameter.name), str):
            settings[parameter.name] = settings[parameter.name].split(",")
    if "n_clusters" in settings:
        raise InputError("--set does not accept n_clusters; give the number of clusters with -k.")
    return Method(arguments.algorithm, settings | {"n_clusters": arguments.k})


def _check_name_count(names: tuple[str, ...], n_clusters: int | str) -> None:
    if names and n_clusters not in ("auto", len(names)):
        raise InputError(f"--names must give one name for each of the {n_clusters} clusters; got {len(names)}.")


def parse_n_clusters(text: str) -> int | str:
    if text == "auto":
        return text
    if not (text.isdecimal() and 0 < len(text.lstrip("0")) <= _MAX_K_DIGITS):
        raise argparse.ArgumentTypeError(f"K must be 'auto' or an integer of at least 1; got {text!r}")
    return int(text)


def _parse_setting(text: str) -> tuple[str, Any]:
    """Parse NAME=VALUE. VALUE is decoded as JSON unless it is invalid JSON or an object."""
    name, separator, value_text = text.partition("=")
    if not separator:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE; got {text!r}")
    try:
        value = json.loads(value_text)
    except ValueError:
        value = value_text
    return name.replace("-", "_"), value_text if isinstance(value, dict) else value
