"""Changes to marks: another paint for those with a partner, and a full description of those without."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from pytest_pdfcmp._compare.match.blocks import Piece
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.figures import FIGURE_GAP
from pytest_pdfcmp._compare.match.marks import MarkMatch, MarkPair, PlacedMark, outline_around
from pytest_pdfcmp._compare.measure.diffs import wording_of
from pytest_pdfcmp._compare.measure.style import Difference
from pytest_pdfcmp._document.anchors import Relation
from pytest_pdfcmp._document.boxes import as_regions, box_clusters
from pytest_pdfcmp._document.lines import SAME_EDGE
from pytest_pdfcmp._document.structure import DocumentPage
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.escaping import dimensions
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Box, Region
from pytest_pdfcmp._model.marks import Mark, Paint, hex_colour, look_alike

# Widths differ when they do so by this many points and this share. Producers round them.
MIN_WIDTH_CHANGE, MIN_WIDTH_SHARE = 0.09, 0.15
# In points, for each dash and gap.
DASH_TOLERANCE = 0.15
# A cluster with this many paints is called a drawing, and not listed paint by paint.
MIN_DRAWING_PAINTS = 3
# Pairs of marks are tried one by one for a change of size only among this many.
MAX_RESIZED = 200

# Two marks of one width may stand on one line by chance.
MIN_BARS = 3

Explain = Callable[[Change, Sequence[PlacedMark]], Change]


def paint_differences(old: Paint, new: Paint) -> Iterator[Difference]:
    """Those that a person would name. A fill that became a stroke is left to the pixels."""
    if (
        old == new
        or old.subject != new.subject
        or (not old.fill, not old.stroke) != (not new.fill, not new.stroke)
    ):
        return
    for before, after in dict.fromkeys([(old.fill, new.fill), (old.stroke, new.stroke)]):
        if before and after and not look_alike(before, after):
            yield Difference(Property.COLOUR, hex_colour(before), hex_colour(after))
    least = max(MIN_WIDTH_CHANGE, MIN_WIDTH_SHARE * min(old.width, new.width))
    if old.width and new.width and abs(old.width - new.width) > least:
        yield Difference(Property.WIDTH, f"{old.width:g} pt", f"{new.width:g} pt")
    steps = zip(old.dash, new.dash, strict=False)
    if len(old.dash) != len(new.dash) or any(abs(a - b) > DASH_TOLERANCE for a, b in steps):
        yield Difference(Property.DASH, _dash_pattern(old), _dash_pattern(new))


def _dash_pattern(paint: Paint) -> str:
    return " ".join(f"{length:g}" for length in paint.dash) or "solid"


def identity_of(placed: PlacedMark) -> str:
    """A mark by the words that it belongs to, or else by its size."""
    if placed.anchors and not placed.mark.bitmap:
        anchor = placed.anchors[0]
        return f"{anchor.relation} {wording_of(anchor.words[:8])}"
    return _size(placed.mark)


def bar_of(placed: PlacedMark) -> str:
    """Names a bar of a chart by its place, as in "bar 2", since its height is data. Empty for other marks."""
    mark, box = placed.mark, placed.mark.box
    if mark.paint.subject == Subject.RULE or mark.bitmap or placed.is_in_a_crowd:
        return ""
    bars = [
        other.box
        for other in placed.page.marks
        if abs(other.box.bottom - box.bottom) <= SAME_EDGE and abs(other.box.width - box.width) <= SAME_EDGE
    ]
    if len(bars) < MIN_BARS or max(bar.top for bar in bars) - min(bar.top for bar in bars) <= SAME_EDGE:
        return ""
    return f"bar {1 + sum(bar.left < box.left - SAME_EDGE for bar in bars)}"


def figure_pieces(marks: MarkMatch) -> Iterator[Piece]:
    for pairs in marks.figures:
        olds, news = [pair.old for pair in pairs], [pair.new for pair in pairs]
        old, new = outline_around(olds), outline_around(news)
        pages = olds[0].page, news[0].page
        subject = replace(_about(olds, news, Property.POSITION), digest=_describe(news))
        yield Piece.of_boxes(pages, old, new, subject.on_pages(pages[0].number, pages[1].number))


def unmatched_mark_changes(
    match: Match, marks: MarkMatch, lacking: Mapping[DocumentPage, Sequence[PlacedMark]], explain: Explain
) -> Iterator[Change]:
    """Says what happened to marks that have no partner: they were added, removed, resized or replaced.

    `lacking` has those that the neighbour of a new page has in its margins, and the page has not. `explain`
    gives a change the claims that hold for its marks.
    """
    for page, absent in lacking.items():
        if absent:
            change = replace(_about([], absent, Property.REMOVED), old=_values(absent))
            yield match.on_page(change, page)
    resized = set(chain.from_iterable(marks.resized))
    pages = [page for page in match.pages if not match.is_inserted_or_removed(page)]
    unmatched = [placed for placed in marks.left_on_all(pages) if placed not in resized]
    expected: dict[PlacedMark, Box] = {}
    by_page: dict[DocumentPage, list[PlacedMark]] = defaultdict(list)
    for placed in unmatched:
        page, box = placed.page, placed.mark.box
        if not page.is_new:
            near = [] if placed.is_in_a_crowd else match.moves_near(box, page)
            if move := next(filter(None, [*near, match.in_place(page)]), None):
                page, box = move.page, box.shifted(move.right, move.down)
        expected[placed] = box
        by_page[page].append(placed)
    for page, on_page in by_page.items():
        for change, olds in _changes_on_one_page(on_page, expected, explain):
            located = match.on_page(change, page)
            yield located.on_pages(olds[0].page.number, located.page) if olds else located


def _changes_on_one_page(
    marks: Sequence[PlacedMark], expected: dict[PlacedMark, Box], explain: Explain
) -> Iterator[tuple[Change, Sequence[PlacedMark]]]:
    resized: dict[tuple[str, str, Paint], list[MarkPair]] = defaultdict(list)
    for pair in _pair_resized(marks, expected):
        resized[_size(pair.old.mark), _size(pair.new.mark), pair.new.mark.paint].append(pair)
    if len(resized) <= MIN_DRAWING_PAINTS:
        paired: set[PlacedMark] = set()
        for (old_size, size, _), pairs in resized.items():
            olds, news = zip(*pairs, strict=True)
            change = _about(olds, news, Property.LOOK if old_size == size else Property.SIZE)
            yield replace(change, old=old_size, new=size) if old_size != size else change, olds
            paired.update(olds, news)
        marks = [placed for placed in marks if placed not in paired]

    groups: dict[Hashable, list[PlacedMark]] = defaultdict(list)
    for cluster in box_clusters([expected[placed] for placed in marks], FIGURE_GAP):
        members = [marks[index] for index in cluster]
        is_figure = (
            (len(members) > 1 and any(placed.mark.paint.subject == Subject.SHAPE for placed in members))
            or len({placed.mark.paint for placed in members}) >= MIN_DRAWING_PAINTS
            or len({placed.page.is_new for placed in members}) > 1
        )
        for placed in members:
            groups[cluster[0] if is_figure else (placed.page, placed.mark.paint)].append(placed)
    for members in groups.values():
        removed, added = _old_and_new(members)
        what = Property.CONTENT if removed and added else Property.ADDED if added else Property.REMOVED
        old, new = _values(removed), _values(added)
        old_role, new_role = _role(removed), _role(added)
        if what == Property.CONTENT and old_role != new_role:
            old, new = f"{old_role or 'rule'}, {old}", f"{new_role or 'rule'}, {new}"
        yield explain(replace(_about(removed, added, what), old=old, new=new), members), removed


def _old_and_new(marks: Sequence[PlacedMark]) -> tuple[list[PlacedMark], list[PlacedMark]]:
    olds = [placed for placed in marks if not placed.page.is_new]
    news = [placed for placed in marks if placed.page.is_new]
    return olds, news


def _role(marks: Sequence[PlacedMark]) -> str:
    """Whether the marks are all underlines or all strike-throughs. Empty if neither."""
    for relation, role in ((Relation.UNDERLINES, "underline"), (Relation.THROUGH, "strike-through")):
        if marks and all(placed.lies(relation) for placed in marks):
            return role
    return ""


def _pair_resized(marks: Sequence[PlacedMark], expected: dict[PlacedMark, Box]) -> Iterator[MarkPair]:
    """Marks of one paint that overlap or keep an edge, or else are the only ones of that paint."""
    olds, news = _old_and_new(marks)
    removed, free = olds[:MAX_RESIZED], news[:MAX_RESIZED]
    counts = Counter(placed.mark.paint for placed in marks)
    for old in removed:
        box = expected[old]
        alike = []
        for new in free:
            other = new.mark.box
            is_anchored = (
                box.overlaps(other) or max(abs(box.left - other.left), abs(box.right - other.right)) <= 1
            )
            if {_role([old]), _role([new])} == {"underline", "strike-through"}:
                continue
            if new.mark.paint == old.mark.paint and (counts[old.mark.paint] == 2 or is_anchored):
                alike.append(new)
        partner = min(alike, key=lambda new: new.mark.box.distance(box), default=None)
        if not partner:
            continue
        other = partner.mark.box
        if other.grown(max(other.width, other.height)).overlaps(box):
            free.remove(partner)
            yield MarkPair(old, partner)


def _size(mark: Mark) -> str:
    return dimensions(mark.box.width, mark.box.height)


def _values(marks: Sequence[PlacedMark]) -> str:
    """The colours of some marks, and their size if they are one thing."""
    paints = dict.fromkeys(placed.mark.paint for placed in marks)
    fills_and_strokes = chain.from_iterable((paint.fill, paint.stroke) for paint in paints)
    colours = dict.fromkeys(hex_colour(colour) for colour in fills_and_strokes if colour)
    is_one = len(marks) == 1 or (marks and _subject(marks) == Subject.DRAWING)
    values = list(colours)[:4]
    if is_one:
        whole = Box.union(placed.mark.box for placed in marks)
        values.append(dimensions(whole.width, whole.height))
    return ", ".join(values)


def _subject(marks: Sequence[PlacedMark]) -> Subject:
    paints = {placed.mark.paint for placed in marks}
    kinds = {paint.subject for paint in paints}
    return kinds.pop() if len(kinds) == 1 and len(paints) < MIN_DRAWING_PAINTS else Subject.DRAWING


def _about(olds: Sequence[PlacedMark], news: Sequence[PlacedMark], what: Property) -> Change:
    subject = _subject([*olds, *news])
    return Change(
        Kind.GRAPHICS,
        subject,
        what,
        count=1 if subject == Subject.DRAWING else max(len(olds), len(news)),
        regions=_regions(news, subject),
        old_regions=_regions(olds, subject),
        digest=digest_of(_describe(olds), _describe(news)),
    )


def _describe(marks: Sequence[PlacedMark]) -> str:
    """All that there is to some marks: paint, size, outline, places among each other, and their words."""
    if not marks:
        return ""
    left, top, _, _ = Box.union(placed.mark.box for placed in marks)
    parts = []
    for placed in marks:
        mark = placed.mark
        box = mark.box.shifted(-left, -top).rounded(0)
        parts.append(repr((mark.paint, box, mark.segments, mark.bitmap, placed.look, identity_of(placed))))
    return digest_of(*sorted(parts))


def _regions(marks: Sequence[PlacedMark], subject: Subject) -> tuple[Region, ...]:
    boxes = [placed.mark.box for placed in marks]
    return as_regions([Box.union(boxes)] if boxes and subject == Subject.DRAWING else boxes)
