"""Matches the words of two texts: by place where that works, and else by order."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from pytest_pdfcmp._compare.match.sequences import Hunk, between, find_hunks
from pytest_pdfcmp._model.geometry import Point, turn
from pytest_pdfcmp._model.options import POSITION_TOLERANCE
from pytest_pdfcmp._model.page import Joint
from pytest_pdfcmp._signature.tokens import Token

# In points. Further along a line, rounded glyph widths add this much to how far a word may be off.
DRIFT = 0.45
DRIFT_TOLERANCE = POSITION_TOLERANCE + DRIFT

Keys = tuple[str, ...]

# At a line end, a hyphen between letters may come and go; after other punctuation, only the break does.
_OPTIONAL_HYPHEN = re.compile(r"(?<=[^\W\d])-\n(?=[^\W\d])")
_BREAK_IN_WORD = re.compile(r"(?<=\S[-–—/])\n")


class Matching(NamedTuple):
    pairs: list[tuple[int, int]]
    edits: list[Hunk]
    rewraps: list[Hunk]
    """The same words, broken differently at a line end."""
    regrouped: list[Hunk]
    """The same glyphs in the same places, which only one side has a space between."""


def match_words(old: Sequence[Token], new: Sequence[Token]) -> Matching:
    if (pairs := _by_place(old, new)) is not None:
        return Matching(pairs, [], [], [])
    hunks = find_word_hunks(row_keys(old), row_keys(new))
    pairs = [pair for same in between(hunks, len(old), len(new)) for pair in zip(*same, strict=True)]
    rewraps = [hunk for hunk in hunks if is_rewrap(hunk, old, new)]
    regrouped = [hunk for hunk in hunks if _is_regrouping(hunk, old, new)]
    harmless = {*rewraps, *regrouped}
    edits, stayed = _without_words_that_stayed([hunk for hunk in hunks if hunk not in harmless], old, new)
    return Matching(sorted(pairs + stayed, key=lambda pair: pair[1]), edits, rewraps, regrouped)


def _is_regrouping(hunk: Hunk, old: Sequence[Token], new: Sequence[Token]) -> bool:
    """A rewrite can drop space characters, which draw nothing, and leave every glyph where it was."""
    sides = [old[hunk.old.start : hunk.old.stop], new[hunk.new.start : hunk.new.stop]]
    if len({"".join(token.key for token in side) for side in sides}) > 1:
        return False
    fewer, more = sorted(map(_word_edges, sides), key=len)
    return all(
        edge in more and math.dist(place, more[edge]) <= DRIFT_TOLERANCE for edge, place in fewer.items()
    )


def _word_edges(tokens: Sequence[Token]) -> dict[tuple[int, bool], Point]:
    """Where each word starts and ends on the page, by how many characters come before that."""
    edges = {}
    count = 0
    for token in tokens:
        first, last = token.spans[0], token.spans[-1]
        dx, dy = turn(last.reach, 0, last.angle)
        edges[count, True] = first.x, first.y
        count += len(token.key)
        edges[count, False] = last.x + dx, last.y + dy
    return edges


def row_keys(tokens: Sequence[Token]) -> list[Keys]:
    starts = [index for index, token in enumerate(tokens) if not index or token.joint == Joint.ROW]
    return [tuple(token.key for token in tokens[a:b]) for a, b in pairwise([*starts, len(tokens)])]


def find_word_hunks(old: Sequence[Keys], new: Sequence[Keys]) -> list[Hunk]:
    """Whole rows are matched first, so that an added row is not pieced together from its neighbours."""
    old_words, new_words = ([key for row in rows for key in row] for rows in (old, new))
    if old_words == new_words:
        return []
    old_at, new_at = ([0, *accumulate(map(len, rows))] for rows in (old, new))
    by_rows = []
    for rows in find_hunks(old, new):
        i, j = old_at[rows.old.start], new_at[rows.new.start]
        for a, b in find_hunks(old_words[i : old_at[rows.old.stop]], new_words[j : new_at[rows.new.stop]]):
            by_rows.append(Hunk(range(i + a.start, i + a.stop), range(j + b.start, j + b.stop)))
    # A repeated paragraph can match the wrong copy, which shows as far more edits than words alone need.
    by_words = find_hunks(old_words, new_words) if edited_count(by_rows) > 20 else by_rows
    return by_words if edited_count(by_words) < 0.8 * edited_count(by_rows) else by_rows


def edited_count(hunks: Sequence[Hunk]) -> int:
    return sum(len(hunk.old) + len(hunk.new) for hunk in hunks)


def is_rewrap(hunk: Hunk, old: Sequence[Token], new: Sequence[Token]) -> bool:
    if not (0 < len(hunk.old) <= 12 and 0 < len(hunk.new) <= 12):
        return False
    return not _readings([old[i] for i in hunk.old]).isdisjoint(_readings([new[j] for j in hunk.new]))


def _readings(tokens: list[Token]) -> set[str]:
    breaks = (Joint.LINE, Joint.ROW)
    text = "".join(("\n" if token.joint in breaks else " ") + token.key for token in tokens)[1:]
    readings = {text}
    for _ in range(text.count("\n")):
        for reading in list(readings):
            readings |= {rule.sub("", reading, count=1) for rule in (_OPTIONAL_HYPHEN, _BREAK_IN_WORD)}
    return {reading.replace("\n", " ") for reading in readings}


def _by_place(old: Sequence[Token], new: Sequence[Token]) -> list[tuple[int, int]] | None:
    """Pair the words when each baseline has the same ones, however the blocks were split or ordered."""
    if len(old) != len(new):
        return None
    places = []
    for side, tokens in enumerate((old, new)):
        for index, token in enumerate(tokens):
            span = token.spans[0]
            along, across = turn(span.x, span.y, -span.angle)
            places.append((span.angle, across, along, token.key, side, index))
    pairs = []
    for line in _baselines(sorted(places)):
        olds, news = (sorted(place[2:] for place in line if place[4] == side) for side in (0, 1))
        if [place[1] for place in olds] != [place[1] for place in news]:
            return None
        pairs += [(a[-1], b[-1]) for a, b in zip(olds, news, strict=True)]
    return sorted(pairs, key=lambda pair: pair[1])


_Place = tuple[float, float, float, str, int, int]


def _baselines(places: list[_Place]) -> Iterator[list[_Place]]:
    start = 0
    for index, (a, b) in enumerate(pairwise(places), 1):
        if a[0] != b[0] or b[1] - a[1] > POSITION_TOLERANCE:
            yield places[start:index]
            start = index
    yield places[start:]


def _without_words_that_stayed(
    hunks: list[Hunk], old: Sequence[Token], new: Sequence[Token]
) -> tuple[list[Hunk], list[tuple[int, int]]]:
    """A word that left one hunk for another without moving was only read in another order."""
    removed: dict[tuple[str, int, int], int] = {}
    for i in (i for hunk in hunks for i in hunk.old):
        removed[old[i].key, round(old[i].spans[0].x), round(old[i].spans[0].y)] = i
    stayed = []
    for j in (j for hunk in hunks for j in hunk.new):
        x, y = new[j].spans[0].x, new[j].spans[0].y
        cells = [(new[j].key, round(x + dx), round(y + dy)) for dx in (-0.25, 0.25) for dy in (-0.25, 0.25)]
        if cell := next((cell for cell in cells if cell in removed), None):
            stayed.append((removed.pop(cell), j))
    old_stayed, new_stayed = {i for i, _ in stayed}, {j for _, j in stayed}
    edits = []
    for hunk in hunks:
        olds, news = _stretches(hunk.old, old_stayed), _stretches(hunk.new, new_stayed)
        for at in range(max(len(olds), len(news))):
            sides = [
                parts[at] if at < len(parts) else range(whole.stop, whole.stop)
                for parts, whole in ((olds, hunk.old), (news, hunk.new))
            ]
            edits.append(Hunk(*sides))
    return edits, stayed


def _stretches(whole: range, left_out: set[int]) -> list[range]:
    cuts = [whole.start - 1, *(index for index in whole if index in left_out), whole.stop]
    return [range(a + 1, b) for a, b in pairwise(cuts) if b > a + 1]
