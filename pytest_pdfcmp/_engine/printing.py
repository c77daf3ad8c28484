"""Puts what a printout of a page adds or leaves out into facts. It runs in a worker."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import groupby

from pytest_pdfcmp._document.boxes import BoxSet
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page import Span
from pytest_pdfcmp._pdf.document import OpenPage
from pytest_pdfcmp._pdf.layer_copies import printing_layers
from pytest_pdfcmp._pdf.objects import PageObject, PageObjects, read_objects
from pytest_pdfcmp._pdf.printouts import digest_of_objects, print_differences
from pytest_pdfcmp._snapshot.signing import is_ignored


def printout_facts(
    page: OpenPage, objects: PageObjects, spans: Sequence[Span], regions: Sequence[Box]
) -> Iterator[tuple[str, str]]:
    """`spans` are the page's masked words, among which are those that only print."""
    compared_texts = [text for text in objects.texts if not is_ignored(text.box, regions)]
    compared_graphics = [graphic for graphic in objects.graphics if not is_ignored(graphic.box, regions)]
    texts = print_differences(page, objects, compared_texts)
    graphics = print_differences(page, objects, compared_graphics)
    digest = partial(digest_of_objects, page, objects, blanks=regions)
    if texts.added:
        yield "text only on printouts", _words(texts.added, spans)
        # No picture of the screen can confirm a change to it.
        yield "colour of text only on printouts", _colours(texts.added, spans)
    if graphics.added:
        yield "drawing only on printouts", digest(graphics.added, printing=True)
    if texts.omitted:
        yield "text left off printouts", _words(texts.omitted, spans)
    if graphics.omitted:
        yield "drawing left off printouts", digest(graphics.omitted, printing=False)


def undrawn_layer_facts(
    page: OpenPage, number: int, unit: float, names: Collection[str], regions: Sequence[Box]
) -> Iterator[tuple[str, str]]:
    """For the layers of these names, which PDFium never draws. Their text is read with the page's."""
    if not names:
        return
    with printing_layers(page, number, unit, names) as copy:
        objects = read_objects(copy)
        graphics = [drawn for drawn in objects.graphics if not is_ignored(drawn.box, regions)]
        if added := print_differences(copy, objects, graphics).added:
            digest = digest_of_objects(copy, objects, added, regions, printing=True)
            yield "drawing only in some viewers", digest


def _words(texts: Sequence[PageObject], spans: Sequence[Span]) -> str:
    return " ".join(span.text for span in _spans_of(texts, spans))


def _colours(texts: Sequence[PageObject], spans: Sequence[Span]) -> str:
    """Each in turn, with its opacity unless that is full."""
    colours = groupby(bytes(span.style.color) for span in _spans_of(texts, spans))
    return ", ".join("#" + colour.removesuffix(b"\xff").hex() for colour, _ in colours)


def _spans_of(texts: Sequence[PageObject], spans: Sequence[Span]) -> list[Span]:
    boxes = BoxSet([text.box for text in texts])
    return [span for span in spans if boxes.touch(span.box if span.angle else span.core)]
