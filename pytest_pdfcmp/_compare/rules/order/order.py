"""The rule for text that changed places: a section that moved, a table sorted anew, or any other rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, groupby, pairwise

from pytest_pdfcmp._compare.match.blocks import Piece
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.row_order import RowPair, displaced_words, row_order
from pytest_pdfcmp._compare.match.sequences import in_order
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.measure.diffs import about_words, joined, last_words, regions_of, wording_of
from pytest_pdfcmp._compare.rules.order.sections import section_moves, sections_of
from pytest_pdfcmp._compare.rules.order.sorting import sort_claims
from pytest_pdfcmp._compare.rules.text.counters.contents import Contents
from pytest_pdfcmp._compare.rules.text.counters.pages import PageNumbers
from pytest_pdfcmp._compare.rules.text.counters.runs import body_rows
from pytest_pdfcmp._document.numbering import title_of
from pytest_pdfcmp._document.structure import Row, Table
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.claims import Claim, Place, Rule
from pytest_pdfcmp._model.files import digest_of


class Order:
    def __init__(self, pieces: Sequence[Piece], match: Match, whole: WholeText) -> None:
        self._match, self._whole = match, whole
        self._displaced = displaced_words(pieces, match)
        self._rows = row_order(self._displaced, match, whole) if self._displaced else []
        self._places = {row.start: at for at, row in enumerate(self._rows)}
        self._moved_pages = {pair.new for pair in match.page_pairs if pair.is_moved}

    def changes(self) -> list[Change]:
        if not self._rows:
            return []
        sections = sections_of(self._rows)
        changes: list[Change] = []
        for claim, moved in section_moves(sections):
            changes += self._about(list(chain.from_iterable(section.rows for section in moved)), (claim,))
        contents = list(self._contents())
        for _, found in contents:
            changes += found
        for section in sections:
            rows = section.rows
            for entries, _ in contents:
                rows = _settled(rows, entries)
            changes += self._within(rows)
            changes += self._text_changes(section.arrivals)
        # Text may pass on the page what it does not pass in the order of reading.
        return changes or list(self._text_changes(self._displaced_rows))

    def _within(self, rows: Sequence[RowPair]) -> Iterator[Change]:
        by_table = defaultdict(list)
        for row in rows:
            if row.new.table and row.old.table:
                by_table[row.new.table, row.old.table].append(row)
        for (table, _), own in by_table.items():
            yield from self._table_changes(own, table)
            rows = _settled(rows, own)
        yield from self._text_changes(_out_of_place(rows))

    def _text_changes(self, rows: Sequence[RowPair]) -> Iterator[Change]:
        for stretch in self._stretches(rows):
            yield from self._about(stretch, (self._text_claim(stretch),))

    @property
    def _displaced_rows(self) -> list[RowPair]:
        return [row for row in self._rows if row.start in self._displaced]

    def _table_changes(self, rows: Sequence[RowPair], table: Table) -> Iterator[Change]:
        moved = _out_of_place(rows)
        if not moved:
            return
        claims = list(sort_claims(rows, table, self._match.words.edited))
        if len(self._stretches(moved)) == 1:
            claims.insert(0, self._text_claim(moved))
        else:
            order = digest_of(*(repr(row.new.keys) for row in rows))
            names = " / ".join(joined(title_of(row.new)) for row in moved)
            claims.append(
                Claim(Rule.ORDER, "rows", "", names, Place("table", joined(table.rows[0].words)), order)
            )
        yield from self._about(moved, tuple(claims))

    def _contents(self) -> Iterator[tuple[list[RowPair], Iterator[Change]]]:
        """The entries of each table of contents that needs no other cause, with their changes."""
        contents = Contents(self._match, self._whole, PageNumbers(self._match, self._whole))
        by_table = defaultdict(list)
        for row in self._rows:
            if row.old in contents.old_headings and row.new in contents.new_headings:
                by_table[row.new.table].append(row)
        for entries in by_table.values():
            old_order = sorted(entries, key=lambda entry: entry.rank)
            if old_order != sorted(entries, key=lambda entry: contents.old_place(entry.old)):
                continue
            right = sorted(entries, key=lambda entry: contents.new_place(entry.new))
            if entries == right and (moved := _out_of_place(entries)):
                changes = self._about(moved, ())
                yield entries, (replace(change, name="contents line", follows=True) for change in changes)
            elif entries != right and entries == old_order:
                yield entries, self._stale_contents(entries, right)

    def _stale_contents(self, entries: Sequence[RowPair], right: Sequence[RowPair]) -> Iterator[Change]:
        found, due = next((one, other) for one, other in zip(entries, right, strict=True) if one is not other)
        broken = Claim(Rule.ORDER, "contents", joined(title_of(due.new)), joined(title_of(found.new)))
        change = about_words(Kind.TEXT, Property.STALE, due.pairs)
        digest = digest_of(*(joined(title_of(entry.new)) for entry in right))
        yield replace(change, breaks=broken, digest=digest).on_pages(
            due.old.page.number, self._whole.new_number(due.new.page)
        )

    def _stretches(self, rows: Sequence[RowPair]) -> list[list[RowPair]]:
        """Groups rows into stretches that are consecutive on both sides."""
        stretches = [[row] for row in rows[:1]]
        for last, row in pairwise(rows):
            if row.rank != last.rank + 1 or self._places[row.start] != self._places[last.start] + 1:
                stretches.append([])
            stretches[-1].append(row)
        return stretches

    def _text_claim(self, stretch: Sequence[RowPair]) -> Claim:
        above = self._row_above(stretch[0])
        names = map(self._name, dict.fromkeys(row.new for row in stretch))
        return Claim(Rule.ORDER, "text", digest=repr((" ".join(names), above and self._name(above))))

    def _row_above(self, row: RowPair) -> Row | None:
        at = self._places[row.start]
        return self._rows[at - 1].new if at else None

    def _name(self, row: Row) -> str:
        """A row's text. Its digits may be a test's data, so they are left out if it is unique anyway."""
        wording = wording_of(row.words)
        return wording if self._wordings[wording] == 1 else " ".join(row.keys)

    @cached_property
    def _wordings(self) -> Counter[str]:
        return Counter(wording_of(row.words) for row in body_rows(self._whole.new))

    def _about(self, rows: Sequence[RowPair], claims: tuple[Claim, ...]) -> Iterator[Change]:
        """A change for each page of the rows. If all those pages passed, the rows they passed are shown."""
        shown = [row for row in rows if self._is_on_changed_page(row)]
        shown = shown or self._displaced_rows
        for page, on_page in groupby(shown, lambda row: row.new.page):
            own = list(on_page)
            old_page = own[0].old.page
            pairs = list(chain.from_iterable(row.pairs for row in own))
            above = self._row_above(own[0]) if claims and claims[0].what == "text" else None
            change = replace(
                about_words(Kind.TEXT, Property.ORDER, pairs),
                new=last_words(above) if above else "",
                old_regions=regions_of(old for old, _ in pairs if old.page is old_page),
                claims=claims,
            )
            yield change.on_pages(old_page.number, self._whole.new_number(page))

    def _is_on_changed_page(self, row: RowPair) -> bool:
        page = row.new.page
        return page.is_new or self._whole.new_number(page) in self._moved_pages


def _out_of_place(rows: Sequence[RowPair]) -> list[RowPair]:
    ranks = [row.rank for row in rows]
    kept = {at for at, _ in in_order(list(enumerate(ranks)))}
    return [row for at, row in enumerate(rows) if at not in kept]


def _settled(rows: Sequence[RowPair], told: Sequence[RowPair]) -> list[RowPair]:
    """The rows, ranked as if those in `told` had always had their new order among themselves."""
    starts = {row.start for row in told}
    ranks = iter(sorted(row.rank for row in rows if row.start in starts))
    return [row._replace(rank=next(ranks)) if row.start in starts else row for row in rows]
