"""What borrowing is worth: every model's error against the number of target subjects."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from mtviewer import memory, parallel
from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.progress import Progress
from mtviewer.shapes.alignment import align_to
from mtviewer.shapes.cohort import Cohort
from mtviewer.shapes.wording import counted
from mtviewer.stats.curves import Crossing, crossing, ladder
from mtviewer.stats.folds import assign_folds
from mtviewer.studies.shapes.models import ShapeModel, fit_family
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.scoring import score
from mtviewer.studies.shapes.settings import MODELS, ModelName, Quantity
from mtviewer.studies.shapes.source import SourceModel, fit_space
from mtviewer.studies.shapes.verdict import rounding_error

USUAL_SIZE = 10
# Small meshes afford more draws, and more subjects in each. These are counts of tangent coordinates.
_DRAW_NUMBERS, _SCORED_NUMBERS, _LENT_NUMBERS = 500_000, 8_000_000, 100_000_000
_FEWEST_DRAWS, _MOST_DRAWS = 3, 20
_MOST_LENT = 1000
_BYTES_PER_LENT_NUMBER = 16


@dataclass(frozen=True, eq=False)
class LearningCurves:
    """A model's `errors` are its means at the first of the `sizes`, of which `own` are the target's.

    Target only goes on beyond those, with test subjects lent to it. Errors under `floor` are rounding.
    """

    quantity: Quantity
    sizes: Array
    own: int
    errors: Mapping[ModelName, Array]
    floor: float
    draws: int
    scored: int

    @property
    def whole(self) -> int:
        """The size of the target, less a fold under cross-validation."""
        return int(self.sizes[self.own - 1])

    def nearest_size(self, size: int) -> int:
        own = self.sizes[: self.own]
        return int(own[np.abs(own - size).argmin()])

    def fused_error(self, size: int) -> float:
        return float(self.errors["fused"][np.searchsorted(self.sizes, self.nearest_size(size))])

    def equivalent(self, size: int | None = None) -> Crossing:
        """Where Target only matches Fused with about `size` subjects, or with the whole target."""
        return crossing(
            self.sizes, self.errors["target"], max(self.fused_error(size or self.whole), self.floor)
        )

    def sentence(self, size: int = USUAL_SIZE) -> str:
        size, match = self.nearest_size(size), self.equivalent(size)
        start = f"Fused with {counted(size, 'subject')} is"
        if not match.reached:
            return f"{start} as good as Target only with {match}: a lower bound, for the curve ends there."
        if match.subjects <= size:
            return f"{start} no better than Target only with {match.subjects:,}, so borrowing does not help."
        return f"{start} as good as Target only with {match.subjects:,}."

    @property
    def method(self) -> str:
        text = (
            f"Each point refits the models to {counted(self.draws, 'random draw')} of target subjects, "
            f"and is scored on {counted(self.scored, 'unseen subject')} in all."
        )
        lent = f" Beyond {self.whole:,}, Target only is lent test subjects that it is not scored on."
        return text + lent * (self.own < len(self.sizes))


@dataclass(frozen=True, eq=False)
class _Draw:
    """The target subjects in their `order` of joining, then `spare` test subjects, and who is scored."""

    source: SourceModel
    blend: float
    order: Array
    spare: Array
    scored: Array


def learning_curves(study: ShapeStudy, quantity: Quantity, progress: Progress) -> LearningCurves:
    if quantity not in study.errors["main", "fused"].by_subject:
        raise Refusal(f"The study has not measured '{quantity}', so it has no learning curves of it.")
    progress.stage("Drawing subsets of the target")
    draws, quiet = _draws(study, progress), progress.quiet()
    scored = np.concatenate([draw.scored for draw in draws])
    whole = round(np.mean([len(draw.order) for draw in draws]))
    sizes = [size for size in ladder(1, whole)[:-1] if size <= min(len(draw.order) for draw in draws)]

    def measure(models: Mapping[ModelName, ShapeModel], draw: _Draw) -> dict[ModelName, float]:
        """The draw's share of each model's mean error."""
        trial, decode = study.trial, quantity == "vertex_error"
        chunks = list(score(models, trial.scored, draw.scored, trial.source.lie, decode, quiet))
        return {
            name: sum(each[name].by_subject[quantity].sum(dtype=float) for each in chunks) / len(scored)
            for name in models
        }

    progress.stage("Measuring learning curves", len(sizes) * len(draws))
    jobs = [(draw, size) for size in sizes for draw in draws]
    shares = parallel.run(lambda job: measure(_refitted(study, *job, quiet), job[0]), jobs, progress)
    errors: dict[ModelName, Array] = {}
    for name in MODELS:
        # With the whole target, the study has scored everybody already. Source never changes.
        last = study.errors["main", name].by_subject[quantity][scored].mean(dtype=float)
        table = np.reshape([each.get(name, last / len(draws)) for each in shares], (-1, len(draws)))
        errors[name] = np.append(table.sum(axis=1), last)
    sizes.append(whole)
    own, floor = len(sizes), rounding_error(study, quantity)

    borrowers = _borrowers(draws, scored)
    room = min(_LENT_NUMBERS, memory.spare() // (_BYTES_PER_LENT_NUMBER * parallel.threads()))
    affordable = room // study.trial.source.lie.manifold.dim - whole
    for size in ladder(whole, whole + min(_MOST_LENT, affordable, *(len(draw.spare) for draw in borrowers))):
        if errors["target"][-1] <= max(errors["fused"][-1], floor):
            break
        progress.stage(f"Lending Target only {size - whole:,} test subjects", len(borrowers))
        jobs = [(draw, size) for draw in borrowers]
        shares = parallel.run(
            lambda job: measure({"target": _lent(study, *job, quiet)}, job[0]), jobs, progress
        )
        sizes.append(size)
        errors["target"] = np.append(errors["target"], sum(each["target"] for each in shares))
    return LearningCurves(quantity, np.array(sizes), own, errors, floor, len(draws), len(np.unique(scored)))


def _draws(study: ShapeStudy, progress: Progress) -> list[_Draw]:
    trial, rng = study.trial, np.random.default_rng(0)
    dim = trial.source.lie.manifold.dim
    count = int(np.clip(_DRAW_NUMBERS // dim, _FEWEST_DRAWS, _MOST_DRAWS))
    if trial.test is not None:
        people = trial.identities.test
        blocks = assign_folds(people, max(2, -(-len(people) // max(_SCORED_NUMBERS // dim, 16))))
        # Whole rounds, so that every subject counts equally.
        blocks = blocks[:count] * max(count // len(blocks), 1)
        others = [np.delete(np.arange(len(people)), block) for block in blocks]
        return [
            _Draw(
                trial.source, study.blend, rng.permutation(len(trial.target)), rng.permutation(spare), block
            )
            for block, spare in zip(blocks, others, strict=True)
        ]
    draws, space, quiet = [], study.settings.space, progress.quiet()
    for fold in trial.folds:
        source, blend = trial.source_for(fold, space, quiet), trial.blend_for(fold, space, quiet)
        for _ in range(max(count // len(trial.folds), 1)):
            draws.append(
                _Draw(source, blend, rng.permutation(trial.training(fold)), fold.held[:0], fold.held)
            )
    return draws


def _borrowers(draws: list[_Draw], scored: Array) -> list[_Draw]:
    """Where most test subjects are scored by no draw, one large model of those serves for all the draws."""
    first = draws[0]
    untouched = first.spare[np.isin(first.spare, scored, invert=True)]
    return [replace(first, spare=untouched, scored=scored)] if len(untouched) > len(scored) else draws


def _refitted(study: ShapeStudy, draw: _Draw, size: int, progress: Progress) -> dict[ModelName, ShapeModel]:
    """The four models that depend on the target, from the draw's first subjects."""
    trial, settings, rows = study.trial, study.settings, draw.order[:size]
    target, groups = trial.target.take(rows), trial.identities.target[rows]
    family = fit_family(draw.source, settings.space, settings.modes, target, groups, progress)
    return {name: model for name, model in family.models(draw.blend).items() if name != "source"}


def _lent(study: ShapeStudy, draw: _Draw, size: int, progress: Progress) -> ShapeModel:
    """Target only, from the whole target and enough spare test subjects to make up this size."""
    trial, space, lent = study.trial, study.family.space, np.sort(draw.spare[: size - len(draw.order)])
    vertices = np.concatenate([trial.target.vertices(slice(None)), trial.scored.vertices(lent)])
    cohort = Cohort(vertices, study.faces, ("",) * size, label=trial.scored.cohort.label)
    subjects = align_to(cohort, trial.source.lie.reference, "none")
    return ShapeModel(space, fit_space(space, subjects, size, progress), subjects.mean)
