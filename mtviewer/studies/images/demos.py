"""The sequences and pictures that ship with the program."""

from functools import cache
from typing import Literal

import cv2
import numpy as np

from mtviewer.arrays import Array
from mtviewer.bundled import bundled
from mtviewer.errors import require_choice
from mtviewer.files.numpy_files import read_arrays

Demo = Literal["translation", "rotation", "zoom", "head", "eye"]
DEMOS: dict[Demo, str] = {
    "translation": "Translation",
    "rotation": "Rotation",
    "zoom": "Zoom",
    "head": "Turning head (synthetic)",
    "eye": "Moving eye (synthetic)",
}
BUNNY = bundled("assets/bunny.mp4")
_SIDE = 256
_DIGIT_WHITE = 16


@cache
def _stored(name: str) -> Array:
    return read_arrays(bundled("assets/images.npz"), [name])[name]


def _pixels(name: str) -> Array:
    return _stored(name).astype(np.float32) / 255


def demo_picture(name: str) -> Array:
    """`temple` and `flower` are colour photographs, 384 pixels a side."""
    require_choice("The picture", name, ("temple", "flower"))
    return _pixels(name)


def demo_frames(demo: Demo) -> Array:
    require_choice("The demo", demo, DEMOS)
    if demo in ("head", "eye"):
        return _pixels(demo)
    photograph, frames = demo_picture("temple"), []
    for phase in np.linspace(-1, 1, 25):
        angle, zoom = 10 * phase * (demo == "rotation"), 1.15 ** (phase * (demo == "zoom"))
        centre = (len(photograph) - 1) / 2
        matrix: Array = cv2.getRotationMatrix2D((centre, centre), -angle, zoom)
        matrix[:, 2] -= (len(photograph) - _SIDE) / 2
        if demo == "translation":
            matrix[:, 2] += 10 * np.sin(np.pi * phase), 6 * np.sin(2 * np.pi * phase)
        frames.append(cv2.warpAffine(photograph, matrix, (_SIDE, _SIDE), flags=cv2.INTER_LANCZOS4))
    return np.array(frames).clip(0, 1)


def unseen_picture(demo: Demo) -> Array:
    """Another subject, to which the demo's motion can be transferred."""
    if demo in ("head", "eye"):
        return _pixels(f"other_{demo}")
    return cv2.resize(demo_picture("flower"), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


def credit(demo: Demo) -> str:
    if demo in ("head", "eye"):
        return "The people are synthetic."
    return "Photographs by danielbuechele and vultilion, CC BY 2.0."


def digits() -> tuple[Array, Array]:
    """1,797 handwritten digits (N, 8, 8), white on black, and their labels."""
    return _stored("digits").astype(np.float32) / _DIGIT_WHITE, _stored("digit_labels")
