"""Stands in for the close look: the changes that tile grids show, and that the words do not account for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

from pytest_pdfcmp._compare.looks import LookRequest, LookResult, SpanPair
from pytest_pdfcmp._compare.tiles import grids
from pytest_pdfcmp._document.boxes import Flags, as_regions, flagged_boxes
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.elements import PageElements
from pytest_pdfcmp._model.escaping import shortened
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Box, box_of
from pytest_pdfcmp._model.options import POSITION_TOLERANCE, Options
from pytest_pdfcmp._model.page import PLACEHOLDER, Joint, Signature, Span
from pytest_pdfcmp._model.page_parts import Item
from pytest_pdfcmp._snapshot.encoding import decode_page, decode_signature
from pytest_pdfcmp._snapshot.entries import StoredPage
from pytest_pdfcmp._snapshot.grids import MASK_MARGIN, darkness_of

# In points. An underline or a highlight reaches this far from its words.
DECORATION_MARGIN = 3
# Changed tiles this far apart are separate regions.
REGION_GAP = 7


def stored_elements(entry: StoredPage, options: Options, page_count: int) -> PageElements:
    return PageElements(entry.number, decode_page(entry), options.masked_boxes(entry.number, page_count))


def look_at_tiles(look: LookRequest, old: StoredPage, new: StoredPage, checks: frozenset[str]) -> LookResult:
    """Grids can only be compared in place."""
    if not look.are_partners:
        return LookResult()
    tiles = _Tiles(look, decode_signature(old), decode_signature(new))
    graphics = list(tiles.graphics_changes(checks))
    redrawn = list(look.redrawn)
    for change in graphics:
        redrawn += map(box_of, change.regions)
    return LookResult([*graphics, *tiles.ink_changes(redrawn)])


def _has_shifted(old: Span, new: Span) -> bool:
    # Further along a line, rounded glyph widths let a word be a little further off.
    along = POSITION_TOLERANCE * (2 if new.joint <= Joint.SPACE else 1)
    return abs(new.x - old.x) > along or abs(new.y - old.y) > POSITION_TOLERANCE


class _Tiles:
    def __init__(self, look: LookRequest, old: Signature, new: Signature) -> None:
        self._look, self.old, self.new = look, old, new
        self._shifted = list(chain.from_iterable(pair for pair in look.same_words if _has_shifted(*pair)))
        for olds, news in look.other_words:
            if [span[2:5] for span in olds] != [span[2:5] for span in news]:
                self._shifted += [*olds, *news]

    @cached_property
    def _disturbed_tiles(self) -> Flags:
        """Those of the words whose ink is known to differ."""
        look = self._look
        steady = set(chain.from_iterable(pair for pair in look.same_words if not _has_shifted(*pair)))
        for olds, news in look.other_words:
            steady.update(span for span in (*olds, *news) if span.masked)
        spans = {*look.old.page.spans, *look.new.page.spans} - steady | set(self._shifted)
        outlines = (span.outline(MASK_MARGIN * span.style.size) for span in spans)
        return grids.covered_tiles(outlines, (self.new.ink.rows, self.new.ink.columns), self.new.ink.tile)

    def graphics_changes(self, checks: frozenset[str]) -> Iterator[Change]:
        if self.old.graphics == self.new.graphics:
            return
        tile = self.new.graphics.tile
        changed = grids.graphics_excess(self.old, self.new) > 1
        items = (*self.old.page.items, *self.new.page.items)
        for box in (
            *self._look.redrawn,
            *(item.box for item in items if item.box and _may_vary(item, checks)),
        ):
            changed[grids.tiles_under(box, tile)] = False
        if changed.any() and self._shifted and not self._look.has_edits:
            outlines = (span.outline(DECORATION_MARGIN) for span in self._shifted)
            changed &= ~grids.only_shifted(
                self.old, self.new, grids.covered_tiles(outlines, changed.shape, tile)
            )
        if changed.any():
            yield self._change_in(changed, tile, Subject.DRAWING)

    def ink_changes(self, redrawn: Sequence[Box]) -> Iterator[Change]:
        """Text that is covered, clipped or drawn with other shapes, though its glyph data are the same."""
        if self.old.ink == self.new.ink and self.old.inks == self.new.inks:
            return
        tile = self.new.ink.tile
        changed = grids.ink_excess(self.old, self.new) > 1
        changed &= ~self._disturbed_tiles[: changed.shape[0], : changed.shape[1]]
        for box in redrawn:
            changed[grids.tiles_under(box, tile)] = False
        for how, pairs in self._words_with_other_ink(redrawn).items():
            olds, news = zip(*pairs, strict=True)
            for span in news:
                changed[grids.tiles_under(span.box.grown(tile), tile)] = False
            texts = [span.text for span in news]
            change = Change(
                Kind.GRAPHICS, Subject.WORDS, how, shortened(" ".join(texts[:6]), 60), count=len(texts)
            )
            regions = as_regions([span.box for span in news])
            old_regions = as_regions([span.box for span in olds])
            yield replace(change, regions=regions, old_regions=old_regions, digest=digest_of(*texts))
        if changed.any():
            yield self._change_in(changed, tile, Subject.WORDS)

    def _words_with_other_ink(self, redrawn: Sequence[Box]) -> dict[Property, list[SpanPair]]:
        """Words that older rules split otherwise have no stored ink, and are left to the grid."""
        old_inks, inks = _inks_by_word(self.old), _inks_by_word(self.new)
        found: dict[Property, list[SpanPair]] = {}
        for old, new in self._look.same_words:
            before, after = old_inks.get((old.text, old.x, old.y)), inks.get((new.text, new.x, new.y))
            if before is None or after is None or grids.word_ink_excess(before, after, disturbed=False) <= 1:
                continue
            under = grids.tiles_under(new.box, self.new.ink.tile)
            is_disturbed = any(map(new.box.overlaps, redrawn)) or bool(self._disturbed_tiles[under].any())
            if grids.word_ink_excess(before, after, is_disturbed) > 1:
                how = Property.FAINTER if after < before else Property.HEAVIER
                found.setdefault(how, []).append((old, new))
        return found

    def _change_in(self, changed: Flags, tile: float, subject: Subject) -> Change:
        boxes = [_in_points(box, tile) for box in flagged_boxes(changed, REGION_GAP)]
        grid = self.new.graphics if subject == Subject.DRAWING else self.new.ink
        after = darkness_of(grid)[: changed.shape[0], : changed.shape[1]][changed]
        change = Change(Kind.GRAPHICS, subject, Property.LOOK, digest=digest_of(after.tobytes().hex()))
        return replace(change, regions=as_regions(boxes), old_regions=as_regions(boxes))


def _in_points(tiles: Box, tile: float) -> Box:
    return Box(*(edge * tile for edge in tiles))


def _inks_by_word(signature: Signature) -> dict[tuple[str, float, float], int]:
    words = zip(signature.page.spans, signature.inks, strict=False)
    return {(span.text, span.x, span.y): ink for span, ink in words}


def _may_vary(item: Item, checks: frozenset[str]) -> bool:
    texts = [item.value, *(text for _, text in item.details)]
    is_drawn = item.check in (Kind.FIELDS, Kind.ANNOTATIONS)
    return is_drawn and (item.check not in checks or any(PLACEHOLDER in text for text in texts))
