"""HTML fragments for a cluster's number, size and description, shared by the app and the report."""

import math
from html import escape

from twk.analysis.evaluation.resampling import format_stability, grade_stability
from twk.analysis.profiles.summary import RunSummary
from twk.figures import palette
from twk.formatting import format_percent

STYLE = """
.twk-badge { display: grid; place-items: center; flex: none; width: 28px; height: 28px; box-sizing: border-box;
  border: 3px solid; border-radius: 50%; font-size: 13px; }
.twk-size { font-size: 13px; line-height: 1.3; white-space: nowrap; }
.twk-size span { opacity: 0.75; }
.twk-bar { display: flex; height: 7px; margin-top: 2px; }
.twk-about { font-size: 14px; line-height: 1.35; overflow-wrap: anywhere; }
.twk-about span { opacity: 0.75; }
.twk-about b { font-weight: 600; }
.twk-about i { display: inline-block; width: 9px; height: 9px; margin-right: 4px; border-radius: 2px; }
.twk-stable { background: #2a9d6f; }
.twk-uncertain { background: #e0a020; }
.twk-unstable { background: #e0523c; }
"""


def render_badge_html(cluster: int) -> str:
    """Render the cluster's number in a ring, matching its center marker in plots."""
    return f'<div class="twk-badge" style="border-color: {palette.get_cluster_color(cluster)}">{cluster}</div>'


def render_size_html(summary: RunSummary, cluster: int) -> str:
    """Render the cluster's size, with a stacked bar: solid for core rows, pale for edge rows, gray for outliers."""
    color = palette.get_cluster_color(cluster)
    region_colors = (color, palette.with_opacity(color), palette.NEUTRAL)
    max_size = summary.region_counts.sum(axis=1).max()
    segments = "".join(
        f'<i style="width: {format_percent(row_count / max_size, decimals=2, clamp=False)}; '
        f'min-width: 2px; background: {region_color}"></i>'
        for row_count, region_color in zip(summary.region_counts[cluster], region_colors, strict=True)
        if row_count
    )
    return (
        f'<div class="twk-size"><b>{summary.format_size(cluster)}</b><br><span>{summary.format_regions(cluster)}</span>'
        f'<div class="twk-bar">{segments}</div></div>'
    )


def render_description_html(summary: RunSummary, cluster: int, jaccard: float = math.nan) -> str:
    """Render the cluster's description, rule and distinctive words, escaped, and its stability if that is known."""
    lines = [escape(summary.descriptions[cluster])]
    if rule := summary.rules[cluster]:
        accuracy = f"precision {format_percent(rule.precision)}, recall {format_percent(rule.recall)}"
        lines.append(f'<span>Rule:</span> <b class="twk-rule">{escape(rule.text)}</b> <span>({accuracy})</span>')
    if summary.texts and (texts := summary.texts[cluster]).words:
        lines.append(f"<span>Words in {escape(texts.column)}:</span> {escape(', '.join(texts.words))}")
    if not math.isnan(jaccard):
        dot = f'<i class="twk-{grade_stability(jaccard)}"></i>'
        lines.append(f"<span>Stability:</span> {dot}{format_stability(jaccard)}")
    return f'<div class="twk-about">{"<br>".join(lines)}</div>'
