import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyriemann.estimation import Covariances
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline

from mtviewer.descriptors.estimators import TransportClassifier, TransportRegressor
from tests.descriptors.synthetic import domain, regression_domain


def test_it_cross_validates_across_domains_in_a_pipeline_from_epochs():
    (a, a_labels), (b, b_labels) = domain(0), domain(1)
    epochs = np.linalg.cholesky(np.r_[a, b]) @ np.random.default_rng(0).normal(size=(160, 4, 800))
    labels, groups = np.array(["left", "right"])[np.r_[a_labels, b_labels]], np.repeat([0, 1], 80)
    pipeline = make_pipeline(Covariances(), TransportClassifier())
    assert (
        cross_val_score(
            pipeline, epochs, labels, groups=groups, cv=LeaveOneGroupOut(), scoring="roc_auc"
        ).min()
        > 0.95
    )
    search = GridSearchCV(
        pipeline, {"transportclassifier__method": ["none", "transported"]}, cv=LeaveOneGroupOut()
    )
    assert search.fit(epochs, labels, groups=groups).best_params_ == {
        "transportclassifier__method": "transported"
    }


@pytest.mark.parametrize("model", ["logistic", "svm", "gaussian"])
@pytest.mark.parametrize("method", ["transported", "adapted"])
def test_after_adapt_single_samples_get_the_batchs_predictions(model, method):
    target, labels = domain(1, (30, 30, 30))
    classifier = TransportClassifier(model, method).fit(*domain(0, (30, 30, 30)))
    together = classifier.predict(target)
    assert np.mean(together == labels) > 0.85
    with pytest.raises(ValueError, match="adapt"):
        classifier.predict(target[:1])
    restored = pickle.loads(pickle.dumps(classifier.adapt(target)))
    assert_array_equal([restored.predict(matrix[None])[0] for matrix in target[:9]], together[:9])
    assert hasattr(classifier, "predict_proba") == (model != "svm" or method == "adapted")


def test_transport_ignores_the_channels_units_and_recentring_does_not():
    (source, labels), target, units = domain(0), domain(1)[0], np.outer(*[[1, 30, 0.1, 900]] * 2)

    def gap(method):
        plain = TransportClassifier(method=method).fit(source, labels).predict_proba(target)
        return abs(
            TransportClassifier(method=method).fit(source * units, labels).predict_proba(target * units)
            - plain
        ).max()

    assert max(gap("transported"), gap("adapted")) < 1e-3
    assert gap("recentred") > 0.02


def test_class_shares_correct_a_skewed_target():
    source, (target, labels) = domain(0), domain(1, (110, 6))
    plain, told = (
        TransportClassifier(method="transported", shares=s).fit(*source) for s in (None, {0: 110, 1: 6})
    )
    assert plain.score(target, labels) < 0.8
    assert told.score(target, labels) > 0.93


def test_the_regressor_transports_and_takes_known_values():
    source, (target, values) = regression_domain(0), regression_domain(1)
    assert TransportRegressor("none").fit(*source).score(target, values) < 0.7
    assert TransportRegressor().fit(*source).score(target, values) > 0.9
    known = {row: values[row] + 30 for row in range(20)}
    calibrated = TransportRegressor("adapted").fit(*source).adapt(target, known)
    assert_allclose(calibrated.predict(target).mean(), values.mean() + 30, atol=3)


def test_bad_input_is_a_value_error():
    matrices, labels = domain(0)
    with pytest.raises(NotFittedError):
        TransportClassifier().predict(matrices)
    for X, y, words in [
        (matrices[:, 0], labels, "must be real"),
        (matrices, labels[1:], "80"),
        (-matrices, labels, "negative"),
        (matrices, 0 * labels, "2 to 500 classes"),
    ]:
        with pytest.raises(ValueError, match=words):
            TransportClassifier().fit(X, y)
    with pytest.raises(ValueError, match="fitted to"):
        TransportClassifier().fit(matrices, labels).predict(matrices[:, :3, :3])
    with pytest.raises(ValueError, match="one share for each"):
        TransportClassifier(shares={0: 1}).fit(matrices, labels).predict(matrices)
    with pytest.raises(ValueError, match="finite values"):
        TransportRegressor("adapted").fit(matrices, labels).adapt(matrices, {0: np.nan})
