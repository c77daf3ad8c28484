"""The rule that numbers which counted right still do: those of rows, sections, footnotes and pages."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.measure.diffs import in_its_row, regions_of
from pytest_pdfcmp._compare.measure.sites import site_of, words_around
from pytest_pdfcmp._compare.rules.text.counters.contents import Contents
from pytest_pdfcmp._compare.rules.text.counters.lists import list_counts
from pytest_pdfcmp._compare.rules.text.counters.notes import note_counts
from pytest_pdfcmp._compare.rules.text.counters.pages import PageNumbers
from pytest_pdfcmp._compare.rules.text.counters.runs import Count
from pytest_pdfcmp._document.structure import Role, Word
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.claims import Claim, Rule
from pytest_pdfcmp._model.files import digest_of

_REFERRING = re.compile(
    r"\(?(?:clause|section|article|chapter|table|figure|abschnitt|ziffer|§)s?", re.IGNORECASE
)
_AROUND = ".,;:()"


class Counts:
    def __init__(self, match: Match, whole: WholeText) -> None:
        self._match, self._whole = match, whole
        self.words: set[Word] = set()
        """The old and new words whose edit is told here."""
        self.right: set[Word] = set()
        """The new words that have the right number."""
        self._following: list[Count] = []
        self._wrong: list[Count] = []
        pages = PageNumbers(match, whole)
        found = [
            *Contents(match, whole, pages).counts(),
            *note_counts(match, whole),
            *list_counts(match, whole),
            *pages.counts(),
        ]
        by_word: dict[Word, Count] = {}
        for count in found:
            by_word.setdefault(count.word, count)
        for count in by_word.values():
            self._take(count)

    def _take(self, count: Count) -> None:
        word, old = count.word, count.old
        if any(count.error):
            self._wrong.append(count)
        elif word.key != count.expected:
            return  # More than its number was edited.
        else:
            self.right.add(word)
        if old and old.key != word.key:
            self.words.update((old, word))
            if word in self.right:
                self._following.append(count)

    def as_a_reference(self, change: Change, words: Sequence[Word]) -> Change:
        """Marks a change as following, if it updates a reference such as "see clause 4" to a new number."""
        before, _ = words_around(words, 1)
        if change.breaks or not before or not _REFERRING.fullmatch(before[0].key):
            return change
        if (change.old.strip(_AROUND), change.new.strip(_AROUND)) not in self._renumbered:
            return change
        return replace(change, claims=(site_of(words).claim(Rule.ECHO, "reference"),))

    @cached_property
    def _renumbered(self) -> set[tuple[str, str]]:
        numbers = (count for count in self._following if count.word.row.role == Role.BODY)
        return {
            (count.old.key.strip(_AROUND), count.word.key.strip(_AROUND)) for count in numbers if count.old
        }

    def changes(self) -> Iterator[Change]:
        for count in self._following:
            yield replace(self._at(_edit(count), [count]), follows=True)
        # One lost row puts all after it off by as much.
        alike: dict[Hashable, list[Count]] = defaultdict(list)
        for count in self._wrong:
            alike[count.what, count.error, _is_stale(count)].append(count)
        for counts in alike.values():
            first = counts[0]
            exception = replace(
                _edit(first),
                property=Property.STALE if _is_stale(first) else Property.CONTENT,
                count=len(counts),
                digest=digest_of(*first.word.row.keys, *(f"{c.word.key} {c.expected}" for c in counts)),
                breaks=Claim(Rule.COUNT, first.what, first.word.key, first.expected),
            )
            for _, on_page in groupby(counts, lambda count: count.word.page):
                yield self._at(exception, list(on_page))

    def _at(self, change: Change, counts: Sequence[Count]) -> Change:
        page = counts[0].word.page
        olds = [count.old for count in counts if count.old]
        old_page = olds[0].page if olds else self._match.page_partners.get(page)
        change = replace(
            change,
            regions=regions_of(count.word for count in counts),
            old_regions=regions_of(old for old in olds if old.page is old_page),
        )
        return change.on_pages(old_page.number if old_page else None, self._whole.new_number(page))


def _is_stale(count: Count) -> bool:
    return count.old is not None and count.old.key == count.word.key


def _edit(count: Count) -> Change:
    old = count.old.text if count.old else ""
    diff = in_its_row(count.word, old, count.word.text)
    return Change(
        Kind.TEXT, Subject.WORDS, Property.CONTENT, count.what, old=old, new=count.word.text, diff=diff
    )
