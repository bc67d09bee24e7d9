"""A cohort: meshes that share one list of triangles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from mtviewer.arrays import Array
from mtviewer.rows import LazyRows, Rows, subset

COLLAPSED = 1e-6
"""A triangle has collapsed when its least height is under this share of the mesh's RMS radius."""


@dataclass(frozen=True, eq=False)
class Cohort:
    """`vertices` (N, V, 3), in float32 or float64, and `faces` (T, 3), with a name for each subject.

    The vertices of a large cohort stay on disk, and are read when they are indexed.
    A covariate is an array (N,): floats with NaN where missing, or text with "" where missing.
    `label` is what messages and captions call the cohort, such as its path.
    """

    vertices: Rows
    faces: Array
    names: tuple[str, ...]
    covariates: Mapping[str, Array] = field(default_factory=dict)
    label: str = "the cohort"

    def __len__(self) -> int:
        return len(self.vertices)

    def take(self, subjects: Sequence[int] | Array) -> Cohort:
        """The cohort of the subjects at these indices."""
        rows = np.asarray(subjects, dtype=int)
        return replace(
            self,
            vertices=subset(self.vertices, rows),
            names=tuple(self.names[row] for row in rows),
            covariates={name: values[rows] for name, values in self.covariates.items()},
        )

    def scaled(self, factors: Array) -> Cohort:
        """The cohort with each subject's x, y and z multiplied by its `factors` (N, 3)."""
        if np.all(factors == 1):
            return self
        scale = partial(_scaled, self.vertices, factors)
        lazy = isinstance(self.vertices, LazyRows)
        return replace(self, vertices=LazyRows.of(scale, len(self)) if lazy else scale(slice(None)))


def has_value(covariate: Array) -> Array:
    return ~np.isnan(covariate) if covariate.dtype.kind == "f" else covariate != ""


def _scaled(vertices: Rows, factors: Array, rows: slice | Array) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):  # the checks name such a subject
        return vertices[rows] * factors[rows, None].astype(vertices.dtype)
