"""A table that has been read, and its columns as text or as numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import fastnumbers
import numpy as np

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.files.tables.cells import is_missing, is_word, mostly_numbers, readings
from mtviewer.lazy import lazy
from mtviewer.shapes.wording import clean, folded

_SAMPLE_ROWS = 50
_CODE = re.compile(r"0\d+|\d{16,}")  # would not survive as a number
_LIKE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` (rows, columns) holds strings, and `lines` each row's line in the file.

    `header` is "" for a column without a name. `notes` say what was skipped.
    """

    path: Path
    header: tuple[str, ...]
    cells: Array
    lines: Array
    separator: str
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def has_header(self) -> bool:
        return any(self.header)

    @lazy
    def names(self) -> tuple[str, ...]:
        """A different name for each column."""
        names: dict[str, None] = {}
        for number, name in enumerate(self.header, 1):
            name = " ".join(name.split()) or f"column {number}"
            names[f"{name} (column {number})" if name in names else name] = None
        return tuple(names)

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that is there, in any letter case."""
        own = [folded(name) for name in self.names]
        return next((own.index(folded(name)) for name in names if folded(name) in own), None)

    def take(self, rows: Sequence[int]) -> Table:
        return replace(self, cells=self.cells[list(rows)], lines=self.lines[list(rows)])

    def text(self, column: int) -> Array:
        """The column as it was typed, with "" where a value is missing."""
        cells = self.cells[:, column]
        meaning = {cell: "" if is_missing(cell) else clean(cell) for cell in set(cells)}
        return np.array([meaning[cell] for cell in cells], dtype=str)

    def values(self, column: int) -> Array:
        """Floats, with NaN where missing, if every cell is a number. Text if not, or for codes like 007."""
        cells = set(self.cells[:, column])
        if any(is_word(cell) or _CODE.fullmatch(cell.strip()) for cell in cells):
            return self.text(column)
        return self.numbers([column], missing=True)[:, 0]

    def stray_word(self, column: int) -> str | None:
        """A note on the first cell that keeps a column of numbers from being read as numbers."""
        cells = self.cells[:, column]
        row = next((row for row, cell in enumerate(cells) if is_word(cell)), None)
        if row is None or column not in self.numeric_columns:
            return None
        return f"{self._place(row, column)} is not a number, so the column is read as text."

    @lazy
    def numeric_columns(self) -> list[int]:
        """The columns that hold mostly numbers, but for the row counter that pandas and R add."""
        sample = self.cells[:: -(-len(self) // _SAMPLE_ROWS)]
        columns = [column for column in range(len(self.header)) if mostly_numbers(list(sample[:, column]))]
        if self.has_header and not self.header[0] and columns[:1] == [0] and self.cells[0, 0] in ("0", "1"):
            first = int(self.cells[0, 0])
            if all(cell == str(number) for number, cell in enumerate(self.cells[:, 0], first)):
                return columns[1:]
        return columns

    def numbers(self, columns: Sequence[int] | None = None, missing: bool = False) -> Array:
        """These columns, or the numeric ones, as float64. Empty cells are refused unless `missing`."""
        columns = list(self.numeric_columns if columns is None else columns)
        numbers = np.empty((len(self), len(columns)))
        step = max(1, 20_000 // max(len(columns), 1))
        for start in range(0, len(self), step):
            block = numbers[start : start + step]
            if not self._read_plain(self.cells[start : start + step, columns], block):
                for row in range(len(block)):
                    block[row] = [self._number(start + row, column, missing) for column in columns]
        return numbers

    def _read_plain(self, cells: Array, out: Array) -> bool:
        """The quick way, for finite numbers that all have the table's decimal mark."""
        text = "\0".join(cells.ravel().tolist())
        mark = self._decimal_mark if "," in text or "." in text else "."
        if ("." if mark == "," else ",") in text:
            return False
        try:
            out[:] = fastnumbers.try_array(text.replace(",", ".").split("\0")).reshape(out.shape)
        except ValueError:
            return False
        return bool(np.isfinite(out).all())

    def _number(self, row: int, column: int, missing: bool) -> float:
        cell = self.cells[row, column]
        if missing and is_missing(cell):
            return np.nan
        with_point, with_comma = readings(cell)
        if with_point is not None and with_comma is not None and with_point != with_comma:
            # 1,234 and 1.234 are taken as decimals where that is the table's mark, and never as thousands.
            if (self._decimal_mark or ".") not in cell:
                raise Refusal(
                    f"{self.path}: {self._place(row, column)} could mean {with_point:g} or {with_comma:g}. "
                    "Save the table with one decimal mark and no thousands separators."
                )
            return with_comma if "," in cell else with_point
        number = with_comma if with_point is None else with_point
        if number is None or not np.isfinite(number):
            raise Refusal(f"{self.path}: {self._place(row, column)} is not a number. Correct or remove it.")
        return number

    @lazy
    def _decimal_mark(self) -> str:
        """The mark of the first number that can be read in one way only, or "" if none can."""
        for cell in self.cells.flat:
            if "," in cell or "." in cell:
                with_point, with_comma = readings(cell)
                if (with_point is None) != (with_comma is None):
                    return "," if with_point is None else "."
        commas = any(_LIKE_THOUSANDS.fullmatch(cell.strip()) for cell in self.cells.flat)
        return "," if commas and self.separator == ";" else ""

    def _place(self, row: int, column: int) -> str:
        cell = clean(self.cells[row, column])
        shown = f"'{cell[:40]}'" if cell else "the empty cell"
        return f"{shown} on line {self.lines[row]} ({self.names[column]})"
