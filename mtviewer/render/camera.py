"""A turntable camera with parallel projection, which keeps subjects upright and their sizes comparable."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mtviewer.arrays import Array
from mtviewer.render.scene import Scene

_MARGIN = 1.07
_FRONT = {"x": (0, 0, 1), "y": (0, 0, 1), "z": (0, -1, 0)}


class Box(NamedTuple):
    """A rectangle in pixels, from the top left."""

    left: int
    top: int
    width: int
    height: int


def panel_boxes(scene: Scene, width: int, height: int, caption: int) -> list[Box]:
    """Where each panel is drawn, leaving `caption` pixels free above it."""
    count = len(scene.panels)
    rows = max(1, min(scene.rows, count))
    columns = max(1, -(-count // rows))
    wide, tall = max(width // columns, 1), height // rows
    return [
        Box(i % columns * wide, i // columns * tall + caption, wide, max(tall - caption, 1))
        for i in range(count)
    ]


@dataclass(frozen=True)
class Camera:
    """Looks at `centre`, and at zoom 1 shows at least `reach` (sideways, upwards) from it in any panel."""

    centre: tuple[float, float, float] = (0.0, 0.0, 0.0)
    reach: tuple[float, float] = (1.0, 1.0)
    up: str = "y"
    azimuth: float = 0.0
    elevation: float = 0.0
    zoom: float = 1.0

    def __post_init__(self) -> None:
        if self.up.removeprefix("-") not in _FRONT or not min(*self.reach, self.zoom) > 0:
            raise ValueError(f"no camera has up {self.up}, reach {self.reach} and zoom {self.zoom}")

    @staticmethod
    def framing(*scenes: Scene) -> Camera:
        """The camera in which the scenes' subjects just fill a panel."""
        camera = Camera(up=scenes[0].up, azimuth=scenes[0].azimuth, elevation=scenes[0].elevation)
        axes = camera.axes
        corners = []
        for layer in (layer for scene in scenes for layer in scene.layers if layer.framed):
            seen = axes @ layer.vertices.T
            used = np.isfinite(seen.sum(axis=0))
            if layer.cells is not None:
                used &= np.bincount(layer.cells.ravel().astype(np.intp), minlength=len(used)) > 0
            if used.any():
                seen = seen.compress(used, axis=1)
                corners += [seen.min(axis=1), seen.max(axis=1)]
        if not corners:
            return camera
        low, high = np.min(corners, axis=0), np.max(corners, axis=0)
        half = (high - low) / 2
        wide, tall, _ = np.maximum(half, 0.02 * half.max() or 1.0).tolist()
        return replace(camera, centre=tuple(((low + high) / 2 @ axes).tolist()), reach=(wide, tall))

    @property
    def axes(self) -> Array:
        """Rows: the screen's right, its up, and the direction towards the viewer."""
        up = np.eye(3)["xyz".index(self.up[-1])] * (-1 if self.up[0] == "-" else 1)
        front = np.array(_FRONT[self.up[-1]], float)
        azimuth, elevation = np.radians([self.azimuth, self.elevation])
        level = np.cos(azimuth) * front + np.sin(azimuth) * np.cross(up, front)
        towards = np.cos(elevation) * level + np.sin(elevation) * up
        right = np.cross(up, level)
        return np.array([right, np.cross(towards, right), towards])

    def pixel(self, box: Box) -> float:
        """The length that one pixel of a panel covers."""
        return 2 * _MARGIN * max(self.reach[0] / box.width, self.reach[1] / box.height) / self.zoom

    def project(self, points: Array, box: Box) -> Array:
        """Rows x, y and nearness, in pixels, of points (N, 3)."""
        seen = self.axes @ (points - self.centre).T / self.pixel(box)
        seen[0] += box.left + box.width / 2
        seen[1] = box.top + box.height / 2 - seen[1]
        return seen

    def unproject(self, x: float, y: float, nearness: float, box: Box) -> Array:
        seen = np.array([x - box.left - box.width / 2, box.top + box.height / 2 - y, nearness])
        return self.centre + seen * self.pixel(box) @ self.axes

    def turned(self, azimuth: float, elevation: float) -> Camera:
        elevation = min(max(self.elevation + elevation, -90.0), 90.0)
        return replace(self, azimuth=(self.azimuth + azimuth) % 360, elevation=elevation)

    def zoomed(self, factor: float) -> Camera:
        return replace(self, zoom=min(max(self.zoom * factor, 0.05), 500.0))

    def panned(self, right: float, down: float, box: Box) -> Camera:
        """Follow a drag of so many pixels."""
        shift = np.array([-right, down, 0]) * self.pixel(box) @ self.axes
        return replace(self, centre=tuple((self.centre + shift).tolist()))
