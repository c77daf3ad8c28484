"""Orders a page's fragments as a person reads them: tables, then columns, then lines."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._text.characters import SENTENCE_END, continues_sentence, is_number
from pytest_pdfcmp._text.columns import Gutter, find_gutters
from pytest_pdfcmp._text.paragraphs import (
    MIN_INDENT,
    SPARE_ROOM,
    find_paragraphs,
    first_word_width,
    same_type,
    starts_item,
)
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
    lines_of,
    typical_size,
)
from pytest_pdfcmp._text.ruled import find_cells
from pytest_pdfcmp._text.spacing import close_gaps
from pytest_pdfcmp._text.unruled import MIN_LONE_CELL_GAP, find_section, read_rows, split_side_by_side

# A ruled box with more lines than this is a frame around a layout of its own.
MAX_CELL_LINES = 12
# Columns within columns end here, which bounds the work on a page of scattered text.
MAX_DEPTH = 16


def lay_out(fragments: Sequence[Fragment], room: Surroundings) -> list[Row]:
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
            tables.append(Table(list(_read_ruled(contents, room)), *outline))
            loose = rest
    return _arrange([*close_gaps(loose), *tables], room, 0)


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


def _read_ruled(contents: dict[Box, list[Piece]], room: Surroundings) -> Iterator[Row]:
    for _, group in groupby(
        sorted(contents, key=lambda cell: (cell.top, cell.left)), key=lambda cell: cell.top
    ):
        cells = list(group)
        texts = [[piece for piece in contents[cell] if isinstance(piece, Fragment)] for cell in cells]
        lines = [lines_of(text) for text in texts]
        if len(cells) > 1 and _holds_several_rows(lines):
            yield from read_rows(bands_of(line for cell in lines for line in cell), room)
            yield from (
                row for cell in cells for t in contents[cell] if isinstance(t, Table) for row in t.rows
            )
        elif any(_is_frame(contents[cell], len(cells)) for cell in cells):
            for cell, text in zip(cells, texts, strict=True):
                inside: list[Piece] = [piece for piece in contents[cell] if isinstance(piece, Table)]
                inside += close_gaps(text)
                yield from _arrange(inside, room._replace(left=cell.left, right=cell.right), 1)
        else:
            yield [block for text, cell in zip(texts, lines, strict=True) for block in _blocks_in(text, cell)]


def _blocks_in(fragments: list[Fragment], lines: list[Fragment]) -> list[Block]:
    """A cell is one block, unless it holds the headings of several columns that have no rules here."""
    return [[fragment] for fragment in fragments] if len(lines) == 1 and len(fragments) > 2 else [lines]


def _holds_several_rows(cells: list[list[Fragment]]) -> bool:
    """Some tables rule only their columns, or every few rows."""
    tall = [lines for lines in cells if len(lines) > 1]
    return len(tall) > 1 and any(all(is_number(line.text) for line in lines) for lines in tall)


def _is_frame(pieces: list[Piece], cells_in_row: int) -> bool:
    fragments = [piece for piece in pieces if isinstance(piece, Fragment)]
    lines = baselines_of(fragments)
    if len(fragments) < len(pieces) or len(lines) > MAX_CELL_LINES:
        return True
    if cells_in_row == 1:
        return len(fragments) > 1
    return cells_in_row == 2 and len(lines) > 1 and all(map(_has_cell_gap, lines))


def _has_cell_gap(line: list[Fragment]) -> bool:
    return len(columns_of(line, MIN_LONE_CELL_GAP * line[0].size)) > 1


def _arrange(pieces: Sequence[Piece], room: Surroundings, depth: int) -> list[Row]:
    bands = bands_of(pieces)
    gutters = find_gutters(bands, typical_size(pieces), room) if depth < MAX_DEPTH else []
    rows: list[Row] = []
    done = 0
    for gutter in gutters:
        rows += _read_down(bands[done : gutter.first], room, depth)
        between = [piece for band in bands[gutter.first : gutter.stop] for piece in band]
        rows += _read_columns(between, gutter, room, depth)
        done = gutter.stop
    return rows + list(_read_down(bands[done:], room, depth))


def _read_columns(pieces: list[Piece], gutter: Gutter, room: Surroundings, depth: int) -> list[Row]:
    sides = [[piece for piece in pieces if (piece.left < gutter.left) == side] for side in (True, False)]
    edge = max(piece.right for piece in sides[0])
    start = min(piece.left for piece in sides[1])
    left = _arrange(sides[0], room._replace(right=edge), depth + 1)
    right = _arrange(sides[1], room._replace(left=start, right=max(p.right for p in sides[1])), depth + 1)
    if len(left[-1]) == len(right[0]) == 1 and _flows_on(left[-1][0], right[0][0], edge, start):
        return [*left[:-1], [left[-1][0] + right[0][0]], *right[1:]]
    return left + right


def _flows_on(above: Block, below: Block, edge: float, start: float) -> bool:
    """Whether a paragraph runs from the foot of one column to the head of the next."""
    last, first = above[-1], below[0]
    is_full = edge - last.right < first_word_width(first) + SPARE_ROOM * last.size
    if not is_full or not same_type(last, first) or starts_item(first) or first.y > last.y:
        return False
    if continues_sentence(last.text, first.text):
        return True
    is_wrapped = len(above) > 1 and not SENTENCE_END.search(last.text)
    return is_wrapped and first.left - start < MIN_INDENT * first.size


def _read_down(bands: Sequence[Sequence[Piece]], room: Surroundings, depth: int) -> Iterator[Row]:
    for has_table, group in groupby(bands, key=lambda band: any(isinstance(p, Table) for p in band)):
        if has_table:
            for band in group:
                yield from _read_beside_table(band, room, depth)
        else:
            yield from _read_text(
                [[p for p in band if isinstance(p, Fragment)] for band in group], room, depth
            )


def _read_beside_table(band: Sequence[Piece], room: Surroundings, depth: int) -> Iterator[Row]:
    for has_table, group in groupby(
        columns_of(band, 0), key=lambda col: any(isinstance(p, Table) for p in col)
    ):
        pieces = [piece for column in group for piece in column]
        if has_table:
            yield from (row for piece in pieces if isinstance(piece, Table) for row in piece.rows)
        yield from _arrange([piece for piece in pieces if isinstance(piece, Fragment)], room, depth + 1)


def _read_text(bands: list[list[Fragment]], room: Surroundings, depth: int) -> Iterator[Row]:
    plain: list[Fragment] = []
    at = 0
    while at < len(bands):
        stop = find_section(bands, at)
        if stop == at:
            plain += _plain_lines(bands[at])
            at += 1
            continue
        yield from ([block] for block in find_paragraphs(plain, room))
        plain = []
        section = bands[at:stop]
        sides = split_side_by_side([fragment for band in section for fragment in band])
        if sides and depth < MAX_DEPTH:
            yield from _arrange(sides[0], room._replace(right=min(f.left for f in sides[1])), depth + 1)
            yield from _arrange(sides[1], room, depth + 1)
        else:
            yield from read_rows(section, room)
        at = stop
    yield from ([block] for block in find_paragraphs(plain, room))


def _plain_lines(band: list[Fragment]) -> list[Fragment]:
    # Side by side in one band, fragments are one line even where a skew sets them on other baselines.
    return [Fragment.joining(band)] if len(columns_of(band, 0)) == len(band) else lines_of(band)
