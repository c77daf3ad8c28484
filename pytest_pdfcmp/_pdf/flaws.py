"""What only PDFium knows of a page's defects: where clips cut text, and which glyphs fonts lack."""

import ctypes
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import repeat
from typing import NamedTuple

import pypdfium2.raw as c

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._pdf import calls
from pytest_pdfcmp._pdf.calls import Handle
from pytest_pdfcmp._pdf.clips import Clips
from pytest_pdfcmp._pdf.document import OpenPage
from pytest_pdfcmp._pdf.objects import PageObjects
from pytest_pdfcmp._pdf.styles import font_name

# In points. A glyph may lose this much to a clip, as the tail of an italic f often does.
MAX_SHAVE = 0.8
# What producers map the missing-glyph box to, when they map it.
_NO_CHARACTERS = (0, 0xFFFD, 0xFFFF)
_UNKNOWN_CHARACTER = 0x10FFFD
# ReportLab draws this from ZapfDingbats for a character that a standard font lacks.
_BLACK_SQUARE = 0x25A0


class ClippedText(NamedTuple):
    ink: Box
    clip: Box


def clipped_texts(objects: PageObjects) -> list[ClippedText]:
    """The text objects that reach out of their clips."""
    clips = Clips()
    found = (ClippedText(text.box, clips.around(text)) for text in objects.texts)
    return [text for text in found if text.ink.area and not text.clip.grown(MAX_SHAVE).encloses(text.ink)]


def missing_glyphs(page: OpenPage, objects: PageObjects) -> Iterator[Box]:
    """Where a character is drawn as a box or as nothing: once for each character of each font."""
    if not objects.texts:
        return
    with closing(page.page.get_textpage()) as text_page:
        handle, chars = calls.address(text_page.raw), range(text_page.count_chars())
        owners = list(map(calls.char_object, repeat(handle), chars))
        fonts = {
            owner: calls.text_font(owner)
            for owner in set(owners)
            if owner and calls.text_mode(owner) % 4 != 3
        }
        keys = zip(map(fonts.get, owners), map(calls.char_code, repeat(handle), chars), strict=True)
        for (font, code), char in dict(zip(keys, chars, strict=True)).items():
            if font and not calls.char_is_generated(handle, char):
                ink = page.display_box(*text_page.get_charbox(char))
                if _is_missing(ctypes.cast(font, c.FPDF_FONT), code, ink):
                    yield page.display_box(*text_page.get_charbox(char, loose=True))


def _is_missing(font: Handle, code: int, ink: Box) -> bool:
    if code == _BLACK_SQUARE and font_name(font) == "ZapfDingbats":
        return True
    if c.FPDFFont_GetIsEmbedded(font) <= 0:
        return False
    missing = _outline(font, _UNKNOWN_CHARACTER)
    is_box = missing is not None and _has_proportions(ink, missing)
    if code in _NO_CHARACTERS:
        return is_box
    if code > 0x10FFFF or unicodedata.category(chr(code))[0] not in "LNPS":
        return False
    return max(ink.width, ink.height) < 0.01 or (is_box and code > 127 and _outline(font, code) == missing)


def _has_proportions(ink: Box, outline: Box) -> bool:
    ratios = [min(box.width, box.height) / max(box.width, box.height, 1e-9) for box in (ink, outline)]
    return ratios[0] > 0 and abs(ratios[0] - ratios[1]) < 0.02


def _outline(font: Handle, code: int) -> Box | None:
    """The box around a character's glyph. PDFium gives the missing-glyph box for one it does not know."""
    path = c.FPDFFont_GetGlyphPath(font, code, 1)
    x, y = ctypes.c_float(), ctypes.c_float()
    points = []
    for index in range(c.FPDFGlyphPath_CountGlyphSegments(path) if path else 0):
        c.FPDFPathSegment_GetPoint(c.FPDFGlyphPath_GetGlyphPathSegment(path, index), x, y)
        points.append((x.value, y.value))
    return Box.around(points) if points else None
