"""The variation of a method's result across random seeds.

A seed sets both `random_state` and the row order, so a method without `random_state` is tested too.
"""

import time
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from twk.analysis.evaluation.evaluation_sample import ProgressCallback, draw_evaluation_sample
from twk.analysis.evaluation.resampling import scale_density
from twk.analysis.evaluation.scores import MAX_SILHOUETTE_ROWS, compute_ari, compute_silhouette_from_distances
from twk.analysis.run import Method, Run
from twk.kernels.arrays import Floats
from twk.kernels.cancellation import raise_if_cancelled

SEED_COUNT = 10
MAX_FIT_ROWS = 10_000
SINGLE_START_ALGORITHM = "kmeans"
"""K-means from one random initialization, whose instability motivates the paper."""


@dataclass(frozen=True, eq=False)
class SeedStability:
    """The results of one method across seeds.

    Attributes
    ----------
    score_name : {"ARI", "Silhouette"}
    scores : ndarray of shape (n_seeds,)
    mean_ari : float
        The mean ARI between the clusterings of two seeds.
    median_seconds : float
        The median time of a fit.
    """

    score_name: str
    scores: Floats
    mean_ari: float
    median_seconds: float


def evaluate_seed_stability(reference: Run, method: Method, progress: ProgressCallback) -> SeedStability:
    """Fit `method` with `SEED_COUNT` seeds, on at most about `MAX_FIT_ROWS` rows.

    Parameters
    ----------
    reference : Run
        Supplies the data. Samples are stratified by its clusters.
    method : Method
    progress : ProgressCallback

    Returns
    -------
    SeedStability
        Scored by ARI if there are true labels, and otherwise by silhouette.
    """
    X = draw_evaluation_sample(reference, MAX_FIT_ROWS).X
    sample = draw_evaluation_sample(reference, MAX_SILHOUETTE_ROWS)
    model = scale_density(method.build_estimator(), len(X) / len(reference.prepared.X))

    labelings = []
    fit_seconds = []
    for seed in range(SEED_COUNT):
        raise_if_cancelled()
        progress(seed / SEED_COUNT)
        if "random_state" in model.get_params():
            model.set_params(random_state=seed)
        shuffled = np.random.default_rng(seed).permutation(X)
        start_time = time.perf_counter()
        model.fit_quietly(shuffled)
        fit_seconds.append(time.perf_counter() - start_time)
        labelings.append(model.rule_.decide(sample.X)[0])

    if sample.true_labels is None:
        score_name = "Silhouette"
        scores = [compute_silhouette_from_distances([sample.distances], labels, sample.weights) for labels in labelings]
    else:
        score_name = "ARI"
        scores = [compute_ari(sample.true_labels, labels, sample.weights) for labels in labelings]
    mean_ari = np.mean([compute_ari(first, second, sample.weights) for first, second in combinations(labelings, 2)])
    return SeedStability(score_name, np.array(scores), float(mean_ari), float(np.median(fit_seconds)))
