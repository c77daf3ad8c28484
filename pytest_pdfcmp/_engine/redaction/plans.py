"""What the steps of a redaction hand to each other, through the test process."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.options import pattern_text
from pytest_pdfcmp._model.page_parts import Item
from pytest_pdfcmp._model.redaction import Lost
from pytest_pdfcmp._snapshot.item_masks import masked_string

TOO_DAMAGED = "the file is too damaged to be written again"

GlyphKey = tuple[float, float, float, str]
"""A glyph's place and text."""


class Imprint(NamedTuple):
    characters: Mapping[str, int]
    """How often each is drawn."""
    holes: Sequence[Box]
    """Where the copy may look different."""
    pixels: int
    """A checksum."""


@dataclass(frozen=True)
class PagePlan:
    has_match: bool
    lost: Lost
    """Without its items, which are known only when the copy is read back."""
    items: Sequence[Item]
    """As the original gives them, masked."""
    cut: Collection[GlyphKey]
    imprint: Imprint | None
    """None if only the close look can judge the page."""
    edit: bytes = b""
    """A pickled `PageEdit`, so that the test process need not import the PDF libraries."""
    values: Collection[str] = ()
    obstacle: str = ""
    """Why the page cannot be edited."""


class Masker:
    """Masks strings, and remembers what it has matched. `literals` are values to mask wherever they stand."""

    def __init__(self, patterns: Sequence[re.Pattern[str]], literals: Collection[str] = ()) -> None:
        self._patterns = patterns
        self._literals = [re.compile("|".join(map(re.escape, literals)))] if literals else []
        self.values: set[str] = set()
        self.matched_patterns: set[str] = set()

    def __call__(self, text: str) -> str:
        masked = masked_string(text, [*self._patterns, *self._literals])
        for pattern in self._patterns if masked != text else ():
            if values := {match[0] for match in pattern.finditer(text) if match[0]}:
                self.values |= values
                self.matched_patterns.add(pattern_text(pattern))
        return masked
