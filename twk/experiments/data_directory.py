"""Discovery of the experiments' datasets in a directory."""

from pathlib import Path

from twk.errors import InputError
from twk.experiments.datasets import PAPER_DATASETS, BenchmarkDataset, build_benchmark_dataset, find_paper_dataset
from twk.experiments.heart import HEART_NAME
from twk.tables import SUFFIXES, Table, read_table


def read_data_directory(
    directory: Path, output_path: Path | None = None
) -> tuple[list[BenchmarkDataset], Table | None]:
    """Read the paper's datasets and the heart table, matched by file name.

    Parameters
    ----------
    directory : Path
        If several of its files match one dataset, the one with the shortest name is read.
    output_path : Path, optional
        The file that the results will be written to. It must not be one of the inputs.

    Returns
    -------
    datasets : list of BenchmarkDataset
    heart_table : Table or None

    Raises
    ------
    InputError
        If `directory` is unreadable or has no matching file, or if `output_path` is an input.
    """
    paths = _find_dataset_paths(directory)
    if not paths:
        names = ", ".join(dataset.name for dataset in PAPER_DATASETS)
        raise InputError(f"{directory} has no table that is named after a set of the paper ({names}) or {HEART_NAME}.")
    if output_path and output_path.exists() and any(map(output_path.samefile, paths.values())):
        raise InputError(f"{output_path} is one of the sets; give the results another name.")
    heart_path = paths.pop(HEART_NAME, None)
    datasets = [build_benchmark_dataset(read_table(path)) for path in paths.values()]
    return datasets, read_table(heart_path) if heart_path else None


def _find_dataset_paths(directory: Path) -> dict[str, Path]:
    try:
        table_paths = [path for path in directory.iterdir() if path.suffix.lower()[1:] in SUFFIXES]
    except OSError as error:
        raise InputError(f"The directory {directory} cannot be read: {str(error.strerror).lower()}.") from error
    paths: dict[str, Path] = {}
    for path in sorted(table_paths, key=lambda path: (len(path.name), path.name)):
        if path.stem.lower() == HEART_NAME:
            paths.setdefault(HEART_NAME, path)
        elif paper_dataset := find_paper_dataset(path.name):
            paths.setdefault(paper_dataset.name, path)
    return paths
