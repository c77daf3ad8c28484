"""The page numbers in headers and footers, and the page counts beside them."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.rules.text.counters.runs import Count
from pytest_pdfcmp._document.numbering import Notation, roman_value
from pytest_pdfcmp._document.roles import MARGIN_SHARE
from pytest_pdfcmp._document.structure import DocumentPage, Role, Word

_INTEGER = re.compile(r"(?<![\d.,])[1-9]\d{0,4}(?![.,]?\d)", re.ASCII)
_NUMBER = re.compile(rf"{_INTEGER.pattern}|(?P<roman>^(?:[ivx]+|[IVX]+)$)", re.ASCII)
# In characters: the most between a page's number and the count, as in " of " or " von ".
MAX_GAP_TO_COUNT = 6
_PAGE_WORD = re.compile(r"\b(?:page|p\.|seite|p[aá]gina|side|sida|strona)\s*$", re.IGNORECASE)


@dataclass(eq=False)
class _Number:
    word: Word
    start: int
    """Its offset within its word."""
    value: int
    page: int
    context: Hashable
    """Equal for the same number of the template on any page."""
    is_named: bool
    """Whether it stands alone, or after a word for "page"."""
    is_roman: bool = False
    follows_another: bool = False
    count: "_Number | None" = None
    """The number that closely follows it."""

    def written(self, value: int) -> str:
        """A value in its own notation."""
        return Notation("", "", "roman" if self.is_roman else "digits", self.word.key.isupper()).written(
            [value]
        )

    @property
    def slot(self) -> tuple[Word, int]:
        return self.word, len(_INTEGER.findall(self.word.key[: self.start]))


class PageNumbers:
    def __init__(self, match: Match, whole: WholeText) -> None:
        self._match, self._whole = match, whole
        self._unpaired = {pair.new for pair in match.page_pairs if pair.new and not pair.old}
        self.is_repaginated = any(pair.old != pair.new for pair in match.page_pairs)

    def counts(self) -> Iterator[Count]:
        edited = self._match.words.edited
        if not self.is_repaginated and not any(_is_in_margin(w) and _NUMBER.search(w.key) for w in edited):
            return
        by_word = defaultdict(list)
        for number, old, right in self._judged:
            by_word[number.word].append((number, old, right))
        for word, found in by_word.items():
            olds = [old for _, old, _ in found if old]
            is_paired = len(olds) == len(found)
            expected = olds[0].word.key if is_paired else word.key
            for number, old, right in sorted(found, key=lambda entry: -entry[0].start):
                model = old if old and is_paired else number
                end = model.start + len(model.written(model.value))
                expected = f"{expected[: model.start]}{model.written(right)}{expected[end:]}"
            error = tuple(number.value - right for number, _, right in found)
            yield Count("page number", word, olds[0].word if is_paired else None, expected, error)

    @cached_property
    def old_labels(self) -> dict[int, int]:
        """The number that each page bears in digits."""
        numbers = chain.from_iterable(chain.from_iterable(self._old_runs))
        return {number.page: number.value for number in numbers if not number.is_roman}

    @cached_property
    def new_labels(self) -> dict[int, int]:
        """The number that each page should bear in digits."""
        return {number.page: right for number, _, right in reversed(self._judged) if not number.is_roman}

    @cached_property
    def _old_runs(self) -> list[list[list[_Number]]]:
        """The runs of each old page counter. A batch of letters has one run for each letter."""
        by_context = defaultdict(list)
        for number in _numbers(self._whole.old):
            by_context[number.context].append(number)
        found = []
        for numbers in by_context.values():
            runs = [list(run) for _, run in groupby(numbers, lambda number: number.page - number.value)]
            # The first page of a letter often has no number.
            starts_right = all(
                run[0].value == run[0].page or run[0].value <= min(2, run[0].page) for run in runs
            )
            if starts_right and (len(runs) < len(numbers) or all(map(self._is_evident, numbers))):
                found.append(runs)
        # In "2 of 2" on a last page alone, the count looks like a page number too.
        counts = {number.count for number in chain.from_iterable(chain.from_iterable(found))}
        return [runs for runs in found if runs[0][0] not in counts]

    def _is_evident(self, number: _Number) -> bool:
        """Whether a number that no other page continues is a page number, and not, say, a house number."""
        if number.is_named or (number.count and number.count.value in (number.value, max(self._whole.old))):
            return True
        partner = self._whole.partner(number.word)
        page = self._whole.new_number(partner.page) if partner else None
        has_followed = (
            partner and partner.key != number.word.key and str(page) in _INTEGER.findall(partner.key)
        )
        return bool(has_followed) and number.value == number.page

    @cached_property
    def _judged(self) -> list[tuple[_Number, _Number | None, int]]:
        """Each new number, with its old one and with what it should be."""
        judged: list[tuple[_Number, _Number | None, int]] = []
        news = _numbers(self._whole.new) if self._old_runs else []
        for runs in self._old_runs:
            olds = {number.slot: number for number in chain.from_iterable(runs)}
            partners = {}
            for number in news:
                word = self._whole.partner(number.word)
                old = olds.get((word, number.slot[1])) if word else None
                if old and old.follows_another == number.follows_another:
                    partners[number] = old
            contexts = {number.context for number in partners}
            numbers = [number for number in news if number.context in contexts]
            for old_run, run in self._new_runs(runs, numbers, partners):
                judged += self._judge(old_run, run, partners, is_first=old_run is runs[0])
        return judged

    def _new_runs(
        self, runs: Sequence[list[_Number]], numbers: Sequence[_Number], partners: Mapping[_Number, _Number]
    ) -> list[tuple[list[_Number], list[_Number]]]:
        """Splits the new numbers into runs. Returns each old run with the new one that is held against it."""
        if not runs[1:]:
            return [(runs[0], list(numbers))] if numbers else []
        run_of: dict[_Number, list[_Number]] = {}
        for run in runs:
            run_of |= dict.fromkeys(run, run)
        found: list[tuple[list[_Number], list[_Number]]] = []
        is_anchored = False
        for number in numbers:
            if number in partners and number.page not in self._unpaired:
                old_run = run_of[partners[number]]
                was_begun = bool(found) and not is_anchored and number.value > old_run[0].value
                if was_begun:
                    found[-1] = old_run, found[-1][1]
                elif not found or not is_anchored or found[-1][0] is not old_run:
                    found.append((old_run, []))
                is_anchored = True
            elif not found or number.value == runs[-1][0].value:
                found.append((runs[-1], []))
                is_anchored = False
            found[-1][1].append(number)
        first = found[0][1] if found else None
        return [(list(old) if old is runs[0] and run is not first else old, run) for old, run in found]

    def _judge(
        self,
        old_run: Sequence[_Number],
        run: Sequence[_Number],
        partners: Mapping[_Number, _Number],
        *,
        is_first: bool,
    ) -> Iterator[tuple[_Number, _Number | None, int]]:
        """A new page that bears no number, such as a cover, may be counted or not."""
        offset = old_run[0].page - old_run[0].value
        if is_first:
            start, front = 1, {self._match.new_numbers.get(page) for page in range(1, offset + 1)}
        else:
            start, front = run[0].page - old_run[0].value + 1, set()
        numbered = {number.page for number in run}
        pages = range(min(start, run[0].page), max(self._whole.new) + 1)
        ways = []
        for skipped in (front - numbered, (front | self._unpaired) - numbered):
            counted = [page for page in pages if page not in skipped]
            ways.append({page: label for label, page in enumerate(counted, 1)})
        labels = max(ways, key=lambda way: sum(way[number.page] == number.value for number in run))

        totals = []
        old_totals = {number.count.value if number.count else 0 for number in old_run}
        if old_totals == {old_run[-1].value}:
            totals.append(labels[run[-1].page])
        if old_totals == {max(self._whole.old) - offset}:
            totals.append(max(labels.values()))
        if old_totals == {max(self._whole.old)} and offset and is_first:
            totals.append(max(self._whole.new))
        own = [number.count.value for number in run if number.count]
        for number in run:
            yield number, partners.get(number), labels[number.page]
        for number in run if totals else ():
            if number.count:
                old = partners[number].count if number in partners else None
                is_partner = old and old.word is self._whole.partner(number.count.word)
                yield number.count, old if is_partner else None, max(totals, key=own.count)


def _is_in_margin(word: Word) -> bool:
    height = word.page.box.height
    is_far_out = not MARGIN_SHARE * height < word.row.box.top < (1 - MARGIN_SHARE) * height
    return word.row.role in (Role.HEADER, Role.FOOTER) or (is_far_out and word.row.role == Role.BODY)


def _numbers(pages: Mapping[int, DocumentPage]) -> list[_Number]:
    numbers: list[_Number] = []
    for page_number, page in pages.items():
        for row in page.rows:
            if not _is_in_margin(row.blocks[0].words[0]) or (row.table and row.table.rows[1:]):
                continue
            for block in row.blocks:
                numbers += _numbers_in(block.words, page_number)
    return numbers


def _numbers_in(words: Sequence[Word], page: int) -> list[_Number]:
    text = " ".join(word.key for word in words)
    row = words[0].row
    is_low = row.box.top > row.page.box.height / 2
    numbers: list[_Number] = []
    at = end = 0
    for word in words:
        for found in _NUMBER.finditer(word.key):
            before, after = text[: at + found.start()], text[at + found.end() :]
            near = tuple(
                re.sub(r"\d+", "0", " ".join(part)) for part in (before.split()[-2:], after.split()[:1])
            )
            is_alone = not re.search(r"\w", before + after) and row.role != Role.BODY
            is_named = is_alone or bool(_PAGE_WORD.search(before))
            is_roman = bool(found["roman"])
            value = roman_value(found[0]) if is_roman else int(found[0])
            # Elsewhere, "i" and "x" are words.
            if is_roman and not (value and is_named):
                continue
            number = _Number(word, found.start(), value, page, (near, is_low, is_roman), is_named, is_roman)
            if numbers and len(before) - end <= MAX_GAP_TO_COUNT:
                numbers[-1].count, number.follows_another = number, True
            numbers.append(number)
            end = at + found.end()
        at += len(word.key) + 1
    return numbers
