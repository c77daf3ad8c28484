"""The lines of some words, and what they tell of how their block was set."""

import math
from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from pytest_pdfcmp._document.structure import Word
from pytest_pdfcmp._model.geometry import turn
from pytest_pdfcmp._model.page import Joint

# In points. Layout engines round an edge to about this.
SAME_EDGE = 0.8
# In em: the most that a space takes, or that a hyphen or a full stop hangs into the margin.
SPACE_WIDTH = 0.65


class Edge(IntEnum):
    START = 0
    """The left or the top."""
    MIDDLE = 1
    END = 2


class Line(NamedTuple):
    """In a frame that is turned with the text."""

    left: float
    right: float
    baseline: float
    first_word_width: float
    size: float


def lines_of(words: Sequence[Word]) -> list[Line]:
    lines: list[Line] = []
    for word in words:
        for span in word.spans:
            x, y = turn(span.x, span.y, -span.angle)
            if not lines or Joint.WRAP <= span.joint <= Joint.LINE:
                width = sum(part.width for part in word.spans)
                lines.append(Line(x, x + span.width, y, width, span.style.size))
                continue
            left, right, baseline, width, size = lines[-1]
            if span.style.size > size:  # The line started with a raised or lowered marker.
                baseline, size = y, span.style.size
            lines[-1] = Line(min(left, x), max(right, x + span.width), baseline, width, size)
    return lines


def words_by_line(words: Sequence[Word]) -> list[list[Word]]:
    lines: list[list[Word]] = []
    for word in words:
        if not lines or word.joint >= Joint.WRAP:
            lines.append([])
        lines[-1].append(word)
    return lines


def aligned_edges(lines: Sequence[Line]) -> set[Edge]:
    """The edges along which the lines are aligned. A single line could be aligned along any."""
    edges = set()
    rest = lines[1:] if lines[2:] else lines  # A first line may be indented, or start with a bullet.
    if _are_level([line.left for line in rest]):
        edges.add(Edge.START)
    if _are_level([(line.left + line.right) / 2 for line in (lines if edges else rest)]):
        edges.add(Edge.MIDDLE)
    if _are_level([line.right for line in lines]):
        edges.add(Edge.END)
    return edges or {Edge.START}


def _are_level(places: Sequence[float]) -> bool:
    return max(places) - min(places) <= SAME_EDGE


def fills_its_measure(line: Line, lines: Sequence[Line]) -> bool:
    """Whether a line reaches the right edge of its paragraph, as a justified one does."""
    return len(lines) > 1 and max(other.right for other in lines) - line.right <= SPACE_WIDTH * line.size


def possible_measures(lines: Sequence[Line]) -> tuple[float, float]:
    """The least and the most width that the block can have, for its lines to break as they do."""
    left = min(line.left for line in lines)
    least, most = max(line.right for line in lines) - left, math.inf
    for line, following in pairwise(lines):
        needed = line.right - line.left + SPACE_WIDTH * line.size + following.first_word_width
        if needed >= least:  # Or else the next word would have fitted, so the break was forced.
            most = min(most, needed + (line.left - left))
    return least - SPACE_WIDTH * lines[0].size, most
