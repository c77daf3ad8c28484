"""Judges once the masked values that recur on page after page, as a date in a footer does.

A page passes without being read when it is its approved self but for those values, and another page passes
the whole comparison with the very same ones, in the same places and surroundings.
"""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._snapshot.patterns import find_matches


class MaskedEdit(NamedTuple):
    """All that sets a page apart from its approved self: other values where the masked ones stood."""

    key: Hashable
    """Equal for the same codes in the same places and surroundings."""
    lengths: Sequence[int]
    """Of the values, in codes."""
    texts: Sequence[str]
    """The paragraphs and cells that hold them, with placeholders."""

    def is_masked(self, values: Sequence[str], patterns: Sequence[re.Pattern[str]]) -> bool:
        """Whether the patterns match just these values, of a page with its key, among its own words."""
        # Other lengths mean that the codes between the kept ones were not just these values.
        if sorted(map(len, values)) != sorted(self.lengths):
            return False
        if sum(text.count(PLACEHOLDER) for text in self.texts) != len(values):
            return False
        remaining = iter(values)
        for text in self.texts:
            filled, *rest = text.split(PLACEHOLDER)
            expected = set()
            for following, value in zip(rest, remaining, strict=False):
                expected.add((len(filled), len(filled) + len(value)))
                filled += value + following
            lines = re.split(r"(?<=\n)", filled)
            if {span for pattern in patterns for span in find_matches(pattern, lines)} != expected:
                return False
        return True
