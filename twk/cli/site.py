"""`twk site`: write a static site that steps through the gallery or a table."""

import argparse
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from twk.cli.cluster import parse_n_clusters
from twk.cli.column_options import add_column_arguments, build_recipe
from twk.cli.console import print_lines
from twk.cli.options import add_reader_arguments
from twk.errors import InputError
lazy from twk.cli.site_directory import write_site_directory
lazy from twk.cli.summary import describe_columns, describe_table
lazy from twk.cli.table_io import get_schema_table, open_input
lazy from twk.figures.site import SiteDataset, describe_published_values, iter_site_files
lazy from twk.samples.gallery import GALLERY, SampleDataset
lazy from twk.tables import PreparedData, prepare

_GALLERY_TITLE = "Three-way K-means"
_GALLERY_NOTICE = (
    "Made with twk. Penguins: Gorman, Horst and Hill (CC0). From the UCI Machine Learning Repository (CC BY 4.0): "
    "Iris, Fisher; Wine, Forina et al.; Heart, Janosi et al.; Thyroid, Coomans; Mammography, Elter and "
    "Schulz-Wendtland; Liver, Forsyth; Teaching, Loh."
)
_BYTES_PER_MEGABYTE = 1e6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `twk site`."""
    parser.add_argument("file", type=Path, nargs="?", metavar="FILE", help="a table to show in place of the gallery")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIRECTORY", help="new, empty, or an earlier site"
    )
    parser.add_argument(
        "-k", type=parse_n_clusters, default="auto", metavar="K", help="the number of clusters in FILE (default: auto)"
    )
    add_column_arguments(parser)
    add_reader_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Write the site, print what it publishes, and return the exit status."""
    if arguments.file is None:
        if arguments.k != "auto":
            raise InputError(f"-k applies to a FILE, since each gallery set has its own K; got {arguments.k}.")
        title = _GALLERY_TITLE
        notice = _GALLERY_NOTICE
        summary_lines = []
        datasets = [
            SiteDataset(sample.name, sample.title, sample.summary, partial(_load_sample, sample), sample.n_clusters)
            for sample in GALLERY.values()
        ]
    else:
        with ExitStack() as stack:
            table = get_schema_table(open_input(stack, arguments, "A site"))
        prepared = prepare(table, build_recipe(table, arguments))
        title = arguments.file.name
        notice = describe_published_values(prepared)
        summary_lines = [
            *describe_table(table, table.n_rows),
            *describe_columns(table, prepared.recipe, prepared.decisions),
            notice,
        ]
        datasets = [SiteDataset("table", title, "", lambda: prepared, arguments.k)]
    byte_count = write_site_directory(arguments.output, iter_site_files(title, datasets, notice))
    size = f"{byte_count / _BYTES_PER_MEGABYTE:.0f} MB"
    print_lines(
        *summary_lines, f"Wrote {size}. Open {arguments.output / 'index.html'}, or copy the directory to a host."
    )
    return 0


def _load_sample(sample: SampleDataset) -> PreparedData:
    table = sample.load_table()
    return prepare(table, sample.build_recipe(table))
