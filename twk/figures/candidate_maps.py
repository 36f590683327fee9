"""Small maps of candidate partitions."""

from base64 import b64encode

import numpy as np

from twk.analysis.projection import ProjectedView
from twk.figures.palette import get_cluster_color
from twk.kernels.arrays import Ints
from twk.stages.rows.stratified_sampling import sample_stratified_indices

_MAX_DRAWN_ROWS = 1_200
_WIDTH = 240
_HEIGHT = 150
_DOT_COVERAGE = 0.5
"""The dots' total area, as a fraction of the image's."""
_MAX_DOT_DIAMETER = 8


def render_candidate_map(view: ProjectedView, labels: Ints) -> str:
    """Render a sample of the rows of a 2-D `view`, colored by `labels`, as an SVG data URL."""
    indices = sample_stratified_indices(labels, _MAX_DRAWN_ROWS)
    low, high = view.bounds
    scale = min((_WIDTH, _HEIGHT) / (high - low))
    pixels = (view.points[indices] - (low + high) / 2) * (scale, -scale) + (_WIDTH / 2, _HEIGHT / 2)
    paths = []
    for cluster in np.unique(labels[indices]):
        dots = "".join(f"M{x:.0f} {y:.0f}h0" for x, y in pixels[labels[indices] == cluster])
        paths.append(f'<path stroke="{get_cluster_color(cluster)}" d="{dots}"/>')
    diameter = min(np.sqrt(_DOT_COVERAGE * _WIDTH * _HEIGHT / len(indices)), _MAX_DOT_DIAMETER)
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" stroke-linecap="round" '
        f'stroke-width="{diameter:.1f}">{"".join(paths)}</svg>'
    )
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
