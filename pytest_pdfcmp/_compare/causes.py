"""Ties each consequence to the change that caused it, and tells when two causes are the same."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import CHECKS, Kind, Subject
from pytest_pdfcmp._model.damage import DAMAGE_FACT
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.limits import MAX_PAGES

_TAKES_ROOM = {
    Property.ADDED,
    Property.REMOVED,
    Property.SIZE,
    Property.POSITION,
    Property.FONT,
    Property.CONTENT,
}


def with_causes(changes: Sequence[Change], checks: frozenset[str], *, has_resized_mask: bool) -> list[Change]:
    """Those that the checks ask for, in the order of the pages.

    Where no cause takes other room, what seemed to follow was moved by a mask or by tolerated text. That is
    no change while it stays on its page.
    """
    wanted = sorted((change for change in changes if _is_checked(change, checks)), key=_page_order)
    if all(change.is_stale or change.follows for change in wanted):
        # What should have followed an edit fails nothing by itself.
        wanted = [change for change in wanted if not change.is_stale]
    roots = [change for change in wanted if not change.follows and _takes_room(change)]
    resolved = []
    for change in wanted:
        if not change.follows:
            resolved.append(change)
        elif roots:
            resolved.append(replace(change, cause=_nearest(roots, change)))
        elif change.property != Property.POSITION:
            is_by_mask = has_resized_mask and change.kind != Kind.TEXT
            resolved.append(replace(change, follows=False, is_by_mask=is_by_mask))
    return resolved


def _is_checked(change: Change, checks: frozenset[str]) -> bool:
    # Words that left their page, or were printed at another scale, concern a second check too.
    second = {Property.FLOW: Kind.TEXT, Property.SCALE: Kind.STYLE}.get(change.property, change.kind)
    is_always_said = change.kind not in CHECKS or change.name == DAMAGE_FACT
    return is_always_said or not checks.isdisjoint([change.kind, second])


def _page_order(change: Change) -> int:
    return change.page or change.old_page or MAX_PAGES + 1


def _takes_room(change: Change) -> bool:
    if change.kind in (Kind.STYLE, Kind.GRAPHICS):
        is_new_payload = change.subject == Subject.CODE and change.property == Property.CONTENT
        return change.property in _TAKES_ROOM and not is_new_payload
    return change.kind in (Kind.TEXT, Kind.LAYOUT, Kind.PAGE) and not change.is_stale


def _nearest(roots: Sequence[Change], change: Change) -> Change:
    if change.kind == Kind.TEXT or not change.page:  # A page number, a bookmark or the tags.
        return next((root for root in roots if root.kind == Kind.PAGE), roots[0])
    return roots[max(0, bisect_right(roots, change.page, key=_page_order) - 1)]


def cause_id(change: Change) -> str:
    """Equal for the same change wherever it occurs, on any page of any document."""
    origin = ["merge"] if change.is_from_neither_parent else []
    if change.claims:
        return digest_of(*(claim.key for claim in change.claims), *origin)[:8]
    parts = [change.kind, change.subject, change.property, change.old, change.new, change.digest, *origin]
    if change.property == Property.DETAIL:
        parts.append(change.part)
    if change.subject != Subject.WORDS and (change.kind, change.property) != (Kind.SNAPSHOT, Property.NAME):
        parts.append(change.name)
    if change.shift and change.property != Property.TARGET:
        parts.append(repr(change.shift))
    if change.kind == Kind.ATTACHMENTS and change.diff:
        parts[3:5] = [repr(change.diff)]
    return digest_of(*parts)[:8]
