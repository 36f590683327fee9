"""Optional peer libraries. A benchmark leaves out a peer that is not installed, and says so."""

from functools import cache
from importlib import import_module
from typing import Any


@cache
def import_peer(module_name: str, attribute: str) -> Any | None:
    """Return `attribute` of the module, or None after printing that the module is absent."""
    try:
        return getattr(import_module(module_name), attribute)
    except ModuleNotFoundError:
        print(f"\n{module_name} is not installed, so its {attribute} is left out.")
        return None
