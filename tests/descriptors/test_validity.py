import numpy as np
import pytest

from mtviewer.descriptors.validity import Fault, faults


@pytest.mark.parametrize("bands", [(), (2,)])
@pytest.mark.parametrize("size", [2, 3, 5, 8, 9, 20])
@pytest.mark.parametrize(
    ("least", "fault"),
    [(1e-9, Fault.NONE), (0, Fault.SINGULAR), (-0.3, Fault.INDEFINITE)],
)
def test_one_planted_eigenvalue_is_found_among_sound_matrices(bands, size, least, fault):
    rng = np.random.default_rng(size)
    for planted in range(10):
        vectors = np.linalg.qr(rng.normal(size=(10, *bands, size, size))).Q
        values = rng.uniform(0.5, 2, (10, *bands, 1, size))
        values[planted].flat[-1] = least
        matrices = np.asarray((vectors * values) @ vectors.mT, order="CF"[planted % 2])
        before = matrices.copy()
        assert faults(matrices).tolist() == [fault if row == planted else Fault.NONE for row in range(10)]
        assert np.array_equal(matrices, before)
