"""Tells a new spacing by the gaps that changed, and not by how far the text below them went."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from pytest_pdfcmp._compare.match.blocks import Piece, WordPair
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch
from pytest_pdfcmp._compare.measure.diffs import about_words, first_words, wording_of
from pytest_pdfcmp._compare.measure.style_sites import table_name, table_site
from pytest_pdfcmp._compare.rules.layout.above import FLOWING, Above, Bodies
from pytest_pdfcmp._compare.rules.layout.row_heights import (
    RowHeights,
    by_fonts,
    goes_on_unseen,
    more_space,
    usual,
)
from pytest_pdfcmp._compare.rules.sorts import SPACING, sort_claim
from pytest_pdfcmp._document.lines import SAME_EDGE, Edge
from pytest_pdfcmp._document.structure import DocumentPage, Role, Row, Table, Word
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.claims import Claim, KeptValue, Place
from pytest_pdfcmp._model.escaping import listed, points

# One gap that changed is as well told by the move of what is below it.
MIN_GAPS = 2

Drops = dict[Piece, float | None]


class _Gap(NamedTuple):
    """The space above a row or a figure."""

    piece: Piece
    growth: float
    above: Word | None


class Spacing:
    """Explains moves where a table's rows, a paragraph's lines or the gaps above one style changed alike."""

    def __init__(self, pieces: Sequence[Piece], match: Match, marks: MarkMatch, heights: RowHeights) -> None:
        self._match, self._heights, self._bodies = match, heights, Bodies(match, marks)
        self._rows: dict[Row, list[Piece]] = defaultdict(list)
        self._figures = [piece for piece in pieces if piece.subject and piece.subject.kind == Kind.GRAPHICS]
        for piece in pieces:
            if piece.pairs and piece.roles <= set(FLOWING) and piece.pairs[0][1].row.is_level:
                self._rows[piece.pairs[0][1].row].append(piece)
        self._gaps: dict[Row, _Gap] = {}
        self._by_style: dict[str, list[_Gap]] = defaultdict(list)
        has_moved = any(abs(piece.down[Edge.END]) > SAME_EDGE for piece in pieces)
        for row, own in self._rows.items() if has_moved else ():
            if gap := self._gap_above(min(own, key=lambda piece: piece.new.top)):
                self._gaps[row] = gap
                if not row.table:
                    self._by_style[_style_of(row)].append(gap)
        self._has_new_leading = has_moved and sum(map(_has_new_leading, pieces)) >= MIN_GAPS
        self.changes: list[Change] = []
        self.kept: list[KeptValue] = []

    @property
    def has_a_rule(self) -> bool:
        return (
            bool(self._heights.growths)
            or self._has_new_leading
            or any(map(_grew_alike, self._by_style.values()))
        )

    def _gap_above(self, piece: Piece) -> _Gap | None:
        """None where it follows another thing than before, or where a new font has a say."""
        if piece.give:
            return None
        found = None
        for in_line in (False, True):
            old = self._bodies.above(piece.old_page, piece.old, in_line=in_line)
            new = self._bodies.above(piece.new_page, piece.new, in_line=in_line)
            if old and new and self._is_the_same(piece, old, new):
                growth = new.gap - old.gap
                if abs(growth) <= SAME_EDGE:
                    return _Gap(piece, 0, new.word)
                found = found or _Gap(piece, round(growth, 1), new.word)
            elif not (old or new or in_line) and self._heads_a_grown_table(piece):
                return _Gap(piece, round(piece.down[Edge.START], 1), None)
        return found

    def _heads_a_grown_table(self, piece: Piece) -> bool:
        is_on_its_page = self._match.page_partners.get(piece.old_page) is piece.new_page
        row = piece.pairs[0][1].row if piece.pairs else None
        return bool(is_on_its_page and row and row.original and row.table in self._heights.growths)

    def _is_the_same(self, piece: Piece, old: Above, new: Above) -> bool:
        if old.word and new.word and new.word.row.role == Role.BODY:
            return self._match.words.partners.get(new.word) is old.word
        if not new.elsewhere or new.elsewhere[0] != piece.old_page.number:
            return False
        return abs(new.elsewhere[1] - (piece.old.top - old.gap)) <= SAME_EDGE

    def explain(self, drops: Drops) -> None:
        """Takes the pieces that the gaps predict out of `drops`, and fills `changes` and `kept`."""
        told: set[Row] = set()
        for table in self._heights.steps:
            told.update(self._explain_table(table))
        turns = self._turns()
        for row, gap in self._gaps.items():
            if row in told:
                continue
            if gap.growth and gap.piece in drops:
                self._tell([gap.piece], gap.growth, self._claims_for(row, gap, turns[row]))
            elif not gap.growth and not (row.table and row is not row.table.rows[0]):
                self._keep(_row_site(row), row)
        for style, gaps in self._by_style.items():
            if not any(gap.growth for gap in gaps):
                self._keep(f"space above {style}", gaps[0].piece.pairs[0][1].row)
        for row in (*self._gaps, *told):
            self._settle(row, drops)
        for gap in filter(None, (self._gap_above(piece) for piece in self._figures if piece in drops)):
            if gap.growth and gap.above:
                self._tell_figure(gap, gap.above.row)
            if not gap.growth or gap.above:
                del drops[gap.piece]

    def _settle(self, row: Row, drops: Drops) -> None:
        """A cell that did not go with its row has a move of its own."""
        first = min(self._rows[row], key=lambda piece: piece.new.top)
        for piece in self._rows[row]:
            if piece.pairs[0][0].row is first.pairs[0][0].row:
                apart = min((piece.down[edge] - first.down[edge] for edge in Edge), key=abs)
                if abs(apart) <= max(SAME_EDGE, self._match.tolerance):
                    drops.pop(piece, None)
                elif piece in drops or (piece.is_rigid and first.is_rigid):
                    drops[piece] = apart

    def _explain_table(self, table: Table) -> list[Row]:
        """Describes a table's new row height. Returns the rows whose gaps that explains."""
        growth, site = self._heights.growths.get(table), table_site(table)
        steps = [step for step in self._heights.steps[table] if step.row in self._rows]
        if not growth:
            self.kept.append(KeptValue(site, Place("item", f'table "{table_name(table)}"'), "its old rows"))
            return []
        fitting, sites, notes = [], [], []
        for fonts, alike in by_fonts(steps).items():
            own = usual([step.growth for step in alike])[0]
            if abs(own - growth) <= SAME_EDGE:
                own = growth
            else:
                notes.append(f'{more_space(own)} above "{first_words(alike[0].row.words)}"')
                if alike[0].above is table.rows[0]:
                    notes[-1] = f"{more_space(own)} below its heading"
            sites.append(f"{fonts} {own}")
            for step in alike:
                if abs(step.growth - own) <= SAME_EDGE:
                    fitting += self._rows[step.row]
                else:
                    claim = _gap_claim(step.row, round(step.growth, 1))
                    self._tell(self._rows[step.row], step.growth, [claim._replace(site="")])
        if goes_on_unseen(table, self._match):
            notes.append("not on the pages that passed")
            sites.append(notes[-1])
        way = "higher" if growth > 0 else "lower"
        wording = f'each row of the table "{table_name(table)}" is {points(growth)} {way}'
        wording += f" (but {listed(notes)})" if notes else ""
        self._tell(fitting, growth, [sort_claim(SPACING, wording, site, *sorted(sites))._replace(site=site)])
        return [step.row for step in steps]

    def _turns(self) -> Mapping[Row, str]:
        """Names each row by its style and that of the row before it, since its words may be data."""
        turns, before = {}, ""
        counts: Counter[str] = Counter()
        for row in self._rows:
            style = table_site(row.table) if row.table else _style_of(row)
            counts[f"{before} {style}"] += 1
            turns[row] = f"{before} {style} {counts[f'{before} {style}']}"
            before = style
        return turns

    def _claims_for(self, row: Row, gap: _Gap, turn: str) -> list[Claim]:
        own = _gap_claim(row, gap.growth)
        example = f'"{first_words(row.words)}"'
        at_turn = f"{more_space(gap.growth)} above the text that is {example} in one test"
        claims = [own, sort_claim(SPACING, at_turn, turn, str(gap.growth))]
        style = _style_of(row)
        is_whole = len(self._match.new) == sum(bool(pair.new) for pair in self._match.page_pairs)
        if not row.table and is_whole and (growth := _shared_growth(self._by_style[style])):
            wording = f"{more_space(growth)} above all text in {style} (such as {example})"
            claim = sort_claim(SPACING, wording, style, str(growth))._replace(site=f"space above {style}")
            claims.insert(0 if len(self._by_style[style]) >= MIN_GAPS else len(claims), claim)
        return claims

    def _keep(self, site: str, row: Row) -> None:
        self.kept.append(KeptValue(site, Place("at", first_words(row.words)), "its old space above"))

    def _tell(self, pieces: Sequence[Piece], growth: float, claims: Sequence[Claim]) -> None:
        by_pages: dict[tuple[DocumentPage, DocumentPage], list[WordPair]] = defaultdict(list)
        for piece in pieces:
            by_pages[piece.old_page, piece.new_page] += piece.pairs
        assert claims[0].place
        for pairs in by_pages.values():
            change = about_words(Kind.LAYOUT, Property.PADDING, pairs)
            shift = 0.0, round(growth, 1)
            self.changes.append(replace(change, new=claims[0].place.words, shift=shift, claims=tuple(claims)))

    def _tell_figure(self, gap: _Gap, above: Row) -> None:
        assert gap.piece.subject
        subject = gap.piece.subject.subject
        wording = f'{more_space(gap.growth)} above the {subject} below "{first_words(above.words)}"'
        claim = sort_claim(SPACING, wording, subject, wording_of(above.words[:3]), str(gap.growth))
        self.changes.append(
            replace(gap.piece.subject, property=Property.PADDING, new=wording, claims=(claim,))
        )


def _has_new_leading(piece: Piece) -> bool:
    is_set_as_it_was = piece.pairs and not (piece.is_rewrapped or piece.takes_other_room)
    return bool(is_set_as_it_was) and abs(piece.down[Edge.END] - piece.down[Edge.START]) > SAME_EDGE


def _style_of(row: Row) -> str:
    style = row.blocks[0].words[0].spans[0].style
    return f"{style.font} {style.size:g} pt"


def _row_site(row: Row) -> str:
    return f"space above {wording_of(row.words[:3])}"


def _gap_claim(row: Row, growth: float) -> Claim:
    wording = f'{more_space(growth)} above "{first_words(row.words)}"'
    return sort_claim(SPACING, wording, _row_site(row), str(growth))._replace(site=_row_site(row))


def _grew_alike(gaps: Sequence[_Gap]) -> bool:
    growths = [gap.growth for gap in gaps if gap.growth]
    return bool(growths) and usual(growths)[1] >= MIN_GAPS


def _shared_growth(gaps: Sequence[_Gap]) -> float:
    growth, count = usual([gap.growth for gap in gaps])
    return growth if count == len(gaps) else 0
