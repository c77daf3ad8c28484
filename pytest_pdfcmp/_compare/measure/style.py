"""Changes of font, size, colour and paint."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from pytest_pdfcmp._compare.measure.diffs import about_words
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.content import Font, Style
from pytest_pdfcmp._model.marks import hex_colour, look_alike
from pytest_pdfcmp._signature.tokens import Token, WordPair

# In points. Producers round sizes to 0.01; the smallest step that people choose is 0.25.
SIZE_TOLERANCE = 0.06
# In degrees. A faked italic leans by 10 or more.
SLANT_TOLERANCE = 2

# Rewriting a file embeds URW's copies of the standard fonts in their place.
_STANDARD_CLONES = [
    (re.compile("^nimbussanl?s?"), "helvetica"),
    (re.compile("^nimbusrom(?:an|no9l)"), "times"),
    (re.compile("^nimbusmon(?:ops|l)"), "courier"),
    (re.compile("^standardsym(?:bolsps|l)"), "symbol"),
    (re.compile("^(?:d050000l|dingbats)"), "zapfdingbats"),
]
_SAYS_NOTHING = re.compile("identity[hv]$|regular|roman|book|normal|psmt|mt$")
# Some producers number their fonts in order of use, and drop the name.
_NUMBERED = re.compile(r"(?:cidfont)?[a-z]?\d+|(?:t3font|cairofont|font)\d*")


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
def _differences(old: Style, new: Style) -> tuple[Difference, ...]:
    found = []
    if _face(old.font) and _face(new.font) and _face(old.font) != _face(new.font):
        found.append(Difference(Property.FONT, old.font, new.font))
    if abs(old.size - new.size) > SIZE_TOLERANCE:
        found.append(Difference(Property.SIZE, f"{old.size:g} pt", f"{new.size:g} pt"))
    if "invisible" not in (old.paint, new.paint) and not look_alike(old.color, new.color):
        found.append(Difference(Property.COLOUR, hex_colour(old.color), hex_colour(new.color)))
    if old.paint != new.paint:
        found.append(Difference(Property.PAINT, old.paint, new.paint))
    if abs(old.slant - new.slant) > SLANT_TOLERANCE:
        found.append(Difference(Property.SLANT, f"{old.slant} degrees", f"{new.slant} degrees"))
    return tuple(found)


def style_differences(old: Token, new: Token) -> tuple[Difference, ...]:
    """Those of the first character that has any."""
    if len(old.spans) == len(new.spans) == 1 or old.key != new.key:
        return _differences(old.spans[0].style, new.spans[0].style)
    olds, news = ([span.style for span in token.spans for _ in span.text] for token in (old, new))
    return next(filter(None, map(_differences, olds, news)), ())


def takes_other_room(pair: WordPair) -> bool:
    """Whether a word's font or size changed."""
    return any(found.what in (Property.FONT, Property.SIZE) for found in style_differences(*pair))


def describe_restyling(pairs: Iterable[WordPair]) -> Iterator[Change]:
    """One change for all the words that changed in the same way."""
    groups: dict[Difference, list[WordPair]] = defaultdict(list)
    for pair in pairs:
        for difference in style_differences(*pair):
            groups[difference].append(pair)
    for difference, words in groups.items():
        yield replace(about_words(Kind.STYLE, difference.what, words), old=difference.old, new=difference.new)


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
