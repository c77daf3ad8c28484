"""Diffs of sequences, in time that grows about linearly."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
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
    a = [codes.setdefault(item, len(codes)) for item in old]
    b = [codes.setdefault(item, len(codes)) for item in new]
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
    cuts = _anchors(a, b) if anchor else [(len(a) // 2, len(b) // 2)]
    for (i, j), (next_i, next_j) in zip([(0, 0), *cuts], [*cuts, (len(a), len(b))], strict=True):
        yield from _matching(a[i:next_i], b[j:next_j], at_a + i, at_b + j, anchor=False)


def _anchors(a: list[int], b: list[int]) -> list[tuple[int, int]]:
    """Places at which the two can be cut into parts that are compared separately."""
    return in_order(unique_pairs(_windows(a), _windows(b)))[::200]


def _windows(codes: list[int]) -> list[tuple[int, ...]]:
    return list(zip(*(codes[start:] for start in range(ANCHOR_LENGTH)), strict=False))


def unique_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The places of the items that occur exactly once on each side, in the old order."""
    old_places, new_places = _unique_places(old), _unique_places(new)
    return [(place, new_places[item]) for item, place in old_places.items() if item in new_places]


def _unique_places(items: Sequence[Hashable]) -> dict[Hashable, int]:
    places: dict[Hashable, int] = {}
    for index, item in enumerate(items):
        places[item] = -1 if item in places else index
    return {item: place for item, place in places.items() if place >= 0}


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
    pairs, unmatched = [], []
    for new in news:
        if partners := waiting[key(new)]:
            pairs.append((partners.popleft(), new))
        else:
            unmatched.append(new)
    return pairs, list(chain.from_iterable(waiting.values())), unmatched
