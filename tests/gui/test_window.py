import shlex
import threading
import time

import numpy as np
import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QScreen
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

from mtviewer.errors import Refusal
from mtviewer.gui.shell.memory import Memory
from mtviewer.gui.shell.registry import WORKSPACES, Entry
from mtviewer.gui.shell.sidebar import Section
from mtviewer.gui.widgets import PathSlot
from mtviewer.render.theme import DARK
from tests.gui.helpers import drop, spin, trigger, wait_until, wait_until_idle
from tests.render.shapes import ink


def number_file(folder, text, name="a.number"):
    (folder / name).write_text(text)
    return folder / name


def start_endless_job(window):
    def study(settings, job):
        job.stage("Counting", 4000)
        job.advance(1000)
        while True:
            job.check()
            time.sleep(0.002)

    window.workspace.study = study
    window.workspace.change(gain=0.9)
    wait_until(lambda: "Counting" in window.status.label.text())
    del window.workspace.study


def test_a_workspace_runs_its_demo_once_when_first_visited(open_toy):
    window = open_toy("toy")
    assert list(window.workspaces) == ["toy"]
    window.rail.buttons["other"].click()
    wait_until_idle(window)
    assert ink(window.workspace.picture.image()).mean() > 0.1
    window.rail.buttons["toy"].click()
    assert window.workspace.refreshes == [None]


def test_views_have_their_own_controls_and_unknown_ones_are_named(open_toy):
    workspace = open_toy("toy/moving").workspace
    assert (workspace.film.isVisible(), workspace.count.isVisible()) == (True, False)
    trigger(workspace.window(), "View", "Next view")
    assert (workspace.film.isVisible(), workspace.count.isVisible()) == (False, True)
    assert "still, moving" in open_toy("toy/nothing").error
    with pytest.raises(Refusal, match="toy, other"):
        open_toy("nothing")


def test_controls_and_settings_follow_each_other(open_toy, qtbot):
    window = open_toy("toy")
    workspace, before = window.workspace, window.workspace.picture.image()
    qtbot.keyClick(workspace.colours.box, Qt.Key.Key_End)
    wait_until_idle(window)
    assert workspace.settings.look.colormap == "jet"
    assert window.isWindowModified()
    assert not np.array_equal(workspace.picture.image(), before)
    workspace.change(gain=0.75)
    assert workspace.gain.readout.text() == "0.75"
    assert len(workspace.refreshes) == 3


def test_cancel_keeps_the_last_result_and_offers_to_run_again(open_toy):
    window = open_toy("toy")
    workspace = window.workspace
    start_endless_job(window)
    assert (window.status.label.text(), window.status.bar.value()) == ("Counting  1,000 / 4,000", 250)
    window.status.cancel.click()
    wait_until_idle(window)
    assert (workspace.result, workspace.error) == (0.5, "")
    workspace.banner.retry.click()
    wait_until_idle(window)
    assert (workspace.result, workspace.refreshes[-1]) == (0.9, None)
    wait_until(window.status.cancel.isHidden)


def test_a_change_during_a_job_replaces_it(open_toy):
    window = open_toy("toy")
    start_endless_job(window)
    window.workspace.change(gain=0.2)
    wait_until_idle(window)
    assert window.workspace.headline.text() == "The value is 0.2."


def test_closing_during_a_job_ends_its_thread(open_toy, answers):
    window = open_toy("toy")
    start_endless_job(window)
    answers.buttons = ["Discard"]
    assert window.close()
    assert not [thread for thread in threading.enumerate() if thread.name == "mtviewer-job"]


def test_an_error_shows_beside_its_cause_and_leaves_the_picture(open_toy, tmp_path, answers):
    window = open_toy("toy")
    workspace, before = window.workspace, window.workspace.picture.image()
    answers.paths = [number_file(tmp_path, "none", "<b>.number")] * 2
    workspace.slot.choose_file()
    wait_until_idle(window)
    assert "<b>.number holds no number" in workspace.slot.error
    assert np.array_equal(workspace.picture.image(), before)
    number_file(tmp_path, "4", "<b>.number")
    workspace.slot.choose_file()
    wait_until_idle(window)
    assert (workspace.result, workspace.error) == (2.0, "")


def test_a_drop_on_the_picture_goes_to_the_workspace_that_knows_it(open_toy, tmp_path):
    window = open_toy("toy")
    drop(window.workspace.picture, [number_file(tmp_path, "6", "a.other")])
    wait_until_idle(window)
    assert (window.key, window.workspace.result, window.workspace.refreshes) == ("other", 3.0, [None])
    drop(window.workspace.slot, [number_file(tmp_path, "8")])
    wait_until_idle(window)
    assert (window.key, window.workspace.result) == ("other", 4.0)


def test_the_copied_command_survives_a_shell(open_toy, tmp_path):
    path = number_file(tmp_path, "2", "it's $(x) `y`.number")
    trigger(open_toy(None, [path]), "File", "Copy as command")
    assert shlex.split(QApplication.clipboard().text()) == ["mtviewer", "toy", str(path)]


def test_the_theme_reaches_pictures_and_charts(open_toy):
    window = open_toy("toy")
    trigger(window, "View", "Switch theme")
    wait_until_idle(window)
    for view in window.workspace.picture, window.workspace.chart:
        assert "#" + view.image()[0, 0].tobytes().hex() == DARK.background


def test_layout_and_recent_files_are_remembered(open_toy, tmp_path, answers):
    first = open_toy("other", [number_file(tmp_path, "2", "R&D.other")])
    splitter = first.workspace.picture.parent()
    assert isinstance(splitter, QSplitter)
    splitter.moveSplitter(250, 1)
    answers.buttons = ["Discard"]
    first.close()
    second = open_toy()
    assert (second.key, second.workspace.picture.height()) == ("other", 250)
    trigger(second, "File", "Open recent", str(tmp_path))
    wait_until_idle(second)
    assert second.workspace.result == 1.0


def test_the_first_window_leaves_room_for_a_title_bar_on_a_small_screen(qtbot, monkeypatch):
    monkeypatch.setattr(QScreen, "availableSize", lambda _: QSize(1366, 768))
    qtbot.addWidget(window := QWidget())
    Memory(None).restore_geometry(window)
    assert 700 < window.height() < 768 - 36


def test_shortcuts_work_while_the_picture_has_the_focus(open_toy, qtbot):
    window = open_toy("toy")
    window.activateWindow()
    window.workspace.picture.setFocus()
    wait_until(window.isActiveWindow, timeout=10)
    qtbot.keyClick(window.workspace.picture, Qt.Key.Key_2, Qt.KeyboardModifier.ControlModifier)
    assert window.key == "other"


def test_presenting_hides_all_but_the_view_until_escape_or_another_workspace(open_toy):
    window = open_toy("toy")
    workspace = window.workspace
    frame = [window.menuBar(), window.status, window.rail.buttons["toy"], workspace.slot]
    for leave in window.cancel, lambda: workspace.go_to("other/moving"):
        workspace.present(True)
        assert window.isFullScreen()
        assert not any(widget.isVisible() for widget in frame)
        leave()
        assert not window.isFullScreen()
        assert all(widget.isVisible() for widget in frame[:3])
    wait_until_idle(window)
    assert (window.key, window.workspace.view) == ("other", "moving")


@pytest.mark.parametrize("presenting", [False, True])
def test_a_link_has_a_way_back(open_toy, presenting):
    window = open_toy("toy")
    window.workspace.present(presenting)
    window.workspace.go_to("other/moving")
    wait_until_idle(window)
    assert window.status.back.isVisible()
    window.status.back.click()
    assert (window.key, window.workspace.presenting) == ("toy", presenting)
    assert window.status.back.isHidden()


def test_a_workspace_that_cannot_load_says_so(open_window):
    window = open_window("gone", entries=[Entry("gone", "Gone", "mdi6.close", "tests.gui.gone:Gone")])
    assert "tests.gui.gone" in window.error


@pytest.mark.parametrize("entry", WORKSPACES, ids=lambda entry: entry.key)
def test_every_workspace_fits_a_small_laptop(open_window, entry):
    window = open_window(entry.key, wait=False)
    wait_until(lambda: window.workspace or window.error)
    spin(20)
    smallest = window.minimumSizeHint()
    assert smallest.width() <= 1366
    assert smallest.height() <= 700


def test_opening_a_section_never_squeezes_the_sidebar(open_window):
    window = open_window("descriptors")
    window.resize(1100, 600)
    spin(50)
    slots = [slot for slot in window.workspace.findChildren(PathSlot) if slot.isVisible()]
    heights = [slot.height() for slot in slots]
    for section in window.workspace.findChildren(Section):
        section.handle.click()
        assert [slot.height() for slot in slots] == heights != []
