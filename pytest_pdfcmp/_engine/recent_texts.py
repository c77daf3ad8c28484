"""Keeps the text of the pages that a worker tried last, since the entry of one that fails is read next."""

from collections import deque
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pytest_pdfcmp._engine.page_reading import PageReading
    from pytest_pdfcmp._pdf.appearances import Glyphs
    from pytest_pdfcmp._snapshot.signing import MaskedText

# The old and the new page of one trial.
MAX_PAGES = 2


class _Text(NamedTuple):
    request: object
    glyphs: "Glyphs"
    masked: "MaskedText"


class RecentTexts:
    """A page is known by its request, which holds the file's SHA-256 and every option."""

    def __init__(self) -> None:
        self._texts: deque[_Text] = deque(maxlen=MAX_PAGES)

    def remember(self, request: object, reading: "PageReading") -> None:
        """For a page that is not turned, before anything is drawn."""
        # The widths of a stand-in font depend on what PDFium has drawn before.
        # And reading alters the text objects that have no width, so a page with such is always read.
        if not (reading.objects.uses_generic_font or reading.objects.blank_texts):
            self._texts.append(_Text(request, reading.texts.glyphs, reading.text))

    def restore(self, request: object, reading: "PageReading") -> None:
        """Give a fresh reading its text, if that is at hand."""
        for text in self._texts:
            if text.request == request:
                reading.texts.glyphs, reading.texts.on_page = text.glyphs, text.masked


RECENT_TEXTS = RecentTexts()
