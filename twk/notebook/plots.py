"""Plotly figures of a fitted model."""

from collections.abc import Sequence
from typing import Any

from twk.analysis.fitted_run import build_fitted_run
from twk.analysis.frames import compute_profiles
from twk.analysis.profiles.cluster_names import get_cluster_titles
from twk.analysis.projection import project_rows
from twk.errors import InputError
from twk.figures.standalone import Figure, plot_standalone_profiles, plot_standalone_rows


def plot_clusters(model: Any, X: Any, *, names: Sequence[str] = ()) -> Figure:
    """Plot the rows by cluster. Core rows are solid, edge rows hollow, and outliers crosses.

    Parameters
    ----------
    model : fitted estimator, or pipeline that ends in one
    X : array-like or data frame of shape (n_samples, n_features)
        With more than two features, it is drawn on its principal components.
    names : sequence of str, default=()
        One name for each cluster, or none.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    run = build_fitted_run(model, X).run
    titles = _resolve_titles(names, run.model.n_clusters_)
    view = project_rows(run.prepared)
    return plot_standalone_rows(view, run.model.labels_, run.regions, run.model.cluster_centers_, titles)


def plot_profiles(model: Any, X: Any, *, names: Sequence[str] = (), max_columns: int = 20) -> Figure:
    """Plot each column's median or most enriched category in each cluster, as a heatmap.

    Parameters
    ----------
    model : fitted estimator, or pipeline that ends in one
    X : array-like or data frame of shape (n_samples, n_features)
    names : sequence of str, default=()
        One name for each cluster, or none.
    max_columns : int, default=20
        The columns that separate the clusters best are shown.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    if type(max_columns) is not int or max_columns < 1:
        raise InputError(f"max_columns must be a positive integer; got {max_columns!r}.")
    profiles = compute_profiles(model, X)[:max_columns]
    if not profiles:
        raise InputError("X has no column that varies, so there is no profile to plot.")
    return plot_standalone_profiles(profiles, _resolve_titles(names, len(profiles[0].effect_sizes)))


def _resolve_titles(names: Sequence[str], n_clusters: int) -> Sequence[str]:
    if isinstance(names, str) or len(names) not in (0, n_clusters):
        raise InputError(f"names must be a sequence of one name for each of {n_clusters} clusters; got {names!r}.")
    return get_cluster_titles(tuple(names), n_clusters)
