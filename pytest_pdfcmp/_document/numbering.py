"""The words of a row that may be counting something: its place in a list, or the page that it refers to."""

import re

from pytest_pdfcmp._document.structure import LEADER, Row, Word

# Such as 7, 4.1, 3., (a) and iv). A letter needs its bracket or stop, or "A" would start a list.
MARKER = re.compile(
    r"[(\[§#]?\d{1,4}(?:\.\d{1,3})*[.):\]]?|\(?(?:[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})[.)]", re.ASCII
)
NOTE_MARKER = re.compile(r"\^(\d{1,3})", re.ASCII)
_PAGE_NUMBER = re.compile(r"\d{1,4}", re.ASCII)


def marker_of(row: Row) -> Word | None:
    """It starts the row, or follows a label there, as in "Figure 2:"."""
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
