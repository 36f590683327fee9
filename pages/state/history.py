"""An immutable undo history."""

from dataclasses import dataclass


@dataclass(frozen=True)
class History[Snapshot]:
    """A sequence of snapshots, oldest first, and the index of the current one. Those after it can be redone."""

    snapshots: tuple[Snapshot, ...] = ()
    index: int = -1

    def get_snapshot(self, offset: int = 0) -> Snapshot | None:
        """Return the snapshot `offset` steps after the current one, or None if there is none."""
        return self.snapshots[self.index + offset] if 0 <= self.index + offset < len(self.snapshots) else None

    def append(self, snapshot: Snapshot) -> History[Snapshot]:
        """Return a history in which `snapshot` is current and nothing can be redone, unless it is current already."""
        if snapshot is self.get_snapshot():
            return self
        return History((*self.snapshots[: self.index + 1], snapshot), self.index + 1)

    def move(self, offset: int) -> History[Snapshot]:
        """Return a history whose current snapshot is `offset` steps later, if there is such a snapshot."""
        return self if self.get_snapshot(offset) is None else History(self.snapshots, self.index + offset)

    def drop_oldest(self) -> History[Snapshot]:
        """Return a history without the first snapshot, which must not be the current one."""
        return History(self.snapshots[1:], self.index - 1)
