"""The synthetic bodies of the demo. Each is one base mesh plus a weighted sum of morph targets.

Most targets move only a hand or an ear. So the vertices are cut into equal runs, called patches, and a patch
stores and multiplies only the targets that move it.
"""

import threading
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.bundled import bundled
from mtviewer.errors import require_choice
from mtviewer.progress import SILENT, Progress
from mtviewer.shapes.choices import Role
from mtviewer.shapes.cohort import Cohort

Experiment = Literal["sex", "bmi"]

BMI_LIMIT = 30
MILLIMETRES_PER_STEP = 0.1


@dataclass(frozen=True)
class Group:
    """The people of one sex whose BMI is above the first of `bmi` and at most the second."""

    label: str
    sex: str
    bmi: tuple[float, float] = (0, np.inf)


_WOMEN = Group("synthetic women", "female")
_MEN = Group("synthetic men", "male")
_LIGHTER_WOMEN = Group(f"synthetic women, BMI up to {BMI_LIMIT}", "female", (0, BMI_LIMIT))
_HEAVIER_WOMEN = Group(f"synthetic women, BMI over {BMI_LIMIT}", "female", (BMI_LIMIT, np.inf))

EXPERIMENTS: dict[Experiment, dict[Role, tuple[Group, slice]]] = {
    "sex": {
        "source": (_WOMEN, slice(0, 1000)),
        "target": (_MEN, slice(0, 50)),
        "test": (_MEN, slice(50, 1050)),
    },
    "bmi": {
        "source": (_LIGHTER_WOMEN, slice(0, 1000)),
        "target": (_HEAVIER_WOMEN, slice(0, 50)),
        "test": (_HEAVIER_WOMEN, slice(50, 150)),
    },
}
"""Which members of which group play each role."""

_NOUNS = {"female": "woman", "male": "man"}
_reading = threading.Lock()


def demo_cohort(experiment: Experiment, role: Role, progress: Progress = SILENT) -> Cohort:
    """Bodies in millimetres, y up and facing +z, with their sex, age in years, height in centimetres and BMI.

    A person has the same name in both experiments.
    """
    require_choice("The experiment", experiment, EXPERIMENTS)
    require_choice("The role", role, EXPERIMENTS[experiment])
    group, members = EXPERIMENTS[experiment][role]
    with _reading:
        stored = _read()
    progress.stage(f"Making {group.label}", len(stored["moves"]))
    same_sex = np.flatnonzero(stored["sex"] == group.sex)
    bmi = stored["bmi"][same_sex]
    numbers = np.flatnonzero((bmi > group.bmi[0]) & (bmi <= group.bmi[1]))[members]
    people = same_sex[numbers]
    return Cohort(
        vertices=_morph(stored, stored["weights"][people].astype(np.float32), progress),
        faces=stored["faces"].copy(),
        names=tuple(f"{_NOUNS[group.sex]} {number + 1:04d}" for number in numbers),
        covariates={name: stored[name][people] for name in ("sex", "age", "height", "bmi")},
        label=group.label,
    )


@cache
def _read() -> dict[str, Array]:
    with np.load(bundled("assets/bodies.npz")) as file:
        return dict(file)


def _morph(stored: dict[str, Array], weights: Array, progress: Progress) -> Array:
    """The vertices (N, V, 3) for the targets' weights (N, K).

    `moves` (patches, K) says which targets move each patch. `differences` has a row for each such pair, in
    that order: the target's offsets in whole steps, each less that of the vertex before.
    """
    moves = stored["moves"]
    base = stored["base"].reshape(len(moves), -1)
    differences = np.split(stored["differences"], moves.sum(axis=1).cumsum()[:-1])
    used = np.count_nonzero(weights, axis=0) > 0
    # The base is the first row of each patch's basis, so that the result is written only once.
    factors = np.vstack([np.ones(len(weights), np.float32), weights.T * MILLIMETRES_PER_STEP])
    vertices = np.empty((len(weights), *base.shape), np.float32)

    def fill(patch: int) -> None:
        offsets = differences[patch][used[moves[patch]]].cumsum(axis=1, dtype=np.int16)
        basis = np.vstack([base[patch], offsets.reshape(len(offsets), -1)])
        np.matmul(factors[np.r_[True, used & moves[patch]]].T, basis, out=vertices[:, patch])

    parallel.run(fill, range(len(moves)), progress)
    return vertices.reshape(len(weights), -1, 3)
