"""Isomap, LLE and LTSA on the same points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph, csr_array
from sklearn.decomposition import KernelPCA
from sklearn.manifold import LocallyLinearEmbedding
from sklearn.metrics import euclidean_distances
from sklearn.neighbors import kneighbors_graph

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.lsml.measures import embedding_error
from mtviewer.progress import SILENT, Progress
from mtviewer.studies.points.study import PointStudy

PEERS = ("Isomap", "LLE", "LTSA")
MOST_COMPARED = 1000
"""Isomap's time grows with the square of the number of points."""

_NEIGHBOURS = (6, 9, 14, 24)
_SOURCES_AT_ONCE = 25


@dataclass(frozen=True, eq=False)
class Embedding:
    """`coordinates` of the points at `rows`, or None if the method failed."""

    name: str
    rows: Array
    coordinates: Array | None
    neighbours: int
    error: float | None = None


def own_embedding(study: PointStudy) -> Embedding:
    model, error = study.model, study.scores.embedding if study.scores else None
    return Embedding("LSML", np.arange(len(model.embedding_)), model.embedding_, model.n_neighbors_, error)


def compare(study: PointStudy, progress: Progress = SILENT) -> Iterator[Embedding]:
    """Each peer, at its best of a few numbers of neighbours if the truth is known, else at about LSML's."""
    points, dimension, truth = study.cloud.data.points, study.model.n_components, study.cloud.truth
    rows = np.sort(np.random.default_rng(0).permutation(len(points))[:MOST_COMPARED])
    rows = rows[np.sort(np.unique(points[rows], axis=0, return_index=True)[1])]
    true = truth.coordinates[rows] if truth and study.scores else None
    sizes = [min(study.model.n_neighbors_, max(20, 2 * dimension))] if true is None else _NEIGHBOURS
    progress.stage("Running Isomap, LLE and LTSA", len(PEERS) * len(sizes))
    for name in PEERS:
        yield best_embedding(name, points, rows, dimension, sizes, true, progress)


def best_embedding(
    name: str,
    points: Array,
    rows: Array,
    dimension: int,
    sizes: Sequence[int],
    true: Array | None,
    progress: Progress = SILENT,
) -> Embedding:
    tried = []
    for size in sizes:
        size = min(size, len(rows) - 1)
        try:
            found = peer_coordinates(name, points[rows], dimension, size)
            tried.append(
                Embedding(name, rows, found, size, None if true is None else embedding_error(found, true))
            )
        except ValueError, RuntimeError:
            tried.append(Embedding(name, rows, None, size))
        progress.advance()
    return min(tried, key=lambda each: (each.coordinates is None, each.error or 0))


def peer_coordinates(name: str, points: Array, dimension: int, neighbours: int) -> Array:
    if name == "Isomap":
        return _isomap(points, dimension, neighbours)
    method = "ltsa" if name == "LTSA" else "standard"
    options = {"n_neighbors": neighbours, "n_components": dimension, "method": method, "random_state": 0}
    try:
        return LocallyLinearEmbedding(**options).fit_transform(points)
    except ValueError:  # ARPACK cannot factorise a matrix that is exactly singular
        return LocallyLinearEmbedding(**options, eigen_solver="dense").fit_transform(points)


def _isomap(points: Array, dimension: int, neighbours: int) -> Array:
    """What scikit-learn's gives. That holds the GIL until it has every path, which stalls the window."""
    graph = kneighbors_graph(points, neighbours, mode="distance")
    count, pieces = csgraph.connected_components(graph, directed=False)
    if count > 1:  # every two pieces are joined where they are nearest
        distances = euclidean_distances(points)
        to_points = np.array([distances[pieces == piece].min(axis=0) for piece in range(count)])
        gaps = np.column_stack([to_points[:, pieces == piece].min(axis=1) for piece in range(count)])
        graph = graph.maximum(csr_array(distances * (distances == gaps[np.ix_(pieces, pieces)])))
    batches = (np.arange(len(points))[rows] for rows in parallel.chunks(len(points), _SOURCES_AT_ONCE))
    paths = np.vstack([csgraph.dijkstra(graph, directed=False, indices=sources) for sources in batches])
    return KernelPCA(dimension, kernel="precomputed", random_state=0).fit_transform(-(paths**2) / 2)
