"""Predicts the marks that belong to text: they stretch with it, break with it, and come and go with it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch, MarkPair, PlacedMark, outline_of
from pytest_pdfcmp._compare.measure.style import Styles
from pytest_pdfcmp._compare.rules.columns import place_of
from pytest_pdfcmp._document.anchors import Anchor, Relation
from pytest_pdfcmp._document.lines import SAME_EDGE, Edge
from pytest_pdfcmp._document.structure import DocumentPage, Role, Row, Word
from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark

# A border or fill, with rounded corners at most, has no more segments than this.
MAX_FURNITURE_SEGMENTS = 160
# In em: how far another font or size moves the edges of what its words lie in, and moves an underline.
RESTYLED_PADDING, RESTYLED_UNDERLINE = 0.45, 0.15
# In em. Text that is further from a border is not set against it.
MAX_PADDING = 2.5
# In points: the most space between the fills of two neighbouring cells.
MAX_CELL_SPACING = 3

_Attached = tuple[PlacedMark, Anchor]


def predict_furniture(match: Match, marks: MarkMatch, styles: Styles, *, repainted: bool) -> None:
    """Settle each mark whose words have one like it on the other side, in the same relation to them.

    With `repainted`, the two may differ in paint.
    """
    rule = _Furniture(match, marks, styles)
    pages = [page for page in match.pages if page not in match.calm_pages]
    left = [placed for page in pages for placed in marks.left_on(page)]
    unsettled = frozenset(left if repainted else ())
    for placed in left:
        rule.follow_words(placed, left=unsettled)
    for placed in left:
        if placed not in marks.settled and rule.repeats_a_pattern(placed):
            marks.settled.add(placed)


def _can_stretch(placed: PlacedMark, anchor: Anchor) -> bool:
    """A bar beside its label cannot, since its length is its content."""
    mark = placed.mark
    if anchor.relation == Relation.BESIDE:
        return mark.paint.subject == Subject.RULE
    return not mark.bitmap and mark.segments <= MAX_FURNITURE_SEGMENTS


class _Furniture:
    def __init__(self, match: Match, marks: MarkMatch, styles: Styles) -> None:
        self._styles = styles
        self._match, self._marks, self._partners = match, marks, match.words.partners
        self._attached_on = cache(self._attachments)
        self._known_pairs = set(marks.stretched)
        self._repaints = {
            (pair[side].mark.paint, pair[1 - side].mark.paint) for pair in marks.twins for side in (0, 1)
        }

    def _attachments(self, page: DocumentPage) -> dict[tuple[Relation, Row], list[_Attached]]:
        found = defaultdict(list)
        for placed in self._marks.by_page[page]:
            for anchor in placed.anchors:
                if _can_stretch(placed, anchor):
                    for row in dict.fromkeys(word.row for word in anchor.words):
                        found[anchor.relation, row].append((placed, anchor))
        return found

    def _attached_to(self, row: Row, relation: Relation) -> list[_Attached]:
        return self._attached_on(row.page).get((relation, row), [])

    def follow_words(self, placed: PlacedMark, left: frozenset[PlacedMark]) -> None:
        """A counterpart has the same paint, or one that it is known to have become, or is among `left`."""
        for anchor in placed.anchors:
            wanted = {self._partners[word] for word in anchor.words if word in self._partners}
            if not wanted or not _can_stretch(placed, anchor):
                continue
            # A rule between rows lies by only some of their words, which depends on how they wrap.
            is_between_rows = anchor.relation in (Relation.ABOVE, Relation.BELOW)
            counterparts = []
            for other, other_anchor in self._candidates(anchor, wanted):
                is_alike = _is_same_sort(placed.mark, other.mark) and (
                    placed.mark.paint == other.mark.paint
                    or (placed.mark.paint, other.mark.paint) in self._repaints
                    or other in left
                )
                covers = wanted.intersection(other_anchor.words)
                if (
                    is_alike
                    and (covers or is_between_rows)
                    and self._fits((placed, anchor), (other, other_anchor))
                ):
                    counterparts.append(other)
                    wanted -= covers
            if counterparts and (is_between_rows or not wanted):
                self._settle(placed, counterparts)
                return

    def _candidates(self, anchor: Anchor, wanted: set[Word]) -> Iterator[_Attached]:
        rows = sorted({word.row for word in wanted}, key=lambda row: (row.page.number, row.box.top))
        seen = set()
        for row in rows:
            for other, other_anchor in self._attached_to(row, anchor.relation):
                if other not in seen:
                    seen.add(other)
                    yield other, other_anchor

    def _settle(self, placed: PlacedMark, counterparts: Sequence[PlacedMark]) -> None:
        self._marks.settled.add(placed)
        for other in counterparts:
            pair = MarkPair(other, placed) if placed.page.is_new else MarkPair(placed, other)
            if pair not in self._known_pairs:
                self._known_pairs.add(pair)
                self._marks.stretched.append(pair)

    def _fits(self, own: _Attached, other: _Attached) -> bool:
        """Whether each edge of the two marks keeps its distance from something that it could belong to."""
        words = own[1].words
        pairs = [(word, self._partners[word]) for word in words if word in self._partners]
        slack = max(self._match.tolerance, SAME_EDGE)
        if all(map(self._match.is_undisturbed, (*words, *other[1].words))):
            slack = self._match.tolerance
        em = max(word.size for word in (words[0], other[1].words[0]))
        is_restyled = any(self._styles.takes_other_room(*pair) for pair in pairs)
        across = slack + (RESTYLED_PADDING * em if is_restyled else 0)
        is_on_the_line = own[1].relation in (Relation.UNDERLINES, Relation.THROUGH)
        down = slack + RESTYLED_UNDERLINE * em if is_restyled and is_on_the_line else across
        return all(
            self._side_fits(own, other, edge, across) and self._level_fits(own, other, edge, down)
            for edge in (Edge.START, Edge.END)
        )

    def _level_fits(self, own: _Attached, other: _Attached, edge: Edge, slack: float) -> bool:
        """The top or the bottom."""
        if own[1].relation in (Relation.BEHIND, Relation.BESIDE) and self._is_cut_by_a_page(own, other, edge):
            return True
        distances = [_vertical_distances(*attached, edge) for attached in (own, other)]
        is_same_page = self._match.page_partners.get(own[0].page) is other[0].page
        if not is_same_page or own[1].binds or own[1].relation in (Relation.ABOVE, Relation.BELOW):
            distances = [found[:2] for found in distances]
        return _any_kept(distances[0], distances[1], slack)

    def _is_cut_by_a_page(self, own: _Attached, other: _Attached, edge: Edge) -> bool:
        for (_, anchor), (counterpart, _) in ((own, other), (other, own)):
            end = anchor.words[0 if edge == Edge.START else -1]
            if end in self._partners and self._partners[end].page is not counterpart.page:
                return True
        return False

    def _side_fits(self, own: _Attached, other: _Attached, edge: Edge, slack: float) -> bool:
        """The left or the right."""
        if self._is_cut_by_a_line(own, other, edge):
            return True
        distances = [_sideways_distances(*attached, edge) for attached in (own, other)]
        if own[1].relation == Relation.UNDERLINES or (
            own[1].relation == Relation.THROUGH and own[1].is_hugged_by(own[0].mark.box)
        ):
            return _any_kept(distances[0][:3], distances[1][:3], slack)
        return _any_kept(distances[0], distances[1], slack) or self._parts_the_same_columns(own, other, edge)

    def _is_cut_by_a_line(self, own: _Attached, other: _Attached, edge: Edge) -> bool:
        """An underline or a highlight goes on in the next line, or under words that were added to it."""
        if not all(anchor.binds and anchor.is_hugged_by(placed.mark.box) for placed, anchor in (own, other)):
            return False
        ends = [
            sorted(anchor.words, key=lambda word: word.box.left)[0 if edge == Edge.START else -1]
            for _, anchor in (own, other)
        ]
        return self._partners.get(ends[0]) is not ends[1]

    def _parts_the_same_columns(self, own: _Attached, other: _Attached, edge: Edge) -> bool:
        """A table shares out its room, so a border between two columns may lie anywhere between them."""
        if not all(self._is_border(placed, edge) for placed, _ in (own, other)):
            return False
        neighbours = [_words_around(*attached, edge) for attached in (own, other)]
        if not all(neighbours[0]) or not all(neighbours[1]):
            return False
        is_disturbed = not all(self._match.is_undisturbed(word) for word in own[1].words[0].row.words)
        for word, counterpart in zip(*neighbours, strict=True):
            assert word
            assert counterpart
            partner = self._partners.get(word)
            if (
                partner
                and counterpart in self._partners
                and not partner.block.box.overlaps(counterpart.block.box._replace(top=-1e9, bottom=1e9))
            ):
                return False
        return is_disturbed and self._went_with_a_column(own, other, edge, neighbours[0])

    def _went_with_a_column(
        self, own: _Attached, other: _Attached, edge: Edge, neighbours: Sequence[Word | None]
    ) -> bool:
        """Only between a column that is set left and one that is set right can a border move alone."""
        before, after = (place_of(outline_of(placed.mark), edge) for placed, _ in (own, other))
        shifts, is_near = [0.0], False
        for word in filter(None, neighbours):
            if word not in self._partners:
                return True
            old, new = word.block.box, self._partners[word].block.box
            shifts.append(min((place_of(new, side) - place_of(old, side) for side in Edge), key=abs))
            is_near |= min(abs(old.left - before), abs(old.right - before)) <= MAX_PADDING * word.size
        # Centred text goes half as far as one of its borders.
        return not is_near or 2 * min(shifts) - SAME_EDGE <= after - before <= 2 * max(shifts) + SAME_EDGE

    def _is_border(self, placed: PlacedMark, edge: Edge) -> bool:
        if placed.mark.is_upright_rule:
            return True
        box = placed.mark.box
        x = box.left if edge == Edge.START else box.right
        for neighbour in self._marks.by_page[placed.page]:
            near = neighbour.mark.box
            facing = near.right if edge == Edge.START else near.left
            is_level = abs(near.top - box.top) <= MAX_CELL_SPACING or neighbour.mark.is_upright_rule
            if neighbour is not placed and is_level and abs(facing - x) <= MAX_CELL_SPACING:
                return True
        return False

    def repeats_a_pattern(self, placed: PlacedMark) -> bool:
        """Whether it comes or goes as the marks around it say that it should."""
        for anchor in placed.anchors:
            row = anchor.words[0].row
            is_with_lone_words = self._partners.keys().isdisjoint(anchor.words)
            if (is_with_lone_words or row.role == Role.FOOTNOTE) and self._has_a_fellow(placed, anchor):
                return True
            if anchor.relation == Relation.BEHIND and anchor.binds and self._is_shifted_stripe(placed, row):
                return True
        return False

    def _has_a_fellow(self, placed: PlacedMark, anchor: Anchor) -> bool:
        """A new row has the rule, fill or bullet of the rows around it. Its cause says which."""
        box, side = placed.mark.box, self._match.new if placed.page.is_new else self._match.old
        pages = [side[n] for n in range(placed.page.number - 1, placed.page.number + 2) if n in side]
        if anchor.words[0].row.role == Role.FOOTNOTE:
            pages = list((self._match.old if placed.page.is_new else self._match.new).values())
        for page in pages:
            for other in self._marks.by_page[page]:
                if other.mark[2:5] != placed.mark[2:5] or other is placed:
                    continue
                near = other.mark.box
                is_in_line = max(abs(near.left - box.left), abs(near.right - box.right)) <= SAME_EDGE
                is_in_row = max(abs(near.top - box.top), abs(near.bottom - box.bottom)) <= SAME_EDGE
                if (is_in_line or is_in_row) and self._belongs_to_kept_words(other, anchor.relation):
                    return True
        return False

    def _belongs_to_kept_words(self, placed: PlacedMark, relation: Relation) -> bool:
        anchors = [anchor for anchor in placed.anchors if anchor.relation == relation]
        return any(word in self._partners for anchor in anchors for word in anchor.words)

    def _is_shifted_stripe(self, placed: PlacedMark, row: Row) -> bool:
        """Below a new row, each stripe passes to the next row. Both sides must still take turns."""
        partner = next(filter(None, map(self._partners.get, row.words)), None)
        if not partner or not row.table or not partner.row.table:
            return False
        if _turns_of(row) == _turns_of(partner.row):
            return False
        stripes = []
        for member in (row, partner.row):
            assert member.table
            rows = [other for other in member.table.rows if other.page is member.page]
            striped = [at for at, other in enumerate(rows) if self._has_stripe(other, placed)]
            if striped and striped != list(range(striped[0], striped[-1] + 1, 2)):
                return False
            stripes.append((rows.index(member), striped, len(rows)))
        at, striped, count = stripes[1]
        is_between_stripes = bool({at - 1, at + 1}.intersection(striped)) and at not in striped
        # A few rows at the turn of a page show no pattern.
        is_too_short = count <= 3 and any(self._has_stripe(other, placed) for other in partner.row.table.rows)
        return is_between_stripes or (not striped and is_too_short)

    def _has_stripe(self, row: Row, like: PlacedMark) -> bool:
        for other, anchor in self._attached_to(row, Relation.BEHIND):
            paints = like.mark.paint, other.mark.paint
            is_alike = paints[0] == paints[1] or (
                paints in self._repaints and row.page.is_new != like.page.is_new
            )
            if is_alike and anchor.binds and len(anchor.words) == len(row.words) and row.role == Role.BODY:
                return True
        return False


def _turns_of(row: Row) -> tuple[int, int]:
    """Whether it is an odd row of its table, and of its page. Producers count stripes in either way."""
    assert row.table
    before = [other for other in row.table.rows[: row.table.rows.index(row)] if not other.original]
    return len(before) % 2, sum(other.page is row.page for other in before) % 2


def _is_same_sort(own: Mark, other: Mark) -> bool:
    return (own.paint.subject, own.is_upright_rule) == (other.paint.subject, other.is_upright_rule)


def _any_kept(own: Sequence[float | None], other: Sequence[float | None], slack: float) -> bool:
    pairs = zip(own, other, strict=True)
    return any(a is not None and b is not None and abs(a - b) <= slack for a, b in pairs)


def _vertical_distances(placed: PlacedMark, anchor: Anchor, edge: Edge) -> list[float | None]:
    """From its words, their rows, the line beyond it, and the top and the bottom of the page."""
    box, page = outline_of(placed.mark), placed.page
    pick, y = (min, box.top) if edge == Edge.START else (max, box.bottom)
    own = pick(word.box.bottom for word in anchor.words)
    rows = dict.fromkeys(word.row for word in anchor.words)
    is_in_table = anchor.relation == Relation.BEHIND and all(row.table for row in rows)
    of_rows = pick(word.box.bottom for row in rows for word in row.words) if is_in_table else None
    line = box._replace(top=y, bottom=y)
    at = page.word_boxes.nearest_above(line) if edge == Edge.START else page.word_boxes.nearest_below(line)
    beyond = None if at is None else page.level_words[at].box.bottom
    return [None if place is None else y - place for place in (own, of_rows, beyond, 0, page.box.bottom)]


def _sideways_distances(placed: PlacedMark, anchor: Anchor, edge: Edge) -> list[float | None]:
    """From its words, the words on either side, their columns, its table, the text's margin and the page."""
    box, page = outline_of(placed.mark), placed.page
    is_left = edge == Edge.START

    def outer(boxes: Sequence[Box]) -> float | None:
        return (min(b.left for b in boxes) if is_left else max(b.right for b in boxes)) if boxes else None

    table = anchor.words[0].row.table
    rows = [row for row in table.rows if row.page is page] if table else []
    left, right = around = _words_around(placed, anchor, edge)
    places = [outer([word.box for word in anchor.words]), left.box.right if left else None]
    places += [right.box.left if right else None, outer([row.box for row in rows])]
    for word, is_facing_right in zip(around, (True, False), strict=True):
        column = _column_of(word, rows) if word else []
        for boxes in (column[:1], column):
            found = Box.union(boxes) if boxes else None
            places.append(found and (found.right if is_facing_right else found.left))
    places += [outer([row.box for row in page.rows if row.is_level]), 0, page.box.right]
    # A box that is centred in the text, or set against its other margin, goes with that.
    body = Box.union(row.box for row in page.rows)
    places.append(body.left if not is_left else body.right)
    x = box.left if is_left else box.right
    return [None if place is None else x - place for place in places]


def _words_around(placed: PlacedMark, anchor: Anchor, edge: Edge) -> tuple[Word | None, Word | None]:
    """The nearest on the left and on the right of an edge, level with the mark's own words."""
    box, page = outline_of(placed.mark), placed.page
    x = box.left if edge == Edge.START else box.right
    level = anchor.box._replace(left=x, right=x)
    left, right = (page.word_boxes.nearest_beside(level, on_the_left=side) for side in (True, False))
    return (
        None if left is None else page.level_words[left],
        None if right is None else page.level_words[right],
    )


def _column_of(word: Word, rows: Sequence[Row]) -> list[Box]:
    """Its own cell first."""
    own = word.block.box
    cells = [block.box for row in rows for block in row.blocks]
    return [own, *(cell for cell in cells if cell.left < own.right and own.left < cell.right)]
