"""The sidebar's controls that all views of the Shapes workspace share."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QDropEvent

from mtviewer.files.mesh_writers import WRITTEN_SUFFIXES
from mtviewer.gui.drops import dropped_paths
from mtviewer.gui.widgets import Choice, Control, PathSlot, Slider, TextField, Toggle
from mtviewer.render.scene import COLORMAPS
from mtviewer.shapes.population import EXPERIMENTS
from mtviewer.shapes.wording import counted
from mtviewer.studies.shapes.assigning import with_cohort
from mtviewer.studies.shapes.inputs import ShapeInputs
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.roll import Roll
from mtviewer.studies.shapes.settings import DEFAULT_MODES, MODEL_TITLES, NO_GROUP, ROLES, Role

if TYPE_CHECKING:
    from mtviewer.gui.shapes.workspace import ShapesWorkspace

_COHORT_FORMATS = "Cohorts and models (*.npz *.csv *.tsv *.txt *.xlsx *.xls *.ods)"
_SLOTS: dict[Role, tuple[str, str]] = {
    "source": ("The large cohort, or a model file made from it.", "Drop meshes or a model"),
    "target": ("The small cohort that needs a better model.", "Drop meshes"),
    "test": (
        "Further subjects like the target's. Without them, the target is cross-validated.",
        "None: cross-validate",
    ),
}
_GROUPINGS = {"Automatic": None, "Nothing": NO_GROUP}
_HEAT_VIEWS = ("errors", "subjects")


class CohortSlot(PathSlot):
    """Also takes several mesh files at once, for which `changed` carries the list."""

    def dropEvent(self, event: QDropEvent) -> None:
        if len(paths := dropped_paths(event)) > 1:
            event.accept()
            self.changed.emit(paths)
        else:
            super().dropEvent(event)


class Controls:
    def __init__(self, workspace: ShapesWorkspace) -> None:
        self._workspace = workspace
        sidebar, bind = workspace.sidebar, workspace.bind
        demos = {
            "Synthetic: women to men": "sex",
            "Synthetic: to a high BMI": "bmi",
            "None: my own cohorts": None,
        }
        sidebar.heading("Data")
        self.demo = sidebar.add(
            Choice("Demo", demos, "The paper's experiments on synthetic bodies, or your meshes.")
        )
        self.demo.changed.connect(lambda demo: workspace.set_inputs(ShapeInputs(demo)))
        self.slots: dict[Role, CohortSlot] = {}
        for role, (tooltip, _) in _SLOTS.items():
            self.slots[role] = sidebar.add(CohortSlot(role.capitalize(), tooltip, formats=_COHORT_FORMATS))
            self.slots[role].changed.connect(partial(self._choose, role))
        self._add_covariates()
        tooltip = "The most modes of the source model. Target only keeps all of its own."
        self.modes = sidebar.add(
            bind("study.modes", Slider("Source modes", 1, DEFAULT_MODES, tooltip)), _HEAT_VIEWS
        )
        tooltip = "Blended is Target only at 0, and Transported at 1. Auto cross-validates it."
        self.blend = sidebar.add(
            bind("study.blend", Slider("Blend λ", 0.0, 1.0, tooltip, auto=True)), _HEAT_VIEWS
        )
        quantities = {"Geodesic error (SGE)": "msge", "Vertex error": "vertex_error"}
        tooltip = (
            "How much each triangle is turned, sheared and scaled, or how far each vertex is from the truth."
        )
        self.quantity = sidebar.add(
            bind("look.quantity", Choice("Quantity", quantities, tooltip)), _HEAT_VIEWS
        )

    def _add_covariates(self) -> None:
        section, bind = self._workspace.sidebar.section("Covariates"), self._workspace.bind
        self._covariates = section
        self._given: object = None
        tooltip = "A spreadsheet with a row for each subject, joined by id."
        formats = "Tables (*.csv *.tsv *.txt *.xlsx *.xls *.ods)"
        self.table = section.add(
            bind("inputs.covariates", PathSlot("Table", tooltip, "None", formats, False))
        )
        tooltip = "Takes the target out of the source: the subjects that meet this rule."
        self.split = section.add(
            bind("inputs.split", TextField("Split the source", tooltip, "group=patient, bmi>30"))
        )
        tooltip = "Meshes with the same value are one person's, and stay in one fold."
        self.group = section.add(bind("study.group", Choice("Group by", _GROUPINGS, tooltip)))

    def add_folded(self) -> None:
        """The sections at the foot of the sidebar."""
        sidebar, bind = self._workspace.sidebar, self._workspace.bind
        models = {title: name for name, title in MODEL_TITLES.items()}
        sections: dict[str, dict[str, Control]] = {
            "Display": {
                "look.colormap": Choice(
                    "Colours", COLORMAPS, "All but the paper's are perceptually uniform."
                ),
                "look.log": Toggle("Logarithmic scale", "Keeps small errors apart when others are large."),
                "look.units": Choice(
                    "Units",
                    _automatic("mm", "cm", "dm", "m", "µm", "in"),
                    "What the meshes' coordinates are in.",
                ),
                "look.up": Choice(
                    "Up axis", _automatic("x", "y", "z", "-x", "-y", "-z"), "The axis that points up."
                ),
                "baseline": Choice(
                    "Compare with", models, "The model that the table measures the others against."
                ),
            },
            "Advanced": {
                "study.space": Choice(
                    "Shape space",
                    {"Lie Bodies": "lie-bodies", "Vertices": "vertices"},
                    "The manifold of triangle deformations, or plain vertex coordinates.",
                ),
                "study.weighting": Choice(
                    "Triangle weights",
                    {"Default (area)": None, "Area": "area", "Uniform (paper)": "uniform"},
                    "How much each triangle counts. A model file brings its own default.",
                ),
                "study.align": Choice(
                    "Alignment",
                    {
                        "Default (rigid)": None,
                        "Rigid": "rigid",
                        "Rigid and size": "similarity",
                        "None": "none",
                    },
                    "What is removed before shapes are compared. A model file brings its own default.",
                ),
                "exported_model": Choice("Model to export", models, "The model that File > Export writes."),
                "mesh_suffix": Choice(
                    "Exported meshes",
                    {suffix[1:].upper(): suffix for suffix in WRITTEN_SUFFIXES},
                    "OBJ, OFF and STL hold no fields.",
                ),
            },
        }
        for title, controls in sections.items():
            section = sidebar.section(title)
            for field, control in controls.items():
                section.add(bind(field, control))

    def beside(self, cause: str) -> Control | None:
        """The control of the input that a refusal blames."""
        causes = [*self.slots.items(), ("covariates", self.table), ("split", self.split)]
        return next((control for name, control in causes if name == cause), None)

    def show_inputs(self, inputs: ShapeInputs) -> None:
        self.demo.set_value(inputs.demo)
        if (given := (inputs.covariates, inputs.split)) != self._given and any(given):
            self._covariates.set_open(True)
        self._given = given
        for role, slot in self.slots.items():
            paths = getattr(inputs, role)
            label = EXPERIMENTS[inputs.demo][role][0].label if inputs.demo else _SLOTS[role][1]
            slot.set_placeholder(label.removeprefix("synthetic "))
            slot.set_value(paths[0].parent if len(paths) > 1 else next(iter(paths), None))
            slot.set_detail("")

    def show_roll(self, roll: Roll) -> None:
        for role in ROLES:
            count = roll.counts.get(role)
            self.slots[role].set_detail("" if count is None else counted(count, "subject"))
        self.group.set_options(_GROUPINGS | {name: name for name in roll.covariates})

    def show_study(self, study: ShapeStudy) -> None:
        trial = study.trial
        most = (
            trial.source.subjects - 1
            if trial.source_subjects
            else trial.source.pcas[study.settings.space].modes
        )
        self.modes.set_range(1, max(most, 1))
        if self._workspace.settings.study.modes > most:
            self.modes.set_value(max(most, 1))
        self.blend.show_auto(study.blend)
        self.slots["source"].set_detail(counted(trial.source.subjects, "subject"))
        self.slots["target"].set_detail(counted(len(trial.target), "subject"))

    def _choose(self, role: Role, chosen: Path | list[Path] | None) -> None:
        paths = (chosen,) if isinstance(chosen, Path) else tuple(chosen or ())
        self._workspace.set_inputs(with_cohort(self._workspace.settings.inputs, role, paths))


def _automatic(*names: str) -> dict[str, str | None]:
    return {"Automatic": None, **{name: name for name in names}}
