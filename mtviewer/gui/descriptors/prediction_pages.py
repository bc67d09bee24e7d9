"""The views of the predictions: the tangent space, the scores and the gallery."""

from typing import Any

from PySide6.QtWidgets import QWidget

from mtviewer.descriptors.model import METHODS
from mtviewer.gui.descriptors.page import Page
from mtviewer.gui.descriptors.settings import Settings
from mtviewer.gui.widgets import (
    ChartView,
    Choice,
    Column,
    Headline,
    Note,
    Number,
    Slider,
    Table,
    column,
    padded,
    split,
)
from mtviewer.progress import Progress
from mtviewer.render.chart import Chart
from mtviewer.render.descriptors import gallery, plane, samples, scores
from mtviewer.render.descriptors.style import METHOD_COLOURS
from mtviewer.studies.descriptors import report
from mtviewer.studies.descriptors.calibration import CalibrationCurve, calibration_curve
from mtviewer.studies.descriptors.journey import STOPS, Journey
from mtviewer.studies.descriptors.scores import MEASURE_TITLES
from mtviewer.studies.descriptors.study import DescriptorStudy


class SamplePage(Page):
    """A page with the selected sample beside it."""

    def build_inspector(self) -> QWidget:
        self.headline, self.sample, self.caption = Headline(), ChartView("sample"), Note()
        return column(self.sample, padded(self.caption))

    def show(self, study: DescriptorStudy, settings: Settings) -> None:
        selected = self.workspace.selected
        self.headline.setText(report.finding(study))
        self.caption.setText(samples.sample_caption(study, selected))
        self.redraw(
            "sample",
            (study, selected),
            lambda _: samples.sample_chart(study, selected),
            self.sample.show_chart,
        )


class TransportPage(SamplePage):
    name, title = "transport", "Transport"

    def build(self) -> QWidget:
        workspace, inspector = self.workspace, self.build_inspector()
        self.journey: Journey | None = None
        self.plane, self.curve = ChartView("tangent space"), ChartView("score along the geodesic")
        tooltip = "0 leaves the model at the source's mean p. 1 transports it to the target's mean q."
        self.way = workspace.bind(
            "way", Slider("Carry the model along the geodesic, from p to q", 0.0, 1.0, tooltip)
        )
        self.plane.clicked.connect(self._pick)
        self.curve.clicked.connect(lambda _, index: workspace.change(way=round(float(STOPS[index]), 2)))
        beside = split(self.curve, inspector, vertical=True, shares=(5, 6))
        return column(self.headline, split(column(self.plane, padded(self.way)), beside, shares=(5, 3)))

    def show(self, study: DescriptorStudy, settings: Settings) -> None:
        super().show(study, settings)
        self.redraw("journey", study, lambda job: Journey(study, job), self._keep, loud=True)
        journey, selected = self.journey, self.workspace.selected
        if journey and journey.study is study:

            def charts(_: Progress) -> tuple[Chart, Chart | None]:
                stop = journey.at(settings.way)
                return plane.plane_chart(journey, stop, selected), plane.journey_chart(journey, stop)

            self.redraw("stop", (journey, settings.way, selected), charts, self._show)

    def clear(self) -> None:
        super().clear()
        self.journey = None

    def _keep(self, journey: Journey) -> None:
        self.journey = journey
        self.workspace.update_page()

    def _show(self, charts: tuple[Chart, Chart | None]) -> None:
        self.plane.show_chart(charts[0])
        self.curve.show_chart(charts[1])
        self.curve.setVisible(charts[1] is not None)

    def _pick(self, role: str, index: int) -> None:
        if self.journey and self.journey.study is self.workspace.study:
            shown = self.journey.source_shown if role == "source" else self.journey.target_shown
            if index < len(shown):
                self.workspace.select((role, int(shown[index])))


class ScoresPage(Page):
    name, title = "scores", "Scores"

    def build(self) -> QWidget:
        self.headline, self.table, self.note = Headline(), Table("scores"), Note()
        self.chart, self.errors, self.calibration = (
            ChartView("score chart"),
            ChartView("errors"),
            ChartView("calibration"),
        )
        self._top = split(self.chart, column(self.calibration, padded(self.note)))
        return column(
            self.headline, split(self._top, self.errors, self.table, vertical=True, shares=(9, 7, 6))
        )

    def show(self, study: DescriptorStudy, settings: Settings) -> None:
        self.headline.setText(report.finding(study))
        self.redraw(
            "charts",
            study,
            lambda _: (study, scores.score_chart(study), scores.error_chart(study), _table(study)),
            self._show,
        )
        if study.scores:
            self.redraw(
                "calibration",
                study,
                lambda job: (study, calibration_curve(study, job)),
                self._show_curve,
                loud=True,
            )

    def _show(self, shown: tuple[DescriptorStudy, Chart | None, Chart | None, Any]) -> None:
        study, chart, errors, table = shown
        self.chart.show_chart(chart)
        self.errors.show_chart(errors)
        self._top.setVisible(bool(study.scores))
        self.errors.setVisible(bool(study.scores))
        self.table.name = "scores" if study.scores else "predictions"
        self.table.show_rows(*table)

    def _show_curve(self, found: tuple[DescriptorStudy, CalibrationCurve | None]) -> None:
        study, curve = found
        self.calibration.show_chart(scores.calibration_chart(study, curve) if curve else None)
        self.note.setText("" if curve else "The target has too few labels for a calibration curve.")
        self.note.setVisible(not curve)


def _table(study: DescriptorStudy) -> tuple[list[Column], list[list[Any]], list[int] | None]:
    """The scores, or the predictions where there is nothing to score."""
    if not study.scores:
        names, rows = report.prediction_rows(study)
        return (
            [Column(name.capitalize()) for name in names[:1] + names[3:]],
            [r[:1] + r[3:] for r in rows],
            None,
        )
    form = "{:.3g}" if study.is_regression else "{:.1%}"
    columns = [Column("Method")]
    for name in study.scores["none"].measures:
        columns += [Column(MEASURE_TITLES[name], form), Column("95% from", form), Column("to", form)]
    rows = [
        [method.capitalize(), *(value for i in score.measures.values() for value in (i.mean, i.low, i.high))]
        for method, score in study.scores.items()
    ]
    return columns, rows, list(METHOD_COLOURS.values())


class GalleryPage(SamplePage):
    name, title = "samples", "Samples"

    def build(self) -> QWidget:
        workspace, inspector = self.workspace, self.build_inspector()
        self.gallery = ChartView("gallery")
        self.gallery.clicked.connect(self._pick)
        options = {method.capitalize(): method for method in METHODS[1:]}
        choice = Choice("Compare None with", options, "The method whose changes the gallery shows.")
        self.sidebar.add(workspace.bind("gallery", choice))
        self.number = self.sidebar.add(Number("Target sample", 0, 0, "Show this one, counting from 0."))
        self.number.changed.connect(lambda index: workspace.select(("target", index)))
        return column(self.headline, split(self.gallery, inspector, shares=(5, 2)))

    def show(self, study: DescriptorStudy, settings: Settings) -> None:
        super().show(study, settings)
        selected = self.workspace.selected
        self.number.set_range(0, len(study.target) - 1)
        self.number.set_value(selected[1] if selected[0] == "target" else 0)
        self.gallery.setVisible(bool(study.scores))
        self.redraw(
            "gallery",
            (study, settings.gallery, selected),
            lambda _: gallery.gallery_chart(study, settings.gallery, selected),
            self.gallery.show_chart,
        )

    def _pick(self, name: str, index: int) -> None:
        if study := self.workspace.study:
            group = study.changed_by(self.workspace.settings.gallery)[name == "broken"]
            index //= gallery.MARKS_A_TILE
            if index < len(group):
                self.workspace.select(("target", int(group[index])))
