"""Holds every piece against the rules of layout, and describes what they do not predict."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from pytest_pdfcmp._compare.causes import cause_id
from pytest_pdfcmp._compare.match.blocks import Piece, WordPair
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch
from pytest_pdfcmp._compare.measure.diffs import about_words, wording_of
from pytest_pdfcmp._compare.measure.style import Styles
from pytest_pdfcmp._compare.rules.layout.downward import Downward
from pytest_pdfcmp._compare.rules.layout.page import (
    MARGINS,
    Margins,
    margin_change,
    new_margins,
    new_right_margin,
    was_resized,
)
from pytest_pdfcmp._compare.rules.layout.page_turns import PageTurns
from pytest_pdfcmp._compare.rules.layout.placements import ColumnSlides, alignment_claims, leading_claims
from pytest_pdfcmp._compare.rules.layout.row_heights import RowHeights
from pytest_pdfcmp._compare.rules.layout.side_edges import SideEdges
from pytest_pdfcmp._compare.rules.layout.sideways import Sideways
from pytest_pdfcmp._compare.rules.layout.spacing import Spacing
from pytest_pdfcmp._compare.rules.layout.ties import neighbours_of
from pytest_pdfcmp._compare.rules.layout.typesetting import typesetting_problems, unlike_leadings
from pytest_pdfcmp._compare.rules.layout.vertical_margins import (
    NewMargin,
    new_bottom_margin,
    new_top_margin,
    other_page_ends,
)
from pytest_pdfcmp._compare.rules.sorts import with_alternatives
from pytest_pdfcmp._document.lines import SAME_EDGE, Edge
from pytest_pdfcmp._document.structure import DocumentPage, Role
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.claims import Claim, Rule
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Point

# In em. A block that goes this far up or down as it goes sideways may have changed columns.
MIN_COLUMN_HOP = 3

_FIGURES = (Subject.FILL, Subject.RULE, Subject.SHAPE, Subject.DRAWING)


class Layout:
    def __init__(
        self, pieces: Sequence[Piece], match: Match, marks: MarkMatch, styles: Styles, heights: RowHeights
    ) -> None:
        self._pieces, self._match, self._styles = pieces, match, styles
        neighbours = neighbours_of(pieces)
        self._margins = Margins()
        self._sideways = Sideways(pieces, neighbours, match, self._margins)
        if self._sideways.unpredicted and (margins := new_margins(pieces, self._sideways.unpredicted)):
            self._margins, self._sideways = margins, Sideways(pieces, neighbours, match, margins)
        self._edges = SideEdges(pieces, marks)
        if not self._margins.change and _has_other_paper(match) and any(self._margins.of(pieces[0])):
            self._margins = new_right_margin(pieces[0], self._edges.right_shift()) or self._margins
            self._sideways = Sideways(pieces, neighbours, match, self._margins)
        self._spacing = Spacing(pieces, match, marks, heights)
        is_disturbed = (
            bool(self._margins.change) or self._spacing.has_a_rule or _is_disturbed(pieces, match, marks)
        )
        self._downward = Downward(pieces, neighbours, match, marks, is_disturbed=is_disturbed)
        self._margin_changes = [self._margins.change] if self._margins.change else []
        drops = self._downward.unpredicted
        page_ends = other_page_ends(match) if not is_disturbed and None in drops.values() else None
        if page_ends:
            self._margin_changes.append(page_ends)
        self._early_ends = [] if page_ends else list(PageTurns(pieces, match, marks).early_ends())
        if not is_disturbed and (page_ends or self._early_ends):
            drops = Downward(pieces, neighbours, match, marks, is_disturbed=True).unpredicted
        self._drops = dict(drops)
        if drops:
            top_margin = _with_figures_above(new_top_margin(pieces, drops, match), match, marks)
            for margin in filter(None, [top_margin, new_bottom_margin(pieces, drops)]):
                self._margin_changes.append(margin.change)
                for piece in margin.pieces:
                    del self._drops[piece]
        if self._spacing.has_a_rule:
            self._spacing.explain(self._drops)
        slides = {piece: round(self._own_slide(piece), 1) for piece in self._sideways.unpredicted}
        self._columns = ColumnSlides(pieces, slides, match)
        self.kept = [*self._spacing.kept, *self._columns.kept]
        """The gaps and columns that are as they were, where others are not."""
        self._hops = set(filter(self._changed_columns, self._sideways.unpredicted)) if is_disturbed else set()

    def changes(self) -> Iterator[Change]:
        for margins in self._margin_changes:
            for old, new in self._match.paired_pages:
                yield margins.on_pages(old.number, new.number)
        described: set[Piece] = set()
        yield from self._typesetting_changes(described)
        yield from self._spacing.changes
        yield from self._moves(described)
        yield from self._early_ends
        if self._margins.change or _has_other_paper(self._match):
            yield from self._edges.misalignments(self._margins, described.union(self._sideways.left_behind))
        for piece in self._sideways.left_behind:
            change = self._about([piece], Property.ALIGNMENT)
            yield replace(change, shift=(0.0, 0.0))
        yield from self._followers(described)

    def _changed_columns(self, piece: Piece) -> bool:
        """Text that flows on in the next column starts where that column's text does."""
        right, down = piece.across[Edge.START], piece.down[Edge.START]
        turns = self._match.page_partners.get(piece.old_page) is not piece.new_page
        if not turns and (abs(down) <= MIN_COLUMN_HOP * piece.em or right * down > 0):
            return False
        page = self._match.page_partners.get(piece.new_page, piece.old_page)
        paragraphs = [row for row in page.rows if not row.blocks[1:] and row.box.height > 2 * row.size]
        starts = [row.box.left for row in paragraphs]
        indent = min((piece.old.left - start for start in starts if start <= piece.old.left + 1), default=0)
        return any(abs(start + indent - piece.new.left) <= SAME_EDGE for start in starts)

    def _typesetting_changes(self, described: set[Piece]) -> Iterator[Change]:
        groups = defaultdict(list)
        leadings = unlike_leadings(self._pieces)
        for piece in self._pieces:
            room, has_narrowed = self._sideways.room_of(piece), self._edges.has_narrowed(piece, self._margins)
            own = list(
                typesetting_problems(piece, room, self._match, self._styles, has_narrowed=has_narrowed)
            )
            for problem in own or leadings.get(piece, []):
                # Paragraphs that were set anew are one change, whatever their widths.
                key = problem.what if problem.what == Property.WRAPPING else problem
                groups[piece.old_page, piece.new_page, key].append((piece, problem))
                described.add(piece)
        by_problem = defaultdict(set)
        for piece, problem in chain.from_iterable(groups.values()):
            by_problem[problem].add(piece)
        for found in groups.values():
            pieces, problems = zip(*found, strict=True)
            change = replace(self._about(pieces, problems[0].what), old=problems[0].old, new=problems[0].new)
            new_lines = chain.from_iterable(piece.lines[1] for piece in pieces)
            lines = [f"{line.left:.0f} {line.right:.0f}" for line in new_lines]
            change = replace(change, digest=digest_of(change.digest, *lines))
            if problems[0].what == Property.LINE_SPACING:
                claims = leading_claims(problems[0], by_problem[problems[0]], self._pieces, self._match)
                change = with_alternatives(change, claims)
            yield change

    def _moves(self, described: set[Piece]) -> Iterator[Change]:
        """One change for all the blocks that went the same way, or that left the same column."""
        slid, dropped = set(self._sideways.unpredicted), self._drops
        groups: dict[Hashable, list[tuple[Piece, Point | None]]] = defaultdict(list)
        for piece in self._pieces:
            if (piece not in slid and piece not in dropped) or piece in self._hops:
                continue
            right, down = self._own_slide(piece) if piece in slid else 0.0, dropped.get(piece, 0.0)
            shift = None if down is None else (round(right, 1), round(down, 1))
            columns = self._sideways.columns[piece]
            way: Hashable = columns[0] if columns and not down and shift else shift
            groups[piece.old_page, piece.new_page, piece if piece.subject else way].append((piece, shift))
            described.add(piece)
        merged: dict[Hashable, list[tuple[Piece, Point | None]]] = defaultdict(list)
        for key, moves in groups.items():
            first, shift = moves[0]
            rights = [shift[0] for _, shift in moves if shift]
            is_one_way = not rights or max(rights) - min(rights) <= SAME_EDGE
            is_plain = is_one_way and not first.subject
            if first.subject and first.subject.subject in _FIGURES:
                key = first.old_page, first.new_page, shift, Subject.DRAWING
            merged[(first.old_page, first.new_page, shift) if is_plain else key] += moves
        yield from map(self._move, merged.values())

    def _own_slide(self, piece: Piece) -> float:
        """How far a piece went right, measured at the edge that it was aligned by."""
        columns = self._sideways.columns[piece]
        edge = columns[0].edge if columns else min(piece.edges, key=lambda edge: abs(piece.across[edge]))
        return piece.across[edge]

    def _move(self, moves: Sequence[tuple[Piece, Point | None]]) -> Change:
        pieces = [piece for piece, _ in moves]
        shifts = [shift for _, shift in moves if shift]
        furthest = max(shifts, key=lambda shift: abs(shift[0]), default=None)
        rights = [right for right, _ in shifts]
        is_realigned = bool(rights) and max(rights) - min(rights) > SAME_EDGE
        change = self._about(pieces, Property.ALIGNMENT if is_realigned else Property.POSITION)
        if pieces[0].subject and pieces[1:]:
            change = _about_figures([piece.subject for piece in pieces if piece.subject])
        digest = digest_of(change.digest, repr(shifts)) if is_realigned else change.digest
        change = replace(change, shift=furthest, digest=digest)
        is_running = all(piece.roles <= {Role.HEADER, Role.FOOTER} for piece in pieces)
        if is_running and self._margin_changes and furthest and not any(rights):
            # It stands in a margin, and goes by some share of what that grew.
            return replace(change, claims=(Claim(Rule.PAGE, MARGINS, digest=cause_id(change)),))
        if len(shifts) < len(moves) or not furthest or any(down for _, down in shifts):
            return change
        if is_realigned:
            return with_alternatives(change, alignment_claims(pieces, self._pieces))
        return with_alternatives(change, self._columns.claims(pieces, furthest[0]))

    def _about(self, pieces: Sequence[Piece], what: Property) -> Change:
        first = pieces[0]
        if first.subject:
            return replace(first.subject, property=what)
        change = about_words(Kind.LAYOUT, what, _word_pairs(pieces))
        return replace(change, digest=digest_of(*sorted({_name(piece) for piece in pieces})))

    def _followers(self, described: set[Piece]) -> Iterator[Change]:
        """For each page, a change for the text that only made way, or that came from another page."""
        partners = self._match.page_partners
        moved: dict[DocumentPage, list[Piece]] = defaultdict(list)
        reflowed: dict[DocumentPage, None] = {}
        for piece in self._pieces:
            if partners.get(piece.old_page) is not piece.new_page:
                if piece.roles <= {Role.BODY, Role.FOOTNOTE}:
                    pages = piece.new_page, partners.get(piece.old_page)
                    reflowed.update((page, None) for page in pages if page in partners and page)
            elif piece not in described and not (
                piece in self._sideways.in_place and piece in self._downward.in_place
            ):
                moved[piece.new_page].append(piece)
        for page in reflowed:
            change = Change(Kind.LAYOUT, Subject.PAGE, Property.FLOW, follows=True)
            yield change.on_pages(partners[page].number, page.number)
        for pieces in moved.values():
            pairs = _word_pairs(pieces)
            change = (
                about_words(Kind.LAYOUT, Property.POSITION, pairs)
                if pairs
                else self._about(pieces, Property.POSITION)
            )
            shift = (
                _furthest(piece.across[0] for piece in pieces),
                _furthest(piece.down[0] for piece in pieces),
            )
            yield replace(change, property=Property.POSITION, shift=shift, follows=True)


def _with_figures_above(margin: NewMargin | None, match: Match, marks: MarkMatch) -> NewMargin | None:
    """A logo above the first line may be part of the text or of the page, so it is named if it went along."""
    first = match.old[min(match.old)] if margin else None
    if not margin or not first:
        return None
    top = min((row.box.top for row in first.rows_of(Role.BODY)), default=0)
    went = []
    for old, new in marks.twins:
        is_above = old.page is first and old.mark.box.bottom <= top and not old.is_white
        is_figure = old.mark.paint.subject in (Subject.PICTURE, Subject.SHAPE)
        if is_above and is_figure and abs(new.mark.box.top - old.mark.box.top) > SAME_EDGE:
            went.append(old.mark)
    if not went:
        return margin
    noun = Subject.PICTURE if all(mark.bitmap for mark in went) else Subject.DRAWING
    widths = sorted({f"{mark.box.width:.0f}" for mark in went if mark.bitmap})
    digest = digest_of(cause_id(margin.change), *widths)
    wording = f"{margin.change.new}, and the {noun} above the text goes along"
    return margin._replace(change=margin_change(wording, digest=digest))


def _about_figures(moves: Sequence[Change]) -> Change:
    """Marks that lie apart and went the same way, such as the bars of a chart."""
    subjects = {move.subject for move in moves}
    return replace(
        moves[0],
        subject=Subject.DRAWING if len(subjects) > 1 else moves[0].subject,
        count=1 if len(subjects) > 1 else sum(move.count for move in moves),
        regions=tuple(chain.from_iterable(move.regions for move in moves)),
        old_regions=tuple(chain.from_iterable(move.old_regions for move in moves)),
        digest=digest_of(*sorted(move.digest for move in moves)),
    )


def _has_other_paper(match: Match) -> bool:
    return any(
        was_resized(old.elements.page.frame, new.elements.page.frame) for old, new in match.paired_pages
    )


def _is_disturbed(pieces: Sequence[Piece], match: Match, marks: MarkMatch) -> bool:
    """Whether anything takes other room than it did."""
    return (
        bool(match.words.edited or match.words.out_of_order)
        or not all(piece.is_rigid for piece in pieces)
        or _has_other_paper(match)
        or any(map(marks.left_on, match.pages))
    )


def _name(piece: Piece) -> str:
    return wording_of([new for _, new in piece.pairs])


def _furthest(lengths: Iterable[float]) -> float:
    furthest: float = max(lengths, key=abs)
    return round(furthest, 1)


def _word_pairs(pieces: Sequence[Piece]) -> list[WordPair]:
    return list(chain.from_iterable(piece.pairs for piece in pieces))
