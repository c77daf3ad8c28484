"""Finds words that became harder to read: cut off, covered, overlapping or off the page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytest_pdfcmp._compare.looks import LookRequest
from pytest_pdfcmp._compare.pixels.differences import distance, planes_of
from pytest_pdfcmp._compare.pixels.views import DrawablePage, Views
from pytest_pdfcmp._document.boxes import BoxSet, Flags, as_regions
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.drawing import GRAPHICS, WHOLE, pixel_size
from pytest_pdfcmp._model.escaping import shortened
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.options import POSITION_TOLERANCE
from pytest_pdfcmp._model.page import Span
from pytest_pdfcmp._model.page_parts import Item
from pytest_pdfcmp._problems.page import is_cut, is_visible, overlapping_words, runs_off

# In levels of 255. Fainter ink is not seen, and a ground with more contrast has a drawing in it.
MIN_INK, MAX_GROUND_CONTRAST = 8, 40
# A glyph shows when it has ink within this share of its box from each of the four sides.
EDGE_SHARE = 0.4
# Of the close look's resolution. A minus sign of 6 pt text is then still a pixel thick.
RESOLUTION_SHARE = 0.625


class _Words(NamedTuple):
    """The spans of one word on each side. An added word has no old ones."""

    old: Sequence[Span]
    new: Sequence[Span]


def _old_spans(words: Iterable[_Words]) -> list[Span]:
    return list(chain.from_iterable(word.old for word in words))


def _new_spans(words: Iterable[_Words]) -> list[Span]:
    return list(chain.from_iterable(word.new for word in words))


def legibility_changes(views: Views, look: LookRequest, unequal: BoxSet) -> Iterator[Change]:
    """What is wrong with the words that changed or moved, and was not before."""
    changed = []
    for old, new in look.other_words:
        if any(unequal.touch(span.box) for span in (*old, *new)):
            changed.append(_Words(old, new))
    moved = [
        _Words([old], [new])
        for old, new in look.same_words
        if max(abs(new.x - old.x), abs(new.y - old.y)) > POSITION_TOLERANCE or not look.are_partners
    ]
    if not changed and not moved:
        return
    before = _Inspector(views.old, views, _old_spans(changed))
    after = _Inspector(views.new, views, _new_spans(changed))
    found: dict[Property, list[_Words]] = defaultdict(list)
    for old, new in (*changed, *moved):
        problems = after.problems(new)
        known = before.problems(old) if problems else []
        if fresh := [problem for problem in problems if problem not in known]:
            found[fresh[0]].append(_Words(old, new))
    described = {id(word.new) for word in chain.from_iterable(found.values())}
    for old, new in changed:
        if id(new) not in described and (how := _visibility_change(_Words(old, new), before, after)):
            found[how].append(_Words(old, new))
    has_resized_mask = any(new[0].masked and old and _width(old) != _width(new) for old, new in changed)
    for how, words in found.items():
        is_by_mask = (
            has_resized_mask and not look.has_edits and how not in (Property.FAINTER, Property.HEAVIER)
        )
        yield _describe(how, words, is_by_mask)


def _width(spans: Sequence[Span]) -> float:
    return sum(span.width for span in spans)


def _visibility_change(words: _Words, before: "_Inspector", after: "_Inspector") -> Property | None:
    old, new = words
    if not all(map(is_visible, (*old, *new))):
        return None  # That is a matter of style.
    is_same_text = [span.text for span in old] == [span.text for span in new] and not new[0].masked
    hidden = after.hidden_glyphs(new)
    if not hidden and not is_same_text:
        return None
    was_hidden = before.hidden_glyphs(old)
    if is_same_text and hidden != was_hidden and (hidden, was_hidden) != (1.0, 1.0):
        is_slight = hidden and was_hidden and abs(hidden - was_hidden) < 0.01
        return None if is_slight else Property.FAINTER if hidden > was_hidden else Property.HEAVIER
    is_worse = hidden and (not was_hidden or was_hidden < hidden == 1)
    return Property.FAINTER if is_worse else None


def _describe(how: Property, words: Sequence[_Words], is_by_mask: bool) -> Change:
    olds, news = _old_spans(words), _new_spans(words)
    is_masked = is_by_mask or any(span.masked for span in news)
    return Change(
        Kind.GRAPHICS,
        Subject.MASKED_TEXT if is_masked else Subject.WORDS,
        how,
        name="" if is_masked else shortened(" ".join(span.text for span in news[:6]), 60),
        count=len(words),
        regions=as_regions([span.box for span in news]),
        old_regions=as_regions([span.box for span in olds]),
        digest=digest_of(*(span.text for span in news)),
        is_by_mask=is_by_mask,
    )


class _Inspector:
    """`spans` are those whose pixels may be asked about."""

    def __init__(self, drawable: DrawablePage, views: Views, spans: Sequence[Span]) -> None:
        self._drawable, self._views, self._spans = drawable, views, set(spans)
        self._page = drawable.elements.page

    def problems(self, spans: Sequence[Span]) -> list[Property]:
        return list(chain.from_iterable(map(self._problems, filter(is_visible, spans))))

    def _problems(self, span: Span) -> Iterator[Property]:
        if runs_off(span, self._page.box):
            yield Property.OFF_PAGE
        if span in self._spans and is_cut(span, self._clipped):
            yield Property.CLIPPED
        if span in self._overlapping or (span.masked and self._lies_on_a_drawing(span)):
            yield Property.OVERLAP

    @cached_property
    def _clipped(self) -> Sequence[tuple[Box, Box]]:
        return self._drawable.canvas.clipped_texts()

    @cached_property
    def _overlapping(self) -> set[Span]:
        return set(chain.from_iterable(overlapping_words(self._page.spans)))

    def _lies_on_a_drawing(self, span: Span) -> bool:
        box, scale = span.core.within(self._page.box), self._views.scale
        if span.angle or not box.area or any(map(box.overlaps, self._drawable.elements.regions)):
            return False
        ground = planes_of(self._drawable.canvas.draw(box[:2], pixel_size(box, scale), scale, GRAPHICS))
        # A gradient changes slowly, and the edge of a drawing does not.
        steps = (np.abs(np.diff(ground[:, ::2, ::2].astype(np.int16), axis=axis)) for axis in (1, 2))
        return any(step.max(initial=0) > MAX_GROUND_CONTRAST / 2 for step in steps)

    def hidden_glyphs(self, spans: Sequence[Span]) -> float:
        """The share of their glyphs that are covered, clipped, or the colour of their ground."""
        if not spans:
            return 0.0
        boxes, is_hidden = self._glyphs
        if not is_hidden.any():
            return 0.0
        own = np.logical_or.reduce([boxes.centred_in(span.box) for span in spans])
        return float(is_hidden[own].mean()) if own.any() else 0.0

    @cached_property
    def _glyphs(self) -> tuple[BoxSet, Flags]:
        """Those around the spans, and whether each is hidden."""
        area = Box.union(span.box for span in self._spans).grown(2).within(self._page.box)
        # An item whose check is off has no name and no value.
        unchecked = (
            item.box
            for item in self._page.items
            if item == Item(item.check, "", "", item.box) and item.check != Kind.LINKS
        )
        regions = [*self._drawable.elements.regions, *filter(None, unchecked)]
        glyphs = [
            box
            for box in self._drawable.canvas.glyph_boxes()
            if area.holds(*box.centre) and not any(map(box.overlaps, regions))
        ]
        boxes, is_hidden = BoxSet(glyphs), np.zeros(len(glyphs), np.bool_)
        for window in self._views.windows(area) if glyphs else ():
            inside = np.flatnonzero(boxes.centred_in(window))
            if len(inside):
                is_hidden[inside] = self._hidden_in([glyphs[index] for index in inside.tolist()])
        return boxes, is_hidden

    def _hidden_in(self, glyphs: Sequence[Box]) -> Flags:
        window, scale = (
            Box.union(glyphs).grown(1).within(self._page.box),
            RESOLUTION_SHARE * self._views.scale,
        )
        size, canvas = pixel_size(window, scale), self._drawable.canvas
        layers = WHOLE, WHOLE._replace(text=False)
        whole, ground = (planes_of(canvas.draw(window[:2], size, scale, layer)) for layer in layers)
        inked = distance(whole, ground).max(axis=0) > MIN_INK
        sums = np.pad(inked.cumsum(axis=0, dtype=np.int32).cumsum(axis=1), ((1, 0), (1, 0)))
        left, top, right, bottom = ((np.array(glyphs) - (*window[:2], *window[:2])) * scale).T
        across, down = EDGE_SHARE * (right - left), EDGE_SHARE * (bottom - top)

        def has_ink(*edges: NDArray[np.float64]) -> Flags:
            x0, x1 = (
                np.floor(edges[0]).clip(0, size[0]).astype(int),
                np.ceil(edges[2]).clip(0, size[0]).astype(int),
            )
            y0, y1 = (
                np.floor(edges[1]).clip(0, size[1]).astype(int),
                np.ceil(edges[3]).clip(0, size[1]).astype(int),
            )
            found: Flags = sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0] > 0
            return found

        shows = has_ink(left, top, left + across, bottom) & has_ink(right - across, top, right, bottom)
        # PDFium puts each glyph on a whole row of pixels, which may be the next one.
        shows &= has_ink(left, top - 0.5, right, top + down + 0.5) & has_ink(
            left, bottom - down - 0.5, right, bottom + 0.5
        )
        return ~shows
