"""Ties each consequence to the change that caused it, and tells when two causes are the same."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from pytest_pdfcmp._model.changes import Change, Property, Trigger
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.files import digest_of

_TAKES_ROOM = {Property.ADDED, Property.REMOVED, Property.SIZE, Property.POSITION, Property.FONT}
# An edit of fewer letters than this says little without the words around it.
MIN_TELLING_LETTERS = 4


def with_causes(changes: Sequence[Change], has_resized_mask: bool) -> list[Change]:
    """A change that nothing accounts for is a cause itself."""
    roots = sorted((change for change in changes if change.trigger in (None, Trigger.MASK)), key=_page_of)
    candidates = [root for root in roots if _takes_room(root)]
    resolved = []
    for change in changes:
        if change.trigger in (None, Trigger.MASK):
            resolved.append(change)
        elif cause := _nearest(candidates, change):
            resolved.append(replace(change, cause=cause, follows=True))
        else:
            is_by_mask = has_resized_mask and change.trigger == Trigger.FLOW
            resolved.append(replace(change, trigger=Trigger.MASK if is_by_mask else None))
    return resolved


def _page_of(change: Change) -> int:
    return change.page or change.old_page or 0


def _takes_room(change: Change) -> bool:
    if change.kind in (Kind.STYLE, Kind.GRAPHICS):
        return change.property in _TAKES_ROOM
    return change.kind in (Kind.TEXT, Kind.LAYOUT, Kind.PAGE)


def _nearest(roots: Sequence[Change], change: Change) -> Change | None:
    if not roots or not _page_of(change) or change.trigger == Trigger.PAGES:
        return next((root for root in roots if root.kind == Kind.PAGE), roots[0] if roots else None)
    at = bisect_right(roots, _page_of(change), key=_page_of)
    if at:
        return roots[at - 1]
    # A paragraph that grows can take its first lines, or its heading, off the page before.
    return roots[0] if _page_of(roots[0]) == _page_of(change) + 1 else None


def cause_id(change: Change) -> str:
    """Equal for the same change wherever it occurs, on any page of any document."""
    parts = [change.kind, change.subject, change.property, change.part, change.old, change.new, change.digest]
    if change.subject != Subject.WORDS and (change.kind, change.property) != (Kind.SNAPSHOT, Property.NAME):
        parts.append(change.name)
    if change.shift and change.property != Property.TARGET:
        parts.append(repr(change.shift))
    if change.kind == Kind.TEXT and sum(map(str.isalpha, change.old + change.new)) < MIN_TELLING_LETTERS:
        parts += _context(change)
    if change.kind == Kind.ATTACHMENTS and change.diff:
        parts[4:6] = [repr([segment for segment in change.diff if segment.role != "same"])]
    return digest_of(*parts)[:8]


def _context(change: Change) -> list[str]:
    """The word on each side of an edit, apart from its digits, which are often a page's number."""
    first, last = change.diff[0], change.diff[-1]
    before = first.text.replace("|", " ").split()[-1:] if first.role == "same" else []
    after = last.text.replace("|", " ").split()[:1] if last.role == "same" else []
    return [re.sub(r"\d+", "0", word) for word in (*before, "", *after)]
