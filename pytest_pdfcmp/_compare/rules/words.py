"""Words: these words, at that place. A test's own data may stand in the words, and around them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.measure.diffs import joined, regions_of, wording_of
from pytest_pdfcmp._compare.measure.sites import (
    LABEL_WORDS,
    Site,
    column_site_of,
    row_name,
    site_of,
    words_around,
)
from pytest_pdfcmp._compare.rules.amount import MIN_COLUMN_RULE
from pytest_pdfcmp._compare.rules.copies import Blank, with_blanks
from pytest_pdfcmp._document.structure import Block, Role, Row, Word
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.claims import Claim, Expectation, Place, Rule

_NUMBER = re.compile(r"\d(?:[\d.,]*\d)?")


class Edit(NamedTuple):
    change: Change
    removed: Sequence[Word]
    added: Sequence[Word]
    looks: str
    """The style, marks and alignment of the words that took no other's place."""
    rows_around: tuple[Row | None, Row | None] | None
    """The rows before and after, where whole rows came or went."""

    @property
    def words(self) -> Sequence[Word]:
        return self.added or self.removed


class _Text(NamedTuple):
    old: str
    new: str
    sources: str = ""


class WordsRule:
    def __init__(self, match: Match, blanks_in: Callable[[Sequence[Word]], Iterable[Blank]]) -> None:
        self._match, self._blanks_in = match, blanks_in
        self._seen: Counter[Hashable] = Counter()

    def changes(self, edits: Sequence[Edit]) -> Iterator[Change]:
        templates = [self._template(edit) for edit in edits]
        by_column = defaultdict(list)
        for at, edit in enumerate(edits):
            is_in_a_cell = not edit.rows_around and edit.words[0].block is edit.words[-1].block
            if is_in_a_cell and (column := column_site_of(edit.words[0].block)):
                by_column[column, templates[at], edit.looks].append(at)

        throughout: dict[int, tuple[Claim, int]] = {}
        for (column, template, _), indexes in by_column.items():
            own = [edits[at] for at in indexes]
            spared = self._spared_cells(own, template)
            if not spared or len(own) >= MIN_COLUMN_RULE * len(spared):
                throughout |= dict.fromkeys(indexes, (_claim(own[0], template, column), len(own)))
                yield from (self._stale(cell, own[0], template, column) for cell in spared)

        for at, edit in enumerate(edits):
            claims = list(self._claims(edit, templates[at]))
            if at in throughout:
                claim, count = throughout[at]
                claims.insert(0 if count > 1 else len(claims), claim)
            yield replace(edit.change, claims=tuple(claims))

    def _template(self, edit: Edit) -> _Text:
        """Whatever numbers went, the edit predicts that they are gone."""
        old, new = edit.change.old, edit.change.new
        if _NUMBER.search(old) and _NUMBER.findall(old) == _NUMBER.findall(new):
            return _Text(_NUMBER.sub("#", old), _NUMBER.sub("#", new), "the same numbers")
        text, sources = with_blanks(edit.added, self._blanks_in(edit.added))
        return _Text(_NUMBER.sub("#", old), text if sources else new, repr(sources))

    def _claims(self, edit: Edit, template: _Text) -> Iterator[Claim]:
        literal = _Text(edit.change.old, edit.change.new)
        sites = list(_sites_of_rows(edit) if edit.rows_around else _sites_in_a_row(edit))
        for text in [literal] if template[:2] == literal[:2] else [literal, template]:
            for site in sites:
                claim = _claim(edit, text, site)
                is_exact = text is literal and site is sites[0]
                yield claim if is_exact else self._numbered(claim, edit.words[0].row)

    def _numbered(self, claim: Claim, row: Row) -> Claim:
        """A looser claim covers one edit. A second that fits it too is another."""
        key = claim.key, row.page if row.role in (Role.HEADER, Role.FOOTER) else None
        self._seen[key] += 1
        return claim._replace(digest=f"{claim.digest} {self._seen[key]}")

    def _spared_cells(self, edits: Sequence[Edit], template: _Text) -> list[Block]:
        """Those of the same column that could have had the edit, and have not."""
        first = edits[0].words[0].block
        table, column = first.row.table, column_site_of(first)
        assert table
        if any(edit.words[0].page.is_new != first.row.page.is_new for edit in edits):
            return []
        edited = {edit.words[0].block for edit in edits}
        cells = (
            cell for row in table.rows if len(row.blocks) == len(first.row.blocks) for cell in row.blocks
        )
        return [
            cell
            for cell in cells
            if cell not in edited
            and template.old in _NUMBER.sub("#", joined(cell.words))
            and all(map(self._match.words.partners.get, cell.words))
            and self._match.words.edited.isdisjoint(cell.words)
            and column_site_of(cell) == column
        ]

    def _stale(self, cell: Block, edit: Edit, template: _Text, column: Site) -> Change:
        site, text = site_of(cell.words), joined(cell.words)
        stale = Change(Kind.TEXT, Subject.WORDS, Property.STALE, old=text, new=text)
        regions = regions_of(cell.words)
        stale = (
            replace(stale, regions=regions) if cell.row.page.is_new else replace(stale, old_regions=regions)
        )
        broken = _claim(edit, template, site)
        claims = (site.claim(Rule.WORDS, "stale", "", "", broken.rule_key),)
        stale = replace(stale, claims=claims, breaks=broken, expected=Expectation(source=column.place))
        return self._match.on_page(stale, cell.row.page)


def _claim(edit: Edit, text: _Text, site: Site) -> Claim:
    what = "rows" if edit.rows_around and edit.words[0].row.blocks[1:] else ""
    return site.claim(Rule.WORDS, what, text.old, text.new, text.sources, edit.looks)


def _sites_in_a_row(edit: Edit) -> Iterator[Site]:
    """The words on one side may be a test's own, such as a name after "Dear"."""
    site = site_of(edit.words)
    yield site
    if site.place.relation != "row":
        before, after = words_around(edit.words)
        yield site._replace(digest=f"after {wording_of(before)} from {edit.words[0].block.box.left:.0f}")
        yield site._replace(digest=f"before {wording_of(after)} from {edit.words[0].block.box.left:.0f}")


def _sites_of_rows(edit: Edit) -> Iterator[Site]:
    """By the row after or before them. Both may be a test's own, within a table."""
    assert edit.rows_around
    above, below = edit.rows_around
    role = edit.words[0].row.role
    if role in (Role.HEADER, Role.FOOTER):
        yield site_of(edit.words)
        return
    if below:
        yield Site(Place("above", row_name(below)), f"above {_start_of(below)}")
    if above:
        yield Site(Place("below", row_name(above)), f"below {_start_of(above)}")
    table = edit.words[0].row.table
    if table and above and above.table is table:
        is_last = not below or below.table is not table or len(below.blocks) < len(above.blocks) - 1
        heading = table.rows[0]
        yield Site(
            Place("table", row_name(heading)), f"{'last' if is_last else 'within'} {len(above.blocks)}"
        )
    elif not (above and below):
        yield Site(
            Place("below" if above else "above", row_name(above or below or edit.words[0].row)),
            f"end {bool(above)}",
        )
    else:
        yield Site(
            Place("below", row_name(above)), f"between {above.size:g} {below.size:g} {above.box.left:.0f}"
        )


def _start_of(row: Row) -> str:
    return wording_of(row.words[:LABEL_WORDS])
