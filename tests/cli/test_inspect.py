import subprocess
import sys

import numpy as np
import pytest

from mtviewer.cli import main
from mtviewer.files.archive import write_archive
from tests.files.samples import INPUTS

MESHES, COVARIATES = INPUTS / "meshes", INPUTS / "covariates"


@pytest.fixture
def inspect(capsys):
    """Gives the exit status, and what was printed on standard output, or on standard error if refused."""

    def inspect(*arguments):
        try:
            main(["inspect", *map(str, arguments)])
        except SystemExit as stop:
            return stop.code, capsys.readouterr().err
        return 0, capsys.readouterr().out

    return inspect


def test_a_cohort_is_described_mended_and_saved(inspect, tmp_path):
    options = ["--mirror", "s3", "--exclude", "s1", "--exclude", "s5.ply", "--save", tmp_path / "all.npz"]
    status, report = inspect(MESHES / "bad_mirrored", "--covariates", COVARIATES / "clean.csv", *options)
    assert status == 0 and "3 subjects with 68 vertices and 132 triangles" in report
    with np.load(tmp_path / "all.npz") as saved, np.load(MESHES / "stacked_npz/cohort.npz") as clean:
        np.testing.assert_allclose(saved["vertices"], clean["vertices"][1:4], atol=1e-6)
        np.testing.assert_array_equal(saved["faces"], clean["faces"])
        assert (saved["names"].tolist(), saved["age"].tolist()) == (["s2", "s3", "s4"], [31, 44.25, 58])


@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("meshes/bad_nan", "s3.ply"),
        ("meshes/bad_truncated_ply/s3.ply", "s3.ply"),
        ("covariates/bad_duplicate_id.csv", "s3"),
        ("meshes/nowhere", "nowhere does not exist"),
        ("README.md", "README.md"),
    ],
)
def test_a_refusal_names_the_file_and_saves_nothing(path, named, inspect, tmp_path):
    status, message = inspect(INPUTS / path, "--save", tmp_path / "all.npz")
    assert status == 2 and named in message
    assert not list(tmp_path.iterdir())


def test_the_input_is_never_overwritten(inspect, tmp_path):
    inspect(MESHES / "clean", "--save", tmp_path / "all.npz")
    status, message = inspect(tmp_path / "all.npz", "--exclude", "s1", "--save", tmp_path / "all.npz")
    assert status == 2 and "would overwrite" in message


def test_labels_that_are_being_read_are_not_overwritten(inspect, tmp_path):
    np.savez(labels := tmp_path / "labels.npz", labels=[0, 1] * 6, ages=np.arange(12))
    status, message = inspect(INPUTS / "spd/clean/covs.npy", "--covariates", labels, "--save", labels)
    assert status == 2 and "would overwrite" in message


def test_a_mend_that_cannot_be_made_is_not_passed_over(inspect, tmp_path):
    status, message = inspect(INPUTS / "spd/clean/covs.npy", "--exclude", "3", "--save", tmp_path / "all.npz")
    assert status == 2 and "covs.npy is not a cohort" in message


def test_a_table_alone(inspect):
    status, report = inspect(COVARIATES / "missing_value.csv")
    assert status == 0 and "age: 23.5 to 67.5, mean 45; 1 missing" in report


def test_an_archive(inspect, tmp_path):
    write_archive(tmp_path / "model.npz", "shape model", 1, {"modes": 2}, {"vertices": np.eye(3)})
    status, report = inspect(tmp_path / "model.npz")
    assert status == 0 and "shape model file" in report and "modes: 2" in report


def test_nothing_heavy_is_loaded():
    program = (
        "import sys\nfrom mtviewer.cli import main\nfor path in sys.argv[1:]: main(['inspect', path])\n"
        "assert not {'numba', 'scipy', 'vtkmodules', 'PySide6', 'sklearn', 'matplotlib'} & set(sys.modules)"
    )
    paths = [MESHES / "mixed_formats", COVARIATES / "clean.csv"]
    result = subprocess.run([sys.executable, "-c", program, *paths], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
