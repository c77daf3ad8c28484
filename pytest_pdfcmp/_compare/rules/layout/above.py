"""What stands above a place on a page, and where that is on the other side."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch, PlacedMark
from pytest_pdfcmp._document.anchors import Relation
from pytest_pdfcmp._document.boxes import BoxSet
from pytest_pdfcmp._document.lines import SAME_EDGE, words_by_line
from pytest_pdfcmp._document.structure import Block, DocumentPage, Role, Row, Word
from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.geometry import Box

FLOWING = (Role.BODY, Role.REPEATED_HEADING)


class Above(NamedTuple):
    gap: float
    word: Word | None
    """The last of the line, if it is text."""
    elsewhere: tuple[int, float] | None
    """Its page and its bottom on the other side. None for something that came or went."""


class _Body(NamedTuple):
    """The lines and figures of a page."""

    boxes: BoxSet
    owners: Sequence[Sequence[Word] | PlacedMark]
    unmatched_edges: Sequence[float]
    """The tops and bottoms of the marks that came, went or changed."""


class Bodies:
    def __init__(self, match: Match, marks: MarkMatch) -> None:
        self._partners, self._marks = match.words.partners, marks
        self._mark_partners: dict[PlacedMark, PlacedMark] = {}
        for old, new in marks.twins:
            self._mark_partners[old], self._mark_partners[new] = new, old
        self._of = cache(self._read)

    def above(self, page: DocumentPage, box: Box, *, in_line: bool) -> Above | None:
        """The lowest thing that ends above a box: of all, or of those that are right above it."""
        boxes, owners, _ = self._of(page)
        among = boxes.bottom <= box.top + SAME_EDGE
        if in_line:
            among &= (boxes.left < box.right) & (box.left < boxes.right)
        if not among.any():
            return None
        index = int(np.where(among, boxes.bottom, -np.inf).argmax())
        gap, owner = box.top - float(boxes.bottom[index]), owners[index]
        if isinstance(owner, PlacedMark):
            twin = self._mark_partners.get(owner)
            return Above(gap, None, (twin.page.number, twin.mark.box.bottom) if twin else None)
        # A repeated heading is a copy, so its partner may stand anywhere.
        kept = [word for word in owner if word in self._partners and word.row.role == Role.BODY]
        partner = self._partners[kept[0]] if kept else None
        return Above(gap, owner[-1], (partner.page.number, partner.box.bottom) if partner else None)

    def top_of(self, page: DocumentPage) -> float | None:
        boxes = self._of(page).boxes
        return float(boxes.top.min()) if len(boxes) else None

    def drop_of_marks_above(self, old: Word, new: Word) -> float:
        """The most that a mark above a word went up or down with it. 0 if the marks above it differ."""
        old_marks, new_marks = self._marks_above(old), self._marks_above(new)
        if old_marks is None or new_marks is None:
            return 0
        if {self._mark_partners.get(placed) for placed in old_marks} != set(new_marks):
            return 0
        if any(pair.old in old_marks for pair in chain.from_iterable(self._marks.figures)):
            return 0  # A figure's place is predicted by itself.
        drops = [self._mark_partners[placed].mark.box.top - placed.mark.box.top for placed in old_marks]
        return max(drops, key=abs, default=0)

    def _marks_above(self, word: Word) -> list[PlacedMark] | None:
        """None if a mark above the word came, went or changed."""
        _, owners, unmatched_edges = self._of(word.page)
        if any(edge < word.box.top for edge in unmatched_edges):
            return None
        marks = (owner for owner in owners if isinstance(owner, PlacedMark))
        return [placed for placed in marks if placed.mark.box.bottom <= word.box.top + SAME_EDGE]

    def has_running_mark(self, page: DocumentPage) -> bool:
        return not self._marks.running.isdisjoint(self._marks.by_page[page])

    def has_unmatched_mark(self, page: DocumentPage, top: float, bottom: float) -> bool:
        return any(top < edge < bottom for edge in self._of(page).unmatched_edges)

    def height_of_unmatched_marks(self, page: DocumentPage) -> float:
        edges = self._of(page).unmatched_edges
        return max(edges) - min(edges) if edges else 0

    def _read(self, page: DocumentPage) -> _Body:
        boxes, unmatched_edges = [], []
        owners: list[Sequence[Word] | PlacedMark] = []
        for block in level_blocks(page.rows_of(*FLOWING)):
            for line in words_by_line(block.words):
                boxes.append(Box.union(word.box for word in line))
                owners.append(line)
        top = max((row.box.bottom for row in page.rows_of(Role.HEADER)), default=0)
        for placed in self._marks.by_page[page]:
            box = placed.mark.box
            if placed.is_white or box.top < top or placed in self._marks.running:
                continue
            if placed not in self._marks.settled:
                unmatched_edges += [box.top, box.bottom]
            if placed.mark.paint.subject != Subject.RULE and not placed.lies(Relation.BEHIND):
                boxes.append(box)
                owners.append(placed)
        return _Body(BoxSet(boxes), owners, unmatched_edges)


def level_blocks(rows: Sequence[Row]) -> Iterator[Block]:
    """The blocks of the rows that are not rotated."""
    return chain.from_iterable(row.blocks for row in rows if row.is_level)
