"""Reads ruled tables: hands words to their cells, and cells to their rows."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._text.characters import is_number
from pytest_pdfcmp._text.records import (
    Block,
    Fragment,
    Piece,
    Row,
    Surroundings,
    Table,
    Word,
    bands_of,
    baselines_of,
    columns_of,
    fragments_among,
    lines_of,
    rows_of_tables,
)
from pytest_pdfcmp._text.ruled import find_cells
from pytest_pdfcmp._text.spacing import close_gaps
from pytest_pdfcmp._text.tight_columns import part_tight_columns
from pytest_pdfcmp._text.unruled import MIN_UNALIGNED_CELL_GAP, read_rows

# A ruled box with more lines than this is a frame around a layout of its own.
MAX_LINES_IN_CELL = 12

Arrange = Callable[[Sequence[Piece], Surroundings], list[Row]]
"""Lays out what a frame holds."""


def take_tables(fragments: Sequence[Fragment], room: Surroundings, arrange: Arrange) -> list[Piece]:
    """The page's pieces, with each ruled table in place of the fragments that it holds."""
    tables: list[Table] = []
    loose = sorted(fragments, key=lambda fragment: (fragment.y, fragment.left))
    grids = find_cells(room.rules, [fragment.y for fragment in loose])
    # The smallest first, so that a table inside a frame is read as a table.
    for cells in sorted(grids, key=lambda cells: (Box.union(cells).width * Box.union(cells).height, cells)):
        contents, rest = _fill_cells(cells, loose)
        # A chart's grid has many cells, and hardly any text in them.
        if len(contents) > 1 and 5 * len(contents) >= len(cells):
            outline = Box.union(cells)
            for inner in [table for table in tables if outline.encloses(_box(table))]:
                if cell := next((cell for cell in cells if cell.encloses(_box(inner))), None):
                    contents.setdefault(cell, []).append(inner)
                    tables.remove(inner)
            tables.append(Table(list(_read_ruled(contents, room, arrange)), *outline))
            loose = rest
    return [*part_tight_columns(close_gaps(loose), room.spaces), *tables]


def _box(piece: Piece) -> Box:
    return Box(piece.left, piece.top, piece.right, piece.bottom)


def _fill_cells(cells: list[Box], fragments: list[Fragment]) -> tuple[dict[Box, list[Piece]], list[Fragment]]:
    """Hand each word to the cell around it. `fragments` are sorted by baseline, and so is the rest."""
    middles = sorted({(f.top + f.bottom) / 2 for f in fragments})
    cells_at: dict[float, list[Box]] = defaultdict(list)
    for cell in sorted(cells):
        for middle in middles[bisect_left(middles, cell.top) : bisect_left(middles, cell.bottom)]:
            cells_at[middle].append(cell)
    contents: dict[Box, list[Piece]] = {}
    rest = []
    for fragment in fragments:
        across = cells_at[(fragment.top + fragment.bottom) / 2]
        for home, group in groupby(fragment.words, key=lambda word: _cell_around(word, across)):
            words = list(group)
            part = fragment if len(words) == len(fragment.words) else Fragment.of(words)
            if home:
                contents.setdefault(home, []).append(part)
            else:
                rest.append(part)
    return contents, rest


def _cell_around(word: Word, across: list[Box]) -> Box | None:
    middle = (word[0].x + word[-1].end) / 2
    at = bisect_right(across, middle, key=lambda cell: cell.left)
    return across[at - 1] if at and middle <= across[at - 1].right else None


def _read_ruled(contents: dict[Box, list[Piece]], room: Surroundings, arrange: Arrange) -> Iterator[Row]:
    for _, group in groupby(
        sorted(contents, key=lambda cell: (cell.top, cell.left)), key=lambda cell: cell.top
    ):
        cells = list(group)
        texts = [fragments_among(contents[cell]) for cell in cells]
        lines = [lines_of(text) for text in texts]
        if len(cells) > 1 and _holds_several_rows(lines):
            yield from read_rows(bands_of(chain.from_iterable(lines)), room)
            for cell in cells:
                yield from rows_of_tables(contents[cell])
        elif any(_is_frame(contents[cell], len(cells)) for cell in cells):
            for cell, text in zip(cells, texts, strict=True):
                inside: list[Piece] = [piece for piece in contents[cell] if isinstance(piece, Table)]
                inside += part_tight_columns(close_gaps(text), room.spaces)
                yield from arrange(inside, room._replace(left=cell.left, right=cell.right))
        else:
            yield list(chain.from_iterable(map(_blocks_in, texts, lines)))


def _blocks_in(fragments: list[Fragment], lines: list[Fragment]) -> list[Block]:
    """A cell is one block, unless it holds the headings of several columns that have no rules here."""
    return [[fragment] for fragment in fragments] if len(lines) == 1 and len(fragments) > 2 else [lines]


def _holds_several_rows(cells: list[list[Fragment]]) -> bool:
    """Some tables rule only their columns, or every few rows."""
    tall = [lines for lines in cells if len(lines) > 1]
    return len(tall) > 1 and any(map(_are_numbers, tall))


def _are_numbers(lines: list[Fragment]) -> bool:
    return all(is_number(line.text) for line in lines)


def _is_frame(pieces: list[Piece], cells_in_row: int) -> bool:
    fragments = fragments_among(pieces)
    lines = baselines_of(fragments)
    if len(fragments) < len(pieces) or len(lines) > MAX_LINES_IN_CELL:
        return True
    if cells_in_row == 1:
        return len(fragments) > 1
    return cells_in_row == 2 and len(lines) > 1 and all(map(_has_cell_gap, lines))


def _has_cell_gap(line: list[Fragment]) -> bool:
    return len(columns_of(line, MIN_UNALIGNED_CELL_GAP * line[0].size)) > 1
