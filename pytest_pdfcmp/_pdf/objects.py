"""Walks a page's objects, those inside form objects too."""

import math
from collections.abc import Iterator, Sequence
from ctypes import addressof, c_float, c_int
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

import pypdfium2.raw as c

from pytest_pdfcmp._model.geometry import Box, Point
from pytest_pdfcmp._model.page_parts import Font
from pytest_pdfcmp._pdf import calls
from pytest_pdfcmp._pdf.calls import Handle, read_utf8
from pytest_pdfcmp._pdf.document import Matrix, OpenPage, inverse, placed
from pytest_pdfcmp._pdf.styles import font_name, is_embedded

# Table borders are at most this thick, in points, and longer than this.
MAX_RULE_THICKNESS = 3
# A path with more segments is a drawing, not a table's grid.
MAX_GRID_SEGMENTS = 2000
# In points. A smaller path has no room for a cell, and a chart may have thousands of them.
MIN_GRID_SIDE = 8
# A rectangle, allowing for repeated corners.
MAX_RECTANGLE_SEGMENTS = 8
# In points: one pixel, which is the thinnest that PDFium draws a stroke.
MAX_HAIRLINE_WIDTH = 0.5
GENERIC_FONTS = {"Chrome Sans", "Chrome Serif", "Chrome Multiple Master"}

_EDGES = (c_float * 4)()
_EDGE_ADDRESSES = [addressof(_EDGES) + 4 * edge for edge in range(4)]


class Nesting(NamedTuple):
    """The page or form object that an object lies in."""

    to_display: Any
    forms: tuple[tuple[Handle, Any], ...] = ()
    """The form objects around it, each with the matrix of what it lies in."""


class PageObject(NamedTuple):
    handle: Handle
    kind: int
    edges: tuple[float, float, float, float]
    nesting: Nesting

    @property
    def box(self) -> Box:
        return placed(self.nesting.to_display, *self.edges)


@dataclass
class PageObjects:
    texts: list[PageObject] = field(default_factory=list)
    graphics: list[PageObject] = field(default_factory=list)
    """Paths, pictures and shadings, in the order of painting."""
    texts_before: list[int] = field(default_factory=list)
    """For each of those, how many texts are painted before it."""
    blank_texts: list[Handle] = field(default_factory=list)
    """Single glyphs with no outline: spaces, and characters of a font that is not at hand."""
    small_fills: list[tuple[Handle, Any]] = field(default_factory=list)
    """Paths that may be filled rectangles, each with the matrix from its bounds to the display."""
    hairlines: list[tuple[Handle, float]] = field(default_factory=list)
    """Stroked paths thinner than a pixel, each with its width in points."""
    rules: list[Box] = field(default_factory=list)
    shapes: list[Box] = field(default_factory=list)
    fonts: tuple[Font, ...] = ()
    font_handles: tuple[Handle, ...] = ()
    uses_generic_font: bool = False


def read_objects(page: OpenPage) -> PageObjects:
    """All that a page draws, and the rules and shapes that its text is read around."""
    found = PageObjects()
    raw = page.page.raw
    children = (c.FPDFPage_GetObject(raw, index) for index in range(c.FPDFPage_CountObjects(raw)))
    _collect(children, Nesting(page.to_display), found)
    handles = (c.FPDFTextObj_GetFont(text.handle) for text in found.texts if text.edges[0] < text.edges[2])
    fonts = {bytes(font): font for font in handles if font}.values()
    found.font_handles = tuple(fonts)
    found.fonts = tuple(sorted({Font(font_name(font), is_embedded(font)) for font in fonts}))
    families = (read_utf8(c.FPDFFont_GetFamilyName, font) for font in fonts)
    found.uses_generic_font = any(family.removesuffix(" MM") in GENERIC_FONTS for family in families)
    return found


def texts_near(objects: PageObjects, box: Box) -> Iterator[int]:
    """The indexes of those that may overlap a box. The box is transformed, and not each of them."""
    areas: dict[int, Box] = {}
    for index, (_, _, (left, bottom, right, top), nesting) in enumerate(objects.texts):
        if id(nesting) not in areas:
            undone = inverse(nesting.to_display)
            areas[id(nesting)] = placed(undone, *box) if undone else Box(0, 0, 0, 0)
        area = areas[id(nesting)]
        if bottom < area.bottom and area.top < top and left < area.right and area.left < right:
            yield index


def bounds_by_form(objects: Sequence[PageObject]) -> Iterator[Box]:
    """Boxes that cover the objects between them. A browser's page has one object for each glyph."""
    for _, group in groupby(objects, lambda drawn: id(drawn.nesting)):
        members = list(group)
        lefts, bottoms, rights, tops = zip(*(drawn.edges for drawn in members), strict=True)
        yield placed(members[0].nesting.to_display, min(lefts), min(bottoms), max(rights), max(tops))


def bounds(handle: Handle) -> tuple[float, float, float, float]:
    if not calls.object_bounds(handle, *_EDGE_ADDRESSES):
        return 0, 0, 0, 0
    left, bottom, right, top = _EDGES[:]
    return left, bottom, right, top


def matrix_of(handle: Handle) -> Any:
    matrix = c.FS_MATRIX()
    c.FPDFPageObj_GetMatrix(handle, matrix)
    return Matrix.from_raw(matrix)


def _collect(handles: Iterator[Handle], nesting: Nesting, found: PageObjects) -> None:
    for handle in handles:
        kind = c.FPDFPageObj_GetType(handle)
        if kind == c.FPDF_PAGEOBJ_FORM:
            count = c.FPDFFormObj_CountObjects(handle)
            children = (c.FPDFFormObj_GetObject(handle, index) for index in range(count))
            forms = (*nesting.forms, (handle, nesting.to_display))
            _collect(children, Nesting(matrix_of(handle).multiply(nesting.to_display), forms), found)
            continue
        drawn = PageObject(handle, kind, bounds(handle), nesting)
        if kind == c.FPDF_PAGEOBJ_TEXT:
            found.texts.append(drawn)
            if drawn.edges[2] - drawn.edges[0] < 0.01:
                found.blank_texts.append(handle)
            continue
        found.graphics.append(drawn)
        found.texts_before.append(len(found.texts))
        if kind == c.FPDF_PAGEOBJ_PATH:
            _collect_path(handle, drawn.box, nesting.to_display, found)
        else:
            found.shapes.append(drawn.box)


def is_rule(box: Box) -> bool:
    """Whether a box is thin and long."""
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
    to_page = matrix_of(path).multiply(to_display) if stroked.value or not is_simple else to_display
    if stroked.value and (width := stroke_width(path, to_page)) < MAX_HAIRLINE_WIDTH:
        found.hairlines.append((path, width))
    if is_rule(box):
        found.rules.append(box)
        return
    found.shapes.append(box)
    is_a_dot = max(box.width, box.height) < MIN_GRID_SIDE
    if segments > MAX_GRID_SEGMENTS or is_a_dot or (is_simple and not stroked.value):
        return
    for points in straight_runs(path, segments, to_page):
        parts = [points[i : i + 2] for i in range(len(points) - 1)] if stroked.value else [points]
        found.rules += filter(is_rule, map(Box.around, parts))


def stroke_width(path: Handle, matrix: Any) -> float:
    """In points, under the matrix from the path to the display."""
    width = c_float()
    c.FPDFPageObj_GetStrokeWidth(path, width)
    return abs(width.value) * math.sqrt(abs(matrix.a * matrix.d - matrix.b * matrix.c))


def straight_runs(path: Handle, segments: int, to_display: Any) -> Iterator[list[Point]]:
    """The points of each stretch of a path that has no curve or gap."""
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
