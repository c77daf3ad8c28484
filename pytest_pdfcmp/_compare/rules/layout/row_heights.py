"""One new height for the rows of a table, as another padding gives, and the marks that stretch with them."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch, MarkPair
from pytest_pdfcmp._compare.measure.style import Styles
from pytest_pdfcmp._compare.measure.style_sites import font_of, table_name, table_site
from pytest_pdfcmp._compare.rules.decorations.distances import vertical_distances
from pytest_pdfcmp._compare.rules.sorts import SPACING, sort_claim
from pytest_pdfcmp._document.anchors import Relation
from pytest_pdfcmp._document.boxes import as_regions
from pytest_pdfcmp._document.lines import SAME_EDGE, Edge
from pytest_pdfcmp._document.structure import DocumentPage, Row, Table
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.escaping import points

# One row that went down shows no rule.
MIN_GROWN_ROWS = 2


class RowStep(NamedTuple):
    """How much further a row lies from the one above it."""

    above: Row
    row: Row
    growth: float


class RowHeights:
    def __init__(self, match: Match, styles: Styles) -> None:
        self._match, self._styles = match, styles
        self.steps: dict[Table, list[RowStep]] = {}
        """By new table: a step for each two rows that are unchanged and share a page on both sides."""
        self.growths: dict[Table, float] = {}
        """By new table: how much higher its rows are, if most of them grew alike."""
        rows = chain.from_iterable(page.rows for page in match.new.values() if page not in match.calm_pages)
        for table in filter(None, dict.fromkeys(row.table for row in rows)):
            self.steps[table] = steps = list(self._steps_in(table))
            growth, count = usual([step.growth for step in steps]) if steps else (0, 0)
            if abs(growth) > max(SAME_EDGE, match.tolerance) and count >= max(MIN_GROWN_ROWS, len(steps) / 2):
                self.growths[table] = growth

    def _steps_in(self, table: Table) -> Iterator[RowStep]:
        for (above, old_above), (row, old) in pairwise((row, self._as_it_was(row)) for row in table.rows):
            if not old or not old_above or above.page is not row.page or old_above.page is not old.page:
                continue
            if old.words[0].index == old_above.words[-1].index + 1:
                before, after = old.box.top - old_above.box.bottom, row.box.top - above.box.bottom
                yield RowStep(above, row, after - before)

    def _as_it_was(self, row: Row) -> Row | None:
        """The old row, unless an edit or a font may have changed its height."""
        words = self._match.words
        olds = [words.partners.get(word) for word in row.words]
        for old, new in zip(olds, row.words, strict=True):
            if not old or new in words.edited or self._styles.takes_other_room(old, new):
                return None
        rows = {old.row for old in olds if old}
        return rows.pop() if len(rows) == 1 else None

    def allowance(self) -> dict[Row, float]:
        """For the rows of both sides: how much further from their words their rules and fills may reach."""
        found = {}
        for table, growth in self.growths.items():
            for row in table.rows:
                partners = filter(None, map(self._match.words.partners.get, row.words))
                found.update(dict.fromkeys([row, *(word.row for word in partners)], abs(growth)))
        return found

    def mark_changes(self, marks: MarkMatch) -> Iterator[Change]:
        """A change for each mark that used its allowance, so that the allowance hides nothing."""
        found: dict[tuple[Table, Edge, float, DocumentPage, DocumentPage], list[MarkPair]] = defaultdict(list)
        for pair in marks.stretched if self.growths else ():
            for table, edge, growth in self._paddings(pair):
                if abs(growth) > SAME_EDGE:
                    found[table, edge, round(2 * growth) / 2, pair.old.page, pair.new.page].append(pair)
        for (table, edge, growth, old_page, page), pairs in found.items():
            side = "above" if edge == Edge.START else "below"
            wording = f'{more_space(growth)} {side} the text in the cells of "{table_name(table)}"'
            olds = as_regions([pair.old.mark.box for pair in pairs])
            news = as_regions([pair.new.mark.box for pair in pairs])
            change = Change(Kind.GRAPHICS, pairs[0].new.mark.paint.subject, Property.PADDING, new=wording)
            claim = sort_claim(SPACING, wording, table_site(table), side, str(growth))
            change = replace(change, regions=news, old_regions=olds, count=len(pairs), claims=(claim,))
            yield change.on_pages(old_page.number, page.number)

    def _paddings(self, pair: MarkPair) -> Iterator[tuple[Table, Edge, float]]:
        """How much further each edge lies from its words, where no page cuts it."""
        olds = {anchor.relation: anchor for anchor in pair.old.anchors}
        is_level_rule = pair.new.mark.paint.subject == Subject.RULE and not pair.new.mark.is_upright_rule
        edges = {Relation.BELOW: [Edge.END], Relation.ABOVE: [Edge.START]}
        for anchor in pair.new.anchors:
            old = olds.get(anchor.relation)
            for edge in edges.get(anchor.relation, []) if is_level_rule else (Edge.START, Edge.END):
                end = 0 if edge == Edge.START else -1
                word = anchor.words[end]
                partner, table = self._match.words.partners.get(word), word.row.table
                if old and partner and table and table in self.growths and partner.row is old.words[end].row:
                    before = vertical_distances(pair.old, old, edge)[0] or 0
                    after = vertical_distances(pair.new, anchor, edge)[0] or 0
                    yield table, edge, before - after if edge == Edge.START else after - before


def usual(lengths: Sequence[float]) -> tuple[float, int]:
    """The mean of the lengths near the median, and their count. A browser rounds each to a pixel."""
    middle = statistics.median_low(lengths)
    near = [length for length in lengths if abs(length - middle) <= SAME_EDGE]
    return round(statistics.fmean(near), 1), len(near)


def by_fonts(steps: Sequence[RowStep]) -> dict[tuple[str, str], list[RowStep]]:
    """A heading or a total may have another padding than the rows between them."""
    kinds = defaultdict(list)
    for step in steps:
        kinds[font_of(step.above), font_of(step.row)].append(step)
    return kinds


def more_space(growth: float) -> str:
    return (
        f"{points(growth)} {'more' if growth > 0 else 'less'} space" if growth else "the same space as before"
    )


def goes_on_unseen(table: Table, match: Match) -> bool:
    """Whether it may reach onto a page that passed, where its rows are as they were."""
    for row, step in ((table.rows[0], -1), (table.rows[-1], 1)):
        page = row.page
        body = [other for other in page.rows if other.role == row.role]
        read = match.new if page.is_new else match.old
        numbers = {pair.new if page.is_new else pair.old for pair in match.page_pairs}
        if row is body[0 if step < 0 else -1] and page.number + step in numbers - read.keys():
            return True
    return False
