"""The parameter values that an algorithm selects itself, and the reasons. None depends on the true labels."""

import numpy as np

from twk.algorithms.card import AUTO
from twk.algorithms.tkmeans import TKMeans
from twk.analysis.run import Method, Run, get_or_build_grid
from twk.analysis.tuning.trials import TrialRunner
from twk.formatting import format_count
from twk.stages.grid.grid import AdaptiveGrid, Grid, PublishedGrid
from twk.stages.grid.k_evidence import KEvidence
from twk.stages.grid.noise_threshold import compute_noise_threshold
from twk.stages.selection.n_clusters import get_k_evidence


def compute_k_evidence(run: Run) -> KEvidence:
    """Return the scores from which ``TKMeans(n_clusters="auto")`` selects K for the data of `run`."""
    model = run.model
    if type(model) is TKMeans and model.settings == "default" and model.k_evidence_ is not None:
        return model.k_evidence_
    return get_k_evidence(get_or_build_grid(run.prepared, Method("tkmeans", {"n_clusters": AUTO}))[0])


def explain_defaults(runner: TrialRunner) -> str:
    """Explain `runner.default_settings` in one sentence."""
    defaults = runner.default_settings
    if not runner.uses_grid:
        values = " and ".join(f"{name} {value:g}" for name, value in defaults.items())
        return f"The defaults are {values}; they are fixed, not chosen from the data."
    grid: Grid = runner.base_run.model.grid_
    text = _explain_grid_size(grid)
    if "density" in defaults:
        text += f", and density {defaults['density']:,} {_explain_density(grid, defaults['density'])}"
    if grid.note:
        text += f" ({grid.note})"
    return f"Automatic choice: {text}."


def _explain_grid_size(grid: Grid) -> str:
    if isinstance(grid, PublishedGrid):
        return f"the paper's grid has {grid.size:,} parts a side, the square root of the number of rows"
    typical_count = round(float(np.average(grid.counts, weights=grid.counts)))
    return f"grid size {grid.size:,} puts about {format_count(typical_count, 'row')} in a typical row's cell"


def _explain_density(grid: Grid, density: int) -> str:
    if density != grid.default_density:
        return "is the highest that leaves K core cells"
    if not isinstance(grid, AdaptiveGrid):
        return "is the one that the paper uses most"
    if density == 1:
        return "sets no cell aside for holding few rows"
    if compute_noise_threshold(grid) >= density:
        return "is the lowest that the background noise is unlikely to reach"
    return "sets aside only the faintest cells"
