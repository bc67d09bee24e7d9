"""The tab in which LSML learns, shows and walks the tangent field of a point manifold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mtviewer.errors import Refusal
from mtviewer.files.points import may_hold_points, read_points
from mtviewer.gui.exporting import AnyExport
from mtviewer.gui.jobs import Job
from mtviewer.gui.lsml.points_controls import Controls, PointsSettings, Trip
from mtviewer.gui.lsml.points_exports import command_for, exports_for
from mtviewer.gui.lsml.points_rounds import Rounds
from mtviewer.gui.lsml.tab import Tab
from mtviewer.gui.widgets import ChartView, Headline, Note, SceneView, column, split
from mtviewer.lsml.estimator import Snapshot
from mtviewer.render.picking import Hit
from mtviewer.render.point_charts import embeddings_chart, error_chart, marked_rows, round_name
from mtviewer.render.points import CloudPicture, FitPicture, field_scene
from mtviewer.render.scene import Animation, Scene
from mtviewer.studies.points import verdict
from mtviewer.studies.points.peers import PEERS, Embedding, compare, own_embedding
from mtviewer.studies.points.routes import Route, geodesic_between, walk_from
from mtviewer.studies.points.settings import Example, PointFile
from mtviewer.studies.points.study import open_cloud, study_points

_ANIMATED_ROUND = 0.25  # seconds


@dataclass(frozen=True, eq=False)
class Shown:
    """What is known so far of one fit."""

    source: Example | PointFile
    cloud: CloudPicture
    rounds: tuple[Snapshot, ...] = ()
    fit: FitPicture | None = None
    peers: tuple[Embedding, ...] = ()


class PointsTab(Tab[PointsSettings]):
    name, title = "points", "Points"

    def build(self) -> QWidget:
        self.shown: Shown | None = None
        self.route: Route | None = None
        self.controls = Controls(self)
        self.headline, self.remarks, self.rounds = Headline(), Note(), Rounds()
        self.picture = SceneView("tangent field")
        self.embeddings, self.curve = ChartView("embeddings"), ChartView("error curve")
        self.picture.describe = self._describe
        self.picture.clicked.connect(self._pick_dot)
        self.embeddings.clicked.connect(self._pick_mark)
        self.curve.clicked.connect(lambda _, index: self.rounds.go_to(index + 1))
        self.rounds.moved.connect(self._show_round)
        self.remarks.setContentsMargins(2, 0, 2, 4)
        charts = split(self.embeddings, column(self.curve, self.rounds), vertical=True, shares=(3, 2))
        return column(self.headline, self.remarks, split(self.picture, charts, shares=(4, 3)))

    def refresh(self, previous: PointsSettings | None) -> None:
        settings = self.settings
        self.controls.follow(settings)
        self.controls.slot.set_value(settings.path)
        if previous is None or previous.job != settings.job:
            self._learn(reread=previous is None)
        else:
            self._find_route()
            self._draw()

    @staticmethod
    def accepts(paths: list[Path]) -> bool:
        try:
            return PointsTab.opens(paths) and read_points(paths[0]).points.shape[1] > 1
        except Refusal:
            return False

    @staticmethod
    def opens(paths: list[Path]) -> bool:
        return len(paths) == 1 and may_hold_points(paths[0])

    def open_paths(self, paths: list[Path]) -> None:
        path = paths[0] if paths else None
        if path == self.settings.path:
            self.workspace.reload()
        else:
            self.change(path=path, trip=Trip())

    def data(self) -> object:
        return self.settings.job[0]

    def command(self) -> Sequence[str | Path]:
        return command_for(*self.settings.job)

    def exports(self) -> Sequence[AnyExport]:
        shown = self.shown
        return exports_for(shown.source, shown.fit, shown.peers, self.route) if shown and shown.fit else []

    # Learning

    def _learn(self, reread: bool) -> None:
        source, method = self.settings.job
        old = None if reread else self.shown

        def work(job: Job) -> Shown:
            job.stage("Reading the points")
            same = old is not None and old.source == source
            shown = Shown(source, old.cloud if old and same else CloudPicture(open_cloud(source)))

            def deliver(snapshot: Snapshot) -> None:
                nonlocal shown
                # Trials are always regularised and well started, which would hide what was asked for.
                if snapshot.is_trial and (method.regularisation is not None or method.start == "random"):
                    return
                shown = replace(shown, rounds=(*shown.rounds, snapshot))
                job.deliver(shown)

            study = study_points(shown.cloud.cloud, method, job, deliver)
            job.stage("Reconstructing the surface")
            shown = replace(shown, fit=FitPicture(study, shown.cloud))
            if old and old.fit and same and old.fit.study.model.n_components == method.dimension:
                shown = replace(shown, peers=old.peers)
            if len(shown.peers) < len(PEERS):
                shown = replace(shown, peers=())
                job.deliver(shown)
                for peer in compare(study, job):
                    shown = replace(shown, peers=(*shown.peers, peer))
                    job.deliver(shown)
            return shown

        self.run(work, self._show, self.controls.slot if isinstance(source, PointFile) else None)

    def _show(self, shown: Shown) -> None:
        old, self.shown = self.shown, shown
        if old is None or old.rounds[0] is not shown.rounds[0]:
            self.jobs.cancel("points route")
            self.route = None
            self.rounds.restart()
            self.headline.setText("Learning the tangent field…")
        if shown.fit:
            study = shown.fit.study
            self.controls.show_fit(study)
            self.headline.setText(verdict.headline(study, shown.peers))
            self.remarks.setText(" ".join(verdict.remarks(study)))
            self.remarks.setVisible(bool(self.remarks.text()))
            if old is None or old.fit is not shown.fit:
                self._find_route()
        self._draw_embeddings()
        self.rounds.extend(len(shown.rounds), finished=shown.fit is not None)

    # Walking

    def _pick(self, point: int) -> None:
        """A first click chooses where to walk from, a second where the geodesic ends, a third starts anew."""
        trip, number = self.settings.trip, int(point) + 1
        second = trip.start not in (0, number) and not trip.end
        self.change(trip=replace(trip, end=number) if second else replace(trip, start=number, end=0))

    def _pick_dot(self, hit: Hit) -> None:
        if (point := self._point_at(hit)) is not None:
            self._pick(point)

    def _pick_mark(self, name: str, index: int) -> None:
        for embedding in self._embeddings():
            if embedding.name == name and index < len(rows := marked_rows(embedding)):
                self._pick(rows[index])

    def _picked(self) -> list[int]:
        trip, count = self.settings.trip, len(self.shown.cloud.cloud.data.points) if self.shown else 0
        return [number - 1 for number in (trip.start, trip.end) if 0 < number <= count]

    def _find_route(self) -> None:
        if not (self.shown and self.shown.fit):
            return
        study, picked, trip = self.shown.fit.study, self._picked(), self.settings.trip

        def work(_: Job) -> Route | Refusal | None:
            try:
                if len(picked) == 2:
                    return geodesic_between(study, *picked)
                return walk_from(study, picked[0], trip.heading, trip.distance / 100) if picked else None
            except Refusal as refusal:
                return refusal

        self.jobs.preview("points route", work, self._show_route)

    def _show_route(self, route: Route | Refusal | None) -> None:
        if isinstance(route, Refusal):
            self.workspace.show_error(str(route), self.controls.end)
        self.route = route if isinstance(route, Route) else None
        self._draw()
        self._draw_embeddings()

    # Drawing

    def _point_at(self, hit: Hit) -> int | None:
        """None while the picture still shows another, larger cloud."""
        cloud = self.shown.cloud if self.shown else None
        return cloud.rows[hit.vertex] if cloud and hit.vertex < len(cloud.rows) else None

    def _describe(self, hit: Hit) -> str:
        point = self._point_at(hit)
        return self.shown.cloud.describe(point) if self.shown and point is not None else ""

    def _show_round(self) -> None:
        if self.shown and self.rounds.shown:
            rounds, number = self.shown.rounds, self.rounds.shown
            trials = [each.n_basis for each in rounds if each.is_trial]
            self.curve.show_chart(error_chart([each.error for each in rounds], trials, number))
            self.rounds.label.setText(round_name(trials, number - 1))
            self._draw()

    def _draw(self) -> None:
        shown, look, route, number = self.shown, self.settings.look, self.route, self.rounds.shown
        if shown is None:
            return

        def scene(number: int, walked: float = 1.0) -> Scene:
            return field_scene(shown.cloud, shown.rounds[number - 1], shown.fit, look, route, walked)

        count = len(shown.rounds)
        self.jobs.preview("points scene", lambda _: scene(number), self.picture.show_scene)
        if route:
            self.picture.animation = Animation(lambda phase: scene(number, phase))
        else:
            seconds = max(_ANIMATED_ROUND * count, 1.0)
            self.picture.animation = Animation(
                lambda phase: scene(min(int(phase * count) + 1, count)), seconds
            )

    def _embeddings(self) -> list[Embedding]:
        return (
            [own_embedding(self.shown.fit.study), *self.shown.peers] if self.shown and self.shown.fit else []
        )

    def _draw_embeddings(self) -> None:
        shown, embeddings, picked, route = self.shown, self._embeddings(), self._picked(), self.route
        if shown and (fit := shown.fit):
            self.jobs.preview(
                "points chart",
                lambda _: embeddings_chart(fit.study, shown.cloud, embeddings, 1 + len(PEERS), picked, route),
                self.embeddings.show_chart,
            )
