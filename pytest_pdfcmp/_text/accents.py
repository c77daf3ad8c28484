"""Puts accents that are drawn as glyphs of their own onto their letters."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence

from pytest_pdfcmp._model.page_parts import Glyph

_COMBINING_FORMS = dict(
    zip(
        "`´ˆ^˜~¯ˉ˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_DOTLESS = str.maketrans("ıȷ", "ij")
# An accent's baseline lies within this many em of its letter's.
MAX_ACCENT_SHIFT = 0.6


def attach_accents(glyphs: Sequence[Glyph]) -> Sequence[Glyph]:
    accent_texts = set(filter(_is_accent, {glyph.text for glyph in glyphs}))
    if not accent_texts:
        return glyphs
    letters = sorted(glyph for glyph in glyphs if glyph.text not in accent_texts)
    cell = max(glyph.size for glyph in glyphs if glyph.text in accent_texts)
    strips: dict[int, list[int]] = defaultdict(list)
    for index, letter in enumerate(letters):
        strips[int(letter.y // cell)].append(index)
    marks: dict[int, str] = defaultdict(str)
    unattached = []
    # Nearest the baseline first, which is the order that stacked accents compose in.
    for accent in sorted((g for g in glyphs if g.text in accent_texts), key=lambda g: (-g.y, g)):
        strip = int(accent.y // cell)
        nearby = []
        for step in (-1, 0, 1):
            nearby += _around(accent, letters, strips[strip + step])
        if (base := _base_of(accent, letters, nearby)) is None:
            unattached.append(accent)
        else:
            marks[base] += _COMBINING_FORMS.get(accent.text, accent.text)
    for base, combining in marks.items():
        composed = unicodedata.normalize("NFC", letters[base].text.translate(_DOTLESS) + combining)
        letters[base] = letters[base]._replace(text=composed)
    return letters + unattached


def _is_accent(text: str) -> bool:
    return text in _COMBINING_FORMS or all(unicodedata.category(char) == "Mn" for char in text)


def _around(accent: Glyph, letters: list[Glyph], strip: list[int]) -> list[int]:
    first = bisect_left(strip, accent.x - 2 * accent.size, key=lambda index: letters[index].x)
    return strip[first : bisect_right(strip, accent.end + accent.size, key=lambda index: letters[index].x)]


def _base_of(accent: Glyph, letters: list[Glyph], nearby: list[int]) -> int | None:
    middle = (accent.x + accent.end) / 2
    # A combining mark must go somewhere; a spacing accent beside a letter is a character of its own.
    slack = 0 if accent.text in _COMBINING_FORMS else 0.5 * accent.size
    fits = []
    for index in nearby:
        letter = letters[index]
        outside = max(letter.x - middle, middle - letter.end, 0)
        shift = abs(letter.y - accent.y)
        if outside <= slack and shift <= MAX_ACCENT_SHIFT * letter.size and letter.text != " ":
            fits.append((outside + shift, abs(letter.x + letter.end - 2 * middle), index))
    return min(fits)[-1] if fits else None
