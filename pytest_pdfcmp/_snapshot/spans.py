"""Flattens rebuilt text into the spans that a snapshot stores."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from pytest_pdfcmp._model.geometry import Point, turn
from pytest_pdfcmp._model.page import PLACEHOLDER, Joint, Span
from pytest_pdfcmp._model.page_parts import Glyph, PageContent
from pytest_pdfcmp._snapshot.masks import wraps_without_space
from pytest_pdfcmp._text.characters import UNSPACED
from pytest_pdfcmp._text.records import TextRow, Word, text_of

# The dots that lead to a page number. Three are only an ellipsis.
LEADER = re.compile("[.·…_]{4,}")


def spans_of(rows: Sequence[TextRow], masked: Mapping[int, int]) -> tuple[list[Span], list[list[Word]]]:
    """The spans, and the words or parts of words in each."""
    spans: list[Span] = []
    words: list[list[Word]] = []
    last_match = None
    for angle, joint, word in _words(rows):
        text = text_of(word)
        if joint == Joint.LINE and wraps_without_space(spans[-1].text, text):
            joint = Joint.WRAP
        for glyphs in _parts(word, text, masked):
            match = masked.get(id(glyphs[0]))
            if match is None:
                spans.append(_span(text if glyphs is word else text_of(glyphs), joint, glyphs, angle))
            else:
                mask = _span(PLACEHOLDER, joint, glyphs, angle)._replace(masked=True, reach=0)
                _add_mask(spans, mask, goes_on=match == last_match)
            if len(words) < len(spans):
                words.append([])
            words[-1].append(glyphs)
            last_match = match
            joint = Joint.NONE
    return spans, words


def _words(rows: Sequence[TextRow]) -> Iterator[tuple[float, Joint, Word]]:
    for row in rows:
        joint = Joint.ROW
        for cell in row.cells:
            for line in cell:
                for word in line:
                    yield row.angle, joint, word
                    joint = Joint.SPACE
                joint = Joint.LINE
            joint = Joint.CELL


def _parts(word: Word, text: str, masked: Mapping[int, int]) -> Sequence[Word]:
    """Split where the style or the mask changes, around a leader, and wherever a line may break."""
    leader = _leader_glyphs(word) if LEADER.search(text) else set()
    style = word[0].style
    is_plain = all([glyph.style is style for glyph in word]) and masked.keys().isdisjoint(map(id, word))  # noqa: C419
    if is_plain and not leader and (text.isascii() or not UNSPACED.search(text)):
        return [word]

    def key(glyph: Glyph) -> object:
        unspaced = UNSPACED.match(glyph.text) and id(glyph)
        return masked.get(id(glyph)) or (glyph.style, unspaced, id(glyph) in leader)

    return [list(part) for _, part in groupby(word, key)]


def _leader_glyphs(word: Word) -> set[int]:
    """The ids of the glyphs that are dots of a leader."""
    owners: list[int] = []
    for glyph in word:
        owners += [id(glyph)] * len(glyph.text)
    dots: set[int] = set()
    for match in LEADER.finditer(text_of(word)):
        dots.update(owners[match.start() : match.end()])
    return dots


def _span(text: str, joint: Joint, glyphs: Word, angle: float) -> Span:
    first, last = min(glyphs), max(glyphs)
    x, y = turn(first.x, first.y, angle)
    width, reach = max(last.end - first.x, 0), last.x - first.x
    return Span(
        text, joint, _rounded(x), _rounded(y), _rounded(width), _rounded(reach), angle, glyphs[0].style
    )


def _rounded(points: float) -> float:
    return round(points * 20) / 20


def _add_mask(spans: list[Span], mask: Span, goes_on: bool) -> None:
    """However many words a match covers, it is one placeholder, with one span for each of its lines."""
    last = spans[-1] if spans else None
    if not last or not goes_on or mask.joint == Joint.CELL or last.angle != mask.angle:
        spans.append(mask)
    elif mask.joint in (Joint.NONE, Joint.SPACE):
        offset, _ = turn(mask.x - last.x, mask.y - last.y, -mask.angle)
        width = max(last.width, offset + mask.width) - min(0, offset)
        start = last if offset >= 0 else mask
        spans[-1] = last._replace(x=start.x, y=start.y, width=_rounded(width))
    else:
        spans.append(mask._replace(text="", joint=Joint.WRAP))


def glyph_digest(content: PageContent, spans: Sequence[Span], masked_origins: set[Point]) -> str:
    """A hash of the glyphs in plain geometric order, which no rebuild rule affects.

    Stored snapshots depend on this recipe: it is what lets them outlive better rules.
    """
    digest = hashlib.sha256()
    for angle in sorted(content.glyphs):
        glyphs = [glyph for glyph in content.glyphs[angle] if glyph.text != " "]
        if masked_origins:
            glyphs = [glyph for glyph in glyphs if glyph[:2] not in masked_origins]
        if not glyphs:
            continue
        xs, ys, _, texts, _, styles, _ = zip(*glyphs, strict=True)
        by_id = dict(zip(map(id, styles), styles, strict=True))
        known = sorted(set(by_id.values()))
        ranks = dict(zip(known, range(len(known)), strict=True))
        rank_by_id = {key: ranks[style] for key, style in by_id.items()}
        table = np.rint(np.array([xs, ys, [rank_by_id[id(style)] for style in styles]]) * 20)
        order = np.lexsort(table[[2, 0, 1]])
        digest.update(
            ascii((angle, list(map(tuple, known)), "".join([texts[i] for i in order.tolist()]))).encode()
        )
        digest.update(table[:, order].astype("<i8").tobytes())
    for mask in sorted((span.y, span.x, span.width, tuple(span.style)) for span in spans if span.masked):
        digest.update(ascii(mask).encode())
    return digest.hexdigest()[:32]
