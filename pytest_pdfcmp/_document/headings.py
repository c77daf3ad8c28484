"""Tells headings from the text under them, by their size and font alone."""

from collections import Counter
from collections.abc import Sequence

from pytest_pdfcmp._document.numbers import AMOUNT_TEXT
from pytest_pdfcmp._document.structure import Row, words_in

MAX_HEADING_WORDS = 14
# Producers round sizes, but a heading that is larger than the text is so by more than this ratio.
MIN_HEADING_SIZE_RATIO = 1.04


class Headings:
    def __init__(self, body: Sequence[Row]) -> None:
        prose = [row for row in body if not row.blocks[1:]] or body
        styles = Counter(word.spans[0].style[:2] for word in words_in(prose))
        self._font, self._size = styles.most_common(1)[0][0] if styles else ("", 0.0)

    def is_heading(self, row: Row) -> bool:
        """A short row that is larger than most text, or as large and all in another font."""
        words = row.words
        first = row.blocks[0]
        is_numbered = not first.text[:1].isalpha() and len(first.words) == 1
        has_cells = len(row.blocks) > (2 if is_numbered else 1)
        if has_cells or len(words) > MAX_HEADING_WORDS or not any(word.key[:1].isalpha() for word in words):
            return False
        if AMOUNT_TEXT.fullmatch(words[-1].key):  # A bold "Net pay 1,204.50" heads nothing.
            return False
        size = min(word.size for word in words)
        has_own_font = all(word.spans[0].style.font != self._font for word in words)
        return size > MIN_HEADING_SIZE_RATIO * self._size or (
            size * MIN_HEADING_SIZE_RATIO > self._size and has_own_font and not words[-1].key.endswith(".")
        )
