"""The Scores page: all cohorts on two modes, the shape at any point of that plane, and the outliers."""

from PySide6.QtWidgets import QWidget

from mtviewer.gui.shapes.state import ShapesState
from mtviewer.gui.shapes.study.options import Member
from mtviewer.gui.shapes.study.page import Page, find_member
from mtviewer.gui.shapes.study.plane import PlaneView
from mtviewer.gui.widgets import Choice, Column, Number, SceneView, Table, split
from mtviewer.progress import Progress
from mtviewer.render.study.scatters import scores_chart
from mtviewer.render.study.scenes import member_scene, point_scene
from mtviewer.stats.outliers import FLAG
from mtviewer.studies.shapes.analyses.analyses import Analyses
from mtviewer.studies.shapes.analyses.scores import Outliers, Scores
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.settings import Role

_COLUMNS = [
    Column("Subject, worst first"),
    Column("Cohort"),
    Column(
        "Along the modes", "{:.1f}", "A robust z-score: how extreme it is in the ways that others vary too."
    ),
    Column("Off the modes", "{:.1f}", "A robust z-score: how much of it the leading modes cannot express."),
]


class ScoresPage(Page[tuple[Scores, Outliers]]):
    name, title, question = "scores", "Scores", "Where does each subject lie, and who stands out?"

    def build_body(self) -> QWidget:
        self.add_model_choice("The model whose modes are the chart's axes.")
        self.axes = [
            self.add("across", Number("Mode across", 1, 200, "The mode along the horizontal axis.")),
            self.add("upward", Number("Mode upward", 1, 200, "The mode along the vertical axis.")),
        ]
        self.colours = self.add(
            "colour_by", Choice("Colour by", {"Cohort": None}, "A covariate, or the cohort.")
        )
        self.chart, self.picture, self.table = PlaneView("scores"), SceneView("shape"), Table("outliers")
        self.chart.clicked.connect(self._pick)
        self.chart.dragged.connect(lambda x, y: self.change(point=(round(x, 3), round(y, 3))))
        self.table.selected.connect(self._pick_ranked)
        self._study: ShapeStudy | None = None
        self._outliers: Outliers | None = None
        return split(
            split(self.chart, self.table, vertical=True, shares=(72, 28)), self.picture, shares=(62, 38)
        )

    def _pick(self, role: Role, row: int) -> None:
        if self._study:
            self.change(member=Member(role, self._study.trial.cohorts[role].cohort.names[row]), point=None)

    def _pick_ranked(self, rank: int) -> None:
        if self._outliers:
            self._pick(self._outliers.ranking[rank].role, self._outliers.ranking[rank].row)

    def asks(self, study: ShapeStudy) -> object:
        return self.options.model

    def compute(
        self, analyses: Analyses, settings: ShapesState, progress: Progress
    ) -> tuple[Scores, Outliers]:
        return analyses.scores(settings.analysis.model, progress), analyses.outliers(progress)

    def present(self, study: ShapeStudy, result: tuple[Scores, Outliers]) -> None:
        (scores, outliers), options, look = result, self.options, self.look
        covariates = [name for each in study.trial.cohorts.values() for name in each.cohort.covariates]
        if outliers is not self._outliers:
            self._study, self._outliers = study, outliers
            self._list(study, outliers, covariates)
        most = max(study.models[options.model].pca.modes, 2)
        for axis in self.axes:
            axis.set_range(1, most)
        modes = min(options.across, most) - 1, min(options.upward, most) - 1
        colour_by = options.colour_by if options.colour_by in covariates else None
        self.colours.set_value(colour_by)
        plotted = (scores, modes, colour_by, look.colormap)
        self.redraw("chart", plotted, lambda _: scores_chart(*plotted), self.chart.show_chart)
        if point := options.point:
            self.chart.show_cursor(point)
            self.table.clearSelection()
            there = (study, options.model, modes, point, look)
            self.redraw("shape", there, lambda _: point_scene(*there), self.picture.show_scene)
            return
        role, row = find_member(study, options.member) or (outliers.ranking[0].role, outliers.ranking[0].row)
        self.chart.show_cursor(tuple(scores.plane(modes)[role][row]))
        self.table.select([(each.role, each.row) for each in outliers.ranking].index((role, row)))
        member = (study, role, row, look)
        self.redraw("shape", member, lambda _: member_scene(*member), self.picture.show_scene)

    def _list(self, study: ShapeStudy, outliers: Outliers, covariates: list[str]) -> None:
        lacking = (
            "" if "source" in study.trial.cohorts else " A model file does not hold the source's subjects."
        )
        how = f"Click a subject, or drag anywhere to see that shape. An outlier has a z-score over {FLAG}."
        self.say(outliers.sentence, how + lacking)
        self.colours.set_options({"Cohort": None} | {name: name for name in covariates})
        self.table.show_rows(
            _COLUMNS,
            [[each.name, each.role, each.along, each.off] for each in outliers.ranking],
            ["bad" if each.flagged else "line" for each in outliers.ranking],
        )

    def clear(self) -> None:
        super().clear()
        self._study = self._outliers = None
