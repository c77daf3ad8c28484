"""A document read as a spreadsheet: its columns of amounts, and the formula of each that has one."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import combinations, groupby, product, takewhile
from typing import NamedTuple

from pytest_pdfcmp._document.formulas import Formula, row_formulas, shares, unprinted_rate
from pytest_pdfcmp._document.structure import Role, Row
from pytest_pdfcmp._document.values import Value, Values
from pytest_pdfcmp._model.geometry import Box

# An amount that ends a longer block is part of a sentence, and of no column.
MAX_CELL_WORDS = 8
# In em: how far apart the rows of one table may start.
MAX_INDENT = 2
# A total may add, subtract or skip each of so many amounts above it, and subtract so many from one.
MAX_MIXED_TERMS, MAX_DEDUCTIONS = 5, 40
# A percentage may be of one of so many amounts before it.
MAX_BASES = 24
# In a longer table, some item would be a round share of a total by chance.
MAX_SHORT_TABLE = 12
# Any amount is a round share of a total this large only once in 500 times.
MIN_TELLING_BASE = 1000
# A row such as "VAT | 20% | 5.00" has no more cells than this.
MAX_LABELLED_CELLS = 3
_TOTAL = re.compile(
    r"\b(?:(?:sub-?|sous-)?tota[al]\w*|sum|som[am]\w*|\w*summe|gesamt\w*|\w*betrag|saldo|solde|net|netto"
    r"|gross|brutto|balance|due|payable|forward|\w*übertrag)\b|[合小总總][計计]",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Column:
    """The amounts that stand one above another, on any page."""

    amounts: list[Value] = field(default_factory=list)
    runs: list[list[Value]] = field(default_factory=list)
    """The same, table by table."""


class _FirstItems(NamedTuple):
    items: list[Value]
    length: int
    signs: tuple[int, ...]


def is_summary_row(row: Row, item: Row) -> bool:
    """Whether its label or its font sets it apart from a row of items."""
    label = " ".join(word.key for word in row.blocks[0].words[:MAX_CELL_WORDS])
    fonts = (side.blocks[-1].words[-1].spans[0].style.font for side in (row, item))
    return len(set(fonts)) > 1 or bool(_TOTAL.search(label))


def indent_between(first: Value, second: Value) -> float:
    """In em, between the starts of their rows."""
    return abs(first.row.box.left - second.row.box.left) / first.words[0].size


class Sheet:
    def __init__(self, values: Values) -> None:
        self.values = values
        self.columns: list[Column] = []
        self.column_of: dict[Value, Column] = {}
        """In the order of reading."""
        self.run_of: dict[Value, list[Value]] = {}
        self.above: dict[Value, Value] = {}
        self._gather_columns()

    def _numbers_in(self, row: Row) -> list[Value]:
        return [value for value in self.values.among(row.words) if not value.is_date]

    def _gather_columns(self) -> None:
        heading: tuple[str, ...] = ()
        headed: dict[Column, tuple[str, ...]] = {}
        for row in self.values.rows:
            if row.role != Role.BODY or not row.is_level:
                continue
            amounts = [value for value in self._numbers_in(row) if ends_a_cell(value)]
            if row.blocks[1:] and not amounts:
                heading = row.keys
            for amount in amounts:
                column = self._column_for(amount)
                if column.amounts:
                    self.above[amount] = column.amounts[-1]
                if headed.get(column) != heading or indent_between(amount, column.amounts[-1]) > MAX_INDENT:
                    column.runs.append([])
                column.amounts.append(amount)
                column.runs[-1].append(amount)
                self.column_of[amount], self.run_of[amount], headed[column] = column, column.runs[-1], heading

    def _column_for(self, amount: Value) -> Column:
        box = _box_of(amount)
        overlaps = {}
        for column in self.columns:
            last = column.amounts[-1]
            if last.row is not amount.row:
                overlaps[column] = min(box.right, _box_of(last).right) - max(box.left, _box_of(last).left)
        nearest = max(overlaps, key=overlaps.__getitem__, default=None)
        if nearest and overlaps[nearest] > 0:
            return nearest
        self.columns.append(Column())
        return self.columns[-1]

    def is_summary(self, amount: Value) -> bool:
        """Whether it stands in a row that is no item of its table."""
        return is_summary_row(amount.row, self.run_of[amount][0].row)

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
            for amount, total in _Totals(self, column).formulas().items():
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

    def _row_formulas(self) -> dict[Value, Formula]:
        """Small numbers fit some formula by chance, so most rows of a table must have the same one."""
        found = {}
        for run in (run for column in self.columns for run in column.runs):
            held: dict[Value, dict[Hashable, Formula]] = {}
            for amount in run:
                numbers = self._numbers_in(amount.row)
                if before := numbers[: numbers.index(amount)]:
                    formulas = row_formulas(amount, before, self.above.get(amount))
                    held[amount] = {self._shape(formula): formula for formula in formulas}
            counts = Counter(shape for shapes in held.values() for shape in shapes)
            for amount, shapes in held.items():
                best = max(shapes, key=counts.__getitem__, default=None)
                if 2 * counts[best] > len(held) and (held.keys() - {amount} or amount.is_telling):
                    found[amount] = shapes[best]
        return found

    def _shape(self, formula: Formula) -> Hashable:
        # A balance takes its amount now from one column, now from another.
        columns = () if formula.kind == "balance" else tuple(map(self.column_of.get, formula.operands))
        return formula.kind, formula.constant, columns

    def _shares(
        self, amount: Value, earlier: Sequence[Value], known: dict[Value, Formula]
    ) -> Iterator[Formula]:
        rates = [value for value in self._numbers_in(amount.row) if value.unit == "%"]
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
        if above := self.above.get(amount):
            run = self.run_of[above]
            run = run[: run.index(above) + 1]
            # The sum of the items, or of a subtotal and what came after it, need not be printed.
            starts = [0, *(at for at, value in enumerate(run) if value in known and self.is_summary(value))]
            bases.append(Formula("sum", [(1, value) for value in run[starts[-1] :]], takes=(1, -1)))
        for base in bases:
            yield from shares(amount, rates, base)
        # With several rates, each is of the items that have it.
        if not any(map(self.is_summary, earlier[-MAX_MIXED_TERMS:])):
            return
        items = [value for value in self.column_of[amount].amounts if not self.is_summary(value)]
        rated = [(1, item) for item in items if item is not amount and self._has_rate(item.row, rates[0])]
        for share in shares(amount, rates[:1], Formula("sum", rated)) if rated else ():
            yield share._replace(kind="rate sum")

    def _has_rate(self, row: Row, rate: Value) -> bool:
        return any((value.number, value.unit) == (rate.number, "%") for value in self._numbers_in(row))

    def _of_totals(self, amount: Value, earlier: Sequence[Value]) -> Formula | None:
        """As a net pay is the total of one table less that of another."""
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
        signs = [sign for sign, _ in groupby(sign for sign, _ in formula.terms)]
        extent = "whole" if not formula.takes or self._is_whole(amount, formula) else "partial"
        return f"{extent} {formula.kind} {signs} {[use for use, _ in formula.factors]} {formula.constant}"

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
        for run in (run for column in self.columns for run in column.runs):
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


class _Totals:
    """Goes down a column. A total takes the place of its terms, so that the next one can add it in turn."""

    def __init__(self, sheet: Sheet, column: Column) -> None:
        self._sheet, self._column = sheet, column
        self._open: list[Value] = []
        self._sums = [Decimal(0)]
        self._heights = {Decimal(0): 0}
        """The fewest open amounts that make each of those sums."""

    def formulas(self) -> dict[Value, Formula]:
        found = {}
        for amount in self._column.amounts:
            is_summary = self._sheet.is_summary(amount)
            above = self._sheet.above.get(amount)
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


def ends_a_cell(value: Value) -> bool:
    words = value.block.words
    if value.is_date:
        return False
    is_bare = value.words[0] is words[0]
    # A whole number after a label, as in "Pallet 3", is a name.
    is_amount = is_bare or bool(value.decimals or value.unit)
    return is_amount and value.unit != "%" and len(words) <= MAX_CELL_WORDS and value.words[-1] in words[-2:]


def _box_of(value: Value) -> Box:
    fills_its_cell = len(value.words) == len(value.block.words)
    return value.block.box if fills_its_cell else Box.union(word.box for word in value.words)
