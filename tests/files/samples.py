"""The awkward input files, and small shapes to build others from."""

import csv
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import ConvexHull

INPUTS = Path(__file__).parents[1] / "inputs"
WORKBOOKS = Path(__file__).parent / "workbooks"  # saved by LibreOffice Calc


def cases(folder):
    """The rows of cases.tsv under one top folder, as test parameters."""
    with (INPUTS / "cases.tsv").open(encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream, delimiter="\t") if row["path"].startswith(f"{folder}/")]
    assert rows
    return [pytest.param(row, id=row["path"]) for row in rows]


def ball(count=60, seed=0):
    """Points on the unit sphere, and their triangles wound outward."""
    points = np.random.default_rng(seed).normal(size=(count, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    faces = ConvexHull(points).simplices.astype(np.int64)
    return points, np.where(np.linalg.det(points[faces])[:, None] > 0, faces, faces[:, ::-1])


def blobs(subjects=5, count=60, seed=0):
    """Smoothly varying closed shapes (N, V, 3), and their triangles."""
    points, faces = ball(count)
    rng = np.random.default_rng(seed)
    bumps = 0.08 * np.sin(points @ rng.normal(size=(subjects, 3, 3)) * 2)
    return (points + bumps) * rng.uniform(0.85, 1.15, (subjects, 1, 3)) * [1, 0.7, 1.5], faces


def sheet(side=8):
    """A flat square grid in the plane z = 0."""
    x, y = np.meshgrid(*2 * [np.linspace(-1, 1, side)])
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = np.concatenate([corner + np.array([0, 1, side + 1]), corner + np.array([0, side + 1, side])])
    return np.stack([x.ravel(), y.ravel(), 0 * x.ravel()], axis=1), faces
