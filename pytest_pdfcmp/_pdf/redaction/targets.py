"""What is to be taken out of a page's drawing. Places are on the page as displayed."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Colour
from pytest_pdfcmp._pdf.styles import MAX_SKEW

# In em. A glyph that is printed again for bold or as a shadow lies this close to the one that was read.
MAX_OFFSET = 0.2
# In em. Accents and scripts are set within this distance of their line.
LINE_REACH = 1.0
# In degrees. Text that is slightly skewed is read as level, and angles are rounded.
MAX_TURN = MAX_SKEW + 1


class Fate(Enum):
    KEEP = "keep"
    REPLACE = "replace"
    """By a stand-in, so that the close look can still tell whether the value was clipped or covered."""
    ERASE = "erase"


class PlacedGlyph(NamedTuple):
    """`x, y` is its origin."""

    x: float
    y: float
    width: float
    size: float
    angle: float
    """Of its line, in degrees."""
    fate: Fate


class CodeStandIn(NamedTuple):
    """What is drawn in place of a barcode. Without a light colour, the ground shows."""

    box: Box
    dark: Colour
    light: Colour | None


@dataclass
class Targets:
    """Marks go by their numbers, in the order of painting."""

    glyphs: Sequence[PlacedGlyph] = ()
    """The glyphs to take out, and the others that lie close enough to be taken for one."""
    erased_marks: set[int] = field(default_factory=set)
    codes: dict[int, list[CodeStandIn]] = field(default_factory=dict)
    """By the erased mark that they take the place of."""
    patches: dict[int, list[Box]] = field(default_factory=dict)
    """The parts to paint over, by picture."""


class GlyphIndex:
    def __init__(self, glyphs: Sequence[PlacedGlyph]) -> None:
        self._glyphs = glyphs
        self._table = np.array([glyph[:5] for glyph in glyphs]).reshape(-1, 5)

    def along(self, matrix: Any) -> "Line | None":
        """The glyphs that run along the x axis of a text matrix, or None if there are none."""
        scale = math.hypot(matrix.a, matrix.b)
        if not self._glyphs or not scale:
            return None
        x, y, _, size, angle = self._table.T
        across = ((y - matrix.f) * matrix.a - (x - matrix.e) * matrix.b) / scale
        crossing = np.abs(np.sin(np.radians(angle) - math.atan2(matrix.b, matrix.a)))
        is_parallel = crossing < math.sin(math.radians(MAX_TURN))
        near = np.flatnonzero(is_parallel & (np.abs(across) < LINE_REACH * size))
        if not len(near):
            return None
        along = ((x[near] - matrix.e) * matrix.a + (y[near] - matrix.f) * matrix.b) / scale
        places = zip(along.tolist(), across[near].tolist(), near.tolist(), strict=True)
        return Line(matrix, [(start, rise, self._glyphs[index]) for start, rise, index in sorted(places)])


class Line:
    """Glyphs by their distance along a line of text and across it, in points."""

    def __init__(self, matrix: Any, glyphs: Sequence[tuple[float, float, PlacedGlyph]]) -> None:
        self._scale = math.hypot(matrix.a, matrix.b)
        self._slant = (matrix.c * matrix.a + matrix.d * matrix.b) / self._scale
        self.height = (matrix.d * matrix.a - matrix.c * matrix.b) / self._scale
        """Points for one unit up in text space. Negative for text that reads rightly."""
        self._glyphs = glyphs
        self._starts = [start for start, _, _ in glyphs]
        self._reach = MAX_OFFSET * max(glyph.size for _, _, glyph in glyphs)

    def nearest(self, x: float, rise: float, width: float) -> PlacedGlyph | None:
        """The glyph that a character code draws. The arguments are in text space."""
        along, across = x * self._scale + rise * self._slant, rise * self.height
        first = bisect_left(self._starts, along - self._reach)
        last = bisect_left(self._starts, along + self._reach)
        best, least = None, math.inf
        for start, offset, glyph in self._glyphs[first:last]:
            distance = max(abs(start - along), abs(offset - across))
            misfit = distance + abs(glyph.width - abs(width) * self._scale) / 10
            if distance <= MAX_OFFSET * glyph.size and misfit < least:
                best, least = glyph, misfit
        return best
