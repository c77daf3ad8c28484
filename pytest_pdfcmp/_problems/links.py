"""Finds the links of a page that lead nowhere."""

from collections.abc import Iterable, Iterator, Sequence

from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.page import PageProblem, Span
from pytest_pdfcmp._model.page_parts import Item
from pytest_pdfcmp._problems.lines import quoted, words_of
from pytest_pdfcmp._problems.nearby import Nearby


def dead_links(items: Iterable[Item], spans: Sequence[Span], page_count: int) -> Iterator[PageProblem]:
    boxes = [item.box for item in items if item.box and item.box.area and _is_dead(item, page_count)]
    if not boxes:
        return
    words = Nearby((span.box, span) for span in spans)
    for box in boxes:
        within = [span for span in words.overlapping(box) if box.holds(*span.box.centre)]
        yield PageProblem("dead-link", quoted(words_of(within)) if within else "a link", box.rounded(1))


def _is_dead(item: Item, page_count: int) -> bool:
    if item.check != Kind.LINKS:
        return False
    if any(name == "hidden" or name.startswith("action") for name, _ in item.details):
        return False  # Nobody can click it, or it does something else.
    # PDFium does not check a page that is given by its number.
    return item.target[0] > page_count if item.target else item.value == "nowhere"
