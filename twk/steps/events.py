"""Base classes of the structured data that describes a step. `twk.steps.notes` formats it as a sentence."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from twk.kernels.arrays import Ints


@dataclass(frozen=True)
class Event:
    """What happened in one step, as plain values."""

    cluster_fields: ClassVar[tuple[str, ...]] = ()
    """The names of the fields that hold a cluster number or None."""

    def renumber_clusters(self, numbers: Ints) -> Self:
        """Return a copy in which cluster `i` has the number `numbers[i]`."""
        clusters = {name: getattr(self, name) for name in self.cluster_fields}
        renumbered = {name: int(numbers[cluster]) for name, cluster in clusters.items() if cluster is not None}
        return replace(self, **renumbered)


@dataclass(frozen=True)
class RowEvent(Event):
    """An event about rows: the input, an iteration of a row algorithm, or the result."""


@dataclass(frozen=True)
class GridEvent(Event):
    """An event of TK-means on the cells of a grid."""


@dataclass(frozen=True)
class GraphEvent(Event):
    """An event of the graph stages of `ShapeTKMeans`."""
