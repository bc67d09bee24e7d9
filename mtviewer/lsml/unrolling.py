"""Lays a framed cloud out flat, so that each edge keeps the step that it makes along the tangents."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from mtviewer.arrays import Array
from mtviewer.lsml.field import TangentField
from mtviewer.lsml.frames import Arcs, carry, relax, unwind
from mtviewer.lsml.graph import DEGREE, Graph, nearest
from mtviewer.lsml.neighbourhood import Neighbourhood
from mtviewer.lsml.small import squares
from mtviewer.lsml.solver import robust_weights
from mtviewer.progress import Progress

_BRACES = 20_000
_JUMP = 0.1  # an edge with less trust does not lie on the manifold


@dataclass(frozen=True)
class Layout:
    coordinates: Array
    frames: Array
    """Turned so that their columns point along the coordinate axes."""
    graph: Graph
    """The edges that lie on the manifold, including any across a cut."""
    pieces: Array
    """Each point's connected piece. Pieces lie side by side along the first axis."""
    distortion: float
    """By what share of its length the median edge misses its step."""
    cut: bool
    """Whether a closed loop was opened."""


@dataclass(frozen=True)
class _Flat:
    coordinates: Array
    rotations: Array
    distortion: float


def unroll(
    around: Neighbourhood, field: TangentField | None, rng: np.random.Generator, progress: Progress
) -> Layout:
    """Without a `field`, the neighbourhood's local frames serve."""
    progress.stage("Unrolling", 2)
    points, graph = around.points, around.graph
    frames = field(points) if field else around.frames
    arcs = Arcs.along(graph, points, frames, field)
    noise = float(np.median(squares(arcs.gaps)))
    weights = around.weigh(graph, arcs.trust(noise))
    flat, cut = _whole_or_cut(graph, arcs, weights, frames)
    on_manifold = graph[weights > _JUMP**2]
    progress.advance()

    # Longer edges brace narrow bridges. They count if they follow both the field and the layout so far.
    graph |= Graph.among(
        nearest(points, around.groups, 4 * around.neighbours), rng, min(_BRACES // len(points), DEGREE)
    )
    arcs = Arcs.along(graph, points, frames, field)
    misses = squares(graph.differences(flat.coordinates) - arcs.steps(graph, flat.rotations))
    weights = around.weigh(graph, arcs.trust(noise) * (misses < arcs.lengths))
    on_manifold |= graph[weights > 0.25]
    weights *= 1 / (1 + (arcs.lengths / np.median(arcs.lengths)) ** 2)
    flat = _flatten(graph, arcs, weights, flat.rotations, flat.coordinates)
    progress.advance()

    pieces = _main_pieces(on_manifold, points)
    coordinates, rotations = _side_by_side(flat, pieces)
    return Layout(coordinates, frames @ rotations, on_manifold, pieces, flat.distortion, cut)


def _whole_or_cut(graph: Graph, arcs: Arcs, weights: Array, frames: Array) -> tuple[_Flat, bool]:
    tree = arcs.safest_tree(graph, weights)
    carried = carry(tree, arcs)
    steps = arcs.steps(graph, carried)
    followed = tree.accumulate(steps[tree.edges] * tree.senses[:, None], np.add)
    whole = _flatten(graph, arcs, weights, unwind(frames, carried), followed)
    # Round a closed loop the steps do not add up to zero. The tree leaves it open where it is weakest.
    seam = squares(graph.differences(followed) - steps) > 9 * arcs.lengths.clip(np.median(arcs.lengths))
    if seam.any():
        opened = _flatten(graph, arcs, weights * ~seam, carried, followed)
        # Any curved surface lies flatter once torn, so tear only what is flat or would collapse.
        if opened.distortion < whole.distortion / (3 if whole.distortion > 0.15 else 10):
            return opened, bool(weights[seam].max() > _JUMP**2)
    return whole, False


def _flatten(graph: Graph, arcs: Arcs, weights: Array, rotations: Array, coordinates: Array) -> _Flat:
    """Improve the rotations, and then the coordinates by reweighted least squares."""
    rotations = relax(graph, arcs, weights, rotations)
    steps = arcs.steps(graph, rotations)
    misses, robust = steps - graph.differences(coordinates), np.ones(len(graph))
    for _ in range(3):
        coordinates = coordinates + graph.integrate(misses, weights * robust)
        misses = steps - graph.differences(coordinates)
        robust = robust_weights(squares(misses), 1e-6 * np.median(arcs.lengths))
    shares = np.sqrt(squares(misses) / (arcs.lengths + 1e-100))
    return _Flat(
        coordinates, rotations, float(np.quantile(shares, 0.5, weights=weights, method="inverted_cdf"))
    )


def _main_pieces(graph: Graph, points: Array) -> Array:
    """The connected pieces, largest first. Stray points go with the piece nearest to them."""
    pieces = graph.pieces()
    sizes = np.bincount(pieces)
    main = sizes[pieces] >= min(10, int(sizes.max()))
    if not main.all():
        pieces[~main] = pieces[main][pairwise_distances_argmin(points[~main], points[main])]
    return np.argsort(np.argsort(-np.bincount(pieces), kind="stable"))[pieces]


def _side_by_side(flat: _Flat, pieces: Array) -> tuple[Array, Array]:
    """Turn each piece onto its principal axes and put it after the one before."""
    coordinates, rotations = flat.coordinates.copy(), flat.rotations.copy()
    edge = 0.0
    for members in np.split(np.argsort(pieces), np.cumsum(np.bincount(pieces))[:-1]):
        centred = coordinates[members] - coordinates[members].mean(axis=0)
        axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
        placed = centred @ axes
        length = np.ptp(placed[:, 0])
        placed[:, 0] += edge + 0.1 * length - placed[:, 0].min()
        coordinates[members], rotations[members], edge = (
            placed,
            rotations[members] @ axes,
            edge + 1.2 * length,
        )
    return coordinates - coordinates.mean(axis=0), rotations
