"""The tab that stores a clip as key frames and coefficients, and measures the file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mtviewer.arrays import Array
from mtviewer.files.compressed import is_key
from mtviewer.files.limits import size_text
from mtviewer.gui.exporting import AnyExport, Export
from mtviewer.gui.jobs import Job
from mtviewer.gui.lsml.clips import Player, PlayingTab
from mtviewer.gui.widgets import ChartView, Choice, Headline, Note, Slider, column, split
from mtviewer.progress import Progress
from mtviewer.render.board import Board
from mtviewer.render.image_boards import wipe_board
from mtviewer.render.image_charts import rate_chart
from mtviewer.studies.images.compression import (
    CODERS,
    CURVE,
    DEFAULT_CRF,
    MOST_CRF,
    Outcome,
    compress_file,
    measure,
    verdict,
)
from mtviewer.studies.images.conversion import lost_sound
from mtviewer.studies.images.demos import BUNNY
from mtviewer.studies.images.excerpts import Excerpt, Footage
from mtviewer.studies.memo import Memo

Shown = tuple[Footage, list[Outcome]]
"""The outcomes begin with those of the chosen CRF."""


@dataclass(frozen=True)
class CompressSettings:
    clip: Excerpt = field(default_factory=lambda: Excerpt(count=25, longest_side=480))
    spacing: int = 2
    crf: int = DEFAULT_CRF
    against: str = "Original"
    divider: float = 0.5

    @property
    def job(self) -> tuple[Excerpt, int, int]:
        return self.clip, self.spacing, self.crf


class CompressTab(PlayingTab[CompressSettings]):
    name, title = "compress", "Compress"

    def build(self) -> QWidget:
        self.shown: Shown | None = None
        self.player, self.chart = Player(self, "decoded clip"), ChartView("quality against size")
        self.headline, self.remark, add = Headline(), Note(), self.sidebar.add
        self.sidebar.heading("Frames")
        self.add_slot("Demo: Big Buck Bunny")
        tooltip = "One frame in this many is stored by x264. The rest are drawn, and mended by coefficients."
        add(self.bind("spacing", Slider("Key frame spacing", 2, 8, tooltip, live=False)))
        add(
            self.bind(
                "crf", Slider("Compression (CRF)", 10, MOST_CRF, "Higher is smaller and rougher.", live=False)
            )
        )
        self.sidebar.heading("Compare")
        options = {name: name for name in ("Original", *CODERS[1:])}
        add(self.bind("against", Choice("Right", options, "What is right of the divider, at the same CRF.")))
        add(self.player.slider)
        self.add_excerpt(self.sidebar.section("Advanced"))
        self.chart.clicked.connect(lambda _, at: self.shown and self.change(crf=self.shown[1][at].crf))
        pictures = column(self.player.view, self.player.playback)
        return column(self.headline, self.remark, split(pictures, self.chart, vertical=True, shares=(3, 2)))

    def work(self, settings: CompressSettings, footage: Footage, memo: Memo, job: Job) -> Shown:
        outcomes: list[Outcome] = []
        for crf in dict.fromkeys([settings.crf, *CURVE]):
            job.stage(f"Encoding and decoding at CRF {crf}", 4 * len(footage.frames))
            work = partial(measure, footage.frames, footage.rate, settings.spacing, crf, job)
            outcomes = outcomes + memo.get(crf if crf in CURVE else "chosen", (*settings.job[:2], crf), work)
            job.deliver((footage, outcomes))
        return footage, outcomes

    def command(self) -> Sequence[str | Path]:
        clip, spacing, crf = self.settings.job
        return ["compress", clip.path or BUNNY, "clip.npz", "--spacing", str(spacing), "--crf", str(crf)]

    def exports(self) -> Sequence[AnyExport]:
        clip, spacing, crf = self.settings.job

        def write(path: Path, progress: Progress) -> str:
            compress_file(clip.path or BUNNY, path, spacing, crf, progress)
            return lost_sound(clip.path or BUNNY, path)

        return [Export("Whole clip, compressed", "clip.npz", (".npz",), write)]

    def show(self, shown: Shown) -> None:
        self.shown = shown
        footage, outcomes = shown
        self.headline.setText(verdict(outcomes[0], outcomes))
        self.remark.setText(footage.remark)
        self.slot.set_detail(footage.detail)
        self.chart.show_chart(rate_chart(outcomes, outcomes[0]))
        self.draw()

    def draw(self) -> None:
        if self.shown is None:
            return
        (footage, outcomes), settings = self.shown, self.settings
        ours, rival = outcomes[0], next((each for each in outcomes if each.coder == settings.against), None)

        def side(outcome: Outcome | None, index: int) -> tuple[str, Array]:
            if outcome is None:
                return "Original", footage.frames[index]
            return f"{outcome.coder} ({size_text(outcome.size)})", outcome.frames[index]

        def board(index: int) -> Board:
            kind = "a key frame" if is_key(index, ours.clip.count, ours.clip.spacing) else "from coefficients"
            note = f"Frame {footage.first + index}: {kind}"
            return wipe_board(
                [side(ours, index), side(rival, index)], settings.divider, note, footage.frames[index]
            )

        self.player.show(board, len(footage.frames), float(footage.rate))
