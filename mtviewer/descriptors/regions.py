"""Region covariances: an image as one small SPD matrix for each cell of a grid (Tuzel, Porikli and Meer)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mtviewer.arrays import Array
from mtviewer.errors import Refusal, require_choice

Features = Literal["layout", "texture"]
FEATURE_NAMES = {
    "layout": ("x", "y", "I", "|Ix|", "|Iy|"),
    "texture": ("I", "|Ix|", "|Iy|", "|Ixx|", "|Iyy|"),
}
LARGEST_GRID = 8
SMALLEST_CELL = 3
# The variance of rounding to 8 bits, as a share of the squared range. It keeps a blank cell definite.
ROUNDING = 1 / (12 * 255**2)
_BAND_PIXELS = 1 << 16


@dataclass(frozen=True)
class Regions:
    """How images become descriptors: `grid`² covariances of five features, or their correlations."""

    grid: int = 2
    features: Features = "layout"
    correlation: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.grid <= LARGEST_GRID:
            raise Refusal(f"The grid must have 1 to {LARGEST_GRID} cells a side, not {self.grid}.")
        require_choice("The features", self.features, FEATURE_NAMES)

    def edges(self, pixels: int) -> list[int]:
        """Where the cells begin and end along a side of an image."""
        return [pixels * i // self.grid for i in range(self.grid + 1)]

    def describe(self, image: Array) -> Array:
        """The matrices (grid², 5, 5) of a grey image (H, W), row of cells by row of cells.

        Positions and derivatives are measured in image widths and heights, so images may differ in size.
        """
        image = np.asarray(image)
        if image.ndim != 2 or not np.isfinite(image).all():
            raise Refusal(f"A picture must be grey (H, W) and finite. This one has the shape {image.shape}.")
        height, width = image.shape
        if min(height, width) < SMALLEST_CELL * self.grid:
            raise Refusal(f"{width}×{height} pixels are too few for a {self.grid}×{self.grid} grid.")
        rows, columns = self.edges(height), self.edges(width)
        matrices = np.array(
            [
                self._covariance(image, rows[i : i + 2], columns[j : j + 2])
                for i in range(self.grid)
                for j in range(self.grid)
            ]
        )
        units = (
            [0, 0, 1, width, height] if self.features == "layout" else [1, width, height, width**2, height**2]
        )
        matrices += np.diag(np.square(units, dtype=float) * ROUNDING * (float(np.ptp(image)) or 1.0) ** 2)
        if self.correlation:
            deviations = np.sqrt(np.einsum("fii->fi", matrices))
            matrices /= deviations[:, :, None] * deviations[:, None, :]
        return matrices

    def _covariance(self, image: Array, rows: list[int], columns: list[int]) -> Array:
        """Summed over bands of rows, so that a large photograph's features are never all in memory."""
        (top, bottom), (left, right) = rows, columns
        step = max(_BAND_PIXELS // (right - left), 1)
        moments, sums, origin = np.zeros((5, 5)), np.zeros(5), None
        for start in range(top, bottom, step):
            band = self._features(image, start, min(start + step, bottom), left, right)
            origin = band[:, :1].copy() if origin is None else origin
            band -= origin
            moments += band @ band.T
            sums += band.sum(axis=1)
        count = (bottom - top) * (right - left)
        return (moments - np.outer(sums, sums) / count) / (count - 1)

    def _features(self, image: Array, top: int, bottom: int, left: int, right: int) -> Array:
        height, width = image.shape
        y, x = np.arange(top - 1, bottom + 1), np.arange(left - 1, right + 1)
        patch = image.take(y, axis=0, mode="clip").take(x, axis=1, mode="clip").astype(np.float64)
        centre = patch[1:-1, 1:-1]
        west, east, north, south = patch[1:-1, :-2], patch[1:-1, 2:], patch[:-2, 1:-1], patch[2:, 1:-1]
        planes = [centre, abs(east - west) * (width / 2), abs(south - north) * (height / 2)]
        if self.features == "layout":
            planes = [x[1:-1] / width, y[1:-1, None] / height, *planes]
        else:
            planes += [abs(east + west - 2 * centre) * width**2, abs(south + north - 2 * centre) * height**2]
        band = np.empty((5, *centre.shape))
        for feature, plane in zip(band, planes, strict=True):
            feature[:] = plane
        return band.reshape(5, -1)
