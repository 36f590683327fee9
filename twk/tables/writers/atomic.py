"""Atomic file replacement: the destination has either its old contents or all of the new ones."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from twk.errors import InputError

_DESCRIPTOR_DIRECTORY = Path("/proc/self/fd")


@contextmanager
def open_atomic(path: str | Path) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` only if the block exits without an exception.

    Parameters
    ----------
    path : str or Path
        The destination. A symbolic link is followed, and an existing file keeps its permissions.

    Yields
    ------
    BinaryIO
        A readable, writable and seekable file.

    Raises
    ------
    InputError
        If `path` cannot be written.
    """
    destination = Path(os.path.realpath(path))
    temporary_path = destination.with_name(f".twk-{secrets.token_hex(4)}.part")
    with translate_write_errors(path):
        if destination.exists() and not (destination.is_file() and os.access(destination, os.W_OK)):
            raise InputError(f"{path} cannot be written: it is read-only, or not a file.")
        anonymous_file = _open_anonymous_file(destination.parent)
        file = anonymous_file or temporary_path.open("x+b")
        try:
            if destination.exists():  # Before any write, since the old file may be private.
                mode = stat.S_IMODE(destination.stat().st_mode)
                os.chmod(file.fileno() if anonymous_file else temporary_path, mode)  # noqa: PTH101
            yield file
            flush_to_disk(file)
            if anonymous_file:  # Any `src_dir_fd` makes Python call linkat, which follows the link.
                os.link(_DESCRIPTOR_DIRECTORY / str(file.fileno()), temporary_path, src_dir_fd=file.fileno())
            file.close()
            temporary_path.replace(destination)
        finally:
            # After a failure, close() flushes the discarded buffer. On a full disk that raises again, and would
            # replace the original exception, which may concern another file.
            with suppress(OSError):
                file.close()
            with suppress(OSError):
                temporary_path.unlink()


def flush_to_disk(file: BinaryIO) -> None:
    """Flush the buffers of Python and the operating system, so that any deferred write error is raised now."""
    file.flush()
    os.fsync(file.fileno())


def start_writeback(file: BinaryIO) -> None:
    """Ask the operating system to write the cached pages of `file` now, so that `flush_to_disk` waits less."""
    if hasattr(os, "posix_fadvise"):
        with suppress(OSError):  # It is only advice.
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def translate_write_errors(path: str | Path) -> Iterator[None]:
    """Convert an `OSError` in the block to an `InputError` that names `path`."""
    try:
        yield
    except OSError as error:
        reason = error.strerror or str(error)
        if not os.path.lexists(Path(path).parent):
            reason = "its directory does not exist"
        raise InputError(f"{path} cannot be written: {reason[0].lower()}{reason[1:]}.") from error


def _open_anonymous_file(directory: Path) -> BinaryIO | None:
    """Open an O_TMPFILE file where supported. It is removed even if the process is killed."""
    with suppress(OSError):
        if hasattr(os, "O_TMPFILE") and _DESCRIPTOR_DIRECTORY.is_dir():
            return os.fdopen(os.open(directory, os.O_TMPFILE | os.O_RDWR, 0o666), "w+b")
    return None
