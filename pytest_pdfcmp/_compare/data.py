"""Changes to links, form fields, annotations, bookmarks, attachments and metadata."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from pytest_pdfcmp._compare.sequences import between, find_hunks
from pytest_pdfcmp._model.changes import Change, Segment
from pytest_pdfcmp._model.content import Item
from pytest_pdfcmp._model.escaping import shortened
from pytest_pdfcmp._model.geometry import Box, region_of
from pytest_pdfcmp._model.page import Page
from pytest_pdfcmp._signature.readable import NOUNS

# In points, for a rectangle's edges and for the height that a link leads to.
RECTANGLE_TOLERANCE, TARGET_TOLERANCE = 1.0, 2.0
# Longer values, in characters, are shown as a diff.
MAX_PLAIN_VALUE = 120
CONTEXT_CHARACTERS = 48
MAX_VALUE_EDITS = 20
MOVED_OR_RESIZED = "moved or resized"

ItemPair = tuple[Item | None, Item | None]


def compare_page_items(
    old: Page, new: Page, checks: frozenset[str], was_carried: Callable[[Box], bool], old_page: int, page: int
) -> Iterator[Change]:
    """`was_carried` tells whether the words in a box moved, which takes a link along with them."""
    if old.items == new.items:
        return
    olds, news = ([item for item in side.items if item.check in checks] for side in (old, new))
    in_both = {_content(item) for item in olds} & {_content(item) for item in news}
    for a, b in _pair_on_page(olds, news):
        items = [item for item in (a, b) if item]
        boxes = [item.box for item in items if item.box]
        change = _describe(a, b, items[-1].name or _words_in(boxes[-1], new if b else old), checks)
        stayed_alike = all(_content(item) in in_both for item in items) and not (a and b and change)
        if stayed_alike and items[0].check == "links" and any(map(was_carried, boxes)):
            continue
        if not change and boxes[0].distance(boxes[-1]) > RECTANGLE_TOLERANCE:
            label = items[-1].name or _words_in(boxes[-1], new)
            detail = f'"{label}" by {round(boxes[0].distance(boxes[-1]), 1):g} pt'
            summary = f"{NOUNS[items[0].check]} {MOVED_OR_RESIZED}"
            change = Change(items[0].check, summary, detail, follows=was_carried(boxes[-1]))
        if change:
            yield replace(
                change,
                page=page,
                old_page=old_page,
                regions=(region_of(boxes[-1], page),) if b else (),
                old_regions=(region_of(boxes[0], old_page),) if a else (),
            )


def compare_document_items(
    old: Sequence[Item], new: Sequence[Item], checks: frozenset[str]
) -> Iterator[Change]:
    for check in ("bookmarks", "attachments", "metadata"):
        if check not in checks:
            continue
        olds, news = ([item for item in side if item.check == check] for side in (old, new))
        hunks = find_hunks([item.name for item in olds], [item.name for item in news])
        for indexes in sorted(
            [*hunks, *between(hunks, len(olds), len(news))], key=lambda hunk: hunk.new.start
        ):
            for a, b in zip_longest((olds[i] for i in indexes.old), (news[j] for j in indexes.new)):
                if change := _describe(a, b, (b or a).name, checks):
                    yield change


def _content(item: Item) -> Hashable:
    return item.check, item.name, item.shown_value


def _pair_on_page(olds: list[Item], news: list[Item]) -> Iterator[ItemPair]:
    """Items that lie in the same place pair first, so that two links which trade targets are two changes."""

    def place(item: Item, offset: float) -> Hashable:
        return item.check, *(round(edge / 4 + offset) for edge in (item.box or ())[:2])

    keys: list[Callable[[Item], Hashable]] = [
        lambda item: (place(item, 0), _content(item)),
        lambda item: (place(item, 0.5), _content(item)),
        lambda item: place(item, 0),
        lambda item: place(item, 0.5),
        _content,
        lambda item: (item.check, item.name),
    ]
    for key in keys:
        waiting: dict[Hashable, deque[Item]] = defaultdict(deque)
        for item in olds:
            waiting[key(item)].append(item)
        unpaired = []
        for item in news:
            if waiting[key(item)]:
                yield waiting[key(item)].popleft(), item
            else:
                unpaired.append(item)
        olds, news = [item for queue in waiting.values() for item in queue], unpaired
    yield from ((item, None) for item in olds)
    yield from ((None, item) for item in news)


def _words_in(box: Box, page: Page) -> str:
    inside = (span for span in page.spans if box.holds(span.x + span.width / 2, span.y - span.style.size / 3))
    return shortened(" ".join(span.text for span in inside), 40)


def _shown(value: str) -> str:
    return shortened(value, 400) or "(empty)"


def _describe(old: Item | None, new: Item | None, label: str, checks: frozenset[str]) -> Change | None:
    item = new or old
    if not item:
        return None
    noun, before, after = NOUNS[item.check], old.shown_value if old else "", new.shown_value if new else ""
    prefix = f'"{label}" ' if label else ""
    if not old or not new:
        detail = prefix + shortened(item.shown_value, MAX_PLAIN_VALUE)
        return Change(item.check, f"{noun} {'added' if new else 'removed'}", detail.rstrip(), before, after)
    if old.name != new.name:
        values = f", {_shown(before)} -> {_shown(after)}" if before != after else ""
        return Change(
            item.check, f"{noun} renamed", f'"{old.name}" -> "{new.name}"{values}', old.name, new.name
        )
    if before != after:
        if max(len(before), len(after)) > MAX_PLAIN_VALUE or item.check == "attachments":
            return Change(
                item.check, f"{noun} changed", prefix.rstrip(), before, after, _value_diff(before, after)
            )
        return Change(
            item.check, f"{noun} changed", f"{prefix}{_shown(before)} -> {_shown(after)}", before, after
        )
    heights = [side.target[1] for side in (old, new) if side.target and side.target[1] is not None]
    if "layout" in checks and len(heights) == 2 and abs(heights[0] - heights[1]) > TARGET_TOLERANCE:
        way = "higher" if heights[1] > heights[0] else "lower"
        detail = f"{prefix}leads {round(abs(heights[0] - heights[1]), 1):g} pt {way} on {after}"
        return Change(item.check, f"{noun} target moved", detail, before, after, follows=True)
    return None


def _value_diff(before: str, after: str) -> tuple[Segment, ...]:
    old, new = (re.findall(r"[\w.,:+-]+|\s+|.", value, re.DOTALL) for value in (before, after))
    segments = []
    done = 0
    hunks = find_hunks(old, new)
    for hunk in hunks[:MAX_VALUE_EDITS]:
        kept = " ".join("".join(["|", *old[done : hunk.old.start], "|"]).split())[1:-1]
        if len(kept) > 2 * CONTEXT_CHARACTERS or (not done and len(kept) > CONTEXT_CHARACTERS):
            kept = f"{kept[:CONTEXT_CHARACTERS] + ' ' if done else ''}... {kept[-CONTEXT_CHARACTERS:]}"
        segments.append(Segment("same", kept))
        segments.append(Segment("removed", "".join(old[hunk.old.start : hunk.old.stop])))
        segments.append(Segment("added", "".join(new[hunk.new.start : hunk.new.stop])))
        done = hunk.old.stop
    rest = " ..." if len(hunks) > MAX_VALUE_EDITS else re.sub(r"\s+", " ", "".join(old[done : done + 100]))
    segments.append(Segment("same", shortened(rest.rstrip(), CONTEXT_CHARACTERS)))
    return tuple(segment for segment in segments if segment.text)
