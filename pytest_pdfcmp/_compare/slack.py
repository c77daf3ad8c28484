"""How far words may move because masked or tolerated text beside them changed its length."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pytest_pdfcmp._compare.layout import was_stretched
from pytest_pdfcmp._compare.words import POSITION_TOLERANCE
from pytest_pdfcmp._model.geometry import Point, turn
from pytest_pdfcmp._model.page import Span
from pytest_pdfcmp._signature.tokens import Token, WordPair

# In em: the most that the space before an added or removed word takes.
SPACE_WIDTH = 0.65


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
            change = sum(map(abs, map(float.__sub__, *widths))) + abs(len(widths[0]) - len(widths[1])) * 1e3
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
    def __init__(
        self, resizes: Sequence[Resize], pairs: Sequence[WordPair], old: Sequence[Token], new: Sequence[Token]
    ) -> None:
        self.lines: dict[tuple[float, int], float] = defaultdict(float)
        for resize in resizes:
            spans = [span for token in (*resize.old, *resize.new) for span in token.spans]
            reach = round(max(span.style.size for span in spans) / 2)
            heights = {
                (s.angle, round(_place(s)[1]) + off) for s in spans for off in range(-reach, reach + 1)
            }
            for line in heights:
                self.lines[line] += resize.points
        old_blocks = {token.block for resize in resizes for token in resize.old}
        new_blocks = {token.block for resize in resizes for token in resize.new}
        members: dict[tuple[int, int], list[WordPair]] = defaultdict(list)
        for a, b in pairs:
            if a.block in old_blocks or b.block in new_blocks:
                members[a.block, b.block].append((a, b))
        old_extents, new_extents = _extents(old), _extents(new)
        self.rewrapped: dict[tuple[int, int], float] = {}
        self.growths: list[tuple[float, float]] = []
        for blocks, words in members.items():
            (old_top, old_bottom), (new_top, new_bottom) = old_extents[blocks[0]], new_extents[blocks[1]]
            growth = (new_bottom - new_top) - (old_bottom - old_top)
            drops = [_place(b.spans[0])[1] - _place(a.spans[0])[1] - (new_top - old_top) for a, b in words]
            splits = any(len(a.spans) != len(b.spans) for a, b in words)
            if splits or max(map(abs, [growth, *drops])) > POSITION_TOLERANCE:
                self.rewrapped[blocks] = new_top - old_top
                self.growths.append((old_bottom, growth))

    def excuses(self, pair: WordPair) -> bool:
        old, new = pair[0].spans[0], pair[1].spans[0]
        if old.angle != new.angle or was_stretched(old, new):
            return False
        (old_x, old_y), (new_x, new_y) = _place(old), _place(new)
        if (block_drop := self.rewrapped.get((pair[0].block, pair[1].block))) is not None:
            return self._was_pushed(old_y, block_drop, own=True)
        room = self.lines.get((old.angle, round(old_y)), 0) + POSITION_TOLERANCE
        # Room on its line excuses a whole word, but not a shift of one part, such as an exponent.
        is_whole = all(abs(_place(b)[1] - _place(a)[1] - (new_y - old_y)) <= POSITION_TOLERANCE
                       for a, b in zip(pair[0].spans, pair[1].spans, strict=False))  # fmt: skip
        return is_whole and abs(new_x - old_x) <= room and self._was_pushed(old_y, new_y - old_y, own=False)

    def _was_pushed(self, height: float, drop: float, own: bool) -> bool:
        """Whether a drop is none at all, or just what the blocks above have grown by."""
        reach = -POSITION_TOLERANCE if own else POSITION_TOLERANCE
        growth = sum(growth for bottom, growth in self.growths if bottom <= height + reach)
        return min(abs(drop), abs(drop - growth)) <= POSITION_TOLERANCE


def _extents(tokens: Sequence[Token]) -> dict[int, tuple[float, float]]:
    """Each block's first and last baseline."""
    extents: dict[int, tuple[float, float]] = {}
    for token in tokens:
        first, last = _place(token.spans[0])[1], _place(token.spans[-1])[1]
        extents[token.block] = (extents.get(token.block, (first,))[0], last)
    return extents
