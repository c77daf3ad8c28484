"""Lets changes of one sort be told together. Each keeps all its values in a digest of its own."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from pytest_pdfcmp._compare.causes import cause_id
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.claims import Claim, Place, Rule
from pytest_pdfcmp._model.damage import DAMAGE_FACT
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Box, box_of

# In points, as regions round it: the thickest that a rule with a lit and a shaded side is.
MAX_BEVEL = 5

SPACING, MOVED = "spacing changed", "text moved"

_SPACINGS = (Property.LINE_SPACING, Property.WORD_SPACING, Property.LETTER_SPACING)
_OF_ITEMS = {
    (Subject.FILL, Property.POSITION): "fill moved",
    (Subject.LINK, Property.ADDED): "link added",
    (Subject.LINK, Property.REMOVED): "link removed",
    (Subject.LINK, Property.SIZE): "link resized",
    (Subject.BOOKMARK, Property.NAME): "bookmark renamed",
    (Subject.FIELD, Property.LOOK): "field looks different",
    (Subject.ANNOTATION, Property.LOOK): "annotation looks different",
}


def with_sorts(changes: Sequence[Change]) -> Iterator[Change]:
    """Adds to each change a claim that groups it with others of its sort. Changes must have their places."""
    mirrored = {change.regions for change in changes if change.property == Property.MIRRORING}
    shades = _shades_of_bevels(changes)
    for change in changes:
        if change.follows or change.breaks:
            yield change
        elif change.subject == Subject.WORDS and change.kind != Kind.TEXT and change.regions in mirrored:
            yield replace(change, claims=(_claim("mirroring changed", change),))
        elif id(change) in shades:
            yield replace(change, claims=(_claim("a bevelled rule has other shades", change),))
        elif (sort := _sort_of(change)) and all(claim.rule == Rule.PAGE for claim in change.claims):
            # Another test may have the same move, and too little on its page to show a new margin.
            yield replace(change, claims=(*change.claims, _claim(sort, replace(change, claims=()))))
        else:
            yield change


def sort_claim(sort: str, wording: str, *digests: str) -> Claim:
    """A claim with a wording of its own, which is listed beside the others of its sort."""
    return Claim(Rule.SORT, sort, place=Place("at", wording), digest=digest_of(*digests))


def with_alternatives(change: Change, alternatives: Iterable[Claim]) -> Change:
    """The change with further claims. Its exact claim comes first, so these apply only where tests differ."""
    claims = tuple(alternatives)
    return replace(change, claims=(_claim(claims[0].what, change), *claims)) if claims else change


def _claim(sort: str, change: Change) -> Claim:
    return Claim(Rule.SORT, sort, digest=cause_id(change))


def _sort_of(change: Change) -> str:
    what = change.property
    if change.kind == Kind.LAYOUT and change.subject == Subject.WORDS:
        if what == Property.POSITION and change.shift:
            return MOVED if change.shift[0] else SPACING
        return SPACING if what in _SPACINGS else ""
    if change.kind == Kind.GRAPHICS and change.subject == Subject.WORDS:
        return "text looks different"
    if change.subject == Subject.LINK and what == Property.TARGET and change.old == change.new:
        return "link leads elsewhere"
    if change.subject == Subject.FACT and not change.diff and change.name != DAMAGE_FACT:
        return "document changed"
    return _OF_ITEMS.get((change.subject, what), "")


def _shades_of_bevels(changes: Sequence[Change]) -> set[int]:
    """The ids of the changes of colour that lie along one line, where their colours change nowhere else."""
    colours = [change for change in changes if change.property == Property.COLOUR and change.claims]
    by_rule: dict[str, list[Change]] = {}
    for change in colours:
        by_rule.setdefault(change.claims[0].rule_key, []).append(change)
    lines: list[tuple[Box, list[Change]]] = []
    for found in by_rule.values():
        regions = list(chain.from_iterable(change.regions for change in found))
        if regions and all(change.kind == Kind.GRAPHICS and change.page == found[0].page for change in found):
            box = Box.union(map(box_of, regions))
            if min(box.width, box.height) <= MAX_BEVEL:
                lines.append((box, found))
    shades: set[int] = set()
    for box, found in lines:
        peers = (near for near, other in lines if other is not found and other[0].page == found[0].page)
        if any(box.distance(near) <= MAX_BEVEL for near in peers):
            shades.update(map(id, found))
    return shades
