"""What became of each word of a page: edited, restyled, moved, or excused by an option."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from pytest_pdfcmp._compare.layout import has_moved
from pytest_pdfcmp._compare.slack import Slack, resized_edit, resized_masks
from pytest_pdfcmp._compare.style import style_differences
from pytest_pdfcmp._compare.words import Matching, match_words
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page import Page
from pytest_pdfcmp._signature.hashes import jaccard
from pytest_pdfcmp._signature.tokens import Token, WordPair, tokens_of


class Findings:
    def __init__(self, old: Page, new: Page, options: Options) -> None:
        # With the same glyphs in the same places, it does not matter which rules made words of them.
        self.same_glyphs = old.glyph_digest == new.glyph_digest
        self.olds, self.news = ([] if self.same_glyphs else tokens_of(page.spans) for page in (old, new))
        self.matching = Matching([], [], [], []) if self.same_glyphs else match_words(self.olds, self.news)
        self.pairs = [(self.olds[i], self.news[j]) for i, j in self.matching.pairs]
        self.edits = [(_part(self.olds, a), _part(self.news, b)) for a, b in self.matching.edits]
        keys = ([token.key for token in side] for side in (self.olds, self.news))
        self.similarity = jaccard(*keys) if self.edits else 1.0
        is_tolerated = options.text_tolerant and self.similarity >= options.threshold
        self.text_fails = bool(self.edits) and "text" in options.checks and not is_tolerated

        self._resizes = resized_masks(self.pairs)
        if not self.text_fails:
            self._resizes += [resized_edit(*edit) for edit in self.edits]
        rewraps = [(self.olds[a.start], self.news[b.start]) for a, b in self.matching.rewraps]
        self._moved = [pair for pair in self.pairs if has_moved(pair)] + rewraps
        self.restyled = [pair for pair in (*self._same_words(), *rewraps) if style_differences(*pair)]

    def _same_words(self) -> Iterator[WordPair]:
        if self.text_fails:
            # Between two edits, a lone word may have been matched with its namesake in a heading.
            known = set(self.matching.pairs)
            for (i, j), pair in zip(self.matching.pairs, self.pairs, strict=True):
                if (i - 1, j - 1) in known or (i + 1, j + 1) in known or not has_moved(pair):
                    yield pair
        else:
            yield from self.pairs
            yield from ((old[0], new[0]) for old, new in self.edits if old and new)
        for a, b in self.matching.regrouped:
            yield _as_one(_part(self.olds, a)), _as_one(_part(self.news, b))

    @cached_property
    def moves(self) -> list[WordPair]:
        """The words that moved further than masked or tolerated text beside them allows."""
        if not self._resizes or not self._moved:
            return self._moved
        slack = Slack(self._resizes, self.pairs, self.olds, self.news)
        return [pair for pair in self._moved if not slack.excuses(pair)]

    @cached_property
    def excused(self) -> list[Token]:
        """The words, old and new, that a mask or a tolerance allowed to change or to move."""
        unexcused = {new.index_of_span for _, new in self.moves}
        words = [token for pair in self._moved if pair[1].index_of_span not in unexcused for token in pair]
        return words + [token for resize in self._resizes for token in (*resize.old, *resize.new)]

    @cached_property
    def disturbed(self) -> list[Token]:
        """The words, old and new, whose ink is known to differ."""
        words = self.excused + [token for pair in self.moves + self.restyled for token in pair]
        for old, new in self.matching.edits + self.matching.rewraps:
            words += [*_part(self.olds, old), *_part(self.news, new)]
        return words


def _part(tokens: Sequence[Token], indexes: range) -> Sequence[Token]:
    return tokens[indexes.start : indexes.stop]


def _as_one(tokens: Sequence[Token]) -> Token:
    spans = [span for token in tokens for span in token.spans]
    return tokens[0]._replace(key="".join(token.key for token in tokens), spans=spans)
