import av
import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt

from mtviewer.cli import main
from mtviewer.files.frames import read_frames
from mtviewer.progress import SILENT
from mtviewer.render.board import Reel
from mtviewer.render.theme import DARK
from mtviewer.studies.images.excerpts import Excerpt
from tests.files.samples import INPUTS
from tests.footage import pan, write_movie
from tests.gui.helpers import drop, trigger, wait_until, wait_until_idle


@pytest.fixture
def movie(tmp_path):
    return write_movie(tmp_path / "<b>pan $1.mp4", pan(9, (2, 1), colour=True))


def front(window):
    wait_until_idle(window)
    assert not window.workspace.error
    return window.workspace.pages[window.workspace.view]


def pull(qtbot, view, tile, start, end):
    """Drag across a tile, between two shares of its width."""
    _, left, top, width, height = view.places()[tile]
    first, last = (QPoint(round(left + share * width), round(top + height / 2)) for share in (start, end))
    qtbot.mousePress(view, Qt.MouseButton.LeftButton, pos=first)
    qtbot.mouseMove(view, last)
    qtbot.mouseRelease(view, Qt.MouseButton.LeftButton, pos=last)


def test_a_video_opens_in_the_player_and_is_wiped_scored_and_played(open_window, qtbot, movie):
    window = open_window(paths=[movie])
    tab = front(window)
    assert tab.name == "interpolate" and "above the cross-fade" in tab.headline.text()
    _, ours, faded = shown = tab.shown
    assert ours.method == "best" and len(tab.chart.chart.rows) == 8
    pull(qtbot, tab.player.view, 0, 0.5, 0.25)
    qtbot.mouseClick(tab.chart, Qt.MouseButton.LeftButton, pos=tab.chart.place("best", 2).toPoint())
    wipe, _ = front(window).player.view.scene[0]
    assert tab.shown is shown and wipe.note == "Frame 6: drawn"
    np.testing.assert_array_equal(wipe.pixels, np.hstack([ours.frames[5, :, :20], faded.frames[5, :, 20:]]))
    tab.change(hold_out=False, factor=3, method="single")
    assert "9 frames become 25" in front(window).headline.text() and not tab.chart.isVisible()
    tab.player.playback.play()
    wait_until(lambda: tab.player.view.scene[0][0].note.endswith("an original"))


def test_a_bad_clip_leaves_the_last_result_and_a_pair_needs_no_holding_out(open_window, movie):
    window = open_window(paths=[movie])
    tab = front(window)
    shown = tab.shown
    drop(tab.slot, [INPUTS / "frames/bad_mixed_sizes"])
    wait_until_idle(window)
    assert "frame04.png" in window.workspace.error and tab.shown is shown
    tab.change(clip=Excerpt(movie, count=2))
    assert "2 frames become 3" in front(window).headline.text() and "too few" in tab.remark.text()


def test_exports_and_the_command_give_the_same_files(open_window, movie, tmp_path, monkeypatch):
    tab = front(open_window(paths=[movie]))
    monkeypatch.chdir(tmp_path)
    main(list(map(str, tab.command())))
    tab.exports()[0].write(tmp_path / "exported.mp4", SILENT)
    np.testing.assert_array_equal(
        read_frames(tmp_path / "exported.mp4"), read_frames(tmp_path / "smooth.mp4")
    )
    view = tab.player.view
    view.animation = Reel(view.animation.frame, 0.2)
    still, moving = view.exports()
    for name in ("a.png", "a.svg", "a.pdf"):
        still.write(tmp_path / name, (900, 400), DARK, SILENT)
    assert Image.open("a.png").size == (900, 400) and "Error of LSML" in (tmp_path / "a.svg").read_text()
    moving.write(tmp_path / "a.mp4", (640, 300), DARK, SILENT)
    with av.open("a.mp4") as video:
        assert len(list(video.decode())) == 5


def test_an_export_without_the_clips_sound_says_so(open_window, answers, tmp_path):
    window = open_window("lsml/interpolate", [write_movie(tmp_path / "talk.mp4", pan(5), sound="aac")])
    answers.paths.append(tmp_path / "silent.gif")
    trigger(window, "File", "Export", "Whole clip")
    wait_until_idle(window)
    assert "sound" in window.workspace.banner.label.text() and not window.error


def test_dragging_and_sliding_walk_the_manifold_and_mark_what_is_beyond(open_window, qtbot, tmp_path):
    window = open_window("lsml/traverse")
    tab = front(window)
    learned = tab.learned
    assert [slider.isVisible() for slider in tab.sliders[:3]] == [True, True, False]
    assert len(tab.model.scene[0]) == 4 and tab.view.scene[0][0].border is None
    pull(qtbot, tab.view, 0, 0.4, 0.5)
    assert front(window).settings.position == pytest.approx((25.6, 0), abs=1)
    assert "Beyond" in tab.view.scene[0][0].note
    picture = np.uint8(255 * pan(1)[0])
    Image.fromarray(picture).save(tmp_path / "mine.png")
    drop(tab.view, [tmp_path / "mine.png"])
    tab.sliders[0].changed.emit(5.0)
    walked, _, moved = front(window).view.scene[0]
    assert walked.border is None and tab.learned is learned
    assert np.abs(moved.pixels[8:-8, 13:-8, 0].astype(int) - picture[8:-8, 8:-13]).max() <= 1


def test_compression_shows_real_sizes_and_a_project_restores_it(open_window, answers, movie, tmp_path):
    window = open_window("lsml/compress", paths=[movie])
    tab = front(window)
    tab.change(crf=25)
    front(window).exports()[0].write(tmp_path / "clip.npz", SILENT)
    assert f"{(tmp_path / 'clip.npz').stat().st_size:,} bytes" in tab.headline.text()
    assert len(tab.chart.chart.rows) == 15
    window.workspace.change(**{"traverse.position": (1.5, -2.0), "traverse.teaching.kind": "local"})
    answers.paths.append(tmp_path / "project.mtv")
    trigger(window, "File", "Save project")
    wait_until_idle(window)
    again = open_window(paths=[window.workspace.project_file])
    assert again.workspace.settings == window.workspace.settings
    assert front(again).headline.text() == tab.headline.text()


def test_neighbours_follow_the_query(open_window):
    window = open_window("lsml/neighbours")
    tab = front(window)
    assert "fewer errors" in tab.headline.text()
    tab.change(query=7, examples=10)
    (query, *tangents), euclidean, tangent = front(window).view.scene
    np.testing.assert_allclose(query.pixels[..., 0] / 255, tab.shown[0].queries[6], atol=0.002)
    assert (len(tangents), len(euclidean), len(tangent)) == (
        4,
        5,
        5,
    ) and "With 10 of each" in tab.headline.text()
