"""Changes of font, size, colour and paint."""

import re
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._document.structure import DocumentPage, Word
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.marks import hex_colour, look_alike
from pytest_pdfcmp._model.options import POSITION_TOLERANCE
from pytest_pdfcmp._model.page_parts import Font, Style

# In points. Producers round sizes to 0.01; the smallest step that people choose is 0.25.
SIZE_TOLERANCE = 0.06
# In degrees. A faked italic leans by 10 or more.
SLANT_TOLERANCE = 2
# The share of a line's height, or of a space, by which common text fonts differ.
FONT_GIVE = 0.2

# Rewriting a file embeds URW's copies of the standard fonts in their place.
_STANDARD_CLONES = [
    (re.compile("^nimbussanl?s?"), "helvetica"),
    (re.compile("^nimbusrom(?:an|no9l)"), "times"),
    (re.compile("^nimbusmon(?:ops|l)"), "courier"),
    (re.compile("^standardsym(?:bolsps|l)"), "symbol"),
    (re.compile("^(?:d050000l|dingbats)"), "zapfdingbats"),
]
_SAYS_NOTHING = re.compile("identity[hv]$|regular|roman|book|normal|psmt|mt$")
# Some producers number their fonts in order of use, and drop the name. URW's P052 and Z003 are names.
_NUMBERED = re.compile(r"(?![a-z]0\d\d)(?:cidfont)?[a-z]?\d+|(?:t3font|cairofont|font)\d*")


class Difference(NamedTuple):
    what: Property
    old: str
    new: str


@lru_cache(maxsize=1024)
def _face(font: str) -> str:
    """A font's name as all producers agree on it, or nothing when it has no real name."""
    name = re.sub(r"[\W_]", "", font.lower())
    for clone, standard in _STANDARD_CLONES:
        name = clone.sub(standard, name)
    return "" if _NUMBERED.fullmatch(name) else _SAYS_NOTHING.sub("", name).replace("oblique", "italic")


@lru_cache(maxsize=1024)
def _differences(old: Style, new: Style, is_same_font: bool) -> tuple[Difference, ...]:
    is_painted = "invisible" not in (old.paint, new.paint)
    differs = {
        Property.FONT: not is_same_font,
        Property.SIZE: abs(old.size - new.size) > SIZE_TOLERANCE,
        Property.COLOUR: is_painted and not look_alike(old.color, new.color),
        Property.PAINT: old.paint != new.paint,
        Property.SLANT: abs(old.slant - new.slant) > SLANT_TOLERANCE,
    }
    return tuple(
        Difference(what, style_value(old, what), style_value(new, what)) for what in differs if differs[what]
    )


class Styles:
    """Measures the style of every pair of words."""

    def __init__(self, match: Match) -> None:
        self._match = match
        self._is_checked = Kind.STYLE in match.options.checks
        self._old_outlines = _outlines_by_font(match.old.values())
        self._new_outlines = _outlines_by_font(match.new.values())
        self._same_fonts: dict[tuple[str, str], bool] = {}

    def differences(self, old: Word, new: Word) -> tuple[Difference, ...]:
        """Every way in which the style of any of their characters differs."""
        # The pixels of any other word show its opacity.
        if old.key != new.key or old.spans[0].masked:
            before, after = (word.page.elements.opacities.get(word.spans[0], 1) for word in (old, new))
            if before != after:
                return self._of_styles(_faded(old.spans[0].style, before), _faded(new.spans[0].style, after))
        if len(old.spans) == len(new.spans) == 1 or old.key != new.key:
            return self._of_styles(old.spans[0].style, new.spans[0].style)
        olds, news = _style_of_each_character(old), _style_of_each_character(new)
        return tuple(dict.fromkeys(chain.from_iterable(map(self._of_styles, olds, news))))

    def takes_other_room(self, old: Word, new: Word) -> bool:
        """Whether a word's font or size changed, and a cause will say so."""
        found = self.differences(old, new) if self._is_checked else ()
        return any(difference.what in (Property.FONT, Property.SIZE) for difference in found)

    def give(self, old: Word, new: Word) -> float:
        """The share by which its new font or size may change the spaces around a word."""
        found = {difference.what for difference in self.differences(old, new)} if self._is_checked else set()
        give = FONT_GIVE if Property.FONT in found else 0
        if Property.SIZE in found:
            sizes = SIZE_TOLERANCE + _mean_size(old), SIZE_TOLERANCE + _mean_size(new)
            give += max(sizes) / min(sizes) - 1
        return give

    def _of_styles(self, old: Style, new: Style) -> tuple[Difference, ...]:
        if old == new:
            return ()
        if (old.font, new.font) not in self._same_fonts:
            self._same_fonts[old.font, new.font] = self._is_same_font(old.font, new.font)
        return _differences(old, new, self._same_fonts[old.font, new.font])

    @cached_property
    def _faces_on_both_sides(self) -> set[str]:
        def faces(pages: Collection[DocumentPage]) -> set[str]:
            spans = chain.from_iterable(page.elements.page.spans for page in pages)
            return {_face(span.style.font) for span in spans}

        return faces(self._match.old.values()) & faces(self._match.new.values())

    def _have_same_widths(self, old_font: str, new_font: str) -> bool:
        """Whether most words that went from one to the other do, at whatever size."""
        lead = 0
        for old, new in self._match.words.pairs:
            a, b = old.spans[0], new.spans[0]
            if (a.style.font, b.style.font, a.text) == (old_font, new_font, b.text) and a.reach:
                lead += (
                    1 if abs(a.reach * b.style.size / a.style.size - b.reach) <= POSITION_TOLERANCE else -1
                )
        return lead >= 0

    def _is_same_font(self, old: str, new: str) -> bool:
        """A font is its outlines. Under one name, other outlines are for the pixels to find."""
        if _face(old) == _face(new):
            return True
        if not _face(old) or not _face(new):
            # A font that only lost or gained its name did so in all of its words, which kept their widths.
            is_still_used = (_face(old) or _face(new)) in self._faces_on_both_sides
            return not is_still_used and self._have_same_widths(old, new)
        before, after = self._old_outlines.get(old, {}), self._new_outlines.get(new, {})
        shared = before.keys() & after.keys()
        return bool(shared) and all(before[char] == after[char] for char in shared)


def _faded(style: Style, opacity: float) -> Style:
    return style._replace(color=(*style.color[:3], round(style.color[3] * opacity)))


def _style_of_each_character(word: Word) -> list[Style]:
    styles: list[Style] = []
    for span in word.spans:
        styles += [span.style] * len(span.text)
    return styles


def _mean_size(word: Word) -> float:
    return statistics.fmean(span.style.size for span in word.spans)


def _outlines_by_font(pages: Collection[DocumentPage]) -> dict[str, dict[str, int]]:
    fonts: dict[str, dict[str, int]] = defaultdict(dict)
    for page in pages:
        for font, outlines in page.elements.outlines.items():
            fonts[font].update(outlines)
    return fonts


def style_value(style: Style, what: Property) -> str:
    values = {
        Property.FONT: style.font or "unnamed font",
        Property.SIZE: f"{style.size:g} pt",
        Property.PAINT: style.paint,
        Property.SLANT: f"{style.slant} degrees",
    }
    return values[what] if what in values else hex_colour(style.color)


def embedding_changes(old: Sequence[Font], new: Sequence[Font]) -> Iterator[Change]:
    """The fonts that both pages use, and that only one of them embeds."""
    before, after = _embedding_by_face(old), _embedding_by_face(new)
    for face in sorted(before.keys() & after.keys()):
        if before[face].embedded != after[face].embedded:
            states = ["embedded" if side[face].embedded else "not embedded" for side in (before, after)]
            name = f"font {after[face].name}"
            yield Change(Kind.DOCUMENT, Subject.FACT, Property.CONTENT, name, old=states[0], new=states[1])


def _embedding_by_face(fonts: Sequence[Font]) -> dict[str, Font]:
    """A face counts as embedded only if every copy of it is."""
    return {_face(font.name): font for font in sorted(fonts, key=lambda font: not font.embedded)}
