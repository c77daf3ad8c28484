"""The numbers and dates among a document's words."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from pytest_pdfcmp._document.dates import date_orders, dates_in, month_languages
from pytest_pdfcmp._document.numbers import (
    Form,
    Written,
    decimal_marks,
    numbers_in,
    with_grouping,
    write_number,
)
from pytest_pdfcmp._document.structure import Block, Row, Word
from pytest_pdfcmp._model.page import Joint

# Two amounts with this many significant digits are seldom equal by chance.
MIN_TELLING_DIGITS = 4
CACHED_TEXTS = 16_384
_DIGIT = re.compile(r"\d")


@dataclass(eq=False, slots=True)
class Value:
    """A number or a date. It compares by identity, so that it can be a dictionary key."""

    words: Sequence[Word]
    text: str
    meaning: Decimal | date
    form: Form
    unit: str
    around: tuple[str, str]
    """What else its first and its last word hold, such as a comma."""

    @property
    def row(self) -> Row:
        return self.words[0].row

    @property
    def block(self) -> Block:
        return self.words[0].block

    @property
    def is_date(self) -> bool:
        return isinstance(self.meaning, date)

    @property
    def number(self) -> Decimal:
        assert isinstance(self.meaning, Decimal)
        return self.meaning

    @property
    def decimals(self) -> int:
        return int(self.form["decimals"])

    @property
    def is_telling(self) -> bool:
        """Whether it has too many digits to equal another number by chance."""
        return len(self.number.normalize().as_tuple().digits) >= MIN_TELLING_DIGITS

    def write(self, number: Decimal) -> str:
        """Another number in this one's form, without its unit."""
        form = {key: text for key, text in self.form.items() if key not in ("currency", "percent")}
        return write_number(number, with_grouping(form))

    def is_rounding_of(self, exact: Decimal) -> bool:
        """To its last digit. Programs differ in how they round a half."""
        return abs(self.number - exact) <= Decimal(5).scaleb(-self.decimals - 1)


class _Conventions(NamedTuple):
    """How a document writes what could be read in two ways."""

    decimal_mark: str
    date_order: str
    language: str


class Values:
    """The numbers and dates of one document."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = list(rows)
        texts = {}
        for row in self.rows:
            for block in row.blocks:
                if any(_DIGIT.search(word.key) for word in block.words):
                    texts[block] = _text_of(block)
        conventions = _conventions_in(text for text, _ in texts.values())
        self.all: list[Value] = []
        """In the order of reading."""
        for block, (text, starts) in texts.items():
            self.all += _values(block, text, starts, conventions)
        self.by_word: dict[Word, Value] = {}
        for value in self.all:
            for word in value.words:
                self.by_word[word] = value

    def among(self, words: Iterable[Word]) -> list[Value]:
        return list(dict.fromkeys(filter(None, map(self.by_word.get, words))))


def _conventions_in(texts: Iterable[str]) -> _Conventions:
    marks, orders, languages = [], [], []
    for text_marks, text_orders, text_languages in map(_evidence, texts):
        marks += text_marks
        orders += text_orders
        languages += text_languages
    return _Conventions(_commonest(marks), _commonest(orders), _commonest(languages))


# Both sides have most of their texts in common.
@lru_cache(maxsize=CACHED_TEXTS)
def _evidence(text: str) -> tuple[list[str], list[str], list[str]]:
    """The decimal marks, date orders and languages that a text shows."""
    return list(decimal_marks(text)), list(date_orders(text)), list(month_languages(text))


@lru_cache(maxsize=CACHED_TEXTS)
def _written_in(text: str, conventions: _Conventions) -> list[Written]:
    dates = dates_in(text, conventions.date_order, conventions.language)
    return [*dates, *numbers_in(text, conventions.decimal_mark)]


def _commonest(found: Iterable[str]) -> str:
    return next((commonest for commonest, _ in Counter(found).most_common(1)), "")


def _text_of(block: Block) -> tuple[str, list[int]]:
    """A block's text, and where each word starts in it."""
    parts: list[str] = []
    starts, length = [], 0
    for word in block.words:
        space = " " if parts and word.joint not in (Joint.NONE, Joint.WRAP) else ""
        parts.append(space + word.key)
        starts.append(length + len(space))
        length += len(parts[-1])
    return "".join(parts), starts


def _values(block: Block, text: str, starts: Sequence[int], conventions: _Conventions) -> Iterator[Value]:
    """A word belongs to one value at most, and to a date rather than a number."""
    taken: set[int] = set()
    found = {}
    for written in _written_in(text, conventions):
        first = bisect_right(starts, written.start) - 1
        last = bisect_right(starts, written.end - 1) - 1
        if taken.isdisjoint(range(first, last + 1)):
            taken.update(range(first, last + 1))
            words, own = block.words[first : last + 1], text[written.start : written.end]
            around = (
                text[starts[first] : written.start],
                text[written.end : starts[last] + len(words[-1].key)],
            )
            found[first] = Value(words, own, written.meaning, written.form, written.unit, around)
    return (found[first] for first in sorted(found))
