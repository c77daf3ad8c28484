"""What `read_pdf` gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pytest_pdfcmp._model.changes import Problem
from pytest_pdfcmp._model.geometry import Region, box_of


@dataclass(frozen=True, slots=True)
class PdfWord:
    """A word, a run of leader dots, or one character of a script that has no spaces."""

    text: str
    region: Region
    """With its page. It is as high as the font's letters, whichever of them the word has."""


@dataclass(frozen=True, slots=True)
class PdfBookmark:
    """An entry of the document's outline."""

    title: str
    level: int
    """From 1."""
    page: int | None
    """None if it leads to no page of this document."""


@dataclass(frozen=True)
class PdfPage:
    """One page's contents, in reading order."""

    number: int
    """From 1."""
    size: tuple[float, float]
    """Its width and height as displayed, in points."""
    text: str
    """One line for each paragraph or table row, with a space between the cells of a row."""
    words: list[PdfWord] = field(repr=False)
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
    _separators: list[str] = field(repr=False)
    """What stands before each word in `text`."""

    def text_in(self, region: Region) -> str:
        """The words whose centre lies in a region, parted as in `text`. The region's page is not used."""
        box = box_of(region)
        parts: list[str] = []
        pending = ""
        for word, separator in zip(self.words, self._separators, strict=True):
            pending = separator if separator == "\n" else pending or separator
            if box.holds(*box_of(word.region).centre):
                parts.append(pending + word.text if parts else word.text)
                pending = ""
            else:
                pending = pending or " "
        return "".join(parts)


@dataclass(frozen=True)
class PdfContents:
    """A document's contents."""

    pages: list[PdfPage] = field(repr=False)
    tables: list[list[list[str]]] = field(repr=False)
    """Each table's rows of cells. One that runs over pages is one table, with its heading once."""
    fields: Mapping[str, str] = field(repr=False)
    """Each form field's value, by its full name."""
    bookmarks: list[PdfBookmark] = field(repr=False)
    """From the top of the outline, each before its children."""
    metadata: Mapping[str, str]
    """Those of Title, Author, Subject, Keywords, Creator and Producer that are set."""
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
        names: set[str] = set()
        for page in self.pages:
            names.update(page.fonts)
        return sorted(names)
