"""Looks things up by their place on a page, so that no search goes through all of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Generic, TypeVar

from pytest_pdfcmp._model.geometry import Box

Thing = TypeVar("Thing")

# In points: about a short word.
CELL_SIDE = 24
# In cells: the longest side of an A1 sheet. A larger box is found by its top left part alone.
MAX_CELLS_ACROSS = 100


class Nearby(Generic[Thing]):
    """Only the latest `depth` things in each cell are found, which keeps a pile of words from taking long."""

    def __init__(self, things: Iterable[tuple[Box, Thing]] = (), depth: int = 100) -> None:
        self._cells: dict[tuple[int, int], list[int]] = defaultdict(list)
        self._things: list[tuple[Box, Thing]] = []
        self._depth = depth
        for box, thing in things:
            self.add(box, thing)

    def add(self, box: Box, thing: Thing) -> None:
        for cell in _cells_of(box):
            self._cells[cell].append(len(self._things))
        self._things.append((box, thing))

    def overlapping(self, box: Box) -> list[Thing]:
        """In the order in which they were added."""
        indexes: set[int] = set()
        for cell in _cells_of(box) if self._things else ():
            if cell in self._cells:
                indexes.update(self._cells[cell][-self._depth :])
        near = (self._things[index] for index in sorted(indexes))
        return [thing for place, thing in near if place.overlaps(box)]


def _cells_of(box: Box) -> Iterator[tuple[int, int]]:
    columns = range(int(box.left // CELL_SIDE), int(box.right // CELL_SIDE) + 1)
    rows = range(int(box.top // CELL_SIDE), int(box.bottom // CELL_SIDE) + 1)
    return product(columns[:MAX_CELLS_ACROSS], rows[:MAX_CELLS_ACROSS])
