"""`twk predict`: label a table's rows with a saved model."""

import argparse
from contextlib import ExitStack
from pathlib import Path

from twk.cli.console import print_lines
from twk.cli.options import add_file_arguments, add_reader_arguments
lazy from twk.cli.output_files import OutputFiles
lazy from twk.cli.summary import describe_table
lazy from twk.cli.table_io import adapt_input, get_schema_table, open_input, write_labeled_rows
lazy from twk.tables.readers.input_file import translate_read_errors
lazy from twk.tables.saved import load_model
lazy from twk.tables.writers.export import check_suffix


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `twk predict`."""
    parser.add_argument("model", type=Path, metavar="M.json", help="a model saved by twk cluster or by the app")
    add_file_arguments(parser)
    add_reader_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Write the labeled rows, print a summary, and return the exit status."""
    with translate_read_errors(str(arguments.model)):
        model = load_model(arguments.model)
    with ExitStack() as stack:
        output_files = OutputFiles(stack, [arguments.output], [arguments.file, arguments.model])
        check_suffix(arguments.output.suffix)
        source = adapt_input(open_input(stack, arguments), model)
        table = get_schema_table(source)
        label_counts = write_labeled_rows(source, model, output_files, arguments.output)
    print_lines(*describe_table(table, source.n_rows), *label_counts.format_lines(), f"Wrote {arguments.output}.")
    return 0
