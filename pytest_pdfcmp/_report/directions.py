"""Lays out a diff for a browser, so that Arabic and Hebrew read in their own order."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pytest_pdfcmp._model.changes import Segment
from pytest_pdfcmp._text.bidi import has_right_to_left, reads_right_to_left

_CELL_BORDER = re.compile(r"( [|/] )")
# Up to Cyrillic. In later scripts a line through a letter, or under it, may make another: 二 becomes 三.
_TAKES_A_LINE = re.compile("[\0-\u052f\u2000-\u20cf]*")

_MINUS_SIGN = re.compile(r"(?<!\w)[-\u2013]\d")
# After an Arabic word, a browser would turn 2027-03-05 into 05-03-2027.
_HYPHENATED_NUMBER = re.compile(r"(?<=[\u0600-\u06ff] )(\d+(?:-\d+)+)")


class Stretch(NamedTuple):
    role: str
    text: str
    is_isolated: bool
    """False for words that run against their cell's direction, which may be part of a longer phrase."""

    @property
    def takes_a_line(self) -> bool:
        return _TAKES_A_LINE.fullmatch(self.text) is not None and not _MINUS_SIGN.search(self.text)

    @property
    def parts(self) -> list[str]:
        """Its words, and the numbers that need a direction of their own, in turn."""
        return _HYPHENATED_NUMBER.split(self.text)


class Cell(NamedTuple):
    """A cell or paragraph, with all the edits in it; or the border between two."""

    direction: str
    stretches: Sequence[Stretch]


def cells_of(diff: Sequence[Segment]) -> list[Cell]:
    if not any(has_right_to_left(segment.text) for segment in diff):
        return [_cell(diff)]
    cells: list[list[Segment]] = [[]]
    for role, text in diff:
        for part in filter(None, _CELL_BORDER.split(text)):
            if _CELL_BORDER.fullmatch(part):
                cells += [[Segment(role, part)], []]
            else:
                cells[-1].append(Segment(role, part))
    return [_cell(segments) for segments in cells if segments]


def direction_of(segments: Sequence[Segment]) -> str:
    return "rtl" if reads_right_to_left("".join(segment.text for segment in segments)) else "ltr"


def _cell(segments: Sequence[Segment]) -> Cell:
    direction = direction_of(segments)
    stretches = []
    for role, text in segments:
        runs_against = any(map(str.isalpha, text)) and reads_right_to_left(text) != (direction == "rtl")
        stretches.append(Stretch(role, text, is_isolated=not runs_against))
    return Cell(direction, stretches)


def quotations_of(text: str) -> list[str]:
    """Our own words and a document's quoted ones, in turn. Each quotation has a direction of its own."""
    return re.split(r'("[^"]*")', text) if has_right_to_left(text) else [text]
