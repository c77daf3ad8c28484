"""A column that came or went is one edit, though each test fills it with its own values.

So each cell is held against the others, and one that is empty, of another sort or off their formula is an
exception.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.measure.diffs import joined, regions_of, wording_of
from pytest_pdfcmp._compare.measure.sites import row_name, site_of
from pytest_pdfcmp._document.amounts import is_summary_row
from pytest_pdfcmp._document.sheet import Sheet
from pytest_pdfcmp._document.structure import Block, DocumentPage, Row, Word
from pytest_pdfcmp._model.changes import Change, Property, Segment
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.claims import Claim, Place, Rule

# What templates print for a value that they were not given.
_NO_VALUE = re.compile(
    r"none|null|nil|nan|undefined|error|#\w+[!?]|\[object .*|.*(?:\{\{|\$\{).*|[-–—?]*", re.IGNORECASE
)


def _unmatched_columns(match: Match) -> dict[Block, list[Block]]:
    """For each heading that came or went, the cells that did so with it."""
    partners = match.words.partners
    cells: dict[Block, list[Block]] = defaultdict(list)
    for passage in match.words.passages:
        for hunk in passage.edits:
            words = passage.new[hunk.new.start : hunk.new.stop] or passage.old[hunk.old.start : hunk.old.stop]
            block, table = words[0].block, words[0].row.table
            is_in_kept_row = any(word in partners for word in block.row.words)
            if table and not (hunk.old and hunk.new) and words == block.words and is_in_kept_row:
                cells[table.heading_of(block)].append(block)
    return {heading: found for heading, found in cells.items() if heading in found and found[1:]}


def unmatched_columns(match: Match, sheet: Sheet | None) -> list["UnmatchedColumn"]:
    """`sheet` is the new document's, where any number was edited. A column that moved is one, not two."""
    columns = [
        UnmatchedColumn(heading, cells, match, sheet) for heading, cells in _unmatched_columns(match).items()
    ]
    for new in [column for column in columns if column.is_new]:
        if old := next((column for column in columns if new.takes_over_from(column)), None):
            columns.remove(old)
    return columns


class UnmatchedColumn:
    def __init__(self, heading: Block, cells: Sequence[Block], match: Match, sheet: Sheet | None) -> None:
        self._heading, self._cells, self._match, self._sheet = heading, cells, match, sheet
        self.is_new = heading.row.page.is_new
        self._items = [cell for cell in cells if cell is not heading and not cell.row.original]
        self.words = _words_of(cells)
        """The words that its changes account for."""
        self._former: dict[Row | None, str] | None = None
        """For a column that moved, the text that each row had in it."""

    def takes_over_from(self, old: "UnmatchedColumn") -> bool:
        """Whether it is that column in another place. If so, it is held to that one's values."""
        if old.is_new or old._heading.text != self._heading.text:
            return False
        self._former = {self._partner_of(cell.row): cell.text for cell in old._items}
        self.words += old.words
        return True

    def _partner_of(self, row: Row) -> Row | None:
        partners = self._match.words.partners
        return next((partners[word].row for word in row.words if word in partners), None)

    def changes(self, looks_of: Callable[[Sequence[Word]], list[str]]) -> Iterator[Change]:
        sorts = {cell: self._sort_of(cell) for cell in self._items} if self.is_new else {}
        usual = max(Counter(sorts.values()).items(), key=lambda found: found[1], default=("", 0))[0]
        looks = looks_of(_words_of(self._cells)) if self.is_new else []
        row = self._heading.row
        at = row.blocks.index(self._heading)
        neighbours = [wording_of(block.words) for block in row.blocks[max(0, at - 1) : at + 2]]
        name = joined(self._heading.words)
        claim = Claim(Rule.WORDS, "column", *(("", name) if self.is_new else (name, "")))
        claim = claim._replace(digest=repr((neighbours, usual, looks)))
        if self._former is not None:
            yield from self._as_moved(claim._replace(what="moved column", digest=repr((neighbours, looks))))
            return
        yield from self._column_changes([claim._replace(digest=f"{claim.digest} {self._variety()}"), claim])
        for cell, sort in sorts.items():
            is_total = is_summary_row(cell.row, self._items[0].row)
            is_exception = self._is_off_its_total(cell) if is_total else sort != usual
            if is_exception:
                yield self._exception(cell.row, cell, claim)
        for empty in self._rows_without_a_cell() if self.is_new else ():
            yield self._exception(empty, None, claim)

    def _as_moved(self, claim: Claim) -> Iterator[Change]:
        for change in self._column_changes([claim]):
            yield replace(change, property=Property.POSITION, name=claim.new, diff=(), values=())
        former, cells = self._former or {}, {cell.row: cell for cell in self._items}
        for row in filter(None, dict.fromkeys([*cells, *former])):
            old, cell = former.get(row, ""), cells.get(row)
            if old != (cell.text if cell else ""):
                change = self._exception(row, cell, claim)
                claims = tuple(own._replace(digest=f"{own.digest} {old}") for own in change.claims)
                yield replace(change, old=old, claims=claims)

    def _variety(self) -> str:
        """Where most tests have one value throughout, or count the rows, one that does not stands apart."""
        texts = [cell.text for cell in self._items if not is_summary_row(cell.row, self._items[0].row)]
        if not self.is_new or texts == [str(number) for number in range(1, len(texts) + 1)]:
            return "counting"
        return f"only {texts[0]}" if len(set(texts)) == 1 else "varied"

    def _is_off_its_total(self, cell: Block) -> bool:
        """Whether another amount of its row is the whole sum of its column, and it is not."""
        if not self._sheet or not self._sheet.values.among(cell.words):
            return False
        values = self._sheet.values.among(cell.row.words)
        sums = list(filter(self._sheet.is_plain_total, values))
        return bool(sums) and all(value.block is not cell for value in sums)

    def _sort_of(self, cell: Block) -> str:
        values = self._sheet.values.among(cell.words) if self._sheet else []
        if _NO_VALUE.fullmatch(cell.text):
            return cell.text
        if not self._sheet or len(values) != 1 or list(values[0].words) != cell.words:
            return "words"
        if values[0].is_date:
            return f"date {values[0].form['order']} {values[0].form['separators']}"
        formula = self._sheet.formulas.get(values[0])
        how = f"{formula.kind} {formula.constant}" if formula else ""
        return f"number {values[0].unit} {values[0].decimals} {values[0].form.get('decimal mark')} {how}"

    def _column_changes(self, claims: Sequence[Claim]) -> Iterator[Change]:
        values = " / ".join(joined(cell.words) for cell in (self._heading, *self._items))
        column = Change(
            Kind.TEXT,
            Subject.COLUMN,
            Property.ADDED if self.is_new else Property.REMOVED,
            diff=(Segment("added" if self.is_new else "removed", values),),
            claims=tuple(claims),
            values=tuple(joined(cell.words) for cell in self._items) if self.is_new else (),
        )
        by_page: dict[DocumentPage, list[Word]] = defaultdict(list)
        for cell in self._cells:
            by_page[cell.row.page] += cell.words
        for page, words in by_page.items():
            regions = regions_of(words)
            located = (
                replace(column, regions=regions) if self.is_new else replace(column, old_regions=regions)
            )
            yield self._match.on_page(located, page)

    def _exception(self, row: Row, cell: Block | None, broken: Claim) -> Change:
        text, words = joined(cell.words) if cell else "", cell.words if cell else row.words
        site = site_of(row.blocks[0].words)._replace(place=Place("row", row_name(row)))
        claim = site.claim(Rule.WORDS, "cell", broken.new, text, wording_of(row.words))
        change = Change(Kind.TEXT, Subject.COLUMN, Property.DETAIL, broken.new, joined(row.words), new=text)
        change = replace(change, regions=regions_of(words), claims=(claim,), breaks=broken)
        return self._match.on_page(change, row.page)

    def _rows_without_a_cell(self) -> Iterator[Row]:
        """The rows that got no cell, though they are no totals and otherwise as full as the rest."""
        filled: Collection[Row] = {cell.row for cell in self._cells}
        usual = Counter(len(row.blocks) for row in filled).most_common(1)[0][0]
        table = self._heading.row.table
        assert table
        for row in table.rows:
            is_item = not row.original and not (self._items and is_summary_row(row, self._items[0].row))
            if row not in filled and is_item and len(row.blocks) == usual - 1:
                yield row


def _words_of(cells: Sequence[Block]) -> list[Word]:
    return list(chain.from_iterable(cell.words for cell in cells))
