"""Finds each mark's partner: where its words took it, or stretched with them."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from typing import NamedTuple

from pytest_pdfcmp._compare.match.document import Match, Move
from pytest_pdfcmp._document.anchors import Anchor, Relation, anchors_of
from pytest_pdfcmp._document.lines import SAME_EDGE
from pytest_pdfcmp._document.structure import DocumentPage, Row
from pytest_pdfcmp._model.changes import Property
from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark, Paint

# More than so many marks of up to so many points are a crowd, such as the points of a chart.
MANY_MARKS, SMALL_MARK = 100, 12
# In widths of a line: how far the tip of a sharp bend reaches, at PDF's default limit.
MAX_MITRE = 5


@dataclass(eq=False, slots=True)
class PlacedMark:
    page: DocumentPage
    mark: Mark
    is_in_a_crowd: bool = False
    look: str = ""
    """For one that has no partner, a digest of its pixels."""
    _anchors: list[Anchor] | None = None

    @property
    def anchors(self) -> list[Anchor]:
        if self._anchors is None:
            self._anchors = [] if self.is_in_a_crowd else anchors_of(self.mark, self.page)
        return self._anchors

    def lies(self, relation: Relation) -> bool:
        return any(anchor.relation == relation for anchor in self.anchors)

    @property
    def is_white(self) -> bool:
        return self.mark.paint.is_white


class MarkPair(NamedTuple):
    old: PlacedMark
    new: PlacedMark


@dataclass
class MarkMatch:
    by_page: dict[DocumentPage, list[PlacedMark]]
    twins: list[MarkPair] = field(default_factory=list)
    """Pairs of marks that kept their size, wherever they are."""
    figures: list[list[MarkPair]] = field(default_factory=list)
    """Those twins that no word took along, in the groups that moved as one."""
    stretched: list[MarkPair] = field(default_factory=list)
    resized: dict[MarkPair, Property | None] = field(default_factory=dict)
    """Pictures of another size, with how their content was seen to differ."""
    allowance: dict[Row, float] = field(default_factory=dict)
    """For the rows that have another height: by how much. Their marks may stretch so far."""
    settled: set[PlacedMark] = field(default_factory=set)
    """Those that have a partner, or that a rule predicts."""
    running: set[PlacedMark] = field(default_factory=set)
    """Those that a page which text overflowed to has in the same place as its neighbour."""
    moves: dict[PlacedMark, list[Move]] = field(default_factory=dict)
    """Where each old one may have gone, the likeliest place first."""

    def left_on(self, page: DocumentPage) -> list[PlacedMark]:
        return [placed for placed in self.by_page[page] if placed not in self.settled]

    def left_on_all(self, pages: Iterable[DocumentPage]) -> list[PlacedMark]:
        return list(chain.from_iterable(map(self.left_on, pages)))

    def add_twins(self, pairs: Iterable[MarkPair]) -> None:
        for pair in pairs:
            self.twins.append(pair)
            self.settled.update(pair)


def outline_of(mark: Mark) -> Box:
    """A rule's middle line, since its width is a matter of paint. Any other mark's box."""
    box = mark.box
    if mark.paint.subject != Subject.RULE:
        return box
    x, y = box.centre
    return box._replace(left=x, right=x) if mark.is_upright_rule else box._replace(top=y, bottom=y)


def outline_around(marks: Iterable[PlacedMark]) -> Box:
    return Box.union(outline_of(placed.mark) for placed in marks)


class Finder:
    """Finds a mark at a given place, and hands each out once."""

    def __init__(self, marks: Iterable[PlacedMark], reach: float, *, by_paint: bool) -> None:
        self._cell, self._by_paint = 2 * max(reach, SAME_EDGE), by_paint
        self._cells: dict[Hashable, dict[PlacedMark, Box]] = defaultdict(dict)
        self._sorts: set[Hashable] = set()
        for placed in marks:
            box, sort = outline_of(placed.mark), self._sort(placed.mark)
            self._sorts.add(sort)
            self._cells[placed.page, sort, box.left // self._cell, box.top // self._cell][placed] = box

    def _sort(self, mark: Mark) -> Hashable:
        return mark.paint if self._by_paint else mark.paint.subject == Subject.PICTURE

    def has_sort_of(self, mark: Mark) -> bool:
        return self._sort(mark) in self._sorts

    def find(self, like: Mark, move: Move, reach: float) -> PlacedMark | None:
        box, sort = outline_of(like).shifted(move.right, move.down), self._sort(like)
        columns = {(box.left - reach) // self._cell, (box.left + reach) // self._cell}
        rows = {(box.top - reach) // self._cell, (box.top + reach) // self._cell}
        best, least = None, reach + 1e-3
        for column, row in product(columns, rows):
            cell = self._cells.get((move.page, sort, column, row))
            for placed, other in cell.items() if cell else ():
                if (distance := box.distance(other)) < least:
                    best, least = placed, distance
                    if not distance:
                        break
        return best

    def take(self, like: Mark, move: Move, reach: float) -> PlacedMark | None:
        if found := self.find(like, move, reach):
            box = outline_of(found.mark)
            cell = self._cells[found.page, self._sort(like), box.left // self._cell, box.top // self._cell]
            del cell[found]
        return found


def placed_marks(page: DocumentPage, left_out: Collection[tuple[DocumentPage, int]] = ()) -> list[PlacedMark]:
    marks = [PlacedMark(page, mark) for mark in page.marks if (page, mark.number) not in left_out]
    small = [placed for placed in marks if _is_small(placed.mark)]
    for placed in small if len(small) > MANY_MARKS else ():
        placed.is_in_a_crowd = True
    return marks


def match_marks(match: Match, left_out: Collection[tuple[DocumentPage, int]]) -> MarkMatch:
    """The marks that stayed, or went along with the words near them. `left_out` has objects' numbers."""
    found = MarkMatch({})
    for page in match.pages:
        found.by_page[page] = placed_marks(page, left_out)
    for page in match.old.values():
        crowd = [placed for placed in found.by_page[page] if placed.is_in_a_crowd]
        found.moves.update(dict.fromkeys(crowd, _moves_of_a_crowd(crowd, match, found)))
        for placed in found.by_page[page]:
            if not placed.is_in_a_crowd:
                found.moves[placed] = _possible_moves(placed, match)
    _pair_in_place(match, found, by_paint=True)
    return found


def _is_small(mark: Mark) -> bool:
    return mark.paint.subject != Subject.RULE and max(mark.box.width, mark.box.height) < SMALL_MARK


def _moves_of_a_crowd(crowd: Sequence[PlacedMark], match: Match, found: MarkMatch) -> list[Move]:
    """The moves that most of its marks agree on come first, since one point finds a twin anywhere."""
    sample = crowd[:: len(crowd) // MANY_MARKS or 1]
    moves = dict.fromkeys(chain.from_iterable(_possible_moves(placed, match) for placed in sample))
    pages = {move.page for move in moves}
    news = chain.from_iterable(found.by_page[page] for page in pages)
    reach = max(match.tolerance, SAME_EDGE)
    finder = Finder(news, reach, by_paint=False)

    def is_found(placed: PlacedMark) -> bool:
        return any(finder.find(placed.mark, move, reach) for move in moves)

    def votes(move: Move) -> int:
        return sum(bool(finder.find(placed.mark, move, SAME_EDGE / 8)) for placed in sample)

    if 2 * sum(map(is_found, sample)) < len(sample):
        return []  # It went elsewhere as a figure.
    return sorted(moves, key=votes, reverse=True)


def match_repainted(match: Match, found: MarkMatch) -> None:
    """Of those that are left, the ones that have another paint, or that an ignored region now hides."""
    _pair_in_place(match, found, by_paint=False)
    _pair_lines_of_other_width(match, found)
    for page in match.pages:
        found.settled.update(placed for placed in found.left_on(page) if _went_under_a_region(placed, match))


def _pair_in_place(match: Match, found: MarkMatch, *, by_paint: bool) -> None:
    news = found.left_on_all(match.new.values())
    finder, moves = Finder(news, match.tolerance, by_paint=by_paint), found.moves
    waiting = [old for old in moves if old not in found.settled and finder.has_sort_of(old.mark)]
    left = [] if by_paint else [*waiting, *news]
    corners = {_corner_of(placed, placed.mark.paint): placed.mark.box for placed in left}
    # Every mark tries its likeliest place before any tries its second.
    for rank in range(max(map(len, moves.values()), default=0)):
        waiting = [old for old in waiting if old not in found.settled and moves[old][rank:]]
        for old in waiting:
            move = moves[old][rank]
            reach = match.tolerance if move == match.in_place(old.page) else max(match.tolerance, SAME_EDGE)
            new = finder.take(old.mark, move, reach)
            if new and _means_the_same(old, new) and not _only_resized(old, new, corners):
                found.add_twins([MarkPair(old, new)])


def _corner_of(placed: PlacedMark, paint: Paint) -> Hashable:
    box = placed.mark.box
    return placed.page, paint, round(box.left), round(box.top), round(box.bottom)


def _only_resized(old: PlacedMark, new: PlacedMark, corners: Mapping[Hashable, Box]) -> bool:
    """Whether both paints are still there at other lengths, as a bar and its track are in a narrower cell."""
    before, after = corners.get(_corner_of(old, new.mark.paint)), corners.get(_corner_of(new, old.mark.paint))
    if not before or not after or old.mark.paint == new.mark.paint:
        return False
    return abs(before.width - after.width) > SAME_EDGE


def _pair_lines_of_other_width(match: Match, found: MarkMatch) -> None:
    """A line of another width has another box. Both get the wider one's, and their pixels tell the rest."""
    lines = defaultdict(list)
    for page in match.new.values():
        for placed in filter(_is_a_free_line, found.left_on(page)):
            lines[page, placed.mark.segments].append(placed)
    for page in match.old.values() if lines else ():
        for old in filter(_is_a_free_line, found.left_on(page)):
            for move in found.moves[old]:
                free = lines[move.page, old.mark.segments]
                box = old.mark.box.shifted(move.right, move.down)
                new = min(free, key=lambda placed: placed.mark.box.distance(box), default=None)
                growth = new.mark.paint.width - old.mark.paint.width if new else 0
                if new and growth and new.mark.box.distance(box) <= MAX_MITRE * abs(growth):
                    box = Box.union([box, new.mark.box])
                    new.mark = new.mark._replace(box=box)
                    old.mark = old.mark._replace(box=box.shifted(-move.right, -move.down))
                    found.add_twins([MarkPair(old, new)])
                    free.remove(new)
                    break


def _is_a_free_line(placed: PlacedMark) -> bool:
    paint = placed.mark.paint
    is_line = paint.subject == Subject.SHAPE and paint.stroke is not None and not placed.is_in_a_crowd
    return is_line and not placed.lies(Relation.BEHIND)


def _went_under_a_region(placed: PlacedMark, match: Match) -> bool:
    box, other = placed.mark.box, match.page_partners.get(placed.page)
    moves = match.moves_near(box, placed.page) if other and other.elements.regions else []
    for move in moves:
        moved = box.shifted(move.right, move.down)
        if any(region.grown(0.5).encloses(moved) for region in move.page.elements.regions):
            return True
    return False


def _possible_moves(placed: PlacedMark, match: Match) -> list[Move]:
    page, box = placed.page, placed.mark.box
    stay = list(filter(None, [match.in_place(page)]))
    if page in match.calm_pages:
        return stay
    anchors = placed.anchors
    own: list[Move] = []
    for anchor in anchors:
        if anchor.relation != Relation.BESIDE:
            own += filter(None, map(match.move_of, (anchor.words[0], anchor.words[-1])))
    if anchors and anchors[0].binds:
        if all(map(match.is_undisturbed, anchors[0].words)):
            return stay
        if has_to_stretch(placed, match):
            return []
        if not anchors[0].is_hugged_by(box):
            own += [move._replace(right=0.0) for move in own]
        return list(dict.fromkeys(own))

    # A word that stayed, within the tolerance, adds nothing to it.
    near = [_snapped(move, match.tolerance) for move in (*own, *match.moves_near(box, page))]
    rights = dict.fromkeys([*(move.right for move in near), 0.0])
    mixed = [move._replace(right=right) for move, right in product((*near, *stay), rights)]
    return list(dict.fromkeys([*near, *stay, *mixed]))


def has_to_stretch(placed: PlacedMark, match: Match) -> bool:
    """A line that was as long as its words has to grow with them. A form's line never was."""
    if not (placed.lies(Relation.UNDERLINES) or placed.lies(Relation.THROUGH)):
        return False
    anchor, partners = placed.anchors[0], match.words.partners
    is_as_long = abs(anchor.box.width - placed.mark.box.width) <= SAME_EDGE
    if not is_as_long or not all(word in partners for word in anchor.words):
        return False
    width = Box.union(partners[word].box for word in anchor.words).width
    return abs(width - anchor.box.width) > anchor.words[0].size / 2


def _snapped(move: Move, tolerance: float) -> Move:
    right, down = (0.0 if abs(length) <= tolerance else length for length in move[1:])
    return Move(move.page, right, down)


def _means_the_same(old: PlacedMark, new: PlacedMark) -> bool:
    """A wide tolerance would otherwise let an underline become a strike-through."""
    if old.mark.paint.subject != Subject.RULE or old.mark.box == new.mark.box:
        return True
    is_close = old.mark.box.distance(new.mark.box) <= SAME_EDGE
    return is_close or old.lies(Relation.THROUGH) == new.lies(Relation.THROUGH)
