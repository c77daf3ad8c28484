"""The words of a row that may be counting something: its place in a list, or the page that it refers to."""

import re
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Literal, NamedTuple

from pytest_pdfcmp._document.structure import LEADER, Row, Word

# Such as 7, 4.1, 3., (a) and iv). A letter needs its bracket or stop, or "A" would start a list.
MARKER = re.compile(
    r"[(\[§#]?\d{1,4}(?:\.\d{1,3})*[.):\]]?|\(?(?:[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})[.)]", re.ASCII
)
NOTE_MARKER = re.compile(r"\^(\d{1,3})", re.ASCII)
_PAGE_NUMBER = re.compile(r"\d{1,4}", re.ASCII)
_ROMAN_UNITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
_ALPHABETS = {
    "letters": list(ascii_lowercase),
    "roman": ["x" * (number // 10) + _ROMAN_UNITS[number % 10] for number in range(1, 40)],
}


class Notation(NamedTuple):
    """How a marker is written."""

    opening: str
    closing: str
    alphabet: Literal["digits", "letters", "roman"]
    is_upper: bool

    def written(self, numbers: Sequence[int], width: int = 1) -> str:
        """`width` is for leading zeros."""
        if self.alphabet == "digits" or numbers[0] > len(_ALPHABETS[self.alphabet]):
            text = ".".join(str(number).zfill(width) for number in numbers)
        else:
            text = _ALPHABETS[self.alphabet][numbers[0] - 1]
        return self.opening + (text.upper() if self.is_upper else text) + self.closing


def read_marker(key: str, last_letter: int) -> tuple[Notation, tuple[int, ...]] | None:
    """(i) is a letter where the last one was (h), and else a Roman numeral."""
    text = key.strip("([§#.):]")
    opening, _, closing = key.partition(text)
    if text[0].isdigit():
        return Notation(opening, closing, "digits", False), tuple(map(int, text.split(".")))
    letter = 0 if text[1:] else ascii_lowercase.index(text.lower()) + 1
    if (number := roman_value(text)) and letter != last_letter + 1:
        return Notation(opening, closing, "roman", text.isupper()), (number,)
    return (Notation(opening, closing, "letters", text.isupper()), (letter,)) if letter else None


def roman_value(text: str) -> int:
    """0 unless it is a numeral below 40."""
    return _ALPHABETS["roman"].index(text.lower()) + 1 if text.lower() in _ALPHABETS["roman"] else 0


def marker_of(row: Row) -> Word | None:
    """The number or letter that starts the row, or follows a label there, as in "Figure 2:"."""
    first = row.blocks[0].words
    if not (first[1:] or row.blocks[1:]):
        return None
    if MARKER.fullmatch(first[0].key):
        return first[0]
    is_label = first[0].key.rstrip(".").isalpha() or first[0].key == "§"
    return first[1] if is_label and first[1:] and MARKER.fullmatch(first[1].key) else None


def page_reference_of(row: Row) -> Word | None:
    """The number that would end an entry of the contents: it follows a leader, or has its cell to itself."""
    last = row.blocks[-1].words
    has_title = any(word.key != LEADER for word in row.blocks[0].words) and bool(row.blocks[1:])
    return last[0] if has_title and not last[1:] and _PAGE_NUMBER.fullmatch(last[0].key) else None


def title_of(row: Row) -> list[Word]:
    """What a heading and its entry in the contents have in common."""
    counters = marker_of(row), page_reference_of(row)
    return [word for word in row.words if word not in counters and word.key != LEADER]
