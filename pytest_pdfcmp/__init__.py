"""Snapshot tests for PDFs that fail when the document really changed, and say what changed.

PYTEST_DONT_REWRITE
"""

from pytest_pdfcmp._api import AssertPdfMatches, compare, read_pdf
from pytest_pdfcmp._model.changes import Change, Comparison, PageResult, Problem
from pytest_pdfcmp._model.contents import PdfContents, PdfPage
from pytest_pdfcmp._model.errors import OptionError, PdfcmpError, PdfMismatch, UnreadablePdf
from pytest_pdfcmp._model.geometry import Region

__all__ = [
    "AssertPdfMatches",
    "Change",
    "Comparison",
    "OptionError",
    "PageResult",
    "PdfContents",
    "PdfMismatch",
    "PdfPage",
    "PdfcmpError",
    "Problem",
    "Region",
    "UnreadablePdf",
    "compare",
    "read_pdf",
]
