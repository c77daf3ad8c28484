"""A table gives its columns their widths by their contents, so what one gains, others may lose."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from pytest_pdfcmp._compare.match.blocks import Piece
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.rules.layout.page import EdgeShifts
from pytest_pdfcmp._document.lines import SAME_EDGE, Edge
from pytest_pdfcmp._document.structure import Block, Row, Table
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
    """How much wider the widest content of a column became."""

    box: Box
    length: float


class TableRoom:
    def __init__(
        self, columns: Sequence[Sequence[Piece]], unmatched_cells: "UnmatchedCells", margins: EdgeShifts
    ) -> None:
        pieces = list(chain.from_iterable(columns))
        self._whole, self._margins = Box.union(piece.old for piece in pieces), margins
        self._growths = list(unmatched_cells.growths(pieces))
        self._other_parts: list[TableRoom] = []
        filled = 0.0
        for members in columns:
            old = max(piece.length(0) for piece in members)
            new = max(piece.length(1) for piece in members)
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
            start, end = self._own_room(piece, Edge.START), self._own_room(piece, Edge.END)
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
        start, end = self.of_edge(piece, Edge.START), self.of_edge(piece, Edge.END)
        return Room(end.least - start.most, end.most - start.least)


class UnmatchedCells:
    """The cells that came or went. A table is searched once, though each of its pages asks."""

    def __init__(self, match: Match) -> None:
        self._partners = match.words.partners.keys()
        self._of_table = cache(self._search)

    def growths(self, pieces: Sequence[Piece]) -> Iterator[_Growth]:
        """The width that the widest unmatched cell of each column adds or frees."""
        rows: set[Row] = set()
        for piece in pieces:
            if piece.pairs:
                rows.update(word.row for word in piece.pairs[0])
        cells = self._in_rows(rows)
        for table in {row.table for row in rows if row.table}:
            cells += self._of_table(table)
        for cell in _widest(cells):
            width = cell.box.width + CELL_PADDING * cell.words[0].size
            yield _Growth(_old_place(cell, pieces), width if cell.row.page.is_new else -width)

    def _search(self, table: Table) -> list[Block]:
        return _widest(self._in_rows(row for row in table.rows if not row.original))

    def _in_rows(self, rows: Iterable[Row]) -> list[Block]:
        blocks = chain.from_iterable(row.blocks for row in rows)
        return [block for block in blocks if self._partners.isdisjoint(block.words)]


def _widest(cells: Iterable[Block]) -> list[Block]:
    """The widest cell of each column, on each side."""
    found: list[Block] = []
    for cell in sorted(cells, key=lambda cell: (-cell.box.width, cell.box, cell.row.page.is_new)):
        peers = (other for other in found if other.row.page.is_new == cell.row.page.is_new)
        if not any(cell.box.is_in_line_with(other.box) for other in peers):
            found.append(cell)
    return found


def _old_place(cell: Block, pieces: Sequence[Piece]) -> Box:
    """Where a cell's column was. A new column had no width, and lay where the one on its left ended."""
    box, is_new = cell.box, cell.row.page.is_new
    peers = []
    for piece in pieces:
        # A shorter row, such as a total, may reach into a column that is not its own.
        is_shorter = bool(piece.pairs) and len(piece.pairs[0][is_new].row.blocks) < len(cell.row.blocks) - 1
        if not is_shorter and box.is_in_line_with(piece.new if is_new else piece.old):
            peers.append(piece.old)
    if peers:
        return min(peers, key=lambda old: old.width)
    ends = [piece.old.right for piece in pieces if piece.new.right <= box.left]
    return box._replace(left=max(ends), right=max(ends)) if is_new and ends else box
