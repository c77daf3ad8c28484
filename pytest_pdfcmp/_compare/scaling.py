"""Recognises a page that was printed at another scale, so that this is one change and the rest is checked."""

import statistics
from dataclasses import replace

from pytest_pdfcmp._compare.findings import WordFindings
from pytest_pdfcmp._compare.pixels.views import Sheet
from pytest_pdfcmp._model.geometry import Zoom
from pytest_pdfcmp._model.page import Span

# This share of the words must have grown, and spread, by one factor.
MIN_SCALED_SHARE = 0.8
MIN_WORDS = 3
# In points. Words nearer to each other say little about a scale.
MIN_SPREAD = 30
# Sizes are rounded, so their ratio is only this exact.
FACTOR_TOLERANCE = 0.01


def page_zoom(words: WordFindings) -> Zoom | None:
    """What takes the old page to the new one. None for a larger font, which does not spread the words."""
    if len(words.restyled) < max(MIN_WORDS, MIN_SCALED_SHARE * len(words.pairs)):
        return None
    spans = [(old.spans[0], new.spans[0]) for old, new in words.restyled]
    ratio = statistics.median(new.style.size / old.style.size for old, new in spans)
    if abs(ratio - 1) <= FACTOR_TOLERANCE:
        return None
    axis = max("xy", key=lambda name: _spread([getattr(old, name) for old, _ in spans]))
    before, after = ([getattr(pair[side], axis) for pair in spans] for side in (0, 1))
    if _spread(before) < MIN_SPREAD or len({round(old.y) for old, _ in spans}) < 2:
        return None
    half = len(spans) // 2
    ordered = sorted(zip(before, after, strict=True))
    slopes = [(d - b) / (c - a) for (a, b), (c, d) in zip(ordered, ordered[half:], strict=False) if c - a > 1]
    factor = statistics.median(slopes or [1])
    right = statistics.median(new.x - factor * old.x for old, new in spans)
    down = statistics.median(new.y - factor * old.y for old, new in spans)
    zoom = Zoom(factor, right, down)
    fitting = sum(
        max(abs(a - b) for a, b in zip(zoom.point(old.x, old.y), (new.x, new.y), strict=True)) <= 1
        for old, new in spans
    )
    return (
        zoom if abs(factor - ratio) <= FACTOR_TOLERANCE and fitting >= MIN_SCALED_SHARE * len(spans) else None
    )


def _spread(values: list[float]) -> float:
    return max(values) - min(values)


def zoomed(sheet: Sheet, zoom: Zoom) -> Sheet:
    """The page as it would be at that scale."""
    factor = zoom.factor

    def moved(span: Span) -> Span:
        x, y = zoom.point(span.x, span.y)
        style = span.style._replace(size=round(span.style.size * factor, 2))
        return span._replace(x=x, y=y, width=span.width * factor, reach=span.reach * factor, style=style)

    marks = []
    for mark in sheet.marks:
        dash = tuple(round(length * factor, 1) for length in mark.paint.dash)
        paint = mark.paint._replace(width=round(mark.paint.width * factor, 2), dash=dash)
        marks.append(mark._replace(box=zoom.box(mark.box), paint=paint, dpi=mark.dpi / factor))
    items = tuple(item._replace(box=item.box and zoom.box(item.box)) for item in sheet.page.items)
    sheet.canvas.zoom = zoom
    return replace(
        sheet,
        page=replace(sheet.page, spans=tuple(map(moved, sheet.page.spans)), items=items, glyph_digest=""),
        marks=marks,
        code_members={zoom.box(box): members for box, members in sheet.code_members.items()},
        appearances={zoom.box(box): tuple(map(moved, spans)) for box, spans in sheet.appearances.items()},
    )
