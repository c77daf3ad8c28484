"""The entries of a table of contents, and the pages that they give."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.rules.text.counters.pages import PageNumbers
from pytest_pdfcmp._compare.rules.text.counters.runs import Count
from pytest_pdfcmp._document.numbering import marker_of, page_reference_of, title_of
from pytest_pdfcmp._document.structure import LEADER, DocumentPage, Role, Row, Word

# Without leaders, one row that names a heading and its page may be an item and its quantity.
MIN_ENTRIES_WITHOUT_LEADERS = 2


class _Side:
    def __init__(self, pages: Mapping[int, DocumentPage], labels: Mapping[int, int]) -> None:
        self._numbers = {page: number for number, page in pages.items()}
        self._labels = labels
        self.entries: list[Row] = []
        self._by_title: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        for page in pages.values():
            for row in page.rows_of(Role.BODY, Role.HEADER):
                if page_reference_of(row):
                    self.entries.append(row)
                elif len(row.blocks) <= 1 + bool(marker_of(row)):
                    self._by_title[_title(row)].append(row)

    def label(self, row: Row) -> int:
        """The number of its page as a reader sees it, also where that page does not show it."""
        number = self._numbers[row.page]
        nearest = min(self._labels, key=lambda other: (abs(other - number), -other), default=None)
        return number if nearest is None else self._labels[nearest] + number - nearest

    def headings_for(self, entry: Row) -> list[Row]:
        """The rows with an entry's title. Later ones come first, as each letter of a batch has its own."""
        place = self.place(entry)
        rows = self._by_title.get(_title(entry), [])
        return sorted(rows, key=lambda row: (self.place(row) < place, row.role != Role.BODY))

    def place(self, row: Row) -> tuple[int, int]:
        return self._numbers[row.page], row.blocks[0].words[0].index


def _title(row: Row) -> tuple[str, ...]:
    return tuple(word.key.casefold() for word in title_of(row))


class Contents:
    def __init__(self, match: Match, whole: WholeText, pages: PageNumbers) -> None:
        self._match, self._whole, self._pages = match, whole, pages

    @cached_property
    def _old(self) -> _Side:
        return _Side(self._whole.old, self._pages.old_labels)

    @cached_property
    def _new(self) -> _Side:
        return _Side(self._whole.new, self._pages.new_labels)

    @cached_property
    def old_headings(self) -> dict[Row, Row]:
        """The heading of each old entry that gives the right page."""
        found = {}
        for entry in self._old.entries:
            for heading in self._old.headings_for(entry):
                if str(self._old.label(heading)) == entry.keys[-1]:
                    found[entry] = heading
                    break
        tables = Counter(entry.table for entry in found)
        return {
            entry: heading
            for entry, heading in found.items()
            if LEADER in entry.keys
            or (
                entry.table
                and tables[entry.table] >= max(MIN_ENTRIES_WITHOUT_LEADERS, len(entry.table.rows) / 2)
            )
        }

    @cached_property
    def new_headings(self) -> dict[Row, Row]:
        """The heading of each new entry that gave the right page before, or was added among such entries."""
        tables = {entry.table for entry in self._old_numbers}
        found = {}
        for entry in self._new.entries if self._old_numbers else ():
            old = self._old_numbers.get(entry)
            is_new_entry = entry.table in tables and not self._whole.partner(entry.words[-1])
            if (old or is_new_entry) and (heading := self._heading(entry, old.row if old else None)):
                found[entry] = heading
        return found

    def old_place(self, entry: Row) -> tuple[int, int]:
        """Where an old entry's heading stands."""
        return self._old.place(self.old_headings[entry])

    def new_place(self, entry: Row) -> tuple[int, int]:
        return self._new.place(self.new_headings[entry])

    def counts(self) -> Iterator[Count]:
        for entry, heading in self.new_headings.items() if self._may_be_affected() else ():
            word, label = entry.words[-1], self._new.label(heading)
            old = self._old_numbers.get(entry)
            yield Count("contents page number", word, old, str(label), (int(word.key) - label,))

    @cached_property
    def _old_numbers(self) -> dict[Row, Word]:
        """The old page number of each new entry."""
        found = {}
        for entry in self._new.entries if self.old_headings else ():
            partner = self._whole.partner(entry.words[-1])
            if partner and partner.row in self.old_headings and partner is partner.row.words[-1]:
                found[entry] = partner
        return found

    def _heading(self, entry: Row, old_entry: Row | None) -> Row | None:
        candidates = self._new.headings_for(entry)
        if old_entry:
            partners = filter(None, map(self._whole.partner, title_of(self.old_headings[old_entry])))
            rows = [word.row for word in partners]
            # An entry that was renamed may be about another heading now.
            if rows and (rows[0] in candidates or not candidates):
                return rows[0]
        return candidates[0] if candidates else None

    def _may_be_affected(self) -> bool:
        match = self._match
        return (
            self._pages.is_repaginated
            or any(word.key.isdigit() and page_reference_of(word.row) is word for word in match.words.edited)
            or any(match.page_partners.get(old.page) is not new.page for old, new in match.words.pairs)
        )
