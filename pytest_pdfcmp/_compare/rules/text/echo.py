"""Echo: a value that repeated another, such as a total in a sentence, still agrees with it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from pytest_pdfcmp._compare.match.values import ValuePair
from pytest_pdfcmp._compare.measure.sites import Site, column_site_of, site_of
from pytest_pdfcmp._compare.rules.text.sums import Prediction, Sums
from pytest_pdfcmp._document.values import Value
from pytest_pdfcmp._model.claims import Place

# An amount that is no total and stands at more places than this is a usual one, such as a price.
MAX_REPEATS = 3


class Source(NamedTuple):
    """The one of several equal amounts that the others repeat."""

    pair: ValuePair
    site: Site
    agreeing: Sequence[Decimal]
    """The values that a repetition may have now: the source's right one, and its actual one. Unsigned."""
    is_certain: bool
    """Whether a repetition that disagrees was one, and not equal by chance."""


class Echoes:
    def __init__(
        self, pairs: Sequence[ValuePair], sums: Sums, predictions: Mapping[Value, Prediction]
    ) -> None:
        """`predictions` are those of the formulas, by the new values."""
        self._sums = sums
        self.disagreements: dict[Value, list[Place]] = defaultdict(list)
        """For a source that is off its formula, the repetitions that keep to the formula."""
        equal = defaultdict(list)
        for pair in pairs:
            if not pair.old.is_date and pair.old.unit != "%" and (pair.old.decimals or pair.old.is_telling):
                equal[abs(pair.old.number)].append(pair)
        self._sources: dict[Decimal, dict[int, Source]] = {}
        """By amount and then by old page, since each letter of a batch has its own total."""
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
        changed_cells = [cell for cell in cells if cell.has_changed]
        for pair in totals or (changed_cells or cells or pairs)[:1]:
            agreeing = [abs(pair.new.number)]
            if (prediction := predictions.get(pair.new)) and not prediction.holds:
                agreeing.insert(0, Decimal(f"{abs(prediction.expected):.{pair.new.decimals}f}"))
            site = site_of(pair.new.words)
            if pair.old in sheet.formulas and not totals and (column := column_site_of(pair.new.block)):
                # Its row is a test's own, as that of the last balance is.
                site = site._replace(digest=column.digest)
            is_certain = bool(totals) or (bool(cells) and pair.old.is_telling and len(pairs) <= MAX_REPEATS)
            yield Source(pair, site, agreeing, is_certain)

    def source_near(self, number: Decimal, page: int | None) -> Source | None:
        sources = self._sources.get(number, {})
        if page in sources:
            return sources[page]
        return sources[min(sources, key=lambda own: (abs(own - (page or own)), -own))] if sources else None

    def source_of(self, pair: ValuePair) -> Source | None:
        """An item of a table repeats nothing: two rows may well have the same price."""
        source, sheet = self.source_near(abs(pair.old.number), pair.old.row.page.number), self._sums.old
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
            self.disagreements[source.pair.new].append(site_of(pair.new.words).place)
        sources = [source.pair.new]
        return (
            Prediction("echo", sign * source.agreeing[0], holds, sources)
            if holds or source.is_certain
            else None
        )
