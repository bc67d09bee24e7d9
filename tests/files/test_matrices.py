"""Matrix files, their labels, and folders of pictures."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from mtviewer.descriptors.regions import Regions
from mtviewer.errors import Refusal
from mtviewer.files.images import read_image_folder
from mtviewer.files.labels import LabelChoice
from mtviewer.files.matrices import NotMatrices, read_matrices, write_matrices
from tests.files.samples import INPUTS, cases

CLEAN = np.load(INPUTS / "spd/clean/covs.npy")
LABELS = ["rest", "task"] * 6


@pytest.mark.parametrize("case", cases("spd"))
def test_spd_case(case):
    path, expected = INPUTS / case["path"], case["expected"]
    if expected == "refuse":
        with pytest.raises(Refusal, match=r"matrix 7 \(" if case["names"] == "7" else case["names"]):
            read_matrices(path)
        return
    samples = read_matrices(path)
    assert samples.labels.tolist() == LABELS[: len(samples)]
    if "36" in path.parent.name:
        assert samples.matrices.shape == (6, 8, 8)
    else:
        scale = 1e-12 if expected == "same-up-to-scale" else 1
        assert_allclose(samples.matrices / scale, CLEAN[:4] if expected == "loads" else CLEAN, atol=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(LABELS),
        "Condition\r\n" + "\r\n".join(LABELS),
        "My study\n\nLABEL\n" + "\n".join(LABELS) + "\n\n",
        "Trial;Class\n" + "\n".join(f"{row + 1};{LABELS[row]}" for row in reversed(range(12))),
        "task,rest\n" + "0,1\n1,0\n" * 6,
        ",label_rest,label_task,label_idle\n"
        + "\n".join(f"{row},{row % 2 == 0},{row % 2 == 1},False" for row in range(12)),
        "trial;rest;task\n" + "\n".join(f"{row + 1};{1 - row % 2};{row % 2}" for row in reversed(range(12))),
        "label,even,odd\n" + "rest,1,0\ntask,0,1\n" * 6,
        ",label\n" + "\n".join(f"{row},{label}" for row, label in enumerate(LABELS)),
    ],
)
def test_label_tables_as_people_save_them(tmp_path, text):
    np.save(tmp_path / "covs.npy", CLEAN)
    (tmp_path / "Labels.CSV").write_text(text)
    assert read_matrices(tmp_path / "covs.npy").labels.tolist() == LABELS


@pytest.mark.parametrize("name", ["labels.npy", "labels.txt", "columns.npy"])
def test_one_hot_classes_without_names_count_from_0(tmp_path, name):
    flags, file = np.eye(3)[[2, 0, 1] * 4], tmp_path / name
    save = np.savetxt if name.endswith(".txt") else np.save
    np.save(tmp_path / "covs.npy", CLEAN)
    save(file, flags.T if name == "columns.npy" else flags)
    assert read_matrices(tmp_path / "covs.npy", LabelChoice(file)).labels.tolist() == ["2", "0", "1"] * 4
    flags[5] = 1
    save(file, flags)
    with pytest.raises(Refusal, match=name):
        read_matrices(tmp_path / "covs.npy", LabelChoice(file))


def test_a_single_column_with_a_gap_or_with_ids_alone(tmp_path):
    np.save(tmp_path / "covs.npy", CLEAN)
    (tmp_path / "labels.csv").write_text("\n".join([*LABELS[:11], "NA"]))
    assert read_matrices(tmp_path / "covs.npy").labels.tolist() == [*LABELS[:11], ""]
    (tmp_path / "labels.csv").write_text("\n".join(["trial", *map(str, range(12))]))
    with pytest.raises(Refusal, match="only the ids"):
        read_matrices(tmp_path / "covs.npy")


def test_labels_are_joined_by_id_and_strays_are_listed(tmp_path):
    np.savez(tmp_path / "a.npz", covs=CLEAN[:3], names=["x", "y", "z"])
    (tmp_path / "table.csv").write_text("id,age,group\nz,30,2.0\nw,31,1\nx,32,1\n")
    samples = read_matrices(tmp_path / "a.npz", LabelChoice(tmp_path / "table.csv", "Group"))
    assert samples.labels.tolist() == ["1", "", "2"]
    assert samples.notes == ("table.csv: No row for y.", "table.csv: No subject for w.")
    with pytest.raises(Refusal, match="--label-column"):
        read_matrices(tmp_path / "a.npz", LabelChoice(tmp_path / "table.csv"))


def test_it_asks_only_when_several_readings_are_definite(tmp_path):
    np.savez(tmp_path / "two.npz", train=CLEAN, test=2 * CLEAN, noise=-CLEAN)
    with pytest.raises(Refusal, match="train, test"):
        read_matrices(tmp_path / "two.npz")
    assert_allclose(read_matrices(tmp_path / "two.npz", variable="test").matrices, 2 * CLEAN)
    np.savetxt(tmp_path / "both.csv", [[9, 1, 2, 3, 1, 9], [8, 1, 2, 3, 1, 9]], delimiter=",")
    with pytest.raises(Refusal, match=r"--layout rows.*--layout columns"):
        read_matrices(tmp_path / "both.csv")
    assert read_matrices(tmp_path / "both.csv", layout="columns").matrices[0, 1, 1] == 2


def test_a_bad_cell_is_named_and_another_table_is_not_matrices(tmp_path):
    text = (INPUTS / "spd/csv_upper/covs.csv").read_text().splitlines()
    text[4] = "oops," + text[4].partition(",")[2]
    (tmp_path / "bad.csv").write_text("\n".join(text))
    with pytest.raises(Refusal, match="'oops' on line 5"):
        read_matrices(tmp_path / "bad.csv")
    (tmp_path / "people.csv").write_text("age,height,bmi\n30,170,22\n40,180,25\n")
    with pytest.raises(NotMatrices):
        read_matrices(tmp_path / "people.csv")


def test_epochs_become_covariances(tmp_path):
    epochs = np.random.default_rng(0).normal(size=(12, 3, 50))
    np.save(tmp_path / "python.npy", epochs)
    np.save(tmp_path / "eeglab.npy", np.moveaxis(epochs, 0, -1))
    expected = [np.cov(epoch) for epoch in epochs]
    assert_allclose(read_matrices(tmp_path / "python.npy").matrices, expected)
    with pytest.raises(Refusal, match="epochs-last"):
        read_matrices(tmp_path / "eeglab.npy")
    assert_allclose(read_matrices(tmp_path / "eeglab.npy", layout="epochs-last").matrices, expected)


def test_matrices_past_the_limit_are_refused(tmp_path):
    np.save(tmp_path / "wide.npy", np.zeros((2, 257, 257), np.float32))
    with pytest.raises(Refusal, match="limit is 256"):
        read_matrices(tmp_path / "wide.npy")


def test_a_folder_is_labelled_by_sub_folders_or_a_table_and_can_be_saved(tmp_path):
    rng, folder = np.random.default_rng(0), tmp_path / "pictures"
    names = ["cat/1.png", "cat/2.PNG", "cat/10.png", "dog/1.png"]
    pictures = [rng.integers(0, 256, (20 + row, 24), np.uint8) for row in range(4)]
    for name, picture in zip(names, pictures, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture.astype(np.uint16) * 257 if "10" in name else picture).save(folder / name)
    samples = read_image_folder(folder)
    assert (samples.names.tolist(), samples.labels.tolist()) == (names, ["cat", "cat", "cat", "dog"])
    assert_allclose(samples.matrices, [Regions().describe(p / 255) for p in pictures], atol=1e-5)

    (folder / "labels.csv").write_text("File,Label\ndog\\1.png,4\ncat/1.png,1\n2.PNG,2\n10,3\n")
    samples = read_image_folder(folder)
    assert samples.labels.tolist() == ["1", "2", "3", "4"]
    write_matrices(tmp_path / "saved.npz", samples)
    again = read_matrices(tmp_path / "saved.npz")
    assert_array_equal(again.matrices, samples.matrices)
    assert (again.names.tolist(), again.labels.tolist()) == (names, ["1", "2", "3", "4"])

    (folder / names[1]).write_bytes((folder / names[1]).read_bytes()[:90])
    with pytest.raises(Refusal, match=r"2\.PNG"):
        read_image_folder(folder)


def test_labels_under_another_name_are_pointed_out_and_not_guessed(tmp_path):
    np.savez(path := tmp_path / "session.npz", covs=CLEAN, Ytrain=LABELS, rate=256)
    samples = read_matrices(path)
    assert set(samples.labels) == {""}
    assert "in Ytrain." in samples.notes[0]
    named = read_matrices(path, LabelChoice(column="ytrain"))
    assert (named.labels.tolist(), named.notes) == (LABELS, ())
