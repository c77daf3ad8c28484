"""A page's signature: all that a verdict and a report need to know about it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from pytest_pdfcmp._model.content import Item, Picture, Style
from pytest_pdfcmp._model.geometry import Box, Point, turn

PLACEHOLDER = "<ignored>"

# How far ordinary letters reach above and below the baseline, in em.
ASCENT, DESCENT = 0.85, 0.25


class Joint(IntEnum):
    """What separates a span from the one before it."""

    NONE = 0
    SPACE = 1
    WRAP = 2
    """A line break in a script that has no spaces, or inside masked text."""
    LINE = 3
    CELL = 4
    ROW = 5


class Span(NamedTuple):
    """A word, or the part of one that has a single style. `x, y` is the start of its baseline."""

    text: str
    joint: Joint
    x: float
    y: float
    width: float
    reach: float
    """From its first glyph's origin to its last one's, which no font metric affects."""
    angle: float
    style: Style
    masked: bool = False

    def outline(self, margin: float = 0) -> list[Point]:
        size = self.style.size
        level = Box(0, -ASCENT * size, self.width, DESCENT * size).grown(margin)
        turned = (turn(x, y, self.angle) for x, y in level.corners)
        return [(self.x + x, self.y + y) for x, y in turned]

    @property
    def box(self) -> Box:
        if self.angle:
            return Box.around(self.outline())
        size = self.style.size
        return Box(self.x, self.y - ASCENT * size, self.x + self.width, self.y + DESCENT * size)


class Grid(NamedTuple):
    """Tiles of `tile` points, row by row, with one byte a channel."""

    tile: float
    columns: int
    rows: int
    channels: int
    data: bytes


class Frame(NamedTuple):
    """A page's displayed size, and the rotation and crop that led to it."""

    width: float
    height: float
    rotation: int
    crop: Box


@dataclass(frozen=True)
class Page:
    frame: Frame
    spans: tuple[Span, ...]
    inks: tuple[int, ...]
    """How much of each span is visible, in hundredths of a square em."""
    items: tuple[Item, ...]
    pictures: tuple[Picture, ...]
    glyph_digest: str
    minhash: bytes
    look: bytes
    """The dHash, then the pHash."""
    graphics: Grid
    ink: Grid


def rows_of(spans: Iterable[Span]) -> list[list[str]]:
    """The text as rows of cells. A paragraph is a row of one cell."""
    rows: list[list[list[str]]] = []
    for span in spans:
        if span.joint == Joint.ROW or not rows:
            rows.append([[]])
        elif span.joint == Joint.CELL:
            rows[-1].append([])
        elif span.joint in (Joint.SPACE, Joint.LINE):
            rows[-1][-1].append(" ")
        rows[-1][-1].append(span.text)
    return [["".join(cell) for cell in row] for row in rows]
