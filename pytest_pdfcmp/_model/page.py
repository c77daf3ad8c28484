"""A page's words and items, and the signature that a snapshot stores of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

from pytest_pdfcmp._model.changes import Problem, ProblemKind
from pytest_pdfcmp._model.geometry import Box, Point, region_of, turn
from pytest_pdfcmp._model.page_parts import Font, Item, Picture, Style

PLACEHOLDER = "<ignored>"

# How far ordinary letters reach above and below the baseline, in em.
ASCENT, DESCENT = 0.85, 0.25
CAP_HEIGHT = 0.65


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

    def outline(self, margin: float = 0, end_margin: float | None = None) -> list[Point]:
        """Its corners, with a margin that may differ at the two ends of the line."""
        size, ends = self.style.size, margin if end_margin is None else end_margin
        level = Box(-ends, -ASCENT * size - margin, self.width + ends, DESCENT * size + margin)
        turned = (turn(x, y, self.angle) for x, y in level.corners)
        return [(self.x + x, self.y + y) for x, y in turned]

    @property
    def core(self) -> Box:
        """The part of a level span that every capital fills."""
        return Box(self.x, self.y - CAP_HEIGHT * self.style.size, self.x + self.width, self.y)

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


class PageProblem(NamedTuple):
    """A problem, as a page stores it."""

    kind: ProblemKind
    text: str
    box: Box | None

    def on_page(self, number: int) -> Problem:
        return Problem(self.kind, number, self.text, region_of(self.box, number) if self.box else None)


Clues = Mapping[str, Any]
"""What a page tells of the problems that span pages, as plain JSON values."""


@dataclass(frozen=True)
class Page:
    """What is read of a page without drawing it."""

    frame: Frame
    spans: tuple[Span, ...]
    items: tuple[Item, ...]
    glyph_digest: str
    fonts: tuple[Font, ...] = ()

    @property
    def box(self) -> Box:
        return Box(0, 0, self.frame.width, self.frame.height)


@dataclass(frozen=True)
class Signature:
    """What a snapshot stores of a page."""

    page: Page
    inks: tuple[int, ...]
    """How much of each span is visible, in hundredths of a square em."""
    pictures: tuple[Picture, ...]
    minhash: bytes
    look: bytes
    """The dHash, then the pHash."""
    graphics: Grid
    ink: Grid
    problems: tuple[PageProblem, ...] = ()
    clues: Clues | None = None
    """None in an entry of format 1 or 2, which knew fewer kinds of problem."""
    summary: tuple[str, ...] = ()
    """Readable lines on its pictures, shapes, fonts and colours."""


def spans_by_cell(spans: Iterable[Span]) -> list[list[list[Span]]]:
    """The spans in rows of cells. A paragraph is a row of one cell."""
    rows: list[list[list[Span]]] = []
    for span in spans:
        if span.joint == Joint.ROW or not rows:
            rows.append([[]])
        elif span.joint == Joint.CELL:
            rows[-1].append([])
        rows[-1][-1].append(span)
    return rows


def cell_text(cell: Sequence[Span]) -> str:
    """The words of one cell, on one line."""
    parts = [cell[0].text]
    for span in cell[1:]:
        parts.append(f" {span.text}" if span.joint in (Joint.SPACE, Joint.LINE) else span.text)
    return "".join(parts)


def rows_of(spans: Iterable[Span]) -> list[list[str]]:
    """The text as rows of cells."""
    return [list(map(cell_text, row)) for row in spans_by_cell(spans)]
