"""Arrays whose rows are read or computed only when they are asked for."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from mtviewer.arrays import Array


@dataclass(frozen=True, eq=False)
class LazyRows:
    """Row i is row `numbers[i]` of what `make` gives. Indexing returns an ordinary array.

    `make` takes an array of row numbers. It must be picklable, so that a cluster's workers can call it.
    """

    make: Callable[[Array], Array]
    numbers: Array
    row_shape: tuple[int, ...]
    dtype: np.dtype

    @classmethod
    def of(cls, make: Callable[[Array], Array], count: int) -> LazyRows:
        """All `count` rows. The first is made at once, to learn their shape and type."""
        first = make(np.arange(1))
        return cls(make, np.arange(count), first.shape[1:], first.dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self.row_shape)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, key: Any) -> Array:
        rows, *within = key if isinstance(key, tuple) else (key,)
        numbers = self.numbers[rows]
        made = self.make(np.ravel(numbers)) if numbers.size else np.empty((0, *self.row_shape), self.dtype)
        return made[(slice(None), *within)] if numbers.ndim else made[0][tuple(within)]

    def __iter__(self) -> Iterator[Array]:
        return (self[row] for row in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)


Rows = Array | LazyRows


def subset(rows: Rows, chosen: Array) -> Rows:
    """The chosen rows, without reading any that are lazy."""
    return replace(rows, numbers=rows.numbers[chosen]) if isinstance(rows, LazyRows) else rows[chosen]


def mapped(function: Callable[[Array], Array], rows: Rows) -> Rows:
    """The rows after a picklable `function`, which takes and returns a batch. Lazy rows stay lazy."""
    if isinstance(rows, LazyRows):
        return LazyRows.of(partial(_apply, function, rows), len(rows))
    return function(rows)


def _apply(function: Callable[[Array], Array], rows: Rows, numbers: Array) -> Array:
    return function(rows[numbers])
