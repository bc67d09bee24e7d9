"""Files of every released format version go on opening, whole. Add to stored/, and never rewrite it."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mtviewer import api
from mtviewer.cli import main
from mtviewer.gui.shell.registry import WORKSPACES
from mtviewer.studies.project import Project, read_project, restore, save_project

STORED, INPUTS = Path(__file__).parent / "stored", Path(__file__).parent / "inputs"


def test_a_shape_model_gives_what_its_cohort_gives():
    cohorts = INPUTS / "meshes" / "clean", INPUTS / "meshes" / "clean"
    stored, fresh = (
        api.compare_shapes(source, *cohorts, modes=2) for source in (STORED / "shape-model-1.npz", cohorts[0])
    )
    for key, errors in fresh.errors.items():
        assert stored.errors[key].mean("msge") == pytest.approx(errors.mean("msge"), rel=1e-3, abs=1e-9)


def test_a_descriptor_model_still_classifies(tmp_path):
    words = "--source", STORED / "descriptor-model-1.npz", "--target", INPUTS / "spd" / "npz" / "covs.npz"
    main(["descriptors", *map(str, words), "--out", str(tmp_path), "--no-figures"])
    assert json.loads((tmp_path / "summary.json").read_text())["methods"]["transported"]["accuracy"] == 1


def test_a_compressed_clip_decodes_to_its_frames(tmp_path):
    main(["decompress", str(STORED / "compressed-clip-1.npz"), str(tmp_path / "frames")])
    decoded, original = (
        np.array([Image.open(file).convert("L") for file in sorted(folder.glob("*.png"))], dtype=float)
        for folder in (tmp_path / "frames", INPUTS / "frames" / "clean")
    )
    assert np.abs(decoded - original).mean() < original.std() / 5


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    return whole == part


@pytest.mark.parametrize("file", sorted(STORED.glob("*.mtv")), ids=lambda file: file.name)
def test_a_project_loses_no_setting(file, tmp_path, qapp):
    project = read_project(file)
    kind = type(next(entry for entry in WORKSPACES if entry.key == project.workspace).load()().defaults)
    # Read as if it lay beside the copy, so that the relative paths are the same.
    copy = tmp_path / file.name
    save_project(Project(project.workspace, project.view, restore(project.settings, kind, copy)), copy)
    assert holds(read_project(copy).settings, project.settings)
