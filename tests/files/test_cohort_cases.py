"""Every mesh and covariate case of tests/inputs gives its expected result."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.distance import pdist

from mtviewer.errors import Refusal
from mtviewer.files.cohorts import open_cohort, read_cohort
from mtviewer.shapes.findings import Mends, apply_mends
from tests.files.samples import INPUTS, cases

CLEAN = INPUTS / "meshes/clean"


def clean_corners():
    """(N, T, 3, 3), by an independent reader."""
    return np.array([trimesh.load(file, process=False).triangles for file in sorted(CLEAN.iterdir())])


@pytest.mark.parametrize("case", cases("meshes"))
def test_mesh_case(case):
    path, expected = INPUTS / case["path"], case["expected"]
    if expected == "refuse":
        with pytest.raises(Refusal, match=case["names"]):
            open_cohort(path)
        assert [finding.file.name for finding in read_cohort(path).findings] == [case["names"]]
        assert open_cohort(path, Mends(exclude=(case["names"],))).names == ("s1", "s2", "s4", "s5")
        return
    cohort = open_cohort(path)
    corners, clean = cohort.vertices[:, cohort.faces], clean_corners()
    if expected == "loads":
        assert len(cohort) == len(list(path.iterdir()))
    elif expected == "same-up-to-pose":
        for subject, original in zip(corners, clean, strict=True):
            np.testing.assert_allclose(
                pdist(subject.reshape(-1, 3)), pdist(original.reshape(-1, 3)), atol=3e-6
            )
    elif expected == "same-up-to-scale":
        np.testing.assert_allclose(corners / 1000, clean, atol=1e-6)
    else:
        # Some cases list the same triangles in another order or winding, so compare them by their centres.
        order, clean_order = (np.argsort(c[0].mean(axis=1) @ [1, np.pi, np.e]) for c in (corners, clean))
        np.testing.assert_allclose(
            np.sort(corners[:, order], 2), np.sort(clean[:, clean_order], 2), atol=1e-6
        )
        if "stl" not in case["path"] and "unreferenced" not in case["path"]:
            np.testing.assert_allclose(cohort.vertices, open_cohort(CLEAN).vertices, atol=1e-6)


@pytest.mark.parametrize("case", cases("covariates"))
def test_covariate_case(case):
    if case["expected"] == "refuse":
        with pytest.raises(Refusal, match=case["names"]):
            open_cohort(CLEAN, covariates=INPUTS / case["path"])
        return
    covariates = open_cohort(CLEAN, covariates=INPUTS / case["path"]).covariates
    third = 44.25 if case["expected"] == "same" else np.nan
    assert list(covariates) == ["age", "group"]
    np.testing.assert_array_equal(covariates["age"], [23.5, 31, third, 58, 67.5])
    assert covariates["group"].tolist() == ["contrôle", "patient", "contrôle", "patient", "contrôle"]


def test_ten_comes_last():
    cohort = open_cohort(INPUTS / "meshes/natural_order_ten")
    assert np.all(np.diff(np.ptp(cohort.vertices[..., 2], axis=1)) > 0)


def test_vertices_that_touch_in_one_stl_stay_apart():
    assert open_cohort(INPUTS / "meshes/stl_coincident_vertices").vertices.shape == (5, 68, 3)


def test_collapsed_triangles_are_counted():
    reading = read_cohort(INPUTS / "meshes/zero_area_triangle")
    (note,) = reading.notes
    assert note.startswith("2 collapsed triangles, in s3.")
    assert apply_mends(reading, Mends(exclude=("s1",))).notes == (note,)
    assert apply_mends(reading, Mends(exclude=("s3",))).notes == ()


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("clean", "f4"), ("obj_plain", "f4"), ("ply_double_colours", "f8"), ("far_from_origin", "f8")],
)
def test_doubles_only_where_needed(name, dtype):
    assert open_cohort(INPUTS / "meshes" / name).vertices.dtype == dtype


@pytest.mark.parametrize(
    ("name", "mends"),
    [
        ("bad_mirrored", Mends(mirror=("s3",))),
        ("bad_other_units", Mends(rescale=(("s3", None),))),
        ("millimetres", Mends(rescale=(("*", 0.001),))),
    ],
)
def test_mends_give_the_clean_cohort(name, mends):
    mended = open_cohort(INPUTS / "meshes" / name, mends)
    np.testing.assert_allclose(mended.vertices, open_cohort(CLEAN).vertices, atol=1e-6)
