"""Compares tile grids, and the ink of single words: the rule for pages whose approved PDF is not at hand."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, product
from typing import NamedTuple

import numpy as np
from PIL import Image

from pytest_pdfcmp._compare.tiles.format_1 import slipped_pictures
from pytest_pdfcmp._document.boxes import Flags
from pytest_pdfcmp._model.geometry import Box, Zoom
from pytest_pdfcmp._model.options import POSITION_TOLERANCE
from pytest_pdfcmp._model.page import Grid, Signature
from pytest_pdfcmp._model.page_parts import Picture
from pytest_pdfcmp._snapshot.grids import Levels, Outline, darkness_of, fill_outlines

# A tile may move by a floor, in levels of 255, plus a share of the range in the 3 x 3 tiles around it,
# which is how far an edge that shifts by a fraction of a point moves it.
# Bare paper is exact, so the faintest hairline counts; rounded colours and seams between fills are not.
PAPER_FLOOR, PAINT_FLOOR = 0.6, 1.4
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
# PDFium places a picture on whole pixels, so the least shift can move it by one.
SLIPPED_IMAGE = Allowance(12, 0.3, 6, 0.3)
# In points a pixel: about 120 dpi.
FINE_GRAIN, MAX_GRAIN_FACTOR = 0.6, 3

# Glyphs land on whole pixels too, which moves dense text the most.
INK_FLOOR, INK_SHARE = 7.0, 0.15

# A word's ink may change by this share, or by the larger one where it or its neighbours moved.
WORD_INK_SHARE, MOVED_WORD_INK_SHARE = 0.1, 0.4
# In hundredths of a square em; a full stop has about 1.5 and a digit about 13.
WORD_INK_FLOOR = 4

# Graphics that only shifted gain in some tiles what they lose in others, to within this share.
SHIFTED_SHARE = 0.15

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def graphics_excess(old: Signature, new: Signature) -> Levels:
    """How far each tile moved, as a multiple of what it is allowed, in any colour or in brightness."""
    a, b = _common_tiles(old.graphics, new.graphics)
    lighter = np.minimum(a, b)
    contrast = np.minimum(_local_range(a), _local_range(b))
    floor = np.minimum(PAPER_FLOOR + lighter, PAINT_FLOOR)
    # Tiles are stored as square roots, so a dark colour that was rounded may also tip to the next step.
    floor += 2 * np.sqrt(lighter / 255)
    floor += np.minimum(TEXTURE_SHARE * contrast, MAX_TEXTURE_ROOM)
    grey_floor = floor @ _LUMA
    share, grey_share = np.full((2, *grey_floor.shape), VECTOR_SHARE, np.float32)
    slipped = [(b.box, _for_grain(SLIPPED_IMAGE, a, b)) for a, b in slipped_pictures(old, new)]
    for box, allowed in (*_picture_allowances(old.pictures, new.pictures), *slipped):
        under = tiles_under(box, new.graphics.tile)
        floor[under] = np.maximum(floor[under], allowed.floor)
        grey_floor[under] = allowed.grey_floor
        share[under], grey_share[under] = allowed.share, allowed.grey_share
    colour = (abs(a - b) / (floor + share[..., None] * contrast)).max(axis=2)
    excess: Levels = np.maximum(colour, abs((a - b) @ _LUMA) / (grey_floor + grey_share * (contrast @ _LUMA)))
    return excess


def _picture_allowances(old: Sequence[Picture], new: Sequence[Picture]) -> Iterator[tuple[Box, Allowance]]:
    """Where they overlap, a later one replaces an earlier one."""
    twins = [(a, b) for a, b in product(old, new) if a.box.distance(b.box) < POSITION_TOLERANCE]
    # The same data in the same place add no noise, so a faint rule over a letterhead still counts.
    untouched = set(chain.from_iterable((a, b) for a, b in twins if a.checksum == b.checksum))
    for picture in sorted({*old, *new} - untouched, key=lambda picture: (picture.lossy, picture)):
        yield picture.box, _for_grain(LOSSY_IMAGE, picture) if picture.lossy else LOSSLESS_IMAGE
    yield from (
        (b.box, _for_grain(SCAN, a, b)) for a, b in twins if a.is_scan and b.is_scan and b not in untouched
    )


def _for_grain(allowed: Allowance, *pictures: Picture) -> Allowance:
    """A tile averages fewer pixels of a coarse JPEG, and so keeps more of its noise."""
    grain = max((picture.grain for picture in pictures if picture.lossy), default=0)
    factor = min(max(1, grain / FINE_GRAIN), MAX_GRAIN_FACTOR)
    return allowed._replace(floor=allowed.floor * factor, grey_floor=allowed.grey_floor * factor)


def ink_excess(old: Signature, new: Signature) -> Levels:
    """The same for the ink that text adds."""
    a, b = _common_tiles(old.ink, new.ink)
    allowed = INK_FLOOR + INK_SHARE * np.minimum(_local_range(a), _local_range(b))
    excess: Levels = (abs(a - b) / allowed)[..., 0]
    return excess


def only_shifted(old: Signature, new: Signature, zone: Flags) -> Flags:
    """The tiles of a zone whose graphics merely went along with its words, as an underline does."""
    a, b = _common_tiles(old.graphics, new.graphics)
    zone = zone[: a.shape[0], : a.shape[1]]
    difference = (a - b)[zone]
    if (abs(difference.sum(axis=0)) <= SHIFTED_SHARE * abs(difference).sum(axis=0)).all():
        return zone
    # One that grew with its text is still as dark, in each row of tiles, as it was.
    peaks = [np.where(zone[..., None], side, 0).max(axis=1) for side in (a, b)]
    is_alike = (abs(peaks[0] - peaks[1]) <= PAINT_FLOOR + SHIFTED_SHARE * np.minimum(*peaks)).all(axis=1)
    alike: Flags = zone & is_alike[:, None]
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
    """The rows and columns of the tiles that a box can affect."""
    left, top, right, bottom = (edge / tile for edge in box.grown(tile / 2))
    return (
        slice(max(0, math.floor(top)), max(0, math.ceil(bottom))),
        slice(max(0, math.floor(left)), max(0, math.ceil(right))),
    )


def covered_tiles(outlines: Iterable[Outline], shape: tuple[int, ...], tile: float) -> Flags:
    """The tiles that anything inside the outlines can affect."""
    image = Image.new("1", (2 * shape[1], 2 * shape[0]))
    fill_outlines(image, outlines, Zoom(2 / tile), 1)
    # The filter reaches into the nearer half of each neighbouring tile.
    halves = np.pad(np.asarray(image), 1)
    for _ in range(2):
        halves = (halves[:-3:2] | halves[1:-2:2] | halves[2:-1:2] | halves[3::2]).T
    return halves
