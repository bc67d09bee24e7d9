"""Carries a classifier or a regression from one set of SPD matrices to another."""

from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from mtviewer.descriptors.regions import LARGEST_GRID
from mtviewer.errors import Refusal
from mtviewer.files.archive import archive_kind
from mtviewer.files.descriptor_models import KIND, write_descriptor_model
from mtviewer.files.folders import list_folders
from mtviewer.files.images import list_images
from mtviewer.files.labels import LabelChoice
from mtviewer.files.matrices import MATRIX_SUFFIXES, NotMatrices, read_matrices
from mtviewer.files.matrix_layouts import LAYOUT_NAMES
from mtviewer.files.tables import write_table
from mtviewer.gui.descriptors.controls import Shares
from mtviewer.gui.descriptors.ellipsoid_pages import FusionPage, GeodesicPage
from mtviewer.gui.descriptors.page import Page
from mtviewer.gui.descriptors.prediction_pages import GalleryPage, ScoresPage, TransportPage
from mtviewer.gui.descriptors.settings import Settings
from mtviewer.gui.exporting import Export
from mtviewer.gui.shell.view import renew
from mtviewer.gui.shell.workspace import Workspace
from mtviewer.gui.widgets import Choice, Control, Note, Number, PathSlot, TextField, Toggle, file_filter
from mtviewer.progress import Progress
from mtviewer.render.descriptors.figures import save_figures
from mtviewer.render.descriptors.plane import Selection
from mtviewer.stats.linear import KIND_NAMES
from mtviewer.studies.descriptors import report
from mtviewer.studies.descriptors.settings import DEMO_DOMAINS, Demo, DescriptorSettings, Input
from mtviewer.studies.descriptors.study import DescriptorStudy, run_descriptors
from mtviewer.studies.memo import Memo

VIEWS: tuple[type[Page], ...] = (TransportPage, ScoresPage, GalleryPage, FusionPage, GeodesicPage)

_FORMATS = file_filter("Matrices or labels", MATRIX_SUFFIXES)
_ROLES = ("source", "target")


class DescriptorsWorkspace(Workspace[Settings]):
    defaults = Settings()

    def build(self) -> None:
        self.study: DescriptorStudy | None = None
        self.selected: Selection = ("target", 0)
        self._memo = Memo()
        self._build_data()
        self._build_method()
        self.pages = self.add_views(VIEWS)
        self._build_advanced()

    def _build_data(self) -> None:
        self.sidebar.heading("Data")
        pairs = {
            f"{demo.upper() if demo == 'emg' else 'Heads'}: {_brief(titles[a])} → {_brief(titles[b])}": (
                demo,
                a,
                b,
            )
            for demo, titles in DEMO_DOMAINS.items()
            for a in titles
            for b in titles
            if a != b
        }
        tooltip = (
            "Synthetic heads, neutral or smiling; or real EMG of five hand signs, by person and session."
        )
        self.demo = self.sidebar.add(Choice("Demo", pairs, tooltip))
        self.demo.box.setPlaceholderText("None: your own files")
        self.demo.changed.connect(self._open_demo)
        tooltips = (
            "Labelled matrices or epochs, pictures in a sub-folder for each class, or a saved model.",
            "Matrices, epochs or a folder of pictures. Labels are optional, and serve for scoring.",
        )
        self.slots = {}
        for role, tooltip in zip(_ROLES, tooltips, strict=True):
            self.slots[role] = self.sidebar.add(PathSlot(role.capitalize(), tooltip, formats=_FORMATS))
            self.slots[role].changed.connect(lambda path, role=role: self._open({role: path}))
        self.notes = self.sidebar.add(Note())

    def _build_method(self) -> None:
        self.sidebar.heading("Method")
        kinds = {"As the labels suggest": None} | {title: kind for kind, title in KIND_NAMES.items()}
        tooltip = "What is trained on the source. Its regularisation is cross-validated there."
        self.kind = self.sidebar.add(self.bind("study.model", Choice("Model", kinds, tooltip)))
        scored = ("transport", "scores", "samples")
        tooltip = "Target labels of each class that the methods may see. Those samples are no longer scored."
        self.sidebar.add(self.bind("study.calibrate", Number("Calibration labels", 0, 1000, tooltip)), scored)
        self.shares = self.sidebar.add(self.bind("study.shares", Shares()), (*scored, "geodesic"))

    def _build_advanced(self) -> None:
        features = {"Layout: x, y, I, |Ix|, |Iy|": "layout", "Texture: I and four derivatives": "texture"}
        layouts = {"Whichever is positive definite": None} | {
            text: name for name, text in LAYOUT_NAMES.items()
        }
        sections: dict[str, dict[str, Control]] = {
            "Labels": {
                f"{role}.labels": PathSlot(
                    f"{role.capitalize()} labels",
                    "A table or an array.",
                    "With the data",
                    _FORMATS,
                    folders=False,
                )
                for role in _ROLES
            }
            | {"label_column": TextField("Column", "The column or variable that holds the labels.", "Auto")},
            "Pictures": {
                "regions.grid": Number("Cells a side", 1, LARGEST_GRID, "Each cell gives one 5×5 matrix."),
                "regions.features": Choice("Features", features, "What is measured at each pixel."),
                "regions.correlation": Toggle(
                    "Correlations", "Normalise each covariance, as the paper does."
                ),
            },
            "Matrices": {
                "layout": Choice("Layout", layouts, "How the files hold their matrices."),
                "source.variable": TextField(
                    "Source variable", "The array, in a file that holds several.", "Auto"
                ),
                "target.variable": TextField(
                    "Target variable", "The array, in a file that holds several.", "Auto"
                ),
                "common_subspace": Toggle(
                    "Common subspace", "For rank-deficient matrices: drop the flat directions."
                ),
                "shrinkage": Number(
                    "Shrinkage", 0.0, 0.99, "Move every matrix this far towards the identity."
                ),
            },
        }
        for title, controls in sections.items():
            section = self.sidebar.section(title)
            for field, control in controls.items():
                section.add(self.bind(f"study.{field}", control))

    def refresh(self, previous: Settings | None) -> None:
        asked = self.settings.study
        self.demo.set_value((asked.demo, *asked.demo_domains) if asked.is_demo else None)
        for (role, slot), domain in zip(self.slots.items(), asked.demo_domains, strict=True):
            slot.set_value(getattr(asked, role).path)
            title = DEMO_DOMAINS[asked.demo][domain].removeprefix("EMG, ")
            slot.set_placeholder(title if asked.is_demo else "Choose one")
        if self.is_outdated():
            for slot in self.slots.values():
                slot.set_detail("")
            self.notes.hide()
        if previous is None:  # files may have changed
            self._memo = Memo()
        if previous is None or previous.study != asked:
            for page in self.pages.values():
                page.forget()
            memo, beside = self._memo, self._likely_cause(asked)
            self.jobs.run(
                "study", lambda job: run_descriptors(asked, job, memo), self._show_study, beside=beside
            )
        else:
            self.update_page()

    def _likely_cause(self, asked: DescriptorSettings) -> Control | None:
        """The control under which a refusal of these settings belongs."""
        for role, slot in self.slots.items():
            if not asked.is_demo and getattr(asked, role).path is None:
                return slot
        shown = self.study.settings if self.study else asked
        if asked != shown == replace(asked, shares=shown.shares):
            return self.shares
        return self.kind if asked != shown == replace(asked, model=shown.model) else None

    def is_outdated(self) -> bool:
        data = attrgetter("source", "target", "demo")
        return self.study is not None and data(self.study.settings) != data(self.settings.study)

    def view_shown(self, name: str) -> None:
        self.update_page()

    def update_page(self) -> None:
        self.pages[self.view].update()

    def select(self, selected: Selection) -> None:
        self.selected = selected
        self.update_page()

    def _show_study(self, study: DescriptorStudy) -> None:
        if not self.study or self.study.target is not study.target or self.study.source is not study.source:
            self.selected = ("target", 0)
            renew(self.pages.values(), self.view)
        self.study, model = study, study.model
        self.slots["source"].set_detail(study.source.describe() if study.source else "a saved model")
        self.slots["target"].set_detail(study.target.describe())
        self.notes.setText("\n".join(study.notes))
        self.notes.setVisible(bool(study.notes))
        self.kind.box.setItemText(
            0, "As the labels suggest" if study.settings.model else f"Auto: {KIND_NAMES[model.kind]}"
        )
        shares = dict(zip(model.names.tolist(), model.classes.shares.tolist(), strict=False))
        self.shares.show_classes(shares, report.assumption(study))
        self.update_page()
        self.check_age()

    def _open_demo(self, pair: tuple[Demo, str, str]) -> None:
        demo, source, target = pair
        self.change(study=DescriptorSettings(Input(domain=source), Input(domain=target), demo))

    def _open(self, paths: dict[str, Path | None]) -> None:
        """Labels, variables and shares belong to the files that they were given for."""
        study, changes = self.settings.study, dict[str, Any]()
        for role, path in paths.items():
            if path != getattr(study, role).path:
                changes |= {f"study.{role}": Input(path), "study.shares": ()}
        if changes:
            self.change(**changes)
        else:
            self.reload()

    @staticmethod
    def accepts(paths: list[Path]) -> bool:
        if (
            len(paths) == 1
            and paths[0].is_dir()
            and not (list_folders(paths[0]) or LabelChoice().file_for(paths[0]))
        ):
            return False  # unlabelled pictures by themselves are more likely the frames of a clip
        return len(paths) <= 2 and all(map(_holds_descriptors, paths))

    def open_paths(self, paths: list[Path]) -> None:
        """Two paths are the source and the target. One is the source, or the target once that is set."""
        roles = _ROLES[len(paths) == 1 and self.settings.study.source.path is not None :]
        self._open(dict(zip(roles, paths, strict=False)))

    def command(self) -> list[str | Path]:
        fusion = self.settings.fusion if self.view in ("scores", "fusion") else None
        return ["descriptors", *self.settings.study.options(fusion), "--out", "results"]

    def exports(self) -> list[Export]:
        if not (study := self.study):
            return []

        def everything(folder: Path, progress: Progress) -> None:
            report.write_results(folder, study)
            save_figures(folder, study, progress=progress)

        predictions = Export(
            "Predictions",
            "predictions.csv",
            (".csv",),
            lambda path, _: write_table(path, *report.prediction_rows(study)),
        )
        is_on_screen = self.view == "scores" and not study.scores
        return [
            *([] if is_on_screen else [predictions]),
            Export(
                "Trained model",
                "model.npz",
                (".npz",),
                lambda path, _: write_descriptor_model(path, study.saved),
            ),
            Export("All results", "results", (), everything),
        ]


def _brief(title: str) -> str:
    """A demo domain's title without its first part: "34°", or "P1 S2"."""
    return title.partition(", ")[2].replace("person ", "P").replace(", session ", " S")


def _holds_descriptors(path: Path) -> bool:
    if path.is_dir():
        return bool(list_images(path))
    if kind := archive_kind(path):
        return kind == KIND
    try:
        read_matrices(path)
    except Refusal as refusal:
        return not isinstance(refusal, NotMatrices)
    return True
