import numpy as np
import pytest
import pyvista

from mtviewer.errors import Refusal
from mtviewer.files import points as module
from mtviewer.files.points import may_hold_points, read_points

POINTS = np.array([[0.5, 1.25, -2], [3, 4.5, 5], [6.75, 7, 8], [-9, 1.5, 0.25], [2, 2.5, 4]])


def text(header, line):
    return "\n".join([header, *(line.format(*point, i=i) for i, point in enumerate(POINTS))]).strip() + "\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bare.csv", text("", "{},{},{}")),
        ("numpy.txt", text("# x y z", "{:e} {:e} {:e}")),
        ("german.CSV", text("X;Y;Z", "{};{};{}").replace(".", ",")),
        ("titled.csv", text("My scan\n\nx,y,z", "{},{},{}\n")),
        ("pandas.csv", text(",x,y,z", "{i},{},{},{}")),
        ("ids.csv", text("Point ID,a,b,c,Label", "{i},{},{},{},7")),
        ("scan.csv", text("x,y,z,nx,ny,nz,r,g,b,Intensity", "{},{},{},0,0,1,9,9,9,0.5")),
        ("normals.xyz", text("", "{} {} {} 0 0 1")),
        ("counted.pts", text("5", "{} {} {} -1200 9 9 9")),
        ("cloud.obj", text("", "v {} {} {}")),
    ],
)
def test_text_files_give_their_coordinates(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert may_hold_points(tmp_path / name)
    np.testing.assert_array_equal(read_points(tmp_path / name).points, POINTS)


@pytest.mark.parametrize("suffix", [".ply", ".vtp", ".vtk"])
def test_point_clouds_written_by_vtk(tmp_path, suffix):
    pyvista.PolyData(POINTS).save(tmp_path / f"cloud{suffix}")
    np.testing.assert_array_equal(read_points(tmp_path / f"cloud{suffix}").points, POINTS)


def test_arrays(tmp_path):
    np.save(tmp_path / "a.npy", POINTS.astype(">f4"))
    np.savez(tmp_path / "b.npz", points=POINTS, other=np.eye(2), sheet=np.arange(5) % 2)
    np.savez(tmp_path / "clip.npz", frames=np.zeros((3, 4, 4)))
    np.testing.assert_array_equal(read_points(tmp_path / "a.npy").points, POINTS)
    found = read_points(tmp_path / "b.npz", groups="sheet")
    np.testing.assert_array_equal(found.points, POINTS)
    assert found.groups.tolist() == [0, 1, 0, 1, 0]
    assert not may_hold_points(tmp_path / "clip.npz")


def test_columns_can_be_chosen_and_those_left_out_are_named(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(text("id,x,y,z,manifold", "00{i},{},{},{},{i}"))
    found = read_points(path)
    assert (found.names[1], found.groups[1]) == ("001", "1")
    assert found.notes == ["The coordinates are x, y and z, without id and manifold."]
    np.testing.assert_array_equal(read_points(path, ["Z", "x"]).points, POINTS[:, [2, 0]])
    with pytest.raises(Refusal, match="no column 'w'"):
        read_points(path, ["w"])


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.where(POINTS == 7, np.nan, POINTS), "in point 3"),
        (np.zeros((3, 500)), "Transpose"),
        (np.zeros((0, 3)), "no points"),
        (np.zeros((4, 4, 4)), r"shape \(4, 4, 4\)"),
        (POINTS * 1j, "real numbers"),
        (POINTS.astype(object), "Python objects"),
        (np.zeros((11, 3)), "limit is 10"),
    ],
)
def test_bad_arrays_are_refused_by_name(tmp_path, monkeypatch, array, words):
    monkeypatch.setattr(module, "MOST_POINTS", 10)
    np.save(tmp_path / "bad.npy", array)
    with pytest.raises(Refusal, match=f"bad.npy.*{words}"):
        read_points(tmp_path / "bad.npy")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("x,y\n1,2\n3,oops\n5,6\n7,8\n", "line 3"),
        ("x,y\n1,2\n3,(4)\n5,(6)\n7,(8)\n", "line 3"),
        ("a,b\nc,d\ne,f\n", "no columns of numbers"),
    ],
)
def test_bad_tables_are_refused_by_name(tmp_path, content, words):
    (tmp_path / "bad.csv").write_text(content)
    with pytest.raises(Refusal, match=f"bad.csv.*{words}"):
        read_points(tmp_path / "bad.csv")


def test_named_axes_are_read_in_their_own_order(tmp_path):
    (tmp_path / "points.csv").write_text("Z,Y,X\n3,2,1\n6,5,4\n")
    assert read_points(tmp_path / "points.csv").points.tolist() == [[1, 2, 3], [4, 5, 6]]
