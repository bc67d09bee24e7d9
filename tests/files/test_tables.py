import csv
import io
from contextlib import suppress

import numpy as np
import openpyxl
import pytest

from mtviewer.errors import Refusal
from mtviewer.files.tables import read_table, write_table
from mtviewer.files.tables.sheet_sizes import largest_sheet
from tests.files.samples import WORKBOOKS

pytestmark = pytest.mark.filterwarnings("error")

BODY = "007,23.5,Köln\n008,-1.25,New York\n010,1500,Köln\n"
CLEAN = "id,age,site\n" + BODY
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def table(tmp_path):
    def table(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name)

    return table


def columns(table):
    return {name.lower(): table.values(column).tolist() for column, name in enumerate(table.names)}


EXPECTED = {"id": ["007", "008", "010"], "age": [23.5, -1.25, 1500], "site": ["Köln", "New York", "Köln"]}
SAVED = {
    "clean": CLEAN,
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32", "cp1252")},
    "decomposed accents": CLEAN.replace("ö", "o\u0308"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "    ").replace("New York", '"New York"'),
    "european": EUROPEAN,
    "european thousands": EUROPEAN.replace("1500", "1.500,0"),
    "quoted commas": CLEAN.replace("23.5", '"23,5"').replace("-1.25", '"-1,25"'),
    "thousands": CLEAN.replace("1500", '"1,500.00"'),
    "typeset": CLEAN.replace("-", "−").replace("1500", "1\u202f500"),
    "sep line": "sep=;\n" + EUROPEAN,
    "title": "Knee study, 2020\n\n" + CLEAN,
    "padded title": "Knee study,,\n,,\n" + CLEAN,
    "export details": "Exported by,Tool\nRows,3\n\n" + CLEAN,
    "comments": "# made by a script\n" + CLEAN + "# end\n",
    "group row": "Subject,Measures,Measures\n" + CLEAN,
    "units row": "id,age,site\n,years,\n" + BODY,
    "no units": "id,age,site\n,-,\n" + BODY,
    "total": CLEAN + "Total,1522.25,\n",
    "header again": CLEAN.replace("010", "\nid,age,site\n010"),
    "empty rows and columns": "\n" + "".join(f",{line},\n,,,,\n" for line in CLEAN.splitlines()),
    "capitals and spaces": "ID , Age , SITE \n" + BODY.replace(",", " , "),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_same_however_it_was_saved(way, table):
    assert columns(table(SAVED[way])) == EXPECTED


def workbook():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in [["Knee study"], [], [None, "id", "age", "site"]]:
        book.active.append(row)
    for row in zip(*EXPECTED.values(), strict=True):
        book.active.append([None, *row])
    book.create_sheet("notes").append(["other"])
    book.save(stream)
    return stream.getvalue()


def test_workbook(table):
    read = table(workbook(), "table.XLSX")
    assert columns(read) == EXPECTED
    assert read.lines.tolist() == [4, 5, 6]
    assert "only 'Sheet' was read" in read.notes[0]


@pytest.mark.parametrize("name", ["people.xls", "people.ods", "people.xlsx"])
def test_a_spreadsheet_program_s_own_files(name, table):
    """A hidden and an empty sheet come first. The table has a merged title, a formula and an error."""
    read = read_table(WORKBOOKS / name)
    found = columns(read)
    np.testing.assert_array_equal(found.pop("mass"), [1.234, np.nan, 1.234])
    assert found.pop("pain") == ([1, 0, 0] if name == "people.ods" else ["True", "False", "False"])
    assert found == EXPECTED | {"seen": ["2020-03-04", "2021-12-31", ""]}
    assert read.lines.tolist() == [4, 5, 6]
    with pytest.raises(Refusal, match=f"{name} is cut off"):
        table((WORKBOOKS / name).read_bytes()[:3000], name)


def test_a_sheet_is_measured_to_its_last_value(table):
    assert largest_sheet((WORKBOOKS / "people.ods").read_bytes()) == 6 * 7
    assert largest_sheet((WORKBOOKS / "people.xlsx").read_bytes()) == 6 * 7
    assert largest_sheet((WORKBOOKS / "stray.ods").read_bytes()) == 1_000_000 * 78
    book, stream = openpyxl.load_workbook(io.BytesIO(workbook())), io.BytesIO()
    book.active["XFD1000000"].number_format = "0.00"
    book.save(stream)
    assert columns(table(stream.getvalue(), "formatted.xlsx")) == EXPECTED


@pytest.mark.parametrize("cell", ["", "NA", "n/a", "NaN", "#N/A", "#DIV/0!", "null", "."])
def test_missing_values(cell, table):
    read = table(CLEAN.replace("23.5", cell))
    np.testing.assert_array_equal(read.values(1), [np.nan, -1.25, 1500])
    with pytest.raises(Refusal, match=r"table.csv: .* on line 2 \(age\)"):
        read.numbers([1])


@pytest.mark.parametrize(
    ("text", "names", "first"),
    [
        ("label\nrest\ntask\n", ("label",), ["rest"]),
        ("emotion\nsad\nsad\nglad\nglad\n", ("emotion",), ["sad"]),
        ("left hand\nright hand\nleft hand\n", ("column 1",), ["left hand"]),
        ("class 1\nclass 2\nclass 1\n", ("column 1",), ["class 1"]),
        ("target\nnontarget\nnontarget\ntarget\n", ("column 1",), ["target"]),
        ("1\n2\n1\n", ("column 1",), ["1"]),
        ("Labels of day one\nlabel\n1\n2\n1\n", ("label",), ["1"]),
        ("a.ply\nb.ply\nc.ply\n", ("column 1",), ["a.ply"]),
        ("s1,patient\ns2,control\ns3,control\n", ("column 1", "column 2"), ["s1", "patient"]),
        ("code,diagnosis\ns1,patient\ns2,control\n", ("code", "diagnosis"), ["s1", "patient"]),
        ("Study\n\nid,group\ns1,a\ns2,b\n", ("id", "group"), ["s1", "a"]),
        ("rest,1.5,2\ntask,2.5,3\n", ("column 1", "column 2", "column 3"), ["rest", "1.5", "2"]),
        ("id,2019,2020\ns1,1.5,2\ns2,2,3\n", ("id", "2019", "2020"), ["s1", "1.5", "2"]),
        ("0,1\n0.6,0.8\n1,0\n", ("column 1", "column 2"), ["0", "1"]),
        (",id,group\n0,s1,a\n1,s2,b\n", ("column 1", "id", "group"), ["0", "s1", "a"]),
        ("x,x\n1,2\n", ("x", "x (column 2)"), ["1", "2"]),
    ],
)
def test_header_or_not(text, names, first, table):
    read = table(text)
    assert (read.names, read.cells[0].tolist()) == (names, first)


@pytest.mark.parametrize(
    "text",
    [
        "0.5,1.125\n-2,3e-12\n",
        "0,5;1,125\n-2;3e-12\n",
        "0,5 1,125\n-2 3e-12\n",
        "  0.5   1.125\n -2.0   3e-12  \n",
        "# x y\n0.5 1.125\n-2 3e-12\n",
        "# x,y\n0.5,1.125\n-2,3e-12\n",
        "0,1\n0.5,1.125\n-2.0,3e-12\n",
        ",0,1\n0,0.5,1.125\n1,-2,3e-12\n",
        '"x" "y"\n"1" 0.5 1.125\n"2" -2 3e-12\n',
        "Points\n\n0.5,1.125\n-2,3e-12\n",
        "label,x,y\nrest,0.5,1.125\ntask,-2,3e-12\n",
    ],
)
def test_numbers_from_numpy_pandas_and_r(text, table):
    assert table(text).numbers().tolist() == [[0.5, 1.125], [-2, 3e-12]]


@pytest.mark.parametrize(
    "text",
    [
        "id,grade,mass\n1,good,2\n2,poor,3\n3,poor,4\n4,average,5\n",
        "grade,mass\naverage,2\npoor,3\ngood,4\naverage,5\n",
        "label\nNA\n1\n2\n1\n",
        "id,mass\na,1\nb,2\n\nc,unknown\nd,4\n",
        "id,mass,age\na,,\nb,NA,1\nc,3,2\nd,4,3\n",
    ],
)
def test_data_is_not_taken_for_a_title_or_a_total(text, table):
    assert len(table(text)) == 4


def test_a_long_table_is_exact_and_a_late_fault_is_found(table):
    numbers = np.random.default_rng(0).normal(size=(12_000, 3))
    text = "".join(f"{a!r},{b!r},{c!r}\n" for a, b, c in numbers.tolist())
    np.testing.assert_array_equal(table(text).numbers(), numbers)
    with pytest.raises(Refusal, match="'1_0' on line 12001"):
        table(text + "1,1_0,3\n").numbers()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('id,mass\na,"1,250"\nb,"2,500"\n', "'1,250' on line 2 .* could mean 1250 or 1.25"),
        ("id;mass\na;1.250\nb;2,5\n", "'1.250' on line 2 .* could mean"),
        ("id,age,site\na,23,5,x\nb,24,5,y\n", "line 2 has 4 cells"),
        ('id,age\na,"23\nb,24\nc,25\n', "quote on line 2"),
        ("id,age\n", "no rows"),
        ("\n,,\n", "no rows"),
        ("", "empty"),
        (CLEAN.encode("utf-16-le"), "encoding"),
    ],
)
def test_ambiguity_gets_a_message(text, cause, table):
    with pytest.raises(Refusal, match=f"table.csv.*{cause}"):
        columns(table(text))


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
def test_damage_is_refused_or_read(name, table):
    rng = np.random.default_rng(0)
    originals = [workbook()] if name == "table.xlsx" else [SAVED[way].encode() for way in list(SAVED)[5:]]
    read = 0
    for attempt in range(600):
        data = bytearray(originals[attempt % len(originals)])
        for place in rng.integers(len(data), size=rng.integers(1, 5)):
            data[place] = rng.choice([rng.integers(256), *b',;"\n\0 #'])
        with suppress(Refusal):
            read += bool(
                columns(table(bytes(data[: rng.choice([len(data), rng.integers(len(data))])]), name))
            )
    assert 0 < read < 600


def test_written_text_cannot_be_a_formula(tmp_path):
    rows = [
        ["=1+1", -1.5],
        ["@x", np.float32(0.1)],
        ["\t-2+3", np.nan],
        ['a,"b"\n', None],
        ["-3", np.int64(-4)],
    ]
    write_table(tmp_path / "out.csv", ["+name", "é"], rows)
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as stream:
        assert list(csv.reader(stream)) == [
            ["'+name", "é"],
            ["'=1+1", "-1.5"],
            ["'@x", "0.1"],
            ["'\t-2+3", ""],
            ['a,"b"\n', ""],
            ["-3", "-4"],
        ]
