"""The typed state of one browser tab.

`Choices` holds the user's input. It is immutable and replaced as a whole, so a reference to it is a snapshot. The other
parts of `SessionState` are derived or transient.

Change choices in a widget callback, or just before `st.rerun`, so that the whole page renders from the same choices.
Call `get_state` for every write, and keep no reference across a long computation: Streamlit stops a superseded script
run when it accesses `st.session_state`, which prevents stale writes.
"""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import streamlit as st

from pages.server.workspaces import STATE_KEY
from pages.state.history import History
from pages.state.transient import Caches, Link, Notice, PendingInput, RequestState, WidgetState
from twk.analysis.projection import Projection
from twk.analysis.run import Method
from twk.samples.gallery import DEFAULT_SAMPLE_NAME, GALLERY, SampleDataset
from twk.tables import Dialect, Labels, Recipe, Table
from twk.tables.saved import SavedModel
lazy from twk.experiments.evaluation import ExperimentResult

DEFAULT_ALGORITHM = "tkmeans"
MAX_CACHED_SAMPLES = 8
NUMBER_BYTES = 8
"""A table caches the parsed number of each value."""


class Dataset(NamedTuple):
    """A table with the recipe and the method chosen for it. `saved_model` labels it instead of a fit, if it is set."""

    table: Table
    recipe: Recipe
    method: Method
    saved_model: SavedModel | None = None


class RememberedMethod(NamedTuple):
    """The settings that an algorithm last had, and the K of their fit, if it is known."""

    method: Method
    fitted_n_clusters: int | None


class TableSettings(NamedTuple):
    """The settings that a table had when another one was opened."""

    recipe: Recipe
    projection: Projection
    method: Method
    remembered_methods: frozendict[str, RememberedMethod]


class Baseline(NamedTuple):
    """The method in the Compare page's right panel, and the digest of the table that it was chosen for."""

    method: Method
    table_digest: str
    remembered_methods: frozendict[str, RememberedMethod] = frozendict()


@dataclass(frozen=True, eq=False)
class ClusterNaming:
    """The cluster names entered for one run. `labels` holds the names and the partition that they refer to."""

    run_key: str
    table_digest: str
    labels: Labels


class UploadSlot(Enum):
    """The purpose of an upload. A workspace holds one table and one model per slot."""

    DATA = auto()
    NEW_ROWS = auto()
    INCOMING = auto()
    """A file from the Data page that has not been read yet. It moves to `DATA` only if it can be read."""


@dataclass(frozen=True, eq=False)
class Upload:
    """An uploaded file, its reader settings, and the outcome of reading it.

    Attributes
    ----------
    name : str
        The file name.
    source : bytes or Path
        The content, or the path given as `twk FILE`.
    dialect_overrides : Dialect
        The reader settings that the user has set. The others are detected.
    table : Table or None
        The result of the last successful read.
    error_message : str or None
        The error from the last read or override, if it failed.
    needs_read : bool
        Cleared only after the read's outcome has been applied, because a rerun can interrupt the script.
    """

    name: str
    source: bytes | Path
    dialect_overrides: Dialect = field(default_factory=Dialect)
    table: Table | None = None
    error_message: str | None = None
    needs_read: bool = True


@dataclass(frozen=True, eq=False)
class OpenModel:
    """An uploaded model.

    Attributes
    ----------
    name : str
        The file name.
    model : SavedModel
        The loaded model.
    checked_table_digest : str or None
        The digest of the last table to which the model was applied.
    is_restored : bool
        Whether a fit with the model's settings reproduces its labels on that table.
    applied_settings : tuple of (Recipe, Method), or None
        The model's settings on that table. The model is applied for as long as the choices equal them.
    """

    name: str
    model: SavedModel
    checked_table_digest: str | None = None
    is_restored: bool = False
    applied_settings: tuple[Recipe, Method] | None = None


@dataclass(frozen=True, eq=False)
class Choices:
    """Everything that the user has chosen.

    Attributes
    ----------
    table, recipe, method
        The open table, its preprocessing, and the algorithm with its parameters.
    sample : SampleDataset or None
        The sample that `table` came from, or None for the user's own table.
    projection : Projection
        How more than two features are drawn.
    stashed_dataset : Dataset or None
        The user's own table, retained while a sample is open.
    baseline : Baseline or None
        The Compare page's right method, once the user or the URL has set one.
    cluster_namings : tuple of ClusterNaming
        The entered cluster names, oldest first.
    remembered_methods : frozendict
        By algorithm, the settings that it last had on the open table.
    table_settings : frozendict
        By table digest, the settings of the tables that were open earlier, oldest first.
    pinned_dataset : Dataset or None
        The inputs of the pinned result.
    is_highlighted : bool
        Whether the Compare page marks the rows on which its panels disagree.
    open_models : frozendict
        The uploaded model in each slot.
    uploads : frozendict
        The last uploaded table in each slot.
    profiled_column : str or None
        The column selected on the Profiles tab.
    added_paper_results : frozendict
        The results on each dataset uploaded to the Paper page, by dataset name.
    added_heart_results : tuple of ExperimentResult
        The results on an uploaded heart dataset, if any.
    paper_target_page : str
        The title of the page on which a click in a Paper table opens the run.
    """

    table: Table
    recipe: Recipe
    method: Method
    sample: SampleDataset | None
    projection: Projection = field(default_factory=Projection)
    stashed_dataset: Dataset | None = None
    baseline: Baseline | None = None
    cluster_namings: tuple[ClusterNaming, ...] = ()
    remembered_methods: frozendict[str, RememberedMethod] = field(default_factory=frozendict)
    table_settings: frozendict[str, TableSettings] = field(default_factory=frozendict)
    pinned_dataset: Dataset | None = None
    is_highlighted: bool = False
    open_models: frozendict[UploadSlot, OpenModel] = field(default_factory=frozendict)
    uploads: frozendict[UploadSlot, Upload] = field(default_factory=frozendict)
    profiled_column: str | None = None
    added_paper_results: frozendict[str, tuple[ExperimentResult, ...]] = field(default_factory=frozendict)
    added_heart_results: tuple[ExperimentResult, ...] = ()
    paper_target_page: str = "Steps"

    @property
    def data_title(self) -> str:
        """The display name of the open table."""
        return self.sample.title if self.sample else self.table.name

    @property
    def has_private_work(self) -> bool:
        """Whether the choices hold anything that a link cannot restore."""
        uploads = (self.stashed_dataset, self.uploads, self.open_models, self.added_paper_results)
        return self.sample is None or any(
            (*uploads, self.added_heart_results, self.cluster_namings, self.pinned_dataset)
        )

    @property
    def applied_model(self) -> OpenModel | None:
        """The uploaded model, if it was applied to the open table and no setting has changed since."""
        open_model = self.open_models.get(UploadSlot.DATA)
        if open_model is None or open_model.checked_table_digest != self.table.digest:
            return None
        return open_model if open_model.applied_settings == (self.recipe, self.method) else None

    @property
    def dataset(self) -> Dataset:
        """The inputs of the current result."""
        open_model = self.applied_model
        saved_model = open_model.model if open_model and not open_model.is_restored else None
        return Dataset(self.table, self.recipe, self.method, saved_model)

    @cached_property
    def sized_values(self) -> list[tuple[object, int]]:
        """Each large value that the choices hold, with its size in bytes."""
        holders = (self, self.stashed_dataset, self.pinned_dataset, *self.uploads.values())
        tables = [holder.table for holder in holders if holder and holder.table]
        files = [upload.source for upload in self.uploads.values() if isinstance(upload.source, bytes)]
        labels = [array for naming in self.cluster_namings for array in (naming.labels.clusters, naming.labels.rows)]
        return [
            *((table, table.data.nbytes + table.n_rows * len(table.columns) * NUMBER_BYTES) for table in tables),
            *((content, len(content)) for content in files),
            *((array, array.nbytes) for array in labels),
        ]


@dataclass
class SessionState:
    """All state of one browser tab: its workspace.

    Attributes
    ----------
    choices : Choices
    history : History
        The earlier and the undone choices.
    token : str
        The secret with which the tab finds this workspace after a reload.
    initial_link : Link
        The address at which the tab last loaded the app.
    is_url_restored : bool
        Whether `initial_link` has been applied, or need not be.
    notice : Notice or None
        The line shown above every page.
    """

    choices: Choices
    history: History[Choices] = field(default_factory=History)
    token: str = ""
    initial_link: Link = field(default_factory=Link)
    is_url_restored: bool = False
    notice: Notice | None = None
    caches: Caches = field(default_factory=Caches)
    widgets: WidgetState = field(default_factory=WidgetState)
    pending: PendingInput[Upload] = field(default_factory=PendingInput)
    request: RequestState = field(default_factory=RequestState)

    def copy(self) -> Self:
        """Return a workspace with the same choices, history and cached results, which changes independently."""
        return replace(
            self,
            caches=self.caches.copy(),
            widgets=deepcopy(self.widgets),
            pending=PendingInput(dict(self.pending.model_uploads), list(self.pending.paper_files)),
        )

    def count_bytes(self) -> int:
        """Return the size of the tables, files and labels that the choices and their history hold."""
        return count_retained_bytes([self.choices, *self.history.snapshots])

    def clear_caches(self) -> None:
        """Free every result that can be recomputed."""
        self.caches = Caches()


def count_retained_bytes(snapshots: Iterable[Choices]) -> int:
    """Return the total size of the distinct tables, files and labels in `snapshots`."""
    sizes = {id(value): size for choices in snapshots for value, size in choices.sized_values}
    return sum(sizes.values())


def create_state() -> SessionState:
    """Create a workspace on the default gallery sample."""
    sample = GALLERY[DEFAULT_SAMPLE_NAME]
    table = load_sample_table(sample.name, sample)
    method = Method(DEFAULT_ALGORITHM, {"n_clusters": sample.n_clusters})
    return SessionState(Choices(table, sample.build_recipe(table), method, sample))


def get_state() -> SessionState:
    """Return this session's workspace, creating one if it has none."""
    if STATE_KEY not in st.session_state:
        st.session_state[STATE_KEY] = create_state()
    return st.session_state[STATE_KEY]


def get_choices() -> Choices:
    """Return a snapshot of the user's choices."""
    return get_state().choices


def update_choices(**changes: Any) -> None:
    """Replace the given fields of `Choices`. Every change to the choices goes through this function."""
    state = get_state()
    if any(getattr(state.choices, name) != value for name, value in changes.items()):
        state.choices = replace(state.choices, **changes)


def start_request(page_title: str) -> None:
    """Discard the previous script run's `RequestState`."""
    get_state().request = RequestState(page_title)


def report_error(error: Exception | str) -> None:
    """Set the error shown at the top of the page for this script run."""
    get_state().request.error_message = str(error)


def set_notice(text: str) -> None:
    """Show `text` above every page, until it is dismissed or the table or the method changes."""
    state = get_state()
    state.notice = Notice(text, state.choices.table.digest, state.choices.method)


@st.cache_resource(max_entries=MAX_CACHED_SAMPLES, show_spinner="Loading the set…")
def load_sample_table(name: str, _sample: SampleDataset) -> Table:
    """Load a sample's table, cached by `name`. Samples are public, so all sessions share the cache."""
    table = _sample.load_table()
    _ = table.digest  # Computed here once, since every waiting session would otherwise compute it at the same time.
    return table
