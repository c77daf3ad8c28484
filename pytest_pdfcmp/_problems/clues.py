"""Notes what one page tells of the problems that span pages. It runs in a worker."""

from pytest_pdfcmp._model.page import Clues, Page


def page_clues(page: Page) -> Clues:
    """They are equal for two pages that can give the same problems only, so most edits leave them alone."""
    return {}
