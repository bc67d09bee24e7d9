"""./run, on a pretended Debian whose programs only write down how they were called."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PYTHON = "python" + (ROOT / ".python-version").read_text().strip()
PROGRAMS = {
    "id": "echo 1000",
    "sudo": 'exec "$@"',
    "apt-get": 'echo "apt-get $*" >>"$LOG"; exit "${APT_STATUS:-0}"',
    "dpkg-query": 'sed "s/^/installed /" "$INSTALLED"',
    PYTHON: """
        [ "$1" = -c ] && exit
        echo "python $*" >>"$LOG"
        [ "$2" != venv ] || { mkdir -p "$3/bin"; cp "$0" "$3/bin/python"; }
        [ "$2" != pip ] || exit "${PIP_STATUS:-0}"
    """,
}

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="pretends to be Debian")


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "a checkout"
    shutil.copytree(ROOT / "resources", folder / "resources")
    for name in "run", "pyproject.toml", "pins.txt", ".python-version":
        shutil.copy(ROOT / name, folder)
    for name, script in PROGRAMS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    packages = (ROOT / "resources" / "debian-packages.txt").read_text()
    (tmp_path / "installed").write_text(packages.replace("libglib2.0-0", "libglib2.0-0t64"))
    return folder


def run(checkout, *arguments, **variables):
    machine = checkout.parent
    (machine / "log").write_text("")
    paths = {
        "PATH": f"{machine}:{os.environ['PATH']}",
        "LOG": machine / "log",
        "INSTALLED": machine / "installed",
    }
    return subprocess.run(
        [checkout / "run", *arguments], env=paths | variables, capture_output=True, text=True
    )


def calls(checkout, *arguments, **variables):
    run(checkout, *arguments, **variables)
    return (checkout.parent / "log").read_text().splitlines()


def test_it_sets_up_once_and_again_when_the_pins_change(checkout):
    assert [call.split()[2] for call in calls(checkout)] == ["venv", "pip", "-m"]
    assert calls(checkout, "--view", "shapes") == ["python -P -m mtviewer --view shapes"]
    (checkout / "pins.txt").write_text("numpy==2.0.0\n")
    assert [call.split()[2] for call in calls(checkout)] == ["pip", "-m"]


def test_an_environment_of_an_older_python_is_set_aside_whole(checkout):
    calls(checkout)
    (checkout / ".venv" / "bin" / "python").write_text('#!/bin/sh\n[ "$2" = "import pip" ]\n')
    (checkout / ".venv" / "mine.txt").write_text("kept")
    (checkout / "pins.txt").write_text("numpy==2.0.0\n")
    assert [call.split()[2] for call in calls(checkout)] == ["venv", "pip", "-m"]
    assert [path.read_text() for path in checkout.glob(".venv-old-*/.venv/mine.txt")] == ["kept"]


def test_without_its_python_it_names_the_release_and_changes_nothing(checkout):
    (checkout / ".venv").mkdir()
    (checkout / ".python-version").write_text("3.99\n")
    ended = run(checkout)
    assert ended.returncode == 2
    assert "needs Python 3.99" in ended.stderr
    assert [path.name for path in checkout.glob(".venv*")] == [".venv"]


def test_a_failed_install_is_tried_again(checkout):
    assert "pip install" in calls(checkout, PIP_STATUS="1")[-1]
    assert "pip install" in calls(checkout)[0]


def test_the_tests_get_their_own_packages(checkout):
    *_, pip, _, apt, tests = calls(checkout, "test", "-k", "mean")
    assert pip.endswith(".[dev]")
    assert apt.endswith("--no-install-recommends xvfb xauth")
    assert tests == "python -m pytest -k mean"


def test_without_the_right_to_install_it_asks_once_and_still_runs(checkout):
    installed = checkout.parent / "installed"
    installed.write_text(installed.read_text().replace("libgl1\n", ""))
    *_, apt, program = calls(checkout, APT_STATUS="1")
    assert apt.endswith("--no-install-recommends libgl1")
    assert calls(checkout, APT_STATUS="1") == [program] == ["python -P -m mtviewer"]
