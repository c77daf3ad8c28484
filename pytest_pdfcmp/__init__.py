"""Snapshot tests for PDFs that fail when the document really changed, and say what changed.

PYTEST_DONT_REWRITE
"""

from pytest_pdfcmp._api import AssertPdfMatches, compare, read_pdf
from pytest_pdfcmp._model.changes import Change, Comparison, PageResult, Problem
from pytest_pdfcmp._model.contents import PdfBookmark, PdfContents, PdfPage, PdfWord
from pytest_pdfcmp._model.errors import OptionError, PdfcmpError, PdfMismatch, UnreadablePdf
from pytest_pdfcmp._model.geometry import Region

__all__ = [
    "AssertPdfMatches",
    "Change",
    "Comparison",
    "OptionError",
    "PageResult",
    "PdfBookmark",
    "PdfContents",
    "PdfMismatch",
    "PdfPage",
    "PdfWord",
    "PdfcmpError",
    "Problem",
    "Region",
    "UnreadablePdf",
    "compare",
    "read_pdf",
]
