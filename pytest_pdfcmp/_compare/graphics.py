"""Changes that only pixels show, leaving out those that the page's words already account for."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from pytest_pdfcmp._compare import pixels
from pytest_pdfcmp._compare.findings import Findings
from pytest_pdfcmp._compare.layout import moved_vertically
from pytest_pdfcmp._compare.style import style_differences
from pytest_pdfcmp._compare.text import name_words, regions_of
from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.geometry import Box, box_of, region_of
from pytest_pdfcmp._model.page import PLACEHOLDER, Page
from pytest_pdfcmp._signature.grids import MASK_MARGIN
from pytest_pdfcmp._signature.tokens import Token, WordPair, tokens_of

# In points. Borders and fills this close to words that moved are taken to have moved with them.
CARRIED_MARGIN = 14
# In points. An underline or a highlight reaches this far from its words.
DECORATION_MARGIN = 3


class Looks:
    def __init__(self, old: Page, new: Page, words: Findings, old_page: int, page: int) -> None:
        self.old, self.new, self.words = old, new, words
        self.old_page, self.page = old_page, page

    def changes(self, checks: frozenset[str], data: Sequence[Change]) -> list[Change]:
        """`data` are the page's changed fields and annotations, which redraw their own rectangles."""
        graphics = list(self._graphics_changes(checks, data))
        redrawn = [box_of(region) for change in graphics for region in change.regions]
        return graphics + list(self._ink_changes(redrawn))

    def is_disturbed(self, box: Box) -> bool:
        """Whether words in or beside the box were edited, restyled or moved."""
        under = pixels.tiles_under(box, self.new.ink.tile)
        return bool(self.words.disturbed) and bool(self._disturbed_tiles[under].any())

    @cached_property
    def _disturbed_tiles(self) -> pixels.Tiles:
        spans = (span for token in self.words.disturbed for span in token.spans)
        outlines = (span.outline(MASK_MARGIN * span.style.size) for span in spans)
        return pixels.covered_tiles(outlines, (self.new.ink.rows, self.new.ink.columns), self.new.ink.tile)

    def _graphics_changes(self, checks: frozenset[str], data: Sequence[Change]) -> Iterator[Change]:
        if self.old.graphics == self.new.graphics:
            return
        tile = self.new.graphics.tile
        changed = pixels.graphics_excess(self.old, self.new) > 1
        for item in (*self.old.items, *self.new.items):
            if item.box and item.check != "links" and (item.check not in checks or PLACEHOLDER in item.value):
                changed[pixels.tiles_under(item.box, tile)] = False
        if changed.any() and self.words.excused:
            outlines = (span.outline(DECORATION_MARGIN) for word in self.words.excused for span in word.spans)
            changed &= ~pixels.only_shifted(
                self.old, self.new, pixels.covered_tiles(outlines, changed.shape, tile)
            )
        explained = changed & False
        for change in data:
            for region in change.regions + change.old_regions if change.kind != "links" else ():
                explained[pixels.tiles_under(box_of(region), tile)] = True
        if "layout" in checks and (band := self._pushed_band()):
            explained[pixels.tiles_under(band, tile)] = True
        for tiles, follows in ((changed & ~explained, False), (changed & explained, True)):
            if boxes := pixels.changed_boxes(tiles, tile):
                yield self._change_in(boxes, "graphics changed", follows)

    def _pushed_band(self) -> Box | None:
        """The part of the page whose lines came, went or were pushed, with their borders and fills."""
        words = [token for pair in self.words.moves if moved_vertically(pair) for token in pair]
        if self.words.text_fails:
            words += [token for old, new in self.words.edits if not (old and new) for token in (*old, *new)]
        if not words:
            return None
        band = Box.union(span.box for token in words for span in token.spans).grown(CARRIED_MARGIN)
        return band._replace(left=0, right=self.new.frame.width)

    def _ink_changes(self, redrawn: Sequence[Box]) -> Iterator[Change]:
        """Text that is covered, clipped or drawn with other shapes, though its glyph data are the same."""
        if self.old.ink == self.new.ink and self.old.inks == self.new.inks:
            return
        tile = self.new.ink.tile
        changed = pixels.ink_excess(self.old, self.new) > 1
        if self.words.disturbed:
            changed &= ~self._disturbed_tiles[: changed.shape[0], : changed.shape[1]]
        for box in redrawn:
            changed[pixels.tiles_under(box, tile)] = False
        for how, words in self._words_with_other_ink(redrawn).items():
            olds, news = zip(*words, strict=True)
            for token in news:
                changed[pixels.tiles_under(token.spans[0].box.grown(tile), tile)] = False
            yield Change(
                kind="graphics",
                summary="text looks different",
                detail=f"{name_words(news)} {how}",
                page=self.page,
                old_page=self.old_page,
                regions=regions_of(news, self.page),
                old_regions=regions_of(olds, self.old_page),
            )
        if boxes := pixels.changed_boxes(changed, tile):
            yield self._change_in(boxes, "text looks different", follows=False)

    def _words_with_other_ink(self, redrawn: Sequence[Box]) -> dict[str, list[WordPair]]:
        found: dict[str, list[WordPair]] = {}
        for old, new in self._words_in_place() if self.words.same_glyphs else self.words.pairs:
            before, after = _ink_of(old, self.old), _ink_of(new, self.new)
            if pixels.word_ink_excess(before, after, disturbed=False) <= 1 or style_differences(old, new):
                continue
            box = new.spans[0].box
            if (
                pixels.word_ink_excess(
                    before, after, self.is_disturbed(box) or any(map(box.overlaps, redrawn))
                )
                > 1
            ):
                how = "covered, clipped or lighter" if after < before else "uncovered or heavier"
                found.setdefault(how, []).append((old, new))
        return found

    def _words_in_place(self) -> list[WordPair]:
        """Words that older rules split otherwise find no partner, and are left to the grid."""

        def place(token: Token) -> tuple[str, float, float]:
            return token.key, token.spans[0].x, token.spans[0].y

        olds = {place(token): token for token in tokens_of(self.old.spans)}
        return [(olds[place(new)], new) for new in tokens_of(self.new.spans) if place(new) in olds]

    def _change_in(self, boxes: list[Box], summary: str, follows: bool) -> Change:
        return Change(
            kind="graphics",
            summary=summary,
            page=self.page,
            old_page=self.old_page,
            regions=tuple(region_of(box, self.page) for box in boxes),
            old_regions=tuple(region_of(box, self.old_page) for box in boxes),
            follows=follows,
        )


def _ink_of(token: Token, page: Page) -> int:
    return sum(page.inks[token.index_of_span : token.index_of_span + len(token.spans)])
