"""Compares links and bookmarks by where they really lead: the line that a reader lands on."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.measure.diffs import joined
from pytest_pdfcmp._document.anchors import words_at
from pytest_pdfcmp._document.structure import DocumentPage, Role, Row, Word
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, item_subject
from pytest_pdfcmp._model.claims import Claim, Rule
from pytest_pdfcmp._model.escaping import shortened
from pytest_pdfcmp._model.geometry import region_of
from pytest_pdfcmp._model.page_parts import Item

# In points, for the height that a link leads to.
TARGET_TOLERANCE = 2.0


class _Line(NamedTuple):
    words: list[Word]
    offset: float
    """How far below the link's height it lies."""


def target_changes(old: Item, new: Item, label: str, match: Match) -> Iterator[Change]:
    if not old.target or not new.target:
        return
    (old_page, old_height), (page, height) = old.target, new.target
    drop = 0.0 if old_height is None or height is None else old_height - height
    change = Change(Kind(new.check), item_subject(new.check), Property.TARGET, label)
    change = replace(change, old=old.shown_value, new=new.shown_value, shift=(0, drop))
    is_same_place = match.new_numbers.get(old_page, old_page) == page and abs(drop) <= max(
        TARGET_TOLERANCE, match.tolerance
    )
    before, after = _landing(match.old.get(old_page), old_height), _landing(match.new.get(page), height)
    partners = match.words.partners
    if is_same_place and not (old_height and height):
        is_right = True  # It leads to a page, whatever is on that.
    elif before and after and any(word in partners for word in (*before[0].words, *after[0].words)):
        is_right = any(
            _is_same_line(a, b, match, is_first=a is before[0] and b is after[0])
            for a, b in product(before, after)
        )
    else:
        is_right = is_same_place or bool(
            before and after and abs(before[0].offset - after[0].offset) <= TARGET_TOLERANCE
        )
    if not is_right:
        yield replace(change, digest=" ".join(word.key for word in after[0].words) if after else "")
    elif old_page != page:
        yield replace(change, follows=True)


def stale_links(match: Match, whole: WholeText) -> Iterator[Change]:
    """The links on pages that passed which now lead to a place that their heading has left."""
    if Kind.LINKS not in match.options.checks or not _has_anything_left_its_height(match):
        return
    for number, page in whole.new.items():
        for link in page.elements.page.items if whole.has_passed(page) else ():
            if link.check != Kind.LINKS or not link.box or not link.target:
                continue
            label = shortened(joined(words_at(link.box, page)), 40)
            for change in target_changes(link, link, label, match):
                regions = (region_of(link.box),)
                stale = replace(
                    change, property=Property.STALE, shift=None, regions=regions, old_regions=regions
                )
                broken = Claim(Rule.ORDER, "link", label, link.shown_value)
                yield replace(stale, breaks=broken).on_pages(page.number, number)


def _has_anything_left_its_height(match: Match) -> bool:
    if any(pair.old != pair.new for pair in match.page_pairs):
        return True
    return any(
        old.page.number != new.page.number or abs(old.spans[0].y - new.spans[0].y) > TARGET_TOLERANCE
        for old, new in match.words.pairs
    )


def rows_at_target(item: Item, pages: Mapping[int, DocumentPage]) -> list[Row]:
    """Those that it may mean: the first on its page from its height on, or any where it gives none."""
    page = pages.get(item.target[0]) if item.target else None
    if not item.target or not page:
        return []
    return [line.words[0].row for line in _landing(page, item.target[1])] or page.rows


def _landing(page: DocumentPage | None, height: float | None) -> list[_Line]:
    """The first two lines below a height. Some producers aim so high that they mean the second."""
    if not page or height is None or page.elements.page.frame.rotation:
        return []
    # Format 1 measures a height from the foot of the page, and format 2 upward from its top.
    top = -height if height <= 0 else page.box.height - height
    lines: dict[int, list[Word]] = defaultdict(list)
    for word in page.level_words:
        if word.box.bottom >= top and word.row.role != Role.HEADER:
            lines[round(word.box.bottom)].append(word)
    return [_Line(lines[y], lines[y][0].box.bottom - top) for y in sorted(lines)[:2]]


def _is_same_line(old: _Line, new: _Line, match: Match, *, is_first: bool) -> bool:
    """The line may have wrapped anew, and the space above it goes with its size and its place on the page."""
    if not any(match.words.partners.get(word) in new.words for word in old.words):
        return False
    is_disturbed = is_first and not all(map(match.is_undisturbed, old.words))
    slack = 2 * new.words[0].size if is_disturbed else max(TARGET_TOLERANCE, match.tolerance)
    return abs(new.offset - old.offset) <= slack
