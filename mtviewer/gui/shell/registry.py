"""The workspaces, in the order of the rail. Each is imported when it is first needed."""

import gc
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mtviewer.gui.shell.workspace import Workspace


@dataclass(frozen=True)
class Entry:
    key: str
    title: str
    icon: str
    target: str

    def load(self) -> type[Workspace[Any]]:
        return _imported(self.target)


@cache
def _imported(target: str) -> Any:
    # The libraries' objects never die, and each sweep of the collector over them stalls the window.
    gc.disable()
    try:
        return resolve_name(target)
    finally:
        gc.freeze()
        gc.enable()


WORKSPACES: list[Entry] = [
    # Entry("key for --view", "Title", "qtawesome icon", "module:Class"),
    Entry("shapes", "Shapes", "mdi6.human", "mtviewer.gui.shapes.workspace:ShapesWorkspace"),
    Entry(
        "descriptors",
        "Descriptors",
        "mdi6.grid-large",
        "mtviewer.gui.descriptors.workspace:DescriptorsWorkspace",
    ),
    Entry("lsml", "LSML", "mdi6.vector-curve", "mtviewer.gui.lsml.workspace:LsmlWorkspace"),
    Entry("lessons", "Lessons", "mdi6.school-outline", "mtviewer.gui.lessons.workspace:LessonsWorkspace"),
]
