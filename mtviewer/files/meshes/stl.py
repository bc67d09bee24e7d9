"""STL, which lists each triangle's corners. Equal corners become one vertex, numbered as they appear."""

import re

import numpy as np

from mtviewer.arrays import Array
from mtviewer.files.meshes import parsing
from mtviewer.files.meshes.parsing import FaceCache
from mtviewer.shapes.topology import Mesh, number_rows

_TRIANGLE = np.dtype([("normal", "V12"), ("corners", "V36"), ("extra", "V2")])
_HEADER_SIZE = 84
# Lines may break between any two words, or not at all, and a solid's name may hold "vertex".
_CORNER = re.compile(rb"vertex\s+([-+.\dnNiI]\S*+\s++[-+.\dnNiI]\S*+\s++[-+.\dnNiI]\S*+)")
_HASH = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def parse(data: bytes, cache: FaceCache) -> Mesh:
    count = int.from_bytes(data[_HEADER_SIZE - 4 : _HEADER_SIZE], "little")
    end = _HEADER_SIZE + count * _TRIANGLE.itemsize
    # Binary files may begin with "solid" too.
    if end != len(data) and data[:200].lstrip().lower().startswith(b"solid") and b"\0" not in data[:200]:
        corners = _text_corners(data)
    else:
        triangles = parsing.binary_run(data, _HEADER_SIZE, count, _TRIANGLE, "triangles")
        if data[end:].strip(b"\0 \r\n\x1a"):
            raise parsing.too_long()
        corners = triangles["corners"].copy().view("<f4").reshape(-1, 3)
    if not len(corners):
        raise parsing.Unreadable("has no triangles")
    return _weld(corners + 0, cache)  # adding zero turns -0 into 0


def _text_corners(data: bytes) -> Array:
    text = parsing.unix_lines(data if b"endfacet" in data else data.lower())
    if not re.search(rb"end ?solid[^\n]*\s*$", text[-1000:]):
        raise parsing.cut_off("triangles")
    lines = _corner_texts(text)
    # Each vertex is printed about six times, and turning text into numbers is the slow part.
    distinct: dict[bytes, int] = {}
    first = np.fromiter(map(distinct.setdefault, lines, range(len(lines)), strict=True), np.intp, len(lines))
    vertices = parsing.printed_vertices(parsing.number_grid(list(distinct), "triangles"))
    return vertices.take((np.cumsum(first == np.arange(len(lines))) - 1)[first], axis=0)


def _corner_texts(text: bytes) -> list[bytes]:
    # Nearly every file gives a corner its own line, which is twice as quick to find.
    corners = re.findall(rb"vertex[ \t]+([-+.\d][^\n]*)", text)
    if corners and len(corners) == 3 * text.count(b"endfacet"):
        return corners
    corners = _CORNER.findall(text)
    if len(corners) != 3 * len(re.findall(rb"loop\s+vertex\s", text)):
        raise parsing.Unreadable("has facets that do not have three corners. Export it again as triangles")
    return corners


def _weld(corners: Array, cache: FaceCache) -> Mesh:
    known = cache.weld
    if known is not None and known[0].size == len(corners):
        faces, first = known
        vertices = corners.take(first, axis=0)
        if np.array_equal(vertices.take(faces.ravel(), axis=0), corners) and _all_differ(vertices):
            return Mesh(vertices, faces, welded=True)
    numbers, first = number_rows(corners)
    faces = numbers.reshape(-1, 3)
    cache.weld = faces, first
    return Mesh(corners[first], faces, welded=True)


def _all_differ(vertices: Array) -> bool:
    hashes = np.sort(vertices.view(f"u{vertices.itemsize}") @ _HASH)
    return bool(np.all(hashes[1:] != hashes[:-1]))
