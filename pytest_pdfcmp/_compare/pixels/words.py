"""Looks at the ink of words that are the same in text and style, each in its old and its new place."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from PIL import Image

from pytest_pdfcmp._compare.looks import SpanPair
from pytest_pdfcmp._compare.pixels.differences import (
    STRICT,
    Planes,
    Rule,
    differing,
    distance,
    planes_of,
    unequal,
    widened,
)
from pytest_pdfcmp._compare.pixels.views import BORDER, DrawablePage, Patch, Views
from pytest_pdfcmp._document.boxes import BoxSet, Flags, as_regions
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.drawing import CONTENT, GRAPHICS, Pixels
from pytest_pdfcmp._model.escaping import shortened
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Box, Point
from pytest_pdfcmp._model.options import POSITION_TOLERANCE
from pytest_pdfcmp._model.page import Span
from pytest_pdfcmp._snapshot.grids import Outline, fill_outlines

# A font that one side does not embed is drawn there in PDFium's stand-in, whose letters are only alike.
STAND_IN = Rule(floor=24, share=0.4, reach=2, softening=3)
# Producers round the steps within a word, and along a turned line each glyph snaps to a whole pixel.
DRIFTED = STRICT._replace(reach=2)
# In pixels. PDFium snaps each glyph to its grid, so a word differs only if it does on each of these grids.
PHASES = (0.0, 0.37, 0.71)
# In points. Words that moved this much alike are drawn together.
SAME_SHIFT = 0.13
# In em: the margins around a word that is judged, and around one that is not.
OWN_MARGIN, FOREIGN_MARGIN, END_MARGIN, EXTRA_INK_MARGIN = 0.1, 0.2, 0.08, 0.35
# In levels of 255. Ink cannot be compared with ink on ground that differs by more.
SAME_GROUND = 6
# In levels of 255: what rounding does to the share of a pixel that a glyph covers.
SAME_COVERAGE = 4
# A word's ink may change by so many hundredths of a square em, and this share. A digit has about 13.
INK_FLOOR, INK_SHARE = 4, 0.1
# Switching a page's text off and on takes a call for each text object, so lines are drawn in batches.
BATCH_PIXELS = 6_000_000


class _Line(NamedTuple):
    patch: Patch
    pairs: list[SpanPair]


def word_changes(views: Views, pairs: Sequence[SpanPair], areas: BoxSet) -> Iterator[Change]:
    """`areas` are where the pages differ in place. Other words are left out of view."""
    judge = _InkJudge(views, pairs)
    wanted = [
        (old, new) for old, new in pairs if areas.touch(old.box) or (new != old and areas.touch(new.box))
    ]
    suspects = list(judge.judge_all(wanted, PHASES[0]))
    for phase in PHASES[1:]:
        rejudged = judge.judge_all([pair for _, pair in suspects], phase)
        confirmed = {pair for _, pair in rejudged}
        suspects = [(how, pair) for how, pair in suspects if pair in confirmed]
    found: dict[Property, list[SpanPair]] = defaultdict(list)
    for how, pair in suspects:
        found[how].append(pair)
    for how, words in found.items():
        olds, news = zip(*words, strict=True)
        yield Change(
            Kind.GRAPHICS,
            Subject.WORDS,
            how,
            name=shortened(" ".join(span.text for span in news[:6]), 60),
            count=len(words),
            regions=as_regions([span.box for span in news]),
            old_regions=as_regions([span.box for span in olds]),
            digest=digest_of(*sorted({span.text for span in news})),
        )


def _shift(pair: SpanPair) -> Point:
    return pair[1].x - pair[0].x, pair[1].y - pair[0].y


def _is_on_line_of(first: SpanPair, pair: SpanPair) -> bool:
    """Whether two words stood on one level line, and moved alike."""
    (right, down), (other_right, other_down) = _shift(first), _shift(pair)
    moved_alike = max(abs(right - other_right), abs(down - other_down)) <= SAME_SHIFT
    return moved_alike and not first[0].angle and not pair[0].angle and abs(first[0].y - pair[0].y) < 1


def _lines(pairs: Sequence[SpanPair], scale: float, phase: float) -> Iterator[_Line]:
    groups: list[list[SpanPair]] = []
    for pair in pairs:
        if not groups or not _is_on_line_of(groups[-1][0], pair):
            groups.append([])
        groups[-1].append(pair)
    for group in groups:
        box = Box.union(old.box.grown(OWN_MARGIN * old.style.size) for old, _ in group).grown(
            (BORDER + phase) / scale
        )
        yield _Line(Patch(box, _shift(group[0])), group)


def _batches(lines: Iterable[_Line], scale: float) -> Iterator[list[_Line]]:
    batch: list[_Line] = []
    pixels = 0.0
    for line in lines:
        batch.append(line)
        pixels += line.patch.box.area * scale**2
        if pixels > BATCH_PIXELS:
            yield batch
            batch, pixels = [], 0.0
    yield batch


def _stand_in_fonts(drawable: DrawablePage) -> set[str]:
    """The fonts that are not embedded, so that PDFium draws one of its own."""
    return {font.name for font in drawable.elements.page.fonts if not font.embedded}


class _PageWords:
    """All words of one side. `shifts` says how far each of those that are judged has moved."""

    def __init__(self, drawable: DrawablePage, shifts: dict[Span, Point]) -> None:
        self.spans, self.shifts = drawable.elements.page.spans, shifts
        self.boxes = BoxSet([span.box.grown(FOREIGN_MARGIN * span.style.size) for span in self.spans])
        self.stand_ins = _stand_in_fonts(drawable)
        self.ignored_glyphs = drawable.elements.ignored_glyphs


class _InkJudge:
    def __init__(self, views: Views, pairs: Sequence[SpanPair]) -> None:
        self._views = views
        self._old = _PageWords(views.old, {old: _shift((old, new)) for old, new in pairs})
        self._new = _PageWords(views.new, {new: _shift((old, new)) for old, new in pairs})

    def judge_all(self, pairs: Sequence[SpanPair], phase: float) -> Iterator[tuple[Property, SpanPair]]:
        views = self._views
        for batch in _batches(_lines(pairs, views.scale, phase), views.scale):
            with_text = [views.draw(line.patch, CONTENT) for line in batch]
            for line, (old, new) in zip(batch, with_text, strict=True):
                if not np.array_equal(old, new):
                    yield from self._judge(line, (old, new), views.draw(line.patch, GRAPHICS))

    def _judge(
        self, line: _Line, with_text: tuple[Pixels, Pixels], grounds: tuple[Pixels, Pixels]
    ) -> Iterator[tuple[Property, SpanPair]]:
        old_ground, new_ground = map(planes_of, grounds)
        inks = distance(planes_of(with_text[0]), old_ground), distance(planes_of(with_text[1]), new_ground)
        foreign = covered(self._views, line.patch.box, self._foreign_outlines(line), old_ground.shape[1:])
        for ink in inks if foreign.any() else ():
            ink[:, foreign] = 0
        if np.array_equal(*inks):
            return
        if len({span.style.color for span in chain.from_iterable(line.pairs)}) == 1:
            # Most lines on another ground only passed from one stripe to the next.
            span = line.pairs[0][0]
            shares = _coverage(inks[0], old_ground, span), _coverage(inks[1], new_ground, span)
            if distance(*shares).max() <= SAME_COVERAGE:
                return
        other_ground = distance(old_ground, new_ground).max(axis=0) > SAME_GROUND
        for pair in line.pairs:
            old = pair[0]
            margin = OWN_MARGIN * old.style.size
            part = self._views.slices(line.patch.box, old.box.grown(margin + BORDER / self._views.scale))
            before, after = (ink[:, part[0], part[1]] for ink in inks)
            if not np.array_equal(before, after):
                own = covered(self._views, line.patch.box, [old.outline(margin)], foreign.shape)[part]
                blanked, elsewhere = foreign[part], other_ground[part] & own
                if 2 * elsewhere.sum() < own.sum():
                    before, after = before * ~elsewhere, after * ~elsewhere
                    blanked = blanked | elsewhere
                else:
                    before = _coverage(before, old_ground[:, part[0], part[1]], old)
                    after = _coverage(after, new_ground[:, part[0], part[1]], pair[1])
                if any(line.patch.shift):
                    # Beside a blanked part a glyph is a sliver, whose ink depends on its place.
                    own = own & ~widened(blanked, STRICT.reach + STRICT.softening)
                if how := self._difference(pair, before, after, own):
                    yield how, pair

    def _foreign_outlines(self, line: _Line) -> Iterator[Outline]:
        """Of the words in view that did not go along with this line."""
        box, (right, down) = line.patch
        for side, (dx, dy) in ((self._old, (0.0, 0.0)), (self._new, (right, down))):
            for index in np.flatnonzero(side.boxes.overlapping(box.shifted(dx, dy))).tolist():
                span = side.spans[index]
                shift = side.shifts.get(span)
                if not shift or max(abs(shift[0] - right), abs(shift[1] - down)) > 2 * SAME_SHIFT:
                    outline = span.outline(FOREIGN_MARGIN * span.style.size, END_MARGIN * span.style.size)
                    yield [(x - dx, y - dy) for x, y in outline]
            for glyph in side.ignored_glyphs:
                if glyph.overlaps(box.shifted(dx, dy)):
                    yield glyph.shifted(-dx, -dy).corners

    def _difference(self, pair: SpanPair, before: Planes, after: Planes, own: Flags) -> Property | None:
        old, new = pair
        rule = STRICT
        if (old.style.font in self._old.stand_ins) != (new.style.font in self._new.stand_ins):
            rule = STAND_IN
        elif abs(old.reach - new.reach) > SAME_SHIFT or (old.angle and any(_shift(pair))):
            rule = DRIFTED
        flags = differing(before, after, rule) & own
        gain = after.max(axis=0).astype(np.int16) - before.max(axis=0)
        if flags.any():
            gained = np.mean(gain[flags] > 0)
            return Property.FAINTER if gained < 0.05 else Property.HEAVIER if gained > 0.95 else Property.LOOK
        # A word printed twice, a hair apart, has no pixel far from its old ones, but it has more ink.
        unit = 255 * (old.style.size * self._views.scale) ** 2 / 100
        amounts = [round(int(ink.max(axis=0)[own].sum()) / unit) for ink in (before, after)]
        if rule != STAND_IN and abs(amounts[0] - amounts[1]) > INK_FLOOR + INK_SHARE * max(amounts):
            return Property.HEAVIER if amounts[1] > amounts[0] else Property.FAINTER
        return None


def _coverage(ink: Planes, ground: Planes, span: Span) -> Planes:
    """How much of each pixel a word covers. Unlike its ink, that is the same on any ground."""
    colour = np.array(span.style.color[:3], np.uint8).reshape(3, 1, 1)
    full_ink = np.maximum(distance(colour, ground).max(axis=0, keepdims=True), 4 * SAME_GROUND)
    shares: Planes = np.minimum(
        ink.max(axis=0, keepdims=True).astype(np.uint16) * 255 // full_ink, 255
    ).astype(np.uint8)
    return shares


def covered(views: Views, drawn: Box, outlines: Iterable[Outline], shape: tuple[int, ...]) -> Flags:
    """The pixels of a picture of `drawn` that lie in the outlines."""
    image = Image.new("1", (shape[1], shape[0]))
    fill_outlines(image, outlines, views.to_pixels(drawn), 1)
    return np.asarray(image)


def _word_outlines(views: Views, pairs: Sequence[SpanPair]) -> list[Outline]:
    """Around every word of both pages: tight if it stayed and is drawn in its own font, and else loose."""
    outlines: list[Outline] = []
    old_judged, new_judged = {old for old, _ in pairs}, {new for _, new in pairs}
    for drawable, judged in ((views.old, old_judged), (views.new, new_judged)):
        rewritten = [span for span in drawable.elements.page.spans if span not in judged]
        outlines += [span.outline(EXTRA_INK_MARGIN * span.style.size) for span in rewritten]
        outlines += [box.corners for box in drawable.elements.ignored_glyphs]
    fonts = _stand_in_fonts(views.old) | _stand_in_fonts(views.new)
    for old, new in pairs:
        is_firm = max(map(abs, _shift((old, new)))) <= SAME_SHIFT and fonts.isdisjoint(
            [old.style.font, new.style.font]
        )
        outlines += [
            span.outline((OWN_MARGIN if is_firm else EXTRA_INK_MARGIN) * span.style.size)
            for span in {old, new}
        ]
    return outlines


def extra_ink_changes(views: Views, pairs: Sequence[SpanPair], areas: Sequence[Box]) -> Iterator[Change]:
    """Ink that lies outside every word that was judged or is known to differ, as a tall bracket's does."""
    outlines = _word_outlines(views, pairs)
    boxes = BoxSet([Box.around(outline) for outline in outlines])
    found = []
    for window in chain.from_iterable(map(views.windows, areas)):
        nearby = [outlines[index] for index in np.flatnonzero(boxes.overlapping(window)).tolist()]
        with_text = views.draw(Patch(window), CONTENT)
        outside = ~covered(views, window, nearby, with_text[0].shape[:2])
        if not (outside & unequal(*with_text)).any():
            continue
        grounds = views.draw(Patch(window), GRAPHICS)
        if not any(
            (outside & unequal(text, ground)).any() for text, ground in zip(with_text, grounds, strict=True)
        ):
            continue
        old_ground, new_ground = map(planes_of, grounds)
        outside &= distance(old_ground, new_ground).max(axis=0) <= SAME_GROUND
        before, after = (
            distance(planes_of(with_text[0]), old_ground),
            distance(planes_of(with_text[1]), new_ground),
        )
        found += views.boxes_of(differing(before, after) & outside, window)
    if found and pairs:
        words = BoxSet([old.box for old, _ in pairs])
        shifts = [_shift(pairs[int(words.distances(box).argmin())]) for box in found]
        # Ink that went a hair's breadth along with the nearest word is that word's.
        found = [
            box
            for box, shift in zip(found, shifts, strict=True)
            if not 0 < max(map(abs, shift)) <= POSITION_TOLERANCE
            or views.spots(Patch(box.grown(2 * POSITION_TOLERANCE), shift), CONTENT)
        ]
    if found:
        change = Change(Kind.GRAPHICS, Subject.WORDS, Property.LOOK, digest=digest_of(repr(found)))
        yield replace(change, regions=as_regions(found), old_regions=as_regions(found))
