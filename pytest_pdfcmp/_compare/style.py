"""Changes of font, size, colour and paint."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from pytest_pdfcmp._compare.text import name_words, regions_of
from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.content import Style
from pytest_pdfcmp._signature.tokens import Token, WordPair

# In points. Producers round sizes to 0.01; the smallest step that people choose is 0.25.
SIZE_TOLERANCE = 0.06
# Of 255. Producers round colours to three decimals.
COLOR_TOLERANCE = 2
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


@lru_cache(maxsize=1024)
def _face(font: str) -> str:
    """A font's name as all producers agree on it, or nothing when it has no real name."""
    name = re.sub(r"[\W_]", "", font.lower())
    for clone, standard in _STANDARD_CLONES:
        name = clone.sub(standard, name)
    return "" if _NUMBERED.fullmatch(name) else _SAYS_NOTHING.sub("", name).replace("oblique", "italic")


def _hex(color: tuple[int, int, int, int]) -> str:
    return "#" + "".join(f"{channel:02x}" for channel in (color[:3] if color[3] == 255 else color))


@lru_cache(maxsize=1024)
def _differences(old: Style, new: Style) -> tuple[tuple[str, str, str], ...]:
    """For each property that differs: its label, old value and new value."""
    found = []
    if _face(old.font) and _face(new.font) and _face(old.font) != _face(new.font):
        found.append(("", old.font, new.font))
    if abs(old.size - new.size) > SIZE_TOLERANCE:
        found.append(("size ", f"{old.size:g} pt", f"{new.size:g} pt"))
    shows = "invisible" not in (old.paint, new.paint)
    if shows and max(abs(a - b) for a, b in zip(old.color, new.color, strict=True)) > COLOR_TOLERANCE:
        found.append(("colour ", _hex(old.color), _hex(new.color)))
    if old.paint != new.paint:
        found.append(("", old.paint, new.paint))
    if abs(old.slant - new.slant) > SLANT_TOLERANCE:
        found.append(("slant ", f"{old.slant} degrees", f"{new.slant} degrees"))
    return tuple(found)


def style_differences(old: Token, new: Token) -> tuple[tuple[str, str, str], ...]:
    if len(old.spans) == len(new.spans) == 1 or old.key != new.key:
        return _differences(old.spans[0].style, new.spans[0].style)
    olds, news = ([span.style for span in token.spans for _ in span.text] for token in (old, new))
    return next(filter(None, map(_differences, olds, news)), ())


def describe_restyling(pairs: Iterable[WordPair], old_page: int, page: int) -> Iterator[Change]:
    """One change for all the words that changed in the same way."""
    groups: dict[tuple[tuple[str, str, str], ...], list[WordPair]] = {}
    for old, new in pairs:
        groups.setdefault(style_differences(old, new), []).append((old, new))
    for differences, words in groups.items():
        olds, news = zip(*words, strict=True)
        how = ", ".join(f"{label}{before} -> {after}" for label, before, after in differences)
        yield Change(
            kind="style",
            summary="style changed",
            detail=f"{name_words(news)} {how}",
            old=", ".join(before for _, before, _ in differences),
            new=", ".join(after for _, _, after in differences),
            page=page,
            old_page=old_page,
            regions=regions_of(news, page),
            old_regions=regions_of(olds, old_page),
        )
