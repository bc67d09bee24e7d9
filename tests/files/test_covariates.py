import numpy as np
import pytest

from mtviewer.errors import Refusal
from mtviewer.files.covariates import join_covariates
from mtviewer.files.tables import read_table
from tests.files.samples import WORKBOOKS


@pytest.fixture
def join(tmp_path):
    def join(text, *names):
        (tmp_path / "people.csv").write_text(text, encoding="utf-8")
        return join_covariates(read_table(tmp_path / "people.csv"), names)

    return join


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("S1", "s1"),
        ("C:\\scans\\S1.PLY", "s1"),
        ("cat", "cat.webp"),
        ("7", "007"),
        ("7.0", "007"),
        ("v1.2", "v1.2"),
        ("é", "e\u0301"),
    ],
)
def test_spellings_of_an_id(written, name, join):
    assert join(f"age,id\n20,other\n30,{written}\n", name, "other").covariates["age"].tolist() == [30, 20]


def test_an_exact_id_is_not_taken_for_a_similar_one(join):
    joined = join("id,age\n7,1\n007,2\na,3\nA,4\n", "007", "A", "a")
    assert joined.covariates["age"].tolist() == [2, 4, 3]
    assert joined.notes == ("people.csv: No subject for 7.",)


def test_a_row_counter_is_not_taken_for_the_ids(join):
    assert join(",id,age\n1,2,20\n2,9,90\n3,1,10\n", "1", "2", "3").covariates["age"][:2].tolist() == [10, 20]


def test_what_did_not_match_is_listed(join):
    joined = join("id,age,group\na,1,x\nz,unknown,y\n", "a", "b")
    np.testing.assert_array_equal(joined.covariates["age"], [1, np.nan])
    assert joined.covariates["group"].tolist() == ["x", ""]
    assert joined.notes == ("people.csv: No row for b.", "people.csv: No subject for z.")


def test_a_word_among_numbers_is_pointed_out(join):
    (note,) = join("id,age\na,1\nb,about 2\nc,3\n", "a", "b", "c").notes
    assert "'about 2' on line 3" in note


def test_a_repeated_row_is_harmless_unless_it_differs(join):
    assert join("id,age\na,1\na,1.0\n", "a").covariates["age"].tolist() == [1]
    with pytest.raises(Refusal, match=r"a \(lines 2 and 3\)"):
        join("id,age\na,1\nA.ply,2\n", "a")


def test_no_match_shows_both_sides(join):
    with pytest.raises(Refusal, match=r"named femur_1.*'id' holds p1"):
        join("id,age\np1,1\n", "femur_1")


def test_no_match_says_which_sheet_was_read():
    with pytest.raises(Refusal, match=r"only 'people' was read.*name it 'data'"):
        join_covariates(read_table(WORKBOOKS / "people.ods"), ["femur_1"])
