"""The lines, stacks of lines and tables that words lie in. A word's length can push these about."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import groupby

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page import Joint
from pytest_pdfcmp._signature.tokens import Token

# In em: the most space between two lines of one block, and between two rows of one table.
MAX_LINE_GAP, MAX_ROW_GAP = 1.5, 4

Line = Sequence[Token]


def box_around(tokens: Iterable[Token]) -> Box:
    return Box.union(span.box for token in tokens for span in token.spans)


class Table:
    def __init__(self, cells: dict[int, Box]) -> None:
        self.cells = cells
        """The box around each cell's words, by its block."""
        self.box = Box.union(cells.values())

    def is_widest(self, token: Token) -> bool:
        """Whether no cell in its column is wider, leaving out those that span into other columns."""
        own = self.cells[token.block]
        neighbours = [cell for cell in self.cells.values() if cell is not own and _share_a_row(cell, own)]
        column = (cell for cell in self.cells.values() if _share_a_column(cell, own))
        return all(
            cell.width <= own.width + 1 or any(_share_a_column(cell, n) for n in neighbours)
            for cell in column
        )

    @cached_property
    def stretch(self) -> float:
        """A table of a set width shares out spare room by its columns' contents, so a change grows."""
        covered, reached = 0.0, self.box.left
        for cell in sorted(self.cells.values()):
            covered += max(0, cell.right - max(cell.left, reached))
            reached = max(reached, cell.right)
        return max(1.0, 2 * self.box.width / max(covered, 1) - 1)


def _share_a_row(a: Box, b: Box) -> bool:
    return a.top < b.bottom and b.top < a.bottom


def _share_a_column(a: Box, b: Box) -> bool:
    return a.left < b.right and b.left < a.right


class Containers:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens

    def line_of(self, token: Token) -> Line:
        """The words that share its line and its cell."""
        return self._lines[self._line_numbers[token.index_of_span]]

    def stack_around(self, line: Line, belongs: Callable[[Line], bool]) -> list[Line]:
        """The line, and those right above and below it as far as they belong."""
        stack, box = [line], box_around(line)
        reach = MAX_LINE_GAP * line[0].spans[0].style.size
        others = [(box_around(other), other) for other in self._lines if other is not line and belongs(other)]
        for other_box, other in sorted(others, key=lambda found: abs(found[0].top - box.top)):
            if box.grown(reach).overlaps(other_box):
                stack.append(other)
                box = Box.union([box, other_box])
        return stack

    def table_of(self, token: Token) -> Table | None:
        return self._tables.get(token.block)

    @cached_property
    def _lines(self) -> list[Line]:
        return _split(self.tokens, Joint.WRAP)

    @cached_property
    def _line_numbers(self) -> dict[int, int]:
        return {token.index_of_span: number for number, line in enumerate(self._lines) for token in line}

    @cached_property
    def _tables(self) -> dict[int, Table]:
        groups: list[dict[int, Box]] = []
        bottom = float("-inf")
        for row in _split(self.tokens, Joint.ROW):
            cells = {block: box_around(cell) for block, cell in groupby(row, key=lambda token: token.block)}
            box = Box.union(cells.values())
            if len(cells) > 1:
                if not -box.height < box.top - bottom < MAX_ROW_GAP * row[0].spans[0].style.size:
                    groups.append({})
                groups[-1] |= cells
                bottom = box.bottom
        return {block: table for table in map(Table, groups) for block in table.cells}


def _split(tokens: Sequence[Token], joint: Joint) -> list[Line]:
    parts: list[list[Token]] = []
    for token in tokens:
        if not parts or token.joint >= joint:
            parts.append([])
        parts[-1].append(token)
    return list(parts)
