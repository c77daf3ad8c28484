"""Chooses the part of the old and of the new page that shows a change."""

from collections.abc import Sequence
from typing import NamedTuple

from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.geometry import Box, Region, box_of
from pytest_pdfcmp._model.page import Frame

# In points. A change larger than this is plain to see on the whole page.
MAX_SMALL_SIZE = (260, 130)
MIN_WIDTH, ASPECT, MARGIN = 190, 3.6, 14
# A change lower than this, such as a lost border, is shown at its left end.
MAX_THIN_HEIGHT = 30
# A card gives a crop that is higher than this more room, or its words could not be read.
MAX_LOW_HEIGHT = 110
# A move is judged against what stands around it, so its crop has more of that.
MOVE_MARGIN = 36

_MOVES = (Property.POSITION, Property.ALIGNMENT, Property.ORDER)


class Crops(NamedTuple):
    old: Box
    new: Box
    is_small: bool
    move: tuple[Box, Box] | None = None
    """Where something was, and where it is."""


def crops_of(change: Change, old_frame: Frame, new_frame: Frame) -> Crops:
    olds, news = change.old_regions or change.regions, change.regions or change.old_regions
    if not news:
        return Crops(Box(0, 0, *old_frame[:2]), Box(0, 0, *new_frame[:2]), is_small=False)
    old, new = _focus(olds, change), _focus(news, change)
    is_move = bool(change.property in _MOVES and change.old_regions and change.regions)
    move, margin = ((old, new), MOVE_MARGIN) if is_move else (None, MARGIN)
    if is_move:
        old = new = Box.union([old, new])  # Centred on each, it would look unmoved.
    is_small = all(box.width <= MAX_SMALL_SIZE[0] and box.height <= MAX_SMALL_SIZE[1] for box in (old, new))
    if old.grown(MARGIN).overlaps(new):
        old = new = Box.union([old, new])
    width = max(MIN_WIDTH, old.width + 2 * margin, new.width + 2 * margin)
    height = max(width / ASPECT, old.height + 2 * margin, new.height + 2 * margin)

    def centred(box: Box, frame: Frame) -> Box:
        x, y = box.centre
        left, top = (
            max(0, min(x - width / 2, frame.width - width)),
            max(0, min(y - height / 2, frame.height - height)),
        )
        return Box(left, top, left + width, top + height).rounded(1)

    return Crops(centred(old, old_frame), centred(new, new_frame), is_small, move)


def _focus(regions: Sequence[Region], change: Change) -> Box:
    whole = Box.union(map(box_of, regions))
    if change.kind == Kind.TEXT or (whole.width <= MAX_SMALL_SIZE[0] and whole.height <= MAX_SMALL_SIZE[1]):
        return whole
    first = box_of(regions[0])
    is_thin = first.width > MAX_SMALL_SIZE[0] and first.height <= MAX_THIN_HEIGHT
    return first._replace(right=first.left + MIN_WIDTH) if is_thin else first
