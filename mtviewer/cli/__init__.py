"""The command line. A command's module is imported only when that command is called."""

import io
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from mtviewer import __version__
from mtviewer.cli.window import window
from mtviewer.errors import Cancelled, explain

COMMANDS: dict[str, tuple[str, str]] = {
    # name: ("module:function", "One line of help."),
    "shapes": (
        "mtviewer.cli.shapes:shapes",
        "Transport a shape model to a small cohort, and measure the gain.",
    ),
    "fit": ("mtviewer.cli.fit:fit", "Learn a model file that stands in for a large cohort."),
    "descriptors": (
        "mtviewer.cli.descriptors:descriptors",
        "Transport a classifier between sets of SPD matrices.",
    ),
    "embed": ("mtviewer.cli.embed:embed", "Learn a manifold from its points, and embed them."),
    "interpolate": (
        "mtviewer.cli.interpolate:interpolate",
        "Raise the frame rate of a video or of pictures.",
    ),
    "compress": ("mtviewer.cli.compress:compress", "Store a clip as key frames, a model and coefficients."),
    "decompress": ("mtviewer.cli.compress:decompress", "Turn a compressed clip back into frames."),
    "inspect": ("mtviewer.cli.inspect:inspect", "Say what a path holds, and what is wrong with it."),
}

REFUSED = 2
INTERRUPTED = 130


def _app() -> App:
    app = App(
        name="mtviewer",
        help="Transport statistical models between cohorts on manifolds. With no command, opens the window.",
        version=__version__,
        default_command=window,
        default_parameter=Parameter(negative_iterable=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for name, (target, summary) in COMMANDS.items():
        app.command(target, name=name, help=summary)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A refusal is plain text on standard error, and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a user's names need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _app()(arguments, print_error=False, exit_on_error=False)
    except KeyboardInterrupt, Cancelled:
        print("mtviewer: stopped.", file=sys.stderr)
        sys.exit(INTERRUPTED)
    except Exception as error:
        message = f"{error}\nSee --help." if isinstance(error, CycloptsError) else explain(error)
        if message is None:
            raise
        print(f"mtviewer: {message}", file=sys.stderr)
        sys.exit(REFUSED)
