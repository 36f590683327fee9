"""Selection of `n_clusters` for clusters of any shape, from the gap between successive cuts of the spanning trees."""

from dataclasses import replace

import numpy as np

from twk.kernels.arrays import Bools, Floats
from twk.stages.graph.candidates import build_mst_partition
from twk.stages.graph.categorical_split import find_categorical_features
from twk.stages.graph.cell_graph import CellGraph
from twk.stages.graph.cut_valleys import score_cut_valley
from twk.stages.graph.partition_selection import ModelSelection
from twk.stages.grid.grid import Grid
from twk.stages.grid.k_evidence import MAX_CANDIDATE_COUNT, KEvidence

_MIN_K = 2
_MAX_K = 16
_MIN_VERTICES_PER_CLUSTER = 4
_CUT_SMOOTHING = 0.003
"""The cut, in vertices, that is added to every cluster's. It bounds the gap after a cut of zero."""
_PERSISTENCE_WEIGHT = 0.3
_MIN_PERSISTENCE = 1e-3
_REFERENCE_K = 3
_GAP_EXPONENT = 0.3
"""Chance gaps shrink as K grows, so a gap is multiplied by (K / `_REFERENCE_K`) to this power."""
_SIGNIFICANT_GAP = 2.3
_WEAK_GAP = 1.5
_MIN_VALLEY_Z_SCORE = 3.0
_MIN_TESTED_ROWS = 7
"""Beside a smaller cluster, even an empty valley cannot reach `_MIN_VALLEY_Z_SCORE`."""
_MAX_CONDUCTANCE = 0.02
"""A gap counts only if no cluster has more than this fraction of its affinity to other clusters."""


def select_graph_k(grid: Grid, evidence: KEvidence, selection: ModelSelection) -> KEvidence:
    """Revise a choice of K that was made with centers.

    Parameters
    ----------
    grid : Grid
    evidence : KEvidence
        The choice by centers.
    selection : ModelSelection
        The partitions at ``evidence.best``.

    Returns
    -------
    KEvidence
        Its `best` is the largest K with a significant gap, or the choice by centers if that is larger, clear and
        convex. Without either, it is the K of the largest gap, unless that is weak and the data is convex.
    """
    gaps, is_valid = _compute_cut_gaps(grid, selection.cell_graph)
    if not len(gaps):
        return evidence
    ks = np.arange(len(gaps)) + _MIN_K
    is_wide = is_valid & (gaps > _SIGNIFICANT_GAP)
    significant_ks = _select_significant_ks(
        selection.cell_graph, dict(zip(ks[is_wide].tolist(), gaps[is_wide], strict=True))
    )
    widest = int(gaps.argmax())
    if evidence.clear and selection.is_convex:
        best = max([evidence.best, *significant_ks])
    elif significant_ks:
        best = significant_ks[-1]
    elif not selection.is_convex or (is_valid[widest] and gaps[widest] > _WEAK_GAP):
        best = int(ks[widest])
    else:
        best = evidence.best
    candidates = tuple(dict.fromkeys([best, *reversed(ks[is_wide].tolist()), *evidence.candidates]))
    is_clear = evidence.clear or bool(significant_ks)
    return replace(evidence, best=best, clear=is_clear, candidates=candidates[:MAX_CANDIDATE_COUNT])


def _select_significant_ks(cell_graph: CellGraph, gaps_by_k: dict[int, float]) -> list[int]:
    """Retain each K whose gap is the widest so far, or whose additional cuts all lie in density valleys.

    A thin band is cut almost for free at its widest random spacing, so a second, narrower gap can arise by chance.
    On one axis all data is such a band, so every gap needs the valleys.
    """
    is_line = cell_graph.graph.points.shape[1] == 1
    significant_ks: list[int] = []
    for k, gap in gaps_by_k.items():
        is_widest = all(gap >= gaps_by_k[smaller_k] for smaller_k in significant_ks)
        if (is_widest and not is_line) or _has_valleys_at_added_cuts(cell_graph, max(significant_ks, default=1), k):
            significant_ks.append(k)
    return significant_ks


def _has_valleys_at_added_cuts(cell_graph: CellGraph, coarse_k: int, k: int) -> bool:
    coarse_labels = build_mst_partition(cell_graph, coarse_k).labels
    partition = build_mst_partition(cell_graph, k)
    is_testable = np.bincount(partition.labels, cell_graph.graph.weights)[partition.labels] >= _MIN_TESTED_ROWS
    cut_edges = zip(partition.tree.sources[partition.cuts], partition.tree.targets[partition.cuts], strict=True)
    return all(
        score_cut_valley(cell_graph.graph, partition.labels, (source, target)) > _MIN_VALLEY_Z_SCORE
        for source, target in cut_edges
        if coarse_labels[source] == coarse_labels[target] and is_testable[source] and is_testable[target]
    )


def _compute_cut_gaps(grid: Grid, cell_graph: CellGraph) -> tuple[Floats, Bools]:
    """Score each K, from 2, by how much worse the next cut is. Also return whether its own cuts are clean.

    A gap is the log ratio of the worst cluster's conductance at K + 1 to that at K, plus a fraction of the log ratio
    of the persistences of the last cut and the next in each tree.
    """
    graph = cell_graph.graph
    max_k = min(_MAX_K, len(graph.weights) // _MIN_VERTICES_PER_CLUSTER)
    if max_k < _MIN_K:
        return np.empty(0), np.empty(0, np.bool_)
    categories = grid.means[:, find_categorical_features(grid)][cell_graph.vertex_cells]
    smoothing = _CUT_SMOOTHING * graph.weights.mean()
    ks = np.arange(_MIN_K, max_k + 2)
    conductances = np.empty(len(ks))
    is_categorical = np.empty(len(ks), np.bool_)
    for index, k in enumerate(ks.tolist()):
        partition = build_mst_partition(cell_graph, k)
        cuts, volumes = graph.compute_cuts(partition.labels, k)
        conductances[index] = (cuts / volumes + _CUT_SMOOTHING / np.bincount(partition.labels)).max()
        tree = partition.tree
        differences = categories[tree.sources[partition.cuts]] - categories[tree.targets[partition.cuts]]
        is_categorical[index] = (np.abs(differences) > grid.cell_width / 2).any()

    gaps = np.diff(np.log(conductances))
    for tree in cell_graph.trees:
        persistences = np.maximum(-np.sort(-tree.persistences)[:max_k], _MIN_PERSISTENCE)
        gaps -= _PERSISTENCE_WEIGHT * np.diff(np.log(persistences + smoothing))
    is_valid = (conductances < _MAX_CONDUCTANCE) & ~is_categorical
    return gaps * (ks[:-1] / _REFERENCE_K) ** _GAP_EXPONENT, is_valid[:-1]
