"""The picture of one subject as it was read, beside a sound one."""

from contextlib import suppress

import numpy as np

from mtviewer.errors import Refusal
from mtviewer.render.scene import ColourScale, Layer, Panel, Scene
from mtviewer.render.shapes import Look, Stand, short_label
from mtviewer.shapes.alignment import fitted_onto, used_vertices
from mtviewer.shapes.topology import Mesh
from mtviewer.studies.shapes.roll import Entry, Roll
from mtviewer.studies.shapes.settings import ROLES


def _normalised(mesh: Mesh) -> tuple[Mesh, float]:
    """The mesh centred and at one size, so that any units can be seen, and its true size."""
    used = used_vertices(mesh.faces)
    shown = used[np.isfinite(mesh.vertices[used]).all(axis=1)]
    vertices = np.zeros(mesh.vertices.shape)
    if len(shown):
        vertices[shown] = mesh.vertices[shown] - mesh.vertices[shown].mean(axis=0, dtype=float)
    size = float(2 * np.linalg.norm(vertices, axis=1).max())
    return Mesh((vertices / (size or 1)).astype(np.float32), mesh.faces), size


def examples_scene(roll: Roll, look: Look) -> Scene:
    """One subject of each cohort, to look at while the models are learned."""
    firsts = {entry.role: entry for entry in reversed(roll.entries) if entry.stacked}
    meshes = {role: _normalised(roll.mesh(firsts[role]))[0] for role in ROLES if role in firsts}
    stand, panels = Stand(*next(iter(meshes.values()))[:2], look), []
    for role, mesh in meshes.items():
        caption = f"{firsts[role].name}, of {short_label(roll.opened.readings[role].cohort.label)}"
        panels.append(
            Panel(f"{role.capitalize()} cohort", [Layer(mesh.vertices @ stand.pose, mesh.faces)], caption)
        )
    return stand.scene(panels)


def roll_scene(roll: Roll, entry: Entry, look: Look, by_index: bool) -> Scene | None:
    """Colours by vertex index show whether the two are in correspondence. None if it is unreadable."""
    shown: dict[Entry, tuple[Mesh, float]] = {}
    for each in filter(None, [entry, roll.sound_example(entry)]):
        with suppress(Refusal):
            shown[each] = _normalised(roll.mesh(each))
    if entry not in shown:
        return None
    example = list(shown.values())[-1][0]
    label = short_label(roll.opened.readings[entry.role].cohort.label)
    stand, panels = Stand(example.vertices, example.faces, look, label), []
    for each, (mesh, size) in shown.items():
        vertices = mesh.vertices
        if vertices.shape == example.vertices.shape and not any(
            item.kind == "shuffled" for item in each.findings
        ):
            vertices = fitted_onto(vertices[None], example.vertices[None], stand.used)[0]
        layer = Layer(vertices @ stand.pose, mesh.faces, np.arange(len(vertices)) if by_index else None)
        role = each.status if each == entry else f"A sound {each.role} subject"
        panels.append(
            Panel(
                each.name,
                [layer],
                f"{role}; {float(f'{size:.3g}'):,g} across",
                "bad" if each.findings else None,
            )
        )
    most = max(len(mesh.vertices) for mesh, _ in shown.values()) - 1
    return stand.scene(panels, ColourScale("Vertex index", 0, most, colormap="turbo") if by_index else None)
