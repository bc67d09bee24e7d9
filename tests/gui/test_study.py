import json
import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from mtviewer.files.cohorts import open_cohort
from mtviewer.files.meshes import read_mesh
from mtviewer.files.stacked import write_cohort
from mtviewer.gui.shapes.study.options import Member
from mtviewer.gui.shapes.study.view import PAGES
from mtviewer.gui.widgets import ChartView, SceneView
from mtviewer.studies.project import Project, read_project, restore, save_project
from mtviewer.studies.shapes.analyses import analyses
from mtviewer.studies.shapes.model_file import save_model
from mtviewer.studies.shapes.source import fit_source
from tests.blobs import blobs
from tests.gui.helpers import trigger, wait_until, wait_until_idle
from tests.study_cases import with_covariates

COHORTS = {
    "source": with_covariates(blobs(40, 0), 0),
    "target": with_covariates(blobs(8, 1, 0.8, "t"), 1),
    "test": with_covariates(blobs(20, 2, 0.8, "u"), 2),
}
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def paths(tmp_path):
    for role, cohort in COHORTS.items():
        write_cohort(tmp_path / f"{role}.npz", cohort)
    return [tmp_path / f"{role}.npz" for role in COHORTS]


@pytest.fixture
def window(open_window, paths):
    return open_window("shapes/study", paths)


def turn_to(window, name):
    view = window.workspace.pages["study"]
    view.tabs.setCurrentIndex(list(view.pages).index(name))
    wait_until_idle(window)
    assert not window.workspace.error
    return view.pages[name]


def click(window, widget, place):
    QTest.mouseClick(widget, LEFT, pos=place.toPoint())
    wait_until_idle(window)


@pytest.mark.parametrize("from_model", [False, True])
def test_every_page_states_a_finding_and_draws_it(open_window, paths, from_model):
    if from_model:
        save_model(fit_source(COHORTS["source"], 20)[0], paths[0].with_name("model.npz"), 20)
        paths = [paths[0].with_name("model.npz"), paths[1]]
    window = open_window("shapes/study", paths)
    for kind in PAGES:
        page = turn_to(window, kind.name)
        assert page.headline.text() != page.question
        if from_model and kind.name in ("groups", "covariates", "scores"):
            assert "model file" in page.headline.text() + page.note.text()
        if not (from_model and kind.name == "covariates"):
            views = [*page.widget.findChildren(ChartView), *page.widget.findChildren(SceneView)]
            assert views and all(view.image().std() > 5 for view in views)
    assert window.width() == 1366 and window.height() == 768


def test_an_analysis_runs_only_when_looked_at_and_can_be_cancelled(open_window, paths, monkeypatch):
    calls, opened, real = [], threading.Event(), analyses.group_difference

    def held(*arguments):
        calls.append(1)
        while not opened.wait(0.005):
            arguments[-1].check()
        return real(*arguments)

    monkeypatch.setattr(analyses, "group_difference", held)
    window = open_window("shapes/study", paths)
    workspace = window.workspace
    turn_to(window, "quality")
    assert not calls
    workspace.change(**{"analysis.page": "groups"})
    wait_until(lambda: calls)
    workspace.cancel()
    wait_until_idle(window)
    assert workspace.pages["study"].page.picture.scene is None
    opened.set()
    workspace.reload()
    wait_until_idle(window)
    assert workspace.pages["study"].page.picture.scene
    calls.clear()
    turn_to(window, "quality")
    workspace.change(**{"study.blend": 0.3})
    assert turn_to(window, "groups").picture.scene and not calls


def test_a_changed_setting_replaces_the_finding(window):
    before = turn_to(window, "quality").chart.chart.rows
    window.workspace.change(**{"study.modes": 3})
    after = turn_to(window, "quality").chart.chart.rows
    assert [max(row[1] for row in rows if row[0] == "source") for rows in (before, after)] == [39, 3]


def test_clicking_a_score_shows_the_subject_and_dragging_shows_a_shape(window):
    page = turn_to(window, "scores")
    click(window, page.chart, page.chart.place("target", 2))
    assert page.picture.scene.panels[0].title == "t3" == page.table.rows[page.table.current][0]
    QTest.mousePress(page.chart, LEFT, pos=page.chart.place_of((0, 0)).toPoint() + QPoint(30, 30))
    QTest.mouseMove(page.chart, page.chart.place_of((1, -0.5)).toPoint())
    QTest.mouseRelease(page.chart, LEFT)
    wait_until_idle(window)
    assert page.picture.scene.panels[0].subtitle == "mode 1 at +1.0σ, mode 2 at −0.5σ"
    expected = window.workspace.exact.models["fused"].shapes(np.array([[1, -0.5]]))[0]
    shown = page.picture.scene.panels[0].layers[0].vertices
    assert np.linalg.norm(shown, axis=1) == pytest.approx(np.linalg.norm(expected, axis=1), abs=0.05)
    plain = page.chart.image().copy()
    for covariate in ("kind", "width"):
        page.colours.box.setCurrentText(covariate)
        wait_until_idle(window)
        assert page.chart.chart.columns[-1] == covariate and (page.chart.image() != plain).any()


def test_the_slider_reshapes_the_clicked_subject(window, answers, tmp_path):
    page = turn_to(window, "covariates")
    click(window, page.chart, page.chart.place("transported", 4))
    assert page.picture.scene.panels[0].title == "u5"
    page.slider.slider.setValue(page.slider.slider.maximum())
    wait_until_idle(window)
    before, after = (float(panel.subtitle.split()[1]) for panel in page.picture.scene.panels)
    assert after - before == pytest.approx(page.slider.value, rel=0.3)
    answers.paths.append(tmp_path / "wider.ply")
    trigger(window, "File", "Export", "Reshaped subject, as a mesh")
    wait_until_idle(window)
    assert (
        read_mesh(tmp_path / "wider.ply").vertices[:, 0].std() > 1.1 * COHORTS["test"].vertices[4, :, 0].std()
    )
    page.covariates.box.setCurrentText("kind")
    wait_until_idle(window)
    assert "accuracy" in page.headline.text() and page.picture.scene.panels[1].title == "+100% towards slim"


def test_exports_of_samples_and_of_every_analysis(window, answers, tmp_path):
    page = turn_to(window, "sampling")
    first = page.picture.image().copy()
    page.again.click()
    page.change(samples=9)
    wait_until_idle(window)
    assert (page.picture.image() != first).any()
    for words, name in [
        ("9 samples as one", "a.npz"),
        ("9 samples as a folder", "b"),
        ("Every analysis", "c"),
    ]:
        answers.paths.append(tmp_path / name)
        trigger(window, "File", "Export", words)
        wait_until_idle(window)
    folder = next((tmp_path / "b").rglob("*.ply")).parent
    assert open_cohort(folder).vertices == pytest.approx(open_cohort(tmp_path / "a.npz").vertices)
    assert "equivalent_subjects" in json.loads(next((tmp_path / "c").rglob("summary.json")).read_text())
    assert "--study" in window.workspace.command()


def test_landmarks_are_picked_on_the_mesh(window):
    page = turn_to(window, "completion")
    page.change(by_landmarks=True, landmarks=())
    wait_until_idle(window)
    assert "Pick at least 3" in page.headline.text()
    mesh = page.picture.scene.panels[0].layers[0]
    front = np.flatnonzero(mesh.normals[:, 2] > 0.7)[::4][:4]
    for vertex in front:
        click(window, page.picture, page.picture.place(0, mesh.vertices[vertex]))
    assert page.options.landmarks == tuple(front) and page.headline.text().startswith("From 4 vertices")
    uncertainty = page.picture.scene.panels[1].layers[0].values
    assert uncertainty[front].max() < 0.5 * np.median(uncertainty)
    click(window, page.picture, page.picture.place(0, mesh.vertices[front[0]]))
    assert page.options.landmarks == tuple(front[1:])


def test_the_subjects_view_can_fit_in_place_of_projecting(open_window, paths):
    window = open_window("shapes/subjects", paths[:2])
    errors = []
    for fitted in (False, True):
        window.workspace.change(fitted=fitted, **{"look.quantity": "vertex_error"})
        wait_until_idle(window)
        panels = window.workspace.pages["subjects"].picture.scene.panels[1:]
        errors.append([panel.layers[0].values.mean() for panel in panels])
    assert (np.array(errors[1]) < errors[0]).all()


def test_a_project_keeps_the_choices(window, tmp_path):
    turn_to(window, "scores").change(member=Member("test", "u2"), point=(1.0, 2.0), landmarks=(1, 2))
    settings, file = window.workspace.settings, tmp_path / "study.mtviewer"
    save_project(Project("shapes", "study", settings), file)
    assert restore(read_project(file).settings, type(settings), file).analysis == settings.analysis
