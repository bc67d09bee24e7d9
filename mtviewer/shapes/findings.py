"""What was found wrong while a cohort was read, and the user's mends for it."""

import math
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.progress import SILENT, Progress
from mtviewer.shapes.checks import Fault, Kind, check
from mtviewer.shapes.cohort import Cohort
from mtviewer.shapes.wording import counted, listed

EVERY = "*"
"""As the name in a mend to mirror or rescale: the whole cohort."""

CORRESPONDENCE = (
    "The meshes must be in correspondence: the same vertices in the same order, joined by the same "
    "triangles. If they are separate scans or segmentations, first register one template to them all, for "
    "example with ShapeWorks, SlicerSALT, Scalismo or Deformetrica."
)
_OUT_OF_CORRESPONDENCE = ("vertex count", "faces", "shuffled")


@dataclass(frozen=True)
class Finding:
    """One thing wrong with one subject. `file` is None if the subject has no file of its own.

    `message` is a sentence that names the file. `factor` is the scale that would mend other units.
    """

    subject: str
    file: Path | None
    kind: Kind
    message: str
    factor: float | None = None

    @classmethod
    def of(cls, fault: Fault, subject: str, file: Path | None) -> Finding:
        return cls(subject, file, fault.kind, f"{file or subject} {fault.text}.", fault.factor)

    @property
    def mends(self) -> tuple[str, ...]:
        """The mends that apply, best first."""
        return (*{"mirrored": ("mirror",), "units": ("rescale",)}.get(self.kind, ()), "exclude")


@dataclass(frozen=True, eq=False)
class CohortReading:
    """`cohort` holds the subjects that could be stacked, as they were read, also if they have findings.

    `files` gives the file of each subject that has one. `notes` are sentences for the report.
    """

    cohort: Cohort
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    files: Mapping[str, Path] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        """Every subject, stacked or not."""
        return tuple(self.files) or self.cohort.names


@dataclass(frozen=True)
class Mends:
    """Mends by subject name or file name. `rescale` pairs names with factors.

    A factor of None is chosen automatically, and a factor of 1 accepts a size as it is.
    """

    exclude: tuple[str, ...] = ()
    mirror: tuple[str, ...] = ()
    rescale: tuple[tuple[str, float | None], ...] = ()

    def __post_init__(self) -> None:
        # One spelling for each meaning, so that equal mends compare equal.
        object.__setattr__(self, "exclude", tuple(sorted(set(self.exclude))))
        object.__setattr__(self, "mirror", tuple(sorted(set(self.mirror))))
        object.__setattr__(self, "rescale", tuple(sorted(dict(self.rescale).items())))

    def __bool__(self) -> bool:
        return bool(self.exclude or self.mirror or self.rescale)

    @classmethod
    def from_options(
        cls, exclude: Iterable[str] = (), mirror: Iterable[str] = (), rescale: Iterable[str] = ()
    ) -> Mends:
        """From the values of the command-line options, where `rescale` has NAME or NAME=FACTOR."""
        return cls(tuple(exclude), tuple(mirror), tuple(map(_name_and_factor, rescale)))

    def options(self) -> list[str]:
        """The command-line words that give these mends."""
        factors = [name if factor is None else f"{name}={factor}" for name, factor in self.rescale]
        values = {"--exclude": self.exclude, "--mirror": self.mirror, "--rescale": factors}
        return [word for option, names in values.items() for name in names for word in _words(option, name)]


def _name_and_factor(text: str) -> tuple[str, float | None]:
    name, _, factor = text.rpartition("=")
    try:
        return (name, float(factor)) if name else (text, None)
    except ValueError:
        return text, None


def _words(option: str, value: str) -> list[str]:
    return [f"{option}={value}"] if value.startswith("-") else [option, value]


def named_subjects(reading: CohortReading, name: str) -> list[str]:
    """The subjects that a mend's name stands for: by name, else by file name or path, in any letter case."""
    if name in reading.names:
        return [name]
    if name == EVERY:
        return list(reading.names)
    return [subject for subject in reading.names if is_named(name, subject, reading.files.get(subject))]


def is_named(name: str, subject: str, file: Path | None) -> bool:
    spellings = (subject, file.name, str(file)) if file else (subject,)
    return name.casefold() in map(str.casefold, spellings)


def apply_mends(reading: CohortReading, mends: Mends, progress: Progress = SILENT) -> CohortReading:
    """The reading after the mends, with the findings that remain. Mended subjects are checked again."""
    if not mends:
        return reading
    exclude = {subject for name in mends.exclude for subject in _subjects(reading, name)}
    cohort = reading.cohort.take(
        [row for row, name in enumerate(reading.cohort.names) if name not in exclude]
    )
    rows = {name: row for row, name in enumerate(cohort.names)}
    factors = np.ones((len(cohort), 3))
    for name in mends.mirror:
        factors[[rows[subject] for subject in _subjects(reading, name) if subject in rows], 0] *= -1
    suggested = {item.subject: item.factor for item in reading.findings if item.factor}
    accepted = set()
    for name, factor in mends.rescale:
        for subject in _subjects(reading, name):
            if subject in rows and (factor is not None or name != EVERY or subject in suggested):
                factors[rows[subject]] *= _valid(suggested.get(subject) if factor is None else factor, name)
            if factor == 1:
                accepted.add(subject)
    cohort = cohort.scaled(factors)
    progress.stage("Checking the mended meshes", len(cohort))
    findings = [item for item in reading.findings if item.subject not in exclude and item.subject not in rows]
    faults, collapsed = check(cohort.vertices, cohort.faces, progress) if rows else ([], np.zeros(0, int))
    for fault in faults:
        subject = cohort.names[fault.subject]
        if not (fault.kind == "units" and subject in accepted):
            findings.append(Finding.of(fault, subject, reading.files.get(subject)))
    notes = with_collapsed(reading.notes, cohort, collapsed)
    return replace(reading, cohort=cohort, findings=tuple(findings), notes=notes)


def with_collapsed(notes: tuple[str, ...], cohort: Cohort, counts: Array) -> tuple[str, ...]:
    """The notes, with these subjects' numbers of collapsed triangles in place of any earlier ones."""
    rule = "A collapsed triangle takes the cohort's mean there."
    others = tuple(note for note in notes if not note.endswith(rule))
    if not counts.any():
        return others
    subjects = [cohort.names[subject] for subject in np.flatnonzero(counts)]
    return (*others, f"{counted(int(counts.sum()), 'collapsed triangle')}, in {listed(subjects, 8)}. {rule}")


def mended(reading: CohortReading, mends: Mends | None = None, progress: Progress = SILENT) -> Cohort:
    """The cohort after the mends. One refusal names every subject that is still wrong."""
    return usable_cohort(apply_mends(reading, mends or Mends(), progress))


def usable_cohort(reading: CohortReading) -> Cohort:
    """The reading's cohort, unless there are findings."""
    if reading.findings:
        raise Refusal(_describe(reading.cohort.label, reading.findings, len(reading.names)))
    if not len(reading.cohort):
        raise Refusal(f"{reading.cohort.label}: every subject is excluded.")
    return reading.cohort


def _describe(label: str, findings: Sequence[Finding], subject_count: int) -> str:
    """Every finding, each with the option that mends it."""
    offenders = len({finding.subject for finding in findings})
    unmatched = sum(finding.kind in _OUT_OF_CORRESPONDENCE for finding in findings)
    if 2 * unmatched >= subject_count:
        lines = [f"  {finding.message}" for finding in findings]
        return "\n".join([f"{label}: the meshes are not in correspondence.", *lines, CORRESPONDENCE])
    lines = [f"{label}: {offenders:,} of {counted(subject_count, 'subject')} cannot be used as read."]
    for finding in findings:
        values = {"rescale": f"{finding.subject}={finding.factor or 1:.6g}"}
        cures = (shlex.join(_words(f"--{mend}", values.get(mend, finding.subject))) for mend in finding.mends)
        lines.append(f"  {finding.message} Use {' or '.join(cures)}")
    if any(finding.kind == "units" for finding in findings):
        lines.append("To accept a size as it is, rescale by 1.")
    return "\n".join([*lines, CORRESPONDENCE] if unmatched else lines)


def _subjects(reading: CohortReading, name: str) -> list[str]:
    subjects = named_subjects(reading, name)
    if not subjects:
        raise Refusal(f"{reading.cohort.label} has no subject '{name}'. It has {listed(reading.names, 5)}.")
    return subjects


def _valid(factor: float | None, name: str) -> float:
    if factor is None or not (math.isfinite(factor) and factor > 0):
        raise Refusal(
            f"To rescale {name}, give a factor above 0, as in --rescale {shlex.quote(name + '=10')}"
        )
    return factor
