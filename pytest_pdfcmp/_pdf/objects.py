"""Walks a page's objects, those inside form objects too."""

import math
import zlib
from collections.abc import Iterator
from ctypes import addressof, c_float, c_int
from dataclasses import dataclass, field
from typing import Any

import pypdfium2.raw as c

from pytest_pdfcmp._model.content import Picture
from pytest_pdfcmp._model.geometry import Box, Point
from pytest_pdfcmp._pdf.calls import Handle, read_bytes, read_utf8
from pytest_pdfcmp._pdf.document import Matrix, OpenPage, placed

# Table borders are at most this thick, in points, and longer than this.
MAX_RULE_THICKNESS = 3
# A path with more segments is a drawing, not a table's grid.
MAX_GRID_SEGMENTS = 2000
# A rectangle, allowing for repeated corners.
MAX_RECTANGLE_SEGMENTS = 8
# In points: one pixel, which is the thinnest that PDFium draws a stroke.
MAX_HAIRLINE_WIDTH = 0.5
GENERIC_FONTS = {"Chrome Sans", "Chrome Serif", "Chrome Multiple Master"}
LOSSY_FILTERS = {"DCTDecode", "DCT", "JPXDecode"}


@dataclass
class PageObjects:
    texts: list[Handle] = field(default_factory=list)
    blank_texts: list[Handle] = field(default_factory=list)
    """Lone glyphs with no outline: spaces, and characters of a font that is not at hand."""
    small_fills: list[tuple[Handle, Any]] = field(default_factory=list)
    """Paths that may be filled rectangles, each with the matrix from its bounds to the display."""
    hairlines: list[tuple[Handle, float]] = field(default_factory=list)
    """Stroked paths thinner than a pixel, each with its width in points."""
    rules: list[Box] = field(default_factory=list)
    shapes: list[Box] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    has_graphics: bool = False
    uses_generic_font: bool = False
    """PDFium bends one shared font to stand in for any that is missing, and it stays bent."""


def read_objects(page: OpenPage) -> PageObjects:
    found = PageObjects()
    raw = page.page.raw
    children = (c.FPDFPage_GetObject(raw, index) for index in range(c.FPDFPage_CountObjects(raw)))
    _collect(children, page.to_display, raw, found)
    fonts = {addressof(font.contents): font for font in map(c.FPDFTextObj_GetFont, found.texts) if font}
    families = (read_utf8(c.FPDFFont_GetFamilyName, font) for font in fonts.values())
    found.uses_generic_font = any(family in GENERIC_FONTS for family in families)
    return found


def bounds(handle: Handle) -> tuple[float, float, float, float]:
    left, bottom, right, top = c_float(), c_float(), c_float(), c_float()
    c.FPDFPageObj_GetBounds(handle, left, bottom, right, top)
    return left.value, bottom.value, right.value, top.value


def _matrix(handle: Handle) -> Any:
    matrix = c.FS_MATRIX()
    c.FPDFPageObj_GetMatrix(handle, matrix)
    return Matrix.from_raw(matrix)


def _collect(handles: Iterator[Handle], to_display: Any, page: Handle, found: PageObjects) -> None:
    for handle in handles:
        kind = c.FPDFPageObj_GetType(handle)
        edges = bounds(handle)
        if kind == c.FPDF_PAGEOBJ_TEXT:
            found.texts.append(handle)
            if edges[2] - edges[0] < 0.01:
                found.blank_texts.append(handle)
        elif kind == c.FPDF_PAGEOBJ_FORM:
            count = c.FPDFFormObj_CountObjects(handle)
            children = (c.FPDFFormObj_GetObject(handle, index) for index in range(count))
            _collect(children, _matrix(handle).multiply(to_display), page, found)
        else:
            found.has_graphics = True
            box = placed(to_display, *edges)
            if kind == c.FPDF_PAGEOBJ_PATH:
                _collect_path(handle, box, to_display, found)
            else:
                found.shapes.append(box)
            if kind == c.FPDF_PAGEOBJ_IMAGE:
                found.pictures.append(_picture(handle, box, page))


def _picture(image: Handle, box: Box, page: Handle) -> Picture:
    count = c.FPDFImageObj_GetImageFilterCount(image)
    lossy = any(read_utf8(c.FPDFImageObj_GetImageFilter, image, i) in LOSSY_FILTERS for i in range(count))
    metadata = c.FPDF_IMAGEOBJ_METADATA()
    # Given the page, PDFium starts to decode the image for its depth, which is slow for a JPEG.
    c.FPDFImageObj_GetImageMetadata(image, None if lossy else page, metadata)
    grain = math.sqrt(box.width * box.height / max(1, metadata.width * metadata.height))
    checksum = zlib.crc32(read_bytes(c.FPDFImageObj_GetImageDataRaw, image))
    return Picture(box, lossy, checksum, round(grain, 2), is_bilevel=metadata.bits_per_pixel == 1)


def _is_rule(box: Box) -> bool:
    return min(box.width, box.height) <= MAX_RULE_THICKNESS and max(box.width, box.height) > max(
        MAX_RULE_THICKNESS, 2 * min(box.width, box.height)
    )


def _collect_path(path: Handle, box: Box, to_display: Any, found: PageObjects) -> None:
    filled, stroked = c_int(), c_int()
    c.FPDFPath_GetDrawMode(path, filled, stroked)
    segments = c.FPDFPath_CountSegments(path)
    is_simple = segments <= MAX_RECTANGLE_SEGMENTS
    if filled.value and is_simple:
        found.small_fills.append((path, to_display))
    to_page = _matrix(path).multiply(to_display) if stroked.value or not is_simple else to_display
    if stroked.value and (width := _stroke_width(path, to_page)) < MAX_HAIRLINE_WIDTH:
        found.hairlines.append((path, width))
    if _is_rule(box):
        found.rules.append(box)
        return
    found.shapes.append(box)
    if segments > MAX_GRID_SEGMENTS or (is_simple and not stroked.value):
        return
    for points in _straight_runs(path, segments, to_page):
        parts = [points[i : i + 2] for i in range(len(points) - 1)] if stroked.value else [points]
        found.rules += filter(_is_rule, map(Box.around, parts))


def _stroke_width(path: Handle, matrix: Any) -> float:
    width = c_float()
    c.FPDFPageObj_GetStrokeWidth(path, width)
    return abs(width.value) * math.sqrt(abs(matrix.a * matrix.d - matrix.b * matrix.c))


def _straight_runs(path: Handle, segments: int, to_display: Any) -> Iterator[list[Point]]:
    x, y = c_float(), c_float()
    run: list[Point] = []
    for index in range(segments):
        segment = c.FPDFPath_GetPathSegment(path, index)
        c.FPDFPathSegment_GetPoint(segment, x, y)
        if c.FPDFPathSegment_GetType(segment) != c.FPDF_SEGMENT_LINETO:
            if len(run) > 1:
                yield run
            run = []
        run.append(to_display.on_point(x.value, y.value))
    if len(run) > 1:
        yield run
