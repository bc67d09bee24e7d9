"""A tiny workspace that uses every shared part."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mtviewer.errors import Refusal
from mtviewer.gui.exporting import Export
from mtviewer.gui.shell.workspace import Workspace
from mtviewer.gui.widgets import (
    ChartView,
    Choice,
    Column,
    Headline,
    Number,
    PathSlot,
    Playback,
    SceneView,
    Slider,
    Table,
    Toggle,
    column,
    split,
)
from mtviewer.render.chart import Chart, Marks
from mtviewer.render.scene import COLORMAPS, Animation, ColourScale, Layer, Panel, Scene
from tests.render.shapes import ball


@dataclass(frozen=True)
class Look:
    colormap: str = "viridis"
    captions: bool = True


@dataclass(frozen=True)
class Settings:
    path: Path | None = None
    gain: float | None = 0.5
    panels: int = 2
    look: Look = field(default_factory=Look)


def read_number(path):
    try:
        return float(path.read_text()) if path else 1.0
    except ValueError:
        raise Refusal(f"{path} holds no number.") from None


class Toy(Workspace[Settings]):
    defaults = Settings()
    mesh = ball()

    def build(self):
        self.result, self.refreshes = None, []
        self.sidebar.heading("Data")
        self.slot = self.sidebar.add(self.bind("path", PathSlot("Number", "A file.", placeholder="Demo")))
        self.sidebar.heading("Model")
        self.gain = self.sidebar.add(self.bind("gain", Slider("Gain λ", 0.0, 1.0, "Gain.", auto=True)))
        self.count = self.sidebar.add(
            self.bind("panels", Number("Panels", 1, 6, "Panels.")), views=("still",)
        )
        self.advanced = self.sidebar.section("Advanced")
        self.colours = self.advanced.add(self.bind("look.colormap", Choice("Colours", COLORMAPS, "Colours.")))
        self.advanced.add(self.bind("look.captions", Toggle("Captions", "Captions.")))
        self.picture, self.film = SceneView(), SceneView("film")
        self.chart, self.table, self.headline = ChartView(), Table(), Headline()
        self.playback = Playback(self.film)
        below = column(self.headline, split(self.chart, self.table))
        self.add_view("still", "Still", split(self.picture, below, vertical=True, shares=(2, 1)))
        self.add_view("moving", "Moving", column(self.film, self.playback))

    def refresh(self, previous):
        settings = self.settings
        self.refreshes.append(previous)
        self.jobs.run("study", lambda job: self.study(settings, job), self.show_study, beside=self.slot)

    def study(self, settings, job):
        value = read_number(settings.path) * (settings.gain or 0.25)
        return value, self.scene(settings, value, 0.0), settings

    def scene(self, settings, value, stretch):
        vertices, faces = self.mesh
        values = value * (vertices[faces[:, 0], 1] - vertices[:, 1].min()) / np.ptp(vertices[:, 1])
        panels = [
            Panel(
                f"Model {i} (V_Γ)",
                [Layer(vertices * (1 + stretch, 1, 1), faces, face_values=values * (i + 1))],
                "<b>$x$",
                i,
            )
            for i in range(settings.panels)
        ]
        return Scene(panels, ColourScale("Error", 0, 1, "mm", settings.look.colormap))

    def show_study(self, result):
        self.result, scene, settings = result
        rows = [(panel.title, self.result * (i + 1)) for i, panel in enumerate(scene.panels)]

        def draw(figure, theme):
            axes = figure.subplots()
            heights = [height for _, height in rows]
            axes.bar([name for name, _ in rows], heights, color=theme.palette)
            return [Marks(axes, range(len(rows)), heights, lambda i: f"bar {i}", "bars")]

        self.picture.show_scene(scene)
        self.headline.setText(f"The value is {self.result}.")
        self.chart.show_chart(Chart("Values", draw, ("Model", "Value"), rows))
        self.table.show_rows([Column("Model"), Column("Value", "{:.2f}")], rows, range(len(rows)))
        self.playback.set_animation(Animation(lambda phase: self.scene(settings, 1.0, -0.6 * phase), 0.4))

    @staticmethod
    def accepts(paths):
        return paths[0].suffix == ".number"

    def open_paths(self, paths):
        self.change(path=paths[0])

    def command(self):
        return ["toy", self.settings.path] if self.settings.path else []

    def exports(self):
        return [Export("Value", "value.txt", (".txt",), lambda path, _: path.write_text(str(self.result)))]


class Other(Toy):
    @staticmethod
    def accepts(paths):
        return paths[0].suffix == ".other"
