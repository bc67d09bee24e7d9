import numpy as np
import pytest
import pyvista

from mtviewer.render.camera import Box, Camera
from mtviewer.render.picking import pick
from mtviewer.render.scene import ColourScale, Layer, Panel, Scene
from tests.render.shapes import ball

VERTICES, FACES = ball(1000)
BOX = Box(40, 20, 300, 200)


@pytest.mark.parametrize("size", [1e-12, 1, 1e12])
def test_normals_match_an_ellipsoid(size):
    axes = np.array([1, 2, 0.7])
    exact = VERTICES / axes / np.linalg.norm(VERTICES / axes, axis=1, keepdims=True)
    normals = Layer((VERTICES * axes * size).astype(np.float32), FACES).normals
    assert np.sum(normals * exact, axis=1).min() > 0.99


@pytest.mark.parametrize("wrong", [{"cells": FACES + 1}, {"cells": FACES - 1}, {"values": np.ones(3)}])
def test_arrays_that_do_not_match_never_reach_the_driver(wrong):
    with pytest.raises(ValueError):
        Layer(VERTICES, **wrong)


def test_picking_agrees_with_ray_tracing():
    rng = np.random.default_rng(0)
    vertices = VERTICES * rng.uniform(0.9, 1, (len(VERTICES), 1))
    scene, mesh = (
        Scene([Panel("", [Layer(vertices, FACES)])]),
        pyvista.PolyData.from_regular_faces(vertices, FACES),
    )
    hits = 0
    for azimuth, elevation, x, y in rng.uniform((0, -90, 90, 20), (360, 90, 290, 220), (60, 4)):
        camera = Camera.framing(scene).turned(azimuth, elevation)
        points, _ = mesh.ray_trace(camera.unproject(x, y, 500, BOX), camera.unproject(x, y, -500, BOX))
        hit = pick(scene, camera, [BOX], x, y)
        assert (hit is None) == (len(points) == 0)
        if hit:
            hits += 1
            assert hit.position == pytest.approx(points[np.argmax(points @ camera.axes[2])], abs=1e-4)
    assert 20 < hits < 60


def test_framing_ignores_stray_vertices():
    stray = Layer(np.vstack([VERTICES, [[50, 0, 0], [np.nan] * 3]]), FACES)
    camera = Camera.framing(Scene([Panel("", [stray, Layer(VERTICES * 9, framed=False)])]))
    assert camera.reach == pytest.approx((1, 1), abs=0.01)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("limits", [(0, 0), (2, 2), (0, 1e-9), (-3, 3), (0.3, 0.4), (1e-5, 20), (0, np.nan)])
def test_any_range_gets_ticks_where_their_values_lie(limits, log):
    scale = ColourScale("", *limits, log=log)
    fractions, texts = zip(*scale.ticks(), strict=True)
    assert 2 <= len(set(texts)) == len(texts) <= 8
    assert scale.fraction(np.array(texts, float)) == pytest.approx(fractions)


def test_a_log_scale_of_any_width_has_few_ticks_evenly_spread():
    rng = np.random.default_rng(0)
    for start, decades in zip(rng.uniform(-9, 3, 300), rng.uniform(1.5, 14, 300), strict=True):
        fractions, _ = zip(
            *ColourScale("", 10**start, 10 ** (start + decades), log=True).ticks(), strict=True
        )
        assert 3 <= len(fractions) <= 6
        assert np.diff(fractions).min() > 0.12
