"""Joins a list marker that is larger than its item to the item's first line."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter

from pytest_pdfcmp._text.characters import LIST_MARKER
from pytest_pdfcmp._text.records import Fragment

# Up to this ratio of sizes, a marker lies too close to its item's baseline to be taken for another line's.
LARGE_MARKER_RATIO = 1.15
# In em of the item.
MAX_MARKER_GAP = 3
# The height in em at which a producer sets a marker level with its item: the baseline (browsers), the middle,
# the ascender (fpdf2) or the top (ReportLab).
LEVEL_HEIGHTS = (0, 0.33, 0.8, 1)
# In em of the item. A marker that is further off at every such height stands alone.
MAX_LEVEL_ERROR = 0.3


def join_large_markers(fragments: Sequence[Fragment]) -> list[Fragment]:
    """A large marker reaches across two lines, and its baseline can be nearer to the wrong one."""
    markers = [fragment for fragment in fragments if LIST_MARKER.fullmatch(fragment.text)]
    marker_ids = set(map(id, markers))
    lines = sorted((f for f in fragments if id(f) not in marker_ids), key=attrgetter("y", "left"))
    heights = [line.y for line in lines]
    marker_of: dict[int, Fragment] = {}
    smallest = min((line.size for line in lines), default=0)
    for marker in markers:
        if marker.size <= LARGE_MARKER_RATIO * smallest:
            continue
        beside = lines[bisect_left(heights, marker.y - marker.size) : bisect_right(heights, marker.bottom)]
        items = [line for line in beside if id(line) not in marker_of and _can_mark(marker, line)]
        if items:
            marker_of[id(min(items, key=lambda item: _level_error(marker, item)))] = marker
    joined = set(map(id, marker_of.values()))
    return [
        Fragment.joining([marker_of[id(fragment)], fragment]) if id(fragment) in marker_of else fragment
        for fragment in fragments
        if id(fragment) not in joined
    ]


def _can_mark(marker: Fragment, item: Fragment) -> bool:
    return (
        marker.size > LARGE_MARKER_RATIO * item.size
        and 0 <= item.left - marker.right <= MAX_MARKER_GAP * item.size
        and _level_error(marker, item) <= MAX_LEVEL_ERROR * item.size
    )


def _level_error(marker: Fragment, item: Fragment) -> float:
    return min(abs(marker.y - item.y - height * (marker.size - item.size)) for height in LEVEL_HEIGHTS)
