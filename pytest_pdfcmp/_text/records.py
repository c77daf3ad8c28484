"""The pieces that text is rebuilt from, and the shape of the result."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple, TypeVar

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page_parts import Glyph
from pytest_pdfcmp._text.characters import LIST_MARKER
from pytest_pdfcmp._text.spaces import Spaces

# A gap of this many em can part two columns or cells.
MIN_GUTTER = 0.75

Word = Sequence[Glyph]


@dataclass(frozen=True, slots=True)
class Fragment:
    """Words that follow each other on a baseline."""

    words: Sequence[Word]
    text: str
    left: float
    right: float
    y: float
    size: float
    top: float
    bottom: float
    starts_column: bool = False
    """Whether a gutter lies before it, however narrow."""

    @classmethod
    def of(cls, words: Sequence[Word]) -> "Fragment":
        firsts = sorted((word[0].size, word[0].y) for word in words)
        size, y = firsts[len(firsts) // 2]
        if len(words) == 2 and LIST_MARKER.fullmatch(text_of(words[0])):
            size, y = words[1][0].size, words[1][0].y
        if words[0][0].style.paint == "invisible":
            # A scan's lines slope, so they are level with each other only where they start.
            y = words[0][0].y
        text = " ".join(map(text_of, words))
        # Shorter than the letters, so that tightly set lines do not overlap.
        top, bottom = y - 0.7 * size, y + 0.1 * size
        return cls(words, text, words[0][0].x, max(word[-1].end for word in words), y, size, top, bottom)

    @classmethod
    def joining(cls, fragments: Sequence["Fragment"]) -> "Fragment":
        if len(fragments) == 1:
            return fragments[0]
        words: list[Word] = []
        for fragment in sorted(fragments, key=by_left):
            words += fragment.words
        return cls.of(words)

    @property
    def width(self) -> float:
        return self.right - self.left


Block = list[Fragment]
"""The lines of a paragraph or cell."""
Row = list[Block]


@dataclass(frozen=True, slots=True)
class Table:
    """A ruled table that is already read, and now only takes up room."""

    rows: Sequence[Row]
    left: float
    top: float
    right: float
    bottom: float


Piece = Fragment | Table
AnyPiece = TypeVar("AnyPiece", bound=Piece)


class Surroundings(NamedTuple):
    """The room that text has, and what else is drawn there."""

    left: float
    right: float
    rules: Sequence[Box]
    shapes: Sequence[Box]
    spaces: Spaces


class TextRow(NamedTuple):
    """A paragraph or table row: cells of lines of words, all in reading order."""

    angle: float
    cells: Sequence[Sequence[Sequence[Word]]]


by_left = attrgetter("left", "top", "right")


def text_of(word: Word) -> str:
    """A word's characters."""
    return "".join([glyph.text for glyph in word])


def fragments_among(pieces: Iterable[Piece]) -> list[Fragment]:
    return [piece for piece in pieces if isinstance(piece, Fragment)]


def rows_of_tables(pieces: Iterable[Piece]) -> Iterator[Row]:
    for piece in pieces:
        if isinstance(piece, Table):
            yield from piece.rows


def right_edge(pieces: Iterable[Piece]) -> float:
    return max(piece.right for piece in pieces)


def bands_of(pieces: Iterable[AnyPiece]) -> list[list[AnyPiece]]:
    """Group the pieces that stand side by side, from the top down."""
    return _overlapping(pieces, "top", "bottom", 0)


def columns_of(pieces: Iterable[AnyPiece], gutter: float) -> list[list[AnyPiece]]:
    """Group the pieces that stand above each other, from the left."""
    return _overlapping(pieces, "left", "right", gutter)


def _overlapping(pieces: Iterable[AnyPiece], start: str, end: str, gap: float) -> list[list[AnyPiece]]:
    groups: list[list[AnyPiece]] = []
    reached = float("-inf")
    for piece in sorted(pieces, key=attrgetter(start, "top", "left", "right")):
        if getattr(piece, start) >= reached + gap:
            groups.append([])
        groups[-1].append(piece)
        reached = max(reached, getattr(piece, end))
    return groups


def baselines_of(fragments: Iterable[Fragment]) -> list[list[Fragment]]:
    """Group fragments into lines, each from the left."""
    lines: list[list[Fragment]] = []
    for fragment in sorted(fragments, key=attrgetter("y", "left", "text")):
        if not lines or fragment.y - lines[-1][0].y > 0.4 * min(fragment.size, lines[-1][0].size):
            lines.append([])
        lines[-1].append(fragment)
    return [sorted(line, key=by_left) for line in lines]


def lines_of(fragments: Iterable[Fragment]) -> list[Fragment]:
    return [Fragment.joining(line) for line in baselines_of(fragments)]


def typical_size(pieces: Iterable[Piece]) -> float:
    sizes = sorted(piece.size for piece in pieces if isinstance(piece, Fragment))
    return sizes[len(sizes) // 2] if sizes else 10.0
