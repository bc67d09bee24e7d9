"""The figures that a shape study writes beside its tables."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mtviewer.progress import SILENT, Progress
from mtviewer.render.album import save_album
from mtviewer.render.shape_charts import errors_chart, spectrum_chart
from mtviewer.render.shapes import Look, errors_scene, modes_animation, subject_scene
from mtviewer.studies.shapes.modes import ModeWalk
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.settings import QUANTITIES


def write_figures(
    study: ShapeStudy, folder: str | Path, look: Look | None = None, progress: Progress = SILENT
) -> None:
    """Heat maps and bar charts of both quantities, the spectrum, the first mode, and the median subject."""
    folder, look = Path(folder), look or Look()
    looks = {quantity: replace(look, quantity=quantity) for quantity in QUANTITIES}
    by_subject = study.errors["main", "fused"].by_subject["msge"]
    median = int(np.argsort(by_subject)[len(by_subject) // 2])
    scenes = {f"{quantity}_maps": errors_scene(study, each) for quantity, each in looks.items()}
    scenes["mode_1"] = modes_animation(study, ModeWalk(study.family, 0), look).frame(0.25)
    scenes["median_subject"] = subject_scene(study, median, study.reconstruct(median), look)
    charts = {f"{quantity}_chart": errors_chart(study, each) for quantity, each in looks.items()}
    charts["spectrum"] = spectrum_chart(study)
    save_album(folder, scenes, charts, progress)
