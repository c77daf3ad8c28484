"""Notes, as a page is approved, all that bears on the lines of its masked values. It runs in a worker."""

import zlib
from itertools import chain

from pytest_pdfcmp._engine.page_reading import PageReading
from pytest_pdfcmp._model.drawing import WHOLE, pixel_size
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page import Joint, Span, spans_by_cell
from pytest_pdfcmp._model.redaction import MaskedLines
from pytest_pdfcmp._pdf.objects import texts_near
from pytest_pdfcmp._pdf.pixels import PIXELS_PER_POINT

# A page with more masked values has them in its body, and so unlike any other page.
MAX_VALUES = 6
# In em, above and below a line: further than the ink of its glyphs reaches.
LINE_MARGIN = 0.3

_JOINTS = dict.fromkeys(Joint, "\n") | {Joint.NONE: "", Joint.SPACE: " "}


def masked_lines(reading: PageReading) -> MaskedLines | None:
    """None unless the values are few, level, and each on one line."""
    spans = reading.page.spans
    masked = [span for span in spans if span.masked]
    if not 0 < len(masked) <= MAX_VALUES or any(span.angle or not span.text for span in masked):
        return None
    texts = []
    for cell in chain.from_iterable(spans_by_cell(spans)):
        if not any(span.masked for span in cell):
            continue
        text = "".join(_JOINTS[span.joint] + span.text for span in cell).lstrip()
        # A pattern is tried on several readings of a word that runs on into the next line.
        if "-\n" in text or any(span.joint == Joint.WRAP for span in cell):
            return None
        texts.append(text)
    bands = dict.fromkeys(_band(span, reading.page.box) for span in masked)
    surroundings = [reading.page.frame, reading.regions, *(_drawn_in(band, reading) for band in bands)]
    return MaskedLines(digest_of(ascii(surroundings)), texts)


def _band(span: Span, page: Box) -> Box:
    """A value of another length may push its neighbours anywhere along the line."""
    return span.box.grown(LINE_MARGIN * span.style.size)._replace(left=page.left, right=page.right)


def _drawn_in(band: Box, reading: PageReading) -> list[object]:
    objects = reading.objects
    words = [span._replace(text="", reach=0) for span in reading.page.spans if span.box.overlaps(band)]
    items = [(item.check, item.box) for item in reading.page.items if item.box and item.box.overlaps(band)]
    texts = list(texts_near(objects, band))
    marks = []
    for mark in reading.marks:
        if mark.box.grown(1).overlaps(band):
            below = sum(index < objects.texts_before[mark.number] for index in texts)
            marks.append((mark.box.within(band).rounded(2), mark.paint, below))
    ground = 0
    if (marks or items) and (shown := band.within(reading.page.box)).area:
        size = pixel_size(shown, PIXELS_PER_POINT)
        ground = zlib.crc32(
            reading.canvas.draw(shown[:2], size, PIXELS_PER_POINT, WHOLE._replace(text=False)).data
        )
    return [words, items, marks, ground]
