"""Words: these words, at that place. A test's own data may stand in the words, and around them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.measure.diffs import joined, regions_of, wording_of
from pytest_pdfcmp._compare.measure.sites import (
    Site,
    column_site_of,
    row_name,
    row_start,
    site_of,
    words_around,
)
from pytest_pdfcmp._compare.rules.text.amount import MIN_COLUMN_RULE
from pytest_pdfcmp._compare.rules.text.copies import Blank, with_blanks
from pytest_pdfcmp._document.numbers import DIGITS_TEXT
from pytest_pdfcmp._document.structure import Block, Role, Row, Word
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.claims import Claim, Expectation, KeptValue, Place, Rule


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
    def __init__(
        self, match: Match, whole: WholeText, blanks_in: Callable[[Sequence[Word]], Iterable[Blank]]
    ) -> None:
        self._match, self._whole, self._blanks_in = match, whole, blanks_in
        self._replaced: set[str] = set()

    def changes(self, edits: Sequence[Edit]) -> Iterator[tuple[Change, Sequence[Word]]]:
        """The change for each edit and for each word that an edit missed, with their words."""
        templates = [self._template(edit) for edit in edits]
        by_column, by_word = defaultdict(list), defaultdict(list)
        for at, edit in enumerate(edits):
            is_in_a_cell = not edit.rows_around and edit.words[0].block is edit.words[-1].block
            if is_in_a_cell and (column := column_site_of(edit.words[0].block)):
                by_column[column, templates[at], edit.looks].append(at)
            if len(edit.removed) == 1 and edit.added:
                self._replaced.add(_bare(edit.removed[0].key))
                if edit.added[0].row.role == Role.BODY:
                    by_word[_bare(templates[at].old), _bare(templates[at].new)].append(edit)

        stale: dict[Block, Change] = {}
        throughout: dict[int, tuple[Claim, int]] = {}
        for (column, template, _), indexes in by_column.items():
            own = [edits[at] for at in indexes]
            spared = self._spared_cells(own, template)
            if not spared or len(own) >= MIN_COLUMN_RULE * len(spared):
                throughout |= dict.fromkeys(indexes, (_claim(own[0], template, column), len(own)))
                stale |= {cell: self._stale(cell.words, own[0], template, column.place) for cell in spared}
        for (old, new), own in by_word.items():
            for word in self._spared_words(old, len(own)):
                stale.setdefault(word.block, self._stale([word], own[0], _Text(old, new), None))
        yield from ((change, block.words) for block, change in stale.items())

        for at, edit in enumerate(edits):
            claims = list(_claims(edit, templates[at]))
            if at in throughout:
                claim, count = throughout[at]
                claims.insert(0 if count > 1 else len(claims), claim)
            yield replace(edit.change, claims=tuple(claims)), edit.words

    def kept(self) -> Iterator[KeptValue]:
        """The words that stayed here, and were replaced elsewhere in the document."""
        for old, new in self._match.words.pairs if self._replaced else ():
            if old.key == new.key and _bare(new.key) in self._replaced:
                site = site_of([new])
                yield KeptValue(site.digest, site.place, new.text)

    def _template(self, edit: Edit) -> _Text:
        old, new = edit.change.old, edit.change.new
        if DIGITS_TEXT.search(old) and DIGITS_TEXT.findall(old) == DIGITS_TEXT.findall(new):
            return _Text(
                *_without_shared_ends(DIGITS_TEXT.sub("#", old), DIGITS_TEXT.sub("#", new)),
                "the same numbers",
            )
        if DIGITS_TEXT.search(old) and re.sub(r"\W", "", old) == re.sub(r"\W", "", new):
            return _Text(re.sub(r"\w", "#", old), re.sub(r"\w", "#", new), "the same characters")
        if old.upper() == new:
            return _Text("<words>", "<WORDS>", "the same words")
        text, sources = with_blanks(edit.added, self._blanks_in(edit.added))
        text = text if sources else new
        # An edit predicts that any number is gone, but not that one number became another.
        return _Text(old if DIGITS_TEXT.search(text) else DIGITS_TEXT.sub("#", old), text, repr(sources))

    def _spared_cells(self, edits: Sequence[Edit], template: _Text) -> list[Block]:
        """The cells of the same column that could have had the edit, and have not."""
        first = edits[0].words[0].block
        table, column = first.row.table, column_site_of(first)
        assert table
        if any(edit.words[0].page.is_new != first.row.page.is_new for edit in edits):
            return []
        words = self._match.words
        rows = (row for row in table.rows if len(row.blocks) == len(first.row.blocks))
        spared = []
        for cell in chain.from_iterable(row.blocks for row in rows):
            is_unchanged = all(map(words.partners.get, cell.words)) and words.edited.isdisjoint(cell.words)
            if (
                is_unchanged
                and _has_words(joined(cell.words), template.old)
                and column_site_of(cell) == column
            ):
                spared.append(cell)
        return spared

    def _spared_words(self, old: str, count: int) -> list[Word]:
        """The few that are left of a word which was replaced `count` times."""
        if count < MIN_COLUMN_RULE:
            return []
        spared = []
        for page in self._whole.new.values():
            for word in chain.from_iterable(row.words for row in page.rows_of(Role.BODY)):
                is_alike = old in (_bare(word.key), _bare(DIGITS_TEXT.sub("#", word.key)))
                if is_alike and self._whole.partner(word) and word not in self._match.words.edited:
                    spared.append(word)
        return spared if count >= MIN_COLUMN_RULE * len(spared) else []

    def _stale(self, words: Sequence[Word], edit: Edit, template: _Text, column: Place | None) -> Change:
        site, text, page = site_of(words), joined(words), words[0].page
        broken = _claim(edit, template, site)
        claims = (site.claim(Rule.WORDS, "stale", "", "", broken.rule_key),)
        stale = Change(
            Kind.TEXT, Subject.WORDS, Property.STALE, old=text, new=text, claims=claims, breaks=broken
        )
        stale = replace(stale, expected=Expectation(source=column))
        if page.is_new or self._whole.has_passed(page):
            return replace(stale, regions=regions_of(words)).on_pages(None, self._whole.new_number(page))
        return self._match.on_page(replace(stale, old_regions=regions_of(words)), page)


def _without_shared_ends(old: str, new: str) -> tuple[str, str]:
    """A minus sign or a full stop that stayed is no part of the edit."""
    if old[0] == new[0] and old[0] in "-−":
        old, new = old[1:], new[1:]
    return (old[:-1], new[:-1]) if old[-1] == new[-1] and old[-1] in ".,;" else (old, new)


def _bare(word: str) -> str:
    return word.strip(",.;:!?()")


def _has_words(text: str, old: str) -> bool:
    """`old` is as a template gives it."""
    if old == "<words>":
        return text != text.upper()
    words = DIGITS_TEXT.sub("#", text).lstrip("-−") if "#" in old else text
    return f" {old} " in f" {words} " or not old


def _claims(edit: Edit, template: _Text) -> Iterator[Claim]:
    literal = _Text(edit.change.old, edit.change.new)
    sites = list(_sites_of_rows(edit) if edit.rows_around else _sites_in_a_row(edit))
    for text in [literal] if template[:2] == literal[:2] else [literal, template]:
        yield from (_claim(edit, text, site) for site in sites)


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
        yield Site(Place("above", row_name(below)), f"above {row_start(below)}")
    if above:
        yield Site(Place("below", row_name(above)), f"below {row_start(above)}")
    table = edit.words[0].row.table
    if table and above and above.table is table:
        is_last = not below or below.table is not table or len(below.blocks) < len(above.blocks) - 1
        heading = table.first_row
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
