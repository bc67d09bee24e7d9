"""The forms of a cohort, and which subjects are its majority."""

from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from mtviewer.errors import Cancelled, Refusal
from mtviewer.files import limits
from mtviewer.files.cohorts import holds_cohort, open_cohort, read_cohort, write_cohort
from mtviewer.files.mesh_writers import write_mesh
from mtviewer.progress import Progress
from mtviewer.rows import LazyRows
from mtviewer.shapes.cohort import Cohort
from mtviewer.shapes.findings import Mends
from tests.files.samples import ball, blobs

VERTICES, FACES = blobs()
VERTICES = VERTICES.astype(np.float32)


def write(folder, names=("s1.ply", "s2.ply", "s3.ply", "s4.ply", "s5.ply"), vertices=VERTICES):
    for name, subject in zip(names, vertices, strict=False):
        write_mesh(folder / name, subject, FACES)
    return folder


def offenders(path):
    return {finding.subject: finding.kind for finding in read_cohort(path).findings}


def test_dropped_files(tmp_path):
    write(tmp_path)
    reading = read_cohort([tmp_path / name for name in ("s4.ply", "notes.txt", "s2.ply", "._s2.ply")])
    assert reading.cohort.names == ("s2", "s4")
    assert "notes.txt" in reading.notes[0]


def test_a_table_of_paths(tmp_path):
    write(tmp_path, ["a/knee.ply", "b/knee.ply", "c/knee.ply"])
    table = tmp_path / "study.csv"
    table.write_text("age;Shape_file\n1,5;c\\knee.ply\n2,5;D:\\old\\a\\knee.ply\n9;\n3,5;./b/knee.ply\n")
    cohort = open_cohort(table)
    assert holds_cohort(table)
    assert cohort.names == ("c/knee", "a/knee", "b/knee")
    assert cohort.covariates["age"].tolist() == [1.5, 2.5, 3.5]
    np.testing.assert_array_equal(cohort.vertices, VERTICES[[2, 0, 1]])


def test_a_table_with_ids_and_a_missing_file(tmp_path):
    table = write(tmp_path) / "study.csv"
    table.write_text("id,file,age\nann,s1.ply,1\nbob,gone.ply,2\ncy,s3.ply,3\n")
    with pytest.raises(Refusal, match=r"gone.ply does not exist. Use --exclude bob"):
        open_cohort(table)
    (tmp_path / "more.csv").write_text("file,mass\ns3.ply,30\ns1.ply,10\n")
    covariates = open_cohort(table, Mends(exclude=("bob",)), tmp_path / "more.csv").covariates
    assert {name: values.tolist() for name, values in covariates.items()} == {"age": [1, 3], "mass": [10, 30]}


def test_no_subject_is_read_twice(tmp_path):
    write(write(tmp_path), ["s1.obj", "s2.stl"])
    reading = read_cohort(tmp_path)
    assert len(reading.cohort) == 5
    assert "s1.obj and s2.stl" in reading.notes[0]
    (tmp_path / "list.txt").write_text("s1.ply\ns2.ply\ns1.ply\n")
    with pytest.raises(Refusal, match="twice, on lines 1 and 3"):
        read_cohort(tmp_path / "list.txt")


def test_the_first_file_can_be_the_odd_one_and_all_are_named(tmp_path):
    vertices, _ = blobs(7)
    vertices[1, :, 1] *= -1
    vertices[2] /= 1000
    write(tmp_path, [f"s{number}.ply" for number in range(7)], vertices)
    write_mesh(tmp_path / "s0.ply", *ball(61))
    (tmp_path / "s6.ply").write_text("ply")
    assert offenders(tmp_path) == {"s0": "vertex count", "s1": "mirrored", "s2": "units", "s6": "unreadable"}
    with pytest.raises(Refusal, match=r"(?s)--exclude s0.*--mirror s1.*--rescale s2=1000.*--exclude s6"):
        open_cohort(tmp_path)


def test_either_of_two_can_be_excluded(tmp_path):
    write_mesh(write(tmp_path, ["a.ply"]) / "b.ply", *ball(61))
    assert [open_cohort(tmp_path, Mends(exclude=(name,))).names for name in "ab"] == [("b",), ("a",)]


def test_unregistered_scans_are_told_what_is_needed(tmp_path):
    for number in range(5):
        write_mesh(tmp_path / f"scan{number}.ply", *ball(50 + number))
    with pytest.raises(Refusal, match=r"(?s)are not in correspondence.*register one template"):
        open_cohort(tmp_path)


@pytest.mark.parametrize("suffixes", ["stl ply ply stl obj", "ply stl stl stl stl"])
def test_stl_among_other_formats(suffixes, tmp_path):
    cohort = open_cohort(write(tmp_path, [f"s{i}.{suffix}" for i, suffix in enumerate(suffixes.split())]))
    np.testing.assert_array_equal(cohort.vertices[:, cohort.faces], VERTICES[:, FACES])


def test_stl_vertices_that_touch_in_most_subjects_stay_apart(tmp_path):
    vertices = VERTICES[:3].copy()
    vertices[:2, FACES[0, 0]] = vertices[:2, FACES[0, 1]]
    cohort = open_cohort(write(tmp_path, ["a.stl", "b.stl", "c.stl"], vertices))
    assert cohort.vertices.shape == vertices.shape
    np.testing.assert_array_equal(cohort.vertices[:, cohort.faces], vertices[:, FACES])


def test_two_swapped_stl_triangles_are_noticed(tmp_path):
    write(tmp_path, ["a.stl", "b.stl", "c.stl"])
    write_mesh(tmp_path / "a.stl", VERTICES[0], FACES[[50, *range(1, 50), 0, *range(51, len(FACES))]])
    assert offenders(tmp_path) == {"a": "faces"}


def test_one_late_subject_in_doubles_keeps_them(tmp_path):
    precise = VERTICES[4] + np.float64(1e-12)
    write_mesh(write(tmp_path) / "s5.ply", precise, FACES)
    np.testing.assert_array_equal(open_cohort(tmp_path).vertices, [*VERTICES[:4], precise])


def test_progress_cancelling_and_memory(tmp_path, monkeypatch):
    reports = []
    read_cohort(write(tmp_path), Progress(lambda *report: reports.append(report)))
    assert ("Reading meshes", 5, 5) in reports
    progress = Progress(lambda *report: progress.cancel())
    with pytest.raises(Cancelled):
        read_cohort(tmp_path, progress)
    for number in range(100):
        (tmp_path / f"t{number}.ply").touch()
    monkeypatch.setattr(limits, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=50e3))
    assert isinstance(read_cohort(tmp_path).cohort.vertices, LazyRows)


def test_stacked_round_trip(tmp_path):
    covariates = {"file": np.array([*"abcd", ""]), "names": np.array([1, 2, 3, 4, np.nan])}
    write_cohort(tmp_path / "all.npz", Cohort(VERTICES, FACES, tuple("vwxyz"), covariates))
    cohort = open_cohort(tmp_path / "all.npz")
    assert (cohort.names, cohort.vertices.dtype) == (tuple("vwxyz"), np.float32)
    np.testing.assert_equal([cohort.vertices, cohort.faces], [VERTICES, FACES])
    np.testing.assert_equal(list(cohort.covariates.values()), list(covariates.values()))


@pytest.mark.parametrize("faces", [FACES + 1.0, np.insert(FACES, 0, 3, axis=1), FACES.astype(np.uint16)])
def test_stacked_faces_from_matlab_and_pyvista(faces, tmp_path):
    np.savez(tmp_path / "all.npz", Vertices=VERTICES, faces=faces, sex=np.array([b"f"] * 5), other=np.eye(5))
    cohort = open_cohort(tmp_path / "all.npz")
    np.testing.assert_array_equal(cohort.faces, FACES)
    assert {name: values[0] for name, values in cohort.covariates.items()} == {"sex": "f"}


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"vertices": VERTICES[..., :2]}, "has the shape"),
        ({"vertices": VERTICES.astype(complex)}, "real numbers"),
        ({"faces": FACES + 2}, "whole numbers from 0 to 59"),
        ({"names": list("abc")}, "3 names for 5"),
        ({"names": list("abcda")}, "one name: a"),
    ],
)
def test_stacked_refusals(arrays, cause, tmp_path):
    np.savez(tmp_path / "all.npz", **{"vertices": VERTICES, "faces": FACES} | arrays)
    with pytest.raises(Refusal, match=f"all.npz.*{cause}"):
        open_cohort(tmp_path / "all.npz")


def test_a_float32_covariate_keeps_the_number_that_was_typed(tmp_path):
    vertices, faces = blobs(3)
    np.savez(tmp_path / "all.npz", vertices=vertices, faces=faces, bmi=np.float32([24.1, np.nan, 30.3]))
    np.testing.assert_array_equal(open_cohort(tmp_path / "all.npz").covariates["bmi"], [24.1, np.nan, 30.3])
