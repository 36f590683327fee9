"""The baseline: the method in the Compare page's right panel. The left panel shows `Choices.method`."""

from typing import Any

from pages.state.actions import record_previous_method, restore_method
from pages.state.query_parameters import BASELINE_PREFIX, HIGHLIGHT_KEY
from pages.state.session import Baseline, get_choices, get_state, update_choices
from twk.analysis.comparison.pair import select_default_baseline
from twk.analysis.run import Method
from twk.analysis.settings import AUTO, decode_method_query, encode_method_query, with_supported_params


def set_baseline(method: Method) -> None:
    """Set the baseline for the open table. If its K equals the left panel's, it follows that K from now on."""
    choices = get_choices()
    left_n_clusters = choices.method.params.get("n_clusters")
    if left_n_clusters == AUTO:
        left_n_clusters = get_state().widgets.left_n_clusters
    if method.params.get("n_clusters") == left_n_clusters:
        method = method.drop_params("n_clusters")
    previous = _get_baseline()
    remembered_methods = record_previous_method(previous.remembered_methods, previous.method, method)
    update_choices(baseline=Baseline(method, choices.table.digest, remembered_methods))


def set_baseline_params(**params: Any) -> None:
    """Set those of `params` that the baseline's algorithm has."""
    set_baseline(with_supported_params(_get_baseline().method, **params))


def switch_baseline_algorithm(algorithm: str) -> None:
    """Select the baseline's algorithm, with the parameters that it last had in the right panel."""
    baseline = _get_baseline()
    method = restore_method(baseline.remembered_methods, baseline.method, algorithm)
    set_baseline(method if "n_clusters" in baseline.method.params else method.drop_params("n_clusters"))


def resolve_baseline(left_n_clusters: int) -> Method:
    """Return the baseline, given the left panel's fitted K, and add it to the URL."""
    state = get_state()
    state.widgets.left_n_clusters = left_n_clusters
    if query := state.pending.baseline_query:
        fallback = Method(select_default_baseline(state.choices.method).algorithm, {"n_clusters": left_n_clusters})
        set_baseline(decode_method_query(query, fallback, BASELINE_PREFIX))
        state.pending.baseline_query = {}
    method = _get_baseline().method
    method = Method(method.algorithm, {"n_clusters": left_n_clusters, **method.params})
    page_query = encode_method_query(method, BASELINE_PREFIX)
    get_state().request.page_query = page_query | ({HIGHLIGHT_KEY: "1"} if state.choices.is_highlighted else {})
    return method


def _get_baseline() -> Baseline:
    """Return the baseline for the open table. Its method has no `n_clusters` if it follows the left panel's."""
    choices = get_choices()
    if choices.baseline is None:
        return Baseline(select_default_baseline(choices.method), choices.table.digest)
    if choices.baseline.table_digest != choices.table.digest:  # Its parameters were chosen for other data.
        return Baseline(Method(choices.baseline.method.algorithm), choices.table.digest)
    return choices.baseline
