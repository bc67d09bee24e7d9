"""The default command, which opens the window."""

import re
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from mtviewer.errors import Refusal
from mtviewer.render.formats import checked_size, checked_suffix


def window(
    *paths: Annotated[Path, Parameter(name="PATH")],
    view: Annotated[str | None, Parameter(metavar="NAME")] = None,
    screenshot: Annotated[Path | None, Parameter(metavar="FILE.png")] = None,
    size: Annotated[str | None, Parameter(metavar="WxH")] = None,
    theme: Literal["light", "dark"] | None = None,
) -> None:
    """Open the window.

    Parameters
    ----------
    paths
        A project (.mtv), or data to open. With none, a demo runs.
    view
        The view to open, such as shapes/errors, shapes/modes, descriptors or lsml/points.
    screenshot
        Save the whole window once its work is done, and exit.
    size
        The window's size, such as 1366x768.
    theme
        The colours for this run.
    """
    from mtviewer.cli.startup import check_display

    for path in paths:
        try:
            path.stat()  # exists() would also say no where permission is lacking
        except FileNotFoundError as error:
            raise Refusal(f"{path} is neither a command nor a file or folder. See --help.") from error
    if screenshot:
        checked_suffix(screenshot, (".png",))
    pixels = _pixels(size) if size else None
    check_display()

    from mtviewer.gui.shell.app import run

    run(paths, view, screenshot, pixels, theme)


def _pixels(size: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,5})[xX×](\d{1,5})", size)
    if not match:
        raise Refusal(f"--size {size}: give the width and the height in pixels, such as 1366x768.")
    return checked_size((int(match[1]), int(match[2])))
