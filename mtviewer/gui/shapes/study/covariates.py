"""The Covariates page: a regression or classifier with and without transport, and a subject reshaped."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mtviewer.files.mesh_writers import WRITTEN_SUFFIXES, write_mesh
from mtviewer.gui.exporting import AnyExport, Export
from mtviewer.gui.shapes.state import ShapesState
from mtviewer.gui.shapes.study.options import Member, StudyOptions
from mtviewer.gui.shapes.study.page import Page, find_member
from mtviewer.gui.widgets import ChartView, Choice, Column, SceneView, Slider, Table, split
from mtviewer.progress import Progress
from mtviewer.render.study.scatters import prediction_chart
from mtviewer.render.study.scenes import reshape_scene
from mtviewer.render.theme import MODEL_COLOURS
from mtviewer.studies.shapes.analyses.analyses import Analyses
from mtviewer.studies.shapes.analyses.covariates import (
    METHOD_TITLES,
    METHODS,
    Covariate,
    learnable,
    why_not_learnable,
)
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.settings import Role

_FIGURES = {
    "accuracy": Column("Accuracy", "{:.1%}"),
    "rmse": Column("RMS error", "{:#.3g}"),
    "bias": Column("Bias", "{:+#.3g}", "The mean error: what all subjects share."),
    "scatter": Column("Scatter", "{:#.3g}", "The RMS error that is left without the bias."),
}


def _chosen(study: ShapeStudy, options: StudyOptions) -> str | None:
    """The chosen covariate, or else the table's last: ids and ages tend to come first."""
    names = learnable(study.trial)
    return options.covariate if options.covariate in names else names[-1] if names else None


class CovariatesPage(Page[Covariate | None]):
    name, title, question = (
        "covariates",
        "Covariates",
        "Does a covariate learned on the source hold on the target?",
    )

    def build_body(self) -> QWidget:
        self.covariates = self.add(
            "covariate", Choice("Covariate", {}, "What is learned from the source's shapes.")
        )
        self.members = self.add(
            "member", Choice("Subject", {}, "The subject to reshape. A click in the chart picks one too.")
        )
        self.towards = self.add(
            "towards", Choice("Towards", {}, "The class towards which the subject is reshaped.")
        )
        self.slider = self.sidebar.add(
            Slider(
                "Change", -1.0, 1.0, "Reshapes the subject as the source's shapes vary with the covariate."
            )
        )
        self.slider.changed.connect(
            lambda value: self.change(change=value / self._shown.reach) if self._shown else None
        )
        self.chart, self.table, self.picture = (
            ChartView("predictions"),
            Table("prediction errors"),
            SceneView("reshaped subject"),
        )
        self.chart.clicked.connect(lambda _, row: self._pick(row))
        self._shown: Covariate | None = None
        return split(
            split(self.chart, self.table, vertical=True, shares=(77, 23)), self.picture, shares=(52, 48)
        )

    def _pick(self, row: int) -> None:
        if self._shown:
            trial = self._shown.study.trial
            self.change(member=Member("test" if trial.test else "target", trial.scored.cohort.names[row]))

    def asks(self, study: ShapeStudy) -> object:
        return self.options.covariate

    def compute(self, analyses: Analyses, settings: ShapesState, progress: Progress) -> Covariate | None:
        name = _chosen(analyses.study, settings.analysis)
        return None if name is None else analyses.covariate(name, progress)

    def present(self, study: ShapeStudy, covariate: Covariate | None) -> None:
        self.sidebar.setEnabled(covariate is not None)
        self.towards.setVisible(bool(covariate and covariate.classes))
        if covariate is None:
            self.say("No covariate can be learned here.", why_not_learnable(study.trial))
            return
        if covariate is not self._shown:
            self._shown = covariate
            self._introduce(study, covariate)
        role, row, change, towards = self._reshaping(study, covariate)
        self.covariates.set_value(covariate.name)
        self.members.set_value(Member(role, study.trial.cohorts[role].cohort.names[row]))
        self.towards.set_value(towards)
        self.slider.set_value(change)
        shown = (covariate, role, row, change, towards, self.look)
        self.redraw("subject", shown, lambda _: reshape_scene(*shown), self.picture.show_scene)

    def _reshaping(self, study: ShapeStudy, covariate: Covariate) -> tuple[Role, int, float, int]:
        options = self.options
        role, row = find_member(study, options.member) or ("target", 0)
        towards = options.towards if 0 <= options.towards < len(covariate.classes) else 0
        return role, row, options.change * covariate.reach, towards

    def _introduce(self, study: ShapeStudy, covariate: Covariate) -> None:
        self.say(covariate.sentence, covariate.method)
        self.covariates.set_options({name: name for name in learnable(study.trial)})
        cohorts = sorted(study.trial.cohorts.items(), key=lambda each: len(each[1]))
        self.members.set_options(
            {f"{name} ({role})": Member(role, name) for role, each in cohorts for name in each.cohort.names}
        )
        self.towards.set_options({text: number for number, text in enumerate(covariate.classes)})
        self.slider.label.setText("Share of the way" if covariate.classes else f"Change of {covariate.name}")
        self.slider.set_range(-covariate.reach, covariate.reach)
        self.redraw("chart", covariate, lambda _: prediction_chart(covariate), self.chart.show_chart)
        figures = covariate.figures()
        self.table.show_rows(
            [Column("Method"), *(_FIGURES[key] for key in figures.get("guess", ()))],
            [[METHOD_TITLES[method], *each.values()] for method, each in figures.items()],
            ["line", *(MODEL_COLOURS[method] for method in METHODS)],
        )

    def exports_of(self, study: ShapeStudy, covariate: Covariate | None) -> Sequence[AnyExport]:
        if covariate is None:
            return []
        role, row, change, towards = self._reshaping(study, covariate)

        def write(path: Path, _: Progress) -> None:
            vertices = covariate.reshaped(role, row, change, towards)
            write_mesh(path, study.trial.cohorts[role].restore(vertices, row), study.faces)

        return [Export("Reshaped subject, as a mesh", "reshaped.ply", tuple(WRITTEN_SUFFIXES), write)]

    def clear(self) -> None:
        super().clear()
        self._shown = None
