"""All that is read of one page for a comparison, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pytest_pdfcmp._model.geometry import Box, Zoom
from pytest_pdfcmp._model.marks import Mark
from pytest_pdfcmp._model.page import Page, Span
from pytest_pdfcmp._model.page_parts import LetterSpacing


@dataclass(frozen=True)
class PageElements:
    """A page that is read from a snapshot, and not from a PDF, has only `number`, `page` and `regions`."""

    number: int
    page: Page
    regions: Sequence[Box] = ()
    """The ignored regions."""
    marks: Sequence[Mark] = ()
    code_members: Mapping[Box, frozenset[int]] = field(default_factory=dict)
    """The numbers of the marks that draw each barcode."""
    appearances: Mapping[Box, Sequence[Span]] = field(default_factory=dict)
    """The words that each field and annotation draws."""
    outlines: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """For each embedded font, a checksum of the outline of each character."""
    mirrored: frozenset[int] = frozenset()
    """The indexes of the spans that are drawn as in a mirror."""
    letter_spacings: Mapping[Span, LetterSpacing] = field(default_factory=dict)
    opacities: Mapping[Span, float] = field(default_factory=dict)
    """For the spans in translucent groups, that of the groups."""
    ignored_glyphs: Sequence[Box] = ()
    """The boxes of the glyphs that are centred in an ignored region, and reach out of it."""
    turn: int = 0
    """In degrees clockwise: how far the page was turned from its display, to be read upright."""
    zoom: Zoom = field(default_factory=Zoom)
    """From the page to the coordinates of all the above."""
