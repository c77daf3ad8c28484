"""Pairs the marks that moved together, as parts of one figure."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from pytest_pdfcmp._compare.match.document import Match, Move
from pytest_pdfcmp._compare.match.marks import Finder, MarkMatch, MarkPair, PlacedMark, outline_around
from pytest_pdfcmp._compare.match.sequences import pair_by
from pytest_pdfcmp._document.boxes import box_clusters
from pytest_pdfcmp._document.structure import DocumentPage
from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark

# In points. Marks this close are parts of one figure.
FIGURE_GAP = 6
# In points. The bars of a chart may stand this far apart.
LOOSE_FIGURE_GAP = 40
# Fewer marks than this may lie as others do by chance. So many twins of a figure's rarest mark are tried.
MIN_FIGURE_PARTS, MAX_TRIED_PLACES = 3, 20


def match_figures(match: Match, found: MarkMatch) -> None:
    """Pair the clusters of marks that are left over, where one is the other in another place."""
    olds = list(_clusters(match.old.values(), found))
    news = list(_clusters(match.new.values(), found))
    for old, new in pair_by(_shape_of, olds, news)[0]:
        before, after = outline_around(old), outline_around(new)
        move = Move(new[0].page, after.left - before.left, after.top - before.top)
        is_repainted = {placed.mark.paint for placed in old} != {placed.mark.paint for placed in new}
        finder = Finder(new, match.tolerance, by_paint=not is_repainted)
        partners = [finder.take(placed.mark, move, match.tolerance) for placed in old]
        pairs = [MarkPair(placed, partner) for placed, partner in zip(old, partners, strict=True) if partner]
        # Where only a few parts differ, they are named, and not the whole.
        if 2 * len(pairs) > len(old):
            found.add_twins(pairs)
            found.figures.append(pairs)
    _match_regrouped_figures(match, found)


def _match_regrouped_figures(match: Match, found: MarkMatch) -> None:
    """A figure is in another cluster when it went next to a mark, or left one behind."""
    news = found.left_on_all(match.new.values())
    finder, by_look = Finder(news, match.tolerance, by_paint=True), defaultdict(list)
    for placed in news:
        by_look[_look_of(placed.mark)].append(placed)
    for cluster in list(_clusters(match.old.values(), found, LOOSE_FIGURE_GAP)) if news else ():
        # Rules are too much alike to tell where they went.
        parts = [placed.mark for placed in cluster if placed.mark.paint.subject != Subject.RULE]
        known = [mark for mark in parts if _look_of(mark) in by_look]
        if len(known) < MIN_FIGURE_PARTS:
            continue
        rarest = min(known, key=lambda mark: len(by_look[_look_of(mark)]))
        for twin in by_look[_look_of(rarest)][:MAX_TRIED_PLACES]:
            box = twin.mark.box
            move = Move(twin.page, box.left - rarest.box.left, box.top - rarest.box.top)
            is_whole = all(finder.find(mark, move, match.tolerance) for mark in known)
            if is_whole and 2 * len(known) > len(parts):
                partners = ((old, finder.take(old.mark, move, match.tolerance)) for old in cluster)
                pairs = [MarkPair(old, new) for old, new in partners if new]
                found.add_twins(pairs)
                found.figures.append(pairs)
                break


def _look_of(mark: Mark) -> Hashable:
    return mark.paint, mark.segments, round(mark.box.width), round(mark.box.height)


def _clusters(
    pages: Iterable[DocumentPage], found: MarkMatch, gap: float = FIGURE_GAP
) -> Iterator[list[PlacedMark]]:
    for page in pages:
        # White fills come and go unseen, and would tie distant marks together.
        free = [placed for placed in found.left_on(page) if not (placed.anchors and placed.anchors[0].binds)]
        blanks = list(filter(_is_blank, free))
        left = [placed for placed in free if not _is_blank(placed)]
        for cluster in box_clusters([placed.mark.box for placed in left], gap):
            marks = [left[index] for index in cluster]
            box = Box.union(placed.mark.box for placed in marks)
            yield marks + [placed for placed in blanks if box.encloses(placed.mark.box)]


def _is_blank(placed: PlacedMark) -> bool:
    return placed.is_white and placed.mark.paint.subject == Subject.FILL


def _shape_of(cluster: Sequence[PlacedMark]) -> Hashable:
    """Coarse, since the marks are then compared one by one."""
    box = outline_around(cluster)
    return len(cluster), round(box.width / 2 + 0.137), round(box.height / 2 + 0.137)
