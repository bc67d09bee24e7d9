import numpy as np
import pytest

from mtviewer.errors import Refusal
from mtviewer.shapes.cohort import Cohort
from mtviewer.shapes.findings import CohortReading, Mends, apply_mends, mended
from tests.files.samples import blobs


@pytest.fixture
def reading():
    return CohortReading(Cohort(*blobs(), tuple("abcde"), {"age": np.arange(5.0)}))


def test_mends_leave_the_reading_alone(reading):
    cohort = mended(reading, Mends(exclude=("B",), mirror=("*",), rescale=(("*", 2),)))
    assert cohort.covariates["age"].tolist() == [0, 2, 3, 4]
    np.testing.assert_array_equal(cohort.vertices, blobs()[0][[0, 2, 3, 4]] * [-2, 2, 2])
    np.testing.assert_array_equal(reading.cohort.vertices, blobs()[0])


def test_a_wrong_mend_is_found(reading):
    findings = apply_mends(reading, Mends(mirror=("a",), rescale=(("b", 100),))).findings
    assert [(item.subject, item.mends) for item in findings] == [
        ("a", ("mirror", "exclude")),
        ("b", ("rescale", "exclude")),
    ]


def test_a_size_can_be_accepted(reading):
    reading.cohort.vertices[0] *= 10
    np.testing.assert_array_equal(
        mended(reading, Mends(rescale=(("a", 1),))).vertices, reading.cohort.vertices
    )


@pytest.mark.parametrize(
    ("mends", "cause"),
    [
        (Mends(exclude=("z",)), "no subject 'z'"),
        (Mends(exclude=tuple("abcde")), "every subject is excluded"),
        (Mends(rescale=(("a", -1),)), "factor above 0"),
        (Mends(rescale=(("a", None),)), "factor above 0"),
    ],
)
def test_mends_that_cannot_be_made(mends, cause, reading):
    with pytest.raises(Refusal, match=cause):
        mended(reading, mends)


def test_options():
    mends = Mends.from_options(["z", "-a"], ["b"], ["c=1e-3", "x=y"])
    assert mends == Mends(("-a", "z"), ("b",), (("c", 0.001), ("x=y", None)))
    assert " ".join(mends.options()) == "--exclude=-a --exclude z --mirror b --rescale c=0.001 --rescale x=y"
