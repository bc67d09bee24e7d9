"""The base of every view: a page, the controls that show beside it, and what it has asked to have drawn."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from PySide6.QtWidgets import QWidget

from mtviewer.gui.exporting import AnyExport
from mtviewer.gui.jobs import Job
from mtviewer.gui.shell.sidebar import Group
from mtviewer.gui.widgets import Headline, Note, Playback, Table
from mtviewer.gui.widgets.layout import Viewport

if TYPE_CHECKING:
    from mtviewer.gui.shell.workspace import Workspace


class View[Owner: Workspace[Any]]:
    """It is brought up to date only while it is in front, and each of its parts only if that must change."""

    name: ClassVar[str]
    title: ClassVar[str]

    def __init__(self, workspace: Owner) -> None:
        self.workspace, self.jobs, self.sidebar = workspace, workspace.jobs, Group()
        self._asked: dict[str, object] = {}
        self.widget = self.build()

    def build(self) -> QWidget:
        """Fill the sidebar and return the page."""
        raise NotImplementedError

    def update(self) -> None:
        """Follow the workspace. It is called after every change, and must itself be instant."""
        raise NotImplementedError

    def exports(self) -> Sequence[AnyExport]:
        """What can be exported, beyond the pictures, charts and tables in sight."""
        return []

    def is_new(self, part: str, inputs: object) -> bool:
        """Whether a part was last drawn from other inputs. From now on it counts as drawn from these."""
        new = part not in self._asked or self._asked[part] != inputs
        self._asked[part] = inputs
        return new

    def redraw[Result](
        self,
        part: str,
        inputs: object,
        work: Callable[[Job], Result],
        show: Callable[[Result], object],
        loud: bool = False,
    ) -> None:
        """Make a part in the background if its inputs are new. `loud` work shows in the status bar."""
        if self.is_new(part, inputs):
            (self.jobs.run if loud else self.jobs.preview)(self.channel(part), work, show)

    def channel(self, part: str) -> str:
        return f"{self.name} {part}"

    def forget(self) -> None:
        """Drop the work that was asked for, and draw every part again at the next update."""
        for part in self._asked:
            self.jobs.cancel(self.channel(part))
        self._asked.clear()

    def clear(self) -> None:
        """Also show nothing, so that the results of other data are neither seen nor kept in memory."""
        self.forget()
        for playback in self.widget.findChildren(Playback):
            playback.set_animation(None)
        for viewport in self.widget.findChildren(Viewport):
            viewport.clear()
        for table in self.widget.findChildren(Table):
            table.show_rows([], [])
        for text in [*self.widget.findChildren(Headline), *self.widget.findChildren(Note)]:
            text.clear()


def renew(views: Iterable[View[Any]], in_front: str) -> None:
    """Results of other data have come. The view in front keeps its pictures until they are replaced."""
    for view in views:
        if view.name == in_front:
            view.forget()
        else:
            view.clear()
