"""What one cell means."""

import re
import unicodedata

from mtviewer.shapes.wording import clean, folded

_MISSING = {"", "na", "n/a", "n.a.", "n.a", "nan", "-nan", "<na>", "null", "-", "--", "–", "—", ".", "?"}
_MISSING |= {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}

_EXPONENT = r"(?:[eE][+-]?\d+)?"
_WITH_POINT = re.compile(rf"[+-]?(?:\d+\.?\d*|\.\d+|[1-9]\d{{0,2}}(?:,\d{{3}})+(?:\.\d+)?){_EXPONENT}")
_WITH_COMMA = re.compile(rf"[+-]?(?:\d+|\d*,\d+|[1-9]\d{{0,2}}(?:\.\d{{3}})+(?:,\d+)?){_EXPONENT}")
_THOUSANDS_GAP = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")


def is_missing(cell: str) -> bool:
    return folded(cell) in _MISSING


def readings(cell: str) -> tuple[float | None, float | None]:
    """The cell's number if the decimal mark is a point, and if it is a comma."""
    text = _THOUSANDS_GAP.sub("", unicodedata.normalize("NFKC", clean(cell)).replace("−", "-"))
    return (
        float(text.replace(",", "")) if _WITH_POINT.fullmatch(text) else None,
        float(text.replace(".", "").replace(",", ".")) if _WITH_COMMA.fullmatch(text) else None,
    )


def is_number(cell: str) -> bool:
    return readings(cell) != (None, None)


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)


def mostly_numbers(cells: list[str]) -> bool:
    return sum(map(is_number, cells)) > sum(map(is_word, cells))
