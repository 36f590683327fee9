"""Change the initialization of a run: a new seed, user-selected centers, or the algorithm's default."""

from collections.abc import Sequence
from typing import NamedTuple

from twk.analysis.applied_model import AppliedRun
from twk.analysis.run import Method, Run
from twk.analysis.settings import with_params, with_supported_params
from twk.steps.step import Stage

_INITIALIZATION_PARAMS = frozenset({"roulette", "init"})


class StartAction(NamedTuple):
    """The label and help text of a button that changes the initialization."""

    label: str
    help: str


def list_start_actions(run: Run) -> dict[str, StartAction]:
    """List the changes of initialization that apply to `run`.

    Parameters
    ----------
    run : Run

    Returns
    -------
    dict of str to StartAction
        The possible keys are "spin" (`reseed_method`), "place" (`set_initial_centers`) and "reset"
        (`reset_initialization`).
    """
    if isinstance(run, AppliedRun):  # A saved model is not fitted again.
        return {}
    params = run.model.get_params()
    actions = {}
    if "roulette" in params:
        actions["spin"] = StartAction(
            "Spin again", "Draw the first centres by chance, and run that one start however it ends"
        )
    elif "random_state" in params and any(step.stage is Stage.SEED for step in run.steps):
        actions["spin"] = StartAction("New seed", "Run again with other random numbers")
    if "init" in params:
        actions["place"] = StartAction("Place centres", "Click on the map to choose where each centre starts")
    if reset_initialization(run.method) != run.method:
        actions["reset"] = StartAction("Usual start", "Let the algorithm choose its start again")
    return actions


def reseed_method(method: Method) -> Method:
    """Return `method` with the next `random_state` and ``roulette="spin"``, where its algorithm has them."""
    random_state = method.build_estimator().get_params().get("random_state") or 0
    return with_supported_params(method.drop_initial_centers(), random_state=random_state + 1, roulette="spin")


def set_initial_centers(run: Run, step_index: int, unit_indices: Sequence[int]) -> Method:
    """Return the method of `run`, initialized at selected cells or rows.

    Parameters
    ----------
    run : Run
    step_index : int
        Index into `run.steps`.
    unit_indices : sequence of int
        The cells or rows of that step, one for each cluster.

    Returns
    -------
    Method
    """
    step = run.steps[step_index]
    if step.grid is not None:
        points = step.grid.to_feature_space(step.grid.positions)
    elif step.rows is not None:
        points = run.prepared.X[step.rows]
    else:
        points = run.prepared.X
    centers = points[list(unit_indices)]
    return with_params(reset_initialization(run.method), n_clusters=len(centers), init=centers)


def reset_initialization(method: Method) -> Method:
    """Drop `roulette` and `init` from `method`, and `random_state` too if either was set."""
    if not method.params.keys() & _INITIALIZATION_PARAMS:
        return method
    return method.drop_params(*_INITIALIZATION_PARAMS, "random_state")
