import numpy as np
import pytest
import pyvista

from mtviewer.errors import Refusal
from mtviewer.files.meshes import FaceCache, read_mesh, read_vertices
from tests.files.mesh_samples import FACES, VERTICES, dialects
from tests.files.samples import ball


def read(folder, name, data, cache=None):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return read_mesh(folder / name, cache)


@pytest.mark.parametrize("name", dialects())
def test_dialect(name, tmp_path):
    cache = FaceCache()
    first, again = (read(tmp_path, name, dialects()[name], cache) for _ in range(2))
    for mesh in (first, again):
        np.testing.assert_array_equal(mesh.vertices[mesh.faces], VERTICES[FACES])
        assert len(mesh.vertices) == len(VERTICES)
        assert mesh.welded or np.array_equal(mesh.faces, FACES)
    assert again.faces is first.faces


@pytest.mark.parametrize("suffix", ["vtk", "vtp"])
def test_strips_are_wound_as_vtk_winds_them(suffix, tmp_path):
    strips = pyvista.PolyData.from_regular_faces(*ball()).strip()
    strips.save(tmp_path / f"strips.{suffix}")

    def wound(faces):
        return sorted(tuple(np.roll(face, -face.argmin())) for face in faces)

    assert strips.n_strips < 40
    assert wound(read_mesh(tmp_path / f"strips.{suffix}").faces) == wound(strips.triangulate().regular_faces)


def test_pieces_are_joined(tmp_path):
    text = dialects()["text.vtp"].decode()
    piece = text[text.index("<Piece") : text.index("</PolyData>")]
    mesh = read(tmp_path, "two.vtp", text.replace(piece, 2 * piece))
    np.testing.assert_array_equal(mesh.faces, np.concatenate([FACES, FACES + 10]))


def test_the_cache_tells_faces_apart(tmp_path):
    cache, points = FaceCache(), "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
    assert read(tmp_path, "a.obj", points + "f -3 -2 -1\n", cache).faces.tolist() == [[0, 1, 2]]
    assert read(tmp_path, "b.obj", points + "f -3 -1 -2\n", cache).faces.tolist() == [[0, 2, 1]]
    assert read(tmp_path, "c.obj", points + "v 0 0 1\nf -3 -2 -1\n", cache).faces.tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    ("form", "offset", "source", "dtype"),
    [("%.6f", 0, "f8", "f4"), ("%.17g", 0, "f4", "f4"), ("%.17g", 0, "f8", "f8"), ("%.3f", 5e6, "f8", "f8")],
)
def test_printed_digits_are_kept(form, offset, source, dtype, tmp_path):
    points, faces = ball()
    rows = [[form % value for value in row] for row in (points + offset).astype(source).tolist()]
    text = "".join(f"v {' '.join(row)}\n" for row in rows) + "".join(
        f"f {a} {b} {c}\n" for a, b, c in faces + 1
    )
    vertices = read(tmp_path, "a.obj", text).vertices
    assert vertices.dtype == dtype
    assert [[form % value for value in row] for row in vertices.tolist()] == rows


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 0 1 2\n", "a vertex that is not among its 3"),
        ("a.obj", "v 0 0 0\nv 1 0\nv 0 1 0\nf 1 2 3\n", "among its vertices"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 2.5\n", "among its faces"),
        ("a.off", "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n3 0 2 1\n", "more data than its header"),
        ("a.off", "OFF BINARY\n\0\0", "binary"),
        ("a.ply", "version https://git-lfs.github.com/spec/v1\n", "not in PLY format"),
        ("a.vtk", "# vtk DataFile Version 3.0\n\nASCII\nDATASET STRUCTURED_POINTS\n", "image or a grid"),
        ("a.glb", "glTF", "not a mesh file"),
    ],
)
def test_refusals_name_the_file_and_the_cause(name, data, cause, tmp_path):
    with pytest.raises(Refusal, match=f"{name} .*{cause}"):
        read(tmp_path, name, data)


def test_stl_facets_of_four_corners_are_not_cut_into_threes(tmp_path):
    corners = "".join(f"vertex {x} {y} {z}\n" for x, y, z in VERTICES[:4])
    facet = f"facet normal 0 0 0\nouter loop\n{corners}endloop\nendfacet\n"
    with pytest.raises(Refusal, match=r"a\.stl .*three corners"):
        read(tmp_path, "a.stl", f"solid\n{3 * facet}endsolid\n")


@pytest.mark.parametrize("suffix", ["vtk", "vtu"])
def test_volume_meshes_are_refused(suffix, tmp_path):
    pyvista.PolyData(ball()[0]).delaunay_3d().save(tmp_path / f"solid.{suffix}")
    with pytest.raises(Refusal, match="Extract its surface"):
        read_mesh(tmp_path / f"solid.{suffix}")


@pytest.mark.parametrize("suffix", ["ply", "obj", "vtk", "vtp"])
def test_point_clouds_have_vertices_but_are_not_meshes(suffix, tmp_path):
    pyvista.PolyData(VERTICES).save(tmp_path / f"cloud.{suffix}", recompute_normals=False)
    np.testing.assert_array_equal(read_vertices(tmp_path / f"cloud.{suffix}"), VERTICES)
    with pytest.raises(Refusal, match="point cloud"):
        read_mesh(tmp_path / f"cloud.{suffix}")
