"""Looks at the marks that have no partner, since some of them make no difference to the page."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from pytest_pdfcmp._compare.looks import LookRequest, LookResult
from pytest_pdfcmp._compare.pixels.mark_views import (
    CLUSTER_GAP,
    MAX_SINGLE_DRAWINGS,
    is_fine,
    magnified_spots,
    shown_share,
)
from pytest_pdfcmp._compare.pixels.views import DrawablePage, Patch, Views, merged_boxes
from pytest_pdfcmp._document.boxes import BoxSet
from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.drawing import CONTENT, GRAPHICS, Layer, only, pixel_size
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark


class MarksBySide(NamedTuple):
    old: list[Mark]
    new: list[Mark]


def sort_out_unmatched_marks(
    views: Views, look: LookRequest, look_result: LookResult, unequal_areas: BoxSet
) -> MarksBySide:
    """Records the marks that change the page. Returns those that only draw the same in other pieces."""
    old_marks, new_marks = look.unmatched_marks
    olds = _visible(views.old, old_marks, unequal_areas, views.scale)
    news = _visible(views.new, new_marks, unequal_areas, views.scale)
    rebuilt = MarksBySide([], [])
    if look.are_partners and (olds or news):
        marks = [*olds.values(), *news.values()]
        when_alone = _differences(views, look, marks, only(olds.values()), only(news.values()))
        rebuilt.old.extend(mark for mark in olds.values() if not _touches(mark, when_alone))
        rebuilt.new.extend(mark for mark in news.values() if not _touches(mark, when_alone))
        marks = [mark for mark in marks if _touches(mark, when_alone)]
        on_page = _differences(views, look, marks, GRAPHICS, GRAPHICS)
        for drawable, visible in ((views.old, olds), (views.new, news)):
            for at, mark in list(visible.items()):
                hides_text = mark.paint.is_white and not shown_share(drawable, [mark], views.scale)
                if not _touches(mark, when_alone) or not (_touches(mark, on_page) or hides_text):
                    del visible[at]
    old_digests, new_digests = look_result.unmatched_marks
    old_digests.update(_digests(views.old, olds))
    new_digests.update(_digests(views.new, news))
    return rebuilt


def _touches(mark: Mark, areas: BoxSet) -> bool:
    return areas.touch(mark.box.grown(1))


def _visible(
    drawable: DrawablePage, marks: Sequence[Mark], unequal_areas: BoxSet, scale: float
) -> dict[int, Mark]:
    """By index, the marks that lie where the pages differ, without white ones that cover nothing."""
    visible = {at: mark for at, mark in enumerate(marks) if _touches(mark, unequal_areas)}
    whites = [at for at, mark in visible.items() if mark.paint.is_white]
    for group in _drawn_together(whites):
        if not shown_share(drawable, [marks[at] for at in group], scale, CONTENT):
            for at in group:
                del visible[at]
    return visible


def _drawn_together(indexes: list[int]) -> list[list[int]]:
    """Each mark is drawn alone, unless there are too many."""
    return [[at] for at in indexes] if len(indexes) <= MAX_SINGLE_DRAWINGS else [indexes]


def _differences(views: Views, look: LookRequest, marks: Sequence[Mark], old: Layer, new: Layer) -> BoxSet:
    """Where two layers differ in place, around some marks."""
    spots = []
    for box in merged_boxes([mark.box for mark in marks], CLUSTER_GAP):
        spots += views.spots(Patch(box), old, new, blanks=look.blanks)
    known = BoxSet([spot.box for spot in spots])
    fine = [mark.box for mark in marks if is_fine(mark) and not known.touch(mark.box)]
    spots += magnified_spots(views, fine, (0, 0), old, new, look.blanks)
    return BoxSet([spot.box for spot in spots])


def _digests(drawable: DrawablePage, marks: dict[int, Mark]) -> dict[int, str]:
    """Of the pixels of each outline. A box and a paint say all there is to a rectangle or a rule."""
    shapes = [at for at, mark in marks.items() if mark.paint.subject in (Subject.SHAPE, Subject.FILL)]
    digests = dict.fromkeys(marks, "")
    for group in _drawn_together(shapes):
        box = Box.union(marks[at].box for at in group).within(drawable.elements.page.box)
        scale = min(2.0, 1000 / max(box.width, box.height, 1))
        pixels = drawable.canvas.draw(box[:2], pixel_size(box, scale), scale, only(marks[at] for at in group))
        inside = pixels[1:-2, 1:-2]
        if marks[group[0]].paint.subject == Subject.SHAPE or (inside != inside[:1, :1]).any():
            digests.update(dict.fromkeys(group, hashlib.sha256((pixels >> 6).tobytes()).hexdigest()[:16]))
    return digests
