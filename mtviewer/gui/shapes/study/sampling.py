"""The Sampling page: new shapes from a model."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mtviewer.gui.exporting import AnyExport, Export
from mtviewer.gui.shapes.state import ShapesState
from mtviewer.gui.shapes.study.page import Page
from mtviewer.gui.widgets import Number, SceneView, button
from mtviewer.progress import Progress
from mtviewer.render.scene import Scene
from mtviewer.render.study.scenes import samples_scene
from mtviewer.shapes.wording import counted
from mtviewer.studies.shapes.analyses.analyses import Analyses
from mtviewer.studies.shapes.analyses.sampling import sample_cohort, write_samples
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.settings import MODEL_TITLES

_SHOWN = 6


class SamplingPage(Page[None]):
    name, title, question = "sampling", "Sampling", "What new shapes does a model make?"

    def build_body(self) -> QWidget:
        self.add_model_choice("The model to draw from.")
        self.add(
            "samples", Number("Shapes to export", 1, 100_000, "File > Export writes this many, as a cohort.")
        )
        self.add("seed", Number("Seed", 0, 999_999, "The same seed gives the same shapes."))
        self.again = self.sidebar.add(
            button(
                "Draw others",
                "Takes the next seed.",
                lambda: self.change(seed=self.options.seed + 1),
                "mdi6.dice-multiple-outline",
            )
        )
        self.picture = SceneView("samples")
        return self.picture

    def compute(self, analyses: Analyses, settings: ShapesState, progress: Progress) -> None:
        """The few that are shown are drawn as the options change."""

    def present(self, study: ShapeStudy, result: None) -> None:
        options, look = self.options, self.look
        name, count, seed = options.model, min(options.samples, _SHOWN), options.seed
        modes, exported = counted(study.models[name].pca.modes, "mode"), counted(options.samples, "shape")
        self.say(
            f"New shapes from {MODEL_TITLES[name]}, at random along its {modes}.",
            f"These are the first of the {exported} that File > Export writes as a cohort.",
        )

        def draw(_: Progress) -> Scene:
            return samples_scene(study, sample_cohort(study, name, count, seed), look)

        self.redraw("shapes", (name, count, seed, look), draw, self.picture.show_scene)

    def exports_of(self, study: ShapeStudy, result: None) -> Sequence[AnyExport]:
        options, label = self.options, counted(self.options.samples, "sample")

        def write(path: Path, progress: Progress) -> None:
            write_samples(
                sample_cohort(study, options.model, options.samples, options.seed, progress), path, progress
            )

        return [
            Export(f"{label} as one file", f"{options.model}_samples.npz", (".npz",), write),
            Export(f"{label} as a folder of meshes", f"{options.model}_samples", (), write),
        ]
