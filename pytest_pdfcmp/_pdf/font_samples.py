"""Tells whether two subsets of a font draw some character codes alike, by having PDFium draw them."""

import io
import math
from collections.abc import Sequence
from contextlib import closing
from ctypes import c_double
from typing import Any

import pikepdf
import pypdfium2
import pypdfium2.raw as c

from pytest_pdfcmp._pdf.document import PdfFile
from pytest_pdfcmp._pdf.structure import entry, listed, text_of

# In pixels: the font's size, and the cell in which each code is drawn twice.
EM, CELL_WIDTH, CELL_HEIGHT, COLUMNS = 56, 150, 84, 12
# With more new codes than this on a page, drawing the page is quicker.
MAX_CODES = 600
_PROGRAMS = ("/FontFile", "/FontFile2", "/FontFile3")


def codes_in(strings: set[bytes], font: Any) -> set[bytes] | None:
    """Those of some strings of a content stream, for a font whose codes are all of one length."""
    width = 2 if text_of(entry(font, "/Subtype")) == "Type0" else 1
    shown = [bytes(string) for string in listed(pikepdf.Object.parse(b"[%s]" % b"".join(strings)))]
    if any(len(string) % width for string in shown):
        return None
    data = b"".join(shown)
    return {data[at : at + width] for at in range(0, len(data), width)}


def draw_alike(
    old_font: Any, new_font: Any, pairs: set[tuple[bytes, bytes]], old: PdfFile, new: PdfFile
) -> bool:
    """Whether each old code has the shape, width and text of its new one."""
    kind = _kind(old_font)
    if not kind or kind != _kind(new_font) or not (old_font.is_indirect and new_font.is_indirect):
        return False
    known: set[tuple[bytes, bytes]] = old.memo.setdefault((old_font.objgen, new.key, new_font.objgen), set())
    if fresh := sorted(pairs - known):
        olds, news = zip(*fresh, strict=True)
        if len(fresh) > MAX_CODES or _sample(old_font, olds) != _sample(new_font, news):
            return False
    known.update(fresh)
    return True


def _kind(font: Any) -> tuple[str, str] | None:
    """A font's type and name. None unless it is embedded, and its codes are all of one length."""
    subtype = text_of(entry(font, "/Subtype"))
    if subtype == "Type0" and text_of(entry(font, "/Encoding")) != "Identity-H":
        return None
    owner = (listed(entry(font, "/DescendantFonts")) or [font])[0]
    if subtype == "Type3" or all(entry(owner, "/FontDescriptor", key) is None for key in _PROGRAMS):
        return None
    return subtype, text_of(entry(owner, "/BaseFont")).split("+", 1)[-1]


def _sample(font: Any, codes: Sequence[bytes]) -> tuple[bytes, list[tuple[int, float, float]]]:
    """The pixels of a page that shows the codes, and each character's text and origin."""
    width, height = CELL_WIDTH * (COLUMNS + 1), CELL_HEIGHT * (math.ceil(len(codes) / COLUMNS) + 2)
    cells = []
    for index, code in enumerate(codes):
        row, column = divmod(index, COLUMNS)
        place = EM + column * CELL_WIDTH, CELL_HEIGHT * (row + 1)
        cells.append(b"1 0 0 1 %d %d Tm <%s> Tj" % (*place, (2 * code).hex().encode()))
    saved = io.BytesIO()
    with pikepdf.new() as pdf:
        page = pdf.add_blank_page(page_size=(width, height))
        copy = pdf.copy_foreign(font)
        page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(F=copy))
        page.Contents = pdf.make_stream(b"BT /F %d Tf %s ET" % (EM, b" ".join(cells)))
        pdf.save(saved, compress_streams=False)
    with pypdfium2.PdfDocument(saved.getvalue()) as document, closing(document[0]) as drawn:
        with closing(drawn.get_textpage()) as text:
            x, y = c_double(), c_double()
            characters = []
            for index in range(text.count_chars()):
                c.FPDFText_GetCharOrigin(text.raw, index, x, y)
                characters.append((c.FPDFText_GetUnicode(text.raw, index), x.value, y.value))
        with closing(drawn.render(grayscale=True)) as bitmap:
            return bytes(bitmap.buffer), characters
