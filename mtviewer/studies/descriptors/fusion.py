"""Blends the transported Gaussian (Eq. 5) or PCA (Eq. 6) with that of a few unlabelled target samples."""

from collections.abc import Callable

import numpy as np

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.descriptors.domain import centre_checked, tangent_map
from mtviewer.errors import Refusal
from mtviewer.progress import SILENT, Progress
from mtviewer.stats.folds import assign_folds
from mtviewer.stats.fusion import fuse
from mtviewer.stats.gaussian import Gaussian, ledoit_wolf, regularised, shrink
from mtviewer.stats.pca import Pca, fit_pca
from mtviewer.stats.products import principal_rows
from mtviewer.studies.descriptors.settings import FusionSettings
from mtviewer.studies.descriptors.study import DescriptorStudy

BLENDS = np.linspace(0, 1, 21).round(2)
FEWEST_SAMPLES = 6
_MOST_MODES, _MOST_HELD_OUT, _FOLDS = 100, 1000, 4


class Blending:
    """The target's own samples give its mean and model, and choose λ. The `held` others only judge.

    `likelihoods` is the held-out mean log density at each of `BLENDS`, and `untransported` that of the
    source's model left at p.
    """

    def __init__(
        self, study: DescriptorStudy, settings: FusionSettings = FusionSettings(), progress: Progress = SILENT
    ) -> None:
        matrices, self.settings, self.manifold = (
            study.transfer.target.matrices,
            settings,
            study.model.manifold,
        )
        if len(matrices) < FEWEST_SAMPLES:
            raise Refusal(
                f"Fusion needs at least {FEWEST_SAMPLES} target samples, so that some can be held out."
            )
        self.count = min(settings.samples, len(matrices) // 2)
        order = np.random.default_rng(0).permutation(len(matrices))
        own, held = (
            centre_checked(matrices[order[: self.count]], progress),
            matrices[order[self.count :][:_MOST_HELD_OUT]],
        )
        if not own.varies:
            raise Refusal(f"The {self.count} target samples drawn for fusion are all the same.")
        self.point, self.held = own.mean.point, tangent_map(own.mean.point, held)
        self._shrinkage = study.model.classes.shrinkage
        self.source = _source_pca(study).cut(settings.modes if settings.family == "pca" else _MOST_MODES)
        at_source = regularised(self.source, self._shrinkage)
        self.untransported = float(at_source.log_likelihood(tangent_map(self.source.mean, held)).mean())
        self.transported = at_source.transported(self.manifold, self.point)
        self.blended = self._family(own.tangents)

        def curve(rows: Array | None) -> list[float]:
            blended, judged = self.blended, self.held
            if rows is not None:
                training = np.delete(own.tangents, rows, axis=0)
                blended, judged = self._family(training), own.tangents[rows] - training.mean(axis=0)
            values = []
            for blend in BLENDS:
                progress.check()
                values.append(float(blended(blend).log_likelihood(judged).mean()))
            return values

        jobs = [None, *assign_folds(np.arange(self.count), _FOLDS)]
        progress.stage("Blending the models", len(jobs))
        curves = np.array(parallel.run(curve, jobs, progress))
        self.likelihoods, self.chosen = curves[0], float(BLENDS[curves[1:].mean(axis=0).argmax()])

    @property
    def blend(self) -> float:
        return self.chosen if self.settings.blend is None else self.settings.blend

    def likelihood(self, blend: float) -> float:
        return float(self.blended(blend).log_likelihood(self.held).mean())

    def _family(self, tangents: Array) -> Callable[[float], Gaussian]:
        """The blended density for any λ. Shrinkage keeps the target's own, at λ = 0, from being singular."""
        pca = fit_pca(self.point, tangents)
        shrinkage = ledoit_wolf(pca, tangents - tangents.mean(axis=0))
        if self.settings.family == "gaussian":
            own = regularised(pca, shrinkage)
            return lambda blend: shrink(self.transported, own, blend)
        fusion = fuse(self.manifold, self.source, self.point, tangents)

        def blended(blend: float) -> Gaussian:
            share = blend**2 / (blend**2 + (1 - blend) ** 2 * (len(tangents) - 1))
            return regularised(fusion.blended(blend), share * self._shrinkage + (1 - share) * shrinkage)

        return blended


def _source_pca(study: DescriptorStudy) -> Pca:
    """From the class means and what they leave, so that a saved model serves too."""
    classes = study.model.classes
    between = np.sqrt(classes.shares * classes.count / (classes.count - 1))[:, None] * classes.means
    found = principal_rows(
        np.concatenate([np.sqrt(classes.within.variances)[:, None] * classes.within.basis, between])
    )
    return Pca(
        study.model.point,
        found.basis,
        found.energies,
        classes.within.total_variance + np.square(between).sum(),
    )
