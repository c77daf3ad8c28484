"""Draws the same part of two pages, lined up, with the ignored regions made equal."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pytest_pdfcmp._compare.pixels.differences import STRICT, Rule, differing, planes_of, unequal
from pytest_pdfcmp._document.boxes import Flags, box_clusters, flagged_boxes
from pytest_pdfcmp._model.drawing import WHOLE, Canvas, Layer, Pixels, pixel_size
from pytest_pdfcmp._model.elements import PageElements
from pytest_pdfcmp._model.geometry import Box, Point, Zoom

# In pixels to the point: 288 dpi.
SCALE = 4.0
# An A0 sheet fits at full resolution. Larger pages are drawn coarser.
MAX_PAGE_PIXELS = 135_000_000
# A page is drawn in windows of this many pixels, so that memory does not grow with its size.
WINDOW_PIXELS, MAX_WINDOW_SIDE = 2_500_000, 5000
# In pixels. Differences this far apart are separate, and a window is drawn this much larger than is judged.
GAP, BORDER = 24, 8
# In points. A picture's edge is rounded outward, and so may stick out of the region that it fills.
REGION_MARGIN = 0.5


class DrawablePage(NamedTuple):
    """A page that can be drawn."""

    elements: PageElements
    canvas: Canvas


def shift_between(old: Box, new: Box) -> Point:
    return new.left - old.left, new.top - old.top


def merged_boxes(boxes: Sequence[Box], gap: float) -> list[Box]:
    """One box around each cluster of boxes that lie within `gap` of each other."""
    merged = []
    for cluster in box_clusters(boxes, gap):
        merged.append(Box.union(boxes[index] for index in cluster))
    return merged


class Patch(NamedTuple):
    """A box on the old page, and how far its content has moved on the new one."""

    box: Box
    shift: Point = (0.0, 0.0)


class Spot(NamedTuple):
    """A place where the pages differ."""

    box: Box
    """On the old page."""
    digest: str
    """Of its pixels on both."""


class Views:
    def __init__(self, old: DrawablePage, new: DrawablePage, finest: float = SCALE) -> None:
        self.old, self.new = old, new
        whole = Box.union([old.elements.page.box, new.elements.page.box])
        sides = max(whole.width, 1), max(whole.height, 1)
        share = min(
            1, math.sqrt(MAX_PAGE_PIXELS / math.prod(sides)) / SCALE, 10 * MAX_WINDOW_SIDE / max(sides)
        )
        self.scale = finest * share
        self._reach = whole.grown(2 * BORDER / self.scale)

    def draw(self, patch: Patch, old_layer: Layer, new_layer: Layer | None = None) -> tuple[Pixels, Pixels]:
        (box, (right, down)), size = patch, pixel_size(patch.box, self.scale)
        old = self.old.canvas.draw(box[:2], size, self.scale, old_layer)
        new = self.new.canvas.draw(
            (box.left + right, box.top + down), size, self.scale, new_layer or old_layer
        )
        regions = [
            *self.old.elements.regions,
            *(region.shifted(-right, -down) for region in self.new.elements.regions),
        ]
        self.make_equal(old, new, box, (region.grown(REGION_MARGIN) for region in regions))
        return old, new

    def make_equal(self, old: Pixels, new: Pixels, drawn: Box, boxes: Iterable[Box]) -> None:
        """Take the boxes out of the comparison of two pictures of `drawn`."""
        for box in boxes:
            if box.overlaps(drawn):
                part = self.slices(drawn, box)
                new[part] = old[part]

    def to_pixels(self, drawn: Box) -> Zoom:
        return Zoom(self.scale, -drawn.left * self.scale, -drawn.top * self.scale)

    def slices(self, drawn: Box, box: Box) -> tuple[slice, slice]:
        """The rows and columns that a box takes in a picture of `drawn`."""
        left, top, right, bottom = self.to_pixels(drawn).box(box.within(drawn))
        return slice(math.floor(top), math.ceil(bottom)), slice(math.floor(left), math.ceil(right))

    def windows(self, box: Box) -> Iterator[Box]:
        """Boxes that cover one between them, each with a border."""
        box = box.within(self._reach)
        across = max(1, math.ceil(box.width * self.scale / MAX_WINDOW_SIDE))
        down = max(
            1,
            math.ceil(box.area / across * self.scale**2 / WINDOW_PIXELS),
            math.ceil(box.height * self.scale / MAX_WINDOW_SIDE),
        )
        width, height = box.width / across, box.height / down
        for row in range(down):
            for column in range(across):
                part = Box(0, 0, width, height).shifted(box.left + column * width, box.top + row * height)
                yield part.grown(BORDER / self.scale)

    def boxes_of(self, flags: Flags, window: Box) -> list[Box]:
        """Around the flags of a window, leaving out its border."""
        inner = flags[BORDER - 1 : 1 - BORDER, BORDER - 1 : 1 - BORDER]
        to_points = self.to_pixels(window).undone()
        return [to_points.box(box) for box in flagged_boxes(inner, GAP, BORDER - 1, BORDER - 1)]

    def unequal_areas(self, within: Iterable[Box]) -> list[Box]:
        """Where the whole pages differ at all. Nothing else needs a closer look."""
        areas = []
        for box in within:
            for window in self.windows(box):
                areas += self.boxes_of(unequal(*self.draw(Patch(window), WHOLE)), window)
        return areas

    def spots(
        self,
        patch: Patch,
        old_layer: Layer,
        new_layer: Layer | None = None,
        *,
        rule: Rule = STRICT,
        blanks: Sequence[Box] = (),
    ) -> list[Spot]:
        """Where a layer differs within a patch."""
        spots = []
        for window in self.windows(patch.box):
            old, new = self.draw(Patch(window, patch.shift), old_layer, new_layer)
            self.make_equal(old, new, window, blanks)
            if not np.array_equal(old.view(np.uint32), new.view(np.uint32)):
                for box in self.boxes_of(differing(planes_of(old), planes_of(new), rule), window):
                    part = self.slices(window, box)
                    spots.append(
                        Spot(box, hashlib.sha256(old[part].tobytes() + new[part].tobytes()).hexdigest()[:16])
                    )
        return spots
