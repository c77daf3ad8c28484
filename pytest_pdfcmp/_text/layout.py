"""Orders a page's fragments as a person reads them: tables, then columns, then lines."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby

from pytest_pdfcmp._text.cells import take_tables
from pytest_pdfcmp._text.characters import SENTENCE_END, continues_sentence
from pytest_pdfcmp._text.columns import Gutter, find_gutters
from pytest_pdfcmp._text.markers import join_large_markers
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
    bands_of,
    columns_of,
    fragments_among,
    lines_of,
    right_edge,
    rows_of_tables,
    typical_size,
)
from pytest_pdfcmp._text.unruled import find_section, read_rows, split_side_by_side

# Columns within columns end here, which bounds the work on a page of scattered text.
MAX_DEPTH = 16


def lay_out(fragments: Sequence[Fragment], room: Surroundings) -> list[Row]:
    return _arrange(take_tables(join_large_markers(fragments), room, _arrange), room)


def _arrange(pieces: Sequence[Piece], room: Surroundings, depth: int = 0) -> list[Row]:
    bands = bands_of(pieces)
    gutters = find_gutters(bands, typical_size(pieces), room) if depth < MAX_DEPTH else []
    rows: list[Row] = []
    done = 0
    for gutter in gutters:
        rows += _read_down(bands[done : gutter.first], room, depth)
        between = list(chain.from_iterable(bands[gutter.first : gutter.stop]))
        rows += _read_columns(between, gutter, room, depth)
        done = gutter.stop
    return rows + list(_read_down(bands[done:], room, depth))


def _read_columns(pieces: list[Piece], gutter: Gutter, room: Surroundings, depth: int) -> list[Row]:
    left_pieces = [piece for piece in pieces if piece.left < gutter.left]
    right_pieces = [piece for piece in pieces if piece.left >= gutter.left]
    edge = right_edge(left_pieces)
    start = min(piece.left for piece in right_pieces)
    left = _arrange(left_pieces, room._replace(right=edge), depth + 1)
    right = _arrange(right_pieces, room._replace(left=start, right=right_edge(right_pieces)), depth + 1)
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
    for has_table, group in groupby(bands, key=_has_table):
        if has_table:
            for band in group:
                yield from _read_beside_table(band, room, depth)
        else:
            yield from _read_text(list(map(fragments_among, group)), room, depth)


def _has_table(pieces: Sequence[Piece]) -> bool:
    return any(isinstance(piece, Table) for piece in pieces)


def _read_beside_table(band: Sequence[Piece], room: Surroundings, depth: int) -> Iterator[Row]:
    for _, columns in groupby(columns_of(band, 0), key=_has_table):
        pieces = list(chain.from_iterable(columns))
        yield from rows_of_tables(pieces)
        yield from _arrange(fragments_among(pieces), room, depth + 1)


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
        sides = split_side_by_side(list(chain.from_iterable(section)))
        if sides and depth < MAX_DEPTH:
            left, right = sides
            yield from _arrange(left, room._replace(right=min(f.left for f in right)), depth + 1)
            yield from _arrange(right, room, depth + 1)
        else:
            yield from read_rows(section, room)
        at = stop
    yield from ([block] for block in find_paragraphs(plain, room))


def _plain_lines(band: list[Fragment]) -> list[Fragment]:
    # Side by side in one band, fragments are one line even where a skew sets them on other baselines.
    return [Fragment.joining(band)] if len(columns_of(band, 0)) == len(band) else lines_of(band)
