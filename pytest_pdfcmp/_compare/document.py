"""The verdict on two documents: every page is compared, and the worst one decides."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Protocol

from pytest_pdfcmp._compare.causes import with_causes
from pytest_pdfcmp._compare.items import TARGET_TOLERANCE
from pytest_pdfcmp._compare.match.pages import Pairing
from pytest_pdfcmp._compare.measure.diffs import joined
from pytest_pdfcmp._compare.measure.document_items import compare_document_items
from pytest_pdfcmp._compare.places import line_below, placed
from pytest_pdfcmp._compare.reflow import as_pushed, retell_reflows
from pytest_pdfcmp._compare.strays import settle_strays
from pytest_pdfcmp._compare.verdicts import Crossing, PageOutcome, PageVerdict, Unpaired
from pytest_pdfcmp._model.changes import (
    Change,
    Comparison,
    PageResult,
    PageStatus,
    Problem,
    Property,
    Trigger,
)
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.content import Item
from pytest_pdfcmp._model.escaping import shortened
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.page import Page
from pytest_pdfcmp._signature.encoding import decode_defects, decode_hashes, decode_page
from pytest_pdfcmp._signature.entries import StoredPage
from pytest_pdfcmp._signature.hashes import look_similarity
from pytest_pdfcmp._signature.tokens import Token, tokens_of

# A page that changed never scores a perfect 1, however small the change.
MAX_CHANGED_SCORE = 0.99
# Page numbers stand within this share of the page's height from its top or bottom.
MARGIN_SHARE = 0.15


class Document(Protocol):
    """One side of a comparison."""

    @property
    def numbers(self) -> Sequence[int]: ...

    def entries(self, numbers: Sequence[int]) -> Mapping[int, StoredPage]: ...


class Judge(Protocol):
    """Compares pages, with whatever evidence is at hand."""

    def verdicts(self, pairs: Sequence[tuple[int, int]]) -> Sequence[PageVerdict]:
        """For pairs of an old and a new page number."""

    def contents(self, number: int, *, is_new: bool) -> Unpaired:
        """The marks and items of a page that has no partner."""

    def look_at(self, crossings: Sequence[Crossing]) -> Sequence[Sequence[Change]]:
        """What differs in each."""


class _Decoded:
    """A document's pages, of which only the last few stay decoded."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.page = lru_cache(maxsize=4)(lambda number: decode_page(self.entry(number)))
        self.tokens = lru_cache(maxsize=4)(self._tokens)

    def entry(self, number: int) -> StoredPage:
        return self.document.entries([number])[number]

    def _tokens(self, number: int) -> Sequence[Token]:
        return tokens_of(self.page(number).spans)


def compare_documents(
    old: Document,
    new: Document,
    pairings: Sequence[Pairing],
    judge: Judge,
    *,
    items: tuple[Sequence[Item], Sequence[Item]],
    checks: frozenset[str],
    page_count: int,
) -> Comparison:
    """`items` are those of the whole old and new document. The changes are not yet put into words."""
    olds, news = _Decoded(old), _Decoded(new)
    outcomes = _outcomes(pairings, olds, news, judge)
    outcomes = retell_reflows(outcomes, olds.tokens, news.tokens, checks)
    outcomes = settle_strays(outcomes, olds.page, news.page)
    if Kind.GRAPHICS in checks:
        outcomes = _with_crossings_seen(outcomes, judge)

    changes = [change for outcome in outcomes for change in _explained(outcome, olds, news)]
    changes += compare_document_items(*items, checks, changes)
    changes = list(_with_targets_followed(changes, olds, news, outcomes))
    changes = with_causes(changes, any(outcome.verdict.has_resized_mask for outcome in outcomes))

    by_page: dict[int | None, list[Change]] = {}
    for change in changes:
        by_page.setdefault(change.page, []).append(change)
    pages = [_result(outcome, by_page.get(outcome.page, ()), olds, news) for outcome in outcomes]
    return Comparison(tuple(changes), tuple(pages), page_count, tuple(_new_problems(pages, olds, news)))


def _outcomes(pairings: Sequence[Pairing], olds: _Decoded, news: _Decoded, judge: Judge) -> list[PageOutcome]:
    numbers = [
        (
            None if old is None else olds.document.numbers[old],
            None if new is None else news.document.numbers[new],
        )
        for old, new, _ in pairings
    ]
    pairs = [(old, new) for old, new in numbers if old and new]
    verdicts = dict(zip(pairs, judge.verdicts(pairs), strict=True))
    alike = {pair for pair, verdict in verdicts.items() if verdict.matches}
    unlike = [pair for pair in numbers if pair not in alike]
    olds.document.entries([old for old, _ in unlike if old])
    news.document.entries([new for _, new in unlike if new])
    has_strays = any(v.gone.marks or v.gone.items or v.come.marks or v.come.items for v in verdicts.values())

    outcomes = []
    for (old_page, page), pairing in zip(numbers, pairings, strict=True):
        if old_page and page:
            verdict = verdicts[old_page, page]
            changes = [Change(Kind.PAGE, Subject.PAGE, Property.ORDER)] if pairing.moved else []
            changes = [change.on_pages(old_page, page) for change in (*changes, *verdict.changes)]
            outcomes.append(
                PageOutcome(old_page, page, "moved" if pairing.moved else "same", verdict, changes)
            )
        else:
            outcomes.append(_lone_page(old_page, page, news if page else olds, judge if has_strays else None))
    return outcomes


def _lone_page(old_page: int | None, page: int | None, side: _Decoded, judge: Judge | None) -> PageOutcome:
    """With a judge, its contents are read, since what other pages lost or gained may be among them."""
    number = page or old_page
    assert number
    change = Change(
        Kind.PAGE,
        Subject.PAGE,
        Property.ADDED if page else Property.REMOVED,
        name=shortened(joined(tokens_of(side.page(number).spans[:30])), 60),
        digest=digest_of(*side.entry(number).lines, side.entry(number).graphics),
    )
    contents = judge.contents(number, is_new=bool(page)) if judge else Unpaired()
    verdict = PageVerdict(come=contents) if page else PageVerdict(gone=contents)
    return PageOutcome(
        old_page, page, "inserted" if page else "removed", verdict, [change.on_pages(old_page, page)]
    )


def _with_crossings_seen(outcomes: Sequence[PageOutcome], judge: Judge) -> list[PageOutcome]:
    seen = iter(judge.look_at([crossing for outcome in outcomes for crossing in outcome.crossings]))
    extended = []
    for outcome in outcomes:
        found = [change.on_pages(*crossing[:2]) for crossing in outcome.crossings for change in next(seen)]
        extended.append(replace(outcome, changes=[*outcome.changes, *found]))
    return extended


def _explained(outcome: PageOutcome, olds: _Decoded, news: _Decoded) -> Iterator[Change]:
    """A page's changes with their places, and with what may account for them."""
    changes = outcome.changes
    figures = [
        region
        for change in changes
        if change.kind == Kind.GRAPHICS and change.subject not in (Subject.WORDS, Subject.MASKED_TEXT)
        if change.property in (Property.ADDED, Property.REMOVED, Property.SIZE)
        or change.old_page != outcome.old_page
        for region in change.regions + change.old_regions
    ]
    top = min((region.y for region in figures), default=None)
    for change in changes:
        if (
            top is not None
            and change.regions
            and max(r.y for r in change.regions + change.old_regions) >= top
        ):
            change = as_pushed(change)
        if change.kind == Kind.TEXT and _is_page_number(change, olds, news):
            change = replace(change, trigger=Trigger.PAGES)
        if change.kind == Kind.GRAPHICS:
            old = olds.page(change.old_page) if change.old_page else None
            change = placed(change, old, news.page(change.page) if change.page else None)
        yield change


def _is_page_number(change: Change, olds: _Decoded, news: _Decoded) -> bool:
    if not (change.page and change.old_page and change.regions):
        return False
    height, y = news.page(change.page).frame.height, change.regions[0].y
    old_count, count = olds.document.numbers[-1], news.document.numbers[-1]
    known = {(change.old_page, change.page), (old_count, count)}
    before, after = (re.split(r"(\d{1,5})", text) for text in (change.old, change.new))
    numbers = [(int(a), int(b)) for a, b in zip(before[1::2], after[1::2], strict=False) if a != b]
    is_renumbered = before[::2] == after[::2] and bool(numbers) and known.issuperset(numbers)
    # A count alone could be an amount that happens to match it.
    line = "".join(text for role, text in change.diff if role != "removed")
    return (
        is_renumbered
        and str(change.page) in re.findall(r"\d+", line)
        and min(y, height - y) < MARGIN_SHARE * height
    )


def _with_targets_followed(
    changes: Sequence[Change], olds: _Decoded, news: _Decoded, outcomes: Sequence[PageOutcome]
) -> Iterator[Change]:
    """A link or bookmark is no news when it leads to the same words as before, wherever those now are."""
    partners = {outcome.old_page: outcome.page for outcome in outcomes}
    for change in changes:
        if not change.targets:
            yield change
            continue
        (old_page, old_height), (page, height) = change.targets
        is_known = old_page in olds.document.numbers and page in news.document.numbers
        is_same_page = partners.get(old_page, old_page) == page
        is_level = not change.shift or abs(change.shift[1]) <= TARGET_TOLERANCE
        if is_same_page and is_level:
            yield replace(change, trigger=Trigger.PAGES)
        elif is_known and _leads_to_the_same(olds.page(old_page), old_height, news.page(page), height):
            # If a mask moved those words, there is no change; if anything else did, that is reported.
            if old_page != page:
                yield replace(change, trigger=Trigger.FLOW)
        else:
            yield change


def _leads_to_the_same(old: Page, old_height: float | None, new: Page, height: float | None) -> bool:
    if old_height is None or height is None:
        return False
    # Format 1 measures a height from the foot of the page, and format 2 upward from its top.
    lines = [
        line_below(-y if y <= 0 else page.frame.height - y, page)
        for page, y in ((old, old_height), (new, height))
    ]
    if not lines[0] or not lines[1]:
        return False
    return lines[0][0] == lines[1][0] and abs(lines[0][1] - lines[1][1]) <= TARGET_TOLERANCE


def _result(outcome: PageOutcome, changes: Sequence[Change], olds: _Decoded, news: _Decoded) -> PageResult:
    if not outcome.page or not outcome.old_page:
        return PageResult(outcome.page, outcome.old_page, outcome.status, 0.0)
    score = outcome.verdict.similarity
    if not changes:
        return PageResult(outcome.page, outcome.old_page, "same", score)
    looks = (decode_hashes(side.entry(n))[0] for side, n in ((olds, outcome.old_page), (news, outcome.page)))
    score = min(score, look_similarity(*looks), MAX_CHANGED_SCORE)
    only_reflowed = all(change.follows for change in changes) and any(
        c.trigger == Trigger.FLOW for c in changes
    )
    status: PageStatus = "moved" if outcome.status == "moved" else "reflowed" if only_reflowed else "changed"
    return PageResult(outcome.page, outcome.old_page, status, score)


def _new_problems(pages: Sequence[PageResult], olds: _Decoded, news: _Decoded) -> Iterator[Problem]:
    changed = [page for page in pages if page.status != "same"]
    known = Counter(
        defect[:2]
        for page in changed
        if page.old_page
        for defect in decode_defects(olds.entry(page.old_page))
    )
    for problem in problems_of([news.entry(page.page) for page in changed if page.page]):
        key = problem.kind, problem.text
        if not known[key]:
            yield problem
        elif problem.region:
            known[key] -= 1


def problems_of(entries: Sequence[StoredPage]) -> Iterator[Problem]:
    """All the problems of some pages."""
    for entry in entries:
        yield from (defect.on_page(entry.number) for defect in decode_defects(entry))
