"""The base of the Study view's pages."""

from collections.abc import Sequence
from typing import Any, ClassVar

from PySide6.QtWidgets import QWidget

from mtviewer.gui.exporting import AnyExport
from mtviewer.gui.shapes.state import ShapesState
from mtviewer.gui.shapes.study.options import Member, StudyOptions
from mtviewer.gui.shapes.view import ShapesView
from mtviewer.gui.widgets import Choice, Control, Headline, Note, column
from mtviewer.progress import Progress
from mtviewer.render.shapes import Look, study_units
from mtviewer.studies.shapes.analyses.analyses import Analyses
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.settings import MODEL_TITLES, Role


class Page[Result](ShapesView):
    """`compute` runs once for a study, with a progress bar. `present` then follows the options."""

    question: ClassVar[str]

    def build(self) -> QWidget:
        self.headline, self.note = Headline(self.question), Note()
        heading = self.sidebar.heading(self.title)
        body = self.build_body()
        heading.setVisible(bool(self.sidebar.findChildren(Control)))
        return column(self.headline, self.note, body)

    @property
    def options(self) -> StudyOptions:
        return self.settings.analysis

    @property
    def look(self) -> Look:
        return self.settings.look

    def build_body(self) -> QWidget:
        """Fill the sidebar and return what lies under the headline."""
        raise NotImplementedError

    def asks(self, study: ShapeStudy) -> object:
        """What `compute` depends on, besides the models."""
        return None

    def compute(self, analyses: Analyses, settings: ShapesState, progress: Progress) -> Result:
        raise NotImplementedError

    def present(self, study: ShapeStudy, result: Result) -> None:
        raise NotImplementedError

    def exports_of(self, study: ShapeStudy, result: Result) -> Sequence[AnyExport]:
        return []

    def add[AnyControl: Control](self, field: str, control: AnyControl) -> AnyControl:
        return self.sidebar.add(self.workspace.bind(f"analysis.{field}", control))

    def add_model_choice(self, tooltip: str) -> Choice:
        return self.add(
            "model", Choice("Model", {title: name for name, title in MODEL_TITLES.items()}, tooltip)
        )

    def change(self, **fields: Any) -> None:
        self.workspace.change(**{f"analysis.{name}": value for name, value in fields.items()})

    def say(self, headline: str, note: str = "") -> None:
        self.headline.setText(headline)
        self.note.setText(note)

    def units(self, study: ShapeStudy) -> str:
        return study_units(study, self.look)

    def clear(self) -> None:
        super().clear()
        self.say(self.question)


def find_member(study: ShapeStudy, member: Member | None) -> tuple[Role, int] | None:
    subjects = study.trial.cohorts.get(member.role) if member else None
    if member is None or subjects is None or member.name not in subjects.cohort.names:
        return None
    return member.role, subjects.cohort.names.index(member.name)
