"""One view of the LSML workspace, with data, settings and controls of its own."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from mtviewer.gui.jobs import Job
from mtviewer.gui.shell.view import View
from mtviewer.gui.shell.workspace import Workspace
from mtviewer.gui.widgets import Control

_NOTHING = object()


class Tab[Settings](View[Workspace[Any]]):
    """Its settings are the field of the workspace's that has its name."""

    _shown_data = _NOTHING

    def update(self) -> None:
        previous: Any = self._asked.get("settings")
        if self.is_new("settings", self.settings):
            self.refresh(previous)

    def refresh(self, previous: Settings | None) -> None:
        """Bring the page up to `settings`. `previous` is None at first, and after a cancel or a failure."""
        raise NotImplementedError

    @staticmethod
    def accepts(paths: list[Path]) -> bool:
        """Whether these look like this tab's data. Runs in a worker."""
        raise NotImplementedError

    @staticmethod
    def opens(paths: list[Path]) -> bool:
        """The same, judged at once from the names, among paths that some tab has accepted."""
        raise NotImplementedError

    def open_paths(self, paths: list[Path]) -> None:
        raise NotImplementedError

    def data(self) -> object:
        """The part of the settings that names the tab's data."""
        raise NotImplementedError

    def run[Result](
        self, work: Callable[[Job], Result], show: Callable[[Result], object], beside: QWidget | None
    ) -> None:
        """Run the tab's main job. `show` also gets its partial results."""
        data = self.data()

        def arrived(result: Result) -> None:
            self._shown_data = data
            show(result)
            self.workspace.check_age()

        self.jobs.run(self.name, work, arrived, partial=arrived, beside=beside)

    def is_outdated(self) -> bool:
        """Whether the page shows other data than the settings name."""
        return self._shown_data not in (_NOTHING, self.data())

    def command(self) -> Sequence[str | Path]:
        return []

    @property
    def settings(self) -> Settings:
        return getattr(self.workspace.settings, self.name)

    def bind[AnyControl: Control](self, field: str, control: AnyControl) -> AnyControl:
        return self.workspace.bind(f"{self.name}.{field}", control)

    def change(self, **fields: Any) -> None:
        self.workspace.change(**{f"{self.name}.{field}": value for field, value in fields.items()})
