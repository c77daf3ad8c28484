"""How far words may move because masked or tolerated text beside them changed its length."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from pytest_pdfcmp._compare.layout import was_stretched
from pytest_pdfcmp._compare.sequences import in_order
from pytest_pdfcmp._compare.words import POSITION_TOLERANCE
from pytest_pdfcmp._model.geometry import Point, turn
from pytest_pdfcmp._model.page import Joint, Span
from pytest_pdfcmp._signature.tokens import Token, WordPair

# In em: the most that the space before an added or removed word takes.
SPACE_WIDTH = 0.65
# In points. Words this far above or below even the largest text are on another line.
MAX_LINE_REACH = 20


class Resize(NamedTuple):
    """Excused text as it was and as it is, and how much its length may have changed."""

    old: Sequence[Token]
    new: Sequence[Token]
    points: float


def resized_masks(pairs: Iterable[WordPair]) -> list[Resize]:
    resizes = []
    for old, new in pairs:
        widths = [[span.width for span in token.spans if span.masked] for token in (old, new)]
        if widths[0] != widths[1]:
            change = sum(abs(a - b) for a, b in zip_longest(*widths, fillvalue=0.0))
            resizes.append(Resize([old], [new], change))
    return resizes


def resized_edit(old: Sequence[Token], new: Sequence[Token]) -> Resize:
    widths = [sum(span.width for token in side for span in token.spans) for side in (old, new)]
    spaces = abs(len(old) - len(new)) * SPACE_WIDTH * (old or new)[0].spans[0].style.size
    return Resize(old, new, abs(widths[0] - widths[1]) + spaces)


def _place(span: Span) -> Point:
    """Along and across its line."""
    return turn(span.x, span.y, -span.angle)


class Slack:
    """Words may slide along a resized line, re-wrap with it, and drop by the lines that it gained."""

    def __init__(
        self, resizes: Sequence[Resize], pairs: Sequence[WordPair], old: Sequence[Token], new: Sequence[Token]
    ) -> None:
        self._room = _room_by_line(resizes)
        # Between two words that start a line on both sides lies one line, or a passage that re-wrapped.
        starts = [(a.index_of_span, b.index_of_span) for a, b in pairs if min(a.joint, b.joint) >= Joint.WRAP]
        cuts = in_order(sorted(starts))
        self._new_cuts = [new_start for _, new_start in cuts]
        passages = zip(_passages(old, [at for at, _ in cuts]), _passages(new, self._new_cuts), strict=True)
        blocks = {t.block for r in resizes for t in r.old}, {t.block for r in resizes for t in r.new}
        self._rewrapped: dict[int, float] = {}
        self._pushed = [0.0]
        for index, sides in enumerate(passages):
            growth = 0.0
            if all(sides) and any(t.block in blocks[side] for side in (0, 1) for t in sides[side]):
                (old_top, old_bottom), (new_top, new_bottom) = map(_baselines, sides)
                if any(span.joint >= Joint.WRAP for side in sides for span in _spans(side)[1:]):
                    self._rewrapped[index] = new_top - old_top
                    growth = (new_bottom - new_top) - (old_bottom - old_top)
            self._pushed.append(self._pushed[-1] + growth)

    def excuses(self, pair: WordPair) -> bool:
        old, new = pair[0].spans[0], pair[1].spans[0]
        if old.angle != new.angle or was_stretched(old, new):
            return False
        passage = bisect_right(self._new_cuts, pair[1].index_of_span)
        if passage in self._rewrapped:
            drops = [self._rewrapped[passage]]
        elif (
            abs(_place(new)[0] - _place(old)[0])
            <= self._room[old.angle, round(_place(old)[1])] + POSITION_TOLERANCE
        ):
            drops = [_place(b)[1] - _place(a)[1] for a, b in zip(pair[0].spans, pair[1].spans, strict=False)]
        else:
            return False
        return all(min(abs(drop), abs(drop - self._pushed[passage])) <= POSITION_TOLERANCE for drop in drops)


def _room_by_line(resizes: Sequence[Resize]) -> dict[tuple[float, int], float]:
    """By direction and by height in whole points, how far words there may slide."""
    room: dict[tuple[float, int], float] = defaultdict(float)
    for resize in resizes:
        spans = _spans([*resize.old, *resize.new])
        reach = round(min(max(span.style.size for span in spans) / 2, MAX_LINE_REACH))
        for line in {(s.angle, round(_place(s)[1]) + off) for s in spans for off in range(-reach, reach + 1)}:
            room[line] += resize.points
    return room


def _passages(tokens: Sequence[Token], cuts: list[int]) -> list[list[Token]]:
    passages: list[list[Token]] = [[] for _ in range(len(cuts) + 1)]
    for token in tokens:
        passages[bisect_right(cuts, token.index_of_span)].append(token)
    return passages


def _spans(tokens: Sequence[Token]) -> list[Span]:
    return [span for token in tokens for span in token.spans]


def _baselines(passage: list[Token]) -> tuple[float, float]:
    """Its first and its last."""
    starts = [span for at, span in enumerate(_spans(passage)) if not at or span.joint >= Joint.WRAP]
    return _place(starts[0])[1], _place(starts[-1])[1]
