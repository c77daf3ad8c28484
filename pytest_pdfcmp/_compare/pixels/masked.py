"""A masked value may be anything, but it must still be there to be read."""

from collections.abc import Iterator, Sequence

import numpy as np

from pytest_pdfcmp._compare.findings import WordFindings
from pytest_pdfcmp._compare.pixels.differences import Planes, distance, planes_of
from pytest_pdfcmp._compare.pixels.views import Sheet, Views
from pytest_pdfcmp._document.boxes import BoxSet, as_regions
from pytest_pdfcmp._model.changes import Change, Property, Trigger
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.drawing import CONTENT, GRAPHICS, pixel_size
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page import Span
from pytest_pdfcmp._signature.defects import is_cut, is_visible, overlapping_words, runs_off

# In levels of 255. Fainter ink is not seen, and a ground with more contrast has a drawing in it.
MIN_INK, MAX_GROUND_CONTRAST = 24, 40
# In em. No space, or side of a narrow letter, leaves this much of a value blank.
MAX_INNER_BLANK, MAX_END_BLANK = 1.5, 0.45
# Of the height of its capitals, the share that a value's ink spans.
MIN_INKED_HEIGHT = 0.6


def masked_changes(views: Views, words: WordFindings, areas: BoxSet) -> Iterator[Change]:
    """What is wrong with masked values, and with the words that they pushed, and was not before."""
    if words.same_glyphs:
        groups = [([span], [span]) for span in views.old.page.spans if span.masked]
    else:
        masked = [pair for pair in words.sure_pairs if any(span.masked for span in pair[1].spans)]
        groups = [(list(old.spans), list(new.spans)) for old, new in masked + words.excused_moves]
    groups = [(old, new) for old, new in groups if any(areas.touch(span.box) for span in old + new)]
    if not groups:
        return
    inspectors = _Inspector(views.old, views.scale), _Inspector(views.new, views.scale)
    found: dict[tuple[Property, bool], list[tuple[Span, Span]]] = {}
    for old, new in groups:
        faults = inspectors[1].faults(new)
        known = inspectors[0].faults(old) if faults else []
        if fresh := [fault for fault in faults if fault not in known]:
            is_pushed = not any(span.masked for span in new)
            grew = sum(span.width for span in new) > sum(span.width for span in old)
            is_by_length = (grew or is_pushed) and fresh[0] != Property.FAINTER
            found.setdefault((fresh[0], is_by_length), []).append((old[0], new[0]))
    for (fault, is_by_length), pairs in found.items():
        yield Change(
            Kind.GRAPHICS,
            Subject.MASKED_TEXT,
            fault,
            count=len(pairs),
            regions=as_regions([new.box for _, new in pairs]),
            old_regions=as_regions([old.box for old, _ in pairs]),
            trigger=Trigger.MASK if is_by_length else None,
        )


class _Inspector:
    def __init__(self, sheet: Sheet, scale: float) -> None:
        self._sheet, self._scale = sheet, scale
        self._spans = sheet.page.spans
        self._boxes = BoxSet([span.box for span in self._spans])

    def faults(self, spans: Sequence[Span]) -> list[Property]:
        return [fault for span in spans if is_visible(span) for fault in self._faults(span)]

    def _faults(self, span: Span) -> Iterator[Property]:
        sheet = self._sheet
        if runs_off(span, sheet.page.box):
            yield Property.OFF_PAGE
        if is_cut(span, sheet.clipped):
            yield Property.CLIPPED
        nearby = [self._spans[index] for index in np.flatnonzero(self._boxes.overlapping(span.box)).tolist()]
        if len(nearby) > 1 and any(span in pair for pair in overlapping_words(nearby)):
            yield Property.OVERLAP
        box = (span.box if span.angle else span.core).within(sheet.page.box)
        if not span.masked or not box.area or any(map(box.overlaps, sheet.regions)):
            return
        size = pixel_size(box, self._scale)
        with_text, ground = (
            planes_of(sheet.canvas.draw(box[:2], size, self._scale, layer)) for layer in (CONTENT, GRAPHICS)
        )
        if (
            not span.angle
            and int((ground.max(axis=(1, 2)) - ground.min(axis=(1, 2))).max()) > MAX_GROUND_CONTRAST
        ):
            yield Property.OVERLAP
        if is_partly_blank(distance(with_text, ground), span, box):
            yield Property.FAINTER


def is_partly_blank(ink: Planes, span: Span, box: Box) -> bool:
    """Whether a value's ink leaves out more of its box than spaces do."""
    inked = ink.max(axis=0) > MIN_INK
    columns, rows = np.flatnonzero(inked.any(axis=0)), np.flatnonzero(inked.any(axis=1))
    if not len(columns) or span.angle:
        return not len(columns)
    em = span.style.size * inked.shape[1] / box.width
    ends = max(columns[0], inked.shape[1] - 1 - columns[-1])
    is_low = rows[-1] - rows[0] < MIN_INKED_HEIGHT * inked.shape[0]
    return bool(ends > MAX_END_BLANK * em or np.diff(columns).max(initial=0) > MAX_INNER_BLANK * em or is_low)
