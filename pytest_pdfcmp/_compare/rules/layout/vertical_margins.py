"""The top and the bottom margin, which say where the text of every page starts and ends."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from pytest_pdfcmp._compare.match.blocks import Piece
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.measure.diffs import first_words, wording_of
from pytest_pdfcmp._compare.rules.layout.lengths import in_round_units
from pytest_pdfcmp._compare.rules.layout.page import MIN_WITNESSES, growth_of, margin_change
from pytest_pdfcmp._compare.rules.layout.tolerance import SMALL_TOLERANCES
from pytest_pdfcmp._document.lines import SAME_EDGE, Edge
from pytest_pdfcmp._document.structure import DocumentPage, Role
from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.escaping import listed
from pytest_pdfcmp._model.files import digest_of

# In em. Pages of one height end within a heading and two lines of one another.
MAX_RAGGED_FOOT = 4
# One page that ends early may have been broken by hand.
MIN_FULL_PAGES = 2

Drops = Mapping[Piece, float | None]
"""How far each piece went down that nothing else predicts."""


class NewMargin(NamedTuple):
    change: Change
    pieces: Collection[Piece]
    """The pieces whose drops it explains."""


def new_top_margin(pieces: Sequence[Piece], drops: Drops, match: Match) -> NewMargin | None:
    """Where the body starts lower or higher by one distance on every page, and most of it goes along."""
    body = [piece for piece in pieces if piece.roles == {Role.BODY}]
    first = min(body, key=lambda piece: (piece.old_page.number, piece.old.top), default=None)
    drop = drops.get(first) if first else None
    if not first or not drop or abs(drop) <= SMALL_TOLERANCES[-1] or _has_passed_pages(match):
        return None
    for old, new in match.paired_pages:
        tops = _top_of(old, body), _top_of(new, body)
        # Another line may now be the first, and be of another size.
        if not tops[0] or not tops[1] or abs(tops[1] - tops[0] - drop) > min(first.em, abs(drop) / 2):
            return None
    taken = _went_by(drop, pieces, drops)
    stayed = [piece for piece in body if piece not in drops and abs(piece.down[Edge.START]) <= SAME_EDGE]
    is_whole_page = any(piece.roles & {Role.FOOTER, Role.FOOTNOTE} for piece in taken)
    taken = [piece for piece in taken if piece.roles != {Role.HEADER}]
    # Beside another edit, what stands below the first piece is predicted to keep its gap.
    followers = sum(piece not in drops for piece in body) - len(stayed)
    if is_whole_page or len(taken) + followers < max(MIN_WITNESSES, len(stayed) + 1):
        return None
    return NewMargin(_margin_change_except(growth_of("top margin", drop), stayed), taken)


def new_bottom_margin(pieces: Sequence[Piece], drops: Drops) -> NewMargin | None:
    """Footnotes stand on it, so they show how far it went."""
    notes = [piece for piece in pieces if piece.roles == {Role.FOOTNOTE}]
    drop = drops.get(notes[0]) if notes else None
    if not drop or abs(drop) <= SMALL_TOLERANCES[-1] or len(_went_by(drop, notes, drops)) < len(notes):
        return None
    # They may also have gone along with all else, or by themselves and away from their page's number.
    footers = [drops.get(piece) or 0 for piece in pieces if piece.roles == {Role.FOOTER}]
    body = [piece for piece in pieces if piece.roles == {Role.BODY}]
    if _went_by(drop, body, drops) or not any(other * drop > 0 for other in footers):
        return None
    return NewMargin(margin_change(growth_of("bottom margin", -drop)), notes)


def other_page_ends(match: Match) -> Change | None:
    """Where all full pages end higher or lower. That shows a new margin, though only to within a line."""
    full = [(old, new) for old, new in match.paired_pages if old.number + 1 in match.old]
    full = [(old, new) for old, new in full if new.number + 1 in match.new]
    if len(full) < MIN_FULL_PAGES or _has_passed_pages(match):
        return None
    if not all(old.rows_of(Role.BODY) and new.rows_of(Role.BODY) for old, new in full):
        return None
    olds = [_bottom_of_body(old) for old, _ in full]
    news = [_bottom_of_body(new) for _, new in full]
    em = full[0][0].rows_of(Role.BODY)[-1].size
    rise = max(olds) - max(news)
    is_level = all(max(ends) - min(ends) <= MAX_RAGGED_FOOT * em for ends in (olds, news))
    if not is_level or abs(rise) <= em:
        return None
    width, way = ("wider", "higher") if rise > 0 else ("narrower", "lower")
    return margin_change(
        f"bottom margin {width}, so that pages end {in_round_units([round(abs(rise))])} {way}"
    )


def _has_passed_pages(match: Match) -> bool:
    return any(pair.old and pair.old not in match.old for pair in match.page_pairs)


def _top_of(page: DocumentPage, body: Sequence[Piece]) -> float | None:
    """A figure that came over from another page starts it, as a row does."""
    rows = page.rows_of(Role.BODY, Role.REPEATED_HEADING)
    tops = [row.box.top for row in rows]
    for piece in body:
        if not piece.pairs and piece.new_page is page and piece.old_page.number != page.number:
            tops.append(piece.new.top)
    return min(tops, default=None)


def _went_by(drop: float, pieces: Sequence[Piece], drops: Drops) -> list[Piece]:
    return [piece for piece in pieces if (own := drops.get(piece)) and abs(own - drop) <= SAME_EDGE]


def _margin_change_except(wording: str, stayed: Sequence[Piece]) -> Change:
    names, identities = [], []
    for piece in stayed:
        words = [new for _, new in piece.pairs]
        names.append(f"the {piece.subject.subject}" if piece.subject else f'"{first_words(words)}"')
        identities.append(piece.subject.digest if piece.subject else wording_of(words))
    spared = f", but not for {listed(list(dict.fromkeys(names)))}" if names else ""
    return margin_change(wording + spared, digest=digest_of(*identities))


def _bottom_of_body(page: DocumentPage) -> float:
    return max(row.box.bottom for row in page.rows_of(Role.BODY))
