from itertools import islice

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.linalg import subspace_angles

from mtviewer.lsml.field import PointPairs
from mtviewer.lsml.solver import alternate, complete


class PatchPairs:
    """The image case: each pixel of a tangent is linear in the patch round it, and Θ is one column."""

    def __init__(self, patches, differences):
        self.grams, self.moments = patches.mT @ patches, np.einsum("mxf,mx->mf", patches, differences)
        self.energies = (differences**2).sum(axis=1)

    def project(self, theta):
        filters = theta.reshape(-1, self.moments.shape[1])
        return filters @ self.grams @ filters.T, self.moments @ filters.T

    def normal_equations(self, coefficients, weights):
        gram = np.einsum("m,ma,mb,mfg->afbg", weights, coefficients, coefficients, self.grams, optimize=True)
        moment = np.einsum("m,ma,mf->af", weights, coefficients, self.moments)
        return gram.reshape(moment.size, -1), moment.reshape(-1, 1)


def test_a_round_is_the_two_ridge_regressions():
    rng = np.random.default_rng(0)
    features, chords, start = rng.random((40, 5)), rng.normal(size=(40, 4)), rng.normal(size=(40, 2))
    weights = rng.random(40)
    pairs = PointPairs(features, chords)
    state = next(alternate(pairs, start, weights=weights, theta_ridge=0.3, coefficient_ridge=0.05))

    roots = np.sqrt(weights)[:, None]
    design = np.vstack([roots * list(map(np.kron, features, start, strict=True)), np.sqrt(0.3) * np.eye(10)])
    theta = np.linalg.lstsq(design, np.vstack([roots * chords, np.zeros((10, 4))]))[0]
    np.testing.assert_allclose(state.theta, theta, atol=1e-10)
    for edge, chord in enumerate(chords):
        tangents = np.tensordot(features[edge], theta.reshape(5, 2, 4), 1).T
        best = np.linalg.lstsq(np.vstack([tangents, np.sqrt(0.05) * np.eye(2)]), np.r_[chord, 0, 0])[0]
        np.testing.assert_allclose(state.coefficients[edge], best, atol=1e-10)
        np.testing.assert_allclose(state.residuals[edge], np.sum((tangents @ best - chord) ** 2))


def test_pairs_that_jump_are_discounted_and_flat_data_needs_no_ridge():
    rng = np.random.default_rng(1)
    chords = rng.normal(size=(200, 3)) * (1, 1, 0)
    chords[:10, 2] = 3
    pairs = PointPairs(np.ones((200, 2)), chords)
    *_, state = islice(
        alternate(pairs, rng.normal(size=(200, 2)) + chords[:, :2], theta_ridge=0, coefficient_ridge=0), 20
    )
    assert state.weights[:10].max() < 1e-6 < 0.99 < state.weights[10:].min()
    assert np.abs(state.theta[:, 2]).max() < 1e-6 * np.abs(state.theta).max()


def test_the_same_solver_learns_translation_from_images():
    rng = np.random.default_rng(2)

    def shifted_pairs(count):
        images = ndimage.gaussian_filter(rng.normal(size=(count, 20, 20)), (0, 1.5, 1.5))
        shifts = rng.uniform(-0.2, 0.2, (count, 2))
        before, after = (
            np.array(
                [ndimage.shift(image, sign * shift / 2) for image, shift in zip(images, shifts, strict=True)]
            )
            for sign in (-1, 1)
        )
        patches = sliding_window_view(images[:, 2:-2, 2:-2], (5, 5), (1, 2)).reshape(count, -1, 25)
        return PatchPairs(patches, (after - before)[:, 4:-4, 4:-4].reshape(count, -1)), shifts

    rounds = alternate(
        shifted_pairs(30)[0], rng.normal(size=(30, 2)), theta_ridge=1e-8, coefficient_ridge=1e-8
    )
    *_, state = islice(rounds, 15)
    unseen, shifts = shifted_pairs(10)
    found = complete(unseen, state.theta, 1e-8)
    assert found.error < 0.02
    assert subspace_angles(found.coefficients, shifts).max() < 0.01
