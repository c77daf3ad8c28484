"""The numbers of rows, list items, clauses, sections, figures and tables."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.rules.text.counters.runs import Count, Member, body_rows, recounted, runs_from_one
from pytest_pdfcmp._document.headings import Headings
from pytest_pdfcmp._document.numbering import Notation, marker_of, read_marker
from pytest_pdfcmp._document.structure import LEADER, DocumentPage, Row, Word

# Two bare numbers, such as quantities, often read 1, 2 by chance.
MIN_BARE_RUN = 3
_COUNTING_COLUMN = re.compile(r"(#|n[or°º]|№|pos|position|item|line)\.?", re.IGNORECASE)
_MEASURING_COLUMN = re.compile(
    r"(qty|qté|quantit\w+|cantidad|menge|anzahl|aantal|count|units|pcs|pieces|stück|stk|hours|stunden|heures"
    r"|days?|tage?|jours?|días?|date|datum|week|woche|month|monat|year|jahr)\.?",
    re.IGNORECASE,
)
_LETTER = re.compile(r"[^\W\d]")


@dataclass(eq=False)
class _Marker:
    word: Word
    notation: Notation
    numbers: tuple[int, ...]
    label: str
    position: int
    """The index of its row in the body of the whole document."""
    run: int | None = None
    """The run that it is in, if it is an old marker and has the right number."""
    parent: "_Marker | None" = None
    """For 4.1, the marker of section 4."""

    @property
    def series(self) -> Hashable:
        """Equal for those that may count together."""
        font = "" if self.word.row.blocks[1:] else self.word.spans[0].style.font
        return self.label, self.notation, len(self.numbers), round(self.word.size), font

    @property
    def rest_of_cell(self) -> tuple[str, ...]:
        return tuple(word.key for word in self.word.block.words if word.index > self.word.index)


def list_counts(match: Match, whole: WholeText) -> Iterator[Count]:
    words = match.words
    if not any(marker_of(word.row) is word for word in _cell_starts(words.edited | words.out_of_order)):
        return
    olds = _markers(whole.old)
    headings = Headings(body_rows(whole.old))
    _find_runs(olds, headings)
    by_word = {marker.word: marker for marker in olds}
    news = _markers(whole.new)
    partners: dict[_Marker, _Marker] = {}
    for new in news:
        if (old := whole.partner(new.word)) and old in by_word:
            partners[new] = by_word[old]
    expected: dict[_Marker, tuple[int, ...]] = {}
    by_series = _by_old_series(news, partners)
    for markers in sorted(by_series.values(), key=lambda markers: len(markers[0].numbers)):
        models = [partners[marker] for marker in markers if marker in partners]
        if len(models[0].numbers) == 1:
            # Lists come and go, but figures and sections that counted through the document go on doing so.
            is_single = len({model.run for model in models}) == 1
            runs_on = is_single and bool(models[0].label or headings.is_heading(models[0].word.row))
            expected |= _counted_from_one(markers, partners, words.out_of_order, runs_on=runs_on)
        else:
            parent = next(filter(None, (model.parent for model in models)), None)
            parents = by_series.get(parent.series, []) if parent else []
            expected |= _counted_under([one for one in parents if one in expected], markers, expected)
        what = _noun(models[0], headings)
        for marker in markers:
            if marker in expected:
                yield _count(
                    what, marker, partners.get(marker), expected[marker], has_parent=bool(models[0].parent)
                )


def _cell_starts(words: set[Word]) -> Iterator[Word]:
    return (word for word in words if word.index - word.row.blocks[0].words[0].index < 2)


def _markers(pages: Mapping[int, DocumentPage]) -> list[_Marker]:
    markers = []
    last_letter = 0
    for position, row in enumerate(body_rows(pages)):
        word = marker_of(row)
        if not word or _MEASURING_COLUMN.fullmatch(_column_of(row)):
            continue
        label = "" if word is row.words[0] else row.words[0].key
        has_words = any(_LETTER.search(other.key) for other in row.words if other.index > word.index)
        is_caption = not row.blocks[1:] or bool(word.block.words[2:])
        if (is_caption if label else has_words) and (read := read_marker(word.key, last_letter)):
            markers.append(_Marker(word, *read, label, position))
            last_letter = read[1][0] if read[0].alphabet == "letters" else last_letter
    return markers


def _column_of(row: Row) -> str:
    return row.table.heading_of(row.blocks[0]).text if row.table and row.table.rows else ""


def _find_runs(markers: Sequence[_Marker], headings: Headings) -> None:
    groups = defaultdict(list)
    latest: dict[tuple[int, ...], _Marker] = {}
    for marker in markers:
        groups[marker.series, marker.numbers[:-1]].append(marker)
        marker.parent = latest.get(marker.numbers[:-1])
        latest[marker.numbers] = marker
    for group in sorted(groups.values(), key=lambda group: len(group[0].numbers)):
        runs = []
        for places in runs_from_one([marker.numbers[-1] for marker in group]):
            runs.append([group[at] for at in places])
        # Quantities and days count in places. A column that numbers its rows does so throughout.
        in_runs = set(chain.from_iterable(run for run in runs if run[1:] or len(runs) == 1))
        uneven = {marker.word.row.table for marker in group if marker not in in_runs} - {None}
        for run in runs:
            is_bare = not (run[0].label or run[0].notation.closing)
            if is_bare and any(marker.word.row.table in uneven for marker in run):
                continue
            if _is_real_count(run, headings):
                for marker in run:
                    marker.run = run[0].position
    for marker in markers:
        if marker.parent and marker.parent.run is None:
            marker.parent = None


def _is_real_count(run: Sequence[_Marker], headings: Headings) -> bool:
    first = run[0]
    # Such as "1 Mar", "2 Mar" or "1 kg", "2 kg".
    if run[1:] and first.rest_of_cell and len({marker.rest_of_cell for marker in run}) == 1:
        return False
    if (first.parent and first.parent.run is not None) or (first.label and first.notation.closing):
        return True
    is_marked = first.label or first.notation.closing or headings.is_heading(first.word.row)
    return len(run) >= (
        2 if is_marked or _COUNTING_COLUMN.fullmatch(_column_of(first.word.row)) else MIN_BARE_RUN
    )


def _by_old_series(
    news: Sequence[_Marker], partners: Mapping[_Marker, _Marker]
) -> dict[Hashable, list[_Marker]]:
    """The new markers whose partners counted right, and the added ones that look like them, by old series."""
    counted = {new: old for new, old in partners.items() if old.run is not None}
    old_series = {new.series: old.series for new, old in counted.items()}
    found = defaultdict(list)
    for marker in news:
        if marker in counted and len(marker.numbers) == len(counted[marker].numbers):
            found[counted[marker].series].append(marker)
        elif marker not in partners and marker.series in old_series:
            found[old_series[marker.series]].append(marker)
    return {series: markers for series, markers in found.items() if not counted.keys().isdisjoint(markers)}


def _counted_from_one(
    markers: Sequence[_Marker], partners: Mapping[_Marker, _Marker], out_of_order: set[Word], *, runs_on: bool
) -> dict[_Marker, tuple[int, ...]]:
    members = []
    for at, marker in enumerate(markers):
        run = partners[marker].run if marker in partners else None
        adjoins = at > 0 and markers[at - 1].position + 1 == marker.position
        adjoins |= runs_on and marker.numbers == (1,)
        members.append(Member(marker.numbers[0], run, marker.word in out_of_order, adjoins))
    return {markers[place]: (number,) for place, number in recounted(members)}


def _counted_under(
    parents: Sequence[_Marker], markers: Sequence[_Marker], expected: Mapping[_Marker, tuple[int, ...]]
) -> dict[_Marker, tuple[int, ...]]:
    """The right numbers of nested markers, such as 4.1. Without parents, each keeps its own prefix."""
    found = {}
    prefix: tuple[int, ...] = ()
    count = 0
    for marker in sorted([*parents, *markers], key=lambda marker: marker.position):
        if marker in expected:
            prefix, count = expected[marker], 0
            continue
        if not (parents and prefix) and marker.numbers[:-1] != prefix:
            prefix, count = marker.numbers[:-1], 0
        count += 1
        found[marker] = (*prefix, count)
    return found


def _count(
    what: str, marker: _Marker, old: _Marker | None, numbers: tuple[int, ...], *, has_parent: bool
) -> Count:
    model = old or marker
    error = tuple(own - right for own, right in zip(marker.numbers, numbers, strict=False))
    if not has_parent:
        # Nothing predicts the rest of the number, so a change to it is an edit.
        numbers = (*model.numbers[:-1], numbers[-1])
    digits = model.word.key.removeprefix(model.notation.opening).removesuffix(model.notation.closing)
    is_padded = digits.isdigit() and (digits[0] == "0" or marker.word.key.lstrip("([§#")[0] == "0")
    width = len(digits) if is_padded else 1
    return Count(what, marker.word, old.word if old else None, model.notation.written(numbers, width), error)


def _noun(marker: _Marker, headings: Headings) -> str:
    row = marker.word.row
    if marker.label:
        return f'"{marker.label}" number'
    if headings.is_heading(row) or LEADER in row.keys:
        return "section number"
    is_cell = row.blocks[1:] and not marker.notation.closing and len(marker.numbers) == 1
    return "row number" if is_cell else "item number"
