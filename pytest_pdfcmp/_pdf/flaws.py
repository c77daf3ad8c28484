"""What only PDFium knows of a page's defects: where clips cut text, and which glyphs fonts lack."""

import ctypes
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import product, repeat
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
MAX_BOX_ASPECT = 3
# In points: the height that PDFium gives a glyph with no outline.
MAX_BLANK = 0.02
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
    short, long = sorted((ink.width, ink.height))
    if code in _NO_CHARACTERS:
        return short > MAX_BLANK and long < MAX_BOX_ASPECT * short
    if code > 0x10FFFF or unicodedata.category(chr(code))[0] not in "LNPS":
        return False
    return short <= MAX_BLANK or (code > 127 and not _is_a_box(chr(code)) and _draws_a_frame(font, code))


def _is_a_box(char: str) -> bool:
    return char in "口囗ロㅁᄆ" or any(word in unicodedata.name(char, "") for word in ("SQUARE", "RECTANGLE", "BOX"))


def _draws_a_frame(font: Handle, code: int) -> bool:
    """Whether a character's glyph is one upright rectangle within another, as most fonts' missing glyph is."""
    path = c.FPDFFont_GetGlyphPath(font, code, 1)
    count = c.FPDFGlyphPath_CountGlyphSegments(path) if path else 0
    x, y = ctypes.c_float(), ctypes.c_float()
    points = set()
    for index in range(count if count <= 12 else 0):
        c.FPDFPathSegment_GetPoint(c.FPDFGlyphPath_GetGlyphPathSegment(path, index), x, y)
        points.add((x.value, y.value))
    xs, ys = (sorted({point[axis] for point in points}) for axis in (0, 1))
    if len(xs) != 4 or len(ys) != 4:
        return False
    return points == {*product(xs[::3], ys[::3]), *product(xs[1:3], ys[1:3])}
