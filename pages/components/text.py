"""Safe display of user-supplied text. Streamlit interprets Markdown in labels, alerts and captions."""

import re

import streamlit as st

_ASCII_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit converts emoji codes, bare links and arrows even when they are escaped. This matches a position inside each.
_SUBSTITUTION_BREAKS = re.compile(r"(?<=:)(?=\S)|(?<=www)(?=\.)|(?<=@)(?=\w)|(?<=[-<>~])(?=[-=>])")


def escape_markdown(text: object) -> str:
    """Return Markdown that renders as `str(text)`, with whitespace collapsed."""
    single_line = " ".join(str(text).split())
    separated = _SUBSTITUTION_BREAKS.sub("\N{ZERO WIDTH SPACE}", single_line)
    return _ASCII_PUNCTUATION.sub(r"\\\g<0>", separated)


def show_error(message: object) -> None:
    """Render `message` as plain text in an error alert."""
    st.error(escape_markdown(message), icon=":material/error:")
