"""How one amount comes from others. A PDF has no formulas, so they are found by trying the usual ones."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations
from typing import Literal, NamedTuple

from pytest_pdfcmp._document.values import Value

# A rate that is not printed is a multiple of this.
RATE_STEP = Decimal("0.005")
# A row's formula is sought among so many numbers before its result.
MAX_ROW_OPERANDS = 6

Term = tuple[int, Value]
"""With its sign."""
Use = Literal["times", "of", "included in", "off", "on"]
Factor = tuple[Use, Value]


_MARKUPS: tuple[Use, ...] = ("off", "on", "of")


class Formula(NamedTuple):
    """The sum of its terms, times its factors and its constant."""

    kind: Literal["sum", "column sum", "row sum", "totals", "share", "rate sum", "product", "balance"]
    terms: Sequence[Term]
    factors: Sequence[Factor] = ()
    constant: Decimal = Decimal(1)
    takes: tuple[int, ...] = ()
    """The signs of the amounts that a new row among its terms would add to it."""

    @property
    def operands(self) -> list[Value]:
        return [value for _, value in (*self.terms, *self.factors)]

    @property
    def result(self) -> Decimal:
        total = sum((sign * value.number for sign, value in self.terms), Decimal(0))
        return total * math.prod((_multiplier(*factor) for factor in self.factors), start=self.constant)


def _multiplier(use: Use, value: Value) -> Decimal:
    if use == "times":
        return value.number
    rate = abs(value.number) / 100
    return {"of": rate, "off": 1 - rate, "on": 1 + rate, "included in": rate / (1 + rate)}[use]


def shares(amount: Value, rates: Sequence[Value], base: Formula) -> Iterator[Formula]:
    """The ways in which it is a printed percentage of some base, or the tax that the base includes."""
    uses: tuple[Use, ...] = ("of", "included in", "on", "off")
    for rate in rates:
        for use in uses:
            for sign in (1, -1):
                share = base._replace(kind="share", factors=[(use, rate)], constant=Decimal(sign))
                if amount.is_rounding_of(share.result):
                    yield share


def unprinted_rate(amount: Value, base: Decimal, most: int = 1) -> Decimal | None:
    """The round share of the base that it is, if that is under `most`."""
    if not base or not amount.decimals or not 0 < abs(amount.number) < most * abs(base):
        return None
    rate = round(amount.number / base / RATE_STEP) * RATE_STEP
    return rate if amount.is_rounding_of(base * rate) else None


def row_formulas(amount: Value, before: Sequence[Value], neighbours: Sequence[Value]) -> Iterator[Formula]:
    """The formulas that give an amount from the numbers `before` it in its row and its `neighbours`."""
    rates = [value for value in before if value.unit == "%"]
    numbers = [value for value in before if value.unit != "%"]
    tried = []
    for first, second in combinations(numbers[-MAX_ROW_OPERANDS:], 2):
        product = Formula("product", [(1, second)], [("times", first)])
        tried.append(product)
        for rate in rates:
            tried += [product._replace(factors=[*product.factors, (use, rate)]) for use in _MARKUPS]
        tried += [Formula("row sum", [(1, first), (sign, second)]) for sign in (1, -1)]
    for start in range(min(len(numbers) - 2, 3)):
        tried.append(Formula("row sum", [(1, value) for value in numbers[start:]]))
    for value in numbers[-MAX_ROW_OPERANDS:]:
        yield from shares(amount, rates, Formula("sum", [(1, value)]))
        if not rates and (share := unprinted_rate(amount, value.number, most=2)):
            yield Formula("share", [(1, value)], constant=share)
        # A statement may list its newest row first.
        for last in neighbours:
            tried += [Formula("balance", [(1, last), (sign, value)]) for sign in (1, -1)]
    yield from (formula for formula in tried if amount.is_rounding_of(formula.result))
