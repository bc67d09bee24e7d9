"""A lesson is a state and a few steps. Each step draws a slide from the state."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mtviewer.lessons.parts.plot import Plot
from mtviewer.render.ink import InkScene, in_space
from mtviewer.render.scene import Animation
from mtviewer.render.theme import Colour

Point = tuple[float, ...]

HELD_FROM = 0.8
"""The phase of an animation's loop from which it rests on its last picture."""

_TOUR_SECONDS = 5.0
_TOUR_RADIUS = 0.16


@dataclass(frozen=True)
class State:
    """A lesson adds a field, with a default, for everything that a handle or a knob changes."""

    step: int = 0


@dataclass(frozen=True)
class Reading:
    """A read-out of one number or several. Those that are not defined show as a dash."""

    label: str
    value: float | tuple[float, ...]
    format: str = "{:.2f}"
    colour: Colour = "text"

    @property
    def text(self) -> str:
        values = self.value if isinstance(self.value, tuple) else (self.value,)
        return self.format.format(*values).replace("-", "−") if np.isfinite(values).all() else "—"


@dataclass(frozen=True, eq=False)
class Slide(InkScene):
    """A picture with its read-outs. A `remark` explains a special case, over the picture's foot."""

    readings: Sequence[Reading] = ()
    plot: Plot | None = None
    remark: str = ""


@dataclass(frozen=True)
class Knob:
    """A slider for a field of the state: of whole numbers if both ends are."""

    field: str
    label: str
    low: float
    high: float
    tooltip: str
    unit: str = ""
    log: bool = False

    def at(self, share: float) -> float:
        low, high = self.low, self.high
        value = low * (high / low) ** share if self.log else low + share * (high - low)
        return round(value) if isinstance(low, int) and isinstance(high, int) else value


@dataclass(frozen=True, eq=False)
class Step[AnyState: State]:
    """`draw(state, time)` runs in a worker. Time goes from 0 to 1 in `seconds`, and is 1 in a still step.

    `sets` gives fields their values on arrival. They go back to the lesson's own on leaving.
    """

    title: str
    text: str
    draw: Callable[[AnyState, float], Slide]
    knobs: Sequence[Knob] = ()
    seconds: float = 0.0
    sets: Mapping[str, Any] = field(default_factory=dict)

    @property
    def loop_seconds(self) -> float:
        return self.seconds / HELD_FROM or _TOUR_SECONDS

    def moment(self, state: AnyState, phase: float) -> tuple[AnyState, float]:
        """What to draw in a loop. A still step sweeps its first knob, or else circles its first handle."""
        if self.seconds:
            return state, min(phase / HELD_FROM, 1.0)
        return self._toured(state, 2 * np.pi * phase), 1.0

    def animation(self, state: AnyState) -> Animation:
        return Animation(lambda phase: self.draw(*self.moment(state, phase)), self.loop_seconds)

    def _toured(self, state: AnyState, angle: float) -> AnyState:
        changes: dict[str, Any] = {}
        if self.knobs:
            changes[self.knobs[0].field] = self.knobs[0].at(float(1 - np.cos(angle)) / 2)
        elif (slide := self.draw(state, 1.0)).handles:
            panel, handle = slide.handles[0]
            point = in_space(handle.position) + _TOUR_RADIUS * np.array([np.sin(angle), np.cos(angle) - 1, 0])
            on_ball = slide.panels[panel].has_ball
            changes[handle.field] = handle.value(point / np.linalg.norm(point) if on_ball else point[:2])
        return replace(state, **changes)


@dataclass(frozen=True, eq=False)
class Lesson[AnyState: State]:
    """`name` is the one in `--view lessons/NAME`. `link` is the view that does the same on full-size data."""

    name: str
    title: str
    start: AnyState
    steps: Sequence[Step[AnyState]]
    link: str
    link_text: str

    @property
    def knobs(self) -> list[Knob]:
        return list(dict.fromkeys(knob for step in self.steps for knob in step.knobs))

    def turned_to(self, state: AnyState, step: int) -> AnyState:
        """The state on going to a step."""
        left = {name: getattr(self.start, name) for name in self.steps[self.within_limits(state).step].sets}
        return replace(state, **{**left, **self.steps[step].sets, "step": step})

    def within_limits(self, state: AnyState) -> AnyState:
        """The state with its step and its knobs in range, which a project file does not promise."""
        limits = [("step", 0, len(self.steps) - 1), *((k.field, k.low, k.high) for k in self.knobs)]
        kept: dict[str, Any] = {name: max(low, min(getattr(state, name), high)) for name, low, high in limits}
        return replace(state, **kept)
