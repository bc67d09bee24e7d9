"""The menus, as data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from mtviewer import __version__
from mtviewer.gui.exporting import AnyExport
from mtviewer.gui.shell import projects
from mtviewer.gui.style import current_theme
from mtviewer.render.theme import DARK, LIGHT

if TYPE_CHECKING:
    from mtviewer.gui.shell.window import Window

_ABOUT = f"""<h3>mtviewer {__version__}</h3>
<p>Transports statistical models between cohorts on manifolds, and shows what that gains.</p>
<p>Model transport: Freifeld, Hauberg and Black, CVPR 2014.<br>
Locally smooth manifold learning: Dollár, Rabaud and Belongie, NIPS 2006.</p>
<p>MIT licence. The demo data is credited in assets/README.md.</p>"""

_POINTER_HELP = """<h3>In a 3D view</h3><table cellspacing=6>
<tr><td>Turn</td><td>Drag, or the arrow keys</td></tr>
<tr><td>Pan</td><td>The same with Shift, or drag with the middle button</td></tr>
<tr><td>Zoom</td><td>Wheel, or + and −</td></tr>
<tr><td>Reset</td><td>Double-click the background, or Ctrl+0</td></tr>
<tr><td>Play or pause</td><td>Space</td></tr>
<tr><td>Export</td><td>Right-click any picture, chart or table</td></tr></table>"""


@dataclass(frozen=True)
class Action:
    text: str
    run: Callable[[], object]
    keys: str = ""


@dataclass(frozen=True)
class Submenu:
    """Filled each time that it opens."""

    text: str
    items: Callable[[], Sequence[Action]]


Item = Action | Submenu | None


def _literal(text: object) -> str:
    return str(text).replace("&", "&&")


def export_actions(window: Window, offers: Sequence[AnyExport], verb: str = "") -> list[Action]:
    def text(label: str) -> str:
        return _literal(f"{verb}{label[0].lower()}{label[1:]}…" if verb else f"{label}…")

    return [Action(text(offer.label), partial(window.export, offer)) for offer in offers]


def menus(window: Window) -> dict[str, list[Item]]:
    def in_workspace(run: Callable[[], object]) -> Callable[[], object]:
        return lambda: window.workspace and run()

    def open_folder() -> None:
        if folder := window.dialogs.folder("Open a folder"):
            window.open_paths([folder])

    def recent() -> list[Action]:
        return [
            Action(_literal(name), partial(window.open_paths, [Path(name)])) for name in window.memory.recent
        ]

    def step_view(step: int) -> None:
        if window.workspace:
            window.workspace.step_view(step)

    def inform(title: str, text: str) -> None:
        QMessageBox.about(window, title, text)

    rail = [
        Action(e.title, partial(window.visit, e.key), f"Ctrl+{n}")
        for n, e in enumerate(window.entries.values(), 1)
    ]
    return {
        "&File": [
            Action(
                "&Open…", lambda: window.open_paths(window.dialogs.files("Open a project or data")), "Ctrl+O"
            ),
            Action("Open &folder…", open_folder, "Ctrl+Shift+O"),
            Submenu("Open &recent", recent),
            Action("Back to the &demo", window.back_to_demo, "Ctrl+N"),
            None,
            Action("&Save project", in_workspace(lambda: projects.save(window, window.key)), "Ctrl+S"),
            Action(
                "Save project &as…",
                in_workspace(lambda: projects.save(window, window.key, rename=True)),
                "Ctrl+Shift+S",
            ),
            None,
            Submenu("&Export", lambda: export_actions(window, window.exports())),
            Action("&Copy as command", window.copy_command, "Ctrl+Shift+C"),
            None,
            Action("&Quit", window.close, "Ctrl+Q"),
        ],
        "&View": [
            *rail,
            None,
            Action("&Next view", partial(step_view, 1), "Ctrl+Tab"),
            Action("&Previous view", partial(step_view, -1), "Ctrl+Shift+Tab"),
            Action("&Back from a link", window.go_back, "Alt+Left"),
            Action("&Reset camera", window.reset_cameras, "Ctrl+0"),
            None,
            Action("Run &again", in_workspace(lambda: window.workspaces[window.key].reload()), "F5"),
            Action("&Cancel the work", window.cancel, "Esc"),
            None,
            Action(
                "Switch &theme",
                lambda: window.set_theme(DARK if current_theme() is LIGHT else LIGHT),
                "Ctrl+T",
            ),
            Action(
                "&Full screen",
                lambda: window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen),
                "F11",
            ),
        ],
        "&Help": [
            Action("&Mouse and keys", partial(inform, "Mouse and keys", _POINTER_HELP), "F1"),
            Action("&About mtviewer", partial(inform, "About mtviewer", _ABOUT)),
        ],
    }


def fill(menu: QMenu, items: Sequence[Item]) -> None:
    menu.clear()
    for item in items:
        if item is None:
            menu.addSeparator()
        elif isinstance(item, Submenu):
            inner = menu.addMenu(item.text)
            inner.aboutToShow.connect(lambda inner=inner, item=item: fill(inner, item.items()))
        else:
            action = menu.addAction(item.text)
            action.setShortcut(QKeySequence(item.keys))
            action.triggered.connect(lambda _=False, item=item: item.run())
    if not items:
        menu.addAction("Nothing yet").setEnabled(False)
