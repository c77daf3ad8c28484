"""Reads the page numbers and page counts that a header or footer prints."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._problems.margins import Line, Margins, Phrase

# In em. Words that end nearer than this before a bare "1 of 3" are its label, and say what it counts.
MAX_LABEL_GAP = 8

ROMAN = r"(?=[ivx])x{0,3}(?:i[xv]|v?i{0,3})"
_PAGE = r"(?<!\w)(?:page|pg\.?|p\.|seite|s\.|p[aá]gina|p[aá]g\.|sid[ae]|str[ao]na|sivu|sayfa|страница|стр\.)"
_OF = r"\s*(?:/|of|von|sur|de|di|van|a[fv]|ze?|из)\s*"
# No further part of a date or an amount follows, and no masked digit.
_END = r"(?![\w<]|[.,/:-]\d)"
_NAMED_COUNTS = (
    re.compile(rf"{_PAGE}:?\s*(\d{{1,5}}){_OF}(\d{{1,5}}){_END}", re.IGNORECASE),
    re.compile(r"第\s*(\d{1,5})\s*[页頁]\W*共\s*(\d{1,5})\s*[页頁]"),
)
_BARE_COUNT = re.compile(rf"(?:^|[|·•–—]\s|^[-(\[]\s?)(([1-9]\d{{0,2}}){_OF}(0|[1-9]\d{{0,2}}))[-–—)\]\s]*$")
_NAMED_NUMBER = re.compile(rf"{_PAGE}:?\s*(\d{{1,5}}|{ROMAN}){_END}", re.IGNORECASE)
_BARE_NUMBER = re.compile(rf"[-–—(\[\s]*(\d{{1,4}}|{ROMAN})[-–—)\]\s]*", re.IGNORECASE)
_NUMBER_AT_AN_END = re.compile(r"^\d{1,3}(?=\s)|(?<=\s)\d{1,3}$")
_REFERS_TO_A_PAGE = re.compile(r"\b(?:see|on|from|to|siehe|auf|voir|cf\.|vgl\.)\s+$", re.IGNORECASE)


class PageCount(NamedTuple):
    """Such as "Page 1 of 3", or "1/3", which is not named as a count of pages."""

    number: int
    total: int
    is_named: bool
    text: str
    box: Box


def page_counts(margins: Margins) -> list[PageCount]:
    counts = []
    for line in (*margins.header, *margins.footer):
        counts += list(_named_counts(line)) or _bare_counts(line)
    for line in margins.adjoining:
        texts = [phrase.text for phrase in line.phrases]
        counts += [count for count in _named_counts(line) if count.text in texts]
    return counts


def _named_counts(line: Line) -> Iterator[PageCount]:
    text = line.text
    for pattern in _NAMED_COUNTS:
        for found in pattern.finditer(text):
            if not _REFERS_TO_A_PAGE.search(text, 0, found.start()):
                box = next((phrase.box for phrase in line.phrases if found[0] in phrase.text), line.box)
                yield PageCount(int(found[1]), int(found[2]), True, found[0], box.rounded(0))


def _bare_counts(line: Line) -> list[PageCount]:
    counts = []
    for phrase in line.phrases:
        found = _BARE_COUNT.search(phrase.text)
        if found and (found.start() or not _has_label(phrase)):
            counts.append(PageCount(int(found[2]), int(found[3]), False, found[1], phrase.box.rounded(0)))
    return counts


def _has_label(phrase: Phrase) -> bool:
    return phrase.gap is not None and phrase.gap < MAX_LABEL_GAP


def printed_numbers(margins: Margins) -> list[str]:
    """All that may be the page's number, with Roman numerals in lower case."""
    numbers = []
    for line in (*margins.header, *margins.footer):
        numbers += _NAMED_NUMBER.findall(line.text)
        for phrase in line.phrases:
            bare = _BARE_NUMBER.fullmatch(phrase.text)
            numbers += [bare[1]] if bare else _NUMBER_AT_AN_END.findall(phrase.text)
    for line in margins.adjoining:
        if found := _BARE_NUMBER.fullmatch(line.text) or _NAMED_NUMBER.fullmatch(line.text):
            numbers.append(found[1])
    return sorted({number.lower().lstrip("0") for number in numbers} - {""})


def is_page_number(text: str) -> bool:
    """Whether a phrase could be that and nothing else."""
    patterns = (*_NAMED_COUNTS, _BARE_COUNT, _NAMED_NUMBER, _BARE_NUMBER)
    return any(pattern.fullmatch(text) for pattern in patterns)


def without_page_number(text: str) -> str:
    if is_page_number(text):
        return ""
    for pattern in (*_NAMED_COUNTS, _NAMED_NUMBER):
        text = pattern.sub("#", text)
    return text
