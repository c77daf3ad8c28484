"""Renders a page: its graphics alone, the ink that its text adds, or a plain picture."""

import ctypes
import math
from collections.abc import Iterator
from contextlib import contextmanager

import pypdfium2.raw as c
from PIL import Image, ImageChops

from pytest_pdfcmp._model.content import PIXEL_OFFSET, Layers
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


def render_layers(page: OpenPage, objects: PageObjects) -> Layers:
    scale = PIXELS_PER_POINT
    while math.prod(size := _padded_size(page, scale)) > MAX_PIXELS or max(size) > MAX_SIDE_PIXELS:
        scale /= 2
    _stop_pixel_snapping(objects)
    _lighten_hairlines(objects)
    graphics = ink = None
    if objects.texts:
        ink = _render(page, scale, size, colour=False)
    with _without_text(objects):
        if ink and objects.has_graphics:
            ink = ImageChops.difference(ink, _render(page, scale, size, colour=False))
        elif ink:
            ink = ImageChops.invert(ink)
        if objects.has_graphics or c.FPDFPage_GetAnnotCount(page.page.raw):
            graphics = _render(page, scale, size, colour=True)
    return Layers(scale, size, graphics, ink)


def render_picture(page: OpenPage, scale: float) -> Image.Image:
    size = (max(1, round(page.frame.width * scale)), max(1, round(page.frame.height * scale)))
    return _render(page, scale, size, colour=True).convert("RGB")


def _padded_size(page: OpenPage, scale: float) -> tuple[int, int]:
    columns, rows = (max(1, math.ceil(side * scale / PIXEL_BLOCK)) for side in page.frame[:2])
    return columns * PIXEL_BLOCK, rows * PIXEL_BLOCK


def _stop_pixel_snapping(objects: PageObjects) -> None:
    # PDFium snaps upright rectangles to whole pixels, which turns a shift of 0.02 pt into one of 0.5 pt.
    # Shearing the whole page would stop that too, but would resample its images.
    for path, to_display in objects.small_fills:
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
        c.FPDFPageObj_SetIsActive(text, False)
    yield
    for text in objects.texts:
        c.FPDFPageObj_SetIsActive(text, True)


def _render(page: OpenPage, scale: float, size: tuple[int, int], *, colour: bool) -> Image.Image:
    """Annotations and form fields are drawn only in colour."""
    width, height = size
    kind, mode, stride = (c.FPDFBitmap_BGRx, "RGBX", 4 * width) if colour else (c.FPDFBitmap_Gray, "L", width)
    pixels = bytearray(b"\xff") * (stride * height)
    buffer = (ctypes.c_ubyte * len(pixels)).from_buffer(pixels)
    bitmap = c.FPDFBitmap_CreateEx(width, height, kind, buffer, stride)
    flags = c.FPDF_ANNOT | c.FPDF_REVERSE_BYTE_ORDER if colour else 0
    zoom = scale * math.hypot(page.to_display.a, page.to_display.b)
    # A matrix keeps the scale exact, where whole pixel counts would stretch pages of odd sizes.
    matrix = Matrix(zoom, 0, 0, zoom, PIXEL_OFFSET, PIXEL_OFFSET)
    clip = c.FS_RECTF(0, 0, width, height)
    raw = page.page.raw
    c.FPDF_RenderPageBitmapWithMatrix(bitmap, raw, matrix.to_raw(), clip, flags)
    if colour and page.document.formenv:
        extent = (round(side * scale) for side in page.frame[:2])
        c.FPDF_FFLDraw(page.document.formenv, bitmap, raw, 0, 0, *extent, 0, flags)
    c.FPDFBitmap_Destroy(bitmap)
    return Image.frombuffer(mode, size, pixels, "raw", mode, stride, 1)
