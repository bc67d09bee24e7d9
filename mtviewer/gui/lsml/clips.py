"""What the tabs on images share: choosing a clip, and playing two versions of it under a wipe."""

from collections.abc import Callable
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPointF

from mtviewer.files.frame_paths import VIDEO_SUFFIXES, holds_frames
from mtviewer.files.pictures import IMAGE_SUFFIXES
from mtviewer.gui.jobs import Job
from mtviewer.gui.lsml.tab import Tab
from mtviewer.gui.shell.sidebar import Section
from mtviewer.gui.widgets import Number, PathSlot, Playback, Slider, file_filter
from mtviewer.gui.widgets.picture_view import PictureView
from mtviewer.render.board import Board, Reel
from mtviewer.studies.images.excerpts import Excerpt, Footage, read_excerpt
from mtviewer.studies.memo import Memo

PICTURE_FORMATS = file_filter("Pictures", IMAGE_SUFFIXES)
_CLIP_FORMATS = file_filter("Clips", {*VIDEO_SUFFIXES, ".gif", ".tif", ".tiff", ".npz"})


def is_still(paths: list[Path]) -> bool:
    return len(paths) == 1 and paths[0].suffix.lower() in IMAGE_SUFFIXES - {".gif", ".tif", ".tiff"}


class ClipTab[Settings](Tab[Settings]):
    """A tab whose settings hold an `Excerpt` under the dotted name `clip_field`."""

    clip_field = "clip"

    @property
    def excerpt(self) -> Excerpt:
        return attrgetter(self.clip_field)(self.settings)

    def data(self) -> object:
        return self.excerpt.path

    def add_slot(self, placeholder: str) -> None:
        tooltip = "A video, a GIF, a multi-page TIFF or a folder of pictures."
        self.slot = self.sidebar.add(PathSlot("Clip", tooltip, placeholder, _CLIP_FORMATS))
        self.slot.changed.connect(lambda path: self.open_paths([path] if path else []))

    def add_excerpt(self, section: Section) -> None:
        for name, label, low, high, tooltip in (
            ("first", "First frame", 1, 10_000_000, "Where the part that is shown begins."),
            ("count", "Frames", 2, 1000, "The most frames to show."),
            (
                "longest_side",
                "Longest side",
                64,
                4096,
                "Larger frames are shrunk to this many pixels for showing.",
            ),
        ):
            section.add(self.bind(f"{self.clip_field}.{name}", Number(label, low, high, tooltip)))

    @staticmethod
    def accepts(paths: list[Path]) -> bool:
        return ClipTab.opens(paths)

    @staticmethod
    def opens(paths: list[Path]) -> bool:
        return len(paths) == 1 and holds_frames(paths[0]) and not is_still(paths)

    def open_paths(self, paths: list[Path]) -> None:
        path = paths[0] if paths else None
        if path == self.excerpt.path:
            self.workspace.reload()
        else:
            self.change(**{self.clip_field: replace(self.excerpt, path=path, first=1)})


class PlayingTab[Settings](ClipTab[Settings]):
    """Works on the clip when the settings' `job` changes, and otherwise only draws again."""

    def work(self, settings: Settings, footage: Footage, memo: Memo, job: Job) -> Any:
        raise NotImplementedError

    def show(self, shown: Any) -> None:
        raise NotImplementedError

    def draw(self) -> None:
        raise NotImplementedError

    def refresh(self, previous: Settings | None) -> None:
        settings, excerpt, job_of = self.settings, self.excerpt, attrgetter("job")
        self.slot.set_value(excerpt.path)
        if previous is None:  # the file may have changed
            self._memo = Memo()
        elif job_of(previous) == job_of(settings):
            self.draw()
            return
        memo = self._memo

        def work(job: Job) -> Any:
            return self.work(
                settings, memo.get("footage", excerpt, lambda: read_excerpt(excerpt, job)), memo, job
            )

        self.run(work, self.show, self.slot)


class Player:
    """A picture with a timeline. Dragging across the picture moves the tab's `divider`."""

    def __init__(self, tab: Tab[Any], name: str) -> None:
        self.view = PictureView(name)
        self.playback = Playback(self.view)
        self.slider = tab.bind(
            "divider", Slider("Wipe", 0.0, 1.0, "Where the two meet. Or drag across the picture.")
        )
        self._tab, self._count = tab, 0
        self.view.pressed.connect(self._wipe)
        self.view.dragged.connect(self._wipe)

    def show(self, board: Callable[[int], Board], count: int, rate: float) -> None:
        """Play `board(frame)`. A clip of another length opens at its second frame, which is a drawn one."""
        if count != self._count:
            self._count = count
            self.playback.scrubber.setSingleStep(max(round(self.playback.scrubber.maximum() / count), 1))
            self.playback.phase = 1.5 / count
        self.playback.set_animation(
            Reel(lambda phase: board(min(int(phase * count), count - 1)), count / rate)
        )

    def go_to(self, frame: int) -> None:
        self.playback.pause()
        self.playback.set_phase((frame + 0.5) / self._count)

    def _wipe(self, _name: str, pixel: QPointF) -> None:
        if self.view.scene:
            share = pixel.x() / self.view.scene[0][0].pixels.shape[1]
            self._tab.change(divider=round(min(max(share, 0.0), 1.0), 3))
