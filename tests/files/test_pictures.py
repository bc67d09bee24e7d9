"""Pictures of more than 8 bits, written byte by byte as their formats lay down."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from mtviewer.errors import Refusal
from mtviewer.files.frames import open_clip, read_frames
from mtviewer.files.pictures import read_image

RGB = np.random.default_rng(0).integers(0, 65536, (10, 12, 3), np.uint16)
ORIENTATION, PHOTOMETRIC, PLANES = 274, 262, 284


def png(levels, orientation=1):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    height, width, channels = levels.shape
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", width, height, 16, {2: 4, 3: 2, 4: 6}[channels], 0, 0, 0),
        b"eXIf": exif.tobytes()[6:],
        b"IDAT": zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in levels)),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks, chunks.values(), strict=True))


def tiff(*pages, bits=16, tags=()):
    content = b"II*\0" + struct.pack("<I", 8)
    for number, levels in enumerate(pages, 1):
        height, width, channels = np.atleast_3d(levels).shape
        data = levels.astype("<u2").tobytes()
        if bits == 12:
            data = bytes.fromhex("".join(f"{level:03x}" for level in levels.flat))
        fields = {256: width, 257: height, 258: bits, 259: 1, PHOTOMETRIC: min(channels, 2), 273: 0}
        fields |= {277: channels, 278: height, 279: len(data), **dict(tags)}
        fields[273] = len(content) + 6 + 12 * len(fields)
        content += struct.pack("<H", len(fields))
        content += b"".join(struct.pack("<HHII", tag, 3, 1, fields[tag]) for tag in sorted(fields))
        content += struct.pack("<I", fields[273] + len(data) if number < len(pages) else 0) + data
    return content


OPAQUE = np.full((10, 12, 1), 65535)
SAVED = {
    "a.png": (png(RGB), RGB / 65535),
    "opaque.png": (png(np.dstack([RGB, OPAQUE])), RGB / 65535),
    "faint.png": (png(np.dstack([RGB, OPAQUE // 5])), 0.2 * RGB / 65535 + 0.8),
    "grey.png": (png(np.dstack([RGB[..., 0], OPAQUE])), RGB[..., [0, 0, 0]] / 65535),
    "sideways.png": (png(np.rot90(RGB), 6), RGB / 65535),
    "a.tif": (tiff(RGB), RGB / 65535),
    "sideways.tif": (tiff(np.rot90(RGB), tags={ORIENTATION: 6}), RGB / 65535),
    "negative.tif": (tiff(65535 - RGB[..., 0], tags={PHOTOMETRIC: 0}), RGB[..., 0] / 65535),
    "twelve.tif": (tiff(RGB[..., 0] >> 4, bits=12), (RGB[..., 0] >> 4) / 4095),
    "a.ppm": (b"P6 12 10 65535\n" + RGB.astype(">u2").tobytes(), RGB / 65535),
    "twelve.ppm": (b"P6 12 10 4095\n" + (RGB >> 4).astype(">u2").tobytes(), (RGB >> 4) / 4095),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_bit_is_kept(name, tmp_path):
    content, expected = SAVED[name]
    (path := tmp_path / name).write_bytes(content)
    np.testing.assert_allclose(read_image(path, colour=True), expected, atol=1e-6)
    grey = expected if expected.ndim == 2 else expected @ [0.299, 0.587, 0.114]
    np.testing.assert_allclose(read_image(path), grey, atol=1e-6)
    path.write_bytes(content[: len(content) // 2])
    with pytest.raises(Refusal, match=f"{name} is cut off"):
        read_image(path)


def test_pages_of_deep_colour_are_deep_frames(tmp_path):
    (path := tmp_path / "pages.tif").write_bytes(tiff(RGB, RGB // 2, RGB // 3))
    assert open_clip(path).deep
    np.testing.assert_allclose(read_frames(path), np.array([RGB, RGB // 2, RGB // 3]) / 65535, atol=1e-6)


def test_deep_colour_in_planes_is_refused(tmp_path):
    (tmp_path / "planes.tif").write_bytes(tiff(RGB, tags={PLANES: 2}))
    with pytest.raises(Refusal, match=r"planes\.tif .* separate planes"):
        read_image(tmp_path / "planes.tif")
