"""`twk paper`: rerun the experiments of the paper and the blog."""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

lazy from tqdm import tqdm

lazy from twk.experiments.data_directory import read_data_directory
lazy from twk.experiments.datasets import load_bundled_datasets, sort_datasets
lazy from twk.experiments.heart import run_heart_experiment
lazy from twk.experiments.protocol import run_protocol
lazy from twk.experiments.results_table import write_results
lazy from twk.experiments.results_text import format_results
lazy from twk.tables.writers.atomic import open_atomic
lazy from twk.tables.writers.export import check_suffix


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `twk paper`."""
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="a directory with more of the paper's datasets, each named after its dataset and with its label last",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="TABLE.csv", help="also write one row for each result")


def run(arguments: Namespace) -> int:
    """Run the experiments, print their results, and return the exit status."""
    user_datasets, heart_table = read_data_directory(arguments.data, arguments.output) if arguments.data else ([], None)
    with ExitStack() as stack:
        if arguments.output:  # Opened first, so that an invalid path fails before the experiments run.
            check_suffix(arguments.output.suffix)
            file = stack.enter_context(open_atomic(arguments.output))
        datasets = sort_datasets([*load_bundled_datasets(), *user_datasets])
        results = [result for dataset in tqdm(datasets, "Rerunning", unit="set") for result in run_protocol(dataset)]
        heart_results = run_heart_experiment(heart_table)
        if arguments.output:
            write_results([*results, *heart_results], file, arguments.output.suffix)
    print(format_results(results, heart_results))
    return 0
