"""How names are compared, and how reports list and count them."""

import unicodedata
from collections.abc import Sequence


def clean(cell: str) -> str:
    """Without the padding and the invisible differences that editors and systems add."""
    return unicodedata.normalize("NFC", cell.strip().strip("\0\ufeff\u200b").strip())


def folded(text: str) -> str:
    """The form in which names are compared."""
    return clean(text).casefold()


def listed(items: Sequence[object], most: int = 20) -> str:
    """As in "a, b and c", or "a, b and 7 more"."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, one: str, many: str = "") -> str:
    """As in "1 vertex" or "1,200 subjects"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"
