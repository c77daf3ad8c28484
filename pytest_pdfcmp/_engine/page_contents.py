"""Reads of a page what `read_pdf` needs. It runs in a worker."""

from typing import TYPE_CHECKING, NamedTuple

from pytest_pdfcmp._model.changes import Problem
from pytest_pdfcmp._model.elements import PageElements
from pytest_pdfcmp._model.page import Clues

if TYPE_CHECKING:  # The test process loads this module, and no PDF library.
    from pytest_pdfcmp._engine.page_reading import PageReading


class PageContents(NamedTuple):
    elements: PageElements
    """Without its marks."""
    problems: list[Problem]
    clues: Clues


def page_contents(reading: "PageReading") -> PageContents:
    elements = PageElements(reading.number, reading.page)
    problems = [problem.on_page(reading.number) for problem in reading.problems()]
    return PageContents(elements, problems, reading.clues())
