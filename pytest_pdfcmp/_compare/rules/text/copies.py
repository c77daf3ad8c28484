"""What a template fills into text that came or went: a name that it repeats, an amount that it computes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.measure.diffs import joined, wording_of
from pytest_pdfcmp._compare.measure.sites import site_of
from pytest_pdfcmp._document.lines import words_by_line
from pytest_pdfcmp._document.sheet import Sheet
from pytest_pdfcmp._document.structure import DocumentPage, Table, Word
from pytest_pdfcmp._document.values import MIN_TELLING_DIGITS

# A name or a line of an address has no more words than this.
MAX_PHRASE = 8
# So many words before a phrase on its line name it.
LABEL_WORDS = 2
_SPELLING = ("decimal mark", "grouping", "currency", "minus")
_CLOSING = ",.;:!?"


class Blank(NamedTuple):
    """Words that the template fills in."""

    words: Sequence[Word]
    text: str
    """What stands for them."""
    source: str
    """Where they come from, in terms that hold for every test."""


class Copies:
    """Finds the phrases of one document that repeat a name, address or number from elsewhere in it."""

    def __init__(self, pages: Iterable[DocumentPage], whole: WholeText) -> None:
        self._pages, self._whole = pages, whole

    @cached_property
    def _sources(self) -> dict[tuple[str, ...], tuple[str, Table | None]]:
        sources: dict[tuple[str, ...], tuple[str, Table | None]] = {}
        labels: Counter[str] = Counter()
        for page in (*self._whole.first_page_if_passed(), *self._pages):
            for row in page.rows:
                for phrase, label in _phrases(row.words):
                    if all(map(self._whole.partner, phrase)):
                        # This year's premium and last year's have the same label.
                        labels[label] += 1
                        sources.setdefault(_keys(phrase), (f"{label} {labels[label]}", row.table))
        return sources

    def among(self, words: Sequence[Word]) -> Iterator[Blank]:
        at = 0
        while at < len(words):
            phrases = (words[at:end] for end in range(min(at + MAX_PHRASE, len(words)), at, -1))
            phrase = next(filter(self._is_copy, phrases), ())
            if phrase:
                closing = phrase[-1].key.removeprefix(_keys(phrase)[-1])
                yield Blank(phrase, f"<copied>{closing}", self._sources[_keys(phrase)][0])
            at += len(phrase) or 1

    def _is_copy(self, phrase: Sequence[Word]) -> bool:
        """Two rows of one table share a date or a price by chance."""
        found = self._sources.get(_keys(phrase))
        return found is not None and not (found[1] and found[1] is phrase[0].row.table)


def _keys(words: Sequence[Word]) -> tuple[str, ...]:
    return (*(word.key for word in words[:-1]), words[-1].key.rstrip(_CLOSING))


def _phrases(row: Sequence[Word]) -> Iterator[tuple[Sequence[Word], str]]:
    """Short lines and cells, what follows a colon, and long numbers. Each is named by its label or height."""
    for line in words_by_line(row):
        is_cell = line[0] is line[0].block.words[0] and line[0] is not row[0]
        label = wording_of(row[:LABEL_WORDS]) if is_cell else f"at {line[0].spans[0].y:.0f}"
        if 1 < len(line) <= MAX_PHRASE:
            yield line, label
        for at, word in enumerate(line):
            own = wording_of(line[max(0, at - LABEL_WORDS) : at]) or label
            if at and line[at - 1].key.endswith(":") and len(line) - at <= MAX_PHRASE:
                yield line[at:], own
            digits = len(re.findall(r"\d", word.key))
            is_year = digits == MIN_TELLING_DIGITS and word.key.rstrip(_CLOSING).isdecimal()
            if digits >= MIN_TELLING_DIGITS and not is_year:
                yield [word], f"{own} #"


def computed_among(words: Sequence[Word], sheet: Sheet) -> Iterator[Blank]:
    """The new amounts that a formula gives."""
    for value in sheet.values.among(words):
        formula = sheet.formulas.get(value)
        if formula and set(value.words) <= set(words):
            base = formula.terms[0][1]
            is_of_one = formula.kind == "share" and not formula.takes
            of = site_of(base.words).digest if is_of_one else ""
            text = "<computed>".join(value.around)
            unlike = [
                aspect
                for aspect in _SPELLING
                if len({value.form.get(aspect), base.form.get(aspect)} - {None}) > 1
            ]
            yield Blank(
                value.words, text, repr((sheet.shape_of(value), value.unit, value.decimals, unlike, of))
            )


def with_blanks(words: Sequence[Word], blanks: Iterable[Blank]) -> tuple[str, list[str]]:
    """The words as their template has them, and the sources of what it fills in. Earlier blanks prevail."""
    texts: dict[Word, str] = {}
    sources = []
    for blank in blanks:
        if texts.keys().isdisjoint(blank.words):
            texts |= dict.fromkeys(blank.words, "") | {blank.words[0]: blank.text}
            sources.append(blank.source)
    return joined(words, texts), sources
