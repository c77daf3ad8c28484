"""Compares tile grids, and the ink of single words. docs/verdict.md gives each threshold's margin."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from pytest_pdfcmp._compare.words import POSITION_TOLERANCE
from pytest_pdfcmp._model.content import PIXEL_OFFSET, Picture
from pytest_pdfcmp._model.geometry import Box, Point
from pytest_pdfcmp._model.page import Grid, Page
from pytest_pdfcmp._signature.grids import GRAPHICS_TILE, Levels, darkness_of

# A tile may move by a floor, in levels of 255, plus a share of the range in the 3 x 3 tiles around it,
# which is how far an edge that shifts by a fraction of a point moves it.
# Bare paper is exact, so the faintest hairline counts; rounded colours and seams between fills are not.
PAPER_FLOOR, PAINT_FLOOR, DARKNESS_SHARE = 0.6, 1.4, 0.02
VECTOR_SHARE = 0.08
# A pattern finer than a tile, such as a barcode, has edges that its range hardly shows.
TEXTURE_SHARE, MAX_TEXTURE_ROOM = 0.15, 2.0


class Allowance(NamedTuple):
    floor: float
    share: float
    grey_floor: float
    grey_share: float


LOSSLESS_IMAGE = Allowance(2.5, 0.05, 2.5, 0.05)
# JPEG keeps brightness better than colour.
LOSSY_IMAGE = Allowance(12, 0.12, 4.5, 0.04)
# Nothing can shift within a scan that lies where it lay, so its edges earn little room.
SCAN = Allowance(12, 0.12, 4.2, 0.02)
# PDFium enlarges a one-bit image differently from the same image at eight bits.
REDEPTHED_IMAGE = Allowance(2.5, 0.18, 2.5, 0.18)
# PDFium places an image on whole pixels, so the least shift can move it by one.
SNAPPED_IMAGE = Allowance(12, 0.3, 6, 0.3)

# In points a pixel: about 120 dpi.
FINE_GRAIN, MAX_GRAIN_FACTOR = 0.6, 3

# Glyphs land on whole pixels too, which moves dense text the most.
INK_FLOOR, INK_SHARE, INK_DENSITY_SHARE = 7.0, 0.15, 0.06

# A word's ink may change by this share, or by the larger one where it or its neighbours moved.
WORD_INK_SHARE, MOVED_WORD_INK_SHARE = 0.1, 0.4
# In hundredths of a square em; a full stop has about 1.5 and a digit about 13.
WORD_INK_FLOOR = 4

# Graphics that only shifted gain in some tiles what they lose in others, to within this share.
SHIFTED_SHARE = 0.15

# Changed tiles this far apart are separate regions.
REGION_GAP = 7
MAX_REGIONS = 12

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)

Tiles = NDArray[np.bool_]
Outline = Sequence[Point]


def graphics_excess(old: Page, new: Page) -> Levels:
    """How far each tile moved, as a multiple of what it is allowed, in any colour or in brightness."""
    a, b = _common_tiles(old.graphics, new.graphics)
    lighter = np.minimum(a, b)
    contrast = np.minimum(_local_range(a), _local_range(b))
    floor = np.minimum(PAPER_FLOOR + lighter, PAINT_FLOOR) + DARKNESS_SHARE * lighter
    floor += np.minimum(TEXTURE_SHARE * contrast, MAX_TEXTURE_ROOM)
    grey_floor = floor @ _LUMA
    share, grey_share = np.full((2, *grey_floor.shape), VECTOR_SHARE, np.float32)
    for box, allowed in _picture_allowances(old.pictures, new.pictures, GRAPHICS_TILE / new.graphics.tile):
        under = tiles_under(box, new.graphics.tile)
        floor[under] = np.maximum(floor[under], allowed.floor)
        grey_floor[under] = allowed.grey_floor
        share[under], grey_share[under] = allowed.share, allowed.grey_share
    colour = (abs(a - b) / (floor + share[..., None] * contrast)).max(axis=2)
    excess: Levels = np.maximum(colour, abs((a - b) @ _LUMA) / (grey_floor + grey_share * (contrast @ _LUMA)))
    return excess


def _picture_allowances(
    old: Sequence[Picture], new: Sequence[Picture], scale: float
) -> Iterator[tuple[Box, Allowance]]:
    """Where they overlap, a later one replaces an earlier one."""
    twins = [(a, b) for a in old for b in new if a.box.distance(b.box) < POSITION_TOLERANCE]
    # The same data in the same place add no noise, so a faint rule over a letterhead still counts.
    untouched = {picture for a, b in twins if a.checksum == b.checksum for picture in (a, b)}
    for picture in sorted({*old, *new} - untouched, key=lambda picture: (picture.lossy, picture)):
        yield picture.box, _for_grain(LOSSY_IMAGE, picture) if picture.lossy else LOSSLESS_IMAGE
    yield from (
        (b.box, _for_grain(SCAN, a, b)) for a, b in twins if a.is_scan and b.is_scan and b not in untouched
    )
    for a, b in twins:
        if a.box != b.box and len(_pixel_edges(a.box, scale) | _pixel_edges(b.box, scale)) > 1:
            yield b.box, _for_grain(SNAPPED_IMAGE, a, b)
        elif a.is_bilevel != b.is_bilevel and not b.is_scan:
            yield b.box, REDEPTHED_IMAGE


def _for_grain(allowed: Allowance, *pictures: Picture) -> Allowance:
    """A tile averages fewer pixels of a coarse JPEG, and so keeps more of its noise."""
    grain = max((picture.grain for picture in pictures if picture.lossy), default=0)
    factor = min(max(1, grain / FINE_GRAIN), MAX_GRAIN_FACTOR)
    return allowed._replace(floor=allowed.floor * factor, grey_floor=allowed.grey_floor * factor)


def _pixel_edges(box: Box, scale: float) -> set[tuple[int, ...]]:
    # PDFium computes in float32, which blurs an edge that lies on a pixel boundary.
    return {tuple(math.floor(edge * scale + PIXEL_OFFSET + blur) for edge in box) for blur in (-0.002, 0.002)}


def ink_excess(old: Page, new: Page) -> Levels:
    a, b = _common_tiles(old.ink, new.ink)
    allowed = (
        INK_FLOOR
        + INK_SHARE * np.minimum(_local_range(a), _local_range(b))
        + INK_DENSITY_SHARE * np.minimum(a, b)
    )
    excess: Levels = (abs(a - b) / allowed)[..., 0]
    return excess


def only_shifted(old: Page, new: Page, zone: Tiles) -> Tiles:
    """The tiles of a zone whose graphics merely went along with its words, as an underline does."""
    a, b = _common_tiles(old.graphics, new.graphics)
    zone = zone[: a.shape[0], : a.shape[1]]
    difference = (a - b)[zone]
    if (abs(difference.sum(axis=0)) <= SHIFTED_SHARE * abs(difference).sum(axis=0)).all():
        return zone
    # One that grew with its text is still as dark, in each row of tiles, as it was.
    peaks = [np.where(zone[..., None], side, 0).max(axis=1) for side in (a, b)]
    is_alike = (abs(peaks[0] - peaks[1]) <= PAINT_FLOOR + SHIFTED_SHARE * np.minimum(*peaks)).all(axis=1)
    alike: Tiles = zone & is_alike[:, None]
    return alike


def word_ink_excess(old: int, new: int, disturbed: bool) -> float:
    share = MOVED_WORD_INK_SHARE if disturbed else WORD_INK_SHARE
    return abs(old - new) / (WORD_INK_FLOOR + share * max(old, new))


def _common_tiles(old: Grid, new: Grid) -> tuple[Levels, Levels]:
    """Both grids where they overlap, in the new one's tiles."""
    a, b = darkness_of(old), darkness_of(new)
    if old.tile != new.tile:
        rows, columns = ((np.arange(count) + 0.5) * new.tile // old.tile for count in (new.rows, new.columns))
        a = a[rows.clip(0, old.rows - 1).astype(int)][:, columns.clip(0, old.columns - 1).astype(int)]
    height, width = min(a.shape[0], b.shape[0]), min(a.shape[1], b.shape[1])
    return a[:height, :width], b[:height, :width]


def _local_range(tiles: Levels) -> Levels:
    high = low = np.pad(tiles, ((1, 1), (1, 1), (0, 0)), mode="edge")
    for _ in range(2):
        high = np.maximum(np.maximum(high[:-2], high[1:-1]), high[2:]).swapaxes(0, 1)
        low = np.minimum(np.minimum(low[:-2], low[1:-1]), low[2:]).swapaxes(0, 1)
    return high - low


def tiles_under(box: Box, tile: float) -> tuple[slice, slice]:
    left, top, right, bottom = (edge / tile for edge in box.grown(tile / 2))
    return (
        slice(max(0, math.floor(top)), max(0, math.ceil(bottom))),
        slice(max(0, math.floor(left)), max(0, math.ceil(right))),
    )


def covered_tiles(outlines: Iterable[Outline], shape: tuple[int, ...], tile: float) -> Tiles:
    """The tiles that anything inside the outlines can affect."""
    image = Image.new("1", (2 * shape[1], 2 * shape[0]))
    draw = ImageDraw.Draw(image)
    for outline in outlines:
        draw.polygon(
            [(_bounded(2 * x / tile), _bounded(2 * y / tile)) for x, y in outline], fill=1, outline=1
        )
    # The filter reaches into the nearer half of each neighbouring tile.
    halves = np.pad(np.asarray(image), 1)
    for _ in range(2):
        halves = (halves[:-3:2] | halves[1:-2:2] | halves[2:-1:2] | halves[3::2]).T
    return halves


def _bounded(position: float) -> float:
    return max(-1e4, min(position, 1e4))


def changed_boxes(changed: Tiles, tile: float) -> list[Box]:
    boxes = [Box(*(edge * tile for edge in box)) for box in _clusters(changed, 0, 0)]
    return [Box.union(boxes)] if len(boxes) > MAX_REGIONS else boxes


def _clusters(changed: Tiles, left: int, top: int) -> Iterator[Box]:
    if not changed.any():
        return
    rows, columns = (_stretches(np.asarray(changed.any(axis=axis))) for axis in (1, 0))
    if len(rows) == len(columns) == 1:
        yield Box(left + columns[0][0], top + rows[0][0], left + columns[0][1], top + rows[0][1])
    elif len(rows) > 1:
        for start, stop in rows:
            yield from _clusters(changed[start:stop], left, top + start)
    else:
        for start, stop in columns:
            yield from _clusters(changed[:, start:stop], left + start, top)


def _stretches(flags: Tiles) -> list[tuple[int, int]]:
    indexes = np.flatnonzero(flags)
    parts = np.split(indexes, np.flatnonzero(np.diff(indexes) > REGION_GAP) + 1)
    return [(int(part[0]), int(part[-1]) + 1) for part in parts]
