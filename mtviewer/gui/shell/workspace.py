"""The base of every workspace: a sidebar of controls and tabs of views, which follow one settings object."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from mtviewer.gui.exporting import AnyExport
from mtviewer.gui.jobs import Jobs, failure_message
from mtviewer.gui.shell.banner import Banner
from mtviewer.gui.shell.sidebar import Group, Section, scrolling
from mtviewer.gui.shell.status import progress_of
from mtviewer.gui.shell.veil import Veil
from mtviewer.gui.shell.view import View
from mtviewer.gui.style import named, plain_label
from mtviewer.gui.widgets import Control, SceneView
from mtviewer.gui.widgets.layout import Viewport, tab_strip
from mtviewer.render.camera import Camera


def _replaced(settings: Any, dotted: str, value: Any) -> Any:
    name, _, rest = dotted.partition(".")
    return replace(settings, **{name: _replaced(getattr(settings, name), rest, value) if rest else value})


class Workspace[Settings](QWidget):
    """A subclass gives `defaults`, a frozen dataclass that describes its demo, with `build` and `refresh`."""

    defaults: Settings

    changed = Signal()
    cancelled = Signal()
    presenting_changed = Signal(bool)
    view_wanted = Signal(str)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.settings = self.saved_settings = self.defaults
        self.project_file: Path | None = None
        self.started = self.presenting = False
        self.jobs = Jobs(self)
        self.sidebar = Group()
        self.banner = Banner(self.reload)
        self.veil = Veil()
        self.work_notice = plain_label(role="veil")
        self.views: list[str] = []
        self._refreshed: Settings | None = None
        self._bound: list[tuple[str, Control]] = []
        self._sidebar_area = scrolling(self.sidebar)
        self._tabs = QTabBar(drawBase=False, expanding=False)
        self._tab_strip = tab_strip(self._tabs)
        self._pages = named(QStackedWidget(), "pages")
        self._lay_out()
        self.build()
        for jobs in self.findChildren(Jobs):
            jobs.failed.connect(self._fail)
        self._tab_strip.setVisible(len(self.views) > 1)
        self._tabs.currentChanged.connect(self._turn_to)
        self._show_settings()
        self.sidebar.show_for(self.view)

    # What a subclass provides

    def build(self) -> None:
        """Fill the sidebar and add the views."""
        raise NotImplementedError

    def refresh(self, previous: Settings | None) -> None:
        """Follow `settings`. `previous` is None at first, and after a cancel, a failure or a reload."""
        raise NotImplementedError

    def view_shown(self, name: str) -> None:
        """A view has come to the front."""

    def is_outdated(self) -> bool:
        """Whether the view in front shows other data than the settings name. See `check_age`."""
        return False

    @staticmethod
    def accepts(paths: list[Path]) -> bool:
        """Whether these look like this workspace's data. Runs in a worker."""
        return False

    def open_paths(self, paths: list[Path]) -> None:
        self.show_error(f"{paths[0]} is not something that this workspace opens.")

    def command(self) -> Sequence[str | Path]:
        """The arguments of the `mtviewer` command that reproduces what is on screen."""
        return []

    def exports(self) -> Sequence[AnyExport]:
        """What can be exported now, beyond the visible pictures, charts and tables."""
        return []

    # Building

    def add_view(self, name: str, title: str, page: QWidget) -> None:
        self.views.append(name)
        self._pages.addWidget(page)
        self._tabs.addTab(title)

    def add_views[AnyView: View[Any]](self, kinds: Sequence[Callable[[Any], AnyView]]) -> dict[str, AnyView]:
        """Make the views, each with its part of the sidebar."""
        views = [kind(self) for kind in kinds]
        for view in views:
            self.sidebar.add(view.sidebar, views=(view.name,))
            self.add_view(view.name, view.title, view.widget)
        return {view.name: view for view in views}

    def bind[AnyControl: Control](self, field: str, control: AnyControl) -> AnyControl:
        """Keep a control and a field of the settings equal. `a.b` is a field of a nested dataclass."""
        self._bound.append((field, control))
        control.changed.connect(lambda value: self.change(**{field: value}))
        return control

    # Settings

    def change(self, **fields: Any) -> None:
        settings = self.settings
        for name, value in fields.items():
            settings = _replaced(settings, name, value)
        self.set_settings(settings)

    def set_settings(self, settings: Settings) -> None:
        if settings == self.settings == self._refreshed:
            return
        if settings != self.settings:
            self.restore_cameras({})
        self.settings = settings
        self._show_settings()
        self.clear_errors()
        self._refresh()
        self.changed.emit()

    def start(self) -> None:
        """Run the demo, unless something has been opened already."""
        if not self.started:
            self._refresh()

    def reload(self) -> None:
        self._refreshed = None
        self.set_settings(self.settings)

    def cancel(self) -> None:
        """Stop what the status bar shows."""
        if channels := self.jobs.loud:
            for channel in channels:
                self.jobs.cancel(channel)
            self._refreshed = None
            self.banner.say(
                "Stopped. What is shown may not match the settings.", is_error=False, can_retry=True
            )
            self.cancelled.emit()

    @property
    def modified(self) -> bool:
        return self.settings != self.saved_settings

    # Views

    @property
    def view(self) -> str:
        return self.views[self._tabs.currentIndex()]

    def show_view(self, name: str) -> None:
        if name in self.views:
            self._tabs.setCurrentIndex(self.views.index(name))
        else:
            self.show_error(f"There is no view named {name}. This workspace has: {', '.join(self.views)}.")

    def step_view(self, step: int) -> None:
        self._tabs.setCurrentIndex((self._tabs.currentIndex() + step) % len(self.views))

    def check_age(self) -> None:
        """Fade the view if it `is_outdated`. Call this when a result has arrived."""
        self.veil.draw(self.is_outdated())
        self.show_work()

    def show_work(self) -> None:
        """Say what is being done in the middle of a view that has nothing else to show yet."""
        text = progress_of([self.jobs])[0] if self.isVisible() else ""
        pictures = [each for each in self._pages.findChildren(Viewport) if each.isVisible()] if text else []
        self.work_notice.setText(text)
        self.work_notice.setVisible(bool(pictures) and all(each.is_blank for each in pictures))

    def go_to(self, view: str) -> None:
        """Open a view of any workspace, such as `shapes/modes`."""
        self.view_wanted.emit(view)

    def present(self, on: bool) -> None:
        """Give the whole screen to the view, until Esc."""
        if on != self.presenting:
            self.presenting = on
            self._sidebar_area.setHidden(on)
            self._tab_strip.setHidden(on or len(self.views) < 2)
            self.presenting_changed.emit(on)

    def cameras(self) -> dict[str, Camera]:
        return {key: camera for key, view in self._scene_views().items() if (camera := view.chosen_camera)}

    def restore_cameras(self, cameras: Mapping[str, Camera]) -> None:
        for key, view in self._scene_views().items():
            view.restore_camera(cameras.get(key))

    # Errors

    def show_error(self, text: str, beside: QWidget | None = None) -> None:
        """Say what went wrong, under the control that caused it if that is in sight. The views stay."""
        for section in self.findChildren(Section):
            if beside and section.isAncestorOf(beside):
                section.set_open(True)
        if isinstance(beside, Control) and beside.isVisibleTo(self) and len(text) <= 240:
            beside.set_error(text)
        else:
            self.banner.say(text, is_error=True, can_retry=self.started and self._refreshed is None)

    def clear_errors(self) -> None:
        self.banner.clear()
        for control in self.findChildren(Control):
            control.set_error("")

    @property
    def error(self) -> str:
        """Every error that is showing."""
        errors = [self.banner.error, *(control.error for control in self.findChildren(Control))]
        return "\n".join(filter(None, errors))

    def _fail(self, message: str, beside: QWidget | None) -> None:
        self._refreshed = None
        self.show_error(message, beside)

    def _refresh(self) -> None:
        previous, self._refreshed = self._refreshed, self.settings
        first, self.started = not self.started, True
        try:
            self.refresh(previous)
            if first:
                self.view_shown(self.view)
        except Exception as error:
            self._fail(failure_message(error), None)
        self.check_age()

    def _show_settings(self) -> None:
        for field, control in self._bound:
            control.set_value(attrgetter(field)(self.settings))

    def _turn_to(self, index: int) -> None:
        self._pages.setCurrentIndex(index)
        self.sidebar.show_for(self.view)
        if self.started:
            self.view_shown(self.view)
            self.check_age()

    def _scene_views(self) -> dict[str, SceneView]:
        pages = [self._pages.widget(index) for index in range(len(self.views))]
        return {
            f"{name}/{view.name}": view
            for name, page in zip(self.views, pages, strict=True)
            for view in self._pages.findChildren(SceneView)
            if page and (page is view or page.isAncestorOf(view))
        }

    def _lay_out(self) -> None:
        covered = QGridLayout()
        for layer in self._pages, self.veil:
            covered.addWidget(layer, 0, 0)
        covered.addWidget(self.work_notice, 0, 0, Qt.AlignmentFlag.AlignCenter)
        self.work_notice.hide()
        views = QVBoxLayout()
        views.addWidget(self._tab_strip)
        views.addWidget(self.banner)
        views.addLayout(covered, 1)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self._sidebar_area)
        layout.addLayout(views, 1)
