"""Reads the font, size, colour and direction of text objects."""

import ctypes
import math
import re
from typing import Any, NamedTuple

import pypdfium2.raw as c

from pytest_pdfcmp._model.page_parts import Style
from pytest_pdfcmp._pdf import calls
from pytest_pdfcmp._pdf.calls import Handle

# OCR layers follow a scan's skew, in degrees; such text still belongs to the upright page.
MAX_SKEW = 3

_SUBSET_PREFIX = re.compile(r"^(?:[A-Z]{6}\+)+")
# By text rendering mode. The upper four modes paint alike and also clip.
_PAINTS = ("filled", "outlined", "filled and outlined", "invisible")


class Pen(NamedTuple):
    """How one text object is drawn."""

    style: Style
    angle: float
    em: float
    """The length of one em along the line, which differs from the size in condensed text."""
    font: Handle
    is_type3: bool
    stretch: float


class PenReader:
    """Hands out one `Pen` for all the objects that are drawn alike."""

    def __init__(self, text_page: int, to_display: Any) -> None:
        self._text_page = text_page
        self._to_display = to_display
        self._matrix = (ctypes.c_float * 6)()
        self._color = (ctypes.c_uint * 4)()
        self._channels = [ctypes.addressof(self._color) + 4 * channel for channel in range(4)]
        self._known: dict[tuple[object, ...], int] = {}
        self.pens: list[Pen] = []

    def index_of(self, text_object: int, char: int) -> int:
        mode = calls.text_mode(text_object) % 4
        read_color = calls.stroke_color if mode == c.FPDF_TEXTRENDERMODE_STROKE else calls.fill_color
        color = tuple(self._color[:]) if read_color(text_object, *self._channels) else (0, 0, 0, 255)
        calls.char_matrix(self._text_page, char, self._matrix)
        size = calls.char_font_size(self._text_page, char)
        key = (calls.text_font(text_object), size, tuple(self._matrix[:4]), color, mode)
        if key not in self._known:
            self._known[key] = len(self.pens)
            self.pens.append(self._pen(*key))
        return self._known[key]

    def _pen(self, font_address: int, size: float, matrix: Any, color: Any, mode: int) -> Pen:
        font = ctypes.cast(font_address, c.FPDF_FONT)
        along = self._vector(matrix[0] * size, matrix[1] * size)
        up = self._vector(matrix[2] * size, matrix[3] * size)
        em = math.hypot(*along) or 1.0
        # The reported font size leaves the matrix out, and slanting must not count as growth.
        height = abs(along[0] * up[1] - along[1] * up[0]) / em
        slant = math.degrees(math.atan2((along[0] * up[0] + along[1] * up[1]) / em, height))
        style = Style(font_name(font), max(round(height, 2), 0.01), color, _PAINTS[mode], round(slant))
        picks_own_units = is_type3(font)
        stretch = 1.0 if picks_own_units else max(round(em / style.size, 2), 0.01)
        return Pen(style, _direction(*along), em, font, picks_own_units, stretch)

    def _vector(self, x: float, y: float) -> tuple[float, float]:
        matrix = self._to_display
        return x * matrix.a + y * matrix.c, x * matrix.b + y * matrix.d


def font_name(font: Handle) -> str:
    """Without the prefix of a subset."""
    return _SUBSET_PREFIX.sub("", calls.read_utf8(c.FPDFFont_GetBaseFontName, font))


def is_type3(font: Handle) -> bool:
    """Such a font has drawings in place of a program; a missing font has its stand-in's program."""
    program_size = ctypes.c_size_t()
    c.FPDFFont_GetFontData(font, None, 0, program_size)
    return not program_size.value


def is_embedded(font: Handle) -> bool:
    return bool(c.FPDFFont_GetIsEmbedded(font) > 0) or is_type3(font)


def _direction(x: float, y: float) -> float:
    angle = math.degrees(math.atan2(y, x))
    upright = round(angle / 90) * 90
    return float((upright if abs(angle - upright) <= MAX_SKEW else round(angle, 1)) % 360)
