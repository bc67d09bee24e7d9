"""The tab that raises a clip's frame rate, or drops frames to see how well that works."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from PySide6.QtWidgets import QWidget

from mtviewer.arrays import Array
from mtviewer.files.frame_writers import WRITTEN_SUFFIXES
from mtviewer.gui.exporting import AnyExport, Export
from mtviewer.gui.jobs import Job
from mtviewer.gui.lsml.clips import Player, PlayingTab
from mtviewer.gui.widgets import ChartView, Choice, Headline, Note, Number, Toggle, column, split
from mtviewer.lsml.images.interpolation import MOST_FACTOR, Method
from mtviewer.progress import Progress
from mtviewer.render.board import Board
from mtviewer.render.image_boards import wipe_board
from mtviewer.render.image_charts import scores_chart
from mtviewer.studies.images.comparison import METHODS, Trial, Version, verdict
from mtviewer.studies.images.conversion import interpolate_file, lost_sound
from mtviewer.studies.images.demos import BUNNY
from mtviewer.studies.images.excerpts import Excerpt, Footage
from mtviewer.studies.memo import Memo

Side = Literal["lsml", "cross-fade", "truth"]
Shown = tuple[Trial, Version, Version]


@dataclass(frozen=True)
class InterpolateSettings:
    clip: Excerpt = field(default_factory=Excerpt)
    factor: int = 2
    hold_out: bool = True
    method: Method = "best"
    left: Side = "lsml"
    right: Side = "cross-fade"
    divider: float = 0.5

    @property
    def job(self) -> tuple[Excerpt, int, bool, Method]:
        return self.clip, self.factor, self.hold_out, self.method


class InterpolateTab(PlayingTab[InterpolateSettings]):
    name, title = "interpolate", "Interpolate"

    def build(self) -> QWidget:
        self.shown: Shown | None = None
        self.player, self.chart = Player(self, "wipe"), ChartView("scores")
        self.headline, self.remark = Headline(), Note()
        add, methods = self.sidebar.add, {name: key for key, name in METHODS.items() if key != "cross-fade"}
        self.sidebar.heading("Frames")
        self.add_slot("Demo: Big Buck Bunny")
        add(self.bind("factor", Number("Factor", 2, MOST_FACTOR, "How many times as many frames.")))
        add(self.bind("hold_out", Toggle("Hold out frames", "Drop frames, draw them again, and score them.")))
        tooltip = (
            "LSML's coefficients vary over the picture. With one vector for a pair of frames, it ghosts."
        )
        add(self.bind("method", Choice("Method", methods, tooltip)))
        self.sidebar.heading("Compare")
        sides = {"LSML": "lsml", "Cross-fade": "cross-fade", "Original frames": "truth"}
        add(
            self.bind("left", Choice("Left", sides, "What is left of the divider. The error map is of this."))
        )
        add(self.bind("right", Choice("Right", sides, "What is right of the divider.")))
        add(self.player.slider)
        self.add_excerpt(self.sidebar.section("Advanced"))
        self.chart.clicked.connect(lambda _, at: self.shown and self.player.go_to(self.shown[0].held_out[at]))
        pictures = column(self.player.view, self.player.playback)
        return column(self.headline, self.remark, split(pictures, self.chart, vertical=True, shares=(2, 1)))

    def work(self, settings: InterpolateSettings, footage: Footage, memo: Memo, job: Job) -> Shown:
        trial, inputs = Trial(footage, settings.factor, settings.hold_out), settings.job[:3]

        def version(method: Method) -> Version:
            return memo.get(method, inputs, lambda: trial.version(method, job))

        faded = version("cross-fade")
        if settings.method == "best" and not memo.recall("best", inputs):
            job.deliver((trial, version("fast"), faded))
        return trial, version(settings.method), faded

    def command(self) -> Sequence[str | Path]:
        settings = self.settings
        method = [] if settings.method == "best" else ["--method", settings.method]
        return [
            "interpolate",
            settings.clip.path or BUNNY,
            "smooth.mp4",
            "--factor",
            str(settings.factor),
            *method,
        ]

    def exports(self) -> Sequence[AnyExport]:
        settings = self.settings

        def write(path: Path, progress: Progress) -> str:
            interpolate_file(settings.clip.path or BUNNY, path, settings.factor, settings.method, progress)
            return lost_sound(settings.clip.path or BUNNY, path)

        label = f"Whole clip with {settings.factor}× the frames"
        return [
            Export(label, "smooth.mp4", WRITTEN_SUFFIXES, write),
            Export(f"{label}, as PNG", "frames", (), write),
        ]

    def show(self, shown: Shown) -> None:
        self.shown = shown
        trial, *versions = shown
        self.headline.setText(verdict(*shown))
        self.remark.setText(trial.remark)
        self.slot.set_detail(trial.footage.detail)
        self.chart.setVisible(trial.hold_out)
        self.chart.show_chart(scores_chart(trial, versions) if trial.hold_out else None)
        self.draw()

    def draw(self) -> None:
        if self.shown is None:
            return
        (trial, version, faded), settings = self.shown, self.settings

        def board(index: int) -> Board:
            original = trial.footage.frames[index if trial.hold_out else index // trial.factor]
            sides: dict[Side, tuple[str, Array]] = {
                "lsml": (version.name, version.frames[index]),
                "cross-fade": (faded.name, faded.frames[index]),
                "truth": ("Truth" if trial.hold_out else "Original frames", original),
            }
            number = index + (trial.footage.first if trial.hold_out else 1)
            note = f"Frame {number}: {'drawn' if index % trial.factor else 'an original'}"
            truth = original if trial.hold_out else None
            return wipe_board([sides[settings.left], sides[settings.right]], settings.divider, note, truth)

        # New frames are played at the old rate, as slow motion, so that each of them can be seen.
        self.player.show(board, trial.count, float(trial.footage.rate))
