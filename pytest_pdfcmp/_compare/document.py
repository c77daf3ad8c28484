"""The verdict on two documents: every page is compared, and the worst one decides."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from pytest_pdfcmp._compare.alignment import Pairing, align_pages
from pytest_pdfcmp._compare.data import compare_document_items
from pytest_pdfcmp._compare.page import MAX_CHANGED_SCORE, compare_pages
from pytest_pdfcmp._compare.reflow import Outcome, TokenSource, retell_reflows
from pytest_pdfcmp._compare.text import joined
from pytest_pdfcmp._model.changes import Change, Comparison, PageResult
from pytest_pdfcmp._model.escaping import shortened
from pytest_pdfcmp._model.options import DATA_CHECKS, DEFAULT_CHECKS, Options
from pytest_pdfcmp._signature.encoding import StoredPage, decode_page
from pytest_pdfcmp._signature.snapshot import Snapshot
from pytest_pdfcmp._signature.tokens import Token, tokens_of


def compare_snapshots(
    old: Snapshot, new: Snapshot, options: Options, page_count: int, scores: Mapping[int, float]
) -> Comparison:
    """`scores` are those of the new pages that were already found to match with tolerated edits."""
    outcomes = [
        _outcome(pairing, old.pages, new.pages, options) for pairing in align_pages(old.pages, new.pages)
    ]
    outcomes = list(retell_reflows(outcomes, _token_source(old.pages), _token_source(new.pages)))
    changes = [change for outcome in outcomes for change in outcome.changes]
    is_stale = needs_approval(old.options, options)
    if not is_stale:
        changes += compare_document_items(old.items, new.items, options.checks)
    renumbered = {f"page {o.old_page}": f"page {o.page}" for o in outcomes if o.page != o.old_page}
    reflowed = {f"page {outcome.page}" for outcome in outcomes if outcome.status == "reflowed"}
    changes = [_following_its_page(change, renumbered, reflowed) for change in changes]
    if all(change.follows for change in changes):
        changes = [replace(change, follows=False) for change in changes]
    if changes or is_stale:
        changes[:0] = _option_changes(old.options, options.recorded())
    pages = [
        PageResult(o.page, o.old_page, o.status, min(o.score, scores.get(o.page or 0, 1))) for o in outcomes
    ]
    return Comparison(tuple(changes), tuple(pages), page_count)


def needs_approval(recorded: Mapping[str, Sequence[str]], options: Options) -> bool:
    """Whether a snapshot lacks what these options need. Fewer checks than it was made with are fine."""
    shaping = [
        {name: list(values) for name, values in side.items() if name != "checks"}
        for side in (recorded, options.recorded())
    ]
    unrecorded = options.checks.intersection(DATA_CHECKS).difference(recorded.get("checks", DEFAULT_CHECKS))
    return shaping[0] != shaping[1] or bool(unrecorded)


def _option_changes(old: Mapping[str, Sequence[str]], new: Mapping[str, Sequence[str]]) -> Iterator[Change]:
    for name in sorted(old.keys() | new.keys()):
        before, after = ("; ".join(side.get(name, ["(default)"])) for side in (old, new))
        if before != after:
            detail = f"{name}: {shortened(before, 200)} -> {shortened(after, 200)}"
            yield Change(
                "options", "options differ from those the snapshot was made with", detail, before, after
            )


def _following_its_page(change: Change, renumbered: Mapping[str, str], reflowed: set[str]) -> Change:
    """A link or bookmark is no news when it leads to the same page or text, under a new page number."""
    old, new = (re.fullmatch(r"(page \d+)(.*)", value) for value in (change.old, change.new))
    if change.kind in ("links", "bookmarks") and old and new and old[2] == new[2]:
        return replace(
            change, follows=change.follows or renumbered.get(old[1]) == new[1] or new[1] in reflowed
        )
    return change


def _token_source(pages: Sequence[StoredPage]) -> TokenSource:
    by_number = {page.number: page for page in pages}

    @lru_cache(maxsize=4)
    def tokens(number: int) -> Sequence[Token]:
        return tokens_of(decode_page(by_number[number]).spans)

    return tokens


def _outcome(
    pairing: Pairing, olds: Sequence[StoredPage], news: Sequence[StoredPage], options: Options
) -> Outcome:
    old = None if pairing.old is None else olds[pairing.old]
    new = None if pairing.new is None else news[pairing.new]
    if old and new:
        return _compared(old, new, pairing.moved, options)
    page = old or new
    assert page
    opening = shortened(joined(tokens_of(decode_page(page).spans[:30])), 60)
    old_page, number = (page.number, None) if old else (None, page.number)
    detail = f'"{opening}"' if opening else ""
    change = Change("page", "removed" if old else "inserted", detail, page=number, old_page=old_page)
    return Outcome(old_page, number, "removed" if old else "inserted", 0.0, [change])


def _compared(old: StoredPage, new: StoredPage, moved: bool, options: Options) -> Outcome:
    outcome = Outcome(old.number, new.number, "same", 1.0)
    if old.identity != new.identity:
        changes, score, edited = compare_pages(
            decode_page(old), decode_page(new), old.number, new.number, options
        )
        outcome = Outcome(old.number, new.number, "changed" if changes else "same", score, changes, edited)
    if not moved:
        return outcome
    change = Change("page", f"moved from page {old.number}", page=new.number, old_page=old.number)
    return Outcome(
        old.number, new.number, "moved", min(outcome.score, MAX_CHANGED_SCORE), [change, *outcome.changes]
    )
