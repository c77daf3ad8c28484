"""Finds what a page prints and does not show, or shows and does not print."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as c

from pytest_pdfcmp._model.drawing import ODD_GROUND, Pixels, pixel_size
from pytest_pdfcmp._model.geometry import Box, Zoom
from pytest_pdfcmp._pdf.document import OpenPage
from pytest_pdfcmp._pdf.objects import PageObject, PageObjects
from pytest_pdfcmp._pdf.pixels import PIXELS_PER_POINT, paint
from pytest_pdfcmp._pdf.structure import entry, listed, number_of, text_of

# A4 fits at full resolution. Larger areas are drawn coarser.
MAX_PIXELS = 2_100_000
# In points, so that an object's soft edge is drawn with it.
MARGIN = 1

_GROUND = np.array([*ODD_GROUND, 255], np.uint8).view(np.uint32)


class PrintDifferences(NamedTuple):
    added: list[PageObject]
    """The objects that only a printout has."""
    omitted: list[PageObject]


def print_only_annotations(page_object: Any, has_print_layers: bool) -> list[int]:
    """The indexes of the annotations that print, and that the screen does not or may not show."""
    indexes = []
    for index, annotation in enumerate(listed(entry(page_object, "/Annots"))):
        flags = int(number_of(entry(annotation, "/F")))
        is_printed = flags & c.FPDF_ANNOT_FLAG_PRINT and not flags & c.FPDF_ANNOT_FLAG_HIDDEN
        is_in_layer = has_print_layers and entry(annotation, "/OC") is not None
        is_drawn = text_of(entry(annotation, "/Subtype")) not in ("Link", "Popup")
        if is_drawn and is_printed and (flags & c.FPDF_ANNOT_FLAG_NOVIEW or is_in_layer):
            indexes.append(index)
    return indexes


def print_differences(page: OpenPage, objects: PageObjects, among: Sequence[PageObject]) -> PrintDifferences:
    """Among texts, or among graphics.

    PDFium does not say which layer an object is in, so groups are drawn both ways and halved.
    """
    found = PrintDifferences([], [])
    pending = [among] if among else []
    with _switched_off(objects):
        while pending:
            group = pending.pop()
            with _switched_on(group):
                box = _area(page, group)
                shown = _draw(page, box, printing=False)
                printed = _draw(page, box, printing=True)
            if np.array_equal(shown, printed):
                continue
            # A group may also hold what is never drawn, which adds nothing to a digest, but has words.
            is_settled = len(group) == 1 or group[0].kind != c.FPDF_PAGEOBJ_TEXT
            if is_settled and _is_blank(shown):
                found.added.extend(group)
            elif is_settled and _is_blank(printed):
                found.omitted.extend(group)
            elif half := len(group) // 2:
                pending += [group[half:], group[:half]]
    return found


def digest_of_objects(
    page: OpenPage,
    objects: PageObjects,
    wanted: Sequence[PageObject],
    blanks: Sequence[Box],
    *,
    printing: bool,
) -> str:
    """A hash of how these objects look by themselves, outside the blanks."""
    with _switched_off(objects), _switched_on(wanted):
        box = Box(0, 0, *page.frame[:2])
        return _digest(_draw(page, box, printing=printing), box, blanks)


def digest_of_annotation(page: OpenPage, box: Box, blanks: Sequence[Box]) -> str:
    """A hash of how a rectangle prints, outside the blanks, on a page that has nothing but annotations."""
    return _digest(_draw(page, box, printing=True, annotations=True), box, blanks)


def _digest(pixels: Pixels, box: Box, blanks: Sequence[Box]) -> str:
    for blank in blanks:
        if blank.overlaps(box):
            left, top, right, bottom = _to_pixels(box).box(blank.within(box))
            part = slice(math.floor(top), math.ceil(bottom)), slice(math.floor(left), math.ceil(right))
            pixels.view(np.uint32)[part] = _GROUND
    return hashlib.sha256(pixels.data).hexdigest()[:12]


def _area(page: OpenPage, group: Sequence[PageObject]) -> Box:
    return Box.union(drawn.box for drawn in group).grown(MARGIN).within(Box(0, 0, *page.frame[:2]))


def _to_pixels(box: Box) -> Zoom:
    scale = min(PIXELS_PER_POINT, math.sqrt(MAX_PIXELS / (max(box.width, 1) * max(box.height, 1))))
    return Zoom(scale, -box.left * scale, -box.top * scale)


def _draw(page: OpenPage, box: Box, *, printing: bool, annotations: bool = False) -> Pixels:
    to_pixels = _to_pixels(box)
    columns, rows = pixel_size(box, to_pixels.factor)
    pixels = np.empty((rows, columns, 4), np.uint8)
    pixels.view(np.uint32)[:] = _GROUND
    paint(page, pixels, to_pixels, annotations=annotations, printing=printing)
    return pixels


def _is_blank(pixels: Pixels) -> bool:
    return bool((pixels.view(np.uint32) == _GROUND).all())


def _switched_off(objects: PageObjects) -> AbstractContextManager[None]:
    return _switched([*objects.texts, *objects.graphics], on=False)


def _switched_on(group: Sequence[PageObject]) -> AbstractContextManager[None]:
    return _switched(group, on=True)


@contextmanager
def _switched(group: Sequence[PageObject], *, on: bool) -> Iterator[None]:
    for drawn in group:
        c.FPDFPageObj_SetIsActive(drawn.handle, on)
    yield
    for drawn in group:
        c.FPDFPageObj_SetIsActive(drawn.handle, not on)
