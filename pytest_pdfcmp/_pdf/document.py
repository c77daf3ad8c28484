"""Opens documents and pages, and maps PDF coordinates to the page as displayed."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pypdfium2
import pypdfium2.raw as c

from pytest_pdfcmp._model.errors import UnreadablePdf
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.limits import MAX_PAGES
from pytest_pdfcmp._model.page import Frame
from pytest_pdfcmp._pdf.calls import Handle

Matrix = pypdfium2.PdfMatrix

# In points: further than any page reaches.
FAR = 1e9


def restart_pdfium() -> None:
    """Give this whole process a PDFium with no memory, and none of the host's fonts. Nothing may be open."""
    c.FPDF_DestroyLibrary()
    c.FPDF_InitLibrary()
    c.FPDF_SetSystemFontInfo(None)


def open_document(path: Path, password: str | None) -> Handle:
    document = _load(path, password)
    if (count := len(document)) > MAX_PAGES:
        document.close()
        raise UnreadablePdf(f"has {count:,} pages, over the limit of {MAX_PAGES:,}")
    document.init_forms()
    if document.formenv:
        c.FPDF_RemoveFormFieldHighlight(document.formenv)
    return document


def needed_no_repair(document: Handle) -> bool:
    return bool(c.FPDF_DocumentHasValidCrossReferenceTable(document.raw))


def _load(path: Path, password: str | None) -> Handle:
    # A file with only an owner password opens without one, and rejects any other.
    for attempt in dict.fromkeys((password or None, None)):
        handle = c.FPDF_LoadDocument(bytes(path), attempt and attempt.encode())
        if handle and c.FPDF_GetPageCount(handle) > 0:
            return pypdfium2.PdfDocument(handle)
        if handle:
            c.FPDF_CloseDocument(handle)
            raise UnreadablePdf("has no pages")
    if c.FPDF_GetLastError() == c.FPDF_ERR_PASSWORD:
        advice = "the password given is wrong" if password else "needs a password"
        raise UnreadablePdf(f"is encrypted and {advice}")
    if c.FPDF_GetLastError() == c.FPDF_ERR_SECURITY:
        raise UnreadablePdf("is encrypted by a method that is not supported, such as a certificate")
    raise UnreadablePdf("is damaged: its structure cannot be read")


def placed(matrix: Any, left: float, bottom: float, right: float, top: float) -> Box:
    """The box around a rectangle under a matrix."""
    a, b, c_, d, e, f = matrix.get()
    x, y = (a * left, a * right), (c_ * bottom, c_ * top)
    u, v = (b * left, b * right), (d * bottom, d * top)
    edges = (min(x) + min(y) + e, min(u) + min(v) + f, max(x) + max(y) + e, max(u) + max(v) + f)
    return Box(*map(bounded, edges))


def bounded(points: float) -> float:
    """Producers write the largest float for "no limit", and broken matrices give worse."""
    return points if -FAR <= points <= FAR else FAR if points > 0 else -FAR


@dataclass(frozen=True)
class OpenPage:
    document: Handle
    page: Handle
    frame: Frame
    to_display: Any

    def display_box(self, left: float, bottom: float, right: float, top: float) -> Box:
        return placed(self.to_display, left, bottom, right, top)


@contextmanager
def open_page(document: Handle, number: int, unit: float) -> Iterator[OpenPage]:
    """`unit` is the page's UserUnit, which PDFium ignores."""
    try:
        page = document[number - 1]
    except pypdfium2.PdfiumError:
        raise UnreadablePdf(f"is damaged: page {number} cannot be loaded") from None
    with closing(page):
        left, bottom, right, top = page.get_bbox()
        rotation = page.get_rotation()
        width, height = page.get_size()
        to_display = {
            0: Matrix(1, 0, 0, -1, -left, top),
            90: Matrix(0, 1, 1, 0, -bottom, -left),
            180: Matrix(-1, 0, 0, 1, right, -bottom),
            270: Matrix(0, -1, -1, 0, top, right),
        }[rotation].scale(unit, unit)
        crop = Box(*(round(edge, 2) for edge in (left, bottom, right, top)))
        frame = Frame(round(width * unit, 2), round(height * unit, 2), rotation, crop)
        yield OpenPage(document, page, frame, to_display)
