"""What a snapshot records of the values that were taken out of its approved PDF."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page_parts import Font, Glyph, Item, LetterSpacing, Style

# What the glyphs that are drawn in place of a masked value read as.
STAND_IN = "\N{FULL BLOCK}"


def is_stand_in(glyph: Glyph) -> bool:
    """Courier has no such character of its own."""
    return glyph.text == STAND_IN and glyph.style.font == "Courier"


class Blank(NamedTuple):
    """Where masked text stood on one line. The place is as for a glyph, in the frame of that line."""

    angle: float
    x: float
    y: float
    end: float
    style: Style
    match: int
    """Shared by the blanks of one match."""
    shape: str
    """Such as `Xxxxx 00,00`. The text around it is rebuilt differently beside a number than beside a word."""


class MaskMatch(NamedTuple):
    """Where an `ignore_text` pattern matches. A placeholder does not say which one it was."""

    pattern: str
    box: Box | None


class ItemGroup(NamedTuple):
    """All the items of one check, or all the facts of one name."""

    check: str
    name: str
    items: Sequence[Item]


class MaskedLines(NamedTuple):
    """All that decides whether other values would pass in the places of a page's masked ones."""

    surroundings: str
    """A hash of what else is drawn at their heights, without its wording."""
    texts: Sequence[str]
    """The text of each paragraph or cell that holds a masked value, with its line ends."""


@dataclass(frozen=True)
class Lost:
    """What redaction removed from a page, or from the document as a whole."""

    blanks: Sequence[Blank] = ()
    appearance_blanks: Sequence[Blank] = ()
    items: Sequence[ItemGroup] = ()
    fonts: Sequence[Font] | None = None
    matches: Sequence[MaskMatch] = ()
    lines: MaskedLines | None = None
    letter_spacings: Sequence[LetterSpacing] = ()
    """Of the masked spans, in reading order."""


@dataclass(frozen=True)
class Redaction:
    """What was removed from one approved PDF. Each `Lost` stays packed until its page is read."""

    patterns: Sequence[str]
    """The patterns that were applied, as the snapshot writes them."""
    original_size: int
    original_digest: str
    """A hash of the PDF before redaction, without its dates and IDs."""
    document: str = ""
    pages: Mapping[int, str] = field(default_factory=dict)
