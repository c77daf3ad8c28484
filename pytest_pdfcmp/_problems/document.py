"""Finds the problems that span pages. It runs in the test process, and so needs no numpy."""

from collections.abc import Iterator, Mapping, Sequence

from pytest_pdfcmp._model.changes import Problem
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.damage import LEFTOVER_PAGES
from pytest_pdfcmp._model.page import Clues
from pytest_pdfcmp._model.page_parts import Item
from pytest_pdfcmp._problems.blank_page import blank_pages
from pytest_pdfcmp._problems.contents_page import wrong_contents_entries
from pytest_pdfcmp._problems.page_count import wrong_page_counts


def document_problems(clues: Mapping[int, Clues], page_count: int) -> Iterator[Problem]:
    """`clues` are by page number. With the option `pages`, some pages have none."""
    yield from blank_pages(clues)
    yield from wrong_page_counts(clues, page_count)
    yield from wrong_contents_entries(clues)


def item_problems(items: Sequence[Item]) -> Iterator[Problem]:
    """The problems that the items of the whole document show."""
    for item in items:
        if item.check == Kind.BOOKMARKS and item.value == "nowhere":
            yield Problem("dead-link", None, f'bookmark "{item.name}"')
        elif (item.check, item.name) == (Kind.DOCUMENT, LEFTOVER_PAGES):
            yield Problem("leftover-page", None, item.value)
