"""Undo and redo. All changes that one user action causes form one step."""

from pages.state.session import Choices, count_retained_bytes, get_state

MAX_UNDO_STEPS = 100
MAX_HISTORY_BYTES = 2**30
"""The limit on the data that only the history holds. The latest step can be undone whatever its size."""

# The first field that differs names a step, so a field precedes those that change with it.
CHANGE_TITLES = frozendict(
    table="data",
    open_models="model",
    recipe="columns or preprocessing",
    method="algorithm or settings",
    baseline="right panel",
    projection="view",
    cluster_namings="cluster names",
    pinned_dataset="pinned result",
    uploads="upload",
    is_highlighted="highlight",
)


def commit_choices(amend: bool = False) -> bool:
    """Record any change to the choices as an undo step, or as part of the last one if `amend`. Return whether any."""
    state = get_state()
    if state.choices is state.history.get_snapshot():
        return False
    history = (state.history.move(-1) if amend else state.history).append(state.choices)
    max_bytes = MAX_HISTORY_BYTES + count_retained_bytes([state.choices])
    while history.index > 1 and (history.index > MAX_UNDO_STEPS or count_retained_bytes(history.snapshots) > max_bytes):
        history = history.drop_oldest()
    state.history = history
    return True


def move_in_history(offset: int) -> None:
    """Undo one step if `offset` is -1, or redo one if it is 1."""
    commit_choices()
    state = get_state()
    state.history = state.history.move(offset)
    state.choices = state.history.snapshots[state.history.index]


def describe_step(offset: int) -> str | None:
    """Return what `move_in_history(offset)` would change, or None if it would change nothing."""
    state = get_state()
    target: Choices | None = state.history.append(state.choices).get_snapshot(offset)
    if target is None:
        return None
    titles = (title for name, title in CHANGE_TITLES.items() if getattr(target, name) != getattr(state.choices, name))
    return next(titles, "selection")
