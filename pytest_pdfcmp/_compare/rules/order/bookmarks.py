"""Bookmarks follow their headings: in their order, and in the numbers that their names start with."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.sequences import in_order, unique_pairs
from pytest_pdfcmp._compare.measure.targets import rows_at_target
from pytest_pdfcmp._document.numbering import MARKER
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, item_subject
from pytest_pdfcmp._model.claims import Claim, Rule
from pytest_pdfcmp._model.page_parts import Item

_BOOKMARK = Change(Kind.BOOKMARKS, item_subject(Kind.BOOKMARKS), Property.ORDER)


def title_without_number(name: str) -> str:
    words = name.split()
    at = next((at for at, word in enumerate(words[:-1][:2]) if MARKER.fullmatch(word)), None)
    return name if at is None else " ".join([*words[:at], "#", *words[at + 1 :]])


def moved_bookmarks(olds: Sequence[Item], news: Sequence[Item]) -> list[tuple[int, int]]:
    """The old and the new index of each bookmark that changed places with others."""
    pairs = unique_pairs(_titles(news), _titles(olds))
    kept = set(in_order(pairs))
    return [(i, j) for j, i in pairs if (j, i) not in kept]


def order_changes(olds: Sequence[Item], news: Sequence[Item]) -> Iterator[Change]:
    was_right, wrong = _first_misplaced(olds) is None, _first_misplaced(news)
    leads_somewhere = all(item.target for item in (*olds, *news))
    moved = moved_bookmarks(olds, news)
    for _, at in moved:
        # Bookmarks that all lead to one place are in its order however they stand.
        follows = was_right and leads_somewhere and not wrong and _are_apart(news)
        yield replace(_BOOKMARK, name=news[at].name, new=news[at - 1].name if at else "", follows=follows)
    if was_right and wrong and not moved and _titles(olds) == _titles(news):
        broken = Claim(Rule.ORDER, "bookmarks", wrong[1].name, wrong[0].name)
        yield replace(
            _BOOKMARK, property=Property.STALE, name=wrong[1].name, digest=broken.key, breaks=broken
        )


def _titles(items: Sequence[Item]) -> list[str]:
    return [title_without_number(item.name) for item in items]


def _first_misplaced(items: Sequence[Item]) -> tuple[Item, Item] | None:
    """Two neighbours of which the second leads to an earlier place."""
    leading = [item for item in items if item.target]
    return next(((one, other) for one, other in pairwise(leading) if _place(other) < _place(one)), None)


def _are_apart(items: Sequence[Item]) -> bool:
    """A bookmark may lead to the same place as its first child."""
    return all(_place(one) != _place(other) or one.details != other.details for one, other in pairwise(items))


def _place(item: Item) -> tuple[int, float]:
    assert item.target
    page, height = item.target
    return page, -float("inf") if height is None else -height


def with_its_heading(changes: Sequence[Change], old: Item, new: Item, match: Match) -> Iterator[Change]:
    """The changes to a bookmark, where one that bore its heading's number should still do so."""
    old_heading = next((row for row in rows_at_target(old, match.old) if _says(row.keys, old.name)), None)
    partner = match.words.partners.get(old_heading.words[-1]) if old_heading else None
    due = " ".join(partner.row.keys) if partner else ""
    is_renumbered = (
        partner and not _says(partner.row.keys, old.name) and _titles([old]) == [title_without_number(due)]
    )
    if not is_renumbered or _titles([old]) != _titles([new]):
        yield from changes
        return
    yield from (change for change in changes if change.property != Property.NAME)
    change = replace(_BOOKMARK, property=Property.NAME, name=new.name, old=old.name, new=new.name)
    if _says(due.split(), new.name):
        yield replace(change, follows=True)
    else:
        broken = Claim(Rule.COUNT, "bookmark", f'"{new.name}"', f'"{due}"')
        what = Property.STALE if old.name == new.name else Property.NAME
        yield replace(change, property=what, breaks=broken, digest=due)


def _says(keys: Sequence[str], name: str) -> bool:
    return list(keys) == name.split()
