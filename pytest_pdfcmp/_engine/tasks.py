"""What runs inside a worker."""

import hashlib
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pytest_pdfcmp._compare.page import compare_pages
from pytest_pdfcmp._model.content import Item, PageContent
from pytest_pdfcmp._model.options import DATA_CHECKS, Options
from pytest_pdfcmp._model.page import Page
from pytest_pdfcmp._pdf import data, document
from pytest_pdfcmp._pdf.calls import Handle
from pytest_pdfcmp._pdf.fingerprints import survey_pages
from pytest_pdfcmp._pdf.glyphs import read_glyphs
from pytest_pdfcmp._pdf.objects import read_objects
from pytest_pdfcmp._pdf.pixels import render_layers, render_picture
from pytest_pdfcmp._signature.encoding import StoredPage, decode_page, encode_page
from pytest_pdfcmp._signature.masks import masked_item
from pytest_pdfcmp._signature.signing import sign_page

# PDFium keeps all that it has parsed, so a long document is opened afresh after this many pages.
PAGES_PER_OPENING = 64
# A report's pictures, in pixels: A4 at about 115 dpi.
PICTURE_PIXELS, MAX_PICTURE_SCALE = 1_300_000, 3.0


@dataclass(frozen=True)
class Survey:
    """What can be known of a document without reading its pages."""

    page_count: int
    numbers: Sequence[int]
    units: Mapping[int, float]
    fingerprints: Mapping[int, str]
    items: Sequence[Item]


class PageRequest(NamedTuple):
    path: Path
    options: Options
    number: int
    page_count: int
    unit: float
    fingerprint: str


class _OpenDocument:
    """The one document that a worker keeps open between its tasks."""

    def __init__(self) -> None:
        self.path: Path | None = None
        self.handle: Handle = None
        self.uses = 0

    def get(self, path: Path, password: str | None) -> Handle:
        if path != self.path or self.uses >= PAGES_PER_OPENING:
            self.close()
            document.restart_pdfium()
            self.handle, self.path = document.open_document(path, password), path
        self.uses += 1
        return self.handle

    def close(self) -> None:
        if self.path:
            self.handle.close()
        self.path, self.handle, self.uses = None, None, 0


_OPEN = _OpenDocument()


def release() -> None:
    _OPEN.close()


def survey(path: Path, options: Options) -> Survey:
    handle = _OPEN.get(path, options.password)
    count = len(handle)
    numbers = options.kept_pages(count)
    wanted = numbers if document.needed_no_repair(handle) else ()
    units, graphs = survey_pages(path, options.password, count, wanted)
    recorded = options.recorded().get("ignore_text"), sorted(options.checks.intersection(DATA_CHECKS))
    fingerprints = {}
    for number, graph in graphs.items():
        shaping = ascii(
            (recorded, sorted(tuple(map(float, box)) for box in options.masked_boxes(number, count)))
        )
        fingerprints[number] = hashlib.sha256(graph + shaping.encode()).hexdigest()[:32]
    readers = {
        "bookmarks": data.read_bookmarks,
        "attachments": data.read_attachments,
        "metadata": data.read_metadata,
    }
    items = [
        masked_item(item, options)
        for check, read in readers.items()
        if check in options.checks
        for item in read(handle)
    ]
    return Survey(count, numbers, units, fingerprints, items)


def read_page(request: PageRequest, expected: StoredPage | None = None) -> StoredPage | float:
    """The page's entry, or only its score when it matches the expected one."""
    page = _signature(request)
    if expected:
        verdict = compare_pages(decode_page(expected), page, expected.number, request.number, request.options)
        if not verdict.changes:
            return verdict.score
    return encode_page(page, request.number, request.fingerprint)


def _signature(request: PageRequest) -> Page:
    options = request.options
    with document.open_page(_OPEN.get(request.path, options.password), request.number, request.unit) as page:
        objects = read_objects(page)
        glyphs = read_glyphs(page, objects)
        content = PageContent(page.frame.width, page.frame.height, glyphs, objects.rules, objects.shapes)
        items = data.read_page_items(page)
        layers = render_layers(page, objects)
    if objects.uses_generic_font:
        _OPEN.close()  # The next page must not depend on which ones this worker read before it.
    regions = options.masked_boxes(request.number, request.page_count)
    return sign_page(page.frame, content, items, objects.pictures, layers, options, regions)


def draw_page(request: PageRequest) -> bytes:
    """A picture of the page, as WebP."""
    handle = _OPEN.get(request.path, request.options.password)
    with document.open_page(handle, request.number, request.unit) as page:
        width, height = max(page.frame.width, 1), max(page.frame.height, 1)
        # WebP stops at 16,383 pixels a side.
        scale = min(
            (PICTURE_PIXELS / (width * height)) ** 0.5, MAX_PICTURE_SCALE, 16_000 / max(width, height)
        )
        picture = render_picture(page, scale)
        is_photo = any(found.lossy for found in read_objects(page).pictures)
    output = io.BytesIO()
    picture.save(output, "WEBP", lossless=not is_photo, quality=85 if is_photo else 10, method=1)
    return output.getvalue()
