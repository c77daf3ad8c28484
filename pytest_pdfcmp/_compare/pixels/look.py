"""The close look at one pair of pages, and at what crossed from one page to another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pytest_pdfcmp._compare.displacement import NEW, OLD, Displacement
from pytest_pdfcmp._compare.findings import WordFindings
from pytest_pdfcmp._compare.items import ItemFindings
from pytest_pdfcmp._compare.layout import was_resized
from pytest_pdfcmp._compare.measure.style import style_differences
from pytest_pdfcmp._compare.pixels.annotations import annotation_changes
from pytest_pdfcmp._compare.pixels.codes import CodeLook
from pytest_pdfcmp._compare.pixels.differences import differing, distance, planes_of
from pytest_pdfcmp._compare.pixels.graphics import MarkLook, twin_changes
from pytest_pdfcmp._compare.pixels.masked import masked_changes
from pytest_pdfcmp._compare.pixels.views import Patch, Sheet, Views
from pytest_pdfcmp._compare.pixels.words import SpanPair, comparable, stray_ink_changes, word_changes
from pytest_pdfcmp._compare.verdicts import Crossing, PageVerdict, Stray, Unpaired, pattern_of
from pytest_pdfcmp._document.boxes import BoxSet, box_clusters
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.drawing import CONTENT
from pytest_pdfcmp._model.geometry import Box, box_of
from pytest_pdfcmp._model.marks import COLOUR_TOLERANCE
from pytest_pdfcmp._model.page import Span

# More areas than this are merged where they lie within so many points, since each takes a drawing.
MAX_AREAS, AREA_GAP = 12, 30
SAME_INK_SHARE = 0.02


def look_closely(
    old: Sheet,
    new: Sheet,
    verdict: PageVerdict,
    *,
    words: WordFindings,
    items: ItemFindings,
    displacement: Displacement,
    doubtful: Sequence[Box] | None,
) -> PageVerdict:
    """The verdict on the pages' data, with what their pixels add to it."""
    views = Views(old, new)
    boxes = old.page.box, new.page.box
    page = Box.union(boxes) if was_resized(old.page.frame, new.page.frame) else boxes[0].within(boxes[1])
    areas = views.unequal_areas([page] if doubtful is None else [box.within(page) for box in doubtful])
    area_set = BoxSet([area.grown(0.5) for area in areas])
    if len(areas) > MAX_AREAS:
        areas = [Box.union(areas[index] for index in cluster) for cluster in box_clusters(areas, AREA_GAP)]

    codes = CodeLook(views, items, displacement, area_set)
    changes = [change for change in verdict.changes if not _is_same_colour(change, views)] + codes.changes
    strays: Sequence[Sequence[Stray]] = ((), ())
    if areas or old.marks != new.marks:
        marks = MarkLook(
            views, displacement, areas, tolerance=words.tolerance, taken=codes.taken, blanks=codes.blanks
        )
        changes, strays = changes + marks.changes, marks.strays
        verdict = replace(verdict, repaints=marks.repaints)
    if areas:
        pairs, rewritten = _spans_to_look_at(old, new, words)
        changes += masked_changes(views, words, area_set)
        changes += word_changes(views, pairs, area_set)
        changes += stray_ink_changes(views, pairs, rewritten, areas)
        changes += annotation_changes(views, items, area_set)

    gone, come = (
        Unpaired(
            strays[side],
            [item for item in lone if item not in codes.settled],
            frozenset(map(pattern_of, sheet.marks)),
        )
        for side, lone, sheet in ((OLD, items.gone, old), (NEW, items.come, new))
    )
    return replace(verdict, changes=changes, gone=gone, come=come)


def _is_same_colour(change: Change, views: Views) -> bool:
    """Text in a translucent group has a colour on the page that is not its own."""
    if (change.kind, change.property) != (Kind.STYLE, Property.COLOUR):
        return False
    windows = (
        window for region in change.old_regions + change.regions for window in views.windows(box_of(region))
    )
    for window in windows:
        old, new = map(planes_of, views.draw(Patch(window), CONTENT))
        # A group's glyphs may fall on other pixels, so their extreme levels and their ink are compared.
        ends = (np.stack([planes.min(axis=(1, 2)), planes.max(axis=(1, 2))]) for planes in (old, new))
        inks = [np.abs(planes - np.median(old, axis=(1, 2), keepdims=True)).sum() for planes in (old, new)]
        if (
            distance(*ends).max() > COLOUR_TOLERANCE
            or abs(inks[0] - inks[1]) > SAME_INK_SHARE * max(inks)
            or differing(old, new).any()
        ):
            return False
    return True


def _spans_to_look_at(old: Sheet, new: Sheet, words: WordFindings) -> tuple[list[SpanPair], list[Span]]:
    """The pairs that should have the same ink, and the spans of either side whose ink is known to differ."""
    if words.same_glyphs:
        spans = old.page.spans
        return [(span, span) for span in spans if not span.masked], [span for span in spans if span.masked]
    pairs = []
    rewritten = [span for side in words.rewritten for token in side for span in token.spans]
    for before, after in words.pairs:
        if len(before.spans) != len(after.spans) or style_differences(before, after):
            rewritten += [*before.spans, *after.spans]
            continue
        for pair in zip(before.spans, after.spans, strict=True):
            if comparable(*pair):
                pairs.append(pair)
            else:
                rewritten += pair
    return pairs, rewritten


def look_at_crossing(old: Sheet, new: Sheet, crossing: Crossing) -> list[Change]:
    """What differs about words and marks, between where they were and where they went."""
    views = Views(old, new)
    places = [{(span.x, span.y): span for span in sheet.page.spans} for sheet in (old, new)]
    pairs = []
    for at in range(0, len(crossing.words), 4):
        x, y, new_x, new_y = crossing.words[at : at + 4]
        before, after = places[OLD].get((x, y)), places[NEW].get((new_x, new_y))
        if before and after and before.style == after.style and comparable(before, after):
            pairs.append((before, after))
    return [*twin_changes(views, crossing.marks), *word_changes(views, pairs)]
