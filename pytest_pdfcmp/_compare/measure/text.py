"""Changes to the words. One that came or went is described in full, so that it stands for nothing else."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import groupby, pairwise

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch
from pytest_pdfcmp._compare.match.sequences import Hunk
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.match.words import Passage, spans_of
from pytest_pdfcmp._compare.measure.diffs import (
    about_words,
    describe_edit,
    grouped_edits,
    in_its_row,
    joined,
)
from pytest_pdfcmp._compare.measure.new_words import NewWords
from pytest_pdfcmp._compare.measure.sites import site_of
from pytest_pdfcmp._compare.rules.text.copies import Blank, Copies, computed_among
from pytest_pdfcmp._compare.rules.text.count import Counts
from pytest_pdfcmp._compare.rules.text.surroundings import with_surroundings
from pytest_pdfcmp._compare.rules.text.table_columns import unmatched_columns
from pytest_pdfcmp._compare.rules.text.values import ValueChanges, has_edited_values
from pytest_pdfcmp._compare.rules.text.words import Edit, WordsRule
from pytest_pdfcmp._document.structure import LEADER, DocumentPage, Row, Word
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.claims import KeptValue
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.page import Joint
from pytest_pdfcmp._snapshot.hashes import jaccard

# In em: how much the space at either end of a leader may change, as its dots keep to their grid.
LEADER_SLACK = 1.5


def similarity(old: DocumentPage, new: DocumentPage, match: Match) -> float:
    """Of two pages' text, from 0 to 1."""
    partners, edited = match.words.partners, match.words.edited
    for page, other in ((old, new), (new, old)):
        if any(
            word in edited or (word in partners and partners[word].page is not other) for word in page.words
        ):
            return jaccard([word.key for word in old.words], [word.key for word in new.words])
    return 1.0


def fails_by_its_words(match: Match) -> bool:
    """Whether a single pair of pages has a text edit that is not tolerated."""
    if _is_tolerated(match.paired_pages[0][1], match):
        return False
    return any(next(_hunks_by_page(passage, match), None) for passage in match.words.passages)


def _is_tolerated(page: DocumentPage | None, match: Match) -> bool:
    """Tolerated edits are no change. They still predict what they push, as any edit does."""
    options, old = match.options, match.page_partners.get(page) if page else None
    if Kind.TEXT not in options.checks:
        return True
    return bool(options.text_tolerant and old and page and similarity(old, page, match) >= options.threshold)


class TextChanges:
    def __init__(self, match: Match, marks: MarkMatch, whole: WholeText) -> None:
        self._match, self._whole, self._new_words = match, whole, NewWords(match, marks)
        self._counts = Counts(match, whole)
        is_checked = Kind.TEXT in match.options.checks
        self.values = (
            ValueChanges(match, whole, self._counts.words)
            if is_checked and has_edited_values(match, self._counts.words)
            else None
        )
        self._copies = Copies(match.new.values(), whole)
        self._words = WordsRule(match, whole, self._blanks_in)

    def kept(self) -> Iterator[KeptValue]:
        """Once the changes have been listed."""
        yield from self._words.kept()
        yield from self.values.kept() if self.values else ()

    def __iter__(self) -> Iterator[Change]:
        is_tolerated = cache(lambda number: _is_tolerated(self._match.new.get(number), self._match))
        return (change for change in self._all() if change.is_stale or not is_tolerated(change.page))

    def _all(self) -> Iterator[Change]:
        match, values = self._match, self.values
        told = self._counts.words | (values.words if values else set())
        for column in unmatched_columns(match, values.sums.new if values else None):
            yield from column.changes(self._new_words.looks_of)
            told.update(column.words)
        edits = []
        for passage in match.words.passages:
            hunks = _hunks_by_cell(passage, match, told)
            for pages, on_page in groupby(hunks, partial(self._pages_of, passage=passage)):
                edits += [
                    self._edit(group, passage, pages)
                    for group in grouped_edits(list(on_page), passage.old, passage.new)
                ]
        changes = [
            *self._words.changes(edits),
            *(values.changes if values else ()),
        ]
        changes = [(self._counts.as_a_reference(change, words), words) for change, words in changes]
        yield from with_surroundings(sorted(changes, key=lambda found: _reading_order(found[0])), self._whole)
        yield from self._counts.changes()
        yield from self._leader_changes()

    def _blanks_in(self, words: Sequence[Word]) -> Iterator[Blank]:
        yield from (Blank([word], "<number>", "count") for word in words if word in self._counts.right)
        if self.values:
            yield from computed_among(words, self.values.sums.new)
        yield from self._copies.among(words)

    def _pages_of(self, hunk: Hunk, passage: Passage) -> tuple[int | None, int | None]:
        match = self._match
        old = passage.old[hunk.old.start].page if hunk.old else None
        new = passage.new[hunk.new.start].page if hunk.new else passage.page
        if not new and old:
            new = match.page_partners.get(old) or match.page_partners.get(match.overflows[old])
        assert new
        old = old or match.page_partners.get(new)
        return old.number if old else None, new.number

    def _edit(self, group: Sequence[Hunk], passage: Passage, pages: tuple[int | None, int | None]) -> Edit:
        removed: list[Word] = []
        added: list[Word] = []
        for hunk in group:
            removed += passage.old[hunk.old.start : hunk.old.stop]
            added += passage.new[hunk.new.start : hunk.new.stop]
        change = replace(
            describe_edit(group, passage.old, passage.new).on_pages(*pages),
            part=self._new_words.odd_colours(added),
            has_followers=bool(self.values and not self.values.sources.isdisjoint([*removed, *added])),
        )
        rows_around = None if removed and added else self._rows_around(group, passage)
        return Edit(change, removed, added, digest_of(*self._new_words.looks_of(added)), rows_around)

    def _rows_around(self, group: Sequence[Hunk], passage: Passage) -> tuple[Row | None, Row | None] | None:
        """None unless whole rows came or went."""
        words = passage.new if group[0].new else passage.old
        ranges = [hunk.new or hunk.old for hunk in group]
        start, stop = ranges[0].start, ranges[-1].stop
        first, last = words[start].row, words[stop - 1].row
        if any(word in self._match.words.partners for word in (*first.words, *last.words)):
            return None
        above = next((words[at].row for at in range(start, -1, -1) if words[at].row is not first), None)
        below = next((words[at].row for at in range(stop, len(words)) if words[at].row is not last), None)
        return above, below

    def _leader_changes(self) -> Iterator[Change]:
        """A leader may grow and shrink, as far as the words at its ends leave it room."""
        for old, new in self._match.words.pairs:
            if old.key != LEADER or new.key != LEADER or old.text == new.text:
                continue
            gaps = [_gaps_around(word) for word in (old, new)]
            neighbours = [word for word in new.row.words if word is not new]
            is_predicted = not all(map(self._match.is_undisturbed, neighbours)) and all(
                abs(a - b) <= LEADER_SLACK * new.size for a, b in zip(*gaps, strict=True)
            )
            if not is_predicted or set(old.text) != set(new.text):
                before, after = (f"{joined([word])} ({len(word.text)} long)" for word in (old, new))
                diff = in_its_row(new, before, after)
                change = about_words(Kind.TEXT, Property.CONTENT, [(old, new)])
                yield replace(change, old=before, new=after, diff=diff, digest=site_of([new]).digest)


def _hunks_by_cell(passage: Passage, match: Match, told: Collection[Word]) -> Iterator[Hunk]:
    for hunk in _hunks_by_page(passage, match, told):
        yield from _by_cell(hunk, passage)


def _by_cell(hunk: Hunk, passage: Passage) -> Iterator[Hunk]:
    """A cell that took another's place is an edit of its own, since it has its own column."""
    sides = []
    for words, indexes in ((passage.old, hunk.old), (passage.new, hunk.new)):
        starts = [index for index in indexes if index == indexes.start or words[index].joint >= Joint.CELL]
        is_one_row = indexes and words[indexes[0]].row is words[indexes[-1]].row
        sides.append([range(*ends) for ends in pairwise([*starts, indexes.stop])] if is_one_row else [])
    if sides[0] and len(sides[0]) == len(sides[1]):
        return map(Hunk, *sides)
    return iter([hunk])


def _reading_order(change: Change) -> tuple[float, float]:
    region = next(iter(change.regions or change.old_regions), None)
    return change.page or 0, round(region.y) if region else 0


def _hunks_by_page(passage: Passage, match: Match, told: Collection[Word] = ()) -> Iterator[Hunk]:
    """The edits, cut at page breaks, without the words in `told` or on an inserted or removed page."""
    for hunk in passage.edits:
        sides = []
        for words, indexes in ((passage.old, hunk.old), (passage.new, hunk.new)):
            stretches: list[range] = []
            start = None
            for index in indexes:
                if words[index] in told:
                    start = None
                elif not _is_accounted_for(words[index], match):
                    if start is None or words[start].page is not words[index].page:
                        start = index
                        stretches.append(range(0))
                    stretches[-1] = range(start, index + 1)
            sides.append(stretches)
        olds, news = sides
        for at in range(max(len(olds), len(news))):
            yield Hunk(
                olds[at] if olds[at:] else range(hunk.old.stop, hunk.old.stop),
                news[at] if news[at:] else range(hunk.new.stop, hunk.new.stop),
            )


def _is_accounted_for(word: Word, match: Match) -> bool:
    """A word only seems edited when it was pushed into or out of an ignored region."""
    if match.is_inserted_or_removed(word.page):
        return True
    other = match.page_partners.get(word.page)
    if not other or not (other.elements.regions or word.page.elements.regions):
        return False
    box = word.box
    for move in match.moves_near(box, word.page):
        # Along its line, only a mask can have pushed it. The loss of the word itself would move its line too.
        is_masked = any(span.masked for span in spans_of(word.row.words))
        if abs(move.down) > match.tolerance or (is_masked and abs(move.right) > match.tolerance):
            places = (box.shifted(move.right, move.down), move.page), (box.grown(2), word.page)
            for place, page in places:
                if any(region.overlaps(place) for region in page.elements.regions):
                    return True
    return False


def _gaps_around(leader: Word) -> tuple[float, float]:
    words, box = leader.page.words, leader.box
    before = [word for word in words[max(0, leader.index - 1) : leader.index] if word.row is leader.row]
    after = [word for word in words[leader.index + 1 : leader.index + 2] if word.row is leader.row]
    return box.left - (before[0].box.right if before else 0), (after[0].box.left if after else 0) - box.right
