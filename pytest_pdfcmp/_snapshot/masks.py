"""Finds what `ignore_text` and `ignore_regions` cover."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, pairwise, repeat

from pytest_pdfcmp._model.geometry import Box, turn
from pytest_pdfcmp._model.page_parts import Glyph, PageContent
from pytest_pdfcmp._snapshot.patterns import find_matches
from pytest_pdfcmp._text.characters import UNSPACED
from pytest_pdfcmp._text.records import TextRow, Word, text_of

# In em. A match may run on into the next block when that is no further below.
MAX_WRAP_STEP = 2.5

Patterns = Sequence[re.Pattern[str]]
Line = Sequence[Word]
Place = tuple[float, float, float]
"""A glyph's `x`, `y` and `end`, which stay as they are when its text is rebuilt."""


def outside_regions(content: PageContent, boxes: Sequence[Box]) -> tuple[PageContent, list[Box]]:
    """The content without the glyphs centred in a box, and the room that those glyphs took."""
    if not boxes:
        return content, []
    kept: dict[float, list[Glyph]] = {}
    dropped = []
    for angle, glyphs in content.glyphs.items():
        for glyph in glyphs:
            x, y, end, _, size, _, _ = glyph
            middle = turn((x + end) / 2, y - 0.3 * size, angle)
            if any(box.holds(*middle) for box in boxes):
                dropped.append(Box(x, y - size, end, y + 0.3 * size).turned(angle))
            else:
                kept.setdefault(angle, []).append(glyph)
    return replace(content, glyphs=kept), dropped


def glyphs_in(rows: Sequence[TextRow]) -> Iterator[tuple[float, Glyph]]:
    """In reading order, each with its direction."""
    for row in rows:
        for cell in row.cells:
            for line in cell:
                yield from zip(repeat(row.angle), chain.from_iterable(line))


def masked_glyphs(
    rows: Sequence[TextRow], patterns: Patterns, known: Mapping[Place, int] | None = None
) -> dict[int, int]:
    """For the id of each glyph that a pattern matches, a number for its match. Overlapping ones are one.

    `known` has the glyphs of matches that these rows do not show whole.
    """
    masked: dict[int, int] = {}
    if known:
        firsts: dict[int, int] = {}
        for _, glyph in glyphs_in(rows):
            if (match := known.get(glyph[:3])) is not None:
                masked[id(glyph)] = firsts.setdefault(match, id(glyph))
    if not patterns:
        return masked
    for row in rows:
        for lines in row.cells:
            for glyphs in _matched_glyphs(lines, patterns):
                _add_match(masked, set(map(id, glyphs)))
    for first, second, joint in _pairs_a_match_may_span(rows):
        for glyphs in _matched_glyphs([first, second], patterns, joint):
            ids = set(map(id, glyphs))
            first_line = set(map(id, chain.from_iterable(first)))
            # Only a match that needs both blocks counts, so that `.*` never runs on into the next.
            if ids & first_line and ids - first_line and masked.keys().isdisjoint(ids):
                _add_match(masked, ids)
    return masked


def _add_match(masked: dict[int, int], ids: set[int]) -> None:
    overlapped = {masked[glyph] for glyph in ids if glyph in masked}
    if overlapped:
        ids |= {glyph for glyph, match in masked.items() if match in overlapped}
    masked.update(dict.fromkeys(ids, min(ids, default=0)))


def _pairs_a_match_may_span(rows: Sequence[TextRow]) -> Iterator[tuple[Line, Line, str]]:
    """A label with its value, and a block's last line with the line right under it, and what parts them."""
    for row in rows:
        for label, value in pairwise(row.cells):
            if len(row.cells) == 2 or label[-1][-1][-1].text == ":":
                yield label[-1], value[0], " "
    for above, below in pairwise(rows):
        last, first = above.cells[-1][-1], below.cells[0][0]
        step = first[0][0].y - last[0][0].y
        if len(above.cells) == len(below.cells) == 1 and 0 < step <= MAX_WRAP_STEP * last[0][0].size:
            yield last, first, "\n"


def _matched_glyphs(lines: Sequence[Line], patterns: Patterns, joint: str = "\n") -> Iterator[list[Glyph]]:
    texts = [" ".join(map(text_of, line)) for line in lines]
    # A line-end hyphen may be the text's own or the typesetter's, so each reading gets a try.
    hyphens = [f"-{joint}", "-", ""] if any(text.endswith("-") for text in texts[:-1]) else [f"-{joint}"]
    for hyphen in hyphens:
        pieces = [*(_with_line_end(a, b, hyphen, joint) for a, b in pairwise(texts)), texts[-1]]
        spans: list[tuple[int, int]] = []
        for pattern in patterns:
            spans += find_matches(pattern, pieces)
        if spans:
            owners = _owners(lines, pieces)
            for start, end in spans:
                yield list(chain.from_iterable(owners[start:end]))


def _with_line_end(text: str, following: str, hyphen: str, joint: str) -> str:
    if text.endswith("-"):
        return text[:-1] + hyphen
    return text if wraps_without_space(text, following) else text + joint


def wraps_without_space(text: str, following: str) -> bool:
    return UNSPACED.match(text[-1:]) is not None or UNSPACED.match(following) is not None


def _owners(lines: Sequence[Line], pieces: list[str]) -> list[list[Glyph]]:
    """The glyphs behind each character of the joined text."""
    owners: list[list[Glyph]] = []
    for line, piece in zip(lines, pieces, strict=True):
        chars: list[list[Glyph]] = []
        for word in line:
            for glyph in word:
                for _ in glyph.text:
                    chars.append([glyph])
            chars.append([])  # The space after the word.
        owners += chars[: len(piece)]
        if owners:
            owners[-1] += chain.from_iterable(chars[len(piece) :])
    return owners
