"""Retells text changes across pages, when words only flowed from one page to the next.

This changes how a failure is explained, never whether a page fails.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from typing import Any, NamedTuple

from pytest_pdfcmp._compare.match.sequences import Hunk, between
from pytest_pdfcmp._compare.measure.diffs import describe_edits
from pytest_pdfcmp._compare.measure.style import describe_restyling, style_differences
from pytest_pdfcmp._compare.verdicts import Crossing, PageOutcome
from pytest_pdfcmp._compare.words import Keys, edited_count, find_word_hunks, is_rewrap, row_keys
from pytest_pdfcmp._model.changes import Change, Property, Trigger
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._signature.tokens import Token, WordPair

TokenSource = Callable[[int], Sequence[Token]]


class _Row(NamedTuple):
    page: int
    start: int
    y: float
    keys: Keys


class _Stream(Sequence[Token]):
    """The words of many pages as one text, decoded only where they are looked at."""

    def __init__(self, rows: list[_Row], source: TokenSource) -> None:
        self.rows, self.source = rows, source
        self.starts = [0, *accumulate(len(row.keys) for row in rows)]

    def __len__(self) -> int:
        return self.starts[-1]

    def __getitem__(self, index: Any) -> Any:
        at = bisect_right(self.starts, index) - 1
        return self.source(self.rows[at].page)[self.rows[at].start + index - self.starts[at]]

    def page_of(self, index: int) -> int:
        return self.rows[min(bisect_right(self.starts, index), len(self.rows)) - 1].page


def retell_reflows(
    outcomes: Sequence[PageOutcome], old: TokenSource, new: TokenSource, checks: frozenset[str]
) -> list[PageOutcome]:
    """Each outcome also gets the words that came to its page from another, so that they can be looked at."""

    def may_flow(outcome: PageOutcome) -> bool:
        return outcome.verdict.edited_words > 0 or outcome.status in ("inserted", "removed")

    retold = []
    for flows, group in groupby(outcomes, may_flow):
        run = list(group)
        worth_a_try = flows and len(run) > 1 and any(outcome.verdict.edited_words for outcome in run)
        retold += _retold(run, old, new, checks) if worth_a_try else run
    return retold


def _rows(page: int | None, source: TokenSource) -> list[_Row]:
    if page is None:
        return []
    tokens = source(page)
    rows = row_keys(tokens)
    starts = accumulate(map(len, rows), initial=0)
    return [_Row(page, at, tokens[at].spans[0].y, keys) for at, keys in zip(starts, rows, strict=False)]


def _retold(
    run: list[PageOutcome], old: TokenSource, new: TokenSource, checks: frozenset[str]
) -> list[PageOutcome]:
    pages = [(_rows(outcome.old_page, old), _rows(outcome.page, new)) for outcome in run]
    bodies, margins = _without_headers_and_footers(pages)
    olds = _Stream([row for body, _ in bodies for row in body], old)
    news = _Stream([row for _, body in bodies for row in body], new)
    hunks = _hunks(olds, news)
    by_page = sum(edited_count(_hunks(_Stream(a, old), _Stream(b, new))) for a, b in bodies)
    if not olds or not news or edited_count(hunks) >= 0.9 * by_page:
        return run
    kept_old: Counter[int] = Counter()
    kept_new: Counter[int] = Counter()
    for same in between(hunks, len(olds), len(news)):
        kept_old.update(map(olds.page_of, same.old))
        kept_new.update(map(news.page_of, same.new))
    edits: dict[int | None, list[Change]] = defaultdict(list)
    partners = {outcome.old_page: outcome.page for outcome in run}
    for (old_page, page), group in groupby(_located(hunks, olds, news, partners), key=lambda found: found[0]):
        found = describe_edits([hunk for _, hunk in group], olds, news)
        edits[page] += [change.on_pages(old_page, page) for change in found]
    crossings: dict[int | None, list[Crossing]] = defaultdict(list)
    for old_page, page, pairs in _crossed_words(hunks, olds, news, partners):
        restyled = [pair for pair in pairs if style_differences(*pair)]
        if Kind.STYLE in checks:
            edits[page] += [change.on_pages(old_page, page) for change in describe_restyling(restyled)]
        crossings[page].append(Crossing.of_words(old_page, page, pairs))

    retold: list[PageOutcome] = []
    for outcome, body, (old_margin, new_margin) in zip(run, bodies, margins, strict=True):
        a, b = _Stream(old_margin, old), _Stream(new_margin, new)
        in_margins = [c.on_pages(outcome.old_page, outcome.page) for c in describe_edits(_hunks(a, b), a, b)]
        kept = kept_new[outcome.page] if outcome.page else kept_old[outcome.old_page or 0]
        has_flowed = 2 * kept > sum(len(row.keys) for row in body[1 if outcome.page else 0])
        outcome = replace(outcome, crossings=crossings[outcome.page])
        retold.append(_with_edits(outcome, edits[outcome.page], in_margins, has_flowed, is_first=not retold))
    return retold


def _crossed_words(
    hunks: list[Hunk], old: _Stream, new: _Stream, partners: dict[int | None, int | None]
) -> Iterator[tuple[int, int, list[WordPair]]]:
    """The unchanged words that went to another page, with that and their old one."""
    same = (pair for kept in between(hunks, len(old), len(new)) for pair in zip(*kept, strict=True))
    for (old_page, page), group in groupby(
        same, key=lambda pair: (old.page_of(pair[0]), new.page_of(pair[1]))
    ):
        if partners[old_page] != page:
            yield old_page, page, [(old[i], new[j]) for i, j in group]


def _hunks(old: _Stream, new: _Stream) -> list[Hunk]:
    hunks = find_word_hunks([row.keys for row in old.rows], [row.keys for row in new.rows])
    # Only a hunk with a word that ends in punctuation can be a rewrap, so only those are decoded.
    breaks = [
        {at for at, key in enumerate(key for row in side.rows for key in row.keys) if key[-1:] in "-–—/"}
        for side in (old, new)
    ]
    return [
        hunk
        for hunk in hunks
        if (breaks[0].isdisjoint(hunk.old) and breaks[1].isdisjoint(hunk.new))
        or not is_rewrap(hunk, old, new)
    ]


def _located(
    hunks: list[Hunk], old: _Stream, new: _Stream, partners: dict[int | None, int | None]
) -> Iterator[tuple[tuple[int, int], Hunk]]:
    """Each hunk with its old and new page. Text added over several pages is cut where they meet."""
    for hunk in hunks:
        old_page = old.page_of(hunk.old.start)
        if not hunk.new:
            yield (old_page, partners[old_page] or new.page_of(hunk.new.start)), hunk
        removed = hunk.old
        for page, group in groupby(hunk.new, new.page_of):
            added = list(group)
            yield (old_page, page), Hunk(removed, range(added[0], added[-1] + 1))
            removed = range(removed.stop, removed.stop)


def _with_edits(
    outcome: PageOutcome, edits: list[Change], in_margins: list[Change], has_flowed: bool, *, is_first: bool
) -> PageOutcome:
    if outcome.status in ("inserted", "removed"):
        if not has_flowed:
            return outcome
        return replace(outcome, changes=[*edits, replace(outcome.changes[0], name="", trigger=Trigger.FLOW)])
    others = [change for change in outcome.changes if change.kind != Kind.TEXT]
    if not is_first:
        others = [as_pushed(change) for change in others]
    changes = edits + in_margins + others
    if not any(change.kind == Kind.TEXT for change in edits):
        reflowed = Change(Kind.LAYOUT, Subject.PAGE, Property.FLOW, trigger=Trigger.FLOW)
        changes.append(reflowed.on_pages(outcome.old_page, outcome.page))
    return replace(outcome, changes=changes)


def as_pushed(change: Change) -> Change:
    """On a page where something came or went, words that moved only up or down were pushed."""
    is_vertical = change.shift is not None and change.property != Property.ANGLE and not change.shift[0]
    if change.kind == Kind.LAYOUT and change.subject == Subject.WORDS and is_vertical:
        return replace(change, trigger=Trigger.FLOW)
    return change


_Rows = tuple[list[_Row], list[_Row]]


def _without_headers_and_footers(pages: list[_Rows]) -> tuple[list[_Rows], list[_Rows]]:
    """Split each pair of pages into the rows that flow, and those at its ends that stay in place."""
    repeats = Counter(_edit(a, b) for old, new in pages for a, b in _ends(old, new))

    def stays(a: _Row, b: _Row) -> bool:
        return a.keys == b.keys or (repeats[_edit(a, b)] > 1 and _shape(a) == _shape(b))

    bodies: list[_Rows] = []
    margins: list[_Rows] = []
    for old, new in pages:
        most = min(len(old), len(new))
        head = next((n for n in range(most) if not stays(old[n], new[n])), most)
        foot = next((n for n in range(most - head) if not stays(old[-1 - n], new[-1 - n])), most - head)
        bodies.append((old[head : len(old) - foot], new[head : len(new) - foot]))
        margins.append((old[:head] + old[len(old) - foot :], new[:head] + new[len(new) - foot :]))
    # A page that came or went has the same header and footer as the others.
    usual = {(round(row.y), _shape(row)) for rows, _ in margins for row in rows[:2] + rows[-2:]}
    for index, (old, new) in enumerate(pages):
        if not old or not new:
            kept = [[row for row in side if (round(row.y), _shape(row)) not in usual] for side in (old, new)]
            bodies[index] = (kept[0], kept[1])
    return bodies, margins


def _ends(old: list[_Row], new: list[_Row]) -> set[tuple[_Row, _Row]]:
    return {*zip(old[:3], new[:3], strict=False), *zip(old[:-4:-1], new[:-4:-1], strict=False)}


def _edit(old: _Row, new: _Row) -> tuple[frozenset[tuple[str, str]], int]:
    return frozenset((a, b) for a, b in zip(old.keys, new.keys, strict=False) if a != b), round(old.y)


def _shape(row: _Row) -> str:
    return re.sub(r"\d+", "0", " ".join(row.keys))
