"""What the mesh parsers share. They raise `Unreadable` with a known cause, and ValueError without one."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice

import fastnumbers
import numpy as np

from mtviewer.arrays import Array

Block = bytes | memoryview

_REMEMBERED = 4


class Unreadable(Exception):
    """The message continues a sentence that begins with the file's name."""


def cut_off(part: str) -> Unreadable:
    return Unreadable(f"is cut off or damaged among its {part}. Copy or export it again")


def too_long() -> Unreadable:
    return Unreadable("is damaged: it holds more data than its header declares. Export it again")


def joined(faces: Sequence[Array]) -> Array:
    """Lists of triangles as one, which is empty for a point cloud."""
    return np.concatenate([np.empty((0, 3), np.int64), *faces])


class FaceCache:
    """Remembers the faces of the last few files, since a cohort repeats them byte for byte.

    Threads may share it: at worst, two of them parse the same bytes.
    """

    def __init__(self) -> None:
        self._entries: list[tuple[Hashable, list[bytes], Array]] = []
        self.weld: tuple[Array, Array] | None = None  # the last STL file's faces and first corners

    def faces(self, layout: Hashable, blocks: Sequence[Block], parse: Callable[[], Array]) -> Array:
        """`parse()`, which must depend on nothing but `layout` and `blocks`."""
        for known_layout, known_blocks, faces in self._entries:
            if known_layout == layout and all(map(_same, known_blocks, blocks, strict=True)):
                return faces
        faces = parse()
        self._entries = [(layout, list(map(bytes, blocks)), faces), *self._entries[: _REMEMBERED - 1]]
        return faces


def _same(known: bytes, block: Block) -> bool:
    return len(known) == len(block) and known.startswith(block)  # == is slow on a memoryview


def unix_lines(text: bytes) -> bytes:
    if b"\r" not in text:
        return text
    return text.replace(b"\r", b"" if b"\n" in text else b"\n")


def take_lines(stream: Iterator[bytes], count: int, part: str) -> list[bytes]:
    """The next `count` lines that are not blank."""
    lines = list(islice(filter(bytes.strip, stream), count))
    if len(lines) < count:
        raise cut_off(part)
    return lines


def _numbers(words: list[bytes], part: str) -> Array:
    try:
        return fastnumbers.try_array(words)  # four times as fast as numpy on 17 digits, and as exact
    except ValueError as error:
        if re.search(r"\d,\d", str(error)):
            raise Unreadable("has commas in its numbers. Export it again with decimal points") from error
        raise cut_off(part) from error


def even_grid(
    text: bytes, mark: bytes, count: int, part: str, columns: Sequence[int] = (0, 1, 2)
) -> Array | None:
    """These columns of `count` rows that each begin with `mark`, or None unless all are equally long.

    One split of the whole text is much faster than one for each line.
    """
    words = text.split()
    step = len(words) // max(count, 1)
    if step <= max(columns) + 1 or len(words) != step * count or words[::step].count(mark) != count:
        return None
    return np.stack([_numbers(words[column + 1 :: step], part) for column in columns], axis=1)


def number_grid(lines: Sequence[bytes], part: str, columns: Sequence[int] = (0, 1, 2)) -> Array:
    """These columns of lines of numbers, as (lines, columns) float64."""
    grid = even_grid(b" ; ".join([b"", *lines]), b";", len(lines), part, columns)
    if grid is not None:
        return grid
    rows = [line.split() for line in lines]
    if any(len(row) <= max(columns) for row in rows):
        raise cut_off(part)
    return _numbers([row[column] for row in rows for column in columns], part).reshape(-1, len(columns))


def number_run(text: Block, count: int, part: str) -> Array:
    """Exactly `count` numbers, however they are spread over lines."""
    numbers = _numbers(bytes(text).split(), part)
    if len(numbers) != count:
        raise cut_off(part)
    return numbers


def number_lines(lines: Sequence[bytes], part: str) -> tuple[Array, Array]:
    """Lines of any length, as all their numbers and the count on each."""
    counts = np.array([len(line.split()) for line in lines], dtype=np.int64)
    return number_run(b" ".join(lines), int(counts.sum()), part), counts


def binary_run(data: Block, start: int, count: int, dtype: np.dtype, part: str) -> Array:
    if count < 0 or start + count * dtype.itemsize > len(data):
        raise cut_off(part)
    return np.frombuffer(data, dtype, count, start)


def integers(numbers: Array) -> Array:
    whole = numbers.astype(np.int64)
    if numbers.dtype.kind == "f" and not np.array_equal(whole, numbers):
        raise cut_off("faces")
    return whole


def spans(starts: Array, lengths: Array) -> Array:
    """The indices of all the ranges [start, start + length), one after the other."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def triangulate(corners: Array, sizes: Array, vertex_count: int, strips: Array | bool = False) -> Array:
    """Triangles of polygons, given as all their corners and each one's size. `strips` marks strips.

    abcd becomes abc, acd whatever its shape, so that every subject is cut alike.
    """
    corners, sizes = integers(corners), integers(sizes)
    if not len(sizes):
        return joined([])
    if sizes.min() < 3 or sizes.max() > len(corners) or sizes.sum() != len(corners):
        raise cut_off("faces")
    if corners.min() < 0 or corners.max() >= vertex_count:
        raise Unreadable(f"is damaged: a face uses a vertex that is not among its {vertex_count:,}")
    starts = np.cumsum(sizes) - sizes
    first, second = np.repeat(starts, sizes - 2), spans(starts + 1, sizes - 2)
    in_strip = np.repeat(np.broadcast_to(strips, sizes.shape), sizes - 2)
    faces = corners[np.stack([np.where(in_strip, second - 1, first), second, second + 1], axis=1)]
    turned = in_strip & ((second - first) % 2 == 0)
    faces[turned] = faces[turned][:, [1, 0, 2]]
    # Strips are joined to each other by repeating a vertex.
    return faces[~(in_strip & (faces == np.roll(faces, 1, axis=1)).any(axis=1))]


def stored_vertices(vertices: Array) -> Array:
    """Binary coordinates as native float32, or as float64 if float32 would change them."""
    narrow = np.array(vertices, np.float32, order="C")
    if vertices.dtype.str[1:] == "f4" or np.array_equal(narrow, vertices):
        return narrow
    return np.array(vertices, np.float64, order="C")


def printed_vertices(vertices: Array) -> Array:
    """Coordinates from text as float32 if that keeps the digits that were printed, else as float64."""
    narrow = vertices.astype(np.float32)
    if not len(vertices):
        return narrow
    sample = slice(None, None, len(vertices) // 8 + 1)
    for exact, rounded in zip(
        vertices[sample].ravel().tolist(), narrow[sample].ravel().tolist(), strict=True
    ):
        digits = len(repr(exact).partition("e")[0].replace(".", "").strip("-0"))
        if float(f"{rounded:.{digits}g}") != exact:
            return vertices
    extent = np.abs(vertices[sample] - vertices[0]).max()
    return narrow if np.abs(narrow - vertices).max() <= 2e-7 * extent else vertices
