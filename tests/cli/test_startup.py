"""The program as a process: what it loads, how it ends, and what it says when something is missing."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mtviewer import __version__, cli
from tests.render.shapes import read_image

ROOT = Path(__file__).parents[2]
WITH_TOYS = """
from mtviewer.cli import main
from mtviewer.gui.shell.registry import WORKSPACES
from tests.gui.helpers import TOYS
WORKSPACES[:] = TOYS
{}
main()
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="about Linux's display and libraries")


def run(*arguments, program=("-m", "mtviewer"), **variables):
    environment = os.environ | {"WAYLAND_DISPLAY": ""} | variables
    command = [sys.executable, *program, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=120)


def assert_refused(result, *words):
    assert result.returncode == 2
    assert result.stderr.startswith("mtviewer: ")
    assert "Traceback" not in result.stderr
    assert all(word in result.stderr for word in words), result.stderr


def test_help_lists_the_commands_and_loads_nothing_heavy():
    result = run("--help", program=("-X", "importtime", "-m", "mtviewer"))
    assert all(name in result.stdout for name in [*cli.COMMANDS, "--screenshot"])
    assert "cyclopts" in result.stderr
    assert not {"numpy", "PySide6", "matplotlib"} & set(result.stderr.split())
    assert run("--version").stdout.strip() == __version__


def test_the_window_shows_before_anything_heavy_is_loaded():
    imports = run(program=("-X", "importtime", "-c", "import mtviewer.gui.shell.app")).stderr
    assert "PySide6" in imports
    assert not [name for name in ("numba", "vtkmodules", "matplotlib", "scipy") if name in imports]


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["--colour"], "--colour"),
        (["--theme", "pink"], "pink"),
        (["--size", "big"], "1366x768"),
        (["--screenshot", "a.jpg"], ".png"),
        (["[red]shapse"], "[red]shapse"),
        (["--view", "nothing"], "nothing"),
    ],
)
def test_usage_errors_are_refusals(arguments, word):
    assert_refused(run(*arguments), word)


def test_a_path_that_cannot_be_reached_is_not_called_missing(tmp_path):
    (loop := tmp_path / "loop").symlink_to(loop)
    assert_refused(run(loop), "symbolic links")


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (PermissionError(13, "Permission denied", "a.ply"), 2, "a.ply: Permission denied"),
        (MemoryError(), 2, "not enough memory"),
        (KeyboardInterrupt(), 130, "stopped"),
    ],
)
def test_failures_from_outside_have_no_traceback(monkeypatch, capsys, error, status, words):
    def fail():
        raise error

    monkeypatch.setattr(cli, "window", fail)
    with pytest.raises(SystemExit) as stop:
        cli.main([])
    assert stop.value.code == status
    assert words in capsys.readouterr().err


@linux
def test_no_display():
    assert_refused(run(DISPLAY=""), "no display", "xvfb-run")
    assert_refused(run(DISPLAY="not a display"), "does not answer", "xvfb-run")
    assert_refused(run(QT_QPA_PLATFORM="offscreen"), "QT_QPA_PLATFORM")


@linux
@pytest.mark.parametrize("library", ["libxcb-cursor.so.0", "libEGL.so.1"])
def test_a_library_that_does_not_load(tmp_path, library):
    (tmp_path / library).touch()
    assert_refused(run(LD_LIBRARY_PATH=str(tmp_path)), library, "apt-get install")


@linux
def test_no_opengl_driver(tmp_path):
    result = run(LIBGL_DRIVERS_PATH=str(tmp_path), MESA_GL_VERSION_OVERRIDE="2.1")
    assert result.returncode == 2
    assert "OpenGL" in result.stderr
    assert "libgl1-mesa-dri" in result.stderr


def test_a_screenshot_waits_for_the_work_also_on_a_dense_screen(tmp_path):
    arguments = "--size", "900x580", "--theme", "dark", "--screenshot", tmp_path / "a.png"
    result = run(*arguments, program=("-c", WITH_TOYS.format("")), QT_SCALE_FACTOR="2")
    assert result.returncode == 0, result.stderr
    image = read_image(tmp_path / "a.png").astype(int)
    assert image.shape == (1160, 1800, 3)
    assert image.mean() < 80
    coloured = np.ptp(image, axis=-1) > 50
    assert coloured[300:550, 1400:1600].mean() > 0.9  # the second panel
    assert coloured[900:1080, 700:1200].mean() > 0.1  # the chart


def test_a_screenshot_of_refused_work_exits_with_2(tmp_path):
    (tmp_path / "a.number").write_text("none")
    result = run(
        tmp_path / "a.number", "--screenshot", tmp_path / "a.png", program=("-c", WITH_TOYS.format(""))
    )
    assert_refused(result, "a.number holds no number")


@linux
def test_ctrl_c_closes_the_window_cleanly(tmp_path):
    interrupt = "import os, tests.gui.toy as toy; toy.read_number = lambda _: os.kill(os.getpid(), 2) or 1"
    result = run(program=("-c", WITH_TOYS.format(interrupt)), XDG_CONFIG_HOME=str(tmp_path))
    assert result.returncode == 130
    assert "Traceback" not in result.stderr
