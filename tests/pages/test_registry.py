"""The lifetime of workspaces, on a simulated clock."""

from dataclasses import dataclass, replace

import pytest

from pages.server import workspaces
from pages.server.hosting import Limits
from pages.server.workspaces import MAX_RETAINED_BYTES, RECONNECT_SECONDS, WorkspaceRegistry
from twk.errors import InputError


@dataclass
class FakeWorkspace:
    size: int = 1

    def copy(self):
        return replace(self)

    def count_bytes(self):
        return self.size

    def clear_caches(self):
        pass


def create_registry(monkeypatch, limits):
    monkeypatch.setattr(workspaces, "get_limits", lambda: limits)
    connected_ids = set()
    closed_ids = []
    return WorkspaceRegistry(connected_ids.__contains__, closed_ids.append), connected_ids, closed_ids


def test_hosted_workspace_is_freed_after_retention_time(monkeypatch):
    registry, connected_ids, closed_ids = create_registry(monkeypatch, Limits(retention_seconds=120))
    connected_ids.add("a")
    token = registry.add(FakeWorkspace(), "a")
    registry.sweep(0)
    registry.sweep(1000)
    connected_ids.clear()
    registry.sweep(1001)
    registry.sweep(1120)
    assert (len(registry), closed_ids) == (1, ["a"])
    registry.sweep(1121)
    assert registry.claim(token, "b") is None


def test_local_workspaces_last_until_oldest_exceeds_memory_bound(monkeypatch):
    registry, _, _ = create_registry(monkeypatch, Limits())
    tokens = []
    for day in range(3):
        tokens.append(registry.add(FakeWorkspace(MAX_RETAINED_BYTES // 2), str(day)))
        registry.sweep(day * 86_400)
        registry.sweep(day * 86_400 + RECONNECT_SECONDS)
    assert [registry.claim(token, "new") is not None for token in tokens] == [False, True, True]


def test_duplicated_tab_gets_its_own_token_and_reloaded_tab_keeps_it(monkeypatch):
    registry, connected_ids, closed_ids = create_registry(monkeypatch, Limits())
    token = registry.add(FakeWorkspace(7), "a")
    assert registry.claim(token, "b") == (token, FakeWorkspace(7))
    connected_ids.add("b")
    copy_token, workspace = registry.claim(token, "c")
    assert copy_token != token
    assert workspace == FakeWorkspace(7)
    registry.sweep(0)
    assert closed_ids == ["a"]


def test_full_server_refuses_new_tab_but_not_reload(monkeypatch):
    registry, _, _ = create_registry(monkeypatch, Limits(max_workspaces=1))
    token = registry.add(FakeWorkspace(), "a")
    with pytest.raises(InputError, match="This server is full"):
        registry.add(FakeWorkspace(), "b")
    assert registry.claim(token, "c")[0] == token
