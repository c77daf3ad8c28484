"""Finds masked text that other words are printed over.

Rebuilt by their places, the glyphs of both are mixed up, and no pattern matches. In the order in which they
were drawn, they are apart.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from operator import itemgetter

import numpy as np

from pytest_pdfcmp._model.page_parts import Glyph, PageContent
from pytest_pdfcmp._snapshot.masks import Patterns, Place, glyphs_in, masked_glyphs
from pytest_pdfcmp._text.rebuild import rebuild_text
from pytest_pdfcmp._text.records import MIN_GUTTER
from pytest_pdfcmp._text.runs import MAX_WOBBLE, MIN_COLLISIONS

# In em. Kerning moves a letter less far into its neighbour.
MIN_OVERLAP = 0.2


def collisions(glyphs: Sequence[Glyph]) -> list[tuple[Glyph, Glyph]]:
    """The letters and digits that lie over their neighbours on a line."""
    letters = [glyph for glyph in glyphs if glyph.text.isalnum()]
    if not letters[1:]:
        return []
    x, y, end, size = (
        np.fromiter(map(itemgetter(field), letters), float, len(letters)) for field in (0, 1, 2, 4)
    )
    downward = np.argsort(y, kind="stable")
    line = np.zeros(len(y), int)
    line[downward[1:]] = np.cumsum(np.diff(y[downward]) > MAX_WOBBLE * size[downward[1:]])
    order = np.lexsort((x, line))
    first, second = order[:-1], order[1:]
    overlap = np.minimum(end[first], end[second]) - x[second]
    collides = (line[first] == line[second]) & (overlap > MIN_OVERLAP * np.minimum(size[first], size[second]))
    return [(letters[a], letters[b]) for a, b in zip(first[collides], second[collides], strict=True)]


def parted_from_overprint(
    content: PageContent, patterns: Patterns, known: Mapping[Place, int]
) -> tuple[list[PageContent], Mapping[Place, int]]:
    """Split off each overprinted match as a layer. Gives the rest, then those layers, and `known` with them.

    Glyphs that collide must be in the order of drawing.
    """
    rest, layers = dict(content.glyphs), []
    if not patterns and not known:
        return [replace(content, glyphs=rest)], known
    for angle, glyphs in content.glyphs.items():
        pairs = collisions(glyphs)
        if len(pairs) < MIN_COLLISIONS:
            continue
        found = {**_matches_in_strings(content, glyphs, pairs, patterns), **known}
        for match in _overprinted(pairs, found):
            own = [glyph for glyph in glyphs if found.get(glyph[:3]) == match]
            known = {**known, **{glyph[:3]: match for glyph in own}}
            rest[angle] = [glyph for glyph in rest[angle] if found.get(glyph[:3]) != match]
            layers.append(PageContent(content.width, content.height, {angle: own}))
    return [replace(content, glyphs=rest), *layers], known


def _overprinted(pairs: Sequence[tuple[Glyph, Glyph]], found: Mapping[Place, int]) -> list[int]:
    """A match that collides only with another, as text printed twice for bold does, reads well as it is."""
    counts: Counter[int] = Counter()
    for pair in pairs:
        matches = [found[glyph[:3]] for glyph in pair if glyph[:3] in found]
        if len(matches) == 1:
            counts.update(matches)
    return list(counts)


def _matches_in_strings(
    content: PageContent, glyphs: Sequence[Glyph], pairs: Sequence[tuple[Glyph, Glyph]], patterns: Patterns
) -> dict[Place, int]:
    if not patterns:
        return {}
    colliding = set(map(id, chain.from_iterable(pairs)))
    found: dict[Place, int] = {}
    for string in _strings(glyphs):
        if colliding.isdisjoint(map(id, string)):
            continue
        rows = rebuild_text(PageContent(content.width, content.height, {0: string}))
        matches, numbers = masked_glyphs(rows, patterns), dict[int, int]()
        for _, glyph in glyphs_in(rows):
            if id(glyph) in matches:
                # Below zero, so that none is the number of a match that was known before.
                found[glyph[:3]] = numbers.setdefault(matches[id(glyph)], -1 - len(found))
    return found


def _strings(glyphs: Sequence[Glyph]) -> Iterator[list[Glyph]]:
    """The glyphs that were drawn one after another along a line."""
    string: list[Glyph] = []
    for glyph in glyphs:
        last = string[-1] if string else glyph
        goes_on = -2 * MIN_OVERLAP < (glyph.x - last.end) / glyph.size < MIN_GUTTER
        if string and not (goes_on and abs(glyph.y - last.y) <= MAX_WOBBLE * glyph.size):
            yield string
            string = []
        string.append(glyph)
    yield string
