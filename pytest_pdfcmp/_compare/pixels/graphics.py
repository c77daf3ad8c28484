"""Looks at a page's marks. They name a change; pixels decide whether there is one."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from pytest_pdfcmp._compare.displacement import NEW, OLD, Displacement, Side
from pytest_pdfcmp._compare.items import shift_between
from pytest_pdfcmp._compare.marks import MarkMatching, MarkPair
from pytest_pdfcmp._compare.measure.style import Difference
from pytest_pdfcmp._compare.pixels.differences import STRICT, distance, planes_of
from pytest_pdfcmp._compare.pixels.pictures import picture_changes
from pytest_pdfcmp._compare.pixels.views import Patch, Sheet, Spot, Views
from pytest_pdfcmp._compare.verdicts import Stray
from pytest_pdfcmp._document.boxes import BoxSet, as_regions, box_clusters
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.drawing import GRAPHICS, Layer, only, pixel_size
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Box, Point
from pytest_pdfcmp._model.marks import COLOUR_TOLERANCE, Mark, Paint, hex_colour, look_alike

# In points. A mark that moved less is judged in place, where the rule for pixels allows for it.
UNMOVED = 0.13
# Widths differ when they do so by this many points and this share. Producers round them.
MIN_WIDTH_CHANGE, MIN_WIDTH_SHARE = 0.09, 0.15
# So many marks of a kind are drawn to see whether their new paint shows.
SAMPLES = 8
# In points. Marks further apart are drawn separately.
CLUSTER_GAP = 40
# Marks of up to this many points are also drawn at this many pixels to the point, up to so many on a page.
SMALL_MARK, MAGNIFIED, MAX_MAGNIFIED = 8, 16.0, 300
MAGNIFIED_RULE = STRICT._replace(floor=40, reach=2)


class MarkLook:
    """`taken` numbers the marks on each side that draw a barcode, which is judged by its payload."""

    def __init__(
        self,
        views: Views,
        displacement: Displacement,
        areas: Sequence[Box],
        *,
        tolerance: float,
        taken: tuple[Collection[int], Collection[int]],
        blanks: Sequence[Box],
    ) -> None:
        self._views, self._displacement = views, displacement
        self._areas, self._area_set, self._blanks = areas, BoxSet(areas), blanks
        self._sheets = views.old, views.new
        self._hidden = [set(numbers) for numbers in taken]
        marks = [
            [mark for mark in self._sheets[side].marks if self._counts(mark, side)] for side in (OLD, NEW)
        ]
        self._matching = MarkMatching(marks[OLD], marks[NEW], displacement, tolerance)
        self.changes: list[Change] = []
        self.strays: tuple[list[Stray], list[Stray]] = ([], [])
        self._look()

    def _counts(self, mark: Mark, side: Side) -> bool:
        sheet = self._sheets[side]
        is_shown = mark.box.area > 0 and mark.box.overlaps(sheet.page.box)
        if is_shown and any(region.grown(0.5).encloses(mark.box) for region in sheet.regions):
            return False
        return is_shown and mark.number not in self._hidden[side]

    def _look(self) -> None:
        matching = self._matching
        in_place: list[MarkPair] = []
        elsewhere: list[MarkPair] = []
        for pair in matching.twins:
            is_as_it_was = pair[0].bitmap == pair[1].bitmap and not _has_moved(pair)
            (in_place if is_as_it_was else elsewhere).append(pair)
        repainted: dict[tuple[Subject, Difference], list[MarkPair]] = defaultdict(list)
        for pair in matching.repainted:
            differences = list(paint_differences(pair[0].paint, pair[1].paint))
            for difference in differences:
                repainted[pair[1].paint.subject, difference].append(pair)
            if not differences:
                (elsewhere if _has_moved(pair) else in_place).append(pair)
        shown = {key: pairs for key, pairs in repainted.items() if self._new_paint_shows(key[1], pairs)}
        self.repaints = list({(old.paint, new.paint) for pairs in shown.values() for old, new in pairs})
        self.changes += [_repainting(*key, pairs) for key, pairs in shown.items()]
        unseen = [
            pair for key, pairs in repainted.items() if key not in shown for pair in pairs if _has_moved(pair)
        ]

        differing = [
            pair
            for pair in elsewhere
            if self._area_set.touch(pair[0].box.grown(1)) or self._area_set.touch(pair[1].box.grown(1))
        ]
        self.changes += twin_changes(self._views, differing, self._blanks)
        settled = [*elsewhere, *unseen, *(pair for pairs in shown.values() for pair in pairs)]
        for side in (OLD, NEW):
            self._hidden[side].update(pair[side].number for pair in settled)
            self._hidden[side].update(mark.number for mark in matching.flexed[side])
            self._hidden[side].update(
                mark.number for mark in matching.left[side] if self._went_under_region(mark, side)
            )
        self._hide_with_their_grids(in_place)
        self._look_at_the_rest()

    def _hide_with_their_grids(self, in_place: Sequence[MarkPair]) -> None:
        """The lines of a grid are one object, so hiding it on one side must hide its partner too."""
        for old, new in in_place:
            if old.number in self._hidden[OLD] or new.number in self._hidden[NEW]:
                self._hidden[OLD].add(old.number)
                self._hidden[NEW].add(new.number)

    def _went_under_region(self, mark: Mark, side: Side) -> bool:
        regions, sign = self._sheets[1 - side].regions, 1 if side == OLD else -1
        shifts = self._displacement.shifts_near(mark.box, side) if regions else []
        moved = (mark.box.shifted(sign * right, sign * down) for right, down in shifts)
        return any(region.grown(0.5).encloses(box) for box in moved for region in regions)

    def _look_at_the_rest(self) -> None:
        """What is not hidden should be the same in place. Where it is not, unmatched marks say why."""
        spots = self._spots_in_place(self._areas)
        spots += self._magnified_spots(BoxSet([spot.box for spot in spots]))
        spotted = BoxSet([spot.box.grown(1) for spot in spots])
        for side in (OLD, NEW):
            for mark in self._matching.left[side]:
                # A line of a hidden grid cannot show among the spots.
                is_in_grid = mark.number in self._hidden[side] and not self._went_under_region(mark, side)
                if (self._area_set if is_in_grid else spotted).touch(mark.box) and (
                    is_in_grid or mark.number not in self._hidden[side]
                ):
                    goes_with_line = self._matching.goes_with_unmatched_line(mark, side)
                    self.strays[side].append(
                        Stray(mark, goes_with_line, self._displacement.lies_below_edit(mark.box, side))
                    )
        if any(self.strays):
            for side in (OLD, NEW):
                self._hidden[side].update(stray.mark.number for stray in self.strays[side])
            spots = self._spots_in_place([spot.box for spot in spots])
        if spots:
            self.changes += _look_changes(self._beyond_nudges(spots), (0, 0), self._views.old.marks)

    def _beyond_nudges(self, spots: list[Spot]) -> list[Spot]:
        """The sliver between two close lines falls on other pixels when both move by a hair."""
        nudged = [
            pair for pair in self._matching.twins if pair[0].box != pair[1].box and not _has_moved(pair)
        ]
        if not nudged:
            return spots
        boxes = BoxSet([old.box for old, _ in nudged])
        layers = self._layers_left()
        left = []
        for spot in spots:
            touched = boxes.overlapping(spot.box)
            old, new = nudged[int(touched.argmax())]
            patch = Patch(spot.box.grown(1), shift_between(old.box, new.box))
            if not touched.any() or self._views.spots(patch, *layers, blanks=self._blanks):
                left.append(spot)
        return left

    def _magnified_spots(self, known: BoxSet) -> list[Spot]:
        """A bullet is only a few pixels wide, so small marks that were built anew are drawn larger."""
        matching = self._matching
        rebuilt = [
            pair for pair in matching.twins + matching.repainted if pair[0].segments != pair[1].segments
        ]
        sides = [
            [
                mark
                for mark in (*matching.left[side], *(pair[side] for pair in rebuilt))
                if mark.number not in self._hidden[side] and not mark.bitmap
            ]
            for side in (OLD, NEW)
        ]
        marks = [mark for side in sides for mark in side if _is_fine(mark)]
        if not marks:
            return []
        views = Views(self._views.old, self._views.new, MAGNIFIED)
        layers = self._layers_left()
        spots = []
        for cluster in box_clusters([mark.box for mark in marks], 1)[:MAX_MAGNIFIED]:
            box = Box.union(marks[index].box for index in cluster)
            if (
                min(box.width, box.height) <= SMALL_MARK
                and self._area_set.touch(box)
                and not known.touch(box)
            ):
                spots += views.spots(Patch(box), *layers, rule=MAGNIFIED_RULE, blanks=self._blanks)
        return spots

    def _layers_left(self) -> list[Layer]:
        """Each side's marks that are not hidden."""
        return [_all_but(sheet, hidden) for sheet, hidden in zip(self._sheets, self._hidden, strict=True)]

    def _spots_in_place(self, areas: Sequence[Box]) -> list[Spot]:
        layers = self._layers_left()
        return [
            spot for area in areas for spot in self._views.spots(Patch(area), *layers, blanks=self._blanks)
        ]

    def _new_paint_shows(self, difference: Difference, pairs: Sequence[MarkPair]) -> bool:
        views = self._views
        for old, new in pairs[:: max(1, len(pairs) // SAMPLES)]:
            if not (_shows(views.old, old, views.scale) or _shows(views.new, new, views.scale)):
                continue
            if difference.what == Property.WIDTH:
                return True  # PDFium draws all hairlines alike, though a printer does not.
            patch = Patch(next(views.windows(old.box)), shift_between(old.box, new.box))
            if distance(*map(planes_of, views.draw(patch, GRAPHICS))).max() > COLOUR_TOLERANCE:
                return True
        return False


def _is_fine(mark: Mark) -> bool:
    """A dot or a tick, or a line with fine detail, such as a wavy one."""
    short, long = sorted((mark.box.width, mark.box.height))
    return long <= SMALL_MARK or (short <= SMALL_MARK and mark.segments > long)


def _has_moved(pair: MarkPair) -> bool:
    return max(map(abs, shift_between(pair[0].box, pair[1].box))) > UNMOVED


def _all_but(sheet: Sheet, hidden: Collection[int]) -> Layer:
    return Layer(text=False, marks=frozenset(mark.number for mark in sheet.marks) - frozenset(hidden))


def _shows(sheet: Sheet, mark: Mark, scale: float) -> bool:
    """Whether the page would look different without a mark."""
    box = mark.box.grown(1).within(sheet.page.box)
    scale = min(scale, 1000 / max(min(box.width, box.height), box.area**0.5, 1))
    drawn = (
        sheet.canvas.draw(box[:2], pixel_size(box, scale), scale, layer)
        for layer in (GRAPHICS, _all_but(sheet, [mark.number]))
    )
    return bool(distance(*map(planes_of, drawn)).max() > COLOUR_TOLERANCE)


def paint_differences(old: Paint, new: Paint) -> Iterator[Difference]:
    """Those that a person would name. A fill that became a stroke is left to the pixels."""
    if old.subject != new.subject or (not old.fill, not old.stroke) != (not new.fill, not new.stroke):
        return
    for before, after in dict.fromkeys([(old.fill, new.fill), (old.stroke, new.stroke)]):
        if before and after and not look_alike(before, after):
            yield Difference(Property.COLOUR, hex_colour(before), hex_colour(after))
    if (
        abs(old.width - new.width) > max(MIN_WIDTH_CHANGE, MIN_WIDTH_SHARE * min(old.width, new.width))
        and old.width
        and new.width
    ):
        yield Difference(Property.WIDTH, f"{old.width:g} pt", f"{new.width:g} pt")
    if len(old.dash) != len(new.dash) or any(
        abs(a - b) > 0.15 for a, b in zip(old.dash, new.dash, strict=True)
    ):
        before_dash, after_dash = (
            " ".join(f"{length:g}" for length in paint.dash) or "solid" for paint in (old, new)
        )
        yield Difference(Property.DASH, before_dash, after_dash)


def _repainting(subject: Subject, difference: Difference, pairs: Sequence[MarkPair]) -> Change:
    return Change(
        Kind.GRAPHICS,
        subject,
        difference.what,
        old=difference.old,
        new=difference.new,
        count=len(pairs),
        regions=as_regions([new.box for _, new in pairs]),
        old_regions=as_regions([old.box for old, _ in pairs]),
    )


def twin_changes(views: Views, pairs: Sequence[MarkPair], blanks: Sequence[Box] = ()) -> Iterator[Change]:
    """Compare marks that moved or were stored anew, each where it now is."""
    groups: dict[Point, list[MarkPair]] = defaultdict(list)
    for old, new in pairs:
        if old.bitmap != new.bitmap:
            yield from picture_changes(views, old, new, blanks)
        else:
            right, down = shift_between(old.box, new.box)
            groups[round(right, 1), round(down, 1)].append((old, new))
    for group in groups.values():
        for cluster in box_clusters([old.box for old, _ in group], CLUSTER_GAP):
            olds, news = zip(*(group[index] for index in cluster), strict=True)
            if _are_whole(olds, views.old) and _are_whole(news, views.new):
                patch = Patch(Box.union(mark.box for mark in olds), shift_between(olds[0].box, news[0].box))
                yield from _look_changes(
                    views.spots(patch, only(olds), only(news), blanks=blanks), patch.shift, olds
                )


def _are_whole(marks: Sequence[Mark], sheet: Sheet) -> bool:
    """Some lines of a grid cannot be drawn without the rest. Their paint and size say all there is."""
    numbers = {mark.number for mark in marks}
    return len(marks) == sum(mark.number in numbers for mark in sheet.marks)


def _look_changes(spots: Sequence[Spot], shift: Point, marks: Sequence[Mark]) -> Iterator[Change]:
    """One change for the spots in pictures, and one for the rest."""
    pictures = [mark.box.grown(1) for mark in marks if mark.bitmap]
    subjects: dict[Subject, list[Spot]] = defaultdict(list)
    for spot in spots:
        subjects[
            Subject.PICTURE if any(box.encloses(spot.box) for box in pictures) else Subject.DRAWING
        ].append(spot)
    for subject, found in subjects.items():
        change = Change(
            Kind.GRAPHICS, subject, Property.LOOK, digest=digest_of(*sorted({spot.digest for spot in found}))
        )
        boxes = [spot.box for spot in found]
        yield replace(
            change, regions=as_regions([box.shifted(*shift) for box in boxes]), old_regions=as_regions(boxes)
        )
