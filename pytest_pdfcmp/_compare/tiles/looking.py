"""Changes that tile grids show, leaving out those that the page's words already account for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from pytest_pdfcmp._compare.findings import WordFindings
from pytest_pdfcmp._compare.measure.diffs import about_words
from pytest_pdfcmp._compare.measure.style import style_differences
from pytest_pdfcmp._compare.tiles import grids as tiles
from pytest_pdfcmp._document.boxes import Flags, as_regions, flagged_boxes
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.content import Item
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Box, box_of
from pytest_pdfcmp._model.page import PLACEHOLDER, Signature
from pytest_pdfcmp._signature.grids import MASK_MARGIN, darkness_of
from pytest_pdfcmp._signature.tokens import Token, WordPair, tokens_of

# In points. An underline or a highlight reaches this far from its words.
DECORATION_MARGIN = 3
# Changed tiles this far apart are separate regions.
REGION_GAP = 7


class TileChanges:
    def __init__(self, old: Signature, new: Signature, words: WordFindings) -> None:
        self.old, self.new, self.words = old, new, words

    def find(self, checks: frozenset[str], redrawn_items: Sequence[Box]) -> list[Change]:
        """`redrawn_items` are the rectangles of the fields, annotations and codes known to have changed."""
        graphics = list(self._graphics_changes(checks, redrawn_items))
        redrawn = [*redrawn_items, *(box_of(region) for change in graphics for region in change.regions)]
        return graphics + list(self._ink_changes(redrawn))

    @cached_property
    def _disturbed_tiles(self) -> Flags:
        spans = (span for token in self.words.disturbed for span in token.spans)
        outlines = (span.outline(MASK_MARGIN * span.style.size) for span in spans)
        return tiles.covered_tiles(outlines, (self.new.ink.rows, self.new.ink.columns), self.new.ink.tile)

    def _graphics_changes(self, checks: frozenset[str], redrawn_items: Sequence[Box]) -> Iterator[Change]:
        if self.old.graphics == self.new.graphics:
            return
        tile = self.new.graphics.tile
        changed = tiles.graphics_excess(self.old, self.new) > 1
        items = (*self.old.page.items, *self.new.page.items)
        for box in (*redrawn_items, *(item.box for item in items if item.box and _may_vary(item, checks))):
            changed[tiles.tiles_under(box, tile)] = False
        if changed.any() and self.words.excused:
            outlines = (span.outline(DECORATION_MARGIN) for word in self.words.excused for span in word.spans)
            changed &= ~tiles.only_shifted(
                self.old, self.new, tiles.covered_tiles(outlines, changed.shape, tile)
            )
        if changed.any():
            yield self._change_in(changed, tile, Subject.DRAWING)

    def _ink_changes(self, redrawn: Sequence[Box]) -> Iterator[Change]:
        """Text that is covered, clipped or drawn with other shapes, though its glyph data are the same."""
        if self.old.ink == self.new.ink and self.old.inks == self.new.inks:
            return
        tile = self.new.ink.tile
        changed = tiles.ink_excess(self.old, self.new) > 1
        if self.words.disturbed:
            changed &= ~self._disturbed_tiles[: changed.shape[0], : changed.shape[1]]
        for box in redrawn:
            changed[tiles.tiles_under(box, tile)] = False
        for how, words in self._words_with_other_ink(redrawn).items():
            for _, token in words:
                changed[tiles.tiles_under(token.spans[0].box.grown(tile), tile)] = False
            yield about_words(Kind.GRAPHICS, how, words)
        if changed.any():
            yield self._change_in(changed, tile, Subject.WORDS)

    def _words_with_other_ink(self, redrawn: Sequence[Box]) -> dict[Property, list[WordPair]]:
        found: dict[Property, list[WordPair]] = {}
        for old, new in self._words_in_place() if self.words.same_glyphs else self.words.pairs:
            before, after = _ink_of(old, self.old), _ink_of(new, self.new)
            if tiles.word_ink_excess(before, after, disturbed=False) <= 1 or style_differences(old, new):
                continue
            box = new.spans[0].box
            is_disturbed = any(map(box.overlaps, redrawn))
            if self.words.disturbed:
                is_disturbed |= bool(self._disturbed_tiles[tiles.tiles_under(box, self.new.ink.tile)].any())
            if tiles.word_ink_excess(before, after, is_disturbed) > 1:
                found.setdefault(Property.FAINTER if after < before else Property.HEAVIER, []).append(
                    (old, new)
                )
        return found

    def _words_in_place(self) -> list[WordPair]:
        """Words that older rules split otherwise find no partner, and are left to the grid."""

        def place(token: Token) -> tuple[str, float, float]:
            return token.key, token.spans[0].x, token.spans[0].y

        olds = {place(token): token for token in tokens_of(self.old.page.spans)}
        return [(olds[place(new)], new) for new in tokens_of(self.new.page.spans) if place(new) in olds]

    def _change_in(self, changed: Flags, tile: float, subject: Subject) -> Change:
        boxes = [Box(*(edge * tile for edge in box)) for box in flagged_boxes(changed, REGION_GAP)]
        grid = self.new.graphics if subject == Subject.DRAWING else self.new.ink
        after = darkness_of(grid)[: changed.shape[0], : changed.shape[1]][changed]
        change = Change(Kind.GRAPHICS, subject, Property.LOOK, digest=digest_of(after.tobytes().hex()))
        return replace(change, regions=as_regions(boxes), old_regions=as_regions(boxes))


def _may_vary(item: Item, checks: frozenset[str]) -> bool:
    texts = [item.value, *(text for _, text in item.details)]
    is_drawn = item.check in (Kind.FIELDS, Kind.ANNOTATIONS)
    return is_drawn and (item.check not in checks or any(PLACEHOLDER in text for text in texts))


def _ink_of(token: Token, signature: Signature) -> int:
    return sum(signature.inks[token.index_of_span : token.index_of_span + len(token.spans)])
