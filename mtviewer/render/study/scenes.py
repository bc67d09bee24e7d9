"""The 3D pictures of the Study view."""

from dataclasses import replace
from typing import Any

import numpy as np

from mtviewer.arrays import Array
from mtviewer.render.scene import ColourScale, Layer, Panel, Scene
from mtviewer.render.shapes import Look, Stand, study_units
from mtviewer.render.theme import MODEL_COLOURS
from mtviewer.shapes.cohort import Cohort
from mtviewer.shapes.wording import counted
from mtviewer.stats.permutation import LEVEL
from mtviewer.studies.shapes.analyses.completion import Completion, completion_errors
from mtviewer.studies.shapes.analyses.covariates import Covariate
from mtviewer.studies.shapes.analyses.groups import PARTS, GroupDifference, Part
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.settings import MODEL_TITLES, ModelName, Role

GIVEN = "given"
"""The name of the layers on which a click picks what a completion is given."""


def _vertices(study: ShapeStudy, role: Role, row: int) -> Array:
    return study.trial.cohorts[role].vertices(slice(row, row + 1))[0]


def _steady(study: ShapeStudy, stand: Stand, vertices: Array, **style: Any) -> list[Layer]:
    """A mesh in a frame that leaves room for other subjects, and so holds still when they take its place."""
    points = study.trial.source.lie.reference[stand.used] @ stand.pose
    largest = max(np.quantile(each.radii * each.scales, 0.99) for each in study.trial.cohorts.values())
    corners = (
        np.stack([points.min(axis=0), points.max(axis=0)])
        * largest
        / np.sqrt(np.square(points).sum(axis=1).mean())
    )
    return [stand.layer(vertices, framed=False, **style), Layer(corners, opacity=0, pickable=False)]


def member_scene(study: ShapeStudy, role: Role, row: int, look: Look) -> Scene:
    stand, name = Stand.of(study, look), study.trial.cohorts[role].cohort.names[row]
    return stand.scene(
        [Panel(name, _steady(study, stand, _vertices(study, role, row)), f"of the {role} cohort")]
    )


def point_scene(
    study: ShapeStudy, name: ModelName, modes: tuple[int, int], point: tuple[float, float], look: Look
) -> Scene:
    """The model's shape at a point, in standard deviations, of the plane of two modes."""
    stand, deviations = Stand.of(study, look), np.zeros((1, max(modes) + 1))
    deviations[0, list(modes)] = point
    caption = ", ".join(f"mode {mode + 1} at {deviations[0, mode]:+.1f}σ" for mode in dict.fromkeys(modes))
    layers = _steady(study, stand, study.models[name].shapes(deviations)[0])
    return stand.scene([Panel(MODEL_TITLES[name], layers, caption.replace("-", "−"), MODEL_COLOURS[name])])


def difference_text(part: Part, value: float) -> str:
    """An angle, the change of a triangle's aspect ratio, or that of its linear size."""
    if part == "rotation":
        return f"{np.degrees(value):.2g}°"
    return f"{np.expm1(value):+.1%}".replace("-", "−") if part == "scale" else f"{np.expm1(value):.1%}"


def difference_scene(
    study: ShapeStudy, difference: GroupDifference, look: Look, only_significant: bool = True
) -> Scene:
    """The three maps on the target's mean, on one scale: each is a displacement as a share of a length.

    Where nothing is significant, nothing is greyed out: there would be no picture left.
    """
    stand, panels = Stand.of(study, look), []
    for part in PARTS:
        values, caption = (
            100 * difference.maps[part],
            f"median {difference_text(part, np.median(difference.maps[part]))}",
        )
        if difference.test is not None:
            significant = difference.p_values[part] <= LEVEL
            caption += f", {significant.sum():,} significant"
            if only_significant and difference.significant_triangles:
                values = np.where(significant, values, np.nan)
        panels.append(
            Panel(part.capitalize(), [stand.layer(difference.mean_mesh, face_values=values)], caption)
        )
    reach = 100 * float(np.quantile(np.abs(list(difference.maps.values())), 0.97))
    return stand.scene(
        panels, ColourScale("Source to target", -reach, reach, "%; a turn of 1% is 0.57°", "coolwarm")
    )


def reshape_scene(
    covariate: Covariate, role: Role, row: int, change: float, towards: int, look: Look
) -> Scene:
    """A subject beside itself with another value of the covariate."""
    study = covariate.study
    stand, subjects = Stand.of(study, look), study.trial.cohorts[role]
    before, after = _vertices(study, role, row), covariate.reshaped(role, row, change, towards)
    farthest = covariate.reshaped(role, row, covariate.reach, towards)
    high = float(np.quantile(np.linalg.norm(farthest - before, axis=1)[stand.used], 0.98))
    predicted = covariate.predict(np.stack([before, after]), "source" if role == "source" else "transported")
    step = (
        f"{change:+.0%} towards {covariate.classes[towards]}"
        if covariate.classes
        else f"{covariate.name} {change:+.3g}"
    )
    titles = subjects.cohort.names[row], step.replace(" -", " −")
    moved = np.linalg.norm(after - before, axis=1)
    layers = _steady(study, stand, before), _steady(study, stand, after, values=moved)
    panels = [
        Panel(title, layer, f"predicted {covariate.text(value)}")
        for title, layer, value in zip(titles, layers, predicted, strict=True)
    ]
    return stand.scene(panels, ColourScale("Moved", 0, high, study_units(study, look), look.colormap))


def samples_scene(study: ShapeStudy, samples: Cohort, look: Look) -> Scene:
    stand = Stand.of(study, look)
    panels = [Panel(f"Sample {row + 1}", [stand.layer(samples.vertices[row])]) for row in range(len(samples))]
    width, height, _ = np.ptp(study.trial.source.lie.reference[stand.used] @ stand.pose, axis=0)
    return replace(stand.scene(panels), rows=2 if len(panels) > 3 and width > 0.5 * height else 1)


def completion_scene(
    study: ShapeStudy, subject: int, observed: Array, completion: Completion | None, dots: bool, look: Look
) -> Scene:
    """The subject with what is given of it, then the completion with its uncertainty, and with its error."""
    stand, units, scored = Stand.of(study, look), study_units(study, look), study.trial.scored
    truth = scored.vertices(slice(subject, subject + 1))[0]
    if dots:
        marks = Layer(truth[observed] @ stand.pose, colour="accent", size=12, pickable=False, framed=False)
        layers, given = [stand.layer(truth, name=GIVEN), marks], counted(len(observed), "landmark")
    else:
        colours = np.full((len(truth), 3), (211, 200, 187), np.uint8)
        colours[observed] = (47, 116, 208)
        layers, given = (
            [stand.layer(truth, colours=colours, name=GIVEN)],
            counted(len(observed), "vertex", "vertices"),
        )
    panels = [Panel(scored.cohort.names[subject], layers, f"{given} given")]
    if completion is None:
        return stand.scene([*panels, Panel("Uncertainty", []), Panel("True error", [])])
    errors, hidden = completion_errors(study, subject, completion)
    for title, values in [("Uncertainty", completion.uncertainty), ("True error", errors)]:
        caption = f"{np.sqrt(np.square(values[hidden]).mean()):.3g} {units} RMS where hidden"
        panels.append(Panel(title, [stand.layer(completion.vertices, values=values)], caption))
    high = max(float(np.quantile(values[hidden], 0.95)) for values in (completion.uncertainty, errors))
    return stand.scene(panels, ColourScale("Distance", 0, high, units, look.colormap))
