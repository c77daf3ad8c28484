"""Predicts the marks that belong to text: they stretch with it, and break with it."""

from collections.abc import Iterator, Sequence

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch, MarkPair, PlacedMark, outline_of
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.measure.style import Styles
from pytest_pdfcmp._compare.rules.decorations.attachments import Attached, Attachments, can_stretch
from pytest_pdfcmp._compare.rules.decorations.distances import (
    any_kept,
    keeps_its_share,
    sideways_distances,
    vertical_distances,
    words_around,
)
from pytest_pdfcmp._compare.rules.decorations.patterns import Patterns
from pytest_pdfcmp._compare.rules.layout.columns import place_of
from pytest_pdfcmp._document.anchors import Anchor, Relation
from pytest_pdfcmp._document.lines import SAME_EDGE, Edge
from pytest_pdfcmp._document.structure import Role, Word
from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark

# In em: how far another font or size moves the edges of what its words lie in, and moves an underline.
RESTYLED_PADDING, RESTYLED_UNDERLINE = 0.45, 0.15
# In em. Text that is further from a border is not set against it.
MAX_PADDING = 2.5
# In points: the most space between the fills of two neighbouring cells.
MAX_CELL_SPACING = 3


def predict_decorations(
    match: Match, marks: MarkMatch, styles: Styles, whole: WholeText, *, repainted: bool
) -> None:
    """Settle each mark whose words have one like it on the other side, in the same relation to them.

    With `repainted`, the two may differ in paint.
    """
    attachments = Attachments(marks)
    rule = _Decorations(match, marks, styles, attachments)
    patterns = Patterns(match, marks, attachments, whole)
    left: list[PlacedMark] = []
    for page in match.pages:
        if page not in match.calm_pages:
            left += marks.left_on(page)
    unsettled = frozenset(left if repainted else ())
    for placed in left:
        rule.follow_words(placed, left=unsettled)
    for placed in left:
        if placed not in marks.settled:
            rule.follow_page(placed)
    for placed in left:
        if placed not in marks.settled and patterns.predict(placed):
            marks.settled.add(placed)


class _Decorations:
    def __init__(self, match: Match, marks: MarkMatch, styles: Styles, attachments: Attachments) -> None:
        self._styles, self._attachments = styles, attachments
        self._match, self._marks, self._partners = match, marks, match.words.partners
        self._known_pairs = set(marks.stretched)

    def follow_words(self, placed: PlacedMark, left: frozenset[PlacedMark]) -> None:
        """A counterpart has the same paint, or one that it is known to have become, or is among `left`."""
        for anchor in placed.anchors:
            wanted = {self._partners[word] for word in anchor.words if word in self._partners}
            if not wanted or not can_stretch(placed, anchor):
                continue
            # A rule between rows lies by only some of their words, which depends on how they wrap.
            is_between_rows = anchor.relation in (Relation.ABOVE, Relation.BELOW)
            counterparts = []
            for other, other_anchor in self._candidates(anchor, wanted):
                is_alike = _is_same_sort(placed.mark, other.mark) and (
                    placed.mark.paint == other.mark.paint
                    or (placed.mark.paint, other.mark.paint) in self._attachments.repaints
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

    def follow_page(self, placed: PlacedMark) -> None:
        """A rule above all the text keeps its height and spans the measure, whichever words come first."""
        page = self._match.page_partners.get(self._match.overflows.get(placed.page, placed.page))
        if not page or not _is_a_head_rule(placed):
            return
        for other in self._marks.by_page[page]:
            is_level = abs(other.mark.box.top - placed.mark.box.top) <= self._match.tolerance
            is_resized = abs(other.mark.box.width - placed.mark.box.width) > SAME_EDGE
            if is_level and is_resized and other.mark.paint == placed.mark.paint and _is_a_head_rule(other):
                self._settle(placed, [other])
                return

    def _candidates(self, anchor: Anchor, wanted: set[Word]) -> Iterator[Attached]:
        rows = sorted({word.row for word in wanted}, key=lambda row: (row.page.number, row.box.top))
        seen = set()
        for row in rows:
            for other, other_anchor in self._attachments.to(row, anchor.relation):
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

    def _fits(self, own: Attached, other: Attached) -> bool:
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
        down += 0 if is_on_the_line else self._marks.allowance.get(words[0].row, 0)
        return all(
            self._side_fits(own, other, edge, across) and self._level_fits(own, other, edge, down)
            for edge in (Edge.START, Edge.END)
        )

    def _level_fits(self, own: Attached, other: Attached, edge: Edge, slack: float) -> bool:
        """Whether the top or the bottom edge is where it is predicted to be."""
        if own[1].relation in (Relation.BEHIND, Relation.BESIDE) and self._is_cut_by_a_page(own, other, edge):
            return True
        distances = [vertical_distances(*attached, edge) for attached in (own, other)]
        is_same_page = self._match.page_partners.get(own[0].page) is other[0].page
        if not is_same_page or own[1].binds or own[1].relation in (Relation.ABOVE, Relation.BELOW):
            distances = [found[:2] for found in distances]
        return any_kept(distances[0], distances[1], slack)

    def _is_cut_by_a_page(self, own: Attached, other: Attached, edge: Edge) -> bool:
        for (_, anchor), (counterpart, _) in ((own, other), (other, own)):
            end = anchor.words[0 if edge == Edge.START else -1]
            if end in self._partners and self._partners[end].page is not counterpart.page:
                return True
        return False

    def _side_fits(self, own: Attached, other: Attached, edge: Edge, slack: float) -> bool:
        """Whether the left or the right edge is where it is predicted to be."""
        if self._is_cut_by_a_line(own, other, edge):
            return True
        keeps_its_width = abs(own[0].mark.box.width - other[0].mark.box.width) <= slack
        distances = [
            sideways_distances(*attached, edge, keeps_its_width=keeps_its_width) for attached in (own, other)
        ]
        if own[1].relation == Relation.UNDERLINES or (
            own[1].relation == Relation.THROUGH and own[1].is_hugged_by(own[0].mark.box)
        ):
            return any_kept(distances[0][:3], distances[1][:3], slack)
        return (
            any_kept(distances[0], distances[1], slack)
            or self._parts_the_same_columns(own, other, edge)
            or (
                own[1].relation in (Relation.ABOVE, Relation.BELOW)
                and keeps_its_share(own[0], other[0], edge, slack)
            )
        )

    def _is_cut_by_a_line(self, own: Attached, other: Attached, edge: Edge) -> bool:
        """An underline or a highlight goes on in the next line, or under words that were added to it."""
        if not all(anchor.binds and anchor.is_hugged_by(placed.mark.box) for placed, anchor in (own, other)):
            return False
        ends = [
            sorted(anchor.words, key=lambda word: word.box.left)[0 if edge == Edge.START else -1]
            for _, anchor in (own, other)
        ]
        return self._partners.get(ends[0]) is not ends[1]

    def _parts_the_same_columns(self, own: Attached, other: Attached, edge: Edge) -> bool:
        """A table shares out its room, so a border may go with the columns that it parts."""
        if not all(self._is_border(placed, edge) for placed, _ in (own, other)):
            return False
        neighbours = [words_around(*attached, edge) for attached in (own, other)]
        if not all(neighbours[0]) or not all(neighbours[1]):
            return False
        is_disturbed = not all(self._match.is_undisturbed(word) for word in own[1].words[0].row.words)
        # A border may run past many rows, and any of them can widen its column.
        is_disturbed |= not self._match.words.edited.isdisjoint([*own[1].words, *other[1].words])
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
        self, own: Attached, other: Attached, edge: Edge, neighbours: Sequence[Word | None]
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


def _is_a_head_rule(placed: PlacedMark) -> bool:
    """Whether it is a rule above the body that spans the page between two equal margins."""
    box, rows = placed.mark.box, placed.page.rows_of(Role.BODY, Role.REPEATED_HEADING)
    if placed.mark.paint.subject != Subject.RULE or not rows or box.bottom > rows[0].box.top:
        return False
    text = Box.union(row.box for row in placed.page.rows)
    ends = box.left - text.left, placed.page.box.right - box.right - text.left
    return box.bottom < min(row.box.top for row in rows) and max(map(abs, ends)) <= SAME_EDGE


def _is_same_sort(own: Mark, other: Mark) -> bool:
    return (own.paint.subject, own.is_upright_rule) == (other.paint.subject, other.is_upright_rule)
