"""Gathers a document's amounts into columns, and tells the rows of totals from those of items."""

import re
from dataclasses import dataclass, field

from pytest_pdfcmp._document.structure import Role, Row
from pytest_pdfcmp._document.values import Value, Values
from pytest_pdfcmp._model.geometry import Box

# An amount that ends a longer block is part of a sentence, and of no column.
MAX_CELL_WORDS = 8
# In em: how far apart the rows of one table may start.
MAX_INDENT = 2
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
    """The same amounts, in one list for each table."""


def is_summary_row(row: Row, item: Row) -> bool:
    """Whether its label or its font sets it apart from a row of items."""
    label = " ".join(word.key for word in row.blocks[0].words[:MAX_CELL_WORDS])
    fonts = (side.blocks[-1].words[-1].spans[0].style.font for side in (row, item))
    return len(set(fonts)) > 1 or bool(_TOTAL.search(label))


def indent_between(first: Value, second: Value) -> float:
    """In em, between the starts of their rows."""
    return abs(first.row.box.left - second.row.box.left) / first.words[0].size


class Amounts:
    def __init__(self, values: Values) -> None:
        self.values = values
        self.columns: list[Column] = []
        self.column_of: dict[Value, Column] = {}
        """In the order of reading."""
        self.run_of: dict[Value, list[Value]] = {}
        self.above: dict[Value, Value] = {}
        self._gather_columns()
        self.below = {upper: lower for lower, upper in self.above.items()}

    def numbers_in(self, row: Row) -> list[Value]:
        return [value for value in self.values.among(row.words) if not value.is_date]

    def _gather_columns(self) -> None:
        heading: tuple[str, ...] = ()
        headed: dict[Column, tuple[str, ...]] = {}
        for row in self.values.rows:
            if row.role != Role.BODY or not row.is_level:
                continue
            amounts = [value for value in self.numbers_in(row) if ends_a_cell(value)]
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
        """Whether an amount is in a summary row, such as a total, and not in a row of items."""
        return is_summary_row(amount.row, self.run_of[amount][0].row)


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
