"""Experiment results as HTML tables. Each value is a button whose `data-run` is the index of its result."""

import math
from collections.abc import Sequence
from html import escape
from itertools import groupby

from twk.experiments.datasets import BenchmarkDataset, PaperDataset, list_missing_datasets
from twk.experiments.evaluation import ExperimentResult, Metric
from twk.experiments.heart import HEART_METRIC, compute_class_percentages, score_classes
from twk.experiments.protocol import ALGORITHM_CONFIGS, AlgorithmConfig
from twk.figures.palette import HUES, with_opacity

_BETTER_COLOR = HUES[0]
_WORSE_COLOR = HUES[1]
_SATURATING_MARGIN_RATIO = 15
"""A difference of this many times `Metric.agreement_margin` gets the highest opacity."""
_MIN_OPACITY = 0.14
_OPACITY_RANGE = 0.4
_LEGEND_OPACITY = 0.4

_PAPER_GROUP_TITLE = "The algorithms in Xia and Zhang's paper of 2020"
_ACCURACY_HELP = "The percentage of rows that are right, once each cluster is matched to a class."
_CLASS_SCORE_HELP = {
    "Precision": "Of the rows in the class's cluster, the percentage that belong to the class.",
    "Recall": "Of the class's rows, the percentage that are in its cluster.",
    "F1": "The harmonic mean of precision and recall.",
}


def render_paper_table(results: Sequence[ExperimentResult], metric: Metric) -> str:
    """Render a table of datasets by algorithms, followed by a row for each missing dataset.

    Parameters
    ----------
    results : sequence of ExperimentResult
        One for each of `ALGORITHM_CONFIGS`, for each dataset in turn.
    metric : Metric

    Returns
    -------
    str
    """
    paper_config_count = sum(config.is_in_paper for config in ALGORITHM_CONFIGS)
    header = (
        f'<tr><th rowspan="2" class="name">Set</th><th colspan="{paper_config_count}">{_PAPER_GROUP_TITLE}</th>'
        f'<th colspan="{len(ALGORITHM_CONFIGS) - paper_config_count}" class="apart ours">'
        f"Ours, not in the paper</th></tr><tr>{''.join(map(_render_algorithm_heading, ALGORITHM_CONFIGS))}</tr>"
    )
    rows = []
    for dataset, indexed_results in groupby(enumerate(results), lambda pair: pair[1].dataset):
        cells = "".join(_render_result_cell(index, result, metric) for index, result in indexed_results)
        rows.append(f"<tr>{_render_dataset_heading(dataset)}{cells}</tr>")
    rows += map(_render_missing_row, list_missing_datasets(result.dataset for result in results))
    return _render_table(header, rows)


def render_paper_caption(metric: Metric) -> str:
    """Render the explanation of `metric` and of the table's colors."""
    if not metric.agreement_margin:
        return escape(metric.help)
    better = _render_chip("lower" if metric.lower_is_better else "higher", _BETTER_COLOR)
    worse = _render_chip("higher" if metric.lower_is_better else "lower", _WORSE_COLOR)
    return (
        f"{escape(metric.help)} Below it: the paper's figure, and the difference. The rerun is "
        f"{better} or {worse} where they differ by more than {metric.agreement_margin:g}."
    )


def render_heart_caption(results: Sequence[ExperimentResult]) -> str:
    """Render the sentence that names the input of the heart experiment."""
    dataset = results[0].dataset
    source = "the shipped heart table" if dataset.sample_name else f"your {escape(dataset.prepared.table.name)}"
    return (
        f"Percentages, on the {len(dataset.prepared.X):,} complete rows of {source}. "
        "Point at a heading for its meaning."
    )


def render_heart_table(results: Sequence[ExperimentResult]) -> str:
    """Render each result's accuracy, and its precision, recall and F1 for each class."""
    class_names = results[0].prepared.class_names
    class_headings = "".join(
        f'<th colspan="{len(_CLASS_SCORE_HELP)}" class="apart">{name.capitalize()} ({row_count} rows)</th>'
        for name, row_count in zip(class_names, score_classes(results[0]).support, strict=True)
    )
    score_headings = "".join(f'<th title="{escape(text)}">{name}</th>' for name, text in _CLASS_SCORE_HELP.items())
    header = (
        f'<tr><th rowspan="2" class="name long">Run</th><th rowspan="2" title="{_ACCURACY_HELP}">Accuracy</th>'
        f"{class_headings}</tr><tr>{score_headings * len(class_names)}</tr>"
    )
    rows = []
    for index, result in enumerate(results):
        tooltip = f"Click to open {result.algorithm}."
        values = (result.compute_value(HEART_METRIC), *compute_class_percentages(result).ravel())
        cells = "".join(_render_button_cell(index, tooltip, f"<b>{value:.1f}</b>") for value in values)
        rows.append(f'<tr><th class="name">{result.algorithm}</th>{cells}</tr>')
    return _render_table(header, rows)


def _render_table(header: str, rows: list[str]) -> str:
    return f"<table><thead>{header}</thead><tbody>{''.join(rows)}</tbody></table>"


def _render_chip(text: str, color: str) -> str:
    return f'<span class="chip" style="background:{with_opacity(color, _LEGEND_OPACITY)}">{text}</span>'


def _render_algorithm_heading(config: AlgorithmConfig) -> str:
    name, _, variant = config.name.partition(", ")
    return f'<th title="{escape(config.help)}">{name}<small>{variant}</small></th>'


def _render_dataset_heading(dataset: BenchmarkDataset) -> str:
    n_rows, n_features = dataset.prepared.X.shape
    summary = f"{n_rows:,} rows, {n_features} columns, K = {dataset.n_clusters}, density {dataset.density}."
    subtitle = "not quite the paper's ⓘ" if dataset.caveat else f"{n_rows:,} rows, K = {dataset.n_clusters}"
    name = escape(dataset.name)
    return f'<th class="name" title="{name}: {summary} {escape(dataset.caveat)}">{name}<small>{subtitle}</small></th>'


def _render_missing_row(dataset: PaperDataset) -> str:
    return (
        f'<tr class="missing"><th class="name">{dataset.name}</th><td colspan="{len(ALGORITHM_CONFIGS)}">'
        f"Not shipped. To add it, upload {escape(dataset.source)}.</td></tr>"
    )


def _render_result_cell(index: int, result: ExperimentResult, metric: Metric) -> str:
    value = result.compute_value(metric)
    content = "<b>none</b>" if math.isnan(value) else f"<b>{value:,.{metric.decimals}f}</b>"
    style = ""
    if (published_value := result.get_published_value(metric)) is not None:
        difference = value - published_value
        comparison = f"{published_value:.{metric.decimals}f} ({difference:+z.{metric.decimals}f})"
        content += f"<small>{comparison.replace('-', '−')}</small>"
        if abs(difference) > metric.agreement_margin:
            style = f"background:{_select_difference_color(difference, metric)}"
    return _render_button_cell(index, f"Click to open {result.describe_run(metric)}", content, style)


def _select_difference_color(difference: float, metric: Metric) -> str:
    color = _BETTER_COLOR if (difference < 0) == metric.lower_is_better else _WORSE_COLOR
    intensity = min(abs(difference) / metric.agreement_margin / _SATURATING_MARGIN_RATIO, 1)
    return with_opacity(color, round(_MIN_OPACITY + _OPACITY_RANGE * intensity, 2))


def _render_button_cell(index: int, tooltip: str, content: str, style: str = "") -> str:
    return f'<td style="{style}"><button data-run="{index}" title="{escape(tooltip)}">{content}</button></td>'
