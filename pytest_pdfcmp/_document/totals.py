"""Finds the amounts in a column that are sums of those above them."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import product

from pytest_pdfcmp._document.amounts import Amounts, Column
from pytest_pdfcmp._document.formulas import Formula
from pytest_pdfcmp._document.values import Value

# A total may add, subtract or skip each of so many amounts above it, and subtract so many from one.
MAX_MIXED_TERMS, MAX_DEDUCTIONS = 5, 40


class Totals:
    """Goes down a column. A total takes the place of its terms, so that the next one can add it in turn."""

    def __init__(self, amounts: Amounts, column: Column) -> None:
        self._amounts, self._column = amounts, column
        self._open: list[Value] = []
        self._sums = [Decimal(0)]
        self._heights = {Decimal(0): 0}
        """The fewest open amounts that make each of those sums."""

    def formulas(self) -> dict[Value, Formula]:
        found = {}
        for amount in self._column.amounts:
            is_summary = self._amounts.is_summary(amount)
            above = self._amounts.above.get(amount)
            is_apart = is_summary or bool(above and len(amount.row.blocks) < len(above.row.blocks) - 1)
            signs = self._plain_sum(amount, is_apart) or (self._mixed_sum(amount) if is_summary else ())
            if signs:
                terms = [term for term in zip(signs, self._open[-len(signs) :], strict=True) if term[0]]
                found[amount] = Formula("sum", terms, takes=(1, -1))
            # One that may be a sum only by chance stays beside its terms.
            closed = self._close(len(signs) if is_apart else 0)
            for value in (*(value for sign, value in zip(signs, closed, strict=False) if not sign), amount):
                self._open.append(value)
                self._sums.append(self._sums[-1] + value.number)
                self._heights.setdefault(self._sums[-1], len(self._open))
        return found

    def _close(self, count: int) -> list[Value]:
        closed = self._open[len(self._open) - count :]
        for _ in range(count):
            if self._heights.get(self._sums[-1]) == len(self._open):
                del self._heights[self._sums[-1]]
            self._open.pop()
            self._sums.pop()
        return closed

    def _plain_sum(self, amount: Value, is_apart: bool) -> Sequence[int]:
        count = len(self._open) - self._heights.get(self._sums[-1] - amount.number, len(self._open))
        return [1] * count if amount.number and (is_apart or (count > 1 and amount.is_telling)) else ()

    def _mixed_sum(self, amount: Value) -> Sequence[int]:
        """The sign of each of the last open amounts, the first of which is added."""
        if not amount.number or not (amount.decimals or amount.is_telling):
            return ()
        for count in range(2, min(len(self._open), MAX_DEDUCTIONS) + 1):
            if self._open[-count].number - (self._sums[-1] - self._sums[-count]) == amount.number:
                return [1] + [-1] * (count - 1)
        for count in range(3, min(len(self._open), MAX_MIXED_TERMS) + 1):
            first, *rest = (value.number for value in self._open[-count:])
            for signs in product((1, -1, 0), repeat=count - 1):
                total = first + sum(sign * number for sign, number in zip(signs, rest, strict=True))
                if total == amount.number and any(signs):
                    return [1, *signs]
        return ()
