"""One map of how a page's content was displaced, read from where its words went.

It says where to look for a mark or a link, whether an edit, a mask or a tolerance moved it.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pytest_pdfcmp._compare.containers import Table, box_around
from pytest_pdfcmp._compare.findings import WordFindings
from pytest_pdfcmp._compare.layout import shift_of
from pytest_pdfcmp._compare.leeway import resized_edit, widened_table
from pytest_pdfcmp._compare.measure.style import takes_other_room
from pytest_pdfcmp._document.boxes import BoxSet, Flags
from pytest_pdfcmp._model.geometry import Box, Point
from pytest_pdfcmp._model.options import POSITION_TOLERANCE
from pytest_pdfcmp._model.page import Joint

Side = Literal[0, 1]
OLD: Side = 0
NEW: Side = 1
IN_PLACE: Point = (0.0, 0.0)

# So many of the nearest words are asked where they went.
NEIGHBOURS = 8
# In points. A cell's border or a badge lies this close to the words in it.
PADDING = 16
# In points: a space.
UNDERLINE_OVERHANG = 4


class Displacement:
    def __init__(self, words: WordFindings) -> None:
        self._words = words
        ends = [
            (old.spans[end], new.spans[end])
            for old, new in words.sure_pairs
            for end in {0, -1 if old.spans[1:] or new.spans[1:] else 0}
        ]
        self._shifts = [(round(new.x - old.x, 2), round(new.y - old.y, 2)) for old, new in ends]
        self._boxes = [BoxSet([pair[side].box for pair in ends]) for side in (OLD, NEW)]
        self._anything_moved = any(shift != IN_PLACE for shift in self._shifts)

    def shifts_near(self, box: Box, side: Side = OLD) -> list[Point]:
        """Where the words in and around a box went, from old to new, the nearest first."""
        if not self._anything_moved:
            return []
        boxes = self._boxes[side]
        nearest = np.argsort(boxes.distances(box), kind="stable")[:NEIGHBOURS].tolist()
        around = [*nearest, boxes.nearest_above(box), boxes.nearest_below(box)]
        return list(dict.fromkeys(self._shifts[index] for index in around if index is not None))

    def drops_at(self, edge: Box, side: Side) -> list[float]:
        """How far down the lines right above and below a level edge went."""
        boxes = self._boxes[side]
        around = (boxes.nearest_above(edge), boxes.nearest_below(edge))
        return [self._shifts[index][1] for index in around if index is not None]

    def room_below_words(self, box: Box, side: Side) -> float | None:
        """How far a box reaches below the last line in it. None when it holds no words."""
        words, _ = self._all_words[side]
        inside = words.centred_in(box)
        return float(box.bottom - words.bottom[inside].max()) if inside.any() else None

    def holds_words(self, box: Box, side: Side) -> bool:
        return bool(self._all_words[side][0].centred_in(box).any())

    def holds_moved_words(self, box: Box, side: Side) -> bool:
        """Whether a word in the box moved or changed."""
        inside = np.flatnonzero(self._boxes[side].overlapping(box)).tolist()
        words, is_rewritten = self._all_words[side]
        is_moved = any(max(map(abs, self._shifts[index])) > POSITION_TOLERANCE for index in inside)
        return is_moved or bool((words.overlapping(box) & is_rewritten).any()) or self.room_at(box) > 0

    def hugs_moved_words(self, box: Box, side: Side) -> bool:
        """Whether a box starts and ends with words that moved, as their underline would."""
        words, _ = self._all_words[side]
        touched = words.overlapping(box.grown(1))
        if not touched.any() or not self.holds_moved_words(box.grown(1), side):
            return False
        return bool(
            words.left[touched].min() - UNDERLINE_OVERHANG <= box.left
            and box.right <= words.right[touched].max() + UNDERLINE_OVERHANG
        )

    def is_empty_cell(self, box: Box, side: Side) -> bool:
        """Whether a box lies level with one row of a table, or with the lines of one."""
        tokens = (self._words.olds, self._words.news)[side]
        level = [token for token in tokens if box.top < token.spans[0].y - 1 < box.bottom]
        rows = sum(token.joint == Joint.ROW for token in level)
        return rows == 1 and all(self._words.texts[side].table_of(token) for token in level)

    def borders_unmatched_line(self, box: Box, side: Side) -> bool:
        """Whether a line that only this side has lies level with the box, or next above or below it."""
        words, _ = self._all_words[side]
        lone = self._on_lone_lines[side]
        if not lone.any():
            return False
        level = words.centred_in(box._replace(left=-1e9, right=1e9))
        if level.any():
            return bool((level & lone).any())
        return any(
            index is not None and lone[index]
            for index in (words.nearest_above(box), words.nearest_below(box))
        )

    def lies_below_edit(self, box: Box, side: Side) -> bool:
        words, is_rewritten = self._all_words[side]
        above = words.nearest_above(box)
        return above is not None and bool(is_rewritten[above])

    def room_at(self, box: Box) -> float:
        """In points, how far an edge here may have gone sideways because text changed its length."""
        (resized, growths), (slid, slides) = self._zones
        return float(
            max(growths[resized.overlapping(box)].sum(), slides[slid.overlapping(box)].max(initial=0))
        )

    @cached_property
    def _all_words(self) -> list[tuple[BoxSet, Flags]]:
        """Every span of each side, and whether it has no partner."""
        sides = []
        for tokens, rewritten in zip((self._words.olds, self._words.news), self._unpaired, strict=True):
            boxes = [span.box for token in tokens for span in token.spans]
            flags = [token.index_of_span in rewritten for token in tokens for _ in token.spans]
            sides.append((BoxSet(boxes), np.array(flags, np.bool_)))
        return sides

    @cached_property
    def _unpaired(self) -> list[set[int]]:
        words = self._words
        return [
            {token.index_of_span for token in tokens}
            - {pair[side].index_of_span for pair in words.sure_pairs}
            for side, tokens in enumerate((words.olds, words.news))
        ]

    @cached_property
    def _on_lone_lines(self) -> list[Flags]:
        """For every span of each side, whether it is in an edit that has more lines than it replaced."""
        words = self._words
        lone: list[set[int]] = [set(), set()]
        for edit in words.edits:
            baselines = [{round(span.y) for token in part for span in token.spans} for part in edit]
            for side in (OLD, NEW):
                if len(baselines[side]) > len(baselines[1 - side]):
                    lone[side] |= baselines[side]
        return [
            np.array([round(span.y) in lone[side] for token in tokens for span in token.spans], np.bool_)
            for side, tokens in enumerate((words.olds, words.news))
        ]

    @cached_property
    def _zones(self) -> list[tuple[BoxSet, NDArray[np.float64]]]:
        """Around text that changed its length, with the change; and around words that slid, with how far."""
        kinds = list(self._resized_zones()), list(self._slid_zones())
        return [
            (BoxSet([box for box, _ in zones]), np.array([room for _, room in zones], np.float64))
            for zones in kinds
        ]

    def _resized_zones(self) -> Iterator[tuple[Box, float]]:
        words = self._words
        resizes = list(words.excused_resizes)
        if words.text_fails:
            resizes += [resized_edit(old, new) for old, new in words.edits if old and new]
        resizes += [resized_edit([old], [new]) for old, new in words.restyled if takes_other_room((old, new))]
        for resize in resizes:
            sides = zip(words.texts, (resize.old, resize.new), strict=True)
            lines = [token for text, tokens in sides for own in tokens[:1] for token in text.line_of(own)]
            yield box_around([*lines, *resize.old, *resize.new]).grown(PADDING), resize.points
            if table := widened_table(resize, words.texts):
                yield table.box.grown(PADDING), table.room

    def _slid_zones(self) -> Iterator[tuple[Box, float]]:
        words = self._words
        furthest: dict[Table, float] = {}
        for pair in words.excused_moves + (words.moves if words.text_fails or words.restyled else []):
            if table := words.texts[NEW].table_of(pair[1]):
                furthest[table] = max(furthest.get(table, 0.0), abs(shift_of(pair)[0]))
        # Centred words go half as far as the borders of their cell.
        yield from ((table.box.grown(PADDING + 2 * slide), 2 * slide) for table, slide in furthest.items())
        for pair in words.excused_moves:
            right, down = shift_of(pair)
            if abs(down) <= POSITION_TOLERANCE:
                yield box_around(pair).grown(PADDING), abs(right)
