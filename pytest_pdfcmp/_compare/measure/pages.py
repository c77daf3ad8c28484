"""Pages that came, went or changed places."""

from collections.abc import Iterator
from dataclasses import replace

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch, PlacedMark
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.measure.diffs import joined
from pytest_pdfcmp._compare.rules.text.copies import Copies
from pytest_pdfcmp._compare.rules.text.unmatched_pages import page_claims
from pytest_pdfcmp._document.anchors import Relation
from pytest_pdfcmp._document.lines import SAME_EDGE
from pytest_pdfcmp._document.roles import MARGIN_SHARE
from pytest_pdfcmp._document.structure import DocumentPage, Role
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.escaping import shortened
from pytest_pdfcmp._model.geometry import Box


def page_changes(match: Match, whole: WholeText) -> Iterator[Change]:
    copies = Copies(match.old.values(), whole), Copies(match.new.values(), whole)
    for old, new, is_moved in match.page_pairs:
        if old and new:
            if is_moved:
                yield Change(Kind.PAGE, Subject.PAGE, Property.ORDER).on_pages(old, new)
            continue
        page = match.new[new] if new else match.old[old or 0]
        change = Change(Kind.PAGE, Subject.PAGE, Property.ADDED if new else Property.REMOVED)
        if page in match.overflows:
            change = replace(change, follows=True)
        else:
            claims = tuple(page_claims(page, match, copies[page.is_new]))
            change = replace(change, name=shortened(joined(page.words[:30]), 60), claims=claims)
        yield change.on_pages(old, new)


def hold_against_neighbours(match: Match, marks: MarkMatch) -> dict[DocumentPage, list[PlacedMark]]:
    """Settle the marks that a page which text overflowed to has as its neighbour does.

    Returns, for each new one, the marks around its neighbour's body that it lacks.
    """
    missing = {}
    for page, neighbour in match.overflows.items():
        lacking = list(marks.by_page[neighbour])
        for placed in marks.by_page[page]:
            if twin := next((other for other in lacking[:200] if _is_copy(placed, other)), None):
                lacking.remove(twin)
                marks.settled.add(placed)
                marks.running.update((placed, twin))
        if page.is_new:
            missing[page] = [placed for placed in lacking if _is_running(placed, page, marks)]
    return missing


def _is_copy(own: PlacedMark, other: PlacedMark) -> bool:
    is_alike = own.mark[2:5] == other.mark[2:5]
    return is_alike and own.mark.box.distance(other.mark.box) <= SAME_EDGE


def _is_running(placed: PlacedMark, page: DocumentPage, marks: MarkMatch) -> bool:
    """Whether it lies in a margin of its own page, and the same place is free on the other."""
    box, margin = placed.mark.box, MARGIN_SHARE * page.box.height
    rows = [row for row in (*placed.page.rows, *page.rows) if row.role not in (Role.HEADER, Role.FOOTER)]
    drawn = [
        other.mark.box for other in marks.by_page[page] if not (other.is_white or other in marks.running)
    ]
    body = Box.union([*(row.box for row in rows), *drawn] or [page.box])
    is_above = box.bottom < min(body.top, margin) and not placed.lies(Relation.ABOVE)
    is_below = box.top > max(body.bottom, page.box.bottom - margin / 2) and not placed.lies(Relation.BELOW)
    return (is_above or is_below) and not placed.is_white
