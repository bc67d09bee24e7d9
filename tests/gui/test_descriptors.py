import gc
import json
import weakref

import numpy as np
from PySide6.QtCore import Qt

from mtviewer.cli import main
from mtviewer.gui.descriptors.settings import Settings
from mtviewer.progress import SILENT
from mtviewer.render.descriptors.gallery import MARKS_A_TILE
from mtviewer.studies.project import Project, read_project, restore, save_project
from tests.descriptors.synthetic import domain, regression_domain, save_pair
from tests.gui.helpers import wait_until, wait_until_idle


def visit(window, view):
    window.workspace.show_view(view)
    wait_until_idle(window)
    assert not window.workspace.error
    return window.workspace.pages[view]


def click(qtbot, window, chart, name, index):
    qtbot.mouseClick(chart, Qt.MouseButton.LeftButton, pos=chart.place(name, index).toPoint())
    wait_until_idle(window)


def test_the_demo_answers_sliders_and_clicks(open_window, qtbot):
    window = open_window("descriptors")
    workspace, page = window.workspace, visit(window, "transport")
    study, before = workspace.study, page.plane.image()
    assert f"{study.scores['transported'].main.mean:.1%}" in page.curve.chart.title
    page.way.slider.setValue(0)
    wait_until_idle(window)
    assert f"{study.scores['none'].main.mean:.1%}" in page.curve.chart.title
    assert not np.array_equal(before, page.plane.image())
    assert workspace.study is study

    outermost = int(page.journey.source_places[:, 0].argmax())
    click(qtbot, window, page.plane, "source", outermost)
    assert page.sample.chart.title == f"Source: {study.source.names[outermost]}"

    page = visit(window, "samples")
    click(qtbot, window, page.gallery, "broken", 2 * MARKS_A_TILE + 4)
    assert workspace.selected == ("target", study.changed_by("transported")[1][2])
    assert visit(window, "scores").calibration.chart.rows[-1][0] == 20
    assert "Projection" in visit(window, "geodesic").picture.scene.panels[0].subtitle

    page = visit(window, "fusion")
    first = page.picture.image()
    wait_until(lambda: not np.array_equal(first, page.picture.image()))
    page.blend.slider.setValue(0)
    wait_until(lambda: "λ = 0.00" in page.headline.text())


def test_views_out_of_sight_keep_no_study_of_earlier_data(open_window, tmp_path):
    window = open_window("descriptors", paths=save_pair(tmp_path, domain(0), domain(1)))
    for view in reversed(window.workspace.views):
        visit(window, view)
    held = weakref.ref(window.workspace.study)
    (tmp_path / "other").mkdir()
    window.workspace.open_paths(list(save_pair(tmp_path / "other", domain(2), domain(3))))
    wait_until_idle(window)
    gc.collect()
    assert held() is None
    assert visit(window, "fusion").picture.scene


def test_settings_survive_a_project_and_their_command_gives_the_same_scores(open_window, tmp_path):
    window = open_window("descriptors", paths=save_pair(tmp_path, domain(0), domain(1, (70, 10))))
    workspace = window.workspace
    workspace.shares.toggle.box.click()
    workspace.shares.numbers["1"].box.setValue(7)
    workspace.change(**{"study.model": "gaussian", "study.calibrate": 2, "fusion.family": "pca"})
    visit(window, "fusion")
    assert "corrected" in workspace.shares.assumption.text()

    main([*map(str, workspace.command()[:-1]), str(tmp_path / "out"), "--no-figures"])
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert (summary["model"], summary["fusion"]["family"]) == ("gaussian", "pca")
    for method, score in workspace.study.scores.items():
        assert summary["methods"][method]["accuracy"] == score.main.mean

    file = tmp_path / "study.mtviewer"
    save_project(Project("descriptors", "fusion", workspace.settings), file)
    assert restore(read_project(file).settings, Settings, file) == workspace.settings


def test_a_regression_then_its_exported_model_on_an_unlabelled_target(open_window, tmp_path):
    window = open_window(
        "descriptors", paths=save_pair(tmp_path, regression_domain(0, size=3), regression_domain(1, size=3))
    )
    workspace = window.workspace
    assert visit(window, "scores").errors.chart.title == "Predicted against true"
    assert not visit(window, "geodesic").picture.scene.panels[0].subtitle
    next(export for export in workspace.exports() if "model" in export.label).write(
        tmp_path / "model.npz", SILENT
    )
    np.save(tmp_path / "new.npy", regression_domain(2, size=3)[0])
    workspace.open_paths([tmp_path / "model.npz", tmp_path / "new.npy"])
    for view in workspace.views:
        visit(window, view)
    assert workspace.study.source is None
    visit(window, "scores")
    assert sum(each.label.startswith("Predictions") for each in window.exports()) == 1


def test_an_error_shows_beside_its_cause_and_leaves_the_result(open_window, tmp_path):
    window = open_window("descriptors")
    workspace, study = window.workspace, window.workspace.study
    workspace.change(**{"study.model": "linear"})
    wait_until_idle(window)
    assert "needs numbers" in workspace.kind.error
    workspace.open_paths([save_pair(tmp_path, domain(0), domain(1))[0]])
    wait_until_idle(window)
    assert "Choose a target" in workspace.slots["target"].error
    assert workspace.study is study


def test_results_of_other_data_are_faded_and_not_exported(open_window, tmp_path):
    window, (source, target) = open_window("descriptors"), save_pair(tmp_path, domain(0), domain(1))
    workspace = window.workspace
    workspace.open_paths([source])
    wait_until(workspace.veil.isVisible)
    assert not window.exports()
    workspace.open_paths([target])
    wait_until_idle(window)
    assert workspace.veil.isHidden()
    assert "Predictions" in [each.label for each in window.exports()]
