"""What `read_pdf` gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pytest_pdfcmp._model.changes import Problem


@dataclass(frozen=True)
class PdfPage:
    """One page's contents, in reading order."""

    number: int
    """From 1."""
    text: str
    """One line for each paragraph or table row, with a space between the cells of a row."""
    tables: list[list[list[str]]]
    """Each table's rows of cells."""
    links: list[str]
    """Where each link leads: an address, or such as `page 3`."""
    codes: list[str]
    """The payload of each barcode."""
    fonts: list[str]
    facts: Mapping[str, str]
    """Its trim and bleed boxes, inks and overprint."""
    problems: list[Problem]


@dataclass(frozen=True)
class PdfContents:
    """A document's contents."""

    pages: list[PdfPage] = field(repr=False)
    attachments: Mapping[str, bytes] = field(repr=False)
    """Each attached file, by its name."""
    facts: Mapping[str, str]
    """What the `document` check compares, by name. A fact that does not apply is absent."""
    problems: list[Problem]
    """Those of all pages, and then those of the document as a whole."""

    @property
    def text(self) -> str:
        """That of all pages, with an empty line between them."""
        return "\n\n".join(page.text for page in self.pages)

    @property
    def fonts(self) -> list[str]:
        """The names of the fonts that text is drawn in, sorted."""
        return sorted({font for page in self.pages for font in page.fonts})
