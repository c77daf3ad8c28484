"""Predicts how far each piece went left or right, from the edge that it is aligned by."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise, product

from pytest_pdfcmp._compare.match.blocks import Piece
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.rules.page import Margins, margin_shifts
from pytest_pdfcmp._compare.rules.ties import Neighbours, Ties, by_old_page
from pytest_pdfcmp._compare.rules.typesetting import RESTYLED_SPACING, Room
from pytest_pdfcmp._document.boxes import BoxSet
from pytest_pdfcmp._document.lines import SAME_EDGE, Edge
from pytest_pdfcmp._document.structure import Block, DocumentPage, Row
from pytest_pdfcmp._model.geometry import Box

# With fewer pieces than this, an edge that they share may be chance.
MIN_SURE_COLUMN = 3
# In em: the padding that a new cell brings along.
CELL_PADDING = 2.0
# A table that its text fills less than this stretches no further.
MIN_FILLED_SHARE = 0.1


def _place(box: Box, edge: Edge) -> float:
    return (box.left, (box.left + box.right) / 2, box.right)[edge]


@dataclass(eq=False)
class Column:
    """Pieces that shared an edge, one below the other."""

    edge: Edge
    members: list[Piece]

    @cached_property
    def shift(self) -> float:
        """That of most members, or of the one that moved least."""
        shifts = sorted(member.across[self.edge] for member in self.members)
        best, most, start = 0.0, 0, 0
        for end, shift in enumerate(shifts):
            while shift - shifts[start] > SAME_EDGE:
                start += 1
            middle = shifts[(start + end) // 2]
            if (end + 1 - start, -abs(middle)) > (most, -abs(best)):
                best, most = middle, end + 1 - start
        return best

    def keeps(self, piece: Piece) -> bool:
        return abs(piece.across[self.edge] - self.shift) <= SAME_EDGE


class Sideways:
    def __init__(
        self, pieces: Sequence[Piece], neighbours: Neighbours, match: Match, margins: Margins
    ) -> None:
        self._pieces, self._match, self._margins = pieces, match, margins
        self._neighbours = neighbours
        self.columns: dict[Piece, list[Column]] = defaultdict(list)
        """The longest first."""
        self._all_columns = [
            column for on_page in by_old_page(pieces).values() for column in _columns(on_page)
        ]
        for column in sorted(self._all_columns, key=lambda column: -len(column.members)):
            for member in column.members:
                self.columns[member].append(column)
        self._unaligned = {piece for piece in pieces if not self._keeps_its_column(piece)}
        self._rooms: dict[Piece, float] = {}
        self._outer_rooms: dict[Piece, float] = {}
        self.in_place = {piece for piece in pieces if self._has_shift(piece, [0], match.tolerance)}
        self._ties = Ties(lambda piece: piece.across)
        self._predict()

    @property
    def unpredicted(self) -> list[Piece]:
        return [piece for piece in self._pieces if piece not in self._ties.predicted]

    def room_of(self, piece: Piece) -> Room:
        margins = self._margins.of(piece)
        growth, room = margins.right - margins.left, self._rooms.get(piece, 0)
        return Room(growth - room, growth + room) if room == 0 else Room(-room, room)

    def _has_shift(self, piece: Piece, shifts: Iterable[float], slack: float) -> bool:
        return any(abs(piece.across[edge] - shift) <= slack for shift in shifts for edge in piece.edges)

    def _keeps_its_column(self, piece: Piece) -> bool:
        """Values of one width share all their edges, so any column of some length will do."""
        columns = self.columns[piece]
        return not columns or any(
            column.keeps(piece) and 2 * len(column.members) >= len(columns[0].members) for column in columns
        )

    def _predict(self) -> None:
        ties = self._ties
        for left, right in self._neighbours.side_by_side:
            ties.tie(left, Edge.END, right, Edge.START)
            ties.tie(right, Edge.START, left, Edge.END)
        for column in self._all_columns:
            for above, below in pairwise(member for member in column.members if column.keeps(member)):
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
        """Those that stayed while their column went elsewhere."""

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
                    or piece.is_restyled
                ):
                    continue
                for cell, (old, new) in product(cells[other.pairs[0][0].row], piece.pairs[1:]):
                    is_in_line = old.box.left < cell.old.right and cell.old.left < old.box.right
                    if (
                        is_in_line
                        and abs(cell.across[Edge.START] - (new.box.left - old.box.left)) <= SAME_EDGE
                    ):
                        yield cell

    def _in_stacks_that_widened(self) -> Iterator[Piece]:
        """A block that is floated right, or centred, keeps that edge when its longest line grows."""
        for column in self._all_columns:
            members = column.members
            if any(member.takes_other_room for member in members) and all(map(column.keeps, members)):
                old, new = Box.union(m.old for m in members), Box.union(m.new for m in members)
                keeps_an_edge = any(abs(_place(old, edge) - _place(new, edge)) <= SAME_EDGE for edge in Edge)
                if keeps_an_edge and abs(column.shift) > SAME_EDGE:
                    yield from members

    def _share_out_rooms(self) -> None:
        """A table gives its columns their widths by their contents, so what one gains, others may lose."""
        for table in _tables(self._neighbours, self._all_columns):
            columns: dict[object, list[Piece]] = defaultdict(list)
            for piece in table:
                columns[self.columns[piece][0] if self.columns[piece] else piece].append(piece)
            widths = [
                [max(p.length(side) for p in members) for side in (0, 1)] for members in columns.values()
            ]
            margins = self._margins.of(table[0])
            growth = sum(
                abs(new - old)
                for (old, new), members in zip(widths, columns.values(), strict=True)
                if any(member.takes_other_room or member.subject for member in members)
            )
            growth += self._width_of_lone_cells(table)
            whole = Box.union(piece.old for piece in table)
            filled = sum(old for old, _ in widths) / max(whole.width, 1)
            # In a table of a set width the spare room is shared out too, but its outer edges stay.
            stretch = max(1.0, 2 / max(filled, MIN_FILLED_SHARE) - 1)
            for piece in table if growth or any(margins) else ():
                is_outer = min(piece.old.left - whole.left, whole.right - piece.old.right) <= SAME_EDGE
                self._rooms[piece] = growth * stretch + abs(margins.left) + abs(margins.right) + SAME_EDGE
                if is_outer:
                    self._outer_rooms[piece] = growth + max(map(abs, margins)) + SAME_EDGE

    def _width_of_lone_cells(self, table: Sequence[Piece]) -> float:
        """The widest that came or went, in its rows or in new ones."""
        rows = {word.row for piece in table for pair in piece.pairs[:1] for word in pair}
        pages = {row.page for row in rows}
        for whole in {row.table for row in rows}:
            rows.update(row for row in (whole.rows if whole else ()) if row.page in pages or not row.original)
        partners = self._match.words.partners
        lone = [block for row in rows for block in row.blocks if partners.keys().isdisjoint(block.words)]
        return max((block.box.width + CELL_PADDING * block.words[0].size for block in lone), default=0)

    def _has_room_to_move(self, piece: Piece) -> bool:
        if self._has_shift(piece, margin_shifts(self._margins.of(piece)), SAME_EDGE):
            return True
        # Indents are set in em, and a bullet hangs by its own width.
        if piece.is_restyled and self._has_shift(piece, [0], RESTYLED_SPACING * piece.em):
            return True
        return piece in self._rooms and self._has_shift(
            piece, [0], self._outer_rooms.get(piece, self._rooms[piece])
        )

    def _was_left_behind(self, piece: Piece, exact: set[Piece]) -> bool:
        column = self.columns[piece][0]
        kept = [member for member in column.members if column.keeps(member)]
        if piece not in self.in_place or len(column.members) < MIN_SURE_COLUMN or len(kept) < 2:
            return False
        return abs(column.shift) > self._match.tolerance and not exact.issuperset(kept)


def _columns(pieces: Sequence[Piece]) -> Iterator[Column]:
    """Of one page. A block that lies across an edge parts the pieces above it from those below."""
    page: DocumentPage = pieces[0].old_page
    blocks = BoxSet([block.box for row in page.rows if row.is_level for block in row.blocks])
    runs: dict[Row, int] = {}
    for number, (_, rows) in enumerate(groupby(page.rows, lambda row: len(row.blocks) > 1)):
        runs.update(dict.fromkeys(rows, number))

    def grid_of(piece: Piece, edge: Edge) -> int:
        """An inner edge of a table has nothing to do with one of another table."""
        block = piece.pairs[0][0].block if piece.pairs else None
        if not block or not block.row.blocks[1:]:
            return -1
        is_outer = edge != Edge.MIDDLE and block is block.row.blocks[0 if edge == Edge.START else -1]
        is_outer = is_outer and not (block.row.table and _is_inner(block, edge, block.row.table.rows[0]))
        return -1 if is_outer else runs[block.row]

    for edge in Edge:
        places = [(grid_of(p, edge), _place(p.old, edge), p) for p in pieces if edge in p.edges]
        groups: list[list[Piece]] = []
        start = (0, 0.0)
        for grid, place, piece in sorted(places, key=lambda found: found[:2]):
            if not groups or grid != start[0] or place - start[1] > SAME_EDGE:
                groups.append([])
                start = grid, place
            groups[-1].append(piece)
        for group in (group for group in groups if group[1:]):
            x = _place(group[0].old, edge)
            is_across = (blocks.left < x - 2 * SAME_EDGE) & (x + 2 * SAME_EDGE < blocks.right)
            tops, bottoms = blocks.top[is_across], blocks.bottom[is_across]
            group.sort(key=lambda piece: piece.old.top)
            stacks = [group[:1]]
            for above, piece in pairwise(group):
                if len(tops) and ((tops > above.old.bottom) & (bottoms < piece.old.top)).any():
                    stacks.append([])
                stacks[-1].append(piece)
            yield from (Column(edge, stack) for stack in stacks if stack[1:])


def _is_inner(block: Block, edge: Edge, first_row: Row) -> bool:
    """A row that leaves its first or last cells blank starts or ends in the middle of its table."""
    if edge == Edge.START:
        return block.box.left > first_row.blocks[0].box.right
    return block.box.right < first_row.blocks[-1].box.left


def _tables(neighbours: Neighbours, columns: Sequence[Column]) -> list[list[Piece]]:
    """The pieces that stand side by side, joined with those that share their columns."""
    links: dict[Piece, list[Piece]] = defaultdict(list)
    for left, right in neighbours.side_by_side:
        links[left].append(right)
        links[right].append(left)
    for column in columns:
        for above, below in pairwise([member for member in column.members if member in links]):
            links[above].append(below)
            links[below].append(above)
    tables, seen = [], set()
    for start in links:
        if start not in seen:
            seen.add(start)
            table = [start]
            for piece in table:
                fresh = [other for other in dict.fromkeys(links[piece]) if other not in seen]
                seen.update(fresh)
                table += fresh
            tables.append(table)
    return tables
