"""Closes the wide gaps that part neither columns nor cells."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

from pytest_pdfcmp._text.characters import LIST_MARKER, is_number
from pytest_pdfcmp._text.markers import MAX_MARKER_GAP
from pytest_pdfcmp._text.records import MIN_GUTTER, Fragment, baselines_of
from pytest_pdfcmp._text.unruled import MAX_WRAP_STEP, lines_up

# All in em.
MAX_LINE_STEP = 4.5
# A justified line's spaces are equal, but for kerning.
MAX_STRETCH_SPREAD = 0.08


def close_gaps(fragments: Sequence[Fragment]) -> list[Fragment]:
    """Join a list marker to its item, and the words of a justified line to each other."""
    lines = baselines_of(fragments)
    closed = []
    for index, line in enumerate(lines):
        if len(line) > 1:
            nearby = lines[max(0, index - 3) : index] + lines[index + 1 : index + 4]
            nearby = [other for other in nearby if abs(other[0].y - line[0].y) < MAX_LINE_STEP * line[0].size]
            line = list(_with_markers(list(_justified(line, nearby))))
        closed += line
    return closed


def _with_markers(line: list[Fragment]) -> Iterator[Fragment]:
    at = 0
    while at < len(line):
        marker, item = line[at], line[min(at + 1, len(line) - 1)]
        is_marker = (
            item is not marker
            and LIST_MARKER.fullmatch(marker.text)
            and item.left - marker.right <= MAX_MARKER_GAP * item.size
            and not is_number(item.text)
            and not LIST_MARKER.fullmatch(item.text)
        )
        yield Fragment.joining([marker, item]) if is_marker else marker
        at += 2 if is_marker else 1


def _justified(line: list[Fragment], nearby: list[list[Fragment]]) -> Iterator[Fragment]:
    start = 0
    while start < len(line):
        stretch = _evenly_spaced_words(line, start)
        if len(stretch) == 1 or not _is_justified(stretch, nearby):
            stretch = stretch[:1]
        yield Fragment.joining(stretch)
        start += len(stretch)


def _evenly_spaced_words(line: list[Fragment], start: int) -> list[Fragment]:
    stretch = [line[start]]
    for at in range(start + 1, min(len(line), start + 20)):
        before, after = line[at - 1], line[at]
        spread = (after.left - before.right) - (line[start + 1].left - line[start].right)
        if len(before.words) > 1 or len(after.words) > 1 or abs(spread) > MAX_STRETCH_SPREAD * after.size:
            break
        stretch.append(after)
    # The cells of a table's row can be evenly spaced too, but hold numbers or capitalised headings.
    is_wide = len(stretch) > 1 and stretch[1].left - stretch[0].right > MAX_MARKER_GAP * stretch[0].size
    are_headings = is_wide and all(word.text[0].isupper() for word in stretch)
    are_numbers = 2 * sum(is_number(word.text) for word in stretch) >= len(stretch)
    return stretch[:1] if are_headings or are_numbers else stretch


def _is_justified(stretch: list[Fragment], nearby: list[list[Fragment]]) -> bool:
    # Words that may be headings or cells are prose only within a paragraph, and away from any like row.
    if not any(word.text[0].islower() for word in stretch):
        if any(_are_cells_like(other, stretch) for other in nearby):
            return False
        first = stretch[0]
        nearby = [other for other in nearby if abs(other[0].y - first.y) <= MAX_WRAP_STEP * first.size]
    return any(_bridges(other, stretch) for other in nearby)


def _are_cells_like(other: list[Fragment], stretch: list[Fragment]) -> bool:
    """Whether each of these words lines up with a cell of its own in another line."""
    beside = _beside(other, stretch)
    return len(beside) == len(stretch) and all(
        lines_up(word, [cell]) for word, cell in zip(stretch, beside, strict=True)
    )


def _beside(other: list[Fragment], stretch: list[Fragment]) -> list[Fragment]:
    first = bisect_left(other, stretch[0].left, key=attrgetter("right"))
    return other[first : bisect_left(other, stretch[-1].right, key=attrgetter("left"))]


def _bridges(other: list[Fragment], stretch: list[Fragment]) -> bool:
    """Whether a line nearby ends where these words end, and runs across one of their gaps."""
    size = stretch[0].size
    beside = _beside(other, stretch)
    if not beside or abs(beside[-1].right - stretch[-1].right) > 0.4 * size:
        return False
    their_gaps = [(a.right, b.left) for a, b in pairwise(beside)]
    for a, b in pairwise(stretch):
        shared_widths = (min(b.left, right) - max(a.right, left) for left, right in their_gaps)
        if beside[0].left < a.right and not any(width >= MIN_GUTTER * size for width in shared_widths):
            return True
    return False
