"""Finds the stray marks that only went elsewhere, in groups that went the same way."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from pytest_pdfcmp._compare.items import shift_between
from pytest_pdfcmp._compare.mark_names import FIGURE_GAP
from pytest_pdfcmp._compare.marks import MarkFinder, likeness, paint_of
from pytest_pdfcmp._compare.match.sequences import pair_by
from pytest_pdfcmp._compare.verdicts import Stray
from pytest_pdfcmp._model.geometry import Box, Point
from pytest_pdfcmp._model.marks import Mark

# For each page. Beyond so many ways, the marks are called removed and added.
MAX_WAYS = 200


class LoneMark(NamedTuple):
    """A stray, and the pair of pages that it lies on."""

    stray: Stray
    outcome: int
    page: int

    @property
    def mark(self) -> Mark:
        return self.stray.mark


def pair_moved(
    gone: list[LoneMark], come: list[LoneMark]
) -> tuple[list[list[tuple[LoneMark, LoneMark]]], list[LoneMark], list[LoneMark]]:
    """Groups of marks that went the same way, and the marks that are left on each side."""
    moves = []
    keys: list[Callable[[LoneMark], Hashable]] = [
        lambda lone: (likeness(lone.mark), lone.mark.segments, lone.mark.bitmap),
        lambda lone: likeness(lone.mark) if lone.mark.bitmap else id(lone),
    ]
    for key in keys:
        # Each mark's next copy in order votes for a way. The parts of one drawing all vote alike.
        ways = Counter(way_of(old, new) for old, new in pair_by(key, gone, come)[0])
        olds, news = _by_outcome(gone), _by_outcome(come)
        finders = {at: MarkFinder([lone.mark for lone in lones], 0.3, paint_of) for at, lones in news.items()}
        lones_by_mark = {id(lone.mark): lone for lone in come}
        taken: set[int] = set()
        for (source, target, shift), _ in ways.most_common():
            pairs = []
            for lone in olds[source]:
                if id(lone) not in taken and (partner := finders[target].take(lone.mark, shift)):
                    pairs.append((lone, lones_by_mark[id(partner)]))
                    taken.update(map(id, pairs[-1]))
            olds[source] = [lone for lone in olds[source] if id(lone) not in taken]
            moves += [pairs] if pairs else []
            if len(moves) >= MAX_WAYS * len(olds):
                break
        gone, come = ([lone for lone in side if id(lone) not in taken] for side in (gone, come))
    return moves, gone, come


def moved_with_their_figure(moves: Sequence[Sequence[tuple[LoneMark, LoneMark]]]) -> list[bool]:
    """For each group, whether it outnumbers all beside it that went another way, as swapped bars do."""
    boxes = [Box.union(old.mark.box for old, _ in pairs).grown(FIGURE_GAP * 4) for pairs in moves]
    on_page: dict[int, list[int]] = defaultdict(list)
    for index, pairs in enumerate(moves):
        on_page[pairs[0][0].outcome].append(index)

    def rivals(index: int) -> Iterator[int]:
        way = way_of(*moves[index][0])
        for other in on_page[way[0]]:
            other_way = way_of(*moves[other][0])
            if (
                other_way[1] == way[1]
                and math.dist(other_way[2], way[2]) > 1
                and boxes[index].overlaps(boxes[other])
            ):
                yield other

    return [
        all(len(moves[other]) < len(pairs) for other in rivals(index)) for index, pairs in enumerate(moves)
    ]


def way_of(old: LoneMark, new: LoneMark) -> tuple[int, int, Point]:
    right, down = shift_between(old.mark.box, new.mark.box)
    return old.outcome, new.outcome, (round(right, 1), round(down, 1))


def _by_outcome(lones: Sequence[LoneMark]) -> dict[int, list[LoneMark]]:
    groups = defaultdict(list)
    for lone in lones:
        groups[lone.outcome].append(lone)
    return groups
