"""One match over the whole document: its pages, then the words on them, and where those went."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain, filterfalse, starmap, zip_longest
from statistics import median_low
from typing import NamedTuple

from pytest_pdfcmp._compare.match.rows import Stream
from pytest_pdfcmp._compare.match.words import DRIFT, WordMatch
from pytest_pdfcmp._document.boxes import BoxSet
from pytest_pdfcmp._document.roles import assign_roles
from pytest_pdfcmp._document.structure import DocumentPage, Role, Row, Word
from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.elements import PageElements
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.options import Options

_NUMBERS = re.compile(r"\d+|\b[ivx]+\b", re.IGNORECASE)


class PagePair(NamedTuple):
    """Page numbers. One is None for a page that has no partner."""

    old: int | None
    new: int | None
    is_moved: bool = False


class _Pages(NamedTuple):
    """One is None for a page that has no partner."""

    old: DocumentPage | None
    new: DocumentPage | None


class Move(NamedTuple):
    """To a page of the other side, and so far right and down."""

    page: DocumentPage
    right: float
    down: float


class Match:
    """Pairs of pages whose elements are not given are known to be the same."""

    def __init__(
        self,
        page_pairs: Sequence[PagePair],
        old: Mapping[int, PageElements],
        new: Mapping[int, PageElements],
        options: Options,
    ) -> None:
        self.page_pairs, self.options, self.tolerance = page_pairs, options, options.position_tolerance
        self.old = {number: DocumentPage(old[number], is_new=False) for number in sorted(old)}
        self.new = {number: DocumentPage(new[number], is_new=True) for number in sorted(new)}
        self.new_numbers = {pair.old: pair.new for pair in page_pairs if pair.old}
        self.page_partners: dict[DocumentPage, DocumentPage] = {}
        """In both directions."""
        for pair in page_pairs:
            if pair.old in self.old and pair.new in self.new:
                self.page_partners[self.old[pair.old]] = self.new[pair.new]
                self.page_partners[self.new[pair.new]] = self.old[pair.old]
        self.overflows: dict[DocumentPage, DocumentPage] = {}
        """Each page that only one side needs for its text, with the nearest one that has a partner."""
        self.words = WordMatch()
        self._paired_words = cache(self._index_paired_words)
        assign_roles(list(self.old.values()), list(self.new.values()))
        self._match_words()

    @property
    def pages(self) -> list[DocumentPage]:
        return [*self.old.values(), *self.new.values()]

    @property
    def paired_pages(self) -> list[tuple[DocumentPage, DocumentPage]]:
        return [(self.page_partners[page], page) for page in self.new.values() if page in self.page_partners]

    def is_inserted_or_removed(self, page: DocumentPage) -> bool:
        """Whether it came or went as a whole, with all that is on it."""
        return page not in self.page_partners and page not in self.overflows

    def pairs_by_flow(self) -> list[PagePair]:
        """Pairs pages in order where text flowed so far that they only seem inserted, removed or moved."""
        pairs = list(self.page_pairs)
        for run in self._flowing:
            olds = sorted(old.number for old, _ in run if old)
            news = sorted(new.number for _, new in run if new)
            own = [PagePair(old.number if old else None, new.number if new else None) for old, new in run]
            start = [pair[:2] for pair in pairs].index(own[0][:2])
            moved = [self.new[pair.new or 0] for pair in pairs[start : start + len(run)] if pair.is_moved]
            unmatched = [page for page in chain.from_iterable(run) if page and page not in self.page_partners]
            is_on_both_sides = len({page.is_new for page in unmatched}) > 1
            has_slipped = is_on_both_sides or any(map(self._has_mixed_text, moved))
            is_unbroken = all(not side or side[-1] - side[0] == len(side) - 1 for side in (olds, news))
            if has_slipped and is_unbroken and all(page in self.overflows for page in unmatched):
                pairs[start : start + len(run)] = starmap(PagePair, zip_longest(olds, news))
        return pairs

    def _has_mixed_text(self, page: DocumentPage) -> bool:
        """Whether it, or its partner, shares text with a third page."""
        partners = self.words.partners
        for side in (page, self.page_partners[page]):
            other_side = self.page_partners[side]
            for row in side.rows_of(Role.BODY):
                if any(word in partners and partners[word].page is not other_side for word in row.words):
                    return True
        return False

    def _match_words(self) -> None:
        self._flowing = runs = [run for run in self._runs() if run]
        bodies = []
        for run in runs:
            bodies += [_stream(run, Role.BODY), _stream(run, Role.FOOTNOTE)]
        margins = []
        for run in runs:
            for old, new in run:
                if old and new:
                    margins += [
                        Stream(old.rows_of(role), new.rows_of(role)) for role in (Role.HEADER, Role.FOOTER)
                    ]
        # A footer that only counts on must not be taken for the one that another page had.
        self.words.pair_streams(bodies + list(filterfalse(_differs_only_in_numbers, margins)))
        for margin in filter(_differs_only_in_numbers, margins):
            self.words.pair_streams([margin])
        for run in runs:
            self._match_overflows(run)
            self._match_repeated_headings(run)

    def _runs(self) -> Iterator[list[_Pages]]:
        """The stretches of pages between which text can have flowed."""
        run: list[_Pages] = []
        for pair in self.page_pairs:
            old, new = self.old.get(pair.old or 0), self.new.get(pair.new or 0)
            if not (old or new) or (old and new and self.words.pair_by_place(old.words, new.words)):
                yield run
                run = []
            else:
                run.append(_Pages(old, new))
        yield run

    def _match_overflows(self, run: Sequence[_Pages]) -> None:
        """Finds the pages that text overflowed to, and matches their margins with a neighbour's."""
        paired = [at for at, (old, new) in enumerate(run) if old and new]
        for at, (old, new) in enumerate(run):
            page = old or new
            if (old and new) or not page or not paired or not self._holds_flowed_text(page):
                continue
            nearest = min(paired, key=lambda other: (abs(other - at), other))
            neighbour = run[nearest][page.is_new]
            assert neighbour
            self.overflows[page] = neighbour
            model = self.page_partners[neighbour]
            top = min(row.box.top for row in page.rows_of(Role.BODY, Role.REPEATED_HEADING) or page.rows)
            for role in (Role.HEADER, Role.FOOTER):
                own = page.rows_of(role)
                # What stands above the first page's body need not fit above another's.
                expected = [row for row in model.rows_of(role) if role == Role.FOOTER or row.box.bottom < top]
                if page.is_new:
                    self.words.pair_streams([Stream(expected, own)], page)

    def _holds_flowed_text(self, page: DocumentPage) -> bool:
        body = page.rows_of(Role.BODY, Role.FOOTNOTE)
        if page.rows_of(Role.REPEATED_HEADING):
            return True
        for row in body:
            kept = [word for word in row.words if word not in self.words.edited]
            if 2 * len(kept) > len(row.words):
                return True
        return False

    def _match_repeated_headings(self, run: Sequence[_Pages]) -> None:
        for old, new in run:
            olds = old.rows_of(Role.REPEATED_HEADING) if old else []
            news = new.rows_of(Role.REPEATED_HEADING) if new else []
            if len(olds) == len(news):
                self.words.pair_streams([Stream(olds, news)])
                continue
            for row in (*olds, *news):
                if self._is_missing_on_the_other_side(row):
                    self.words.pair_streams([Stream([], [row]) if row.page.is_new else Stream([row], [])])
                    continue
                assert row.original
                for word, original in zip(row.words, row.original.words, strict=True):
                    if partner := self.words.partners.get(original):
                        self.words.pair(*((partner, word) if row.page.is_new else (word, partner)))

    def _is_missing_on_the_other_side(self, heading: Row) -> bool:
        """Whether the same table turns a page there, and has no heading anywhere but at its start."""
        assert heading.original
        first = next(filter(None, map(self.words.partners.get, heading.original.words)), None)
        rows = first.row.table.rows if first and first.row.table else []
        # Totals that went over the turn of the page may be a table of their own, which has no heading.
        usual = median_low(len(row.blocks) for row in rows) if rows else 0
        pages = {row.page for row in rows if len(row.blocks) >= usual}
        return len(pages) > 1 and all(row.role == Role.BODY for row in rows)

    def on_page(self, change: Change, page: DocumentPage) -> Change:
        """A change on a page of either side, with the number of the page that stands for it on the other."""
        other = self.page_partners.get(page)
        if not page.is_new:
            other = self.page_partners.get(self.overflows.get(page, page))
            return change.on_pages(page.number, other.number if other else None)
        return change.on_pages(other.number if other else None, page.number)

    def pairs_between(self, old: DocumentPage, new: DocumentPage) -> list[tuple[Word, Word]]:
        partners = self.words.partners
        return [
            (partners[word], word) for word in new.words if word in partners and partners[word].page is old
        ]

    def move_of(self, word: Word) -> Move | None:
        """Where the start of a word went, seen from its own side."""
        partner = self.words.partners.get(word)
        if not partner:
            return None
        own, other = word.spans[0], partner.spans[0]
        return Move(partner.page, round(other.x - own.x, 2), round(other.y - own.y, 2))

    def in_place(self, page: DocumentPage) -> Move | None:
        partner = self.page_partners.get(page)
        return Move(partner, 0.0, 0.0) if partner else None

    def is_undisturbed(self, word: Word) -> bool:
        """Whether it stands where it stood, and is as wide."""
        partner = self.words.partners.get(word)
        if not partner or self.page_partners.get(word.page) is not partner.page:
            return False
        own, other = word.box, partner.box
        sideways = max(abs(own.left - other.left), abs(own.right - other.right))
        is_same_text = word.text == partner.text and not any(span.masked for span in word.spans)
        room = self.tolerance + DRIFT if is_same_text else 0.1
        return abs(own.bottom - other.bottom) <= self.tolerance and sideways <= room

    @cached_property
    def calm_pages(self) -> set[DocumentPage]:
        """The pages on which no word moved, came or went."""
        calm = {page for page in self.page_partners if all(map(self.is_undisturbed, page.words))}
        return {page for page in calm if self.page_partners[page] in calm}

    def moves_near(self, box: Box, page: DocumentPage) -> list[Move]:
        """Where the nearest word with a partner went, on each side of a box. The nearest comes first."""
        if page in self.calm_pages:
            return []
        words, boxes = self._paired_words(page)
        indexes = {
            boxes.nearest_above(box),
            boxes.nearest_below(box),
            boxes.nearest_beside(box, on_the_left=True),
            boxes.nearest_beside(box, on_the_left=False),
        }
        gaps = boxes.gaps(box)
        nearest_first = sorted((index for index in indexes if index is not None), key=lambda i: (gaps[i], i))
        moves = (self.move_of(words[index]) for index in nearest_first)
        return list(dict.fromkeys(filter(None, moves)))

    def _index_paired_words(self, page: DocumentPage) -> tuple[list[Word], BoxSet]:
        words = [word for word in page.level_words if word in self.words.partners]
        return words, BoxSet([word.box for word in words])


def _stream(run: Sequence[_Pages], role: Role) -> Stream:
    olds: list[Row] = []
    news: list[Row] = []
    for old, new in run:
        if old:
            olds += old.rows_of(role)
        if new:
            news += new.rows_of(role)
    return Stream(olds, news)


def _differs_only_in_numbers(stream: Stream) -> bool:
    old, new = ([_NUMBERS.sub("0", " ".join(row.keys)) for row in rows] for rows in (stream.old, stream.new))
    return old == new
