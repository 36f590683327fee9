"""The palette of every chart and export. The hues are from Paul Tol's color-blind-safe schemes."""

import numpy as np
from PIL.ImageColor import getrgb

HUES = ("#0077bb", "#ee7733", "#009988", "#ee3377", "#33bbee", "#ddaa33", "#aa4499", "#999933", "#cc3311", "#8877dd")
NEUTRAL = "#8a94a0"
"""Rows and cells without a cluster. It is visible on both themes."""
UNDECIDED = "#6f63d2"
"""Cells before assignment: their density, the core, and the roulette probabilities."""
ACCENT = "#2f8fdb"
THEME_TEXT = "#010203"
"""A sentinel that the browser replaces with the theme's text color."""
THEME_BACKGROUND = "#fdfeff"
"""A sentinel that the browser replaces with the theme's background color."""
SEQUENTIAL = "Viridis"
_RAMP_STOPS = ("#6a3d9f", "#3f63b0", "#26919b", "#3fb873", "#a5cb35", "#f0c419")
"""Close to Viridis, without its darkest and lightest ends, which would vanish on one of the two themes."""

# More than ten hues are indistinguishable, so they repeat, blended with (color, weight); charts number the centers.
_TINTS = (("#000000", 0.0), ("#000000", 0.3), ("#ffffff", 0.35), ("#000000", 0.15), ("#ffffff", 0.18))


def get_cluster_color(cluster: int) -> str:
    """Return the hex color of `cluster`, which does not depend on K. A negative `cluster` gives `NEUTRAL`."""
    if cluster < 0:
        return NEUTRAL
    cycle, hue_index = divmod(int(cluster), len(HUES))
    tint, weight = _TINTS[cycle % len(_TINTS)]
    channel_pairs = zip(getrgb(HUES[hue_index]), getrgb(tint), strict=True)
    return "#" + bytes(round(base + weight * (target - base)) for base, target in channel_pairs).hex()


def list_cluster_colors(n_clusters: int) -> list[str]:
    """List the colors of clusters 0 to ``n_clusters - 1``."""
    return [get_cluster_color(cluster) for cluster in range(n_clusters)]


def with_opacity(color: str, opacity: float = 0.35) -> str:
    """Return `color` as a translucent CSS color, which looks pale on both themes."""
    red, green, blue = getrgb(color)[:3]
    return f"rgba({red},{green},{blue},{opacity})"


def list_ramp_colors(count: int) -> list[str]:
    """Return `count` evenly spaced colors of the sequential scale, from low to high."""
    stops = np.array([getrgb(color) for color in _RAMP_STOPS])
    positions = np.linspace(0, len(stops) - 1, count)
    channels = [np.interp(positions, np.arange(len(stops)), values) for values in stops.T]
    return ["#" + color.tobytes().hex() for color in np.column_stack(channels).round().astype(np.uint8)]
