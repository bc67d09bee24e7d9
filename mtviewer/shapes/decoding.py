"""From points of Lie Bodies back to vertices, by the area-weighted Poisson problem."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from mtviewer.arrays import Array, inline, kernel
from mtviewer.manifolds.elementary import exp

BATCH = 16
"""The number of subjects that one triangular solve should run across."""

_THINNEST = 1e-3
_COLLAPSED_WEIGHT = 1e-4


class Decoder:
    """Finds the mesh whose edges best match a point's triangles, which need not fit together.

    The problem is set up and factorised once, on the `reference` mesh (V, 3), whose encoding is `point`.
    """

    def __init__(self, reference: Array, corners: Array, point: Array, collapsed: Array) -> None:
        # Area times the inverse Gram matrix of a triangle's two edges: the cotangent weights.
        x, y = point[4].astype(float), np.maximum(point[5], _THINNEST)
        metric = np.stack([x * x + y * y, -x, np.ones_like(x)]) / (2 * y)
        metric[:, collapsed] *= _COLLAPSED_WEIGHT
        count, triangles = len(reference), len(corners)
        rows = np.tile(np.arange(2 * triangles), 2)
        columns = np.concatenate([corners[:, 1], corners[:, 2], corners[:, 0], corners[:, 0]])
        difference = sparse.csr_array(
            (np.repeat([1.0, -1.0], 2 * triangles), (rows, columns)), (2 * triangles, count)
        )
        weights = sparse.diags_array(
            [np.concatenate([metric[0], metric[2]]), metric[1], metric[1]], offsets=[0, triangles, -triangles]
        )
        _, components = connected_components(abs(difference).T @ abs(difference), directed=False)
        # One spring for each component removes its freedom to move, and bends nothing.
        springs = np.zeros(count)
        springs[np.unique(components, return_index=True)[1]] = 1
        laplacian = sparse.csc_array(difference.T @ weights @ difference + sparse.diags_array(springs))
        factors = splu(laplacian, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        lower = sparse.tril(factors.L, -1, format="csr")
        self._forward, self._backward = _compressed(lower), _compressed(lower.tocsc())
        self._inverse_pivots = (1 / factors.U.diagonal()).astype(np.float32)
        self._order = factors.perm_c.astype(np.uint32)
        self._corners = self._order[corners]
        self._metric = metric.astype(np.float32)
        self._reference = reference.astype(np.float32)
        edges = (difference @ self._reference.astype(float)).reshape(2, triangles, 3)
        self._edges = np.ascontiguousarray(edges.transpose(0, 2, 1), dtype=np.float32).reshape(6, triangles)
        self.components = components.astype(np.uint32)

    def decode(self, points: Array, layout: Array) -> Array:
        """The meshes (N, V, 3) of `points` (N, 7, T), with each component centred where it is in `layout`."""
        out = np.empty((len(points), *self._reference.shape), np.float32)
        points, layout = (np.ascontiguousarray(array, dtype=np.float32) for array in (points, layout))
        for start in range(0, len(points), BATCH):
            batch = slice(start, start + BATCH)
            # The unknown is the displacement from the reference, which is small enough for float32.
            loads = np.zeros((len(self._order), 3 * len(out[batch])), np.float32)
            _assemble(points[batch], self._edges, self._metric, self._corners, loads)
            _solve(self._forward, self._inverse_pivots, self._backward, loads)
            _displace(self._reference, loads, self._order, self.components, layout, out[batch])
        return out


def _compressed(matrix: sparse.csr_array | sparse.csc_array) -> tuple[Array, Array, Array]:
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data.astype(np.float32)


@kernel
def _edge_forces(point: Array, edges: Array, metric: Array, forces: Array) -> None:
    """The pull of each triangle on its second and third corners."""
    one, two = np.float32(1), np.float32(2)
    for t in range(edges.shape[1]):
        w, x, y, z = point[0, t], point[1, t], point[2, t], point[3, t]
        first = (one - two * (y * y + z * z), two * (x * y + w * z), two * (x * z - w * y))
        second = (two * (x * y - w * z), one - two * (x * x + z * z), two * (y * z + w * x))
        length = exp(point[6, t])
        along, height = length * point[4, t], length * point[5, t]
        for axis in range(3):
            a = length * first[axis] - edges[axis, t]
            b = along * first[axis] + height * second[axis] - edges[3 + axis, t]
            forces[axis, t] = metric[0, t] * a + metric[1, t] * b
            forces[3 + axis, t] = metric[1, t] * a + metric[2, t] * b


@kernel
def _assemble(points: Array, edges: Array, metric: Array, corners: Array, loads: Array) -> None:
    forces = np.empty_like(edges)
    own = np.empty((len(loads), 3), np.float32)
    for n in range(len(points)):
        _edge_forces(points[n], edges, metric, forces)
        own[:] = 0
        for t in range(len(corners)):
            i, j, k = corners[t, 0], corners[t, 1], corners[t, 2]
            for axis in range(3):
                a, b = forces[axis, t], forces[3 + axis, t]
                own[i, axis] -= a + b
                own[j, axis] += a
                own[k, axis] += b
        for v in range(len(loads)):
            for axis in range(3):
                loads[v, 3 * n + axis] = own[v, axis]


@kernel
def _solve(
    forward: tuple[Array, ...], inverse_pivots: Array, backward: tuple[Array, ...], loads: Array
) -> None:
    """Solve L D Lᵀ x = loads in place, for all columns at once."""
    count, total = len(loads), np.empty(loads.shape[1], np.float32)
    if len(total) == 3:
        for row in range(count):
            _eliminate_in_one(forward, row, np.float32(1), loads)
        for row in range(count - 1, -1, -1):
            _eliminate_in_one(backward, row, inverse_pivots[row], loads)
    else:
        for row in range(count):
            _eliminate(forward, row, np.float32(1), loads, total)
        for row in range(count - 1, -1, -1):
            _eliminate(backward, row, inverse_pivots[row], loads, total)


@inline
def _eliminate(matrix: tuple[Array, ...], row: int, scale: np.float32, loads: Array, total: Array) -> None:
    """Scale a row of the loads, and take from it the multiples of others that the matrix's row gives."""
    starts, columns, values = matrix
    lanes, one, two, three = loads.shape[1], np.uint64(1), np.uint64(2), np.uint64(3)
    for lane in range(lanes):
        total[lane] = scale * loads[row, lane]
    # Four at a time, since each step waits for the total that the last has stored.
    entry, stop = np.uint64(starts[row]), np.uint64(starts[row + 1])
    while entry + three < stop:
        a, b, c, d = values[entry], values[entry + one], values[entry + two], values[entry + three]
        i, j, k, m = columns[entry], columns[entry + one], columns[entry + two], columns[entry + three]
        for lane in range(lanes):
            total[lane] -= a * loads[i, lane] + b * loads[j, lane] + c * loads[k, lane] + d * loads[m, lane]
        entry += three + one
    for rest in range(entry, stop):
        value, other = values[rest], columns[rest]
        for lane in range(lanes):
            total[lane] -= value * loads[other, lane]
    for lane in range(lanes):
        loads[row, lane] = total[lane]


@inline
def _eliminate_in_one(matrix: tuple[Array, ...], row: int, scale: np.float32, loads: Array) -> None:
    """The same for one subject, as in an animation, whose total fits in registers."""
    starts, columns, values = matrix
    x, y, z = scale * loads[row, 0], scale * loads[row, 1], scale * loads[row, 2]
    for entry in range(starts[row], starts[row + 1]):
        value, other = values[entry], columns[entry]
        x, y, z = x - value * loads[other, 0], y - value * loads[other, 1], z - value * loads[other, 2]
    loads[row, 0], loads[row, 1], loads[row, 2] = x, y, z


@kernel
def _displace(
    reference: Array, moves: Array, order: Array, components: Array, layout: Array, out: Array
) -> None:
    sums = np.zeros((components.max() + 1, moves.shape[1]))
    offsets = np.zeros((len(sums), 4))
    for v in range(len(order)):
        part, row = components[v], order[v]
        for lane in range(moves.shape[1]):
            sums[part, lane] += moves[row, lane]
        for axis in range(3):
            offsets[part, axis] += layout[v, axis] - reference[v, axis]
        offsets[part, 3] += 1
    for part in range(len(sums)):
        for lane in range(moves.shape[1]):
            sums[part, lane] = (offsets[part, lane % 3] - sums[part, lane]) / offsets[part, 3]
    shifts = sums.astype(np.float32)
    for v in range(len(order)):
        part, row = components[v], order[v]
        for n in range(len(out)):
            for axis in range(3):
                out[n, v, axis] = reference[v, axis] + (moves[row, 3 * n + axis] + shifts[part, 3 * n + axis])
