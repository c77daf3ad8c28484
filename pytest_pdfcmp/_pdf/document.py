"""Opens documents and pages, and maps PDF coordinates to the page as displayed."""

import ctypes
import mmap
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

import pypdfium2
import pypdfium2.raw as c

from pytest_pdfcmp._model.errors import UnreadablePdf
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.limits import MAX_PAGES
from pytest_pdfcmp._model.page import Frame
from pytest_pdfcmp._pdf.calls import Handle
from pytest_pdfcmp._pdf.structure import Structure, open_structure

Matrix = pypdfium2.PdfMatrix

# In points: further than any page reaches.
FAR = 1e9


def restart_pdfium() -> None:
    """Give this whole process a PDFium with no memory, and none of the host's fonts. Nothing may be open."""
    c.FPDF_DestroyLibrary()
    c.FPDF_InitLibrary()
    c.FPDF_SetSystemFontInfo(None)


class PdfFile:
    """One PDF, as PDFium draws it and as qpdf parses it. Each opens it on first use."""

    def __init__(self, key: str, file: IO[bytes], password: str | None) -> None:
        self.key = key
        self._file, self._password = file, password
        # ctypes takes only a writable buffer. Nothing writes to it, so nothing is copied.
        self.data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        self._document: Handle = None
        self.needs_restart = False
        """Whether PDFium must start afresh before the next job.

        It bends one shared font to stand in for any that is missing, and that stays bent. It also keeps
        the appearances that it makes up for annotations, and joins unlisted fields to the form by name.
        """
        self.memo: dict[object, Any] = {}
        """What was worked out for one page and holds for the others."""

    @property
    def document(self) -> Handle:
        if self._document is None:
            self._document = _load(self.data, self._password)
            self._document.init_forms()
            if self._document.formenv:
                c.FPDF_RemoveFormFieldHighlight(self._document.formenv)
        return self._document

    @cached_property
    def structure(self) -> Structure | None:
        """None for a file so damaged that the two libraries disagree on its pages."""
        return open_structure(self._file, self._password, len(self.document))

    def user_unit(self, number: int) -> float:
        return self.structure.user_unit(number) if self.structure else 1.0

    def editable_copy(self) -> Structure | None:
        """The file parsed once more, for the caller to alter and to close."""
        return open_structure(self._file, self._password, len(self.document))

    @property
    def needed_no_repair(self) -> bool:
        return bool(c.FPDF_DocumentHasValidCrossReferenceTable(self.document.raw))

    def close_in_pdfium(self) -> None:
        if self._document is not None:
            self._document.close()
        self._document, self.needs_restart = None, False

    def close(self) -> None:
        self.close_in_pdfium()
        if structure := vars(self).get("structure"):
            structure.pdf.close()
        self.data.close()


def _load(data: mmap.mmap, password: str | None) -> Handle:
    start = ctypes.addressof(ctypes.c_char.from_buffer(data))
    # A file with only an owner password opens without one, and rejects any other.
    for attempt in dict.fromkeys((password or None, None)):
        if handle := c.FPDF_LoadMemDocument64(start, len(data), attempt and attempt.encode()):
            count = c.FPDF_GetPageCount(handle)
            if 0 < count <= MAX_PAGES:
                return pypdfium2.PdfDocument(handle)
            c.FPDF_CloseDocument(handle)
            raise UnreadablePdf(
                f"has {count:,} pages, over the limit of {MAX_PAGES:,}" if count else "has no pages"
            )
    if c.FPDF_GetLastError() == c.FPDF_ERR_PASSWORD:
        advice = "the password given is wrong" if password else "needs a password"
        raise UnreadablePdf(f"is encrypted and {advice}")
    if c.FPDF_GetLastError() == c.FPDF_ERR_SECURITY:
        raise UnreadablePdf("is encrypted by a method that is not supported, such as a certificate")
    raise UnreadablePdf("is damaged: its structure cannot be read")


def placed(matrix: Any, left: float, bottom: float, right: float, top: float) -> Box:
    """The box around a rectangle under a matrix."""
    a, b, c_, d, e, f = matrix.get()
    x, y = (a * left, a * right), (c_ * bottom, c_ * top)
    u, v = (b * left, b * right), (d * bottom, d * top)
    edges = (min(x) + min(y) + e, min(u) + min(v) + f, max(x) + max(y) + e, max(u) + max(v) + f)
    return Box._make(edges if sum(map(abs, edges)) <= FAR else map(bounded, edges))


def inverse(matrix: Any) -> Any:
    """None for a matrix that flattens all to a line."""
    a, b, c_, d, e, f = matrix.get()
    area = a * d - b * c_
    return Matrix(d, -b, -c_, a, c_ * f - d * e, b * e - a * f).scale(1 / area, 1 / area) if area else None


def bounded(points: float) -> float:
    """Producers write the largest float for "no limit", and broken matrices give worse."""
    return points if -FAR <= points <= FAR else FAR if points > 0 else -FAR


@dataclass(frozen=True)
class OpenPage:
    """A page loaded in PDFium, with the matrix from its own space to the display."""

    document: Handle
    page: Handle
    frame: Frame
    to_display: Any
    formless_widgets: "OpenPage | None" = None
    """A copy with only the widgets that are in no form, which PDFium leaves off the page itself."""

    def display_box(self, left: float, bottom: float, right: float, top: float) -> Box:
        return placed(self.to_display, left, bottom, right, top)


@contextmanager
def open_page(document: Handle, number: int, unit: float = 1.0, turn: int = 0) -> Iterator[OpenPage]:
    """`unit` is the page's UserUnit, which PDFium ignores. `turn` is added to its rotation meanwhile."""
    try:
        page = document[number - 1]
    except pypdfium2.PdfiumError:
        raise UnreadablePdf(f"is damaged: page {number} cannot be loaded") from None
    with closing(page), ExitStack() as undoing:
        if turn:
            undoing.callback(page.set_rotation, page.get_rotation())
            page.set_rotation((page.get_rotation() + turn) % 360)
        left, bottom, right, top = page.get_bbox()
        rotation = page.get_rotation()
        width, height = page.get_size()
        to_display = {
            0: Matrix(1, 0, 0, -1, -left, top),
            90: Matrix(0, 1, 1, 0, -bottom, -left),
            180: Matrix(-1, 0, 0, 1, right, -bottom),
            270: Matrix(0, -1, -1, 0, top, right),
        }[rotation].scale(unit, unit)
        crop = Box(*(round(edge, 2) for edge in (left, bottom, right, top)))
        frame = Frame(round(width * unit, 2), round(height * unit, 2), rotation, crop)
        yield OpenPage(document, page, frame, to_display)
