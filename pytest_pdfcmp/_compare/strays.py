"""Pairs the marks and items that their own page had no partner for, across all pages, and names the rest."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from pytest_pdfcmp._compare.items import content_of, describe_lone, describe_pair, label_of, shift_between
from pytest_pdfcmp._compare.layout import rounded_shift
from pytest_pdfcmp._compare.mark_names import about_marks, is_white, name_marks
from pytest_pdfcmp._compare.marks import likeness
from pytest_pdfcmp._compare.match.sequences import pair_by
from pytest_pdfcmp._compare.places import neighbours
from pytest_pdfcmp._compare.stray_moves import LoneMark, moved_with_their_figure, pair_moved, way_of
from pytest_pdfcmp._compare.verdicts import Crossing, PageOutcome, pattern_of
from pytest_pdfcmp._model.changes import Change, Property, Trigger
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.content import Item
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Box, region_of
from pytest_pdfcmp._model.marks import Mark
from pytest_pdfcmp._model.options import POSITION_TOLERANCE
from pytest_pdfcmp._model.page import Page

PageSource = Callable[[int], Page]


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
        gone = [LoneMark(stray, at, o.old_page or 0) for at, o in numbered for stray in o.verdict.gone.marks]
        come = [LoneMark(stray, at, o.page or 0) for at, o in numbered for stray in o.verdict.come.marks]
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

        moves, gone, come = pair_moved(gone, come)
        broken: dict[tuple[int, int], list[tuple[LoneMark, LoneMark]]] = defaultdict(list)
        for pairs, is_whole in zip(moves, moved_with_their_figure(moves), strict=True):
            if is_whole:
                self._add_move(pairs)
            else:
                broken[way_of(*pairs[0])[:2]] += pairs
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

    def _without_repainted(
        self, gone: list[LoneMark], come: list[LoneMark]
    ) -> tuple[list[LoneMark], list[LoneMark]]:
        """A rule that got the new colour of its fellows, as it went to another page, is no further news."""
        repaints = dict(pair for outcome in self._outcomes for pair in outcome.verdict.repaints)
        olds = set(map(id, gone))

        def key(lone: LoneMark) -> Hashable:
            mark = lone.mark
            if id(lone) not in olds:
                return likeness(mark)
            return likeness(mark._replace(paint=repaints[mark.paint])) if mark.paint in repaints else id(lone)

        _, gone, come = pair_by(key, gone, come) if repaints else ([], gone, come)
        return gone, come

    def _add_move(self, pairs: Sequence[tuple[LoneMark, LoneMark]]) -> None:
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
        if all(map(is_white, (new for _, new in marks))) and len(self._outcomes[last.outcome].changes) > 0:
            return
        change = about_marks([old for old, _ in marks], [new for _, new in marks], Property.POSITION)
        trigger = Trigger.FLOW if is_pushed else None
        moved = replace(
            change, shift=rounded_shift(shift, 0.05) if first.page == last.page else None, trigger=trigger
        )
        self._add(last.outcome, moved, first.page)

    def _add_rearrangement(self, pairs: Sequence[tuple[LoneMark, LoneMark]]) -> None:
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
