"""Echo: a value that repeated another, in a sentence or in a QR code, still agrees with it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from pytest_pdfcmp._compare.match.values import ValuePair
from pytest_pdfcmp._compare.measure.sites import Site, column_site_of, site_of
from pytest_pdfcmp._compare.rules.sums import Prediction, Sums
from pytest_pdfcmp._document.values import Value
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject, item_subject
from pytest_pdfcmp._model.claims import Claim, Expectation, Place, Rule
from pytest_pdfcmp._model.content import Item
from pytest_pdfcmp._model.geometry import region_of

# An amount that is no total and stands at more places than this is a usual one, such as a price.
MAX_REPEATS = 3
_CARRIERS = (Subject.CODE, Subject.LINK, Subject.FIELD, Subject.ATTACHMENT)
_PLAIN_AMOUNT = re.compile(r"(?<![\d.])\d+[.,]\d+(?![\d.]?\d)")


class Source(NamedTuple):
    """The one of several equal amounts that the others repeat."""

    pair: ValuePair
    site: Site
    agreeing: Sequence[Decimal]
    """What a repetition may be now: what it should be, and what it is. Both are without their sign."""
    is_certain: bool
    """Whether a repetition that disagrees was one, and not equal by chance."""


class Echoes:
    def __init__(
        self, pairs: Sequence[ValuePair], sums: Sums, predictions: Mapping[Value, Prediction]
    ) -> None:
        """`predictions` are those of the formulas, by the new values."""
        self._sums = sums
        self.dissent: dict[Value, list[Place]] = defaultdict(list)
        """For a source that is off its formula, the repetitions that keep to the formula."""
        equal = defaultdict(list)
        for pair in pairs:
            if not pair.old.is_date and pair.old.unit != "%" and (pair.old.decimals or pair.old.is_telling):
                equal[abs(pair.old.number)].append(pair)
        self._sources: dict[Decimal, dict[int, Source]] = {}
        """By their old pages, since each letter of a batch has its own total."""
        for number, alike in equal.items():
            if number and any(pair.has_changed or pair.new in predictions for pair in alike):
                self._sources[number] = {
                    source.pair.old.row.page.number: source
                    for source in self._sources_among(alike, predictions)
                }

    def _sources_among(
        self, pairs: Sequence[ValuePair], predictions: Mapping[Value, Prediction]
    ) -> Iterator[Source]:
        sheet = self._sums.old
        cells = [pair for pair in pairs if pair.old in sheet.column_of]
        totals = [pair for pair in cells if pair.old in sheet.formulas and sheet.is_summary(pair.old)]
        for pair in totals or ([cell for cell in cells if cell.has_changed] or cells or pairs)[:1]:
            agreeing = [abs(pair.new.number)]
            if (prediction := predictions.get(pair.new)) and not prediction.holds:
                agreeing.insert(0, abs(round(prediction.expected, pair.new.decimals)))
            site = site_of(pair.new.words)
            if pair.old in sheet.formulas and not totals and (column := column_site_of(pair.new.block)):
                # Its row is a test's own, as that of the last balance is.
                site = site._replace(digest=column.digest)
            is_certain = bool(totals) or (bool(cells) and pair.old.is_telling and len(pairs) <= MAX_REPEATS)
            yield Source(pair, site, agreeing, is_certain)

    def _source_near(self, number: Decimal, page: int | None) -> Source | None:
        sources = self._sources.get(number, {})
        if page in sources:
            return sources[page]
        return sources[min(sources, key=lambda own: (abs(own - (page or own)), -own))] if sources else None

    def source_of(self, pair: ValuePair) -> Source | None:
        """An item of a table repeats nothing: two rows may well have the same price."""
        source, sheet = self._source_near(abs(pair.old.number), pair.old.row.page.number), self._sums.old
        if not source or source.pair == pair or pair.old.unit == "%" or pair.old in sheet.formulas:
            return None
        is_item = (
            pair.old in sheet.column_of and sheet.run_of[pair.old][1:] and not sheet.is_summary(pair.old)
        )
        if (
            is_item
            or pair.old.decimals != source.pair.old.decimals
            or self._sums.depends_on(source.pair.old, pair.old)
        ):
            return None
        return source

    def predict(self, pair: ValuePair) -> Prediction | None:
        source = self.source_of(pair)
        if not source:
            return None
        sign = -1 if (pair.old.number < 0) != (source.pair.old.number < 0) else 1
        sign *= -1 if source.pair.new.number < 0 else 1
        holds = sign * pair.new.number in source.agreeing
        if holds and abs(pair.new.number) != source.agreeing[-1]:
            self.dissent[source.pair.new].append(site_of(pair.new.words).place)
        sources = [source.pair.new]
        return (
            Prediction("echo", sign * source.agreeing[0], holds, sources)
            if holds or source.is_certain
            else None
        )

    def in_data(self, change: Change) -> Change:
        """A change to a barcode, link, field or attachment, with what the printed amounts predict of it."""
        if change.subject not in _CARRIERS or change.property != Property.CONTENT:
            return change
        repeated = self._repeated_in(change.old, change.old_page)
        if not repeated:
            return change
        place = _place_of(change.subject, change.name)
        olds, news = (_PLAIN_AMOUNT.findall(value) for value in (change.old, change.new))
        if _PLAIN_AMOUNT.split(change.old) != _PLAIN_AMOUNT.split(change.new):
            return change
        edits = [(old, new) for old, new in zip(olds, news, strict=True) if old != new]
        wrong = [
            old for old, new in edits if old not in repeated or new not in _spellings(old, repeated[old])
        ]
        if not wrong:
            for old, new in edits:
                if new != _spellings(old, repeated[old])[-1]:
                    self.dissent[repeated[old].pair.new].append(place)
            sites = sorted({repeated[old].site.digest for old, _ in edits})
            return replace(change, claims=(_claim(change.subject, place, sites),))
        if source := repeated.get(wrong[0]):
            broken = _claim(change.subject, place, [source.site.digest])
            return replace(change, breaks=broken, expected=_expectation(wrong[0], source))
        return change

    def stale_data(self, items: Sequence[tuple[Item, int | None]]) -> Iterator[Change]:
        """Of the new items with their pages, those that hold an amount's old value and not its new."""
        for item, page in items:
            subject = item_subject(item.check)
            amounts = set(_PLAIN_AMOUNT.findall(item.value)) if subject in _CARRIERS else set()
            for old, source in self._repeated_in(item.value, page).items() if amounts else ():
                spellings = _spellings(old, source)
                place = _place_of(subject, item.name)
                if source.is_certain and amounts.isdisjoint(spellings):
                    broken = _claim(subject, place, [source.site.digest])
                    stale = Change(Kind.TEXT, subject, Property.STALE, item.name, old=old, new=old)
                    stale = replace(stale, claims=(broken._replace(what="stale"),), breaks=broken)
                    regions = (region_of(item.box),) if item.box else ()
                    yield replace(stale, regions=regions, expected=_expectation(old, source)).on_pages(
                        None, page
                    )
                elif spellings[-1] not in amounts:
                    self.dissent[source.pair.new].append(place)

    def _repeated_in(self, text: str, page: int | None) -> dict[str, Source]:
        found = {
            plain: self._source_near(Decimal(plain.replace(",", ".")), page)
            for plain in _PLAIN_AMOUNT.findall(text)
        }
        return {plain: source for plain, source in found.items() if source}


def _place_of(subject: Subject, name: str) -> Place:
    return Place("item", name if subject == Subject.CODE else f'{subject} "{name}"')


def _spellings(old: str, source: Source) -> list[str]:
    """What it may be now, written as it was."""
    mark = "," if "," in old else "."
    return [f"{number:.{len(old.partition(mark)[2])}f}".replace(".", mark) for number in source.agreeing]


def _expectation(old: str, source: Source) -> Expectation:
    return Expectation(_spellings(old, source)[0], formula="echo", source=source.site.place)


def _claim(subject: Subject, place: Place, sites: Sequence[str]) -> Claim:
    name = re.sub(r"\d+", "0", place.words)
    return Claim(Rule.ECHO, "echo", place=place, digest=repr((subject, name, list(sites))))
