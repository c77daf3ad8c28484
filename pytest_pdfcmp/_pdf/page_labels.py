"""Reads the label by which a viewer calls a page."""

import pypdfium2.raw as c

from pytest_pdfcmp._pdf.calls import Handle, read_utf16


def page_label(document: Handle, number: int) -> str:
    """Empty if the page has none. `number` is its place in the file, from 1."""
    return read_utf16(c.FPDF_GetPageLabel, document.raw, number - 1)
