"""Changes to what lies on a page beside its drawing: links, fields, annotations, barcodes and facts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_pdfcmp._compare.match.blocks import Piece
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.items import ItemMatch, ItemPair, PlacedItem
from pytest_pdfcmp._compare.match.sequences import pair_by
from pytest_pdfcmp._compare.measure.diffs import joined
from pytest_pdfcmp._compare.measure.style import embedding_changes
from pytest_pdfcmp._compare.measure.targets import target_changes
from pytest_pdfcmp._compare.measure.values import describe_pair, describe_unmatched
from pytest_pdfcmp._document.structure import DocumentPage
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, item_subject
from pytest_pdfcmp._model.escaping import dimensions, shortened
from pytest_pdfcmp._model.geometry import region_of
from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._model.page_parts import Item

# In points, for a rectangle's edges.
RECTANGLE_TOLERANCE = 1.0
# Of its size. A code with another payload may have more modules, and so a narrower quiet zone.
CODE_SIZE_SHARE = 0.12
_INKS = ("CMYK colour", "spot colour")


def item_changes(match: Match, items: ItemMatch) -> Iterator[Change]:
    """All but their moves, which are for the rules of layout."""
    found = []
    for pair in (*items.pairs, *items.on_the_same_words):
        old, new, label = pair.old.item, pair.new.item, label_of(pair.new)
        changes = [*describe_pair(old, new, label), *target_changes(old, new, label, match)]
        found += [_at(change, pair) for change in changes]
    yield from dict.fromkeys(found)
    for pair in items.pairs:
        if _was_resized(pair, match.tolerance):
            old_size, size = (dimensions(placed.box.width, placed.box.height) for placed in pair)
            yield replace(_about(pair, Property.SIZE), old=old_size, new=size)
    for unmatched in items.unmatched:
        if not match.is_inserted_or_removed(unmatched.page) and not _repeats_its_neighbours(unmatched, match):
            yield match.on_page(
                describe_unmatched(unmatched.item, label_of(unmatched), is_new=unmatched.page.is_new),
                unmatched.page,
            )
    yield from _fact_changes(match)


def _repeats_its_neighbours(unmatched: PlacedItem, match: Match) -> bool:
    neighbour = match.overflows.get(unmatched.page)
    return neighbour is not None and unmatched.item in neighbour.elements.page.items


def label_of(placed: PlacedItem) -> str:
    """What a message calls it: its name, or else the words that it lies on."""
    return placed.item.name or shortened(joined(placed.words), 40)


def _about(pair: ItemPair, what: Property) -> Change:
    check = pair.new.item.check
    return _at(Change(Kind(check), item_subject(check), what, label_of(pair.new)), pair)


def _at(change: Change, pair: ItemPair) -> Change:
    change = replace(change, regions=(region_of(pair.new.box),), old_regions=(region_of(pair.old.box),))
    return change.on_pages(pair.old.page.number, pair.new.page.number)


def is_judged_by_payload(pair: ItemPair) -> bool:
    """Whether it is a barcode whose modules have a reason to differ."""
    old, new = pair.old.item, pair.new.item
    return new.check == Kind.GRAPHICS and (old.value != new.value or PLACEHOLDER in new.value)


def _slack(pair: ItemPair, tolerance: float) -> tuple[float, float]:
    """How far its width and its height may differ."""
    slack = max(RECTANGLE_TOLERANCE, tolerance)
    if pair.new.item.check != Kind.GRAPHICS:
        return slack, slack
    slack += CODE_SIZE_SHARE * pair.new.box.height
    # The bars of a longer payload take more room.
    growth = abs(pair.old.box.width - pair.new.box.width) if pair.new.item.name.endswith("barcode") else 0
    return slack + growth, slack


def _has_own_place(pair: ItemPair) -> bool:
    """A barcode that is the same is compared by its marks, which is more exact."""
    return pair.new.item.check != Kind.GRAPHICS or is_judged_by_payload(pair)


def _was_resized(pair: ItemPair, tolerance: float) -> bool:
    old, new, slack = pair.old.box, pair.new.box, _slack(pair, tolerance)
    return _has_own_place(pair) and (
        abs(old.width - new.width) > slack[0] or abs(old.height - new.height) > slack[1]
    )


def item_pieces(match: Match, items: ItemMatch) -> Iterator[Piece]:
    """Those that neither stayed nor went along with the words around them."""
    for pair in filter(_has_own_place, items.pairs):
        old, new, slack = pair.old, pair.new, _slack(pair, match.tolerance)
        moves = list(filter(None, [match.in_place(old.page), *match.moves_near(old.box, old.page)]))
        right, down = new.box.left - old.box.left, new.box.top - old.box.top
        is_carried = any(abs(right - move.right) <= slack[0] for move in moves) and any(
            move.page is new.page and abs(down - move.down) <= slack[1] for move in moves
        )
        if not is_carried:
            yield Piece.of_boxes((old.page, new.page), old.box, new.box, _about(pair, Property.POSITION))
        elif (
            abs(old.box.width - new.box.width) > slack[1]
            and max(abs(right), abs(down)) <= RECTANGLE_TOLERANCE
        ):
            # Longer bars take their caption along.
            grown = old.box._replace(right=old.box.left + new.box.width)
            yield Piece.of_boxes((old.page, new.page), old.box, grown, _about(pair, Property.POSITION))


def _fact_changes(match: Match) -> Iterator[Change]:
    for old, new in match.paired_pages:
        changes = list(_compare_facts(old, new, match))
        if Kind.DOCUMENT in match.options.checks:
            changes += embedding_changes(old.elements.page.fonts, new.elements.page.fonts)
        yield from (change.on_pages(old.number, new.number) for change in changes)
    for page, neighbour in match.overflows.items():
        if page.is_new:
            changes = list(_compare_facts(match.page_partners[neighbour], page, match))
            yield from (match.on_page(change, page) for change in changes if not change.follows)


def _compare_facts(old: DocumentPage, new: DocumentPage, match: Match) -> Iterator[Change]:
    olds, news = (Counter(_facts_of(page, match)) for page in (old, new))
    for is_new, facts in ((False, olds - news), (True, news - olds)):
        other_side = match.old if is_new else match.new
        for fact in facts:
            # A page gains and loses inks with the text that flows through it.
            has_flowed = (
                fact.name in _INKS
                and new not in match.calm_pages
                and any(fact in page.elements.page.items for page in other_side.values())
            )
            if has_flowed:
                (olds if is_new else news)[fact] += 1
    pairs, gone, come = pair_by(lambda fact: fact.name, olds - news, news - olds)
    for before, after in pairs:
        yield from describe_pair(before, after, after.name)
    yield from (describe_unmatched(fact, fact.name, is_new=False) for fact in gone)
    yield from (describe_unmatched(fact, fact.name, is_new=True) for fact in come)


def _facts_of(page: DocumentPage, match: Match) -> Sequence[Item]:
    """Without the item that gives a stored page's revision, which has no name."""
    items = page.elements.page.items
    return [item for item in items if not item.box and item.name and item.check in match.options.checks]
