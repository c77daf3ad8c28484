"""Renders a page: its graphics alone, the ink that its text adds, or a plain picture."""

import ctypes
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pypdfium2.raw as c
from numpy.typing import NDArray
from PIL import Image, ImageChops

from pytest_pdfcmp._model.geometry import Zoom
from pytest_pdfcmp._model.page_parts import PIXEL_OFFSET, Layers
from pytest_pdfcmp._pdf.calls import Handle
from pytest_pdfcmp._pdf.document import Matrix, OpenPage
from pytest_pdfcmp._pdf.objects import MAX_HAIRLINE_WIDTH, PageObjects, bounds

PIXELS_PER_POINT = 2.0
# An A1 sheet fits at full resolution. Larger pages halve it until they fit.
MAX_PIXELS = 16_500_000
MAX_SIDE_PIXELS = 30_000
# Bitmaps are padded to a whole number of the largest tiles.
PIXEL_BLOCK = 18
# In points: too little to see, but enough that a rectangle is no longer upright.
RECTANGLE_SHEAR = 0.002
MIN_HAIRLINE_OPACITY = 0.6


def render_layers(page: OpenPage, objects: PageObjects, as_format_1: bool) -> Layers:
    """What the tile grids are made from. It alters the page's objects, so draw nothing else after it."""
    scale = grid_scale(page)
    size = _padded_size(page, scale)
    _stop_pixel_snapping(objects.small_fills)
    _lighten_hairlines(objects)
    graphics = ink = None
    if objects.texts:
        ink = _render(page, scale, size, colour=False)
    with _without_text(objects):
        if ink and objects.graphics:
            ink = ImageChops.difference(ink, _render(page, scale, size, colour=False))
        elif ink:
            ink = ImageChops.invert(ink)
        if objects.graphics or c.FPDFPage_GetAnnotCount(page.page.raw):
            graphics = _render(page, scale, size, colour=True, as_format_1=as_format_1)
    return Layers(scale, size, graphics, ink)


def grid_scale(page: OpenPage) -> float:
    """In pixels to the point."""
    scale = PIXELS_PER_POINT
    while math.prod(size := _padded_size(page, scale)) > MAX_PIXELS or max(size) > MAX_SIDE_PIXELS:
        scale /= 2
    return scale


def render_picture(page: OpenPage, scale: float) -> Image.Image:
    """The page as people see it."""
    size = (max(1, round(page.frame.width * scale)), max(1, round(page.frame.height * scale)))
    return _render(page, scale, size, colour=True).convert("RGB")


def _padded_size(page: OpenPage, scale: float) -> tuple[int, int]:
    columns, rows = (max(1, math.ceil(side * scale / PIXEL_BLOCK)) for side in page.frame[:2])
    return columns * PIXEL_BLOCK, rows * PIXEL_BLOCK


def _stop_pixel_snapping(fills: Iterable[tuple[Handle, Any]]) -> None:
    # PDFium snaps upright rectangles to whole pixels, which turns a shift of 0.02 pt into one of 0.5 pt.
    # Shearing the whole page would stop that too, but would resample its images.
    for path, to_display in fills:
        _, bottom, _, top = bounds(path)
        height = (top - bottom) * math.hypot(to_display.a, to_display.b)
        if height > 10 * RECTANGLE_SHEAR:
            shear = RECTANGLE_SHEAR / height
            c.FPDFPageObj_Transform(path, 1, 0, shear, 1, -shear * bottom, 0)


def _lighten_hairlines(objects: PageObjects) -> None:
    # All would be drawn alike. Their true share of a pixel would tell them apart, but lose the faintest.
    color = [ctypes.c_uint() for _ in range(4)]
    for path, width in objects.hairlines:
        if c.FPDFPageObj_GetStrokeColor(path, *color):
            *rgb, alpha = (channel.value for channel in color)
            share = max(MIN_HAIRLINE_OPACITY, math.sqrt(width / MAX_HAIRLINE_WIDTH))
            c.FPDFPageObj_SetStrokeColor(path, *rgb, round(alpha * share))


@contextmanager
def _without_text(objects: PageObjects) -> Iterator[None]:
    for text in objects.texts:
        c.FPDFPageObj_SetIsActive(text.handle, False)
    yield
    for text in objects.texts:
        c.FPDFPageObj_SetIsActive(text.handle, True)


def _render(
    page: OpenPage, scale: float, size: tuple[int, int], *, colour: bool, as_format_1: bool = False
) -> Image.Image:
    """Annotations and form fields are drawn only in colour."""
    width, height = size
    pixels = np.full((height, width, 4) if colour else (height, width), 255, np.uint8)
    paint(page, pixels, Zoom(scale, PIXEL_OFFSET, PIXEL_OFFSET), annotations=colour, as_format_1=as_format_1)
    mode = "RGBX" if colour else "L"
    return Image.frombuffer(mode, size, pixels, "raw", mode, 0, 1)


def paint(
    page: OpenPage,
    pixels: NDArray[np.uint8],
    to_pixels: Zoom,
    *,
    annotations: bool,
    as_format_1: bool = False,
    printing: bool = False,
) -> None:
    """Draw a page over opaque RGBA pixels, or grey ones."""
    height, width = pixels.shape[:2]
    kind, flags = c.FPDFBitmap_Gray, 0
    if pixels.ndim == 3:
        # On macOS, PDFium hands the text of a BGRx bitmap to CoreGraphics, which draws it heavier.
        kind, flags = c.FPDFBitmap_BGRx if as_format_1 else c.FPDFBitmap_BGRA, c.FPDF_REVERSE_BYTE_ORDER
    flags |= c.FPDF_ANNOT if annotations else 0
    flags |= c.FPDF_PRINTING if printing else 0
    bitmap = c.FPDFBitmap_CreateEx(width, height, kind, pixels.ctypes.data, pixels.strides[0])
    factor = to_pixels.factor * math.hypot(page.to_display.a, page.to_display.b)
    # A matrix keeps the scale exact, where whole pixel counts would stretch pages of odd sizes.
    matrix = c.FS_MATRIX(factor, 0, 0, factor, to_pixels.right, to_pixels.down)
    c.FPDF_RenderPageBitmapWithMatrix(bitmap, page.page.raw, matrix, c.FS_RECTF(0, 0, width, height), flags)
    if annotations and page.document.formenv:
        origin = round(to_pixels.right), round(to_pixels.down)
        extent = (round(side * to_pixels.factor) for side in page.frame[:2])
        c.FPDF_FFLDraw(page.document.formenv, bitmap, page.page.raw, *origin, *extent, 0, flags)
    c.FPDFBitmap_Destroy(bitmap)
    if annotations and page.formless_widgets:
        paint(page.formless_widgets, pixels, to_pixels, annotations=True)


def paint_through(page: OpenPage, pixels: NDArray[np.uint8], display_to_pixels: Any) -> None:
    """Draw a page without its annotations over opaque RGBA pixels, under any matrix."""
    height, width = pixels.shape[:2]
    bitmap = c.FPDFBitmap_CreateEx(width, height, c.FPDFBitmap_BGRA, pixels.ctypes.data, pixels.strides[0])
    unit = math.hypot(page.to_display.a, page.to_display.b)
    matrix = Matrix().scale(unit, unit).multiply(display_to_pixels).to_raw()
    clip = c.FS_RECTF(0, 0, width, height)
    c.FPDF_RenderPageBitmapWithMatrix(bitmap, page.page.raw, matrix, clip, c.FPDF_REVERSE_BYTE_ORDER)
    c.FPDFBitmap_Destroy(bitmap)


def mend_quirks(objects: PageObjects) -> None:
    """Alter a page's objects, so that PDFium draws them as other viewers do."""
    _reveal_hatches(objects)
    # Snapped rectangles overlap their neighbours by a pixel, which is a seam where they are translucent.
    _stop_pixel_snapping(fill for fill in objects.small_fills if c.FPDFPageObj_HasTransparency(fill[0]))


def _reveal_hatches(objects: PageObjects) -> None:
    """PDFium carries a path's stroke alpha into its fill pattern, where other viewers draw the pattern.

    matplotlib's hatched bars have a stroke alpha of 0 by default.
    """
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    filled, stroked = ctypes.c_int(), ctypes.c_int()
    for path in objects.graphics:
        has_colour = c.FPDFPageObj_GetStrokeColor(path.handle, red, green, blue, alpha)
        if has_colour and not alpha.value and c.FPDFPath_GetDrawMode(path.handle, filled, stroked):
            c.FPDFPath_SetDrawMode(path.handle, filled.value, False)
            c.FPDFPageObj_SetStrokeColor(path.handle, red.value, green.value, blue.value, 255)
