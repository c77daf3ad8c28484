"""Spreads a predicted shift from piece to piece, along the distances that they keep."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pytest_pdfcmp._compare.match.blocks import Piece, Shifts
from pytest_pdfcmp._document.boxes import BoxSet
from pytest_pdfcmp._document.lines import SAME_EDGE, Edge
from pytest_pdfcmp._document.structure import DocumentPage


class Tie(NamedTuple):
    """An edge of one piece predicts that of another."""

    source_edge: Edge
    target: Piece
    edge: Edge


class Ties:
    """The ties between pieces in one direction, across or down."""

    def __init__(self, shifts_of: Callable[[Piece], Shifts]) -> None:
        self.shifts_of = shifts_of
        self.predicted: dict[Piece, Shifts] = {}
        self._ties: dict[Piece, list[Tie]] = defaultdict(list)

    def tie(self, source: Piece, source_edge: Edge, target: Piece, edge: Edge) -> None:
        if source.new_page is target.new_page:
            self._ties[source].append(Tie(source_edge, target, edge))

    def spread(self, sources: Iterable[Piece], barred: Collection[Piece] = ()) -> list[Piece]:
        """Take these as predicted, with all that they reach. Returns the pieces that were reached."""
        waiting, reached = list(sources), []
        for source in waiting:
            self.predicted.setdefault(source, self.shifts_of(source))
        while waiting:
            source = waiting.pop()
            for source_edge, target, edge in self._ties[source]:
                shift = self.predicted[source][source_edge]
                if target in self.predicted or target in barred or abs(shift) <= SAME_EDGE / 8:
                    continue
                if abs(self.shifts_of(target)[edge] - shift) <= SAME_EDGE:
                    # It takes on the prediction and not its own shift, so that small errors cannot add up.
                    self.predicted[target] = (shift,) * 3 if target.is_rigid else self.shifts_of(target)
                    waiting.append(target)
                    reached.append(target)
        return reached


class Neighbours(NamedTuple):
    """Which pieces were next to each other in the old document."""

    side_by_side: list[tuple[Piece, Piece]]
    """Left and right."""
    stacked: list[tuple[Piece, Piece]]
    """Above and below."""


def by_old_page(pieces: Iterable[Piece]) -> dict[DocumentPage, list[Piece]]:
    pages = defaultdict(list)
    for piece in pieces:
        pages[piece.old_page].append(piece)
    return pages


def neighbours_of(pieces: Sequence[Piece]) -> Neighbours:
    found = Neighbours([], [])
    for on_page in by_old_page(pieces).values():
        boxes = BoxSet([piece.old for piece in on_page])
        for piece in on_page:
            found.side_by_side.extend((piece, on_page[index]) for index in _on_the_right(piece, boxes))
            found.stacked.extend((on_page[index], piece) for index in _above(piece, boxes))
    return found


def _on_the_right(piece: Piece, boxes: BoxSet) -> Iterator[int]:
    """The indexes of the nearest box on a piece's right, and of those that start where that one does."""
    box = piece.old
    margin = piece.em / 2  # A cell may be centred beside a taller one, between two of its lines.
    is_right = (boxes.top < box.bottom + margin / 2) & (box.top - margin / 2 < boxes.bottom)
    is_right &= boxes.left >= box.right - SAME_EDGE
    if is_right.any():
        nearest = boxes.left[is_right].min()
        yield from np.flatnonzero(is_right & (boxes.left <= nearest + SAME_EDGE)).tolist()


def _above(piece: Piece, boxes: BoxSet) -> set[int]:
    """The lowest of all, the lowest right above it, and a piece that ends in the line where it starts."""
    box = piece.old
    is_above = (boxes.bottom <= box.top + piece.em) & (boxes.top < box.top - 1)
    is_in_line = (boxes.left < box.right) & (box.left < boxes.right)
    choices = (is_above, is_above & is_in_line)
    return {int(np.where(among, boxes.bottom, -np.inf).argmax()) for among in choices if among.any()}
