"""Stripes and rules that came to the rows of a table, or left them, in one pattern."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch, PlacedMark
from pytest_pdfcmp._compare.measure.diffs import wording_of
from pytest_pdfcmp._compare.measure.style_sites import font_of, table_name, table_site
from pytest_pdfcmp._compare.rules.decorations.distances import vertical_distances
from pytest_pdfcmp._compare.rules.layout.row_heights import goes_on_unseen, usual
from pytest_pdfcmp._compare.rules.sorts import sort_claim, with_alternatives
from pytest_pdfcmp._document.anchors import Relation
from pytest_pdfcmp._document.lines import Edge
from pytest_pdfcmp._document.structure import DocumentPage, Row, Table
from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.claims import Claim
from pytest_pdfcmp._model.escaping import listed
from pytest_pdfcmp._model.marks import Paint, hex_colour


class RowPatterns:
    def __init__(self, match: Match, marks: MarkMatch) -> None:
        groups: dict[tuple[Table, Paint], list[PlacedMark]] = defaultdict(list)
        for page in match.pages:
            for placed in marks.left_on(page):
                if (row := _row_of(placed)) and row.table:
                    groups[row.table, placed.mark.paint].append(placed)
        self._claims: dict[PlacedMark, tuple[Claim, ...]] = {}
        for (table, paint), members in groups.items():
            if not goes_on_unseen(table, match):
                self._claims.update(dict.fromkeys(members, tuple(_claims(table, paint, members))))

    def applied_to(self, change: Change, members: Sequence[PlacedMark]) -> Change:
        """The change, with a further claim for each pattern that all of its marks fit."""
        found = {self._claims.get(placed, ()) for placed in members}
        return with_alternatives(change, found.pop()) if len(found) == 1 else change


def _row_of(placed: PlacedMark) -> Row | None:
    anchor = placed.anchors[0] if placed.anchors else None
    if not anchor or placed.look or placed.mark.paint.subject not in (Subject.FILL, Subject.RULE):
        return None
    is_behind = anchor.relation == Relation.BEHIND and anchor.binds
    return anchor.words[0].row if is_behind or anchor.relation == Relation.BELOW else None


def _claims(table: Table, paint: Paint, members: Sequence[PlacedMark]) -> Iterator[Claim]:
    by_row = defaultdict(list)
    for placed in members:
        by_row[_row_of(placed)].append(placed)
    rows = [row for row in table.rows[1:] if not row.original]
    body = [row for row in rows if font_of(row) == font_of(rows[0])]
    marked = [row for row in body if row in by_row]
    outline = _outline([by_row[row] for row in marked]) if marked else ""
    if not outline:
        return
    # A heading or a total is named. The copies of a heading are drawn as their producer breaks tables.
    others = [row for row in table.rows if row in by_row and not row.original and row not in set(body)]
    sites = [f"{wording_of(row.words)} {_outline([by_row[row]])}" for row in others]
    names = [f'"{row.blocks[0].text}"' for row in others]
    sort = f"{paint.subject} {'added' if members[0].page.is_new else 'removed'}"
    colours = " ".join(hex_colour(colour) for colour in (paint.fill, paint.stroke) if colour)
    relation = members[0].anchors[0].relation
    for pattern, note, predicted in _patterns(body):
        if predicted == marked:
            where = listed([f'{pattern} of the table "{table_name(table)}"{note}', *names])
            digests = table_site(table), repr(paint), pattern, note, outline, *sites
            yield sort_claim(sort, f"{colours}, {relation} {where}", *digests)


def _patterns(body: Sequence[Row]) -> Iterator[tuple[str, str, list[Row]]]:
    yield "each row", "", list(body)
    yield "each row", " but the last", list(body[:-1])
    by_page: dict[DocumentPage, list[Row]] = defaultdict(list)
    for row in body:
        by_page[row.page].append(row)
    for start, first in enumerate(["first", "second"]):
        yield "every second row", f" (from the {first})", list(body[start::2])
        on_pages = list(chain.from_iterable(rows[start::2] for rows in by_page.values()))
        yield "every second row", f" (from the {first} on each page)", on_pages


def _outline(rows: Sequence[Sequence[PlacedMark]]) -> str:
    """How the marks lie around the words of a row. Empty unless that is the same in all rows."""
    ends = set()
    for row in rows:
        ends.add(tuple(sorted((round(placed.mark.box.left), round(placed.mark.box.right)) for placed in row)))
    levels = []
    for edge in (Edge.START, Edge.END):
        distances = [vertical_distances(placed, placed.anchors[0], edge)[0] or 0 for placed in chain(*rows)]
        level, count = usual(distances)
        if count < len(distances) or len(ends) > 1:
            return ""
        levels.append(round(level))
    return repr((ends.pop(), levels))
