"""Pairs the numbers and dates of two documents, however each is written."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from datetime import date
from itertools import chain
from typing import NamedTuple

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.sequences import between, find_hunks
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.match.words import spans_of
from pytest_pdfcmp._document.amounts import ends_a_cell
from pytest_pdfcmp._document.dates import is_same_day
from pytest_pdfcmp._document.structure import DocumentPage, Role, Row, Word
from pytest_pdfcmp._document.values import Value, Values
from pytest_pdfcmp._model.page_parts import Style

# Among more edited words than this, two values need not be each other's.
MAX_WORDS_AROUND = 6


class ValuePair(NamedTuple):
    old: Value
    new: Value

    @property
    def is_edited(self) -> bool:
        return self.old.text != self.new.text

    @property
    def has_changed(self) -> bool:
        """In meaning, and not only in form."""
        old, new = self
        if isinstance(old.meaning, date) and isinstance(new.meaning, date):
            digits = min(int(value.form["year digits"]) for value in self)
            return not is_same_day(old.meaning, new.meaning, digits)
        return old.meaning != new.meaning and not self.is_rounded

    @property
    def is_rounded(self) -> bool:
        """Whether it is the old number, shown with fewer decimals."""
        old, new = self
        return not old.is_date and new.decimals < old.decimals and new.is_rounding_of(old.number)


class ValueMatch:
    def __init__(self, match: Match, whole: WholeText) -> None:
        self._words, self.whole = match.words, whole
        source = whole if _may_reach_other_pages(match) else match
        old_pages, self.new_pages = source.old, source.new
        self.old, self.new = Values(_rows_on(old_pages)), Values(_rows_on(self.new_pages))
        self.partners: dict[Value, Value] = {}
        """In both directions."""
        self.reworded: set[Value] = set()
        """New values that changed along with the words beside them."""
        for rows in self._edited_rows():
            self._pair_within(*rows)
        for value in self.new.all:
            self._pair_if_kept(value)
        self.pairs = [ValuePair(self.partners[new], new) for new in self.new.all if new in self.partners]

    def _edited_rows(self) -> list[tuple[Row, Row]]:
        rows = {word.row for word in self._words.edited}
        pairs = ((old.row, new.row) for old, new in self._words.pairs)
        return list(dict.fromkeys(pair for pair in pairs if not rows.isdisjoint(pair)))

    def _pair_within(self, old_row: Row, new_row: Row) -> None:
        olds, news = _tokens(old_row, self.old), _tokens(new_row, self.new)
        hunks = find_hunks(list(map(_key, olds)), list(map(_key, news)))
        for hunk in (*between(hunks, len(olds), len(news)), *hunks):
            removed, added = olds[hunk.old.start : hunk.old.stop], news[hunk.new.start : hunk.new.stop]
            before = [token for token in removed if isinstance(token, Value)]
            after = [token for token in added if isinstance(token, Value)]
            words = max(len(removed), len(added)) - len(after) if hunk in hunks else 0
            if len(before) != len(after) or words > MAX_WORDS_AROUND:
                continue
            for old, new in zip(before, after, strict=True):
                if self._can_pair(old, new):
                    self._pair(old, new)
                    if words:
                        self.reworded.add(new)

    def _can_pair(self, old: Value, new: Value) -> bool:
        """The two must stand for all their words, and be held to each other's style and place."""
        if (
            old in self.partners
            or new in self.partners
            or (old.is_date, old.around) != (new.is_date, new.around)
        ):
            return False
        partners, edited = self._words.partners, self._words.edited
        for own, other in ((old, new), (new, old)):
            if any(word not in edited and partners.get(word) not in other.words for word in own.words):
                return False
        paired = [word for word in new.words if partners.get(word) in old.words]
        return bool(paired) and _styles_of(new.words) <= _styles_of(paired)

    def _pair_if_kept(self, new: Value) -> None:
        partner = self.whole.partner(new.words[0])
        old = self.old.by_word.get(partner) if partner else None
        # A repeated footer may have more copies on one side.
        if (
            old
            and old.text == new.text
            and new not in self.partners
            and new.words[0] not in self._words.edited
        ):
            self._pair(old, new)

    def _pair(self, old: Value, new: Value) -> None:
        if old.text == new.text:  # A weight of 1.250 is the same, though the amounts around it went German.
            new.meaning, new.form = old.meaning, old.form
        self.partners.setdefault(old, new)
        self.partners[new] = old


def _rows_on(pages: Mapping[int, DocumentPage]) -> Iterator[Row]:
    return chain.from_iterable(page.rows for page in pages.values())


def _styles_of(words: Sequence[Word]) -> set[Style]:
    return {span.style for span in spans_of(words)}


def _may_reach_other_pages(match: Match) -> bool:
    """An amount in a column may be part of a total anywhere, and a new format may have missed a page."""
    edited = match.words.edited | match.words.out_of_order
    texts: list[dict[Hashable, str]] = []
    for pages in (match.old, match.new):
        rows = (row for row in _rows_on(pages) if not edited.isdisjoint(row.words))
        values = [value for value in Values(rows).all if not edited.isdisjoint(value.words)]
        if any((ends_a_cell(value) or value.unit == "%") and value.row.role == Role.BODY for value in values):
            return True
        texts.append({_key(value): value.text for value in values})
    old_texts, new_texts = texts
    return any(new_texts.get(meaning, text) != text for meaning, text in old_texts.items())


def _tokens(row: Row, values: Values) -> Sequence[Word | Value]:
    """The row's words, with each value in place of the words that spell it."""
    return list(dict.fromkeys(values.by_word.get(word) or word for word in row.words))


def _key(token: Word | Value) -> Hashable:
    if isinstance(token, Word):
        return token.key
    return (token.meaning.month, token.meaning.day) if isinstance(token.meaning, date) else token.meaning
