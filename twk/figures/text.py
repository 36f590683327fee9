"""Escaping of user text for charts."""

from html import escape


def escape_plotly_text(text: object) -> str:
    """Escape HTML tags and the `%{...}` placeholders of hover templates, so that plotly shows `text` literally."""
    return escape(str(text), quote=False).replace("%{", "&#37;{")
