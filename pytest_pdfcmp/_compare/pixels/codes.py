"""Barcodes whose payload changed, is masked or is gone are judged by that, and not by their modules."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pytest_pdfcmp._compare.displacement import IN_PLACE, NEW, OLD, Displacement, Side
from pytest_pdfcmp._compare.items import ItemFindings, describe_lone
from pytest_pdfcmp._compare.pixels.views import Sheet, Views
from pytest_pdfcmp._document.boxes import BoxSet
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.content import Item
from pytest_pdfcmp._model.drawing import GRAPHICS, pixel_size
from pytest_pdfcmp._model.geometry import Box, region_of
from pytest_pdfcmp._model.marks import MAX_CARRIER_AREA, Mark, hex_colour
from pytest_pdfcmp._model.page import PLACEHOLDER

# In levels of 255. Modules are small, so their colour is measured only roughly.
MAX_COLOUR_CHANGE = 48


class CodeLook:
    def __init__(self, views: Views, items: ItemFindings, displacement: Displacement, areas: BoxSet) -> None:
        self._sheets, self._displacement = (views.old, views.new), displacement
        self.taken: tuple[set[int], set[int]] = (set(), set())
        """The numbers of the marks that need no further look."""
        self.blanks: list[Box] = []
        """Codes within larger pictures, on the old page."""
        self.changes: list[Change] = []
        self.settled: list[Item] = []
        """Codes without a partner that are neither added nor removed."""

        for old, new in items.pairs:
            if (
                old.check == Kind.GRAPHICS
                and old.box
                and new.box
                and (old.value != new.value or PLACEHOLDER in new.value)
            ):
                self._take(OLD, old.box)
                self._take(NEW, new.box)
                self.changes += self._colour_changes(old.box, new, views.scale)
        for side, lone in ((OLD, items.gone), (NEW, items.come)):
            for code in lone:
                if code.check == Kind.GRAPHICS and code.box:
                    self._judge_lone(code, code.box, side, areas)

    def _take(self, side: Side, box: Box) -> None:
        members = self._sheets[side].code_members.get(box, frozenset())
        marks = [mark for mark in self._sheets[side].marks if mark.number in members]
        if any(mark.bitmap and mark.box.area > MAX_CARRIER_AREA * box.area for mark in marks):
            right, down = (
                next(iter(self._displacement.shifts_near(box, side)), IN_PLACE) if side == NEW else IN_PLACE
            )
            self.blanks.append(box.shifted(-right, -down).grown(2))
        else:
            self.taken[side].update(members)

    def _judge_lone(self, code: Item, box: Box, side: Side, areas: BoxSet) -> None:
        remains = self._remains(box, side)
        if not areas.touch(box) or (remains and side == NEW):
            # One side scans only just. Whether anything changed is for the pixels to say.
            self.settled.append(code)
        elif remains:
            self.settled.append(code)
            place = region_of(Box.union(mark.box for mark in remains))
            change = describe_lone(code, code.name, is_new=False)
            self.changes.append(replace(change, property=Property.UNREADABLE, regions=(place,)))
        else:
            self._take(side, box)

    def _remains(self, box: Box, side: Side) -> list[Mark]:
        """The marks that fill the code's place on the other page."""
        sign = 1 if side == OLD else -1
        for right, down in [*self._displacement.shifts_near(box, side)[:2], IN_PLACE]:
            place = box.shifted(sign * right, sign * down)
            near = [
                mark
                for mark in self._sheets[1 - side].marks
                if mark.box.overlaps(place)
                and (
                    place.grown(2).encloses(mark.box)
                    or (
                        mark.bitmap
                        and mark.box.grown(2).encloses(place)
                        and mark.box.area <= 4 * MAX_CARRIER_AREA * place.area
                    )
                )
            ]
            if near and Box.union(mark.box for mark in near).within(place).area > 0.7 * place.area:
                return near
        return []

    def _colour_changes(self, old: Box, new: Item, scale: float) -> Iterator[Change]:
        assert new.box
        tones = _tones(self._sheets[OLD], old, scale), _tones(self._sheets[NEW], new.box, scale)
        for before, after in zip(*tones, strict=True):
            if max(abs(a - b) for a, b in zip(before, after, strict=True)) > MAX_COLOUR_CHANGE:
                change = Change(
                    Kind.GRAPHICS,
                    Subject.CODE,
                    Property.COLOUR,
                    new.name,
                    old=hex_colour(before),
                    new=hex_colour(after),
                )
                yield replace(change, regions=(region_of(new.box),), old_regions=(region_of(old),))


def _tones(sheet: Sheet, box: Box, scale: float) -> list[tuple[int, int, int, int]]:
    """A code's dark colour and its light one."""
    pixels = sheet.canvas.draw(box[:2], pixel_size(box, scale), scale, GRAPHICS)[..., :3].reshape(-1, 3)
    ordered = pixels[np.argsort(pixels.sum(axis=1), kind="stable")]
    return [
        (int(red), int(green), int(blue), 255)
        for red, green, blue in ordered[[len(ordered) // 10, -1 - len(ordered) // 10]]
    ]
