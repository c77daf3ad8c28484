"""A document read as a spreadsheet: the formula of each amount that has one."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import chain, combinations, groupby, takewhile
from typing import NamedTuple

from pytest_pdfcmp._document.amounts import Amounts
from pytest_pdfcmp._document.formulas import Formula, row_formulas, shares, unprinted_rate
from pytest_pdfcmp._document.structure import Row
from pytest_pdfcmp._document.totals import MAX_MIXED_TERMS, Totals
from pytest_pdfcmp._document.values import Value

# A percentage may be of one of so many amounts before it.
MAX_BASES = 24
# In a longer table, some item would be a round share of a total by chance.
MAX_SHORT_TABLE = 12
# Any amount is a round share of a total this large only once in 500 times.
MIN_TELLING_BASE = 1000
# A row such as "VAT | 20% | 5.00" has no more cells than this.
MAX_LABELLED_CELLS = 3


class _FirstItems(NamedTuple):
    items: list[Value]
    length: int
    signs: tuple[int, ...]


class Sheet(Amounts):
    def is_certain(self, amount: Value) -> bool:
        """Whether its formula is unlikely to fit by chance, as a rate that is not printed may."""
        formula = self.formulas[amount]
        if formula.kind != "share" or formula.factors:
            return True
        base = formula.terms[0][1]
        is_beside = base.row is amount.row or base is self.above.get(amount)
        return amount.is_telling and (is_beside or abs(base.number) >= MIN_TELLING_BASE)

    @cached_property
    def formulas(self) -> dict[Value, Formula]:
        found = self._row_formulas()
        for column in self.columns:
            for amount, total in Totals(self, column).formulas().items():
                last = found.get(total.terms[0][1])
                # "Carried forward" repeats the balance above it, whichever row that is.
                is_carried = len(total.terms) == 1 and last and last.kind == "balance"
                found[amount] = Formula("balance", total.terms) if is_carried else total
        sums = self._column_sums(found)
        amounts = list(self.column_of)
        for at, amount in enumerate(amounts):
            if amount not in found:
                earlier = amounts[max(0, at - MAX_BASES) : at]
                formula = self._column_sum(amount, sums) or next(self._shares(amount, earlier, found), None)
                if formula := formula or self._of_totals(amount, earlier):
                    found[amount] = formula
        return found

    def _runs(self) -> Iterator[Sequence[Value]]:
        for column in self.columns:
            yield from column.runs

    def _row_formulas(self) -> dict[Value, Formula]:
        """Small numbers fit some formula by chance, so most rows of a table must have the same one."""
        found = {}
        for run in self._runs():
            held: dict[Value, dict[Hashable, Formula]] = {}
            for amount in run:
                numbers = self.numbers_in(amount.row)
                if before := numbers[: numbers.index(amount)]:
                    neighbours = filter(None, [self.above.get(amount), self.below.get(amount)])
                    formulas = row_formulas(amount, before, list(neighbours))
                    held[amount] = {self._shape(amount, formula): formula for formula in formulas}
            counts = Counter(chain.from_iterable(held.values()))
            for amount, shapes in held.items():
                best = max(shapes, key=counts.__getitem__, default=None)
                if 2 * counts[best] > len(held) and (held.keys() - {amount} or amount.is_telling):
                    found[amount] = shapes[best]
        return found

    def _shape(self, amount: Value, formula: Formula) -> Hashable:
        if formula.kind == "balance":  # It takes its amount now from one column, now from another.
            return formula.kind, formula.terms[0][1] is self.above.get(amount)
        return formula.kind, formula.constant, tuple(map(self.column_of.get, formula.operands))

    def _shares(
        self, amount: Value, earlier: Sequence[Value], known: dict[Value, Formula]
    ) -> Iterator[Formula]:
        rates = [value for value in self.numbers_in(amount.row) if value.unit == "%"]
        if not amount.number or not (amount.decimals or amount.is_telling):
            return
        if not rates:
            totals = [value for value in reversed(earlier) if value in known and self.is_summary(value)]
            for total in totals:
                is_near = len(self.run_of[amount]) <= MAX_SHORT_TABLE or total is self.above.get(amount)
                if is_near and (rate := unprinted_rate(amount, total.number)):
                    yield Formula("share", [(1, total)], constant=rate)
            return
        if not self.is_summary(amount) and len(amount.row.blocks) > MAX_LABELLED_CELLS:
            return  # An item's rate is for its own row.
        bases = [Formula("sum", [(1, value)]) for value in reversed(earlier)]
        above = self.above.get(amount)
        # Only a row at the foot of its table can be of all the items.
        is_at_the_foot = self.is_summary(amount) or amount in self.run_of[amount][-MAX_MIXED_TERMS:]
        run = self.run_of[above][: self.run_of[above].index(above) + 1] if above and is_at_the_foot else []
        if run:
            # The sum of the items, or of a subtotal and what came after it, need not be printed.
            starts = [0, *(at for at, value in enumerate(run) if value in known and self.is_summary(value))]
            bases.append(Formula("sum", [(1, value) for value in run[starts[-1] :]], takes=(1, -1)))
        for base in bases:
            yield from shares(amount, rates, base)
        # With several rates, each is of the items that have it. They may be a table above the totals.
        earlier_item = self.above.get(run[0]) if run else None
        items = [*(self.run_of[earlier_item] if earlier_item else ()), *run]
        rated = [
            (1, item) for item in items if not self.is_summary(item) and self._has_rate(item.row, rates[0])
        ]
        for share in shares(amount, rates[:1], Formula("sum", rated)) if rated else ():
            yield share._replace(kind="rate sum")

    def _has_rate(self, row: Row, rate: Value) -> bool:
        return any((value.number, value.unit) == (rate.number, "%") for value in self.numbers_in(row))

    def _of_totals(self, amount: Value, earlier: Sequence[Value]) -> Formula | None:
        """The sum or difference of two totals, as net pay is earnings less deductions."""
        if not amount.is_telling or not self.is_summary(amount):
            return None
        totals = [value for value in earlier if self.is_summary(value)][-MAX_MIXED_TERMS:]
        for first, second in combinations(totals, 2):
            for sign in (1, -1):
                if second.number and first.number + sign * second.number == amount.number:
                    return Formula("totals", [(1, first), (sign, second)])
        return None

    def shape_of(self, amount: Value) -> str:
        """Its formula, in terms that do not depend on how many rows there are. Empty if it has none."""
        formula = self.formulas.get(amount)
        if not formula:
            return ""
        term_signs = [sign for sign, _ in formula.terms]
        signs = [sign for sign, _ in groupby(term_signs)]
        extent = "whole" if not formula.takes or self._is_whole(amount, formula) else "partial"
        return f"{extent} {formula.kind} {signs} {[use for use, _ in formula.factors]} {formula.constant}"

    def is_plain_total(self, amount: Value) -> bool:
        """Whether it adds all the rows of its group above it, and subtracts none."""
        formula = self.formulas.get(amount)
        if not formula or formula.kind != "sum":
            return False
        return all(sign == 1 for sign, _ in formula.terms) and self._is_whole(amount, formula)

    def _is_whole(self, amount: Value, formula: Formula) -> bool:
        """Whether a sum leaves out no row, at either end of its group or within it."""
        terms = [value for _, value in formula.terms]
        run, own = self.run_of[terms[0]], set(terms)
        start = run.index(terms[0])
        if start and not self._parts_groups(run[start - 1], terms[0]):
            return False
        if formula.kind == "column sum":
            rest = takewhile(lambda value: not self.is_summary(value), run[start:])
            return all(value in own for value in rest if (-1 if value.number < 0 else 1) in formula.takes)
        # The items between two of its terms belong to the subtotal below them.
        steps = zip(terms, [*terms[1:], amount], strict=True)
        return all(
            self.above[below] is term or (below in own and below in self.formulas) for term, below in steps
        )

    def _parts_groups(self, above: Value, first: Value) -> bool:
        """Whether a total or a row without an amount stands between them, or the lower one is a total."""
        rows = first.row.page.rows
        is_next = above.row.page is not first.row.page or rows[rows.index(first.row) - 1] is above.row
        return self.is_summary(above) or self.is_summary(first) or not is_next

    def _column_sums(self, known: dict[Value, Formula]) -> dict[Decimal, _FirstItems]:
        """The sums of each table's first items, of either sign or of both."""
        sums = {}
        for run in self._runs():
            for signs in ((1,), (-1,), (1, -1)):
                items = [value for value in run if (-1 if value.number < 0 else 1) in signs]
                items = [value for value in items if value not in known or known[value].kind != "sum"]
                total = Decimal(0)
                for count, value in enumerate(items, 1):
                    total += value.number
                    if count > 1:
                        sums[abs(total)] = _FirstItems(items, count, signs)
        return sums

    def _column_sum(self, amount: Value, sums: dict[Decimal, _FirstItems]) -> Formula | None:
        if abs(amount.number) not in sums or not amount.number or not self.is_summary(amount):
            return None
        items, count, signs = sums[abs(amount.number)]
        formula = Formula("column sum", [(1, value) for value in items[:count]], takes=signs)
        if amount in formula.operands or not (amount.decimals or amount.is_telling):
            return None
        return formula._replace(constant=amount.number / formula.result)
