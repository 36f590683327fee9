"""Events of the graph stages of `ShapeTKMeans`."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from twk.steps.events import GraphEvent


class PartitionKind(StrEnum):
    """How a candidate partition was made. The value is its name on screen."""

    CENTERS = "Centres"
    MIXTURE = "Ellipses"
    SPANNING_TREE = "Links"


class RejectionReason(Enum):
    """Why the spanning-tree partition is rejected, however small its normalized cut."""

    OUTLIER_CLUSTER = auto()
    BELOW_GRID_RESOLUTION = auto()
    CATEGORICAL_SPLIT = auto()


@dataclass(frozen=True)
class TreeStarted(GraphEvent):
    """The shortest edges of the spanning tree are added."""

    vertex_count: int
    core_cell_count: int
    component_count: int


@dataclass(frozen=True)
class TreeExtended(GraphEvent):
    """More edges of the spanning tree are added."""

    edge_count: int
    component_count: int


@dataclass(frozen=True)
class TreeCompleted(GraphEvent):
    """The spanning tree connects every vertex."""

    vertex_count: int


@dataclass(frozen=True)
class EdgesCut(GraphEvent):
    """Cuts `first_cut` to `last_cut`, counted from 1, are removed from the tree."""

    first_cut: int
    last_cut: int
    cut_count: int
    length_ratio: float
    """The length of the shortest of these edges, divided by the median edge length."""
    smallest_part_size: float


@dataclass(frozen=True)
class CandidateScored(GraphEvent):
    """A baseline partition is shown with its normalized cut."""

    kind: PartitionKind
    normalized_cut: float


@dataclass(frozen=True)
class PartitionSelected(GraphEvent):
    """The choice between the spanning-tree partition and the baseline."""

    is_tree_selected: bool
    baseline_kind: PartitionKind
    baseline_cut: float
    tree_cut: float
    cut_threshold: float
    rejection_reason: RejectionReason | None


@dataclass(frozen=True)
class SparseCellsDeferred(GraphEvent):
    """Cells of low density relative to their own cluster become edge cells."""

    cell_count: int
