"""Copies of a page that hold only some of its annotations, for what PDFium will not draw in place."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from ctypes import cast, create_string_buffer

import pypdfium2
import pypdfium2.raw as c

from pytest_pdfcmp._pdf.calls import Handle
from pytest_pdfcmp._pdf.document import OpenPage, open_page

_STAMP = create_string_buffer("Stamp\0".encode("utf-16-le"))


@contextmanager
def annotations_alone(
    page: OpenPage, number: int, unit: float, indexes: Collection[int]
) -> Iterator[OpenPage | None]:
    """The page with nothing but the annotations at these indexes. None if there is nothing to draw."""
    if not indexes:
        yield None
        return
    with pypdfium2.PdfDocument.new() as scratch:
        try:
            scratch.import_pages(page.document, [number - 1])
        except pypdfium2.PdfiumError:
            yield None
            return
        with open_page(scratch, 1, unit) as copy:
            raw = copy.page.raw
            remove_first_objects(raw, c.FPDFPage_CountObjects(raw))
            for index in reversed(range(c.FPDFPage_GetAnnotCount(raw))):
                if index in indexes:
                    _make_drawable(raw, index)
                else:
                    c.FPDFPage_RemoveAnnot(raw, index)
            yield copy


def remove_first_objects(page: Handle, count: int) -> None:
    for _ in range(min(count, c.FPDFPage_CountObjects(page))):
        first = c.FPDFPage_GetObject(page, 0)
        c.FPDFPage_RemoveObject(page, first)
        c.FPDFPageObj_Destroy(first)


def _make_drawable(page: Handle, index: int) -> None:
    """PDFium draws a widget only through its form, and only for the screen. It draws any stamp."""
    annotation = c.FPDFPage_GetAnnot(page, index)
    if c.FPDFAnnot_GetSubtype(annotation) == c.FPDF_ANNOT_WIDGET:
        c.FPDFAnnot_SetStringValue(annotation, b"Subtype", cast(_STAMP, c.FPDF_WIDESTRING))
    c.FPDFPage_CloseAnnot(annotation)
