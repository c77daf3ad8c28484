"""A copy of a page that prints the layers which PDFium never draws, although other viewers do."""

import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import pikepdf
import pypdfium2

from pytest_pdfcmp._pdf.document import OpenPage, open_page
from pytest_pdfcmp._pdf.structure import entry, reachable, text_of


@contextmanager
def printing_layers(page: OpenPage, number: int, unit: float, names: Collection[str]) -> Iterator[OpenPage]:
    """Its printout differs from its screen by the layers of these names, and by nothing else."""
    original, edited = io.BytesIO(), io.BytesIO()
    with pypdfium2.PdfDocument.new() as scratch:
        scratch.import_pages(page.document, [number - 1])
        scratch.save(original)
    # PDFium has no call that switches a layer.
    with pikepdf.open(original) as pdf:
        for node in list(reachable(pdf.Root)):
            usage = entry(node, "/Usage")
            if text_of(entry(node, "/Type")) == "OCG" and isinstance(usage, pikepdf.Dictionary):
                node.Usage = pikepdf.Dictionary(View=usage.get("/View", pikepdf.Dictionary()))
                if text_of(entry(node, "/Name")) in names:
                    node.Usage.Print = pikepdf.Dictionary(PrintState=pikepdf.Name.ON)
        pdf.save(edited)
    with pypdfium2.PdfDocument(edited.getvalue()) as document, open_page(document, 1, unit) as copy:
        yield copy
