"""Bad input to the Python interface is refused in words, as the manual promises."""

import numpy as np
import pytest
from PIL import Image

from mtviewer import api

FACTORS = np.random.default_rng(0).normal(size=(12, 4, 9))
MATRICES = FACTORS @ FACTORS.mT


@pytest.mark.parametrize(
    ("matrices", "cause"),
    [
        (-MATRICES, "negative eigenvalue"),
        (MATRICES[0], r"not \(4, 4\)"),
        (MATRICES[:0], r"not \(0, 4, 4\)"),
        (MATRICES * np.nan, "NaN"),
        (np.tril(MATRICES), "far from symmetric"),
        (FACTORS[..., :3] @ FACTORS[..., :3].mT, "rank 3 of 4"),
    ],
)
def test_centre_names_what_is_wrong_with_the_matrices(matrices, cause):
    with pytest.raises(api.Refusal, match=cause):
        api.centre(matrices)


@pytest.mark.parametrize("picture", [np.zeros((20, 20, 3)), np.full((20, 20), np.nan)])
def test_only_finite_grey_pictures_are_described(picture):
    with pytest.raises(api.Refusal, match="grey"):
        api.Regions().describe(picture)


@pytest.mark.parametrize(
    ("call", "choice"),
    [
        (lambda: api.demo_cohort("age", "source"), "sex, bmi"),
        (lambda: api.demo_cohort("sex", "train"), "source, target, test"),
        (lambda: api.demo_samples("eeg", "first"), "faces, emg"),
        (lambda: api.demo_samples("emg", "first"), "domain of the emg demo"),
        (lambda: api.demo_picture("bridge"), "temple, flower"),
        (lambda: api.DescriptorSettings(demo="eeg"), "faces, emg"),
    ],
)
def test_an_unknown_name_is_answered_with_the_known_ones(call, choice):
    with pytest.raises(api.Refusal, match=choice):
        call()


@pytest.mark.parametrize("odd_value", [-1000, 66_000])
@pytest.mark.parametrize("as_folder", [False, True])
def test_frames_whose_values_would_be_clipped_are_refused(tmp_path, odd_value, as_folder):
    levels = np.full((2, 16, 16), 3000, np.int32)
    path = tmp_path if as_folder else tmp_path / "scan.tif"

    def read():
        first, second = map(Image.fromarray, levels)
        if as_folder:
            first.save(path / "scan1.tif"), second.save(path / "scan2.tif")
        else:
            first.save(path, save_all=True, append_images=[second])
        return api.read_frames(path)

    np.testing.assert_allclose(read() * 65535, levels, atol=0.01)
    levels[1, 5, 5] = odd_value
    with pytest.raises(api.Refusal, match=r"scan2?\.tif has values outside"):
        read()
