"""The Results page: inspect, name and export the clusters."""

from pages.components.tabs import render_tabs
from pages.sections.results import clusters, details, outputs, pinned
from pages.state.results import get_current_run

TAB_RENDERERS = {
    "Clusters": clusters.render_clusters_tab,
    "Profiles": details.render_profiles_tab,
    "Typical rows": details.render_rows_tab,
    "Scores": details.render_scores_tab,
    "Pin and compare": pinned.render_pinned_tab,
    "Export": outputs.render_export_tab,
    "Label new rows": outputs.render_new_rows_tab,
}

run = get_current_run()
for title, tab in render_tabs(list(TAB_RENDERERS), "results-tab").items():
    if tab.open:
        with tab:
            TAB_RENDERERS[title](run)
