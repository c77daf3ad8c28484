"""Looks at the marks that have no partner, since some of them make no difference to the page."""

import hashlib
from collections.abc import Sequence

from pytest_pdfcmp._compare.looks import LookRequest, LookResult
from pytest_pdfcmp._compare.pixels.mark_views import (
    CLUSTER_GAP,
    MAX_SINGLE_DRAWINGS,
    is_fine,
    magnified_spots,
    shown_share,
)
from pytest_pdfcmp._compare.pixels.views import DrawablePage, Patch, Views
from pytest_pdfcmp._document.boxes import BoxSet, box_clusters
from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.drawing import CONTENT, GRAPHICS, Layer, only, pixel_size
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark


def sort_out_unmatched_marks(
    views: Views, look: LookRequest, look_result: LookResult, unequal_areas: BoxSet
) -> list[list[Mark]]:
    """Keeps those that make a difference. Returns those that only draw the same in other pieces."""
    unmatched, sheets = look.unmatched_marks, (views.old, views.new)
    shown = [
        {at for at, mark in enumerate(side) if unequal_areas.touch(mark.box.grown(1))} for side in unmatched
    ]
    rebuilt: list[list[Mark]] = [[], []]
    is_white = [[mark.paint.is_white for mark in side] for side in unmatched]
    for side, drawable in enumerate(sheets):
        whites = [at for at in sorted(shown[side]) if is_white[side][at]]
        for group in [[at] for at in whites] if len(whites) <= MAX_SINGLE_DRAWINGS else [whites]:
            if not shown_share(drawable, [unmatched[side][at] for at in group], views.scale, CONTENT):
                shown[side].difference_update(group)
    if look.are_partners and any(shown):
        marks = [[unmatched[side][at] for at in sorted(shown[side])] for side in (0, 1)]
        apart = _touched(views, look, marks, only(marks[0]), only(marks[1]))
        rebuilt = [[mark for mark in marks[side] if not apart.touch(mark.box.grown(1))] for side in (0, 1)]
        marks = [[mark for mark in marks[side] if apart.touch(mark.box.grown(1))] for side in (0, 1)]
        on_page = _touched(views, look, marks, GRAPHICS, GRAPHICS)
        for side, drawable in enumerate(sheets):
            for at in list(shown[side]):
                mark = unmatched[side][at]
                box = mark.box.grown(1)
                hides_text = is_white[side][at] and not shown_share(drawable, [mark], views.scale)
                if not apart.touch(box) or not (on_page.touch(box) or hides_text):
                    shown[side].remove(at)
    for side, drawable in enumerate(sheets):
        look_result.unmatched_marks[side].update(
            _digests(drawable, {at: unmatched[side][at] for at in sorted(shown[side])})
        )
    return rebuilt


def _touched(
    views: Views, look: LookRequest, marks: Sequence[Sequence[Mark]], old: Layer, new: Layer
) -> BoxSet:
    """Where two layers differ in place, around some marks."""
    boxes = [mark.box for side in marks for mark in side]
    spots = []
    for cluster in box_clusters(boxes, CLUSTER_GAP):
        spots += views.spots(
            Patch(Box.union(boxes[index] for index in cluster)), old, new, blanks=look.blanks
        )
    known = BoxSet([spot.box for spot in spots])
    fine = [mark.box for side in marks for mark in side if is_fine(mark) and not known.touch(mark.box)]
    spots += magnified_spots(views, fine, (0, 0), old, new, look.blanks)
    return BoxSet([spot.box for spot in spots])


def _digests(drawable: DrawablePage, marks: dict[int, Mark]) -> dict[int, str]:
    """Of the pixels of each outline. A box and a paint say all there is to a rectangle or a rule."""
    shapes = [at for at, mark in marks.items() if mark.paint.subject in (Subject.SHAPE, Subject.FILL)]
    digests = dict.fromkeys(marks, "")
    for group in [[at] for at in shapes] if len(shapes) <= MAX_SINGLE_DRAWINGS else [shapes]:
        box = Box.union(marks[at].box for at in group).within(drawable.elements.page.box)
        scale = min(2.0, 1000 / max(box.width, box.height, 1))
        pixels = drawable.canvas.draw(box[:2], pixel_size(box, scale), scale, only(marks[at] for at in group))
        inside = pixels[1:-2, 1:-2]
        if marks[group[0]].paint.subject == Subject.SHAPE or (inside != inside[:1, :1]).any():
            digests.update(dict.fromkeys(group, hashlib.sha256((pixels >> 6).tobytes()).hexdigest()[:16]))
    return digests
