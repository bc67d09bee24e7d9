"""Procrustes alignment: Lie Bodies ignores where a subject stands, but not which way it faces."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from mtviewer import passes
from mtviewer.arrays import Array, kernel
from mtviewer.lazy import lazy
from mtviewer.progress import SILENT, Progress
from mtviewer.rows import Rows
from mtviewer.shapes.choices import Alignment
from mtviewer.shapes.cohort import Cohort
from mtviewer.stats.mean import batches

_MAX_ROUNDS = 30


@dataclass(frozen=True, eq=False)
class Aligned:
    """A cohort seen in a common frame, without a copy: subject n is (vertices − centres[n]) @ maps[n].

    Only the `used` vertices count. The others, which may hold anything, are put at the origin. `radii` are
    the subjects' RMS distances from their centres, in their own units. `reference` (V, 3) is the mesh that
    they were fitted to.
    """

    cohort: Cohort
    used: Array
    centres: Array
    maps: Array
    radii: Array
    reference: Array
    known_mean: Array | None = None

    def __len__(self) -> int:
        return len(self.cohort)

    def vertices(self, rows: slice | Array) -> Array:
        """These subjects (n, V, 3), centred in float64 and then narrowed to float32."""
        return _placed(self.cohort.vertices[rows], self.used, self.centres[rows], self.maps[rows])

    def take(self, rows: Array) -> Aligned:
        return Aligned(
            self.cohort.take(rows),
            self.used,
            self.centres[rows],
            self.maps[rows],
            self.radii[rows],
            self.reference,
        )

    def restore(self, vertices: Array, subject: int) -> Array:
        """Aligned `vertices` (V, 3) in the position, pose and size of that subject's own file."""
        return vertices @ np.linalg.inv(self.maps[subject]) + self.centres[subject]

    @lazy
    def batches(self) -> list[slice]:
        return batches(len(self), 6 * len(self.cohort.faces))

    @lazy
    def mean(self) -> Array:
        """The mean (V, 3) of the aligned vertices."""
        if self.known_mean is not None:
            return self.known_mean
        return passes.total(self._sum, self.cohort.vertices, self.batches) / len(self)

    def _sum(self, rows: slice) -> Array:
        return self.vertices(rows).sum(axis=0).astype(float)

    @lazy
    def scales(self) -> Array:
        """The factor (N,) by which each subject was enlarged."""
        return np.cbrt(np.linalg.det(self.maps))

    @lazy
    def rounding(self) -> float:
        """How far float32 moves a coordinate: in the file, if it held float32, or else after centring."""
        reach = np.abs(self.mean).max()
        if self.cohort.vertices.dtype == np.float32:
            reach += np.median(np.abs(self.centres).max(axis=1) * self.scales)
        return float(np.finfo(np.float32).eps * reach / 2)


def used_vertices(faces: Array) -> Array:
    return np.flatnonzero(np.bincount(faces.ravel())).astype(np.uint32)


def align_to(cohort: Cohort, reference: Array, alignment: Alignment, progress: Progress = SILENT) -> Aligned:
    """Fit each subject, on its own, to the centred `reference` (V, 3)."""
    used = used_vertices(cohort.faces)
    fit = partial(_fit, cohort.vertices, used, reference, alignment)
    chunks = batches(len(cohort), reference.size)
    *parts, summed = passes.total(fit, cohort.vertices, chunks, progress.quiet())
    centres, maps, radii = map(np.concatenate, parts)
    return Aligned(cohort, used, centres, maps, radii, reference, summed / len(cohort))


def _fit(vertices: Rows, used: Array, reference: Array, alignment: Alignment, rows: slice) -> passes.Sums:
    """These subjects' centres, maps and radii, and the sum of their aligned vertices."""
    subjects = vertices[rows]
    centres, sizes, maps = _best_fit(subjects, reference.astype(np.float32)[None], used)
    if alignment == "none":
        maps[:] = np.eye(3)
    elif alignment == "similarity":
        maps *= (np.sqrt(np.square(reference).sum()) / sizes)[:, None, None]
    summed = _placed(subjects, used, centres, maps).sum(axis=0).astype(float)
    return passes.Sums(([centres], [maps], [sizes / len(used) ** 0.5], summed))


def align_together(cohort: Cohort, alignment: Alignment, progress: Progress = SILENT) -> Aligned:
    """Generalised Procrustes analysis, in the subjects' average pose and, if scaled, their average size."""
    reference = align_to(cohort.take([0]), np.zeros(cohort.vertices.shape[1:]), "none").mean
    for _ in range(_MAX_ROUNDS):
        aligned = align_to(cohort, reference, alignment, progress)
        mean = aligned.mean * np.linalg.norm(reference) / np.linalg.norm(aligned.mean)
        # The next round would move the mean by about the square of this change.
        if alignment == "none" or np.linalg.norm(mean - reference) < 1e-4 * np.linalg.norm(mean):
            break
        reference = mean
    pose = _nearest_rotations((aligned.maps / aligned.scales[:, None, None]).sum(axis=0)[None])[0]
    reference = (mean if alignment == "similarity" else aligned.mean) @ pose.T * np.mean(1 / aligned.scales)
    # Other cohorts are fitted to this reference, and the same mesh must get the same map in each.
    return align_to(cohort, reference, alignment, progress)


def fitted_onto(found: Array, truth: Array, used: Array) -> Array:
    """The meshes `found` (N, V, 3), each moved rigidly onto its centred `truth`."""
    centres, _, rotations = _best_fit(found, truth, used)
    return _placed(found, used, centres, rotations)


def vertex_distances(found: Array, truth: Array) -> Array:
    """The distances (N, V) between corresponding vertices."""
    out = np.empty(found.shape[:2], np.float32)
    _distances(found.reshape(-1), truth.reshape(-1), out.reshape(-1))
    return out


def _placed(vertices: Array, used: Array, centres: Array, maps: Array) -> Array:
    out = np.zeros(vertices.shape, np.float32)
    _place(np.ascontiguousarray(vertices), used, centres, maps, out)
    return out


def _best_fit(vertices: Array, targets: Array, used: Array) -> tuple[Array, Array, Array]:
    """Each subject's centre, size, and rotation onto its centred target (or onto the only one)."""
    centres, sizes, products = (
        np.empty((len(vertices), 3)),
        np.empty(len(vertices)),
        np.empty((len(vertices), 3, 3)),
    )
    _moments(np.ascontiguousarray(vertices), targets, used, centres, sizes, products)
    return centres, sizes, _nearest_rotations(products)


def _nearest_rotations(matrices: Array) -> Array:
    left, _, right = np.linalg.svd(matrices)
    left[:, :, 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    return left @ right


@kernel
def _moments(
    vertices: Array, targets: Array, used: Array, centres: Array, sizes: Array, products: Array
) -> None:
    for n in range(len(vertices)):
        mesh, target = vertices[n], targets[n % len(targets)]
        # Measuring from one of its vertices keeps the sums exact for a mesh far from the origin.
        ox, oy, oz = np.float64(mesh[used[0], 0]), np.float64(mesh[used[0], 1]), np.float64(mesh[used[0], 2])
        sx = sy = sz = square = xa = xb = xc = ya = yb = yc = za = zb = zc = 0.0
        for v in used:
            x, y, z = mesh[v, 0] - ox, mesh[v, 1] - oy, mesh[v, 2] - oz
            a, b, c = target[v, 0], target[v, 1], target[v, 2]
            sx, sy, sz, square = sx + x, sy + y, sz + z, square + x * x + y * y + z * z
            xa, xb, xc = xa + x * a, xb + x * b, xc + x * c
            ya, yb, yc = ya + y * a, yb + y * b, yc + y * c
            za, zb, zc = za + z * a, zb + z * b, zc + z * c
        centres[n, 0], centres[n, 1], centres[n, 2] = (
            ox + sx / len(used),
            oy + sy / len(used),
            oz + sz / len(used),
        )
        sizes[n] = np.sqrt(square - (sx * sx + sy * sy + sz * sz) / len(used))
        products[n, 0, 0], products[n, 0, 1], products[n, 0, 2] = xa, xb, xc
        products[n, 1, 0], products[n, 1, 1], products[n, 1, 2] = ya, yb, yc
        products[n, 2, 0], products[n, 2, 1], products[n, 2, 2] = za, zb, zc


@kernel
def _place(vertices: Array, used: Array, centres: Array, maps: Array, out: Array) -> None:
    for n in range(len(vertices)):
        mesh, placed = vertices[n], out[n]
        ox, oy, oz = centres[n, 0], centres[n, 1], centres[n, 2]
        xa, xb, xc = maps[n, 0, 0], maps[n, 0, 1], maps[n, 0, 2]
        ya, yb, yc = maps[n, 1, 0], maps[n, 1, 1], maps[n, 1, 2]
        za, zb, zc = maps[n, 2, 0], maps[n, 2, 1], maps[n, 2, 2]
        for v in used:
            x, y, z = mesh[v, 0] - ox, mesh[v, 1] - oy, mesh[v, 2] - oz
            placed[v, 0] = x * xa + y * ya + z * za
            placed[v, 1] = x * xb + y * yb + z * zb
            placed[v, 2] = x * xc + y * yc + z * zc


@kernel
def _distances(first: Array, second: Array, out: Array) -> None:
    for v in range(len(out)):
        x, y, z = (
            first[3 * v] - second[3 * v],
            first[3 * v + 1] - second[3 * v + 1],
            first[3 * v + 2] - second[3 * v + 2],
        )
        out[v] = np.sqrt(x * x + y * y + z * z)
