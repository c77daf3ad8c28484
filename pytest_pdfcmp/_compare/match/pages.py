"""Pairs each page with its partner in the other document, so that an inserted page is one change."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytest_pdfcmp._compare.match.sequences import in_order, unique_pairs
from pytest_pdfcmp._snapshot.encoding import decode_hashes
from pytest_pdfcmp._snapshot.entries import StoredPage
from pytest_pdfcmp._snapshot.hashes import LOOK_BYTES, SLOTS
from pytest_pdfcmp._snapshot.readable import INDENT

# Two unlike pages in the same place are one changed page, not one removed and one inserted.
PAIR_BONUS = 0.2
# Less alike than this, a page left over on each side is not one page that moved.
MIN_MOVED_SIMILARITY = 0.6
# How many pages a partner is looked for beyond the difference in page counts. This keeps the cost linear.
SEARCH_MARGIN = 32
# With fewer words than this, a page that has drawings is told mostly by those.
ENOUGH_WORDS = 60


class Pairing(NamedTuple):
    """Indexes into the old and new pages. One is None for a page that was inserted or removed."""

    old: int | None
    new: int | None
    moved: bool = False


def align_pages(old: Sequence[StoredPage], new: Sequence[StoredPage]) -> list[Pairing]:
    """In the new document's order, with each removed page where it used to be."""
    identities = [page.identity for page in old], [page.identity for page in new]
    if identities[0] == identities[1]:
        return [Pairing(index, index) for index in range(len(old))]
    likeness = _Likeness(old, new, identities)
    partners = dict(unique_pairs(*identities))
    taken = set(partners.values())
    for i, j in unique_pairs([page.lines for page in old], [page.lines for page in new]):
        if likeness.words_decide(i) and i not in partners and j not in taken:
            partners[i] = j
            taken.add(j)
    anchors = in_order(sorted(partners.items()))
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *anchors, (len(old), len(new))]):
        rows = [row for row in range(i + 1, next_i) if row not in partners]
        partners.update(_best_in_order(rows, [c for c in range(j + 1, next_j) if c not in taken], likeness))
    _pair_leftovers(partners, len(old), len(new), likeness)
    return list(_listed(partners, len(old), len(new)))


class _Likeness:
    def __init__(
        self, old: Sequence[StoredPage], new: Sequence[StoredPage], identities: tuple[list[str], list[str]]
    ) -> None:
        pages = [*old, *new]
        self.codes = _numbered(identities[0] + identities[1])
        self.drawings = _numbered([page.graphics for page in pages])
        self.is_drawn = [page.graphics.count(" ") > 2 for page in pages]
        self.word_counts = [_word_count(page) for page in pages]
        self.old_count = len(old)
        self.looks = np.zeros((len(self.codes), 8 * LOOK_BYTES), np.uint8)
        self.slots = np.zeros((len(self.codes), SLOTS), np.uint32)
        for index, page in enumerate(pages):
            if page.hashes:
                look, minhash = decode_hashes(page)
                self.looks[index] = np.unpackbits(np.frombuffer(look, np.uint8))
                self.slots[index] = np.frombuffer(minhash, "<u4") if minhash else 0

    def words_decide(self, row: int) -> bool:
        """A sheet of drawings is not told by its few words, which may only say "Sheet 2 of 5"."""
        return self.word_counts[row] >= (ENOUGH_WORDS if self.is_drawn[row] else 1)

    def of(self, row: int, columns: Sequence[int]) -> NDArray[np.float64]:
        """From 0 for unrelated pages to about 1, by their words as far as they have some."""
        others = np.add(columns, self.old_count)
        # Unrelated looks still agree in half their bits.
        looks = (2 * (self.looks[others] == self.looks[row]).mean(axis=1) - 1).clip(0)
        words = (self.slots[others] == self.slots[row]).mean(axis=1)
        if self.is_drawn[row]:
            looks = np.where(self.drawings[others] == self.drawings[row], 1, 0.8 * looks)
        weight = 0.8 if self.words_decide(row) else 0.4 * self.word_counts[row] / ENOUGH_WORDS + 0.1
        alike = (
            weight * words + (1 - weight) * looks if self.slots[row].any() else looks * (0.2 + 0.8 * words)
        )
        likeness: NDArray[np.float64] = alike + 0.1 * (self.codes[others] == self.codes[row])
        return likeness


def _word_count(page: StoredPage) -> int:
    return sum(len(line.split()) for line in page.lines if line.startswith(INDENT))


def _numbered(values: Sequence[str]) -> NDArray[np.int_]:
    """Equal values get equal numbers."""
    numbers = {value: number for number, value in enumerate(values)}
    return np.array([numbers[value] for value in values])


def _best_in_order(rows: list[int], columns: list[int], likeness: _Likeness) -> Iterator[tuple[int, int]]:
    """The pairs, in order on both sides, with the most likeness in all."""
    if not rows or not columns:
        return
    surplus = len(columns) - len(rows)
    best = np.zeros(len(columns) + 1)
    choices = []
    for index, row in enumerate(rows):
        start = max(0, index + min(0, surplus) - SEARCH_MARGIN)
        stop = min(len(columns), index + max(0, surplus) + SEARCH_MARGIN)
        # Rounded, so that a tie is a tie on every machine.
        paired = best[start:stop] + np.rint(1000 * (likeness.of(row, columns[start:stop]) + PAIR_BONUS))
        above = best[start + 1 : stop + 1].copy()
        totals = np.maximum.accumulate(np.maximum(paired, above))
        skips_column = totals == np.concatenate([best[start : start + 1], totals[:-1]])
        choices.append((start, totals == above, skips_column))
        best[start + 1 : stop + 1] = totals
        best[stop + 1 : stop + 2] = totals[-1]
    i, j = len(rows) - 1, len(columns) - 1
    while i >= 0 and j >= 0:
        start, skips_row, skips_column = choices[i]
        if j < start or (j - start < len(skips_row) and skips_row[j - start]):
            i -= 1
        elif j - start >= len(skips_row) or skips_column[j - start]:
            j -= 1
        else:
            yield rows[i], columns[j]
            i, j = i - 1, j - 1


def _pair_leftovers(partners: dict[int, int], old_count: int, new_count: int, likeness: _Likeness) -> None:
    columns = sorted(set(range(new_count)) - set(partners.values()))
    for row in range(old_count):
        if row not in partners and columns:
            alike = likeness.of(row, columns[: 2 * SEARCH_MARGIN])
            if alike.max() >= MIN_MOVED_SIMILARITY:
                partners[row] = columns.pop(int(alike.argmax()))


def _listed(partners: dict[int, int], old_count: int, new_count: int) -> Iterator[Pairing]:
    stayed = dict(in_order(sorted(partners.items())))
    olds = {j: i for i, j in partners.items()}
    done = 0
    for j in range(new_count):
        i = olds.get(j)
        if i in stayed:
            yield from (Pairing(gone, None) for gone in range(done, i) if gone not in partners)
            done = i + 1
        yield Pairing(i, j, moved=i is not None and i not in stayed)
    yield from (Pairing(gone, None) for gone in range(done, old_count) if gone not in partners)
