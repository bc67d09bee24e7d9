"""How far a workbook's values reach, found before its reader fills that whole rectangle in memory."""

import io
import re
import zipfile
from typing import IO
from xml.parsers import expat

_BLOCK_BYTES = 1 << 22
# Cells with content only: the size that a sheet declares also counts those that are merely formatted.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3})(\d+)"[^>/]*>\s*<[^/]')


def largest_sheet(data: bytes) -> int:
    """The most cells from A1 to a sheet's last value. 0 for .xls, whose grid is below the limit anyway."""
    if not data.startswith(b"PK"):
        return 0
    sizes = [0]
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            if name == "content.xml" or re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as part:
                    sizes.append(_ods_cells(part) if name == "content.xml" else _xlsx_cells(part))
    return max(sizes)


def _xlsx_cells(part: IO[bytes]) -> int:
    rows, columns, block = 0, {b"A"}, b""
    while more := part.read(_BLOCK_BYTES):
        block = block[-500:] + more  # a cell may lie across the seam
        if found := _FILLED_CELL.findall(block):
            columns.update(letters for letters, _ in found)
            rows = max(rows, int(found[-1][1]))
    last = max(columns, key=lambda letters: (len(letters), letters))
    return rows * sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(last)))


def _ods_cells(part: IO[bytes]) -> int:
    """Cells have no addresses here, and one element may stand for many rows or cells."""
    row = column = width = most = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, width, most
        if tag in ("table:table-cell", "table:covered-table-cell"):
            column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                width = max(width, column)
                most = max(most, row * width)
        elif tag == "table:table-row":
            row, column = row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag == "table:table":
            row = width = 0

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(part)
    return most
