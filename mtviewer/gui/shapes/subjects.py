"""The Subjects view: one held-out subject beside each model's reconstruction of it."""

from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QWidget

from mtviewer.gui.jobs import Job
from mtviewer.gui.shapes.view import ShapesView
from mtviewer.gui.widgets import ChartView, Choice, Column, SceneView, Table, split
from mtviewer.render.scene import Scene
from mtviewer.render.shape_charts import subjects_chart
from mtviewer.render.shapes import subject_scene
from mtviewer.studies.memo import Memo
from mtviewer.studies.shapes.analyses.fitted import Fitter
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.settings import MODEL_TITLES


class SubjectsView(ShapesView):
    name, title = "subjects", "Subjects"

    def build(self) -> QWidget:
        ways = {"Projected": False, "Fitted to the vertices": True}
        tooltip = "Projection gives the least geodesic error, and the fit the least vertex error."
        self.sidebar.add(self.workspace.bind("fitted", Choice("Reconstructions", ways, tooltip)))
        self.picture, self.table = SceneView("reconstructions"), Table("subjects")
        self.chart = ChartView("subjects' errors")
        self.table.selected.connect(self._pick)
        self.chart.clicked.connect(lambda _, row: self._pick(row))
        self._memo = Memo()
        self._names: tuple[str, ...] = ()
        return split(
            self.picture, split(self.table, self.chart, shares=(7, 3)), vertical=True, shares=(62, 38)
        )

    def _pick(self, row: int) -> None:
        self.workspace.change(subject=self._names[row])

    def show(self, study: ShapeStudy) -> None:
        look, cohort, memo = self.settings.look, study.trial.scored.cohort, self._memo
        errors = {
            name: each
            for name, each in study.known_errors(look.quantity).items()
            if study.has(("main", name))
        }
        if self.is_new("table", (study, look.quantity)):
            self._names = cohort.names
            unknown = np.full(len(cohort), np.nan)
            values = [
                errors[name].by_subject[look.quantity] if name in errors else unknown for name in MODEL_TITLES
            ]
            columns = [Column("Subject"), *(Column(title, "{:#.3g}") for title in MODEL_TITLES.values())]
            columns += [Column(name, "{:.4g}") for name in cohort.covariates]
            cells = (each.tolist() for each in (*values, *cohort.covariates.values()))
            self.table.show_rows(columns, list(zip(cohort.names, *cells, strict=True)))
        subject = cohort.names.index(self.settings.subject) if self.settings.subject in cohort.names else 0
        self.table.select(subject)

        fitted = self.settings.fitted

        def reconstruct(job: Job) -> Scene:
            job.stage("Reconstructing the subject")
            fold = next((fold for fold in study.trial.folds if subject in fold.held), None)
            # Under cross-validation, the subjects of a fold share its models.
            inputs = (study.trial, fold)
            models = memo.get("models", inputs, lambda: study.models_without(subject, job))
            if not fitted:
                return subject_scene(study, subject, study.reconstruct(subject, models), look)
            fitter = memo.get("fitter", inputs, lambda: Fitter(study, models))
            scene = subject_scene(study, subject, fitter.reconstruct(subject, job), look)
            # The table goes on showing the projections' errors.
            fits = [replace(panel, subtitle=f"{panel.subtitle}, fitted") for panel in scene.panels[1:]]
            return replace(scene, panels=[scene.panels[0], *fits])

        shown, is_slow = (study.trial, look, subject, fitted), self.picture.scene is None or fitted
        self.redraw("shapes", shown, reconstruct, self.picture.show_scene, loud=is_slow)
        if self.is_new("chart", (study, look, subject)):
            self.chart.show_chart(subjects_chart(study, look, subject) if "fused" in errors else None)

    def forget(self) -> None:
        super().forget()
        self._memo = Memo()
