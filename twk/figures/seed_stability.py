"""A strip plot of each method's score under each seed."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from twk.analysis.comparison.seed_stability import SeedStability
from twk.figures.palette import ACCENT, NEUTRAL, THEME_TEXT, with_opacity
from twk.figures.text import escape_plotly_text

_STRIP_HALF_HEIGHT = 0.45
_MAX_SEED_OFFSET = 0.33
_PADDING_FRACTION = 0.06
_MIN_PADDING = 0.02


def plot_seed_stability(stabilities: Mapping[str, SeedStability]) -> dict[str, Any]:
    """Plot one strip per method, from the top down. Seeds are offset vertically, so equal scores do not overlap.

    Parameters
    ----------
    stabilities : mapping of str to SeedStability
        Keyed by method name. It is not empty, and all values use the same score.

    Returns
    -------
    dict
        A plotly figure.
    """
    score_name = next(iter(stabilities.values())).score_name
    traces = []
    tick_labels = []
    for index, (name, stability) in enumerate(stabilities.items()):
        seed_count = len(stability.scores)
        trace = {
            "x": stability.scores,
            "y": index + np.linspace(-_MAX_SEED_OFFSET, _MAX_SEED_OFFSET, seed_count),
            "customdata": np.arange(seed_count),
            "mode": "markers",
            "marker": {"color": with_opacity(ACCENT, 0.75), "size": 8, "line": {"color": THEME_TEXT, "width": 0.5}},
            "hovertemplate": f"Seed %{{customdata}}: {score_name} %{{x:.3f}}<extra></extra>",
        }
        traces.append(trace)
        tick_labels.append(f"<b>{escape_plotly_text(name)}</b><br>seeds agree: {stability.mean_ari:.2f}")
    scores = np.concatenate([stability.scores for stability in stabilities.values()])
    low = np.nanmin(scores, initial=1)
    high = np.nanmax(scores, initial=-1)
    padding = max(_PADDING_FRACTION * (high - low), _MIN_PADDING)
    return {
        "data": traces,
        "layout": {
            "xaxis": {"title": {"text": f"{score_name} (higher is better)"}, "range": [low - padding, high + padding]},
            "yaxis": {
                "tickvals": list(range(len(traces))),
                "ticktext": tick_labels,
                "range": [len(traces) - 0.5, -0.5],
                "fixedrange": True,
                "showgrid": False,
                "ticklabelstandoff": 8,
            },
            "shapes": [_build_strip_background(index) for index in range(len(traces))],
            "margin": {"t": 4},
            "showlegend": False,
            "uirevision": str([low, high]),
        },
    }


def _build_strip_background(index: int) -> dict[str, Any]:
    return {
        "type": "rect",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "y0": index - _STRIP_HALF_HEIGHT,
        "y1": index + _STRIP_HALF_HEIGHT,
        "fillcolor": with_opacity(NEUTRAL, 0.12),
        "line": {"width": 0},
    }
