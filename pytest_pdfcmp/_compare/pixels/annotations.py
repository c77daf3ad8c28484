"""Looks at what fields and annotations draw, each in its old and its new place."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pytest_pdfcmp._compare.measure.items import RECTANGLE_TOLERANCE
from pytest_pdfcmp._compare.pixels.differences import Planes, distance, planes_of
from pytest_pdfcmp._compare.pixels.views import DrawablePage, Patch, Views, shift_between
from pytest_pdfcmp._document.boxes import BoxSet
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, item_subject
from pytest_pdfcmp._model.drawing import ODD_GROUND, WHOLE, Layer, pixel_size
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Box, region_of
from pytest_pdfcmp._model.marks import look_alike
from pytest_pdfcmp._model.page import PLACEHOLDER, Span
from pytest_pdfcmp._model.page_parts import Item

ALONE = Layer(text=False, annotations=True, marks=frozenset(), ground=ODD_GROUND)
# In points: the usual border of a field, which a masked value does not excuse.
BORDER_WIDTH = 1.5
# In levels of 255. Fainter ink is not seen on a field's ground, which is only estimated.
MIN_INK = 24
# In em. No space, or side of a narrow letter, leaves this much of a value blank.
MAX_INNER_BLANK, MAX_END_BLANK = 1.5, 0.45
# Of the height of its capitals, the share that a value's ink spans.
MIN_INKED_HEIGHT = 0.6


def annotation_changes(views: Views, pairs: Sequence[tuple[Item, Item]], areas: BoxSet) -> Iterator[Change]:
    """Of those whose data are the same. The others have been reported."""
    for old, new in pairs:
        if new.check not in (Kind.FIELDS, Kind.ANNOTATIONS) or not old.box or not new.box:
            continue
        shift = shift_between(old.box, new.box)
        is_alike = (
            old._replace(box=None) == new._replace(box=None)
            and old.box.shifted(*shift).distance(new.box) <= RECTANGLE_TOLERANCE
        )
        if not is_alike or not (areas.touch(old.box) or areas.touch(new.box)):
            continue
        blank = Change(Kind.GRAPHICS, item_subject(new.check), Property.LOOK, new.name)
        blank = replace(blank, regions=(region_of(new.box),), old_regions=(region_of(old.box),))
        before, after = _varying(old, views.old), _varying(new, views.new)
        problems = _problems(views.new, new.box, after, views.scale)
        known = _problems(views.old, old.box, before, views.scale) if problems else []
        if fresh := [problem for problem in problems if problem not in known]:
            yield replace(blank, property=fresh[0], is_by_mask=fresh[0] == Property.CLIPPED)
        elif before and after and not _same_style(before[0], after[0]):
            yield replace(blank, digest=digest_of(repr((before[0].style, after[0].style))))
        else:
            inner = old.box.grown(-BORDER_WIDTH)
            lines = [span.box for span in before] + [span.box.shifted(-shift[0], -shift[1]) for span in after]
            blanks = [
                line._replace(left=inner.left, right=inner.right).grown(1).within(inner) for line in lines
            ]
            # PDFium starts the text of a field that it draws itself nearer to the edge than that.
            blanks += [line.within(old.box) for line in lines]
            patch = Patch(old.box, shift)
            # Alone, it shows a white fill that is lost; on the page, whether anyone would see that.
            if (spots := views.spots(patch, ALONE, blanks=blanks)) and views.spots(
                patch, WHOLE, blanks=blanks
            ):
                yield replace(blank, digest=digest_of(*(spot.digest for spot in spots)))


def _varying(item: Item, drawable: DrawablePage) -> Sequence[Span]:
    """The words that a mask lets vary. A field may show its masked value in another form."""
    spans = drawable.elements.appearances.get(item.box, ()) if item.box else ()
    masked = [span for span in spans if span.masked]
    return masked or (spans if item.check == Kind.FIELDS and PLACEHOLDER in item.value else ())


def _same_style(old: Span, new: Span) -> bool:
    """Sizes are left out, since a field may shrink a longer value to fit."""
    return old.style.font == new.style.font and look_alike(old.style.color, new.style.color)


def _problems(drawable: DrawablePage, rectangle: Box, spans: Sequence[Span], scale: float) -> list[Property]:
    problems = []
    for span in spans:
        if not span.angle and not rectangle.grown(0.5).encloses(span.core):
            problems.append(Property.CLIPPED)
        box = (span.box if span.angle else span.core).within(rectangle)
        if box.area:
            shown = planes_of(drawable.canvas.draw(box[:2], pixel_size(box, scale), scale, WHOLE))
            ground = np.median(shown, axis=(1, 2), keepdims=True).astype(np.uint8)
            if _is_partly_blank(distance(shown, ground), span, box):
                problems.append(Property.FAINTER)
    return problems


def _is_partly_blank(ink: Planes, span: Span, box: Box) -> bool:
    """Whether a value's ink leaves out more of its box than spaces do."""
    inked = ink.max(axis=0) > MIN_INK
    columns, rows = np.flatnonzero(inked.any(axis=0)), np.flatnonzero(inked.any(axis=1))
    if not len(columns) or span.angle:
        return not len(columns)
    em = span.style.size * inked.shape[1] / box.width
    ends = max(columns[0], inked.shape[1] - 1 - columns[-1])
    is_low = rows[-1] - rows[0] < MIN_INKED_HEIGHT * inked.shape[0]
    return bool(ends > MAX_END_BLANK * em or np.diff(columns).max(initial=0) > MAX_INNER_BLANK * em or is_low)
