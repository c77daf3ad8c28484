"""The verdict on one pair of pages. Each kind of change is judged by the evidence that suits it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from pytest_pdfcmp._compare import layout
from pytest_pdfcmp._compare.data import MOVED_OR_RESIZED, compare_page_items
from pytest_pdfcmp._compare.findings import Findings
from pytest_pdfcmp._compare.graphics import Looks
from pytest_pdfcmp._compare.style import describe_restyling
from pytest_pdfcmp._compare.text import describe_edits
from pytest_pdfcmp._compare.words import edited_count
from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page import Page
from pytest_pdfcmp._signature.hashes import look_similarity
from pytest_pdfcmp._signature.tokens import Token, WordPair

# A page that changed never scores a perfect 1, however small the change.
MAX_CHANGED_SCORE = 0.99


class PageVerdict(NamedTuple):
    changes: list[Change]
    score: float
    edited_words: int


def compare_pages(old: Page, new: Page, old_page: int, page: int, options: Options) -> PageVerdict:
    checks, words = options.checks, Findings(old, new, options)
    looks = Looks(old, new, words, old_page, page)
    changes: list[Change] = []
    if words.text_fails:
        changes += describe_edits(words.matching.edits, words.olds, words.news, old_page, page)
    if "style" in checks:
        changes += describe_restyling(words.restyled, old_page, page)
    if "layout" in checks:
        changes += _moves(words, checks, old_page, page)
    data = list(compare_page_items(old, new, checks, looks.is_disturbed, old_page, page))
    changes += data + (looks.changes(checks, data) if "graphics" in checks else [])
    # A page can be stored turned or shifted and still look the same; only its size counts by itself.
    if "layout" in checks and (changes or layout.was_resized(old.frame, new.frame)):
        reframed = list(layout.describe_frame(old.frame, new.frame, old_page, page))
        changes = reframed + [_following(change) if reframed else change for change in changes]
    score = words.similarity if "text" in checks else 1.0
    if changes:
        score = min(score, look_similarity(old.look, new.look), MAX_CHANGED_SCORE)
    return PageVerdict(changes, score, edited_count(words.matching.edits) if words.text_fails else 0)


def _moves(words: Findings, checks: frozenset[str], old_page: int, page: int) -> Iterator[Change]:
    """Words that come after an edit, or after a change of font or size, merely moved with it."""
    causes = []
    if words.text_fails and words.news:
        causes.append(words.news[min(words.matching.edits[0].new.start, len(words.news) - 1)])
    if "style" in checks:
        causes += [new for old, new in words.restyled if _takes_other_room(old, new)][:1]
    own: list[WordPair] = []
    carried: list[WordPair] = []
    for pair in words.moves:
        (carried if any(_comes_with(pair[1], cause) for cause in causes) else own).append(pair)
    yield from layout.describe_moves(own, old_page, page)
    if any(map(layout.moved_vertically, carried)):
        yield replace(layout.move_change(carried, "moved along", old_page, page), follows=True)


def _takes_other_room(old: Token, new: Token) -> bool:
    faces = [{(span.style.font, span.style.size) for span in token.spans} for token in (old, new)]
    return faces[0] != faces[1]


def _comes_with(word: Token, cause: Token) -> bool:
    on_its_line = abs(word.spans[0].y - cause.spans[0].y) < cause.spans[0].style.size
    return word.index_of_span >= cause.index_of_span or word.block == cause.block or on_its_line


def _following(change: Change) -> Change:
    """A new size, crop or rotation accounts for whatever is in another place."""
    is_about_place = change.kind in ("layout", "graphics") or change.summary.endswith(MOVED_OR_RESIZED)
    return replace(change, follows=True) if is_about_place else change
