"""SPD matrices against pyRiemann and scipy. The laws are in test_laws.py."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pyriemann.geometry.mean import mean_riemann
from pyriemann.geometry.tangentspace import tangent_space, transport_riemann
from scipy.linalg import eigh, logm, sqrtm

from mtviewer.descriptors.domain import centre, centre_checked
from mtviewer.manifolds.spd import LARGEST_BATCHED, Spd, pack, unpack
from tests.descriptors.synthetic import random_spd


@pytest.mark.parametrize("size", [2, 3, 5, 22, LARGEST_BATCHED + 1])
@pytest.mark.parametrize("count", [2, 64, 131])
def test_mean_and_tangents_agree_with_pyriemann(size, count):
    matrices = random_spd(np.random.default_rng(size), count, size)
    found, expected = centre(matrices), mean_riemann(matrices, tol=1e-11, maxiter=200)
    assert found.mean.converged
    assert_allclose(found.mean.point, expected, atol=1e-7)
    assert_allclose(found.tangents, tangent_space(matrices, found.mean.point), atol=1e-10)


def test_transport_agrees_with_pyriemann():
    rng = np.random.default_rng(0)
    (p, q), tangents = random_spd(rng, 2, 5), rng.normal(size=(7, 15))
    expected = transport_riemann(sqrtm(p) @ unpack(tangents) @ sqrtm(p), p, q)
    assert_allclose(sqrtm(q) @ unpack(Spd(5).transport(p, q, tangents)) @ sqrtm(q), expected, atol=1e-10)


def test_a_product_is_its_factors_side_by_side():
    matrices = random_spd(np.random.default_rng(1), 90, 3).reshape(30, 3, 3, 3)
    apart = np.hstack([centre(matrices[:, factor]).tangents for factor in range(3)])
    assert_allclose(centre(matrices).tangents, apart, atol=1e-7)


def test_repeated_eigenvalues():
    matrices = np.array([np.eye(3), np.diag([2.0, 2, 5]), np.eye(3) + 1, 7 * np.eye(3)])
    assert_allclose(Spd(3).log(np.eye(3), matrices), pack(np.array([logm(m) for m in matrices])), atol=1e-13)


@pytest.mark.parametrize("units", [np.full(4, 1e-13), np.array([1e-13, 1e-6, 1, 1e5])])
def test_distances_do_not_depend_on_the_channels_units(units):
    matrices = random_spd(np.random.default_rng(2), 20, 4)
    plain = centre(matrices)
    expected = [np.linalg.norm(np.log(eigh(m, plain.mean.point, eigvals_only=True))) for m in matrices]
    assert_allclose(
        np.linalg.norm(centre_checked(matrices * np.outer(units, units)).tangents, axis=1),
        expected,
        rtol=1e-6,
    )


@pytest.mark.parametrize("size", [2, 12])
def test_the_mean_converges_where_whole_steps_would_not(size):
    rng = np.random.default_rng(3)
    directions = np.linalg.qr(rng.normal(size=(3, size, 1))).Q
    matrices = np.eye(size) + np.array([1e5, 1e4, 1e6])[:, None, None] * directions @ directions.mT
    found = centre(matrices)
    assert found.mean.converged
    assert_allclose(tangent_space(matrices, found.mean.point).mean(axis=0), 0, atol=1e-6)
