"""Runs passes on an existing Dask cluster. Its workers read their own files."""

import math
import pickle
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import metadata
from operator import add
from typing import Any

from mtviewer import __version__, parallel, passes
from mtviewer.errors import Refusal
from mtviewer.passes import Share
from mtviewer.progress import Progress

_CONNECT_SECONDS = 10
_SECONDS_WITHOUT_WORKERS = 60
_SHARES_PER_WORKER = 4
_POLL_SECONDS = 0.02


@contextmanager
def dask_cluster(address: str) -> Iterator[None]:
    """Inside the block, cohorts stay on disk and the workers of the scheduler at `address` pass over them."""
    try:
        import distributed
    except ImportError as error:
        raise Refusal("A cluster needs Dask. In mtviewer's folder, run: pip install '.[dask]'") from error
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Refusal(
            f"No Dask scheduler answers at '{address}'. Start one with `dask scheduler`, and give the "
            "address that it prints, such as tcp://127.0.0.1:8786."
        ) from error
    try:
        with client, passes.running_on(DaskCluster(client, address)):
            yield
    except distributed.KilledWorker as error:
        raise Refusal(
            f"Several workers of {address} died on the same part of the cohort. They may need more memory."
        ) from error
    except (CancelledError, distributed.comm.CommClosedError) as error:
        raise Refusal(f"The connection to the scheduler at {address} was lost.") from error


class DaskCluster:
    """Everything that a task needs stays in the scheduler's graph, so Dask can redo a lost worker's part."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        versions = client.run(metadata.version, "mtviewer", on_error="return")
        if odd := [worker for worker, version in versions.items() if version != __version__]:
            raise Refusal(f"Every worker needs mtviewer {__version__}. Install it on {', '.join(odd)}.")

    def total[Result](self, work: Share[Result], chunks: Sequence[slice], progress: Progress) -> Result:
        most = math.ceil(len(chunks) / (_SHARES_PER_WORKER * self._workers(progress)))
        shares = [chunks[part] for part in parallel.chunks(len(chunks), most)]
        pending = deque(self._submit(work, shares))
        # A sum can be as large as a model, so the workers add up, in pairs, and only the total comes here.
        level = list(pending)
        while len(level) > 1:
            pairs = zip(level[::2], level[1::2], strict=False)
            level = [self._client.submit(add, *pair) for pair in pairs] + level[len(level) // 2 * 2 :]
        for share in shares:
            self._wait(pending.popleft(), progress)
            progress.advance(share[-1].stop - share[0].start)
        return self._wait(level[0], progress).result()

    def each[Result](
        self, work: Callable[[slice], Result], chunks: Sequence[slice], progress: Progress
    ) -> Iterator[Result]:
        pending = deque(self._submit(work, chunks))
        for chunk in chunks:
            yield self._wait(pending.popleft(), progress).result()
            progress.advance(chunk.stop - chunk.start)

    def _submit(self, work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        with warnings.catch_warnings():
            # Dask would have it scattered, but scattered data is lost with the worker that holds it.
            warnings.filterwarnings("ignore", "Sending large graph")
            sent = self._client.submit(pickle.loads, pickle.dumps(work, protocol=5), pure=False)
        return [self._client.submit(_call, sent, item, pure=False) for item in items]

    def _wait(self, future: Any, progress: Progress) -> Any:
        while not future.done():
            self._workers(progress)
            time.sleep(_POLL_SECONDS)
        if future.status != "finished":
            future.result()
        return future

    def _workers(self, progress: Progress) -> int:
        """How many there are, once there are any."""
        deadline = time.monotonic() + _SECONDS_WITHOUT_WORKERS
        while True:
            progress.check()
            if self._client.status != "running":
                raise CancelledError
            if count := len(self._client.nthreads()):
                return count
            if time.monotonic() > deadline:
                raise Refusal(f"{self._address} has no workers. Start some: dask worker {self._address}")
            time.sleep(_POLL_SECONDS)


def _call[Result](work: Callable[[Any], Result], item: Any) -> Result:
    return work(item)
