"""The pieces that shared an edge, and the tables that they form."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from pytest_pdfcmp._compare.match.blocks import Piece
from pytest_pdfcmp._compare.rules.layout.above import level_blocks
from pytest_pdfcmp._compare.rules.layout.ties import Neighbours
from pytest_pdfcmp._document.boxes import BoxSet
from pytest_pdfcmp._document.lines import SAME_EDGE, Edge
from pytest_pdfcmp._document.structure import Block, DocumentPage, Row
from pytest_pdfcmp._model.geometry import Box


def place_of(box: Box, edge: Edge) -> float:
    return (box.left, (box.left + box.right) / 2, box.right)[edge]


@dataclass(eq=False)
class Column:
    """Pieces that shared an edge, one below the other."""

    edge: Edge
    members: list[Piece]

    @cached_property
    def shift(self) -> float:
        """The shift that most members share. In a tie, the smallest."""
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

    @cached_property
    def kept(self) -> list[Piece]:
        return list(filter(self.keeps, self.members))


class _Grid(NamedTuple):
    """Rows of several cells, one after the other."""

    number: int
    first_column_ends: float
    last_column_starts: float

    @classmethod
    def of(cls, number: int, rows: Sequence[Row]) -> "_Grid":
        rows = [*rows, *(row.table.rows[0] for row in rows if row.table)]
        first_column_ends = min(row.blocks[0].box.right for row in rows)
        last_column_starts = max(row.blocks[-1].box.left for row in rows)
        return cls(number, first_column_ends, last_column_starts)

    def ends_with(self, block: Block, edge: Edge) -> bool:
        """A row that leaves its first or last cells blank starts or ends in the middle of its table."""
        if edge == Edge.START:
            return block is block.row.blocks[0] and block.box.left <= self.first_column_ends
        return (
            edge == Edge.END and block is block.row.blocks[-1] and block.box.right >= self.last_column_starts
        )


def columns_of(pieces: Sequence[Piece]) -> Iterator[Column]:
    """The columns of one page. A block that lies across a column's edge splits the column in two."""
    page: DocumentPage = pieces[0].old_page
    blocks = BoxSet([block.box for block in level_blocks(page.rows)])
    grids: dict[Row, _Grid] = {}
    for number, (_, run) in enumerate(groupby(page.rows, lambda row: len(row.blocks) > 1)):
        rows = list(run)
        grids.update(dict.fromkeys(rows, _Grid.of(number, rows)))

    def grid_of(piece: Piece, edge: Edge) -> int:
        """An inner edge of a table has nothing to do with one of another table."""
        block = piece.pairs[0][0].block if piece.pairs else None
        if not block or not block.row.blocks[1:] or grids[block.row].ends_with(block, edge):
            return -1
        return grids[block.row].number

    for edge in Edge:
        places = [(grid_of(p, edge), place_of(p.old, edge), p) for p in pieces if edge in p.edges]
        groups: list[list[Piece]] = []
        start = (0, 0.0)
        for grid, place, piece in sorted(places, key=lambda found: found[:2]):
            if not groups or grid != start[0] or place - start[1] > SAME_EDGE:
                groups.append([])
                start = grid, place
            groups[-1].append(piece)
        for group in groups:
            if len(group) == 1:
                continue
            x = place_of(group[0].old, edge)
            is_across = (blocks.left < x - 2 * SAME_EDGE) & (x + 2 * SAME_EDGE < blocks.right)
            tops, bottoms = blocks.top[is_across], blocks.bottom[is_across]
            group.sort(key=lambda piece: piece.old.top)
            stacks = [group[:1]]
            for above, piece in pairwise(group):
                if len(tops) and ((tops > above.old.bottom) & (bottoms < piece.old.top)).any():
                    stacks.append([])
                stacks[-1].append(piece)
            yield from (Column(edge, stack) for stack in stacks if stack[1:])


def tables_of(neighbours: Neighbours, columns: Sequence[Column]) -> list[list[Piece]]:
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
