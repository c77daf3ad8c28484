"""Snapshot tests for PDFs that fail when the document really changed, and say what changed.

PYTEST_DONT_REWRITE
"""

from pytest_pdfcmp._api import AssertPdfMatches, compare
from pytest_pdfcmp._model.changes import Change, Comparison, PageResult
from pytest_pdfcmp._model.errors import OptionError, PdfcmpError, PdfMismatch, UnreadablePdf
from pytest_pdfcmp._model.geometry import Region

__all__ = [
    "AssertPdfMatches",
    "Change",
    "Comparison",
    "OptionError",
    "PageResult",
    "PdfMismatch",
    "PdfcmpError",
    "Region",
    "UnreadablePdf",
    "compare",
]
