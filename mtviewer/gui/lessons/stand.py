"""One lesson's page: its slide, over a bar with the steps, the playback and the knobs."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QHBoxLayout, QSlider, QVBoxLayout, QWidget

from mtviewer.gui.exporting import AnyExport, Exportable, PictureExport
from mtviewer.gui.jobs import Job
from mtviewer.gui.lessons.slide_view import BLANK, SlideView
from mtviewer.gui.style import plain_label
from mtviewer.gui.widgets import Playback, Slider
from mtviewer.gui.widgets.layout import icon_button
from mtviewer.lessons.parts.export import save_film, save_picture
from mtviewer.lessons.parts.lesson import HELD_FROM, Lesson, Slide, State, Step
from mtviewer.lessons.parts.page import page_unit
from mtviewer.render.formats import ANIMATION_SUFFIXES, FIGURE_SUFFIXES

if TYPE_CHECKING:
    from mtviewer.gui.lessons.workspace import LessonsWorkspace

_PATIENCE = 250
"""Milliseconds for which the last step stays in sight while the next is computed."""


class Stand(QWidget, Exportable):
    """A step that moves plays once on arrival, and Space plays it over and over."""

    def __init__(self, workspace: LessonsWorkspace, lesson: Lesson[Any]) -> None:
        super().__init__()
        self.lesson, self._workspace = lesson, workspace
        self.state: State = lesson.start
        self.view = SlideView(self.step)
        self.picture = self.view.picture
        self.picture.moved.connect(lambda field, value: workspace.change(**{f"{lesson.name}.{field}": value}))
        self.picture.shown.connect(self._stop_at_the_end)
        self.back = icon_button("mdi6.chevron-left", "Previous step (Left)", lambda: workspace.advance(-1))
        self.forward = icon_button("mdi6.chevron-right", "Next step (Right)", lambda: workspace.advance(1))
        self.counter = plain_label(role="value")
        self.playback = Playback(self.picture)
        self.sliders = {
            knob: workspace.bind(
                f"{lesson.name}.{knob.field}",
                Slider(knob.label, knob.low, knob.high, knob.tooltip, unit=knob.unit, log=knob.log),
            )
            for knob in lesson.knobs
        }
        self._arrived = self._once = False
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE)
        self._patience.timeout.connect(lambda: self._show(BLANK))
        self._lay_out()

    @property
    def step(self) -> Step[Any]:
        return self.lesson.steps[self.state.step]

    def follow(self, state: State, afresh: bool) -> None:
        """Show a state. `afresh` begins its step again."""
        state, old = self.lesson.within_limits(state), self.state
        self.state, step = state, self.lesson.steps[state.step]
        if afresh or state.step != old.step:
            self._begin()
        elif not self._arrived:
            self._compute_first()
        elif step.seconds:
            if self._once:
                self._finish()
            self.playback.set_animation(step.animation(state))
        else:
            self._workspace.jobs.preview(self.lesson.name, lambda _: step.draw(state, 1.0), self._show)

    def exports(self) -> list[AnyExport]:
        step, state, slide, camera = self.step, self.state, self.view.slide, self.picture.camera
        if not self._arrived:
            return []
        name = f"{self.lesson.name}-{state.step + 1}"
        return [
            PictureExport(
                "This step",
                f"{name}.png",
                FIGURE_SUFFIXES,
                (1920, 1080),
                lambda path, size, theme, _: save_picture(step, slide, path, size, theme, camera),
            ),
            PictureExport(
                "This step, as an animation",
                f"{name}.mp4",
                ANIMATION_SUFFIXES,
                (1280, 720),
                lambda path, size, theme, job: save_film(step, state, path, size, theme, camera, job),
            ),
        ]

    def resizeEvent(self, event: QResizeEvent) -> None:
        unit = max(page_unit(self.width(), 0.91 * self.height()), 0.8)
        self._bar.setFixedHeight(round(56 * unit))
        self._bar.setStyleSheet(f"QLabel {{ font-size: {round(15 * unit)}px; }}")
        self._row.setSpacing(round(18 * unit))
        for button in self._bar.findChildren(QAbstractButton):
            button.setIconSize(QSize(28, 28) * unit)

    def _begin(self) -> None:
        self._arrived = self._once = False
        self.playback.pause()
        self.playback.set_animation(None)
        self.playback.setVisible(bool(self.step.seconds))
        self.counter.setText(f"{self.state.step + 1} / {len(self.lesson.steps)}")
        for slider in self.sliders.values():
            slider.hide()
        for knob in self.step.knobs:
            self._row.addWidget(self.sliders[knob], 3)
            self.sliders[knob].show()
        self._patience.start()
        self._compute_first()

    def _compute_first(self) -> None:
        step, state = self.step, self.state

        def work(job: Job) -> Slide:
            job.stage("Preparing the step")
            return step.draw(state, 0.0 if step.seconds else 1.0)

        self._workspace.jobs.run(self.lesson.name, work, self._arrive)

    def _arrive(self, slide: Slide) -> None:
        self._patience.stop()
        self._show(slide)
        self._arrived = True
        if self.step.seconds:
            self.playback.set_phase(0.0)
            self.playback.set_animation(self.step.animation(self.state))
            self.playback.play()
            self._once = True

    def _show(self, slide: Slide) -> None:
        self.view.step = self.step
        self.picture.show_scene(slide)

    def _stop_at_the_end(self) -> None:
        if self._once and not self.playback.playing:
            self._once = False
        elif self._once and self.playback.phase >= HELD_FROM:
            self._finish()

    def _finish(self) -> None:
        self._once = False
        self.playback.pause()
        self.playback.set_phase(1.0)

    def _lay_out(self) -> None:
        self._bar = QFrame()
        self._row = QHBoxLayout(self._bar)
        self._row.setContentsMargins(12, 0, 24, 0)
        for widget in (self.back, self.counter, self.forward):
            self._row.addWidget(widget)
        self._row.addWidget(self.playback, 3)
        self._row.addStretch(1)
        for slider in self.sliders.values():
            self._row.addWidget(slider)
        # A click must not hand the arrow keys to a control: they belong to the steps.
        for control in [*self._bar.findChildren(QSlider), *self._bar.findChildren(QAbstractButton)]:
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.view, 1)
        layout.addWidget(self._bar)
