"""A class on one server: many visitors open the same link at once. Run `python -m benchmarks.load [section ...]`.

Each section starts a server on loopback, and connects WebSocket clients that speak Streamlit's protocol. A wait lasts
from connecting until the page's script has finished, so it excludes the browser's downloads and drawing.
"""

import argparse
import asyncio
import statistics
import time
from contextlib import AsyncExitStack
from typing import NamedTuple

import psutil
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from twk.launcher import ServerHandle, start_server

TIMEOUT_SECONDS = 300
SAMPLE_INTERVAL_SECONDS = 0.1
IDLE_CPU_PERCENT = 15
BUSY_SECONDS = 3
WARMUP_QUERY = "data=blobs"
ENDLESS_QUERY = "data=million&algorithm=kmeans++&k=200&n_init=20&max_iter=1000&tol=0"


class Scenario(NamedTuple):
    """The page and the query string that `visitor_count` visitors open."""

    page: str
    query: str
    visitor_count: int


SCENARIOS = {
    "tuning": Scenario("tuning", "data=noise", 30),
    "compare": Scenario("compare", "data=noise", 30),
    "million": Scenario("steps", "data=million", 20),
}


def open_connection(server: ServerHandle) -> connect:
    """Return a context manager for one visitor's WebSocket."""
    url = f"{server.url.replace('http', 'ws', 1)}/_stcore/stream"
    return connect(url, max_size=None, compression=None, proxy=None, open_timeout=TIMEOUT_SECONDS, ping_interval=None)


async def request_page(connection: ClientConnection, page: str, query: str) -> None:
    """Start a script run."""
    message = BackMsg()
    message.rerun_script.page_name = page
    message.rerun_script.query_string = query
    await connection.send(message.SerializeToString())


async def load_page(connection: ClientConnection, page: str, query: str) -> None:
    """Run a page's script to its end. Raise `RuntimeError` if it shows an error."""
    await request_page(connection, page, query)
    async with asyncio.timeout(TIMEOUT_SECONDS):
        while True:
            message = ForwardMsg.FromString(await connection.recv(decode=False))
            alert = message.delta.new_element.alert
            if alert.format == Alert.ERROR:
                raise RuntimeError(f"/{page}?{query} shows an error: {alert.body}")
            if message.HasField("script_finished") and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                return


async def warm_up(server: ServerHandle, page: str, query: str) -> None:
    """Load the page's modules and kernels on other data."""
    async with open_connection(server) as connection:
        await load_page(connection, page, query)


async def measure_scenario(server: ServerHandle, scenario: Scenario) -> str:
    """Return the visitors' waits, and the server's CPU time and peak growth in resident memory."""
    await warm_up(server, scenario.page, WARMUP_QUERY)
    process = psutil.Process(server.pid)
    initial_bytes = peak_bytes = process.memory_info().rss
    initial_cpu_seconds = sum(process.cpu_times()[:2])
    async with AsyncExitStack() as connections:
        start_time = time.perf_counter()

        async def measure_wait() -> float:
            connection = await connections.enter_async_context(open_connection(server))
            await load_page(connection, scenario.page, scenario.query)
            return time.perf_counter() - start_time

        visits = asyncio.gather(*(measure_wait() for _ in range(scenario.visitor_count)))
        while not visits.done():
            await asyncio.sleep(SAMPLE_INTERVAL_SECONDS)
            peak_bytes = max(peak_bytes, process.memory_info().rss)
        waits = visits.result()
    return (
        f"{scenario.visitor_count} visitors on /{scenario.page}?{scenario.query}: "
        f"median wait {statistics.median(waits):.1f} s, longest {max(waits):.1f} s, "
        f"{sum(process.cpu_times()[:2]) - initial_cpu_seconds:.1f} s of CPU, "
        f"{(peak_bytes - initial_bytes) / 1e6:.0f} MB more"
    )


async def measure_cancellation(server: ServerHandle) -> str:
    """Return how long the server goes on computing after the only visitor of a long fit disconnects."""
    await warm_up(server, "steps", "data=million&algorithm=kmeans++&k=2&n_init=1")
    process = psutil.Process(server.pid)
    async with open_connection(server) as connection:
        await request_page(connection, "steps", ENDLESS_QUERY)
        await asyncio.sleep(BUSY_SECONDS)
    close_time = time.perf_counter()
    while process.cpu_percent(2 * SAMPLE_INTERVAL_SECONDS) > IDLE_CPU_PERCENT:
        if time.perf_counter() - close_time > TIMEOUT_SECONDS:
            break
    return f"The server is idle {time.perf_counter() - close_time:.1f} s after the tab of a long fit closes"


def main() -> None:
    """Run the sections that the command line names, or all of them."""
    sections = [*SCENARIOS, "cancellation"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", choices=sections)
    for section in parser.parse_args().sections or sections:
        with start_server() as server:
            scenario = SCENARIOS.get(section)
            print(asyncio.run(measure_scenario(server, scenario) if scenario else measure_cancellation(server)))


if __name__ == "__main__":
    main()
