"""One small mesh in every dialect: written by VTK, by trimesh, or here from the formats' descriptions."""

import itertools
import struct
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pyvista
import trimesh
from vtkmodules.vtkIOLegacy import vtkDataSetWriter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter, vtkXMLUnstructuredGridWriter

# A house: a pentagon at each end, with quads and two triangles between them.
VERTICES = np.array([[x, y, z] for z in (-1.5, 2.25) for x, y in [(0, 0), (2, 0), (2, 1), (1, 1.75), (0, 1)]])
POLYGONS = [[4, 3, 2, 1, 0], [5, 6, 7, 8, 9], [0, 1, 6, 5], [1, 2, 7, 6], [2, 3, 8, 7], [3, 4, 9, 8]]
POLYGONS += [[4, 0, 5], [4, 5, 9]]
FACES = np.array([[p[0], b, c] for p in POLYGONS for b, c in itertools.pairwise(p[1:])])


def _rows(rows, form="{}"):
    return "".join(form.format(" ".join(map(str, row)), n=len(row)) + "\n" for row in rows)


def _ply_header(encoding, *lines):
    return "\n".join(["ply", f"format {encoding} 1.0", *lines, "end_header\n"]).encode()


def _plys():
    xyz = ["element vertex 10", *(f"property float {axis}" for axis in "xyz")]
    face = ["element face 8", "property list uchar int vertex_indices"]
    points = _rows(VERTICES).encode()
    yield "text", _ply_header("ascii", *xyz, *face) + points + _rows(POLYGONS, "{n} {}").encode()
    header = _ply_header("ascii", "obj_info end_header x", *face, "property uchar red", *xyz)
    yield "faces first", header + _rows(POLYGONS, "{n} {} 255\n").encode() + points
    for name, order in (("binary_big_endian", ">"), ("binary_little_endian", "<")):
        lists = b"".join(struct.pack(f"{order}B{len(p)}i", len(p), *p) for p in POLYGONS)
        points = VERTICES.astype(f"{order}f4").tobytes()
        yield name, _ply_header(name, *xyz, *face) + points + lists
        yield f"{name} crlf", _ply_header(name, *xyz, *face).replace(b"\n", b"\r\n") + points + lists
        header = _ply_header(
            name,
            *["element camera 1", "property float32 zoom", "element vertex 10", "property uint8 flag"],
            *["property float64 z", "property float32 y", "property float32 x", "element face 16"],
            *["property list uint8 float32 texcoord", "property list uint32 uint16 vertex_index"],
            *["element edge 1", "property int vertex1", "property int vertex2"],
        )
        points = b"".join(struct.pack(f"{order}Bdff", 7, *row[::-1]) for row in VERTICES)
        lists = b"".join(struct.pack(f"{order}B2fI3H", 2, 0.5, 0.5, 3, *row) for row in FACES)
        yield f"{name} extras", header + bytes(4) + points + lists + bytes(8)
    strips = np.insert(FACES, 3, -1, axis=1).astype("<i4")
    header = _ply_header(
        "binary_little_endian", *xyz, "element tristrips 1", "property list int int vertex_indices"
    )
    yield (
        "strips",
        header + VERTICES.astype("<f4").tobytes() + struct.pack("<i", strips.size) + strips.tobytes(),
    )


def _objs():
    points, polygons = _rows(VERTICES, "v {}"), [[corner + 1 for corner in p] for p in POLYGONS]
    faces = _rows(polygons, "f {}")
    yield "polygons", points + faces
    yield "negative", points + _rows([[f"{c - 10}/1/1" for c in p] for p in POLYGONS], "f {}")
    second = _rows([[corner - 10 for corner in p] for p in POLYGONS[1:]], "f {}")
    yield (
        "objects",
        _rows(VERTICES[:5], "v {}") + "f -1 -2 -3 -4 -5\no b\n" + _rows(VERTICES[5:], "v {}") + second,
    )
    yield "normals between", _rows(VERTICES, "vn 0 0 1\nv {} 0.5 0.5 0.5") + faces + "l 1 2\np 1\n"
    yield "some weights", _rows(VERTICES[:3], "v {} 1.0") + _rows(VERTICES[3:], "v {}") + faces
    yield "untidy", _rows(VERTICES, "  v\t{} # note") + "# C:\\scans\\\n" + _rows(polygons, "\tf \\\n{} #")
    yield "old mac", (points + faces).replace("\n", "\r")


def _offs():
    points, faces = _rows(VERTICES), _rows(POLYGONS, "{n} {}")
    for name, header in {
        "plain": "OFF\n10 8 0",
        "joined": "OFF10 8 0",
        "bare": "10 8",
        "one line": "OFF 10 8 16",
    }.items():
        yield name, f"{header}\n{points}{faces}"
    yield (
        "colours",
        "# a\nCNOFF\n\n10 8 0\n" + _rows(VERTICES, "{} 0 0 1 9 9 9 9") + _rows(POLYGONS, "{n} {} .5 1 0"),
    )


def _stls():
    def solid(faces):
        facets = (_rows(VERTICES[face], "  vertex {}") for face in faces)
        body = "".join(f"facet normal 0 0 0\n outer loop\n{facet} endloop\nendfacet\n" for facet in facets)
        return f"solid vertex model\n{body}endsolid vertex model\n"

    binary = trimesh.Trimesh(VERTICES, FACES, process=False).export(file_type="stl")
    yield "binary", binary
    yield "binary that says solid", b"solid made by a careless program".ljust(80) + binary[80:]
    yield "two solids", solid(FACES[:7]) + solid(FACES[7:])
    yield "capitals", solid(FACES).upper().replace("\n", "\r\n")
    yield "a facet on each line", solid(FACES).replace("\n ", " ")
    yield (
        "a word on each line",
        solid(FACES).replace(" ", "\n").replace("endsolid\nvertex\nmodel", "endsolid"),
    )
    yield "named after its keywords", solid(FACES).replace("vertex model", "outer loop with vertex normals")


def _vtk_mesh(grid=False):
    mesh = pyvista.PolyData.from_irregular_faces(VERTICES, POLYGONS)
    mesh.lines = [2, 0, 1]
    mesh.point_data["height"] = VERTICES[:, 1]
    mesh.field_data["POINTS"] = ["scanner 7"]
    mesh.GetPoints().GetData().GetRange(-1)  # leaves metadata for the writers
    return mesh.cast_to_unstructured_grid() if grid else mesh


def _written(writer, mesh, folder):
    writer.SetInputData(mesh)
    writer.SetFileName(str(folder / "sample"))
    assert writer.Write()
    return (folder / "sample").read_bytes()


def _vtks(folder):
    for grid, version, binary in itertools.product((False, True), (42, 51), (False, True)):
        writer = vtkDataSetWriter()
        writer.SetFileVersion(version)
        writer.SetFileType(1 + binary)
        yield f"{version}{' grid' * grid}{' binary' * binary}", _written(writer, _vtk_mesh(grid), folder)


def _xmls(folder, grid):
    yield "text", _written(_xml_writer(grid, "DataModeToAscii"), _vtk_mesh(grid), folder)
    for mode, compressor in itertools.product(("inline", "appended", "raw"), ("None", "ZLib", "LZ4", "LZMA")):
        writer = _xml_writer(grid, "DataModeToBinary" if mode == "inline" else "DataModeToAppended")
        getattr(writer, f"SetCompressorTypeTo{compressor}")()
        writer.SetEncodeAppendedData(mode != "raw")
        writer.SetBlockSize(80)
        if compressor in ("None", "LZ4"):
            writer.SetHeaderTypeToUInt64()
        if mode == "appended":
            writer.SetByteOrderToBigEndian()
        if not grid or compressor == "ZLib":
            yield f"{mode} {compressor}", _written(writer, _vtk_mesh(grid), folder)


def _xml_writer(grid, mode):
    writer = vtkXMLUnstructuredGridWriter() if grid else vtkXMLPolyDataWriter()
    getattr(writer, f"Set{mode}")()
    return writer


@cache
def dialects():
    """The bytes of each dialect, by a file name."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        formats = {"ply": _plys(), "obj": _objs(), "off": _offs(), "stl": _stls(), "vtk": _vtks(folder)}
        formats |= {"vtp": _xmls(folder, grid=False), "vtu": _xmls(folder, grid=True)}
        return {
            f"{name}.{suffix}": data.encode() if isinstance(data, str) else data
            for suffix, samples in formats.items()
            for name, data in samples
        }
