"""Hands open pages to the close look, and draws them for the report. It runs in a worker."""

import io
import math
from dataclasses import replace

from pytest_pdfcmp._compare.page import compare_sheets
from pytest_pdfcmp._compare.pixels.views import Sheet
from pytest_pdfcmp._compare.verdicts import PageVerdict, Stray, Unpaired, pattern_of
from pytest_pdfcmp._engine.reading import PageReading
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page import Page
from pytest_pdfcmp._pdf.pixels import render_picture
from pytest_pdfcmp._pdf.text_runs import Runs, boxes_of_runs
from pytest_pdfcmp._signature.encoding import decode_page
from pytest_pdfcmp._signature.entries import StoredPage

# A report's pictures have 144 dpi, at which 6 pt text reads. A label gets more, and a poster less.
PICTURE_SCALE, SMALL_PAGE_PIXELS, MAX_PICTURE_PIXELS = 2.0, 1_000_000, 17_000_000
MAX_SMALL_PAGE_SCALE = 5.0
WEBP_MAX_SIDE = 16_000
# In points, around a run of text. A font's own figures may understate how far its glyphs reach.
RUN_MARGIN = 6


def judge_readings(
    old: PageReading, new: PageReading, options: Options, *, runs: Runs | None, old_words: str
) -> PageVerdict:
    doubtful = _doubtful_boxes(old, new, runs) if runs else None
    if doubtful is not None and old_words and not new.appearances:
        # The snapshot spares a reading of the old page, but only a fresh one may fail it.
        if old.objects.uses_generic_font:
            assert old.text  # Before anything is drawn, which may bend a stand-in font.
        stored = decode_page(StoredPage(old.number, "", words=old_words))
        after = _sheet(new, new.page)
        before = replace(after, page=stored, canvas=old.canvas, regions=old.regions, clipped=())
        if (verdict := compare_sheets(before, after, options, doubtful)).matches:
            return verdict
        old.canvas.zoom = new.canvas.zoom
    return compare_sheets(*sheets_of(old, new), options, doubtful)


def _doubtful_boxes(old: PageReading, new: PageReading, runs: Runs) -> list[Box] | None:
    before = boxes_of_runs(runs.old, runs.unlike, old.objects)
    after = boxes_of_runs(runs.new, runs.unlike, new.objects)
    if before is None or after is None or len(before) != len(after):
        return None
    boxes = [Box.union(pair).grown(RUN_MARGIN) for pair in zip(before, after, strict=True)]
    return [Box.union(boxes)] if len(boxes) > 8 else boxes


def sheets_of(old: PageReading, new: PageReading) -> tuple[Sheet, Sheet]:
    # Both texts are read before anything is drawn, which may bend a stand-in font.
    assert old.text
    assert new.text
    return _sheet(old, old.page), _sheet(new, new.page)


def _sheet(reading: PageReading, page: Page) -> Sheet:
    return Sheet(
        page=page,
        canvas=reading.canvas,
        marks=reading.marks,
        regions=reading.regions,
        code_members={code.item.box: code.members for code in reading.codes if code.item.box},
        appearances=reading.appearances,
        clipped=reading.clipping[0] if any(span.masked for span in page.spans) else (),
    )


def unpaired_contents(reading: PageReading, options: Options) -> Unpaired:
    """The marks and items of a page that was inserted or removed."""
    items = [item for item in reading.page.items if item.check in options.checks]
    if Kind.GRAPHICS not in options.checks:
        return Unpaired(items=items)
    marks = [mark for mark in reading.marks_but_codes() if mark.box.area]
    return Unpaired([Stray(mark) for mark in marks], items, frozenset(map(pattern_of, marks)))


def page_picture(reading: PageReading) -> bytes:
    width, height = (max(side, 1) for side in reading.opened.frame[:2])
    scale = max(PICTURE_SCALE, min(MAX_SMALL_PAGE_SCALE, math.sqrt(SMALL_PAGE_PIXELS / (width * height))))
    scale = min(scale, math.sqrt(MAX_PICTURE_PIXELS / (width * height)), WEBP_MAX_SIDE / max(width, height))
    picture = render_picture(reading.opened, scale)
    photos = sum(mark.box.area for mark in reading.marks if mark.bitmap and mark.bitmap.is_lossy)
    is_photo = photos > width * height / 10
    output = io.BytesIO()
    picture.save(
        output, "WEBP", lossless=not is_photo, quality=85 if is_photo else 0, method=0 if is_photo else 1
    )
    return output.getvalue()
