"""Tells whether a mapping of a few colours predicts every pixel of a picture, blended edges included."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pytest_pdfcmp._compare.pixels.differences import distance, extremes, widened
from pytest_pdfcmp._document.boxes import Flags

Rgb = tuple[int, int, int]
Palette = dict[Rgb, Rgb]
"""Each old colour with its new one, which may be the same."""
_Levels = NDArray[np.int16]
"""Rows x columns x channels."""

# A logo or a chart has no more flat colours than this.
MAX_COLOURS = 12
# With more shades than this it is a photograph, for which the search would be slow and in vain.
MAX_SHADES = 100_000
# In levels of 255: how far flat colour may be from its prediction, lossless and in a JPEG.
FLAT_NOISE, FLAT_JPEG_NOISE = 3, 10
# In pixels: how far the colour of an edge bleeds in a JPEG.
JPEG_BLEED = 4
# So many pixels of a JPEG's flat colour may ring with an edge further off.
JPEG_SPECKS = 16
# Of the largest change. Where three colours meet, a blend of two predicts a pixel only this well.
EDGE_SHARE = 0.25


class _Shades:
    """A picture as its distinct colours, so that each is predicted once."""

    def __init__(self, image: Image.Image) -> None:
        self.levels: _Levels = np.asarray(image).astype(np.int16)
        packed = self.levels @ np.array([1 << 16, 1 << 8, 1], np.int32)
        values, indexes = np.unique(packed, return_inverse=True)
        self.indexes = indexes.reshape(packed.shape)
        self.colours = np.stack([values >> 16, values >> 8 & 255, values & 255], axis=1).astype(np.float32)

    def recoloured(self, palette: Palette) -> _Levels:
        """Each shade changes as the nearest blend of two of the palette's colours does."""
        olds = np.array(list(palette), np.float32)
        steps = np.array(list(palette.values()), np.float32) - olds
        least = np.full(len(self.colours), np.inf)
        changes = np.zeros_like(self.colours)
        alone = [(at, at) for at in range(len(olds))]
        for first, second in (*alone, *combinations(range(len(olds)), 2)):
            way, offsets = olds[second] - olds[first], self.colours - olds[first]
            shares = np.clip(offsets @ way / max(float(way @ way), 1), 0, 1)[:, None]
            misses = np.linalg.norm(offsets - shares * way, axis=1)
            is_nearer = misses < least - 0.5  # Rounding must not take a shade from its own colour.
            least[is_nearer] = misses[is_nearer]
            changes[is_nearer] = (steps[first] + shares * (steps[second] - steps[first]))[is_nearer]
        predicted: _Levels = np.clip(self.colours + changes, 0, 255).round().astype(np.int16)[self.indexes]
        return predicted


def recoloured(image: Image.Image, palette: Palette) -> Image.Image:
    """An RGB image as the palette predicts it."""
    return Image.fromarray(_Shades(image).recoloured(palette).astype(np.uint8))


def find_palette(old: Image.Image, new: Image.Image, *, is_lossy: bool) -> Palette | None:
    """For two RGB images of one size. The edges of a lossy one are left for the caller to compare."""
    if old.getcolors(MAX_SHADES) is None:
        return None
    shades, after = _Shades(old), np.asarray(new).astype(np.int16)
    noise = FLAT_JPEG_NOISE if is_lossy else FLAT_NOISE
    is_flat = _is_flat(old, is_lossy=is_lossy)
    stays_flat = is_flat & _is_flat(new, is_lossy=is_lossy)

    def mispredicted(palette: Palette) -> Flags:
        predicted = shades.recoloured(palette)
        is_known = np.zeros(len(shades.colours), np.bool_)
        for colour in palette:
            is_known |= abs(shades.colours - colour).max(axis=1) <= noise
        # A flat tint is a colour of its own and no blend, so its change has to be named.
        is_tint = is_flat & ~is_known[shades.indexes]
        errors = abs(predicted - after).max(axis=2)
        errors[is_tint] = np.maximum(errors[is_tint], abs(shades.levels - after)[is_tint].max(axis=1))
        if is_lossy:
            allowed = np.where(stays_flat, noise, np.inf)
        else:
            is_edge = widened(abs(predicted - shades.levels).max(axis=2) > noise, 1) & ~is_flat
            largest = max(_gap(*pair) for pair in palette.items())
            allowed = np.where(is_edge, noise + EDGE_SHARE * largest, noise)
        return np.asarray(errors > allowed, np.bool_)

    palette: Palette = {}
    wrong = np.ones_like(is_flat)
    while not palette or wrong.sum() > (JPEG_SPECKS if is_lossy else 0):
        chosen = wrong & is_flat if (wrong & is_flat).any() else wrong
        chosen = chosen & (shades.indexes == np.bincount(shades.indexes[chosen]).argmax())
        colour, target = _median(shades.levels[chosen]), _median(after[chosen])
        # A colour that became two, or two that became one, draw something else.
        is_ambiguous = any(_gap(colour, a) <= noise or _gap(target, b) <= noise for a, b in palette.items())
        if is_ambiguous or len(palette) == MAX_COLOURS:
            return None
        palette[colour] = target if _gap(colour, target) > noise else colour
        wrong = mispredicted(palette)
    palette = _without_blends(palette, mispredicted)
    # The palette need not name a colour that stayed, so another may have merged with it.
    stayed = after[is_flat & (abs(after - shades.levels).max(axis=2) <= noise)]
    targets = (target for colour, target in palette.items() if colour != target)
    return None if any((abs(stayed - target).max(axis=1) <= noise).any() for target in targets) else palette


def _without_blends(palette: Palette, mispredicted: Callable[[Palette], Flags]) -> Palette:
    """A thin line has more blended pixels than pure ones, so a blend may have been taken for a colour."""
    for colour, target in reversed(list(palette.items())):
        rest = {old: new for old, new in palette.items() if old != colour}
        if colour != target and rest and not mispredicted(rest).any():
            palette = rest
    return palette


def _is_flat(image: Image.Image, *, is_lossy: bool) -> Flags:
    reach, noise = (JPEG_BLEED, FLAT_JPEG_NOISE) if is_lossy else (1, FLAT_NOISE)
    planes = np.stack([np.asarray(band) for band in image.split()])
    flags: Flags = distance(*extremes(planes, planes, reach)).max(axis=0) <= noise
    return flags


def _median(levels: _Levels) -> Rgb:
    red, green, blue = (int(level) for level in np.median(levels, axis=0))
    return red, green, blue


def _gap(first: Rgb, second: Rgb) -> int:
    return max(abs(a - b) for a, b in zip(first, second, strict=True))
