"""Finds what `ignore_text` and `ignore_regions` cover."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from pytest_pdfcmp._model.content import Glyph, Item, PageContent, describe_bytes
from pytest_pdfcmp._model.geometry import Box, turn
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._text.characters import UNSPACED
from pytest_pdfcmp._text.records import TextRow, Word, text_of

# A longer value, in characters, is stored as its hash.
MAX_VALUE_LENGTH = 200_000
# In em. A match may run on into the next block when that is no further below.
MAX_WRAP_STEP = 2.5

Patterns = Sequence[re.Pattern[str]]
Lines = Sequence[Sequence[Word]]


def outside_regions(content: PageContent, boxes: Sequence[Box]) -> tuple[PageContent, list[Box]]:
    """The content without the glyphs centred in a box, and the room that those glyphs took."""
    if not boxes:
        return content, []
    kept: dict[float, list[Glyph]] = {}
    dropped = []
    for angle, glyphs in content.glyphs.items():
        for glyph in glyphs:
            x, y, end, _, size, _ = glyph
            middle = turn((x + end) / 2, y - 0.3 * size, angle)
            if any(box.holds(*middle) for box in boxes):
                dropped.append(Box(x, y - size, end, y + 0.3 * size).turned(angle))
            else:
                kept.setdefault(angle, []).append(glyph)
    return replace(content, glyphs=kept), dropped


def masked_item(item: Item, options: Options) -> Item:
    if item.check not in options.checks:
        return Item(item.check, "", "", item.box)  # Its place is still needed, to excuse its pixels.
    name, value = (_masked_text(text, options.ignore_text) for text in (item.name, item.value))
    return item._replace(
        name=name, value=value if len(value) <= MAX_VALUE_LENGTH else describe_bytes(value.encode())
    )


def _masked_text(text: str, patterns: Patterns) -> str:
    parts: list[str] = []
    done = 0
    for start, end in sorted(_matches(text, patterns)):
        if start > done or not parts:
            parts += [text[done:start], PLACEHOLDER]
        done = max(done, end)
    return "".join([*parts, text[done:]])


def _matches(text: str, patterns: Patterns) -> list[tuple[int, int]]:
    return [match.span() for pattern in patterns for match in pattern.finditer(text) if match[0]]


def masked_glyphs(rows: Sequence[TextRow], patterns: Patterns) -> set[int]:
    """The ids of the glyphs that the patterns match. A pattern sees one block at a time."""
    masked: set[int] = set()
    if not patterns:
        return masked
    for row in rows:
        for lines in row.cells:
            masked.update(*({id(glyph) for glyph in match} for match in _matched_glyphs(lines, patterns)))
    for lines in _pairs_a_match_may_span(rows):
        first_line = {id(glyph) for word in lines[0] for glyph in word}
        for match in _matched_glyphs(lines, patterns):
            ids = set(map(id, match))
            # Only a match that needs both blocks counts, so that `.*` never runs on into the next.
            if ids & first_line and ids - first_line and not ids & masked:
                masked |= ids
    return masked


def _pairs_a_match_may_span(rows: Sequence[TextRow]) -> Iterator[Lines]:
    """A label with its value, and a block's last line with the line right under it."""
    for row in rows:
        for label, value in pairwise(row.cells):
            if len(row.cells) == 2 or label[-1][-1][-1].text == ":":
                yield [label[-1], value[0]]
    for above, below in pairwise(rows):
        last, first = above.cells[-1][-1], below.cells[0][0]
        step = first[0][0].y - last[0][0].y
        if len(above.cells) == len(below.cells) == 1 and 0 < step <= MAX_WRAP_STEP * last[0][0].size:
            yield [last, first]


def _matched_glyphs(lines: Lines, patterns: Patterns) -> Iterator[list[Glyph]]:
    texts = [" ".join(map(text_of, line)) for line in lines]
    # A line-end hyphen may be the text's own or the typesetter's, so each reading gets a try.
    readings = ("- ", "-", "") if any(text.endswith("-") for text in texts[:-1]) else ("- ",)
    for hyphen in readings:
        pieces = [*(_with_line_end(a, b, hyphen) for a, b in pairwise(texts)), texts[-1]]
        if spans := _matches("".join(pieces), patterns):
            owners = _owners(lines, pieces)
            yield from ([glyph for owner in owners[start:end] for glyph in owner] for start, end in spans)


def _with_line_end(text: str, following: str, hyphen: str) -> str:
    if text.endswith("-"):
        return text[:-1] + hyphen
    return text if wraps_without_space(text, following) else text + " "


def wraps_without_space(text: str, following: str) -> bool:
    return UNSPACED.match(text[-1:]) is not None or UNSPACED.match(following) is not None


def _owners(lines: Lines, pieces: list[str]) -> list[list[Glyph]]:
    """The glyphs behind each character of the joined text."""
    owners: list[list[Glyph]] = []
    for line, piece in zip(lines, pieces, strict=True):
        chars: list[list[Glyph]] = []
        for word in line:
            chars += [[glyph] for glyph in word for _ in glyph.text] + [[]]
        owners += chars[: len(piece)]
        if owners:
            owners[-1] += [glyph for dropped in chars[len(piece) :] for glyph in dropped]
    return owners
