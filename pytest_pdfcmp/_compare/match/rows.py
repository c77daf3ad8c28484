"""Keys by which rows and words find their partners, and the stretches of rows that moved."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, takewhile
from typing import NamedTuple

from pytest_pdfcmp._compare.match.sequences import between, find_hunks, unique_pairs
from pytest_pdfcmp._document.numbering import NOTE_MARKER, marker_of, page_reference_of
from pytest_pdfcmp._document.structure import Row

RowKeys = Mapping[Row, tuple[str, ...]]
"""A key for each word of a row."""

_ANY_COUNTER = "\0#"
_DIGIT_SEPARATOR = re.compile(r"(?<=\d)[.,'’](?=\d)")
_LETTER = re.compile(r"[^\W\d]")


class Stream(NamedTuple):
    """Rows that are to be compared in their order."""

    old: Sequence[Row]
    new: Sequence[Row]


def loose_keys(streams: Sequence[Stream]) -> RowKeys:
    """Keys that let a row match though it was renumbered, and a number though it is written another way."""
    keys: dict[Row, tuple[str, ...]] = {}
    uncounted: dict[Row, tuple[str, ...]] = {}
    occurrences: Counter[tuple[bool, tuple[str, ...]]] = Counter()
    for stream in streams:
        for row in (*stream.old, *stream.new):
            keys[row] = tuple(map(_loose, row.keys))
            uncounted[row] = _without_counters(row, keys[row])
            occurrences[row.page.is_new, uncounted[row]] += 1
    for row, rest in uncounted.items():
        # Rows that are otherwise alike are only told apart by their numbers.
        if occurrences[False, rest] == occurrences[True, rest] == 1 and any(map(_LETTER.search, rest)):
            keys[row] = rest
    return keys


def _loose(key: str) -> str:
    return key if key.isalpha() else NOTE_MARKER.sub("^", _DIGIT_SEPARATOR.sub("", key))


def _without_counters(row: Row, keys: Sequence[str]) -> tuple[str, ...]:
    counters = marker_of(row), page_reference_of(row)
    return tuple(_ANY_COUNTER if word in counters else key for word, key in zip(row.words, keys, strict=True))


def moved_stretches(streams: Sequence[Stream], keys: RowKeys) -> list[Stream]:
    """The runs of rows that moved. Each has a row that is out of order and occurs once on each side."""
    olds, news = _UnmatchedRows(), _UnmatchedRows()
    for old, new in streams:
        for hunk in find_hunks([keys[row] for row in old], [keys[row] for row in new]):
            olds.add(old[hunk.old.start : hunk.old.stop])
            news.add(new[hunk.new.start : hunk.new.stop])
    pairs = unique_pairs([keys[row] for row in olds.rows], [keys[row] for row in news.rows])
    olds.taken.update(i for i, _ in pairs)
    news.taken.update(j for _, j in pairs)

    stretches: list[tuple[list[int], list[int]]] = []
    for i, j in pairs:
        if stretches and olds.leads_to(stretches[-1][0][-1], i) and news.leads_to(stretches[-1][1][-1], j):
            olds.extend(stretches[-1][0], range(stretches[-1][0][-1] + 1, i + 1))
            news.extend(stretches[-1][1], range(stretches[-1][1][-1] + 1, j + 1))
        else:
            stretches.append(([i], [j]))
    moved = []
    for old_places, new_places in stretches:
        for step in (1, -1):
            old_free, new_free = olds.free_beside(old_places, step), news.free_beside(new_places, step)
            alike = _alike_at_start(Stream(olds.at(old_free), news.at(new_free)), keys, step)
            olds.extend(old_places, old_free[: alike[0]])
            news.extend(new_places, new_free[: alike[1]])
        moved.append(Stream(olds.at(old_places), news.at(new_places)))
    return moved


class _UnmatchedRows:
    """The rows of one side that have no partner in their order."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.taken: set[int] = set()
        self._hunk_starts: list[int] = []

    def add(self, rows: Sequence[Row]) -> None:
        self._hunk_starts += [len(self.rows)] * len(rows)
        self.rows += rows

    def at(self, places: Sequence[int]) -> list[Row]:
        return [self.rows[place] for place in places]

    def extend(self, places: list[int], more: Sequence[int]) -> None:
        self.taken.update(more)
        places[:] = sorted([*places, *more])

    def leads_to(self, start: int, end: int) -> bool:
        """Whether only free rows lie between two."""
        is_same_hunk = self._hunk_starts[start] == self._hunk_starts[end]
        return is_same_hunk and start < end and self.taken.isdisjoint(range(start + 1, end))

    def free_beside(self, places: Sequence[int], step: int) -> list[int]:
        """The nearest first."""
        edge = places[-1] if step > 0 else places[0]

        def is_free(place: int) -> bool:
            return place not in self.taken and self._hunk_starts[place] == self._hunk_starts[edge]

        return list(takewhile(is_free, range(edge + step, len(self.rows) if step > 0 else -1, step)))


def _alike_at_start(rows: Stream, keys: RowKeys, step: int) -> tuple[int, int]:
    """How many rows of each side have most of their words on the other. A page break may cut one in two."""
    if not rows.old or not rows.new:
        return 0, 0
    old = list(chain.from_iterable(keys[row][::step] for row in rows.old))
    new = list(chain.from_iterable(keys[row][::step] for row in rows.new))
    old_kept: set[int] = set()
    new_kept: set[int] = set()
    for same in between(find_hunks(old, new), len(old), len(new)):
        old_kept.update(same.old)
        new_kept.update(same.new)
    old_count = len(list(_mostly_kept(rows.old, old_kept)))
    new_count = len(list(_mostly_kept(rows.new, new_kept)))
    return (old_count, new_count) if old_count and new_count else (0, 0)


def _mostly_kept(rows: Sequence[Row], kept: set[int]) -> Iterator[Row]:
    start = 0
    for row in rows:
        stop = start + len(row.words)
        if 2 * len(kept.intersection(range(start, stop))) <= stop - start:
            return
        yield row
        start = stop
