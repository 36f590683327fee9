"""The base class of every estimator: validation, an atomic `fit` that consumes the steps, and prediction."""

import warnings
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from twk.algorithms.card import Card, Parameter, format_value, is_auto
from twk.algorithms.validation import check_matrix_values, convert_init, convert_sample_weight, draw_seed
from twk.errors import InputError
from twk.kernels.arrays import Floats, Ints
from twk.kernels.distances import compute_squared_distances
from twk.sources.stream import Stream
from twk.stages.confidence import RowAssignment, assign_rows, predict_proba
from twk.stages.rows.matrix import Matrix, compute_inertia, map_dense_batches
from twk.steps.regions import Regions
from twk.steps.step import Rule, Stage, Step

_N_CLUSTERS = Parameter("n_clusters", "Clusters (K)", "How many clusters to find.", bounds=(1, 2**31 - 1))
"""The upper bound is that of a label, which is an int32."""
_FLOAT_DTYPES = (np.float64, np.float32)


class SteppedClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """Base class of the estimators. `fit` consumes a generator of steps, whose last step is the result.

    A call that raises leaves the estimator unchanged.

    Attributes
    ----------
    card : Card
        The metadata of the class, including the valid values of its parameters.
    rule_type : type
        The dataclass of `rule_`, into which a saved model is loaded.
    """

    card: ClassVar[Card]
    rule_type: ClassVar[type]

    n_clusters: Any
    keep_steps: bool

    cluster_centers_: Floats
    labels_: Ints
    regions_: Regions
    inertia_: float
    n_clusters_: int
    n_iter_: int
    n_features_in_: int
    steps_: list[Step]
    rule_: Rule

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of `X`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Finite numbers, with at least `n_clusters` distinct rows.
        y : object, default=None
            Ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative. A whole number has the effect of that many copies of the row.

        Returns
        -------
        self

        Raises
        ------
        InputError
            If a parameter or `X` is invalid.

        Warns
        -----
        ConvergenceWarning
            If the run ends at `max_iter`.
        """
        return self._fit_atomically(X, sample_weight, is_quiet=False)

    def fit_quietly(self, X: Any, sample_weight: Any = None, **fit_params: Any) -> Self:
        """Do what `fit` does without its warnings, for a caller that reports `converged_` and `density_` itself.

        Unlike `warnings.catch_warnings`, this is thread-safe.
        """
        return self._fit_atomically(X, sample_weight, is_quiet=True, **fit_params)

    def predict(self, X: Any) -> Ints:
        """Assign each row to a cluster.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
            On the rows of the fit, it equals `labels_`.

        Raises
        ------
        InputError
            If `X` is not finite, or its columns differ from those of the fit.
        """
        return self.decide(X)[0]

    def decide(self, X: Any) -> tuple[Ints, Regions]:
        """Assign each row to a cluster and a region.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        labels : ndarray of shape (n_samples,)
        regions : Regions

        Raises
        ------
        InputError
            If `X` is not finite, or its columns differ from those of the fit.
        """
        check_is_fitted(self, "rule_")
        labels, regions = self._apply_rule(X)
        return labels, Regions(regions)

    def predict_proba(self, X: Any) -> Floats:
        """Compute each row's probability of belonging to each cluster.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense. `assign_rows` gives the confidence of sparse rows.

        Returns
        -------
        ndarray of shape (n_samples, n_clusters)
            Each row sums to 1, and its largest entry is its label.
        """
        check_is_fitted(self, "rule_")
        X = self._validate_new_rows(X)
        # scikit-learn's estimator checks allow `predict_proba` on sparse input only to a classifier.
        if not isinstance(X, np.ndarray):
            raise InputError("X must be dense for predict_proba; got a sparse matrix, which assign_rows accepts.")
        return predict_proba(self.rule_, X)

    def assign_rows(self, X: Any) -> RowAssignment:
        """Assign each row to a cluster and a region, with its confidence, second cluster and region reason.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        RowAssignment
        """
        check_is_fitted(self, "rule_")
        return RowAssignment(*map_dense_batches(partial(assign_rows, self.rule_), self._validate_new_rows(X)))

    def transform(self, X: Any) -> Floats:
        """Compute the Euclidean distance from each row to each center.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_clusters)
            float32 if `X` is, else float64.
        """
        check_is_fitted(self, "rule_")

        def measure_batch(batch: Floats) -> tuple[Floats]:
            distances = np.sqrt(compute_squared_distances(self.cluster_centers_, batch).T, order="C")
            return (distances.astype(batch.dtype, copy=False),)

        return map_dense_batches(measure_batch, self._validate_new_rows(X))[0]

    def score(self, X: Any, y: object = None, sample_weight: Any = None) -> float:
        """Compute the negative inertia of `X`, so that higher is better.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : object, default=None
            Ignored.
        sample_weight : array-like of shape (n_samples,), default=None

        Returns
        -------
        float
            Minus the weighted sum of squared distances from each row to the center of its predicted cluster.
        """
        check_is_fitted(self, "rule_")
        X = self._validate_new_rows(X)
        weights = convert_sample_weight(sample_weight, X.shape[0])
        labels, _ = map_dense_batches(self.rule_.decide, X)
        return -compute_inertia(X, self.cluster_centers_, labels, weights)

    def restore_fit(self, rule: Rule, n_features: int) -> Self:
        """Set the fitted attributes that new rows need from a saved `rule`, and return the estimator."""
        self.rule_ = rule
        self.cluster_centers_ = rule.centers
        self.n_clusters_ = rule.n_clusters
        self.n_features_in_ = n_features
        return self

    def check_settings(self) -> None:
        """Validate the parameters, as far as is possible without data.

        Raises
        ------
        InputError
            For the first invalid parameter.
        """
        self._validate_settings()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        """The number of columns of `transform`, for `get_feature_names_out`."""
        return self.n_clusters_

    def _fit_rows(self, X: Any, sample_weight: Any) -> None:
        """Set the fitted attributes of this working copy."""
        raise NotImplementedError

    def _list_warnings(self) -> list[Warning]:
        """Return the warnings about the fit that has just ended."""
        return []

    def _validate_settings(self) -> dict[str, Any]:
        """Return `n_clusters` and the card's parameters, validated and converted to built-in types."""
        if is_auto(self.n_clusters) and not self.card.chooses_k:
            raise InputError(
                f"n_clusters must be an integer, because {self.card.label} cannot choose K itself; got 'auto'."
            )
        if not isinstance(self.keep_steps, bool | np.bool_):
            raise InputError(f"keep_steps must be True or False; got {format_value(self.keep_steps)}.")
        convert_init(getattr(self, "init", None))
        parameters = (replace(_N_CLUSTERS, automatic=self.card.chooses_k), *self.card.parameters)
        return {parameter.name: parameter.validate_value(getattr(self, parameter.name)) for parameter in parameters}

    def _create_working_copy(self) -> Self:
        """Return a shallow copy with valid parameters. Their types are built-in, so they cannot overflow."""
        self.check_settings()
        estimator = copy(self)
        estimator.__dict__.update(self._validate_settings())
        if "random_state" in vars(self):
            estimator.__dict__["random_state"] = draw_seed(estimator.__dict__["random_state"])
        return estimator

    def _fit_atomically(self, X: Any, sample_weight: Any, is_quiet: bool, **fit_params: Any) -> Self:
        """Fit a working copy, and adopt its fitted attributes in one assignment unless that raises."""
        estimator = self._create_working_copy()
        estimator._fit_rows(X, sample_weight, **fit_params)
        for warning in [] if is_quiet else estimator._list_warnings():
            warnings.warn(warning, stacklevel=3)
        self.__dict__ = vars(estimator) | self.get_params(deep=False)
        return self

    def _apply_rule(self, X: Any) -> tuple[Ints, Ints]:
        return map_dense_batches(self.rule_.decide, self._validate_new_rows(X))

    def _validate_new_rows(self, X: Any) -> Matrix:
        rows = self._validate_array(X, reset=False)
        check_matrix_values(rows)
        return rows

    def _validate_array(self, X: Any, reset: bool) -> Matrix:
        """Convert `X` to a float matrix. Record its columns if `reset`, else compare them with those recorded."""
        if isinstance(X, Stream):
            raise InputError(f"X must be in memory for {type(self).__name__}; got a Stream.")
        is_float_matrix = type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype in _FLOAT_DTYPES
        try:
            matrix = validate_data(
                self,
                X,
                reset=reset,
                skip_check_array=is_float_matrix,
                accept_sparse="csr",
                dtype=_FLOAT_DTYPES,
                ensure_all_finite=False,
            )
        except (ValueError, OverflowError) as error:
            raise InputError(str(error)) from error
        return matrix if isinstance(matrix, np.ndarray) else csr_array(matrix)

    def _validate_init(self, n_clusters: int, n_features: int) -> Floats | None:
        """Return the initial centers of `init`, or None if the estimator has none."""
        centers = convert_init(getattr(self, "init", None))
        if centers is not None and centers.shape != (n_clusters, n_features):
            raise InputError(
                f"init must be a finite array of shape (n_clusters, n_features) = ({n_clusters}, {n_features}); "
                f"got shape {centers.shape}."
            )
        return centers

    def _consume_steps(self, steps: Iterator[Step]) -> Step:
        """Run `steps`, set the fitted attributes that are not per row, and return the last step."""
        self.steps_ = []
        self.n_iter_ = 0
        for step in steps:
            if step.iteration_count:
                self.n_iter_ = step.iteration_count
            elif step.stage is Stage.ITERATE:
                self.n_iter_ += 1
            if self.keep_steps:
                self.steps_.append(step)
        assert step.rule is not None and step.centres is not None
        self.rule_ = step.rule
        self.cluster_centers_ = step.centres
        self.n_clusters_ = len(step.centres)
        return step
