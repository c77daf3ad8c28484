"""Sum: an amount that came from others by some formula still does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from pytest_pdfcmp._compare.match.values import ValueMatch, ValuePair
from pytest_pdfcmp._document.amounts import MAX_INDENT, indent_between
from pytest_pdfcmp._document.formulas import Formula, Term
from pytest_pdfcmp._document.sheet import Sheet
from pytest_pdfcmp._document.values import Value


class Prediction(NamedTuple):
    """What a formula or an echo makes of a value."""

    what: str
    expected: Decimal
    holds: bool
    sources: list[Value]
    """The values on either side that changed, came or went, and that it depends on."""
    variant: int = 0
    """Which of the ways to count new rows it took."""


class Sums:
    def __init__(self, values: ValueMatch) -> None:
        self._partners = values.partners
        self.old, self.new = Sheet(values.old), Sheet(values.new)
        self._before_total: dict[Value, list[Value]] = defaultdict(list)
        self._beside_term: dict[Value, list[Value]] = defaultdict(list)
        """The new amounts, by the old one that tells which formulas they belong in."""
        for column in self.new.columns:
            above, added = None, []
            for amount in (*column.amounts, None):
                if amount and amount not in self._partners:
                    added.append(amount)
                    continue
                for new in added:
                    self._place(new, above, amount)
                above, added = amount, []

    def _place(self, new: Value, above: Value | None, below: Value | None) -> None:
        own = self.new.formulas.get(new)
        if own and own.kind == "sum" and self.new.is_summary(new):
            return  # A new subtotal adds nothing.
        if (
            above
            and above.row.table is new.row.table
            and (
                not below
                or indent_between(new, below) > indent_between(new, above) + MAX_INDENT
                or not self._is_reached(new, below)
            )
        ):
            self._beside_term[self._partners[above]].append(new)
        elif below and self._is_reached(new, below):
            old = self._partners[below]
            self._before_total[old].append(new)
            if not self._is_total(old):
                self._beside_term[old].append(new)

    def _is_total(self, old: Value) -> bool:
        return old in self.old.formulas and self.old.formulas[old].kind == "sum"

    def _is_reached(self, new: Value, below: Value) -> bool:
        return below.row.table is new.row.table or self._is_total(self._partners[below])

    def predict(self, pair: ValuePair) -> Prediction | None:
        """What a value's old formula gives now. None if it had none, or if nothing in it has changed."""
        formula = self.old.formulas.get(pair.old)
        if not formula or any(value not in self._partners for _, value in formula.factors):
            return None
        terms = list(self._without_lost_subtotals(formula.terms))
        kept = [(sign, self._partners[value]) for sign, value in terms if value in self._partners]
        factors = [(use, self._partners[value]) for use, value in formula.factors]
        if (
            not formula.takes
            and len(kept) < len(terms)
            and not self._lost_only_the_balance_above(pair, terms)
        ):
            return None
        sources = [
            self._partners.get(old, old)
            for _, old in (*terms, *formula.factors)
            if old not in self._partners or ValuePair(old, self._partners[old]).has_changed
        ]
        added = list(self._added_terms(pair.old, formula))
        sources += [value for _, value in added]
        variants = [[*kept, *added]]
        if formula.kind == "balance":
            runs_down = formula.terms[0][1] is self.old.above.get(pair.old)
            last = (self.new.above if runs_down else self.new.below).get(pair.new)
            if not last or self._runs_the_other_way(pair.new, runs_down):
                return None
            variants = [[(1, last), *(term for term in kept if term[1].row is pair.new.row)]]
            sources += [last] if self._partners.get(last) is not formula.terms[0][1] else []
        elif added and pair.has_changed:
            # A discount is often printed without its sign.
            variants.append([*kept, *((-sign, value) for sign, value in added)])
        elif formula.kind == "share" and pair.has_changed and not formula.takes:
            # A new row between a subtotal and its tax may be taxed too.
            between = self._before_total.get(pair.old, [])
            for sign in (1, -1):
                variants.append([*kept, *((sign, value) for value in between)])
            sources += between
        if not sources and not pair.has_changed:
            return None
        if self._is_found_again(pair):
            own = self.new.formulas[pair.new]
            return Prediction(formula.kind, own.result, True, sources or own.operands)
        results = [formula._replace(terms=terms, factors=factors).result for terms in variants]
        variant = next((at for at, result in enumerate(results) if pair.new.is_rounding_of(result)), None)
        # A value that changed by itself, within the rounding, follows from nothing.
        holds = variant is not None and bool(sources)
        return Prediction(formula.kind, results[variant or 0], holds, sources, variant or 0)

    def _runs_the_other_way(self, balance: Value, ran_down: bool) -> bool:
        """Whether the balance that it came from now comes from it, as in a table that was reversed."""
        neighbour = (self.new.above if ran_down else self.new.below)[balance]
        formula = self.new.formulas.get(neighbour)
        return formula is not None and formula.kind == "balance" and formula.terms[0][1] is balance

    def _without_lost_subtotals(self, terms: Sequence[Term]) -> Iterator[Term]:
        """A subtotal that is no longer printed still counts, by its own terms."""
        for sign, value in terms:
            if value not in self._partners and self._is_total(value):
                inner = self._without_lost_subtotals(self.old.formulas[value].terms)
                yield from ((sign * own, term) for own, term in inner)
            else:
                yield sign, value

    def _lost_only_the_balance_above(self, pair: ValuePair, terms: Sequence[Term]) -> bool:
        is_balance = self.old.formulas[pair.old].kind == "balance"
        return is_balance and all(value in self._partners for _, value in terms[1:])

    def _is_found_again(self, pair: ValuePair) -> bool:
        """Rows may pass a page's total or get another tax rate, and a balance's amounts other columns."""
        old, new = self.old.formulas[pair.old], self.new.formulas.get(pair.new)
        if not new or new.kind != old.kind:
            return False
        if old.kind == "balance":
            signs = {value: sign for sign, value in new.terms[1:]}
            partners = ((sign, value, self._partners[value]) for sign, value in old.terms[1:])
            return all(
                sign * was.number == signs.get(now, 0) * now.number
                or (abs(was.number) != abs(now.number) and signs.get(now) == sign)
                for sign, was, now in partners
            )
        if old.kind == "rate sum":
            return True
        return self.old.is_plain_total(pair.old) and self.new.is_plain_total(pair.new)

    def _added_terms(self, total: Value, formula: Formula) -> Iterator[Term]:
        if not formula.takes:
            return
        found: dict[Value, int] = {}
        for sign, term in formula.terms:
            found |= dict.fromkeys(self._beside_term.get(term, ()), sign)
        if formula.kind != "column sum":
            found |= dict.fromkeys(self._before_total.get(total, ()), formula.terms[-1][0])
        for new, sign in found.items():
            if (-1 if new.number < 0 else 1) in formula.takes:
                yield sign, new

    def depends_on(self, result: Value, operand: Value) -> bool:
        """Whether one old value is computed from another, directly or through other formulas."""
        # Most repetitions are in no formula, and a running balance's chain is as long as its table.
        if operand not in self._old_operands:
            return False
        pending, seen = [result], {result}
        while pending and operand not in seen:
            formula = self.old.formulas.get(pending.pop())
            fresh = [value for value in formula.operands if value not in seen] if formula else []
            seen.update(fresh)
            pending += fresh
        return operand in seen

    @cached_property
    def _old_operands(self) -> set[Value]:
        return set(chain.from_iterable(formula.operands for formula in self.old.formulas.values()))
