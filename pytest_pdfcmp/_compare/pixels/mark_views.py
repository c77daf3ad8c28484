"""Draws some marks apart from their page: to see how much of them shows, and magnified."""

from collections.abc import Iterator, Sequence

from pytest_pdfcmp._compare.pixels.differences import STRICT, distance, planes_of
from pytest_pdfcmp._compare.pixels.views import DrawablePage, Patch, Spot, Views
from pytest_pdfcmp._document.boxes import box_clusters
from pytest_pdfcmp._model.drawing import GRAPHICS, Layer, only, pixel_size
from pytest_pdfcmp._model.geometry import Box, Point
from pytest_pdfcmp._model.marks import COLOUR_TOLERANCE, Mark

# In points. Marks further apart are drawn separately.
CLUSTER_GAP = 40
# Marks of up to this many points are also drawn at this many pixels to the point.
SMALL_MARK, MAGNIFIED = 8, 16.0
MAGNIFIED_RULE = STRICT._replace(floor=40, reach=2)
# So many marks on a page are drawn one by one. More are drawn together.
MAX_SINGLE_DRAWINGS = 300


def shown_share(
    drawable: DrawablePage, marks: Sequence[Mark], scale: float, layer: Layer = GRAPHICS
) -> float:
    """The share of their box in which the page would look different without some marks."""
    box = Box.union(mark.box for mark in marks).grown(1).within(drawable.elements.page.box)
    scale = min(scale, 1000 / max(min(box.width, box.height), box.area**0.5, 1))
    others = frozenset(mark.number for mark in drawable.elements.marks) - (only(marks).marks or frozenset())
    drawn = (
        drawable.canvas.draw(box[:2], pixel_size(box, scale), scale, chosen)
        for chosen in (layer, layer._replace(marks=others))
    )
    return float((distance(*map(planes_of, drawn)).max(axis=0) > COLOUR_TOLERANCE).mean())


def is_fine(mark: Mark) -> bool:
    """A dot or a tick, or a line with fine detail, such as a wavy one."""
    short, long = sorted((mark.box.width, mark.box.height))
    return not mark.bitmap and (long <= SMALL_MARK or (short <= SMALL_MARK and mark.segments > long))


def magnified_spots(
    views: Views, boxes: Sequence[Box], shift: Point, old: Layer, new: Layer, blanks: Sequence[Box]
) -> Iterator[Spot]:
    """A bullet is only a few pixels wide, so small marks that were built anew are drawn larger."""
    magnified = Views(views.old, views.new, MAGNIFIED)
    for cluster in box_clusters(boxes, 1)[:MAX_SINGLE_DRAWINGS]:
        box = Box.union(boxes[index] for index in cluster)
        if min(box.width, box.height) <= SMALL_MARK:
            yield from magnified.spots(Patch(box, shift), old, new, rule=MAGNIFIED_RULE, blanks=blanks)
