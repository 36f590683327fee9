"""The app on a data frame."""

from dataclasses import dataclass
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import pyarrow as pa
from pyarrow import parquet
lazy import pandas as pd

from twk.errors import InputError
from twk.launcher import ServerHandle, start_server
from twk.tables.schema.table import build_table

_running_apps: set[AppHandle] = set()
"""Keeps an app running when its handle is not assigned to a name."""


@dataclass(frozen=True, eq=False, repr=False)
class AppHandle:
    """A running app. As a context manager, it stops the app on exit. The app also stops when Python exits."""

    _server: ServerHandle
    _directory: TemporaryDirectory[str]

    @property
    def url(self) -> str:
        """The app's address, on loopback."""
        return self._server.url

    def stop(self) -> None:
        """Stop the app and delete its copy of the table. This does nothing if it has stopped already."""
        self._server.stop()
        self._directory.cleanup()
        _running_apps.discard(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<twk at {self.url}>"

    def _repr_html_(self) -> str:
        return f'twk is running at <a href="{escape(self.url)}" target="_blank">{escape(self.url)}</a>.'


def launch_app(frame: Any, *, port: int = 0, open_browser: bool = True) -> AppHandle:
    """Open the app on a table, in a child process that listens on loopback.

    Parameters
    ----------
    frame : pandas or polars data frame, Arrow table, or array-like of shape (n_samples, n_columns)
        It is copied to a temporary directory that only this user can read. A named index becomes a column.
    port : int, default=0
        0 selects a free port.
    open_browser : bool, default=True

    Returns
    -------
    AppHandle
        With `url` and `stop`.

    Raises
    ------
    InputError
        If `frame` is not a table with rows, or `port` is in use.
    """
    data = _convert_to_arrow(frame)
    directory = TemporaryDirectory(prefix="twk-")
    try:
        path = Path(directory.name) / "frame.parquet"
        parquet.write_table(data, path)
        handle = AppHandle(start_server(path, port=port, open_browser=open_browser), directory)
    except BaseException:
        directory.cleanup()
        raise
    _running_apps.add(handle)
    return handle


def _convert_to_arrow(frame: Any) -> pa.Table:
    try:
        if hasattr(frame, "__arrow_c_stream__") and not isinstance(frame, pd.DataFrame | pd.Series):
            data = pa.table(frame)
        else:
            frame = pd.DataFrame(frame)
            frame = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
            frame = frame if any(isinstance(name, str) for name in frame.columns) else frame.add_prefix("x")
            data = build_table(frame).data
    except ValueError as error:
        raise InputError(
            f"frame must be a data frame or a 2-D array with rows; got a {type(frame).__name__}."
        ) from error
    if not data.num_rows or not data.num_columns:
        raise InputError(f"frame must have rows and columns; got shape {data.shape}.")
    return data
