"""Gathers rows of cells into tables, with an empty string where a row leaves a column blank."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page import Span, cell_text, spans_by_cell

# In em: the most space between two rows of one table.
MAX_ROW_GAP = 2.6


class _Cell(NamedTuple):
    text: str
    box: Box


class _Row(NamedTuple):
    cells: list[_Cell]
    box: Box
    size: float


def tables_of(spans: Sequence[Span]) -> list[list[list[str]]]:
    """A table has at least two rows with more than one cell."""
    groups: list[list[_Row]] = []
    for row in _rows([span for span in spans if not span.angle]):
        last = groups[-1][-1] if groups and groups[-1] else None
        if not last or not -row.box.height < row.box.top - last.box.bottom <= MAX_ROW_GAP * row.size:
            groups.append([])
        if len(row.cells) > 1 or (groups[-1] and _fits_a_column(row, groups[-1])):
            groups[-1].append(row)
        else:
            groups.append([])
    for group in groups:
        while group and len(group[-1].cells) == 1:
            group.pop()
    return [_on_grid(group) for group in groups if len(group) > 1]


def _rows(spans: Sequence[Span]) -> list[_Row]:
    measured = []
    for row in spans_by_cell(spans):
        cells = [_Cell(cell_text(cell), Box.union(span.box for span in cell)) for cell in row]
        measured.append(_Row(cells, Box.union(cell.box for cell in cells), row[0][0].style.size))
    return measured


def _fits_a_column(row: _Row, table: Sequence[_Row]) -> bool:
    """A row of one cell, such as a group's heading, is in the table if it is set as close as the rows are."""
    gaps = [b.box.top - a.box.bottom for a, b in pairwise(table)]
    is_close = bool(gaps) and row.box.top - table[-1].box.bottom <= max(gaps) + 0.2 * row.size
    return is_close and row.size <= 1.1 * table[-1].size and row.box.width < 0.8 * table[-1].box.width


def _on_grid(rows: Sequence[_Row]) -> list[list[str]]:
    count = max(len(row.cells) for row in rows)
    full = [row for row in rows if len(row.cells) == count]
    columns = [Box.union(row.cells[column].box for row in full) for column in range(count)]
    table = []
    for row in rows:
        texts, column = [""] * count, 0
        for at, cell in enumerate(row.cells):
            # Each cell goes to the first column that it reaches, and leaves one for each cell after it.
            free = range(column, count - (len(row.cells) - at) + 1)
            column = min(free, key=lambda index: _gap(columns[index], cell.box))
            texts[column] = cell.text
            column += 1
        table.append(texts)
    return table


def _gap(a: Box, b: Box) -> float:
    return max(0.0, a.left - b.right, b.left - a.right)
