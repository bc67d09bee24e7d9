"""Writing that a kill or a full disk cannot leave half done."""

import json
import math
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

from mtviewer.errors import Refusal


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's errors into a refusal that names the path."""
    try:
        yield
    except OSError as error:
        raise Refusal(f"{path} cannot be written: {error.strerror or error}.") from error


def make_folder(path: str | Path) -> Path:
    """Make the folder and its parents, and refuse now, before a long job, if it takes no files."""
    folder = Path(path)
    with writing(folder):
        if folder.is_file():
            raise Refusal(f"{folder} cannot be written: it is a file, and a folder is needed.")
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    return folder


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` once the block has ended well."""
    path = Path(path)
    target = Path(os.path.realpath(path))  # a link keeps pointing at the file
    temporary = target.parent / f".mtviewer-{secrets.token_hex(6)}{path.suffix}"
    with writing(path):
        if target.exists() and not target.is_file():
            raise Refusal(f"{path} cannot be written: it is a folder or a device. Give the name of a file.")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            temporary.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, temporary)
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            temporary.replace(target)
        finally:
            with suppress(OSError):
                temporary.unlink()


@contextmanager
def atomic_file(path: str | Path) -> Iterator[BinaryIO]:
    """Like `atomic_path`, but yields the open file."""
    with atomic_path(path) as temporary, temporary.open("wb") as stream:
        yield stream


def write_bytes(path: str | Path, content: bytes | bytearray | memoryview) -> None:
    with atomic_file(path) as stream:
        stream.write(content)


def json_bytes(data: Any) -> bytes:
    """Strict JSON of data that may hold numpy values and paths. NaN and infinity become null."""
    text = json.dumps(_plain(data), indent=2, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace")  # file names need not be valid Unicode


def write_json(path: str | Path, data: Any) -> None:
    write_bytes(path, json_bytes(data))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value.as_posix() if isinstance(value, Path) else value
