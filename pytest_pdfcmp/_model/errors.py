"""Everything the package raises on purpose."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_pdfcmp._model.changes import Comparison


class PdfcmpError(Exception):
    """No verdict could be reached. The message names the cause."""

    __module__ = "pytest_pdfcmp"


class UnreadablePdf(PdfcmpError):
    """The input is not a PDF that can be read."""

    __module__ = "pytest_pdfcmp"
    sha256 = reason = ""
    """The file's hash, and the message without the file's name. Both are empty if it was never opened."""


class WorkerFailure(PdfcmpError):
    """A worker process could not do its job, through no fault of the PDF."""


class OptionError(PdfcmpError, ValueError):
    """An option has a value that cannot work."""

    __module__ = "pytest_pdfcmp"


class PdfMismatch(AssertionError):
    """The PDF differs from its snapshot; `comparison` holds the changes."""

    __module__ = "pytest_pdfcmp"

    def __init__(self, message: str, comparison: "Comparison") -> None:
        super().__init__(message)
        self.comparison = comparison

    def __reduce__(self) -> tuple[type["PdfMismatch"], tuple[str, "Comparison"]]:
        return type(self), (str(self), self.comparison)


class DamagedSnapshot(PdfcmpError):
    """A snapshot cannot be trusted. The message continues a sentence that starts with its name."""

    def __init__(self, cause: str, page: int | None = None) -> None:
        super().__init__(cause)
        self.page = page


class NewerSnapshot(DamagedSnapshot):
    """A later release wrote the snapshot, so this one may neither read nor replace it."""
