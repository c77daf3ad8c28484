"""Pairs the marks and items that their own page had no partner for, across all pages, and names the rest."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pytest_pdfcmp._compare.clusters import as_regions, box_clusters
from pytest_pdfcmp._compare.items import content_of, describe_lone, describe_pair, label_of, shift_between
from pytest_pdfcmp._compare.layout import rounded_shift
from pytest_pdfcmp._compare.marks import MarkFinder, likeness, paint_of
from pytest_pdfcmp._compare.places import neighbours
from pytest_pdfcmp._compare.sequences import pair_by
from pytest_pdfcmp._compare.verdicts import Crossing, PageOutcome, Stray, pattern_of
from pytest_pdfcmp._model.changes import Change, Property, Trigger
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.content import Item
from pytest_pdfcmp._model.escaping import dimensions
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Box, Point, Region, region_of
from pytest_pdfcmp._model.marks import Mark, hex_colour, on_white
from pytest_pdfcmp._model.options import POSITION_TOLERANCE
from pytest_pdfcmp._model.page import Page

PageSource = Callable[[int], Page]

# In points. Marks this close are parts of one drawing.
FIGURE_GAP = 6
# A cluster with this many paints is called a drawing, and not listed paint by paint.
MIN_DRAWING_PAINTS = 3
# Pairs of marks are tried one by one for a change of size only among this many.
MAX_RESIZED = 200
_WHITE = (255, 255, 255)


class _Lone(NamedTuple):
    """A stray, and the pair of pages that it lies on."""

    stray: Stray
    outcome: int
    page: int

    @property
    def mark(self) -> Mark:
        return self.stray.mark


class _LoneItem(NamedTuple):
    item: Item
    outcome: int
    page: int


def settle_strays(outcomes: Sequence[PageOutcome], old: PageSource, new: PageSource) -> list[PageOutcome]:
    """The outcomes with a change for each stray, and a crossing for those to look at in their new place."""
    settler = _Settler(outcomes, old, new)
    settler.settle_marks()
    settler.settle_items()
    return [
        replace(
            o, changes=[*o.changes, *settler.changes[at]], crossings=[*o.crossings, *settler.crossings[at]]
        )
        for at, o in enumerate(outcomes)
    ]


class _Settler:
    def __init__(self, outcomes: Sequence[PageOutcome], old: PageSource, new: PageSource) -> None:
        self._outcomes, self._old, self._new = outcomes, old, new
        self.changes: dict[int, list[Change]] = defaultdict(list)
        self.crossings: dict[int, list[Crossing]] = defaultdict(list)

    def _add(self, at: int, change: Change, old_page: int | None = None) -> None:
        outcome = self._outcomes[at]
        self.changes[at].append(change.on_pages(old_page or outcome.old_page, outcome.page))

    def _is_paired(self, at: int) -> bool:
        """All that an inserted or removed page holds came or went with it."""
        return self._outcomes[at].status not in ("inserted", "removed")

    def settle_marks(self) -> None:
        numbered = list(enumerate(self._outcomes))
        gone = [_Lone(stray, at, o.old_page or 0) for at, o in numbered for stray in o.verdict.gone.marks]
        come = [_Lone(stray, at, o.page or 0) for at, o in numbered for stray in o.verdict.come.marks]
        gone, come = self._without_repainted(gone, come)
        known_before = frozenset().union(*(o.verdict.gone.patterns for o in self._outcomes))
        known_after = frozenset().union(*(o.verdict.come.patterns for o in self._outcomes))
        # The borders and stripes of rows that went on to another page are like those already there.
        gone = [
            lone
            for lone in gone
            if not (lone.stray.with_unmatched_line and pattern_of(lone.mark) in known_after)
        ]
        come = [
            lone
            for lone in come
            if not (lone.stray.with_unmatched_line and pattern_of(lone.mark) in known_before)
        ]

        moves, gone, come = _pair_moved(gone, come)
        broken: dict[tuple[int, int], list[tuple[_Lone, _Lone]]] = defaultdict(list)
        for pairs, is_whole in zip(moves, _moved_with_their_figure(moves), strict=True):
            if is_whole:
                self._add_move(pairs)
            else:
                broken[_way(*pairs[0])[:2]] += pairs
        for pairs in broken.values():
            self._add_rearrangement(pairs)
        left: dict[int, tuple[list[Mark], list[Mark]]] = defaultdict(lambda: ([], []))
        for side, lones in enumerate((gone, come)):
            for lone in lones:
                left[lone.outcome][side].append(lone.mark)
        for at, (removed, added) in left.items():
            has_crossing = bool(self.crossings[at]) or any(pairs[0][0].outcome == at for pairs in moves)
            if self._is_paired(at) or (has_crossing and removed):
                for change in name_marks(removed, added):
                    self._add(at, change)

    def _without_repainted(self, gone: list[_Lone], come: list[_Lone]) -> tuple[list[_Lone], list[_Lone]]:
        """A rule that got the new colour of its fellows, as it went to another page, is no further news."""
        repaints = dict(pair for outcome in self._outcomes for pair in outcome.verdict.repaints)
        olds = set(map(id, gone))

        def key(lone: _Lone) -> Hashable:
            mark = lone.mark
            if id(lone) not in olds:
                return likeness(mark)
            return likeness(mark._replace(paint=repaints[mark.paint])) if mark.paint in repaints else id(lone)

        _, gone, come = pair_by(key, gone, come) if repaints else ([], gone, come)
        return gone, come

    def _add_move(self, pairs: Sequence[tuple[_Lone, _Lone]]) -> None:
        first, last = pairs[0]
        marks = [(old.mark, new.mark) for old, new in pairs]
        self.crossings[last.outcome].append(Crossing(first.page, last.page, marks=marks))
        before, after = (Box.union(pair[side].box for pair in marks) for side in (0, 1))
        shift = shift_between(first.mark.box, last.mark.box)
        is_same_page = first.outcome == last.outcome
        if is_same_page and max(map(abs, shift)) <= POSITION_TOLERANCE / 2:
            return
        if is_same_page:
            is_pushed = any(lone.stray.below_edit for pair in pairs for lone in pair) and abs(shift[0]) <= 1
        else:
            is_pushed = self._stayed_in_its_text(before, first.page, after, last.page)
        if all(map(_is_white, (new for _, new in marks))) and len(self._outcomes[last.outcome].changes) > 0:
            return
        change = _about_marks([old for old, _ in marks], [new for _, new in marks], Property.POSITION)
        trigger = Trigger.FLOW if is_pushed else None
        moved = replace(
            change, shift=rounded_shift(shift, 0.05) if first.page == last.page else None, trigger=trigger
        )
        self._add(last.outcome, moved, first.page)

    def _add_rearrangement(self, pairs: Sequence[tuple[_Lone, _Lone]]) -> None:
        before, after = (Box.union(pair[side].mark.box for pair in pairs) for side in (0, 1))
        places = [new.mark.box.shifted(-after.left, -after.top).rounded(0) for _, new in pairs]
        change = Change(
            Kind.GRAPHICS,
            Subject.DRAWING,
            Property.CONTENT,
            regions=(region_of(after),),
            old_regions=(region_of(before),),
            digest=digest_of(repr(sorted(places))),
        )
        self._add(pairs[0][1].outcome, change, pairs[0][0].page)

    def _stayed_in_its_text(self, before: Box, old_page: int, after: Box, page: int) -> bool:
        """Whether it still follows or precedes the same words, or only went over the turn of a page."""
        (above, below), (new_above, new_below) = (
            neighbours(before, self._old(old_page)),
            neighbours(after, self._new(page)),
        )
        keeps_words = bool((above and above == new_above) or (below and below == new_below))
        old_height, new_height = self._old(old_page).frame.height, self._new(page).frame.height
        turns_the_page = (before.bottom > old_height / 2) != (after.bottom > new_height / 2)
        return keeps_words or (turns_the_page and abs(before.left - after.left) <= 1)

    def settle_items(self) -> None:
        numbered = list(enumerate(self._outcomes))
        gone = [_LoneItem(item, at, o.old_page or 0) for at, o in numbered for item in o.verdict.gone.items]
        come = [_LoneItem(item, at, o.page or 0) for at, o in numbered for item in o.verdict.come.items]
        keys: list[Callable[[_LoneItem], Hashable]] = [
            lambda lone: content_of(lone.item),
            lambda lone: (lone.item.check, self._label(lone, gone_ids)) if lone.item.box else id(lone),
        ]
        gone_ids = set(map(id, gone))
        for key in keys:
            pairs, gone, come = pair_by(key, gone, come)
            for before, after in pairs:
                self._add_item_move(before, after)
        for is_new, lones in ((False, gone), (True, come)):
            for lone in lones:
                if self._is_paired(lone.outcome):
                    change = describe_lone(lone.item, self._label(lone, gone_ids), is_new=is_new)
                    if self._is_known_ink(lone, is_new):
                        change = replace(change, trigger=Trigger.FLOW)
                    self._add(lone.outcome, change)

    def _label(self, lone: _LoneItem, gone_ids: set[int]) -> str:
        return label_of(lone.item, (self._old if id(lone) in gone_ids else self._new)(lone.page))

    def _add_item_move(self, before: _LoneItem, after: _LoneItem) -> None:
        old, new = before.item, after.item
        labels = label_of(old, self._old(before.page)), label_of(new, self._new(after.page))
        moved = describe_lone(new, labels[1], is_new=True)
        moved = replace(moved, new="", old_regions=(region_of(old.box),) if old.box else ())
        is_pushed = True
        if old.box and new.box:
            is_on_its_words = new.check == Kind.LINKS and bool(labels[0]) and labels[0] == labels[1]
            is_pushed = is_on_its_words or self._stayed_in_its_text(old.box, before.page, new.box, after.page)
        changes = [replace(moved, property=Property.POSITION, trigger=Trigger.FLOW if is_pushed else None)]
        changes += [
            replace(c, regions=moved.regions, old_regions=moved.old_regions)
            for c in describe_pair(old, new, labels[1])
        ]
        for change in changes:
            self._add(after.outcome, change, before.page)

    def _is_known_ink(self, lone: _LoneItem, is_new: bool) -> bool:
        """A page gains and loses inks with the text that flows through it."""
        if (
            lone.item.name not in ("CMYK colour", "spot colour")
            or not self._outcomes[lone.outcome].verdict.edited_words
        ):
            return False
        near = self._outcomes[max(0, lone.outcome - 1) : lone.outcome + 2]
        numbers = [outcome.old_page if is_new else outcome.page for outcome in near]
        return any(
            lone.item in (self._old if is_new else self._new)(number).items for number in numbers if number
        )


def _pair_moved(
    gone: list[_Lone], come: list[_Lone]
) -> tuple[list[list[tuple[_Lone, _Lone]]], list[_Lone], list[_Lone]]:
    """Groups of marks that went the same way, and the marks that are left on each side."""
    moves = []
    keys: list[Callable[[_Lone], Hashable]] = [
        lambda lone: (likeness(lone.mark), lone.mark.segments, lone.mark.bitmap),
        lambda lone: likeness(lone.mark) if lone.mark.bitmap else id(lone),
    ]
    for key in keys:
        # Each mark's next copy in order votes for a way. The parts of one drawing all vote alike.
        ways = Counter(_way(old, new) for old, new in pair_by(key, gone, come)[0])
        olds, news = _by_outcome(gone), _by_outcome(come)
        finders = {at: MarkFinder([lone.mark for lone in lones], 0.3, paint_of) for at, lones in news.items()}
        lones_by_mark = {id(lone.mark): lone for lone in come}
        taken: set[int] = set()
        for (source, target, shift), _ in ways.most_common():
            pairs = []
            for lone in olds[source]:
                if id(lone) not in taken and (partner := finders[target].take(lone.mark, shift)):
                    pairs.append((lone, lones_by_mark[id(partner)]))
                    taken.update(map(id, pairs[-1]))
            olds[source] = [lone for lone in olds[source] if id(lone) not in taken]
            moves += [pairs] if pairs else []
            if len(moves) >= MAX_RESIZED * len(olds):
                break
        gone, come = ([lone for lone in side if id(lone) not in taken] for side in (gone, come))
    return moves, gone, come


def _moved_with_their_figure(moves: Sequence[Sequence[tuple[_Lone, _Lone]]]) -> list[bool]:
    """For each group, whether it outnumbers all beside it that went another way, as swapped bars do."""
    boxes = [Box.union(old.mark.box for old, _ in pairs).grown(FIGURE_GAP * 4) for pairs in moves]
    on_page: dict[int, list[int]] = defaultdict(list)
    for index, pairs in enumerate(moves):
        on_page[pairs[0][0].outcome].append(index)

    def rivals(index: int) -> Iterator[int]:
        way = _way(*moves[index][0])
        for other in on_page[way[0]]:
            other_way = _way(*moves[other][0])
            if (
                other_way[1] == way[1]
                and math.dist(other_way[2], way[2]) > 1
                and boxes[index].overlaps(boxes[other])
            ):
                yield other

    return [
        all(len(moves[other]) < len(pairs) for other in rivals(index)) for index, pairs in enumerate(moves)
    ]


def _way(old: _Lone, new: _Lone) -> tuple[int, int, Point]:
    right, down = shift_between(old.mark.box, new.mark.box)
    return old.outcome, new.outcome, (round(right, 1), round(down, 1))


def _by_outcome(lones: Sequence[_Lone]) -> dict[int, list[_Lone]]:
    groups = defaultdict(list)
    for lone in lones:
        groups[lone.outcome].append(lone)
    return groups


def name_marks(removed: list[Mark], added: list[Mark]) -> Iterator[Change]:
    """Changes for the marks of one page that have no partner anywhere."""
    # White fills come and go unseen, so they are named only when nothing else can be.
    if not all(map(_is_white, removed + added)):
        removed, added = ([mark for mark in side if not _is_white(mark)] for side in (removed, added))
    resized = _pair_resized(removed, added)
    groups: dict[Hashable, list[tuple[Mark, Mark]]] = defaultdict(list)
    for old, new in resized:
        groups[_size(old), _size(new), new.paint].append((old, new))
    if len(groups) <= MIN_DRAWING_PAINTS:
        for pairs in groups.values():
            olds, news = zip(*pairs, strict=True)
            sizes = _size(olds[0]), _size(news[0])
            if sizes[0] == sizes[1]:
                yield _about_marks(olds, news, Property.LOOK)
            else:
                yield replace(_about_marks(olds, news, Property.SIZE), old=sizes[0], new=sizes[1])
        paired = {id(mark) for pair in resized for mark in pair}
        removed, added = ([mark for mark in side if id(mark) not in paired] for side in (removed, added))

    plain: dict[Hashable, tuple[list[Mark], list[Mark]]] = defaultdict(lambda: ([], []))
    marks = removed + added
    for cluster in box_clusters([mark.box for mark in marks], FIGURE_GAP):
        sides = (
            [marks[i] for i in cluster if i < len(removed)],
            [marks[i] for i in cluster if i >= len(removed)],
        )
        is_drawing = any(marks[i].paint.subject == Subject.SHAPE for i in cluster) and len(cluster) > 1
        is_figure = is_drawing or len({marks[i].paint for i in cluster}) >= MIN_DRAWING_PAINTS or all(sides)
        for side, found in enumerate(sides):
            for mark in found:
                plain[cluster[0] if is_figure else (side, mark.paint)][side].append(mark)
    for olds_left, news_left in plain.values():
        what = (
            Property.CONTENT if olds_left and news_left else Property.ADDED if news_left else Property.REMOVED
        )
        change = _about_marks(olds_left, news_left, what)
        yield replace(change, old=_values(olds_left), new=_values(news_left))


def _pair_resized(removed: Sequence[Mark], added: Sequence[Mark]) -> list[tuple[Mark, Mark]]:
    """Marks of one paint that keep an edge or their middle, or else are the only ones of that paint."""
    pairs = []
    free = list(added[:MAX_RESIZED])
    counts = Counter(mark.paint for mark in (*removed, *added))
    for old in removed[:MAX_RESIZED]:
        alike = [
            new
            for new in free
            if new.paint == old.paint and (counts[old.paint] == 2 or _stays_anchored(old.box, new.box))
        ]
        if alike:
            partner = min(alike, key=lambda new: new.box.distance(old.box))
            if partner.box.grown(max(partner.box.width, partner.box.height)).overlaps(old.box):
                free.remove(partner)
                pairs.append((old, partner))
    return pairs


def _stays_anchored(old: Box, new: Box) -> bool:
    return old.overlaps(new) or max(abs(old.left - new.left), abs(old.right - new.right)) <= 1


def _is_white(mark: Mark) -> bool:
    colours = [colour for colour in (mark.paint.fill, mark.paint.stroke) if colour]
    return bool(colours) and all(on_white(colour) == _WHITE for colour in colours)


def _size(mark: Mark) -> str:
    return dimensions(mark.box.width, mark.box.height)


def _values(marks: Sequence[Mark]) -> str:
    """The colours of some marks, and their size if they are one thing."""
    colours = dict.fromkeys(
        hex_colour(c) for mark in marks for c in (mark.paint.fill, mark.paint.stroke) if c
    )
    is_one = len(marks) == 1 or (marks and _subject(marks) == Subject.DRAWING)
    whole = Box.union(mark.box for mark in marks) if is_one else None
    return ", ".join([*list(colours)[:4], *([dimensions(whole.width, whole.height)] if whole else [])])


def _subject(marks: Sequence[Mark]) -> Subject:
    kinds = {mark.paint.subject for mark in marks}
    is_plain = len(kinds) == 1 and len({mark.paint for mark in marks}) < MIN_DRAWING_PAINTS
    return kinds.pop() if is_plain else Subject.DRAWING


def _about_marks(olds: Sequence[Mark], news: Sequence[Mark], what: Property) -> Change:
    subject = _subject([*olds, *news])
    kinds = [
        sorted({repr((likeness(mark), mark.segments, mark.bitmap)) for mark in side}) for side in (olds, news)
    ]
    is_furniture = subject in (Subject.FILL, Subject.RULE) and what in (Property.ADDED, Property.REMOVED)
    return Change(
        Kind.GRAPHICS,
        subject,
        what,
        count=1 if subject == Subject.DRAWING else max(len(olds), len(news)),
        regions=_regions(news, subject),
        old_regions=_regions(olds, subject),
        digest="" if is_furniture else digest_of(*kinds[0], "", *kinds[1]),
    )


def _regions(marks: Sequence[Mark], subject: Subject) -> tuple[Region, ...]:
    boxes = [mark.box for mark in marks]
    return as_regions([Box.union(boxes)] if boxes and subject == Subject.DRAWING else boxes)
