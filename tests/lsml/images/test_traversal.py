import numpy as np
import pytest
from scipy import ndimage

from mtviewer.errors import Refusal
from mtviewer.lsml.images.distance import learn_tangent_distance
from mtviewer.lsml.images.learning import learn_manifold
from mtviewer.lsml.images.pairs import PatchPairs
from mtviewer.lsml.images.quality import psnr
from mtviewer.studies.images.demos import demo_frames, demo_picture, digits
from mtviewer.studies.images.neighbours import EXAMPLES, error_rates, open_library
from tests.benchmarks.image_manifolds import translation_scores
from tests.footage import pan, shifted, texture


def test_patch_pairs_give_the_normal_equations_of_the_explicit_problem():
    rng = np.random.default_rng(0)
    rows, changes, coefficients, weights = (rng.random(shape) for shape in [(4, 30, 5), (4, 30), (4, 2), 4])
    pairs, theta = PatchPairs.of(zip(rows, changes, strict=True)), rng.random((5, 2))
    design = np.einsum("mpf,md,m->mpfd", rows, coefficients, weights**0.5).reshape(120, 10)
    gram, moment = pairs.normal_equations(coefficients, weights)
    np.testing.assert_allclose(gram, design.T @ design)
    np.testing.assert_allclose(moment[:, 0], design.T @ (changes * weights[:, None] ** 0.5).ravel())
    np.testing.assert_allclose(pairs.project(theta)[0], (rows @ theta).mT @ (rows @ theta))


def test_a_learned_translation_carries_an_unseen_photograph_17_pixels():
    scores = translation_scores()
    assert scores["composed"] >= 30 > scores["euler"]


def test_coordinates_are_pixels_right_and_down_and_tangents_are_derivatives():
    places = np.cumsum(np.random.default_rng(0).normal(0, 0.7, (15, 2)), axis=0)
    manifold = learn_manifold(shifted(texture(), *place) for place in places)
    assert (manifold.features.kind, manifold.directions) == ("uniform", 2)
    np.testing.assert_allclose(manifold.coordinates, places - places[7], atol=0.1)
    other = texture(1)
    slope = (shifted(other, 0.01, 0) - shifted(other, -0.01, 0))[4:-4, 4:-4] / 0.02
    assert (
        np.abs(manifold.tangents(shifted(other, 0, 0))[0, 4:-4, 4:-4] - slope).mean()
        < 0.1 * np.abs(slope).mean()
    )
    assert manifold.beyond([30, 0]) and not manifold.beyond(manifold.coordinates[3])
    np.testing.assert_allclose(manifold.drag((64, 80), (10, 10), (3, -2)), (3, -2), atol=0.05)


def test_steps_of_several_pixels_are_learned_too():
    manifold = learn_manifold(pan(7, (5, 0)))
    np.testing.assert_allclose(manifold.coordinates[:, 0], 5 * np.arange(-3, 4), atol=0.5)


def test_a_rotation_of_ten_degrees_goes_on_to_ninety_on_another_picture_and_stays_sharp():
    manifold, flower = learn_manifold(demo_frames("rotation")), demo_picture("flower")
    assert (manifold.features.kind, manifold.directions) == ("affine", 1)
    walked = manifold.walk(flower, 4.5 * (manifold.coordinates[-1] - manifold.coordinates[0]))
    centre, truth = np.s_[100:-100, 100:-100], np.rot90(flower, -1)
    turned = {angle: ndimage.rotate(flower, -angle, reshape=False).clip(0, 1) for angle in range(87, 94)}
    scores = {angle: psnr(walked[centre], picture[centre]) for angle, picture in turned.items()}
    assert abs(max(scores, key=scores.get) - 90) <= 2 and max(scores.values()) > 22, scores
    assert ndimage.laplace(walked)[centre].std() == pytest.approx(
        ndimage.laplace(truth)[centre].std(), rel=0.05
    )


@pytest.mark.parametrize("demo", ["head", "eye"])
def test_local_motion_reaches_other_frames_and_stops_before_it_tears(demo):
    frames = demo_frames(demo)
    manifold, start = learn_manifold(frames), frames[len(frames) // 2]
    assert manifold.features.kind == "local"
    assert psnr(manifold.walk(start, manifold.coordinates[5]), frames[5]) > psnr(start, frames[5]) + 4
    far = np.full(manifold.directions, 1e3)
    np.testing.assert_array_equal(manifold.walk(start, far), manifold.walk(start, manifold.limits[1]))


def test_a_change_of_light_is_walked_as_shading():
    frames = np.array([gain * shifted(texture(), 0, 0) for gain in np.linspace(0.5, 1, 9)])
    manifold = learn_manifold(frames)
    assert (
        psnr(manifold.walk(frames[4], manifold.coordinates[-1]), frames[-1])
        > psnr(frames[4], frames[-1]) + 10
    )


def test_what_cannot_be_learned_or_walked_is_refused():
    for frames, options, words in [
        (pan(1), {}, "there are 1"),
        (pan(4, (0, 0)), {}, "all alike"),
        (pan(4), {"directions": 0}, "directions"),
        (pan(4), {"kind": "other"}, "features must be one of"),
    ]:
        with pytest.raises(Refusal, match=words):
            learn_manifold(frames, **options)
    with pytest.raises(Refusal, match="1 finite coordinates"):
        learn_manifold(pan(2)).walk(pan(1)[0], [1, 2])


def test_tangent_distance_is_the_damped_least_squares_gap_between_two_planes():
    pictures = digits()[0][:60]
    metric = learn_tangent_distance(pictures)
    table, tangents = metric.between(pictures[:3], pictures[:5]), metric.tangents(pictures).reshape(60, 4, 64)
    design = np.vstack([np.hstack([tangents[1].T, tangents[4].T]), 0.3**0.5 * np.eye(8)])
    gap = np.linalg.lstsq(design, np.pad((pictures[1] - pictures[4]).ravel(), (0, 8)))[1]
    assert table[1, 4] == pytest.approx(gap[0] ** 0.5, rel=1e-5)
    np.testing.assert_allclose(table[:, :3], table[:, :3].T, atol=1e-6)


def test_copies_of_a_picture_teach_tangent_distance_nothing():
    pictures = digits()[0][:20]
    held = learn_tangent_distance(np.repeat(pictures, 7, axis=0))
    np.testing.assert_array_equal(held.theta, learn_tangent_distance(pictures).theta)


def test_tangent_distance_refuses_other_shapes_and_numbers_of_directions():
    pictures = pan(4)[:, :16, :16]
    with pytest.raises(Refusal, match="one size"):
        learn_tangent_distance(pictures).between(pictures[:, :8], pictures[:, :, :8])
    with pytest.raises(Refusal, match="directions"):
        learn_tangent_distance(pictures, 0)
    assert learn_tangent_distance(pictures, 30).tangents(pictures).shape == (4, 30, 16, 16)


def test_a_misspelt_demo_is_refused():
    with pytest.raises(Refusal, match="rotation"):
        demo_frames("rotate")


def test_tangent_distance_misreads_fewer_unseen_digits():
    rates = error_rates(open_library(None))
    for each in (3, 10):
        euclidean, tangent = rates[EXAMPLES.index(each)]
        assert tangent <= 0.85 * euclidean
