"""A record of what a page draws outside its cuts, which proves most pages without the original."""

import math
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from pytest_pdfcmp._engine.page_reading import PageReading
from pytest_pdfcmp._engine.redaction.plans import GlyphKey, Imprint
from pytest_pdfcmp._model.drawing import WHOLE, pixel_size
from pytest_pdfcmp._model.geometry import Box, Zoom
from pytest_pdfcmp._model.page_parts import Glyph
from pytest_pdfcmp._model.redaction import STAND_IN, is_stand_in
from pytest_pdfcmp._pdf.glyphs import read_characters
from pytest_pdfcmp._pdf.pixels import MAX_PIXELS, PIXELS_PER_POINT
from pytest_pdfcmp._problems.page import is_visible


def remaining_glyphs(reading: PageReading, cut: Collection[GlyphKey]) -> Iterator[Glyph]:
    """On the page and off it, without spaces and stand-ins."""
    for glyphs in (*reading.texts.glyphs.values(), *reading.texts.glyphs_beyond.values()):
        for glyph in glyphs:
            if not (glyph.text.isspace() or is_stand_in(glyph) or (cut and glyph[:4] in cut)):
                yield glyph


def imprint_of(reading: PageReading, cut: Collection[GlyphKey], holes: Sequence[Box]) -> Imprint | None:
    """None for a page whose pixels do not show where all its text is."""
    if any(not is_visible(span) for span in reading.text.spans):
        return None
    text = "".join([glyph.text for glyph in remaining_glyphs(reading, cut)])
    return Imprint(_characters(text), holes, _checksum(reading, holes))


def has_imprint(reading: PageReading, imprint: Imprint) -> bool:
    """The same characters, and the very same pixels. The close look asks for less."""
    text = read_characters(reading.opened, reading.objects).replace(STAND_IN, "")
    return _characters(text) == imprint.characters and _checksum(reading, imprint.holes) == imprint.pixels


def _characters(text: str) -> dict[str, int]:
    return Counter("".join(text.split()))


def _checksum(reading: PageReading, holes: Sequence[Box]) -> int:
    page = Box(0, 0, *reading.opened.frame[:2])
    scale = min(PIXELS_PER_POINT, math.sqrt(MAX_PIXELS / max(page.area, 1)))
    pixels = reading.canvas.draw((0, 0), pixel_size(page, scale), scale, WHOLE)
    for hole in holes:
        left, top, right, bottom = Zoom(scale).box(hole.within(page))
        pixels[math.floor(top) : math.ceil(bottom), math.floor(left) : math.ceil(right)] = 0
    # The sums of the rows and of the columns take a fifth of the time that all the pixels would.
    colours = pixels.view(np.uint32)
    return zlib.crc32(b"".join(colours.sum(axis=axis, dtype=np.uint32).tobytes() for axis in (0, 1)))
