"""Whether the server is shared with other people, and the limits that then apply."""

import os
from dataclasses import dataclass
from math import inf

import streamlit as st

from twk.launcher import LOOPBACK_HOSTS, PUBLIC_URL_VARIABLE

HOSTED_DEFAULTS = frozendict(
    TWK_MAX_WORKSPACES=100,
    TWK_RETENTION_SECONDS=120,
    TWK_MAX_FIT_OPERATIONS=2e11,
    TWK_MAX_RUN_SECONDS=60,
)
"""The environment variable that overrides each hosted limit, and its default."""


@dataclass(frozen=True)
class Limits:
    """The resource limits of a server.

    Attributes
    ----------
    max_workspaces : float
        The number of workspaces at which a new tab is refused.
    retention_seconds : float
        How long a workspace is retained after its tab disconnects.
    max_fit_operations : float
        The maximum of `twk.analysis.settings.estimate_fit_operations`.
    max_run_seconds : float
        The wall time after which the computations of one script run are cancelled.
    """

    max_workspaces: float = inf
    retention_seconds: float = inf
    max_fit_operations: float = inf
    max_run_seconds: float = inf


def is_hosted() -> bool:
    """Return whether other computers can use the app, directly or through a reverse proxy."""
    allowed_hosts = st.get_option("server.allowedHosts") or ["*"]
    return PUBLIC_URL_VARIABLE in os.environ or not {st.get_option("server.address"), *allowed_hosts} <= LOOPBACK_HOSTS


def get_limits() -> Limits:
    """Return the limits of this server. They are infinite unless it is hosted."""
    if not is_hosted():
        return Limits()
    values = {name: float(os.environ.get(name, default)) for name, default in HOSTED_DEFAULTS.items()}
    return Limits(
        max_workspaces=values["TWK_MAX_WORKSPACES"],
        retention_seconds=values["TWK_RETENTION_SECONDS"],
        max_fit_operations=values["TWK_MAX_FIT_OPERATIONS"],
        max_run_seconds=values["TWK_MAX_RUN_SECONDS"],
    )
