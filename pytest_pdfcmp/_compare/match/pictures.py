"""Pairs the pictures that have another size."""

from collections.abc import Callable

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch, MarkPair, PlacedMark

# Among more pictures than this, none is tried against each of the others.
MAX_TRIED_PICTURES = 200


def match_resized_pictures(match: Match, marks: MarkMatch) -> None:
    """The pairs stay unsettled, since they take other room and only pixels can tell if they look alike."""
    olds: list[PlacedMark] = []
    news: list[PlacedMark] = []
    for page in match.pages:
        if not match.is_inserted_or_removed(page):
            (news if page.is_new else olds).extend(p for p in marks.left_on(page) if p.mark.bitmap)
    del olds[MAX_TRIED_PICTURES:], news[MAX_TRIED_PICTURES:]

    def is_near(old: PlacedMark, new: PlacedMark) -> bool:
        reach = new.mark.box.grown(max(new.mark.box.width, new.mark.box.height))
        moves = [move for move in marks.moves[old] if move.page is new.page]
        return any(reach.overlaps(old.mark.box.shifted(move.right, move.down)) for move in moves)

    def is_same(old: PlacedMark, new: PlacedMark) -> bool:
        return old.mark.bitmap == new.mark.bitmap

    def pair_up(*tests: Callable[[PlacedMark, PlacedMark], bool]) -> None:
        for old in list(olds):
            alike = news
            for test in (*tests, _differ_in_size):
                alike = [new for new in alike if test(old, new)]
            if new := min(alike, key=lambda new: new.mark.box.distance(old.mark.box), default=None):
                marks.resized[MarkPair(old, new)] = None
                olds.remove(old)
                news.remove(new)

    pair_up(is_same, is_near)
    pair_up(is_same)
    pair_up(is_near)


def _differ_in_size(old: PlacedMark, new: PlacedMark) -> bool:
    before, after = old.mark.box, new.mark.box
    return round(before.width - after.width, 1) != 0 or round(before.height - after.height, 1) != 0
