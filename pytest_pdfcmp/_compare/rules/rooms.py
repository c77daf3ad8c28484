"""A table gives its columns their widths by their contents, so what one gains, others may lose."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytest_pdfcmp._compare.match.blocks import Piece
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.rules.page import EdgeShifts
from pytest_pdfcmp._document.lines import SAME_EDGE, Edge
from pytest_pdfcmp._model.geometry import Box

# In em: the padding that a new cell brings along.
CELL_PADDING = 2.0
# A table that its text fills less than this stretches no further.
MIN_FILLED_SHARE = 0.1


class Room(NamedTuple):
    """The least and the most by which an edge is predicted to have gone right, or a width to have grown."""

    least: float = 0
    most: float = 0

    def holds(self, length: float) -> bool:
        return self.least <= length <= self.most


class _Growth(NamedTuple):
    """Of the widest content of a column."""

    box: Box
    length: float


class TableRoom:
    def __init__(self, columns: Sequence[Sequence[Piece]], match: Match, margins: EdgeShifts) -> None:
        pieces = [piece for members in columns for piece in members]
        self._whole, self._margins = Box.union(piece.old for piece in pieces), margins
        self._growths = list(_lone_cells(pieces, match))
        self._other_parts: list[TableRoom] = []
        filled = 0.0
        for members in columns:
            old, new = (max(piece.length(side) for piece in members) for side in (0, 1))
            filled += old / max(self._whole.width, 1)
            for piece in members:
                if piece.takes_other_room or piece.subject:
                    self._growths.append(_Growth(piece.old, new - old))
                    break
        self.is_elastic = any(growth.length for growth in self._growths) or any(margins)
        # In a table of a set width the spare room is shared out too, but its outer edges stay.
        self._stretch = max(1.0, 2 / max(filled, MIN_FILLED_SHARE) - 1)

    @property
    def growth(self) -> float:
        return self._stretch * sum(growth.length for growth in self._growths)

    def take_on(self, other: "TableRoom") -> None:
        """A table's widest cell, which sets the width of its column, may be on another page."""
        self._other_parts.append(other)
        self.is_elastic |= other.is_elastic

    def of_edge(self, piece: Piece, edge: Edge) -> Room:
        rooms = [part._own_room(piece, edge) for part in (self, *self._other_parts)]
        return Room(min(room.least for room in rooms), max(room.most for room in rooms))

    def _own_room(self, piece: Piece, edge: Edge) -> Room:
        """What grows on its left can only push it right, and what grows on its right only left."""
        if edge == Edge.MIDDLE:
            start, end = (self._own_room(piece, side) for side in (Edge.START, Edge.END))
            return Room((start.least + end.least) / 2, (start.most + end.most) / 2)
        box, whole = piece.old, self._whole
        least = most = 0.0
        for growth in self._growths:
            is_left = growth.box.right <= box.left if edge == Edge.START else growth.box.left < box.right
            push = growth.length if is_left else -growth.length
            least, most = least + min(push, 0), most + max(push, 0)
        is_outer = min(box.left - whole.left, whole.right - box.right) <= SAME_EDGE
        stretch = 1 if is_outer else self._stretch
        slack = SAME_EDGE + piece.give * piece.em
        return Room(
            least * stretch + min(0, *self._margins) - slack, most * stretch + max(0, *self._margins) + slack
        )

    def of_measure(self, piece: Piece) -> Room:
        start, end = (self.of_edge(piece, edge) for edge in (Edge.START, Edge.END))
        return Room(end.least - start.most, end.most - start.least)


def _lone_cells(pieces: Sequence[Piece], match: Match) -> Iterator[_Growth]:
    """For each column the widest that came or went, in the table's rows or in new ones."""
    rows = {word.row for piece in pieces for pair in piece.pairs[:1] for word in pair}
    pages = {row.page for row in rows}
    for table in {row.table for row in rows}:
        rows.update(row for row in (table.rows if table else ()) if row.page in pages or not row.original)
    partners = match.words.partners.keys()
    lone = [block for row in rows for block in row.blocks if partners.isdisjoint(block.words)]
    seen: list[tuple[bool, Box]] = []
    for block in sorted(lone, key=lambda block: (-block.box.width, block.box, block.row.page.is_new)):
        box, is_new = block.box, block.row.page.is_new
        if any(side == is_new and box.is_in_line_with(other) for side, other in seen):
            continue
        seen.append((is_new, box))
        fellows = [piece for piece in pieces if box.is_in_line_with(piece.new if is_new else piece.old)]
        width = box.width + CELL_PADDING * block.words[0].size
        place = min((piece.old for piece in fellows), key=lambda old: old.width, default=box)
        yield _Growth(place, width if is_new else -width)
