"""Reads the text of an open page and of its annotations, and masks it. It runs in a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, filterfalse

from pytest_pdfcmp._model.geometry import Box, turn
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page_parts import Glyph, PageContent
from pytest_pdfcmp._model.redaction import Blank, Lost, is_stand_in
from pytest_pdfcmp._pdf.appearances import Glyphs, glyphs_by_box
from pytest_pdfcmp._pdf.document import OpenPage
from pytest_pdfcmp._pdf.glyphs import read_glyphs
from pytest_pdfcmp._pdf.objects import PageObjects, bounds_by_form
from pytest_pdfcmp._snapshot.masks import Place
from pytest_pdfcmp._snapshot.overprint import collisions
from pytest_pdfcmp._snapshot.redaction import blank_glyphs
from pytest_pdfcmp._snapshot.signing import MaskedText, masked_text


class PageText:
    """With `lost`, the page is a redacted one, and its masked text is put back.

    Nothing is compared in `regions`. `ignored` are those of `ignore_regions` alone.
    """

    def __init__(
        self,
        opened: OpenPage,
        objects: PageObjects,
        options: Options,
        regions: Sequence[Box],
        lost: Lost | None,
        *,
        ignored: Sequence[Box],
    ) -> None:
        self._opened, self._objects, self._options, self._regions = opened, objects, options, regions
        self._lost, self._ignored = lost or Lost(), ignored
        self._box = Box(0, 0, *opened.frame[:2])

    @cached_property
    def glyphs(self) -> Glyphs:
        """Those on the page, as the file has them."""
        return read_glyphs(self._opened, self._objects)

    @cached_property
    def glyphs_beyond(self) -> Glyphs:
        """Those that lie off the page."""
        if all(map(self._box.grown(1).encloses, bounds_by_form(self._objects.texts))):
            return {}
        return read_glyphs(self._opened, self._objects, off_page=True)

    @cached_property
    def on_page(self) -> MaskedText:
        return self._masked(self._contents[0], self._known)

    @cached_property
    def beyond(self) -> MaskedText:
        return masked_text(self._contents[1], self._options, [], self._known)

    def of_appearances(self, drawn: Mapping[Box, Glyphs], boxes: Sequence[Box]) -> dict[Box, MaskedText]:
        """`drawn` is what the page's annotations draw."""
        blanks = self._lost.appearance_blanks
        restored, known, texts = glyphs_by_box(_glyphs_of(blanks), boxes), _places_of(blanks), {}
        for box, glyphs in drawn.items():
            if blanks and (real := _without_stand_ins(glyphs)) != glyphs:
                glyphs = _joined(real, restored.get(box, {}))
            texts[box] = self._masked(PageContent(*self._box[2:], glyphs), known)
        return texts

    def _masked(self, content: PageContent, known: Mapping[Place, int]) -> MaskedText:
        if self._options.only_regions and self._options.ignore_text:
            # No pattern would know the part of its match that a region's edge leaves.
            known = masked_text(content, self._options, self._ignored, known).masked_places()
        return masked_text(content, self._options, self._regions, known)

    @cached_property
    def _contents(self) -> tuple[PageContent, PageContent]:
        """Of the page, and of what lies beyond its edges."""
        on_page, beyond = self.glyphs, self.glyphs_beyond
        if self._options.ignore_text and any(map(collisions, on_page.values())):
            on_page = read_glyphs(self._opened, self._objects, as_drawn=True)
        if blanks := self._lost.blanks:
            inside = [blank for blank in blanks if self._is_on_page(blank)]
            outside = [blank for blank in blanks if not self._is_on_page(blank)]
            on_page = _joined(_without_stand_ins(on_page), _glyphs_of(inside))
            beyond = _joined(_without_stand_ins(beyond), _glyphs_of(outside))
        content = PageContent(*self._box[2:], on_page, self._objects.rules, self._objects.shapes)
        return content, replace(content, glyphs=beyond)

    def _is_on_page(self, blank: Blank) -> bool:
        return self._box.grown(blank.style.size).holds(*turn(blank.x, blank.y, blank.angle))

    @cached_property
    def _known(self) -> dict[Place, int]:
        """The masked glyphs that no pattern would find: those put back, and matches that leave the page."""
        known = _places_of(self._lost.blanks)
        on_page, beyond = self._contents
        if not (beyond.glyphs and self._options.ignore_text):
            return known
        whole = replace(on_page, glyphs=_joined(on_page.glyphs, beyond.glyphs))
        places = masked_text(whole, self._options, self._ignored, known).masked_places()
        leaving = {places.get(glyph[:3]) for glyph in chain.from_iterable(beyond.glyphs.values())}
        return known | {place: match for place, match in places.items() if match in leaving}


def _glyphs_of(blanks: Sequence[Blank]) -> Glyphs:
    glyphs: Glyphs = {}
    for blank in blanks:
        glyphs.setdefault(blank.angle, []).extend(blank_glyphs(blank))
    return glyphs


def _places_of(blanks: Sequence[Blank]) -> dict[Place, int]:
    return {glyph[:3]: blank.match for blank in blanks for glyph in blank_glyphs(blank)}


def _without_stand_ins(glyphs: Glyphs) -> Glyphs:
    real = {angle: list(filterfalse(is_stand_in, found)) for angle, found in glyphs.items()}
    return {angle: found for angle, found in real.items() if found}


def _joined(first: Mapping[float, Sequence[Glyph]], second: Mapping[float, Sequence[Glyph]]) -> Glyphs:
    return {angle: [*first.get(angle, ()), *second.get(angle, ())] for angle in {**first, **second}}
