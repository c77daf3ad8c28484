"""Tells apart two places with the same label, such as the "Limit" of a first and of a second card."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from pytest_pdfcmp._compare.measure.diffs import wording_of
from pytest_pdfcmp._compare.measure.sites import LABEL_WORDS
from pytest_pdfcmp._document.structure import DocumentPage, Role, Row, Word
from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.claims import Claim, Rule


def with_surroundings(edits: Iterable[tuple[Change, Sequence[Word]]]) -> Iterator[Change]:
    """For changes in the order of reading, each with its words.

    A claim comes once more, with the heading above it, which may be a test's own data. And it covers one
    edit on a page, or in the tables: a second that fits it too is another claim.
    """
    seen: Counter[Hashable] = Counter()
    headings = cache(_headings)
    for change, words in edits:
        row = words[0].row
        local = [claim for claim in change.claims if _is_local(claim)]
        if change.breaks or not local:
            yield change
            continue
        around = headings(row.page).get(row)
        closer = [claim._replace(digest=f"{claim.digest} {around}") for claim in local] if around else []
        at = change.claims.index(local[0])
        claims = []
        for claim in (*change.claims[:at], *closer, *change.claims[at:]):
            key = claim.key, None if claim.place and claim.place.relation == "table" else row.page
            seen[key] += 1
            count = seen[key] if _is_local(claim) else 1
            claims.append(claim._replace(digest=f"{claim.digest} again {count}") if count > 1 else claim)
        yield replace(change, claims=tuple(claims))


def _is_local(claim: Claim) -> bool:
    return claim.rule in (Rule.WORDS, Rule.AMOUNT) and bool(claim.place and claim.place.relation != "column")


def _headings(page: DocumentPage) -> dict[Row, str]:
    """How each row of the body starts, and how its table and the nearest paragraph above it do."""
    found, above = {}, ""
    for row in page.rows_of(Role.BODY):
        start = wording_of(row.words[:LABEL_WORDS])
        table = wording_of(row.table.first_row.words[:LABEL_WORDS]) if row.table else start
        found[row] = f"{above} / {table}"
        above = above if row.blocks[1:] else start
    return found
