"""Joins the pieces in which producers draw one stripe or rule, cell by cell."""

import statistics
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise

from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark, Paint

# In points. Pieces that are meant to touch miss each other by no more than rounding.
MAX_SEAM = 0.1
# So many dots in a row, of up to so many points, are a rule.
MIN_DOTS, MAX_DOT = 12, 2.5


def joined_marks(marks: Sequence[Mark]) -> list[Mark]:
    """In the order of painting. Fills join sideways, and rules along their length."""
    joined: list[Mark] = []
    strips: dict[Hashable, list[Mark]] = defaultdict(list)
    for mark in marks:
        box = mark.box
        if mark.paint.subject not in (Subject.FILL, Subject.RULE):
            joined.append(mark)
        elif mark.is_upright_rule:
            strips[mark.paint, "upright", round(box.left, 1), round(box.right, 1)].append(mark)
        else:
            strips[mark.paint, "level", round(box.top, 1), round(box.bottom, 1)].append(mark)
    for strip in strips.values():
        strip.sort(key=lambda mark: mark.box.top if mark.is_upright_rule else mark.box.left)
        if dotted := _dotted_rule(strip):
            joined.append(dotted)
            continue
        pieces, reach = [strip[0]], strip[0].box
        for mark in strip[1:]:
            if reach.grown(MAX_SEAM).overlaps(mark.box):
                pieces.append(mark)
                reach = Box.union([reach, mark.box])
            else:
                joined.append(_whole(pieces, reach))
                pieces, reach = [mark], mark.box
        joined.append(_whole(pieces, reach))
    return sorted(joined, key=lambda mark: mark.number)


def _dotted_rule(strip: Sequence[Mark]) -> Mark | None:
    """Chromium draws a thin dotted border dot by dot, and spaces the dots to fit its length."""
    first, last = strip[0], strip[-1]
    if len(strip) < MIN_DOTS or first.paint.subject != Subject.FILL or first.box.height > MAX_DOT:
        return None
    steps = [b.box.left - a.box.left for a, b in pairwise(strip)]
    step, side = statistics.median(steps), first.box.height
    if any(abs(other - step) > side for other in steps) or any(mark.box.width > 2 * side for mark in strip):
        return None
    paint = Paint(
        Subject.RULE,
        stroke=first.paint.fill,
        width=round(side, 2),
        dash=(round(side, 1), round(step - side, 1)),
    )
    return (
        _whole(strip, Box.union([first.box, last.box]))._replace(paint=paint)
        if side < step <= 4 * side
        else None
    )


def _whole(pieces: Sequence[Mark], box: Box) -> Mark:
    if len(pieces) == 1:
        return pieces[0]
    first, *others = sorted(piece.number for piece in pieces)
    return pieces[0]._replace(number=first, box=box, joined=tuple(others))
