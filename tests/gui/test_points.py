from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt

from mtviewer.cli import main
from mtviewer.files.meshes import read_mesh
from mtviewer.gui.lsml.points_controls import EXAMPLES, Trip
from mtviewer.gui.lsml.workspace import LsmlSettings
from mtviewer.lsml.samples import SHAPES
from mtviewer.progress import SILENT
from mtviewer.studies.project import Project, read_project, restore, save_project
from tests.gui.helpers import hover, wait_until_idle

LEFT = Qt.MouseButton.LeftButton


def layers(tab, name):
    return [layer for layer in tab.picture.scene.layers if layer.name == name]


def export(tab, label, path):
    next(each for each in tab.exports() if each.label == label).write(path, SILENT)
    return path


@pytest.fixture
def dome(open_window, tmp_path):
    points = SHAPES["hemisphere"].sample(120, seed=11).points
    np.save(tmp_path / "dome.npy", points)
    window = open_window(paths=[tmp_path / "dome.npy"])
    assert (window.key, window.workspace.view, window.error) == ("lsml", "points", "")
    return window, window.workspace.pages["points"], points


def test_the_demo_can_be_stepped_through_and_redrawn_without_a_new_fit(open_window, qtbot):
    window = open_window("lsml/points")
    tab = window.workspace.pages["points"]
    assert "Inside the hole" in tab.headline.text()
    assert [axes.get_title("left").split(":")[0] for axes in tab.embeddings.figure.axes] == [
        "LSML",
        "Isomap",
        "LLE",
        "LTSA",
    ]
    assert len(tab.curve.chart.rows) == len(tab.shown.rounds)
    fit, last = tab.shown.fit, tab.picture.image()

    qtbot.mouseClick(tab.rounds.rewind, LEFT)
    wait_until_idle(window)
    assert tab.rounds.label.text() == "Trial of 8 basis functions"
    assert not np.array_equal(tab.picture.image(), last)
    qtbot.mouseClick(tab.rounds.step, LEFT)
    wait_until_idle(window)
    assert len(tab.curve.chart.rows) == 2
    qtbot.mouseClick(tab.rounds.play, LEFT)
    wait_until_idle(window)
    np.testing.assert_array_equal(tab.picture.image(), last)

    noisy = layers(tab, "points")[0].vertices
    tab.controls.surface.box.click()
    tab.change(**{"look.denoised": True, "look.sites": "space"})
    wait_until_idle(window)
    assert len(layers(tab, "surface")[0].cells) > 1000
    assert 0 < np.abs(layers(tab, "points")[0].vertices - noisy).max() < 0.03
    assert tab.shown.fit is fit

    tab.change(unregularised=True)
    wait_until_idle(window)
    assert tab.shown.fit.study.model.regularisation_ == 0
    tab.controls.example.box.setCurrentText("Swiss roll")
    tab.controls.count.slider.setValue(20)
    wait_until_idle(window)
    assert tab.picture.scene.panels[0].title == "Swiss roll: 110 points"
    assert not window.error


def test_a_pause_holds_the_next_fit_at_its_start(dome, qtbot):
    window, tab, _ = dome
    qtbot.mouseClick(tab.rounds.rewind, LEFT)
    tab.change(**{"method.start": "random"})
    wait_until_idle(window)
    assert tab.rounds.label.text() == "Round 1"
    assert len(tab.shown.rounds) > 3


def test_clicks_in_either_view_walk_and_join_points(dome, qtbot, tmp_path):
    window, tab, points = dome
    top, other = points[:, 2].argmax(), 7
    place = tab.picture.place(0, layers(tab, "points")[0].vertices[top])
    hover(tab.picture, place)
    assert tab.picture.readout.text() == f"Point {top + 1}"
    qtbot.mouseClick(tab.picture, LEFT, pos=place.toPoint())
    wait_until_idle(window)
    first = tab.route.path
    np.testing.assert_allclose(first[0], points[top], atol=0.01)
    np.testing.assert_allclose(np.linalg.norm(first, axis=1), 1, atol=0.01)
    tab.controls.heading.slider.setValue(0)
    wait_until_idle(window)
    np.testing.assert_allclose(tab.route.path[1] - first[0], first[0] - first[1], atol=1e-3)

    qtbot.mouseClick(tab.embeddings, LEFT, pos=tab.embeddings.place("Isomap", other).toPoint())
    wait_until_idle(window)
    assert tab.route.length == pytest.approx(np.arccos(points[top] @ points[other]), rel=0.01)
    assert tab.picture.scene.panels[0].subtitle.startswith("Geodesic")
    assert all(len(axes.collections[1].get_offsets()) == 2 for axes in tab.embeddings.figure.axes)
    np.testing.assert_array_equal(np.load(export(tab, "Geodesic", tmp_path / "path.npy")), tab.route.path)
    qtbot.mouseClick(tab.controls.clear, LEFT)
    wait_until_idle(window)
    assert not layers(tab, "ends")


def test_exports_the_command_and_a_project_repeat_what_is_shown(dome, tmp_path, monkeypatch):
    window, tab, _ = dome
    tab.change(**{"method.basis": 20, "trip": Trip(3, 9)})
    wait_until_idle(window)
    monkeypatch.chdir(tmp_path)
    main([*map(str, window.workspace.command()), "--no-figures"])
    for label, name in [
        ("Embedding", "embedding.npy"),
        ("Tangents", "tangents.npy"),
        ("Denoised points", "denoised.npy"),
    ]:
        np.testing.assert_allclose(
            np.load(export(tab, label, tmp_path / name)), np.load(f"results/{name}"), atol=1e-6
        )
    mesh = read_mesh(export(tab, "Reconstructed surface", tmp_path / "surface.ply"))
    assert np.abs(np.linalg.norm(mesh.vertices, axis=1) - 1).mean() < 0.01

    file, settings = tmp_path / "project.json", window.workspace.settings
    save_project(Project("lsml", "points", settings), file)
    assert restore(read_project(file).settings, LsmlSettings, file) == settings
    tab.change(path=None, example=replace(EXAMPLES["Hemisphere with a hole"], count=90))
    wait_until_idle(window)
    main([*map(str, window.workspace.command()), "--no-figures"])
    np.testing.assert_allclose(
        np.load("results/embedding.npy"), tab.shown.fit.study.model.embedding_, atol=1e-6
    )


def test_a_bad_file_leaves_the_picture_and_curves_and_pieces_are_shown(dome, tmp_path):
    window, tab, _ = dome
    path, fit = tmp_path / "rings.csv", tab.shown.fit
    path.write_text("x,y\n1,2\n3,4\n")
    window.open_paths([path])
    wait_until_idle(window)
    assert "rings.csv: Too few points" in tab.controls.slot.error
    assert window.workspace.is_outdated()
    assert tab.shown.fit is fit

    rows = [
        f"{size * np.cos(a)},{size * np.sin(a)},<b>{size}" for size in (1, 2) for a in np.linspace(0, 4, 40)
    ]
    path.write_text("\n".join(["x,y,manifold", *rows]))
    tab.change(**{"method.dimension": 1, "trip": Trip(1, 80), "look.surface": True})
    wait_until_idle(window)
    assert "2 separate pieces" in tab.remarks.text()
    assert not window.workspace.is_outdated()
    assert "no path joins them" in tab.controls.end.error
    assert layers(tab, "surface")[0].corners == 2
