"""Splits a font's strings into character codes, and gives each the advance that PDFium gives it."""

import io
import math
from contextlib import closing
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pikepdf
import pypdfium2
import pypdfium2.raw as c

from pytest_pdfcmp._pdf.redaction.cmaps import read_cmap
from pytest_pdfcmp._pdf.redaction.errors import RedactionError
from pytest_pdfcmp._pdf.structure import entry, listed, text_of

UNREADABLE = "a font's widths cannot be read"
# PDFium keeps every width as a whole number of these parts of the font's size.
UNITS_PER_EM = 1000
# A font descriptor's flag, with which PDFium may give small letters the widths of capitals.
ALL_CAPS = 1 << 16
ONE_BYTE_CODES = [bytes([code]) for code in range(256)]


class Code(NamedTuple):
    data: bytes
    width: float
    """The advance at font size 1. In a vertical font it is along y, and so usually negative."""


class CidRun(NamedTuple):
    """CIDs that a /W or /W2 array gives the same metrics."""

    first: int
    last: int
    metrics: list[Any]


class FontMetrics:
    def __init__(self, font: Any) -> None:
        if not isinstance(font, pikepdf.Dictionary):
            raise RedactionError("a font is missing")
        is_composite = text_of(entry(font, "/Subtype")) == "Type0"
        self._font = _CompositeFont(font) if is_composite else _SimpleFont(font)
        self._known: dict[bytes, Code] = {}
        self.is_vertical: bool = self._font.is_vertical

    def codes(self, data: bytes) -> list[Code]:
        """The codes of a string. Joined, their bytes are the string."""
        codes = self._font.split(data)
        for code in set(codes).difference(self._known):
            self._known[code] = Code(code, self._font.width(code) / UNITS_PER_EM)
        return [self._known[code] for code in codes]


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal)


def whole(value: Any, default: int = 0) -> int:
    """A number without its fraction, which PDFium drops after reading it in single precision."""
    if isinstance(value, int):
        return value
    return int(np.float32(value)) if is_number(value) and abs(value) < 2**31 else default


def cid_runs(array: Any, metrics_per_cid: int) -> list[CidRun]:
    """The entries of a /W array, which has one number for each CID, or of /W2, which has three."""
    items = listed(array)
    runs = []
    at = 0
    while at + 1 < len(items):
        first = whole(items[at])
        if isinstance(items[at + 1], pikepdf.Array):
            values = list(items[at + 1])
            for cid, start in enumerate(range(0, len(values), metrics_per_cid), first):
                runs.append(CidRun(cid, cid, values[start : start + metrics_per_cid]))
            at += 2
        else:
            if metrics := items[at + 2 : at + 2 + metrics_per_cid]:
                runs.append(CidRun(first, whole(items[at + 1]), metrics))
            at += 2 + metrics_per_cid
    return runs


class _CompositeFont:
    def __init__(self, font: Any) -> None:
        descendants = listed(entry(font, "/DescendantFonts"))
        if len(descendants) != 1 or not isinstance(descendants[0], pikepdf.Dictionary):
            raise RedactionError(UNREADABLE)
        descendant = descendants[0]
        self._cmap = read_cmap(entry(font, "/Encoding"))
        self.is_vertical = self._cmap.is_vertical
        self.split = self._cmap.split
        if self.is_vertical:
            defaults = listed(entry(descendant, "/DW2"))
            self._default = whole(defaults[1]) if len(defaults) > 1 else -UNITS_PER_EM
            runs = cid_runs(entry(descendant, "/W2"), 3)
        else:
            self._default = whole(entry(descendant, "/DW"), UNITS_PER_EM)
            runs = cid_runs(entry(descendant, "/W"), 1)
        # The first run that holds a CID counts.
        self._runs = runs

    def width(self, code: bytes) -> int:
        cid = self._cmap.cid(code)
        for first, last, metrics in self._runs:
            if first <= cid <= last:
                return whole(metrics[0])
        return self._default


class _SimpleFont:
    is_vertical = False

    def __init__(self, font: Any) -> None:
        self._font = font
        self._is_type3 = text_of(entry(font, "/Subtype")) == "Type3"
        self._first = whole(entry(font, "/FirstChar"))
        self._widths = listed(entry(font, "/Widths"))
        self._measured: list[int] = []
        last = whole(entry(font, "/LastChar"))
        if self._first < 0 or whole(entry(font, "/FontDescriptor", "/Flags")) & ALL_CAPS:
            self._widths = []
        elif last > 0 and not self._is_type3:
            del self._widths[max(last + 1 - self._first, 0) :]

    def split(self, data: bytes) -> list[bytes]:
        return [ONE_BYTE_CODES[byte] for byte in data]

    def width(self, code: bytes) -> int:
        stated = self._stated_width(code[0] - self._first)
        if stated is not None:
            return stated
        self._measured = self._measured or _measure_widths(self._font)
        return self._measured[code[0]]

    def _stated_width(self, index: int) -> int | None:
        if not 0 <= index < len(self._widths) or not is_number(width := self._widths[index]):
            return None
        if not self._is_type3:
            return whole(width) if width >= 0 else None
        scale = (listed(entry(self._font, "/FontMatrix")) or [None])[0]
        if not is_number(scale):
            return None
        scaled = float(np.float32(scale) * np.float32(UNITS_PER_EM) * np.float32(width))
        # In place of a zero, PDFium takes the width from the glyph's procedure.
        return math.floor(scaled + 0.5) if 0.5 <= scaled < math.inf else None


def _measure_widths(font: Any) -> list[int]:
    """Has PDFium set every code in a row. Unstated widths come from the font that it chooses to draw with."""
    shown = b" ".join(b"<%02x> Tj" % code for code in [*range(256), 0])
    saved = io.BytesIO()
    with pikepdf.new() as pdf:
        page = pdf.add_blank_page()
        page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(F=_copied(pdf, font)))
        page.Contents = pdf.make_stream(b"BT /F %d Tf %s ET" % (UNITS_PER_EM, shown))
        pdf.save(saved, compress_streams=False)
    origins = []
    matrix = c.FS_MATRIX()
    with pypdfium2.PdfDocument(saved.getvalue()) as document, closing(document[0]) as row:
        for index in range(c.FPDFPage_CountObjects(row.raw)):
            c.FPDFPageObj_GetMatrix(c.FPDFPage_GetObject(row.raw, index), matrix)
            origins.append(matrix.e)
    if len(origins) != len(ONE_BYTE_CODES) + 1:
        raise RedactionError(UNREADABLE)
    return [round(width) for width in np.diff(origins).tolist()]


def _copied(pdf: pikepdf.Pdf, value: Any) -> Any:
    """A copy of another file's object. `copy_foreign` alone refuses direct objects."""
    if isinstance(value, pikepdf.Object) and value.is_indirect:
        return pdf.copy_foreign(value)
    if isinstance(value, pikepdf.Dictionary):
        return pikepdf.Dictionary(
            {key: _copied(pdf, item) for key, item in value.items() if item is not None}
        )
    if isinstance(value, pikepdf.Array):
        return pikepdf.Array([_copied(pdf, item) for item in listed(value)])
    return pikepdf.Object.parse(value.unparse()) if isinstance(value, pikepdf.Object) else value
