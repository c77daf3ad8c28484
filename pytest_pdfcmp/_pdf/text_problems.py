"""What only PDFium knows of a page's problems: where clips cut text, and which glyphs fonts lack."""

import ctypes
import math
import unicodedata
from collections import defaultdict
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
from pytest_pdfcmp._pdf.objects import PageObjects, bounds_by_form
from pytest_pdfcmp._pdf.styles import font_name

# In points. A glyph may lose this much to a clip, as the tail of an italic f often does.
MAX_SHAVE = 0.8
# What producers map the missing-glyph box to, when they map it.
_NO_CHARACTERS = (0, 0xFFFD, 0xFFFF)
# Of the height of its line.
MIN_BOX_HEIGHT = 0.4
# In points: the height that PDFium gives a glyph with no outline.
MAX_BLANK = 0.02
# In the page's own units: far above that, whatever those are.
MIN_PLAIN_OUTLINE = 0.2
# ReportLab draws this from ZapfDingbats for a character that a standard font lacks.
_BLACK_SQUARE = 0x25A0
# No font has it, so each answers with its missing-glyph box.
_NONCHARACTER = 0xFDD0
# Of a side. PDFium makes the box of a glyph a 64th taller than its outline.
MAX_FRAME_ERROR = 0.02

_EDGES = (ctypes.c_double * 4)()
_EDGE_ADDRESSES = [ctypes.addressof(_EDGES) + 8 * edge for edge in range(4)]


class ClippedText(NamedTuple):
    ink: Box
    clip: Box


def clipped_texts(objects: PageObjects) -> tuple[list[ClippedText], list[Box]]:
    """The text objects that reach out of their clips, and the boxes in which any text shows."""
    clips = list(map(Clips().around, objects.texts))
    by_clip = defaultdict(list)
    for text, clip in zip(objects.texts, clips, strict=True):
        by_clip[clip].append(text)
    if all(all(map(clip.encloses, bounds_by_form(within))) for clip, within in by_clip.items()):
        return [], []
    texts = [ClippedText(text.box, clip) for text, clip in zip(objects.texts, clips, strict=True)]
    clipped = [text for text in texts if text.ink.area and not text.clip.grown(MAX_SHAVE).encloses(text.ink)]
    return clipped, [text.ink.within(text.clip) for text in texts] if clipped else []


def missing_glyphs(page: OpenPage, objects: PageObjects) -> Iterator[Box]:
    """Where a character is drawn as a box or as nothing."""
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
        keys = list(zip(map(fonts.get, owners), map(calls.char_code, repeat(handle), chars), strict=True))

        def place_if_missing(char: int) -> Box | None:
            font, code = keys[char]
            if not font or calls.char_is_generated(handle, char):
                return None
            if 0 < code < 128 and (code == 32 or _has_outline(handle, char)):
                return None  # Most characters need no closer look.
            ink = page.display_box(*text_page.get_charbox(char))
            room = page.display_box(*text_page.get_charbox(char, loose=True))
            if _has_no_known_look(code):
                is_missing = _is_fonts_own_box(
                    ctypes.cast(font, c.FPDF_FONT), code, _ink_in_em(text_page, char)
                )
            else:
                is_missing = _is_missing(ctypes.cast(font, c.FPDF_FONT), code, ink, room)
            return room if is_missing else None

        # One use of each character tells whether the others are worth a look.
        lacking = {key for key, char in dict(zip(keys, chars, strict=True)).items() if place_if_missing(char)}
        for char in chars if lacking else ():
            if keys[char] in lacking and (place := place_if_missing(char)):
                yield place


def _has_outline(text_page: int, char: int) -> bool:
    calls.char_box(text_page, char, *_EDGE_ADDRESSES)
    left, right, bottom, top = _EDGES[:]
    return bool(min(right - left, top - bottom) > MIN_PLAIN_OUTLINE)


def _has_no_known_look(code: int) -> bool:
    """True for half of a surrogate pair, and for a private or unassigned character."""
    return (
        127 < code <= 0x10FFFF
        and code not in _NO_CHARACTERS
        and unicodedata.category(chr(code)) in ("Cs", "Co", "Cn")
    )


def _ink_in_em(text_page: Handle, char: int) -> tuple[float, float]:
    """The width and height of a glyph's outline, if it is upright or turned by quarters."""
    left, bottom, right, top = text_page.get_charbox(char)
    matrix = c.FS_MATRIX()
    c.FPDFText_GetMatrix(text_page.raw, char, matrix)
    size = abs(c.FPDFText_GetFontSize(text_page.raw, char))
    across, up = size * math.hypot(matrix.a, matrix.b), size * math.hypot(matrix.c, matrix.d)
    width, height = right - left, top - bottom
    if abs(matrix.b) > abs(matrix.a):
        width, height = height, width
    return (width / across, height / up) if across and up else (0, 0)


def _is_fonts_own_box(font: Handle, code: int, ink: tuple[float, float]) -> bool:
    """An icon may be a frame too, so only the one that the font has for what it lacks counts."""
    frame = _frame_of(font, _NONCHARACTER) if c.FPDFFont_GetIsEmbedded(font) > 0 else None
    if frame is None or frame != _frame_of(font, code):
        return False
    return math.isclose(frame.width, ink[0], rel_tol=MAX_FRAME_ERROR) and math.isclose(
        frame.height, ink[1], rel_tol=MAX_FRAME_ERROR
    )


def _is_missing(font: Handle, code: int, ink: Box, room: Box) -> bool:
    if code == _BLACK_SQUARE and font_name(font) == "ZapfDingbats":
        return True
    if c.FPDFFont_GetIsEmbedded(font) <= 0:
        return False
    if code in _NO_CHARACTERS:
        # The dots and joints of Arabic letters map to no character either, but are low.
        return ink.width < ink.height and ink.height > MIN_BOX_HEIGHT * room.height
    if code > 0x10FFFF or unicodedata.category(chr(code))[0] not in "LNPS":
        return False
    if min(ink.width, ink.height) <= MAX_BLANK:
        return True
    frame = _frame_of(font, code) if code > 127 and not _is_a_box(chr(code)) else None
    # A font also answers with its frame for a letter that it draws under another code.
    return frame is not None and math.isclose(
        frame.width / frame.height, ink.width / ink.height, rel_tol=MAX_FRAME_ERROR
    )


def _is_a_box(char: str) -> bool:
    return char in "口囗ロㅁᄆ" or any(
        word in unicodedata.name(char, "") for word in ("SQUARE", "RECTANGLE", "BOX")
    )


def _frame_of(font: Handle, code: int) -> Box | None:
    """The outline of a glyph that is one rectangle within another, as most fonts' missing glyph is."""
    path = c.FPDFFont_GetGlyphPath(font, code, 1)
    count = c.FPDFGlyphPath_CountGlyphSegments(path) if path else 0
    x, y = ctypes.c_float(), ctypes.c_float()
    points = set()
    for index in range(count if count <= 12 else 0):
        c.FPDFPathSegment_GetPoint(c.FPDFGlyphPath_GetGlyphPathSegment(path, index), x, y)
        points.add((x.value, y.value))
    xs = sorted({point[0] for point in points})
    ys = sorted({point[1] for point in points})
    if len(xs) != 4 or len(ys) != 4 or points != {*product(xs[::3], ys[::3]), *product(xs[1:3], ys[1:3])}:
        return None
    return Box(xs[0], ys[0], xs[3], ys[3])
