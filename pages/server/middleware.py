"""ASGI middleware around the Streamlit server."""

import logging
import os
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from twk.launcher import PUBLIC_URL_VARIABLE, split_public_url

DEFAULT_HTTP_PORTS = (80, 443)

_logger = logging.getLogger(__name__)


def is_same_origin(origin: str, host: str, server_port: int, public_url: str | None) -> bool:
    """Return whether a request comes from one of the app's own pages.

    Parameters
    ----------
    origin, host : str
        The request's `Origin` and `Host` headers.
    server_port : int
        The port on which the server listens.
    public_url : str or None
        The URL at which a reverse proxy serves the app, if it is configured.
    """
    authority = origin.partition("://")[2]
    if authority and authority == host:
        return True
    if public_url is not None:
        return origin == split_public_url(public_url)[0]
    # A browser sends every port but the default one, so a proxy has removed it: nginx's `$host` has none.
    name, _, port = authority.rpartition(":")
    return server_port not in DEFAULT_HTTP_PORTS and name == host and port.isdecimal()


def reject_cross_origin_websockets(app: ASGIApp) -> ASGIApp:
    """Close and log each WebSocket that a page of another origin opens.

    Streamlit's own check would first query an external host for this machine's public IP address. It skips that for a
    request whose `Host` equals its origin, so an accepted request is rewritten to that form.
    """

    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket" and (origin := Headers(scope=scope).get("origin")) is not None:
            host = Headers(scope=scope).get("host", "")
            if not is_same_origin(origin, host, st.get_option("server.port"), os.environ.get(PUBLIC_URL_VARIABLE)):
                _logger.warning(
                    "Refused a connection with Origin %.200r and Host %.200r. Behind a proxy, pass --public-url.",
                    origin,
                    host,
                )
                await WebSocketClose(WS_1008_POLICY_VIOLATION)(scope, receive, send)
                return
            MutableHeaders(scope=scope)["host"] = urlsplit(origin).netloc
        await app(scope, receive, send)

    return handle_request


def disable_compression(app: ASGIApp) -> ASGIApp:
    """Remove the `Accept-Encoding` header: gzip takes ten times as long as generating a large download."""

    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            del MutableHeaders(scope=scope)["accept-encoding"]
        await app(scope, receive, send)

    return handle_request
