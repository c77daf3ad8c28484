"""Groups flagged cells, or boxes, that lie near each other."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pytest_pdfcmp._model.geometry import Box, Region, region_of

Flags = NDArray[np.bool_]

# More regions than this are given as the one around them.
MAX_REGIONS = 60
MAX_GRID_SIDE = 1000


def flagged_boxes(flags: Flags, gap: int, left: int = 0, top: int = 0) -> Iterator[Box]:
    """In cells. Flags more than `gap` cells apart, across a whole row or column, get boxes of their own."""
    if not flags.any():
        return
    rows = _stretches(np.asarray(flags.any(axis=1)), gap)
    columns = _stretches(np.asarray(flags.any(axis=0)), gap)
    if len(rows) == len(columns) == 1:
        yield Box(left + columns[0][0], top + rows[0][0], left + columns[0][1], top + rows[0][1])
    elif len(rows) > 1:
        for start, stop in rows:
            yield from flagged_boxes(flags[start:stop], gap, left, top + start)
    else:
        for start, stop in columns:
            yield from flagged_boxes(flags[:, start:stop], gap, left + start, top)


def _stretches(flags: Flags, gap: int) -> list[tuple[int, int]]:
    indexes = np.flatnonzero(flags)
    parts = np.split(indexes, np.flatnonzero(np.diff(indexes) > gap) + 1)
    return [(int(part[0]), int(part[-1]) + 1) for part in parts]


def box_clusters(boxes: Sequence[Box], gap: float) -> list[list[int]]:
    """The indexes of the boxes in each cluster. `gap` is in points."""
    if not boxes:
        return []
    whole = Box.union(boxes)
    cell = max(gap / 2, max(whole.width, whole.height) / MAX_GRID_SIDE)
    cells = []
    for box in boxes:
        cells.append(Box(*(math.floor(edge / cell) for edge in box.shifted(-whole.left, -whole.top))))
    flags = np.zeros((int(whole.height / cell) + 2, int(whole.width / cell) + 2), np.bool_)
    for left, top, right, bottom in cells:
        flags[int(top) : int(bottom) + 1, int(left) : int(right) + 1] = True
    labels = np.zeros(flags.shape, np.int32)
    for label, (left, top, right, bottom) in enumerate(flagged_boxes(flags, 2)):
        labels[int(top) : int(bottom), int(left) : int(right)] = label
    clusters: dict[int, list[int]] = {}
    for index, box in enumerate(cells):
        clusters.setdefault(int(labels[int(box.top), int(box.left)]), []).append(index)
    return list(clusters.values())


def as_regions(boxes: Sequence[Box]) -> tuple[Region, ...]:
    """For a change: the boxes, or one for each cluster where there are many."""
    if len(boxes) > MAX_REGIONS:
        unions = []
        for cluster in box_clusters(boxes, 4):
            unions.append(Box.union(boxes[index] for index in cluster))
        boxes = unions
    return tuple(map(region_of, [Box.union(boxes)] if len(boxes) > MAX_REGIONS else boxes))


class BoxSet:
    """Many boxes, to be asked about at once."""

    def __init__(self, boxes: Sequence[Box]) -> None:
        self.left, self.top, self.right, self.bottom = np.array(boxes, np.float64).reshape(-1, 4).T
        self.centre_x, self.centre_y = (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def __len__(self) -> int:
        return len(self.left)

    def overlapping(self, box: Box) -> Flags:
        return (
            (self.left < box.right)
            & (box.left < self.right)
            & (self.top < box.bottom)
            & (box.top < self.bottom)
        )

    @property
    def areas(self) -> NDArray[np.float64]:
        areas: NDArray[np.float64] = (self.right - self.left) * (self.bottom - self.top)
        return areas

    def shared_areas(self, box: Box) -> NDArray[np.float64]:
        across = np.minimum(self.right, box.right) - np.maximum(self.left, box.left)
        down = np.minimum(self.bottom, box.bottom) - np.maximum(self.top, box.top)
        areas: NDArray[np.float64] = across.clip(0) * down.clip(0)
        return areas

    def touch(self, box: Box) -> bool:
        return bool(self.overlapping(box).any())

    def centred_in(self, box: Box) -> Flags:
        x, y = self.centre_x, self.centre_y
        return (box.left <= x) & (x <= box.right) & (box.top <= y) & (y <= box.bottom)

    def distances(self, box: Box) -> NDArray[np.float64]:
        """Mostly up and down, since what is drawn with a line may lie far along it."""
        across, down = self._apart(box)
        distances: NDArray[np.float64] = down + across / 20
        return distances

    def gaps(self, box: Box) -> NDArray[np.float64]:
        """The shortest distance from each box to this one."""
        return np.hypot(*self._apart(box))

    def _apart(self, box: Box) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        across = np.maximum(0, np.maximum(self.left - box.right, box.left - self.right))
        return across, np.maximum(0, np.maximum(self.top - box.bottom, box.top - self.bottom))

    def nearest_above(self, box: Box) -> int | None:
        """The index of the nearest box whose middle lies above this one."""
        return self._nearest(box, self.top + self.bottom < 2 * box.top)

    def nearest_below(self, box: Box) -> int | None:
        return self._nearest(box, self.top + self.bottom > 2 * box.bottom)

    def nearest_beside(self, box: Box, *, on_the_left: bool) -> int | None:
        level = (self.top < box.bottom) & (box.top < self.bottom)
        x = box.centre[0]
        return self._nearest(box, level & (self.centre_x < x if on_the_left else self.centre_x >= x))

    def _nearest(self, box: Box, among: Flags) -> int | None:
        return int(np.where(among, self.distances(box), np.inf).argmin()) if among.any() else None
