"""The result of a comparison."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from pytest_pdfcmp._model.geometry import Region

PageStatus = Literal["same", "changed", "reflowed", "inserted", "removed", "moved", "unread"]


class Segment(NamedTuple):
    """A stretch of a word diff, with any spaces around it."""

    role: Literal["same", "removed", "added"]
    text: str


@dataclass(frozen=True, slots=True)
class Change:
    """One difference between two documents."""

    kind: str
    """The name of the check that found it, or `page`, `options` or `snapshot`."""
    summary: str
    detail: str = ""
    old: str = ""
    new: str = ""
    diff: tuple[Segment, ...] = ()
    page: int | None = None
    old_page: int | None = None
    regions: tuple[Region, ...] = ()
    old_regions: tuple[Region, ...] = ()
    follows: bool = False
    """True when another change accounts for this one, as for text that moved below an edit."""


@dataclass(frozen=True)
class PageResult:
    """How one page fared. A removed page has no `page`, and an inserted one no `old_page`."""

    page: int | None
    old_page: int | None
    status: PageStatus
    score: float


@dataclass(frozen=True)
class Comparison:
    """The verdict on two documents, and the reasons for it."""

    changes: tuple[Change, ...]
    pages: tuple[PageResult, ...]
    page_count: int

    @property
    def matches(self) -> bool:
        return not self.changes

    @property
    def score(self) -> float:
        """The worst page's similarity, from 0 to 1. It says how much changed, never whether."""
        return min((page.score for page in self.pages), default=1.0)

    @property
    def changed_pages(self) -> list[int]:
        """The changed, moved and inserted pages, 1-based in the new document."""
        return sorted({change.page for change in self.changes if change.page is not None})

    def __repr__(self) -> str:
        return f"<Comparison matches={self.matches} score={self.score:.2f} changes={len(self.changes)}>"
