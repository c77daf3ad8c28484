"""Holds every number and date against the rules of format, sum, echo and amount."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.sequences import Hunk
from pytest_pdfcmp._compare.match.values import ValueMatch, ValuePair
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.measure.diffs import describe_edit, regions_of
from pytest_pdfcmp._compare.measure.sites import Site, column_site_of, site_of, wider_site
from pytest_pdfcmp._compare.rules.text.amount import Step, column_steps, new_rate, new_rates, steps_of
from pytest_pdfcmp._compare.rules.text.echo import Echoes
from pytest_pdfcmp._compare.rules.text.format import Format, formats_of, is_same_value
from pytest_pdfcmp._compare.rules.text.sums import Prediction, Sums
from pytest_pdfcmp._document.sheet import MAX_BASES
from pytest_pdfcmp._document.structure import Role, Row, Word
from pytest_pdfcmp._document.values import Value
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.claims import Claim, Expectation, KeptValue, Rule

_ROW_FORMULAS = ("product", "row sum", "balance")


def has_edited_values(match: Match, counted: Collection[Word]) -> bool:
    """Whether any number was edited, or moved, which a running balance depends on too."""
    words = match.words.edited | match.words.out_of_order
    return any(word not in counted and re.search(r"\d", word.key) for word in words)


class ValueChanges:
    """`counted` are the words that the rule of counting accounts for."""

    def __init__(self, match: Match, whole: WholeText, counted: Collection[Word]) -> None:
        self._whole, self._edited = whole, match.words.edited
        self.values = ValueMatch(match, whole)
        self.sums = Sums(self.values)
        counted_words = set(counted)
        pairs = [pair for pair in self.values.pairs if counted_words.isdisjoint(pair.new.words)]
        self._rates: dict[Value, Step] = {}
        self._predictions = self._predict_by_formulas(pairs)
        self.echoes = Echoes(pairs, self.sums, self._predictions)
        for pair in pairs:
            if not pair.old.is_date and (prediction := self.echoes.predict(pair)):
                self._predictions[pair.new] = prediction
        self._amounts = [pair for pair in pairs if pair.new in self.sums.new.column_of]
        self._amount_numbers = {pair.new: at for at, pair in enumerate(self._amounts)}
        self._formats = formats_of(pairs)
        self._steps = self._steps_by_column(pairs)

        self.sources: set[Word] = set()
        """The words of the values that others depend on."""
        for found in self._predictions.values():
            for value in found.sources:
                self.sources.update(value.words)
        self.words: set[Word] = set()
        """The words that the changes account for."""
        self.changes: list[tuple[Change, Sequence[Word]]] = []
        """Each with its new words."""
        self.exceptions: dict[tuple[Claim, ...], Value] = {}
        """The new value of each exception, by its claims."""
        for pair in pairs:
            if change := self._explain(pair):
                self.changes.append((change, pair.new.words))
                if change.breaks:
                    self.exceptions[change.claims] = pair.new
                self.words.update(pair.old.words, pair.new.words)

    def kept(self) -> Iterator[KeptValue]:
        """The unchanged values, the first at each site."""
        sites = set()
        for old, new in self.values.pairs:
            is_kept = new.meaning and not ValuePair(old, new).has_changed
            if is_kept and new.row.role == Role.BODY and (site := site_of(new.words)).digest not in sites:
                sites.add(site.digest)
                yield KeptValue(site.digest, site.place, new.text)

    def _predict_by_formulas(self, pairs: Sequence[ValuePair]) -> dict[Value, Prediction]:
        found = {}
        for pair in pairs:
            prediction = self.sums.predict(pair)
            if not prediction:
                continue
            formula = self.sums.old.formulas[pair.old]
            if (
                not prediction.holds
                and pair.has_changed
                and (step := new_rate(pair, formula, prediction.expected))
            ):
                self._rates[pair.new] = step
            elif prediction.holds or self.sums.old.is_certain(pair.old):
                found[pair.new] = prediction
        return found

    def _steps_by_column(self, pairs: Sequence[ValuePair]) -> dict[Value, tuple[Site, list[Step], int]]:
        """For each item of a column with a rule: the column, the rule's steps and its count of items."""
        columns = defaultdict(list)
        twins: dict[Site, dict[Row, int]] = defaultdict(dict)
        for pair in pairs:
            is_summary = pair.new in self.sums.new.column_of and self.sums.new.is_summary(pair.new)
            site = column_site_of(pair.new.block)
            if site and not is_summary and not self._is_wording(pair) and pair.new not in self._predictions:
                table = pair.new.row.table
                assert table
                # Two tables may have the same heading.
                number = twins[site].setdefault(table.first_row, len(twins[site]))
                columns[site._replace(digest=site.digest + "'" * number), pair.new.is_date].append(pair)
        found: dict[Value, tuple[Site, list[Step], int]] = {}
        for (site, _), cells in columns.items():
            if steps := column_steps(cells):
                found |= {pair.new: (site, steps, len(cells)) for pair in cells}
        return found

    def _explain(self, pair: ValuePair) -> Change | None:
        """None where there is nothing to say, or where it is best told with the words beside it."""
        prediction = self._predictions.get(pair.new)
        if prediction and not prediction.holds:
            return self._off_its_formula(pair, prediction)
        if not pair.has_changed and pair.new in self._steps:
            return self._off_its_column(pair)
        if not pair.has_changed:
            return self._reformatted(pair)
        if prediction and self._is_written_as_predicted(pair):
            return self._change(pair, [self._following_claim(pair, prediction)])
        return None if self._is_wording(pair) else self._changed_by_itself(pair)

    def _is_wording(self, pair: ValuePair) -> bool:
        """One rate takes the place of another throughout a column, as a word does."""
        is_rate = pair.new.unit == "%" and bool(column_site_of(pair.new.block))
        return is_rate or pair.new in self.values.reworded

    def _is_written_as_predicted(self, pair: ValuePair) -> bool:
        return pair.old.unit == pair.new.unit and self._formats[pair.new][0].predicts(pair)

    def _following_claim(self, pair: ValuePair, prediction: Prediction) -> Claim:
        site = site_of(pair.new.words)
        if prediction.what == "echo" and (source := self.echoes.source_of(pair)):
            return site.claim(Rule.ECHO, "echo", "", "", source.site.digest)
        if not self.sums.old.is_summary(pair.old) and (
            prediction.what in _ROW_FORMULAS
            or pair.old.row is self.sums.old.formulas[pair.old].terms[0][1].row
        ):
            site = column_site_of(pair.new.block) or site
        # Whether a total adds the column above it or beside it is a matter of layout.
        return site.claim(Rule.SUM, "follows", "", "", str(prediction.variant))

    def _off_its_formula(self, pair: ValuePair, prediction: Prediction) -> Change:
        broken, site = self._following_claim(pair, prediction._replace(variant=0)), site_of(pair.new.words)
        if pair.has_changed:
            off = f"{pair.new.number - prediction.expected:+,.{pair.new.decimals}f}"
            claims = self._own_claims(pair, site, [Step("off", "", off), *steps_of(pair)])
        else:
            claims = [site.claim(broken.rule, "stale", "", "", str(self._is_written_as_predicted(pair)))]
        source = site_of(prediction.sources[0].words).place if prediction.what == "echo" else None
        change = self._change(pair, claims, broken)
        excess = _excess(pair.new, prediction.expected)
        expected = Expectation(pair.new.write(prediction.expected), excess, prediction.what, source)
        return replace(change, expected=expected)

    def _off_its_column(self, pair: ValuePair) -> Change:
        site, (column, steps, _) = site_of(pair.new.words), self._steps[pair.new]
        claims = self._own_claims(pair, site, list(steps_of(pair))) if pair.is_edited else []
        change = self._change(
            pair, claims or [site.claim(Rule.AMOUNT, "stale")], site.claim(Rule.AMOUNT, *steps[0])
        )
        return replace(change, expected=Expectation(source=column.place))

    def _changed_by_itself(self, pair: ValuePair) -> Change:
        site, steps = site_of(pair.new.words), list(steps_of(pair))
        rate = [self._rates[pair.new]] if pair.new in self._rates else []
        claims = self._own_claims(pair, site, [*rate, *steps, *self._steps_with_its_row(pair)])
        if not rate and pair.new not in self._steps and self._is_written_as_predicted(pair):
            for step, base in new_rates(pair, self._amounts_before(pair.new)):
                claims.insert(1, site.claim(Rule.AMOUNT, *step, site_of(base.words).digest))
        if pair.new in self._steps and self._is_written_as_predicted(pair):
            column, usual, count = self._steps[pair.new]
            shared = [column.claim(Rule.AMOUNT, *step) for step in usual if step in steps]
            if not shared:
                return self._off_its_column(pair)
            claims = [*shared, *claims] if count > 1 else [*claims, *shared]
        format_, scope = self._formats[pair.new]
        if format_.is_new and pair.old.form != pair.new.form and not scope:
            days = steps[0].new if steps else ""
            excess = days if pair.new.is_date else _excess(pair.new, pair.old.number)
            change = self._change(pair, claims, self._format_claims(pair)[-1])
            return replace(change, expected=Expectation(excess=excess))
        return self._change(pair, claims)

    def _amounts_before(self, value: Value) -> list[ValuePair]:
        at, pairs = self._amount_numbers.get(value, 0), self._amounts
        return pairs[max(0, at - MAX_BASES) : at]

    def _steps_with_its_row(self, pair: ValuePair) -> Iterator[Step]:
        """A step for each earlier amount of its row that changed by as much, as in month and year."""
        values = self.values.new.among(pair.new.row.words)
        for at, value in enumerate(values[: values.index(pair.new)]):
            old = self.values.partners.get(value)
            if (
                old
                and not value.is_date
                and not pair.new.is_date
                and value.number - old.number == pair.new.number - pair.old.number
            ):
                yield Step("by", "", f"as much as amount {at + 1} of its row")

    def _own_claims(self, pair: ValuePair, site: Site, steps: Sequence[Step]) -> list[Claim]:
        literal = site.claim(Rule.WORDS, "", pair.old.text, pair.new.text)
        if not self._is_written_as_predicted(pair):
            return [literal]
        return [literal, *(site.claim(Rule.AMOUNT, *step) for step in steps)]

    def _reformatted(self, pair: ValuePair) -> Change | None:
        format_, _ = self._formats[pair.new]
        if not is_same_value(pair) or (pair.is_edited and pair.old.form == pair.new.form):
            return None
        if format_.predicts(pair):
            return self._change(pair, self._format_claims(pair)) if pair.is_edited else None
        if not format_.is_new:
            own = Format([pair]).claim(pair.old)
            claim = site_of(pair.new.words).claim(Rule.FORMAT, own.what, own.old, own.new, own.digest)
            return self._change(pair, [claim]) if pair.is_edited else None
        site = site_of(pair.new.words)
        claim = (
            site.claim(Rule.WORDS, "", pair.old.text, pair.new.text)
            if pair.is_edited
            else site.claim(Rule.FORMAT, "stale")
        )
        return self._change(pair, [claim], self._format_claims(pair)[-1])

    def _format_claims(self, pair: ValuePair) -> list[Claim]:
        """Everywhere, if the whole document has the format; and at this place."""
        format_, scope = self._formats[pair.new]
        rule, site = format_.claim(pair.old), scope or wider_site(pair.new.words)
        if isinstance(pair.new.meaning, date):
            # No format predicts the digits of a year that it did not show before.
            digits = [int(value.form["year digits"]) for value in pair]
            gained = pair.new.meaning.year // 10 ** digits[0] if digits[1] > digits[0] else ""
            rule = rule._replace(digest=f"{rule.digest} {gained}")
        here = site.claim(Rule.FORMAT, rule.what, rule.old, rule.new, rule.digest)
        return [here] if scope else [rule, here]

    def _change(self, pair: ValuePair, claims: Sequence[Claim], breaks: Claim | None = None) -> Change:
        old, new = pair.old.words, pair.new.words
        if pair.is_edited:
            hunk = Hunk(self._edited_range(old), self._edited_range(new))
            change = describe_edit([hunk], old[0].page.words, new[0].page.words)
        else:
            change = Change(Kind.TEXT, Subject.WORDS, Property.STALE, old=pair.old.text, new=pair.new.text)
            change = replace(change, regions=regions_of(new), old_regions=regions_of(old))
        if breaks:
            claims = [claim._replace(digest=f"{claim.digest} breaks {breaks.rule}") for claim in claims]
        has_followers = not self.sources.isdisjoint(new)
        change = replace(change, claims=tuple(claims), breaks=breaks, has_followers=has_followers)
        return change.on_pages(old[0].page.number, self._whole.new_number(new[0].page))

    def _edited_range(self, words: Sequence[Word]) -> range:
        """A date is shown whole, and an amount without a currency that stayed."""
        edited = [word for word in words if word in self._edited or re.search(r"\d", word.key)]
        return range(edited[0].index, edited[-1].index + 1)


def _excess(value: Value, expected: Decimal) -> str:
    return f"{'-' if value.number < expected else '+'}{value.write(abs(value.number - expected))}"
