"""Export of experiment results as one table."""

import io
from collections.abc import Iterable
from typing import Any, BinaryIO

import pandas as pd

from twk.experiments.evaluation import METRICS, ExperimentResult
from twk.experiments.heart import HEART_NAME, compute_class_percentages
from twk.tables import build_table
from twk.tables.writers import WRITERS

_DECIMALS = 4


def build_results_frame(results: Iterable[ExperimentResult]) -> pd.DataFrame:
    """Build a frame with one row per result. Accuracies, precision, recall and F1 are in percent."""
    frame = pd.DataFrame([_build_record(result) for result in results])
    return frame.dropna(axis="columns", how="all").round(_DECIMALS)


def write_results(results: Iterable[ExperimentResult], file: BinaryIO, suffix: str = ".csv") -> None:
    """Write the results frame to `file`, in the format that `suffix` selects from `WRITERS`."""
    table = build_table(build_results_frame(results))
    WRITERS[suffix.lower()](lambda: [table], file)


def export_results_csv(results: Iterable[ExperimentResult]) -> bytes:
    """Return the results frame as CSV."""
    buffer = io.BytesIO()
    write_results(results, buffer)
    return buffer.getvalue()


def _build_record(result: ExperimentResult) -> dict[str, Any]:
    record: dict[str, Any] = {"dataset": result.dataset.name, "algorithm": result.algorithm}
    for name, metric in METRICS.items():
        value = result.compute_value(metric)
        published_value = result.get_published_value(metric)
        record[name] = value
        record[f"published_{name}"] = published_value
        record[f"{name}_difference"] = None if published_value is None else value - published_value
    method = result.runs[0].method.drop_params("random_state")
    settings = {**method.params, "scaling": result.prepared.recipe.scaling}
    record["settings"] = " ".join(f"{name}={value}" for name, value in settings.items())
    record["caveat"] = result.dataset.caveat
    if result.dataset.name == HEART_NAME:
        percentages = compute_class_percentages(result)
        for class_name, (precision, recall, f1) in zip(result.prepared.class_names, percentages, strict=True):
            record[f"precision_{class_name}"] = precision
            record[f"recall_{class_name}"] = recall
            record[f"f1_{class_name}"] = f1
    return record
