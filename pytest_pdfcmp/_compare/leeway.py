"""How far words may move because masked or tolerated text beside them changed its length."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from pytest_pdfcmp._compare.containers import MAX_ROW_GAP, Containers, box_around
from pytest_pdfcmp._compare.layout import shift_of, was_stretched
from pytest_pdfcmp._compare.match.sequences import in_order
from pytest_pdfcmp._model.geometry import Box, Point, turn
from pytest_pdfcmp._model.page import Joint, Span
from pytest_pdfcmp._signature.tokens import Token, WordPair

# In em: the most that the space before an added or removed word takes.
SPACE_WIDTH = 0.65
# In points. Words this far above or below even the largest text are on another line.
MAX_LINE_REACH = 20
# In points. Layout engines round the width of a box to about this.
SAME_EDGE = 1.0
# LibreOffice widens a column by a little more than its widest cell grew.
COLUMN_GROWTH = 1.1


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


class Leeway:
    """Words may slide along a resized line, re-wrap with it, and drop by the lines that it gained.

    They may also go along with the table columns or the floated block that it widened.
    """

    def __init__(
        self,
        resizes: Sequence[Resize],
        pairs: Sequence[WordPair],
        texts: tuple[Containers, Containers],
        tolerance: float,
    ) -> None:
        old, new = texts[0].tokens, texts[1].tokens
        self._tolerance = tolerance
        self._room = _room_by_line(resizes)
        # Between two words that start a line on both sides lies one line, or a passage that re-wrapped.
        starts = [(a.index_of_span, b.index_of_span) for a, b in pairs if min(a.joint, b.joint) >= Joint.WRAP]
        cuts = in_order(sorted(starts))
        self._new_cuts = [new_start for _, new_start in cuts]
        passages = zip(_passages(old, [at for at, _ in cuts]), _passages(new, self._new_cuts), strict=True)
        blocks = {t.block for r in resizes for t in r.old}, {t.block for r in resizes for t in r.new}
        partners = {pair[1].index_of_span: pair for pair in pairs}
        self._column_mates: set[int] = set()
        self._sideways: dict[int, float] = defaultdict(float)
        for resize in resizes:
            for block in _floated_along(resize, partners, texts[1]):
                self._sideways[block] += resize.points
            self._column_mates |= _column_mates(resize, partners)
            if table := widened_table(resize, texts):
                for block in table.blocks[1]:
                    self._sideways[block] += table.room
                blocks[0].update(table.blocks[0])
                blocks[1].update(table.blocks[1])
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
        room = self._room[old.angle, round(_place(old)[1])] + self._sideways[pair[1].block]
        if passage in self._rewrapped:
            drops = [self._rewrapped[passage]]
        elif (
            pair[1].index_of_span in self._column_mates
            or abs(_place(new)[0] - _place(old)[0]) <= room + self._tolerance
        ):
            drops = [_place(b)[1] - _place(a)[1] for a, b in zip(pair[0].spans, pair[1].spans, strict=False)]
        else:
            return False
        return all(min(abs(drop), abs(drop - self._pushed[passage])) <= self._tolerance for drop in drops)


class WidenedTable(NamedTuple):
    box: Box
    room: float
    """In points, how far its columns may have moved."""
    blocks: tuple[set[int], set[int]]


def widened_table(resize: Resize, texts: tuple[Containers, Containers]) -> WidenedTable | None:
    """The table in which the text sets the width of its column, since no cell there is wider."""
    tokens = resize.old[:1], resize.new[:1]
    tables = [text.table_of(side[0]) if side else None for text, side in zip(texts, tokens, strict=True)]
    if not any(table and table.is_widest(side[0]) for table, side in zip(tables, tokens, strict=True)):
        return None
    found = [table for table in tables if table]
    old_blocks, new_blocks = (set(table.cells) if table else set() for table in tables)
    room = resize.points * max(table.stretch for table in found)
    return WidenedTable(Box.union(table.box for table in found), room, (old_blocks, new_blocks))


def _floated_along(resize: Resize, partners: Mapping[int, WordPair], text: Containers) -> set[int]:
    """The blocks of lines that moved with a resized one, as the lines of a block floated right do."""
    if not resize.new:
        return set()
    own = text.line_of(resize.new[0])
    if own[0].index_of_span not in partners:
        return set()
    slide = shift_of(partners[own[0].index_of_span])[0]
    if abs(slide) <= SAME_EDGE:
        return set()

    def slid_too(line: Sequence[Token]) -> bool:
        start = line[0].index_of_span
        return start in partners and abs(shift_of(partners[start])[0] - slide) <= SAME_EDGE

    stack = [
        token
        for line in text.stack_around(own, slid_too)
        for token in line
        if token.index_of_span in partners
    ]
    before, after = (
        Box.union(span.box for token in stack for span in partners[token.index_of_span][side].spans)
        for side in (0, 1)
    )
    stays_put = min(abs(before.right - after.right), abs(before.centre[0] - after.centre[0])) <= SAME_EDGE
    return {token.block for token in stack} if stays_put else set()


def _column_mates(resize: Resize, partners: Mapping[int, WordPair]) -> set[int]:
    """The words above and below that slid just as far as the word next to the resized text.

    In a tight table, the widest cell stands too close to its neighbour to be read as a cell.
    """
    following = partners.get(resize.new[-1].index_of_span + len(resize.new[-1].spans)) if resize.new else None
    if not following or not resize.old or following[1].joint not in (Joint.SPACE, Joint.CELL):
        return set()
    slide, edge = shift_of(following)[0], box_around(resize.old).right
    if not SAME_EDGE < abs(slide) <= COLUMN_GROWTH * resize.points + SAME_EDGE:
        return set()
    mates = [
        (old, new) for old, new in partners.values() if abs(shift_of((old, new))[0] - slide) <= SAME_EDGE
    ]
    mates = [(old, new) for old, new in mates if old.spans[0].x >= edge]
    top = bottom = following[1].spans[0].y
    found = set()
    for _, new in sorted(mates, key=lambda pair: abs(pair[1].spans[0].y - top)):
        y, reach = new.spans[0].y, (MAX_ROW_GAP + 1) * new.spans[0].style.size
        if top - reach <= y <= bottom + reach:
            top, bottom = min(top, y), max(bottom, y)
            found.add(new.index_of_span)
    return found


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
