"""The pages that compare the five models in charts."""

from PySide6.QtWidgets import QWidget

from mtviewer.gui.shapes.state import ShapesState
from mtviewer.gui.shapes.study.page import Page
from mtviewer.gui.widgets import ChartView, Choice, Column, Table, split
from mtviewer.progress import Progress
from mtviewer.render.study.curves import angles_chart, fitting_chart, learning_chart, quality_chart
from mtviewer.studies.shapes import verdict
from mtviewer.studies.shapes.analyses.analyses import Analyses
from mtviewer.studies.shapes.analyses.borrowing import LearningCurves
from mtviewer.studies.shapes.analyses.quality import Quality
from mtviewer.studies.shapes.analyses.report import fitting_sentence, vertex_errors
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.settings import ModelName


class BorrowingPage(Page[LearningCurves]):
    name, title, question = "borrowing", "Borrowing", "What is borrowing worth?"

    def build_body(self) -> QWidget:
        quantities = {"Geodesic error (MSGE)": "msge", "Vertex error": "vertex_error"}
        self.sidebar.add(
            self.workspace.bind(
                "look.quantity", Choice("Quantity", quantities, "The error that the curves show.")
            )
        )
        self.chart, self.table = ChartView("learning curves"), Table("equivalent subjects")
        self._sizes: list[int] = []
        self.chart.clicked.connect(lambda _, index: self._pick(index))
        self.table.selected.connect(self._pick)
        return split(self.chart, self.table, shares=(75, 25))

    def _pick(self, index: int) -> None:
        self.change(size=self._sizes[min(index, len(self._sizes) - 1)])

    def asks(self, study: ShapeStudy) -> object:
        return self.look.quantity

    def compute(self, analyses: Analyses, settings: ShapesState, progress: Progress) -> LearningCurves:
        return analyses.learning_curves(settings.look.quantity, progress)

    def present(self, study: ShapeStudy, curves: LearningCurves) -> None:
        size = curves.nearest_size(self.options.size)
        self.say(curves.sentence(size), curves.method)
        self.chart.show_chart(learning_chart(curves, self.units(study), size))
        self._sizes = curves.sizes[: curves.own].tolist()
        self.table.show_rows(
            [
                Column("Fused with", "{:,}"),
                Column("Target only with", tooltip="The number that gives the same error."),
            ],
            [[each, str(curves.equivalent(each))] for each in self._sizes],
        )
        self.table.select(self._sizes.index(size))


class QualityPage(Page[Quality]):
    name, title, question = "quality", "Quality", "How compact, general and specific is each model?"

    def build_body(self) -> QWidget:
        self.chart, self.angles = ChartView("model quality"), ChartView("principal angles")
        return split(self.chart, self.angles, vertical=True, shares=(60, 40))

    def compute(self, analyses: Analyses, settings: ShapesState, progress: Progress) -> Quality:
        return analyses.quality(progress)

    def present(self, study: ShapeStudy, quality: Quality) -> None:
        self.say(quality.sentence, quality.method)
        self.chart.show_chart(quality_chart(quality, study.settings.space, self.units(study)))
        self.angles.show_chart(angles_chart(quality))


Errors = dict[str, dict[ModelName, float]]


class FittingPage(Page[Errors]):
    name, title, question = "fitting", "Vertex fit", "What does fitting to the vertices gain over projection?"

    def build_body(self) -> QWidget:
        self.chart = ChartView("fitted vertex errors")
        return self.chart

    def asks(self, study: ShapeStudy) -> object:
        return study.is_scored("other_space")

    def compute(self, analyses: Analyses, settings: ShapesState, progress: Progress) -> Errors:
        return vertex_errors(analyses, progress)

    def present(self, study: ShapeStudy, errors: Errors) -> None:
        note = (
            "Projection finds the coefficients with the least geodesic error, and the fit those whose "
            "vertices lie nearest, at some cost in geodesic error. The Subjects view shows either."
            if study.settings.space == "lie-bodies"
            else "In vertex space, projection is the fit already, but for the pose."
        )
        self.say(fitting_sentence(errors, self.units(study)), f"{note} {verdict.method(study)}")
        self.chart.show_chart(fitting_chart(errors, self.units(study)))
