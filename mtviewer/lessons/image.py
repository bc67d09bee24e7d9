"""An image as a point: LSML on a picture that shifts."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from mtviewer.arrays import Array
from mtviewer.lessons.parts.lesson import Knob, Lesson, Reading, Slide, State, Step
from mtviewer.lsml.images import planes
from mtviewer.lsml.images.learning import learn_manifold
from mtviewer.lsml.images.quality import psnr
from mtviewer.lsml.images.traversal import ImageManifold
from mtviewer.render.camera import Camera
from mtviewer.render.ink import Bitmap, Dots, Ink, InkPanel, Label, Line
from mtviewer.stats.pca import fit_pca
from mtviewer.studies.images.demos import demo_picture

SIDE, MOST, PAIRS = 96, 24, 12
THUMBNAIL = (0.0, -0.66)
CAMERA = Camera()
SHIFT = Knob("shift", "Shift", 0, MOST, "How far the picture has moved to the right.", "px")
TRUE, WRONG, LEARNED = 2, 4, 0


@dataclass(frozen=True)
class Shift(State):
    shift: int = 16


@cache
def photograph(name: str) -> Array:
    """In grey, with a margin of `MOST` pixels round what is shown."""
    grey = planes.luma(demo_picture(name)) / planes.WHITE
    return planes.shrink(grey, (SIDE + 2 * MOST) / len(grey))


def seen(whole: Array, shift: int = 0) -> Array:
    return whole[MOST:-MOST, MOST - shift : MOST - shift + SIDE]


@cache
def flowers() -> tuple[Array, Array]:
    """The flower at every shift, and each one's two leading principal coordinates."""
    images = np.array([seen(photograph("flower"), shift) for shift in range(MOST + 1)])
    places = fit_pca(images[0], rows := (images - images.mean(axis=0)).reshape(MOST + 1, -1), 2).scores(rows)
    places *= np.sign([places[-1, 0], -places[0, 1]]) / abs(places).max() * 0.85
    return images, places


@cache
def manifold() -> ImageManifold:
    return learn_manifold([seen(photograph("temple"), shift) for shift in range(PAIRS + 1)], 1, "uniform")


@cache
def euler_walk() -> list[Array]:
    """The flower after each pixel of adding its tangent image, in half-pixel steps."""
    path = [photograph("flower")]
    for _ in range(2 * MOST):
        path.append(path[-1] + manifold().features.tangents(path[-1], manifold().theta)[0] / 2)
    return path[::2]


def picture(title: str, pixels: Array, colour: int | None = None) -> InkPanel:
    return InkPanel(title, (), accent=colour, ink=[Bitmap(pixels)])


def signed(values: Array) -> Array:
    """Zero as mid grey."""
    return 0.5 + 0.5 * values / np.quantile(abs(values), 0.995)


def curve_of_images(ink: list[Ink]) -> InkPanel:
    places = flowers()[1]
    ends = [Label(places[end], f"{end} px", "muted", (0, -22)) for end in (0, MOST)]
    return InkPanel("Among all images", (), ink=[Line(places, TRUE, 3), Dots(places, TRUE, 7), *ends, *ink])


def point(state: Shift, time: float) -> Slide:
    images, places = flowers()
    image, here = images[state.shift], places[state.shift]
    marker: list[Ink] = [
        Line([here, np.array(THUMBNAIL)], "text", 2),
        Bitmap(image, THUMBNAIL, 0.62),
        Dots(here, "text", 16),
    ]
    readings = [
        Reading("Shift", state.shift, "{} px", TRUE),
        Reading("Distance from the first image", float(np.linalg.norm(image - images[0])), "{:.1f}"),
    ]
    panels = [picture(f"{SIDE} × {SIDE} grey values", image), curve_of_images(marker)]
    return Slide(panels, camera=CAMERA, readings=readings)


def chord(state: Shift, time: float) -> Slide:
    images, places = flowers()
    half = state.shift // 2
    blend, ends = images[[0, 2 * half]].mean(axis=0), places[[0, 2 * half]]
    marks: list[Ink] = [
        Line(ends, WRONG, 3),
        Dots(ends.mean(axis=0), WRONG, 16),
        Dots(places[half], TRUE, 16),
    ]
    panels = [
        picture("Halfway along the curve", images[half], TRUE),
        picture("Halfway along the line", blend, WRONG),
        curve_of_images(marks),
    ]
    readings = [
        Reading("Half of the shift", half, "{} px", TRUE),
        Reading("Likeness (PSNR)", psnr(blend, images[half]), "{:.1f} dB", WRONG),
        Reading("Distance between the two", float(np.linalg.norm(blend - images[half])), "{:.1f}"),
    ]
    return Slide(panels, camera=CAMERA, readings=readings)


def tangent(state: Shift, time: float) -> Slide:
    whole, learned = photograph("flower"), manifold()
    found = seen(learned.features.tangents(whole, learned.theta)[0], state.shift)
    true = seen(-np.gradient(whole, axis=1), state.shift)
    panels = [
        picture("Learned from", seen(photograph("temple"), state.shift * PAIRS // MOST)),
        picture("The filter", signed(learned.filters()[0, 0]), LEARNED),
        picture("Its tangent", signed(found), LEARNED),
        picture("The true change", signed(true), TRUE),
    ]
    readings = [
        Reading("Pairs of frames", PAIRS, "{}"),
        Reading("Numbers learned", learned.theta.size, "{}", LEARNED),
        Reading(
            "Correlation with the truth",
            float(np.corrcoef(found.ravel(), true.ravel())[0, 1]),
            "{:.3f}",
            LEARNED,
        ),
        Reading("Shift", state.shift, "{} px", TRUE),
    ]
    return Slide(panels, camera=CAMERA, readings=readings)


def walk(state: Shift, time: float) -> Slide:
    true = flowers()[0][state.shift]
    added = seen(euler_walk()[state.shift]).clip(0, 1)
    warped = seen(manifold().walk(photograph("flower"), state.shift, steps=1))
    panels = [
        picture("The truth", true, TRUE),
        picture("Adding tangents", added, WRONG),
        picture("Warping once", warped, LEARNED),
    ]
    readings = [Reading("Shift", state.shift, "{} px", TRUE)]
    readings += [
        Reading("Likeness (PSNR)", psnr(image, true), "{:.1f} dB", colour)
        for image, colour in [(added, WRONG), (warped, LEARNED)]
    ]
    return Slide(panels, camera=CAMERA, readings=readings)


LESSON = Lesson(
    name="image",
    title="An image as a point",
    start=Shift(),
    link="lsml/traverse",
    link_text="Learn turning and zooming from frames",
    steps=[
        Step(
            "An image is one point",
            f"List its grey values, and it is a point with {SIDE**2:,} coordinates. Move the slider: as the "
            "picture shifts, the point traces a curve. We see its shadow on the plane that fits it best.",
            point,
            [SHIFT],
        ),
        Step(
            "A straight line leaves the curve",
            "The average of two shifted images is not a shifted image, but two ghosts. Only for tiny shifts "
            "is the curve straight enough for that. To move an image, we need the curve's tangent.",
            chord,
            [SHIFT],
        ),
        Step(
            "The tangent is an image too",
            "LSML predicts each pixel's change from the patch around it. Shown only a shifting temple, it "
            "finds a derivative filter. That gives the tangent at any image, such as a flower it never saw.",
            tangent,
            [SHIFT],
        ),
        Step(
            "Walking along the field",
            "Adding tangent images soon goes wrong: each step magnifies the errors of the last. So read off "
            "how far the filter moves things, add up the moves, and warp the image once.",
            walk,
            [SHIFT],
        ),
    ],
)
