"""The marks that can stretch, by the rows that they belong to."""

from collections import defaultdict
from functools import cache

from pytest_pdfcmp._compare.match.marks import MarkMatch, PlacedMark
from pytest_pdfcmp._document.anchors import Anchor, Relation
from pytest_pdfcmp._document.structure import DocumentPage, Row
from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.marks import Paint

# A border or fill, with rounded corners at most, has no more segments than this.
MAX_DECORATION_SEGMENTS = 160

Attached = tuple[PlacedMark, Anchor]


def can_stretch(placed: PlacedMark, anchor: Anchor) -> bool:
    """A bar beside its label cannot, since its length is its content."""
    mark = placed.mark
    if anchor.relation == Relation.BESIDE:
        return mark.paint.subject == Subject.RULE
    return not mark.bitmap and mark.segments <= MAX_DECORATION_SEGMENTS


class Attachments:
    def __init__(self, marks: MarkMatch) -> None:
        self._marks, self._on = marks, cache(self._read)
        self.repaints: set[tuple[Paint, Paint]] = set()
        """The pairs of paints of which one is known to have become the other, in both orders."""
        for old, new in marks.twins:
            self.repaints.update([(old.mark.paint, new.mark.paint), (new.mark.paint, old.mark.paint)])

    def _read(self, page: DocumentPage) -> dict[tuple[Relation, Row], list[Attached]]:
        found = defaultdict(list)
        for placed in self._marks.by_page[page]:
            for anchor in placed.anchors:
                if can_stretch(placed, anchor):
                    for row in dict.fromkeys(word.row for word in anchor.words):
                        found[anchor.relation, row].append((placed, anchor))
        return found

    def to(self, row: Row, relation: Relation) -> list[Attached]:
        return self._on(row.page).get((relation, row), [])
