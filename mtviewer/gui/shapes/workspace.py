"""The Shapes workspace: runs the study that the settings describe, and hands it to the view in front."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mtviewer.errors import Refusal
from mtviewer.gui.exporting import AnyExport
from mtviewer.gui.jobs import Job
from mtviewer.gui.shapes.cohorts import CohortsView
from mtviewer.gui.shapes.controls import Controls
from mtviewer.gui.shapes.errors import ErrorsView
from mtviewer.gui.shapes.exports import study_exports
from mtviewer.gui.shapes.modes import ModesView
from mtviewer.gui.shapes.state import ShapesState
from mtviewer.gui.shapes.study.view import StudyView
from mtviewer.gui.shapes.subjects import SubjectsView
from mtviewer.gui.shapes.view import ShapesView
from mtviewer.gui.shell.projects import may_discard
from mtviewer.gui.shell.view import renew
from mtviewer.gui.shell.window import Window
from mtviewer.gui.shell.workspace import Workspace
from mtviewer.studies.memo import Memo
from mtviewer.studies.shapes.assigning import assign_paths, is_shape_input
from mtviewer.studies.shapes.inputs import InputRefusal, ShapeInputs, open_inputs
from mtviewer.studies.shapes.preview import can_preview, preview_blend
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.roll import Roll
from mtviewer.studies.shapes.study import run_study

VIEWS: tuple[type[ShapesView], ...] = (ErrorsView, ModesView, SubjectsView, StudyView, CohortsView)

_SETTLING_SECONDS = 0.3
"""Exact values wait this long after a preview, so that a slider in motion has the processor to itself."""


class ShapesWorkspace(Workspace[ShapesState]):
    defaults = ShapesState()

    def build(self) -> None:
        self.study: ShapeStudy | None = None
        """What is shown: it may be partial, a preview, or the last good result."""
        self.exact: ShapeStudy | None = None
        """The latest study whose five models are scored, and `_exact_inputs` what it was read from."""
        self._exact_inputs: ShapeInputs | None = None
        self._shown_inputs: ShapeInputs | None = None
        self.roll: Roll | None = None
        self._memo = Memo()
        self.controls = Controls(self)
        self.pages = self.add_views(VIEWS)
        self.controls.add_folded()

    def refresh(self, previous: ShapesState | None) -> None:
        settings = self.settings
        if previous is None or previous.inputs != settings.inputs:
            self.controls.show_inputs(settings.inputs)
        if previous is None or (previous.inputs, previous.study) != (settings.inputs, settings.study):
            self._run()
        elif self.study and self._shown_inputs == settings.inputs:
            self.controls.show_study(self.study)
        if previous is None:
            for page in self.pages.values():
                page.forget()
        self.pages[self.view].update()

    def view_shown(self, name: str) -> None:
        self.pages[name].update()

    def is_outdated(self) -> bool:
        inputs = self.settings.inputs
        if self.view != CohortsView.name and self.study:
            return self._shown_inputs != inputs
        return self.roll is not None and replace(self.roll.opened.inputs, mends=inputs.mends) != inputs

    @staticmethod
    def accepts(paths: list[Path]) -> bool:
        return any(map(is_shape_input, paths))

    def open_paths(self, paths: list[Path]) -> None:
        try:
            self.set_inputs(assign_paths(self.settings.inputs, paths))
        except Refusal as refusal:
            self.show_error(str(refusal))

    def set_inputs(self, inputs: ShapeInputs) -> None:
        old, window = self.settings.inputs, self.window()
        starts_anew = old.target and old.source != inputs.source and old.target != inputs.target
        if starts_anew and isinstance(window, Window) and not may_discard(window, window.key):
            self.controls.demo.set_value(old.demo)
        elif inputs == old:
            self.reload()
        elif starts_anew or inputs.demo != old.demo:
            self.change(inputs=inputs, subject=None, **{"study.group": None})
        else:
            self.change(inputs=inputs)

    def reload(self) -> None:
        self._memo = Memo()
        super().reload()

    def command(self) -> Sequence[str | Path]:
        settings = self.settings
        shown = {"--units": settings.look.units, "--up": settings.look.up}
        look = [word for option, value in shown.items() if value for word in (option, value)]
        look += ["--study"] if self.view == StudyView.name else []
        return ["shapes", *settings.inputs.options(), *settings.study.options(), *look, "--out", "results"]

    def exports(self) -> Sequence[AnyExport]:
        if self.exact is None or self.exact is not self.study:
            return []
        notes = self.roll.opened.report if self.roll else []
        return [*self.pages[self.view].exports(), *study_exports(self.exact, self.settings, notes)]

    def _run(self) -> None:
        inputs, wanted, memo = self.settings.inputs, self.settings.study, self._memo
        exact = self.exact if self._exact_inputs == inputs else None
        previewed = (
            exact is not None
            and replace(exact.settings, blend=wanted.blend) == wanted != exact.settings
            and self.settings.look.quantity == "msge"
            and can_preview(exact)
        )
        if exact and previewed:
            self.jobs.preview("blend", lambda _: preview_blend(exact, wanted.blend), self._show)
        else:
            self.jobs.cancel("blend")

        def work(job: Job) -> InputRefusal | None:
            for _ in range(10 * previewed):
                time.sleep(_SETTLING_SECONDS / 10)
                job.check()
            try:
                opened = open_inputs(inputs, job, memo)
                roll = memo.get("roll", (inputs, opened.readings, opened.notes), lambda: Roll(opened))
                job.deliver(roll)
                if not roll.is_ready:
                    return None
                cohorts = opened.cohorts(memo)
            except InputRefusal as refusal:
                return refusal
            run_study(
                *cohorts, wanted, progress=job, memo=memo, deliver=lambda study: job.deliver(study, True)
            )
            return None

        def arrived(result: Roll | ShapeStudy) -> None:
            if isinstance(result, Roll):
                self._show_roll(result)
            elif result.is_scored():
                is_news = not self.study or self.study.known_errors("msge") != result.known_errors("msge")
                if not is_news and not all(map(result.has, result.errors)):
                    return  # baselines show once they are whole
                self.jobs.cancel("blend")
                self.exact, self._exact_inputs = result, inputs
                self._show(result)
            elif exact is None:  # with the same cohorts, a whole old picture beats a part of the new
                self._show(result)

        self.jobs.run("study", work, self._refused, partial=arrived)

    def _show(self, study: ShapeStudy) -> None:
        if self.study and self.study.trial.source is not study.trial.source:
            renew(self.pages.values(), self.view)
        if self.exact and self._exact_inputs != self.settings.inputs:
            self.exact = None
        self.study, self._shown_inputs = study, self.settings.inputs
        self.controls.show_study(study)
        self.pages[self.view].update()
        self.check_age()

    def _show_roll(self, roll: Roll) -> None:
        if roll is not self.roll:
            self.roll = roll
            self.controls.show_roll(roll)
        if not roll.is_ready:
            self.show_view(CohortsView.name)
        if roll.problem:
            self.show_error(roll.problem)
        self.pages[self.view].update()
        self.check_age()

    def _refused(self, refusal: InputRefusal | None) -> None:
        if refusal:
            self.show_error(str(refusal), self.controls.beside(refusal.cause))
