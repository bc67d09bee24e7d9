"""The views that draw matrices as ellipsoids: fusion and the geodesic."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from mtviewer.gui.descriptors.page import Page
from mtviewer.gui.descriptors.settings import Settings
from mtviewer.gui.widgets import (
    ChartView,
    Choice,
    Headline,
    Playback,
    SceneView,
    Slider,
    column,
    split,
)
from mtviewer.progress import Progress
from mtviewer.render.chart import Chart
from mtviewer.render.descriptors import ellipsoids, scores
from mtviewer.render.scene import Animation
from mtviewer.studies.descriptors import report
from mtviewer.studies.descriptors.fusion import BLENDS, Blending
from mtviewer.studies.descriptors.study import DescriptorStudy


class FusionPage(Page):
    name, title = "fusion", "Fusion"

    def build(self) -> QWidget:
        workspace = self.workspace
        self.blending: Blending | None = None
        self._made_from: object = None
        self.headline, self.picture, self.chart = Headline(), SceneView("modes"), ChartView("likelihood")
        self.playback = Playback(self.picture)
        self.playback.play()
        families = {"Gaussians (Eq. 5)": "gaussian", "PCAs (Eq. 6)": "pca"}
        self.blend = Slider(
            "Blend λ", 0.0, 1.0, "1 is the transported model alone, and 0 the target's own.", auto=True
        )
        self.modes = Slider("PCA modes", 1, 50, "How many modes the blended PCA keeps.", live=False)
        self.mode = Slider("Mode shown", 1, 10, "The mode of variation that moves.")
        controls = {
            "fusion.family": Choice("Blend", families, "Blend whole covariances, or their leading modes."),
            "fusion.blend": self.blend,
            "fusion.samples": Slider(
                "Target samples",
                3,
                100,
                "How many the target's own model gets: at most half. The rest judge it.",
                live=False,
            ),
            "fusion.modes": self.modes,
            "mode": self.mode,
        }
        for field, control in controls.items():
            self.sidebar.add(workspace.bind(field, control))
        self.chart.clicked.connect(
            lambda _, index: workspace.change(**{"fusion.blend": float(BLENDS[index])})
        )
        return column(
            self.headline,
            split(column(self.picture, self.playback), self.chart, vertical=True, shares=(3, 2)),
        )

    def show(self, study: DescriptorStudy, settings: Settings) -> None:
        self.modes.setVisible(settings.fusion.family == "pca")
        asked = study, replace(settings.fusion, blend=None)
        self.redraw("blending", asked, lambda job: (asked, Blending(*asked, job)), self._keep, loud=True)
        if (blending := self.blending) and self._made_from == asked:
            blend = blending.chosen if settings.fusion.blend is None else settings.fusion.blend
            self.blend.show_auto(blending.chosen)
            self.mode.set_range(1, min(blending.source.modes, 10))

            def pictures(_: Progress) -> tuple[str, Chart, Animation]:
                likelihood = blending.likelihood(blend)
                return (
                    report.fusion_finding(blending, blend, likelihood),
                    scores.fusion_chart(blending, blend, likelihood),
                    ellipsoids.mode_animation(
                        study, blending, blending.blended(blend).pca, settings.mode - 1
                    ),
                )

            self.redraw("blend", (blending, blend, settings.mode), pictures, self._show)

    def clear(self) -> None:
        super().clear()
        self._made_from = self.blending = None

    def _keep(self, found: tuple[object, Blending]) -> None:
        self._made_from, self.blending = found
        self.workspace.update_page()

    def _show(self, pictures: tuple[str, Chart, Animation]) -> None:
        self.headline.setText(pictures[0])
        self.chart.show_chart(pictures[1])
        self.playback.set_animation(pictures[2])


class GeodesicPage(Page):
    name, title = "geodesic", "Geodesic"

    def build(self) -> QWidget:
        self.headline, self.picture = Headline(), SceneView("ellipsoids")
        return column(self.headline, self.picture)

    def show(self, study: DescriptorStudy, settings: Settings) -> None:
        self.redraw(
            "scene", study.transfer, lambda _: ellipsoids.geodesic_scene(study), self.picture.show_scene
        )
        self.redraw("words", study.transfer, lambda _: report.geodesic_finding(study), self.headline.setText)
