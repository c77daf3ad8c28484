"""Says where something is by the words nearest to it."""

from collections.abc import Sequence
from dataclasses import replace

from pytest_pdfcmp._document.boxes import BoxSet
from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.claims import Place
from pytest_pdfcmp._model.escaping import shortened
from pytest_pdfcmp._model.geometry import Box, box_of
from pytest_pdfcmp._model.page import Joint, Page, Span, rows_of

MAX_LENGTH = 40
MAX_SPANS = 12
_MARKS = (Subject.FILL, Subject.RULE, Subject.SHAPE, Subject.DRAWING, Subject.PICTURE)


def placed(change: Change, old: Page | None, new: Page | None) -> Change:
    """A change to graphics with its place. One that lies within a barcode is named after that."""
    regions, page = (change.regions, new) if change.regions else (change.old_regions, old)
    if (
        change.kind != Kind.GRAPHICS
        or not regions
        or not page
        or (change.subject == Subject.WORDS and change.name)
    ):
        return change
    boxes = [box_of(region) for region in regions]
    for item in page.items if change.subject in _MARKS[:-1] else ():
        if item.check == Kind.GRAPHICS and item.box and all(map(item.box.grown(3).encloses, boxes)):
            change = replace(change, subject=Subject.CODE, name=item.name, count=1)
    return replace(
        change, place=place_of(min(boxes, key=lambda box: (box.top, box.left)), page, change.subject)
    )


def place_of(box: Box, page: Page, subject: Subject) -> Place | None:
    spans = _level_spans(page)
    if not spans:
        return None
    boxes = BoxSet([span.box for span in spans])
    inside = boxes.centred_in(box)
    if inside.any() and subject in _MARKS:
        return Place("behind", _line_at(spans, int(inside.argmax()), box))
    nearest = int(boxes.gaps(box).argmin())
    near = spans[nearest].box
    if near.top < box.centre[1] < near.bottom or (box.top < near.centre[1] < box.bottom):
        return Place("beside", _line_at(spans, nearest))
    return Place("below" if near.centre[1] < box.centre[1] else "above", _line_at(spans, nearest))


def _level_spans(page: Page) -> list[Span]:
    return [span for span in page.spans if not span.angle]


def _line_at(spans: Sequence[Span], at: int, within: Box | None = None) -> str:
    """The start of the line that a span is on."""
    y = spans[at].y
    start = at
    while not within and start and spans[start].joint < Joint.ROW and abs(spans[start - 1].y - y) < 1:
        start -= 1
    line: list[Span] = []
    for span in spans[start : start + MAX_SPANS]:
        if abs(span.y - y) >= 1 or (line and span.joint == Joint.ROW):
            break
        line.append(span)
    return shortened(" | ".join(rows_of(line)[0]).removeprefix(" | ").strip(), MAX_LENGTH)
