"""A table's new order, where the values of one column predict it."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import pairwise, product

from pytest_pdfcmp._compare.match.row_order import RowPair
from pytest_pdfcmp._compare.measure.diffs import joined, wording_of
from pytest_pdfcmp._document.structure import Block, Table, Word
from pytest_pdfcmp._document.values import Values
from pytest_pdfcmp._model.claims import Claim, Place, Rule

# Any two rows are sorted by every column, one way or the other.
MIN_SORTED_ROWS = 3
# So many headings or totals may fit the order by chance in one test, and not in the next.
MAX_CHANCE_ROWS = 3

_Key = Decimal | date | str


def sort_claims(rows: Sequence[RowPair], table: Table, edited: set[Word]) -> Iterator[Claim]:
    """`rows` are the table's, in their new order. A claim names those that it leaves where they were."""
    ranks = sorted(row.rank for row in rows)
    changed = [at for at, row in enumerate(rows) if row.rank != ranks[at]]
    values = Values(row.new for row in rows)
    place = Place("table", joined(table.rows[0].words))

    def claims(what: str, way: str, column: str, fits: Callable[[int], bool]) -> Iterator[Claim]:
        for start, stop in _extents(changed[0], changed[-1], len(rows), fits):
            before = [wording_of(row.new.words) for row in rows[:start]]
            after = [wording_of(row.new.words) for row in rows[stop:]]
            yield Claim(Rule.ORDER, what, way, column, place, repr([before, after]))

    is_headed = not values.among(table.rows[0].words) or all(row.new is not table.rows[0] for row in rows)
    for number, heading in enumerate(table.rows[0].blocks, 1):
        keys = [_key(row, heading, values, edited) for row in rows]
        for way in ("ascending", "descending"):
            steps = [_is_step(*pair, way) for pair in pairwise(zip(keys, rows, strict=True))]
            yield from claims(
                "sorted", way, heading.text if is_headed else f"column {number}", steps.__getitem__
            )
    yield from claims("reversed", "", "", lambda at: rows[at].rank > rows[at + 1].rank)


def _extents(first: int, last: int, length: int, fits: Callable[[int], bool]) -> Iterator[tuple[int, int]]:
    """The stretches around the changed rows in which each row fits the next. The longest comes first."""
    if not all(map(fits, range(first, last))):
        return
    start, end = first, last
    while start and fits(start - 1):
        start -= 1
    while end + 1 < length and fits(end):
        end += 1
    starts, ends = range(start, first + 1), range(end, last - 1, -1)
    for start, end in product(starts[: MAX_CHANCE_ROWS + 1], ends[: MAX_CHANCE_ROWS + 1]):
        if end - start + 1 >= MIN_SORTED_ROWS:
            yield start, end + 1


def _key(row: RowPair, heading: Block, values: Values, edited: set[Word]) -> _Key | None:
    """What a row sorts by in a column. None for an edited cell, since renumbered rows always look sorted."""
    table = row.new.table
    assert table
    words: list[Word] = []
    for cell in row.new.blocks:
        if table.heading_of(cell) is heading:
            words += cell.words
    if not words or not edited.isdisjoint(words):
        return None
    found = values.among(words)
    return found[0].meaning if found and len(found[0].words) == len(words) else joined(words).casefold()


def _is_step(upper: tuple[_Key | None, RowPair], lower: tuple[_Key | None, RowPair], way: str) -> bool:
    """Rows with equal values keep their old order, or the column would not predict theirs."""
    (one, first), (other, second) = upper, lower
    if one is None or type(one) is not type(other):
        return False
    if one == other:
        return first.rank < second.rank
    return bool(one < other) == (way == "ascending")  # type: ignore[operator]
