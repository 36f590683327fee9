"""The sentences for the events of `twk.steps.row_events`."""

from twk.formatting import format_count, select_plural
from twk.steps import row_events as events
from twk.steps.events import RowEvent


def format_row_note(event: RowEvent) -> str:
    """Return one sentence that describes `event`."""
    match event:
        case events.RowInput():
            return _format_row_input(event)
        case events.GridInput():
            return _format_grid_input(event)
        case events.CentersGiven():
            return f"The run starts from the {format_count(event.n_clusters, 'centre')} that you placed."
        case events.CentersMovedToRows():
            return "A medoid must be a row, so each centre moves to the nearest one."
        case events.RandomRowsDrawn():
            return f"The run starts from {format_count(event.n_clusters, 'row')} drawn at random."
        case events.RowCenterDrawn():
            return _format_center_draw(event)
        case events.BestStartSelected():
            return _format_best_start(event)
        case events.DenseRowSelected():
            return _format_dense_row(event)
        case events.DenseCellSelected():
            return _format_dense_cell(event)
        case events.IterationCompleted():
            return f"Iteration {event.number}: {_format_outcome(event.outcome)}."
        case events.FinalVoteHeld():
            return f"With the last centres, {_format_outcome(event.outcome)}."
        case events.DeferredRowsAssigned():
            return _format_deferred_rows(event)
        case events.RowResult():
            return f"{_format_stop_reason(event)}: {_format_cluster_sizes(event)}."
        case events.AmbiguousRowsMarked():
            return _format_ambiguous_rows(event)
        case events.ThreeWayResult():
            return (
                f"The result has {format_count(event.core_count, 'core row')}, accepted; "
                f"{format_count(event.edge_count, 'edge row')}, decided after waiting; "
                f"and {format_count(event.outlier_count, 'outlier')}, too far from every core to belong."
            )
        case events.CellLabelResult():
            return f"Each of the {format_count(event.n_samples, 'row')} takes the cluster of its cell."
    raise TypeError(f"event must be a step event of twk.steps.row_events; got {event!r}.")


def _format_table_shape(n_samples: int, n_features: int) -> str:
    return f"The table has {format_count(n_samples, 'row')} in {format_count(n_features, 'column')}"


def _format_row_input(event: events.RowInput) -> str:
    shape = _format_table_shape(event.n_samples, event.n_features)
    if event.sample_size == event.n_samples:
        return f"{shape}."
    return f"{shape}; the steps up to the result draw a sample of {event.sample_size:,}."


def _format_grid_input(event: events.GridInput) -> str:
    shape = _format_table_shape(event.n_samples, event.n_features)
    if event.k_evidence is None:
        return f"{shape}. The aim is {format_count(event.n_clusters, 'cluster')}."
    return f"{shape}. {event.k_evidence.note}."


def _format_center_draw(event: events.RowCenterDrawn) -> str:
    center = f"Centre {event.cluster}"
    if not event.is_first:
        draw = f"is the best of {event.spin_count} spins" if event.spin_count > 1 else "comes from one spin"
        return f"{center} {draw} of a wheel on which a row's slice is its squared distance to the nearest centre."
    if event.candidate_count < event.n_samples:
        return f"{center} is drawn at random from a weighted sample of {event.candidate_count:,} rows."
    return f"{center} is drawn at random from the {format_count(event.n_samples, 'row')}."


def _format_best_start(event: events.BestStartSelected) -> str:
    selection = f"Of {event.start_count} such starts, this is the one from which K-means ends with the least inertia"
    if event.is_sampled:
        return f"{selection} on the sample, and all {event.n_samples:,} rows go on from where it ended."
    return f"{selection}."


def _format_dense_row(event: events.DenseRowSelected) -> str:
    scope = "" if event.sample_size is None else f" in a sample of {event.sample_size:,} rows"
    radius = f"{event.radius:.3g}"
    if event.is_fallback:
        return f"Every row{scope} is within {radius} of a centre, so centre {event.cluster} is the farthest row."
    condition = "" if event.is_first else " that is no centre's neighbour"
    neighbors = format_count(event.neighbor_count, "neighbour")
    return f"Centre {event.cluster} is the densest row{condition}: it has {neighbors} within {radius}{scope}."


def _format_dense_cell(event: events.DenseCellSelected) -> str:
    condition = "" if event.is_first else f" more than {event.radius:.3g} from every centre"
    if event.is_fallback:
        return f"No cell lies{condition}, so centre {event.cluster} is the farthest cell."
    return f"Centre {event.cluster} is the densest cell{condition}: it holds {format_count(event.row_count, 'row')}."


def _format_outcome(outcome: events.Outcome | str) -> str:
    match outcome:
        case str():
            return outcome
        case events.LloydOutcome(is_first=True):
            return f"each of the {format_count(outcome.unit_count, outcome.unit)} joins its nearest centre"
        case events.LloydOutcome():
            changed = format_count(outcome.changed_count, outcome.unit)
            return f"the centres have moved to the means of their rows, and {changed} changed cluster"
        case events.MedoidOutcome():
            return _format_medoid_outcome(outcome)
        case events.MembershipOutcome():
            shift = f"{outcome.max_shift:.3g}"
            return f"every row pulls every centre by its degree of membership, which moves them by up to {shift}"
        case events.SupportOutcome():
            return _format_support_outcome(outcome)
        case events.VoteOutcome():
            return _format_vote_outcome(outcome)
    raise TypeError(f"outcome must be a string or an outcome of twk.steps.row_events; got {outcome!r}.")


def _format_medoid_outcome(outcome: events.MedoidOutcome) -> str:
    clusters = format_count(outcome.moved_count, "cluster")
    clause = f"rows join the nearest medoid, and {clusters} will get a more central one"
    if outcome.candidate_limit is None:
        return clause
    return f"{clause}, sought in a sample of the {outcome.candidate_limit} members nearest each cluster's middle"


def _format_support_outcome(outcome: events.SupportOutcome) -> str:
    clauses = [
        f"each row supports its nearest centre and any other at most {outcome.margin:.3g} farther, "
        f"which adds {format_count(outcome.extra_support_count, 'support')}"
    ]
    for cluster in outcome.restarted_clusters:
        clauses.append(f"centre {cluster} has no rows of its own, and restarts at the farthest row")
    return "; ".join(clauses)


def _format_vote_outcome(outcome: events.VoteOutcome) -> str:
    if outcome.is_deferring:
        state = select_plural(outcome.uncertain_count, "waits", "wait")
    else:
        state = select_plural(outcome.uncertain_count, "is uncertain", "are uncertain")
    if outcome.voted_count:
        vote = f"the vote on {outcome.voted_count:,} gives {outcome.reassigned_count:,} to another centre"
    else:
        vote = "none needs a vote"
    accepted = format_count(outcome.accepted_count, "row")
    return f"the nearest centre is accepted for {accepted}, {outcome.uncertain_count:,} {state}, and {vote}"


def _format_deferred_rows(event: events.DeferredRowsAssigned) -> str:
    deferred = format_count(event.deferred_count, "deferred row")
    if not event.accepted_count:
        return f"No row is accepted, so each of the {deferred} joins its nearest centre."
    sample = "a sample of " if event.anchor_count < event.accepted_count else ""
    return f"Each of the {deferred} joins the nearest of {sample}{format_count(event.anchor_count, 'accepted row')}."


def _format_ambiguous_rows(event: events.AmbiguousRowsMarked) -> str:
    threshold = f"{100 * event.min_confidence:g}%"
    if not event.ambiguous_count:
        return f"No row is ambiguous: outliers aside, each is at least {threshold} likely to belong to its cluster."
    verb = select_plural(event.ambiguous_count, "is", "are")
    rows = f"{format_count(event.ambiguous_count, 'row')} {verb} ambiguous, with a confidence under {threshold}"
    if not event.demoted_count:
        return f"{rows}; none lies in a core cell, so no region changes."
    change = select_plural(event.demoted_count, "lies in a core cell and becomes", "lie in core cells and become")
    return f"{rows}; {event.demoted_count:,} of them {change} edge."


def _format_stop_reason(event: events.RowResult) -> str:
    iterations = format_count(event.iteration_count, "iteration")
    match event.stop_reason:
        case events.StopReason.CONVERGED:
            return f"The centres have settled after {iterations}"
        case events.StopReason.CYCLE:
            return f"After {iterations} the centres are back where they have been before, so the run ends"
        case events.StopReason.MAX_ITER:
            return f"The centres still move, but the run ends at its limit of {iterations}"


def _format_cluster_sizes(event: events.RowResult) -> str:
    if event.min_cluster_size == event.max_cluster_size:
        sizes = format_count(event.min_cluster_size, "row")
    else:
        sizes = f"{event.min_cluster_size:,} to {event.max_cluster_size:,} rows"
    regions = f", with {event.core_count:,} rows core and {event.edge_count:,} edge" if event.edge_count else ""
    return f"{format_count(event.n_clusters, 'cluster')} of {sizes}{regions}"
