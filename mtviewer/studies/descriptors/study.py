"""The whole experiment: train on the source, apply the four methods to the target, and score them alike."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mtviewer.arrays import Array
from mtviewer.descriptors.domain import Domain, centre_checked
from mtviewer.descriptors.model import METHODS, Method, Model, Transfer, train
from mtviewer.descriptors.samples import Samples, label_numbers, one_spelling, space_name
from mtviewer.descriptors.validity import Repair, common_subspace
from mtviewer.errors import Refusal
from mtviewer.files.descriptor_models import SavedModel
from mtviewer.progress import SILENT, Progress
from mtviewer.shapes.wording import counted, listed
from mtviewer.stats.adaptation import Known
from mtviewer.stats.linear import Kind
from mtviewer.studies.descriptors.inputs import open_inputs
from mtviewer.studies.descriptors.scores import Score, score
from mtviewer.studies.descriptors.settings import DescriptorSettings
from mtviewer.studies.memo import Memo

_FEW_FOR_EACH_CLASS = 3


@dataclass(frozen=True, eq=False)
class DescriptorStudy:
    """`source` holds the labelled samples, and is None for a saved model.

    `truth` has the target's class numbers or values, which mean something only at `labelled`. Those samples
    are split into `known`, for calibration, and `scored`.
    """

    settings: DescriptorSettings
    source: Samples | None
    target: Samples
    saved: SavedModel
    transfer: Transfer
    truth: Array
    labelled: Array
    known: Known
    scored: Array
    predictions: dict[Method, Array]
    scores: dict[Method, Score]
    notes: tuple[str, ...]

    @property
    def model(self) -> Model:
        return self.saved.model

    @property
    def is_regression(self) -> bool:
        return self.model.kind == "linear"

    def predicted_labels(self, method: Method = "adapted") -> Array:
        return self.model.decode(self.predictions[method])

    def changed_by(self, method: Method) -> tuple[Array, Array]:
        """The scored samples that `method` fixed and those it broke, beside None; the clearest first."""
        truth, before, after = (
            a[self.scored] for a in (self.truth, self.predictions["none"], self.predictions[method])
        )
        gain = (
            abs(before - truth) - abs(after - truth)
            if self.is_regression
            else 1 * (after == truth) - (before == truth)
        )
        order = np.argsort(-abs(gain), kind="stable")
        return self.scored[order[gain[order] > 0]], self.scored[order[gain[order] < 0]]


def run_descriptors(
    settings: DescriptorSettings = DescriptorSettings(), progress: Progress = SILENT, memo: Memo | None = None
) -> DescriptorStudy:
    """Open what the settings name and compare the methods. Calls that share a `memo` share work."""
    memo = memo or Memo()
    return compare_methods(*open_inputs(settings, memo, progress), settings, progress, memo)


def compare_methods(
    source: Samples | SavedModel,
    target: Samples,
    settings: DescriptorSettings = DescriptorSettings(),
    progress: Progress = SILENT,
    memo: Memo | None = None,
) -> DescriptorStudy:
    """Target labels serve for scoring alone, but for the `settings.calibrate` in each class."""
    memo = memo or Memo()
    _require_alike(source, target)
    if isinstance(source, SavedModel):
        saved, used, notes = source, None, _saved_notes(source, settings)
    else:
        saved, used, notes = _trained(source, target, settings, memo, progress)
    model = saved.model
    domain = memo.get(
        "target domain", (target, saved.repair), lambda: _centred(target, saved.repair, progress)
    )
    transfer = memo.get(
        "transfer", (model, domain, settings.shares), lambda: Transfer(model, domain, dict(settings.shares))
    )
    truth, labelled, unmatched = _truth(model, target)
    if settings.calibrate and not len(labelled):
        raise Refusal(f"Calibration needs labels, and {target.title} has none.")
    chosen = draw_calibration(truth, labelled, len(model.names), settings.calibrate)
    known, scored = Known(chosen, truth[chosen]), np.setdiff1d(labelled, chosen)

    progress.stage("Transporting and adapting the model", len(METHODS))
    predictions = {}
    for method in METHODS:
        predictions[method] = transfer.predict(method, known, progress.quiet())
        progress.advance()
    scores = {
        m: score(predictions[m][scored], truth[scored], len(model.names)) for m in METHODS if len(scored)
    }
    notes += [
        *_label_notes(source),
        *_label_notes(target),
        *target.notes,
        *unmatched,
        *_mean_notes(domain, "target"),
    ]
    if used and len(scored) and (seen := memo.get("copies", (used, target), lambda: _copies(used, target))):
        notes.insert(0, f"The source also has {seen:,} of the target's samples, which flatters the scores.")
    if not domain.varies:
        raise Refusal(f"The matrices of {target.title} are all the same, so they cannot be told apart.")
    if len(target) < _FEW_FOR_EACH_CLASS * max(len(model.names), 2):
        notes.append(f"{counted(len(target), 'sample')} say little about where the target's mean lies.")
    return DescriptorStudy(
        settings,
        used,
        target,
        saved,
        transfer,
        truth,
        labelled,
        known,
        scored,
        predictions,
        scores,
        tuple(notes),
    )


def draw_calibration(truth: Array, labelled: Array, classes: int, each: int, seed: int = 0) -> Array:
    """Up to `each` labelled samples of every class, at random. A larger draw contains the smaller."""
    shuffled = np.random.default_rng(seed).permutation(labelled)
    groups = [shuffled[truth[shuffled] == number] for number in range(classes)] or [shuffled]
    return np.concatenate([group[:each] for group in groups])


def _trained(
    source: Samples, target: Samples, settings: DescriptorSettings, memo: Memo, progress: Progress
) -> tuple[SavedModel, Samples, list[str]]:
    def repaired() -> Repair:
        basis = common_subspace(source.matrices, target.matrices) if settings.common_subspace else None
        return Repair(basis, settings.shrinkage)

    repair = memo.get("repair", (settings.common_subspace and (source, target), settings.shrinkage), repaired)
    used = memo.get("labelled source", source, lambda: _labelled(source))
    kind, labels = _kind_and_labels(used, settings.model)
    domain = memo.get("source domain", (used, repair), lambda: _centred(used, repair, progress))
    try:
        model = memo.get("model", (domain, kind), lambda: train(domain, labels, kind, progress))
    except Refusal as refusal:
        raise Refusal(f"{source.title}: {refusal}") from None
    notes = [*used.notes, *_mean_notes(domain, "source")]
    if len(merged := np.setdiff1d(used.labels, model.names)) and kind != "linear":
        notes.append(f"Taken for another spelling of a class: {_some(merged)}.")
    if len(lonely := model.names[(model.classes.shares * len(used) < 1.5)[: len(model.names)]]):
        notes.append(f"The source has only one sample of {_some(lonely)}.")
    if repair.basis is not None:
        notes.append(f"The common subspace has {repair.basis.shape[1]} of {len(repair.basis)} dimensions.")
    return SavedModel(model, settings.regions if source.image else None, repair), used, notes


def _labelled(source: Samples) -> Samples:
    kept = np.flatnonzero(source.labels != "")
    if not len(kept):
        other = ", or keep one sub-folder for each class" if source.image else ""
        cure = f"Give a table of them (--source-labels){other}."
        raise Refusal(" ".join([f"{source.title} has no labels.", cure, *source.notes]))
    if len(kept) == len(source):
        return source
    image = source.image
    return replace(
        source,
        matrices=source.matrices[kept],
        labels=source.labels[kept],
        names=source.names[kept],
        image=(lambda index: image(kept[index])) if image else None,
        notes=(
            *source.notes,
            f"Left out of the source: {counted(len(source) - len(kept), 'sample')} with no label.",
        ),
    )


def _kind_and_labels(source: Samples, kind: Kind | None) -> tuple[Kind, Array]:
    """Unless told, labels that are numbers with few repeats are regressed on."""
    numbers = label_numbers(source.labels)
    if kind is None:
        kind = (
            "linear"
            if numbers is not None and 3 * len(np.unique(numbers)) > max(len(numbers), 15)
            else "logistic"
        )
    if kind != "linear":
        return kind, one_spelling(source.labels)
    if numbers is None:
        raise Refusal(
            f"Linear regression needs numbers, and {source.title} has {_some(source.labels)} as labels."
        )
    return kind, numbers


def _centred(samples: Samples, repair: Repair, progress: Progress) -> Domain:
    if len(samples) < 2:
        raise Refusal(f"{samples.title} holds one sample, and a domain's mean needs several.")
    progress.stage(f"Finding the mean of {len(samples):,} descriptors")
    matrices = repair.apply(samples.matrices, samples.title)
    try:
        return centre_checked(matrices, progress)
    except Refusal as refusal:
        raise Refusal(f"{samples.title}: {refusal}") from None


def _copies(source: Samples, target: Samples) -> int:
    """How many of the target's samples the source has too."""
    theirs, ours = (each.matrices.reshape(len(each), -1) for each in (source, target))

    def suspects(rows: Array, others: Array) -> list[bytes]:
        return [row.astype(float).tobytes() for row in rows[np.isin(rows[:, -1], others[:, -1])]]

    known = set(suspects(theirs, ours))
    return sum(row in known for row in suspects(ours, theirs))


def _require_alike(source: Samples | SavedModel, target: Samples) -> None:
    if isinstance(source, Samples):
        example = source.matrices[0]
    else:
        example = (
            source.model.point if source.repair.basis is None else source.repair.basis @ source.repair.basis.T
        )
    if example.shape != target.matrices.shape[1:]:
        raise Refusal(
            f"{target.title} holds {space_name(target.matrices[0])} and the source {space_name(example)}. "
            "Both need the same channels or features."
        )


def _truth(model: Model, target: Samples) -> tuple[Array, Array, list[str]]:
    """The target's answers, which samples have one, and a note on labels that the source lacks."""
    if model.kind == "linear":
        numbers = label_numbers(target.labels)
        if numbers is None:
            raise Refusal(
                f"The model predicts numbers, and {target.title} has {_some(target.labels)} as labels."
            )
        return numbers, np.flatnonzero(np.isfinite(numbers)), []
    names = model.names.astype(str).tolist()
    folded = {name.casefold(): number for number, name in enumerate(names)}
    distinct, places = np.unique(target.labels, return_inverse=True)
    loose = folded if len(folded) == len(names) else {}
    found = np.array(
        [names.index(text) if text in names else loose.get(text.casefold(), -1) for text in distinct]
    )
    strangers = distinct[(found < 0) & (distinct != "")]
    if len(strangers) > 1 and found.max() < 0:
        raise Refusal(
            f"{target.title} has the labels {_some(strangers)}, and the source {_some(model.names)}."
        )
    notes = [f"Not scored, as the source has no such class: {_some(strangers)}."] if len(strangers) else []
    return found[places], np.flatnonzero(found[places] >= 0), notes


def _label_notes(samples: Samples | SavedModel) -> list[str]:
    """A table may have been picked up unasked, so say which one it was."""
    if isinstance(samples, SavedModel) or not samples.label_file:
        return []
    return [f"{samples.label_file.name} labels {Path(samples.title).name}."]


def _some(labels: Array) -> str:
    return listed([f"'{label}'" for label in np.unique(labels) if label != ""], 5)


def _mean_notes(domain: Domain, role: str) -> list[str]:
    mean = domain.mean
    return (
        []
        if mean.converged
        else [f"The {role}'s mean had not converged: its residual is {mean.residual:.1g}."]
    )


def _saved_notes(saved: SavedModel, settings: DescriptorSettings) -> list[str]:
    notes = []
    if settings.model not in (None, saved.model.kind) or settings.common_subspace or settings.shrinkage:
        notes.append("A saved model keeps the kind, subspace and shrinkage that it was trained with.")
    if settings.calibrate:
        notes.append("Without the source's samples, only Adapted uses the calibration labels.")
    return notes
