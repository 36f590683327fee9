import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from pages.components.map_route import MAX_QUERY_BYTES, ROW_QUERY_ROUTE, RowEndpoint


def post_query(url, body):
    messages = []

    async def receive():
        return {"type": "http.request", "body": body}

    async def send(message):
        messages.append(message)

    request = ROW_QUERY_ROUTE({"type": "http", "method": "POST", "path": f"/{url}", "headers": []}, receive, send)
    # After a browser test, Playwright's event loop is running in the main thread.
    with ThreadPoolExecutor(1) as executor:
        executor.submit(asyncio.run, request).result()
    return messages[0]["status"], messages[1]["body"]


def echo_query(query):
    return json.dumps(query).encode()


def test_url_works_only_while_its_endpoint_is_referenced():
    endpoint = RowEndpoint(echo_query)
    url = endpoint.url
    assert not endpoint.answered.is_set()
    assert post_query(url, b'{"row": 1}') == (200, b'{"row": 1}')
    assert endpoint.answered.is_set()
    assert post_query(url[:-1], b"{}")[0] == 404
    del endpoint
    assert post_query(url, b"{}")[0] == 404


@pytest.mark.parametrize("body", [b"{", b"\xff", b" " * MAX_QUERY_BYTES + b"{}"], ids=["syntax", "encoding", "size"])
def test_invalid_body_is_refused(body):
    endpoint = RowEndpoint(echo_query)
    assert post_query(endpoint.url, body)[0] == 400
