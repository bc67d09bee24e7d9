"""The whole experiment: fit the five models, and score them on a test cohort or by cross-validation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from mtviewer import parallel
from mtviewer.errors import Refusal
from mtviewer.files.limits import require_memory
from mtviewer.manifolds.lie_bodies import TANGENT_ROWS
from mtviewer.progress import SILENT, Progress
from mtviewer.shapes.alignment import Aligned, align_to
from mtviewer.shapes.cohort import Cohort
from mtviewer.shapes.conform import conform
from mtviewer.studies.memo import Memo
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.scoring import Errors, decoder_memory, score
from mtviewer.studies.shapes.settings import DEFAULT_MODES, MODELS, VARIANTS, ShapeSettings, Variant
from mtviewer.studies.shapes.source import SourceModel, fit_source, working_memory
from mtviewer.studies.shapes.splits import Fold, identify
from mtviewer.studies.shapes.trial import Key, Trial

_BYTES_PER_MODE = 30  # for each triangle, in both spaces


def run_study(
    source: Cohort | SourceModel,
    target: Cohort,
    test: Cohort | None = None,
    settings: ShapeSettings = ShapeSettings(),  # noqa: B008  (frozen)
    *,
    baselines: bool = True,
    vertex_errors: bool = True,
    progress: Progress = SILENT,
    memo: Memo | None = None,
    deliver: Callable[[ShapeStudy], None] | None = None,
) -> ShapeStudy:
    """Without a `test` cohort, the target is cross-validated.

    `baselines` adds the models cut to equal modes and those of the other space. Calls that share a `memo`
    redo only what has changed, and `deliver` receives the study each time that more of it is known.
    """
    memo = memo or Memo()
    variants: Sequence[Variant] = VARIANTS if baselines else ("main",)
    trial = _prepare(source, target, test, settings, variants, memo, progress)
    progress.stage("Transporting the model")
    inputs = (trial.source, trial.target, trial.identities, settings.modes)
    families = {
        space: memo.get(("family", space), inputs, partial(trial.family, space, progress))
        for space in {settings.space_of(variant) for variant in variants}
    }

    def depends_on(key: Key) -> object:
        blend = settings.blend if key[1] == "blended" else None
        return (inputs, trial.test, settings.space_of(key[0]), blend, vertex_errors)

    keys = [(variant, name) for variant in variants for name in MODELS]
    errors = {key: found for key in keys if (found := memo.recall(key, depends_on(key)))}
    study = ShapeStudy(trial, families, families[settings.space].models(settings.blend), dict(errors))
    missing = [key for key in keys if key not in errors]
    passes = [missing]
    if deliver:
        deliver(study)
        passes = [[key for key in missing if (key[0] == "main") == first] for first in (True, False)]
    for wanted in filter(None, passes):
        for found in _score(study, wanted, vertex_errors, progress, early=deliver is not None):
            errors |= {key: errors[key] + new if key in errors else new for key, new in found.items()}
            study = replace(study, errors=dict(errors))
            if deliver:
                deliver(study)
        for key in wanted:
            memo.keep(key, depends_on(key), errors[key])
    return study


def _require_room(source: Cohort | SourceModel, target: Cohort, settings: ShapeSettings, folded: bool) -> int:
    """The bytes of the models and the target, which are held whole while the other cohorts are streamed."""
    modes = min(settings.modes, len(source)) if isinstance(source, Cohort) else 0
    size = int(_family_size(source, target, settings) * (1.5 if folded else 1))
    size += _BYTES_PER_MODE * modes * len(target.faces) + decoder_memory(len(target.faces))
    job = f"Joining the source's modes with the {len(target):,} meshes of {target.label}"
    require_memory(size + working_memory(TANGENT_ROWS * len(target.faces)), job)
    return size


def _family_size(source: Cohort | SourceModel, target: Cohort, settings: ShapeSettings) -> int:
    """The bytes that the five models take in both spaces, while they are fitted and scored."""
    known = len(source) if isinstance(source, Cohort) else source.pcas["lie-bodies"].modes
    modes, count = min(settings.modes, known), len(target)
    return _BYTES_PER_MODE * len(target.faces) * (modes + 3 * count + 3 * min(modes, count))


def _prepare(
    source: Cohort | SourceModel,
    target: Cohort,
    test: Cohort | None,
    settings: ShapeSettings,
    variants: Sequence[Variant],
    memo: Memo,
    progress: Progress,
) -> Trial:
    """Fit the source, and bring the other cohorts into its frame."""
    memo.get("room", (source, target), partial(_require_room, source, target, settings, test is None))
    subjects: Aligned | None = None
    if isinstance(source, SourceModel):
        model = _checked(source, settings)
    else:
        # Spare modes let a slider move without a new fit.
        modes = -(-settings.modes // DEFAULT_MODES) * DEFAULT_MODES
        spaces = {settings.space_of(variant) for variant in variants}
        how = (modes, settings.weighting or "area", settings.align or "rigid", spaces)
        model, subjects = memo.get("source", (source, how), lambda: fit_source(source, *how, progress))

    def aligned(role: str, cohort: Cohort) -> Aligned:
        def fit() -> Aligned:
            progress.stage(f"Aligning the {role} cohort")
            matching = conform(cohort, model.lie.reference, model.faces, model.label)
            return align_to(matching, model.lie.reference, model.align, progress)

        return memo.get(role, (model, cohort), fit)

    cohorts = (subjects, aligned("target", target), None if test is None else aligned("test", test))
    identities = memo.get(
        "identities", (cohorts, settings.group), lambda: identify(*cohorts, settings.group, progress)
    )
    return Trial(settings, model, *cohorts, identities)


def _checked(model: SourceModel, settings: ShapeSettings) -> SourceModel:
    for option in ("weighting", "align"):
        asked, stored = getattr(settings, option), getattr(model, option)
        if asked not in (None, stored):
            raise Refusal(
                f"{model.label} was fitted with --{option} {stored}, so it cannot be used with --{option} "
                f"{asked}. Leave that setting out, or fit the model again."
            )
    return model


def _score(
    study: ShapeStudy, keys: list[Key], decode: bool, progress: Progress, early: bool
) -> Iterator[dict[Key, Errors]]:
    trial = study.trial
    lie, main = trial.source.lie, keys[0][0] == "main"
    if trial.test is not None:
        progress.stage("Reconstructing test subjects" if main else "Scoring the baselines", len(trial.test))
        models = trial.pick(keys, study.families.__getitem__)
        return score(models, trial.test, np.arange(len(trial.test)), lie, decode, progress, early and main)

    def score_fold(fold: Fold) -> dict[Key, Errors]:
        quiet = progress.quiet()
        models = trial.pick(keys, lambda space: trial.family(space, quiet, fold))
        first, *rest = score(models, trial.target, fold.held, lie, decode, quiet)
        return {key: replace(sum((each[key] for each in rest), first[key]), coordinates=None) for key in keys}

    progress.stage("Cross-validating, fold" if main else "Scoring the baselines, fold", len(trial.folds))
    needs = _family_size(trial.source, trial.target.cohort, trial.settings)
    return parallel.stream(score_fold, trial.folds, progress, needs)
