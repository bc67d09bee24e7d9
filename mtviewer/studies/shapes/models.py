"""The five models of one source and one target, in one space."""

from dataclasses import dataclass, field

import numpy as np

from mtviewer.arrays import Array
from mtviewer.lazy import lazy
from mtviewer.progress import Progress
from mtviewer.shapes.alignment import Aligned
from mtviewer.shapes.spaces import ShapeSpace
from mtviewer.stats.fusion import Fusion, fuse
from mtviewer.stats.mean import Mean
from mtviewer.stats.pca import Pca
from mtviewer.studies.memo import Memo
from mtviewer.studies.shapes.settings import ModelName, Space
from mtviewer.studies.shapes.source import SourceModel, mean_and_tangents


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """A PCA with its way to meshes. `typical` is the vertex mean of the cohort at whose mean it lies."""

    space: ShapeSpace
    pca: Pca
    typical: Array

    def meshes(self, tangents: Array, base: Array | None = None) -> Array:
        """The vertices (N, V, 3) that tangents at the mean, or at another `base`, lead to."""
        points = self.space.manifold.exp(self.pca.mean if base is None else base, tangents)
        return self.space.decode(points, self.typical)

    def shapes(self, deviations: Array) -> Array:
        """The meshes at these numbers (N, k) of standard deviations along the first k modes."""
        deviations = np.atleast_2d(deviations)
        pca = self.pca.cut(deviations.shape[1])
        return self.meshes(pca.tangents(deviations[:, : pca.modes] * np.sqrt(pca.variances)))

    def slopes(self, tangents: Array) -> Array:
        """How the mean's vertices (N, V, 3) move along each tangent, to first order."""
        return self.space.slopes(self.pca.mean, tangents)

    @lazy
    def mean_mesh(self) -> Array:
        return self.space.decode(self.pca.mean[None], self.typical)[0]

    def tangents_of(self, vertices: Array, typical: Array) -> Array:
        """The tangents (N, dim) of aligned meshes from a cohort whose vertex mean is `typical`."""
        return self.space.manifold.log(self.pca.mean, self.space.encode(vertices, typical))

    def cut(self, modes: int) -> ShapeModel:
        return self if modes >= self.pca.modes else ShapeModel(self.space, self.pca.cut(modes), self.typical)


@dataclass(frozen=True, eq=False)
class Family:
    """What the five models are drawn from: each λ is then a small eigenproblem."""

    space: ShapeSpace
    fusion: Fusion
    target_mean: Mean
    source_typical: Array
    target_typical: Array
    groups: Array
    choices: Memo = field(default_factory=Memo)
    """A fold's family is too large to keep. One that is fitted again is handed the choices of the last."""

    @lazy
    def chosen_blend(self) -> float:
        return self.choices.get("blend", (), lambda: self.fusion.choose_blend(self.groups))

    def models(self, blend: float | None) -> dict[ModelName, ShapeModel]:
        """The models at this λ, or at the cross-validated one."""
        blended = self.fusion.blended(self.chosen_blend if blend is None else blend)
        return self._fixed | {"blended": ShapeModel(self.space, blended, self.target_typical)}

    @lazy
    def _fixed(self) -> dict[ModelName, ShapeModel]:
        return {
            "source": ShapeModel(self.space, self.fusion.source, self.source_typical),
            "target": ShapeModel(self.space, self.fusion.target, self.target_typical),
            "transported": ShapeModel(self.space, self.fusion.transported, self.target_typical),
            "fused": ShapeModel(self.space, self.fusion.fused, self.target_typical),
        }


def fit_family(
    source: SourceModel, name: Space, modes: int, target: Aligned, groups: Array, progress: Progress
) -> Family:
    space, whole = source.space(name), source.pcas[name]
    pca = Pca(whole.mean, whole.basis[:modes], whole.variances[:modes], whole.total_variance)
    mean, tangents = mean_and_tangents(space, target, progress.quiet())
    resolution = space.resolution(target.rounding)
    fusion = fuse(space.manifold, pca, mean.point, tangents, resolution=resolution, progress=progress)
    return Family(space, fusion, mean, source.lie.reference, target.mean, groups)
