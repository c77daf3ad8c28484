"""Amount: a number rose or fell by so much, or by such a factor, to its last digit."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

from pytest_pdfcmp._compare.match.values import ValuePair
from pytest_pdfcmp._document.dates import LEAP_YEAR
from pytest_pdfcmp._document.formulas import Formula, unprinted_rate
from pytest_pdfcmp._document.values import Value
from pytest_pdfcmp._model.escaping import counted

# A factor has at most this many decimals, as an exchange rate of 1.0873 does.
FACTOR_DECIMALS = 4
# Rounding leaves a small amount's factor open. So many on either side of the nearest are tried.
FACTOR_REACH = 3
# With exceptions to it, a step is a column's rule only if so many of its amounts took it.
MIN_COLUMN_RULE = 3


class Step(NamedTuple):
    """A way from an old amount to a new one."""

    what: str
    old: str
    new: str


def steps_of(pair: ValuePair) -> Iterator[Step]:
    """The steps that lead exactly from the old value to the new one, the plainest first."""
    old, new = pair
    if isinstance(old.meaning, date) and isinstance(new.meaning, date):
        days = (new.meaning - old.meaning).days
        if new.form["year digits"] != old.form["year digits"]:
            days = (new.meaning.replace(year=LEAP_YEAR) - old.meaning.replace(year=LEAP_YEAR)).days
        if not days:
            return
        yield Step("by", "", f"{'-' if days < 0 else '+'}{counted(abs(days), 'day')}")
    else:
        yield Step("by", "", f"{new.number - old.number:+,.{max(old.decimals, new.decimals)}f}")
        yield from (Step("times", "", f"{factor.normalize():f}") for factor in _factors(old, new))
    yield Step("to", "", new.text)


def _factors(old: Value, new: Value) -> list[Decimal]:
    if not old.number or not new.number or not (new.decimals or new.is_telling):
        return []
    near = set()
    for decimals in (FACTOR_DECIMALS - 1, FACTOR_DECIMALS):
        nearest = round((new.number / old.number).scaleb(decimals))
        near |= {Decimal(nearest + at).scaleb(-decimals) for at in range(-FACTOR_REACH, FACTOR_REACH + 1)}
    fitting = [factor for factor in sorted(near) if new.is_rounding_of(old.number * factor)]
    return sorted(fitting, key=lambda factor: len(factor.normalize().as_tuple().digits))


def new_rate(pair: ValuePair, formula: Formula, result: Decimal) -> Step | None:
    """The change of rate of a share whose rate is not printed. `result` is what the old rate gives now."""
    if formula.kind != "share" or formula.factors or formula.terms[0][1].row is pair.old.row:
        return None
    rate = unprinted_rate(pair.new, result / formula.constant, most=2)
    return Step("rate", _percent(formula.constant), _percent(rate)) if rate else None


def new_rates(pair: ValuePair, bases: Iterable[ValuePair]) -> Iterator[tuple[Step, Value]]:
    """A change of rate for each base of which the value was one round percentage and is now another."""
    for base in bases:
        old, new = unprinted_rate(pair.old, base.old.number), unprinted_rate(pair.new, base.new.number)
        if old and new and old != new:
            yield Step("rate", _percent(old), _percent(new)), base.new


def _percent(rate: Decimal) -> str:
    return f"{(abs(rate) * 100).normalize():f}%"


def column_steps(cells: Sequence[ValuePair]) -> list[Step]:
    """The steps that most of a column's amounts took."""
    counts = Counter(chain.from_iterable(steps_of(pair) for pair in cells if pair.has_changed))
    most = max(counts.values(), default=0)
    is_rule = most == len(cells) or (most >= MIN_COLUMN_RULE and 2 * most > len(cells))
    return [step for step, count in counts.items() if count == most] if is_rule else []
