"""Predicts that a row which came or went has the same rules, bullets and stripes as other rows."""

from collections import Counter, defaultdict
from functools import cache

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch, PlacedMark
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.rules.decorations.attachments import Attachments
from pytest_pdfcmp._document.anchors import Anchor, Relation, words_on
from pytest_pdfcmp._document.lines import SAME_EDGE
from pytest_pdfcmp._document.structure import DocumentPage, Role, Row, Table
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Paint

# A heading, three rows and a total: a longer table that is striped has a second stripe.
MAX_ROWS_OF_ONE_STRIPE = 5
# A heading, a row and a total.
MAX_ROWS_WITHOUT_PATTERN = 3


class Patterns:
    def __init__(self, match: Match, marks: MarkMatch, attachments: Attachments, whole: WholeText) -> None:
        self._match, self._marks, self._partners = match, marks, match.words.partners
        self._stripes, self._whole = Stripes(attachments), whole

    def predict(self, placed: PlacedMark) -> bool:
        """Whether it comes or goes as the marks around it say that it should."""
        for anchor in placed.anchors:
            row = anchor.words[0].row
            is_with_unmatched_words = self._partners.keys().isdisjoint(anchor.words)
            if (is_with_unmatched_words or row.role == Role.FOOTNOTE) and self._has_a_similar_mark(
                placed, anchor
            ):
                return True
            if anchor.relation == Relation.BEHIND and anchor.binds:
                if self._is_shifted_stripe(placed, row):
                    return True
                if is_with_unmatched_words and self._has_a_similar_mark_on_a_passed_page(placed, row):
                    return True
        return False

    def _has_a_similar_mark(self, placed: PlacedMark, anchor: Anchor) -> bool:
        """Whether a row nearby has the same rule, fill or bullet, and is on both sides."""
        box, side = placed.mark.box, self._match.new if placed.page.is_new else self._match.old
        pages = [side[n] for n in range(placed.page.number - 1, placed.page.number + 2) if n in side]
        if anchor.words[0].row.role == Role.FOOTNOTE:
            pages = list((self._match.old if placed.page.is_new else self._match.new).values())
        for page in pages:
            for other in self._marks.by_page[page]:
                if other.mark[2:5] != placed.mark[2:5] or other is placed:
                    continue
                near = other.mark.box
                is_in_row = max(abs(near.top - box.top), abs(near.bottom - box.bottom)) <= SAME_EDGE
                if (is_in_row or _are_in_line(near, box)) and self._belongs_to_kept_words(
                    other, anchor.relation
                ):
                    return True
        return False

    def _belongs_to_kept_words(self, placed: PlacedMark, relation: Relation) -> bool:
        kept = self._partners.keys()
        return any(
            anchor.relation == relation and not kept.isdisjoint(anchor.words) for anchor in placed.anchors
        )

    def _is_shifted_stripe(self, placed: PlacedMark, row: Row) -> bool:
        """Below a new row, each stripe passes to the next row. Both sides must still take turns."""
        partner = next(filter(None, map(self._partners.get, row.words)), None)
        if not partner or not row.table or not partner.row.table:
            return False
        stripes = self._stripes
        if stripes.turns_of(row) == stripes.turns_of(partner.row):
            return False
        # The only fill of a longer table picks out its row, such as a total.
        if len(row.table.rows) > MAX_ROWS_OF_ONE_STRIPE and not stripes.is_a_stripe(placed):
            return False
        for member in (row, partner.row):
            striped = stripes.on_page_of(member, placed)
            if striped and striped != list(range(striped[0], striped[-1] + 1, 2)):
                return False
        rows = stripes.rows_around(partner.row)
        at = rows.index(partner.row)
        is_between_stripes = bool({at - 1, at + 1}.intersection(striped)) and at not in striped
        # A few rows at the turn of a page show no pattern.
        is_too_short = len(rows) <= MAX_ROWS_WITHOUT_PATTERN and stripes.rows_like(placed, partner.row.table)
        return is_between_stripes or (not striped and bool(is_too_short))

    def _has_a_similar_mark_on_a_passed_page(self, placed: PlacedMark, row: Row) -> bool:
        """The few rows of a table that reach onto this page may have had no stripe yet."""
        first = next((other.table for other in row.page.rows_of(Role.BODY) if other.table), None)
        page = self._whole.passed_page_before(row.page) if first and first is row.table else None
        return page is not None and any(
            mark[2:5] == placed.mark[2:5]
            and _are_in_line(mark.box, placed.mark.box)
            and words_on(mark.box, page)
            for mark in page.marks
        )


def _are_in_line(box: Box, other: Box) -> bool:
    return max(abs(box.left - other.left), abs(box.right - other.right)) <= SAME_EDGE


class Stripes:
    """What is known of the rows of each table. A table is read once, however many of its rows ask."""

    def __init__(self, attachments: Attachments) -> None:
        self._attachments = attachments
        self._turns, self._by_page = cache(_turns_in), cache(_rows_by_page)
        self._filled = cache(self._find_filled)

    def is_a_stripe(self, placed: PlacedMark) -> bool:
        """Whether several rows of its table have this fill, so that it belongs to no particular row."""
        table = placed.anchors[0].words[0].row.table
        return table is not None and len(self.rows_like(placed, table)) > 1

    def rows_like(self, placed: PlacedMark, table: Table) -> frozenset[Row]:
        """The rows of a table, old or new, that have the same fill."""
        return self._filled(table, placed.mark.paint, placed.page.is_new)

    def rows_around(self, row: Row) -> list[Row]:
        """The rows of its table that are on its page."""
        assert row.table
        return self._by_page(row.table)[row.page]

    def on_page_of(self, row: Row, like: PlacedMark) -> list[int]:
        """Which of the rows around a row have such a fill."""
        assert row.table
        filled = self.rows_like(like, row.table)
        return [at for at, other in enumerate(self.rows_around(row)) if other in filled]

    def turns_of(self, row: Row) -> tuple[int, int]:
        """Whether it is an odd row of its table, and of its page. Producers count stripes in either way."""
        assert row.table
        return self._turns(row.table)[row]

    def _find_filled(self, table: Table, paint: Paint, is_new: bool) -> frozenset[Row]:
        filled = set()
        for row in table.rows:
            for other, anchor in self._attachments.to(row, Relation.BEHIND):
                is_repainted = (paint, other.mark.paint) in self._attachments.repaints
                is_alike = paint == other.mark.paint or (is_repainted and row.page.is_new != is_new)
                if (
                    is_alike
                    and anchor.binds
                    and len(anchor.words) == len(row.words)
                    and row.role == Role.BODY
                ):
                    filled.add(row)
        return frozenset(filled)


def _rows_by_page(table: Table) -> dict[DocumentPage, list[Row]]:
    rows = defaultdict(list)
    for row in table.rows:
        rows[row.page].append(row)
    return rows


def _turns_in(table: Table) -> dict[Row, tuple[int, int]]:
    turns, in_table = {}, 0
    on_page: Counter[DocumentPage] = Counter()
    for row in table.rows:
        turns[row] = in_table % 2, on_page[row.page] % 2
        if not row.original:
            in_table += 1
            on_page[row.page] += 1
    return turns
