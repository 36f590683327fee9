"""A browser tab for `AppTest`: the app's frame around a page that has only the uploader and the current run."""

import numpy as np
import pandas as pd
from streamlit.testing.v1 import AppTest

from pages.server.workspaces import REPORT_KEY, STATE_KEY, TabReport
from pages.state import actions, saved_models
from pages.state.session import Upload, UploadSlot

TIMEOUT_SECONDS = 120  # The first script run compiles kernels.


def run_script():
    from types import SimpleNamespace

    import streamlit as st

    from pages.components.page_frame import render_page
    from pages.sections.data import file
    from pages.state.results import get_current_run

    def render_content():
        file.render_data_uploader()
        file.render_file_tab()
        st.session_state["run"] = get_current_run()

    if action := st.session_state.pop("action", None):
        st.session_state["result"] = action()
    render_page(SimpleNamespace(title="Data", run=render_content), st.container())


class Tab:
    def __init__(self, token="", search="", arrival="navigate", has_work=False):
        self.app = AppTest.from_function(run_script, default_timeout=TIMEOUT_SECONDS)
        self.app.session_state[REPORT_KEY] = TabReport(token, has_work, search, arrival)
        self.call(None)

    @property
    def state(self):
        return self.app.session_state[STATE_KEY]

    @property
    def choices(self):
        return self.state.choices

    @property
    def run(self):
        return self.app.session_state["run"]

    def call(self, function, *arguments, **keywords):
        """Call `function` where a widget callback would be, complete the script run, and return its result."""
        self.app.session_state["action"] = function and (lambda: function(*arguments, **keywords))
        self.app.run()
        assert not self.app.exception
        return function and self.app.session_state["result"]

    def upload(self, name, content):
        self.call(actions.set_upload, UploadSlot.INCOMING, Upload(name, content))

    def upload_model(self, content, slot=UploadSlot.DATA):
        self.call(saved_models.submit_model_upload, Upload("model.json", content), slot)

    def find_input(self, label):
        widgets = (*self.app.selectbox, *self.app.number_input)
        return [widget for widget in widgets if widget.label == label][-1]

    def set_input(self, label, value):
        self.find_input(label).set_value(value).run()
        assert not self.app.exception

    def click(self, key):
        self.app.button(key).click().run()
        assert not self.app.exception


def build_frame(seed=0, n_rows=500):
    """Return five separate blobs in the columns x and y, and noise in the column größe."""
    rng = np.random.default_rng(seed)
    angles = rng.integers(5, size=n_rows) * 2 * np.pi / 5
    points = 20 * np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(size=(n_rows, 2))
    return pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "größe": points[:, 0] + rng.normal(size=n_rows)})


def encode_csv(frame):
    return frame.to_csv(index=False).encode()
