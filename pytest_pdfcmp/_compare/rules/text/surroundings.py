"""Tells apart two places with the same label, such as the "Limit" of a first and of a second card."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import takewhile
from operator import is_not

from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.measure.sites import row_start
from pytest_pdfcmp._compare.rules.text.counters.runs import body_rows
from pytest_pdfcmp._document.structure import DocumentPage, Role, Row, Word
from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.claims import Claim, Rule


def with_surroundings(edits: Iterable[tuple[Change, Sequence[Word]]], whole: WholeText) -> Iterator[Change]:
    """For changes in the order of reading, each with its words.

    A claim comes once more, with the heading above it, which may be a test's own data. And it covers one
    edit on a page, or in the tables: a second that fits it too is another claim.
    """
    seen: Counter[Hashable] = Counter()
    headings, labels = cache(_headings), _Labels(whole)
    for change, words in edits:
        row = words[0].row
        local = [claim for claim in change.claims if _is_local(claim)]
        if change.breaks or not local:
            yield change
            continue
        around = headings(row.page).get(row) if not row.blocks[1:] or labels.recurs(row) else None
        closer = [claim._replace(digest=f"{claim.digest} {around}") for claim in local] if around else []
        at = change.claims.index(local[0])
        claims = []
        for claim in (*change.claims[:at], *closer, *change.claims[at:]):
            key = claim.key, None if claim.place and claim.place.relation == "table" else row.page
            seen[key] += 1
            count = seen[key] if _is_local(claim) else 1
            claims.append(claim._replace(digest=f"{claim.digest} again {count}") if count > 1 else claim)
        yield replace(change, claims=tuple(claims))


class _Labels:
    """Finds the row labels that recur. Only those need the heading above them, which page breaks affect."""

    def __init__(self, whole: WholeText) -> None:
        self._whole = whole

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(map(row_start, body_rows(self._whole.old)))

    def recurs(self, row: Row) -> bool:
        """Whether another old row had its label. A new row is placed by the label of the next."""
        rows = row.page.rows
        for own in rows[rows.index(row) :][:2]:
            partners = map(self._whole.partner, own.words) if own.page.is_new else own.words
            if old := next(filter(None, partners), None):
                return self._counts[row_start(old.row)] > 1
        return False


def _is_local(claim: Claim) -> bool:
    return claim.rule in (Rule.WORDS, Rule.AMOUNT) and bool(claim.place and claim.place.relation != "column")


def _headings(page: DocumentPage) -> dict[Row, str]:
    """How each row of the body starts, and how its table and the nearest paragraph above it do."""
    found, above = {}, ""
    for row in page.rows_of(Role.BODY):
        first = row.table.first_row if row.table else row
        if first.page is not page and not above:
            earlier = first.page.rows_of(Role.BODY)
            paragraphs = (
                other for other in takewhile(partial(is_not, first), earlier) if not other.blocks[1:]
            )
            above = "".join([row_start(other) for other in paragraphs][-1:])
        start = row_start(row)
        table = row_start(first) if row.table else start
        found[row] = f"{above} / {table}"
        above = above if row.blocks[1:] else start
    return found
