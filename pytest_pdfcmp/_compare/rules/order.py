"""Text that changed places with other text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from pytest_pdfcmp._compare.match.blocks import Piece
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.measure.diffs import about_words, last_words, wording_of
from pytest_pdfcmp._document.structure import Role
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.files import digest_of


def reorderings(pieces: Sequence[Piece], match: Match) -> Iterator[Change]:
    body = [piece for piece in pieces if piece.pairs and piece.roles == {Role.BODY}]
    out_of_order = match.words.out_of_order
    in_order = [piece for piece in body if piece.pairs[0][1] not in out_of_order]
    before = ""
    for is_out_of_order, group in groupby(body, lambda piece: piece.pairs[0][1] in out_of_order):
        stretch = list(group)
        # Text that is only read in another order has passed nothing on the page.
        if is_out_of_order and any(_has_passed(stretch[0], other) for other in in_order):
            for _, found in groupby(stretch, lambda piece: (piece.old_page, piece.new_page)):
                on_page = list(found)
                change = about_words(Kind.TEXT, Property.ORDER, [pair for p in on_page for pair in p.pairs])
                names = {wording_of(new for _, new in piece.pairs) for piece in on_page}
                yield replace(change, new=before, digest=digest_of(*sorted(names)))
        before = last_words(stretch[-1].pairs[0][1].row)


def _has_passed(piece: Piece, other: Piece) -> bool:
    sides = (piece.old, other.old), (piece.new, other.new)
    if not all(own.is_in_line_with(box) for own, box in sides):
        return False
    was_above = (piece.old_page.number, piece.old.top) < (other.old_page.number, other.old.top)
    return was_above != ((piece.new_page.number, piece.new.top) < (other.new_page.number, other.new.top))
