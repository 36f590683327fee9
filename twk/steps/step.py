"""The one result type. Every algorithm yields `Step`s, and every figure draws them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Protocol, Self

import numpy as np

from twk.kernels.arrays import Bools, Floats, Ints
from twk.steps.cell_grid import CellGrid
from twk.steps.events import Event
from twk.steps.notes import NORMALIZED_CUT_CAPTION, format_note
from twk.steps.regions import CORE, REGION_NAMES

UNASSIGNED = -1
"""The label of a cell or row that has no cluster yet."""


class Stage(StrEnum):
    """The kind of a step. The value is its name on screen."""

    ROWS = "Rows"
    GRID = "Grid"
    THRESHOLD = "Threshold"
    SEED = "Seeds"
    ITERATE = "Iterations"
    LINK = "Links"
    CUT = "Cuts"
    CHOICE = "Choice"
    EDGE = "Edge"
    DOUBT = "Doubt"
    RESULT = "Result"


class Rule(Protocol):
    """A fitted predictor: a frozen dataclass of arrays, scalars and such dataclasses, so that it saves as JSON."""

    @property
    def centers(self) -> Floats:
        """The center of each cluster, in the units of X."""
        ...

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        ...

    def decide(self, X: Floats) -> tuple[Ints, Ints]:
        """Return each row's cluster (int32) and region code (int8), independently of the other rows."""
        ...

    def compute_log_scores(self, X: Floats) -> Floats:
        """Return a new array of shape (n_clusters, n_samples): log probabilities, up to a term for each row."""
        ...

    def find_ambiguous(self, X: Floats, confidence: Floats) -> Bools:
        """Return whether each of these edge rows is ambiguous, as opposed to sparse."""
        ...

    def has_valid_shapes(self, n_features: int, n_clusters: int) -> bool:
        """Return whether the arrays are consistent. Kernels do not check bounds, and a model file may be corrupt."""
        ...


@dataclass(frozen=True, eq=False)
class RouletteDraw:
    """One draw of a center by roulette sampling.

    Attributes
    ----------
    probabilities : ndarray of shape (n_units,)
        Each unit's probability of being drawn.
    selected_index : int
        The unit that was drawn.
    exclusion_radii : ndarray of shape (n_features,) or None
        Semi-axes of the zone around each earlier center in which the probability is zero.
    spin : float or None
        The uniform variate, as a position in the cumulative distribution. None when the mode was taken.
    """

    probabilities: Floats
    selected_index: int
    exclusion_radii: Floats | None = None
    spin: float | None = None


@dataclass(frozen=True, eq=False)
class Links:
    """Directed edges between units.

    Attributes
    ----------
    sources, targets : ndarray of shape (n_edges,)
        Unit indices.
    is_cut : ndarray of shape (n_edges,) or None
        Whether each edge has been removed.
    """

    sources: Ints
    targets: Ints
    is_cut: Bools | None = None


@dataclass(frozen=True, eq=False)
class CellRows:
    """The rows of each cell, counted by cluster. A cell that a boundary crosses has several entries.

    Attributes
    ----------
    cells, labels, counts : ndarray of shape (n_entries,)
        `counts[i]` rows of cell `cells[i]` have the label `labels[i]`. Sorted by cell.
    is_per_row : ndarray of shape (n_cells,)
        Whether the rows of each cell are decided one by one, so that the cell's own label does not apply to them.
    """

    cells: Ints
    labels: Ints
    counts: Ints
    is_per_row: Bools


@dataclass(frozen=True, eq=False)
class Votes:
    """The tolerance of each unit, and the metrics' votes on units whose tolerance is at most `beta`.

    Attributes
    ----------
    beta, alpha : float
        The reject and accept thresholds.
    tolerances : ndarray of shape (n_units,)
    metrics : tuple of str
    choices : ndarray of shape (n_units, n_metrics)
        The cluster voted for, or `UNASSIGNED` where the metric abstained or no vote was held.
    compute_tolerances : callable
        Maps points to their tolerances for this step's centers.
    """

    beta: float
    alpha: float
    tolerances: Floats
    metrics: tuple[str, ...]
    choices: Ints
    compute_tolerances: Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Step:
    """The state of a run after one of its stages or iterations.

    Arrays hold one value for each *unit*: the cells of `grid` when it is set, else the rows of X that `rows` lists,
    else every row. Only the last step, the result, covers every row.

    Attributes
    ----------
    stage : Stage
    event : Event
        What happened, as structured data. `note` formats it.
    labels, regions : ndarray of shape (n_units,) or None
    reasons : ndarray of shape (n_units,) or None
        Why each unit is not core, as indices into `REASON_NAMES`.
    centres : ndarray of shape (n_clusters, n_features) or None
        In the units of X. Center i belongs to cluster i in every step of a run, and is NaN until it is chosen.
    objective : float or None
    iteration_count : int or None
        The number of iterations, where the run does not yield a step for each.
    grid : CellGrid or None
    rows : ndarray of shape (n_units,) or None
    density : int or None
        The minimum row count of a core cell.
    roulette : RouletteDraw or None
    links : Links or None
    votes : Votes or None
    contest : dict of str to float, or None
        The normalized cut of each candidate partition, in percent, with the selected one first.
    rule : Rule or None
        Set on the result, and on the last step over cells.
    cell_rows : CellRows or None
        Set on steps over cells whose rows may have other labels than their cell.
    draw_order : ndarray of shape (n_drawn,) or None
        The clusters whose centers have been drawn so far, in that order. Set on the roulette steps of TK-means.
    """

    stage: Stage
    event: Event
    labels: Ints | None = None
    regions: Ints | None = None
    centres: Floats | None = None
    objective: float | None = None
    iteration_count: int | None = None
    grid: CellGrid | None = None
    rows: Ints | None = None
    density: int | None = None
    roulette: RouletteDraw | None = None
    links: Links | None = None
    votes: Votes | None = None
    contest: dict[str, float] | None = None
    rule: Rule | None = None
    reasons: Ints | None = None
    cell_rows: CellRows | None = None
    draw_order: Ints | None = None

    @property
    def note(self) -> str:
        """One sentence that describes the step with this run's numbers."""
        return format_note(self.event)

    @property
    def contest_measure(self) -> str:
        """The caption of the scores in `contest`."""
        return NORMALIZED_CUT_CAPTION if self.contest else ""

    def count_rows(self) -> Ints:
        """Count the rows that have a cluster in this step, in an array of shape (n_clusters, n_regions)."""
        n_clusters = 0 if self.centres is None else len(self.centres)
        if self.labels is None:
            return np.zeros((n_clusters, len(REGION_NAMES)), np.int64)
        labels = self.labels
        regions = np.full(len(labels), CORE) if self.regions is None else self.regions
        counts = np.ones(len(labels), np.int64) if self.grid is None else self.grid.counts
        if self.cell_rows is not None:
            labels, regions, counts = self.cell_rows.labels, regions[self.cell_rows.cells], self.cell_rows.counts
        n_clusters = max(n_clusters, int(labels.max()) + 1)
        keys = (labels - UNASSIGNED) * len(REGION_NAMES) + regions
        totals = np.bincount(keys, counts, (n_clusters + 1) * len(REGION_NAMES))
        return totals.astype(np.int64).reshape(-1, len(REGION_NAMES))[1:]

    def renumber_clusters(self, numbers: Ints) -> Self:
        """Return a copy for display in which cluster `i` has the number `numbers[i]`. `rule` is not changed."""
        lookup = np.append(numbers, UNASSIGNED).astype(np.int32)  # Index -1 maps UNASSIGNED to itself.
        step = replace(self, event=self.event.renumber_clusters(numbers))
        if self.labels is not None:
            step = replace(step, labels=lookup[self.labels])
        if self.centres is not None:
            centers = np.full((lookup.max() + 1, self.centres.shape[1]), np.nan)
            centers[lookup[: len(self.centres)]] = self.centres
            step = replace(step, centres=centers)
        if self.cell_rows is not None:
            step = replace(step, cell_rows=replace(self.cell_rows, labels=lookup[self.cell_rows.labels]))
        if self.draw_order is not None:
            step = replace(step, draw_order=lookup[self.draw_order])
        if self.votes is not None:
            step = replace(step, votes=replace(self.votes, choices=lookup[self.votes.choices]))
        return step
