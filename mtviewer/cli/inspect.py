"""`mtviewer inspect`: what a path holds, and what is wrong with it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from mtviewer.cli.terminal import terminal_progress
from mtviewer.errors import Refusal
from mtviewer.progress import Progress

if TYPE_CHECKING:
    from mtviewer.shapes.findings import Mends

_Names = tuple[str, ...]
Exclude = Annotated[_Names, Parameter(help="Leave out the subject with this name. May be repeated.")]
Mirror = Annotated[_Names, Parameter(help="Mirror this subject in x, or all with '*'. May be repeated.")]
Rescale = Annotated[_Names, Parameter(help="NAME=FACTOR, or NAME to guess the factor. May be repeated.")]


@dataclass(frozen=True)
class Request:
    path: Path
    save: Path | None
    covariates: Path | None
    mends: Mends
    progress: Progress


Inspector = Callable[[Request], Iterable[str] | None]
"""Gives the lines of its report, and writes `save`. Returns None for a path that is not of its kind."""

INSPECTORS = (
    # "module:function", asked in this order.
    "mtviewer.cli.inspectors:archive",
    "mtviewer.cli.inspectors:cohort",
    "mtviewer.cli.inspect_frames:frames",
    "mtviewer.cli.inspect_descriptors:descriptors",
    "mtviewer.cli.inspectors:table",
    "mtviewer.cli.inspectors:arrays",
)


def inspect(
    path: Path,
    /,
    *,
    save: Path | None = None,
    covariates: Path | None = None,
    exclude: Exclude = (),
    mirror: Mirror = (),
    rescale: Rescale = (),
) -> None:
    """Say what a path holds, and what is wrong with it.

    Parameters
    ----------
    path
        Meshes, matrices, images or video, a table, or a file saved by mtviewer.
    save
        Write what was read, before any alignment, as one fast .npz file.
    covariates
        A table to join to the subjects by id.
    """
    from mtviewer.shapes.findings import Mends

    if save is not None and save.suffix.lower() != ".npz":
        raise Refusal(f"{save} cannot be written: --save needs a name that ends in .npz.")
    for read in filter(None, (path, covariates)):
        if save is not None and save.exists() and read.exists() and save.samefile(read):
            raise Refusal(f"--save would overwrite {read}, which is being read. Choose another name.")
    with terminal_progress() as progress:
        request = Request(path, save, covariates, Mends.from_options(exclude, mirror, rescale), progress)
        for line in _report(request):
            print(line)
    if save is not None:
        print(f"Saved {save}.")


def _report(request: Request) -> Iterator[str]:
    from mtviewer.files.cohorts import holds_cohort
    from mtviewer.files.folders import file_size, list_folders
    from mtviewer.shapes.wording import listed

    path = request.path
    if not path.is_dir():
        file_size(path)
    if request.mends and not holds_cohort(path):
        raise Refusal(f"{path} is not a cohort of meshes, which --exclude, --mirror and --rescale need.")
    for name in INSPECTORS:
        inspector: Inspector = resolve_name(name)
        if (lines := inspector(request)) is not None:
            yield from lines
            return
    if not path.is_dir():
        raise Refusal(f"{path} is not a kind of file that mtviewer reads. See docs/file-formats.md.")
    inner = [folder.name for folder in list_folders(path)]
    hint = f" Try one of its folders: {listed(inner, 5)}." if inner else ""
    raise Refusal(f"{path} holds no meshes or images.{hint}")
