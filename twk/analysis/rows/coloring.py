"""The ways to color rows. Each maps rows to small integer codes, and is evaluated only for the rows that are drawn."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from twk.analysis.projection.view import sample_row_indices
from twk.analysis.rows.map_rows import MapRows
from twk.errors import InputError
from twk.kernels.arrays import Floats, Ints
from twk.tables.schema.role_rules import Role

NO_COLOR = -1
RAMP_LEVEL_COUNT = 30
MAX_CATEGORY_COLORS = 10
"""Beyond this many categories of a column, the least frequent share the neutral color."""

_UNCOLORED_ROLES = (Role.EMPTY, Role.VECTOR)
_COLUMN_PREFIX = "column:"
_RAMP_LABEL_FRACTIONS = (0, 0.25, 0.5, 0.75, 1)


class ColorScale(Enum):
    """How the codes of a `Coloring` select colors."""

    CATEGORICAL = auto()
    SEQUENTIAL = auto()


@dataclass(frozen=True, eq=False)
class Coloring:
    """One way to color rows.

    Attributes
    ----------
    key : str
    scale : ColorScale
    code_count : int
    labels : sequence of str
        The legend: one label for each code, or evenly spaced labels along a sequential scale. It may be empty.
    compute_codes : callable
        Maps row indices to codes below `code_count`, or to `NO_COLOR`.
    """

    key: str
    scale: ColorScale
    code_count: int
    labels: Sequence[str]
    compute_codes: Callable[[Ints], Ints]


def list_color_options(rows: MapRows, columns: Collection[str]) -> dict[str, str]:
    """Return the label of each available coloring, by key. Only the table columns in `columns` are offered."""
    options = {"cluster": "Cluster"}
    if rows.model is not None:
        options["confidence"] = "Confidence"
    if rows.highlight is not None:
        options["highlight"] = "Highlighted rows"
    label_column = rows.prepared.recipe.label
    if label_column in columns:
        options["label"] = f"Known label ({label_column})"
    for column in rows.prepared.table.columns:
        is_text_id = column.role == Role.ID and not column.is_numeric
        if (
            column.name in columns
            and column.name != label_column
            and not (is_text_id or column.role in _UNCOLORED_ROLES)
        ):
            options[_COLUMN_PREFIX + column.name] = column.name
    return options


def build_coloring(rows: MapRows, key: str) -> Coloring:
    """Build the coloring `key`, which is "none" or a key of `list_color_options`."""
    prepared = rows.prepared
    cluster_count = len(rows.centers)
    true_labels, highlight = prepared.true_labels, rows.highlight
    if key == "none":
        return Coloring(key, ColorScale.CATEGORICAL, 0, (), lambda indices: np.full(len(indices), NO_COLOR))
    if key == "cluster":
        # Unnamed clusters need no legend, because the center markers show their numbers.
        return Coloring(key, ColorScale.CATEGORICAL, cluster_count, rows.names, lambda indices: rows.labels[indices])
    if key == "highlight" and highlight is not None:
        codes = np.where(highlight, rows.labels, NO_COLOR)
        return Coloring(key, ColorScale.CATEGORICAL, cluster_count, (), lambda indices: codes[indices])
    if key == "confidence" and rows.model is not None:
        labels = [f"{fraction:.0%}" for fraction in _RAMP_LABEL_FRACTIONS]
        return _build_ramp(key, labels, lambda indices: rows.assign_rows(indices).confidence)
    if key == "label" and true_labels is not None:
        names = prepared.class_names
        return Coloring(key, ColorScale.CATEGORICAL, len(names), names, lambda indices: true_labels[indices])
    if not key.startswith(_COLUMN_PREFIX):
        raise InputError(f"These rows have no coloring {key!r}.")
    column = prepared.table.get_column(key.removeprefix(_COLUMN_PREFIX))
    if column.is_numeric and column.role not in (Role.CATEGORY, Role.LABEL):
        coloring = _build_quantile_coloring(rows, key, prepared.get_numbers(column.name), _format_number)
    elif column.role == Role.DATE:
        coloring = _build_quantile_coloring(rows, key, rows.get_days(column.name), _format_day)
    else:
        coloring = None
    return coloring or _build_category_coloring(rows, key, column.name)


def _format_day(days: float) -> str:
    return str(np.datetime64(int(np.floor(days)), "D"))


def _format_number(value: float) -> str:
    """Format a number with four significant digits, and large ones in full."""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"


def _build_ramp(key: str, labels: Sequence[str], compute_fractions: Callable[[Ints], Floats]) -> Coloring:
    def compute_codes(indices: Ints) -> Ints:
        fractions = compute_fractions(indices) if len(indices) else np.empty(0)
        levels = np.rint(fractions * (RAMP_LEVEL_COUNT - 1))
        return np.nan_to_num(levels, nan=NO_COLOR).astype(np.int16)

    return Coloring(key, ColorScale.SEQUENTIAL, RAMP_LEVEL_COUNT, labels, compute_codes)


def _build_quantile_coloring(
    rows: MapRows, key: str, values: Floats, format_label: Callable[[float], str]
) -> Coloring | None:
    """Color by quantile of the distinct `values`, so that neither a long tail nor a repeated value uses up the scale.

    Returns None if there are fewer than two.
    """
    sample = values[sample_row_indices(values[:, None])]
    limits = [np.fmin.reduce(values), np.fmax.reduce(values)]
    distinct_values = np.unique(np.append(sample, limits))
    distinct_values = distinct_values[np.isfinite(distinct_values)]
    if len(distinct_values) < 2:
        return None
    fractions = np.linspace(0, 1, RAMP_LEVEL_COUNT * 4 + 1)
    quantiles = np.quantile(distinct_values, fractions)
    labels = [format_label(value) for value in np.quantile(distinct_values, _RAMP_LABEL_FRACTIONS)]
    return _build_ramp(
        key, labels, lambda indices: np.interp(values[rows.prepared.rows[indices]], quantiles, fractions)
    )


def _build_category_coloring(rows: MapRows, key: str, column: str) -> Coloring:
    codes, categories = rows.get_categories(column)
    counts = np.bincount(codes + 1, minlength=len(categories) + 1)[1:]
    colored = np.sort(np.argsort(-counts, kind="stable")[:MAX_CATEGORY_COLORS])
    lookup = np.full(len(categories) + 1, NO_COLOR)  # The last entry is for missing values, whose code is -1.
    lookup[colored] = np.arange(len(colored))
    labels = [categories[index] for index in colored]
    if other_count := len(categories) - len(colored):
        labels.append(f"{other_count:,} more")
    table_rows = rows.prepared.rows
    return Coloring(
        key, ColorScale.CATEGORICAL, len(colored), labels, lambda indices: lookup[codes[table_rows[indices]]]
    )
