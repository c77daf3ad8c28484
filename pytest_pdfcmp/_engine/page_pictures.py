"""Draws a page for the report. It runs in a worker."""

import io
import math

from PIL import Image

from pytest_pdfcmp._engine.page_reading import PageReading
from pytest_pdfcmp._pdf.pixels import render_picture

# A report's pictures have 144 dpi, at which 6 pt text reads. A label gets more, and a poster less.
PICTURE_SCALE, SMALL_PAGE_PIXELS, MAX_PICTURE_PIXELS = 2.0, 1_000_000, 17_000_000
MAX_SMALL_PAGE_SCALE = 5.0
WEBP_MAX_SIDE = 16_000


def page_picture(reading: PageReading) -> bytes:
    """As WebP, or as PNG if it is all grey: that takes a fifth of the time, and a third more bytes."""
    width, height = (max(side, 1) for side in reading.opened.frame[:2])
    scale = max(PICTURE_SCALE, min(MAX_SMALL_PAGE_SCALE, math.sqrt(SMALL_PAGE_PIXELS / (width * height))))
    scale = min(scale, math.sqrt(MAX_PICTURE_PIXELS / (width * height)), WEBP_MAX_SIDE / max(width, height))
    picture, output = render_picture(reading.opened, scale), io.BytesIO()
    photos = sum(mark.box.area for mark in reading.marks if mark.bitmap and mark.bitmap.is_lossy)
    if photos > width * height / 10:
        picture.save(output, "WEBP", quality=85, method=0)
    elif grey := _as_grey(picture):
        grey.convert("P").save(output, "PNG", compress_level=1)  # With a palette, Pillow tries no filters.
    else:
        picture.save(output, "WEBP", lossless=True, quality=0, method=1)
    return output.getvalue()


def _as_grey(picture: Image.Image) -> Image.Image | None:
    red, green, blue = picture.split()
    return red if red.tobytes() == green.tobytes() == blue.tobytes() else None
