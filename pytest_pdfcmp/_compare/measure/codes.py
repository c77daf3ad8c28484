"""Barcodes whose payload changed, is masked or is gone are judged by that, and not by their modules."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.items import ItemMatch, PlacedItem
from pytest_pdfcmp._compare.measure.items import is_judged_by_payload
from pytest_pdfcmp._compare.measure.values import describe_unmatched
from pytest_pdfcmp._document.structure import DocumentPage
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.geometry import Box, box_of, region_of
from pytest_pdfcmp._model.marks import MAX_CARRIER_AREA

# Marks that fill this share of a lost barcode's place are what is left of it.
MIN_REMAINS = 0.7


class Codes:
    """Takes the barcodes that scan on one side only, but are drawn on both, out of the unmatched items."""

    def __init__(self, match: Match, items: ItemMatch) -> None:
        self._match = match
        self.left_out: set[tuple[DocumentPage, int]] = set()
        """The numbers of the objects that need no further look."""
        self.blanks: dict[DocumentPage, list[Box]] = defaultdict(list)
        self._unscanned: list[tuple[PlacedItem, DocumentPage, Box]] = []
        for pair in filter(is_judged_by_payload, items.pairs):
            for code in pair:
                self._leave_out(code)
        for code in [unmatched for unmatched in items.unmatched if unmatched.item.check == Kind.GRAPHICS]:
            if remains := self._remains(code):
                items.unmatched.remove(code)
                self._unscanned.append((code, *remains))
            else:
                self._leave_out(code)

    def _leave_out(self, code: PlacedItem) -> None:
        members = code.page.elements.code_members.get(code.box, frozenset())
        marks = [mark for mark in code.page.marks if mark.number in members]
        if not any(mark.bitmap and mark.box.area > MAX_CARRIER_AREA * code.box.area for mark in marks):
            self.left_out.update((code.page, number) for number in members)
        elif not code.page.is_new:
            self.blanks[code.page].append(code.box.grown(2))

    def _remains(self, code: PlacedItem) -> tuple[DocumentPage, Box] | None:
        """The marks that fill the code's place on the other side."""
        match = self._match
        for move in filter(None, [*match.moves_near(code.box, code.page), match.in_place(code.page)]):
            place, near = code.box.shifted(move.right, move.down), []
            for mark in move.page.marks:
                is_carrier = mark.bitmap and mark.box.area <= 4 * MAX_CARRIER_AREA * place.area
                if place.grown(2).encloses(mark.box) or (is_carrier and mark.box.grown(2).encloses(place)):
                    near.append(mark.box)
            if near and Box.union(near).within(place).area > MIN_REMAINS * place.area:
                return move.page, Box.union(near)
        return None

    def unreadable(self, changes: Sequence[Change]) -> Iterator[Change]:
        """One side may scan only just, so whether anything happened to a code is for the pixels to say."""
        for code, page, box in self._unscanned:
            regions = chain.from_iterable(
                change.regions for change in changes if change.kind == Kind.GRAPHICS
            )
            if page.is_new and any(
                region.page == page.number and box_of(region).overlaps(box) for region in regions
            ):
                change = describe_unmatched(code.item, code.item.name, is_new=False)
                change = replace(change, property=Property.UNREADABLE, regions=(region_of(box),))
                yield change.on_pages(code.page.number, page.number)
