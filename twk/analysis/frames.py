"""Profiles, rules, scores, stability and K evidence of a fitted model, as data frames.

Each function takes a fitted estimator, or a fitted pipeline that ends in one, and rows in the form that its `predict`
takes. Columns are described in the units of those rows, before any step of a pipeline.
"""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array

from twk.algorithms.base import SteppedClusterer
from twk.algorithms.tkmeans import TKMeans
from twk.algorithms.validation import draw_seed
from twk.analysis.evaluation.resampling import MAX_DISSOLVED_JACCARD, RESAMPLE_COUNT, compute_cluster_stability
from twk.analysis.evaluation.scorecard import compute_scorecard
from twk.analysis.profiles.column_profiles import CategoricalProfile, ColumnProfile, NumericProfile, profile_columns
from twk.analysis.profiles.column_values import ColumnValues, NumericValues, read_prepared_columns
from twk.analysis.profiles.summary import summarize_clusters
from twk.errors import InputError
from twk.kernels.arrays import Ints
from twk.steps.regions import REGION_NAMES
from twk.tables import default_recipe, prepare
from twk.tables.pipeline import TablePreprocessor
from twk.tables.schema.table import build_table

_QUANTILE_COLUMNS = ("q05", "q25", "median", "q75", "q95")
_PROFILE_COLUMNS = ("column", "cluster", "separation", "effect_size", "mean", *_QUANTILE_COLUMNS, "category", "share")
_SCORE_COLUMNS = {
    "Share of rows": "share",
    "ARI": "ari",
    "Purity": "purity",
    "Matched accuracy": "matched_accuracy",
    "Silhouette": "silhouette",
    "Davies-Bouldin": "davies_bouldin",
    "Inertia": "inertia",
}


def evaluate_stability(model: Any, X: Any, *, n_resamples: int = RESAMPLE_COUNT, random_state: Any = 0) -> pd.DataFrame:
    """Measure how well each cluster is recovered when the model is refitted to random halves of the rows.

    Parameters
    ----------
    model : fitted estimator or pipeline
        It is not modified. Refits keep its K and its preprocessing.
    X : array-like or data frame of shape (n_samples, n_features)
    n_resamples : int, default=20
    random_state : int, RandomState, Generator or None, default=0

    Returns
    -------
    DataFrame
        One row per cluster, with its `size`, the mean `jaccard` index with its most similar refitted cluster,
        `jaccard_std`, and the fraction of resamples in which it `dissolved` to an index of 0.5 or less. A cluster is
        stable from 0.85, and unstable below 0.6.
    """
    if not isinstance(n_resamples, Integral) or n_resamples < 1:
        raise InputError(f"n_resamples must be a positive integer; got {n_resamples!r}.")
    estimator, features, labels, _ = _apply_model(model, X)
    stability = compute_cluster_stability(
        estimator,
        features,
        labels,
        estimator.n_clusters_,
        n_resamples=n_resamples,
        random_state=draw_seed(random_state),
    )
    columns = {
        "size": np.bincount(labels, minlength=estimator.n_clusters_),
        "jaccard": stability.means,
        "jaccard_std": stability.jaccards.std(axis=0).filled(np.nan),
        "dissolved": (stability.jaccards <= MAX_DISSOLVED_JACCARD).mean(axis=0).filled(np.nan),
    }
    return pd.DataFrame(columns).rename_axis("cluster")


def describe_clusters(model: Any, X: Any) -> pd.DataFrame:
    """Describe each cluster in a sentence and by a short rule.

    Parameters
    ----------
    model : fitted estimator or pipeline
    X : array-like or data frame of shape (n_samples, n_features)

    Returns
    -------
    DataFrame
        One row per cluster: `size`, `core`, `edge`, `outlier`, `description`, `rule`, `precision` and `recall`.
    """
    estimator, _, labels, regions = _apply_model(model, X)
    summary = summarize_clusters(_read_columns(model, X), labels, regions, estimator.n_clusters_)
    frame = pd.DataFrame(summary.region_counts, columns=list(REGION_NAMES)).rename_axis("cluster")
    frame.insert(0, "size", summary.region_counts.sum(axis=1))
    return frame.assign(
        description=summary.descriptions,
        rule=pd.Series([rule.text if rule else None for rule in summary.rules], dtype="str"),
        precision=[rule.precision if rule else np.nan for rule in summary.rules],
        recall=[rule.recall if rule else np.nan for rule in summary.rules],
    )


def profile_clusters(model: Any, X: Any) -> pd.DataFrame:
    """Tabulate each column by cluster, with the columns that separate the clusters best first.

    Parameters
    ----------
    model : fitted estimator or pipeline
    X : array-like or data frame of shape (n_samples, n_features)

    Returns
    -------
    DataFrame
        Indexed by `column` and `cluster`, with `separation` and `effect_size`. A numeric column has `mean`, `median`
        and the quantiles `q05`, `q25`, `q75` and `q95`. Any other has its most enriched `category` and that `share`.
    """
    records = [
        _build_profile_record(profile, cluster)
        for profile in compute_profiles(model, X)
        for cluster in range(len(profile.effect_sizes))
    ]
    return pd.DataFrame(records, columns=list(_PROFILE_COLUMNS)).set_index(["column", "cluster"])


def compute_profiles(model: Any, X: Any) -> list[ColumnProfile]:
    """Compute the profiles that `profile_clusters` tabulates."""
    estimator, _, labels, _ = _apply_model(model, X)
    return profile_columns(_read_columns(model, X), labels, estimator.n_clusters_)


def score_clusters(model: Any, X: Any, y: Any = None) -> pd.DataFrame:
    """Score the clustering of all rows, of the core rows, and of the others.

    Parameters
    ----------
    model : fitted estimator or pipeline
    X : array-like or data frame of shape (n_samples, n_features)
    y : array-like of shape (n_samples,), optional
        Known classes. Rows whose class is missing are left out of the scores against them.

    Returns
    -------
    DataFrame
        Indexed by "all" and, unless all rows are core, "core" and "edge". The columns are `share`, `silhouette`,
        `davies_bouldin` and `inertia`, and with `y` also `ari`, `purity` and `matched_accuracy`.
    """
    _, features, labels, regions = _apply_model(model, X)
    if y is not None and np.shape(y) != labels.shape:
        raise InputError(f"y must have shape (n_samples,) = {labels.shape}; got shape {np.shape(y)}.")
    true_labels = None if y is None else pd.factorize(np.asarray(y, dtype=object))[0]
    scorecard = compute_scorecard(_require_dense(features), labels, regions, true_labels)
    return pd.DataFrame(scorecard).T.rename(index=str.lower, columns=_SCORE_COLUMNS).rename_axis("rows")


def tabulate_k_evidence(model: Any, X: Any) -> pd.DataFrame:
    """Tabulate the evidence for each K, also for a model whose K was given.

    Parameters
    ----------
    model : fitted estimator or pipeline
    X : array-like or data frame of shape (n_samples, n_features)

    Returns
    -------
    DataFrame
        Indexed by `k`, with the Calinski-Harabasz `score`, the `separation`, `is_candidate`, `is_best` and `is_clear`.
        If no row has `is_clear`, the clusters are a segmentation and not natural groups.
    """
    estimator, features, _, _ = _apply_model(model, X)
    evidence = getattr(estimator, "k_evidence_", None)
    if evidence is None:
        estimator_type: Any = type(estimator) if estimator.card.chooses_k else TKMeans
        evidence = estimator_type("auto").fit_quietly(features).k_evidence_
    columns = {
        "score": evidence.scores,
        "separation": evidence.separations,
        "is_candidate": np.isin(evidence.ks, evidence.candidates),
        "is_best": evidence.ks == evidence.best,
        "is_clear": (evidence.ks == evidence.best) & evidence.clear,
    }
    return pd.DataFrame(columns, pd.Index(evidence.ks, name="k"))


class _AppliedModel(NamedTuple):
    estimator: SteppedClusterer
    features: Any
    labels: Ints
    regions: Ints


def _apply_model(model: Any, X: Any) -> _AppliedModel:
    estimator = model[-1] if isinstance(model, Pipeline) else model
    if not isinstance(estimator, SteppedClusterer):
        raise InputError(
            f"model must be a twk estimator, or a pipeline that ends in one; got a {type(estimator).__name__}."
        )
    features = model[:-1].transform(X) if isinstance(model, Pipeline) and len(model) > 1 else X
    labels, regions = estimator.decide(features)
    features = check_array(features, accept_sparse="csr", dtype=[np.float64, np.float32])
    return _AppliedModel(estimator, features, labels, regions.codes)


def _read_columns(model: Any, X: Any) -> list[ColumnValues]:
    if not hasattr(X, "columns"):
        columns = np.asarray(_require_dense(X), dtype=float).T
        return [NumericValues(f"x{index}", True, numbers) for index, numbers in enumerate(columns)]
    frame = X if isinstance(X, pd.DataFrame) else X.to_pandas()
    table = build_table(frame if any(isinstance(name, str) for name in frame.columns) else frame.add_prefix("x"))
    first_step = model[0] if isinstance(model, Pipeline) else model
    if isinstance(first_step, TablePreprocessor):
        return read_prepared_columns(prepare(table, first_step.recipe_))
    if isinstance(first_step, SteppedClusterer):
        return [NumericValues(column.name, True, table.get_numbers(column.name)) for column in table.columns]
    return read_prepared_columns(prepare(table, default_recipe(table)))


def _require_dense(X: Any) -> Any:
    if issparse(X):
        raise InputError("X must be dense for profiles and scores; got a sparse matrix.")
    return X


def _build_profile_record(profile: ColumnProfile, cluster: int) -> dict[str, Any]:
    record = {
        "column": profile.name,
        "cluster": cluster,
        "separation": profile.separation,
        "effect_size": profile.effect_sizes[cluster],
    }
    if isinstance(profile, CategoricalProfile):
        index = profile.enriched_indices[cluster]
        return record | {"category": profile.categories[index], "share": profile.fractions[cluster, index]}
    assert isinstance(profile, NumericProfile)
    quantiles = dict(zip(_QUANTILE_COLUMNS, profile.quantiles[cluster], strict=True))
    return record | quantiles | {"mean": profile.means[cluster]}
