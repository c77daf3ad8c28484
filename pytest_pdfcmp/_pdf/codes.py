"""Finds the marks that may be barcodes, and scans them."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import zxingcpp

from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.drawing import CONTENT, GRAPHICS, Canvas, Layer, Pixels, pixel_size
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark
from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._model.page_parts import Item, describe_bytes
from pytest_pdfcmp._model.redaction import Lost
from pytest_pdfcmp._pdf.objects import PageObjects

# In pixels to the point. The narrowest bars in use are about 0.4 pt wide.
SCALE = 6.0
MAX_PIXELS = 2_000_000
# All in points. A code needs blank paper around it, and its bars lie closer together than the gap.
QUIET_ZONE, MAX_GAP, MIN_SIDE, MAX_SIDE = 8, 14, 5, 520
# The shortest code has this many bars, and they cover this share of its box.
MIN_BARS, MIN_COVER = 12, 0.2
# A larger JPEG, in square points, is a photo or a scan.
MAX_PHOTO_AREA = 150_000
# Of a code's pixels, this share is near its darkest or its lightest.
MIN_TWO_TONE_SHARE = 0.55
# These have no check digit or one weak one, so stripes in a chart can pass for a short one.
MIN_WEAK_PAYLOAD = 6
# In points. A stand-in is drawn to its code's box, which is stored in hundredths.
SAME_EDGE = 0.02
_MATRIX_FORMATS = ("QR", "Micro", "rMQR", "Data Matrix", "Aztec", "PDF417", "Compact", "Maxi")
_WEAK_FORMATS = ("ITF", "Codabar", "DataBar", "DX", "Telepen")


class Code(NamedTuple):
    """A barcode that scans."""

    item: Item
    members: frozenset[int]
    """The numbers of the marks that draw it."""


def read_codes(marks: Sequence[Mark], canvas: Canvas, page: Box, memo: dict[object, Any]) -> list[Code]:
    """`memo` spares the logo on every page of a file a second scan."""
    codes: list[Code] = []
    for group in _likely_groups(marks):
        area = Box.union(mark.box for mark in group).grown(QUIET_ZONE).within(page.grown(QUIET_ZONE))
        if not area.area:
            continue
        members = frozenset(mark.number for mark in group)
        found = _scan(canvas, area, CONTENT, memo)
        # Words set close to a code may keep it from scanning here, though not on paper.
        if not found and _scan(canvas, area, Layer(text=False, marks=members), memo):
            found = _scan(canvas, area, GRAPHICS, memo)
        for item in found:
            assert item.box
            if not any(code.item.box and code.item.box.holds(*item.box.centre) for code in codes):
                inside = (mark for mark in group if mark.box.overlaps(item.box.grown(1)))
                codes.append(Code(item, frozenset(mark.number for mark in inside)))
    return codes


def redacted_codes(lost: Lost, marks: Sequence[Mark], objects: PageObjects) -> Iterator[Code]:
    """The barcodes that redaction removed, each with its stand-in or the picture that it was part of."""
    for group in lost.items:
        for item in group.items if group.check == Kind.GRAPHICS else ():
            if item.box and PLACEHOLDER in item.value:
                stand_ins = [
                    mark for mark in marks if objects.graphics[mark.number].box.distance(item.box) < SAME_EDGE
                ]
                pictures = [mark for mark in marks if mark.bitmap and mark.box.grown(1).encloses(item.box)]
                yield Code(item, frozenset(mark.number for mark in stand_ins or pictures[-1:]))


def _likely_groups(marks: Sequence[Mark]) -> Iterator[list[Mark]]:
    group: list[Mark] = []
    box = Box(0, 0, 0, 0)
    for mark in marks:
        if mark.bitmap:
            is_photo = mark.bitmap.is_lossy and mark.box.area > MAX_PHOTO_AREA
            if min(mark.box.width, mark.box.height) >= MIN_SIDE and not is_photo:
                yield [mark]
        elif _colour(mark) in (None, (255, 255, 255, 255)):
            continue
        elif group and _colour(mark) == _colour(group[0]) and _goes_on(box, group[0], mark):
            group.append(mark)
            box = Box.union([box, mark.box])
        else:
            if _is_dense(group, box):
                yield group
            group, box = [mark], mark.box
    if _is_dense(group, box):
        yield group


def _colour(mark: Mark) -> object:
    return mark.paint.fill or mark.paint.stroke


def _goes_on(box: Box, first: Mark, mark: Mark) -> bool:
    """A code is drawn in one go, and no rule or panel that is drawn next to it is a part of it."""
    is_beside = box.grown(max(MAX_GAP, 8 * min(first.box.width, first.box.height))).overlaps(mark.box)
    is_whole = max(first.segments, mark.segments) >= 4 * MIN_BARS
    return is_beside and (max(mark.box.width, mark.box.height) <= MAX_SIDE / 2 or is_whole)


def _is_dense(group: Sequence[Mark], box: Box) -> bool:
    bars = sum(max(1, mark.segments // 5) for mark in group)
    if bars < MIN_BARS or min(box.width, box.height) < MIN_SIDE or max(box.width, box.height) > MAX_SIDE:
        return False
    return sum(mark.box.area for mark in group) >= MIN_COVER * box.area


def _scan(canvas: Canvas, area: Box, layer: Layer, memo: dict[object, Any]) -> list[Item]:
    scale = min(SCALE, math.sqrt(MAX_PIXELS / area.area))
    pixels = canvas.draw(area[:2], pixel_size(area, scale), scale, layer)
    key = ("scan", pixels.shape, hashlib.sha256(pixels.data).digest())
    if key not in memo:
        memo[key] = list(_decoded(pixels))
    items = []
    for name, payload, pixel_box in memo[key]:
        box = Box(*(edge / scale for edge in pixel_box)).shifted(area.left, area.top)
        items.append(Item(Kind.GRAPHICS.value, name, payload, box.rounded(2)))
    return items


def _decoded(pixels: Pixels) -> Iterator[tuple[str, str, Box]]:
    grey = np.minimum(np.minimum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
    sample = grey[::3, ::3]
    dark, light = int(sample.min()), int(sample.max())
    margin = (light - dark) / 4
    if not margin or np.mean((sample < dark + margin) | (sample > light - margin)) < MIN_TWO_TONE_SHARE:
        return
    for code in zxingcpp.read_barcodes(grey, text_mode=zxingcpp.TextMode.Plain):
        name = str(code.format)
        if name.startswith(_WEAK_FORMATS) and len(code.text) < MIN_WEAK_PAYLOAD:
            continue
        place = code.position
        corners = (place.top_left, place.top_right, place.bottom_right, place.bottom_left)
        # One control character makes a payload binary to the reader, and some writers pad with them.
        is_binary = code.content_type == zxingcpp.ContentType.Binary and not bytes(code.bytes).isascii()
        payload = describe_bytes(bytes(code.bytes)) if is_binary else code.text
        noun = "code" if name.startswith(_MATRIX_FORMATS) else "barcode"
        box = Box.around((corner.x, corner.y) for corner in corners)
        yield f"{name.removesuffix(' Code')} {noun}", payload, box
