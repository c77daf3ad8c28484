"""Glyphs that stand on the baseline at full size, but that their font draws as scripts."""

from pytest_pdfcmp._model.page_parts import Glyph


class SuperscriptDigit(Glyph):
    """A digit that its font draws small and raised."""

    __slots__ = ()


class SubscriptDigit(Glyph):
    """A digit that its font draws small and lowered."""

    __slots__ = ()
