"""Writes out the tables that `assign_roles` found as rows of strings, with an empty one for a blank cell.

A comparison needs only the rows that have several cells, and may take two tables for one at the turn of a
page. A reader also wants the headings of groups, and only those parts joined that are one table.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from statistics import median_high
from typing import NamedTuple

from pytest_pdfcmp._document.roles import MARGIN_SHARE, running_rows
from pytest_pdfcmp._document.structure import DocumentPage, Role, Row
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page import cell_text, spans_by_cell

# In em: the most space between well-padded rows, which must also share their columns.
MAX_PADDED_ROW_GAP = 3.2
# In em: how much the space between the rows of one table varies.
ROW_GAP_SLACK = 0.2
# A heading stands up to so many times as far from the rows as they do from each other.
MAX_HEADING_GAP_RATIO = 2
# Of a table's size and width. A line that is larger is a title, and one that is wider a paragraph.
MAX_GROUP_HEADING_SIZE, MAX_GROUP_HEADING_WIDTH = 1.1, 0.8
# Of the page's height. A table that ends further down has run out of room.
FULL_PAGE_SHARE = 0.75

_AMOUNT = re.compile(r"\d[.,]\d")

TableText = list[list[str]]


class _TableRow(NamedTuple):
    row: Row
    texts: tuple[str, ...]
    boxes: tuple[Box, ...]

    @property
    def cell_count(self) -> int:
        return len(self.texts)


_Part = list[_TableRow]
"""What one page has of a table."""


class Tables:
    """The tables of pages that `assign_roles` has seen, without running headers and footers."""

    def __init__(self, pages: Sequence[DocumentPage]) -> None:
        running = running_rows(pages)
        found = {page: _parts_of(page) for page in pages}
        of_tables: set[tuple[str, ...]] = set()
        for part in chain.from_iterable(found.values()):
            of_tables.update(row.texts for row in _own_running_rows(part, running))
        self._parts: dict[DocumentPage, list[_Part]] = {page: [] for page in pages}
        for page, parts in found.items():
            for part in parts:
                if kept := [row for row in part if row.row not in running or row.texts in of_tables]:
                    self._parts[page].append(kept)

    def on_page(self, page: DocumentPage) -> list[TableText]:
        return _written(self._parts[page])

    def joined(self) -> list[TableText]:
        """Across pages, with a repeated heading once."""
        return _written([_joined(table) for table in _grouped(self._parts.values())])


def _grouped(pages: Iterable[Sequence[_Part]]) -> list[list[_Part]]:
    """The parts of each table."""
    tables: list[list[_Part]] = []
    unfinished: list[_Part] = []
    for parts in pages:
        first, last = _outermost(parts, above=True), _outermost(parts, above=False)
        earlier, unfinished = unfinished, []
        for part in parts:
            if part is first and earlier and _continues(earlier, part):
                table = earlier
            else:
                table = []
                tables.append(table)
            table.append(part)
            if part is last:
                unfinished = table
    return tables


def _parts_of(page: DocumentPage) -> list[_Part]:
    """The parts of tables on a page. Each starts with a row of several cells."""
    rows = [_table_row(row) for row in page.rows if row.is_level]
    parts: list[_Part] = []
    part: _Part = []
    for at, row in enumerate(rows):
        if part and (_is_next_row(row, part) or _is_group_heading(row, part, rows[at + 1 : at + 2])):
            part.append(row)
        elif row.cell_count > 1:
            part = [row]
            parts.append(part)
        else:
            part = []
    return parts


def _table_row(row: Row) -> _TableRow:
    """Split a row into cells as the page's text does, where leader dots do not start a cell."""
    (cells,) = spans_by_cell(chain.from_iterable(word.spans for word in row.words))
    boxes = []
    for cell in cells:
        boxes.append(Box.union(span.box for span in cell))
    return _TableRow(row, tuple(map(cell_text, cells)), tuple(boxes))


def _gap(above: _TableRow, below: _TableRow) -> float:
    """In em."""
    return (below.row.box.top - above.row.box.bottom) / below.row.size


def _is_next_row(row: _TableRow, part: _Part) -> bool:
    last = part[-1]
    if row.cell_count == 1:
        return False
    if row.row.table and row.row.table is last.row.table:
        return True
    return 0 < _gap(last, row) <= MAX_PADDED_ROW_GAP and _shares_columns([row], part)


def _is_group_heading(row: _TableRow, part: _Part, following: Sequence[_TableRow]) -> bool:
    """A row of one cell is in the table if it is set as close as the rows are."""
    if row.cell_count > 1:
        return False
    gaps = [_gap(above, below) for above, below in pairwise(part)]
    if not gaps and following and following[0].cell_count == part[0].cell_count:
        gaps = [min(_gap(row, following[0]), MAX_PADDED_ROW_GAP)] if _shares_columns(following, part) else []
    is_close = bool(gaps) and 0 < _gap(part[-1], row) <= max(gaps) + ROW_GAP_SLACK
    is_narrow = row.row.box.width < MAX_GROUP_HEADING_WIDTH * max(other.row.box.width for other in part)
    return is_close and is_narrow and row.row.size <= MAX_GROUP_HEADING_SIZE * part[-1].row.size


def _columns(rows: Sequence[_TableRow]) -> list[Box]:
    count = max(row.cell_count for row in rows)
    full = [row.boxes for row in rows if row.cell_count == count]
    return [Box.union(cells) for cells in zip(*full, strict=True)]


def _shares_columns(rows: Sequence[_TableRow], part: _Part) -> bool:
    """A shorter row, such as a total, need only end in a column, since its label may span several."""
    own, columns = _columns(rows), _columns(part)
    if len(own) == len(columns):
        return all(map(Box.is_in_line_with, own, columns))
    fewer, more = sorted((own, columns), key=len)
    return any(map(fewer[-1].is_in_line_with, more))


def _own_running_rows(part: _Part, running: Collection[Row]) -> Iterator[_TableRow]:
    """A table's heading recurs as a header does, but has the cells and the spacing of its other rows."""
    body = [at for at, row in enumerate(part) if row.cell_count > 1 and row.row not in running]
    if len(body) < 2:
        return
    gaps = [_gap(above, below) for above, below in pairwise(part)]
    usual_count = median_high(part[at].cell_count for at in body)
    max_gap = MAX_HEADING_GAP_RATIO * median_high(gaps[body[0] : body[-1]])
    upward = zip(reversed(part[: body[0]]), reversed(gaps[: body[0]]), strict=True)
    downward = zip(part[body[-1] + 1 :], gaps[body[-1] :], strict=True)
    for outward in (upward, downward):
        for row, gap in outward:
            if row.cell_count < usual_count or gap > max_gap:
                break
            yield row


def _rows_beyond(part: _Part, *, above: bool) -> list[Row]:
    """The rows of the body between it and the top or the bottom of its page."""
    rows = [row for row in part[0].row.page.rows if row.is_level and row.role == Role.BODY]
    if above:
        return [row for row in rows if row.box.bottom < part[0].row.box.top]
    return [row for row in rows if row.box.top > part[-1].row.box.bottom]


def _outermost(parts: Sequence[_Part], *, above: bool) -> _Part | None:
    """The one that starts or ends the page. A header or a footer may look like a narrower one."""
    found = []
    for part in parts:
        height = part[0].row.page.box.height
        beyond = _rows_beyond(part, above=above)
        reaches = [row.box.bottom if above else height - row.box.top for row in beyond]
        if max(reaches, default=0) <= MARGIN_SHARE * height:
            found.append(part)
    return max(found, key=lambda part: (len(_columns(part)), len(part)), default=None)


def _continues(table: Sequence[_Part], part: _Part) -> bool:
    earlier, last = table[-1], table[-1][-1].row
    # Those may be a header that only one page has. A title, or room left on the page, tells a new start.
    if between := _rows_beyond(earlier, above=False) + _rows_beyond(part, above=True):
        has_title = any(row.size > MAX_GROUP_HEADING_SIZE * last.size for row in between)
        if has_title or last.box.bottom < FULL_PAGE_SHARE * last.page.box.height:
            return False
    if part[0].texts == table[0][0].texts:
        return True
    has_own_heading = not _has_digits(part[0]) and all(map(_has_digits, [earlier[-1], part[-1]]))
    return not has_own_heading and _shares_columns(part, earlier)


def _has_digits(row: _TableRow) -> bool:
    return any(map(str.isdigit, "".join(row.texts)))


def _joined(parts: Sequence[_Part]) -> list[_TableRow]:
    rows = list(parts[0])
    counts = Counter(row.texts for row in rows)
    for part in parts[1:]:
        repeated = 0
        for heading, row in zip(parts[0], part, strict=False):
            # Two rows of data may be alike, too.
            is_data = counts[row.texts] > 1 or any(map(_AMOUNT.search, row.texts))
            if heading.texts != row.texts or is_data:
                break
            repeated += 1
        rows += part[repeated:]
    return rows


def _written(tables: Sequence[list[_TableRow]]) -> list[TableText]:
    """A table has at least two rows with several cells, and ends with one."""
    written = []
    for rows in tables:
        with_cells = [at for at, row in enumerate(rows) if row.cell_count > 1]
        if len(with_cells) > 1:
            columns = _columns(rows)
            written.append([_in_columns(row, columns) for row in rows[: with_cells[-1] + 1]])
    return written


def _in_columns(row: _TableRow, columns: Sequence[Box]) -> list[str]:
    """Each cell goes to the first column that it reaches, and leaves one for each cell after it."""
    texts, column = [""] * len(columns), 0
    for at, box in enumerate(row.boxes):
        free = range(column, len(columns) - (row.cell_count - at) + 1)
        column = min(
            free, key=lambda index: max(0, columns[index].left - box.right, box.left - columns[index].right)
        )
        texts[column] = row.texts[at]
        column += 1
    return texts
