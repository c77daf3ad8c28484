"""The result of a comparison. A change is data; only `_report` puts it into words."""

import builtins
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal, NamedTuple

from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.claims import Claim, Expectation, KeptValue, Place
from pytest_pdfcmp._model.geometry import Point, Region

# A page that changed never scores a perfect 1, however small the change.
MAX_CHANGED_SCORE = 0.99

PageStatus = Literal["same", "changed", "reflowed", "inserted", "removed", "moved", "unread"]
ProblemKind = Literal[
    "overlap",
    "clipped",
    "off-page",
    "invisible",
    "missing-glyph",
    "unembedded-font",
    "low-resolution",
    "placeholder",
    "dead-link",
    "blank-page",
    "page-count",
    "contents-page",
    "leftover-page",
]
PROBLEM_CHECKS: dict[ProblemKind, Kind] = {
    "overlap": Kind.GRAPHICS,
    "clipped": Kind.GRAPHICS,
    "off-page": Kind.GRAPHICS,
    "invisible": Kind.GRAPHICS,
    "missing-glyph": Kind.TEXT,
    "unembedded-font": Kind.DOCUMENT,
    "low-resolution": Kind.GRAPHICS,
    "placeholder": Kind.TEXT,
    "dead-link": Kind.LINKS,
    "blank-page": Kind.LAYOUT,
    "page-count": Kind.TEXT,
    "contents-page": Kind.TEXT,
    "leftover-page": Kind.DOCUMENT,
}
"""The check that a new problem is a cause of. A dead bookmark is one of `bookmarks`."""


class Property(StrEnum):
    """What about its subject changed."""

    ADDED = "added"
    REMOVED = "removed"
    CONTENT = "content"
    NAME = "name"
    DETAIL = "detail"
    """A named part of an item, such as a field's tooltip."""
    TARGET = "target"
    FONT = "font"
    SIZE = "size"
    COLOUR = "colour"
    PAINT = "paint"
    SLANT = "slant"
    WIDTH = "width"
    DASH = "dash"
    POSITION = "position"
    ANGLE = "angle"
    MIRRORING = "mirroring"
    WRAPPING = "wrapping"
    LETTER_SPACING = "letter spacing"
    LINE_SPACING = "line spacing"
    WORD_SPACING = "word spacing"
    PADDING = "padding"
    """The space above a row or a paragraph, or around the text of a cell."""
    MARGINS = "margins"
    BREAK = "break"
    """A page ends though what follows would have fitted."""
    ALIGNMENT = "alignment"
    ROTATION = "rotation"
    CROP = "crop"
    SCALE = "scale"
    ORDER = "order"
    COUNT = "count"
    FLOW = "flow"
    RESOLUTION = "resolution"
    QUALITY = "quality"
    LOOK = "look"
    FAINTER = "fainter"
    HEAVIER = "heavier"
    UNREADABLE = "unreadable"
    CLIPPED = "clipped"
    OFF_PAGE = "off page"
    OVERLAP = "overlap"
    FORBIDDEN = "forbidden"
    STALE = "stale"
    """It is as it was, though it should have followed another change."""


class Segment(NamedTuple):
    """A stretch of a word diff, with any spaces around it."""

    role: Literal["same", "removed", "added"]
    text: str


@dataclass(frozen=True, slots=True)
class Change:
    """One difference between two documents."""

    kind: Kind
    subject: Subject
    property: Property
    name: str = ""
    """Which one it is: a field's name, or the first of the words."""
    part: str = ""
    """Which of its details."""
    old: str = ""
    new: str = ""
    diff: tuple[Segment, ...] = ()
    shift: Point | None = None
    """How far it moved right and down, in points."""
    count: int = 1
    """How many words or marks changed in this way."""
    page: int | None = None
    old_page: int | None = None
    regions: tuple[Region, ...] = ()
    old_regions: tuple[Region, ...] = ()
    place: Place | None = None
    digest: str = field(default="", repr=False)
    """Distinguishes changes whose values are equal, such as two edits to a drawing."""
    claims: tuple[Claim, ...] = field(default=(), repr=False)
    """The rules that predict it, the most specific first. Without any, it is reported with its own values."""
    breaks: Claim | None = field(default=None, repr=False)
    """The rule that it is an exception to."""
    expected: Expectation = field(default=Expectation(), repr=False)
    values: tuple[str, ...] = field(default=(), repr=False)
    """The test's own data that it brings, and that no rule predicts."""
    has_followers: bool = field(default=False, repr=False)
    """Whether a sum or an echo follows from it."""
    is_by_mask: bool = field(default=False, repr=False)
    """Whether masked text of another length caused it. If so, it may return after it is approved."""
    is_from_neither_parent: bool = field(default=False, repr=False)
    """Whether a merge brought it about, though neither side had it."""
    cause: "Change | None" = field(default=None, repr=False)
    follows: bool = False
    """True when `cause` accounts for this one, as for text that moved below an edit."""
    summary: str = ""
    detail: str = ""

    @builtins.property
    def is_stale(self) -> bool:
        return self.property == Property.STALE

    @builtins.property
    def is_exception(self) -> bool:
        """Whether it is reported as an exception, above the other causes."""
        return bool(self.breaks) or self.is_from_neither_parent or self.subject == Subject.PROBLEM

    def on_pages(self, old_page: int | None, page: int | None) -> "Change":
        """The same change, with its pages filled in."""
        return replace(
            self,
            page=page,
            old_page=old_page,
            regions=tuple(replace(region, page=page) for region in self.regions),
            old_regions=tuple(replace(region, page=old_page) for region in self.old_regions),
        )


@dataclass(frozen=True, slots=True)
class Problem:
    """Something that is wrong with a PDF whatever it is compared with."""

    kind: ProblemKind
    page: int | None
    """None for a bookmark, and for leftover pages."""
    text: str
    """The words, font or resolution concerned."""
    region: Region | None = None

    @builtins.property
    def check(self) -> Kind:
        return Kind.BOOKMARKS if self.kind == "dead-link" and not self.page else PROBLEM_CHECKS[self.kind]


@dataclass(frozen=True, slots=True)
class LostMask:
    """Text that `ignore_text` covered in the old document, and no longer does."""

    patterns: tuple[str, ...]
    """The pattern that covered it. Without the approved PDF, all those that may have."""
    new: str
    """What stands in its place, if anything."""
    matches_elsewhere: bool
    is_varying: bool
    """Whether that seems to be the same value in another form, so that approving it would not last."""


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
    problems: tuple[Problem, ...] = ()
    """Those that the old document did not have. Each is among the changes too, unless its check is off."""
    passing_tolerance: float | None = None
    """A small `position_tolerance` with which the documents would match, if there is one."""
    lost_masks: tuple[LostMask, ...] = ()
    kept_values: tuple[KeptValue, ...] = ()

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
        return sorted({change.page for change in self.changes if change.page and not change.is_stale})

    def __repr__(self) -> str:
        return f"<Comparison matches={self.matches} score={self.score:.2f} changes={len(self.changes)}>"
