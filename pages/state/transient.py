"""The parts of a workspace that are not choices: caches, widget bookkeeping and the state of one script run."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from threading import Lock
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple

from cachetools import LRUCache

from twk.analysis.run import Method

if TYPE_CHECKING:  # `dataclass` evaluates annotations, which would resolve a lazy import.
    from twk.experiments.evaluation import ExperimentResult


class Link(NamedTuple):
    """An address in the app: the title of a page and the URL's query parameters."""

    page_title: str = ""
    query: frozendict[str, str] = frozendict()


class Notice(NamedTuple):
    """A line above the page, and the table and the method for as long as which it is shown."""

    text: str
    table_digest: str
    method: Method


@dataclass
class Caches:
    """Storage for `pages.state.cache`, keyed by its typed `SessionCache` and `Fallback` objects.

    `lock` guards `lru_caches`, because a superseded script run can overlap its successor.
    """

    lru_caches: dict[Hashable, LRUCache[Hashable, Any]] = field(default_factory=dict)
    fallbacks: dict[Hashable, tuple[Any, str]] = field(default_factory=dict)
    lock: Lock = field(default_factory=Lock)
    private_scope: object = field(default_factory=object)

    def copy(self) -> Caches:
        """Return caches with the same entries, which are evicted independently."""
        copied = Caches(fallbacks=dict(self.fallbacks), private_scope=self.private_scope)
        with self.lock:
            for cache, entries in self.lru_caches.items():
                copied.lru_caches[cache] = LRUCache(entries.maxsize)
                copied.lru_caches[cache].update(entries)
        return copied


@dataclass
class WidgetState:
    """Bookkeeping for widgets. Streamlit itself holds the values of pagination and display toggles.

    Attributes
    ----------
    revisions : Counter
        By widget key, the suffix of the current widget instance. Incrementing it replaces the widget.
    response_counts : Counter
        By player key, the number of browser requests handled.
    selected_tabs : dict
        By key of a tab group, the title of its open tab.
    left_n_clusters : int or None
        The fitted K last shown in the Compare page's left panel.
    """

    revisions: Counter[str] = field(default_factory=Counter)
    response_counts: Counter[str] = field(default_factory=Counter)
    selected_tabs: dict[str, str] = field(default_factory=dict)
    left_n_clusters: int | None = None


@dataclass
class PendingInput[Upload]:
    """Input that a callback has received and the next script run will process.

    Attributes
    ----------
    model_uploads : dict
        By upload slot, a model file to load.
    paper_files : list
        The datasets to evaluate. An item is removed only after its evaluation, because a rerun can interrupt the
        script.
    baseline_query : dict
        A link's parameters for the right panel. Decoding them needs the left panel's fitted K.
    notice_text : str or None
        The notice to show once the tab's initial address has been applied.
    clicked_results : dict
        By table key, the result clicked on the Paper page.
    """

    model_uploads: dict[Hashable, Upload] = field(default_factory=dict)
    paper_files: list[Upload] = field(default_factory=list)
    baseline_query: dict[str, str] = field(default_factory=dict)
    notice_text: str | None = None
    clicked_results: dict[str, ExperimentResult] = field(default_factory=dict)


@dataclass
class RequestState:
    """State of one script run: its page, the error to display, and the URL parameters that the page contributes."""

    page_title: str = ""
    error_message: str | None = None
    page_query: dict[str, str] = field(default_factory=dict)
    start_time: float = field(default_factory=monotonic)
