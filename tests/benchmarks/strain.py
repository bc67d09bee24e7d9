"""A long random walk through the window, watching for faults, stale pictures and growing memory."""

import argparse
import logging
import sys
import time
import traceback

import psutil
import pytest
from PySide6.QtCore import qInstallMessageHandler

from mtviewer.gui.shell.app import application
from mtviewer.gui.shell.memory import Memory
from mtviewer.gui.shell.registry import WORKSPACES
from mtviewer.gui.shell.tidying import IDLE_MS
from mtviewer.gui.shell.window import Window
from mtviewer.gui.style import apply_theme
from mtviewer.render.theme import LIGHT
from tests.gui.helpers import spin, wait_until_idle
from tests.gui.walk import Walk, dismiss_dialogs, shrink_demos

STEPS_BETWEEN_CHECKS = 100
STEPS_BETWEEN_TOURS = 1000
MOST_GROWTH = 1.1
"""Of the memory after the last tour, over that after the first thousand steps, which also compile shaders."""


def memory_after_tour(window):
    """Put the same things in memory each time: the demo in every view. A first visit is not growth."""
    window.resize(1366, 768)
    for key in window.entries:
        window.visit(key)
        wait_until_idle(window)
        window.back_to_demo()
        for view in window.workspace.views:
            window.workspace.show_view(view)
            wait_until_idle(window)
            for page in window.workspace.pages[view].pages if view == "study" else ():
                window.workspace.change(**{"analysis.page": page})
                wait_until_idle(window)
    spin(2 * IDLE_MS + 500)
    return psutil.Process().memory_info().rss / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--view", default="shapes")
    options = parser.parse_args()
    patches, faults = pytest.MonkeyPatch(), []
    application()
    shrink_demos(patches)
    dismiss_dialogs(patches)
    apply_theme(LIGHT)
    window = Window(WORKSPACES, Memory(None))
    window.resize(1366, 768)
    window.open(options.view)
    window.show()
    wait_until_idle(window)
    walk, start = Walk(window, options.seed), time.perf_counter()

    def fault(record):
        faults.append(record)
        print("Fault after:", *walk.log[-6:], sep="\n  ", file=sys.stderr)
        return True

    log = logging.getLogger("mtviewer.gui.jobs")
    log.addFilter(fault)
    sys.excepthook = lambda *error: log.error("In a slot", exc_info=error)
    qInstallMessageHandler(
        lambda *said: log.error("Qt: %s\n%s", said[-1], "".join(traceback.format_stack()[-4:-1]))
    )
    sizes = [memory_after_tour(window)]
    for step in range(1, options.steps + 1):
        walk.step()
        if step % STEPS_BETWEEN_CHECKS == 0 and walk.is_stale():
            log.error("A stale picture in %s", window.workspace.view)
        if step % STEPS_BETWEEN_TOURS == 0:
            sizes.append(memory_after_tour(window))
            megabytes = ", ".join(f"{size:,.0f}" for size in sizes)
            print(
                f"{step} steps, {time.perf_counter() - start:.0f} s, {len(faults)} faults; MB: {megabytes}",
                flush=True,
            )
    if len(sizes) > 2 and sizes[-1] > MOST_GROWTH * sizes[1]:
        log.error("The memory grows.")
    window.shut_down()
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
