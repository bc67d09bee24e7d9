import gc
import json
import shlex
import shutil
import threading
import weakref

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from mtviewer.cli import main
from mtviewer.files.cohorts import write_cohort
from mtviewer.files.tables import write_table
from mtviewer.studies.shapes import study as study_module
from mtviewer.studies.shapes.settings import MODELS, ShapeSettings
from tests.blobs import blobs, write_folder
from tests.gui.helpers import drop, hover, trigger, wait_until, wait_until_idle

SOURCE, TARGET, TEST = blobs(40, 0), blobs(8, 1, 0.8, "t"), blobs(20, 2, 0.8, "u")


@pytest.fixture
def paths(tmp_path):
    folder = tmp_path / "my study"
    write_cohort(folder / "healthy.npz", SOURCE)
    write_cohort(folder / "test.npz", TEST)
    return [folder / "healthy.npz", write_folder(folder / "patients", TARGET), folder / "test.npz"]


@pytest.fixture
def window(open_window, paths):
    return open_window("shapes/errors", paths)


@pytest.fixture
def gate(monkeypatch):
    """Holds the scoring, as a long job would, until it is opened or the job is cancelled."""
    opened, reached, score = threading.Event(), threading.Event(), study_module._score

    def held(study, keys, decode, progress, early):
        progress.stage("Reconstructing", 10)
        reached.set()
        while not opened.wait(0.005):
            progress.check()
        return score(study, keys, decode, progress, early)

    monkeypatch.setattr(study_module, "_score", held)
    opened.reached = reached
    return opened


def panels(view):
    return np.array_split(view.image(), len(view.scene.panels), axis=1)


def brightness(panel):
    """How high on the colour scale the subject is drawn: viridis gains green all the way."""
    coloured = np.ptp(panel, axis=2) > 25
    assert coloured.mean() > 0.05
    return panel[coloured][:, 1].mean()


def same(first, second):
    return np.abs(first.astype(int) - second).mean() < 0.1


def visit(window, name):
    window.workspace.show_view(name)
    wait_until_idle(window)
    return window.workspace.pages[name]


def test_the_heat_maps_and_numbers_are_the_studys(window):
    page = window.workspace.pages["errors"]
    expected = study_module.run_study(SOURCE, TARGET, TEST)
    msge = [expected.errors["main", name].mean("msge") for name in MODELS]
    assert [row[2] for row in page.table.rows] == pytest.approx(msge, rel=1e-4)
    assert [bar.get_width() for bar in page.chart.figure.axes[0].patches] == pytest.approx(msge, rel=1e-4)
    assert page.headline.text().startswith("Fusing lowers")
    source, target, _, fused, _ = map(brightness, panels(page.picture))
    assert fused < min(source, target) - 20
    layer = page.picture.scene.panels[3].layers[0]
    hover(page.picture, page.picture.place(3, layer.vertices.mean(axis=0)))
    assert "Squared geodesic error" in page.picture.readout.text()
    before = page.picture.image()
    window.workspace.controls.quantity.box.setCurrentIndex(1)
    wait_until_idle(window)
    assert page.picture.scene.scale.quantity == "Vertex error"
    assert not same(before, page.picture.image())


def test_lambda_is_previewed_at_once_and_changes_only_blended(window, gate, qtbot):
    workspace, page = window.workspace, window.workspace.pages["errors"]
    before = panels(page.picture)
    qtbot.keyClick(workspace.controls.blend.slider, Qt.Key.Key_Home)
    wait_until(lambda: "first-order" in page.remarks.text())
    preview = panels(page.picture)
    assert [same(*pair) for pair in zip(before, preview, strict=True)] == [True] * 4 + [False]
    gate.set()
    wait_until_idle(window)
    assert "first-order" not in page.remarks.text()
    assert page.table.rows[4][1:3] == pytest.approx(page.table.rows[1][1:3], rel=1e-4)
    assert brightness(panels(page.picture)[4]) == pytest.approx(brightness(preview[4]), abs=10)


def test_cancelling_keeps_the_last_picture(window, gate, qtbot):
    workspace, page = window.workspace, window.workspace.pages["errors"]
    before = page.picture.image()
    workspace.controls.modes.slider.setValue(2)
    wait_until(window.status.cancel.isVisible)
    qtbot.mouseClick(window.status.cancel, Qt.MouseButton.LeftButton)
    wait_until_idle(window)
    assert workspace.banner.isVisible()
    assert page.table.rows[0][1] == 39
    workspace.banner.clear()
    wait_until_idle(window)
    assert same(before, page.picture.image())
    gate.set()
    workspace.reload()
    wait_until_idle(window)
    assert page.table.rows[0][1] == 3


def test_views_out_of_sight_neither_show_nor_keep_the_results_of_earlier_data(window, tmp_path):
    workspace = window.workspace
    pages = [visit(window, name) for name in ("modes", "subjects", "study", "cohorts")]
    modes = visit(window, "modes").picture
    modes.set_camera(turned := modes.camera.turned(40, 0))
    visit(window, "errors")
    held = [weakref.ref(workspace.exact.family), weakref.ref(workspace.exact.trial.source_subjects.cohort)]
    write_cohort(tmp_path / "other.npz", blobs(30, 5))
    workspace.controls.slots["source"].changed.emit(tmp_path / "other.npz")
    wait_until_idle(window)
    gc.collect()
    assert [each() for each in held] == [None, None]
    assert pages[0].picture.scene is pages[1].picture.scene is None
    assert visit(window, "subjects").picture.scene.note.startswith("other.npz")
    assert visit(window, "modes").picture.camera == turned


def test_run_again_reads_a_file_that_has_changed_on_disk(window, paths):
    write_cohort(paths[0], blobs(30, 5))
    trigger(window, "View", "Run again")
    wait_until_idle(window)
    assert window.workspace.pages["errors"].table.rows[0][1] == 29


def test_a_view_with_nothing_to_show_says_what_it_waits_for(window, gate, tmp_path):
    workspace = window.workspace
    write_cohort(tmp_path / "other.npz", blobs(30, 5))
    workspace.controls.slots["source"].changed.emit(tmp_path / "other.npz")
    wait_until(lambda: "Reconstructing" in window.status.label.text())
    assert not workspace.work_notice.isVisible()
    workspace.show_view("study")
    wait_until(workspace.work_notice.isVisible)
    assert workspace.work_notice.text() == "Reconstructing  0 / 10"
    gate.set()
    wait_until_idle(window)
    wait_until(workspace.work_notice.isHidden, timeout=5)


def test_a_setting_changed_during_a_job_wins(window, gate):
    workspace, page = window.workspace, window.workspace.pages["errors"]
    workspace.controls.modes.slider.setValue(2)
    wait_until(gate.reached.is_set)
    workspace.controls.modes.slider.setValue(9)
    gate.set()
    wait_until_idle(window)
    expected = study_module.run_study(SOURCE, TARGET, TEST, ShapeSettings(10)).errors["main", "transported"]
    assert page.table.rows[2][1] == 10
    assert page.picture.scene.panels[2].layers[0].face_values == pytest.approx(
        expected.maps["msge"], rel=1e-2
    )


def test_results_of_other_cohorts_are_faded_and_not_exported(window, paths):
    workspace = window.workspace
    workspace.change(**{"inputs.target": ()})
    wait_until_idle(window)
    assert (workspace.view, workspace.veil.isVisible()) == ("cohorts", False)
    visit(window, "errors")
    wait_until(workspace.veil.isVisible)
    assert not window.exports()
    workspace.change(**{"inputs.target": (paths[1],)})
    wait_until_idle(window)
    assert workspace.veil.isHidden()
    assert window.exports()[0].label == "Heat maps"


def test_closing_during_a_job_ends_its_threads(window, gate, answers):
    window.workspace.controls.modes.slider.setValue(2)
    wait_until(gate.reached.is_set)
    answers.buttons = ["Discard"]
    assert window.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("mtviewer")]


def test_modes_play_scrub_mix_and_walk(window, qtbot):
    workspace, page = window.workspace, visit(window, "modes")
    first = page.picture.image()
    wait_until(lambda: not same(first, page.picture.image()))
    page.playback.scrubber.setValue(250)
    page.position.slider.setValue(0)
    wait_until_idle(window)
    source, carried, _ = (panel.layers[0].vertices for panel in page.picture.scene.panels)
    assert carried == pytest.approx(source, abs=1e-3)
    before = panels(page.picture)
    page.position.slider.setValue(60)
    wait_until_idle(window)
    assert not same(before[1], panels(page.picture)[1])
    assert page.picture.scene.panels[1].title == "Carried 60% of the way"
    before = page.picture.image()
    page.mixers[2].slider.setValue(55)
    wait_until_idle(window)
    assert workspace.settings.motion.mix[2] == 2.5
    assert not same(before, page.picture.image())
    axes = page.spectrum.figure.axes[0]
    x, y = axes.transData.transform(axes.lines[0].get_xydata()[11])
    qtbot.mouseClick(
        page.spectrum, Qt.MouseButton.LeftButton, pos=QPoint(round(x), page.spectrum.height() - round(y))
    )
    wait_until_idle(window)
    assert [panel.subtitle[:8] for panel in page.picture.scene.panels] == ["mode 12:", "mode 12:", "has only"]


@pytest.mark.parametrize("cohorts", [3, 2], ids=["test cohort", "cross-validation"])
def test_the_worst_subject_is_a_sort_and_a_click_away(open_window, paths, qtbot, cohorts):
    window = open_window("shapes/subjects", paths[:cohorts])
    page, study = window.workspace.pages["subjects"], window.workspace.exact
    errors = study.errors["main", "fused"].by_subject["msge"]
    page.table.horizontalHeader().setSortIndicator(4, Qt.SortOrder.DescendingOrder)
    page.table.scrollToTop()
    top = page.table.visualRect(page.table.model().index(0, 0))
    qtbot.mouseClick(page.table.viewport(), Qt.MouseButton.LeftButton, pos=top.center())
    wait_until_idle(window)
    shown = page.picture.scene.panels
    assert shown[0].title == study.trial.scored.cohort.names[errors.argmax()]
    assert shown[4].subtitle == f"MSGE {errors.max():.3g}"
    assert brightness(panels(page.picture)[4]) < brightness(panels(page.picture)[2])


def test_wrong_subjects_are_reported_mended_and_that_undone(open_window, paths, qtbot):
    wrong = TARGET.take(range(8))
    wrong.vertices[2] *= [-1, 1, 1]
    wrong.vertices[4] *= 1000
    write_folder(paths[1], wrong)
    (paths[1] / "t7.ply").write_bytes(b"ply")
    window = open_window("shapes", paths)
    workspace, page = window.workspace, window.workspace.pages["cohorts"]
    assert (workspace.view, workspace.study) == ("cohorts", None)
    assert "t3.ply, t5.ply and t7.ply" in workspace.error
    assert [row[2] for row in page.table.rows[:4]] == ["Mirrored", "Other units", "Unreadable", "Sound"]
    assert page.picture.scene.panels[0].title == "t3"
    for row, button in enumerate([page.mirror, page.rescale, page.exclude]):
        page.table.selectRow(row)
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        wait_until_idle(window)
    assert not workspace.error
    mended = workspace.exact.trial.target.cohort.vertices[:]
    assert mended == pytest.approx(np.delete(TARGET.vertices, 6, axis=0), rel=1e-6)
    qtbot.mouseClick(page.undo, Qt.MouseButton.LeftButton)
    wait_until_idle(window)
    assert "t7.ply" in workspace.error
    page.table.selectRow(5)
    wait_until_idle(window)
    plain = page.picture.image()
    workspace.change(by_vertex_index=True)
    wait_until_idle(window)
    assert np.ptp(page.picture.image(), axis=2).mean() > 3 * np.ptp(plain, axis=2).mean()


def test_a_bad_input_is_blamed_and_leaves_the_last_result(window, tmp_path):
    workspace, page = window.workspace, window.workspace.pages["errors"]
    before = page.picture.image()
    (tmp_path / "x.npz").write_bytes(b"not an archive")
    drop(workspace.controls.slots["test"], [tmp_path / "x.npz"])
    wait_until_idle(window)
    assert "x.npz" in workspace.controls.slots["test"].error
    assert same(before, page.picture.image())


def test_one_cohort_and_a_table_become_a_study(open_window, paths, tmp_path, qtbot):
    write_table(tmp_path / "ages.csv", ["id", "age"], [[name, row] for row, name in enumerate(SOURCE.names)])
    window = open_window(None, paths[:1])
    workspace = window.workspace
    assert not workspace.error
    assert "choose the target" in workspace.pages["cohorts"].headline.text()
    drop(workspace.pages["cohorts"].picture, [tmp_path / "ages.csv"])
    wait_until_idle(window)
    qtbot.keyClicks(workspace.controls.split.box, "age>=34")
    qtbot.keyClick(workspace.controls.split.box, Qt.Key.Key_Return)
    wait_until_idle(window)
    assert "6-fold cross-validation of the 6 target" in visit(window, "errors").remarks.text()


def test_the_copied_command_and_a_moved_project_give_the_same_numbers(
    window, open_window, tmp_path, answers, monkeypatch
):
    workspace = window.workspace
    page = visit(window, "cohorts")
    page.table.selectRow(3)
    page.exclude.click()
    workspace.change(**{"study.modes": 9, "study.blend": 0.3, "study.weighting": "uniform", "look.up": "-z"})
    rows = visit(window, "errors").table.rows
    window.copy_command()
    monkeypatch.chdir(tmp_path)
    main([*shlex.split(QApplication.clipboard().text())[1:], "--no-figures"])
    summary = json.loads((tmp_path / "results" / "summary.json").read_text())
    assert summary["subjects"]["source"] == 39
    assert [summary["models"][name]["msge"] for name in MODELS] == pytest.approx([row[2] for row in rows])
    answers.paths = [tmp_path / "my study" / "work"]
    trigger(window, "File", "Save project")
    wait_until_idle(window)
    shutil.move(tmp_path / "my study", tmp_path / "moved")
    reopened = open_window(None, [tmp_path / "moved" / "work.mtv"]).workspace.pages["errors"]
    assert reopened.table.rows == rows
    assert same(reopened.picture.image(), workspace.pages["errors"].picture.image())


def test_every_export_writes_something(window, tmp_path, answers):
    for export in window.workspace.exports():
        path = tmp_path / "out" / export.file_name
        answers.paths = [path]
        window.export(export)
        wait_until_idle(window)
        assert not window.error
        assert path.stat().st_size > 1000 if export.suffixes else len(list(path.iterdir())) >= 4
    assert len(list((tmp_path / "out").iterdir())) == 8
