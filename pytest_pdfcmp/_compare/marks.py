"""Matches the marks of two pages through the displacement of their words."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from pytest_pdfcmp._compare.displacement import IN_PLACE, NEW, OLD, Displacement, Side
from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.geometry import Box, Point
from pytest_pdfcmp._model.marks import Mark, Paint
from pytest_pdfcmp._model.options import POSITION_TOLERANCE

MarkPair = tuple[Mark, Mark]

# In points. Marks of one size differ by no more, and an edge that went along with a line is this exact.
SIZE_TOLERANCE, EDGE_TOLERANCE = 0.26, 0.8
# A border or fill, with rounded corners at most, has no more segments than this.
MAX_FURNITURE_SEGMENTS = 60
# In points. An underline or a highlight is no taller, and gains or loses no more by the spaces in it.
MAX_DECORATION_HEIGHT, DECORATION_SLACK = 20, 8
# A fill this many times as wide as it is high may be the rest of a row that a page break cut.
MIN_ROW_ASPECT = 8
# Stretched marks are sought pair by pair, so only among this many of one paint.
MAX_STRETCHED = 1500


class MarkFinder:
    """Finds a mark of a given size near a given place, and hands each out once."""

    def __init__(self, marks: Iterable[Mark], tolerance: float, key: Callable[[Mark], Hashable]) -> None:
        self._tolerance, self._cell, self._key = tolerance, 2 * max(tolerance, 1), key
        self._cells: dict[Hashable, list[Mark]] = defaultdict(list)
        for mark in marks:
            self._cells[key(mark), mark.box.left // self._cell, mark.box.top // self._cell].append(mark)

    def take(self, like: Mark, shift: Point, size_tolerance: float = SIZE_TOLERANCE) -> Mark | None:
        if like.bitmap:  # Rounding its rows and columns changes a picture's proportions a little.
            size_tolerance = max(size_tolerance, POSITION_TOLERANCE)
        box, key, near = like.box.shifted(*shift), self._key(like), self._tolerance
        columns = {(box.left - near) // self._cell, (box.left + near) // self._cell}
        rows = {(box.top - near) // self._cell, (box.top + near) // self._cell}
        fitting = [
            (distance, mark.number, cell, mark)
            for cell in (self._cells.get((key, column, row), []) for column in columns for row in rows)
            for mark in cell
            if (distance := max(abs(mark.box.left - box.left), abs(mark.box.top - box.top))) <= near
            and max(abs(mark.box.width - box.width), abs(mark.box.height - box.height)) <= size_tolerance
        ]
        if not fitting:
            return None
        *_, cell, mark = min(fitting, key=lambda found: found[:2])
        cell.remove(mark)
        return mark


def paint_of(mark: Mark) -> Hashable:
    return mark.paint


def likeness(mark: Mark) -> Hashable:
    """Equal for marks that could be each other's copies."""
    return mark.paint, round(mark.box.width), round(mark.box.height)


def without(marks: Sequence[Mark], taken: Iterable[Mark]) -> list[Mark]:
    gone = set(map(id, taken))
    return [mark for mark in marks if id(mark) not in gone]


class MarkMatching:
    """Sorts two pages' marks into twins, repainted ones, those that stretched with the text, and the rest."""

    def __init__(
        self, old: Sequence[Mark], new: Sequence[Mark], displacement: Displacement, tolerance: float
    ) -> None:
        self._all, self._displacement = (old, new), displacement
        self._tolerance = max(tolerance, 0.05)
        self.left = [list(old), list(new)]
        """The old and the new marks that nothing accounts for."""
        self.twins: list[MarkPair] = []
        """With the same paint and size, in place or where the words near them went."""
        self.repainted: list[MarkPair] = []
        self.flexed: tuple[list[Mark], list[Mark]] = ([], [])
        """Borders and fills that grew with their text, or came and went with a line."""
        self._aliases: dict[Paint, Paint] = {}

        self._pair_unmoved_kinds()
        self.twins += self._pair(paint_of)
        self._flex()
        self.repainted = self._pair(lambda mark: mark.paint.subject == Subject.PICTURE)
        self.repainted += self._pair_rules_of_other_width()
        self._aliases = {old.paint: new.paint for old, new in self.repainted}
        if self._aliases:
            self._flex()

    def _remove(self, pairs: Sequence[MarkPair]) -> None:
        self.left = [without(self.left[side], (pair[side] for pair in pairs)) for side in (OLD, NEW)]

    def _pair_unmoved_kinds(self) -> None:
        """Where all marks of one paint and size stayed, no word's move is asked about."""
        kinds: list[dict[Hashable, list[Mark]]] = [defaultdict(list), defaultdict(list)]
        for side in (OLD, NEW):
            for mark in sorted(self.left[side], key=lambda mark: mark.box.rounded(1)):
                kinds[side][likeness(mark)].append(mark)
        for kind, olds in kinds[OLD].items():
            news = kinds[NEW][kind]
            if len(olds) == len(news) and all(
                a.box.distance(b.box) <= 0.05 for a, b in zip(olds, news, strict=True)
            ):
                self.twins += zip(olds, news, strict=True)
        self._remove(self.twins)

    def _pair(self, key: Callable[[Mark], Hashable]) -> list[MarkPair]:
        """Each mark is sought where the nearest word went, then where the others did, and last in place."""
        if not all(self.left):
            return []
        finder = MarkFinder(self.left[NEW], self._tolerance, key)
        waiting = [(mark, [*self._displacement.shifts_near(mark.box), IN_PLACE]) for mark in self.left[OLD]]
        # The border of a row that went must not take the place of one whose row stayed.
        waiting.sort(key=lambda entry: self._displacement.borders_unmatched_line(entry[0].box, OLD))
        pairs = []
        while waiting:
            unpaired = []
            for mark, (shift, *others) in waiting:
                if partner := finder.take(mark, shift):
                    pairs.append((mark, partner))
                elif others:
                    unpaired.append((mark, others))
            waiting = unpaired
        self._remove(pairs)
        return pairs

    def _pair_rules_of_other_width(self) -> list[MarkPair]:
        """A wider stroke takes more room, so these are not of one size."""
        strokes = [[mark for mark in side if mark.paint.stroke] for side in self.left]
        widest = max((mark.paint.width for side in strokes for mark in side), default=0)
        finder = MarkFinder(strokes[NEW], self._tolerance + widest, lambda mark: mark.paint.subject)
        pairs = []
        for mark in strokes[OLD] if len({mark.paint.width for side in strokes for mark in side}) > 1 else ():
            for shift in [*self._displacement.shifts_near(mark.box), IN_PLACE]:
                if partner := finder.take(mark, shift, 2 * widest):
                    if partner.paint.width != mark.paint.width:
                        pairs.append((mark, partner))
                    break
        self._remove(pairs)
        return pairs

    def _paint(self, mark: Mark, side: Side) -> Paint:
        """As it would be on the new page."""
        return self._aliases.get(mark.paint, mark.paint) if side == OLD else mark.paint

    def _by_paint(self, marks: Sequence[Sequence[Mark]]) -> Iterator[tuple[list[Mark], list[Mark]]]:
        groups: dict[Paint, tuple[list[Mark], list[Mark]]] = defaultdict(lambda: ([], []))
        for side in (OLD, NEW):
            for mark in marks[side]:
                if not mark.bitmap and mark.segments <= MAX_FURNITURE_SEGMENTS:
                    groups[self._paint(mark, side)][side].append(mark)
        yield from groups.values()

    def _flex(self) -> None:
        for find in (self._stretched, self._decorations, self._repeated):
            if any(self.left):
                found = find()
                for side in (OLD, NEW):
                    self.flexed[side].extend(found[side])
                    self.left[side] = without(self.left[side], found[side])

    def _stretched(self) -> tuple[list[Mark], list[Mark]]:
        found: tuple[list[Mark], list[Mark]] = ([], [])
        for olds, news in self._by_paint(self.left):
            for old in olds[:MAX_STRETCHED] if news else ():
                if old.paint.subject != Subject.RULE and not self.is_furniture(old, OLD):
                    continue
                fits = self._edge_test(old)
                if partner := next((new for new in news[:MAX_STRETCHED] if fits(new)), None):
                    news.remove(partner)
                    found[OLD].append(old)
                    found[NEW].append(partner)
        return found

    def _edge_test(self, old: Mark) -> Callable[[Mark], bool]:
        """Tells whether each edge of a new mark lies where the text around it would have taken this one's."""
        displacement, box = self._displacement, old.box
        room = displacement.room_at(box)
        slides = [0.0, *(right for right, _ in displacement.shifts_near(box))]
        edges = box._replace(bottom=box.top), box._replace(top=box.bottom)
        drops = [[0.0, *displacement.drops_at(edge, OLD)] for edge in edges]
        is_free = [displacement.borders_unmatched_line(edge, OLD) for edge in edges]
        padding = displacement.room_below_words(box, OLD)

        def fits(new: Mark) -> bool:
            reach = max(room, displacement.room_at(new.box)) + EDGE_TOLERANCE if room else EDGE_TOLERANCE
            sideways = new.box.left - box.left, new.box.right - box.right
            if not all(abs(moved) <= reach or _is_among(moved, slides) for moved in sideways):
                return False
            if (box.width > box.height) != (
                new.box.width > new.box.height
            ) and old.paint.subject == Subject.RULE:
                return False
            downward = new.box.top - box.top, new.box.bottom - box.bottom
            new_edges = new.box._replace(bottom=new.box.top), new.box._replace(top=new.box.bottom)
            went_along = [_is_among(moved, allowed) for moved, allowed in zip(downward, drops, strict=True)]
            if (
                padding is not None
                and (new_padding := displacement.room_below_words(new.box, NEW)) is not None
            ):
                went_along[1] |= _is_among(new_padding, [padding])
            is_accounted_for = all(
                went_along[end] or is_free[end] or displacement.borders_unmatched_line(new_edges[end], NEW)
                for end in (0, 1)
            )
            # Without text that took other room, the pixels judge a mark that is slightly off.
            has_reason = room > 0 or max(map(abs, downward)) > EDGE_TOLERANCE
            return is_accounted_for and has_reason

        return fits

    def _decorations(self) -> tuple[list[Mark], list[Mark]]:
        """Underlines and highlights of re-wrapped words, which come in other pieces of the same length."""
        found: tuple[list[Mark], list[Mark]] = ([], [])
        for sides in self._by_paint(self.left):
            olds, news = (
                [mark for mark in sides[side] if self._decorates(mark, side)] for side in (OLD, NEW)
            )
            if olds and news:
                lengths = [sum(mark.box.width for mark in marks) for marks in (olds, news)]
                room = max(self._displacement.room_at(mark.box) for mark in olds + news)
                if abs(lengths[0] - lengths[1]) <= room + DECORATION_SLACK * max(len(olds), len(news)):
                    found[OLD].extend(olds)
                    found[NEW].extend(news)
        return found

    def _decorates(self, mark: Mark, side: Side) -> bool:
        box = mark.box
        is_low = box.height <= min(box.width, MAX_DECORATION_HEIGHT)
        return is_low and self._displacement.hugs_moved_words(box, side)

    def _repeated(self) -> tuple[list[Mark], list[Mark]]:
        """Marks like those that the other page has, which belong to a line that came or went."""
        found: tuple[list[Mark], list[Mark]] = ([], [])
        unsettled = {id(mark) for marks in self.left for mark in marks}
        for sides in self._by_paint(self._all):
            for side, other in ((OLD, NEW), (NEW, OLD)):
                for mark in sides[side]:
                    if id(mark) in unsettled and self._is_repeat(mark, side, sides[other]):
                        found[side].append(mark)
        return found

    def _is_repeat(self, mark: Mark, side: Side, others: Sequence[Mark]) -> bool:
        displacement, box = self._displacement, mark.box
        reach = displacement.room_at(box) + EDGE_TOLERANCE
        alike = [
            o.box for o in others if max(abs(o.box.left - box.left), abs(o.box.right - box.right)) <= reach
        ]
        if not alike:
            return False
        if self.goes_with_unmatched_line(mark, side):
            return True
        # Below a new row, each stripe passes to the next row.
        sign = 1 if side == OLD else -1
        drops = [
            sign * down
            for _, down in displacement.shifts_near(box, side)[:1]
            if abs(down) > POSITION_TOLERANCE
        ]
        is_stripe = mark.paint.fill is not None and self.is_furniture(mark, side)
        return is_stripe and any(
            _are_stacked(box.shifted(0, drop), other) for drop in drops for other in alike
        )

    def is_furniture(self, mark: Mark, side: Side) -> bool:
        """Whether a mark is like a border or the fill of a cell, and not like a bar of a chart."""
        if mark.bitmap or mark.segments > MAX_FURNITURE_SEGMENTS:
            return False
        if mark.paint.subject == Subject.RULE or self._displacement.holds_words(mark.box, side):
            return True
        return self._displacement.is_empty_cell(mark.box, side)

    def goes_with_unmatched_line(self, mark: Mark, side: Side) -> bool:
        box = mark.box
        is_icon = max(box.width, box.height) <= MAX_DECORATION_HEIGHT
        is_empty_row = not mark.bitmap and box.width >= MIN_ROW_ASPECT * box.height
        is_alike = is_icon or is_empty_row or self.is_furniture(mark, side)
        return is_alike and self._displacement.borders_unmatched_line(box, side)


def _is_among(length: float, lengths: Iterable[float]) -> bool:
    return any(abs(length - other) <= EDGE_TOLERANCE for other in lengths)


def _are_stacked(a: Box, b: Box) -> bool:
    return min(abs(a.top - b.bottom), abs(b.top - a.bottom)) <= 2 * EDGE_TOLERANCE + 1
