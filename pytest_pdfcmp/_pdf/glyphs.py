"""Reads a page's glyphs, and undoes the guesses that PDFium makes about them."""

import ctypes
import math
import statistics
import unicodedata
import zlib
from collections import defaultdict
from contextlib import closing
from itertools import compress, repeat
from typing import Any

import numpy as np
import pypdfium2.raw as c
from numpy.typing import NDArray

from pytest_pdfcmp._model.errors import UnreadablePdf
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.limits import MAX_GLYPHS_PER_PAGE
from pytest_pdfcmp._model.page_parts import UNMAPPED, Glyph
from pytest_pdfcmp._model.script_digits import SubscriptDigit, SuperscriptDigit
from pytest_pdfcmp._pdf import calls
from pytest_pdfcmp._pdf.calls import Handle
from pytest_pdfcmp._pdf.document import OpenPage
from pytest_pdfcmp._pdf.objects import PageObjects
from pytest_pdfcmp._pdf.styles import Pen, PenReader

LINE_END_HYPHEN = 2
# Ink can overhang a glyph's advance by this much, in em, as an italic f does.
MAX_OVERHANG = 0.3
# In em above the baseline. Ordinary digits, old-style ones too, start below the first and reach the second.
MIN_SUPERSCRIPT_FOOT, MAX_SUBSCRIPT_HEAD = 0.2, 0.38
# In em. Round digits dip below the baseline by less than this.
MIN_SUBSCRIPT_DEPTH = 0.05

NO_CHARACTER = "\uffff"
_ALEFS = "\u0622\u0623\u0625\u0627"
_LAM = "\u0644"

Floats = NDArray[np.float64]


def read_glyphs(
    page: OpenPage, objects: PageObjects, off_page: bool = False, *, as_drawn: bool = False
) -> dict[float, list[Glyph]]:
    """The glyphs that lie on the page, or else those beyond its edges, by writing direction.

    PDFium sorts the text of a line from the left. `as_drawn` gives it in the order of drawing.
    """
    if not objects.texts:
        return {}
    with closing(_load_text(page, objects)) as text_page:
        if (count := text_page.count_chars()) > MAX_GLYPHS_PER_PAGE:
            raise UnreadablePdf(f"has {count:,} glyphs on a page, over the limit of {MAX_GLYPHS_PER_PAGE:,}")
        reader = _GlyphReader(page, text_page, count)
        if as_drawn:
            reader.sort_as_drawn(objects)
        return reader.read(off_page)


def read_characters(page: OpenPage, objects: PageObjects) -> str:
    """Just as PDFium gives them, which takes a tenth of the time."""
    with closing(_load_text(page, objects)) as text_page:
        # That is its sign for a hyphen at the end of a line.
        return str(text_page.get_text_range(errors="replace")).replace("\ufffe", "-")


def _load_text(page: OpenPage, objects: PageObjects) -> Handle:
    # PDFium skips text objects of no width. A stroke gives them one, once their bounds are recomputed.
    modes = [c.FPDFTextObj_GetTextRenderMode(text) for text in objects.blank_texts]
    for text in objects.blank_texts:
        c.FPDFTextObj_SetTextRenderMode(text, c.FPDF_TEXTRENDERMODE_STROKE)
        c.FPDFPageObj_SetStrokeWidth(text, 0.05)
        c.FPDFPageObj_Transform(text, 1, 0, 0, 1, 0, 0)
    text_page = page.page.get_textpage()
    for text, mode in zip(objects.blank_texts, modes, strict=True):
        c.FPDFTextObj_SetTextRenderMode(text, mode)
    return text_page


class _GlyphReader:
    def __init__(self, page: OpenPage, text_page: Handle, count: int) -> None:
        self.page = page
        self.text_page = text_page
        self.handle = calls.address(text_page.raw)
        codes = list(map(calls.char_code, repeat(self.handle), range(count)))
        self.chars = [
            char
            for char, code in enumerate(codes)
            if code > 32 or not calls.char_is_generated(self.handle, char)
        ]
        self.codes = [codes[char] for char in self.chars]
        self.objects = list(map(calls.char_object, repeat(self.handle), self.chars))
        # A space given as ActualText has no object; it borrows that of the glyph before it.
        owner = next(filter(None, self.objects), None)
        self.owners = [owner := handle or owner for handle in self.objects]

    def sort_as_drawn(self, objects: PageObjects) -> None:
        ranks: dict[int | None, int] = {
            calls.address(text.handle): at for at, text in enumerate(objects.texts)
        }
        order = sorted(range(len(self.chars)), key=lambda at: ranks.get(self.owners[at], 0))
        columns: list[list[Any]] = [self.chars, self.codes, self.objects, self.owners]
        for column in columns:
            column[:] = [column[at] for at in order]

    def read(self, off_page: bool) -> dict[float, list[Glyph]]:
        if not any(self.objects):
            return {}
        pens, pen_indexes = self._pens()
        starts, baselines, ends, on_page = self._positions(pens, pen_indexes)
        pens = _with_plausible_sizes(pens, pen_indexes, ends - starts)
        texts = self._texts(pens, pen_indexes)
        columns = (
            self.chars,
            self.owners,
            texts,
            pen_indexes,
            *(a.tolist() for a in (starts, baselines, ends, np.rint((ends - starts) * 50))),
        )
        directions: dict[float, list[Glyph]] = defaultdict(list)
        extents: dict[tuple[int, str, float], tuple[float, float, type[Glyph]]] = {}
        last_place = None
        wanted = [not is_on_page for is_on_page in on_page] if off_page else on_page
        for char, owner, text, index, left, y, right, width in compress(zip(*columns, strict=True), wanted):
            pen = pens[index]
            glyphs = directions[pen.angle]
            place = (left, y, owner)
            if place == last_place and _can_start_ligature(glyphs[-1].text):
                first = glyphs[-1]
                glyphs[-1] = first._replace(text=_ligature(first.text, text), end=max(first.end, right))
                continue
            last_place = place
            key = (index, text, width)
            if key not in extents:
                extents[key] = (*self._extent(char, text, pen, left, right), self._kind(char, text, pen, y))
            offset, advance, kind = extents[key]
            style = pen.style
            fields = left + offset, y, left + advance, text, style.size, style, pen.stretch
            # Three times as quick as the record's own constructor.
            glyphs.append(tuple.__new__(kind, fields))
        return dict(directions)

    def _pens(self) -> tuple[list[Pen], list[int]]:
        reader = PenReader(self.handle, self.page.to_display)
        examples = dict(zip(self.objects, self.chars, strict=True))
        indexes = {handle: reader.index_of(handle, char) for handle, char in examples.items() if handle}
        return reader.pens, [indexes[owner] for owner in self.owners]

    def _positions(
        self, pens: list[Pen], pen_indexes: list[int]
    ) -> tuple[Floats, Floats, Floats, list[bool]]:
        """Each glyph's origin and loose end, in the frame of its line, and whether it is on the page."""
        count = len(self.chars)
        origins, boxes = np.zeros((count, 2)), np.zeros((count, 4), np.float32)
        xs, ys, rects = (
            range(at, at + 16 * count, 16)
            for at in (origins.ctypes.data, origins.ctypes.data + 8, boxes.ctypes.data)
        )
        list(map(calls.char_origin, repeat(self.handle), self.chars, xs, ys))
        list(map(calls.char_loose_box, repeat(self.handle), self.chars, rects))
        on_point = self.page.to_display.on_point
        radians = np.radians([pen.angle for pen in pens])[pen_indexes]
        edges = np.nan_to_num(boxes.astype(np.float64)).T
        x, y = on_point(*np.nan_to_num(origins).T)
        cos, sin = np.cos(radians), np.sin(radians)
        start, first, second = (
            px * cos + py * sin
            for px, py in ((x, y), on_point(edges[0], edges[1]), on_point(edges[2], edges[3]))
        )
        reach = np.array([pen.style.size for pen in pens])[pen_indexes]
        width, height = self.page.frame[:2]
        on_page = (abs(x - width / 2) < width / 2 + reach) & (abs(y - height / 2) < height / 2 + reach)
        return start, y * cos - x * sin, np.maximum(np.maximum(first, second), start), on_page.tolist()

    def _texts(self, pens: list[Pen], pen_indexes: list[int]) -> list[str]:
        texts = ["" if code > 0x10FFFF else chr(code) for code in self.codes]
        unmapped = map(calls.char_is_unmapped, repeat(self.handle), self.chars)
        for at, (code, is_unmapped) in enumerate(zip(self.codes, unmapped, strict=True)):
            if 32 <= code < 0x7F and not is_unmapped:
                continue
            pen = pens[pen_indexes[at]]
            if code == LINE_END_HYPHEN and c.FPDFText_IsHyphen(self.text_page.raw, self.chars[at]):
                texts[at] = "-"
            elif is_unmapped and pen.is_type3 and 32 <= code < 0x7F:
                continue  # Type 3 fonts rarely carry a map, and nearly always use ASCII codes.
            elif is_unmapped or _is_no_character(code):
                texts[at] = self._name_by_shape(self.chars[at], code, pen)
        return texts

    def _ink_box(self, char: int, pen: Pen) -> Box:
        """In the frame of the glyph's line."""
        return self.page.display_box(*self.text_page.get_charbox(char)).turned(-pen.angle)

    def _name_by_shape(self, char: int, code: int, pen: Pen) -> str:
        # Subset fonts number their glyphs in order of use, so the code alone does not tell them apart.
        left, bottom, right, top = self.text_page.get_charbox(char)
        scale = math.hypot(self.page.to_display.a, self.page.to_display.b) * 1000 / pen.style.size
        width, height = round((right - left) * scale), round((top - bottom) * scale)
        if min(width, height) <= 1 and code:
            return " "
        return chr(UNMAPPED[zlib.crc32(f"{code} {width} {height}".encode()) % len(UNMAPPED)])

    def _kind(self, char: int, text: str, pen: Pen, baseline: float) -> type[Glyph]:
        """A font's own script digits map to ordinary ones, so only their ink tells them apart."""
        if not "0" <= text <= "9" or pen.is_type3 or pen.angle % 90 or pen.style.paint == "invisible":
            return Glyph
        ink, em = self._ink_box(char, pen), pen.style.size
        if baseline - ink.bottom > MIN_SUPERSCRIPT_FOOT * em:
            return SuperscriptDigit
        is_lowered = ink.bottom - baseline > MIN_SUBSCRIPT_DEPTH * em
        return SubscriptDigit if is_lowered and baseline - ink.top < MAX_SUBSCRIPT_HEAD * em else Glyph

    def _extent(self, char: int, text: str, pen: Pen, left: float, right: float) -> tuple[float, float]:
        """Where a glyph starts and ends, from its origin."""
        if unicodedata.category(text) == "Mn":
            # A mark has no advance; only its ink shows which letter it is on.
            ink = self._ink_box(char, pen)
            return ink.left - left, ink.right - left
        advance, loose = _width_of_letter(pen.font, text) * pen.em, right - left
        if pen.angle % 90:
            return 0, advance or pen.em / 2
        if unicodedata.bidirectional(text) == "AL":
            return 0, loose  # An Arabic letter has up to four forms, and the font answers for one.
        overhangs = 0 < advance < loose <= advance + MAX_OVERHANG * pen.em
        if overhangs and self._ink_box(char, pen).right > right - 0.01:
            return 0, advance
        return 0, loose


def _width_of_letter(font: Handle, text: str) -> float:
    """In em. A small capital is drawn with the capital's glyph, so its font may lack the letter itself."""
    width, capital = _width_in_font(font, text), text.upper()
    if capital != text and len(capital) == 1 and width == _width_in_font(font, NO_CHARACTER):
        return max(width, _width_in_font(font, capital))
    return width


def _width_in_font(font: Handle, character: str) -> float:
    """For a character that the font lacks, PDFium gives the width of the missing glyph."""
    width = ctypes.c_float()
    c.FPDFFont_GetGlyphWidth(font, ord(character), 1, width)
    return width.value


def _is_no_character(code: int) -> bool:
    is_control = (code < 32 and code not in b"\t\n\r") or 0x7F <= code < 0xA0
    return is_control or 0xFFFD <= code <= 0xFFFF or code > 0x10FFFF


def _can_start_ligature(text: str) -> bool:
    # An accent or an empty space can share its origin with the next letter by chance.
    return unicodedata.category(text[0]) not in ("Sk", "Lm", "Mn", "Zs")


def _ligature(first: str, second: str) -> str:
    """Join the characters that share one glyph. PDFium hands right-to-left ones over reversed."""
    if "\ud800" <= first[-1] < "\udc00" <= second <= "\udfff":
        return (first + second).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if first == _LAM and second in _ALEFS:
        return first + second
    if unicodedata.bidirectional(second) in ("R", "AL"):
        return second + first
    return first + second


def _with_plausible_sizes(pens: list[Pen], pen_indexes: list[int], advances: Any) -> list[Pen]:
    """A Type 3 font picks its own units, so its nominal size can be off by any factor."""
    sized = list(pens)
    for index, pen in enumerate(pens):
        if pen.is_type3:
            typical = statistics.median(advances[np.equal(pen_indexes, index)].tolist() or [0]) / pen.em
            if typical > 2 or 0 < typical < 0.1:
                size = round(pen.style.size * 2 ** round(math.log2(2 * typical)), 2)
                sized[index] = pen._replace(style=pen.style._replace(size=max(size, 0.01)))
    return sized
