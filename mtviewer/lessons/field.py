"""From local tangents to a field: LSML on a curve in the plane."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mtviewer.arrays import Array
from mtviewer.lessons.parts.lesson import Knob, Lesson, Point, Reading, Slide, State, Step
from mtviewer.lsml.estimator import LSML
from mtviewer.lsml.frames import local_frames
from mtviewer.lsml.graph import nearest
from mtviewer.render.camera import Camera
from mtviewer.render.ink import Dots, Handle, Ink, InkPanel, Line
from mtviewer.render.theme import Colour

LOCAL, LEARNED = 1, 0
GRID = np.mgrid[-1.3:1.3:21j, -1.3:1.3:21j].reshape(2, -1).T
GRID = GRID[np.linalg.norm(GRID, axis=1) < 1.32]
NOISE = Knob("noise", "Noise", 0.0, 0.1, "The standard deviation of each coordinate.")
COUNT = Knob("count", "Points", 30, 200, "How many points are drawn from the curve.")
NEIGHBOURS = Knob("neighbours", "Neighbours", 2, 12, "How many neighbours each point looks at.")


@dataclass(frozen=True)
class Sample(State):
    noise: float = 0.04
    count: int = 70
    neighbours: int = 4
    probe: Point = (0.2, -0.68)


def spiral(shares: Array) -> tuple[Array, Array]:
    """Points of the true curve and its unit tangents, at shares of its length."""
    radii = 0.42 + 0.78 * shares
    rate = 2.5 * np.pi / np.log(1.2 / 0.42)
    places = radii * np.exp(1j * rate * np.log(radii))
    tangents = places * (1 + 1j * rate)
    return places.view(float).reshape(-1, 2), (tangents / abs(tangents)).view(float).reshape(-1, 2)


def sample(state: Sample) -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    points, tangents = spiral((np.arange(state.count) + rng.uniform(size=state.count)) / state.count)
    return points + state.noise * rng.normal(size=points.shape), tangents


@lru_cache(maxsize=1)
def learned(state: Sample) -> tuple[LSML, list[tuple[Array, Array]]]:
    """The fitted estimator, and each round's tangents on the grid and at the points."""
    points, model = sample(state)[0], LSML(1, n_neighbors=state.neighbours)
    return model, [
        (each.tangents(GRID)[..., 0], each.tangents(points)[..., 0]) for each in model.iterate(points)
    ]


def error(found: Array, true: Array) -> float:
    """The mean angle between lines, in degrees."""
    return float(np.degrees(np.arccos(np.abs(np.vecdot(found, true)).clip(max=1))).mean())


def dashes(
    points: Array, tangents: Array, reach: float, colour: Colour, width: float, opacity: float = 1
) -> Line:
    return Line(
        np.stack([points - reach * tangents, points + reach * tangents], axis=1), colour, width, opacity
    )


def slide(points: Array, ink: list[Ink], readings: list[Reading]) -> Slide:
    truth = Line(spiral(np.linspace(0, 1, 150))[0], "muted", 9, opacity=0.2)
    under, over = ([item for item in ink if isinstance(item, Handle) == last] for last in (False, True))
    panel = InkPanel("", (), ink=[truth, *under, Dots(points, "text", 7), *over])
    return Slide([panel], camera=Camera(reach=(1.3, 1.3)), readings=readings)


def neighbours(points: Array, count: int) -> Array:
    return nearest(points, np.zeros(len(points), int), count)


def local_tangents(points: Array, count: int) -> Array:
    return local_frames(points, neighbours(points, count), 1)[..., 0]


@lru_cache(maxsize=1)
def best_local(state: Sample) -> tuple[float, int]:
    """Local PCA's least error and its number of neighbours, chosen against the truth."""
    points, true = sample(state)
    near = neighbours(points, 24)
    return min((error(local_frames(points, near[:, : k + 1], 1)[..., 0], true), k) for k in range(2, 25))


def differences(state: Sample, time: float) -> Slide:
    points = sample(state)[0]
    pairs = np.unique(
        np.sort([(row[0], j) for row in neighbours(points, state.neighbours) for j in row[1:]]), axis=0
    )
    return slide(points, [Line(points[pairs], 2, 2)], [Reading("Differences", len(pairs), "{}", 2)])


def local(state: Sample, time: float) -> Slide:
    points, true = sample(state)
    found = local_tangents(points, state.neighbours)
    reading = Reading("Local PCA: mean error", error(found, true), "{:.1f}°", LOCAL)
    return slide(points, [dashes(points, found, 0.12, LOCAL, 4)], [reading])


def field(state: Sample, time: float) -> Slide:
    (points, true), rounds = sample(state), learned(Sample(0, state.noise, state.count, state.neighbours))[1]
    done = int(time * len(rounds))
    best, size = best_local(Sample(0, state.noise, state.count))
    on_grid, found = rounds[done - 1] if done else (0 * GRID, local_tangents(points, state.neighbours))
    ink: list[Ink] = [
        dashes(GRID, on_grid, 0.045, LEARNED, 2, 0.5),
        dashes(points, found, 0.12, LEARNED if done else LOCAL, 4),
    ]
    readings = [
        Reading(f"LSML after round {done}: mean error", error(found, true), "{:.1f}°", LEARNED),
        Reading(f"Local PCA at its best, with {size} neighbours", best, "{:.1f}°", LOCAL),
    ]
    return slide(points, ink, readings)


def walk(state: Sample, time: float) -> Slide:
    model, rounds = learned(Sample(0, state.noise, state.count, state.neighbours))
    tangent = model.tangents([state.probe])[0, :, 0]
    paths = model.traverse(state.probe, [2 * tangent, -2 * tangent], 24).swapaxes(0, 1)
    ink: list[Ink] = [dashes(GRID, rounds[-1][0], 0.045, LEARNED, 2, 0.5), Line(paths, 3, 5, arrow=True)]
    points = sample(state)[0]
    reading = Reading(
        "Distance from the data", float(np.linalg.norm(points - state.probe, axis=1).min()), colour=3
    )
    return slide(points, [*ink, Handle("probe", state.probe, 3, "x")], [reading])


LESSON = Lesson(
    name="field",
    title="From local tangents to a field",
    start=Sample(),
    link="lsml/points",
    link_text="Learn a surface from points",
    steps=[
        Step(
            "Neighbours hint at the tangent",
            "Now nobody gives us the manifold. We have only noisy points from the grey curve. The difference "
            "between two neighbours points roughly along it, and that is all that we will use.",
            differences,
            [NEIGHBOURS, NOISE, COUNT],
        ),
        Step(
            "Each point on its own",
            "Local PCA fits a line to each point's neighbours. Too few, and the noise decides. Too many, and "
            "the bend does. And between the points there is no answer at all.",
            local,
            [NEIGHBOURS, NOISE, COUNT],
        ),
        Step(
            "One smooth field for all",
            "LSML fits one smooth function from place to tangent. It alternates: how long is each step along "
            "the field, and which field best explains those steps? Every difference helps its surroundings.",
            field,
            [NOISE, NEIGHBOURS, COUNT],
            seconds=3,
        ),
        Step(
            "A field can be followed from anywhere",
            "Drag x. The field has an answer where there never was a point, so we can walk from there. Close "
            "to the data the path runs beside the curve. Far away it is only a guess.",
            walk,
        ),
    ],
)
