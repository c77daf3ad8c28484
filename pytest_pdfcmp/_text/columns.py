"""Finds the gutters that part columns of running text."""

import statistics
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from operator import itemgetter
from typing import NamedTuple

from pytest_pdfcmp._text.characters import continues_sentence, is_number
from pytest_pdfcmp._text.records import (
    MIN_GUTTER,
    Fragment,
    Piece,
    Surroundings,
    columns_of,
    fragments_among,
    lines_of,
    right_edge,
    text_of,
)

MIN_GUTTER_LINES = 4
# All in em. Text this wide on each side makes a gutter; narrower text must also read as prose.
MIN_COLUMN_WIDTH, MIN_PROSE_COLUMN_WIDTH = 12, 7
# A line or two set this far apart from the columns is a header or footer.
MIN_HEADER_GAP = 1.4

Band = Sequence[Piece]


class Gutter(NamedTuple):
    """A strip that is empty in the bands from `first` up to, but not including, `stop`."""

    left: float
    right: float
    first: int
    stop: int


def find_gutters(bands: Sequence[Band], em: float, room: Surroundings) -> list[Gutter]:
    """Gutters between columns of text, from the top down. No two share a band."""
    width = MIN_GUTTER * em
    openings = [_openings(band, width) for band in bands]
    strips: set[Gutter] = set()
    for strip in empty_strips(openings, width):
        strips.update(_trimmed(part, bands, em) for part in _cut_at_rules(strip, bands, room))
    chosen: list[Gutter] = []
    gaps_by_extent: dict[tuple[int, int], list[tuple[float, float]]] = {}
    for strip in sorted(strips, key=lambda strip: (strip.first - strip.stop, strip)):
        if any(strip.first < other.stop and other.first < strip.stop for other in chosen):
            continue
        extent = strip.first, strip.stop
        if extent not in gaps_by_extent:
            pieces = list(chain.from_iterable(bands[strip.first : strip.stop]))
            gaps_by_extent[extent] = _gaps_between_text_columns(pieces, em)
        if any(left <= strip.left and strip.right <= right for left, right in gaps_by_extent[extent]):
            chosen.append(strip)
    return sorted(chosen, key=lambda gutter: gutter.first)


def empty_strips(openings: list[list[tuple[float, float]]], width: float) -> set[Gutter]:
    """The tallest strips of at least this width that run down through the openings of successive lines."""
    return {_grown_upward(strip, openings, width) for strip in _strips(openings, width)}


def _openings(band: Band, width: float) -> list[tuple[float, float]]:
    """The empty stretches across a band, both margins included."""
    columns = columns_of(band, width)
    lefts = [float("-inf"), *map(right_edge, columns)]
    rights = [*(column[0].left for column in columns), float("inf")]
    return list(zip(lefts, rights, strict=True))


def _narrowed(strip: Gutter, openings: list[tuple[float, float]], width: float) -> list[Gutter]:
    first = bisect_left(openings, strip.left, key=itemgetter(1))
    stop = bisect_left(openings, strip.right, key=itemgetter(0))
    return [
        strip._replace(left=max(left, strip.left), right=min(right, strip.right))
        for left, right in openings[first:stop]
        if min(right, strip.right) - max(left, strip.left) >= width
    ]


def _strips(openings: list[list[tuple[float, float]]], width: float) -> Iterator[Gutter]:
    active: list[Gutter] = []
    for index, here in enumerate(openings):
        surviving = []
        for strip in active:
            if parts := _narrowed(strip, here, width):
                surviving += parts
            else:
                yield strip._replace(stop=index)
        lefts = sorted(strip.left for strip in surviving)
        active = surviving + [
            Gutter(left, right, index, len(openings))
            for left, right in here[1:-1]
            if bisect_left(lefts, left) == bisect_left(lefts, right)
        ]
    yield from active


def _grown_upward(strip: Gutter, openings: list[list[tuple[float, float]]], width: float) -> Gutter:
    while strip.first and (parts := _narrowed(strip, openings[strip.first - 1], width)):
        strip = max(parts, key=lambda part: part.right - part.left)._replace(first=strip.first - 1)
    return strip


def _cut_at_rules(strip: Gutter, bands: Sequence[Band], room: Surroundings) -> Iterator[Gutter]:
    """A rule across a gutter ends it, as under a masthead or between the rows of a table."""
    across = (rule for rule in room.rules if rule.left < strip.left and strip.right < rule.right)
    cuts = {bisect_left(bands, rule.top, strip.first, strip.stop, key=lambda b: b[0].top) for rule in across}
    for first, stop in pairwise(sorted(cuts | {strip.first, strip.stop})):
        yield strip._replace(first=first, stop=stop)


def _trimmed(strip: Gutter, bands: Sequence[Band], em: float) -> Gutter:
    def gap_above(index: int) -> float:
        return bands[index][0].top - max(piece.bottom for piece in bands[index - 1])

    # The short last line of a heading or paragraph across the columns stays with the rest of it.
    top = strip.first
    if 0 < top < strip.stop - 1 and len(bands[top]) == 1 and gap_above(top) < 0.8 * gap_above(top + 1):
        strip = strip._replace(first=top + 1)
    cuts = [index for index in range(strip.first + 1, strip.stop) if gap_above(index) > MIN_HEADER_GAP * em]
    chunks = list(pairwise([strip.first, *cuts, strip.stop]))
    body = [chunk for chunk in chunks if _holds_paragraphs(bands[chunk[0] : chunk[1]], strip)] or chunks
    return strip._replace(first=body[0][0], stop=body[-1][1])


def _holds_paragraphs(bands: Sequence[Band], strip: Gutter) -> bool:
    fragments = fragments_among(chain.from_iterable(bands))
    left_baselines = {round(fragment.y) for fragment in fragments if fragment.left < strip.left}
    right_baselines = {round(fragment.y) for fragment in fragments if fragment.left >= strip.left}
    return len(left_baselines) > 2 or len(right_baselines) > 2


def _gaps_between_text_columns(pieces: list[Piece], em: float) -> list[tuple[float, float]]:
    columns = columns_of(pieces, MIN_GUTTER * em)
    # A single piece, such as a page number, is no column.
    columns = [column for column in columns if len(column) > 1 or not isinstance(column[0], Fragment)]
    if len(columns) < 2 or not all(_is_text_column(column, em) for column in columns):
        return []
    if max(map(len, columns)) < MIN_GUTTER_LINES:
        return []
    return [(right_edge(a), b[0].left) for a, b in pairwise(columns)]


def _is_text_column(column: list[Piece], em: float) -> bool:
    fragments = fragments_among(column)
    if len(fragments) < len(column):
        return True
    lines = lines_of(fragments)
    size = min(em, statistics.median_low(line.size for line in lines))
    widths = sorted(fragment.width / size for fragment in fragments)
    run_ons = sum(continues_sentence(a.text, b.text) and len(a.words) > 1 for a, b in pairwise(lines))
    if 2 * sum(is_number(line.text) for line in lines) > len(lines):
        return False
    if 3 * run_ons >= len(lines) and widths[-1] >= MIN_PROSE_COLUMN_WIDTH:
        return True
    wide_count = sum(width >= MIN_COLUMN_WIDTH for width in widths)
    return _reads_as_sentences(lines) or wide_count >= max(2, min(len(lines) / 2, 8))


def _reads_as_sentences(lines: list[Fragment]) -> bool:
    """However narrow it is, a column is prose when its lines run on, and sentences end within them."""
    run_ons = sum(continues_sentence(a.text, b.text) for a, b in pairwise(lines))
    words = chain.from_iterable(line.words for line in lines)
    has_full_stop = any(text_of(word).endswith(".") for word in words)
    return has_full_stop and len(lines) > MIN_GUTTER_LINES and 2 * run_ons >= len(lines)
