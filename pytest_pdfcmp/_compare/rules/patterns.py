"""Predicts the marks that come and go with rows: the rules, bullets and stripes of their fellows."""

from itertools import islice

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch, PlacedMark
from pytest_pdfcmp._compare.rules.attachments import Attachments
from pytest_pdfcmp._document.anchors import Anchor, Relation
from pytest_pdfcmp._document.lines import SAME_EDGE
from pytest_pdfcmp._document.structure import Role, Row, Table

# A heading, three rows and a total: a longer table that is striped has a second stripe.
MAX_ROWS_OF_ONE_STRIPE = 5


class Patterns:
    def __init__(self, match: Match, marks: MarkMatch, attachments: Attachments) -> None:
        self._match, self._marks, self._partners = match, marks, match.words.partners
        self._attachments = attachments

    def predict(self, placed: PlacedMark) -> bool:
        """Whether it comes or goes as the marks around it say that it should."""
        for anchor in placed.anchors:
            row = anchor.words[0].row
            is_with_lone_words = self._partners.keys().isdisjoint(anchor.words)
            if (is_with_lone_words or row.role == Role.FOOTNOTE) and self._has_a_fellow(placed, anchor):
                return True
            if anchor.relation == Relation.BEHIND and anchor.binds and self._is_shifted_stripe(placed, row):
                return True
        return False

    def _has_a_fellow(self, placed: PlacedMark, anchor: Anchor) -> bool:
        """A new row has the rule, fill or bullet of the rows around it. Its cause says which."""
        box, side = placed.mark.box, self._match.new if placed.page.is_new else self._match.old
        pages = [side[n] for n in range(placed.page.number - 1, placed.page.number + 2) if n in side]
        if anchor.words[0].row.role == Role.FOOTNOTE:
            pages = list((self._match.old if placed.page.is_new else self._match.new).values())
        for page in pages:
            for other in self._marks.by_page[page]:
                if other.mark[2:5] != placed.mark[2:5] or other is placed:
                    continue
                near = other.mark.box
                is_in_line = max(abs(near.left - box.left), abs(near.right - box.right)) <= SAME_EDGE
                is_in_row = max(abs(near.top - box.top), abs(near.bottom - box.bottom)) <= SAME_EDGE
                if (is_in_line or is_in_row) and self._belongs_to_kept_words(other, anchor.relation):
                    return True
        return False

    def _belongs_to_kept_words(self, placed: PlacedMark, relation: Relation) -> bool:
        anchors = [anchor for anchor in placed.anchors if anchor.relation == relation]
        return any(word in self._partners for anchor in anchors for word in anchor.words)

    def _is_shifted_stripe(self, placed: PlacedMark, row: Row) -> bool:
        """Below a new row, each stripe passes to the next row. Both sides must still take turns."""
        partner = next(filter(None, map(self._partners.get, row.words)), None)
        if not partner or not row.table or not partner.row.table:
            return False
        if _turns_of(row) == _turns_of(partner.row):
            return False
        if self._is_the_only_fill(placed, row.table):
            return False
        stripes = []
        for member in (row, partner.row):
            assert member.table
            rows = [other for other in member.table.rows if other.page is member.page]
            striped = [at for at, other in enumerate(rows) if self._has_stripe(other, placed)]
            if striped and striped != list(range(striped[0], striped[-1] + 1, 2)):
                return False
            stripes.append((rows.index(member), striped, len(rows)))
        at, striped, count = stripes[1]
        is_between_stripes = bool({at - 1, at + 1}.intersection(striped)) and at not in striped
        # A few rows at the turn of a page show no pattern.
        is_too_short = count <= 3 and any(self._has_stripe(other, placed) for other in partner.row.table.rows)
        return is_between_stripes or (not striped and is_too_short)

    def _is_the_only_fill(self, placed: PlacedMark, table: Table) -> bool:
        """Then it picks out its row, such as a total."""
        filled = (row for row in table.rows if self._has_stripe(row, placed))
        return len(table.rows) > MAX_ROWS_OF_ONE_STRIPE and not any(islice(filled, 1, 2))

    def _has_stripe(self, row: Row, like: PlacedMark) -> bool:
        for other, anchor in self._attachments.to(row, Relation.BEHIND):
            paints = like.mark.paint, other.mark.paint
            is_alike = paints[0] == paints[1] or (
                paints in self._attachments.repaints and row.page.is_new != like.page.is_new
            )
            if is_alike and anchor.binds and len(anchor.words) == len(row.words) and row.role == Role.BODY:
                return True
        return False


def _turns_of(row: Row) -> tuple[int, int]:
    """Whether it is an odd row of its table, and of its page. Producers count stripes in either way."""
    assert row.table
    before = [other for other in row.table.rows[: row.table.rows.index(row)] if not other.original]
    return len(before) % 2, sum(other.page is row.page for other in before) % 2
