"""Gathers from an open page what its problems are told by. It runs in a worker."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.drawing import CONTENT, GRAPHICS, pixel_size
from pytest_pdfcmp._model.geometry import Zoom
from pytest_pdfcmp._model.page import PageProblem, Span
from pytest_pdfcmp._model.page_parts import Layers
from pytest_pdfcmp._pdf.data import joined_links
from pytest_pdfcmp._pdf.pixels import grid_scale, paint
from pytest_pdfcmp._pdf.text_problems import missing_glyphs
from pytest_pdfcmp._problems.invisible import Ink, hidden_words, lacking_ink, may_hide_text
from pytest_pdfcmp._problems.lines import problems_by_line
from pytest_pdfcmp._problems.links import dead_links
from pytest_pdfcmp._problems.nearby import Nearby
from pytest_pdfcmp._problems.page import is_visible, page_problems
from pytest_pdfcmp._snapshot.signing import is_ignored

if TYPE_CHECKING:
    from pytest_pdfcmp._engine.page_reading import PageReading

# Viewers show these as an icon, in a way of their own.
_ICONS = ("Text", "FileAttachment", "Sound")


def read_problems(reading: "PageReading", page_count: int) -> list[PageProblem]:
    """Those that need no drawing. Ask for them first, since drawing may bend a stand-in font."""
    page, regions = reading.page, reading.regions
    problems = page_problems(
        page.spans,
        page.box,
        beyond=reading.texts.beyond.spans,
        clipping=reading.clipping,
        missing=list(missing_glyphs(reading.opened, reading.objects)),
        fonts=page.fonts,
        marks=[mark for mark in reading.marks_but_codes() if not is_ignored(mark.box, regions)],
    )
    # Not the page's items, in which a mask may have covered where a link leads.
    items = [item for item in joined_links(reading.annotations.values()) if not is_ignored(item.box, regions)]
    return [*problems, *dead_links(items, page.spans, page_count)]


def invisible_text(reading: "PageReading", layers: Layers | None, *, is_redacted: bool) -> list[PageProblem]:
    """`layers` spare it from drawing the whole page. A redacted page does not draw its masked text."""
    page = reading.page
    spans = [span for span in page.spans if is_visible(span) and not (is_redacted and span.masked)]
    scale = grid_scale(reading.opened)
    inkless: list[Span] = []
    if spans and may_hide_text(spans, reading.marks):
        levels = np.asarray(layers.ink) if layers and layers.ink else _draw_ink(reading, scale)
        inkless = lacking_ink(spans, Ink(levels, scale))
    if not (suspects := _suspects(reading, spans, set(inkless))):
        return []
    glyphs = reading.text.content.glyphs
    hidden = hidden_words(suspects, glyphs, reading.canvas, page=page.box, scale=scale, marks=reading.marks)
    reading.canvas.show(CONTENT)
    return list(problems_by_line("invisible", hidden))


def _suspects(reading: "PageReading", spans: Sequence[Span], inkless: set[Span]) -> list[Span]:
    """The ink is drawn without annotations, so any word under one may be hidden too."""
    drawn = [
        (item.box, item) for item in reading.annotations.values() if item.box and item.check != Kind.LINKS
    ]
    if not drawn:
        return [span for span in spans if span in inkless] if inkless else []
    items, suspects = Nearby(drawn), []
    for span in spans:
        # A form's fields are meant to cover what is printed in their place.
        covers = [
            item.check == Kind.ANNOTATIONS and item.name not in _ICONS for item in items.overlapping(span.box)
        ]
        if span in inkless or (covers and all(covers)):
            suspects.append(span)
    return suspects


def _draw_ink(reading: "PageReading", scale: float) -> NDArray[np.uint8]:
    width, height = pixel_size(reading.page.box, scale)
    ground, whole = np.full((2, height, width), 255, np.uint8)
    for layer, pixels in ((GRAPHICS, ground), (CONTENT, whole)):
        reading.canvas.show(layer)
        paint(reading.opened, pixels, Zoom(scale), annotations=False)
    levels: NDArray[np.uint8] = np.maximum(whole, ground) - np.minimum(whole, ground)
    return levels
