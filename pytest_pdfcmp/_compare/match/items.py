"""Finds the partner of each link, field, annotation and barcode."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.sequences import pair_by
from pytest_pdfcmp._document.anchors import words_at
from pytest_pdfcmp._document.structure import DocumentPage, Word
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page_parts import Item

# In points: the side of the squares in which an item is sought at its expected place.
PLACE_GRID = 4


@dataclass(eq=False)
class PlacedItem:
    page: DocumentPage
    item: Item
    box: Box

    @property
    def words(self) -> list[Word]:
        return words_at(self.box, self.page)

    @property
    def content(self) -> Hashable:
        """All but its place, and the place that it leads to."""
        item = self.item
        return item.check, item.name, item.value, item.details, bool(item.target)


class ItemPair(NamedTuple):
    old: PlacedItem
    new: PlacedItem


@dataclass
class ItemMatch:
    pairs: list[ItemPair] = field(default_factory=list)
    on_the_same_words: list[ItemPair] = field(default_factory=list)
    """Links whose words moved or changed, and which cover those still, in however many rectangles."""
    unmatched: list[PlacedItem] = field(default_factory=list)


def match_items(match: Match) -> ItemMatch:
    """Items pair by their place first, so that two links which trade targets are two changes."""
    placed = {page: _checked_items(page, match) for page in match.pages}
    found = ItemMatch()
    followed = _follow_words(match, placed, found)
    olds: list[PlacedItem] = []
    news: list[PlacedItem] = []
    for page, items in placed.items():
        side = news if page.is_new else olds
        side.extend(item for item in items if item not in followed)
    expected = {item: (item.page, item.box) for item in news}
    for item in olds:
        move = next(filter(None, [*match.moves_near(item.box, item.page), match.in_place(item.page)]), None)
        expected[item] = (move.page, item.box.shifted(*move[1:])) if move else (item.page, item.box)

    def place(item: PlacedItem, offset: float) -> Hashable:
        page, box = expected[item]
        return (
            item.item.check,
            page,
            round(box.left / PLACE_GRID + offset),
            round(box.top / PLACE_GRID + offset),
        )

    def label(item: PlacedItem) -> Hashable:
        return item.item.check, item.item.name or " ".join(word.key for word in item.words) or item

    keys: list[Callable[[PlacedItem], Hashable]] = [
        lambda item: (place(item, 0), item.content),
        lambda item: (place(item, 0.5), item.content),
        lambda item: place(item, 0),
        lambda item: place(item, 0.5),
        lambda item: (expected[item][0], item.content),
        lambda item: item.content,
        label,
    ]
    for key in keys:
        pairs, olds, news = pair_by(key, olds, news)
        found.pairs += map(ItemPair._make, pairs)
    if len(olds) == len(news) == 1 and olds[0].item.check == news[0].item.check == Kind.LINKS:
        found.pairs.append(ItemPair(olds.pop(), news.pop()))
    found.unmatched = olds + news
    return found


def _checked_items(page: DocumentPage, match: Match) -> list[PlacedItem]:
    items, checks = page.elements.page.items, match.options.checks
    return [PlacedItem(page, item, item.box) for item in items if item.box and item.check in checks]


def _follow_words(
    match: Match, placed: dict[DocumentPage, list[PlacedItem]], found: ItemMatch
) -> set[PlacedItem]:
    """Pairs links by the words that they cover. Returns the links that need no other partner."""
    covered: dict[PlacedItem, list[Word]] = {}
    for page, items in placed.items():
        if page not in match.calm_pages:
            covered |= {link: link.words for link in items if link.item.check == Kind.LINKS}
    links_on: dict[Word, list[PlacedItem]] = {}
    for link, words in covered.items():
        for word in words:
            links_on.setdefault(word, []).append(link)
    followed = set()
    pairs: dict[ItemPair, None] = {}
    for link, words in covered.items():
        partners = [match.words.partners[word] for word in words if word in match.words.partners]
        if not partners or not all(word in links_on for word in partners):
            continue
        others = [
            max(links_on[word], key=lambda other: (other.content == link.content, other.item == link.item))
            for word in partners
        ]
        if all(map(match.is_undisturbed, [*words, *covered[others[0]]])):
            continue
        followed.add(link)
        for other in others:
            pairs[ItemPair(other, link) if link.page.is_new else ItemPair(link, other)] = None
    found.on_the_same_words = list(pairs)
    return followed
