"""The app's entry point: navigation, routes and middleware. Start it with `twk` or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import Route

from pages.components.chart import ROUTES, render_chart
from pages.components.tab_storage import request_tab_report
from pages.components.text import show_error
from pages.server import middleware, startup, streamlit_internals

# These take seconds to import, so the server starts without them. Use them only after `wait_for_imports`.
lazy from pages.components.page_frame import render_page
lazy from pages.state.results import precompile_default_sample

PAGE_TITLES = ("Data", "Steps", "Tuning", "Compare", "Results", "Paper")
PRELOADED_MODULES = ("pages.components.page_frame",)
SIDEBAR_WIDTH = 270
STYLE = """<style>
[data-testid=stMainBlockContainer] { padding-inline: min(2rem, 3vw); }
.st-key-unseen, [data-testid=stLayoutWrapper]:has(> .st-key-unseen) { position: absolute; width: 0; }
[data-testid=stSidebarHeader] { height: 2rem; margin-bottom: 0; }
[data-testid=stSidebarUserContent] { padding-bottom: 1rem; }
[data-testid=stSidebar] [data-testid=stVerticalBlock] { gap: 0.7rem; }
.st-key-advice, [class*=st-key-line-] { padding: 0.3rem 0.8rem; border-radius: 0.5rem; background: #2f8fdb22; }
:is(.st-key-advice, [class*=st-key-line-]) > :first-child { flex: 1 1 260px; }
/* The dark theme's primary color suits text on the background, but not white text on it. */
[data-testid=stBaseButton-primary]:enabled:not(.st-key-gallery *, .st-key-candidates *) {
  background-color: #0b6fb8;
  &:hover { background-color: #095a96; }
}
.st-key-history { position: fixed; top: 0.6rem; right: 0.75rem; width: auto; z-index: 999990; }
.st-key-history button { width: 2.2rem; }
.st-key-history [data-testid=stMarkdownContainer] { position: absolute; clip-path: inset(50%); }
[data-testid=stToolbar] { padding-right: 5.5rem; }
</style>"""


def main() -> None:
    """Render the selected page. Streamlit calls this once per script run."""
    pages = [st.Page(f"pages/{title.lower()}.py", title=title) for title in PAGE_TITLES]
    page = st.navigation(pages, position="top")
    st.set_page_config(f"{page.title} · Three-way K-means", "🔷", layout="wide", initial_sidebar_state=SIDEBAR_WIDTH)
    st.html(STYLE)
    hidden_container = st.container(key="unseen")
    with hidden_container:
        render_chart(None, "scripts", height=0)  # The browser downloads the script bundle while Python works.
        if not request_tab_report():
            return
    startup.wait_for_imports()
    render_page(page, hidden_container)


def handle_uncaught_error(error: Exception) -> bool:
    """Replace Streamlit's error notice, which refers users to its cloud. The traceback is still logged."""
    if isinstance(error, MemoryError):
        show_error("There is not enough memory for this table with these settings.")
    else:
        show_error("A fault in twk stopped this page. The terminal that runs twk has the details.")
    return True


streamlit_internals.skip_component_discovery()
app = st.App(
    main,
    # The lambda defers the lazy import to the warm-up thread.
    lifespan=startup.create_lifespan(PRELOADED_MODULES, precompile=lambda: precompile_default_sample()),
    routes=[Route(startup.get_base_path() + route.path, route.endpoint, methods=route.methods) for route in ROUTES],
    middleware=[Middleware(middleware.reject_cross_origin_websockets), Middleware(middleware.disable_compression)],
    on_script_error=handle_uncaught_error,
)
