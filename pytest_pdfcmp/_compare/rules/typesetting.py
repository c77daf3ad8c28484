"""Predicts how a block is set: its lines keep their measure, alignment and spacing, whatever is in them."""

import statistics
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pytest_pdfcmp._compare.match.blocks import Piece, WordPair, was_stretched, was_turned
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.words import DRIFT
from pytest_pdfcmp._compare.measure.style import Styles
from pytest_pdfcmp._document.lines import (
    SAME_EDGE,
    Line,
    aligned_edges,
    fills_its_measure,
    lines_of,
    possible_measures,
)
from pytest_pdfcmp._document.structure import Word
from pytest_pdfcmp._model.changes import Property
from pytest_pdfcmp._model.escaping import points
from pytest_pdfcmp._model.geometry import turn
from pytest_pdfcmp._model.page import Joint

# Of an em, or of the step between lines: how much another font or size changes a space.
RESTYLED_SPACING = 0.35
# In points. Browsers round each baseline, so the mean step between lines is only this exact.
SAME_LEADING = 0.3


class Fault(NamedTuple):
    what: Property
    old: str = ""
    new: str = ""


class Room(NamedTuple):
    """The least and the most by which a block's measure is predicted to have grown."""

    least: float = 0
    most: float = 0


def typesetting_faults(piece: Piece, room: Room, match: Match, styles: Styles) -> Iterator[Fault]:
    if piece.is_rigid or not piece.pairs:
        return
    old, new = piece.pairs[0][0].spans[0], piece.pairs[0][1].spans[0]
    if was_turned(old, new):
        yield Fault(Property.ANGLE, f"{old.angle:g} degrees", f"{new.angle:g} degrees")
        return
    if stretching := _stretching(piece.pairs, match, styles):
        yield stretching
        return
    has_reason = piece.takes_other_room or room != Room()
    if piece.is_rewrapped and not (has_reason and _keeps_its_measure(piece, room)):
        widths = (points(max(line.right for line in lines) - lines[0].left) for lines in piece.lines)
        yield Fault(Property.WRAPPING, *widths)
    elif not _keeps_its_alignment(*piece.lines):
        yield Fault(Property.ALIGNMENT)
    elif not _keeps_its_spaces(piece, match, styles, may_justify=has_reason):
        yield Fault(Property.ALIGNMENT if piece.lines[1][1:] else Property.WORD_SPACING)
    elif not has_reason and _lines_slid(piece, match):
        yield Fault(Property.ALIGNMENT)
    if leading := _other_leading(piece, match):
        yield leading


def _stretching(pairs: Sequence[WordPair], match: Match, styles: Styles) -> Fault | None:
    """Words that are wider or narrower in the same font."""
    gained = letters = 0.0
    is_stretched = False
    for old, new in pairs:
        if (
            old.text == new.text
            and len(old.spans) == len(new.spans)
            and not styles.takes_other_room(old, new)
        ):
            for a, b in zip(old.spans, new.spans, strict=True):
                is_stretched |= was_stretched(a, b, match.tolerance)
                gained, letters = gained + b.reach - a.reach, letters + len(b.text) - 1
    if not is_stretched:
        return None
    return Fault(Property.LETTER_SPACING, new=f"{gained / max(letters, 1):+.1f} pt a letter")


def _keeps_its_measure(piece: Piece, room: Room) -> bool:
    """Whether one width explains the old breaks, and that width with the predicted room the new ones."""
    (old_least, old_most), (least, most) = (
        possible_measures(lines_of(word.block.words)) for word in piece.pairs[0]
    )
    return old_least + room.least <= most and least <= old_most + room.most


def _keeps_its_alignment(old: Sequence[Line], new: Sequence[Line]) -> bool:
    if not aligned_edges(old) & aligned_edges(new):
        return False
    # Two or three ragged lines can end level by chance.
    return min(len(old), len(new)) < 4 or _is_justified(old) == _is_justified(new) or _is_nearly_so(old, new)


def _is_justified(lines: Sequence[Line]) -> bool:
    return all(fills_its_measure(line, lines) for line in lines[:-1])


def _is_nearly_so(old: Sequence[Line], new: Sequence[Line]) -> bool:
    """Ragged text leaves the measure unfilled in most lines."""
    return all(
        2 * sum(fills_its_measure(line, lines) for line in lines) >= len(lines) for lines in (old, new)
    )


def _keeps_its_spaces(piece: Piece, match: Match, styles: Styles, *, may_justify: bool) -> bool:
    """Along a line, each word goes with the one before it, or keeps its distance from one that grew."""
    slack = max(match.tolerance, SAME_EDGE / 2) + DRIFT
    expected = _shift(piece.pairs[0])
    for earlier, pair in pairwise(piece.pairs):
        shift = _shift(pair)
        is_next = all(
            b.index == a.index + 1 and b.joint <= Joint.SPACE for a, b in zip(earlier, pair, strict=True)
        )
        if is_next and not _is_within(shift, expected, slack) and not _is_within(shift, (0, 0), slack):
            is_restyled = styles.takes_other_room(*earlier) or styles.takes_other_room(*pair)
            room = slack + (RESTYLED_SPACING * pair[1].size if is_restyled else 0)
            is_resized = is_restyled or any(span.masked for word in earlier + pair for span in word.spans)
            is_resized |= any(old.key != new.key for old, new in (earlier, pair))
            gaps = _gap(earlier[0], pair[0]), _gap(earlier[1], pair[1])
            is_spaced = is_resized and abs(gaps[0] - gaps[1]) <= room
            is_justified = may_justify and any(map(_is_in_a_full_line, pair))
            stays_level = abs(shift[1] - _shift(earlier)[1]) <= room or len(earlier[0].spans) != len(
                earlier[1].spans
            )
            if not stays_level or not (is_spaced or is_justified):
                return False
            expected = shift
        elif not is_next:
            expected = shift
    return True


def _shift(pair: WordPair) -> tuple[float, float]:
    """Along and across its line."""
    old, new = pair[0].spans[0], pair[1].spans[0]
    return turn(new.x - old.x, new.y - old.y, -new.angle)


def _is_within(shift: tuple[float, float], expected: tuple[float, float], slack: float) -> bool:
    return abs(shift[0] - expected[0]) <= slack and abs(shift[1] - expected[1]) <= slack - DRIFT


def _gap(first: Word, second: Word) -> float:
    a, b = lines_of([first])[-1], lines_of([second])[0]
    return max(b.left - a.right, a.left - b.right)


def _is_in_a_full_line(word: Word) -> bool:
    lines, baseline = lines_of(word.block.words), lines_of([word])[0].baseline
    return fills_its_measure(min(lines, key=lambda line: abs(line.baseline - baseline)), lines)


def _lines_slid(piece: Piece, match: Match) -> bool:
    slides = [new.left - old.left for old, new in zip(*piece.lines, strict=False)]
    return max(slides) - min(slides) > match.tolerance and max(map(abs, slides)) > match.tolerance


def _other_leading(piece: Piece, match: Match) -> Fault | None:
    if not all(lines[1:] for lines in piece.lines):
        return None
    steps = [[b.baseline - a.baseline for a, b in pairwise(lines)] for lines in piece.lines]
    old, new = map(statistics.mean, steps)
    if piece.is_restyled:
        is_same = abs(old - new) <= RESTYLED_SPACING * max(old, new)
    elif piece.is_rewrapped or piece.takes_other_room:
        is_same = abs(old - new) <= SAME_LEADING + SAME_EDGE / min(map(len, steps))
    else:
        drops = [b.baseline - a.baseline for a, b in zip(*piece.lines, strict=False)]
        is_same = max(map(abs, drops)) <= match.tolerance or (
            max(drops) - min(drops) <= (SAME_EDGE if abs(drops[0]) > match.tolerance else match.tolerance)
        )
    return None if is_same else Fault(Property.LINE_SPACING, points(old), points(new))
