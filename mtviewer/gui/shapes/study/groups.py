"""The Groups page: where the target's mean differs from the source's."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from mtviewer.files.mesh_writers import SUFFIXES_WITH_FIELDS, write_mesh
from mtviewer.files.tables import write_table
from mtviewer.gui.exporting import AnyExport, Export
from mtviewer.gui.shapes.state import ShapesState
from mtviewer.gui.shapes.study.page import Page
from mtviewer.gui.widgets import SceneView, Toggle
from mtviewer.progress import Progress
from mtviewer.render.picking import Hit
from mtviewer.render.study.scenes import difference_scene, difference_text
from mtviewer.studies.shapes.analyses.analyses import Analyses
from mtviewer.studies.shapes.analyses.groups import PARTS, GroupDifference
from mtviewer.studies.shapes.analyses.report import triangle_fields, triangle_table
from mtviewer.studies.shapes.result import ShapeStudy


class GroupsPage(Page[GroupDifference]):
    name, title, question = "groups", "Groups", "Where does the target's mean differ from the source's?"

    def build_body(self) -> QWidget:
        tooltip = "Triangles whose difference could be chance are grey."
        self.toggle = self.add("only_significant", Toggle("Colour only what is significant", tooltip))
        self.picture = SceneView("group difference")
        return self.picture

    def compute(self, analyses: Analyses, settings: ShapesState, progress: Progress) -> GroupDifference:
        return analyses.group_difference(progress=progress)

    def present(self, study: ShapeStudy, difference: GroupDifference) -> None:
        masked = self.options.only_significant and bool(difference.significant_triangles)
        self.say(difference.sentence, difference.method + " Grey is not significant." * masked)
        self.toggle.setEnabled(bool(difference.significant_triangles))
        self.picture.describe = partial(_describe, difference)
        shown = (study, difference, self.look, masked)
        self.redraw("maps", shown[1:], lambda _: difference_scene(*shown), self.picture.show_scene)

    def exports_of(self, study: ShapeStudy, difference: GroupDifference) -> Sequence[AnyExport]:
        return [
            Export(
                "Group difference, as numbers",
                "group-difference.csv",
                (".csv",),
                lambda path, _: write_table(path, *triangle_table(difference)),
            ),
            Export(
                "Group difference, as a mesh",
                "group-difference.ply",
                tuple(SUFFIXES_WITH_FIELDS),
                lambda path, _: write_mesh(
                    path, difference.mean_mesh, study.faces, {}, triangle_fields(difference)
                ),
            ),
        ]


def _describe(difference: GroupDifference, hit: Hit) -> str:
    part = list(PARTS)[hit.panel]
    text = f"triangle {hit.face}  ·  {part} {difference_text(part, float(difference.maps[part][hit.face]))}"
    return f"{text}  ·  corrected p = {difference.p_values[part][hit.face]:.2g}" if difference.test else text
