"""When two lists of triangles describe the same mesh, and which list a cohort shares."""

from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

import numpy as np

from mtviewer.arrays import Array


class Mesh(NamedTuple):
    """`vertices` (V, 3) and `faces` (T, 3). `welded` says that the file had no vertex numbers of its own."""

    vertices: Array
    faces: Array
    welded: bool = False


class MeshSize(NamedTuple):
    """What is kept of a mesh that does not match its cohort."""

    vertices: int
    triangles: int
    welded: bool

    @classmethod
    def of(cls, mesh: Mesh) -> MeshSize:
        return cls(len(mesh.vertices), len(mesh.faces), mesh.welded)


def number_rows(rows: Array) -> tuple[Array, Array]:
    """Number distinct rows as they first appear: each row's number, and each number's first row."""
    keys = np.ascontiguousarray(rows).view(f"V{rows.itemsize * rows.shape[1]}").ravel()
    _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return np.argsort(order)[numbers], first[order]


def is_weld_order(faces: Array, vertex_count: int) -> bool:
    """Whether the vertices are numbered as they first appear in the faces, as those of an STL file are."""
    highest = np.maximum.accumulate(faces.ravel())
    return bool(np.diff(highest, prepend=-1).max() <= 1 and highest[-1] == vertex_count - 1)


def triangle_set(faces: Array) -> bytes:
    """Equal for lists that differ only in order, first corner, winding or repeats."""
    rows = np.sort(faces, axis=1).astype(np.int64)
    rows = rows[np.lexsort(rows.T)]
    return rows[np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)]].tobytes()


def same_triangles(faces: Array, others: Array) -> bool:
    return np.array_equal(faces, others) or triangle_set(faces) == triangle_set(others)


def open_edges(faces: Array) -> int:
    """How many edges belong to one triangle only."""
    ends = np.roll(faces, 1, axis=1)
    keys = np.minimum(faces, ends).astype(np.int64) * (faces.max() + 1) + np.maximum(faces, ends)
    return int(np.sum(np.unique(keys[faces != ends], return_counts=True)[1] == 1))


def renumbered(vertices: Array, faces: Array, new_faces: Array, new_count: int) -> Array | None:
    """`vertices` (..., V, 3) in the numbering of `new_faces`, matched corner by corner.

    None if the corners of some new vertex are not at one place.
    """
    if faces.shape != new_faces.shape:
        return None
    source = np.full(new_count, -1)
    source[new_faces] = faces
    clash = source[new_faces] != faces
    pairs = zip(source[new_faces[clash]], faces[clash], strict=True)
    if not all(np.array_equal(vertices[..., one, :], vertices[..., other, :]) for one, other in pairs):
        return None
    return moved(vertices, faces, new_faces, new_count)


def moved(vertices: Array, old: Array, new: Array, new_count: int) -> Array:
    """`vertices` (..., V, 3) with the numbers `old` changed to `new`. Other numbers get the centre."""
    source = np.full(new_count, -1)
    source[new] = old
    result = vertices.take(source, axis=-2)
    if source.min() < 0:
        result[..., source < 0, :] = vertices.mean(axis=-2, keepdims=True)
    return result


def common_topology(meshes: Mapping[int, Mesh], voters: set[int]) -> tuple[Mesh, dict[int, Array]]:
    """A mesh with the majority's faces, and the vertices of each subject that shares them."""
    lists = _group(meshes, lambda mesh: (id(mesh.faces), len(mesh.vertices)))
    if len(lists) == 1:
        return next(iter(meshes.values())), {subject: mesh.vertices for subject, mesh in meshes.items()}

    def rank(group: list[int]) -> tuple[int, int, int]:
        # In a tie, a file that was cut short has fewer triangles.
        return len(voters.intersection(group)), len(meshes[group[0]].faces), -min(group)

    def merged(groups: list[list[int]], key: Callable[[Mesh], Hashable]) -> list[list[int]]:
        """Joins groups with one key. Each begins with its largest part, and the largest group comes first."""
        ordered = sorted(groups, key=rank, reverse=True)
        joined = _group({number: meshes[group[0]] for number, group in enumerate(ordered)}, key)
        unions = [[subject for number in numbers for subject in ordered[number]] for numbers in joined]
        return sorted(unions, key=rank, reverse=True)

    sizes = merged(lists, lambda mesh: (mesh.faces.shape, len(mesh.vertices)))
    if max(map(len, sizes)) > 1:  # unregistered scans all differ in size, and sorting their faces is slow
        lists = merged(lists, lambda mesh: (len(mesh.vertices), mesh.welded, hash(mesh.faces.tobytes())))
        sizes = merged(lists, lambda mesh: (len(mesh.vertices), mesh.welded, hash(triangle_set(mesh.faces))))
    majority, *others = sizes
    reference = meshes[majority[0]]
    shared = {subject: meshes[subject].vertices for subject in majority}
    if reference.welded:
        reference = _common_weld(reference, [meshes[group[0]] for group in others])
        shared = {}
    for subject, mesh in meshes.items():
        if subject not in shared and (mesh.welded or reference.welded):
            vertices = renumbered(mesh.vertices, mesh.faces, reference.faces, len(reference.vertices))
            if vertices is not None:
                shared[subject] = vertices
    return reference, dict(sorted(shared.items()))


def _group(meshes: Mapping[int, Mesh], key: Callable[[Mesh], Hashable]) -> list[list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for subject, mesh in meshes.items():
        groups.setdefault(key(mesh), []).append(subject)
    return list(groups.values())


def _common_weld(reference: Mesh, others: list[Mesh]) -> Mesh:
    """Part the vertices that touch in the reference but not in some other subject."""
    for other in others:
        if other.faces.shape != reference.faces.shape:
            continue
        numbers, first = number_rows(np.stack([reference.faces.ravel(), other.faces.ravel()], axis=1))
        faces, count = numbers.reshape(-1, 3), len(reference.vertices)
        # Triangles in another order tear the surface, which vertices that merely touch do not.
        if count < len(first) <= 1.1 * count + 2 and open_edges(faces) <= max(
            open_edges(reference.faces), open_edges(other.faces)
        ):
            reference = Mesh(reference.vertices[reference.faces.ravel()[first]], faces, welded=True)
    return reference
