"""Neighbour graphs, and values recovered from their differences along the edges."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import cg
from sklearn.neighbors import NearestNeighbors

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.lazy import lazy

DEGREE = 16  # more edges from one point add cost and hardly any information


@dataclass(frozen=True)
class Graph:
    """Edges from `first` to `second` among `size` points. Each pair occurs once, with first < second."""

    size: int
    first: Array
    second: Array

    @classmethod
    def between(cls, size: int, first: Array, second: Array) -> Graph:
        low, high = np.minimum(first, second).astype(np.int64), np.maximum(first, second)
        return cls(size, *np.divmod(np.unique((low * size + high)[low != high]), size))

    @classmethod
    def among(cls, neighbours: Array, rng: np.random.Generator, degree: int = DEGREE) -> Graph:
        """Link each point to its row of `neighbours`, or to a random few of a long row."""
        size = len(neighbours)
        chosen = rng.permuted(neighbours, axis=1)[:, :degree]
        return cls.between(size, np.repeat(np.arange(size), chosen.shape[1]), chosen.ravel())

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, edges: Array | slice) -> Graph:
        return Graph(self.size, self.first[edges], self.second[edges])

    def __or__(self, other: Graph) -> Graph:
        return Graph.between(self.size, np.r_[self.first, other.first], np.r_[self.second, other.second])

    def differences(self, values: Array) -> Array:
        return values[self.second] - values[self.first]

    def matrix(self, values: Array) -> sparse.csr_array:
        ends = self.first.astype(np.int32), self.second.astype(np.int32)
        return sparse.csr_array((values, ends), shape=(self.size, self.size))

    @lazy
    def incidence(self) -> sparse.csr_array:
        """The (edges, points) matrix that takes differences."""
        ends = np.column_stack([self.first, self.second]).astype(np.int32).ravel()
        starts = np.arange(0, len(ends) + 1, 2, dtype=np.int32)
        return sparse.csr_array((np.tile([-1.0, 1.0], len(self)), ends, starts), shape=(len(self), self.size))

    def pieces(self) -> Array:
        """The connected component of each point."""
        return csgraph.connected_components(self.matrix(np.ones(len(self))), directed=False)[1]

    def integrate(self, steps: Array, weights: Array) -> Array:
        """The values (size, c) whose differences fit `steps` (edges, c) best, by weighted least squares."""
        gather = self.incidence.T.multiply(weights).tocsr()
        laplacian = gather @ self.incidence
        degrees = laplacian.diagonal() + 1e-100
        # The trace of damping keeps rounding from piling up in the constant, which no edge sees.
        system, jacobi = laplacian + sparse.diags_array(1e-13 * degrees), sparse.diags_array(1 / degrees)
        solve = partial(cg, system, M=jacobi, rtol=1e-5, atol=1e-13)
        return np.column_stack([values for values, _ in parallel.run(solve, (gather @ steps).T)])

    def joined(self, points: Array) -> Graph:
        """With the shortest edges that make it connected."""
        graph = self
        while (pieces := graph.pieces()).any():
            distances, partners = np.full(self.size, np.inf), np.arange(self.size)
            # Two pieces differ in some bit of their numbers, so a few searches find every nearest stranger.
            for bit in range(int(pieces.max()).bit_length()):
                for side in (0, 1):
                    here, there = (np.flatnonzero((pieces >> bit) & 1 == s) for s in (side, 1 - side))
                    found, index = NearestNeighbors(n_neighbors=1).fit(points[there]).kneighbors(points[here])
                    closer = found[:, 0] < distances[here]
                    distances[here[closer]] = found[closer, 0]
                    partners[here[closer]] = there[index[closer, 0]]
            order = np.argsort(distances)
            shores = order[np.unique(pieces[order], return_index=True)[1]]
            graph |= Graph.between(self.size, shores, partners[shores])
        return graph

    def spanning_tree(self, costs: Array) -> Tree:
        """The cheapest tree of a connected graph."""
        cheapest = csgraph.minimum_spanning_tree(self.matrix(costs + 1e-100))
        parents = csgraph.breadth_first_order(cheapest, 0, directed=False)[1]
        parents[0] = 0
        children = np.arange(self.size)
        keys = np.minimum(parents, children) * self.size + np.maximum(parents, children)
        edges = np.searchsorted(self.first * self.size + self.second, keys)
        return Tree(parents, edges, np.sign(children - parents))


@dataclass(frozen=True)
class Tree:
    """Each point's parent, the edge between them, and its sense from the parent (0 at the root)."""

    parents: Array
    edges: Array
    senses: Array

    def accumulate(self, links: Array, combine: np.ufunc) -> Array:
        """combine(own link, parent's result) for every point. The root's link must be neutral."""
        ancestors = self.parents
        while ancestors.any():
            links, ancestors = combine(links, links[ancestors]), ancestors[ancestors]
        return links


def nearest(points: Array, groups: Array, count: int, rows: slice = slice(None)) -> Array:
    """Each row's own index and its `count` nearest in its group. A small group repeats the own index."""
    apart = np.column_stack([points, groups * 2 * np.linalg.norm(np.ptp(points, axis=0))])
    search = NearestNeighbors(n_neighbors=min(count + 1, len(points))).fit(apart)
    found, own = search.kneighbors(apart[rows], return_distance=False), np.arange(len(points))[rows, None]
    return np.where(groups[found] == groups[own], found, own)
