"""The rows of the body in their new order, each with its place in the old."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pytest_pdfcmp._compare.match.blocks import Piece, WordPair
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.sequences import in_order
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._document.structure import Role, Row, Word


class RowPair(NamedTuple):
    """A paragraph that a page break cuts on either side is several."""

    rank: int
    """Its place in the old order."""
    pairs: Sequence[WordPair]

    @property
    def start(self) -> Word:
        """On the new side."""
        return self.pairs[0][1]

    @property
    def old(self) -> Row:
        return self.pairs[0][0].row

    @property
    def new(self) -> Row:
        return self.pairs[0][1].row


def displaced_words(pieces: Sequence[Piece], match: Match) -> set[Word]:
    """The new words that moved past other text on the page, and are not merely read in another order."""
    body = [piece for piece in pieces if piece.pairs and piece.roles == {Role.BODY}]
    out_of_order = match.words.out_of_order
    kept = [piece for piece in body if piece.pairs[0][1] not in out_of_order]
    displaced: set[Word] = set()
    for is_out_of_order, group in groupby(body, lambda piece: piece.pairs[0][1] in out_of_order):
        stretch = list(group)
        if is_out_of_order and any(_has_passed(stretch[0], other) for other in kept or stretch):
            for piece in stretch:
                displaced.update(new for _, new in piece.pairs)
    return displaced


def _has_passed(piece: Piece, other: Piece) -> bool:
    sides = (piece.old, other.old), (piece.new, other.new)
    if not all(own.is_in_line_with(box) for own, box in sides):
        return False
    was_above = (piece.old_page.number, piece.old.top) < (other.old_page.number, other.old.top)
    return was_above != ((piece.new_page.number, piece.new.top) < (other.new_page.number, other.new.top))


def row_order(displaced: set[Word], match: Match, whole: WholeText) -> list[RowPair]:
    """Of the whole document, without the rows that are only read in another order."""
    found = list(_pairs_by_row(whole))
    as_paired = {pair.old: at for at, pair in enumerate(match.page_pairs)}
    others = []
    for at, pairs in enumerate(found):
        old, new = pairs[0]
        if new not in match.words.out_of_order:
            others.append((at, (as_paired[old.page.number], old.index)))
    ranks = _ranks([place for _, place in others])
    kept = dict(in_order([(at, ranks[place]) for at, place in others]))
    found = [pairs for at, pairs in enumerate(found) if at in kept or pairs[0][1] in displaced]
    places = [(pairs[0][0].page.number, pairs[0][0].index) for pairs in found]
    ranks = _ranks(places)
    return [RowPair(ranks[place], pairs) for place, pairs in zip(places, found, strict=True)]


def _ranks(places: Sequence[tuple[int, int]]) -> dict[tuple[int, int], int]:
    return {place: rank for rank, place in enumerate(sorted(places))}


def _pairs_by_row(whole: WholeText) -> Iterator[list[WordPair]]:
    for page in whole.new.values():
        for row in page.rows_of(Role.BODY):
            pairs = [(old, word) for word in row.words if (old := whole.partner(word))]
            for old_row, group in groupby(pairs, lambda pair: pair[0].row):
                if old_row.role == Role.BODY:
                    yield list(group)
