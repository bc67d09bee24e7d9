"""The Cohorts view: the report on what was read, where a subject can be looked at and mended."""

from dataclasses import replace

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from mtviewer.gui.shapes.view import ShapesView
from mtviewer.gui.widgets import (
    Column,
    Headline,
    Note,
    SceneView,
    Table,
    TextField,
    Toggle,
    button,
    column,
    row,
    split,
)
from mtviewer.render.cohorts import roll_scene
from mtviewer.shapes.findings import EVERY, Mends
from mtviewer.studies.shapes.roll import Entry, Roll


class CohortsView(ShapesView):
    name, title = "cohorts", "Cohorts"

    def build(self) -> QWidget:
        self.headline, self.notes, self.finding = Headline("Reading…"), Note(), Note()
        self.table, self.picture = Table("cohorts"), SceneView("subject")
        self.table.selected.connect(self._look_at)
        self.exclude = button("Exclude", "Leave this subject out of the study.", self._exclude, "mdi6.cancel")
        self.mirror = button(
            "Mirror",
            "Reflect it in x, as for a left bone among right ones.",
            self._mirror,
            "mdi6.flip-horizontal",
        )
        self.rescale = button(
            "Rescale",
            "Multiply its coordinates by the factor. 1 accepts its size.",
            self._rescale,
            "mdi6.resize",
        )
        self.restore = button("Restore", "Use this subject as it was read.", self._restore, "mdi6.restore")
        self.undo = button("Undo", "Take back the last mend (Ctrl+Z).", self._undo, "mdi6.undo")
        self.undo.setShortcut(QKeySequence.StandardKey.Undo)
        again = button("Read again", "Read all files anew (F5).", self.workspace.reload, "mdi6.refresh")
        self.factor = TextField("Factor", "What Rescale multiplies by.", "such as 0.001")
        self.whole = Toggle(
            "Apply to its whole cohort", "Mirror, rescale or restore every subject of the cohort."
        )
        self.sidebar.heading("Selected subject")
        for widget in (
            row(self.exclude, self.mirror),
            self.factor,
            row(self.rescale, self.restore),
            self.whole,
        ):
            self.sidebar.add(widget)
        self.sidebar.add(row(self.undo, again))
        tooltip = "Meshes in correspondence show the same colours in the same places."
        self.sidebar.add(self.workspace.bind("by_vertex_index", Toggle("Colour by vertex index", tooltip)))
        self._roll: Roll | None = None
        self._files: object = None
        self._entry: Entry | None = None
        self._history: list[Mends] = []
        self._enable()
        return column(
            self.headline, self.notes, split(self.table, column(self.picture, self.finding), shares=(1, 1))
        )

    def update(self) -> None:
        roll, settings = self.workspace.roll, self.settings
        if roll is None or not self.is_new("list", (roll, settings.look, settings.by_vertex_index)):
            return
        if (files := replace(roll.opened.inputs, mends=Mends())) != self._files:
            self._files, self._entry, self._history = files, None, []
        self._roll = roll
        self.headline.setText(roll.headline)
        self.notes.setText(" ".join(roll.notes))
        columns = [Column("Cohort"), Column("Subject"), Column("Status")]
        self.table.show_rows(
            [*columns, *(Column(name, "{:.4g}") for name in roll.covariates)], roll.rows, _accents(roll)
        )
        if roll.entries:
            keys = [entry.key for entry in roll.entries]
            self._look_at(keys.index(self._entry.key) if self._entry and self._entry.key in keys else 0)
        else:
            self._entry = None
            self.picture.show_scene(None)
            self._enable()

    def _look_at(self, index: int) -> None:
        roll, settings = self._roll, self.settings
        assert roll
        self._entry = entry = roll.entries[index]
        self.table.select(index)
        self.finding.setText(" ".join(finding.message for finding in entry.findings))
        factors = [finding.factor for finding in entry.findings if finding.factor]
        if factors:
            self.factor.set_value(f"{factors[0]:.6g}")
        self._enable()
        by_index = settings.by_vertex_index or any(
            each.kind in ("shuffled", "faces") for each in entry.findings
        )
        shown = (roll, entry, settings.look, by_index)
        self.redraw("subject", shown, lambda _: roll_scene(*shown), self.picture.show_scene)

    def clear(self) -> None:
        super().clear()
        self._roll = None

    def _enable(self) -> None:
        entry = self._entry
        included = entry is not None and not entry.excluded
        self.exclude.setEnabled(included)
        for control in (self.mirror, self.rescale, self.factor):
            control.setEnabled(entry is not None and included and entry.stacked)
        self.restore.setEnabled(entry is not None and bool(entry.mends))
        self.undo.setEnabled(bool(self._history))

    @property
    def _mends(self) -> Mends:
        return self.settings.inputs.mends

    @property
    def _key(self) -> str:
        assert self._entry
        return f"{self._entry.role}:{EVERY}" if self.whole.value else self._entry.key

    def _exclude(self) -> None:
        assert self._entry
        self._mend(replace(self._mends, exclude=(*self._mends.exclude, self._entry.key)))

    def _mirror(self) -> None:
        self._mend(replace(self._mends, mirror=tuple({*self._mends.mirror} ^ {self._key})))

    def _rescale(self) -> None:
        factor, is_number = self.factor.locale().toDouble(self.factor.box.text())
        if is_number and factor > 0:
            self._mend(replace(self._mends, rescale=(*self._mends.rescale, (self._key, factor))))
        else:
            self.factor.set_error("Give a factor above 0.")

    def _restore(self) -> None:
        assert self._entry
        prefix = f"{self._entry.role}:"

        def stays(key: str) -> bool:
            return not key.startswith(prefix) if self.whole.value else key != self._key

        mends = self._mends
        rescale = tuple(pair for pair in mends.rescale if stays(pair[0]))
        self._mend(Mends(tuple(filter(stays, mends.exclude)), tuple(filter(stays, mends.mirror)), rescale))

    def _mend(self, mends: Mends) -> None:
        if mends != self._mends:
            self._history.append(self._mends)
            self.workspace.change(**{"inputs.mends": mends})

    def _undo(self) -> None:
        if self._history:
            self.workspace.change(**{"inputs.mends": self._history.pop()})


def _accents(roll: Roll) -> list[str]:
    return ["bad" if entry.findings else "muted" if entry.excluded else "good" for entry in roll.entries]
