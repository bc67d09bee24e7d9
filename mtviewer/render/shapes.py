"""The 3D pictures of a shape study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

from mtviewer.arrays import Array
from mtviewer.render.scene import Animation, ColourScale, Layer, Panel, Scene
from mtviewer.render.theme import MODEL_COLOURS
from mtviewer.shapes.alignment import used_vertices
from mtviewer.shapes.guesses import guess_up_axis
from mtviewer.shapes.wording import counted
from mtviewer.studies.shapes.modes import ModeWalk
from mtviewer.studies.shapes.result import Reconstruction, ShapeStudy
from mtviewer.studies.shapes.scoring import Errors
from mtviewer.studies.shapes.settings import MODEL_TITLES, ModelName, Quantity

_SQUARE_ON = np.cos(np.radians(15))


@dataclass(frozen=True)
class Look:
    """How results are shown. Units and the up axis left at None are guessed from the mesh."""

    quantity: Quantity = "msge"
    colormap: str = "viridis"
    log: bool = True
    units: str | None = None
    up: str | None = None


class Stand:
    """Shows meshes like `reference` (V, 3) upright and from their broad side. `pose` turns them so."""

    def __init__(self, reference: Array, faces: Array, look: Look, note: str = "") -> None:
        self._note = note
        self.faces, self.used = faces, used_vertices(faces)
        self.pose = _pose(reference[self.used], look.up).astype(np.float32)
        size = f"{np.ptp(reference[self.used], axis=0).max():.2g}"
        self._framing = (len(reference), size, look.up)

    @classmethod
    def of(cls, study: ShapeStudy, look: Look) -> Stand:
        trial = study.trial
        note = f"{short_label(trial.source.label)} → {short_label(trial.target.cohort.label)}"
        return cls(trial.source.lie.reference, study.faces, look, note)

    def layer(self, vertices: Array, **style: Any) -> Layer:
        return Layer(vertices @ self.pose, self.faces, **style)

    def scene(self, panels: Sequence[Panel], scale: ColourScale | None = None) -> Scene:
        return Scene(panels, scale, framing=self._framing, note=self._note)


def short_label(label: str) -> str:
    """A cohort's label without its folders, which have no place in a figure."""
    return PurePath(label).name


def _pose(vertices: Array, up: str | None) -> Array:
    """The rotation whose columns are the directions to the right, up, and towards the viewer."""
    centred = vertices - vertices.mean(axis=0)
    variances, principal = np.linalg.eigh(centred.T @ centred)
    principal *= np.sign(principal[np.abs(principal).argmax(axis=0), range(3)])
    longest = principal[:, 2]
    if up is None and variances[2] > 2 * variances[1] and longest.max() < _SQUARE_ON:
        # A long thing that lies at a slant, as in a scanner's coordinates, is stood on its end.
        return np.stack([principal[:, 1], longest, np.cross(principal[:, 1], longest)], axis=1)
    up = up or guess_up_axis(vertices)
    upward = np.eye(3)["xyz".index(up[-1])] * (-1 if up[0] == "-" else 1)
    across, depth = ("xyz".index(axis) for axis in "xyz" if axis != up[-1])
    extents = np.ptp(vertices, axis=0)
    right = np.eye(3)[depth if extents[depth] > 1.2 * extents[across] else across]
    return np.stack([right, upward, np.cross(right, upward)], axis=1)


def study_units(study: ShapeStudy, look: Look) -> str:
    return look.units or study.units


def error_text(errors: Errors, quantity: Quantity, units: str) -> str:
    value = errors.mean(quantity)
    return f"MSGE {value:.3g}" if quantity == "msge" else f"{value:.3g} {units}"


def _error_scale(study: ShapeStudy, errors: Mapping[ModelName, Errors], look: Look) -> ColourScale:
    """From the best model's low errors to the high ones of all but the worst, which may be far off."""
    quantity = look.quantity
    ranked = sorted(errors.values(), key=lambda each: each.mean(quantity))
    used = study.trial.scored.used if quantity == "vertex_error" else slice(None)
    low = np.quantile(ranked[0].maps[quantity][used], 0.05) if look.log else 0.0
    high = max(np.quantile(each.maps[quantity][used], 0.98 if look.log else 0.85) for each in ranked[:-1])
    if look.log:
        high = max(high, np.median(ranked[-1].maps[quantity][used]))
    if quantity == "msge":
        return ColourScale("Squared geodesic error", low, high, "per triangle", look.colormap, look.log)
    return ColourScale("Vertex error", low, high, study_units(study, look), look.colormap, look.log)


def _heat_scene(
    study: ShapeStudy,
    meshes: Mapping[ModelName, Array],
    errors: Mapping[ModelName, Errors],
    look: Look,
    truth: tuple[str, Array] | None = None,
) -> Scene:
    stand, units = Stand.of(study, look), study_units(study, look)
    panels = [Panel(truth[0], [stand.layer(truth[1])], "the true shape")] if truth else []
    field = "face_values" if look.quantity == "msge" else "values"
    for name, vertices in meshes.items():
        if name in errors:
            layer = stand.layer(vertices, **{field: errors[name].maps[look.quantity]})
            caption = error_text(errors[name], look.quantity, units)
        else:
            layer, caption = stand.layer(vertices), "computing…"
        panels.append(Panel(MODEL_TITLES[name], [layer], caption, MODEL_COLOURS[name]))
    # Blended is left out so that the colours hold still while λ moves.
    steady: dict[ModelName, Errors] = {name: each for name, each in errors.items() if name != "blended"}
    return stand.scene(panels, _error_scale(study, steady, look) if steady else None)


def errors_scene(study: ShapeStudy, look: Look) -> Scene:
    """Each model's average errors, as far as they are known, on its mean shape."""
    means = {name: model.mean_mesh for name, model in study.models.items()}
    return _heat_scene(study, means, study.known_errors(look.quantity), look)


def subject_scene(
    study: ShapeStudy, subject: int, found: Mapping[ModelName, Reconstruction], look: Look
) -> Scene:
    """A scored subject beside its reconstructions."""
    scored = study.trial.scored
    truth = (scored.cohort.names[subject], scored.vertices(slice(subject, subject + 1))[0])
    meshes = {name: each.vertices for name, each in found.items()}
    return _heat_scene(study, meshes, {name: each.errors for name, each in found.items()}, look, truth)


def modes_animation(study: ShapeStudy, walk: ModeWalk, look: Look, coloured: bool = True) -> Animation:
    """A source mode beside the same mode carried towards the target, and the target's own."""
    stand = Stand.of(study, look)
    carried = "Transported" if walk.position == 1 else f"Carried {walk.position:.0%} of the way"
    titles: dict[ModelName, str] = {"source": "Source", "transported": carried, "target": "Target only"}
    swung = walk.meshes(-1), walk.meshes(1)
    moves = {name: np.linalg.norm(swung[1][name] - swung[0][name], axis=1) / 2 for name in titles}
    farthest = max(np.quantile(each[stand.used], 0.99) for each in moves.values())
    scale = ColourScale("Swing to either side", 0, farthest, study_units(study, look), look.colormap)

    def caption(name: ModelName) -> str:
        pca = study.models[name].pca
        if walk.mode >= pca.modes:
            return f"has only {counted(pca.modes, 'mode')}"
        return f"mode {walk.mode + 1}: {pca.variances[walk.mode] / pca.total_variance:.1%} of the variance"

    def frame(phase: float) -> Scene:
        panels = []
        for name, vertices in walk.meshes(np.sin(2 * np.pi * phase)).items():
            layer = stand.layer(vertices, values=moves[name] if coloured else None)
            panels.append(Panel(titles[name], [layer], caption(name), MODEL_COLOURS[name]))
        return stand.scene(panels, scale if coloured else None)

    return Animation(frame)
