"""The rule for pixels: one counts by how far it lies outside the range around it on the other side."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytest_pdfcmp._document.boxes import Flags
from pytest_pdfcmp._model.drawing import Pixels

Planes = NDArray[np.uint8]
"""Channels x rows x columns."""


class Rule(NamedTuple):
    floor: int
    """In levels of 255: what a pixel may differ by on even ground."""
    share: float
    """What it may differ by beyond that, as a share of the contrast around it."""
    reach: int = 1
    """In pixels: how far it may have shifted."""
    softening: int = 1
    """How many times both sides are blurred first, which evens out how edges fall on pixels."""

    @property
    def margin(self) -> int:
        """In pixels, how far from a pixel its verdict looks."""
        return self.softening + self.reach + 2


# The floor lets producers round colours, and still sees a #fcfcfc tint.
STRICT = Rule(floor=2, share=0.2)


def planes_of(pixels: Pixels) -> Planes:
    return np.ascontiguousarray(pixels[..., :3].transpose(2, 0, 1))


def unequal(old: Pixels, new: Pixels) -> Flags:
    """The pixels that differ at all."""
    flags: Flags = old.view(np.uint32)[..., 0] != new.view(np.uint32)[..., 0]
    return flags


def differing(old: Planes, new: Planes, rule: Rule = STRICT) -> Flags:
    """The pixels that differ by more than the rule allows."""
    flags = np.zeros(old.shape[1:], np.bool_)
    touched = (old != new).any(axis=0)
    rows, columns = (np.flatnonzero(touched.any(axis=axis)) for axis in (1, 0))
    if not len(rows):
        return flags
    window = tuple(
        slice(max(0, found[0] - rule.margin), found[-1] + 1 + rule.margin) for found in (rows, columns)
    )
    old, new = old[:, window[0], window[1]], new[:, window[0], window[1]]
    if all((side[0] == side[1:]).all() for side in (old, new)):
        old, new = old[:1], new[:1]  # Most of a page is grey, and one channel takes a third of the time.

    a, b = softened(old, rule.softening), softened(new, rule.softening)
    (low_a, high_a), (low_b, high_b) = extremes(a, a, rule.reach), extremes(b, b, rule.reach)
    outside = np.maximum(_outside(a, low_b, high_b), _outside(b, low_a, high_a)).max(axis=0)
    suspects = outside > rule.floor
    if suspects.any():
        (low_a, high_a), (low_b, high_b) = extremes(low_a, high_a, 2), extremes(low_b, high_b, 2)
        contrast = np.minimum((high_a - low_a).max(axis=0), (high_b - low_b).max(axis=0))
        suspects[suspects] = outside[suspects] > rule.floor + rule.share * contrast[suspects]
        flags[window] = suspects
    return flags


def softened(planes: Planes, times: int) -> Planes:
    """Blurred by 1-2-1 in both directions."""
    for _ in range(times):
        wide = _padded(planes, 1).astype(np.uint16)
        wide = wide[:, :-2] + wide[:, 2:] + 2 * wide[:, 1:-1]
        planes = ((wide[:, :, :-2] + wide[:, :, 2:] + 2 * wide[:, :, 1:-1] + 8) >> 4).astype(np.uint8)
    return planes


def widened(flags: Flags, reach: int) -> Flags:
    """The pixels within reach of a flagged one."""
    planes = flags[None].astype(np.uint8)
    near: Flags = extremes(planes, planes, reach)[1][0] > 0
    return near


def extremes(low: Planes, high: Planes, reach: int) -> tuple[Planes, Planes]:
    """The least of `low` and the most of `high` within reach of each pixel."""
    if not reach:
        return low, high
    low, high = _padded(low, reach), _padded(high, reach)
    for _ in range(reach):
        low, high = _extreme(np.minimum, low), _extreme(np.maximum, high)
    return low, high


def _extreme(pick: np.ufunc, planes: Planes) -> Planes:
    planes = pick(pick(planes[:, :-2], planes[:, 1:-1]), planes[:, 2:])
    picked: Planes = pick(pick(planes[:, :, :-2], planes[:, :, 1:-1]), planes[:, :, 2:])
    return picked


def _outside(planes: Planes, low: Planes, high: Planes) -> Planes:
    distance: Planes = np.maximum(planes, high) - high + (low - np.minimum(planes, low))
    return distance


def _padded(planes: Planes, width: int) -> Planes:
    """With its edges repeated. On a word's few pixels, `np.pad` takes several times as long."""
    planes = np.concatenate([planes[:, :1]] * width + [planes] + [planes[:, -1:]] * width, axis=1)
    return np.concatenate([planes[:, :, :1]] * width + [planes] + [planes[:, :, -1:]] * width, axis=2)


def distance(old: Planes, new: Planes) -> Planes:
    """How far each level lies from its counterpart."""
    levels: Planes = np.maximum(old, new) - np.minimum(old, new)
    return levels
