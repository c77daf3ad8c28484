"""Finds what a template or a script printed in place of a value."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page import PLACEHOLDER, Joint, PageProblem, Span, spans_by_cell
from pytest_pdfcmp._problems.lines import quoted

# A line of more words was probably wrapped, so the next one goes on with its sentence.
MAX_WORDS_OF_A_SHORT_LINE = 5
# Of a page's words. With more in a typewriter font, that is the page's own font, as on a receipt.
MAX_LISTING_SHARE = 0.8

_HINT = re.compile(r"\{\{|\$\{|\[object|undefined|NaN")
# A name has two characters or more, since {{a}} is a set of sets.
_UNFILLED = re.compile(
    r"\{\{\s*[.$]?[^\W\d][\w.][^{}]{0,80}\}\}|\$\{\s*[^\W\d][\w.][^{}]{0,80}\}|\[object\sObject\]"
)
_NO_VALUE = re.compile(r"\b(?:undefined|NaN)\b")
# The words that may stand beside a value without making a sentence of it.
_BESIDE_A_VALUE = re.compile(
    rf"{_NO_VALUE.pattern}|{PLACEHOLDER}|^\s*(?:Dear|Hello|Hi|Total)\b|\b(?:AUD|CAD|CHF|EUR|GBP|JPY|USD)\b"
)
_WORD_OR_FORMULA = re.compile(r"[^\W\d]|[=<>≠\"'“‘]")
_TYPEWRITER_FONT = re.compile(
    r"Mono(?!type)|Courier|Consol|Menlo|Monaco|Code(?![a-z])|Typewriter|^(?:CM|SF)TT|NimbusMon|Cousine"
)
_CODE = re.compile(r"</\w|\{%|=>|\);|\w ?= ?[\"'`$\[{]|\b(?:const|def|echo|function|var) ")


def placeholders(spans: Sequence[Span], shown: Collection[Span]) -> Iterator[PageProblem]:
    """`spans` are all of a page, and `shown` those of them that are drawn."""
    if not _HINT.search("".join([span.text for span in spans])):
        return
    unsuspected = (set(spans) - set(shown)) | _listed_code(spans)
    for cell in chain.from_iterable(spans_by_cell(spans)):
        text, starts = _text_of(cell)
        for start, end in sorted(
            [*(found.span() for found in _UNFILLED.finditer(text)), *_unmatched_values(text)]
        ):
            own = cell[bisect_right(starts, start) - 1 : bisect_left(starts, end)]
            if unsuspected.isdisjoint(own):
                box = Box.union(span.box for span in own).rounded(1)
                yield PageProblem("placeholder", quoted(text[start:end].replace("\n", " ")), box)


def _text_of(cell: Sequence[Span]) -> tuple[str, list[int]]:
    """With its line breaks, and where each span starts in it."""
    parts, starts, length = [], [], 0
    for span in cell:
        joint = {Joint.SPACE: " ", Joint.LINE: "\n"}.get(span.joint, "")
        starts.append(length + len(joint))
        parts.append(joint + span.text)
        length += len(parts[-1])
    return "".join(parts), starts


def _unmatched_values(text: str) -> Iterator[tuple[int, int]]:
    """Where `undefined` or `NaN` is all that a line says, or all that follows its label."""
    lines, end = text.split("\n"), -1
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        end += len(line) + 1
        label, _, value = line.rpartition(": ")
        found = list(_NO_VALUE.finditer(value))
        if not found or _WORD_OR_FORMULA.search(_BESIDE_A_VALUE.sub("", value)):
            continue
        ends_a_sentence = not label and (
            line.endswith(".") or len(before.split()) > MAX_WORDS_OF_A_SHORT_LINE
        )
        starts_a_sentence = after[:1].islower() and not line.endswith(",") and not _NO_VALUE.match(after)
        if not ends_a_sentence and not starts_a_sentence:
            yield end - len(value) + found[0].start(), end - len(value) + found[-1].end()


def _listed_code(spans: Sequence[Span]) -> set[Span]:
    fonts = set(filter(_TYPEWRITER_FONT.search, {span.style.font for span in spans}))
    typed = [span for span in spans if span.style.font in fonts]
    is_set_off = len(typed) <= MAX_LISTING_SHARE * len(spans)
    return set(typed) if is_set_off or _CODE.search(" ".join(span.text for span in typed)) else set()
