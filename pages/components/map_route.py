"""The HTTP route that answers a map's queries, so that a zoom or a hover needs no script run.

Rows are addressed by an unguessable token, which is sent only to the session that owns them. The registry holds weak
references, so it never extends the lifetime of an upload.
"""

import json
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from threading import Event
from typing import Any
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.status import HTTP_400_BAD_REQUEST, HTTP_404_NOT_FOUND

from twk.errors import InputError

MAX_QUERY_BYTES = 4096
_TOKEN_BYTES = 24
_URL_PREFIX = "rows/"
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_EXPIRED_MESSAGE = "The server no longer has these rows; reload the page."


@dataclass(frozen=True, eq=False)
class RowEndpoint:
    """A function that answers queries, reachable at `url` for as long as this object is referenced."""

    answer_query: Callable[[Mapping[str, Any]], bytes]
    token: str = field(default_factory=lambda: secrets.token_urlsafe(_TOKEN_BYTES))
    answered: Event = field(default_factory=Event)

    def __post_init__(self) -> None:
        _endpoints[self.token] = self

    @property
    def url(self) -> str:
        """The URL relative to the app's base path."""
        return f"{_URL_PREFIX}{self.token}"


_endpoints: WeakValueDictionary[str, RowEndpoint] = WeakValueDictionary()


def wait_for_first_answer(url: str, timeout_seconds: float) -> None:
    """Wait until the endpoint at `url` has answered a query, for at most `timeout_seconds`."""
    if endpoint := _endpoints.get(url.removeprefix(_URL_PREFIX)):
        endpoint.answered.wait(timeout_seconds)


async def _read_query(request: Request) -> Any:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_QUERY_BYTES:
            raise InputError(f"A query must have at most {MAX_QUERY_BYTES} bytes.")
    try:
        return json.loads(body)
    except ValueError as error:
        raise InputError(f"A query must be JSON: {error}") from error


async def _handle_query(request: Request) -> Response:
    endpoint = _endpoints.get(request.path_params["token"])
    if endpoint is None:
        return PlainTextResponse(_EXPIRED_MESSAGE, HTTP_404_NOT_FOUND, _HEADERS)
    try:
        answer = await run_in_threadpool(endpoint.answer_query, await _read_query(request))
    except (InputError, ClientDisconnect) as error:
        return PlainTextResponse(str(error), HTTP_400_BAD_REQUEST, _HEADERS)
    endpoint.answered.set()
    return Response(answer, headers=_HEADERS, media_type="application/json")


ROW_QUERY_ROUTE = Route(f"/{_URL_PREFIX}{{token}}", _handle_query, methods=["POST"])
