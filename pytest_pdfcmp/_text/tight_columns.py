"""Parts the cells of tables whose columns stand hardly further apart than words."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from operator import attrgetter
from typing import NamedTuple

from pytest_pdfcmp._text.characters import LIST_MARKER
from pytest_pdfcmp._text.columns import empty_strips
from pytest_pdfcmp._text.records import (
    MIN_GUTTER,
    Fragment,
    Word,
    baselines_of,
    text_of,
    typical_size,
)
from pytest_pdfcmp._text.spaces import Spaces
from pytest_pdfcmp._text.unruled import MAX_ROW_GAP

# All in em. Where spaces are written, any gap between words that lacks one may part cells.
MIN_TIGHT_GUTTER = 0.2
# Where they are not, it must be wider than the space that TeX leaves after a full stop.
MIN_TIGHT_GUTTER_WITHOUT_SPACES = 0.45
# Edges that a producer lined up differ only by rounding.
SAME_EDGE = 0.05
# Two gaps can fall under each other by chance.
MIN_ROWS = 3
# A justified line's spaces differ by less than this ratio.
MAX_SPACE_RATIO = 1.3
# A sign, or the number of a footnote.
MAX_MARKER_GLYPHS = 2

Line = list[Fragment]


class _Gap(NamedTuple):
    """An empty stretch of a line that may part two cells. A margin has no word on one side."""

    left: float
    right: float
    before: Word | None
    after: Word | None


class _Crossing(NamedTuple):
    """Where an empty strip runs through a line."""

    gap: _Gap
    cell_end: float
    """The right edge of the text that follows the gap."""
    cells_in_line: int
    first_word: Word | None


def part_tight_columns(fragments: Sequence[Fragment], spaces: Spaces) -> list[Fragment]:
    """Cut fragments at each narrow gutter, and mark those that follow one."""
    parted: list[Fragment] = []
    for lines in _close_lines(fragments):
        starts = _column_starts(lines, spaces) if len(lines) > 1 else set()
        for line in lines:
            for fragment in line:
                parted += _cut(fragment, starts) if starts else [fragment]
    return parted


def _close_lines(fragments: Sequence[Fragment]) -> list[list[Line]]:
    """Group the lines that are close enough to be rows of one table."""
    groups: list[list[Line]] = []
    for line in baselines_of(fragments):
        if not groups or line[0].top - groups[-1][-1][0].bottom > MAX_ROW_GAP * line[0].size:
            groups.append([])
        groups[-1].append(line)
    return groups


def _column_starts(lines: list[Line], spaces: Spaces) -> set[int]:
    """The ids of the words that follow a narrow gutter."""
    em = typical_size(chain.from_iterable(lines))
    width = em * (MIN_TIGHT_GUTTER if spaces.are_written else MIN_TIGHT_GUTTER_WITHOUT_SPACES)
    gaps = [list(_gaps(line, spaces, width)) for line in lines]
    openings = []
    for line_gaps in gaps:
        openings.append([(gap.left, gap.right) for gap in line_gaps])
    starts: set[int] = set()
    for strip in empty_strips(openings, width):
        if strip.right - strip.left >= MIN_GUTTER * em:
            continue
        crossings = [_crossing(line, strip.right) for line in gaps[strip.first : strip.stop]]
        if _is_gutter(crossings, spaces, em):
            starts.update(id(crossing.gap.after) for crossing in crossings if crossing.gap.after)
    return starts


def _crossing(line: list[_Gap], x: float) -> _Crossing:
    at = bisect_left(line, x, key=attrgetter("right"))
    cell_end = line[at + 1].left if line[at].after else float("inf")
    return _Crossing(line[at], cell_end, len(line) - 1, line[0].after)


def _gaps(line: Line, spaces: Spaces, width: float) -> Iterator[_Gap]:
    reached, last = float("-inf"), None
    for fragment in line:
        if fragment.left - reached >= width:
            yield _Gap(reached, fragment.left, last, fragment.words[0])
        if fragment.left >= reached:
            yield from _inner_gaps(fragment, spaces, width)
        if fragment.right > reached:
            reached, last = fragment.right, fragment.words[-1]
    yield _Gap(reached, float("inf"), last, None)


def _inner_gaps(fragment: Fragment, spaces: Spaces, width: float) -> list[_Gap]:
    """The gaps between a fragment's words that are not the spaces of its text."""
    if fragment.words[0][0].style.paint == "invisible":
        return []  # OCR only guesses where words end.
    gaps = [_Gap(a[-1].end, b[0].x, a, b) for a, b in pairwise(fragment.words)]
    if gaps and LIST_MARKER.fullmatch(text_of(fragment.words[0])):
        del gaps[0]
    if gaps and not spaces.are_written:
        width = max(width, MAX_SPACE_RATIO * _space_width(fragment, gaps))
    wide = (gap for gap in gaps if gap.right - gap.left >= width and not _follows_leader(gap))
    return [gap for gap in wide if not spaces.lie_between(gap.left, gap.right, fragment.y, fragment.size)]


def _follows_leader(gap: _Gap) -> bool:
    """Such a gap is only the room that the last dot left over."""
    return gap.before is not None and all(glyph.text in ".·…" for glyph in gap.before[-2:])


def _space_width(fragment: Fragment, gaps: list[_Gap]) -> float:
    """How wide prose or type of a fixed pitch sets its spaces here. Zero for other text."""
    if any(word[0].text.islower() for word in fragment.words):
        return min(gap.right - gap.left for gap in gaps)
    advances = [glyph.end - glyph.x for glyph in chain.from_iterable(fragment.words)]
    return advances[0] if max(advances) - min(advances) < SAME_EDGE * fragment.size else 0


def _is_gutter(crossings: list[_Crossing], spaces: Spaces, em: float) -> bool:
    between = [crossing for crossing in crossings if crossing.gap.before and crossing.gap.after]
    if len(between) < MIN_ROWS - 1 or not _has_column_after(crossings):
        return False
    has_more_columns = any(crossing.cells_in_line > 2 for crossing in between)
    if not has_more_columns and all(_follows_marker(crossing) for crossing in between):
        return False
    aligned = _aligned(crossings, em)
    regular = sum(
        id(crossing) in aligned or crossing.gap.right - crossing.gap.left >= MIN_GUTTER * em
        for crossing in between
    )
    # A heading and one row are enough where the missing spaces and the other columns show a table.
    needed = MIN_ROWS - 1 if spaces.are_written and has_more_columns else MIN_ROWS
    return regular >= needed and 2 * regular > len(between)


def _has_column_after(crossings: list[_Crossing]) -> bool:
    """Whether the text that comes closest after a strip stands above or below more such text."""
    first, second = sorted(crossings, key=lambda crossing: crossing.gap.right)[:2]
    return second.gap.right < first.cell_end


def _follows_marker(crossing: _Crossing) -> bool:
    """Whether only a sign or short number stands before the gap, as in a list or a footnote."""
    before = crossing.gap.before
    return before is not None and before is crossing.first_word and len(before) <= MAX_MARKER_GLYPHS


def _aligned(crossings: list[_Crossing], em: float) -> set[int]:
    """The ids of the crossings whose cells share an edge with those above or below."""
    aligned: set[int] = set()
    for a, b in pairwise(crossing for crossing in crossings if crossing.gap.after):
        edges = ((a.gap.left, b.gap.left), (a.gap.right, b.gap.right), (a.cell_end, b.cell_end))
        if any(abs(one - other) < SAME_EDGE * em for one, other in edges):
            aligned.update((id(a), id(b)))
    return aligned


def _cut(fragment: Fragment, starts: set[int]) -> Iterator[Fragment]:
    words = fragment.words
    cuts = [at for at in range(1, len(words)) if id(words[at]) in starts]
    for start, stop in pairwise([0, *cuts, len(words)]):
        part = Fragment.of(words[start:stop]) if cuts else fragment
        yield replace(part, starts_column=True) if id(words[start]) in starts else part
