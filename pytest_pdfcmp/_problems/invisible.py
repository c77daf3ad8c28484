"""Finds the words that are drawn but cannot be seen: they have their ground's colour, or lie under something.

The ink that text adds to the page tells which words may be hidden. Only those are drawn again, in colour.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytest_pdfcmp._model.drawing import ODD_GROUND, WHOLE, Canvas, Layer, Pixels, pixel_size
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark, on_white
from pytest_pdfcmp._model.page import CAP_HEIGHT, Span
from pytest_pdfcmp._model.page_parts import Glyph
from pytest_pdfcmp._problems.lines import origin_in_line

# In levels of 255. Text that differs no more from its ground is not seen. The palest watermarks differ more.
MAX_UNSEEN_CONTRAST = 4
# In levels of 255. A place with more contrast has something drawn in it; paper and gradients have less.
MAX_PLAIN_CONTRAST = 40
# Of a word that shows in part. The stroke of a stamp covers fewer, and a bar over a card number more.
MIN_HIDDEN_LETTERS = 4
# In em: the least room that so many digits take.
MIN_HIDDEN_WIDTH = 1.5
# In points. A thinner mark is a rule, which hides no letter.
MIN_COVER_SIDE = 2
# In points. A poster is drawn in parts of this size, which bounds the memory that it takes.
WINDOW_SIDE = 900
# A word has fewer glyphs, so more in its place are a pile of words.
MAX_GLYPHS_OF_A_WORD = 100

_WITHOUT_TEXT = Layer(text=False, annotations=True)
_TEXT_ALONE = Layer(marks=frozenset(), ground=ODD_GROUND)


class Ink(NamedTuple):
    """How much a page's text changes the grey of each pixel. `scale` is in pixels to the point."""

    levels: NDArray[np.uint8]
    scale: float


class _Letter(Enum):
    SEEN = auto()
    HIDDEN = auto()
    PICTURED = auto()
    """It adds nothing to the page, but a picture or an outline may show it."""
    UNDRAWN = auto()
    """It is clipped away, in a layer that is off, or too thin to fill a pixel."""


def may_hide_text(spans: Iterable[Span], marks: Iterable[Mark]) -> bool:
    """False where dark text has only rules and bare paper around it, so that nothing need be drawn."""
    if any(min(mark.box.width, mark.box.height) >= MIN_COVER_SIDE for mark in marks):
        return True
    colours = {span.style.color for span in spans}
    return any(min(on_white(colour)) >= 255 - MAX_UNSEEN_CONTRAST for colour in colours)


def lacking_ink(spans: Iterable[Span], ink: Ink) -> list[Span]:
    """The words that add no ink to the page, or none over a stretch of several letters."""
    levels, scale = ink

    @cache
    def inked_columns(baseline: float, size: float) -> bytes:
        rows = _pixel_range(baseline - CAP_HEIGHT * size, baseline, scale)
        return bytes(levels[rows].max(axis=0, initial=0) > MAX_UNSEEN_CONTRAST)

    lacking = []
    for span in spans:
        if span.angle:
            is_lacking = _part(levels, span.box, scale).max(initial=0) <= MAX_UNSEEN_CONTRAST
        else:
            size = span.style.size
            columns = inked_columns(span.y, size)[_pixel_range(span.x, span.x + span.width, scale)]
            is_lacking = bytes(min(len(columns), int(MIN_HIDDEN_WIDTH * size * scale))) in columns
        if is_lacking:
            lacking.append(span)
    return lacking


def hidden_words(
    suspects: Sequence[Span],
    glyphs: Mapping[float, Sequence[Glyph]],
    canvas: Canvas,
    *,
    page: Box,
    scale: float,
    marks: Sequence[Mark],
) -> list[Span]:
    """The suspected words that really cannot be seen, in the order given."""
    letters = _Letters(glyphs)
    windows: dict[tuple[float, float], dict[Span, list[Box]]] = defaultdict(dict)
    for span in suspects:
        if boxes := [box for box in letters.of(span) if page.encloses(box)]:
            windows[span.x // WINDOW_SIDE, span.y // WINDOW_SIDE][span] = boxes
    hidden, pictured = set(), set()
    for words in windows.values():
        window = _Window(canvas, Box.union(map(Box.union, words.values())), scale)
        for span, boxes in words.items():
            counts = Counter(map(window.letter_in, boxes))
            if counts[_Letter.PICTURED] > counts[_Letter.HIDDEN]:
                pictured.add(span)
            elif counts[_Letter.HIDDEN] >= (MIN_HIDDEN_LETTERS if counts[_Letter.SEEN] else 1):
                hidden.add(span)
    hidden -= _under_scans(hidden, pictured, marks)
    return [span for span in suspects if span in hidden]


def _under_scans(hidden: set[Span], pictured: set[Span], marks: Sequence[Mark]) -> set[Span]:
    """A picture that shows most of the words under it is their scan, even if a few lie on its bare paper."""
    scanned: set[Span] = set()
    for mark in marks if hidden and pictured else ():
        if mark.bitmap and (under := {span for span in hidden if mark.box.holds(span.x, span.y)}):
            shown = sum(mark.box.holds(span.x, span.y) for span in pictured)
            scanned |= under if shown > len(under) else set()
    return scanned


class _Letters:
    """The places of a page's letters and digits. Other glyphs may have no ink at the height of a capital."""

    def __init__(self, glyphs: Mapping[float, Sequence[Glyph]]) -> None:
        self._lines: dict[tuple[float, int], list[Glyph]] = defaultdict(list)
        for angle, found in glyphs.items():
            for glyph in found:
                if glyph.text.isalnum():
                    self._lines[angle, round(glyph.y)].append(glyph)
        for line in self._lines.values():
            line.sort(key=_middle)

    def of(self, span: Span) -> list[Box]:
        x, y = origin_in_line(span)
        boxes = []
        for baseline in {math.floor(y), math.ceil(y)}:
            line = self._lines.get((span.angle, baseline), [])
            start = bisect_left(line, x, key=_middle)
            end = bisect_left(line, x + span.width, key=_middle)
            for glyph in line[start : min(end, start + MAX_GLYPHS_OF_A_WORD)]:
                box = Box(glyph.x, glyph.y - CAP_HEIGHT * glyph.size, glyph.end, glyph.y)
                boxes.append(box.turned(span.angle))
        return boxes


def _middle(glyph: Glyph) -> float:
    return (glyph.x + glyph.end) / 2


class _Window:
    """A part of the page, drawn whole, without its text, and with its text alone."""

    def __init__(self, canvas: Canvas, box: Box, scale: float) -> None:
        self._box, self._scale = box, scale
        whole, self._ground, self._alone = (
            canvas.draw(box[:2], pixel_size(box, scale), scale, layer)
            for layer in (WHOLE, _WITHOUT_TEXT, _TEXT_ALONE)
        )
        self._added = np.maximum(whole, self._ground) - np.minimum(whole, self._ground)
        self._known: dict[Box, _Letter] = {}

    def letter_in(self, box: Box) -> _Letter:
        if box not in self._known:
            self._known[box] = self._look_at(box.shifted(-self._box.left, -self._box.top))
        return self._known[box]

    def _look_at(self, box: Box) -> _Letter:
        if _part(self._added, box, self._scale).max(initial=0) > MAX_UNSEEN_CONTRAST:
            return _Letter.SEEN
        if _is_plain(_part(self._alone, box, self._scale)):
            return _Letter.UNDRAWN
        return _Letter.HIDDEN if _is_plain(_part(self._ground, box, self._scale)) else _Letter.PICTURED


def _is_plain(pixels: Pixels) -> bool:
    return not pixels.size or bool(np.ptp(pixels, axis=(0, 1)).max() <= MAX_PLAIN_CONTRAST)


def _part(pixels: NDArray[np.uint8], box: Box, scale: float) -> NDArray[np.uint8]:
    return pixels[_pixel_range(box.top, box.bottom, scale), _pixel_range(box.left, box.right, scale)]


def _pixel_range(start: float, end: float, scale: float) -> slice:
    """The pixels that lie wholly between two places, and so hold nothing of what is beside them."""
    return slice(max(0, math.ceil(start * scale)), max(0, int(end * scale)))
