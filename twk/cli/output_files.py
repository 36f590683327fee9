"""The output files of a command. No destination is replaced until all of them have been written."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import combinations
from pathlib import Path
from typing import BinaryIO

from twk.errors import InputError
from twk.tables.writers.atomic import flush_to_disk, open_atomic, translate_write_errors


class OutputFiles:
    """Temporary files that replace their destinations when `stack` exits without an exception.

    Create them before the computation starts, so that an invalid path fails immediately.

    Parameters
    ----------
    stack : ExitStack
        Owns the files.
    output_paths : sequence of Path
        The destinations.
    input_paths : sequence of Path
        Files that must not be overwritten.
    """

    def __init__(self, stack: ExitStack, output_paths: Sequence[Path], input_paths: Sequence[Path]) -> None:
        for first, second in combinations([*input_paths, *output_paths], 2):
            if _is_same_file(first, second):
                raise InputError(f"{second} is named twice, and would be overwritten; choose another name to write to.")
        # The stack exits in reverse order, so the destinations are replaced in the order given.
        self._files = {path: stack.enter_context(open_atomic(path)) for path in reversed(output_paths)}

    @contextmanager
    def open_file(self, path: Path) -> Iterator[BinaryIO]:
        """Yield the temporary file for `path`, and flush it after the block.

        Without the flush, a small file would remain in its buffer, and a full disk would be reported for another path
        or only after another destination had been replaced.
        """
        with translate_write_errors(path):
            yield self._files[path]
            flush_to_disk(self._files[path])

    def write_bytes(self, path: Path, content: bytes) -> None:
        """Write `content` to the temporary file for `path`."""
        with self.open_file(path) as file:
            file.write(content)


def _is_same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)
