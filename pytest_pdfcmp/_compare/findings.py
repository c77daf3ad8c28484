"""What became of each word of a page: edited, restyled, moved, or excused by an option."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from pytest_pdfcmp._compare.containers import Containers, box_around
from pytest_pdfcmp._compare.layout import has_moved, shift_of
from pytest_pdfcmp._compare.leeway import Leeway, resized_edit, resized_masks
from pytest_pdfcmp._compare.match.sequences import Hunk
from pytest_pdfcmp._compare.measure.style import style_differences
from pytest_pdfcmp._compare.words import Matching, match_words
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.options import POSITION_TOLERANCE, Options
from pytest_pdfcmp._model.page import Page
from pytest_pdfcmp._signature.hashes import jaccard
from pytest_pdfcmp._signature.tokens import Token, WordPair, tokens_of


class WordFindings:
    """`regions` are the ignored regions of the new page."""

    def __init__(self, old: Page, new: Page, options: Options, regions: Sequence[Box] = ()) -> None:
        self.tolerance = options.position_tolerance
        # With the same glyphs in the same places, it does not matter which rules made words of them.
        self.same_glyphs = old.glyph_digest == new.glyph_digest
        self.olds, self.news = ([] if self.same_glyphs else tokens_of(page.spans) for page in (old, new))
        self.texts = Containers(self.olds), Containers(self.news)
        self.matching = Matching([], [], [], []) if self.same_glyphs else match_words(self.olds, self.news)
        self.pairs = [(self.olds[i], self.news[j]) for i, j in self.matching.pairs]
        self.hunks = [hunk for hunk in self.matching.edits if not self._went_under(hunk, regions)]
        self.edits = [(_part(self.olds, a), _part(self.news, b)) for a, b in self.hunks]

        keys = ([token.key for token in side] for side in (self.olds, self.news))
        self.similarity = jaccard(*keys) if self.edits else 1.0
        is_tolerated = options.text_tolerant and self.similarity >= options.threshold
        self.text_fails = bool(self.edits) and Kind.TEXT in options.checks and not is_tolerated

        self.resized_masks = resized_masks(self.pairs)
        self.excused_resizes = list(self.resized_masks)
        if not self.text_fails:
            self.excused_resizes += [resized_edit(*edit) for edit in self.edits]
        rewraps = [(self.olds[a.start], self.news[b.start]) for a, b in self.matching.rewraps]
        self._moved = [pair for pair in self.pairs if has_moved(pair, self.tolerance)] + rewraps
        self.restyled = [pair for pair in (*self._same_words(), *rewraps) if style_differences(*pair)]

    def _went_under(self, hunk: Hunk, regions: Sequence[Box]) -> bool:
        """Whether words only seem edited, since they were pushed into or out of an ignored region."""
        if not regions:
            return False
        before = [at for at, (_, j) in enumerate(self.matching.pairs) if j < hunk.new.start]
        beside = self.pairs[before[-1] : before[-1] + 2] if before else self.pairs[:1]
        for right, down in map(shift_of, beside):
            if max(abs(right), abs(down)) <= POSITION_TOLERANCE:
                continue
            places = [(box_around([token]), right, down) for token in _part(self.olds, hunk.old)]
            places += [(box_around([token]), -right, -down) for token in _part(self.news, hunk.new)]
            if all(
                any(r.overlaps(box.shifted(dx, dy).grown(2)) or r.overlaps(box.grown(2)) for r in regions)
                for box, dx, dy in places
            ):
                return True
        return False

    def _same_words(self) -> Iterator[WordPair]:
        if self.text_fails:
            yield from self.sure_pairs
        else:
            yield from self.pairs
            yield from ((old[0], new[0]) for old, new in self.edits if old and new)
        for a, b in self.matching.regrouped:
            yield _as_one(_part(self.olds, a)), _as_one(_part(self.news, b))

    @cached_property
    def sure_pairs(self) -> list[WordPair]:
        """Between two edits, a lone word may have been matched with a namesake. This leaves those out."""
        if not self.text_fails:
            return self.pairs
        known = set(self.matching.pairs)
        return [
            pair
            for (i, j), pair in zip(self.matching.pairs, self.pairs, strict=True)
            if (i - 1, j - 1) in known or (i + 1, j + 1) in known or not has_moved(pair, self.tolerance)
        ]

    @cached_property
    def moves(self) -> list[WordPair]:
        """The words that moved further than masked or tolerated text beside them allows."""
        if not self.excused_resizes or not self._moved:
            return self._moved
        leeway = Leeway(self.excused_resizes, self.pairs, self.texts, max(self.tolerance, POSITION_TOLERANCE))
        return [pair for pair in self._moved if not leeway.excuses(pair)]

    @cached_property
    def excused_moves(self) -> list[WordPair]:
        unexcused = {new.index_of_span for _, new in self.moves}
        return [pair for pair in self._moved if pair[1].index_of_span not in unexcused]

    @cached_property
    def excused(self) -> list[Token]:
        """The words, old and new, that a mask or a tolerance allowed to change or to move."""
        pairs = self.excused_moves
        if self.tolerance > POSITION_TOLERANCE:
            pairs = pairs + [pair for pair in self.pairs if has_moved(pair, POSITION_TOLERANCE)]
        words = [token for pair in pairs for token in pair]
        return words + [token for resize in self.excused_resizes for token in (*resize.old, *resize.new)]

    @cached_property
    def rewritten(self) -> tuple[list[Token], list[Token]]:
        """The old and the new words that have no partner."""
        hunks = self.matching.edits + self.matching.rewraps
        return [self.olds[i] for hunk in hunks for i in hunk.old], [
            self.news[j] for hunk in hunks for j in hunk.new
        ]

    @cached_property
    def disturbed(self) -> list[Token]:
        """The words, old and new, whose ink is known to differ."""
        words = self.excused + [token for pair in self.moves + self.restyled for token in pair]
        return [*words, *self.rewritten[0], *self.rewritten[1]]


def _part(tokens: Sequence[Token], indexes: range) -> Sequence[Token]:
    return tokens[indexes.start : indexes.stop]


def _as_one(tokens: Sequence[Token]) -> Token:
    spans = [span for token in tokens for span in token.spans]
    return tokens[0]._replace(key="".join(token.key for token in tokens), spans=spans)
