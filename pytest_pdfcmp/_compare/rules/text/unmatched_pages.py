"""A page that came or went is one edit, though it repeats each test's own name or number."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, product

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.measure.diffs import joined
from pytest_pdfcmp._compare.rules.text.copies import Blank, Copies, with_blanks
from pytest_pdfcmp._document.lines import words_by_line
from pytest_pdfcmp._document.roles import MARGIN_SHARE
from pytest_pdfcmp._document.structure import DocumentPage, Role
from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.claims import Claim, Rule
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page import Signature
from pytest_pdfcmp._snapshot.encoding import decode_signature
from pytest_pdfcmp._snapshot.entries import StoredPage
from pytest_pdfcmp._snapshot.grids import darkness_of


def page_claims(page: DocumentPage, match: Match, copies: Copies) -> Iterator[Claim]:
    """Claims for a page with filled-in lines: one for each edge that may align those, rounded both ways."""
    blanks = [*_page_numbers(page, match), *copies.among(page.words)]
    if not blanks:
        return
    sources = with_blanks(page.words, blanks)[1]
    # Where a paragraph seems to end depends on how long the name is.
    text = " / ".join(filter(None, (with_blanks(line, blanks)[0] for line in words_by_line(page.words))))
    filled = set(chain.from_iterable(blank.words for blank in blanks))
    fixed, edges = [], []
    for line in words_by_line(page.words):
        box = Box.union(word.box for word in line)
        spans = chain.from_iterable(word.spans for word in line)
        styles = dict.fromkeys((span.style, span.angle) for span in spans)
        is_fixed = filled.isdisjoint(line)
        fixed.append((list(styles), round(box.bottom), box.rounded(0) if is_fixed else None))
        roundings = product((box.left, box.centre[0], box.right), (0, 0.5))
        edges.append([0 if is_fixed else round(edge + half) for edge, half in roundings])
    marks = [mark[1:5] for mark in page.marks]
    rest = digest_of(repr((sources, fixed, marks, page.elements.page.items, page.elements.page.frame)))
    for aligned in zip(*edges, strict=True):
        yield _page_claim(page, text, f"{rest} {aligned}")


def _page_claim(page: DocumentPage, text: str, digest: str) -> Claim:
    old, new = ("", text) if page.is_new else (text, "")
    return Claim(Rule.WORDS, "page", old, new, digest=digest)


def as_drawn(change: Change, page: DocumentPage, entry: StoredPage) -> Change:
    """The change for a page that came or went, with all that its signature tells of how it looks."""
    signature = decode_signature(entry)
    exact = digest_of(*entry.lines, entry.graphics, entry.ink)
    change = replace(change, digest=exact, part=_blankness(page, signature))
    if not change.claims:
        return change
    unseen = [span.text for span, ink in zip(signature.page.spans, signature.inks, strict=False) if not ink]
    drawn = digest_of(entry.graphics, repr([problem[:2] for problem in signature.problems]), *unseen)
    literal = _page_claim(page, joined(page.words), exact)
    return replace(
        change, claims=(literal, *(c._replace(digest=f"{c.digest} {drawn}") for c in change.claims))
    )


def _blankness(page: DocumentPage, signature: Signature) -> str:
    if page.rows_of(Role.BODY, Role.FOOTNOTE, Role.REPEATED_HEADING) or any(
        item.box for item in signature.page.items
    ):
        return ""
    margin = round(MARGIN_SHARE * signature.graphics.rows) if page.words else 0
    if darkness_of(signature.graphics)[margin : signature.graphics.rows - margin].any():
        return ""
    return "blank but for its header or footer" if page.words else "blank"


def _page_numbers(page: DocumentPage, match: Match) -> Iterator[Blank]:
    count = max((pair.new if page.is_new else pair.old) or 0 for pair in match.page_pairs)
    names = {str(count): "<count>", str(page.number): "<page>"}
    for row in page.rows_of(Role.HEADER, Role.FOOTER):
        seen = set()
        for word in row.words:
            if word.key in names:
                # On the last page, the two are the same.
                name = "<count>" if word.key in seen else names[word.key]
                seen.add(word.key)
                yield Blank([word], name, name)
