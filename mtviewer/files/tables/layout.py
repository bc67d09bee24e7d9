"""Finds the header and the data among titles, units, totals and empty rows."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from mtviewer.errors import Refusal
from mtviewer.files.tables.cells import is_missing, is_number, is_word, mostly_numbers
from mtviewer.files.tables.rows import read_rows
from mtviewer.files.tables.table import Table
from mtviewer.shapes.wording import clean, folded, listed

Row = list[str]

_HEAD_ROWS = 60
_HEAD_COLUMNS = 64
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average", "median", "sd", "summe", "gesamt"}
_USUAL_NAME = re.compile(
    r"(.*[ _.])?(id|name|label|class|group|subject|file|filename|path|mesh|shape|condition|target|y)s?"
)


def read_table(path: str | Path) -> Table:
    """Read a text table or a workbook's first sheet, with or without a header."""
    path = Path(path)
    cells, separator, notes = read_rows(path)
    lines = [line for line, row in enumerate(cells, 1) if any(map(str.strip, row))]
    rows = [cells[line - 1] for line in lines]
    start, has_header = _first_row(rows, lines, separator) if rows else (0, False)
    header = [clean(cell) for cell in rows[start]] if has_header else []
    kept = _data_rows(rows, start + has_header, rows[start] if has_header else None)
    if not kept:
        raise Refusal(f"{path} has no rows of data.")
    if skipped := sorted(set(range(len(rows))) - set(kept) - {start}):
        places = listed([lines[row] for row in skipped], 12)
        notes += (f"Skipped as a title, units, a comment or a total: line {places}.",)
    if header and all(map(is_number, filter(None, header))):
        notes += (f"The numbers on line {lines[start]} were read as the names of the columns.",)
    rows, lines = [rows[row] for row in kept], [lines[row] for row in kept]

    if header and separator in (" ", "\t") and {len(row) for row in rows} == {len(header) + 1}:
        header = ["", *header] if any(row[-1].strip() for row in rows) else header  # R's row names
    width = len(header) or Counter(map(len, rows)).most_common(1)[0][0]
    for line, row in zip(lines, rows, strict=True):
        if len(row) != width:
            if any(map(str.strip, row[width:])):
                raise Refusal(
                    f"{path}: line {line} has {len(row)} cells, and the table has {width} columns. "
                    "Put quotes round any cell that holds the separator, such as a decimal comma."
                )
            row[:] = row[:width] + [""] * (width - len(row))
    grid = np.array(rows, dtype=object)
    header = header or [""] * width
    used = [column for column in range(width) if header[column] or any(map(str.strip, grid[:, column]))]
    grid = grid if len(used) == width else grid[:, used]
    return Table(path, tuple(header[column] for column in used), grid, np.array(lines), separator, notes)


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _is_comment(row: Row) -> bool:
    return row[0].startswith("# ") or (row[0].startswith("#") and _filled(row) == 1 and " " in row[0])


def _first_row(rows: list[Row], lines: list[int], separator: str) -> tuple[int, bool]:
    """The row at which the table starts, and whether that is a header."""
    comments = next((i for i, row in enumerate(rows) if not row[0].startswith("# ") and row[0] != "#"), 0)
    head = [row[:_HEAD_COLUMNS] for row in rows[comments : comments + _HEAD_ROWS]]
    width = max(map(len, head))
    head = [row + [""] * (width - len(row)) for row in head]
    after_gap = [i for i in range(1, len(head)) if lines[comments + i] > lines[comments + i - 1] + 1]
    body = head[len(head) // 2 :]
    numeric = [column for column in range(width) if mostly_numbers([row[column] for row in body])]
    start, has_header = _above_numbers(head, numeric, after_gap) if numeric else _above_text(head, after_gap)
    if comments and start == 0 and not has_header:
        # numpy.savetxt writes the header as a comment.
        first, *others = rows[comments - 1]
        names = others if separator == " " else [first[1:], *others]
        if len(names) == len(rows[comments]) > 1:
            rows[comments - 1] = names
            return comments - 1, True
    return comments + start, has_header


def _above_numbers(head: list[Row], numeric: list[int], after_gap: list[int]) -> tuple[int, bool]:
    """A header has words where the rows below it have numbers."""

    def words(row: Row) -> int:
        return sum(is_word(row[column]) for column in numeric)

    def numbers(row: Row) -> int:
        return sum(is_number(row[column]) for column in numeric)

    full = Counter(map(_filled, head[len(head) // 2 :])).most_common(1)[0][0]
    start = 0
    for row in after_gap:  # details of an export stand in a block of their own
        if words(head[row]) == len(numeric) and _filled(head[row]) >= full and _is_details(head, row):
            start = row
    data = next(
        (
            i
            for i in range(start, len(head))
            if _filled(head[i]) >= full and numbers(head[i]) > words(head[i])
        ),
        len(head),
    )
    names = [
        i for i in range(start, data) if words(head[i]) > numbers(head[i]) and 2 * _filled(head[i]) >= full
    ]
    names = [i for i in names if _filled(head[i]) > 1 or full == 1]
    if names:
        ordered = reversed(names) if full == 1 else names
        return max(ordered, key=lambda i: len({folded(cell) for cell in head[i]} - {""})), True
    above = head[data - 1]
    if numeric == [0] and start < data < len(head) and not above[0].strip() and _filled(above) >= full - 1:
        return data - 1, True  # the only numbers are the row counter of pandas or R, which has no name
    start = next((i for i in range(start, data) if numbers(head[i])), data if data < len(head) else start)
    return start, _is_numbered_header(head[start:], numeric)


def _is_details(head: list[Row], end: int) -> bool:
    """Whether the rows before `end` are titles or `name, value` pairs, and not a first part of the table."""
    pairs = all(_filled(row) <= 2 and row != head[end] for row in head[:end])
    with_numbers = sum(any(map(is_number, row)) for row in head[:end])
    return pairs and end <= 12 and (_filled(head[end]) > 2 or 2 * with_numbers <= end)


def _is_numbered_header(rows: list[Row], numeric: list[int]) -> bool:
    """Whether the first row is a header although it has numbers: `0,1,2` from pandas, or `id,2019,2020`."""
    first = [clean(cell) for cell in rows[0]]
    for column, name in enumerate(first):
        if _USUAL_NAME.fullmatch(name.casefold()) and len(name) > 1:
            return all(clean(row[column]) != name for row in rows[1:]) and name.casefold() != "target"
    counted = [first[column] for column in numeric if first[column]]
    if len(counted) < 2 or counted != [str(number) for number in range(len(counted))] or len(rows) < 2:
        return False
    # pandas gives every float a decimal mark, so bare whole numbers below suggest that this row is data.
    bare = [[clean(row[column]).lstrip("-").isdigit() for row in rows[1:]] for column in numeric]
    return not first[0] or (not all(map(all, bare)) and all(all(cells) or not any(cells) for cells in bare))


def _above_text(head: list[Row], after_gap: list[int]) -> tuple[int, bool]:
    """Without numbers, a header shows by its usual names, or by standing apart from repeated labels."""
    full = Counter(map(_filled, head[len(head) // 2 :])).most_common(1)[0][0]
    wide = [i for i, row in enumerate(head) if _filled(row) >= full]
    for row in [wide[0], *after_gap[:1]]:
        names = [
            (column, cell) for column, cell in enumerate(head[row]) if _USUAL_NAME.fullmatch(folded(cell))
        ]
        recurs = any(other[column] == cell for column, cell in names for other in head[row + 1 :])
        if names and not recurs and (row == wide[0] or _is_details(head, row)):
            return row, True
    start = next(i for i, row in enumerate(head) if _filled(row) >= min(full, 2))
    if full > 2 and _filled(head[start]) < full and head[start][0].strip():
        start = wide[0]
    columns = [Counter(map(clean, column)) for column in zip(*head[start:], strict=True)]
    if any(
        cell.strip() and column[clean(cell)] > 1 for cell, column in zip(head[start], columns, strict=True)
    ):
        return start, False
    if full > 1:
        return start, not any(re.search(r"\d|\.\w{3}$", cell) for cell in head[start][:1])
    lone = sum(count == 1 for column in columns for count in column.values())
    return start, lone == 1 and len(head) - start > 2


def _data_rows(rows: list[Row], start: int, header: Row | None) -> list[int]:
    kept = [i for i in range(start, len(rows)) if rows[i] != header and not _is_comment(rows[i])]
    if header and len(kept) > 1 and _is_units(rows[kept[0]], rows[kept[1]]):
        del kept[0]
    while len(kept) > 1 and _is_summary(rows[kept[-1]]):
        if any(rows[i][0] == rows[kept[-1]][0] and _is_summary(rows[i]) for i in kept[:-1]):
            break  # a label like any other
        kept.pop()
    return kept


def _is_units(row: Row, below: Row) -> bool:
    above_numbers = [cell for cell, under in zip(row, below, strict=False) if is_number(under)]
    if any(map(is_number, row)) or not above_numbers:
        return False
    if not any(map(is_word, above_numbers)):
        return len(row) > 1 and {*map(clean, row)} <= {"", "-", "–", "—"}  # dashes for "no unit"
    unnamed = is_missing(row[0]) or folded(row[0]) in ("unit", "units") or clean(row[0])[0] in "(["
    return unnamed or len(above_numbers) == len(row)


def _is_summary(row: Row) -> bool:
    first, *others = filter(str.strip, row)
    return len(row) > 1 and folded(first).rstrip(":") in _SUMMARIES and not any(map(is_word, others))
