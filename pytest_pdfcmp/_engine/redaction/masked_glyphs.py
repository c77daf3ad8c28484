"""Tells which of a page's glyphs its masks cover, and what must be recorded of them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import itemgetter

from pytest_pdfcmp._engine.redaction.plans import GlyphKey
from pytest_pdfcmp._model.geometry import Box, turn
from pytest_pdfcmp._model.page_parts import Glyph
from pytest_pdfcmp._model.redaction import Blank
from pytest_pdfcmp._pdf.redaction.targets import Fate, PlacedGlyph
from pytest_pdfcmp._snapshot.masks import glyphs_in
from pytest_pdfcmp._snapshot.redaction import shape_of
from pytest_pdfcmp._snapshot.signing import MaskedText
from pytest_pdfcmp._text.accents import MAX_ACCENT_SHIFT
from pytest_pdfcmp._text.records import MIN_GUTTER
from pytest_pdfcmp._text.words import WORD_GAP_WITHOUT_SPACES

# In em: how far a glyph's ink may reach beyond its place, as that of an italic f does.
INK_MARGIN = 0.2

Glyphs = Mapping[float, Sequence[Glyph]]


@dataclass
class MaskedGlyphs:
    """Of one or more texts of a page."""

    blanks: list[Blank] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    placed: list[PlacedGlyph] = field(default_factory=list)
    cut: set[GlyphKey] = field(default_factory=set)
    holes: list[Box] = field(default_factory=list)
    """Where the page may look different afterwards."""

    def add(self, drawn: Glyphs, text: MaskedText) -> None:
        """`drawn` has the glyphs as the file gives them, and `text` what was made of them."""
        if not text.matches and not text.dropped:
            return
        stretches = self._record(text)
        masked, in_words = text.masked_places(), {glyph[:3] for _, glyph in glyphs_in(text.rows)}
        for angle, glyphs in drawn.items():
            lines = sorted(glyphs, key=itemgetter(1))
            ignored = set(glyphs).difference(text.content.glyphs.get(angle, ())) if text.dropped else set()
            fates = dict.fromkeys(sorted(ignored), Fate.ERASE)
            for first, last in [*((glyph, glyph) for glyph in fates), *stretches[angle]]:
                self.holes.append(_room(first, last).turned(angle))
                for glyph in _around(first, last, lines):
                    # Spaces, accents and second printings are in no word, and go with what they lie in.
                    is_inside = glyph[:3] not in in_words and first.x < (glyph.x + glyph.end) / 2 < last.end
                    if glyph[:3] in masked or (is_inside and first[:3] in masked):
                        fates[glyph] = Fate.ERASE if fates.get(glyph) is Fate.ERASE else Fate.REPLACE
                    else:
                        fates.setdefault(glyph, Fate.KEEP)
            for glyph, fate in fates.items():
                x, y = turn(glyph.x, glyph.y, angle)
                self.placed.append(PlacedGlyph(x, y, glyph.end - glyph.x, glyph.size, angle, fate))
            self.cut.update(glyph[:4] for glyph, fate in fates.items() if fate is not Fate.KEEP)

    def _record(self, text: MaskedText) -> Mapping[float, list[tuple[Glyph, Glyph]]]:
        """Gives the first and last glyph of each blank, by direction."""
        stretches = defaultdict(list)
        numbers: dict[int, int] = {}
        for angle, match, glyphs in _stretches(text):
            if match not in numbers:
                numbers[match] = len(self.values)
                self.values.append("")
            self.values[numbers[match]] += _spaced(glyphs)
            from_left = sorted(glyphs)
            first, last = from_left[0], max(glyphs, key=itemgetter(2))
            x, y, end = (round(edge, 3) for edge in (first.x, first.y, last.end))
            shape = shape_of(_spaced(from_left))
            self.blanks.append(Blank(angle, x, y, end, first.style, numbers[match], shape))
            stretches[angle].append((first, last))
        return stretches


def masked_values(text: MaskedText) -> list[str]:
    """In reading order, and in pieces where one changes its line or style."""
    return [_spaced(glyphs) for _, _, glyphs in _stretches(text)]


def _stretches(text: MaskedText) -> Iterator[tuple[float, int, list[Glyph]]]:
    """The glyphs of one match that follow each other on a baseline, in one style."""
    last_key, stretch = (0.0, 0), list[Glyph]()
    for angle, glyph in glyphs_in(text.rows):
        match = text.matches.get(id(glyph), 0)
        if stretch and ((angle, match) != last_key or not _adjoins(stretch[-1], glyph)):
            yield *last_key, stretch
            stretch = []
        if match:
            last_key = angle, match
            stretch.append(glyph)
    if stretch:
        yield *last_key, stretch


def _adjoins(last: Glyph, glyph: Glyph) -> bool:
    gap = max(glyph.x - last.end, last.x - glyph.end)
    return glyph.style == last.style and abs(glyph.y - last.y) < 0.01 and gap < MIN_GUTTER * glyph.size


def _spaced(glyphs: Sequence[Glyph]) -> str:
    parts = [glyphs[0].text]
    for last, glyph in pairwise(glyphs):
        is_apart = glyph.x - last.end > WORD_GAP_WITHOUT_SPACES * glyph.size
        parts.append(f" {glyph.text}" if is_apart else glyph.text)
    return "".join(parts)


def _around(first: Glyph, last: Glyph, lines: Sequence[Glyph]) -> Iterator[Glyph]:
    """`lines` is sorted from the top."""
    reach, baseline = MAX_ACCENT_SHIFT * first.size, itemgetter(1)
    top = bisect_left(lines, first.y - reach, key=baseline)
    bottom = bisect_right(lines, first.y + reach, key=baseline)
    return (glyph for glyph in lines[top:bottom] if first.x - reach <= glyph.x <= last.end + reach)


def _room(first: Glyph, last: Glyph) -> Box:
    return Box(first.x, first.y - first.size, last.end, first.y + first.size / 3).grown(
        INK_MARGIN * first.size
    )
