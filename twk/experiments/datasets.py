"""The paper's twelve datasets, and the conversion of a table to a benchmark dataset."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from twk.errors import InputError
from twk.formatting import format_count
from twk.samples.gallery import GALLERY
from twk.stages.selection.grid_size import PAPER_DENSITY
from twk.tables import PreparedData, Recipe, Role, Table, default_recipe, prepare

# The limits are low because the protocol fits each dataset over a thousand times.
MAX_ROWS = 20_000
MAX_COLUMNS = 100
MAX_CLASSES = 50

_SIPU_URL = "cs.joensuu.fi/sipu/datasets"


@dataclass(frozen=True)
class PaperDataset:
    """A dataset as the paper describes it.

    Attributes
    ----------
    name : str
    n_rows, n_features, n_clusters : int
    density : int
        The paper's density threshold.
    source : str
        Where to download the dataset, if it is not bundled.
    alias : str
        The prefix of its file name at `source`, if that differs from `name`.
    caveat : str
    """

    name: str
    n_rows: int
    n_features: int
    n_clusters: int
    density: int
    source: str = ""
    alias: str = ""
    caveat: str = ""


PAPER_DATASETS = (
    PaperDataset("400-4k2", 400, 2, 4, 4, "4k2_far, from github.com/wenbo/MLBook", "4k2"),
    PaperDataset("aggregation", 754, 2, 6, 4, f"Aggregation, from {_SIPU_URL}"),
    PaperDataset(
        "d9", 900, 2, 9, 2, "st900, by Bandyopadhyay, Murthy and Pal (1995)", "st900", "It may not be the paper's set."
    ),
    PaperDataset("pathbased", 282, 2, 4, 2, f"Pathbased, from {_SIPU_URL}"),
    PaperDataset("r15", 600, 2, 15, 2, f"R15, from {_SIPU_URL}"),
    PaperDataset("unbalance", 6500, 2, 8, 2, f"Unbalance, from {_SIPU_URL}, with its labels as a last column"),
    PaperDataset("iris", 150, 4, 3, 3),
    PaperDataset("seeds", 210, 7, 3, 2, "Seeds, from the UCI Machine Learning Repository"),
    PaperDataset("tae", 151, 5, 3, 2),
    PaperDataset("bupa", 345, 6, 2, 2),
    PaperDataset("mammographic", 830, 5, 2, 3),
    PaperDataset("newthyroid", 215, 5, 3, 1),
)


@dataclass(frozen=True, eq=False)
class BenchmarkDataset:
    """The input of an experiment.

    Attributes
    ----------
    name : str
    prepared : PreparedData
        The unscaled features and the true labels.
    n_clusters, density : int
    paper_dataset : PaperDataset or None
        The paper's dataset that this one corresponds to, if any.
    sample_name : str or None
        Its name for `find_sample`, if it is bundled.
    """

    name: str
    prepared: PreparedData
    n_clusters: int
    density: int = PAPER_DENSITY
    paper_dataset: PaperDataset | None = None
    sample_name: str | None = None

    @cached_property
    def caveat(self) -> str:
        """The reason why its results are not comparable with the published ones, or an empty string."""
        if self.paper_dataset is None:
            return ""
        n_rows = len(self.prepared.X)
        n_classes = len(self.prepared.class_names)
        if n_rows == self.paper_dataset.n_rows and n_classes == self.n_clusters:
            return self.paper_dataset.caveat
        return (
            f"It has {n_rows:,} rows in {n_classes} classes, "
            f"and the paper's has {self.paper_dataset.n_rows:,} in {self.n_clusters}."
        )


def load_bundled_datasets() -> list[BenchmarkDataset]:
    """Load those of the paper's datasets that are in the gallery."""
    return [
        BenchmarkDataset(
            paper_dataset.name,
            _prepare_unscaled(sample.load_table(), sample.label),
            paper_dataset.n_clusters,
            paper_dataset.density,
            paper_dataset,
            sample.name,
        )
        for paper_dataset in PAPER_DATASETS
        if (sample := GALLERY.get(paper_dataset.name))
    ]


def build_benchmark_dataset(table: Table) -> BenchmarkDataset:
    """Convert a labeled table to a benchmark dataset.

    Parameters
    ----------
    table : Table
        If its name matches one of `PAPER_DATASETS`, it takes the paper's K and density. Otherwise K is its class count.

    Returns
    -------
    BenchmarkDataset

    Raises
    ------
    InputError
        If `table` is too large, has no usable label, or has a different column count than the paper's dataset.
    """
    paper_dataset = find_paper_dataset(table.name)
    label = default_recipe(table).label or table.columns[-1].name
    if paper_dataset and len(table.columns) != paper_dataset.n_features + 1:
        raise InputError(
            f"{table.name} has {format_count(len(table.columns), 'column')}, but the paper's {paper_dataset.name} "
            f"needs {paper_dataset.n_features} and then the known label; if it is another set, rename the file."
        )
    if table.n_rows > MAX_ROWS or len(table.columns) > MAX_COLUMNS:
        raise InputError(f"{table.name} is past the limit here, which is {MAX_ROWS:,} rows and {MAX_COLUMNS} columns.")
    n_classes = table.get_column(label).n_distinct
    if not 2 <= n_classes <= MAX_CLASSES:
        raise InputError(
            f"{table.name} needs a known label with 2 to {MAX_CLASSES} classes as its last column, "
            f"but “{label}” has {format_count(n_classes, 'different value')}."
        )
    prepared = _prepare_unscaled(table, label, numeric_only=paper_dataset is None)
    if paper_dataset is None:
        return BenchmarkDataset(table.name, prepared, len(prepared.class_names))
    return BenchmarkDataset(
        paper_dataset.name, prepared, paper_dataset.n_clusters, paper_dataset.density, paper_dataset
    )


def find_paper_dataset(file_name: str) -> PaperDataset | None:
    """Match the first one or two words of `file_name`, as in seeds_dataset.txt or new-thyroid.data."""
    words = re.findall("[a-z0-9]+", file_name.lower())
    prefixes = {"".join(words[:word_count]) for word_count in (1, 2)}
    for dataset in PAPER_DATASETS:
        if dataset.name.replace("-", "") in prefixes or (dataset.alias and dataset.alias in prefixes):
            return dataset
    return None


def sort_datasets(datasets: Iterable[BenchmarkDataset]) -> list[BenchmarkDataset]:
    """Sort in the paper's order, with other datasets last. Of several with one name, the last is kept."""
    datasets_by_name = {dataset.name: dataset for dataset in datasets}
    return sorted(datasets_by_name.values(), key=_get_sort_index)


def list_missing_datasets(datasets: Iterable[BenchmarkDataset]) -> list[PaperDataset]:
    """List the paper's datasets that none of `datasets` corresponds to."""
    present = {dataset.paper_dataset for dataset in datasets}
    return [paper_dataset for paper_dataset in PAPER_DATASETS if paper_dataset not in present]


def _get_sort_index(dataset: BenchmarkDataset) -> int:
    return PAPER_DATASETS.index(dataset.paper_dataset) if dataset.paper_dataset else len(PAPER_DATASETS)


def _prepare_unscaled(table: Table, label: str, numeric_only: bool = False) -> PreparedData:
    """Use every column by default, as the paper does, including those that hold category codes."""
    columns = (column for column in table.columns if not numeric_only or column.role is Role.NUMBER)
    return prepare(
        table, Recipe(tuple(column.name for column in columns if column.name != label), label, "none", "drop")
    )
