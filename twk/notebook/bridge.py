"""The widget through which a selection reaches Python. It needs the `notebook` extra."""

from anywidget import AnyWidget
from traitlets import Dict, Unicode

from twk.figures.scripts import read_frontend_file


class SelectionBridge(AnyWidget):
    """An invisible widget that holds the polygon last drawn in the viewer with the same `channel`."""

    _esm = read_frontend_file("host/notebook_bridge.js")
    channel = Unicode().tag(sync=True)
    polygon = Dict(default_value=None, allow_none=True).tag(sync=True)
