"""The close look at all that went from one page to another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pytest_pdfcmp._compare.looks import LookRequest, LookResult, SpanPair
from pytest_pdfcmp._compare.pixels.annotations import annotation_changes
from pytest_pdfcmp._compare.pixels.differences import differing, distance, planes_of
from pytest_pdfcmp._compare.pixels.legibility import legibility_changes
from pytest_pdfcmp._compare.pixels.marks import look_at_marks
from pytest_pdfcmp._compare.pixels.views import DrawablePage, Patch, Views, merged_boxes
from pytest_pdfcmp._compare.pixels.words import extra_ink_changes, word_changes
from pytest_pdfcmp._compare.rules.layout.page import was_resized
from pytest_pdfcmp._document.boxes import BoxSet
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.drawing import CONTENT, GRAPHICS, Canvas, pixel_size
from pytest_pdfcmp._model.geometry import Box, Zoom, region_of
from pytest_pdfcmp._model.marks import COLOUR_TOLERANCE, Colour, hex_colour
from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._model.page_parts import Item

# More areas than this are merged where they lie within so many points, since each takes a drawing.
MAX_AREAS, AREA_GAP = 12, 30
SAME_INK_SHARE = 0.02
# In levels of 255. A barcode's modules are small, so their colour is measured only roughly.
MAX_CODE_COLOUR_CHANGE = 48


def look_closely(
    look: LookRequest, old: Canvas, new: Canvas, doubtful: Sequence[Box] | None = None
) -> LookResult:
    """Outside `doubtful`, where that is given, the pages are known to draw alike."""
    old.zoom = look.old.zoom
    views = Views(DrawablePage(look.old, old), DrawablePage(look.new, new))
    areas = _unequal_areas(views, look, doubtful)
    unequal = BoxSet([area.grown(0.5) for area in areas])
    if len(areas) > MAX_AREAS:
        areas = merged_boxes(areas, AREA_GAP)
    look_result = LookResult(alike_colours=_alike_colours(views, look.recoloured))
    if areas:
        look_result.changes += legibility_changes(views, look, unequal)
        look_result.changes += word_changes(views, look.same_words, unequal)
        look_result.changes += annotation_changes(views, look.items, unequal)
        look_result.changes += _code_colours(views, look.items)
    if areas and look.are_partners:
        look_result.changes += extra_ink_changes(views, look.same_words, areas)
    look_at_marks(views, look, look_result, areas, unequal)  # Last, since it repaints the old page.
    return look_result


def _unequal_areas(views: Views, look: LookRequest, doubtful: Sequence[Box] | None) -> list[Box]:
    """Where two partners differ at all. Nothing else of them needs a closer look."""
    boxes = look.old.page.box, look.new.page.box
    if not look.are_partners or was_resized(look.old.page.frame, look.new.page.frame):
        return [Box.union(boxes)]
    page = boxes[0].within(boxes[1])
    if doubtful is None or look.old.zoom != Zoom():
        return views.unequal_areas([page])
    return views.unequal_areas(box.within(page) for box in doubtful)


def _alike_colours(views: Views, pairs: Sequence[SpanPair]) -> set[tuple[str, str]]:
    """Text in a translucent group has a colour on the page that is not its own."""
    verdicts: dict[tuple[str, str], bool] = {}
    for old, new in pairs:
        colours = hex_colour(old.style.color), hex_colour(new.style.color)
        if verdicts.get(colours, True):
            shift = new.x - old.x, new.y - old.y
            verdicts[colours] = all(
                _is_drawn_alike(views, Patch(box, shift)) for box in views.windows(old.box)
            )
    return {colours for colours, is_alike in verdicts.items() if is_alike}


def _is_drawn_alike(views: Views, patch: Patch) -> bool:
    old, new = map(planes_of, views.draw(patch, CONTENT))
    # A group's glyphs may fall on other pixels, so their extreme levels and their ink are compared.
    ends = (np.stack([planes.min(axis=(1, 2)), planes.max(axis=(1, 2))]) for planes in (old, new))
    inks = [np.abs(planes - np.median(old, axis=(1, 2), keepdims=True)).sum() for planes in (old, new)]
    return bool(
        distance(*ends).max() <= COLOUR_TOLERANCE
        and abs(inks[0] - inks[1]) <= SAME_INK_SHARE * max(inks)
        and not differing(old, new).any()
    )


def _code_colours(views: Views, pairs: Sequence[tuple[Item, Item]]) -> Iterator[Change]:
    """Of the barcodes whose modules are not compared."""
    for old, new in pairs:
        if new.check != Kind.GRAPHICS or not old.box or not new.box:
            continue
        if old.value == new.value and PLACEHOLDER not in new.value:
            continue
        tones = (
            code_tones(views.old.canvas, old.box, views.scale),
            code_tones(views.new.canvas, new.box, views.scale),
        )
        for before, after in zip(*tones, strict=True):
            if max(abs(a - b) for a, b in zip(before, after, strict=True)) > MAX_CODE_COLOUR_CHANGE:
                change = Change(Kind.GRAPHICS, Subject.CODE, Property.COLOUR, new.name)
                change = replace(change, old=hex_colour(before), new=hex_colour(after))
                yield replace(change, regions=(region_of(new.box),), old_regions=(region_of(old.box),))


def code_tones(canvas: Canvas, box: Box, scale: float) -> list[Colour]:
    """A code's dark colour and its light one."""
    pixels = canvas.draw(box[:2], pixel_size(box, scale), scale, GRAPHICS)[..., :3].reshape(-1, 3)
    ordered = pixels[np.argsort(pixels.sum(axis=1), kind="stable")]
    ends = ordered[[len(ordered) // 10, -1 - len(ordered) // 10]]
    return [(int(red), int(green), int(blue), 255) for red, green, blue in ends]
