"""Predicts how far each piece went left or right, from the edge that it is aligned by."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, pairwise, product

from pytest_pdfcmp._compare.match.blocks import Piece
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.rules.layout.columns import Column, columns_of, place_of, tables_of
from pytest_pdfcmp._compare.rules.layout.page import Margins, margin_shifts
from pytest_pdfcmp._compare.rules.layout.rooms import Room, TableRoom, UnmatchedCells
from pytest_pdfcmp._compare.rules.layout.ties import Neighbours, Ties, by_old_page
from pytest_pdfcmp._document.boxes import BoxSet
from pytest_pdfcmp._document.lines import SAME_EDGE, Edge
from pytest_pdfcmp._document.structure import DocumentPage, Row, Table
from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.geometry import Box

# With fewer pieces than this, an edge that they share may be chance.
MIN_SURE_COLUMN = 3
# In em: the deepest indent that is set in em, and so follows a change of size.
MAX_INDENT = 4.0


class Sideways:
    def __init__(
        self, pieces: Sequence[Piece], neighbours: Neighbours, match: Match, margins: Margins
    ) -> None:
        self._pieces, self._match, self._margins = pieces, match, margins
        self._neighbours = neighbours
        self.columns: dict[Piece, list[Column]] = defaultdict(list)
        """The columns that each piece is in, the longest first."""
        self._all_columns = list(chain.from_iterable(map(columns_of, by_old_page(pieces).values())))
        for column in sorted(self._all_columns, key=lambda column: -len(column.members)):
            for member in column.members:
                self.columns[member].append(column)
        self._unaligned = {piece for piece in pieces if not self._keeps_its_column(piece)}
        self._tables: dict[Piece, TableRoom] = {}
        self._rules_on = cache(_upright_rules)
        self.in_place = {piece for piece in pieces if self._has_shift(piece, [0], match.tolerance)}
        self._ties = Ties(lambda piece: piece.across)
        self._predict()

    @property
    def unpredicted(self) -> list[Piece]:
        return [piece for piece in self._pieces if piece not in self._ties.predicted]

    def room_of(self, piece: Piece) -> Room:
        if piece in self._tables:
            return self._tables[piece].of_measure(piece)
        margins = self._margins.of(piece)
        return Room(margins.right - margins.left, margins.right - margins.left)

    def _has_shift(self, piece: Piece, shifts: Iterable[float], slack: float) -> bool:
        return any(abs(piece.across[edge] - shift) <= slack for shift, edge in product(shifts, piece.edges))

    def _keeps_its_column(self, piece: Piece) -> bool:
        return not self.columns[piece] or bool(self._aligning_edges(piece))

    def _aligning_edges(self, piece: Piece) -> set[Edge]:
        """Values of one width share all their edges, so any column of some length will do."""
        columns = self.columns[piece]
        if not columns:
            return piece.edges
        kept = [c for c in columns if c.keeps(piece) and 2 * len(c.members) >= len(columns[0].members)]
        # That two went different ways says nothing of either, if another column has agreeing members.
        is_any_sure = any(column.kept[1:] for column in columns)
        return {column.edge for column in kept if column.kept[1:] or not is_any_sure}

    def _predict(self) -> None:
        ties = self._ties
        for left, right in self._neighbours.side_by_side:
            ties.tie(left, Edge.END, right, Edge.START)
            ties.tie(right, Edge.START, left, Edge.END)
        for column in self._all_columns:
            for above, below in pairwise(column.kept):
                ties.tie(above, column.edge, below, column.edge)
                ties.tie(below, column.edge, above, column.edge)
        ties.predicted = dict.fromkeys((p for p in self.in_place if p.is_rigid), (0.0, 0.0, 0.0))
        ties.spread([piece for piece in self._pieces if piece in self.in_place and not piece.is_rigid])
        ties.spread(list(self._in_line_with_pushed_words()))
        ties.spread(list(self._in_stacks_that_widened()))
        exact = set(ties.predicted)

        self._share_out_rooms()
        aligned = [piece for piece in self.unpredicted if piece not in self._unaligned]
        ties.spread(filter(self._has_room_to_move, aligned), barred=self._unaligned)
        self.left_behind = [
            piece
            for piece in self._pieces
            if piece in self._unaligned and self._was_left_behind(piece, exact)
        ]
        """The pieces that stayed while their column went elsewhere."""

    def _in_line_with_pushed_words(self) -> Iterator[Piece]:
        """In a tight table, the widest cell stands too close to its neighbour to be read as a cell."""
        cells: dict[Row, list[Piece]] = defaultdict(list)
        for piece in self._pieces:
            if piece.pairs and piece.pairs[0][0].block is not piece.pairs[0][0].row.blocks[0]:
                cells[piece.pairs[0][0].row].append(piece)
        for stack in self._neighbours.stacked:
            for piece, other in (stack, stack[::-1]):
                if (
                    not (piece.takes_other_room and piece in self._ties.predicted and other.pairs)
                    or piece.give
                ):
                    continue
                for cell, (old, new) in product(cells[other.pairs[0][0].row], piece.pairs[1:]):
                    if (
                        old.box.is_in_line_with(cell.old)
                        and abs(cell.across[Edge.START] - (new.box.left - old.box.left)) <= SAME_EDGE
                    ):
                        yield cell

    def _in_stacks_that_widened(self) -> Iterator[Piece]:
        """A block that is floated right, or centred, keeps that edge when its longest line grows."""
        for column in self._all_columns:
            members = column.members
            if any(member.takes_other_room for member in members) and all(map(column.keeps, members)):
                old, new = Box.union(m.old for m in members), Box.union(m.new for m in members)
                keeps_an_edge = any(
                    abs(place_of(old, edge) - place_of(new, edge)) <= SAME_EDGE for edge in Edge
                )
                if keeps_an_edge and abs(column.shift) > SAME_EDGE:
                    yield from members

    def _share_out_rooms(self) -> None:
        unmatched_cells = UnmatchedCells(self._match)
        rooms: list[tuple[TableRoom, list[Piece]]] = []
        parts: dict[Table | None, list[TableRoom]] = defaultdict(list)
        for table in tables_of(self._neighbours, self._all_columns):
            columns: dict[object, list[Piece]] = defaultdict(list)
            for piece in table:
                columns[self.columns[piece][0] if self.columns[piece] else piece].append(piece)
            room = TableRoom(list(columns.values()), unmatched_cells, self._margins.of(table[0]))
            rooms.append((room, table))
            for whole in {piece.pairs[0][0].row.table for piece in table if piece.pairs} - {None}:
                parts[whole].append(room)
        for found in parts.values():
            extremes = {extreme(found, key=lambda room: room.growth) for extreme in (min, max)}
            for room, extreme in product(found, extremes):
                room.take_on(extreme)
        for room, table in rooms:
            if room.is_elastic:
                self._tables.update(dict.fromkeys(table, room))

    def _has_room_to_move(self, piece: Piece) -> bool:
        if self._has_shift(piece, margin_shifts(self._margins.of(piece)), SAME_EDGE):
            return True
        if piece.give and self._has_shift(piece, [0], min(piece.give * MAX_INDENT, 1) * piece.em):
            return True
        if piece.subject and piece.subject.subject == Subject.RULE:
            return False  # A border goes with its cells, as a decoration.
        return piece in self._tables and any(
            self._tables[piece].of_edge(piece, edge).holds(piece.across[edge])
            and self._keeps_to_its_border(piece, edge)
            for edge in self._aligning_edges(piece)
        )

    def _keeps_to_its_border(self, piece: Piece, edge: Edge) -> bool:
        """A cell's text moves only with the rules that it is set against."""
        changes = {}
        for side in (Edge.START, Edge.END) if edge == Edge.MIDDLE else (edge,):
            old = self._padding(piece.old_page, piece.old, side)
            new = self._padding(piece.new_page, piece.new, side)
            if old is not None and new is not None:
                changes[side] = new - old
        slack = SAME_EDGE + piece.give * piece.em
        if edge != Edge.MIDDLE:
            return abs(changes.get(edge, 0)) <= slack
        if len(changes) == 2:
            return abs(changes[Edge.START] - changes[Edge.END]) <= 2 * slack
        # With a rule on one side only, that rule has moved too.
        return all(abs(abs(change) - abs(piece.across[side])) > SAME_EDGE for side, change in changes.items())

    def _padding(self, page: DocumentPage, box: Box, side: Edge) -> float | None:
        """The distance from a box to the rule beside it. None if there is none, or a word lies between."""
        gaps = []
        for boxes in (self._rules_on(page), page.word_boxes):
            is_level = (boxes.top < box.bottom) & (box.top < boxes.bottom)
            found = (box.left - boxes.right if side == Edge.START else boxes.left - box.right)[is_level]
            gaps.append(float(found[found >= 0].min(initial=float("inf"))))
        return gaps[0] if gaps[0] < gaps[1] else None

    def _was_left_behind(self, piece: Piece, exact: set[Piece]) -> bool:
        column = self.columns[piece][0]
        if piece not in self.in_place or len(column.members) < MIN_SURE_COLUMN or len(column.kept) < 2:
            return False
        return abs(column.shift) > self._match.tolerance and not exact.issuperset(column.kept)


def _upright_rules(page: DocumentPage) -> BoxSet:
    return BoxSet([mark.box for mark in page.elements.marks if mark.is_upright_rule])
