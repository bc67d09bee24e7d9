"""Says in words what the numbers show, also when borrowing or transport does not help."""

import math
from dataclasses import dataclass

from mtviewer.errors import require_choice
from mtviewer.shapes.wording import counted
from mtviewer.stats.intervals import Interval
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.settings import Quantity
from mtviewer.studies.shapes.trial import Key, equal_modes

QUANTITY_WORDS: dict[Quantity, str] = {"msge": "geodesic error", "vertex_error": "vertex error"}
_NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class Gain:
    """One model's error against another's. It `is_clear` if their paired difference is unlikely by chance."""

    ratio: Interval
    is_clear: bool

    @property
    def share(self) -> float:
        return 1 - self.ratio.mean

    @property
    def helps(self) -> bool:
        return self.is_clear and self.share >= _NEGLIGIBLE

    @property
    def hurts(self) -> bool:
        return self.is_clear and self.share <= -_NEGLIGIBLE

    def change(self) -> str:
        """As in "−80% (−82 to −78)"."""
        ratio = self.ratio
        middle, low, high = (
            f"{100 * (max(each, 0) - 1):+z,.0f}" for each in (ratio.mean, ratio.low, ratio.high)
        )
        return (f"{middle}% ({low} to {high})" if math.isfinite(ratio.low) else f"{middle}%").replace(
            "-", "−"
        )

    def __str__(self) -> str:
        return "over 99%" if self.share > 0.99 else f"{abs(self.share):,.0%}"


def gain_of(study: ShapeStudy, quantity: Quantity, model: Key, baseline: Key) -> Gain:
    """Differences that rounding alone could cause count for nothing."""
    floor = rounding_error(study, quantity)
    difference = study.interval(quantity, model, baseline)
    if abs(difference.mean) <= floor:
        return Gain(Interval(1.0, 1.0, 1.0), False)
    is_clear = difference.low > 0 or difference.high < 0
    if study.errors[baseline].mean(quantity) <= floor:
        return Gain(Interval(1 + difference.mean / floor, -math.inf, math.inf), is_clear)
    return Gain(study.ratio(quantity, model, baseline), is_clear)


def rounding_error(study: ShapeStudy, quantity: Quantity) -> float:
    rounding, lie = study.trial.scored.rounding, study.trial.source.lie
    return 4 * lie.resolution(rounding) ** 2 / len(study.faces) if quantity == "msge" else 50 * rounding


def headline(study: ShapeStudy, quantity: Quantity = "msge") -> str:
    """One sentence, on Fused against Target only and on Transported against Source."""
    require_choice("The quantity", quantity, QUANTITY_WORDS)
    words = QUANTITY_WORDS[quantity]
    if all(
        errors.mean(quantity) <= rounding_error(study, quantity)
        for (variant, _), errors in study.errors.items()
        if variant == "main"
    ):
        return "Every model reconstructs these subjects exactly, so transport does not help."
    fusing = gain_of(study, quantity, ("main", "fused"), ("main", "target"))
    if fusing.helps:
        first = f"Fusing lowers the {words} by {fusing} against Target only"
    elif fusing.hurts:
        first = f"Fusing raises the {words} by {fusing} against Target only"
    else:
        first = f"Fusing gives no clear gain in {words} over Target only"
    transport = gain_of(study, quantity, ("main", "transported"), ("main", "source"))
    if transport.helps:
        return f"{first}, and transport lowers Source's by {transport}."
    joint = "but" if fusing.helps else "and"
    if transport.hurts:
        return f"{first}, {joint} transport does not help: it raises Source's by {transport}."
    if transport.share >= _NEGLIGIBLE:
        return f"{first}, {joint} transport does not help clearly: its gain could be chance."
    if transport.share <= -_NEGLIGIBLE:
        return f"{first}, {joint} transport does not help: its loss against Source could be chance."
    return f"{first}, {joint} transport does not help: Source does as well."


def remarks(study: ShapeStudy, quantity: Quantity = "msge") -> list[str]:
    """What a careful reader should know beside the headline, the gravest first."""
    return [*cautions(study), *_baselines(study, quantity), method(study)]


def cautions(study: ShapeStudy) -> list[str]:
    trial, found = study.trial, []
    if seen := trial.identities.seen_in_training:
        found.append(
            f"The source or target also has {seen:,} of the {counted(len(trial.scored), 'test subject')}, "
            "so these errors flatter the models. Leave the test cohort out to cross-validate."
        )
    for role, mean in [("source", trial.source.mean), ("target", study.family.target_mean)]:
        if not mean.converged:
            found.append(f"The {role}'s mean did not converge: its residual is {mean.residual:.1g}.")
    if study.settings.space == "lie-bodies" and (parts := trial.source.lie.components) > 1:
        found.append(
            f"Lie Bodies does not model where the {parts} separate parts lie: they stay as in the mean."
        )
    return found


def _baselines(study: ShapeStudy, quantity: Quantity) -> list[str]:
    found = []
    if study.has(("equal_modes", "fused")) and equal_modes(study.models):
        gain = gain_of(study, quantity, ("equal_modes", "fused"), ("equal_modes", "target"))
        outcome = f"{gain} lower" if gain.helps else f"{gain} higher" if gain.hurts else "not clearly lower"
        modes = counted(equal_modes(study.models), "mode")
        found.append(f"With {modes} each, Fused's error is {outcome} than Target only's.")
    if study.has(("other_space", "fused")):
        lie: Key = ("main", "fused")
        flat: Key = ("other_space", "fused")
        if study.settings.space == "vertices":
            lie, flat = flat, lie
        words = QUANTITY_WORDS[quantity]
        if (gain := gain_of(study, quantity, flat, lie)).helps:
            found.append(f"Plain vertex PCA, fused, has {gain} less {words} than Lie Bodies.")
        elif (gain := gain_of(study, quantity, lie, flat)).helps:
            found.append(f"Lie Bodies, fused, has {gain} less {words} than plain vertex PCA.")
        else:
            found.append(f"Lie Bodies and plain vertex PCA, fused, do not clearly differ in {words}.")
    return found


def method(study: ShapeStudy) -> str:
    trial = study.trial
    if trial.test is not None:
        return f"Measured on {counted(len(trial.test), 'test subject')}."
    grouped = f", grouped by {trial.identities.group}" if trial.identities.group else ""
    subjects = f"the {len(trial.target):,} target subjects{grouped}"
    return f"Measured by {len(trial.folds)}-fold cross-validation of {subjects}."
