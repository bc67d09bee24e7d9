"""The figures that `mtviewer descriptors` saves."""

from pathlib import Path

from mtviewer.progress import SILENT, Progress
from mtviewer.render.album import save_album
from mtviewer.render.descriptors.ellipsoids import geodesic_scene
from mtviewer.render.descriptors.gallery import gallery_chart
from mtviewer.render.descriptors.plane import journey_chart, plane_chart
from mtviewer.render.descriptors.scores import calibration_chart, error_chart, fusion_chart, score_chart
from mtviewer.studies.descriptors.calibration import CalibrationCurve
from mtviewer.studies.descriptors.fusion import Blending
from mtviewer.studies.descriptors.journey import Journey
from mtviewer.studies.descriptors.study import DescriptorStudy


def save_figures(
    folder: Path,
    study: DescriptorStudy,
    curve: CalibrationCurve | None = None,
    blending: Blending | None = None,
    progress: Progress = SILENT,
) -> None:
    journey = Journey(study, progress)
    end = journey.at(1.0)
    charts = {
        "scores": score_chart(study),
        "errors": error_chart(study),
        "tangent-space-none": plane_chart(journey, journey.at(0.0)),
        "tangent-space-transported": plane_chart(journey, end),
        "geodesic-score": journey_chart(journey, end),
        "gallery": gallery_chart(study, "transported"),
        "calibration": calibration_chart(study, curve) if curve else None,
        "fusion": fusion_chart(blending, blending.blend, blending.likelihood(blending.blend))
        if blending
        else None,
    }
    save_album(folder, {"ellipsoids": geodesic_scene(study)}, charts, progress, {"errors": (2000, 620)})
