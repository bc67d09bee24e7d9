"""`mtviewer shapes`: model transport on meshes, without a window."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from mtviewer.cli.terminal import terminal_progress
from mtviewer.errors import Refusal
from mtviewer.memory import memory_limit
from mtviewer.progress import Progress
from mtviewer.studies.shapes.settings import (
    DEFAULT_MODES,
    MODEL_TITLES,
    QUANTITIES,
    Alignment,
    ModelName,
    ShapeSettings,
    Space,
    Weighting,
)

if TYPE_CHECKING:
    from mtviewer.render.shapes import Look
    from mtviewer.studies.shapes.result import ShapeStudy

Paths = Annotated[tuple[Path, ...], Parameter(consume_multiple=True)]
Extra = Literal["means", "modes", "reconstructions", "scores", "statismo", "smpl", "mp4", "gif"]


def shapes(
    *,
    out: Path,
    demo: Literal["sex", "bmi"] | None = None,
    source: Paths = (),
    target: Paths = (),
    test: Paths = (),
    covariates: Path | None = None,
    split: str | None = None,
    group: str | None = None,
    exclude: tuple[str, ...] = (),
    mirror: tuple[str, ...] = (),
    rescale: tuple[str, ...] = (),
    modes: int = DEFAULT_MODES,
    blend: float | None = None,
    space: Space = "lie-bodies",
    weighting: Weighting | None = None,
    align: Alignment | None = None,
    units: str | None = None,
    up: Annotated[
        Literal["x", "y", "z", "-x", "-y", "-z"] | None, Parameter(allow_leading_hyphen=True)
    ] = None,
    memory: str | None = None,
    study: bool = False,
    samples: int | None = None,
    seed: int = 0,
    figures: bool = True,
    export: Annotated[tuple[Extra, ...], Parameter(consume_multiple=True)] = (),
    model: ModelName = "fused",
    mesh_format: Literal["ply", "vtp", "vtk", "obj", "off", "stl"] = "ply",
) -> None:
    """Transport a large cohort's shape model to a small cohort, and measure what that gains.

    Parameters
    ----------
    out
        The folder for summary.json, tables and figures.
    demo
        An experiment on the synthetic bodies: women to men, or to women with a BMI over 30.
    source
        The large cohort (a folder of meshes, a table of paths, a stacked .npz, mesh files), or a model file.
    target
        The small cohort.
    test
        Further subjects like the target's, to score on. Without them, the target is cross-validated.
    covariates
        A table to join to the subjects of all cohorts by id.
    split
        Take the target out of the source, by a rule such as group=patient or 'bmi>30'.
    group
        A covariate whose equal values mark one person's meshes, which stay in one fold, or none.
        By default, one with a name like person or subject.
    exclude
        Leave out this subject: NAME, or COHORT:NAME as in target:s3. May be repeated.
    mirror
        Mirror this subject, or a whole cohort with 'target:*'. May be repeated.
    rescale
        NAME=FACTOR, or NAME alone to choose the factor automatically. May be repeated.
    modes
        The most modes of the source model. Target only keeps all of its own.
    blend
        λ of the Blended model, from 0 (target) to 1 (source). By default it is cross-validated.
    space
        The manifold of triangle deformations, or plain vertex coordinates.
    weighting
        How much each triangle counts. By default area, or what the model file was fitted with.
    align
        What alignment removes. By default rigid, or what the model file was fitted with.
    units
        The name of the meshes' unit of length, for labels.
    up
        The axis that points up in figures. By default the longest.
    memory
        The most memory to compute in, such as 2GB. By default most of what is free.
    study
        Add learning curves, model quality, outliers, the group difference, covariates and the vertex fit.
    samples
        Draw this many new shapes from the chosen model, and write them as a cohort.
    seed
        Another number gives other samples.
    figures
        Draw the figures.
    export
        Also write these: meshes, a table of scores, linear models, or an animation of the first mode.
    model
        The model whose modes, reconstructions, scores, samples or linear form are exported.
    mesh_format
        The format of exported meshes. OBJ, OFF and STL hold no fields.
    """
    if bool(demo) == bool(source) or (demo and (target or test or split)):
        raise Refusal("Give either --demo, or --source with --target or --split.")
    if source and not (target or split):
        raise Refusal("--source needs --target, or --split to take the target out of the source.")
    settings = ShapeSettings(modes, blend, space, weighting, align, group)
    if figures:
        from mtviewer.render.figures import start_renderer

        start_renderer()
    from mtviewer.files.atomic import make_folder
    from mtviewer.render.shapes import Look, study_units
    from mtviewer.shapes.findings import Mends
    from mtviewer.studies.shapes.analyses import sampling
    from mtviewer.studies.shapes.exports import write_results
    from mtviewer.studies.shapes.inputs import ShapeInputs, open_inputs
    from mtviewer.studies.shapes.study import run_study

    if samples is not None:
        sampling.check_sampling(samples, seed)
    mends, look = Mends.from_options(exclude, mirror, rescale), Look(units=units, up=up)
    with memory_limit(memory), terminal_progress() as progress:
        opened = open_inputs(ShapeInputs(demo, source, target, test, covariates, split, mends), progress)
        cohorts = opened.cohorts()
        make_folder(out)
        result = run_study(*cohorts, settings, progress=progress)
        write_results(result, out, study_units(result, look), opened.report)
        _print(result, study_units(result, look), opened.report)
        for extra in export:
            _export(extra, result, model, out, f".{mesh_format}", look, progress)
        if figures:
            from mtviewer.render.shape_figures import write_figures

            write_figures(result, out, look, progress)
        if samples is not None:
            drawn = sampling.sample_cohort(result, model, samples, seed, progress)
            sampling.write_samples(drawn, out / f"{model}_samples.npz")
        if study:
            _analyse(result, out, look, figures, progress)
    print(f"Results are in {out}")


def _print(study: ShapeStudy, units: str, notes: list[str]) -> None:
    from mtviewer.studies.shapes import verdict

    print(f"{'Model':<12}{'Modes':>7}{'MSGE':>12}  Vertex error ({units})")
    for name, modes in study.modes("main").items():
        msge, vertex_error = (study.errors["main", name].mean(quantity) for quantity in QUANTITIES)
        print(f"{MODEL_TITLES[name]:<12}{modes:>7}{msge:>12.4g}  {vertex_error:>12.4g}")
    print(f"λ = {study.blend:g}\n", verdict.headline(study), *verdict.remarks(study), *notes, sep="\n")


def _analyse(study: ShapeStudy, out: Path, look: Look, figures: bool, progress: Progress) -> None:
    from mtviewer.render.shapes import study_units
    from mtviewer.studies.shapes.analyses.analyses import Analyses
    from mtviewer.studies.shapes.analyses.report import write_analyses

    analyses = Analyses(study)
    print("", *write_analyses(analyses, out, study_units(study, look), progress), sep="\n")
    if figures:
        from mtviewer.render.study.figures import write_study_figures

        write_study_figures(analyses, out, look, progress)


def _export(
    extra: Extra,
    study: ShapeStudy,
    model: ModelName,
    out: Path,
    suffix: str,
    look: Look,
    progress: Progress,
) -> None:
    from mtviewer.files.tables import write_table
    from mtviewer.render.shapes import modes_animation, study_units
    from mtviewer.studies.shapes import exports, tables
    from mtviewer.studies.shapes.modes import ModeWalk

    match extra:
        case "means":
            exports.write_means(study, out / extra, suffix)
        case "modes":
            exports.write_modes(study, model, out / extra, suffix)
        case "reconstructions":
            exports.write_reconstructions(study, model, out / extra, suffix, progress)
        case "scores":
            write_table(out / f"{model}_scores.csv", *tables.score_table(study, model, progress))
        case "statismo" | "smpl":
            path = out / (f"{model}_statismo.h5" if extra == "statismo" else f"{model}_smpl.npz")
            print(exports.write_linear_model(study, model, path, study_units(study, look), progress))
        case "mp4" | "gif":
            from mtviewer.render.figures import save_animation

            animation = modes_animation(study, ModeWalk(study.family, 0), look)
            save_animation(animation, out / f"mode_1.{extra}", progress=progress)
