"""Terminal output: sanitized lines, aligned tables and progress bars."""

import re
import sys
from collections.abc import Callable, Iterable
from typing import TextIO

lazy from tqdm import tqdm

_CONTROL_CHARACTERS = re.compile(r"[\0-\x1f\x7f-\x9f]")
_TERMINAL_REFRESH_SECONDS = 0.1
_LOG_REFRESH_SECONDS = 5
"""Longer than for a terminal, because a log retains every update."""


def print_lines(*lines: str, stream: TextIO | None = None) -> None:
    """Print `lines` to `stream` (default: stdout), replacing control characters, which input files may contain."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    for line in lines:
        sanitized_line = _CONTROL_CHARACTERS.sub(" ", line)
        print(sanitized_line.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def format_table(rows: Iterable[Iterable[object]]) -> list[str]:
    """Format `rows` as lines with right-aligned columns."""
    text_rows = [[f"{value:,}" if isinstance(value, int) else str(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*text_rows, strict=True)]
    return ["  ".join(text.rjust(width) for text, width in zip(row, widths, strict=True)) for row in text_rows]


class ProgressBars:
    """One progress bar for each pass over a file; each replaces the previous one.

    Parameters
    ----------
    is_visible : bool
        Whether to draw the bars.
    """

    def __init__(self, is_visible: bool) -> None:
        self._is_visible = is_visible
        self._current_bar: tqdm | None = None
        self._pass_count = 0

    def start_pass(self, description: str) -> Callable[[float], object]:
        """Start a new bar, and return the callback that takes its completed fraction."""
        self.close()
        self._pass_count += 1
        is_terminal = sys.stderr.isatty()
        bar = tqdm(
            desc=description if self._pass_count == 1 else f"{description} (pass {self._pass_count})",
            total=1.0,
            bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
            leave=not is_terminal,
            mininterval=_TERMINAL_REFRESH_SECONDS if is_terminal else _LOG_REFRESH_SECONDS,
            disable=not self._is_visible,
        )
        self._current_bar = bar
        return lambda fraction: bar.update(min(fraction, 1.0) - bar.n)

    def close(self) -> None:
        """Close the current bar, if there is one."""
        if self._current_bar is not None:
            self._current_bar.close()
