"""Nearest neighbours by tangent distance and by Euclidean distance."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.files.frames import open_clip, stack_frames
from mtviewer.files.pictures import read_image
from mtviewer.lsml.images import planes
from mtviewer.lsml.images.distance import TangentDistance, learn_tangent_distance, squared_distances
from mtviewer.progress import SILENT, Progress
from mtviewer.studies.images.demos import digits

EXAMPLES = (1, 2, 3, 5, 10, 20)
_TAUGHT, _DRAWS, _FOUND = 900, 30, 5
_MOST_PICTURES, _LONGEST_SIDE = 2000, 32


@dataclass(frozen=True, eq=False)
class Library:
    """Pictures to search, and `queries` to search with. Of the digits, no query was learned from."""

    pictures: Array
    queries: Array
    metric: TangentDistance
    labels: Array | None = None
    query_labels: Array | None = None

    def examples(self, each: int, draw: int = 0) -> Array:
        """`each` random pictures of every class, or all pictures if they have no labels."""
        if self.labels is None:
            return np.arange(len(self.pictures))
        rng, labels = np.random.default_rng(draw), self.labels
        return np.concatenate(
            [rng.permutation(np.flatnonzero(labels == kind))[:each] for kind in np.unique(labels)]
        )

    def distances(self, queries: Array, chosen: Array) -> Array:
        """(2, queries, chosen): Euclidean, then tangent."""
        pictures = self.pictures[chosen]
        return np.array(
            [np.sqrt(squared_distances(queries, pictures)), self.metric.between(queries, pictures)]
        )


@dataclass(frozen=True, eq=False)
class Search:
    query: Array
    label: int | None
    tangents: Array
    found: Array
    """(2, n) places in the library, nearest first: by Euclidean, then by tangent distance."""
    distances: Array


def open_library(path: Path | None, progress: Progress = SILENT) -> Library:
    if path is None:
        pictures, labels = digits()
        taught, asked = np.split(np.random.default_rng(0).permutation(len(labels)), [_TAUGHT])
        metric = learn_tangent_distance(pictures[taught], progress=progress)
        return Library(pictures[taught], pictures[asked], metric, labels[taught], labels[asked])
    frames = stack_frames(open_clip(path), 0, _MOST_PICTURES, _LONGEST_SIDE, progress)
    pictures = np.array([planes.luma(frame) / planes.WHITE for frame in frames])
    try:
        return Library(pictures, pictures, learn_tangent_distance(pictures, progress=progress))
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from None


def error_rates(library: Library, progress: Progress = SILENT) -> Array:
    """The 1-NN error (len(EXAMPLES), 2) of Euclidean and of tangent distance, over draws of examples."""
    assert library.labels is not None
    progress.stage("Classifying the digits")
    table = library.distances(library.queries, np.arange(len(library.pictures)))
    progress.check()
    draws = [[library.examples(each, draw) for draw in range(_DRAWS)] for each in EXAMPLES]
    wrong = [
        [library.labels[at][table[:, :, at].argmin(axis=2)] != library.query_labels for at in row]
        for row in draws
    ]
    return np.mean(wrong, axis=(1, 3))


def search(library: Library, query: int | Path, each: int) -> Search:
    chosen, label = library.examples(max(each, 1)), None
    if isinstance(query, Path):
        picture = _like(library, read_image(query))
    else:
        query %= len(library.queries)
        picture = library.queries[query]
        if library.query_labels is None:
            chosen = np.delete(chosen, query)
        else:
            label = int(library.query_labels[query])
    distances = library.distances(picture[None], chosen)[:, 0]
    order = distances.argsort(axis=1)[:, :_FOUND]
    tangents = library.metric.tangents(picture[None])[0]
    return Search(picture, label, tangents, chosen[order], np.take_along_axis(distances, order, axis=1))


def _like(library: Library, picture: Array) -> Array:
    """At the library's size. For the digits, also light on dark, with the ink as tall as the picture."""
    picture = picture.clip(0, 1)
    if library.labels is not None and np.ptp(picture) > 0:
        ink = np.abs(picture - np.median([*picture[[0, -1]].ravel(), *picture[:, [0, -1]].ravel()]))
        ink /= ink.max()
        left, top, width, height = cv2.boundingRect((ink > 0.4).astype(np.uint8))
        spare = max(height, round(width * 4 / 3)) - width  # the digits leave a column free on each side
        picture = np.pad(
            ink[top : top + height, left : left + width], ((0, 0), (spare // 2, spare - spare // 2))
        )
    small = planes.resize(picture, library.pictures.shape[1:], cv2.INTER_AREA)
    return small if library.labels is None else small / max(float(small.max()), 1e-6)


def verdict(rates: Array, each: int) -> str:
    plain, tangent = rates[EXAMPLES.index(each)]
    change = f"{abs(1 - tangent / plain):.0%} {'fewer' if tangent < plain else 'more'}"
    return (
        f"With {each} of each digit, tangent distance misreads {tangent:.1%} of unseen digits and Euclidean "
        f"distance {plain:.1%}: {change} errors."
    )
