import numpy as np
import pytest
from scipy import ndimage

from mtviewer.errors import Cancelled, Refusal
from mtviewer.lsml.images import correction, planes
from mtviewer.lsml.images.field_kernels import SEARCH_MARGIN, best_shifts
from mtviewer.lsml.images.filters import FIXED, first_moments, learn_filters
from mtviewer.lsml.images.interpolation import interpolate_frames, window_length
from mtviewer.lsml.images.quality import EXACT, psnr, ssim
from mtviewer.progress import Progress
from tests.footage import pan, shifted, texture


def filled(frames, *options):
    return np.array(list(interpolate_frames(frames, *options)))


def inner_error(frames, truth):
    return 255 * np.sqrt(np.mean(np.square(frames - truth)[:, 10:-10, 10:-10]))


@pytest.mark.parametrize("method", ["best", "fast"])
@pytest.mark.parametrize("factor", [2, 3, 5])
def test_a_pan_is_filled_in_colour_at_any_factor(method, factor):
    truth = pan(3 * factor + 1, (6 / factor, -3 / factor), colour=True)
    frames = filled(truth[::factor], factor, method)
    np.testing.assert_array_equal(frames[::factor], truth[::factor])
    assert (
        inner_error(frames, truth)
        < 2.5
        < 10
        < inner_error(filled(truth[::factor], factor, "cross-fade"), truth)
    )


def test_a_lone_pair_is_enough_for_a_long_step():
    truth = pan(3, (7, 2))
    assert inner_error(filled(truth[::2]), truth) < 1


def test_one_coefficient_vector_helps_only_with_small_steps():
    def errors(speed):
        truth = pan(5, (speed, 0))
        return [inner_error(filled(truth[::2], 2, method), truth) for method in ("single", "cross-fade")]

    (small, small_fade), (large, large_fade) = errors(0.6), errors(6)
    assert small < 0.3 * small_fade and large > 0.7 * large_fade


def test_a_curved_path_is_followed():
    picture = texture()
    truth = np.array([shifted(picture, 0.2 * time**2, 0) for time in range(3, 12)])
    straight = np.array([filled(truth[start : start + 3 : 2])[1] for start in (2, 4)])
    assert inner_error(filled(truth[::2])[[3, 5]], truth[[3, 5]]) < 0.5 * inner_error(straight, truth[[3, 5]])


def test_a_small_fast_object_arrives_halfway():
    truth = np.array([0.3 * texture(shape=(96, 128))] * 3)
    for time, frame in enumerate(truth):
        frame[40:54, 40 + 9 * time : 54 + 9 * time] = 0.6 + 0.4 * texture(1, (14, 14))
    middle = filled(truth[::2])[1]
    assert (
        np.abs(middle - truth[1])[43:51, 52:60].mean()
        < 0.3 * np.abs(truth[0] - truth[1])[43:51, 54:60].mean()
    )


@pytest.mark.parametrize("method", ["best", "fast", "single"])
@pytest.mark.parametrize("second", [pan(3, seed=1), np.full((3, 64, 80), 0.9, np.float32)])
def test_a_cut_is_held_and_leaves_its_neighbours_alone(method, second):
    first = pan(5, (0.4, 0))
    frames = filled([*first[::2], *second], 2, method)
    np.testing.assert_array_equal(frames[5], first[4])
    assert inner_error(frames[:5], first) < 1


def test_a_cut_between_flat_frames_is_held_but_a_fade_is_blended():
    flat = np.ones((1, 32, 32), np.float32)
    assert filled(flat * np.float32([0.1, 0.1, 0.9, 0.9])[:, None, None])[3].max() == pytest.approx(0.1)
    truth = pan(9, (0.3, 0)) * np.linspace(1, 0.2, 9, dtype=np.float32)[:, None, None]
    assert inner_error(filled(truth[::2]), truth) < 1


def test_a_dissolve_is_not_taken_for_motion():
    one, other = (shifted(texture(seed), 0, 0) for seed in (0, 1))
    truth = np.array([one + share * (other - one) for share in np.linspace(0, 1, 9, dtype=np.float32)])
    assert inner_error(filled(truth[::2]), truth) < 0.01


def test_repeated_frames_do_no_harm():
    truth = pan(9, (2, 1))
    frames = filled(truth[[0, 2, 4, 4, 6, 8]])
    np.testing.assert_array_equal(frames[5], truth[4])
    assert inner_error(frames[[1, 3, 7, 9]], truth[1::2]) < 1


def test_frames_are_read_only_a_window_ahead_and_windows_join_up():
    picture, read = texture(), []

    def source():
        for time in range(70):
            read.append(time)
            yield shifted(picture, 2 * time, 0, (32, 40))

    for index, frame in enumerate(interpolate_frames(source(), 2, "fast")):
        assert len(read) - index / 2 <= window_length(32 * 40) + 2
        assert inner_error(frame[None], shifted(picture, index, 0, (32, 40))[None]) < 1.5
    assert index == 138


@pytest.mark.parametrize("shape", [(8, 8), (9, 301), (47, 31, 3)])
@pytest.mark.parametrize("kind", ["noise", "black"])
def test_any_frames_give_valid_frames(shape, kind):
    frames = np.random.default_rng(0).integers(0, 256 if kind == "noise" else 1, (7, *shape), np.uint8)
    result = filled(frames)
    assert (
        result.shape == (13, *shape) and result.dtype == np.float32 and 0 <= result.min() <= result.max() <= 1
    )


def test_the_result_repeats():
    np.testing.assert_allclose(filled(pan(7)), filled(pan(7)), atol=1e-3)


@pytest.mark.parametrize(
    ("frames", "options", "words"),
    [
        (np.zeros((2, 16, 16)), (0,), "factor"),
        (np.zeros((2, 16, 16)), (2.5,), "factor"),
        (np.zeros((2, 16, 16)), (2, "magic"), "method must be one of"),
        (np.zeros((2, 4, 16)), (), "8 to"),
        ([np.zeros((16, 16)), np.zeros((16, 17))], (), "Frame 2"),
        (np.full((2, 16, 16), 200.0), (), "from 0 to 1"),
        (np.full((2, 16, 16), np.nan), (), "from 0 to 1"),
    ],
)
def test_bad_input_is_refused(frames, options, words):
    with pytest.raises(Refusal, match=words):
        filled(frames, *options)


def test_it_can_be_cancelled():
    progress = Progress()
    frames = interpolate_frames(pan(6), progress=progress)
    next(frames)
    progress.cancel()
    with pytest.raises(Cancelled):
        list(frames)


def test_learned_filters_are_unit_shifts_that_differ_from_the_start():
    rng, picture = np.random.default_rng(0), texture()
    filters = learn_filters(
        [planes.pyramid(255 * shifted(picture, *rng.normal(0, 0.5, 2))) for _ in range(12)]
    )
    np.testing.assert_allclose(first_moments(filters), [[1, 0], [0, 1], [0, 0], [0, 0]], atol=1e-5)
    assert 1e-3 < np.abs(filters - FIXED)[:2].max() < 0.5


def test_the_search_agrees_with_brute_force():
    first, second = 255 * texture(0, (20, 24)), 255 * texture(1, (20, 24))
    a, b = planes.pad(first, SEARCH_MARGIN), planes.pad(second, SEARCH_MARGIN + 2)
    shifts = [(x, y) for y in range(-2, 3) for x in range(-2, 3)]
    costs = [
        ndimage.uniform_filter(np.abs(a - b[2 + y : 28 + y, 2 + x : 32 + x]), 7)[3:-3, 3:-3]
        + 0.2 * np.hypot(x, y)
        for x, y in shifts
    ]
    np.testing.assert_array_equal(
        np.moveaxis(best_shifts(a, b, 2), 0, 2), np.array(shifts)[np.argmin(costs, axis=0)]
    )


def test_the_correction_follows_a_clip_only_where_left_out_frames_agree():
    rng, usual = np.random.default_rng(0), correction.USUAL_WEIGHTS.ravel()

    def learned(offsets):
        images = rng.normal(size=(len(offsets), 500, usual.size))
        rows = np.dstack([images, images @ (usual + np.array(offsets)[:, None])[..., None]])
        return correction.learn_weights(list(rows.mT @ rows / 500)).ravel() - usual

    assert learned([1] * 6).min() > 0.3
    assert np.abs(learned([1, -1] * 3)).max() < 1e-3


def test_the_measures_match_their_definitions():
    x, y = np.rint(255 * pan(2)).astype(float)
    assert psnr(x / 255, y / 255) == pytest.approx(10 * np.log10(255**2 / np.mean((x - y) ** 2)))
    assert psnr(x / 255, x / 255) == EXACT
    mx, my, xx, yy, xy = (ndimage.gaussian_filter(p, 1.5, radius=5) for p in (x, y, x * x, y * y, x * y))
    light = (2 * mx * my + 6.5025) / (mx**2 + my**2 + 6.5025)
    structure = (2 * (xy - mx * my) + 58.5225) / (xx - mx**2 + yy - my**2 + 58.5225)
    assert ssim(x / 255, y / 255) == pytest.approx((light * structure)[5:-5, 5:-5].mean())


@pytest.mark.parametrize("measure", [psnr, ssim])
def test_the_measures_take_whole_levels_and_refuse_what_they_cannot_compare(measure):
    x, y = planes.as_bytes(pan(2, colour=True))
    expected = measure(x / 255, y / 255)
    assert measure(x, y) == measure(x, y / 255) == pytest.approx(expected)
    assert measure(x * np.uint16(257), y) == pytest.approx(expected)
    with pytest.raises(Refusal, match="from 0 to 1"):
        measure(x.astype(float), y)
    with pytest.raises(Refusal, match="shape"):
        measure(x, y[1:])
