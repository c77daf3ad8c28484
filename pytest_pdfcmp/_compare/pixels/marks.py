"""Looks at marks. Their data name a change; pixels decide whether there is one."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pytest_pdfcmp._compare.looks import LookRequest, LookResult
from pytest_pdfcmp._compare.measure.marks import paint_differences
from pytest_pdfcmp._compare.pixels.differences import STRICT, Rule, distance, planes_of
from pytest_pdfcmp._compare.pixels.mark_views import (
    CLUSTER_GAP,
    MAX_SINGLE_DRAWINGS,
    is_fine,
    magnified_spots,
    shown_share,
)
from pytest_pdfcmp._compare.pixels.pictures import picture_changes, resized_content
from pytest_pdfcmp._compare.pixels.unmatched_marks import MarksBySide, sort_out_unmatched_marks
from pytest_pdfcmp._compare.pixels.views import Patch, Spot, Views, merged_boxes, shift_between
from pytest_pdfcmp._document.boxes import BoxSet, as_regions
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.drawing import GRAPHICS, ODD_GROUND, Layer, only
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Box, Point
from pytest_pdfcmp._model.marks import COLOUR_TOLERANCE, Mark

MarkPair = tuple[Mark, Mark]

# In points. A mark that moved less is judged in place, where the rule for pixels allows for it.
UNMOVED = 0.13
# So many marks of a kind are drawn to see whether their new paint shows.
SAMPLES = 8
# In points: the corners of a mark that stretched. A gradient in it stretched too.
CORNER, CORNER_RULE = 8, STRICT._replace(floor=32, reach=3)
# In pixels to the point: fine enough to tell a radius of 2 points from a square corner.
CORNER_SCALE = 10.0
# Of its radius: how far inside its box a round corner lies. A pill's radius is half its height.
CORNER_DEPTH = 0.3
# In points: the height of a badge with one line of text.
MAX_PILL = 24
# How much more or less of a mark may show before something is said to cover it.
MAX_COVER_CHANGE = 0.15


def look_at_marks(
    views: Views, look: LookRequest, look_result: LookResult, areas: Sequence[Box], unequal_areas: BoxSet
) -> None:
    def differs(*marks: Mark) -> bool:
        return any(unequal_areas.touch(mark.box.grown(1)) for mark in marks)

    repainted: dict[tuple[object, object], list[MarkPair]] = defaultdict(list)
    for old, new in (*look.twins, *look.stretched):
        if any(paint_differences(old.paint, new.paint)):
            repainted[old.paint, new.paint].append((old, new))
    for pairs in repainted.values():
        if not _new_paint_shows(views, pairs):
            look_result.unseen_paints.add((pairs[0][0].paint, pairs[0][1].paint))
    if not areas:
        return
    rebuilt = sort_out_unmatched_marks(views, look, look_result, unequal_areas)
    for old, new in look.resized:
        if content := resized_content(views, old, new, look.blanks):
            look_result.resized[old, new] = content
    vectors = []
    for old, new in look.twins:
        if old.bitmap == new.bitmap:
            vectors.append((old, new))
        elif differs(old, new):
            look_result.changes += picture_changes(views, old, new, look.blanks)
    look_result.changes += _covered_marks(views, look)

    # With the paint that its cause predicts, a mark should look as its partner does.
    for pairs in repainted.values():
        for old, new in pairs:
            views.old.canvas.repaint(old, new.paint)
    look_result.changes += _twin_changes(views, look, vectors, rebuilt, areas, unequal_areas)
    look_result.changes += _corner_changes(views, [pair for pair in look.stretched if differs(*pair)])


def _new_paint_shows(views: Views, pairs: Sequence[MarkPair]) -> bool:
    whats = {difference.what for difference in paint_differences(pairs[0][0].paint, pairs[0][1].paint)}
    for old, new in pairs[:: max(1, len(pairs) // SAMPLES)]:
        if not (shown_share(views.old, [old], views.scale) or shown_share(views.new, [new], views.scale)):
            continue
        if Property.WIDTH in whats:
            return True  # PDFium draws all hairlines alike, though a printer does not.
        for window in views.windows(old.box):
            drawn = views.draw(Patch(window, shift_between(old.box, new.box)), GRAPHICS)
            if distance(*map(planes_of, drawn)).max() > COLOUR_TOLERANCE:
                return True
    return False


def _movement(pair: MarkPair) -> tuple[float, float, int]:
    """How far a mark went, and by how many tenths of a point its size differs."""
    old, new = pair[0].box, pair[1].box
    right, down = (b - a for a, b in zip(old.centre, new.centre, strict=True))
    growth = max(abs(old.width - new.width), abs(old.height - new.height)) / 2
    if pair[0].paint.width != pair[1].paint.width:
        growth = 0
    if max(abs(right), abs(down), growth) <= UNMOVED:
        return 0, 0, 0
    return round(right, 1), round(down, 1), math.ceil(10 * growth) if growth > UNMOVED / 2 else 0


def _twin_changes(
    views: Views,
    look: LookRequest,
    pairs: Sequence[MarkPair],
    rebuilt: MarksBySide,
    areas: Sequence[Box],
    unequal_areas: BoxSet,
) -> Iterator[Change]:
    """Marks that went the same way are drawn together, each side where they are."""
    groups: dict[tuple[float, float, int], list[MarkPair]] = defaultdict(list)
    for pair in pairs:
        groups[_movement(pair)].append(pair)
    groups.setdefault((0, 0, 0), [])
    old_pieces = Counter(mark.number for mark in views.old.elements.marks)
    new_pieces = Counter(mark.number for mark in views.new.elements.marks)
    for (right, down, growth), group in groups.items():
        group = [
            (old, new)
            for old, new in group
            if _is_drawable_alone(old, old_pieces) and _is_drawable_alone(new, new_pieces)
        ]
        olds, news = [old for old, _ in group], [new for _, new in group]
        if look.are_partners and (right, down, growth) == (0, 0, 0):
            olds, news, boxes = [*olds, *rebuilt.old], [*news, *rebuilt.new], list(areas)
        else:
            boxes = merged_boxes([mark.box for mark in olds], CLUSTER_GAP)
            boxes = [
                box
                for box in boxes
                if unequal_areas.touch(box) or unequal_areas.touch(box.shifted(right, down))
            ]
        if not olds and not news:
            continue
        layers, shift = (only(olds), only(news)), _exact_shift(group) if right or down else (0, 0)
        rule = STRICT._replace(reach=STRICT.reach + math.ceil(growth / 10 * views.scale))
        spots = []
        for box in boxes:
            spots += views.spots(Patch(box, shift), *layers, rule=rule, blanks=look.blanks)
        spots = [
            spot for spot in spots if _is_confirmed(views, spot, shift, group, layers, rule, look.blanks)
        ]
        known = BoxSet([spot.box for spot in spots])
        fine = [
            old.box
            for old, new in group
            if old.segments != new.segments
            and is_fine(old)
            and unequal_areas.touch(old.box)
            and not known.touch(old.box)
        ]
        spots += magnified_spots(views, fine, shift, *layers, look.blanks)
        yield from _look_changes(spots, shift, olds)


def _exact_shift(group: Sequence[MarkPair]) -> Point:
    (x, y), (new_x, new_y) = group[0][0].box.centre, group[0][1].box.centre
    return new_x - x, new_y - y


def _is_drawable_alone(mark: Mark, marks_per_object: Counter[int]) -> bool:
    """Some lines of a grid cannot be drawn without the rest. Their paint and their place say all there is."""
    return all(marks_per_object[number] == 1 for number in mark.numbers)


def _is_confirmed(
    views: Views,
    spot: Spot,
    shift: Point,
    group: Sequence[MarkPair],
    layers: tuple[Layer, Layer],
    rule: Rule,
    blanks: Sequence[Box],
) -> bool:
    """It must show on the page. The sliver between two close lines also differs if both move by a hair."""
    patch = Patch(spot.box.grown(1), shift)
    if not views.spots(patch, GRAPHICS, rule=rule, blanks=blanks):
        return False
    nearest = next((pair for pair in group if pair[0].box.overlaps(spot.box)), None)
    exact = _exact_shift([nearest]) if nearest else shift
    return exact == shift or bool(views.spots(patch._replace(shift=exact), *layers, rule=rule, blanks=blanks))


def _corner_changes(views: Views, pairs: Sequence[MarkPair]) -> Iterator[Change]:
    """A panel that stretched keeps its corners and its pattern, at the ends where no line or page cut it."""
    views = Views(views.old, views.new, CORNER_SCALE)
    for old, new in pairs[:MAX_SINGLE_DRAWINGS]:
        if old.paint.subject == Subject.RULE:
            continue
        may_be_a_pill = max(old.box.height, new.box.height) <= MAX_PILL
        growth = abs(new.box.height - old.box.height) / 2 if may_be_a_pill else 0
        rule = CORNER_RULE._replace(reach=CORNER_RULE.reach + int(CORNER_DEPTH * growth * views.scale))
        side = min(CORNER, min(old.box.width, old.box.height, new.box.width, new.box.height) / 2)
        spots = []
        for (x, y), (new_x, new_y) in zip(old.box.corners, new.box.corners, strict=True):
            patch = Patch(Box(x, y, x, y).grown(side).within(old.box), (new_x - x, new_y - y))
            layers = (only([mark])._replace(ground=_ground_for(new)) for mark in (old, new))
            spots.append(views.spots(patch, *layers, rule=rule))
        if all(spots):
            yield from _look_changes(spots[0], shift_between(old.box, new.box), [old])


def _ground_for(mark: Mark) -> tuple[int, int, int]:
    """One that its corners stand out from."""
    colour = mark.paint.fill or mark.paint.stroke or (0, 0, 0, 0)
    contrast = max(abs(own - other) for own, other in zip(colour[:3], ODD_GROUND, strict=True))
    return ODD_GROUND if contrast > 2 * CORNER_RULE.floor else GRAPHICS.ground


def _covered_marks(views: Views, look: LookRequest) -> Iterator[Change]:
    """Marks that went different ways, or are painted in another order, may now hide one another."""
    pairs = [*look.twins, *look.stretched]
    movements = [_movement(pair) for pair in pairs]
    usual = max(set(movements), key=movements.count, default=None) if len(set(movements)) > 1 else None
    if usual is None:
        return
    old_boxes, new_boxes = BoxSet([old.box for old, _ in pairs]), BoxSet([new.box for _, new in pairs])
    old_order, new_order = (
        np.array([old.number for old, _ in pairs]),
        np.array([new.number for _, new in pairs]),
    )
    suspects: dict[int, None] = {}
    for index in [at for at, movement in enumerate(movements) if movement != usual][
        : 10 * MAX_SINGLE_DRAWINGS
    ]:
        old, new = pairs[index]
        # The area that each mark shares with this one, negative if it is painted earlier.
        old_cover = old_boxes.shared_areas(old.box) * np.sign(old_order - old_order[index])
        new_cover = new_boxes.shared_areas(new.box) * np.sign(new_order - new_order[index])
        smaller = np.minimum(new_boxes.areas, new.box.area)
        for other in np.flatnonzero(abs(old_cover - new_cover) > MAX_COVER_CHANGE * smaller).tolist():
            if movements[other] != movements[index]:
                suspects[min(index, other, key=lambda at: pairs[at][1].box.area)] = None
    for index in list(suspects)[:MAX_SINGLE_DRAWINGS]:
        old, new = pairs[index]
        if index < len(look.twins) and old.paint.subject != Subject.RULE and old.paint == new.paint:
            before, after = (
                shown_share(views.old, [old], views.scale),
                shown_share(views.new, [new], views.scale),
            )
            if abs(before - after) > MAX_COVER_CHANGE * max(before, after):
                how = Property.FAINTER if after < before else Property.HEAVIER
                change = Change(Kind.GRAPHICS, new.paint.subject, how, digest=f"{new.paint} {after:.1f}")
                yield replace(change, regions=as_regions([new.box]), old_regions=as_regions([old.box]))


def _look_changes(spots: Sequence[Spot], shift: Point, marks: Sequence[Mark]) -> Iterator[Change]:
    """One change for the spots in pictures, and one for the rest."""
    pictures = [mark.box.grown(1) for mark in marks if mark.bitmap]
    subjects: dict[Subject, list[Spot]] = defaultdict(list)
    for spot in spots:
        is_in_picture = any(box.encloses(spot.box) for box in pictures)
        subjects[Subject.PICTURE if is_in_picture else Subject.DRAWING].append(spot)
    for subject, found in subjects.items():
        boxes = [spot.box for spot in found]
        yield Change(
            Kind.GRAPHICS,
            subject,
            Property.LOOK,
            regions=as_regions([box.shifted(*shift) for box in boxes]),
            old_regions=as_regions(boxes),
            digest=digest_of(*sorted({spot.digest for spot in found})),
        )
