"""Measures the spacing of some letters in a way that holds for any wording and any font."""

import statistics
from collections.abc import Sequence
from itertools import chain, pairwise

from pytest_pdfcmp._model.page_parts import LetterSpacing
from pytest_pdfcmp._text.records import Word

# Kerning is particular to a pair of letters, so a gap counts when so many different pairs have it.
MIN_PAIRS = 3
# In em.
SAME_GAP = 0.005
# Past Latin, Greek and Cyrillic, letters may join or stand on one another, and have no gaps to measure.
FIRST_OTHER_SCRIPT = "\u0590"


def letter_spacing(words: Sequence[Word]) -> LetterSpacing:
    gaps = {}
    for first, second in chain.from_iterable(map(pairwise, words)):
        pair, gap = first.text + second.text, second.x - first.end
        if max(pair) < FIRST_OTHER_SCRIPT and not (gap < -SAME_GAP * first.size and _may_be_kerned(pair)):
            gaps[pair] = gap
    usual, glyph = statistics.median_low(gaps.values() or [0]), words[0][0]
    agreeing = sum(abs(gap - usual) <= SAME_GAP * glyph.size for gap in gaps.values())
    is_known = agreeing >= MIN_PAIRS and agreeing > len(gaps) / 2
    stretch = max({glyph.stretch for glyph in chain.from_iterable(words)}, key=lambda share: abs(share - 1))
    return LetterSpacing(round(usual, 2) if is_known else None, stretch)


def _may_be_kerned(pair: str) -> bool:
    """Fonts give one value to whole classes of pairs, such as AV, AT and YA."""
    return pair != pair.lower() or not set(pair).isdisjoint("vwy")
