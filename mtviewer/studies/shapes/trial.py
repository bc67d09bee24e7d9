"""The cohorts of a study in one frame, and the models that can be fitted to them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from mtviewer.arrays import Array
from mtviewer.lazy import lazy
from mtviewer.progress import Progress
from mtviewer.shapes.alignment import Aligned
from mtviewer.studies.memo import Memo
from mtviewer.studies.shapes.models import Family, ShapeModel, fit_family
from mtviewer.studies.shapes.settings import ROLES, ModelName, Role, ShapeSettings, Space, Variant
from mtviewer.studies.shapes.source import SourceModel, refit_source
from mtviewer.studies.shapes.splits import Fold, Identities

Key = tuple[Variant, ModelName]


def equal_modes(models: Mapping[ModelName, ShapeModel]) -> int:
    """The number of modes that all five models have."""
    return min(models["source"].pca.modes, models["target"].pca.modes)


@dataclass(frozen=True, eq=False)
class Trial:
    """`source_subjects` is None where a model file stands in for them."""

    settings: ShapeSettings
    source: SourceModel
    source_subjects: Aligned | None
    target: Aligned
    test: Aligned | None
    identities: Identities
    _choices: dict[tuple[Space, Fold | None], Memo] = field(
        default_factory=lambda: defaultdict(Memo), init=False
    )

    @property
    def scored(self) -> Aligned:
        """The subjects whose errors are measured."""
        return self.target if self.test is None else self.test

    @property
    def cohorts(self) -> dict[Role, Aligned]:
        """The cohorts whose subjects are at hand."""
        given = zip(ROLES, (self.source_subjects, self.target, self.test), strict=True)
        return {role: subjects for role, subjects in given if subjects is not None}

    @lazy
    def folds(self) -> list[Fold]:
        return [] if self.test is not None else self.identities.folds(self.target.cohort.label)

    def family(self, space: Space, progress: Progress, fold: Fold | None = None) -> Family:
        """The models of the whole target or, fitted again from their vertices, of all but one fold."""
        source, target, groups = self.source, self.target, self.identities.target
        if fold is not None:
            kept = self.training(fold)
            source, target, groups = self.source_for(fold, space, progress), target.take(kept), groups[kept]
        family = fit_family(source, space, self.settings.modes, target, groups, progress)
        return replace(family, choices=self._choices[space, fold])

    def training(self, fold: Fold) -> Array:
        """The target subjects outside this fold."""
        return np.delete(np.arange(len(self.target)), fold.held)

    def source_for(self, fold: Fold, space: Space, progress: Progress) -> SourceModel:
        """The source model, without the people whom this fold holds out."""
        if self.source_subjects is None or not len(fold.barred):
            return self.source
        others = self.source_subjects.take(np.delete(np.arange(self.source.subjects), fold.barred))
        return refit_source(self.source, others, self.settings.modes, [space], progress)

    def blend_for(self, fold: Fold, space: Space, progress: Progress) -> float:
        """The λ of a fold's models, which are fitted for it only if it has not been chosen yet."""
        if self.settings.blend is not None:
            return self.settings.blend
        choices = self._choices[space, fold]
        return choices.get("blend", (), lambda: self.family(space, progress, fold).chosen_blend)

    def pick(self, keys: Iterable[Key], family: Callable[[Space], Family]) -> dict[Key, ShapeModel]:
        """The models with these keys, asking for each space's family at most once."""
        models = cache(lambda space: family(space).models(self.settings.blend))

        def model(variant: Variant, name: ModelName) -> ShapeModel:
            five = models(self.settings.space_of(variant))
            if variant != "equal_modes":
                return five[name]
            return five[name].cut(equal_modes(five))

        return {key: model(*key) for key in keys}
