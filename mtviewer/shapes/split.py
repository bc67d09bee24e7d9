"""One cohort as source and target, by a rule on a covariate."""

import operator
import re
from dataclasses import replace

import numpy as np

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.shapes.cohort import Cohort, has_value
from mtviewer.shapes.wording import folded, listed

_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "≤": operator.le, "≥": operator.ge}
_COMPARISONS |= {"!=": operator.ne, "==": operator.eq, "=": operator.eq, "<": operator.lt, ">": operator.gt}
_SIGN = re.compile("|".join(_COMPARISONS))


def split(cohort: Cohort, rule: str) -> tuple[Cohort, Cohort]:
    """The source, and the target: the subjects that meet a rule such as `group=patient` or `bmi>30`.

    Letter case does not matter. Subjects without a value are in neither.
    """
    name, sign, wanted = _parse(cohort, rule)
    values = cohort.covariates[name]
    known = has_value(values)
    meets = _meets(values, name, sign, wanted) & known
    if not meets.any() or np.array_equal(meets, known):
        raise Refusal(
            f"{'Every' if meets.any() else 'No'} subject of {cohort.label} meets '{rule}', so there is no "
            f"{'source' if meets.any() else 'target'}. {name} has {_summary(values[known])}."
        )
    source, target = cohort.take(np.flatnonzero(known & ~meets)), cohort.take(np.flatnonzero(meets))
    return replace(source, label=f"{cohort.label} (not {rule})"), replace(
        target, label=f"{cohort.label} ({rule})"
    )


def unplaced(cohort: Cohort, rule: str) -> list[str]:
    """The subjects that the rule puts in neither cohort, since they have no value."""
    known = has_value(cohort.covariates[_parse(cohort, rule)[0]])
    return [cohort.names[row] for row in np.flatnonzero(~known)]


def _parse(cohort: Cohort, rule: str) -> tuple[str, str, str]:
    if not cohort.covariates:
        raise Refusal(
            f"{cohort.label} has no covariates to split by. Add a table of them (--covariates FILE)."
        )
    for sign in _SIGN.finditer(rule):  # a covariate's name may itself hold a sign
        asked = rule[: sign.start()].strip()
        names = [asked] if asked in cohort.covariates else list(cohort.covariates)
        for name in names:
            if folded(name) == folded(asked):
                return name, sign[0], rule[sign.end() :].strip().strip("'\"")
    raise Refusal(
        f"'{rule}' is not a rule on a covariate of {cohort.label}, which has "
        f"{listed(list(cohort.covariates))}. Write it like group=patient or bmi>30."
    )


def _meets(values: Array, name: str, sign: str, wanted: str) -> Array:
    compare = _COMPARISONS[sign]
    if values.dtype.kind == "f":
        if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", wanted):
            raise Refusal(f"{name} holds numbers, and '{wanted}' is not one. Write it like 30 or 24.5.")
        return compare(values, float(wanted))
    if compare not in (operator.eq, operator.ne):
        words = sorted(set(values.tolist()) - {""}, key=lambda text: text[0].isdigit())
        raise Refusal(f"{name} holds text ({listed(words, 3)}), so it can be compared with = or != only.")
    return compare(np.array([folded(value) for value in values.tolist()]), folded(wanted))


def _summary(values: Array) -> str:
    if not len(values):
        return "no values"
    if values.dtype.kind == "f":
        return f"values from {values.min():g} to {values.max():g}"
    return f"the values {listed(np.unique(values).tolist(), 8)}"
