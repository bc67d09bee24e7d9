"""Remembers the stages of a job, so that a changed setting recomputes only what depends on it."""

from collections.abc import Callable, Hashable
from typing import Any


class Memo:
    """Holds one value for each name, with the inputs that it was made from. For one job at a time."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[object, Any]] = {}

    def recall(self, name: Hashable, inputs: object) -> Any:
        """The value made from equal inputs, or None. A stale value is dropped, to free its memory."""
        entry = self._entries.get(name)
        if entry is not None and entry[0] == inputs:
            return entry[1]
        self._entries.pop(name, None)
        return None

    def keep[Value](self, name: Hashable, inputs: object, value: Value) -> Value:
        self._entries[name] = (inputs, value)
        return value

    def get[Value](self, name: Hashable, inputs: object, compute: Callable[[], Value]) -> Value:
        value: Value | None = self.recall(name, inputs)
        return self.keep(name, inputs, compute()) if value is None else value
