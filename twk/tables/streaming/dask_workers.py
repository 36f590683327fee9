"""Passes over a file on a Dask cluster. Each worker reads its own chunks and returns only the results."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import accumulate
from operator import call
from typing import Any

lazy from distributed import Client, Future, KilledWorker

from twk.errors import InputError
from twk.tables.prefetch import map_with_prefetch
from twk.tables.readers.dispatch import Reader
from twk.tables.readers.input_file import TableChunk
from twk.tables.streaming.streamed_table import ChunkFunction, ProgressFactory

TIMEOUT_SECONDS = 10
"""Timeout for the connection to the scheduler, and for the first worker."""

_BASE_PENDING_TASKS = 8
_PENDING_TASKS_PER_THREAD = 2


class DaskExecutor:
    """A `ChunkExecutor` on a Dask cluster. Construction runs one pass, to count the rows of each chunk.

    Parameters
    ----------
    client : distributed.Client
        A client whose workers can read the file.
    reader : Reader
        The open file.
    start_pass : ProgressFactory
        Reports the progress of the counting pass.
    """

    def __init__(self, client: Client, reader: Reader, start_pass: ProgressFactory) -> None:
        self._client = client
        self._chunk_loaders = list(reader.iter_chunk_loaders())
        self._first_row_indices = [0] * len(self._chunk_loaders)
        report_progress = start_pass("Counting")
        row_counts = []
        for row_count, progress_fraction in self.map_with_progress(_count_rows):
            row_counts.append(row_count)
            report_progress(progress_fraction)
        self._first_row_indices = [0, *accumulate(row_counts[:-1])]

    def map_with_progress[T](self, function: ChunkFunction[T]) -> Iterator[tuple[T, float]]:
        """Yield the result and the progress fraction of each chunk, in file order."""
        futures = (
            self._client.submit(_run_task, _ChunkTask(function, load_chunk, first_row_index), pure=False)
            for load_chunk, first_row_index in zip(self._chunk_loaders, self._first_row_indices, strict=False)
        )
        try:
            thread_count = sum(self._client.nthreads().values())
            yield from _iter_results(futures, _BASE_PENDING_TASKS + _PENDING_TASKS_PER_THREAD * thread_count)
        except (KilledWorker, CancelledError, OSError, ImportError) as error:
            first_sentence = str(error).split(". ")[0]
            raise InputError(f"The Dask cluster could not finish the work: {first_sentence}.") from error

    def map_with_chunks[T](self, function: ChunkFunction[T]) -> Iterator[tuple[T, TableChunk]]:
        """Yield each result with its chunk. Chunks are read again locally instead of being transferred."""
        results = (result for result, _ in self.map_with_progress(function))
        return zip(results, map_with_prefetch(call, self._chunk_loaders), strict=True)


class _ChunkTask:
    # Not a dataclass or a tuple, which Dask would traverse in search of nested tasks.
    def __init__(
        self, function: ChunkFunction[Any], load_chunk: Callable[[], TableChunk], first_row_index: int
    ) -> None:
        self.function = function
        self.load_chunk = load_chunk
        self.first_row_index = first_row_index


def _run_task(task: _ChunkTask) -> tuple[Any, float]:
    chunk = task.load_chunk()
    return task.function(chunk, task.first_row_index), chunk.progress_fraction


def _count_rows(chunk: TableChunk, first_row_index: int) -> int:
    return len(chunk.data)


def _iter_results(futures: Iterable[Future], max_pending: int) -> Iterator[Any]:
    """Yield results in order, submitting `max_pending` tasks ahead. Dask's executor ignores ``buffersize``."""
    pending: deque[Future] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > max_pending:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


@contextmanager
def connect_to_scheduler(address: str, reader: Reader, start_pass: ProgressFactory) -> Iterator[DaskExecutor]:
    """Connect to the Dask scheduler at `address`, and yield an executor for the chunks of `reader`.

    Raises
    ------
    InputError
        If Dask is not installed, or there is no scheduler or no worker within `TIMEOUT_SECONDS`.
    """
    try:
        client = Client(address, timeout=TIMEOUT_SECONDS, set_as_default=False)
    except ImportError:  # The lazy import is resolved here.
        raise InputError("--scheduler requires Dask; install twk with its extra, as twk[dask].") from None
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"No Dask scheduler answers at {address}.") from error
    with client:
        try:
            client.wait_for_workers(1, TIMEOUT_SECONDS)
        except TimeoutError:
            raise InputError(f"The Dask scheduler at {address} has no workers.") from None
        yield DaskExecutor(client, reader, start_pass)
