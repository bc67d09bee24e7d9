"""Every kind of input is refused from its header if it is too large, in a process with little memory."""

import io
import math
import re
import shutil
import struct
import zipfile
import zlib
from functools import partial
from pathlib import Path

import h5py
import openpyxl
import pytest
from numpy.lib import format as npy

from mtviewer.files import frames, limits, matrix_layouts, pictures, points
from mtviewer.files.archive import write_archive
from tests.files.samples import WORKBOOKS
from tests.processes import run_mtviewer

pytestmark = pytest.mark.skipif("sys.platform != 'linux'")

CAP = 2_500_000_000
MEMORY = r"needs about [\d.,]+ [GT]B of memory"
DAMAGED = "cut off"


def hollow(size, start=b""):
    """A file that is mostly a hole, which takes no room on disk."""

    def write(path):
        with path.open("wb") as stream:
            stream.write(start)
            stream.truncate(len(start) + size)

    return write


def header(shape):
    stream = io.BytesIO()
    npy.write_array_header_1_0(stream, {"descr": "<f4", "fortran_order": False, "shape": shape})
    return stream.getvalue()


def array(*shape):
    return hollow(4 * math.prod(shape), header(shape))


def declared(**shapes):
    """Adds arrays to a .npz that say how large they would unpack to, as a compressed file of zeros does."""

    def write(path):
        with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
            for name, shape in shapes.items():
                archive.writestr(f"{name}.npy", header(shape) + bytes(min(4 * math.prod(shape), 1 << 16)))
                archive.filelist[-1].file_size = len(header(shape)) + 4 * math.prod(shape)

    return write


def ply(vertices, faces):
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {vertices}"]
    lines += [*(f"property float {axis}" for axis in "xyz"), f"element face {faces}"]
    return "\n".join([*lines, "property list uchar int vertex_indices", "end_header\n"]).encode()


def png(side):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    size = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + size + chunk(b"IDAT", zlib.compress(bytes(99))) + chunk(b"IEND", b"")


def picture_folder(side):
    def write(path):
        for label in "ab":
            (path / label).mkdir(parents=True)
            (path / label / f"{path.name}.png").write_bytes(png(side))

    return write


def stray(cell):
    def write(path):
        book = openpyxl.Workbook()
        book.active["C1048570"], book.active[cell] = "id", 1
        book.save(path)

    return write


def matlab(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("covariances", (100_000, 500, 500), "f8", chunks=(1, 500, 500))


def model(path):
    write_archive(path, "shape model", 1, {}, {})
    declared(lie_basis=(200, 60_000_000))(path)


VTP = b'<VTKFile type="PolyData"><PolyData><Piece NumberOfPoints="2000000000" NumberOfPolys="1">'
VTK = b"# vtk DataFile Version 4.2\nx\nBINARY\nDATASET POLYDATA\nPOINTS 2000000000 float\n"
INSPECT, FIT, EMBED = "inspect {}", "fit {} --out {}.npz", "embed {} --dim 2 --out {}.out"
DESCRIBE = "descriptors --source {} --target {} --out {}.out --no-figures"
SHAPES = "shapes --source {} --target {} --out {}.out --no-figures"

CASES = {
    "vertices.ply": (hollow(12 * 10_000_001, ply(10_000_001, 0)), INSPECT, "the limit is 10,000,000"),
    "huge.ply": (hollow(24_000_000_000, ply(2_000_000_000, 0)), INSPECT, MEMORY),
    "claims.ply": (hollow(99, ply(2_000_000_000, 2_000_000_000)), INSPECT, DAMAGED),
    "claims.off": (hollow(0, b"OFF\n2000000000 2000000000 0\n0 0 0\n"), INSPECT, DAMAGED),
    "claims.stl": (hollow(50, bytes(80) + b"\xff" * 4), INSPECT, DAMAGED),
    "claims.vtk": (hollow(99, VTK), INSPECT, DAMAGED),
    "claims.vtp": (hollow(0, VTP + b"</Piece></PolyData></VTKFile>"), INSPECT, "the limit is 10,000,000"),
    "huge.obj": (hollow(9_000_000_000, b"v 0 0 0\n"), INSPECT, MEMORY),
    "subjects.npz": (declared(vertices=(1_000_001, 900, 3), faces=(9, 3)), FIT, "the limit is 1,000,000"),
    "triangles.npz": (declared(vertices=(9, 9, 3), faces=(20_000_001, 3)), FIT, "the limit is 20,000,000"),
    "unpacks.npz": (declared(vertices=(900_000, 9_000_000, 3), faces=(9, 3)), FIT, r"unpacks to [\d.]+ TB"),
    "huge.csv": (hollow(2_000_000_001, b"id,age\n"), INSPECT, "the limit is 2,000,000,000"),
    "large.csv": (hollow(1_000_000_000, b"id,age\n"), INSPECT, MEMORY),
    "low.xlsx": (stray("Z1048576"), INSPECT, "the limit of 20,000,000"),
    "wide.xlsx": (stray("BZ1"), INSPECT, "the limit of 20,000,000"),
    "stray.ods": (partial(shutil.copy, WORKBOOKS / "stray.ods"), INSPECT, "the limit of 20,000,000"),
    "far.xlsx": (stray("XFD1"), INSPECT, "the limit of 20,000,000"),
    "side.npy": (array(9, 5000, 5000), DESCRIBE, "rows in each matrix.* the limit is"),
    "matrices.npy": (array(5_000_001, 3, 3), DESCRIBE, "the limit is 5,000,000"),
    "large.npy": (array(100_000, 200, 200), DESCRIBE, MEMORY),
    "large.mat": (matlab, DESCRIBE, MEMORY),
    "pixels": (picture_folder(9000), DESCRIBE, "the limit is 80,000,000"),
    "bomb": (picture_folder(200_000), DESCRIBE, "the limit of 80,000,000"),
    "wide.y4m": (hollow(8000**2, b"YUV4MPEG2 W8000 H8000 F30:1 Cmono\nFRAME\n"), INSPECT, "36,000,000"),
    "frames.npz": (declared(frames=(90_000, 1080, 1920)), INSPECT, MEMORY),
    "long.npz": (declared(frames=(1_000_001, 16, 16)), INSPECT, "the limit is 1,000,000"),
    "points.npy": (array(10_000_001, 3), EMBED, "the limit is 10,000,000"),
    "coordinates.npy": (array(50, 100_001), EMBED, "the limit is 100,000"),
    "cloud.npy": (array(9_000_000, 900), EMBED, MEMORY),
    "model.npz": (model, SHAPES, MEMORY),
    "project.mtv": (hollow(9_000_000_000, b"{"), "{} --screenshot {}.png", MEMORY),
}


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_by_name_without_being_loaded(name, tmp_path):
    write, command, reason = CASES[name]
    write(path := tmp_path / name)
    done = run_mtviewer(*(word.format(path) for word in command.split()), cap=CAP)
    assert done.code == 2 and "Traceback" not in done.errors, done.errors
    assert name in done.errors and re.search(reason, done.errors), done.errors
    assert done.peak < 600e6


def test_the_manual_states_every_limit():
    manual = (Path(__file__).parents[2] / "docs" / "file-formats.md").read_text()
    table = manual.partition("## Limits")[2].partition("\n## ")[0]
    for module in (limits, matrix_layouts, pictures, frames, points):
        for name, limit in vars(module).items():
            if name.startswith(("MOST_", "LARGEST_")):
                assert f"| {limit:,} |" in table, name
