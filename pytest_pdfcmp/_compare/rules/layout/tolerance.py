"""Tells whether a failure is one that a slightly wider `position_tolerance` might pass."""

from collections.abc import Sequence

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.geometry import box_of

# In points. Producers' releases move things by less than the last; an edit moves them further.
SMALL_TOLERANCES = (1.0, 1.5, 2.0)

_OF_PLACE = {Property.POSITION, Property.SIZE, Property.CONTENT, Property.LOOK}


def tolerances_to_try(changes: Sequence[Change], match: Match) -> list[float]:
    """Each takes another pass, so there are none unless every change could be a slight move."""
    if not changes or not all(map(_may_be_slight, changes)):
        return []
    moves = (match.move_of(old) for old, _ in match.words.pairs)
    furthest = max((max(abs(move.right), abs(move.down)) for move in moves if move), default=0)
    return [points for points in SMALL_TOLERANCES if points > match.tolerance and points >= furthest - 0.5]


def _may_be_slight(change: Change) -> bool:
    if change.kind != Kind.LAYOUT and (
        change.property not in _OF_PLACE or change.kind in (Kind.TEXT, Kind.STYLE)
    ):
        return False
    if change.shift:
        return max(map(abs, change.shift)) <= SMALL_TOLERANCES[-1]
    if change.property in (Property.CONTENT, Property.LOOK) and (change.diff or change.subject == "picture"):
        return False
    # Regions are in whole points.
    regions = list(zip(change.old_regions, change.regions, strict=False))
    return bool(regions) and all(
        box_of(a).distance(box_of(b)) <= SMALL_TOLERANCES[-1] + 1 for a, b in regions
    )
