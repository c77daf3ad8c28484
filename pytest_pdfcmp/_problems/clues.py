"""Notes what one page tells of the problems that span pages. It runs in a worker."""

from collections.abc import Callable, Sequence

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark
from pytest_pdfcmp._model.page import Clues, Page
from pytest_pdfcmp._problems.blank_page import blank_clues
from pytest_pdfcmp._problems.contents_page import contents_entries, hides_margins
from pytest_pdfcmp._problems.margins import lines_of, margins_of
from pytest_pdfcmp._problems.page_numbers import page_counts, printed_numbers


def page_clues(
    page: Page, marks: Sequence[Mark], regions: Sequence[Box], label_of: Callable[[int], str]
) -> Clues:
    """Most edits to the body leave them alone. `regions` are ignored, and `label_of` gives a page's label."""
    lines = lines_of(page)
    margins = margins_of(lines, page.box)
    counts = page_counts(margins)
    clues = {
        **blank_clues(page, margins, marks, regions),
        "counts": counts,
        "numbers": sorted({str(count.number) for count in counts}) or printed_numbers(margins),
        "masked": hides_margins([*margins.header, *margins.footer], regions),
        "entries": list(contents_entries(page, lines, label_of)),
    }
    return {name: value for name, value in clues.items() if value}
