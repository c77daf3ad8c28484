"""The rules of the page: its size, rotation, crop, scale and margins say where the edges go."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pytest_pdfcmp._compare.match.blocks import Piece, WordPair
from pytest_pdfcmp._compare.rules.layout.lengths import in_round_units, paper_names
from pytest_pdfcmp._document.lines import SAME_EDGE, Edge, aligned_edges
from pytest_pdfcmp._document.structure import DocumentPage, Role
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.claims import Claim, Place, Rule
from pytest_pdfcmp._model.elements import PageElements
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Zoom
from pytest_pdfcmp._model.page import Frame, Span

# In points. Rounding A4 to whole points changes it by 0.28.
PAGE_SIZE_TOLERANCE = 0.75
# A margin or a scale is told from so many pieces or words, of which this share must agree.
MIN_WITNESSES, MIN_AGREEING_SHARE = 3, 0.6
# Sizes are rounded, so their ratio is only this exact.
FACTOR_TOLERANCE = 0.01
# Ragged lines whose ends went less than this share of the way of their starts have kept their right margin.
RAGGED_SHARE = 0.25

MARGINS = "margins changed"


class EdgeShifts(NamedTuple):
    """How far the left and the right edge of the text went."""

    left: float = 0
    right: float = 0


class Margins(NamedTuple):
    """How far each margin grew, and the change that says so."""

    left: float = 0
    right: float = 0
    change: Change | None = None

    def of(self, piece: Piece) -> EdgeShifts:
        return self.between(piece.old_page, piece.new_page)

    def between(self, old_page: DocumentPage, new_page: DocumentPage) -> EdgeShifts:
        old, new = old_page.elements.page.frame, new_page.elements.page.frame
        growth = new.width - old.width if was_resized(old, new) else 0
        crop = old.crop.left - new.crop.left if _was_cropped(old, new) else 0
        return EdgeShifts(self.left + crop, growth - self.right)


def margin_shifts(edges: EdgeShifts) -> list[float]:
    """The predicted shifts of left-aligned, centred and right-aligned text. Empty if no edge moved."""
    return [edges.left, (edges.left + edges.right) / 2, edges.right] if any(edges) else []


def frame_drops(old_page: DocumentPage, new_page: DocumentPage, *, with_middle: bool) -> list[float]:
    """The predicted drops of what is fixed to the page's middle or foot, or lies under a new crop."""
    old, new = old_page.elements.page.frame, new_page.elements.page.frame
    drops = [new.crop.bottom - old.crop.bottom] if _was_cropped(old, new) else []
    if was_resized(old, new):
        growth = new.height - old.height
        drops += [growth, growth / 2] if with_middle else [growth]
    return drops


def was_resized(old: Frame, new: Frame) -> bool:
    return max(abs(old.width - new.width), abs(old.height - new.height)) > PAGE_SIZE_TOLERANCE


def _was_cropped(old: Frame, new: Frame) -> bool:
    return max(abs(old.crop.left - new.crop.left), abs(old.crop.top - new.crop.top)) > PAGE_SIZE_TOLERANCE


def frame_changes(old: PageElements, new: PageElements, *, looks_different: bool) -> Iterator[Change]:
    """A page can be stored turned or shifted and still look the same, so that counts only if it does not."""

    def change(what: Property, before: str, after: str) -> Change:
        return Change(Kind.LAYOUT, Subject.PAGE, what, old=before, new=after).on_pages(old.number, new.number)

    before, after = old.page.frame, new.page.frame
    is_turned = before.rotation != after.rotation and (looks_different or was_resized(before, after))
    if old.turn != new.turn:
        yield change(Property.ROTATION, f"{-old.turn % 360} degrees", f"{-new.turn % 360} degrees")
    elif is_turned:
        yield change(Property.ROTATION, f"{before.rotation} degrees", f"{after.rotation} degrees")
    is_recropped = before.crop.distance(after.crop) > PAGE_SIZE_TOLERANCE
    if was_resized(before, after) and (is_recropped or not is_turned):
        yield change(Property.SIZE, *paper_names(before[:2], after[:2]))
    if _was_cropped(before, after) and (looks_different or was_resized(before, after)):
        yield change(Property.CROP, _crop_text(before), _crop_text(after))
    if old.zoom != Zoom():
        yield change(Property.SCALE, "100%", f"{old.zoom.factor:.0%}")


def new_margins(pieces: Sequence[Piece], unpredicted: Sequence[Piece]) -> Margins | None:
    """The margins that explain why the left edge of the text has moved, and much with it."""
    body = [piece for piece in pieces if piece.roles == {Role.BODY}]
    if not body:
        return None
    left_shift = min(piece.new.left for piece in body) - min(piece.old.left for piece in body)
    witnesses = [piece for piece in unpredicted if abs(piece.across[Edge.START] - left_shift) <= SAME_EDGE]
    went_together = all(p.is_rigid and abs(p.across[Edge.START] - left_shift) <= SAME_EDGE for p in pieces)
    if len(witnesses) < MIN_WITNESSES or went_together:
        return None
    right = max(piece.old.right for piece in pieces)
    at_the_right = [p for p in pieces if _is_set_right(p) and p.old.right >= right - p.em]
    growth = Margins().of(pieces[0]).right
    right_shift = _agreed_shift([piece.across[Edge.END] for piece in at_the_right])
    if right_shift is None:
        # Ragged text shows its right margin only roughly. Most pages have two alike, or else it stayed.
        wrapped = [piece.across[Edge.END] for piece in body if min(map(len, piece.lines)) > 1]
        has_stayed = False
        if len(wrapped) >= MIN_WITNESSES:
            has_stayed = abs(statistics.median(wrapped) - growth) < RAGGED_SHARE * abs(left_shift)
        right_shift = growth if has_stayed else growth - left_shift
    if abs(left_shift - right_shift) <= SAME_EDGE:
        return None  # Everything moved together.
    margins = left_shift, growth - right_shift
    return Margins(*margins, margin_change(*_side_margin_wordings(body, *margins)))


def new_right_margin(piece: Piece, right_shift: float | None) -> Margins | None:
    """A new right margin, where the paper changed and the text's right edge did not go with the paper's."""
    growth = Margins().of(piece).right
    if not growth or right_shift is None or min(abs(right_shift), abs(growth - right_shift)) <= 2 * SAME_EDGE:
        return None
    return Margins(0, growth - right_shift, margin_change(growth_of("right margin", growth - right_shift)))


def margin_change(*wordings: str, digest: str = "") -> Change:
    """A change of margins, with one claim for each of its alternative wordings. The best comes first."""
    claims = tuple(
        Claim(Rule.PAGE, MARGINS, place=Place("at", words), digest=digest_of(words, digest))
        for words in wordings
    )
    return Change(Kind.LAYOUT, Subject.PAGE, Property.MARGINS, new=wordings[0], claims=claims)


def growth_of(margin: str, length: float) -> str:
    return f"{margin} {in_round_units([abs(length)])} {'wider' if length > 0 else 'narrower'}"


def _side_margin_wordings(body: Sequence[Piece], left: float, right: float) -> list[str]:
    """The left margin shows where the text starts, and the right one only where something reaches it."""
    start = min(piece.old.left for piece in body)
    values = in_round_units([start, start + left])
    rights = [growth_of("right margin", right)] if abs(right) > SAME_EDGE else []
    lefts = [f"left margin {values}"] if abs(left) > SAME_EDGE else []
    wordings = [", ".join([*lefts, *rights])]
    if lefts and abs(left - right) <= SAME_EDGE:
        page = body[0].old_page
        ends = [row.box.right for row in page.rows] + [mark.box.right for mark in page.marks]
        if any(abs(page.box.right - end - start) <= SAME_EDGE for end in ends):
            wordings.insert(0, f"side margins {values}")
    return wordings


def _is_set_right(piece: Piece) -> bool:
    """Whether it is right-aligned or justified."""
    return Edge.END in piece.edges or all(
        lines[2:] and Edge.END in aligned_edges(lines[:-1]) for lines in piece.lines
    )


def _agreed_shift(shifts: Sequence[float]) -> float | None:
    middle = statistics.median_low(shifts or [0])
    agreeing = sum(abs(shift - middle) <= SAME_EDGE for shift in shifts)
    return middle if agreeing >= max(2, MIN_AGREEING_SHARE * len(shifts)) else None


def page_zoom(pairs: Sequence[WordPair]) -> Zoom | None:
    """The zoom of a page that was printed at another scale. A larger font alone gives None."""
    spans = [(old.spans[0], new.spans[0]) for old, new in pairs]
    if len(spans) < MIN_WITNESSES or len({round(old.y) for old, _ in spans}) < 2:
        return None
    ratio = statistics.median(new.style.size / old.style.size for old, new in spans)
    if abs(ratio - 1) <= FACTOR_TOLERANCE:
        return None
    ordered = sorted((old.y, new.y) for old, new in spans)
    halves = zip(ordered, ordered[len(spans) // 2 :], strict=False)
    factor = statistics.median([(d - b) / (c - a) for (a, b), (c, d) in halves if c - a > 1] or [1])
    right = statistics.median(new.x - factor * old.x for old, new in spans)
    down = statistics.median(new.y - factor * old.y for old, new in spans)
    zoom, fitting = Zoom(factor, right, down), 0
    for old, new in spans:
        x, y = zoom.point(old.x, old.y)
        fitting += max(abs(x - new.x), abs(y - new.y)) <= SAME_EDGE
    is_scaled = abs(factor - ratio) <= FACTOR_TOLERANCE and fitting >= 0.9 * len(spans)
    return zoom if is_scaled else None


def zoomed(elements: PageElements, zoom: Zoom) -> PageElements:
    """The page as it would be at that scale."""
    factor = zoom.factor

    def moved(span: Span) -> Span:
        x, y = zoom.point(span.x, span.y)
        style = span.style._replace(size=round(span.style.size * factor, 2))
        return span._replace(x=x, y=y, width=span.width * factor, reach=span.reach * factor, style=style)

    marks = []
    for mark in elements.marks:
        dash = tuple(round(length * factor, 1) for length in mark.paint.dash)
        paint = mark.paint._replace(width=round(mark.paint.width * factor, 2), dash=dash)
        marks.append(mark._replace(box=zoom.box(mark.box), paint=paint, dpi=mark.dpi / factor))
    page = elements.page
    items = tuple(item._replace(box=item.box and zoom.box(item.box)) for item in page.items)
    return replace(
        elements,
        page=replace(page, spans=tuple(map(moved, page.spans)), items=items, glyph_digest=""),
        marks=marks,
        code_members={zoom.box(box): members for box, members in elements.code_members.items()},
        appearances={zoom.box(box): tuple(map(moved, spans)) for box, spans in elements.appearances.items()},
        zoom=zoom,
    )


def _crop_text(frame: Frame) -> str:
    return f"[{' '.join(f'{edge:g}' for edge in frame.crop)}]"
