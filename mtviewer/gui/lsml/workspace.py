"""Holds the tabs together as one workspace and one project."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mtviewer.gui.exporting import AnyExport
from mtviewer.gui.lsml.compress import CompressSettings, CompressTab
from mtviewer.gui.lsml.interpolate import InterpolateSettings, InterpolateTab
from mtviewer.gui.lsml.neighbours import NeighboursSettings, NeighboursTab
from mtviewer.gui.lsml.points import PointsSettings, PointsTab
from mtviewer.gui.lsml.tab import Tab
from mtviewer.gui.lsml.traverse import TraverseSettings, TraverseTab
from mtviewer.gui.shell.workspace import Workspace

TABS: tuple[type[Tab[Any]], ...] = (PointsTab, InterpolateTab, CompressTab, TraverseTab, NeighboursTab)


@dataclass(frozen=True)
class LsmlSettings:
    """A field for each tab, under its name."""

    points: PointsSettings = field(default_factory=PointsSettings)
    interpolate: InterpolateSettings = field(default_factory=InterpolateSettings)
    compress: CompressSettings = field(default_factory=CompressSettings)
    traverse: TraverseSettings = field(default_factory=TraverseSettings)
    neighbours: NeighboursSettings = field(default_factory=NeighboursSettings)


class LsmlWorkspace(Workspace[LsmlSettings]):
    defaults = LsmlSettings()

    def build(self) -> None:
        self.pages = self.add_views(TABS)

    def refresh(self, previous: LsmlSettings | None) -> None:
        if previous is None:
            for tab in self.pages.values():
                tab.forget()
        self.view_shown(self.view)

    def view_shown(self, name: str) -> None:
        self.pages[name].update()

    @staticmethod
    def accepts(paths: list[Path]) -> bool:
        return any(kind.accepts(paths) for kind in TABS)

    def open_paths(self, paths: list[Path]) -> None:
        """The tab in front is asked first."""
        front = self.pages[self.view]
        tab = next((tab for tab in [front, *self.pages.values()] if tab.opens(paths)), front)
        tab.open_paths(paths)
        self.show_view(tab.name)

    def is_outdated(self) -> bool:
        return self.pages[self.view].is_outdated()

    def command(self) -> Sequence[str | Path]:
        return self.pages[self.view].command()

    def exports(self) -> Sequence[AnyExport]:
        return self.pages[self.view].exports()
