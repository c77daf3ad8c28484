"""Finds each word's partner: by place where that works, and else by the order of rows and words."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, groupby, pairwise
from typing import NamedTuple

from pytest_pdfcmp._compare.match.rows import RowKeys, Stream, loose_keys, moved_stretches
from pytest_pdfcmp._compare.match.sequences import Hunk, between, find_hunks, in_order
from pytest_pdfcmp._document.numbering import marker_of
from pytest_pdfcmp._document.structure import LEADER, DocumentPage, Row, Word
from pytest_pdfcmp._model.geometry import Point, turn
from pytest_pdfcmp._model.options import POSITION_TOLERANCE
from pytest_pdfcmp._model.page import Joint, Span

# In points. Further along a line, rounded glyph widths add this much to how far a word may be off.
DRIFT = 0.45
# So many words in a row, between two edits, may have matched by chance.
MAX_CHANCE_WORDS = 2
# A word is broken across no more pieces than this.
MAX_REJOINED_WORDS = 12

# At a line end, a hyphen between letters may come and go; after other punctuation, only the break does.
_OPTIONAL_HYPHEN = re.compile(r"(?<=[^\W\d])-\n(?=[^\W\d])")
_BREAK_IN_WORD = re.compile(r"(?<=\S[-–—/])\n")


class Passage(NamedTuple):
    """Two sequences of words that were compared, and the edits that lead from one to the other."""

    old: Sequence[Word]
    new: Sequence[Word]
    edits: Sequence[Hunk]
    page: DocumentPage | None
    """The new page that it is about, where the old words are only those of a model."""


@dataclass
class WordMatch:
    pairs: list[tuple[Word, Word]] = field(default_factory=list)
    """Old and new. Among them are words that took each other's place, such as two amounts."""
    partners: dict[Word, Word] = field(default_factory=dict)
    """In both directions. A heading that is repeated more often than before shares its partner."""
    passages: list[Passage] = field(default_factory=list)
    """Those with edits."""
    edited: set[Word] = field(default_factory=set)
    rejoined: set[Word] = field(default_factory=set)
    """The same letters, which a line end or a space parts on one side only."""
    out_of_order: set[Word] = field(default_factory=set)

    def pair(self, old: Word, new: Word) -> None:
        self.pairs.append((old, new))
        self.partners.setdefault(old, new)
        self.partners.setdefault(new, old)

    def pair_by_place(self, old: Sequence[Word], new: Sequence[Word]) -> bool:
        """If each baseline has the same words, it does not matter how blocks were split or ordered."""
        if len(old) != len(new):
            return False
        pairs: list[tuple[Word, Word]] = []
        for line in _baselines([*old, *new]):
            olds = [word for word in line if not word.page.is_new]
            news = [word for word in line if word.page.is_new]
            if [word.key for word in olds] != [word.key for word in news]:
                return False
            pairs += zip(olds, news, strict=True)
        for pair in sorted(pairs, key=lambda pair: pair[1].index):
            self.pair(*pair)
        return True

    def pair_streams(self, streams: Sequence[Stream], page: DocumentPage | None = None) -> None:
        """Pairs the words of each stream. A row may have moved from one stream to another."""
        keys = loose_keys(streams)
        taken: set[Row] = set()
        for stretch in moved_stretches(streams, keys):
            self._pair_rows(stretch, keys, page)
            self.out_of_order.update(_words_of(stretch.old), _words_of(stretch.new))
            taken.update(stretch.old, stretch.new)
        for stream in streams:
            olds = [row for row in stream.old if row not in taken]
            news = [row for row in stream.new if row not in taken]
            self._pair_rows(Stream(olds, news), keys, page)

    def _pair_rows(self, rows: Stream, keys: RowKeys, page: DocumentPage | None) -> None:
        old, new = _words_of(rows.old), _words_of(rows.new)
        hunks = _without_chance_matches(_word_hunks(rows, keys), new)
        edits = []
        for same in between(hunks, len(old), len(new)):
            for i, j in zip(*same, strict=True):
                self.pair(old[i], new[j])
                if old[i].key != new[j].key:
                    edits.append(Hunk(range(i, i + 1), range(j, j + 1)))
                    self.edited.update((old[i], new[j]))
        for hunk in self._without_words_that_stayed(hunks, old, new):
            removed, added = old[hunk.old.start : hunk.old.stop], new[hunk.new.start : hunk.new.stop]
            if _is_rewrap(removed, added) or _is_regrouping(removed, added):
                self.rejoined.update(removed, added)
                self.pair(removed[0], added[0])
            else:
                edits.append(hunk)
                self.edited.update(removed, added)
                self._pair_substitutes(removed, added)
        if edits:
            edits.sort(key=lambda hunk: (hunk.old.start, hunk.new.start))
            self.passages.append(Passage(old, new, edits, page))

    def _pair_substitutes(self, removed: Sequence[Word], added: Sequence[Word]) -> None:
        """A changed value is held to the style and the place of the one that it replaces, cell by cell."""
        old_cells, new_cells = _by_block(removed), _by_block(added)
        if len(old_cells) != len(new_cells):
            return
        for old, new in zip(old_cells, new_cells, strict=True):
            for pair in zip(old, new, strict=True) if len(old) == len(new) else [(old[0], new[0])]:
                self.pair(*pair)

    def _without_words_that_stayed(
        self, hunks: Sequence[Hunk], old: Sequence[Word], new: Sequence[Word]
    ) -> Iterator[Hunk]:
        """A word that left one hunk for another without moving was only read in another order."""
        removed = {}
        stayed: set[Word] = set()
        for hunk in hunks:
            for word in old[hunk.old.start : hunk.old.stop]:
                removed[word.key, word.page.number, round(word.spans[0].x), round(word.spans[0].y)] = word
        for hunk in hunks:
            for word in new[hunk.new.start : hunk.new.stop]:
                x, y = word.spans[0].x, word.spans[0].y
                for dx, dy in ((-0.25, -0.25), (-0.25, 0.25), (0.25, -0.25), (0.25, 0.25)):
                    if twin := removed.pop((word.key, word.page.number, round(x + dx), round(y + dy)), None):
                        self.pair(twin, word)
                        stayed.update((twin, word))
                        break
        for hunk in hunks:
            olds, news = _stretches(hunk.old, old, stayed), _stretches(hunk.new, new, stayed)
            for at in range(max(len(olds), len(news))):
                yield Hunk(
                    olds[at] if olds[at:] else range(hunk.old.stop, hunk.old.stop),
                    news[at] if news[at:] else range(hunk.new.stop, hunk.new.stop),
                )


def _stretches(whole: range, words: Sequence[Word], left_out: set[Word]) -> list[range]:
    cuts = [whole.start - 1, *(index for index in whole if words[index] in left_out), whole.stop]
    return [range(a + 1, b) for a, b in pairwise(cuts) if b > a + 1]


def _words_of(rows: Sequence[Row]) -> list[Word]:
    return list(chain.from_iterable(row.words for row in rows))


def spans_of(words: Iterable[Word]) -> Iterator[Span]:
    return chain.from_iterable(word.spans for word in words)


def _by_block(words: Sequence[Word]) -> list[list[Word]]:
    return [list(group) for _, group in groupby(words, lambda word: word.block)]


def _baselines(words: Sequence[Word]) -> Iterator[list[Word]]:
    places = []
    for index, word in enumerate(words):
        span = word.spans[0]
        along, across = turn(span.x, span.y, -span.angle)
        places.append((span.angle, across, along, word.key, index))
    places.sort()
    ends = [
        end
        for end, (a, b) in enumerate(pairwise(places), 1)
        if a[0] != b[0] or b[1] - a[1] > POSITION_TOLERANCE
    ]
    for start, end in pairwise([0, *ends, len(places)]):
        yield [words[place[-1]] for place in sorted(places[start:end], key=lambda place: place[2:])]


def _word_hunks(stream: Stream, keys: RowKeys) -> list[Hunk]:
    """Whole rows are matched first, so that an added row is not pieced together from its neighbours."""
    old_rows, new_rows = [keys[row] for row in stream.old], [keys[row] for row in stream.new]
    old_keys, new_keys = list(chain.from_iterable(old_rows)), list(chain.from_iterable(new_rows))
    if old_keys == new_keys:
        return []
    old_at, new_at = [0, *accumulate(map(len, old_rows))], [0, *accumulate(map(len, new_rows))]
    by_rows = []
    for changed in find_hunks(old_rows, new_rows):
        for rows in _cut_at_edited_rows(changed, stream, keys):
            i, j = old_at[rows.old.start], new_at[rows.new.start]
            olds, news = old_keys[i : old_at[rows.old.stop]], new_keys[j : new_at[rows.new.stop]]
            if len(rows.old) == len(rows.new) == 1:
                olds, news = _with_numbers_in_their_slots(olds, news)
            for a, b in find_hunks(olds, news):
                by_rows.append(Hunk(range(i + a.start, i + a.stop), range(j + b.start, j + b.stop)))
    # A repeated paragraph can match the wrong copy, which shows as far more edits than words alone need.
    by_words = find_hunks(old_keys, new_keys) if _size(by_rows) > 20 else by_rows
    return by_words if _size(by_words) < 0.8 * _size(by_rows) else by_rows


def _with_numbers_in_their_slots(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """Where only numbers changed, none matches another's value: "5 / 6" that became "4 / 5" kept no 5."""
    if len(old) != len(new) or not all(a == b or (a + b).isdigit() for a, b in zip(old, new, strict=True)):
        return old, new
    return [f"{at} {key}" for at, key in enumerate(old)], [f"{at} {key}" for at, key in enumerate(new)]


def _size(hunks: Sequence[Hunk]) -> int:
    return sum(len(hunk.old) + len(hunk.new) for hunk in hunks)


def _cut_at_edited_rows(changed: Hunk, stream: Stream, keys: RowKeys) -> Iterator[Hunk]:
    """Two rows of a table or list are one, edited, when they share a word that no other changed row has."""
    old_rows_with = _rows_by_key(stream.old, changed.old, keys)
    new_rows_with = _rows_by_key(stream.new, changed.new, keys)
    votes: Counter[tuple[int, int]] = Counter()
    for key, olds in old_rows_with.items():
        if len(olds) == len(new_rows_with[key]) == 1:
            votes[min(olds), min(new_rows_with[key])] += len(key)
    pairs: dict[int, int] = {}
    for (i, j), _ in votes.most_common():
        pairs.setdefault(i, j)
    next_i, next_j = changed.old.start, changed.new.start
    for i, j in in_order(sorted(pairs.items())):
        yield Hunk(range(next_i, i), range(next_j, j))
        yield Hunk(range(i, i + 1), range(j, j + 1))
        next_i, next_j = i + 1, j + 1
    yield Hunk(range(next_i, changed.old.stop), range(next_j, changed.new.stop))


def _rows_by_key(rows: Sequence[Row], indexes: range, keys: RowKeys) -> dict[str, set[int]]:
    """For each word's key, the indexes of the table rows and list items that have it."""
    found: dict[str, set[int]] = defaultdict(set)
    for index in indexes:
        if rows[index].table or marker_of(rows[index]):
            for key in keys[rows[index]]:
                found[key].add(index)
    return found


def _without_chance_matches(hunks: Sequence[Hunk], new: Sequence[Word]) -> list[Hunk]:
    """In rewritten text, a word or two that happen to match would chop up the diff, and seem to move."""
    merged: list[Hunk] = []
    for hunk in hunks:
        if merged:
            last = merged[-1]
            gap = hunk.new.start - last.new.stop
            sizes = _size([last]), _size([hunk])
            is_slight = 0 < gap <= MAX_CHANCE_WORDS and min(sizes) >= gap and sum(sizes) > 4 * gap
            if is_slight and all(new[j].joint < Joint.CELL for j in range(last.new.stop, hunk.new.start)):
                merged.pop()
                hunk = Hunk(range(last.old.start, hunk.old.stop), range(last.new.start, hunk.new.stop))
        merged.append(hunk)
    return merged


def _is_rewrap(old: Sequence[Word], new: Sequence[Word]) -> bool:
    if not (0 < len(old) <= MAX_REJOINED_WORDS and 0 < len(new) <= MAX_REJOINED_WORDS):
        return False
    return not _readings(old).isdisjoint(_readings(new))


def _readings(words: Sequence[Word]) -> set[str]:
    breaks = (Joint.LINE, Joint.ROW)
    text = "".join(("\n" if word.joint in breaks else " ") + word.key for word in words)[1:]
    readings = {text}
    for _ in range(text.count("\n")):
        for reading in list(readings):
            readings |= {rule.sub("", reading, count=1) for rule in (_OPTIONAL_HYPHEN, _BREAK_IN_WORD)}
    return {reading.replace("\n", " ") for reading in readings}


def _is_regrouping(old: Sequence[Word], new: Sequence[Word]) -> bool:
    """A rewrite can drop space characters, which draw nothing, and leave every glyph where it was."""
    if "".join(map(_letters, old)) != "".join(map(_letters, new)):
        return False
    fewer, more = sorted((_word_edges(old), _word_edges(new)), key=len)
    return all(
        edge in more and math.dist(place, more[edge]) <= POSITION_TOLERANCE + DRIFT
        for edge, place in fewer.items()
    )


def _letters(word: Word) -> str:
    return word.text if word.key == LEADER else word.key


def _word_edges(words: Sequence[Word]) -> dict[tuple[int, bool], Point]:
    """Where each word starts and ends on the page, by how many characters come before that."""
    edges = {}
    count = 0
    for word in words:
        first, last = word.spans[0], word.spans[-1]
        dx, dy = turn(last.reach, 0, last.angle)
        edges[count, True] = first.x, first.y
        count += len(_letters(word))
        edges[count, False] = last.x + dx, last.y + dy
    return edges
