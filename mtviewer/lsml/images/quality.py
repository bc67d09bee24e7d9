"""How close a frame is to the true one. Both measures are of luma, rounded to 8 bits."""

import cv2
import numpy as np

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.lsml.images import planes

EXACT = 60.0
"""The highest PSNR reported, in dB. Without a ceiling, one exact frame would make a mean infinite."""


def _levels(frame: Array, truth: Array) -> tuple[Array, Array]:
    x, y = planes.luma(planes.checked(frame, "The frame")), planes.luma(planes.checked(truth, "The truth"))
    if x.shape != y.shape:
        raise Refusal(f"The frame has the shape {x.shape}, and the truth has {y.shape}.")
    return np.rint(x).astype(float), np.rint(y).astype(float)


def psnr(frame: Array, truth: Array) -> float:
    error = np.mean(np.square(np.subtract(*_levels(frame, truth))))
    return float(-10 * np.log10(max(error / planes.WHITE**2, 10 ** (-EXACT / 10))))


def ssim(frame: Array, truth: Array) -> float:
    """Wang, Bovik, Sheikh and Simoncelli (2004), with an 11×11 Gaussian window, away from the borders."""
    x, y = _levels(frame, truth)
    mx, my, squares, product = (cv2.GaussianBlur(p, (11, 11), 1.5) for p in (x, y, x * x + y * y, x * y))
    dark, flat, means = (0.01 * planes.WHITE) ** 2, (0.03 * planes.WHITE) ** 2, mx * mx + my * my
    scores = (
        (2 * mx * my + dark) * (2 * (product - mx * my) + flat) / ((means + dark) * (squares - means + flat))
    )
    return float((scores[5:-5, 5:-5] if min(x.shape) > 10 else scores).mean())
