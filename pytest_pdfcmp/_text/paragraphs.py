"""Decides where one block of lines ends and the next begins."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pytest_pdfcmp._text.bidi import has_right_to_left
from pytest_pdfcmp._text.characters import (
    BULLET,
    LIST_MARKER,
    SENTENCE_END,
    UNSPACED,
    continues_sentence,
    ends_in_hyphen,
)
from pytest_pdfcmp._text.records import Block, Fragment, Surroundings, text_of

# Lines of one block differ in size by less than this ratio. OCR guesses sizes, so it gets more.
MAX_SIZE_RATIO, MAX_OCR_SIZE_RATIO = 1.08, 1.3
# A step this many times the line pitch ends a block; the smaller one does so after a full stop.
PITCH_RATIO, SENTENCE_PITCH_RATIO = 1.3, 1.12
# The rest are in em.
MAX_STEP = 3
# A line ends its block when the next word would have fitted with this much to spare.
SPARE_ROOM = 2
MIN_INDENT = 0.7
# A figure still narrows a line whose baseline is this far below it.
FIGURE_MARGIN = 3
ALIGNED = 0.35
# Narrower lines are taken as wrapped only when their wording shows it.
MIN_PROSE_WIDTH = 12
# The longest line of an address can fill its column too, but is narrower than this.
MIN_FULL_LINE_WIDTH = 17

_BOLD = re.compile("bold|black|heavy|cmbx|sfbx", re.IGNORECASE)
# A line of a table of contents or a price list fills its width, but does not wrap.
_ENDS_AFTER_LEADER = re.compile(r"(?:[.·…] ?){4}[^\s.·…]\S*$")


def find_paragraphs(lines: Sequence[Fragment], room: Surroundings) -> Iterator[Block]:
    for group in _evenly_set(lines):
        yield from _Group(group, room).blocks() if len(group) > 1 else [group]


def same_type(a: Fragment, b: Fragment) -> bool:
    ratio = MAX_OCR_SIZE_RATIO if a.words[0][0].style.paint == "invisible" else MAX_SIZE_RATIO
    # A line can be mostly a small run-in heading, and still end in the type that goes on below.
    return any(
        max(sizes) <= ratio * min(sizes) for sizes in ((a.size, b.size), (a.words[-1][0].size, b.size))
    )


def starts_item(line: Fragment) -> bool:
    first = text_of(line.words[0])
    return BULLET.match(first) is not None or (
        len(line.words) > 1 and LIST_MARKER.fullmatch(first) is not None
    )


def first_word_width(line: Fragment) -> float:
    word = line.words[0]
    return line.size if UNSPACED.match(word[0].text) else word[-1].end - word[0].x + 0.25 * line.size


def is_bold(line: Fragment) -> bool:
    return all(_BOLD.search(word[0].style.font) for word in line.words)


def _evenly_set(lines: Sequence[Fragment]) -> Iterator[list[Fragment]]:
    """Split at each change of size, and at each step that is long for the page's own line pitch."""
    steps = [b.y - a.y if same_type(a, b) else None for a, b in pairwise(lines)]
    pitches = _pitches(lines, steps)
    group = list(lines[:1])
    for at, (a, b) in enumerate(pairwise(lines)):
        step = steps[at]
        around = [near for near in steps[max(0, at - 1) : at + 2] if near and near > 0.8 * a.size]
        ratio = SENTENCE_PITCH_RATIO if SENTENCE_END.search(a.text) else PITCH_RATIO
        if continues_sentence(a.text, b.text) and len(around) > 1:
            around = around[1:] if around[0] == step else around
        else:
            around.append(pitches.get(round(a.size), 0))
        if not step or step > MAX_STEP * a.size or step > ratio * min(around, default=step):
            yield group
            group = []
        group.append(b)
    if group:
        yield group


def _pitches(lines: Sequence[Fragment], steps: list[float | None]) -> dict[int, float]:
    """The usual step between lines of each size."""
    all_steps, run_on_steps = defaultdict(list), defaultdict(list)
    for (line, following), step in zip(pairwise(lines), steps, strict=True):
        if step:
            all_steps[round(line.size)].append(step)
            if continues_sentence(line.text, following.text):
                run_on_steps[round(line.size)].append(step)
    # Among short paragraphs most steps are between them, but never one within a sentence.
    return {
        size: min(statistics.median_low(found), statistics.median_high(run_on_steps[size] or found))
        for size, found in all_steps.items()
    }


class _Group:
    """Evenly spaced lines, in which only short lines, indents and list markers show where blocks end."""

    def __init__(self, lines: list[Fragment], room: Surroundings) -> None:
        self.lines, self.room = lines, room
        self.left = min(line.left for line in lines)
        self.right = max(line.right for line in lines)
        top, bottom = lines[0].top, lines[-1].bottom
        above = top - FIGURE_MARGIN * lines[0].size
        self.shapes = [shape for shape in room.shapes if shape.top < bottom and shape.bottom > above]
        self.rules = [rule for rule in room.rules if top < rule.top < bottom]
        run_ons = sum(continues_sentence(a.text, b.text) for a, b in pairwise(lines))
        self.is_prose = 3 * run_ons >= len(lines) - 1
        self.is_column = self.is_prose and sum(len(line.words) > 1 for line in lines) > 2
        self.first_line_lefts = {
            round(a.left)
            for a, b in pairwise(lines)
            if a.left - b.left > MIN_INDENT * a.size
            and b.left - self.left < ALIGNED * b.size
            and continues_sentence(a.text, b.text)
        }
        flush = sum(line.left - self.left < ALIGNED * line.size for line in lines)
        self.is_flush_left = (
            flush > 1 and 2 * flush >= len(lines) and not has_right_to_left(lines[0].text[:20])
        )

    def blocks(self) -> Iterator[Block]:
        block = self.lines[:1]
        for line, following in zip(self.lines[1:], [*self.lines[2:], None], strict=True):
            if self._starts_block(block, line, following) or not self._was_wrapped(block[-1], line):
                yield block
                block = []
            block.append(line)
        yield block

    def _starts_block(self, block: Block, line: Fragment, following: Fragment | None) -> bool:
        last = block[-1]
        if starts_item(line) and (
            starts_item(block[0]) or BULLET.match(line.text) or SENTENCE_END.search(last.text)
        ):
            return True
        if _ENDS_AFTER_LEADER.search(last.text):
            return True
        if self._has_drawn_bullet(line) or self._is_ruled_off(last, line):
            return True
        if continues_sentence(last.text, line.text):
            return False
        if is_bold(last) != is_bold(line) and len(block) == 1:
            return True
        if len(block) == 1 and SENTENCE_END.search(last.text) and self._is_first_line_indent(line):
            return True
        indent = (line.left - self._edges(line)[0]) - (last.left - self._edges(last)[0])
        if abs(indent) < MIN_INDENT * line.size or self._alignment(last, line) != "left":
            return False
        if indent < 0:
            return len(block) > 1
        hangs = following is not None and abs(following.left - line.left) < ALIGNED * line.size
        return len(block) > 1 or not (starts_item(last) or hangs or not SENTENCE_END.search(last.text))

    def _is_first_line_indent(self, line: Fragment) -> bool:
        return any(abs(line.left - left) < ALIGNED * line.size for left in self.first_line_lefts)

    def _was_wrapped(self, line: Fragment, following: Fragment) -> bool:
        left, right = self._edges(line)
        spare = {
            "left": right - line.right,
            "right": line.left - left,
            "centre": right - left - line.width,
        }[self._alignment(line, following)]
        needed = first_word_width(following) + SPARE_ROOM * line.size
        if spare >= needed:
            return ends_in_hyphen(line.text)
        runs_on = continues_sentence(line.text, following.text)
        if line.width < MIN_PROSE_WIDTH * line.size:
            is_phrase = len(line.words) > 1 and len(self.lines) > 2 - runs_on
            return (runs_on or self.is_prose) and (is_phrase or self.is_column)
        fills_the_room = spare + (self.room.right - self.right) < needed or right < self.right
        is_long = line.width > 2 * MIN_PROSE_WIDTH * line.size and not SENTENCE_END.search(line.text)
        is_parallel = text_of(line.words[0]) == text_of(following.words[0])
        is_justified = (
            len(self.lines) > 2 and max(self.right - line.right, self.right - following.right) < 0.5
        )
        is_wide = line.width > MIN_FULL_LINE_WIDTH * line.size and (fills_the_room or is_justified)
        return runs_on or self.is_prose or is_wide or (is_long and not is_parallel)

    def _alignment(self, a: Fragment, b: Fragment) -> str:
        near = ALIGNED * a.size
        if abs(a.left - b.left) > near and not self.is_flush_left:
            if abs(a.left + a.right - b.left - b.right) < near:
                return "centre"
            ends_level = abs(a.right - b.right) < near
            if ends_level and (abs(a.left - b.left) > 4 * a.size or has_right_to_left(b.text[:20])):
                return "right"
        return "left"

    def _edges(self, line: Fragment) -> tuple[float, float]:
        """The margins at this line, which a figure beside it moves in."""
        left, right, em = self.left, self.right, line.size
        for shape in self.shapes:
            if (
                shape.top - em < line.y < shape.bottom + FIGURE_MARGIN * em
                and min(shape.width, shape.height) > 2 * em
            ):
                if line.right <= shape.left < right:
                    right = shape.left - em
                elif left < shape.right <= line.left:
                    left = line.left
        return left, right

    def _has_drawn_bullet(self, line: Fragment) -> bool:
        em = line.size
        return any(
            max(shape.width, shape.height) < 0.7 * em
            and 0 < line.left - shape.right < 2 * em
            and line.top < shape.top < shape.bottom < line.bottom
            for shape in self.shapes
        )

    def _is_ruled_off(self, above: Fragment, below: Fragment) -> bool:
        # An underline lies closer to its line than this.
        top = above.y + 0.25 * above.size
        return any(
            top < rule.top < rule.bottom + 0.01 < below.top
            and rule.left < below.right
            and rule.right > below.left
            for rule in self.rules
        )
