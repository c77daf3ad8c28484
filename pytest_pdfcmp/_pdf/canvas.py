"""Draws any part of a page, with any of its objects, for the close look."""

import io
import math
from contextlib import closing

import numpy as np
import pypdfium2
import pypdfium2.raw as c
from PIL import Image, UnidentifiedImageError

from pytest_pdfcmp._model.drawing import CONTENT, Layer, Pixels, only
from pytest_pdfcmp._model.geometry import Box, Zoom
from pytest_pdfcmp._model.marks import Mark, Paint
from pytest_pdfcmp._pdf.calls import read_bytes
from pytest_pdfcmp._pdf.document import Matrix, OpenPage, inverse
from pytest_pdfcmp._pdf.marks import set_paint
from pytest_pdfcmp._pdf.objects import PageObjects, matrix_of
from pytest_pdfcmp._pdf.outlines import glyph_boxes
from pytest_pdfcmp._pdf.pixels import paint, paint_through
from pytest_pdfcmp._pdf.text_problems import clipped_texts

# A larger picture is compared at this many pixels: A4 at 500 dpi.
MAX_PICTURE_PIXELS = 24_000_000
# The sum of the brightness table in the JPEG standard, which libjpeg scales and calls quality 50.
STANDARD_TABLE_SUM = 3688
# In pixels. PDFium rounds a picture's edges outward, and would resample one that reached over them.
INSET = 0.05


class PageCanvas:
    """A `Canvas` on PDFium."""

    def __init__(self, page: OpenPage, objects: PageObjects) -> None:
        self._page, self._objects = page, objects
        self._shown = CONTENT
        self._repainted: set[int] = set()
        self.zoom = Zoom()

    def draw(self, corner: tuple[float, float], size: tuple[int, int], scale: float, layer: Layer) -> Pixels:
        self.show(layer)
        pixels = np.empty((size[1], size[0], 4), np.uint8)
        pixels.view(np.uint32)[:] = np.array([*layer.ground, 255], np.uint8).view(np.uint32)
        factor, right, down = self.zoom
        to_pixels = Zoom(factor * scale, (right - corner[0]) * scale, (down - corner[1]) * scale)
        paint(self._page, pixels, to_pixels, annotations=layer.annotations)
        return pixels

    def show(self, layer: Layer) -> None:
        """Switch the page's objects on and off."""
        if layer.text != self._shown.text:
            for text in self._objects.texts:
                c.FPDFPageObj_SetIsActive(text.handle, layer.text)
        if layer.marks != self._shown.marks:
            graphics = self._objects.graphics
            before, after = (
                frozenset(range(len(graphics))) if marks is None else marks
                for marks in (self._shown.marks, layer.marks)
            )
            for number in before ^ after:
                c.FPDFPageObj_SetIsActive(graphics[number].handle, number in after)
        self._shown = layer

    def repaint(self, mark: Mark, paint: Paint) -> None:
        for number in set(mark.numbers) - self._repainted:
            self._repainted.add(number)
            set_paint(self._objects.graphics[number].handle, mark.paint, paint)

    def glyph_boxes(self) -> list[Box]:
        self.show(CONTENT)
        return [self.zoom.box(box) for box in glyph_boxes(self._page)]

    def clipped_texts(self) -> list[tuple[Box, Box]]:
        return [(self.zoom.box(ink), self.zoom.box(clip)) for ink, clip in clipped_texts(self._objects)[0]]

    def own_pixels(self, picture: Mark) -> Image.Image | None:
        drawn = self._objects.graphics[picture.number]
        columns, rows = _pixel_size(picture)
        # PDFium applies the picture's mask and colours only when it draws it, at the size of its matrix.
        matrix = matrix_of(drawn.handle)
        unscaled = c.FS_MATRIX(columns, 0, 0, rows, 0, 0)
        c.FPDFPageObj_SetMatrix(drawn.handle, unscaled)
        raw = c.FPDFImageObj_GetRenderedBitmap(self._page.document.raw, self._page.page.raw, drawn.handle)
        c.FPDFPageObj_SetMatrix(drawn.handle, matrix.to_raw())
        if not raw:
            return None
        with closing(pypdfium2.PdfBitmap.from_raw(raw)) as bitmap:
            image = bitmap.to_pil().convert("RGBA")
        # It draws without the page's resources, where an inline picture's colour space may be.
        if not image.getchannel("A").getbbox():
            return None
        return _as_displayed(image, matrix.multiply(drawn.nesting.to_display))

    def pixels_in_place(self, picture: Mark) -> Image.Image:
        drawn = self._objects.graphics[picture.number]
        columns, rows = _pixel_size(picture)
        matrix = matrix_of(drawn.handle).multiply(drawn.nesting.to_display)
        pixels = np.full((rows, columns, 4), 255, np.uint8)
        if to_square := inverse(matrix):
            to_pixels = Matrix(columns - 2 * INSET, 0, 0, 2 * INSET - rows, INSET, rows - INSET)
            self.show(only([picture]))
            paint_through(self._page, pixels, to_square.multiply(to_pixels))
        return _as_displayed(Image.fromarray(pixels[..., :3]), matrix)

    def jpeg_quality(self, picture: Mark) -> int | None:
        if not picture.bitmap or not picture.bitmap.is_lossy:
            return None
        data = read_bytes(c.FPDFImageObj_GetImageDataDecoded, self._objects.graphics[picture.number].handle)
        try:
            with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
                percent = 100 * sum(image.quantization[0]) / STANDARD_TABLE_SUM  # type: ignore[attr-defined]
        except (UnidentifiedImageError, KeyError, Image.DecompressionBombError):
            return None
        return round(100 - percent / 2 if percent <= 100 else 5000 / percent)


def _pixel_size(picture: Mark) -> tuple[int, int]:
    assert picture.bitmap
    columns, rows = picture.bitmap.columns, picture.bitmap.rows
    shrink = min(1.0, math.sqrt(MAX_PICTURE_PIXELS / max(1, columns * rows)))
    return max(1, round(columns * shrink)), max(1, round(rows * shrink))


def _as_displayed(image: Image.Image, matrix: pypdfium2.PdfMatrix) -> Image.Image:
    """Turned and flipped as the page shows it, to the nearest quarter turn."""
    rightward, downward = matrix.a, -matrix.d
    if abs(matrix.b) > abs(matrix.a):
        image = image.transpose(Image.Transpose.TRANSPOSE)
        rightward, downward = -matrix.c, matrix.b
    if rightward < 0:
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    return image.transpose(Image.Transpose.FLIP_TOP_BOTTOM) if downward < 0 else image
