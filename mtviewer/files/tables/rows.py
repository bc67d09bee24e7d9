"""From a text file or a workbook to rows of text cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from mtviewer.errors import Refusal
from mtviewer.files.folders import file_size, read_bytes
from mtviewer.files.limits import MOST_SHEET_CELLS, MOST_TABLE_BYTES, require_at_most, require_memory
from mtviewer.files.tables.cells import is_number
from mtviewer.files.tables.sheet_sizes import largest_sheet

_WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods"})
TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".tab", ".dat"}) | _WORKBOOK_SUFFIXES

_SAMPLE_LINES = 60
_GROWTH = 12  # bytes of Python strings for each byte of the file
_CELL_BYTES = 64  # also for an empty cell of a sheet


class Rows(NamedTuple):
    """Empty rows are kept, so that a row's place gives its line."""

    cells: list[list[str]]
    separator: str = ""
    notes: tuple[str, ...] = ()


def read_rows(path: Path) -> Rows:
    require_at_most(file_size(path), MOST_TABLE_BYTES, "bytes", path)
    data = read_bytes(path, _GROWTH)
    return _workbook_rows(path, data) if path.suffix.lower() in _WORKBOOK_SUFFIXES else _text_rows(path, data)


def _text_rows(path: Path, data: bytes) -> Rows:
    from bs4 import UnicodeDammit

    # In this order, after any byte order mark. Guessing from letter statistics misreads short tables.
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup
    if text is None or decoded.contains_replacement_characters or "\0" in text.strip("\0\r\n"):
        raise Refusal(f"{path} is not a text table in a known encoding. Save it as CSV UTF-8, or as .xlsx.")
    lines = io.StringIO(text, newline=None).readlines()
    separator = ""
    for index in {0, len(lines) - 1} if lines else ():
        if declared := re.fullmatch(r'"?sep=([^"\n])"?\n', lines[index], re.IGNORECASE):
            separator = declared[1]
        if declared or lines[index].startswith("```"):
            lines[index] = "\n"
    try:
        separator = separator or _separator(lines)
        rows = list(_split(lines, separator))
    except csv.Error as error:
        raise Refusal(f"{path} cannot be read as a table: {error}. Look for an unclosed quote.") from error
    if len(rows) < len(lines) and sum(line.count('"') for line in lines) % 2:
        first = next(number for number, line in enumerate(lines, 1) if line.count('"') % 2)
        raise Refusal(f"{path}: a quote on line {first} is never closed.")
    return Rows(rows, separator)


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str]) -> str:
    """The separator that cuts most lines into the same number of cells."""
    sample = list(islice((line for line in lines if line.strip() and line[0] != "#"), _SAMPLE_LINES))
    last = sample[-1].split() if sample else []
    if len(last) > 1 and "\t" not in sample[-1].strip() and all(map(is_number, last)):
        return " "

    def agreement(separator: str) -> int:
        widths = Counter(len(row) for row in _split(sample, separator))
        return max((count for width, count in widths.items() if width > 1), default=0)

    best = max("\t;|,", key=agreement)  # the comma comes last, since it may be the decimal mark
    short_header = bool(sample) and sample[-1].startswith('"')  # R names its rows, but not their column
    if 2 * agreement(best) <= len(sample) and agreement(" ") + short_header >= len(sample) > 1:
        # Spaces also occur inside labels, so they separate only a header and rows with numbers.
        first, *rest = _split(sample, " ")
        if not any(map(is_number, first)) and any(map(is_number, rest[-1])):
            return " "
    return best if agreement(best) else ","


def _workbook_rows(path: Path, data: bytes) -> Rows:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    try:
        _require_room(largest_sheet(data), path)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        order = sorted(workbook.sheets_metadata, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
        sheets = [workbook.get_sheet_by_name(sheet.name, load_merged_cells=False) for sheet in order]
        filled = [sheet for sheet in sheets if sheet.height]
        if not filled:
            return Rows([])
        # ShapeWorks keeps the subjects in the sheet "data".
        sheet = next((sheet for sheet in filled if sheet.name.lower() == "data"), filled[0])
        last_row, last_column = sheet.end or (0, 0)
        _require_room((last_row + 1) * (last_column + 1), path)  # some writers leave addresses out
        cells = [[_cell_text(value) for value in row] for row in sheet.to_python(skip_empty_area=False)]
    except KeyboardInterrupt, SystemExit, MemoryError, Refusal:
        raise
    except BaseException as error:  # a panic in the library is not an Exception
        raise Refusal(f"{path} is cut off, damaged or locked with a password. Save it again.") from error
    note = f"Of {len(filled)} sheets, only '{sheet.name}' was read. To read another, name it 'data'."
    return Rows(cells, notes=(note,) if len(filled) > 1 else ())


def _require_room(cells: int, path: Path) -> None:
    if cells > MOST_SHEET_CELLS:
        raise Refusal(
            f"{path} has a sheet that spans more cells than the limit of {MOST_SHEET_CELLS:,}. "
            "Look for a stray cell far from the table, or save it as CSV."
        )
    require_memory(_CELL_BYTES * cells, f"Reading {path}")


def _cell_text(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    text = repr(value).removesuffix(".0")
    # A fourth decimal keeps a stored 1.234 from looking like a thousand.
    return text + "0" if re.fullmatch(r"-?\d+\.\d{3}", text) else text
