"""Puts a line with Arabic or Hebrew in it into logical order."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby

from pytest_pdfcmp._model.page_parts import Glyph
from pytest_pdfcmp._text.records import Word

_OPENING, _CLOSING = "([{«‹", ")]}»›"
_TO_OPENING, _TO_CLOSING = str.maketrans(_CLOSING, _OPENING), str.maketrans(_OPENING, _CLOSING)
# Unicode's bidi classes, reduced to: right to left, left to right, number, separator, unit and neutral.
_KINDS = {"R": "R", "AL": "R", "L": "L", "EN": "N", "AN": "N", "CS": "S", "ES": "S", "ET": "U"}


@lru_cache(maxsize=4096)
def _kind(text: str) -> str:
    return _KINDS.get(unicodedata.bidirectional((text.lstrip("^_") or text)[0]), " ")


def has_right_to_left(texts: Iterable[str]) -> bool:
    return any(_kind(text) == "R" for text in texts if text)


def reads_right_to_left(texts: Iterable[str]) -> bool:
    kinds = [_kind(text) for text in texts if text]
    return kinds.count("R") > kinds.count("L")


def in_logical_order(words: Sequence[Word], right_to_left: bool) -> Sequence[Word]:
    """`words` run from the left as displayed; `right_to_left` is their paragraph's direction."""
    units: list[Glyph | None] = []
    for word in words:
        units += (None, *word)  # None stands for the space between two words.
    del units[:1]
    kinds = [_kind(unit.text) if unit else " " for unit in units]
    if "R" not in kinds and not right_to_left:
        return words
    levels = _levels(_with_whole_numbers(kinds), right_to_left)
    logical = []
    for is_word, indexes in groupby(_logical_order(levels), key=lambda at: units[at] is not None):
        if is_word:
            glyphs = [(unit, levels[at] == 1) for at in indexes if (unit := units[at])]
            logical.append(_with_brackets_facing_in(glyphs))
    return logical


def _logical_order(levels: list[int]) -> list[int]:
    """Reordering for display reverses nested stretches, so the same steps undo it."""
    order = list(range(len(levels)))
    for level in (2, 1):
        reordered: list[int] = []
        for is_nested, stretch in groupby(order, key=lambda at: levels[at] >= level):
            indexes = list(stretch)
            reordered += indexes[::-1] if is_nested else indexes
        order = reordered
    return order


def _with_whole_numbers(kinds: list[str]) -> list[str]:
    """A separator between digits, and a unit beside them, are part of the number."""
    padded = [" ", *kinds, " "]
    whole = []
    for before, kind, after in zip(padded, kinds, padded[2:], strict=False):
        joins = (kind == "S" and before == after == "N") or (kind == "U" and "N" in (before, after))
        whole.append("N" if joins else kind if kind in "RLN" else " ")
    return whole


def _levels(kinds: list[str], right_to_left: bool) -> list[int]:
    base, other = ("R", "L") if right_to_left else ("L", "R")
    embedded = [False] * len(kinds)
    # An embedded stretch runs from its first letter to its last, or to the last number after that.
    start = None
    for at in range(len(kinds)) if right_to_left else reversed(range(len(kinds))):
        if kinds[at] == base:
            start = None
        elif kinds[at] == other or (kinds[at] == "N" and start is not None):
            first = at if start is None else start
            for inside in range(min(first, at), max(first, at) + 1):
                embedded[inside] = True
            start = at
    if right_to_left:
        return [2 if inside or kind == "N" else 1 for kind, inside in zip(kinds, embedded, strict=True)]
    return [(2 if kind == "N" else 1) if inside else 0 for kind, inside in zip(kinds, embedded, strict=True)]


def _with_brackets_facing_in(word: list[tuple[Glyph, bool]]) -> Word:
    """Producers and PDFium disagree on which way a mirrored bracket maps, so its place decides."""
    letters = [at for at, (glyph, _) in enumerate(word) if glyph.text[-1].isalnum()]
    glyphs = []
    is_open = False
    for at, (glyph, is_mirrored) in enumerate(word):
        if is_mirrored and letters and glyph.text in _OPENING + _CLOSING:
            is_open = at < letters[0] or (at < letters[-1] and not is_open)
            glyph = glyph._replace(text=glyph.text.translate(_TO_OPENING if is_open else _TO_CLOSING))
        glyphs.append(glyph)
    return glyphs
