"""Formatting of experiment results for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from twk.experiments.datasets import list_missing_datasets
from twk.experiments.evaluation import METRICS, ExperimentResult, Metric
from twk.experiments.heart import HEART_METRIC, compute_class_percentages

_LINE_WIDTH = 118
_PRINTED_METRICS = (METRICS["mean_accuracy"], METRICS["best_accuracy"], METRICS["mean_davies_bouldin"])
_CAPTION = (
    "Accuracy is purity: the percentage of rows in their cluster's largest class. Each figure is of ten runs on "
    "unscaled data, and is followed by the paper's and the difference. The last three rows of each set are ours. "
    "The paper's Davies-Bouldin figures do not follow the textbook formula. "
    "The app's Paper page, and docs/paper.md, say why figures differ."
)


def format_results(results: Sequence[ExperimentResult], heart_results: Sequence[ExperimentResult]) -> str:
    """Format both experiments as fixed-width tables, followed by the datasets that were not run.

    Parameters
    ----------
    results : sequence of ExperimentResult
        From `run_protocol`, grouped by dataset.
    heart_results : sequence of ExperimentResult
        From `run_heart_experiment`.

    Returns
    -------
    str
    """
    lines = [textwrap.fill(_CAPTION, _LINE_WIDTH, break_on_hyphens=False)]
    for _, dataset_results in groupby(results, lambda result: result.dataset):
        lines += _iter_dataset_lines(list(dataset_results))
    lines += _iter_heart_lines(heart_results)
    if missing_datasets := list_missing_datasets(result.dataset for result in results):
        lines += ["", "Not run. Put each in a directory under its own name, label last, and pass --data DIR:"]
        lines += [f"  {dataset.name:<13}{dataset.source}" for dataset in missing_datasets]
    return "\n".join(lines)


def _iter_dataset_lines(results: list[ExperimentResult]) -> Iterator[str]:
    dataset = results[0].dataset
    title = f"{dataset.name} (K={dataset.n_clusters}, density {dataset.density})"
    headings = "".join(f"{metric.title:>24}" for metric in _PRINTED_METRICS)
    yield f"\n{title:<38}{headings}{'ms':>8}"
    for result in results:
        values = "".join(f"{_format_comparison(result, metric):>24}" for metric in _PRINTED_METRICS)
        yield f"  {result.algorithm:<36}{values}{result.compute_value(METRICS['milliseconds']):>8.1f}"
    if dataset.caveat:
        yield f"  {dataset.caveat}"


def _format_comparison(result: ExperimentResult, metric: Metric) -> str:
    value = result.compute_value(metric)
    comparison = ""
    if (published_value := result.get_published_value(metric)) is not None:
        comparison = f"{published_value:7.{metric.decimals}f}{value - published_value:+z8.{metric.decimals}f}"
    return f"{value:.{metric.decimals}f}{comparison:15}"


def _iter_heart_lines(results: Sequence[ExperimentResult]) -> Iterator[str]:
    headings = "".join(f"{f'{name}: precision, recall, F1':>33}" for name in results[0].prepared.class_names)
    yield f"\n{'heart (the blog)':<38}{'accuracy':>9}{headings}"
    for result in results:
        percentages = compute_class_percentages(result)
        values = "".join(f"{precision:19.1f}{recall:7.1f}{f1:7.1f}" for precision, recall, f1 in percentages)
        yield f"  {result.algorithm:<36}{result.compute_value(HEART_METRIC):9.1f}{values}"
