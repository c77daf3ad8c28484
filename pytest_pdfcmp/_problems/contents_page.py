"""Finds the entries of a table of contents that give another page than their links lead to."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from pytest_pdfcmp._model.changes import Problem
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.escaping import shortened
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page import PLACEHOLDER, Clues, Page, PageProblem, Span
from pytest_pdfcmp._model.page_parts import Item
from pytest_pdfcmp._problems.margins import MIN_PHRASE_GAP, Line, text_of
from pytest_pdfcmp._problems.page_numbers import ROMAN

# Without leaders, linked rows may be items and their quantities. They are contents if this many are right,
MIN_RIGHT_ENTRIES = 2
# or if this many rise with their pages, and none is further than this many pages from its own.
MIN_RISING_ENTRIES, MAX_DRIFT = 3, 2
# In pages: how near another page must count in step, for a number in a margin to be the page's.
MAX_NUMBERING_GAP = 2
# In characters.
MAX_TITLE_LENGTH = 60

_LEADER_CHARACTERS = ".·…_ "
_LEADER = re.compile(r"(?:[.·_] ?){3}|…\s?…")
_NUMBER = re.compile(rf"(?:.*[.·…_]{{2}})?([0-9]{{1,4}}|{ROMAN})")


class Entry(NamedTuple):
    title: str
    number: str
    has_leader: bool
    target: int
    """The place in the file of the page that its link leads to."""
    matches_label: bool | None
    """None if that page has no label."""
    box: Box


def contents_entries(page: Page, lines: Sequence[Line], label_of: Callable[[int], str]) -> Iterator[Entry]:
    """The linked titles that a number follows, after a leader or at the far end of their line."""
    links = [item for item in page.items if item.check == Kind.LINKS and item.target]
    for line in lines if links else ():
        middle = line.baseline - line.size / 3
        on_line = [link for link in links if link.box and link.box.top <= middle <= link.box.bottom]
        start = 0
        for at, span in enumerate(line.spans if on_line else ()):
            found = _NUMBER.fullmatch(span.text)
            if not found or _is_followed(line, at):
                continue
            spans = line.spans[start : at + 1]
            before = text_of(spans).removesuffix(found[1])
            title = before.rstrip(_LEADER_CHARACTERS)
            has_leader = bool(_LEADER.search(before, len(title)))
            ends_line = at > 0 and span is line.spans[-1] and not _is_followed(line, at - 1)
            if not (has_leader or ends_line) or not any(map(str.isalpha, title)):
                continue
            start = at + 1
            if target := _target(on_line, [span]) or _target(on_line, spans):
                number, label = found[1].lstrip("0") or "0", label_of(target).lower()
                matches_label = number in re.findall(r"[1-9]\d*|[a-z]+", label) if label else None
                title = shortened(title, MAX_TITLE_LENGTH)
                yield Entry(title, number, has_leader, target, matches_label, span.box.rounded(0))


def _is_followed(line: Line, at: int) -> bool:
    """Whether the next word of the line is close behind."""
    span, following = line.spans[at], line.spans[at + 1 : at + 2]
    return bool(following) and following[0].x - span.x - span.width < MIN_PHRASE_GAP * line.size


def _target(links: Sequence[Item], spans: Sequence[Span]) -> int | None:
    """The one page that the links on these words lead to."""
    box = Box.union(span.box for span in spans)
    pages = {link.target[0] for link in links if link.target and link.box and link.box.is_in_line_with(box)}
    return pages.pop() if len(pages) == 1 else None


def hides_margins(lines: Sequence[Line], regions: Sequence[Box]) -> bool:
    """Whether a mask may have taken the page's number."""
    return bool(regions) or any(PLACEHOLDER in line.text for line in lines)


class _Numbering:
    """The numbers that a reader would give the pages."""

    def __init__(self, clues: Mapping[int, Clues]) -> None:
        self._clues = clues
        self._printed = {page: numbers for page in sorted(clues) if (numbers := self._in_step(page))}
        self._numbered = list(self._printed)

    def _candidates(self, page: int) -> Sequence[str]:
        return list(self._clues.get(page, {}).get("numbers", ()))

    def _in_step(self, page: int) -> list[int]:
        steps = [step for step in range(-MAX_NUMBERING_GAP, MAX_NUMBERING_GAP + 1) if step]
        numbers = []
        for number in map(int, filter(str.isdecimal, self._candidates(page))):
            if any(str(number + step) in self._candidates(page + step) for step in steps):
                numbers.append(number)
        return numbers

    def is_right(self, entry: Entry) -> bool | None:
        """None where that cannot be told."""
        page, candidates = entry.target, self._candidates(entry.target)
        if entry.number in candidates:
            return True
        if page in self._printed:
            return False
        if entry.matches_label or page not in self._clues or self._clues[page].get("masked"):
            return entry.matches_label or None
        if not entry.number.isdecimal():
            return False if any(map(str.isalpha, candidates)) else entry.matches_label
        # The page that opens a chapter often shows no number.
        at = bisect_left(self._numbered, page)
        for near in self._numbered[max(0, at - 1) : at + 1]:
            if int(entry.number) + near - page in self._printed[near]:
                return True
        return entry.matches_label is None and int(entry.number) == page


def wrong_contents_entries(clues: Mapping[int, Clues]) -> Iterator[Problem]:
    listings = {page: found["entries"] for page, found in clues.items() if found.get("entries")}
    numbering = _Numbering(clues if listings else {})
    for page, listing in listings.items():
        verdicts = [(entry, numbering.is_right(entry)) for entry in map(Entry._make, listing)]
        is_contents = _are_contents([(entry, right) for entry, right in verdicts if not entry.has_leader])
        for entry, is_right in verdicts:
            if is_right is False and (entry.has_leader or is_contents):
                yield PageProblem("contents-page", f'"{entry.title}"', Box(*entry.box)).on_page(page)


def _are_contents(verdicts: Sequence[tuple[Entry, bool | None]]) -> bool:
    right = sum(is_right is True for _, is_right in verdicts)
    if right >= MIN_RIGHT_ENTRIES and right > len(verdicts) / 2:
        return True
    pairs = sorted({(entry.target, int(entry.number)) for entry, _ in verdicts if entry.number.isdecimal()})
    rises = all(page < later and number < greater for (page, number), (later, greater) in pairwise(pairs))
    is_near = all(abs(page - number) <= MAX_DRIFT for page, number in pairs)
    return len(pairs) >= MIN_RISING_ENTRIES and rises and is_near
