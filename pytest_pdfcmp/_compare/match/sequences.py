"""Diffs of sequences, in time that grows about linearly."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from rapidfuzz.distance import Indel

# An exact diff costs the product of the two lengths. Past this, the work is cut into parts.
MAX_EXACT_PRODUCT = 16_000_000
# This many items in a row, found once on each side, anchor such a cut.
ANCHOR_LENGTH = 4

Thing = TypeVar("Thing")


class Hunk(NamedTuple):
    """The old items that were replaced, and the new ones that replace them. Either may be empty."""

    old: range
    new: range


def find_hunks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Hunk]:
    codes: dict[Hashable, int] = {}
    a, b = ([codes.setdefault(item, len(codes)) for item in side] for side in (old, new))
    hunks = []
    i = j = 0
    for start_a, start_b, length in [*_matching(a, b, 0, 0, anchor=True), (len(a), len(b), 0)]:
        if start_a > i or start_b > j:
            hunks.append(Hunk(range(i, start_a), range(j, start_b)))
        i, j = start_a + length, start_b + length
    return hunks


def between(hunks: Sequence[Hunk], old_length: int, new_length: int) -> Iterator[Hunk]:
    """The unchanged stretches, which have the same length on both sides."""
    i = j = 0
    for old, new in [*hunks, Hunk(range(old_length, old_length), range(new_length, new_length))]:
        if old.start > i:
            yield Hunk(range(i, old.start), range(j, new.start))
        i, j = old.stop, new.stop


def _matching(
    a: list[int], b: list[int], at_a: int, at_b: int, anchor: bool
) -> Iterator[tuple[int, int, int]]:
    if len(a) * len(b) <= MAX_EXACT_PRODUCT or a == b:
        for block in Indel.opcodes(a, b).as_matching_blocks():
            if block.size:
                yield at_a + block.a, at_b + block.b, block.size
        return
    if anchor:
        windows = [list(zip(*(side[n:] for n in range(ANCHOR_LENGTH)), strict=False)) for side in (a, b)]
        cuts = in_order(unique_pairs(*windows))[::200]
    else:
        cuts = [(len(a) // 2, len(b) // 2)]
    for (i, j), (next_i, next_j) in zip([(0, 0), *cuts], [*cuts, (len(a), len(b))], strict=True):
        yield from _matching(a[i:next_i], b[j:next_j], at_a + i, at_b + j, anchor=False)


def unique_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The places of the items that occur exactly once on each side, in the old order."""
    places: list[dict[Hashable, int]] = [{}, {}]
    for side, found in zip((old, new), places, strict=True):
        for index, item in enumerate(side):
            found[item] = -1 if item in found else index
    return [(i, j) for item, i in places[0].items() if i >= 0 and (j := places[1].get(item, -1)) >= 0]


def in_order(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest selection of pairs, sorted by their first place, whose second places rise too."""
    tails: list[int] = []
    previous = []
    for index, (_, place) in enumerate(pairs):
        length = bisect_left(tails, place, key=lambda tail: pairs[tail][1])
        previous.append(tails[length - 1] if length else -1)
        tails[length : length + 1] = [index]
    chosen = []
    index = tails[-1] if tails else -1
    while index >= 0:
        chosen.append(pairs[index])
        index = previous[index]
    return chosen[::-1]


def pair_by(
    key: Callable[[Thing], Hashable], olds: Iterable[Thing], news: Iterable[Thing]
) -> tuple[list[tuple[Thing, Thing]], list[Thing], list[Thing]]:
    """The pairs with equal keys, taken in order, and what is left on each side."""
    waiting: dict[Hashable, deque[Thing]] = defaultdict(deque)
    for old in olds:
        waiting[key(old)].append(old)
    pairs, unpaired = [], []
    for new in news:
        if partners := waiting[key(new)]:
            pairs.append((partners.popleft(), new))
        else:
            unpaired.append(new)
    return pairs, [old for partners in waiting.values() for old in partners], unpaired
