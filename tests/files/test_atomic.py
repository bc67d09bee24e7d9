import errno
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mtviewer.errors import Refusal
from mtviewer.files.atomic import atomic_file, make_folder, write_json
from mtviewer.files.folders import list_files, list_folders


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.json").write_text("old")
    return tmp_path / "old.json"


def test_a_full_disk_leaves_the_old_file_and_no_other(old):
    with pytest.raises(Refusal, match=r"old.json cannot be written: No space"), atomic_file(old) as stream:
        stream.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert old.read_text() == "old"
    assert list(old.parent.iterdir()) == [old]


def test_sudden_death_leaves_the_old_file(old):
    program = (
        "import os, sys\nfrom mtviewer.files.atomic import atomic_file\n"
        "with atomic_file(sys.argv[1]) as stream:\n stream.write(b'half'); stream.flush(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", program, old]).returncode == 9
    assert old.read_text() == "old"
    assert list_files(old.parent, {".json"}) == [old]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and permission bits")
def test_permissions_and_links_are_kept(old, tmp_path):
    write_json(tmp_path / "new.json", 1)
    assert (tmp_path / "new.json").stat().st_mode == old.stat().st_mode
    old.chmod(0o600)
    (tmp_path / "link.json").symlink_to(old)
    write_json(tmp_path / "link.json", 2)
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("2\n", 0o600)


def test_impossible_places_are_refused(old):
    for path in (old.parent, old / "inside.json"):
        with pytest.raises(Refusal, match="cannot be written"):
            write_json(path, 1)


def test_json_is_strict(tmp_path):
    write_json(tmp_path / "a/b.json", {"é": np.array([1, np.nan]), "n": np.int64(2), "path": Path("a/b")})
    assert json.loads((tmp_path / "a/b.json").read_bytes()) == {"é": [1, None], "n": 2, "path": "a/b"}


def test_folders_are_listed_in_natural_order_without_clutter(tmp_path):
    for name in ("s10.ply", "S2.PLY", "s1.ply", "._s1.ply", "~$s1.ply", "notes.txt"):
        (tmp_path / name).touch()
    for name in ("day10", "day9", "__MACOSX", ".git", "dir.ply"):
        (tmp_path / name).mkdir()
    assert [file.name for file in list_files(tmp_path, {".ply"})] == ["s1.ply", "S2.PLY", "s10.ply"]
    assert [folder.name for folder in list_folders(tmp_path)] == ["day9", "day10", "dir.ply"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a folder that not even root can write to")
def test_a_folder_that_takes_no_files_is_refused_before_the_work():
    with pytest.raises(Refusal, match="/proc cannot be written"):
        make_folder("/proc")
