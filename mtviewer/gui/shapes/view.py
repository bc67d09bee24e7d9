"""The base of the Shapes workspace's views."""

from typing import TYPE_CHECKING

from mtviewer.gui.shapes.state import ShapesState
from mtviewer.gui.shell.view import View
from mtviewer.studies.shapes.result import ShapeStudy

if TYPE_CHECKING:
    from mtviewer.gui.shapes.workspace import ShapesWorkspace  # noqa: F401


class ShapesView(View["ShapesWorkspace"]):
    @property
    def settings(self) -> ShapesState:
        return self.workspace.settings

    def update(self) -> None:
        if self.workspace.study:
            self.show(self.workspace.study)

    def show(self, study: ShapeStudy) -> None:
        raise NotImplementedError
