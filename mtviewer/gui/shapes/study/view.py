"""The Study view: tabs of analyses, of which only the one in front is computed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from mtviewer.gui.exporting import AnyExport, Export
from mtviewer.gui.shapes.study.comparisons import BorrowingPage, FittingPage, QualityPage
from mtviewer.gui.shapes.study.completion import CompletionPage
from mtviewer.gui.shapes.study.covariates import CovariatesPage
from mtviewer.gui.shapes.study.groups import GroupsPage
from mtviewer.gui.shapes.study.page import Page
from mtviewer.gui.shapes.study.sampling import SamplingPage
from mtviewer.gui.shapes.study.scores import ScoresPage
from mtviewer.gui.shapes.view import ShapesView
from mtviewer.gui.style import set_tooltip
from mtviewer.gui.widgets import column
from mtviewer.gui.widgets.layout import tab_strip
from mtviewer.progress import Progress
from mtviewer.render.shapes import study_units
from mtviewer.studies.memo import Memo
from mtviewer.studies.shapes.analyses.analyses import Analyses
from mtviewer.studies.shapes.analyses.report import write_analyses
from mtviewer.studies.shapes.exports import write_results
from mtviewer.studies.shapes.result import ShapeStudy

PAGES: tuple[type[Page[Any]], ...] = (
    BorrowingPage,
    QualityPage,
    ScoresPage,
    GroupsPage,
    CovariatesPage,
    SamplingPage,
    FittingPage,
    CompletionPage,
)
_CHANNEL = "analysis"


class StudyView(ShapesView):
    name, title = "study", "Study"

    def build(self) -> QWidget:
        self.pages = {kind.name: kind(self.workspace) for kind in PAGES}
        self.tabs, self._stack = QTabBar(drawBase=False, expanding=False), QStackedWidget()
        self.tabs.setAccessibleName("Analyses")
        set_tooltip(self.tabs, "Each analysis is computed when you first look at it.")
        for page in self.pages.values():
            self.tabs.addTab(page.title)
            self._stack.addWidget(page.widget)
            self.sidebar.add(page.sidebar)
        self.tabs.currentChanged.connect(
            lambda index: self.workspace.change(**{"analysis.page": PAGES[index].name})
        )
        self._memo = Memo()
        self._models: object = None
        self._wanted: object = None
        self._results: dict[str, tuple[object, Any]] = {}
        return column(tab_strip(self.tabs), self._stack)

    @property
    def page(self) -> Page[Any]:
        return self.pages.get(self.settings.analysis.page, self.pages[PAGES[0].name])

    def update(self) -> None:
        settings = self.settings
        if self.is_new("page", (self.workspace.exact, settings.look, settings.analysis, settings.subject)):
            self._draw()

    def _draw(self) -> None:
        self._stack.setCurrentWidget(self.page.widget)
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(self._stack.currentIndex())
        for page in self.pages.values():
            page.sidebar.setVisible(page is self.page)
        if self.workspace.exact:
            self.show(self.workspace.exact)
        else:
            self._clear()

    def show(self, study: ShapeStudy) -> None:
        # The baselines arrive as new studies of the same models.
        if self._models != (models := (study.family, study.trial.test, study.settings.blend)):
            self._clear()
            self._models = models
        page, settings, analyses = self.page, self.settings, Analyses(study, self._memo)
        wanted = (page.name, page.asks(study))
        if (known := self._results.get(page.name)) and known[0] == wanted:
            self.jobs.cancel(_CHANNEL)
            page.present(study, known[1])
        elif wanted != self._wanted or not self.jobs.running(_CHANNEL):
            self._wanted = wanted

            def arrived(result: object) -> None:
                self._results[page.name] = wanted, result
                self._draw()

            self.jobs.run(_CHANNEL, lambda job: page.compute(analyses, settings, job), arrived)

    def exports(self) -> Sequence[AnyExport]:
        study, known = self.workspace.exact, self._results.get(self.page.name)
        if study is None:
            return []
        analyses, units = Analyses(study, self._memo), study_units(study, self.settings.look)
        notes = self.workspace.roll.opened.report if self.workspace.roll else []

        def write_all(folder: Path, progress: Progress) -> None:
            write_results(study, folder, units, notes)
            write_analyses(analyses, folder, units, progress)

        own = self.page.exports_of(study, known[1]) if known else []
        return [*own, Export("Every analysis as tables", "study", (), write_all)]

    def forget(self) -> None:
        super().forget()
        self._memo = Memo()
        self._clear()

    def clear(self) -> None:
        self.forget()

    def _clear(self) -> None:
        self.jobs.cancel(_CHANNEL)
        self._models = self._wanted = None
        self._results.clear()
        for page in self.pages.values():
            page.clear()
