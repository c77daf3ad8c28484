"""Changes to links, form fields, annotations, barcodes, bookmarks, attachments, metadata and facts."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pytest_pdfcmp._compare.displacement import IN_PLACE, NEW, OLD, Displacement
from pytest_pdfcmp._compare.layout import rounded_shift
from pytest_pdfcmp._compare.match.sequences import find_hunks, pair_by
from pytest_pdfcmp._model.changes import Change, Property, Segment, Trigger
from pytest_pdfcmp._model.checks import Kind, item_subject
from pytest_pdfcmp._model.content import Item
from pytest_pdfcmp._model.escaping import dimensions, shortened
from pytest_pdfcmp._model.geometry import Box, Point, region_of
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page import PLACEHOLDER, Page

# In points, for a rectangle's edges and for the height that a link leads to.
RECTANGLE_TOLERANCE, TARGET_TOLERANCE = 1.0, 2.0
# Of its size. A code with a masked payload may have more modules, and so a narrower quiet zone.
CODE_SIZE_SHARE = 0.12
# Longer values, in characters, are shown as a diff.
MAX_PLAIN_VALUE = 120
CONTEXT_CHARACTERS = 48

ItemPair = tuple[Item, Item]


class ItemFindings(NamedTuple):
    pairs: list[ItemPair]
    gone: list[Item]
    come: list[Item]
    changes: list[Change]
    """Those of the pairs."""


def compare_page_items(old: Page, new: Page, options: Options, displacement: Displacement) -> ItemFindings:
    olds, news = checked_items(old, options), checked_items(new, options)
    if olds == news:
        return ItemFindings(list(zip(olds, news, strict=True)), [], [], [])
    pairs, gone, come = _pair_on_page(olds, news, displacement)
    rewrapped = _links_on_the_same_words(old, new, displacement)
    changes = []
    for before, after in pairs:
        found = list(describe_pair(before, after, label_of(after, new)))
        if content_of(after) not in rewrapped:
            found += _rectangle_changes(before, after, label_of(after, new), options, displacement)
        changes += [_at(change, before, after) for change in found]
    gone, come = ([item for item in side if content_of(item) not in rewrapped] for side in (gone, come))
    return ItemFindings(pairs, gone, come, changes)


def checked_items(page: Page, options: Options) -> list[Item]:
    """Without the item that gives a stored page's revision, which has no name and no place."""
    return [item for item in page.items if item.check in options.checks and (item.name or item.box)]


def content_of(item: Item) -> Hashable:
    """All but its place."""
    return item.check, item.name, item.shown_value, item.details


def label_of(item: Item, page: Page) -> str:
    """What a message calls it: its name, or else the words that it lies on."""
    return item.name or (shortened(_words_in(item.box, page), 40) if item.box else "")


def _words_in(box: Box, page: Page) -> str:
    inside = (span for span in page.spans if box.holds(span.x + span.width / 2, span.y - span.style.size / 3))
    return " ".join(span.text for span in inside)


def _links_on_the_same_words(old: Page, new: Page, displacement: Displacement) -> set[Hashable]:
    """Links whose words moved, and which cover those same words still, in however many rectangles."""
    covered: list[dict[Hashable, Counter[str]]] = [defaultdict(Counter), defaultdict(Counter)]
    moved = set()
    for side, page in ((OLD, old), (NEW, new)):
        for item in page.items:
            if item.check == Kind.LINKS and item.box and displacement.holds_moved_words(item.box, side):
                covered[side][content_of(item)].update(re.sub(r"[\s-]", "", _words_in(item.box, page)))
                moved.add(content_of(item))
    return {
        content
        for content in moved
        if covered[OLD][content] and covered[OLD][content] == covered[NEW][content]
    }


def _pair_on_page(
    olds: list[Item], news: list[Item], displacement: Displacement
) -> tuple[list[ItemPair], list[Item], list[Item]]:
    """Items pair by their place first, so that two links which trade targets are two changes."""
    expected = {id(item): item.box for item in news}
    for item in olds:
        shifts = displacement.shifts_near(item.box) if item.box else []
        expected[id(item)] = item.box and item.box.shifted(*shifts[0] if shifts else IN_PLACE)

    def place(item: Item, offset: float) -> Hashable:
        box = expected[id(item)]
        return (
            (item.check, round(box.left / 4 + offset), round(box.top / 4 + offset))
            if box
            else content_of(item)
        )

    keys: list[Callable[[Item], Hashable]] = [
        lambda item: (place(item, 0), content_of(item)),
        lambda item: (place(item, 0.5), content_of(item)),
        lambda item: place(item, 0),
        lambda item: place(item, 0.5),
        content_of,
        lambda item: (item.check, item.name or item.shown_value),
    ]
    pairs = []
    for key in keys:
        found, olds, news = pair_by(key, olds, news)
        pairs += found
    if len(olds) == len(news) == 1 and olds[0].check == news[0].check == Kind.LINKS:
        return [*pairs, (olds[0], news[0])], [], []
    return pairs, olds, news


def _rectangle_changes(
    old: Item, new: Item, label: str, options: Options, displacement: Displacement
) -> Iterator[Change]:
    if not old.box or not new.box:
        return
    tolerance = max(RECTANGLE_TOLERANCE, options.position_tolerance)
    size_tolerance = RECTANGLE_TOLERANCE + displacement.room_at(new.box)
    if new.check == Kind.GRAPHICS:
        if PLACEHOLDER not in new.value:
            return  # Its marks are compared, which is more exact.
        is_linear = new.name.endswith("barcode")
        size_tolerance = CODE_SIZE_SHARE * new.box.height + RECTANGLE_TOLERANCE
        # The bars of a longer payload take more room.
        growth = abs(old.box.width - new.box.width) if is_linear else 0
        resized = (
            abs(old.box.height - new.box.height) > size_tolerance
            or abs(old.box.width - new.box.width) > size_tolerance + growth
        )
        tolerance += size_tolerance / 2 + growth
    else:
        resized = (
            max(abs(old.box.width - new.box.width), abs(old.box.height - new.box.height)) > size_tolerance
        )
        tolerance += displacement.room_at(new.box) if new.check == Kind.LINKS else 0
    blank = Change(Kind(new.check), item_subject(new.check), Property.SIZE, label)
    shift = shift_between(old.box, new.box)
    expected = [IN_PLACE, *displacement.shifts_near(old.box)]
    if resized:
        yield replace(
            blank,
            old=dimensions(old.box.width, old.box.height),
            new=dimensions(new.box.width, new.box.height),
        )
    elif all(max(abs(shift[0] - right), abs(shift[1] - down)) > tolerance for right, down in expected):
        is_pushed = abs(shift[0]) <= tolerance and (
            displacement.lies_below_edit(old.box, OLD) or displacement.lies_below_edit(new.box, NEW)
        )
        yield replace(
            blank,
            property=Property.POSITION,
            shift=rounded_shift(shift),
            trigger=Trigger.FLOW if is_pushed else None,
        )


def shift_between(old: Box, new: Box) -> Point:
    return new.left - old.left, new.top - old.top


def _at(change: Change, old: Item | None, new: Item | None) -> Change:
    return replace(
        change,
        regions=(region_of(new.box),) if new and new.box else (),
        old_regions=(region_of(old.box),) if old and old.box else (),
    )


def describe_lone(item: Item, label: str, *, is_new: bool) -> Change:
    """An item that was added or removed."""
    blank = Change(Kind(item.check), item_subject(item.check), Property.ADDED, label)
    if is_new:
        return _at(replace(blank, new=item.shown_value), None, item)
    return _at(replace(blank, property=Property.REMOVED, old=item.shown_value), item, None)


def describe_pair(old: Item, new: Item, label: str) -> Iterator[Change]:
    """What differs between two items, apart from their rectangles."""
    blank = Change(Kind(new.check), item_subject(new.check), Property.CONTENT, label)
    if old.name != new.name:
        yield replace(blank, property=Property.NAME, old=old.name, new=new.name)
    if old.target and new.target and old.value == new.value:
        heights = old.target[1], new.target[1]
        rise = 0.0 if heights[0] is None or heights[1] is None else heights[1] - heights[0]
        if old.target[0] != new.target[0] or abs(rise) > TARGET_TOLERANCE:
            targets = old.target, new.target
            yield replace(
                blank,
                property=Property.TARGET,
                old=old.shown_value,
                new=new.shown_value,
                shift=(0, -rise),
                targets=targets,
            )
    elif old.shown_value != new.shown_value:
        yield with_values(blank, old.shown_value, new.shown_value)
    before, after = dict(old.details), dict(new.details)
    if (before.get("default value", ""), after.get("default value", "")) == (old.value, new.value):
        before["default value"] = after["default value"] = ""  # It only went along with the value.
    for part in dict.fromkeys([*before, *after]):
        if before.get(part) != after.get(part):
            detail = replace(blank, property=Property.DETAIL, part=part)
            yield with_values(detail, before.get(part, ""), after.get(part, ""))


def with_values(change: Change, old: str, new: str) -> Change:
    """With a diff too, where the values are long or are diffed like text."""
    is_text = change.property == Property.CONTENT and change.kind in (Kind.ATTACHMENTS, Kind.GRAPHICS)
    is_long = max(len(old), len(new)) > MAX_PLAIN_VALUE or "\n" in old + new
    return replace(
        change, old=old, new=new, diff=_value_diff(old, new) if old and new and (is_text or is_long) else ()
    )


def _value_diff(before: str, after: str) -> tuple[Segment, ...]:
    old, new = (re.findall(r"[\w.,:+-]+|\s+|.", value, re.DOTALL) for value in (before, after))
    segments = []
    done = 0
    for hunk in find_hunks(old, new):
        kept = re.sub(r"\s+", " ", "".join(old[done : hunk.old.start]))
        if not done and len(kept) > 2 * CONTEXT_CHARACTERS:
            kept = f"... {kept[-CONTEXT_CHARACTERS:]}"
        elif len(kept) > 2 * CONTEXT_CHARACTERS:
            kept = f"{kept[:CONTEXT_CHARACTERS]} ... {kept[-CONTEXT_CHARACTERS:]}"
        segments.append(Segment("same", kept))
        segments.append(Segment("removed", _one_line(old[hunk.old.start : hunk.old.stop])))
        segments.append(Segment("added", _one_line(new[hunk.new.start : hunk.new.stop])))
        done = hunk.old.stop
    rest = re.sub(r"\s+", " ", "".join(old[done : done + 100]))
    segments.append(Segment("same", shortened(rest.rstrip(), CONTEXT_CHARACTERS)))
    return tuple(segment for segment in segments if segment.text)


def _one_line(pieces: Sequence[str]) -> str:
    """White space is shown as it is only where nothing else changed."""
    text = "".join(pieces)
    return text if text.isspace() else re.sub(r"\s+", " ", text)
