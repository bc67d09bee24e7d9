"""Maps and sums over threads. The work must release the GIL, as kernels and numpy do."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, reduce
from operator import iadd

from threadpoolctl import ThreadpoolController

from mtviewer import memory
from mtviewer.progress import SILENT, Progress

WORKERS = os.process_cpu_count() or 1

_MEMORY_FOR_A_THREAD = 400_000_000

_thread = threading.local()
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


@cache
def _libraries() -> ThreadpoolController:
    import numpy  # noqa: F401  (the controller finds only libraries that are loaded)

    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread for each caller. The limit is the process's, so overlapping jobs share it."""
    global _blas_users
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.close()


def chunks(count: int, most: int) -> list[slice]:
    """Cut `range(count)` into even slices of at most `most`, whatever the number of cores."""
    pieces = -(-count // max(most, 1))
    return [slice(count * i // pieces, count * (i + 1) // pieces) for i in range(pieces)]


def threads(needs: float = 0) -> int:
    """One for each core, but fewer under a memory limit, or if each one `needs` more bytes than are spare."""
    count, limit = WORKERS, memory.limit()
    if limit is not None:
        count = min(count, limit // _MEMORY_FOR_A_THREAD)
    return max(1, min(count, int(memory.spare() // needs)) if needs else count)


def stream[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], progress: Progress = SILENT, needs: float = 0
) -> Iterator[Result]:
    """Yield `work(item)` in order, a few items ahead. Progress advances by a slice's length, else by one.

    A call from inside another's work runs in that thread. `needs` is the memory that one item takes.
    """

    def step(item: Item) -> Result:
        progress.check()
        result = work(item)
        progress.advance(item.stop - item.start if isinstance(item, slice) else 1)
        return result

    items = list(items)
    if len(items) < 2 or getattr(_thread, "is_worker", False) or (count := threads(needs)) < min(2, WORKERS):
        yield from map(step, items)
        return
    pool = ThreadPoolExecutor(count, "mtviewer", setattr, (_thread, "is_worker", True))
    with serial_blas():
        try:
            yield from pool.map(step, items, buffersize=2 * count)
        finally:
            pool.shutdown(cancel_futures=True)


def run[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], progress: Progress = SILENT
) -> list[Result]:
    """The list of `work(item)`."""
    return list(stream(work, items, progress))


def total[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], progress: Progress = SILENT
) -> Result:
    """The sum of `work(item)`, added in order so that it repeats exactly. The first result is added to."""
    return reduce(iadd, stream(work, items, progress))
