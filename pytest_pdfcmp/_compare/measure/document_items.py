"""Changes to what belongs to a whole document: bookmarks, attachments, metadata and facts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.sequences import between, find_hunks
from pytest_pdfcmp._compare.measure.targets import target_changes
from pytest_pdfcmp._compare.measure.values import describe_pair, describe_unmatched, with_values
from pytest_pdfcmp._compare.rules.order.bookmarks import (
    moved_bookmarks,
    order_changes,
    title_without_number,
    with_its_heading,
)
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.damage import DAMAGE_FACT, LEFTOVER_PAGES, STRUCTURE_CHECKS
from pytest_pdfcmp._model.page_parts import Item


def compare_document_items(
    old: Sequence[Item], new: Sequence[Item], match: Match, page_changes: Sequence[Change]
) -> Iterator[Change]:
    checks = match.options.checks
    for check in dict.fromkeys(item.check for item in (*old, *new) if item.check in checks):
        olds = [item for item in old if item.check == check]
        news = [item for item in new if item.check == check]
        if check == Kind.DOCUMENT:
            yield from _fact_changes(olds, news, page_changes)
        elif check == Kind.BOOKMARKS:
            yield from _bookmark_changes(olds, news, match)
        else:
            yield from _list_changes(olds, news, match)
    if Kind.DOCUMENT not in checks and not checks.isdisjoint(STRUCTURE_CHECKS):
        yield from _fact_changes(_damage(old), _damage(new), page_changes)


def _damage(items: Sequence[Item]) -> list[Item]:
    return [item for item in items if item.check == Kind.DOCUMENT and item.name == DAMAGE_FACT]


def _list_changes(olds: Sequence[Item], news: Sequence[Item], match: Match) -> Iterator[Change]:
    for old, new in _paired_in_order(olds, news, lambda item: item.name):
        yield from _item_changes(old, new, match)


def _bookmark_changes(olds: Sequence[Item], news: Sequence[Item], match: Match) -> Iterator[Change]:
    moved = dict(moved_bookmarks(olds, news))
    taken = set(moved.values())
    pairs = _paired_in_order(
        [item for at, item in enumerate(olds) if at not in moved],
        [item for at, item in enumerate(news) if at not in taken],
        lambda item: title_without_number(item.name),
    )
    for old, new in [*pairs, *((olds[i], news[j]) for i, j in moved.items())]:
        changes = list(_item_changes(old, new, match))
        yield from with_its_heading(changes, old, new, match) if old and new else changes
    yield from order_changes(olds, news)


def _paired_in_order(
    olds: Sequence[Item], news: Sequence[Item], key: Callable[[Item], str]
) -> Iterator[tuple[Item | None, Item | None]]:
    hunks = find_hunks(list(map(key, olds)), list(map(key, news)))
    for indexes in sorted([*hunks, *between(hunks, len(olds), len(news))], key=lambda hunk: hunk.new.start):
        yield from zip_longest((olds[i] for i in indexes.old), (news[j] for j in indexes.new))


def _item_changes(old: Item | None, new: Item | None, match: Match) -> Iterator[Change]:
    if old and new:
        yield from describe_pair(old, new, new.name)
        yield from target_changes(old, new, new.name, match)
    elif unmatched := old or new:
        yield describe_unmatched(unmatched, unmatched.name, is_new=not old)


def _fact_changes(
    olds: Sequence[Item], news: Sequence[Item], page_changes: Sequence[Change]
) -> Iterator[Change]:
    before = {item.name: item.value for item in olds}
    after = {item.name: item.value for item in news}
    for name in dict.fromkeys([*before, *after]):
        old, new = before.get(name, ""), after.get(name, "")
        is_told_by_tagged_fact = name == "tags" and not (old and new)
        if old == new or name == LEFTOVER_PAGES or is_told_by_tagged_fact:
            continue
        change = with_values(Change(Kind.DOCUMENT, Subject.FACT, Property.CONTENT, name), old, new)
        if name == "tags" and _come_with_content(old, new, page_changes):
            change = replace(change, follows=True)
        yield change


def _come_with_content(old: str, new: str, page_changes: Sequence[Change]) -> bool:
    """Tags may be added with content that was added, and go with content that went."""
    grew = any(change.property == Property.ADDED or _surplus(change) > 0 for change in page_changes)
    shrank = any(change.property == Property.REMOVED or _surplus(change) < 0 for change in page_changes)
    hunks = find_hunks(old.splitlines(), new.splitlines())
    return all((grew and not hunk.old) or (shrank and not hunk.new) for hunk in hunks)


def _surplus(change: Change) -> int:
    return len(change.new.split()) - len(change.old.split()) if change.kind == Kind.TEXT else 0
