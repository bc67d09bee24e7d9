"""`mtviewer fit`: a model file that stands in for a source cohort."""

from contextlib import nullcontext
from pathlib import Path

from mtviewer.cli.inspect import Exclude, Mirror, Rescale
from mtviewer.cli.terminal import terminal_progress
from mtviewer.errors import Refusal
from mtviewer.memory import memory_limit
from mtviewer.studies.shapes.settings import DEFAULT_MODES, Alignment, ShapeSettings, Weighting


def fit(
    cohort: Path,
    /,
    *,
    out: Path,
    modes: int = DEFAULT_MODES,
    weighting: Weighting = "area",
    align: Alignment = "rigid",
    exclude: Exclude = (),
    mirror: Mirror = (),
    rescale: Rescale = (),
    memory: str | None = None,
    scheduler: str | None = None,
) -> None:
    """Learn a cohort's shape model, for `mtviewer shapes --source MODEL.npz`.

    Parameters
    ----------
    cohort
        A folder of meshes, a table of their paths, or a stacked .npz.
    out
        The model file to write, ending in .npz.
    modes
        The most modes to keep.
    weighting
        How much each triangle counts.
    align
        What alignment removes.
    memory
        The most memory to use, such as 2GB. By default most of what is free.
    scheduler
        The address of a Dask scheduler, whose workers then read the cohort and do the work.
    """
    if out.suffix.lower() != ".npz":
        raise Refusal(f"{out} cannot be written: a model file's name ends in .npz.")
    settings = ShapeSettings(modes)
    from mtviewer.cluster import dask_cluster
    from mtviewer.files.atomic import make_folder
    from mtviewer.files.cohorts import open_cohort
    from mtviewer.shapes.findings import Mends
    from mtviewer.shapes.wording import counted
    from mtviewer.studies.shapes.model_file import is_model_file, save_model
    from mtviewer.studies.shapes.source import fit_source

    if out.exists() and not is_model_file(out):
        raise Refusal(f"{out} exists and is not a model file, so it is not overwritten. Choose another name.")
    make_folder(out.parent)
    cluster = nullcontext() if scheduler is None else dask_cluster(scheduler)
    with memory_limit(memory), cluster, terminal_progress() as progress:
        subjects = open_cohort(cohort, Mends.from_options(exclude, mirror, rescale), progress=progress)
        model, _ = fit_source(subjects, settings.modes, weighting, align, progress=progress)
        progress.stage(f"Writing {out.name}")
        save_model(model, out)
    pca = model.pcas["lie-bodies"]
    share = pca.variances.sum() / pca.total_variance if pca.modes else 1.0
    size = f"{counted(pca.modes, 'mode')} of {len(subjects):,} subjects"
    print(f"Saved {out}: {size}, with {share:.1%} of their variance.")
    if not model.mean.converged:
        print(f"The mean did not converge: its residual is {model.mean.residual:.1g}.")
