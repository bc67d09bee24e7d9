"""Passes over a cohort: a picklable map over chunks of its rows, and a sum.

Rows that are in memory are worked on here. Lazy rows go to the cluster, if there is one, whose workers
call the same functions on their share of the chunks.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Protocol

import numpy as np

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.progress import SILENT, Progress
from mtviewer.rows import LazyRows, Rows

type Share[Result] = Callable[[Sequence[slice]], Result]


class Cluster(Protocol):
    def total[Result](self, work: Share[Result], chunks: Sequence[slice], progress: Progress) -> Result:
        """The sum, in order, of `work` over shares of the chunks."""
        ...

    def each[Result](
        self, work: Callable[[slice], Result], chunks: Sequence[slice], progress: Progress
    ) -> Iterator[Result]:
        """`work(chunk)` for each chunk, in order."""
        ...


_cluster: ContextVar[Cluster | None] = ContextVar("cluster", default=None)


@contextmanager
def running_on(cluster: Cluster) -> Iterator[None]:
    token = _cluster.set(cluster)
    try:
        yield
    finally:
        _cluster.reset(token)


def on_cluster() -> bool:
    return _cluster.get() is not None


class Sums(tuple):
    """Several results of one pass, added entry by entry. Lists are thereby joined."""

    def __add__(self, other: tuple) -> Sums:
        return Sums(mine + theirs for mine, theirs in zip(self, other, strict=True))


def total[Result](
    work: Callable[[slice], Result], rows: Rows, chunks: Sequence[slice], progress: Progress = SILENT
) -> Result:
    """The sum of `work` over these chunks of `rows`, with a chunk for each thread."""
    return _run(partial(parallel.total, work), rows, chunks, progress)


def fold[Result](
    add: Callable[[Result | None, slice], Result],
    rows: Rows,
    chunks: Sequence[slice],
    progress: Progress = SILENT,
) -> Result:
    """For a sum too large for each thread to have its own: `add(sum so far or None, chunk)` in turn."""
    return _run(partial(_fold, add), rows, chunks, progress)


def gather(rows: LazyRows, chunks: Sequence[slice], progress: Progress = SILENT) -> Array:
    """The rows as an array."""
    kept = np.empty(rows.shape, rows.dtype)
    if cluster := _cluster.get():
        for chunk, made in zip(chunks, cluster.each(rows.__getitem__, chunks, progress), strict=True):
            kept[chunk] = made
    else:
        parallel.run(lambda chunk: np.copyto(kept[chunk], rows[chunk]), chunks, progress)
    return kept


def _run[Result](
    work: Callable[..., Result], rows: Rows, chunks: Sequence[slice], progress: Progress
) -> Result:
    cluster = _cluster.get()
    if cluster and isinstance(rows, LazyRows):
        return cluster.total(work, chunks, progress)
    return work(chunks, progress)


def _fold[Result](
    add: Callable[[Result | None, slice], Result], chunks: Sequence[slice], progress: Progress = SILENT
) -> Result:
    result = None
    for chunk in chunks:
        result = add(result, chunk)
        progress.advance(chunk.stop - chunk.start)
    assert result is not None
    return result
