"""The public functions and types. pytest imports this on every run, so the engine loads only on use."""

import os
from typing import IO, Protocol, Unpack

from pytest_pdfcmp._model.changes import Comparison
from pytest_pdfcmp._model.checks import CHECKS
from pytest_pdfcmp._model.contents import PdfContents
from pytest_pdfcmp._model.files import refuse_fake_files
from pytest_pdfcmp._model.options import OptionArguments, Options, hide_password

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
    hide_password(options)
    refuse_fake_files()
    from pytest_pdfcmp._engine.comparing import check_documents
    from pytest_pdfcmp._engine.problems import with_forbidden
    from pytest_pdfcmp._engine.reader import Reader
    from pytest_pdfcmp._engine.source import spooled
    from pytest_pdfcmp._report.wording import worded

    checked = Options().updated(options)
    with spooled(old) as before, spooled(new) as after:
        actual = Reader(after, checked)
        return worded(with_forbidden(check_documents(Reader(before, checked), actual), actual))


def read_pdf(pdf: PdfInput, password: str | None = None) -> PdfContents:
    """Read a PDF's text and its places, tables, fields, links, barcodes, attachments, facts and problems.

    Raises `UnreadablePdf` for the same input as `compare` does.
    """
    arguments: OptionArguments = {"password": password, "checks": list(CHECKS)}
    del password
    hide_password(arguments)
    refuse_fake_files()
    from pytest_pdfcmp._engine.pdf_contents import read_contents
    from pytest_pdfcmp._engine.reader import Reader
    from pytest_pdfcmp._engine.source import spooled

    with spooled(pdf) as source:
        return read_contents(Reader(source, Options().updated(arguments)))
