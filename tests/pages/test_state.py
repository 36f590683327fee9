"""The session state without a browser."""

from dataclasses import fields

import pytest

from pages.state import actions, session
from pages.state.cache import Fallback, SessionCache
from pages.state.query_parameters import RECIPE_FIELD_BY_KEY, build_query, restore_from_url
from pages.state.session import get_choices, get_state
from pages.state.transient import Link
from twk.errors import InputError
from twk.samples.gallery import GALLERY
from twk.tables import Recipe


@pytest.fixture(autouse=True)
def session_store(monkeypatch):
    store = {}
    monkeypatch.setattr(session.st, "session_state", store)
    return store


def test_choices_are_snapshots():
    snapshot = get_choices()
    actions.set_params(n_clusters=7)
    assert get_choices().method.params["n_clusters"] == 7
    assert snapshot.method.params["n_clusters"] != 7


def test_user_table_is_stashed_while_samples_are_open():
    table = GALLERY["iris"].load_table()
    actions.open_table(table)
    assert build_query() == {"table": "private"}
    actions.open_sample("wine")
    actions.open_sample("blobs")
    assert get_choices().stashed_dataset.table is table


def test_every_recipe_field_has_url_key():
    assert set(RECIPE_FIELD_BY_KEY.values()) == {field.name for field in fields(Recipe)}


def test_query_round_trip():
    query = {"data": "iris", "algorithm": "tkmeans", "k": "4", "scaling": '"none"', "view": "pair", "x": "2", "y": "3"}
    get_state().initial_link = Link("Data", frozendict(query))
    restore_from_url(None)
    assert build_query() == query


def test_cache_evicts_least_recently_used_and_is_private_to_session(session_store):
    cache = SessionCache[None](max_size=2)
    computed_keys = []
    for key in "abacab":
        cache.get_or_compute(key, lambda key=key: computed_keys.append(key))
    assert computed_keys == list("abcb")
    session_store.clear()
    cache.get_or_compute("b", lambda: computed_keys.append("b"))
    assert computed_keys == list("abcbb")


def test_fallback_returns_previous_result_and_reports_error():
    def raise_error():
        raise InputError("Invalid K.")

    fallback = Fallback[int]()
    with pytest.raises(InputError):
        fallback.compute_with_fallback(raise_error)
    assert fallback.compute_with_fallback(lambda: 1) == 1
    assert fallback.compute_with_fallback(raise_error) == 1
    assert get_state().request.error_message == "Invalid K. The previous result stays on screen."
