"""The text of both documents in full, for rules that reach onto pages which matched by themselves."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import PlacedMark, placed_marks
from pytest_pdfcmp._document.roles import assign_roles, link_tables
from pytest_pdfcmp._document.structure import DocumentPage, Word
from pytest_pdfcmp._model.elements import PageElements

# A longer document repeats its template, and reading a page takes ten times as long as passing it.
MAX_PAGES_READ_FOR_MARKS = 20

ReadPages = Callable[[Sequence[int]], Mapping[int, PageElements]]
"""Reads the pages that have these numbers."""


class OldPageReaders(NamedTuple):
    """Read any page of the old document, including those that passed."""

    text: ReadPages
    """Gives at least their text."""
    in_full: ReadPages
    """Gives their marks too, if the approved PDF is at hand."""


class WholeText:
    """A page that passed stands for itself on both sides. None is read until a rule asks for the pages."""

    def __init__(self, match: Match, read_old: OldPageReaders) -> None:
        self._match, self._read_old = match, read_old
        self._passed_in_full: dict[int, DocumentPage] = {}

    @cached_property
    def _passed(self) -> dict[int, DocumentPage]:
        match = self._match
        numbers = [pair.old for pair in match.page_pairs if pair.old and pair.old not in match.old]
        elements = self._read_old.text(numbers) if numbers else {}
        pages = {number: DocumentPage(elements[number], is_new=False) for number in sorted(numbers)}
        assign_roles(list(pages.values()), [])
        return pages

    @cached_property
    def old(self) -> dict[int, DocumentPage]:
        """By their numbers, in order."""
        return dict(sorted((self._match.old | self._passed).items()))

    @cached_property
    def new(self) -> dict[int, DocumentPage]:
        """By their numbers, in order. The `number` of a page that passed is its old one."""
        passed = {self._match.new_numbers[number] or 0: page for number, page in self._passed.items()}
        pages = dict(sorted((self._match.new | passed).items()))
        link_tables(list(pages.values()))
        return pages

    def first_page_if_passed(self) -> list[DocumentPage]:
        """Most documents name their customer on the first page, so it can be read without the others."""
        number = min(filter(None, (pair.old for pair in self._match.page_pairs)), default=None)
        if not number or number in self._match.old:
            return []
        return [DocumentPage(self._read_old.text([number])[number], is_new=False)]

    def passed_page_before(self, page: DocumentPage) -> DocumentPage | None:
        """The previous page, with its marks, if that one passed."""
        match = self._match
        for pair in match.page_pairs:
            if pair[page.is_new] == page.number - 1 and pair.old and pair.old not in match.old:
                return self._in_full(pair.old)
        return None

    @cached_property
    def passed_marks(self) -> list[PlacedMark]:
        """Those on the first pages that passed."""
        match = self._match
        numbers = [pair.old for pair in match.page_pairs if pair.old and pair.old not in match.old]
        marks = []
        for elements in self._read_old.in_full(numbers[:MAX_PAGES_READ_FOR_MARKS]).values():
            marks += placed_marks(DocumentPage(elements, is_new=False))
        return marks

    def _in_full(self, number: int) -> DocumentPage:
        if number not in self._passed_in_full:
            elements = self._read_old.in_full([number])[number]
            self._passed_in_full[number] = DocumentPage(elements, is_new=False)
        return self._passed_in_full[number]

    def has_passed(self, page: DocumentPage) -> bool:
        return not page.is_new and page.number not in self._match.old

    def new_number(self, page: DocumentPage) -> int | None:
        """Of a page that is in the new document."""
        return page.number if page.is_new else self._match.new_numbers[page.number]

    def partner(self, word: Word) -> Word | None:
        return word if self.has_passed(word.page) else self._match.words.partners.get(word)
