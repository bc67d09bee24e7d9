"""Attributes that are computed on first use, by one thread."""

import threading
from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary


class lazy[Value]:
    """`functools.cached_property` with a lock for each object.

    Without one, every thread would factorise the same mesh. With one for the whole class, the folds of a
    cross-validation would wait for each other.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self._name = compute, compute.__name__
        self._guard = threading.Lock()
        self._locks: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        with self._guard:
            lock = self._locks.setdefault(id(instance), threading.RLock())
        with lock:
            known = vars(instance)
            if self._name not in known:
                known[self._name] = self._compute(instance)
            return known[self._name]
