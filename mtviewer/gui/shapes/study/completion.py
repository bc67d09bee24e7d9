"""The Completion page: a subject rebuilt from a region or from landmarks, and how sure the model is."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QWidget

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.files.mesh_writers import SUFFIXES_WITH_FIELDS, write_mesh
from mtviewer.gui.exporting import AnyExport, Export
from mtviewer.gui.shapes.state import ShapesState
from mtviewer.gui.shapes.study.page import Page
from mtviewer.gui.widgets import Choice, SceneView, Slider, button, row
from mtviewer.progress import Progress
from mtviewer.render.picking import Hit
from mtviewer.render.scene import Scene
from mtviewer.render.shapes import Stand
from mtviewer.render.study.scenes import GIVEN, completion_scene
from mtviewer.studies.shapes.analyses.analyses import Analyses
from mtviewer.studies.shapes.analyses.completion import completion_sentence, region, spread_landmarks
from mtviewer.studies.shapes.result import ShapeStudy

_LANDMARKS = 20
_REACH = 8
"""How many pixels from a landmark a click takes it away."""


class CompletionPage(Page[Analyses]):
    name, title, question = "completion", "Completion", "What can a model tell from a part of a subject?"

    def build_body(self) -> QWidget:
        self.add_model_choice("The model that serves as the prior.")
        self.subjects = self.sidebar.add(
            self.workspace.bind("subject", Choice("Subject", {}, "A subject that the model has not seen."))
        )
        given = {"A region": False, "Landmarks": True}
        self.add(
            "by_landmarks", Choice("Given", given, "What the model is told. Click the subject to pick it.")
        )
        self.radius = self.add(
            "radius", Slider("Radius", 2, 100, "As a share of the way to the farthest vertex.", unit="%")
        )
        self.buttons = self.sidebar.add(
            row(
                button("Clear", "Takes all landmarks away.", lambda: self.change(landmarks=())),
                button(
                    "Spread", f"Places {_LANDMARKS} landmarks evenly.", lambda: self.change(landmarks=None)
                ),
            )
        )
        self.picture = SceneView("completion")
        self.picture.clicked.connect(self._pick)
        self._names: tuple[str, ...] = ()
        self._observed = np.zeros(0, int)
        return self.picture

    def _pick(self, hit: Hit) -> None:
        if hit.name != GIVEN or self.picture.scene is None:
            return
        if not self.options.by_landmarks:
            self.change(centre=hit.vertex)
            return
        vertices, clicked = (
            self.picture.scene.panels[0].layers[0].vertices,
            self.picture.place(0, hit.position),
        )
        # A landmark on the far side may lie under the pointer too, so nearness in space counts as well.
        near = 0.05 * np.ptp(vertices, axis=0).max()
        old = self._observed.tolist()
        kept = [
            each
            for each in old
            if each != hit.vertex
            and (
                (self.picture.place(0, vertices[each]) - clicked).manhattanLength() > _REACH
                or np.linalg.norm(vertices[each] - hit.position) > near
            )
        ]
        self.change(landmarks=tuple(kept if kept != old else [*old, hit.vertex]))

    def asks(self, study: ShapeStudy) -> object:
        return self.options.model

    def compute(self, analyses: Analyses, settings: ShapesState, progress: Progress) -> Analyses:
        analyses.misfit(settings.analysis.model, progress=progress)
        return analyses

    def present(self, study: ShapeStudy, analyses: Analyses) -> None:
        options, look, units = self.options, self.look, self.units(study)
        if self._names is not (names := study.trial.scored.cohort.names):
            self._names = names
            self.subjects.set_options({name: name for name in names})
        subject, observed = self._subject(), self._given(study)
        self._observed = observed
        self.subjects.set_value(names[subject])
        self.radius.setVisible(not options.by_landmarks)
        self.buttons.setVisible(options.by_landmarks)
        how = "add a landmark, or a landmark to take it away" if options.by_landmarks else "move the region"

        def complete(_: Progress) -> tuple[str, Scene]:
            try:
                completion = analyses.complete_subject(subject, observed, options.model)
                sentence = completion_sentence(study, options.model, subject, completion, units)
            except Refusal as refusal:
                completion, sentence = None, str(refusal)
            return sentence, completion_scene(
                study, subject, observed, completion, options.by_landmarks, look
            )

        def show(found: tuple[str, Scene]) -> None:
            self.say(
                found[0],
                f"Click the subject to {how}. The pose, too, is found from the given vertices alone.",
            )
            self.picture.show_scene(found[1])

        self.redraw(
            "shape", (options.model, options.by_landmarks, subject, observed.tobytes(), look), complete, show
        )

    def _subject(self) -> int:
        name = self.workspace.settings.subject
        return self._names.index(name) if name in self._names else 0

    def _given(self, study: ShapeStudy) -> Array:
        """Picks that belong to another mesh give way to the defaults."""
        options, reference, used = self.options, study.trial.source.lie.reference, study.trial.scored.used
        if options.by_landmarks:
            if options.landmarks is not None and np.isin(options.landmarks, used).all():
                return np.array(options.landmarks, dtype=int)
            return spread_landmarks(reference, used, _LANDMARKS)
        centre = options.centre
        if centre is None or centre not in used:
            centre = int(used[(reference[used] @ Stand.of(study, self.look).pose[:, 1]).argmax()])
        return region(reference, used, centre, options.radius / 100)

    def exports_of(self, study: ShapeStudy, analyses: Analyses) -> Sequence[AnyExport]:
        subject, observed, model, scored = (
            self._subject(),
            self._observed,
            self.options.model,
            study.trial.scored,
        )

        def write(path: Path, progress: Progress) -> None:
            found = analyses.complete_subject(subject, observed, model, progress)
            fields = {"uncertainty": found.uncertainty / scored.scales[subject]}
            write_mesh(path, scored.restore(found.vertices, subject), study.faces, fields)

        return [Export("Completion, as a mesh", "completion.ply", tuple(SUFFIXES_WITH_FIELDS), write)]
