"""The figures that `--study` writes."""

from pathlib import Path

from mtviewer.progress import SILENT, Progress
from mtviewer.render.album import save_album
from mtviewer.render.shapes import Look, study_units
from mtviewer.render.study import curves, scatters, scenes
from mtviewer.studies.shapes.analyses.analyses import Analyses
from mtviewer.studies.shapes.analyses.report import learned_covariates, vertex_errors


def write_study_figures(
    analyses: Analyses, folder: str | Path, look: Look | None = None, progress: Progress = SILENT
) -> None:
    folder, look = Path(folder), look or Look()
    study, quality = analyses.study, analyses.quality(progress)
    units, (covariates, _) = study_units(study, look), learned_covariates(analyses, progress)
    charts = {
        "learning_curves": curves.learning_chart(analyses.learning_curves("msge", progress), units),
        "quality": curves.quality_chart(quality, study.settings.space, units),
        "principal_angles": curves.angles_chart(quality),
        "scores": scatters.scores_chart(analyses.scores("fused", progress)),
        "fitted_vertex_errors": curves.fitting_chart(vertex_errors(analyses, progress), units),
    }
    charts |= {
        f"predictions_{number}": scatters.prediction_chart(each) for number, each in enumerate(covariates, 1)
    }
    difference = scenes.difference_scene(study, analyses.group_difference(progress=progress), look)
    save_album(folder, {"group_difference": difference}, charts, progress)
