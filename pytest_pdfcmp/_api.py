"""The public function and types. pytest imports this on every run, so the engine loads only on use."""

import os
from typing import IO, Protocol, Unpack

from pytest_pdfcmp._model.changes import Comparison
from pytest_pdfcmp._model.options import OptionArguments, Options

PdfInput = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]


class AssertPdfMatches(Protocol):
    """The type of the `assert_pdf_matches` fixture, for annotations."""

    def __call__(
        self, pdf: PdfInput, *, name: str | None = None, **options: Unpack[OptionArguments]
    ) -> None: ...


def compare(old: PdfInput, new: PdfInput, **options: Unpack[OptionArguments]) -> Comparison:
    """Compare two PDFs, each a path, bytes or a binary file object.

    The options and the verdict are those of `assert_pdf_matches`.
    Raises `UnreadablePdf` or `OptionError` when no verdict can be reached.
    """
    from pytest_pdfcmp._engine.checking import check_documents
    from pytest_pdfcmp._engine.reader import Reader
    from pytest_pdfcmp._engine.source import spooled

    checked = Options().updated(options)
    with spooled(old) as before, spooled(new) as after:
        return check_documents(Reader(before, checked), Reader(after, checked)).comparison
