"""Events of the row algorithms and `GridKMeans`, and of the first and last step of every run."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Literal, Protocol, Self

from twk.kernels.arrays import Ints
from twk.steps.events import RowEvent


class KSelection(Protocol):
    """The evidence for an automatic `n_clusters`."""

    @property
    def note(self) -> str:
        """The reason for the choice, without a final period."""
        ...


class StopReason(Enum):
    """Why a row algorithm stopped iterating."""

    CONVERGED = auto()
    CYCLE = auto()
    MAX_ITER = auto()


@dataclass(frozen=True)
class RowInput(RowEvent):
    """The input of a row algorithm, whose intermediate steps cover `sample_size` of the rows."""

    n_samples: int
    n_features: int
    sample_size: int


@dataclass(frozen=True)
class GridInput(RowEvent):
    """The input of a grid algorithm. `k_evidence` is present when `n_clusters` was selected automatically."""

    n_samples: int
    n_features: int
    n_clusters: int
    k_evidence: KSelection | None


@dataclass(frozen=True)
class CentersGiven(RowEvent):
    """The initial centers were passed as `init`."""

    n_clusters: int


@dataclass(frozen=True)
class CentersMovedToRows(RowEvent):
    """Each center of `init` was replaced by its nearest row, to serve as a medoid."""


@dataclass(frozen=True)
class RandomRowsDrawn(RowEvent):
    """The initial centers are uniformly sampled rows."""

    n_clusters: int


@dataclass(frozen=True)
class RowCenterDrawn(RowEvent):
    """One center was drawn by k-means++ from `candidate_count` of the rows, as the best of `spin_count` draws."""

    cluster_fields = ("cluster",)

    cluster: int
    is_first: bool
    spin_count: int
    candidate_count: int
    n_samples: int


@dataclass(frozen=True)
class BestStartSelected(RowEvent):
    """The initialization with the least final inertia was selected, on a sample of the rows if `is_sampled`."""

    start_count: int
    n_samples: int
    is_sampled: bool


@dataclass(frozen=True)
class DenseRowSelected(RowEvent):
    """A density peak became a center, or the farthest row did if `is_fallback`.

    `sample_size` is the number of rows among which neighbors were counted, if that is not all of them.
    """

    cluster_fields = ("cluster",)

    cluster: int
    is_first: bool
    is_fallback: bool
    radius: float
    neighbor_count: int
    sample_size: int | None


@dataclass(frozen=True)
class DenseCellSelected(RowEvent):
    """The densest cell beyond `radius` from every center became a center, or the farthest did if `is_fallback`."""

    cluster_fields = ("cluster",)

    cluster: int
    is_first: bool
    is_fallback: bool
    radius: float
    row_count: int


@dataclass(frozen=True)
class Outcome(RowEvent):
    """The result of one assignment pass. It is formatted as a clause of another event's sentence."""


@dataclass(frozen=True)
class LloydOutcome(Outcome):
    """A Lloyd iteration over `unit_count` rows or cells, of which `changed_count` changed cluster."""

    unit: Literal["row", "cell"]
    unit_count: int
    changed_count: int
    is_first: bool


@dataclass(frozen=True)
class MedoidOutcome(Outcome):
    """`moved_count` medoids changed. `candidate_limit` is present when it restricted the search in some cluster."""

    moved_count: int
    candidate_limit: int | None


@dataclass(frozen=True)
class MembershipOutcome(Outcome):
    """A fuzzy c-means update, which moved no center by more than `max_shift`."""

    max_shift: float


@dataclass(frozen=True)
class SupportOutcome(Outcome):
    """A TWKM update. `extra_support_count` counts the supports for centers other than a row's nearest."""

    margin: float
    extra_support_count: int
    restarted_clusters: tuple[int, ...]

    def renumber_clusters(self, numbers: Ints) -> Self:
        """Return a copy in which cluster `i` has the number `numbers[i]`."""
        return replace(self, restarted_clusters=tuple(int(numbers[cluster]) for cluster in self.restarted_clusters))


@dataclass(frozen=True)
class VoteOutcome(Outcome):
    """Row counts of a Tolerance K-means pass. The vote moved `reassigned_count` rows from their nearest center."""

    accepted_count: int
    uncertain_count: int
    voted_count: int
    reassigned_count: int
    is_deferring: bool


@dataclass(frozen=True)
class IterationCompleted(RowEvent):
    """One iteration, numbered from 1. A third-party algorithm may describe its outcome as a string."""

    number: int
    outcome: Outcome | str

    def renumber_clusters(self, numbers: Ints) -> Self:
        """Return a copy in which cluster `i` has the number `numbers[i]`. A string outcome is not changed."""
        if isinstance(self.outcome, str):
            return self
        return replace(self, outcome=self.outcome.renumber_clusters(numbers))


@dataclass(frozen=True)
class FinalVoteHeld(RowEvent):
    """The assignment pass of Tolerance K-means with the final centers."""

    outcome: VoteOutcome


@dataclass(frozen=True)
class DeferredRowsAssigned(RowEvent):
    """Deferred rows joined the nearest of `anchor_count` accepted rows, or their nearest center if there is none."""

    deferred_count: int
    accepted_count: int
    anchor_count: int


@dataclass(frozen=True)
class RowResult(RowEvent):
    """The result of a row algorithm."""

    stop_reason: StopReason
    iteration_count: int
    n_clusters: int
    min_cluster_size: int
    max_cluster_size: int
    core_count: int
    edge_count: int


@dataclass(frozen=True)
class AmbiguousRowsMarked(RowEvent):
    """`ambiguous_count` rows have a confidence below `min_confidence`. `demoted_count` of them lie in core cells."""

    min_confidence: float
    ambiguous_count: int
    demoted_count: int


@dataclass(frozen=True)
class ThreeWayResult(RowEvent):
    """The result of a three-way grid algorithm, as the row count of each region."""

    core_count: int
    edge_count: int
    outlier_count: int


@dataclass(frozen=True)
class CellLabelResult(RowEvent):
    """The result of `GridKMeans`, in which each row has the label of its cell."""

    n_samples: int
