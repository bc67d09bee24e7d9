"""The base of the Descriptors workspace's views."""

from typing import TYPE_CHECKING

from mtviewer.gui.descriptors.settings import Settings
from mtviewer.gui.shell.view import View
from mtviewer.studies.descriptors.study import DescriptorStudy

if TYPE_CHECKING:
    from mtviewer.gui.descriptors.workspace import DescriptorsWorkspace  # noqa: F401


class Page(View["DescriptorsWorkspace"]):
    def update(self) -> None:
        if self.workspace.study:
            self.show(self.workspace.study, self.workspace.settings)

    def show(self, study: DescriptorStudy, settings: Settings) -> None:
        raise NotImplementedError
