"""The Modes view: a source mode in motion, beside its transported self and the target's own."""

from functools import partial

from PySide6.QtWidgets import QGridLayout, QWidget

from mtviewer.gui.shapes.state import MIXED_MODES, Motion
from mtviewer.gui.shapes.view import ShapesView
from mtviewer.gui.widgets import ChartView, Playback, SceneView, Slider, Toggle, button, column, split
from mtviewer.render.scene import Animation
from mtviewer.render.shape_charts import spectrum_chart
from mtviewer.render.shapes import modes_animation
from mtviewer.studies.shapes.modes import ModeWalk
from mtviewer.studies.shapes.result import ShapeStudy


class ModesView(ShapesView):
    name, title = "modes", "Modes"

    def build(self) -> QWidget:
        def add(field: str, control: Slider | Toggle) -> None:
            self.sidebar.add(self.workspace.bind(f"motion.{field}", control))

        self.mode = Slider(
            "Moving mode", 1, 200, "The mode that swings. A click in the spectrum picks it too."
        )
        self.reach = Slider("Swing ±", 0.5, 4.0, "How far it swings, in standard deviations.", 0.1, "σ")
        self.position = Slider(
            "Source to target",
            0.0,
            1.0,
            "Carries the middle shape and its mode along the geodesic between the means.",
        )
        self.sidebar.heading("Motion")
        add("mode", self.mode)
        add("reach", self.reach)
        add("position", self.position)
        add("coloured", Toggle("Colour by movement", "Shows how far each vertex swings."))
        self.picture, self.spectrum = SceneView("modes"), ChartView("spectrum")
        self.playback = Playback(self.picture)
        self.playback.set_phase(0.2)
        self.playback.play()
        self.spectrum.clicked.connect(lambda _, index: self.workspace.change(**{"motion.mode": index + 1}))
        below = split(self.spectrum, self._mixer(), shares=(1, 1))
        return split(column(self.picture, self.playback), below, vertical=True, shares=(74, 26))

    def _mixer(self) -> QWidget:
        box = QWidget()
        grid = QGridLayout(box)
        grid.setContentsMargins(14, 8, 14, 8)
        grid.setHorizontalSpacing(18)
        self.mixers = []
        for mode in range(MIXED_MODES):
            slider = Slider(f"Mode {mode + 1}", -3.0, 3.0, "Adds this mode to all three shapes.", 0.1, "σ")
            slider.changed.connect(partial(self._mix, mode))
            grid.addWidget(slider, mode // 3, mode % 3)
            self.mixers.append(slider)
        reset = button("Reset the mix", "Back to the mean shapes.", lambda: self._set_mix(Motion().mix))
        grid.addWidget(reset, 2, 2)
        return box

    def _mix(self, mode: int, value: float) -> None:
        self._set_mix(
            tuple(value if each == mode else slider.value for each, slider in enumerate(self.mixers))
        )

    def _set_mix(self, mix: tuple[float, ...]) -> None:
        self.workspace.change(**{"motion.mix": mix})

    def show(self, study: ShapeStudy) -> None:
        motion, look = self.settings.motion, self.settings.look
        modes = max(study.models[name].pca.modes for name in ("source", "target"))
        mode = max(min(motion.mode, modes), 1) - 1
        self.mode.set_range(1, max(modes, 1))
        for number, (slider, value) in enumerate(zip(self.mixers, motion.mix, strict=False)):
            slider.set_value(value)
            slider.setEnabled(number < modes)

        def animate(_: object) -> Animation:
            walk = ModeWalk(study.family, mode, motion.reach, motion.mix, motion.position)
            return modes_animation(study, walk, look, motion.coloured)

        self.redraw("shapes", (study.family, look, motion), animate, self.playback.set_animation)
        if self.is_new("spectrum", (study.family, mode)):
            self.spectrum.show_chart(spectrum_chart(study, mode))
