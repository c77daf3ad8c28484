"""Shrinks a page's pixels to tiles, and measures the ink of each word."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from pytest_pdfcmp._model.geometry import Box, Point, Zoom
from pytest_pdfcmp._model.page import Grid, Span
from pytest_pdfcmp._model.page_parts import Layers

# In pixels: 4.5 pt and 9 pt at full resolution.
GRAPHICS_TILE, INK_TILE = 9, 18
# Ink is stored in steps of this many grey levels, which halves its size.
INK_STEP = 2
# In em. Accents and swashes reach this far out of a word's box.
MASK_MARGIN = 0.2

Levels = NDArray[np.float32]
Outline = Sequence[Point]


def erase(layers: Layers, regions: Sequence[Box], text: Sequence[Outline]) -> Layers:
    """Blank the regions in both layers, and the outlines of masked text in the ink."""
    # A pixel more, since an image's edge is rounded outward.
    outlines = [box.grown(1 / layers.scale).corners for box in regions]
    graphics = _filled(layers.graphics, outlines, layers.scale, "white")
    return layers._replace(
        graphics=graphics, ink=_filled(layers.ink, [*outlines, *text], layers.scale, "black")
    )


def _filled(
    image: Image.Image | None, outlines: Sequence[Outline], scale: float, color: str
) -> Image.Image | None:
    if image and outlines:
        image = image.copy()  # It shares its memory with the bitmap that PDFium drew in.
        fill_outlines(image, outlines, Zoom(scale), color)
    return image


def fill_outlines(image: Image.Image, outlines: Iterable[Outline], to_pixels: Zoom, color: str | int) -> None:
    """Paint polygons, however far they reach beyond the image."""
    draw = ImageDraw.Draw(image)
    for outline in outlines:
        corners = [to_pixels.point(*corner) for corner in outline]
        draw.polygon([(_bounded(x), _bounded(y)) for x, y in corners], fill=color)


def _bounded(pixels: float) -> float:
    return max(-1e5, min(pixels, 1e5))


def graphics_grid(layers: Layers) -> Grid:
    columns, rows = (side // GRAPHICS_TILE for side in layers.size)
    data = b""
    if layers.graphics:
        darkness = 255 - _tiles(layers.graphics, GRAPHICS_TILE)[..., :3]
        # The square root keeps fine steps near white, where a faint hairline moves a tile by one level.
        data = np.rint(np.sqrt(darkness.clip(0) * 255)).astype(np.uint8).tobytes()
    return Grid(GRAPHICS_TILE / layers.scale, columns, rows, 3, data if data.strip(b"\0") else b"")


def ink_grid(layers: Layers) -> Grid:
    columns, rows = (side // INK_TILE for side in layers.size)
    data = np.rint(_tiles(layers.ink, INK_TILE) / INK_STEP).astype(np.uint8).tobytes() if layers.ink else b""
    return Grid(INK_TILE / layers.scale, columns, rows, 1, data if data.strip(b"\0") else b"")


def darkness_of(grid: Grid) -> Levels:
    """A grid's tiles as rows x columns x channels, from 0 for bare paper to 255."""
    shape = (grid.rows, grid.columns, grid.channels)
    if not grid.data:
        return np.zeros(shape, np.float32)
    stored = np.frombuffer(grid.data, np.uint8).reshape(shape).astype(np.float32)
    levels: Levels = stored * INK_STEP if grid.channels == 1 else stored * stored / 255
    return levels


def _tiles(image: Image.Image, tile: int) -> Levels:
    """Means under a triangular filter, so that a line counts the same wherever it falls in a tile."""
    thirds = np.asarray(image.reduce(tile // 3))
    for _ in range(2):
        padded = np.concatenate([thirds[:1], thirds, thirds[-1:]]).astype(np.uint16)
        count = len(thirds)
        parts = [padded[offset : offset + count : 3] for offset in range(5)]
        thirds = (parts[0] + parts[4] + 2 * (parts[1] + parts[3]) + 3 * parts[2]).swapaxes(0, 1)
    return thirds.astype(np.float32) / np.float32(81)


def span_inks(layers: Layers, spans: Sequence[Span]) -> tuple[int, ...]:
    if not layers.ink:
        return (0,) * len(spans)
    pixels, scale = np.asarray(layers.ink), layers.scale
    inks = []
    for span in spans:
        left, top, right, bottom = span.box
        rows = slice(max(0, int(top * scale)), max(0, math.ceil(bottom * scale)))
        columns = slice(max(0, int(left * scale)), max(0, math.ceil(right * scale)))
        total = 0 if span.masked or span.angle % 90 else int(pixels[rows, columns].sum(dtype=np.uint32))
        inks.append(round(100 * total / 255 / max(span.style.size * scale, 1) ** 2))
    return tuple(inks)
