"""A seeded random walk through the real window, with mouse, keys and dropped files."""

import random
from itertools import zip_longest
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QDoubleSpinBox,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QSlider,
    QTabBar,
    QTableView,
    QWidget,
)

from mtviewer.gui.exporting import Exportable
from mtviewer.gui.widgets import Playback, SceneView
from mtviewer.shapes.population import EXPERIMENTS
from tests.gui.helpers import drop, hover, spin, trigger, wait_until_idle

INPUTS = Path(__file__).parent.parent / "inputs"
LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key


def shrink_demos(monkeypatch):
    """Fewer bodies, so that many more jobs end, or are cut short near their end."""
    for roles in EXPERIMENTS.values():
        for role, count in [("source", 24), ("target", 6), ("test", 8)]:
            group, members = roles[role]
            monkeypatch.setitem(roles, role, (group, slice(members.start, members.start + count)))


def dismiss_dialogs(monkeypatch):
    def discard(box):
        buttons = {button.text().replace("&", ""): button for button in box.buttons()}
        buttons.get("Discard", box.buttons()[-1]).click()

    monkeypatch.setattr(QMessageBox, "exec", discard)
    monkeypatch.setattr(QDialog, "exec", lambda _: 0)
    for name in ("getSaveFileName", "getOpenFileName", "getOpenFileNames"):
        monkeypatch.setattr(QFileDialog, name, lambda *_: ("", ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: "")


class Walk:
    def __init__(self, window, seed):
        self.window, self.rng, self.log = window, random.Random(seed), []
        self.files = sorted(path for kind in INPUTS.iterdir() if kind.is_dir() for path in kind.iterdir())
        self.files += sorted(INPUTS.glob("spd/*/covs.*")) + sorted(INPUTS.glob("frames/*/clip.*"))

    def step(self):
        actions = {
            self.press_key: 30,
            self.click_button: 12,
            self.point: 18,
            self.click_table: 6,
            self.turn_tab: 14,
            self.type_text: 2,
            self.switch_workspace: 4,
            self.drop_files: 4,
            self.use_menu: 6,
            self.resize: 1,
        }
        (action,) = self.rng.choices(list(actions), list(actions.values()))
        self.log.append(f"{self.window.key}: {action.__name__} {action()}")
        spin(self.rng.choice([0, 0, 5, 20, 100]))

    def press_key(self):
        if widget := self._any(QSlider, QComboBox, QDoubleSpinBox):
            key = self.rng.choice(
                [Key.Key_Up, Key.Key_Down] * 2 + [Key.Key_PageUp, Key.Key_Home, Key.Key_End]
            )
            QTest.keyClick(widget, key)
            return widget.accessibleName(), key.name
        return None

    def click_button(self):
        if widget := self._any(QAbstractButton):
            QTest.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))
            return widget.text() or widget.accessibleName()
        return None

    def point(self):
        """Hover, click or drag in a picture."""
        if widget := self._any(Exportable):
            start = self._place(widget)
            end = self.rng.choice([start, self._place(widget)])
            hover(widget, start)
            QTest.mousePress(widget, LEFT, pos=start)
            QTest.mouseMove(widget, end)
            QTest.mouseRelease(widget, LEFT, pos=end)
            return widget.accessibleName(), start.toTuple(), end.toTuple()
        return None

    def click_table(self):
        if table := self._any(QTableView):
            part = self.rng.choice([table.viewport(), table.viewport(), table.horizontalHeader().viewport()])
            QTest.mouseClick(part, LEFT, pos=self._place(part))
            return table.accessibleName()
        return None

    def turn_tab(self):
        if tabs := self._any(QTabBar):
            QTest.mouseClick(tabs, LEFT, pos=tabs.tabRect(self.rng.randrange(tabs.count())).center())
            return tabs.tabText(tabs.currentIndex())
        return None

    def type_text(self):
        if field := self._any(QLineEdit):
            text = self.rng.choice(["", "2", "0", "-1", "1e9", "bmi>25", "group=patient", "<b>$x^{"])
            field.clear()
            QTest.keyClicks(field, text)
            QTest.keyClick(field, Key.Key_Return)
            return field.accessibleName(), text
        return None

    def switch_workspace(self):
        key = self.rng.choice(list(self.window.entries))
        trigger(self.window, "View", self.window.entries[key].title)
        return key

    def drop_files(self):
        paths = self.rng.sample(self.files, self.rng.choice([1, 1, 2]))
        drop(self._any(QWidget) or self.window, paths)
        return [str(path.relative_to(INPUTS)) for path in paths]

    def use_menu(self):
        if self.rng.random() < 0.5:
            self.window.status.cancel.click()
            return "Cancel"
        entry = self.rng.choice(
            [("File", "Back to the demo")] * 3 + [("File", "Copy as command"), ("File", "Export")]
        )
        trigger(self.window, *entry)
        return entry

    def resize(self):
        size = self.rng.randrange(900, 1700), self.rng.randrange(600, 1100)
        self.window.resize(*size)
        return size

    def is_stale(self):
        """Whether doing the work again would change a picture that claims to be up to date."""
        window = self.window
        wait_until_idle(window)
        workspace = window.workspace
        if workspace is None or workspace.error or workspace.banner.isVisible() or workspace.is_outdated():
            return False
        before = self._pictures()
        workspace.reload()
        wait_until_idle(window)
        after = self._pictures()
        return not workspace.error and any(
            np.shape(first) != np.shape(second) or np.abs(first - second).mean() > 0.5
            for first, second in zip_longest(before, after)
        )

    def _pictures(self):
        for playback in self._visible(Playback):
            playback.pause()
            playback.set_phase(0.5)  # a lesson's film starts again with the work
        wait_until_idle(self.window)
        return [view.image().astype(int) for view in self._visible(SceneView) if view.scene]

    def _visible(self, *kinds):
        widgets = self.window.workspace.findChildren(QWidget) if self.window.workspace else []
        return [each for each in widgets if isinstance(each, kinds) and each.isVisible() and each.isEnabled()]

    def _any(self, *kinds):
        while popup := QApplication.activePopupWidget():
            popup.close()
        return self.rng.choice(self._visible(*kinds) or [None])

    def _place(self, widget):
        return QPoint(self.rng.randint(0, widget.width()), self.rng.randint(0, widget.height()))
