"""The window: the rail of workspaces, and what they share."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QCloseEvent, QContextMenuEvent, QDragEnterEvent, QDropEvent
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import (
    QHBoxLayout,
    QMainWindow,
    QMenu,
    QStackedWidget,
    QWidget,
)

from mtviewer.errors import Refusal
from mtviewer.gui.drops import dropped_paths
from mtviewer.gui.exporting import AnyExport, Exportable
from mtviewer.gui.jobs import Job, Jobs
from mtviewer.gui.shell import exports, menus, projects
from mtviewer.gui.shell.dialogs import FileDialogs, ask
from mtviewer.gui.shell.memory import Memory
from mtviewer.gui.shell.rail import Rail
from mtviewer.gui.shell.registry import Entry
from mtviewer.gui.shell.status import StatusBar
from mtviewer.gui.shell.tidying import Tidier
from mtviewer.gui.style import apply_theme, plain_label
from mtviewer.render.theme import Theme

if TYPE_CHECKING:
    from mtviewer.gui.shell.workspace import Workspace

type Then = Callable[[Workspace[Any]], object]


class Window(QMainWindow):
    """A window that is not `interactive` asks nothing."""

    closed = Signal()

    def __init__(self, entries: Sequence[Entry], memory: Memory, interactive: bool = True) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.entries = {entry.key: entry for entry in entries}
        self.workspaces: dict[str, Workspace[Any]] = {}
        self.key = entries[0].key
        self.memory, self.interactive = memory, interactive
        self.dialogs = FileDialogs(self, memory)
        self.jobs = Jobs(self)
        self.jobs.failed.connect(self.report)
        self.status = StatusBar()
        self.status.watch(self.jobs)
        self.status.cancel_requested.connect(self.cancel)
        self.status.back.clicked.connect(self.go_back)
        self._tidier = Tidier(self, lambda: self.busy)
        self._way_back: tuple[str, bool] | None = None
        self.rail = Rail(entries, self.visit)
        self._failure = ""
        self._waiting = plain_label("Starting…", "waiting", wrap=True)
        self._stack = QStackedWidget()
        self._state_before = self.windowState()
        self._lay_out()
        for title, items in menus.menus(self).items():
            menu = self.menuBar().addMenu(title)
            menus.fill(menu, items)
            self.addActions(menu.actions())  # so that the shortcuts work while the menus are hidden
        self._show_title()

    @property
    def workspace(self) -> Workspace[Any] | None:
        return self.workspaces.get(self.key)

    @property
    def busy(self) -> bool:
        """Whether any job is under way, but for the frames of an animation that is playing."""
        return any(jobs.busy for jobs in self.findChildren(Jobs))

    @property
    def error(self) -> str:
        return self.workspace.error if self.workspace else self._failure

    # Opening

    def open(self, view: str | None, paths: Sequence[Path] = ()) -> None:
        """Start at a view such as `shapes/modes`, with the paths or else with the demo."""
        key, _, name = (view or self.memory.workspace).partition("/")
        if view and key not in self.entries:
            raise Refusal(f"There is no view named {view}. The workspaces are: {', '.join(self.entries)}.")
        self._stop_presenting()
        self.key = key if key in self.entries else self.key

        def prepare(workspace: Workspace[Any]) -> None:
            if name in workspace.views:
                workspace.show_view(name)
            if paths:
                self._hand_over(list(paths), workspace)
            if name:
                workspace.show_view(name)

        if paths and (not view or _is_project(paths)):
            self.open_paths(list(paths), name)
        else:
            self.visit(self.key, prepare)

    def visit(self, key: str, then: Then | None = None) -> None:
        """Go to a workspace, and call `then` with it before its demo would start."""
        entry = self.entries[key]
        self._stop_presenting()
        self.key = key
        self.rail.buttons[key].setChecked(True)
        if key in self.workspaces:
            self.jobs.cancel("visit")
            self._arrive(then)
            return

        def load(job: Job) -> type[Workspace[Any]]:
            job.stage(f"Loading {entry.title}")
            return entry.load()

        def build(kind: type[Workspace[Any]]) -> None:
            self.workspaces[key] = workspace = kind(self._stack)
            self._stack.addWidget(workspace)
            self.status.watch(workspace.jobs)
            self.status.polled.connect(workspace.show_work)
            self._tidier.watch(workspace.jobs)
            workspace.changed.connect(self._show_title)
            workspace.presenting_changed.connect(self._present)
            workspace.view_wanted.connect(self._follow_link)
            self.memory.restore_splitters(key, workspace)
            self._arrive(then)

        self._wait(f"Loading {entry.title}…")
        self.jobs.run("visit", load, build, failed=partial(self._wait, failed=True))

    def open_paths(self, paths: list[Path], view: str = "") -> None:
        """Open a project, or give data to the first workspace that knows it, starting with this one."""
        if _is_project(paths):
            projects.open_project(self, paths[0].absolute(), view)
        elif paths:
            current = self.key
            entries = sorted(self.entries.values(), key=lambda entry: entry.key != current)

            def choose(job: Job) -> str:
                job.stage(f"Opening {paths[0].name}")
                return next((entry.key for entry in entries if entry.load().accepts(paths)), current)

            self.jobs.run("visit", choose, lambda key: self.visit(key, partial(self._hand_over, paths)))

    def go_back(self) -> None:
        """Return to where a link was followed, and go on presenting if it was followed from there."""
        if self._way_back:
            key, presenting = self._way_back
            self.visit(key, lambda workspace: workspace.present(presenting))

    def back_to_demo(self) -> None:
        if self.workspace and projects.may_discard(self, self.key):
            self.workspace.project_file, self.workspace.saved_settings = None, self.workspace.defaults
            self.workspace.set_settings(self.workspace.defaults)
            self._show_title()

    def report(self, message: str) -> None:
        """Show an error that belongs to no one workspace."""
        if self.workspace:
            self.workspace.show_error(message)
        else:
            self._wait(message, failed=True)

    # Actions

    def exports(self) -> list[AnyExport]:
        """What is in sight, in reading order, and then the workspace's results."""
        if self.workspace is None or self.workspace.is_outdated():
            return []
        widgets = sorted(
            self._visible(Exportable), key=lambda each: each.mapTo(self, QPoint()).toTuple()[::-1]
        )
        return [*(export for widget in widgets for export in widget.exports()), *self.workspace.exports()]

    def export(self, export: AnyExport) -> None:
        exports.run(self, export)

    def copy_command(self) -> None:
        exports.copy_command(self)

    def cancel(self) -> None:
        if self._stop_presenting():
            return
        if "visit" in self.jobs.loud and self.workspace is None:
            self._wait("Stopped. Choose a workspace on the left.")
        for channel in self.jobs.loud:
            self.jobs.cancel(channel)
            self.status.say("Stopped.")
        for workspace in self.workspaces.values():
            workspace.cancel()

    def reset_cameras(self) -> None:
        for widget in self._visible(Exportable):
            if hasattr(widget, "reset_camera"):
                widget.reset_camera()

    def set_theme(self, theme: Theme) -> None:
        self.memory.theme = theme.name
        apply_theme(theme)

    def shut_down(self) -> None:
        """Cancel, then join, then free the graphics. Any other order can abort the process."""
        self.hide()
        everything = self.findChildren(Jobs)
        for jobs in everything:
            jobs.close()
        for jobs in everything:
            jobs.join()
        for surface in self.findChildren(QOpenGLWidget):
            surface.close()

    # Events

    def closeEvent(self, event: QCloseEvent) -> None:
        exporting = any(channel.startswith(exports.CHANNEL) for channel in self.jobs.loud)
        if (
            exporting
            and self.interactive
            and not ask(self, "An export is still being written.", "Quit anyway")
        ):
            event.ignore()
        elif all(projects.may_discard(self, key) for key in self.workspaces):
            self._stop_presenting()
            self.memory.save_layout(self, self.key, self.workspaces)
            self.shut_down()
            self.closed.emit()
        else:
            event.ignore()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        event.accept()
        self.open_paths(dropped_paths(event))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.workspace and self.workspace.is_outdated():
            return
        for widget in self._visible(Exportable):
            if widget.rect().contains(widget.mapFromGlobal(event.globalPos())):
                items: list[menus.Item] = [*menus.export_actions(self, widget.exports(), "Export ")]
                if hasattr(widget, "reset_camera"):
                    items += [None, menus.Action("Reset camera", widget.reset_camera)]
                menu = QMenu(self)
                menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
                menus.fill(menu, items)
                menu.popup(event.globalPos())
                return

    def _follow_link(self, view: str) -> None:
        self._way_back = self.key, self.workspaces[self.key].presenting
        self.status.back.setText(f"← Back to {self.entries[self.key].title}")
        self.status.back.show()
        self.open(view)

    def _present(self, on: bool) -> None:
        for widget in self.menuBar(), self.status, self.rail:
            widget.setHidden(on)
        if on:
            self._state_before = self.windowState()
        self.setWindowState(Qt.WindowState.WindowFullScreen if on else self._state_before)

    def _stop_presenting(self) -> bool:
        if self.workspace and self.workspace.presenting:
            self.workspace.present(False)
            return True
        return False

    def _visible(self, kind: type) -> list[Any]:
        widgets = self.workspace.findChildren(QWidget) if self.workspace else []
        return [widget for widget in widgets if isinstance(widget, kind) and widget.isVisible()]

    def _hand_over(self, paths: list[Path], workspace: Workspace[Any]) -> None:
        paths = [path.absolute() for path in paths]
        workspace.open_paths(paths)
        if len(paths) == 1:
            self.memory.add_recent(paths[0])

    def _arrive(self, then: Then | None) -> None:
        workspace = self.workspaces[self.key]
        self._stack.setCurrentWidget(workspace)
        if self._way_back and self._way_back[0] == self.key:
            self._way_back = None
            self.status.back.hide()
        if then:
            then(workspace)
        workspace.start()
        self._show_title()

    def _wait(self, text: str, failed: bool = False) -> None:
        self._failure = text if failed else ""
        self._waiting.setText(text)
        self._stack.setCurrentWidget(self._waiting)
        self._show_title()

    def _show_title(self) -> None:
        file = self.workspace.project_file if self.workspace else None
        name = file.name.replace("[*]", "[*][*]") if file else self.entries[self.key].title
        self.setWindowTitle(f"{name}[*] – mtviewer")
        self.setWindowModified(bool(self.workspace and self.workspace.modified))

    def _lay_out(self) -> None:
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack.addWidget(self._waiting)
        centre = QWidget(focusPolicy=Qt.FocusPolicy.ClickFocus)
        # Without this, Qt would close and reopen the window when its first 3D view is added.
        QOpenGLWidget(centre).hide()
        layout = QHBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.rail)
        layout.addWidget(self._stack, 1)
        self.setCentralWidget(centre)
        self.setStatusBar(self.status)
        centre.setFocus()
        self.memory.restore_geometry(self)


def _is_project(paths: Sequence[Path]) -> bool:
    return len(paths) == 1 and paths[0].suffix.lower() == projects.SUFFIX
