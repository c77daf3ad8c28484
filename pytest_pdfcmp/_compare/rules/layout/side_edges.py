"""What stood at the left or the right edge of the text goes with that edge, to new margins or other paper."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from pytest_pdfcmp._compare.match.blocks import Piece
from pytest_pdfcmp._compare.match.marks import MarkMatch, MarkPair
from pytest_pdfcmp._compare.measure.diffs import first_words, wording_of
from pytest_pdfcmp._compare.rules.layout.lengths import in_round_units
from pytest_pdfcmp._compare.rules.layout.page import Margins, margin_change
from pytest_pdfcmp._document.anchors import Anchor, Relation
from pytest_pdfcmp._document.boxes import as_regions
from pytest_pdfcmp._document.lines import SAME_EDGE, SPACE_WIDTH, Edge, Line, lines_of
from pytest_pdfcmp._document.structure import DocumentPage, Role, Row
from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.geometry import Box

# In points. A border lies half outside its box, and a browser rounds both it and the paper.
AT_THE_EDGE = 2 * SAME_EDGE


class _AtEdge(NamedTuple):
    """Something that started or ended at an edge of the text."""

    old_page: DocumentPage
    new_page: DocumentPage
    new: Box
    edge: Edge
    shift: float
    name: str
    identity: str


class SideEdges:
    def __init__(self, pieces: Sequence[Piece], marks: MarkMatch) -> None:
        self._pieces, self._marks, self._edges_of = pieces, marks, cache(self._find_edges)
        self._left = min((piece.old.left for piece in pieces if piece.roles == {Role.BODY}), default=0)

    def right_shift(self) -> float | None:
        """How far the right edge went, if several things were at it and they all agree."""
        found = [thing for thing in self._things(()) if thing.edge == Edge.END]
        shifts = [thing.shift for thing in found]
        is_agreed = len({thing.identity for thing in found}) > 1 and max(shifts) - min(shifts) <= AT_THE_EDGE
        return sorted(shifts)[len(shifts) // 2] if is_agreed else None

    def misalignments(self, margins: Margins, described: Collection[Piece]) -> Iterator[Change]:
        """A change for each thing that has left its edge."""
        seen = set()
        for thing in self._things(described):
            shifts = margins.between(thing.old_page, thing.new_page)
            side, shift = ("left", shifts.left) if thing.edge == Edge.START else ("right", shifts.right)
            excess, key = thing.shift - shift, (thing.new_page, thing.identity)
            if abs(shift) <= AT_THE_EDGE or abs(excess) <= AT_THE_EDGE or key in seen:
                continue
            seen.add(key)
            way = "outside" if (excess < 0) == (thing.edge == Edge.START) else "inside"
            words = f"{thing.name} is {in_round_units([abs(excess)])} {way} the new {side} margin"
            change = replace(margin_change(words, digest=thing.identity), regions=as_regions([thing.new]))
            yield change.on_pages(thing.old_page.number, thing.new_page.number)

    def has_narrowed(self, piece: Piece, margins: Margins) -> bool:
        """Whether a paragraph wrapped at the right edge, and now leaves room there for its next words."""
        shifts = margins.between(piece.old_page, piece.new_page)
        if not piece.pairs or not (piece.give or any(shifts)) or Edge.START not in piece.edges:
            return False
        old_word, new_word = piece.pairs[0]
        old, new = lines_of(old_word.block.words), lines_of(new_word.block.words)
        edges = self._edges_of(piece.old_page)
        if not edges or piece.pairs[0][0].row.blocks[1:] or not old[1:] or not new[1:]:
            return False
        left, right = edges
        if abs(old[-1].left - left) > SAME_EDGE or min(_ends_with_next_word(old)) < right:
            return False
        # One early break may be that of words which are tied together.
        early = [end + piece.em / 2 < right + shifts.right for end in _ends_with_next_word(new)]
        return 2 * sum(early) > len(early)

    def _find_edges(self, page: DocumentPage) -> tuple[float, float] | None:
        """The right margin is like the left, unless a header or footer ends elsewhere and bounds the text."""
        body = [row.box for row in page.rows_of(Role.BODY) if row.is_level]
        if not body or min(box.left for box in body) > self._left + AT_THE_EDGE:
            return None  # Its text does not show the margin.
        text = Box.union(body)
        right = page.box.right - text.left
        for row in page.rows_of(Role.HEADER, Role.FOOTER):
            is_as_wide = row.blocks[1:] and abs(row.box.left - text.left) <= SAME_EDGE
            if is_as_wide and abs(row.box.right - text.right) <= SAME_EDGE:
                right = row.box.right
        return text.left, right

    def _things(self, described: Collection[Piece]) -> Iterator[_AtEdge]:
        for piece in self._pieces:
            if piece.pairs and piece not in described:
                yield from self._of_text(piece)
        for pair in self._marks.twins:
            # One that went elsewhere was taken along by its words, or is told as a move.
            if abs(pair.new.mark.box.left - pair.old.mark.box.left) <= SAME_EDGE:
                yield from self._of_mark(pair)
        for pair in self._marks.stretched:
            yield from self._of_mark(pair)

    def _of_text(self, piece: Piece) -> Iterator[_AtEdge]:
        """A line of the body may end at the edge by chance, but hardly a cell."""
        row, edges = piece.pairs[0][0].row, self._edges_of(piece.old_page)
        if not edges or not row.is_level or Edge.END not in piece.edges:
            return
        is_set_apart = row.role in (Role.HEADER, Role.FOOTER) or bool(row.blocks[1:])
        if is_set_apart and abs(piece.old.right - edges[1]) <= SAME_EDGE < piece.old.left - edges[0]:
            words = [new for _, new in piece.pairs]
            names = _table_names(row) or (f"the {row.role.name.lower()}'s text", wording_of(words))
            yield _AtEdge(piece.old_page, piece.new_page, piece.new, Edge.END, piece.across[Edge.END], *names)

    def _of_mark(self, pair: MarkPair) -> Iterator[_AtEdge]:
        edges, old, new = self._edges_of(pair.old.page), pair.old.mark.box, pair.new.mark.box
        if not edges or pair.old.is_white or pair.old.is_in_a_crowd:
            return
        for edge, place, before, after in zip(
            (Edge.START, Edge.END), edges, (old.left, old.right), (new.left, new.right), strict=True
        ):
            if abs(before - place) > AT_THE_EDGE:
                continue
            anchors = pair.old.anchors
            if anchors and _goes_with_its_words(anchors[0], old):
                return
            paint = pair.old.mark.paint
            names = f"a {paint.subject}", repr((paint, round(old.width)))
            for anchor in anchors:
                if anchor.relation in (Relation.BEHIND, Relation.BELOW):
                    names = _table_names(anchor.words[0].row) or names
            yield _AtEdge(pair.old.page, pair.new.page, new, edge, after - before, *names)


def _goes_with_its_words(anchor: Anchor, box: Box) -> bool:
    """An underline or a highlight is wherever its words wrap to. A stripe hugs its whole row."""
    return anchor.binds and anchor.is_hugged_by(box) and anchor.words[0].block is anchor.words[-1].block


def _table_names(row: Row) -> tuple[str, str] | None:
    """The name and identity of a row's table, which stand for all its cells, rules and stripes."""
    if not row.table:
        return None
    words = row.table.first_row.words
    return f'the table "{first_words(words)}"', wording_of(words)


def _ends_with_next_word(lines: Sequence[Line]) -> list[float]:
    return [line.right + SPACE_WIDTH * line.size + after.first_word_width for line, after in pairwise(lines)]
