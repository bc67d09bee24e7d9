"""Saving and opening projects, with the questions that go with them."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mtviewer.errors import Cancelled, Refusal
from mtviewer.gui.jobs import failure_message
from mtviewer.gui.shell import dialogs

if TYPE_CHECKING:
    from mtviewer.gui.shell.window import Window
    from mtviewer.gui.shell.workspace import Workspace
    from mtviewer.studies.project import Project

SUFFIX = ".mtv"


def save(window: Window, key: str, rename: bool = False) -> bool:
    """Save a workspace as a project. False if the user cancelled or it failed."""
    from mtviewer.studies.project import Project, save_project

    workspace = window.workspaces[key]
    file = workspace.project_file
    if rename or file is None:
        file = window.dialogs.new_file("Save project", file or key + SUFFIX, (SUFFIX,))
    if file is None:
        return False
    try:
        save_project(Project(key, workspace.view, workspace.settings, workspace.cameras()), file)
    except Exception as error:
        window.report(failure_message(error))
        return False
    workspace.project_file, workspace.saved_settings = file, workspace.settings
    workspace.changed.emit()
    window.memory.add_recent(file)
    window.status.say(f"Saved {file}")
    return True


def may_discard(window: Window, key: str) -> bool:
    """Offer to save a workspace whose settings have changed. False if the user wants to stay."""
    if not window.interactive or not window.workspaces[key].modified:
        return True
    answer = dialogs.ask(
        window, f"Save the changes in {window.entries[key].title} as a project?", "Save", "Discard"
    )
    return answer == "Discard" or (answer == "Save" and save(window, key))


def open_project(window: Window, file: Path, view: str = "") -> None:
    def read(_: object) -> Project:
        from mtviewer.studies.project import read_project

        return read_project(file)

    def show(project: Project) -> None:
        if project.workspace in window.entries:
            window.visit(
                project.workspace, lambda workspace: _restore(window, workspace, project, file, view)
            )
        else:
            window.report(
                f"{file} needs the workspace {project.workspace}, which this mtviewer does not have."
            )

    window.jobs.run("visit", read, show)


def _restore(window: Window, workspace: Workspace[Any], project: Project, file: Path, view: str) -> None:
    from mtviewer.render.camera import Camera
    from mtviewer.studies.project import restore

    if not may_discard(window, project.workspace):
        return
    kind = type(workspace.defaults)
    try:
        cameras = restore(project.cameras, dict[str, Camera], file)
        saved = restore(project.settings, kind, file)
        settings = restore(project.settings, kind, file, _Locator(window, file))
    except Cancelled:
        return
    except Exception as error:
        workspace.show_error(failure_message(error))
        return
    workspace.project_file, workspace.saved_settings = file, saved
    if (view or project.view) in workspace.views:
        workspace.show_view(view or project.view)
    workspace.set_settings(settings)
    workspace.restore_cameras(cameras)
    workspace.changed.emit()
    window.memory.add_recent(file)


class _Locator:
    """Asks where missing data is now. What lay beside data that has been found is looked for beside it."""

    def __init__(self, window: Window, file: Path) -> None:
        self._window, self._file = window, file
        self._moves: dict[Path, Path] = {}

    def __call__(self, missing: Path) -> Path:
        for old, new in self._moves.items():
            with suppress(ValueError):
                if (guess := new / missing.relative_to(old)).exists():
                    return guess
        problem = f"{self._file} uses {missing}, which is not there."
        if not self._window.interactive:
            raise Refusal(f"{problem} Open the project in the window to say where it is.")
        found = None
        match dialogs.ask(self._window, f"{problem} Where is it now?", "Find the folder…", "Find the file…"):
            case "Find the folder…":
                found = self._window.dialogs.folder(f"Find {missing.name}")
            case "Find the file…":
                found = next(iter(self._window.dialogs.files(f"Find {missing.name}")), None)
        if found is None:
            raise Cancelled
        if found.name != missing.name and (found / missing.name).exists():
            found /= missing.name
        self._moves |= {missing: found, missing.parent: found.parent}
        return found
