"""Reads a page's paths, pictures and shadings as marks."""

import math
import zlib
from collections.abc import Iterator
from ctypes import c_float, c_int, c_uint
from itertools import chain, pairwise
from typing import Any

import pypdfium2.raw as c

from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Bitmap, Colour, Mark, Paint
from pytest_pdfcmp._pdf.calls import Handle, read_bytes, read_utf8
from pytest_pdfcmp._pdf.clips import Clips
from pytest_pdfcmp._pdf.objects import (
    MAX_GRID_SEGMENTS,
    MAX_RECTANGLE_SEGMENTS,
    PageObject,
    PageObjects,
    is_rule,
    matrix_of,
    straight_runs,
    stroke_width,
)

LOSSY_FILTERS = {"DCTDecode", "DCT", "JPXDecode"}
# In points. A line that rises by less is level.
MAX_RISE = 0.01


def read_marks(objects: PageObjects) -> list[Mark]:
    """In the order of painting."""
    clips = Clips()
    marks: list[Mark] = []
    for number, drawn in enumerate(objects.graphics):
        clip = clips.around(drawn)
        if drawn.kind == c.FPDF_PAGEOBJ_PATH:
            marks += _path_marks(number, drawn, clip)
        elif drawn.kind == c.FPDF_PAGEOBJ_IMAGE:
            marks.append(_picture(number, drawn, clip))
        else:
            marks.append(Mark(number, drawn.box.within(clip), Paint(Subject.SHAPE)))
    return marks


def _picture(number: int, drawn: PageObject, clip: Box) -> Mark:
    image = drawn.handle
    count = c.FPDFImageObj_GetImageFilterCount(image)
    is_lossy = any(read_utf8(c.FPDFImageObj_GetImageFilter, image, i) in LOSSY_FILTERS for i in range(count))
    columns, rows = c_uint(), c_uint()
    c.FPDFImageObj_GetImagePixelSize(image, columns, rows)
    checksum = zlib.crc32(read_bytes(c.FPDFImageObj_GetImageDataRaw, image))
    matrix = matrix_of(image).multiply(drawn.nesting.to_display)
    area = abs(matrix.a * matrix.d - matrix.b * matrix.c)
    dpi = 72 * math.sqrt(columns.value * rows.value / area) if area > 0 else 0
    bitmap = Bitmap(columns.value, rows.value, is_lossy, checksum)
    return Mark(number, drawn.box.within(clip), Paint(Subject.PICTURE), bitmap=bitmap, dpi=dpi)


def _path_marks(number: int, drawn: PageObject, clip: Box) -> Iterator[Mark]:
    path = drawn.handle
    is_filled, is_stroked = c_int(), c_int()
    c.FPDFPath_GetDrawMode(path, is_filled, is_stroked)
    segments = c.FPDFPath_CountSegments(path)
    fill = colour_of(c.FPDFPageObj_GetFillColor, path) if is_filled.value else None
    box = drawn.box.within(clip)
    if not is_stroked.value:
        if is_rule(box) and segments <= 2 * MAX_RECTANGLE_SEGMENTS:
            paint = Paint(Subject.RULE, stroke=fill, width=round(min(box.width, box.height), 2))
        else:
            paint = Paint(Subject.FILL if segments <= MAX_RECTANGLE_SEGMENTS else Subject.SHAPE, fill)
        yield Mark(number, box, paint, segments)
        return

    matrix = matrix_of(path).multiply(drawn.nesting.to_display)
    width = round(stroke_width(path, matrix), 2)
    paint = Paint(
        Subject.SHAPE, fill, colour_of(c.FPDFPageObj_GetStrokeColor, path), width, _dash(path, matrix)
    )
    lines = [] if fill else _level_lines(path, segments, matrix, width)
    for line in lines:
        yield Mark(number, line.within(clip), paint._replace(subject=Subject.RULE), 2)
    if not lines:
        yield Mark(number, box, paint, segments)


def _level_lines(path: Handle, segments: int, matrix: Any, width: float) -> list[Box]:
    """The rules of a path that has nothing else, such as a table's grid."""
    if segments > MAX_GRID_SEGMENTS:
        return []
    runs = list(straight_runs(path, segments, matrix))
    if 2 * len(runs) != segments:
        return []
    lines = []
    for line in map(Box.around, chain.from_iterable(map(pairwise, runs))):
        left, top, right, bottom = line
        if line.height <= MAX_RISE:
            lines.append(Box(left, top - width / 2, right, bottom + width / 2))
        elif line.width <= MAX_RISE:
            lines.append(Box(left - width / 2, top, right + width / 2, bottom))
        else:
            return []
    return lines


def colour_of(read: Any, path: Handle) -> Colour:
    """Opaque black if PDFium gives none."""
    red, green, blue, alpha = c_uint(), c_uint(), c_uint(), c_uint(255)
    read(path, red, green, blue, alpha)
    return red.value, green.value, blue.value, alpha.value


def _dash(path: Handle, matrix: Any) -> tuple[float, ...]:
    count = c.FPDFPageObj_GetDashCount(path)
    if count <= 0:
        return ()
    lengths = (c_float * count)()
    c.FPDFPageObj_GetDashArray(path, lengths, count)
    scale = math.sqrt(abs(matrix.a * matrix.d - matrix.b * matrix.c))
    return tuple(round(length * scale, 1) for length in lengths)


def set_paint(path: Handle, old: Paint, new: Paint) -> None:
    """Give a path other colours, and a width and dashes in proportion to those that it has."""
    if old.subject == Subject.RULE and new.stroke:  # It may be drawn as a thin box.
        c.FPDFPageObj_SetFillColor(path, *new.stroke)
    if new.fill and new.fill != old.fill:
        c.FPDFPageObj_SetFillColor(path, *new.fill)
    if new.stroke and new.stroke != old.stroke:
        c.FPDFPageObj_SetStrokeColor(path, *new.stroke)
    width = c_float()
    if old.width and c.FPDFPageObj_GetStrokeWidth(path, width):
        units = width.value / old.width
        c.FPDFPageObj_SetStrokeWidth(path, units * new.width)
        if old.dash != new.dash:
            lengths = (c_float * len(new.dash))(*(units * length for length in new.dash))
            c.FPDFPageObj_SetDashArray(path, lengths, len(new.dash), 0)
