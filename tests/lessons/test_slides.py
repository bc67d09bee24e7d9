"""The lessons without a window."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from mtviewer.files.frames import read_frames
from mtviewer.lessons import LESSONS, borrowing, holonomy, ladder
from mtviewer.lessons.parts.export import save_film, save_picture
from mtviewer.lessons.parts.globe import SPHERE
from mtviewer.lessons.parts.page import lay_out
from mtviewer.render.camera import Box
from mtviewer.render.ink import flat
from mtviewer.render.theme import LIGHT

STEPS = {
    f"{lesson.name} {index + 1}": (step, lesson.turned_to(lesson.start, index))
    for lesson in LESSONS
    for index, step in enumerate(lesson.steps)
}
every_step = pytest.mark.parametrize(("step", "state"), STEPS.values(), ids=STEPS)


def awkward_states(step, state):
    """Knobs at their ends, and handles on top of each other, opposite, and at the poles."""
    yield state
    for end in ("low", "high"):
        yield replace(state, **{knob.field: getattr(knob, end) for knob in step.knobs})
    slide = step.draw(state, 1.0)
    handles = {handle.field: handle for _, handle in slide.handles}
    if handles:
        poles = (
            [(0, 0, -1), (0, 0, 1), (0, 1, 0)] if slide.panels[0].has_ball else [(0, 0), (0.5, 0), (-9, 9)]
        )
        for order in [(0, 0, 0), (0, 1, 2), (2, 2, 1), (1, 0, 0)]:
            points = np.array(poles, float)[list(order)]
            yield replace(
                state, **{name: h.value(at) for (name, h), at in zip(handles.items(), points, strict=False)}
            )


@every_step
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_no_state_gives_a_nan_without_an_explanation(step, state):
    for awkward in awkward_states(step, state):
        for time in (0.0, 0.5, 1.0) if step.seconds else (1.0,):
            slide = step.draw(awkward, time)
            for panel in slide.panels:
                for shape in flat.flatten(panel, slide.camera, Box(0, 0, 400, 400), LIGHT, 1):
                    assert all(np.isfinite(part).all() for part in shape[0])
        assert slide.remark or "—" not in [reading.text for reading in slide.readings]


@every_step
def test_every_step_saves_as_a_picture_and_as_a_film_that_moves(step, state, tmp_path, monkeypatch):
    save_picture(step, step.draw(state, 1.0), tmp_path / "step.svg", (400, 225))
    assert step.title.split()[-1] in (tmp_path / "step.svg").read_text("utf-8")
    shots = []

    def two_frames(frame, seconds, path, size, progress):
        shots.extend([frame(0, size), frame(0.5, size)])

    monkeypatch.setattr("mtviewer.lessons.parts.export.save_frames", two_frames)
    save_film(step, state, tmp_path / "step.gif", (400, 225))
    first, second = shots
    assert first.shape == (225, 400, 3) and (first != second).mean() > 0.001


def test_a_film_draws_its_resting_picture_once(tmp_path):
    step, state = STEPS["holonomy 2"]
    times = []
    counted = replace(
        step, seconds=0.4, draw=lambda state, time: times.append(time) or step.draw(state, time)
    )
    save_film(counted, state, tmp_path / "step.mp4", (400, 224))
    assert times.count(1.0) == 1 and len(times) < len(read_frames(tmp_path / "step.mp4")) == 12


@every_step
@pytest.mark.parametrize("size", [(1036, 640), (1024, 700), (1920, 985)])
def test_nothing_on_a_page_overlaps_or_leaves_it(step, state, size):
    slide = step.draw(state, 1.0)
    page = lay_out(step, slide, size)
    covered = np.zeros((size[1] + 50, size[0] + 50), int)
    for box in filter(None, [slide.panels and page.picture, page.plot, *(text.box for text in page.texts)]):
        covered[box.top + 1 : box.top + box.height, box.left + 1 : box.left + box.width] += 1
    assert covered.max() == 1 and covered.sum() == covered[: size[1] + 1, : size[0] + 1].sum()


def test_the_turn_is_the_area_for_any_triangle():
    corners = np.random.default_rng(0).normal(size=(200, 3, 3))
    for a, b, c in corners / np.linalg.norm(corners, axis=2, keepdims=True):
        _, turn, area = holonomy.round_trip(holonomy.Corners(0, tuple(a), tuple(b), tuple(c)), 1.0).readings
        assert turn.value == approx(area.value)


def test_the_drawn_ladder_ends_at_the_ladders_answer():
    state = ladder.Journey()
    p, q, vector = np.array(state.p), np.array(state.q), np.array(state.vector)
    tip = ladder.climb(p, q, vector, 5, 1.0)[-1].points[-1]
    assert 5 * SPHERE.log(q, tip[None])[0] == approx(ladder.schilds_ladder(SPHERE, p, q, vector, 5))


def test_the_expected_error_is_the_average_over_draws():
    axes, borrowed, blends = np.array([[2, 1], [0, 0.7]]), np.diag([3.0, 1.0]), np.array([0, 0.4, 1])
    samples = np.random.default_rng(0).normal(size=(40_000, 6, 2)) @ axes
    samples -= samples.mean(axis=1, keepdims=True)
    misses = [blend * borrowed + (1 - blend) * samples.mT @ samples / 5 - axes.T @ axes for blend in blends]
    simulated = 100 * np.sqrt(np.square(misses).sum(axis=(2, 3)).mean(axis=1)) / np.linalg.norm(axes.T @ axes)
    assert borrowing.expected_errors(axes.T @ axes, borrowed, 6, blends) == approx(simulated, rel=0.02)


def test_steps_and_knobs_from_a_project_are_kept_in_range():
    assert ladder.LESSON.within_limits(ladder.Journey(step=99, rungs=0)) == ladder.Journey(step=3, rungs=1)


def test_the_lessons_need_no_qt(tmp_path):
    script = (
        "import sys; from pathlib import Path; from mtviewer.lessons import LESSONS;"
        "from mtviewer.lessons.parts.export import save_picture; step = LESSONS[0].steps[0];"
        "save_picture(step, step.draw(LESSONS[0].start, 1), Path(sys.argv[1]));"
        "assert 'PySide6' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "first.png"], check=True)
    with Image.open(tmp_path / "first.png") as picture:
        assert picture.size == (1920, 1080)
