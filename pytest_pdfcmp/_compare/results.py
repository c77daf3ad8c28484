"""The verdict on two documents: every page is compared, and the worst one decides."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pytest_pdfcmp._compare.match.document import Match, PagePair
from pytest_pdfcmp._compare.measure.places import placed
from pytest_pdfcmp._compare.measure.text import similarity
from pytest_pdfcmp._compare.rules.text.unmatched_pages import as_drawn
from pytest_pdfcmp._document.structure import DocumentPage
from pytest_pdfcmp._model.changes import (
    MAX_CHANGED_SCORE,
    Change,
    Comparison,
    PageResult,
    PageStatus,
    Property,
)
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Region, box_of, region_of, turned_on_page
from pytest_pdfcmp._snapshot.encoding import decode_hashes
from pytest_pdfcmp._snapshot.entries import StoredPage
from pytest_pdfcmp._snapshot.hashes import look_similarity

Entries = Mapping[int, StoredPage]


def located(change: Change, match: Match, old: Entries, new: Entries) -> Change:
    """With its place in words, and its regions on the pages as they are displayed."""
    old_page, page = match.old.get(change.old_page or 0), match.new.get(change.page or 0)
    if change.kind == Kind.PAGE and change.property != Property.ORDER and not change.follows:
        entry = new[change.page] if change.page else old[change.old_page or 0]
        unmatched = page or old_page
        if unmatched and change.property in (Property.ADDED, Property.REMOVED):
            return as_drawn(change, unmatched, entry)
        return replace(change, digest=digest_of(*entry.lines, entry.graphics, entry.ink))
    change = placed(change, *(side.elements.page if side else None for side in (old_page, page)))
    if any(side and side.elements.turn for side in (old_page, page)):
        regions, old_regions = (
            _as_displayed(change.regions, page),
            _as_displayed(change.old_regions, old_page),
        )
        return replace(change, regions=regions, old_regions=old_regions)
    return change


def _as_displayed(regions: Sequence[Region], page: DocumentPage | None) -> tuple[Region, ...]:
    if not page:
        return tuple(regions)
    size, turn = (page.box.width, page.box.height), -page.elements.turn
    return tuple(region_of(turned_on_page(box_of(region), size, turn), region.page) for region in regions)


def comparison_of(
    changes: Sequence[Change],
    match: Match,
    entries: tuple[Entries, Entries],
    passed: Mapping[tuple[int, int], float],
    page_count: int,
) -> Comparison:
    """`passed` has the text similarity of each pair of pages that was found to match by itself."""
    by_page = defaultdict(list)
    for change in changes:
        if not change.is_stale:
            by_page[change.page].append(change)
    pages = [_result(pair, by_page[pair.new], match, entries, passed) for pair in match.page_pairs]
    return Comparison(tuple(changes), tuple(pages), page_count)


def _result(
    pair: PagePair,
    changes: Sequence[Change],
    match: Match,
    entries: tuple[Entries, Entries],
    passed: Mapping[tuple[int, int], float],
) -> PageResult:
    old, new, is_moved = pair
    if not old or not new:
        return PageResult(new, old, "inserted" if new else "removed", 0.0)
    score = passed.get((old, new), 1.0)
    if old in match.old and Kind.TEXT in match.options.checks:
        score = similarity(match.old[old], match.new[new], match)
    if not changes:
        return PageResult(new, old, "same", score)
    looks = decode_hashes(entries[0][old])[0], decode_hashes(entries[1][new])[0]
    only_reflowed = all(change.follows for change in changes) and any(c.kind == Kind.LAYOUT for c in changes)
    status: PageStatus = "moved" if is_moved else "reflowed" if only_reflowed else "changed"
    return PageResult(new, old, status, min(score, look_similarity(*looks), MAX_CHANGED_SCORE))
