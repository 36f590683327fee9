"""Detect TK-means results that graph clustering would clearly improve."""

from twk.algorithms.shape import ShapeTKMeans
from twk.algorithms.tkmeans import TKMeans
from twk.analysis.run import Run, get_default_grid
from twk.stages.graph.candidates import compute_disagreement

_MAX_CUT_RATIO = 1 / 4
"""The graph partition's normalized cut must be at most this fraction of that of TK-means."""
_MIN_DISAGREEMENT = 0.05
"""The graph partition must reassign at least this fraction of the rows."""


def shape_advice(run: Run) -> str | None:
    """Recommend `ShapeTKMeans` if it finds a much smaller normalized cut. True labels are not used.

    Parameters
    ----------
    run : Run

    Returns
    -------
    str or None
        The recommendation, or None if there is none or the model is not a `TKMeans`.
    """
    model = run.model
    if not isinstance(model, TKMeans) or model.n_clusters_ < 2 or model.n_features_in_ < 2:
        return None
    n_clusters = model.n_clusters_
    grid = get_default_grid(run.prepared, "shape", n_clusters)
    selection = ShapeTKMeans(n_clusters).select_partition(grid)
    if selection is None or selection.selected is selection.center_partition:
        return None

    run_labels = model.rule_.decide(grid.means[selection.cell_graph.vertex_cells])[0]
    run_cut = selection.cell_graph.graph.compute_normalized_cut(run_labels, n_clusters)
    disagreement = compute_disagreement(selection.cell_graph.graph.weights, run_labels, selection.selected.labels)
    # Poor TK-means parameters are no evidence of non-convex clusters, so the default centers must lose as clearly.
    baseline_cut = min(run_cut, selection.center_partition.normalized_cut)
    if selection.selected.normalized_cut > _MAX_CUT_RATIO * baseline_cut or disagreement < _MIN_DISAGREEMENT:
        return None
    return (
        f"TK-means cuts through dense ground here. Following the shapes would regroup {disagreement:.0%} of the rows."
    )
