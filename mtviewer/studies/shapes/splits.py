"""Decides who is held out with whom, so that no subject is scored by a model that has seen it."""

import re
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.progress import SILENT, Progress
from mtviewer.shapes.alignment import Aligned
from mtviewer.shapes.cohort import Cohort
from mtviewer.shapes.wording import listed
from mtviewer.stats.folds import assign_folds
from mtviewer.studies.shapes.settings import NO_GROUP

FOLDS = 10
_PROBES = 8
_PERSON = re.compile(
    r"(person|patient|subject|participant|individual|donor|animal)[\W_]*(id|no|number|code|name)?\.?", re.I
)


@dataclass(frozen=True, eq=False)
class Fold:
    """The target subjects `held` out, and the source subjects `barred` for being the same people."""

    held: Array
    barred: Array


@dataclass(frozen=True, eq=False)
class Identities:
    """A number for each subject, equal for copies of a mesh and for meshes of one group, in any cohort."""

    source: Array
    target: Array
    test: Array
    group: str | None
    """The covariate that was grouped by."""

    def folds(self, label: str) -> list[Fold]:
        if len(np.unique(self.target)) < 2:
            raise Refusal(
                f"{label} has only one subject or group, so none can be held out. "
                "Add subjects, or a test cohort."
            )
        folds = []
        for held in assign_folds(self.target, FOLDS):
            barred = np.isin(self.source, self.target[held])
            folds.append(Fold(held, np.flatnonzero(barred & ~barred.all())))
        return folds

    @property
    def seen_in_training(self) -> int:
        """The number of test subjects that the source or the target has too."""
        return int(np.isin(self.test, np.concatenate([self.source, self.target])).sum())


def identify(
    source: Aligned | None,
    target: Aligned,
    test: Aligned | None,
    group: str | None,
    progress: Progress = SILENT,
) -> Identities:
    cohorts = [subjects for subjects in (source, target, test) if subjects is not None]
    counts = [0 if subjects is None else len(subjects) for subjects in (source, target, test)]
    everyone = np.arange(sum(counts))
    if group is None:
        group = _person_column(target.cohort)
    elif group.casefold() == NO_GROUP:
        group = None
    elif covariate(target.cohort, group) is None:
        known = listed(list(target.cohort.covariates)) or "none"
        raise Refusal(
            f"{target.cohort.label} has no covariate '{group}' to group by. Its covariates: {known}."
        )
    values = [value for subjects in cohorts for value in _group_values(subjects.cohort, group)]
    first: dict[str, int] = {}
    grouped = np.array([first.setdefault(value, row) if value else row for row, value in enumerate(values)])
    links = np.concatenate([np.stack([everyone, grouped], axis=1), _copies(cohorts, progress)])
    graph = sparse.coo_array((np.ones(len(links)), tuple(links.T)), shape=(len(everyone),) * 2)
    numbers = np.split(connected_components(graph, directed=False)[1], np.cumsum(counts)[:-1])
    if len(np.unique(numbers[1])) < 2:
        # A target of identical meshes has nothing to leak.
        numbers = np.split(grouped, np.cumsum(counts)[:-1])
    return Identities(numbers[0], numbers[1], numbers[2], group)


def _person_column(cohort: Cohort) -> str | None:
    """A covariate that is named as if for people, and that has several meshes of some."""
    for name in filter(_PERSON.fullmatch, cohort.covariates):
        given = list(filter(None, _group_values(cohort, name)))
        if 2 < len(set(given)) < len(given):  # with two values, "patient" is a diagnosis
            return name
    return None


def covariate(cohort: Cohort, name: str) -> Array | None:
    return next(
        (values for key, values in cohort.covariates.items() if key.casefold() == name.casefold()), None
    )


def _group_values(cohort: Cohort, group: str | None) -> list[str]:
    values = None if group is None else covariate(cohort, group)
    if values is None:
        return [""] * len(cohort)
    if values.dtype.kind == "f":
        return ["" if np.isnan(value) else f"{value:.15g}" for value in values]
    return [str(value).casefold() for value in values]


def _copies(cohorts: list[Aligned], progress: Progress) -> Array:
    """Pairs (m, 2) of meshes that differ only by pose and rounding."""
    tolerance = 8 * max(subjects.rounding for subjects in cohorts)
    count = cohorts[0].cohort.vertices.shape[1]
    probes = np.random.default_rng(0).standard_normal((count, _PROBES)) / count**0.5
    everyone = [(subjects, row) for subjects in cohorts for row in range(len(subjects))]
    radii = np.concatenate([subjects.radii * subjects.scales for subjects in cohorts])
    order = np.argsort(radii)
    # Only meshes of one size need a closer look.
    close = np.diff(radii[order]) <= tolerance
    suspects = np.union1d(order[:-1][close], order[1:][close])

    def fingerprint(suspect: int) -> Array:
        progress.check()
        subjects, row = everyone[suspect]
        return np.linalg.norm(subjects.vertices(slice(row, row + 1))[0], axis=1) @ probes

    prints = np.reshape([fingerprint(suspect) for suspect in suspects.tolist()], (-1, _PROBES))
    order = np.argsort(prints[:, 0])
    suspects, prints = suspects[order], prints[order]
    pairs = []
    for place, start in enumerate(np.searchsorted(prints[:, 0], prints[:, 0] - tolerance)):
        same = np.abs(prints[start : place + 1] - prints[place]).max(axis=1) <= tolerance
        pairs.append((suspects[place], suspects[start + same.argmax()]))
    return np.array(pairs, dtype=int).reshape(-1, 2)
