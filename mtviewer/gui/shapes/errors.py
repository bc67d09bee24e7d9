"""The Errors view: heat maps of the five models, and their numbers."""

from typing import Any

from PySide6.QtWidgets import QWidget

from mtviewer.gui.shapes.view import ShapesView
from mtviewer.gui.widgets import ChartView, Column, Headline, Note, SceneView, Table, column, split
from mtviewer.gui.widgets.layout import ErrorLine
from mtviewer.render.chart import Chart
from mtviewer.render.cohorts import examples_scene
from mtviewer.render.scene import Scene
from mtviewer.render.shape_charts import errors_chart, quantity_label, variant_title
from mtviewer.render.shapes import Look, errors_scene
from mtviewer.render.theme import MODEL_COLOURS
from mtviewer.studies.shapes import verdict
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.settings import MODEL_TITLES, ModelName, Variant

SYMBOLS: dict[ModelName, str] = {
    "source": "V_L",
    "target": "V_S",
    "transported": "V_Γ",
    "fused": "V_F",
    "blended": "V_λ",
}
_BASELINES: dict[Variant, str] = {
    "equal_modes": "The error when every model is cut to the same number of modes.",
    "other_space": "The error of the same five models in the other shape space.",
}
_Numbers = tuple[str, str, str, Chart, list[Column], list[list[Any]]]


class ErrorsView(ShapesView):
    name, title = "errors", "Errors"

    def build(self) -> QWidget:
        self.picture, self.chart, self.table = (
            SceneView("heat maps"),
            ChartView("error chart"),
            Table("errors"),
        )
        self.headline, self.remarks = Headline("Reading the cohorts…"), Note()
        self.cautions = ErrorLine()
        self.cautions.hide()
        figures = split(self.chart, self.table, shares=(35, 65))
        numbers = column(self.headline, self.cautions, self.remarks, figures)
        return split(self.picture, numbers, vertical=True, shares=(62, 38))

    def update(self) -> None:
        roll, look = self.workspace.roll, self.settings.look
        if self.workspace.study is None and roll:
            self.headline.setText("Learning the models…" if roll.is_ready else roll.headline)
            if roll.is_ready:
                self.redraw(
                    "maps", (roll, look), lambda _: examples_scene(roll, look), self.picture.show_scene
                )
        super().update()

    def show(self, study: ShapeStudy) -> None:
        look, baseline = self.settings.look, self.settings.baseline

        def show_numbers() -> None:
            shown = (study, look, baseline)
            self.redraw("numbers", shown, lambda _: _numbers(*shown), self._show_numbers)

        def show_picture(scene: Scene) -> None:
            self.picture.show_scene(scene)
            show_numbers()

        # The numbers wait for the picture, which has the processor to itself meanwhile.
        pictured = (study.family, study.known_errors(look.quantity), look)
        if self.is_new("maps", pictured) or self.jobs.running(self.channel("maps")):
            self.jobs.preview(self.channel("maps"), lambda _: errors_scene(study, look), show_picture)
        else:
            show_numbers()

    def clear(self) -> None:
        super().clear()
        self.cautions.hide()

    def _show_numbers(self, numbers: _Numbers) -> None:
        headline, cautions, remarks, chart, columns, rows = numbers
        self.cautions.setText(cautions)
        self.cautions.setVisible(bool(cautions))
        self.headline.setText(headline)
        self.remarks.setText(remarks)
        self.chart.show_chart(chart)
        self.table.show_rows(columns, rows, list(MODEL_COLOURS.values()))


def _numbers(study: ShapeStudy, look: Look, baseline: ModelName) -> _Numbers:
    quantity, known = look.quantity, study.known_errors(look.quantity)
    if study.has(("main", "fused")):
        headline, remarks = verdict.headline(study, quantity), verdict.remarks(study, quantity)
    else:
        done = len(known["fused"].rows) if known else 0
        headline, remarks = f"Scored {done:,} of {len(study.trial.scored):,} subjects so far…", []
    if "blended" in known and len(known["blended"].maps) == 1:
        remarks = [*remarks[:-1], "Blended is a first-order estimate for now."]

    def against(name: ModelName) -> str | None:
        if name == baseline or not all(
            each in known and study.has(("main", each)) for each in (name, baseline)
        ):
            return None
        return verdict.gain_of(study, quantity, ("main", name), ("main", baseline)).change()

    columns = [
        Column("Model"),
        Column("Modes", "{:,}"),
        Column(quantity_label(study, look), "{:#.3g}"),
        Column(f"Against {MODEL_TITLES[baseline]}", tooltip="The paired change, with its 95% interval."),
        *(
            Column(variant_title(study, variant), "{:#.3g}", tooltip)
            for variant, tooltip in _BASELINES.items()
        ),
    ]
    rows = [
        [
            f"{MODEL_TITLES[name]} ({SYMBOLS[name]})",
            model.pca.modes,
            known[name].mean(quantity) if name in known else None,
            against(name),
            *(
                study.errors[each, name].mean(quantity) if study.has((each, name)) else None
                for each in _BASELINES
            ),
        ]
        for name, model in study.models.items()
    ]
    cautions = verdict.cautions(study)
    others = [remark for remark in remarks if remark not in cautions]
    return headline, " ".join(cautions), " ".join(others), errors_chart(study, look), columns, rows
