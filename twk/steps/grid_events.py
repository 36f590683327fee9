"""Events of TK-means on the cells of a grid."""

from dataclasses import dataclass

from twk.steps.events import GridEvent


@dataclass(frozen=True)
class GridBuilt(GridEvent):
    """The rows are binned."""

    size: int
    spans: tuple[int, ...]
    """The number of cells from the first occupied one to the last, along each axis."""
    cell_count: int
    max_density: int
    is_published: bool
    principal_axis_count: int | None
    """None when the grid's axes are the features."""
    remark: str
    """Why the size or the threshold is not the default one, or an empty string."""


@dataclass(frozen=True)
class ThresholdApplied(GridEvent):
    """The cells are partitioned into core and edge."""

    density: int
    requested_density: int
    core_cell_count: int
    edge_cell_count: int


@dataclass(frozen=True)
class InitialCentersGiven(GridEvent):
    """The run starts from `init`."""

    n_clusters: int


@dataclass(frozen=True)
class FirstCenterSeeded(GridEvent):
    """The densest cell becomes a center."""

    cluster_fields = ("cluster",)
    cluster: int
    row_count: int
    start_count: int


@dataclass(frozen=True)
class CenterDrawn(GridEvent):
    """The roulette draws a center."""

    cluster_fields = ("cluster",)
    cluster: int
    draw_number: int
    """The position of this center in the order drawn, in which the densest cell is 1."""
    radius_in_cells: float
    """The exclusion radius R."""
    row_count: int
    probability: float
    is_argmax: bool
    is_radius_ignored: bool
    is_distance_only: bool


@dataclass(frozen=True)
class CellsAssigned(GridEvent):
    """The first iteration assigns the core cells."""

    core_cell_count: int
    edge_cell_count: int


@dataclass(frozen=True)
class CellsReassigned(GridEvent):
    """A later iteration updates the centers and reassigns the core cells."""

    iteration: int
    changed_count: int
    objective: float


@dataclass(frozen=True)
class CenterSwapped(GridEvent):
    """The local search moves a center into `target_cluster`, or to the worst-fitted cells when that is None."""

    cluster_fields = ("removed_center", "target_cluster")
    removed_center: int
    target_cluster: int | None


@dataclass(frozen=True)
class CentersRefined(GridEvent):
    """Further iterations run on `row_count` rows of core cells and `edge_row_count` others, or on a sample."""

    iteration_count: int
    row_count: int
    edge_row_count: int
    is_sampled: bool


@dataclass(frozen=True)
class EdgeCellsAssigned(GridEvent):
    """The deferred decision."""

    edge_cell_count: int
    outlier_cell_count: int
    per_row_cell_count: int
