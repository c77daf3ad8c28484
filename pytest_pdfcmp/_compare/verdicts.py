"""What comparing two pages gives, before the whole document is looked at."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pytest_pdfcmp._model.changes import Change, PageStatus
from pytest_pdfcmp._model.content import Item
from pytest_pdfcmp._model.marks import Mark, Paint
from pytest_pdfcmp._signature.tokens import WordPair

Pattern = tuple[Paint, int, int]
"""A mark's paint with its left and right edge, which the borders and stripes of a table repeat."""


class Stray(NamedTuple):
    """A mark that has no partner on the other page. It may have one on another."""

    mark: Mark
    with_unmatched_line: bool = False
    """It is like a border or stripe of a line that came or went."""
    below_edit: bool = False


@dataclass(frozen=True)
class Unpaired:
    """What one page of a pair has, and the other has not."""

    marks: Sequence[Stray] = ()
    items: Sequence[Item] = ()
    patterns: frozenset[Pattern] = frozenset()
    """Those of all its marks."""


@dataclass(frozen=True)
class PageVerdict:
    """What comparing one pair of pages found, before other pages are taken into account."""

    changes: Sequence[Change] = ()
    similarity: float = 1.0
    """Of the text, from 0 to 1."""
    edited_words: int = 0
    gone: Unpaired = Unpaired()
    come: Unpaired = Unpaired()
    has_resized_mask: bool = False
    repaints: Sequence[tuple[Paint, Paint]] = ()
    """Each old paint that was reported as changed, with its new one."""

    @property
    def matches(self) -> bool:
        return not (self.changes or self.gone.marks or self.gone.items or self.come.marks or self.come.items)


class Crossing(NamedTuple):
    """Words or marks that went somewhere which their own pair of pages did not account for."""

    old_page: int
    page: int
    words: Sequence[float] = ()
    """For each span its old x and y, then its new ones. A long reflow has very many."""
    marks: Sequence[tuple[Mark, Mark]] = ()

    @classmethod
    def of_words(cls, old_page: int, page: int, pairs: Sequence[WordPair]) -> "Crossing":
        places = array("d")
        for old, new in pairs:
            for before, after in zip(old.spans, new.spans, strict=False):
                places.extend((before.x, before.y, after.x, after.y))
        return cls(old_page, page, places)


@dataclass(frozen=True)
class PageOutcome:
    """How a page fared, as the document's comparison goes on to explain it."""

    old_page: int | None
    page: int | None
    status: PageStatus
    verdict: PageVerdict = PageVerdict()
    changes: Sequence[Change] = ()
    crossings: Sequence[Crossing] = field(default=())


def pattern_of(mark: Mark) -> Pattern:
    """What the borders or stripes of one table's rows have in common."""
    return mark.paint, round(mark.box.left), round(mark.box.right)
