"""Rectangles in points, measured from the top left of the page as displayed."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

Point = tuple[float, float]

POINTS_PER_INCH, MILLIMETRES_PER_INCH = 72, 25.4


class Box(NamedTuple):
    """A rectangle in points, from the top left of the page as displayed."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, points: Iterable[Point]) -> "Box":
        xs, ys = zip(*points, strict=True)
        return cls(min(xs), min(ys), max(xs), max(ys))

    @classmethod
    def union(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def corners(self) -> list[Point]:
        left, top, right, bottom = self
        return [(left, top), (right, top), (right, bottom), (left, bottom)]

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def shifted(self, right: float, down: float) -> "Box":
        return Box(self.left + right, self.top + down, self.right + right, self.bottom + down)

    def within(self, other: "Box") -> "Box":
        """The part that lies in the other box, which has no area when there is none."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box(left, top, max(left, right), max(top, bottom))

    def rounded(self, digits: int) -> "Box":
        return Box(*(round(edge, digits) for edge in self))

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def encloses(self, other: "Box") -> bool:
        return self.holds(other.left, other.top) and self.holds(other.right, other.bottom)

    def is_in_line_with(self, other: "Box") -> bool:
        """Whether they overlap from left to right, at whatever heights."""
        return self.left < other.right and other.left < self.right

    def overlaps(self, other: "Box") -> bool:
        return (
            self.left < other.right
            and other.left < self.right
            and self.top < other.bottom
            and other.top < self.bottom
        )

    def distance(self, other: "Box") -> float:
        """The furthest that any one edge lies from its counterpart."""
        return max(abs(mine - theirs) for mine, theirs in zip(self, other, strict=True))

    def turned(self, degrees: float) -> "Box":
        return Box.around(turn(x, y, degrees) for x, y in self.corners) if degrees else self


def uncovered_parts(whole: Box, covers: Iterable[Box]) -> list[Box]:
    """What the covers leave of a box, in pieces that do not overlap."""
    parts = [whole]
    for cover in covers:
        remaining = []
        for part in parts:
            if part.overlaps(cover):
                above, below, *beside = _sides_around(cover, part)
                band = part._replace(top=cover.top, bottom=cover.bottom)
                remaining += [above, below, *(side.within(band) for side in beside)]
            else:
                remaining.append(part)
        parts = [part for part in remaining if part.area > 0]
    return parts


def maximal_empty_boxes(whole: Box, obstacles: Iterable[Box]) -> list[Box]:
    """The largest boxes in `whole` that avoid the obstacles. They overlap, so any empty box lies in one."""
    boxes = [whole]
    for obstacle in obstacles:
        hit = [box for box in boxes if box.overlaps(obstacle)]
        boxes = [box for box in boxes if not box.overlaps(obstacle)]
        sides = []
        for box in hit:
            sides += _sides_around(obstacle, box)
        for side in sorted(sides, key=lambda side: side.area, reverse=True):
            if side.area > 0 and not any(box.encloses(side) for box in boxes):
                boxes.append(side)
    return boxes


def _sides_around(hole: Box, box: Box) -> list[Box]:
    """All of the box that lies above, below, left and right of the hole."""
    hole = hole.within(box)
    return [
        box._replace(bottom=hole.top),
        box._replace(top=hole.bottom),
        box._replace(right=hole.left),
        box._replace(left=hole.right),
    ]


class Zoom(NamedTuple):
    """Scales about the origin, then shifts."""

    factor: float = 1.0
    right: float = 0.0
    down: float = 0.0

    def point(self, x: float, y: float) -> Point:
        return x * self.factor + self.right, y * self.factor + self.down

    def box(self, box: Box) -> Box:
        return Box(*self.point(box.left, box.top), *self.point(box.right, box.bottom))

    def undone(self) -> "Zoom":
        return Zoom(1 / self.factor, -self.right / self.factor, -self.down / self.factor)


def turn(x: float, y: float, degrees: float) -> Point:
    """Rotate a point clockwise about the origin."""
    if not degrees:
        return x, y
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return x * cos - y * sin, x * sin + y * cos


def turned_on_page(box: Box, size: tuple[float, float], degrees: int) -> Box:
    """Where a box lies when its page, of this width and height, is turned clockwise by quarter turns."""
    page = Box(0, 0, *size).turned(degrees)
    return box.turned(degrees).shifted(-page.left, -page.top).rounded(4)


@dataclass(frozen=True, slots=True)
class Region:
    """A rectangle in points (1/72 inch) from the top left of the page as displayed.

    `page` is 1-based; `None` means every page and `-1` the last.
    """

    x: float
    y: float
    width: float
    height: float
    page: int | None = None

    @classmethod
    def mm(cls, x: float, y: float, width: float, height: float, page: int | None = None) -> "Region":
        """A region that is measured in millimetres. Its attributes are in points, as any other's."""
        x, y, width, height = (
            length / MILLIMETRES_PER_INCH * POINTS_PER_INCH for length in (x, y, width, height)
        )
        return cls(x, y, width, height, page)


def box_of(region: Region) -> Box:
    """A region without its page."""
    return Box(region.x, region.y, region.x + region.width, region.y + region.height)


def region_of(box: Box, page: int | None = None) -> Region:
    """The smallest region in whole points that covers the box."""
    x, y = math.floor(box.left), math.floor(box.top)
    return Region(x, y, max(1, math.ceil(box.right) - x), max(1, math.ceil(box.bottom) - y), page)
