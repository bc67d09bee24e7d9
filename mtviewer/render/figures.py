"""Saves scenes and animations.

They are drawn in one child process. It needs no display, leaves the window free, and takes the fall when a
graphics driver crashes.
"""

import faulthandler
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import loky

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.files.atomic import write_bytes
from mtviewer.progress import SILENT, Progress
from mtviewer.render.camera import Camera
from mtviewer.render.formats import ANIMATION_SUFFIXES, FIGURE_SUFFIXES, checked_size, checked_suffix
from mtviewer.render.scene import Animation, Scene
from mtviewer.render.system import install_advice
from mtviewer.render.theme import LIGHT, Theme

FRAME_RATE = 25
"""Frames a second. A GIF counts time in hundredths, so it keeps this rate exactly."""

# loky would take the buffers of a large figure for a leak, and restart the child.
_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}

_lock = threading.Lock()
_child: loky.ProcessPoolExecutor | None = None


def _in_child(function: str, *arguments: Any) -> Any:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulthandler.disable()
    from mtviewer.render import offscreen

    return getattr(offscreen, function)(*arguments)


def _submit(function: str, *arguments: Any) -> Future[Any]:
    global _child
    with _lock:
        if _child is not None:
            with suppress(BrokenExecutor):
                return _child.submit(_in_child, function, *arguments)
        _child = loky.ProcessPoolExecutor(1, env=_NO_RESTARTS)
        return _child.submit(_in_child, function, *arguments)


def _result(future: Future[Any], what: object) -> Any:
    try:
        return future.result()
    except BrokenExecutor, ImportError:
        raise Refusal(
            f"{what} could not be drawn: no working OpenGL driver was found. {install_advice()}"
        ) from None


def start_renderer() -> None:
    """Start the child and return at once, so that it is ready when a long computation ends."""
    _submit("warm_up")


def snug_size(scene: Scene, camera: Camera, width: int) -> tuple[int, int]:
    """A figure's size that leaves little empty space above and below the subjects."""
    columns = max(-(-len(scene.panels) // scene.rows), 1)
    subjects = scene.rows / columns * camera.reach[1] / camera.reach[0] * camera.zoom
    legends = 0.024 * scene.caption_lines * scene.rows + 0.062 * bool(scene.scale)
    return width, 2 * round(width * min(max(subjects + legends, 0.3), 0.75) / 2)


def save_scene(
    scene: Scene,
    path: Path,
    size: tuple[int, int] | None = None,
    theme: Theme = LIGHT,
    camera: Camera | None = None,
) -> None:
    """Write the panels with their captions and colour bar, as PNG, PDF or SVG."""
    suffix = checked_suffix(path, FIGURE_SUFFIXES)
    camera = camera or Camera.framing(scene)
    size = checked_size(size or snug_size(scene, camera, 1800))
    drawing = _submit("draw", scene, camera, size, theme, suffix)
    content = _result(drawing, path)
    write_bytes(path, content)


def save_animation(
    animation: Animation,
    path: Path,
    size: tuple[int, int] = (1280, 720),
    theme: Theme = LIGHT,
    camera: Camera | None = None,
    progress: Progress = SILENT,
) -> None:
    """Write one loop as MP4 or GIF."""
    view = camera or Camera.framing(*(animation.frame(quarter / 4) for quarter in range(4)))

    def frame(phase: float, size: tuple[int, int]) -> Array:
        return scene_pixels(animation.frame(phase), size, theme, view)

    save_frames(frame, animation.seconds, path, size, progress)


def scene_pixels(scene: Scene, size: tuple[int, int], theme: Theme, camera: Camera) -> Array:
    """The figure as bytes (H, W, 3)."""
    return _result(_submit("draw", scene, camera, size, theme, None), "The picture")


def save_frames(
    frame: Callable[[float, tuple[int, int]], Array],
    seconds: float,
    path: Path,
    size: tuple[int, int],
    progress: Progress = SILENT,
) -> None:
    """Write the loop of `frame(phase, size)`. An MP4's sides are made even, as players need."""
    suffix = checked_suffix(path, ANIMATION_SUFFIXES)
    width, height = checked_size(size)
    size = (width // 2 * 2, height // 2 * 2) if suffix == ".mp4" else size
    count = max(round(seconds * FRAME_RATE), 2)
    progress.stage("Drawing frames", count)

    def frames(ahead: ThreadPoolExecutor) -> Iterator[Array]:
        coming = ahead.submit(frame, 0.0, size)
        for index in range(1, count + 1):
            pixels = coming.result()
            if index < count:
                coming = ahead.submit(frame, index / count, size)
            yield pixels
            progress.advance()

    from mtviewer.files.frame_writers import write_video  # loads FFmpeg and OpenCV, which stills do not need
    from mtviewer.files.video import evenly

    with ThreadPoolExecutor(1, "mtviewer-frames") as ahead:
        write_video(Path(path), evenly(frames(ahead), Fraction(FRAME_RATE)), Fraction(FRAME_RATE))
