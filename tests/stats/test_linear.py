"""Proposition 4.2 for every model, and the learners against scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from mtviewer.manifolds.spd import Spd
from mtviewer.stats.classes import fit_classes
from mtviewer.stats.gaussian import regularised, shrink
from mtviewer.stats.learners import PENALTIES, choose_penalty, fit_linear
from mtviewer.stats.linear import Linear
from mtviewer.stats.pca import fit_pca
from tests.descriptors.synthetic import random_spd

MANIFOLD = Spd(3, factors=2)


def problem(classes, count=60, seed=0):
    """p, q, tangents at p, the same transported to q, and answers: values if there are no classes."""
    rng = np.random.default_rng(seed)
    p, q = random_spd(rng, 4, 3).reshape(2, 2, 3, 3)
    answers = np.arange(count) % classes if classes else rng.normal(size=count)
    tangents = rng.normal(size=(count, MANIFOLD.dim)) + np.cos(np.outer(answers + 1, np.arange(MANIFOLD.dim)))
    return p, q, tangents, MANIFOLD.transport(p, q, tangents), answers


@pytest.mark.parametrize("count", [9, 60])
@pytest.mark.parametrize(
    ("kind", "classes"),
    [("linear", 0), *((kind, n) for kind in ("logistic", "svm", "gaussian") for n in (2, 3))],
)
def test_transporting_the_model_equals_refitting_on_transported_data(kind, classes, count):
    p, q, tangents, moved, answers = problem(classes, count)
    model = fit_linear(kind, p, tangents, answers, 0.1)
    carried, refitted = model.transported(MANIFOLD, q), fit_linear(kind, q, moved, answers, 0.1)
    assert_allclose(carried.weights, refitted.weights, atol=1e-4)
    assert_allclose(carried.intercepts, refitted.intercepts, atol=1e-4)
    assert np.abs(model.weights - refitted.weights).max() > 1e-3


def test_transporting_support_vectors_equals_transporting_the_weights():
    p, q, tangents, moved, answers = problem(2)
    at_p, at_q = (SVC(kernel="linear", tol=1e-9).fit(data, answers) for data in (tangents, moved))
    carried = Linear(p, at_p.coef_, at_p.intercept_).transported(MANIFOLD, q)
    assert_allclose(carried.weights, at_p.dual_coef_ @ MANIFOLD.transport(p, q, at_p.support_vectors_))
    assert_allclose(carried.scores(moved)[:, 0], at_q.decision_function(moved), atol=1e-4)


def test_transported_class_gaussians_give_the_transported_classifier():
    p, q, tangents, moved, answers = problem(3)
    carried = fit_classes(p, tangents, answers).transported(MANIFOLD, q)
    assert_allclose(carried.discriminant(0.3).weights, fit_linear("gaussian", q, moved, answers, 0.3).weights)


def test_shrinkage_blends_the_transported_covariance_with_the_targets():
    p, q, tangents, moved, _ = problem(2)
    own = np.random.default_rng(1).normal(size=(5, MANIFOLD.dim))
    carried = regularised(fit_pca(p, tangents), 0.0).transported(MANIFOLD, q)
    blended = shrink(carried, regularised(fit_pca(q, own), 0.0), 0.7)
    assert_allclose(blended.covariance(), 0.7 * np.cov(moved.T) + 0.3 * np.cov(own.T), atol=1e-10)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("count", [9, 60])
def test_probabilities_agree_with_scikit_learn(classes, count):
    p, _, tangents, unseen, answers = problem(classes, count)
    reference = LogisticRegression(alpha=tangents.var(axis=0).sum() / 10, tol=1e-10, max_iter=9999).fit(
        tangents, answers
    )
    ours = fit_linear("logistic", p, tangents, answers, 0.1)
    assert_allclose(softmax(ours.scores(unseen), axis=1), reference.predict_proba(unseen), atol=1e-4)


def test_the_gaussian_and_its_shrinkage_agree_with_scikit_learn():
    p, _, tangents, _, answers = problem(3)
    tangents *= np.linspace(1, 4, MANIFOLD.dim)
    classes = fit_classes(p, tangents, answers)
    reference = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.3).fit(tangents, answers)
    assert_allclose(classes.discriminant(0.3).weights, reference.coef_ * 59 / 60, atol=1e-9)
    assert classes.shrinkage == pytest.approx(ledoit_wolf_shrinkage(tangents - classes.means[answers]))


@pytest.mark.parametrize("kind", ["logistic", "linear"])
def test_noise_is_penalised_more_than_signal(kind):
    _, _, tangents, _, answers = problem(2 * (kind == "logistic"), 200)
    signal = tangents[:, 0] if kind == "linear" else 1 * (tangents[:, 0] > 1)
    noise = np.random.default_rng(0).permutation(answers)
    assert choose_penalty(kind, tangents, noise) == PENALTIES[kind][0]
    assert choose_penalty(kind, tangents, signal) <= 0.1
