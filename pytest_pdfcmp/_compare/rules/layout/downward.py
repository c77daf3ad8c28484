"""Predicts how far each piece went up or down, from what stands above it."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from pytest_pdfcmp._compare.match.blocks import Piece
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch
from pytest_pdfcmp._compare.rules.layout.above import FLOWING, Above, Bodies
from pytest_pdfcmp._compare.rules.layout.page import frame_drops
from pytest_pdfcmp._compare.rules.layout.ties import Neighbours, Ties
from pytest_pdfcmp._document.lines import SAME_EDGE, Edge
from pytest_pdfcmp._document.structure import DocumentPage, Role, Row
from pytest_pdfcmp._model.geometry import Box

# In em: the most space that a template leaves between two things that were not neighbours before.
MAX_NEW_GAP = 4.0


class Downward:
    """Finds the pieces whose vertical move nothing predicts. Unless `is_disturbed`, none should move."""

    def __init__(
        self,
        pieces: Sequence[Piece],
        neighbours: Neighbours,
        match: Match,
        marks: MarkMatch,
        *,
        is_disturbed: bool,
    ) -> None:
        self._match, self._is_disturbed, self._bodies = match, is_disturbed, Bodies(match, marks)
        self._gives = {piece.pairs[0][1].block: piece.give for piece in pieces if piece.give}
        self._cells: dict[Row, list[Piece]] = defaultdict(list)
        for piece in pieces:
            if piece.pairs:
                self._cells[piece.pairs[0][0].row].append(piece)
        self._changed_blocks = {
            piece.pairs[0][1].block for piece in pieces if piece.pairs and not piece.is_rigid
        }
        self.in_place = {piece for piece in pieces if self._has_drop(piece, [0], match.tolerance)}
        self.unpredicted: dict[Piece, float | None] = {}
        """How far each piece went down by itself. None if that took it to another page."""
        self._predict(sorted(pieces, key=lambda p: (p.new_page.number, p.new.top, p.new.left)), neighbours)

    def _has_drop(self, piece: Piece, drops: Sequence[float], slack: float) -> bool:
        match = self._match
        old_page, new_page = piece.old_page, piece.new_page
        if not piece.roles <= set(FLOWING):
            old_page, new_page = (
                match.overflows.get(old_page, old_page),
                match.overflows.get(new_page, new_page),
            )
        if match.page_partners.get(old_page) is not new_page:
            return False
        return any(abs(shift - drop) <= slack for shift, drop in product(piece.down, drops))

    def _predict(self, pieces: Sequence[Piece], neighbours: Neighbours) -> None:
        ties = Ties(lambda piece: piece.down)
        for left, right in neighbours.side_by_side:
            for edge in Edge:
                ties.tie(left, edge, right, edge)
                ties.tie(right, edge, left, edge)
        stacked = [pair for pair in neighbours.stacked if pair[0].roles & pair[1].roles]
        for above, below in stacked:
            ties.tie(above, Edge.END, below, Edge.START)
        ties.predicted = dict.fromkeys((p for p in self.in_place if p.is_rigid), (0.0, 0.0, 0.0))
        fixed = [piece for piece in pieces if piece not in ties.predicted and self._is_fixed(piece)]
        ties.spread(fixed)
        # Only what holds on to the foot or the middle of the page can push the things above it.
        upward = Ties(lambda piece: piece.down)
        for above, below in stacked:
            upward.tie(below, Edge.START, above, Edge.END)
        upward.predicted = dict(ties.predicted)
        ties.spread(upward.spread(fixed))

        for piece in pieces if self._is_disturbed else ():
            if piece not in ties.predicted and self._keeps_its_place_in_the_flow(piece):
                ties.spread([piece])
        for piece in pieces:
            if piece in ties.predicted:
                continue
            if self.unpredicted and self._keeps_its_place_in_the_flow(piece):
                ties.spread([piece])
            else:
                drop = self._own_drop(piece)
                self.unpredicted.update(dict.fromkeys([piece, *ties.spread([piece])], drop))

    def _is_fixed(self, piece: Piece) -> bool:
        """Whether it holds on to the page, which may have another size."""
        is_running = piece.roles <= {Role.HEADER, Role.FOOTER}
        drops = frame_drops(piece.old_page, piece.new_page, with_middle=not is_running)
        if piece in self.in_place or (drops and self._has_drop(piece, drops, SAME_EDGE)):
            return True
        if is_running and piece.give:
            return self._has_drop(piece, [0, *drops], piece.give * (piece.old.height + piece.em) + SAME_EDGE)
        return False

    def _keeps_its_place_in_the_flow(self, piece: Piece) -> bool:
        roles = piece.roles
        if roles == {Role.FOOTNOTE}:
            before, after = _room_below_footnotes(piece.old_page), _room_below_footnotes(piece.new_page)
            return abs(before - after) <= piece.em
        if roles <= {Role.HEADER, Role.FOOTER}:
            return False
        if (
            Role.REPEATED_HEADING in roles
            and self._match.page_partners.get(piece.old_page) is not piece.new_page
        ):
            return True  # It is a copy, and has no place of its own on the other side.
        if self._went_with_the_top_of_its_page(piece):
            return False
        old, new = self._things_above(piece, in_line=True)
        if self._has_left_its_row(piece):
            # It is no cell then, but a line of a block that stands beside another.
            if not old or not new or self._has_passed(piece, old, new):
                return False
            return abs(new.gap - old.gap) <= self._slack(piece, old, new)
        follows_another = not self._is_the_same_thing(piece, old, new) if old and new else old is not new
        if new and self._keeps_its_gap(piece, old, new, follows_another=follows_another):
            return True
        # A cell goes with its row, and a heading with the foot of a table that is set to one side.
        old, new = self._things_above(piece, in_line=False)
        if not new:
            return not self._has_passed(piece, old, new) and self._starts_its_page(piece, was_first=not old)
        return self._keeps_its_gap(piece, old, new, follows_another=follows_another)

    def _went_with_the_top_of_its_page(self, piece: Piece) -> bool:
        """Whether the page's first words moved along with a logo above them, which keeps their gap to it."""
        if not piece.pairs or self._match.page_partners.get(piece.old_page) is not piece.new_page:
            return False
        if any(_top_of_text(word.page) < word.row.box.top - SAME_EDGE for word in piece.pairs[0]):
            return False
        drop = self._bodies.drop_of_marks_above(*piece.pairs[0])
        pushed = _bottom_of_header(piece.new_page) - _bottom_of_header(piece.old_page)
        slack = max(self._match.tolerance, SAME_EDGE) + piece.give * piece.em
        return min(abs(drop), abs(drop - pushed)) > slack

    def _has_left_its_row(self, piece: Piece) -> bool:
        if not piece.pairs:
            return False
        block = piece.pairs[0][0].block
        others = [cell for cell in self._cells[block.row] if cell.pairs[0][0].block is not block]
        row_cells = [cell for cell in others if cell.new_page is piece.new_page]
        return bool(row_cells) and not any(
            abs(cell.down[edge] - piece.down[edge]) <= SAME_EDGE + max(cell.give, piece.give) * piece.em
            for cell, edge in product(row_cells, Edge)
        )

    def _slack(self, piece: Piece, old: Above, new: Above) -> float:
        give = max(piece.give, self._gives.get(new.word.block, 0) if new.word else 0)
        # Both lines are rounded anew.
        return (
            2 * SAME_EDGE + give * (min(old.gap, MAX_NEW_GAP * piece.em) + piece.em / 2)
            if give
            else SAME_EDGE
        )

    def _keeps_its_gap(self, piece: Piece, old: Above | None, new: Above, *, follows_another: bool) -> bool:
        """Below another thing than before, the gap is not known, and need only be a usual one."""
        if self._has_passed(piece, old, new):
            return False
        usual = MAX_NEW_GAP * piece.em
        if not old:
            earlier = self._match.old.get(piece.old_page.number - 1)
            return new.gap <= usual + (self._bodies.height_of_unmatched_marks(earlier) if earlier else 0)
        slack = self._slack(piece, old, new)
        if slack > SAME_EDGE and abs(new.gap - old.gap) <= slack:
            return True
        if self._is_the_same_thing(piece, old, new):
            # Between two rigid blocks this is for the ties to say, which let no errors add up.
            is_tied = piece.is_rigid and new.word is not None and new.word.block not in self._changed_blocks
            return not is_tied and abs(new.gap - old.gap) <= SAME_EDGE
        if not follows_another:
            return abs(new.gap - old.gap) <= SAME_EDGE
        # A figure that is lost may leave its room behind.
        lost = (
            0 if old.elsewhere or old.word else usual + self._bodies.height_of_unmatched_marks(piece.old_page)
        )
        return new.gap <= max(old.gap + piece.em + lost, usual)

    def _has_passed(self, piece: Piece, old: Above | None, new: Above | None) -> bool:
        """Whether what is above it on one side is not on the other. Only text in a new order may be so."""
        out_of_order = self._match.words.out_of_order
        words = [above.word for above in (old, new) if above] + [pair[1] for pair in piece.pairs[:1]]
        if not out_of_order.isdisjoint(words):
            return False
        if self._match.page_partners.get(piece.old_page) is not piece.new_page:
            old = None if _is_a_mark_in_place(old, piece.old) else old
            new = None if _is_a_mark_in_place(new, piece.new) else new
        for above, page, box in ((old, piece.new_page, piece.new), (new, piece.old_page, piece.old)):
            if above and above.elsewhere and above.elsewhere > (page.number, box.top + piece.em):
                return True
        return False

    def _is_the_same_thing(self, piece: Piece, old: Above, new: Above) -> bool:
        """Whether the same thing is above it on both sides, with no unmatched mark in between."""
        if self._bodies.has_unmatched_mark(piece.old_page, piece.old.top - old.gap, piece.old.top):
            return False
        if self._bodies.has_unmatched_mark(piece.new_page, piece.new.top - new.gap, piece.new.top):
            return False
        is_kept = old.elsewhere and new.elsewhere and new.elsewhere[0] == piece.old_page.number
        if old.word and new.word:
            # The last line of a paragraph may hold only words that came or went.
            are_last = all(word is word.block.words[-1] for word in (old.word, new.word))
            partners = self._match.words.partners
            return bool(is_kept or (are_last and new.word.row.role == Role.BODY)) and any(
                partners[word].row is old.word.row for word in new.word.block.words if word in partners
            )
        if not is_kept or not new.elsewhere:
            return False
        return abs(new.elsewhere[1] - (piece.old.top - old.gap)) <= SAME_EDGE

    def _starts_its_page(self, piece: Piece, *, was_first: bool) -> bool:
        match = self._match
        if was_first and match.page_partners.get(piece.old_page) is piece.new_page:
            return piece.give > 0 and abs(piece.new.top - piece.old.top) <= piece.em
        pages = [
            piece.old_page,
            match.page_partners.get(piece.new_page),
            match.new.get(piece.new_page.number - 1),
        ]
        tops = [self._bodies.top_of(page) or 0 for page in pages if page]
        # What is topmost there may be a logo in the margin.
        tops += [_top_of_text(page) for page in pages if page and self._bodies.has_running_mark(page)]
        return piece.new.top <= max(tops) + MAX_NEW_GAP * piece.em

    def _own_drop(self, piece: Piece) -> float | None:
        old, new = self._things_above(piece, in_line=False)
        is_flowing = not piece.roles <= {Role.HEADER, Role.FOOTER}
        if self._is_disturbed and is_flowing and old and new and self._is_the_same_thing(piece, old, new):
            return new.gap - old.gap if abs(new.gap - old.gap) > SAME_EDGE else piece.down[Edge.START]
        is_same_page = self._match.page_partners.get(piece.old_page) is piece.new_page
        if is_same_page and piece.roles == {Role.FOOTER}:
            # It holds on to the bottom edge, which other paper has elsewhere.
            drops = frame_drops(piece.old_page, piece.new_page, with_middle=False)
            return piece.down[Edge.START] - (drops[-1] if drops else 0)
        return piece.down[Edge.START] if is_same_page else None

    def _things_above(self, piece: Piece, *, in_line: bool) -> tuple[Above | None, Above | None]:
        return (
            self._bodies.above(piece.old_page, piece.old, in_line=in_line),
            self._bodies.above(piece.new_page, piece.new, in_line=in_line),
        )


def _is_a_mark_in_place(above: Above | None, box: Box) -> bool:
    """Whether it is a mark that did not move, such as the logo at the head of each page."""
    if not above or above.word or not above.elsewhere:
        return False
    return abs(above.elsewhere[1] - (box.top - above.gap)) <= SAME_EDGE


def _bottom_of_header(page: DocumentPage) -> float:
    return max((row.box.bottom for row in page.rows_of(Role.HEADER)), default=0)


def _top_of_text(page: DocumentPage) -> float:
    return min((row.box.top for row in page.rows_of(*FLOWING) if row.is_level), default=0)


def _room_below_footnotes(page: DocumentPage) -> float:
    return page.box.bottom - max(row.box.bottom for row in page.rows_of(Role.FOOTNOTE))
