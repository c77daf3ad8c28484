"""The checks. Options, snapshots, messages and help texts all take them from this one table."""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """What found a change: a check, or one of the last three, which cannot be switched off."""

    TEXT = "text"
    STYLE = "style"
    LAYOUT = "layout"
    GRAPHICS = "graphics"
    LINKS = "links"
    FIELDS = "fields"
    ANNOTATIONS = "annotations"
    BOOKMARKS = "bookmarks"
    ATTACHMENTS = "attachments"
    METADATA = "metadata"
    DOCUMENT = "document"
    PAGE = "page"
    OPTIONS = "options"
    SNAPSHOT = "snapshot"

    def __repr__(self) -> str:
        return repr(self.value)


class Subject(StrEnum):
    """The sort of thing that changed."""

    WORDS = "words"
    COLUMN = "column"
    MASKED_TEXT = "masked text"
    PAGE = "page"
    FILL = "fill"
    RULE = "rule"
    SHAPE = "shape"
    PICTURE = "picture"
    DRAWING = "drawing"
    CODE = "code"
    LINK = "link"
    FIELD = "field"
    ANNOTATION = "annotation"
    BOOKMARK = "bookmark"
    ATTACHMENT = "attachment"
    METADATA = "metadata"
    FACT = "fact"
    PROBLEM = "problem"
    OPTION = "option"
    SNAPSHOT = "snapshot"


class Check(NamedTuple):
    item: Subject | None = None
    """The subject of the items that this check compares, if it has any."""
    is_default: bool = True
    is_always_stored: bool = False
    """Whether a snapshot holds what it needs even when it was off."""
    has_place: bool = True
    """Whether what it compares lies somewhere on a page."""


CHECKS: dict[str, Check] = {
    Kind.TEXT: Check(is_always_stored=True),
    Kind.STYLE: Check(is_always_stored=True),
    Kind.LAYOUT: Check(is_always_stored=True),
    Kind.GRAPHICS: Check(Subject.CODE, is_always_stored=True),
    Kind.LINKS: Check(Subject.LINK),
    Kind.FIELDS: Check(Subject.FIELD),
    Kind.ANNOTATIONS: Check(Subject.ANNOTATION),
    Kind.BOOKMARKS: Check(Subject.BOOKMARK, has_place=False),
    Kind.ATTACHMENTS: Check(Subject.ATTACHMENT, has_place=False),
    Kind.METADATA: Check(Subject.METADATA, is_default=False, has_place=False),
    Kind.DOCUMENT: Check(Subject.FACT, has_place=False),
}
DEFAULT_CHECKS = frozenset(str(name) for name, check in CHECKS.items() if check.is_default)


def item_subject(check: str) -> Subject:
    """What the items of a check are called."""
    subject = CHECKS[check].item
    assert subject
    return subject
