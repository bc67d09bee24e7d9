"""The settings of the points tab, and the sidebar that edits them."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from mtviewer.files.points import POINT_SUFFIXES
from mtviewer.gui.lsml.tab import Tab
from mtviewer.gui.widgets import Choice, Number, PathSlot, Slider, Toggle, button, file_filter
from mtviewer.render.points import Look
from mtviewer.studies.points.settings import MOST_DIMENSIONS, Example, Method, PointFile
from mtviewer.studies.points.study import PointStudy

EXAMPLES = {
    "S-curve": Example("s-curve", 600),
    "S-curve, sparse": Example("s-curve", 100),
    "S-curve, noisy": Example("s-curve", 500, 0.1),
    "S-curve with a hole": Example("s-curve", 400, 0.02, hole=True),
    "Swiss roll": Example("swiss-roll", 300),
    "Swiss roll, noisy": Example("swiss-roll", 800, 0.5),
    "Hemisphere": Example("hemisphere", 100),
    "Hemisphere with a hole": Example("hemisphere", 400, 0.02, hole=True),
}


@dataclass(frozen=True)
class Trip:
    """Points are numbered from 1, and 0 is none. `distance` is in per cent of the embedding's length."""

    start: int = 0
    end: int = 0
    heading: int = 0
    distance: int = 30


@dataclass(frozen=True)
class PointsSettings:
    path: Path | None = None
    example: Example = EXAMPLES["S-curve with a hole"]
    method: Method = field(default_factory=Method)
    unregularised: bool = False
    look: Look = field(default_factory=Look)
    trip: Trip = field(default_factory=Trip)

    @property
    def job(self) -> tuple[Example | PointFile, Method]:
        method = replace(self.method, regularisation=0.0) if self.unregularised else self.method
        return (PointFile(self.path), method) if self.path else (self.example, replace(method, dimension=2))


class Controls:
    def __init__(self, tab: Tab[PointsSettings]) -> None:
        self._tab = tab
        self._add_data()
        self._add_look()
        self._add_trip()
        self._add_advanced()

    def follow(self, settings: PointsSettings) -> None:
        """Show the controls that apply."""
        example, own, trip = settings.example, settings.path is not None, settings.trip
        plain = next(each for each in EXAMPLES.values() if each.shape == example.shape)
        self.example.set_value(example if example in EXAMPLES.values() else plain)
        self.noise.set_range(0.0, 1.0 if example.shape == "swiss-roll" else 0.2)
        for control in (self.example, self.count, self.noise, self.hole):
            control.setVisible(not own)
        self.dimension.setVisible(own)
        for control in (self.heading, self.distance):
            control.setVisible(bool(trip.start and not trip.end))
        self.clear.setVisible(bool(trip.start or trip.end))
        self.regularisation.setEnabled(not settings.unregularised)

    def show_fit(self, study: PointStudy) -> None:
        model, (count, coordinates) = study.model, study.cloud.data.points.shape
        self.slot.set_detail("" if study.cloud.truth else f"{count:,} × {coordinates:,}")
        self.neighbours.show_auto(model.n_neighbors_)
        self.basis.show_auto(model.n_basis_)
        if model.regularisation_:
            self.regularisation.show_auto(model.regularisation_)
        self.surface.setEnabled(model.n_components <= 2)
        for control in (self.start, self.end):
            control.set_range(0, count)

    def _add_data(self) -> None:
        tab, add = self._tab, self._tab.sidebar.add
        tab.sidebar.heading("Data")
        self.example = add(Choice("Example", EXAMPLES, "A surface whose true tangents are known."))
        self.example.changed.connect(lambda example: tab.change(example=example, trip=Trip()))
        count = Slider(
            "Points", 30, 20_000, "How many points are drawn from the surface.", log=True, live=False
        )
        noise = Slider("Noise", 0.0, 0.2, "The standard deviation on each coordinate.", live=False)
        self.count, self.noise = add(tab.bind("example.count", count)), add(tab.bind("example.noise", noise))
        self.hole = add(tab.bind("example.hole", Toggle("Leave a hole", "Draw no points from one disc.")))
        slot = PathSlot(
            "Your points",
            "A table or a .npy file with a row for each point, a point cloud, or a mesh.",
            placeholder="Choose or drop a file",
            formats=file_filter("Points", POINT_SUFFIXES),
            folders=False,
        )
        self.slot = add(slot)
        slot.changed.connect(lambda path: tab.open_paths([path] if path else []))
        dimension = Number("Dimension", 1, MOST_DIMENSIONS, "1 for a curve, 2 for a surface, and so on.")
        self.dimension = add(tab.bind("method.dimension", dimension))

    def _add_look(self) -> None:
        tab, add = self._tab, self._tab.sidebar.add
        tab.sidebar.heading("Show")
        sites = {
            "On and past the manifold": "surface",
            "At the points": "points",
            "Throughout space": "space",
            "Hidden": "none",
        }
        add(
            tab.bind(
                "look.sites", Choice("Tangents", sites, "The field is defined everywhere. Draw it here.")
            )
        )
        surface = Toggle("Reconstructed surface", "The curve or surface that following the field sweeps out.")
        self.surface = add(tab.bind("look.surface", surface))
        add(tab.bind("look.denoised", Toggle("Denoised points", "Move each point onto the manifold.")))
        bare = Toggle(
            "Without regularisation",
            "Fit again with the ridges at zero. It shows most with noise and a large basis.",
        )
        add(tab.bind("unregularised", bare))

    def _add_trip(self) -> None:
        tab, add = self._tab, self._tab.sidebar.add
        tab.sidebar.heading("Walk: click one point, or two")
        self.start = add(
            tab.bind("trip.start", Number("From point", 0, 10**7, "Where to walk from; 0 for nowhere."))
        )
        self.end = add(
            tab.bind("trip.end", Number("To point", 0, 10**7, "Where the geodesic ends; 0 to walk freely."))
        )
        heading = Slider(
            "Heading", -180, 180, "The direction in which to set off, as seen in the embedding.", unit="°"
        )
        distance = Slider("Distance", 0, 150, "How far to walk, against the embedding's length.", unit="%")
        self.heading, self.distance = (
            add(tab.bind("trip.heading", heading)),
            add(tab.bind("trip.distance", distance)),
        )
        self.clear = add(button("Clear", "Forget the chosen points.", lambda: tab.change(trip=Trip())))

    def _add_advanced(self) -> None:
        tab = self._tab
        add = tab.sidebar.section("Advanced").add

        def automatic(name: str, label: str, low: float, high: float, tooltip: str) -> Slider:
            return add(
                tab.bind(f"method.{name}", Slider(label, low, high, tooltip, log=True, live=False, auto=True))
            )

        self.neighbours = automatic(
            "neighbours", "Neighbours", 3, 200, "How many neighbours a point's edges reach."
        )
        self.basis = automatic("basis", "Basis size", 2, 512, "The number of radial basis functions, f.")
        self.regularisation = automatic(
            "regularisation", "Ridge", 1e-12, 1e-2, "λ_Θ for each edge. More is smoother."
        )
        starts = {"From local tangents": "aligned", "At random, as in the poster": "random"}
        add(
            tab.bind(
                "method.start", Choice("Start", starts, "A random start shows more, and often ends worse.")
            )
        )
