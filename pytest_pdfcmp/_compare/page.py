"""The verdict on one pair of pages. Each kind of change is judged by the evidence that suits it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from pytest_pdfcmp._compare import layout, pixels
from pytest_pdfcmp._compare.data import MOVED_OR_RESIZED, compare_page_items
from pytest_pdfcmp._compare.slack import Slack, resized_edit, resized_masks
from pytest_pdfcmp._compare.style import describe_restyling, style_differences
from pytest_pdfcmp._compare.text import describe_edits, name_words, regions_of
from pytest_pdfcmp._compare.words import POSITION_TOLERANCE, Matching, edited_count, match_words
from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.geometry import Box, box_of, region_of
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page import PLACEHOLDER, Page
from pytest_pdfcmp._signature.grids import MASK_MARGIN
from pytest_pdfcmp._signature.hashes import jaccard, look_similarity
from pytest_pdfcmp._signature.tokens import Token, WordPair, tokens_of

# A page that changed never scores a perfect 1, however small the change.
MAX_CHANGED_SCORE = 0.99
# In points. Borders and fills this close to words that moved are taken to have moved with them.
CARRIED_MARGIN = 14
# In points. An underline or a highlight reaches this far from its words.
DECORATION_MARGIN = 3


class PageVerdict(NamedTuple):
    changes: list[Change]
    score: float
    edited_words: int


def compare_pages(old: Page, new: Page, old_number: int, number: int, options: Options) -> PageVerdict:
    return _PagePair(old, new, old_number, number, options).verdict()


class _PagePair:
    def __init__(self, old: Page, new: Page, old_number: int, number: int, options: Options) -> None:
        self.old, self.new, self.checks = old, new, options.checks
        self.numbers = old_number, number
        self.same_glyphs = old.glyph_digest == new.glyph_digest
        self.olds, self.news = ([] if self.same_glyphs else tokens_of(page.spans) for page in (old, new))
        self.matching = Matching([], [], [], []) if self.same_glyphs else match_words(self.olds, self.news)
        self.pairs = [(self.olds[i], self.news[j]) for i, j in self.matching.pairs]
        self.edits = [
            (self.olds[a.start : a.stop], self.news[b.start : b.stop]) for a, b in self.matching.edits
        ]
        keys = ([token.key for token in side] for side in (self.olds, self.news))
        self.similarity = jaccard(*keys) if self.edits else 1.0
        tolerated = options.text_tolerant and self.similarity >= options.threshold
        self.text_fails = bool(self.edits) and "text" in self.checks and not tolerated
        rewraps = [(self.olds[a.start], self.news[b.start]) for a, b in self.matching.rewraps]
        self.moved = [pair for pair in self.pairs if layout.has_moved(pair)] + rewraps
        self._resizes = resized_masks(self.pairs)
        if not self.text_fails:
            self._resizes += [resized_edit(*edit) for edit in self.edits]
        regrouped = [(_as_one(self.olds, a), _as_one(self.news, b)) for a, b in self.matching.regrouped]
        comparable = self._comparable_in_style() + rewraps + regrouped
        self.restyled = [pair for pair in comparable if style_differences(*pair)]

    def verdict(self) -> PageVerdict:
        changes = list(self._changes())
        frames = self.old.frame, self.new.frame
        # A page can be stored turned or shifted and still look the same; only its size counts by itself.
        if "layout" in self.checks and (changes or layout.was_resized(*frames)):
            reframed = list(layout.describe_frame(*frames, *self.numbers))
            if reframed:
                changes = reframed + [
                    replace(change, follows=True) if _is_about_place(change) else change for change in changes
                ]
        score = self.similarity if "text" in self.checks else 1.0
        if changes:
            score = min(score, look_similarity(self.old.look, self.new.look), MAX_CHANGED_SCORE)
        return PageVerdict(changes, score, edited_count(self.matching.edits) if self.text_fails else 0)

    def _changes(self) -> Iterator[Change]:
        if self.text_fails:
            yield from describe_edits(self.matching.edits, self.olds, self.news, *self.numbers)
        if "style" in self.checks:
            yield from describe_restyling(self.restyled, *self.numbers)
        if "layout" in self.checks:
            yield from self._layout_changes()
        data = list(compare_page_items(self.old, self.new, self.checks, self._was_carried, *self.numbers))
        yield from data
        if "graphics" in self.checks:
            graphics = list(self._graphics_changes(data))
            yield from graphics
            yield from self._ink_changes([box_of(region) for change in graphics for region in change.regions])

    def _comparable_in_style(self) -> list[WordPair]:
        if not self.text_fails:
            return self.pairs + [(old[0], new[0]) for old, new in self.edits if old and new]
        # Between two edits, a lone word may have been matched with its namesake in a heading.
        known = set(self.matching.pairs)
        return [
            pair
            for (i, j), pair in zip(self.matching.pairs, self.pairs, strict=True)
            if (i - 1, j - 1) in known or (i + 1, j + 1) in known or not layout.has_moved(pair)
        ]

    @cached_property
    def _unexcused_moves(self) -> list[WordPair]:
        if not self._resizes or not self.moved:
            return self.moved
        slack = Slack(self._resizes, self.pairs, self.olds, self.news)
        return [pair for pair in self.moved if not slack.excuses(pair)]

    def _layout_changes(self) -> Iterator[Change]:
        """Words that come after an edit, or after a change of font or size, merely moved with it."""
        causes = [hunk.new.start for hunk in self.matching.edits] if self.text_fails else []
        firsts = [self.news[min(at, len(self.news) - 1)] for at in causes[:1] if self.news]
        if "style" in self.checks:
            firsts += [new for old, new in self.restyled if old.spans[0].style[:2] != new.spans[0].style[:2]][
                :1
            ]
        own: list[WordPair] = []
        carried: list[WordPair] = []
        for pair in self._unexcused_moves:
            (carried if any(_comes_with(pair[1], cause) for cause in firsts) else own).append(pair)
        yield from layout.describe_moves(own, *self.numbers)
        if any(abs(layout.shift_of(pair)[1]) > POSITION_TOLERANCE for pair in carried):
            yield replace(layout.move_change(carried, "moved along", *self.numbers), follows=True)

    @cached_property
    def _disturbed(self) -> list[Token]:
        """The words, old and new, whose ink is known to differ."""
        tokens = [token for pair in self.moved + self.restyled for token in pair]
        tokens += [token for resize in self._resizes for token in (*resize.old, *resize.new)]
        for old, new in self.matching.edits + self.matching.rewraps:
            tokens += self.olds[old.start : old.stop] + self.news[new.start : new.stop]
        return tokens

    @cached_property
    def _disturbed_tiles(self) -> pixels.Tiles:
        spans = (span for token in self._disturbed for span in token.spans)
        outlines = (span.outline(MASK_MARGIN * span.style.size) for span in spans)
        return pixels.covered_tiles(outlines, (self.new.ink.rows, self.new.ink.columns), self.new.ink.tile)

    def _was_carried(self, box: Box) -> bool:
        return bool(self._disturbed) and bool(
            self._disturbed_tiles[pixels.tiles_under(box, self.new.ink.tile)].any()
        )

    def _graphics_changes(self, data: Sequence[Change]) -> Iterator[Change]:
        if self.old.graphics == self.new.graphics:
            return
        tile = self.new.graphics.tile
        changed = pixels.graphics_excess(self.old, self.new) > 1
        for item in (*self.old.items, *self.new.items):
            is_excused = item.check not in self.checks or PLACEHOLDER in item.value
            if item.box and item.check != "links" and is_excused:
                changed[pixels.tiles_under(item.box, tile)] = False
        if changed.any() and (excused := self._excused_words()):
            outlines = (span.outline(DECORATION_MARGIN) for token in excused for span in token.spans)
            changed &= ~pixels.only_shifted(
                self.old, self.new, pixels.covered_tiles(outlines, changed.shape, tile)
            )
        if not changed.any():
            return
        explained = changed & False
        for box in self._carried_boxes(data):
            explained[pixels.tiles_under(box, tile)] = True
        for tiles, follows in ((changed & ~explained, False), (changed & explained, True)):
            if boxes := pixels.changed_boxes(tiles, tile):
                yield self._pixel_change("graphics changed", boxes, follows)

    def _excused_words(self) -> list[Token]:
        """The words that a mask or a tolerance allowed to change or to move."""
        unexcused = {pair[1].index_of_span for pair in self._unexcused_moves}
        words = [token for pair in self.moved if pair[1].index_of_span not in unexcused for token in pair]
        return words + [token for resize in self._resizes for token in (*resize.old, *resize.new)]

    def _carried_boxes(self, data: Sequence[Change]) -> Iterator[Box]:
        """Where other changes would change the graphics too."""
        for change in data:
            if change.kind != "links":
                yield from map(box_of, change.regions + change.old_regions)
        if "layout" not in self.checks:
            return
        dropped = [
            pair for pair in self._unexcused_moves if abs(layout.shift_of(pair)[1]) > POSITION_TOLERANCE
        ]
        if dropped or (self.text_fails and any(not (old and new) for old, new in self.edits)):
            words = [token for pair in dropped for token in pair]
            words += [token for old, new in self.edits if not (old and new) for token in (*old, *new)]
            band = Box.union(span.box for token in words for span in token.spans).grown(CARRIED_MARGIN)
            yield band._replace(left=0, right=self.new.frame.width)

    def _ink_changes(self, redrawn: Sequence[Box]) -> Iterator[Change]:
        """Text that is covered, clipped or drawn with other shapes, though its glyph data are the same."""
        if self.old.ink == self.new.ink and self.old.inks == self.new.inks:
            return
        tile = self.new.ink.tile
        changed = pixels.ink_excess(self.old, self.new) > 1
        if self._disturbed:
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
                page=self.numbers[1],
                old_page=self.numbers[0],
                regions=regions_of(news, self.numbers[1]),
                old_regions=regions_of(olds, self.numbers[0]),
            )
        if boxes := pixels.changed_boxes(changed, tile):
            yield self._pixel_change("text looks different", boxes, follows=False)

    def _words_with_other_ink(self, redrawn: Sequence[Box]) -> dict[str, list[WordPair]]:
        pairs = self.pairs
        if self.same_glyphs:
            # The rules that split the stored words may be older; then only the grid can tell.
            places = {(token.key, token.spans[0][2:4]): token for token in tokens_of(self.old.spans)}
            news = tokens_of(self.new.spans)
            pairs = [(old, new) for new in news if (old := places.get((new.key, new.spans[0][2:4])))]
        found: dict[str, list[WordPair]] = {}
        for old, new in pairs:
            before, after = _ink_of(old, self.old), _ink_of(new, self.new)
            if pixels.word_ink_excess(before, after, disturbed=False) <= 1 or style_differences(old, new):
                continue
            box = new.spans[0].box
            if (
                pixels.word_ink_excess(
                    before, after, self._was_carried(box) or any(map(box.overlaps, redrawn))
                )
                > 1
            ):
                how = "covered, clipped or lighter" if after < before else "uncovered or heavier"
                found.setdefault(how, []).append((old, new))
        return found

    def _pixel_change(self, summary: str, boxes: list[Box], follows: bool) -> Change:
        old_page, page = self.numbers
        return Change(
            kind="graphics",
            summary=summary,
            page=page,
            old_page=old_page,
            regions=tuple(region_of(box, page) for box in boxes),
            old_regions=tuple(region_of(box, old_page) for box in boxes),
            follows=follows,
        )


def _as_one(tokens: Sequence[Token], indexes: range) -> Token:
    parts = tokens[indexes.start : indexes.stop]
    return parts[0]._replace(key="".join(t.key for t in parts), spans=[s for t in parts for s in t.spans])


def _is_about_place(change: Change) -> bool:
    return change.kind in ("layout", "graphics") or change.summary.endswith(MOVED_OR_RESIZED)


def _comes_with(word: Token, cause: Token) -> bool:
    on_its_line = abs(word.spans[0].y - cause.spans[0].y) < cause.spans[0].style.size
    return word.index_of_span >= cause.index_of_span or word.block == cause.block or on_its_line


def _ink_of(token: Token, page: Page) -> int:
    return sum(page.inks[token.index_of_span : token.index_of_span + len(token.spans)])
