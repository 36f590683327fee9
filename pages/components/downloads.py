"""Download buttons whose files are generated on click."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pages.state.cache import SessionCache
from twk.analysis.repeat import build_output_name
from twk.errors import InputError
from twk.tables import Labels, Table, export_bytes
from twk.tables.writers.export import MAX_WORKBOOK_ROWS, check_table_limits

LABEL_AND_HELP_BY_SUFFIX = {
    ".csv": ("CSV", "Text that any program opens."),
    ".xlsx": ("Excel", "A workbook, in which IDs keep their leading zeros. It is the slowest to write."),
    ".parquet": ("Parquet", "Compact and typed, for large tables."),
}
MAX_WORKBOOK_CELLS = 15_000_000
"""Streamlit times out on a download that takes three minutes to generate."""

_DISABLED_REASON_CACHE = SessionCache[str | None](max_size=2 * len(LABEL_AND_HELP_BY_SUFFIX))


def render_download_button(
    label: str, generate: Callable[[], bytes | str], file_name: str, key: str, help: str, disabled: bool = False
) -> None:
    """Render a button that downloads the result of `generate` as `file_name`, without a rerun."""
    st.download_button(
        label,
        generate,
        file_name,
        key=f"download-{key}",
        help=help,
        on_click="ignore",
        icon=":material/download:",
        disabled=disabled,
    )


def render_table_downloads(table: Table, get_labels: Callable[[], Labels], key: str, stem: str = "clusters") -> None:
    """Render one button per export format for `table`. Formats that cannot hold it are disabled.

    `get_labels` runs on a click, outside the script. File names end in `stem`.
    """

    def export_table(suffix: str) -> bytes:
        return export_bytes(table, get_labels(), suffix)

    with st.container(horizontal=True):
        for suffix, (label, help_text) in LABEL_AND_HELP_BY_SUFFIX.items():
            disabled_reason = _DISABLED_REASON_CACHE.get_or_compute(
                (table.digest, suffix), partial(_find_disabled_reason, table, suffix)
            )
            render_download_button(
                label,
                partial(export_table, suffix),
                build_output_name(table, f"{stem}{suffix}"),
                f"{key}-{suffix.removeprefix('.')}",
                disabled_reason or help_text,
                disabled=bool(disabled_reason),
            )


def _find_disabled_reason(table: Table, suffix: str) -> str | None:
    cell_count = table.n_rows * len(table.columns)
    if suffix == ".xlsx" and table.n_rows <= MAX_WORKBOOK_ROWS and cell_count > MAX_WORKBOOK_CELLS:
        return "A workbook this large takes too long for a browser. `twk cluster` and `twk predict` can write it."
    try:
        check_table_limits(table, suffix)
    except InputError as error:
        return str(error)
    return None
