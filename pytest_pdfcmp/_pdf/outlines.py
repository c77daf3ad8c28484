"""The outlines of glyphs: where they lie on a page, and what they are in each font."""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from ctypes import c_float
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2.raw as c

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page import Span
from pytest_pdfcmp._pdf import calls
from pytest_pdfcmp._pdf.calls import Handle
from pytest_pdfcmp._pdf.document import OpenPage
from pytest_pdfcmp._pdf.objects import PageObjects
from pytest_pdfcmp._pdf.styles import font_name

# In points. A glyph with a smaller box has no outline.
MIN_GLYPH_SIDE = 0.1
# These are in most texts, and few typefaces draw all of them alike.
TELLING_CHARACTERS = frozenset("aegnrstAERST0125")


def glyph_boxes(page: OpenPage) -> list[Box]:
    """The box around each outline, on the page as displayed."""
    with closing(page.page.get_textpage()) as text_page:
        count = text_page.count_chars()
        edges = np.zeros((4, max(count, 1)))
        columns = (range(row.ctypes.data, row.ctypes.data + 8 * count, 8) for row in edges)
        list(map(calls.char_box, repeat(calls.address(text_page.raw)), range(count), *columns))
    left, right, bottom, top = np.nan_to_num(edges)
    (x0, y0), (x1, y1) = page.to_display.on_point(left, bottom), page.to_display.on_point(right, top)
    boxes = np.stack([np.minimum(x0, x1), np.minimum(y0, y1), np.maximum(x0, x1), np.maximum(y0, y1)], axis=1)
    has_outline = (boxes[:, 2:] - boxes[:, :2]).min(axis=1) >= MIN_GLYPH_SIDE
    return list(map(Box._make, boxes[has_outline].tolist()))


def font_outlines(
    objects: PageObjects, spans: Iterable[Span], memo: dict[object, Any]
) -> dict[str, dict[str, int]]:
    """For each embedded font, checksums of some characters that the page uses. `memo` is the file's."""
    used: dict[str, set[str]] = defaultdict(set)
    for span in spans:
        if not span.masked:
            used[span.style.font].update(span.text)
    outlines = {}
    for font in objects.font_handles:
        name = font_name(font)
        if c.FPDFFont_GetIsEmbedded(font) <= 0 or name not in used:
            continue
        known = memo.setdefault(("outlines", name), {})
        for char in (used[name] & TELLING_CHARACTERS or set(sorted(used[name])[:8])) - known.keys():
            if checksum := _checksum(font, char):
                known[char] = checksum
        outlines[name] = {char: known[char] for char in used[name] & known.keys()}
    return outlines


def _checksum(font: Handle, char: str) -> int:
    path = c.FPDFFont_GetGlyphPath(font, ord(char), 1)
    x, y, points = c_float(), c_float(), []
    for index in range(c.FPDFGlyphPath_CountGlyphSegments(path) if path else 0):
        c.FPDFPathSegment_GetPoint(c.FPDFGlyphPath_GetGlyphPathSegment(path, index), x, y)
        points.append((round(x.value, 3), round(y.value, 3)))
    return zlib.crc32(repr(points).encode()) if points else 0
