"""Reads the text that fields, stamps and other annotations draw."""

from collections.abc import Sequence
from contextlib import closing

import pypdfium2
import pypdfium2.raw as c

from pytest_pdfcmp._model.geometry import Box, turn
from pytest_pdfcmp._model.page_parts import Glyph
from pytest_pdfcmp._pdf.document import OpenPage, open_page
from pytest_pdfcmp._pdf.glyphs import read_glyphs
from pytest_pdfcmp._pdf.objects import read_objects
from pytest_pdfcmp._pdf.page_copies import remove_first_objects

Glyphs = dict[float, list[Glyph]]


def glyphs_by_box(drawn: Glyphs, boxes: Sequence[Box]) -> dict[Box, Glyphs]:
    """Each goes to the smallest box that it starts in."""
    found: dict[Box, Glyphs] = {}
    smallest_first = sorted(boxes, key=lambda box: box.area)
    for angle, glyphs in drawn.items():
        for glyph in glyphs:
            start = turn(glyph.x + 0.1 * glyph.size, glyph.y - 0.3 * glyph.size, angle)
            if box := next((box for box in smallest_first if box.holds(*start)), None):
                found.setdefault(box, {}).setdefault(angle, []).append(glyph)
    return found


def read_appearances(page: OpenPage, number: int, unit: float) -> Glyphs:
    """By writing direction. PDFium reads them only once they are part of a page."""
    with pypdfium2.PdfDocument.new() as scratch:
        try:
            scratch.import_pages(page.document, [number - 1])
        except pypdfium2.PdfiumError:
            return {}
        with closing(scratch[0]) as copy:
            own_objects = c.FPDFPage_CountObjects(copy.raw)
            c.FPDFPage_Flatten(copy.raw, c.FLAT_NORMALDISPLAY)
        with open_page(scratch, 1, unit) as flattened:
            remove_first_objects(flattened.page.raw, own_objects)
            return read_glyphs(flattened, read_objects(flattened))
