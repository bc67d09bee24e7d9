"""Project files: a workspace's settings, view and cameras, as JSON with paths relative to the file."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cattrs import BaseValidationError, transform_error
from cattrs.preconf.json import JsonConverter, make_converter

from mtviewer.errors import Refusal
from mtviewer.files.atomic import write_json
from mtviewer.files.folders import read_bytes

FORMAT = "mtviewer project"
VERSION = 1
_GROWTH = 30  # the most memory that parsed JSON takes for each byte

Locate = Callable[[Path], Path]


@dataclass(frozen=True)
class Project:
    """`settings` and `cameras` are dataclasses when saved, and plain JSON when read: see `restore`."""

    workspace: str
    view: str
    settings: Any
    cameras: Mapping[str, Any] = field(default_factory=dict)


def _relative(path: Path, folder: Path) -> str:
    path = path.absolute()
    path = path.parent.resolve() / path.name
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def _converter(file: Path, locate: Locate = Path) -> JsonConverter:
    folder = file.absolute().parent.resolve()

    def find(text: str, _: type) -> Path:
        path = Path(os.path.normpath(folder / text))
        return path if path.exists() else locate(path)

    converter = make_converter()
    converter.register_unstructure_hook(Path, lambda path: _relative(path, folder))
    converter.register_structure_hook(Path, find)
    return converter


def save_project(project: Project, file: Path) -> None:
    """Write the project. The old file stays whole if that fails."""
    write_json(file, {"format": FORMAT, "version": VERSION, **_converter(file).unstructure(project)})


def read_project(file: Path) -> Project:
    try:
        content = json.loads(read_bytes(file, _GROWTH))
    except ValueError, RecursionError:
        content = None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise Refusal(f"{file} is not an mtviewer project, or it is damaged.")
    if content.get("version") != VERSION:
        raise Refusal(
            f"{file} is a project of version {content.get('version')}, and this mtviewer reads version "
            f"{VERSION}. Update mtviewer to open it."
        )
    return restore(content, Project, file)


def restore[Kind](content: Any, kind: type[Kind], file: Path, locate: Locate = Path) -> Kind:
    """Turn part of a project back into a dataclass. `locate` is asked for each path that does not exist."""
    missing: list[Path] = []

    def note(path: Path) -> Path:
        missing.append(path)
        return path

    if not isinstance(content, Mapping):
        raise Refusal(f"{file} is damaged: its settings are missing.")
    try:
        _converter(file, note).structure(content, kind)
    except BaseValidationError as error:
        raise Refusal(f"{file} is damaged: {'; '.join(transform_error(error))}.") from None
    # Asked here, because the converter would report whatever `locate` raises as damage.
    found = {path: locate(path) for path in dict.fromkeys(missing)}
    return _converter(file, found.__getitem__).structure(content, kind)
