"""Predicts how a block is set: its lines keep their measure, alignment and spacing, whatever is in them."""

import statistics
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from pytest_pdfcmp._compare.match.blocks import Piece, WordPair, was_turned
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.words import DRIFT
from pytest_pdfcmp._compare.measure.style import Styles
from pytest_pdfcmp._compare.rules.layout.letter_spacing import other_letter_spacing
from pytest_pdfcmp._compare.rules.layout.rooms import Room
from pytest_pdfcmp._document.lines import (
    SAME_EDGE,
    Edge,
    Line,
    aligned_edges,
    fills_its_measure,
    lines_of,
    possible_measures,
    words_by_line,
)
from pytest_pdfcmp._document.structure import Word
from pytest_pdfcmp._model.changes import Property
from pytest_pdfcmp._model.escaping import points
from pytest_pdfcmp._model.geometry import turn
from pytest_pdfcmp._model.page import Joint

# In points. Browsers round each baseline, so the mean step between lines is only this exact.
SAME_LEADING = 0.3
# The spaces of ragged lines differ by less than so many em, plus so many times their scatter in one line.
MIN_JUSTIFIED_SPREAD, NOISE_FACTOR = 0.015, 3
# Kerning changes single spaces, so a line needs so many to show its usual one.
MIN_SPACES = 3
# In em: the most that a hyphen or a full stop hangs out of a justified line.
MAX_OVERHANG = 0.35
# In em: how far a script or a bold word in another font may push the lines of one paragraph apart.
MAX_OWN_LEADING = 0.15


class TypesettingProblem(NamedTuple):
    what: Property
    old: str = ""
    new: str = ""


def typesetting_problems(
    piece: Piece, room: Room, match: Match, styles: Styles, *, has_narrowed: bool
) -> Iterator[TypesettingProblem]:
    if (piece.is_rigid and not has_narrowed) or not piece.pairs:
        return
    old, new = piece.pairs[0][0].spans[0], piece.pairs[0][1].spans[0]
    if was_turned(old, new):
        yield TypesettingProblem(Property.ANGLE, f"{old.angle:g} degrees", f"{new.angle:g} degrees")
        return
    if spacing := other_letter_spacing(piece.pairs, match, styles):
        yield TypesettingProblem(Property.LETTER_SPACING, new=spacing)
        return
    has_reason = piece.takes_other_room or room != Room()
    if has_narrowed:
        yield TypesettingProblem(Property.WRAPPING, new="short of the right margin")
    elif piece.is_rewrapped and not (has_reason and _keeps_its_measure(piece, room)):
        yield TypesettingProblem(Property.WRAPPING, *map(_width_text, piece.lines))
    elif (
        not _keeps_its_alignment(*piece.lines)
        or not _keeps_its_indent(piece)
        or (has_reason and _is_justified_on_one_side(piece, room))
    ):
        yield TypesettingProblem(Property.ALIGNMENT)
    elif not _keeps_its_spaces(piece, match, styles, may_justify=has_reason):
        yield TypesettingProblem(Property.ALIGNMENT if piece.lines[1][1:] else Property.WORD_SPACING)
    elif not has_reason and _lines_slid(piece, match):
        yield TypesettingProblem(Property.ALIGNMENT)
    if leading := _other_leading(piece, match):
        yield leading


def _keeps_its_measure(piece: Piece, room: Room) -> bool:
    """Whether one width explains the old breaks, and that width with the predicted room the new ones."""
    old, new = piece.pairs[0]
    old_least, old_most = possible_measures(lines_of(old.block.words))
    least, most = possible_measures(lines_of(new.block.words))
    return old_least + room.least <= most and least <= old_most + room.most


def _keeps_its_alignment(old: Sequence[Line], new: Sequence[Line]) -> bool:
    if not aligned_edges(old) & aligned_edges(new):
        return False
    # Two or three ragged lines can end level by chance.
    if min(len(old), len(new)) < 4 or _is_justified(old) == _is_justified(new):
        return True
    return _is_mostly_justified(old) and _is_mostly_justified(new)


def _keeps_its_indent(piece: Piece) -> bool:
    """Whether its first line is indented as before. A list's number may grow to the left."""
    if not _has_several_lines(piece) or piece.edges != {Edge.START} or not piece.starts_its_block:
        return True
    old_lines, new_lines = piece.lines
    old, new = old_lines[0], new_lines[0]
    before, after = old.left - old_lines[-1].left, new.left - new_lines[-1].left
    slack = SAME_EDGE + piece.give * (abs(before) + piece.em)
    widening = new.first_word_width - old.first_word_width if before < 0 else 0
    predicted = [before, before - widening, before + _stretch_before_first_word(piece)]
    return any(abs(after - indent) <= slack for indent in predicted)


def _stretch_before_first_word(piece: Piece) -> float:
    """A justified line that starts with a shape widens the space after it, as it does its other spaces."""
    spaces = []
    for word, lines in zip(piece.pairs[0], piece.lines, strict=True):
        indent = word.box._replace(left=lines[-1].left - SAME_EDGE, right=word.box.left)
        is_after_a_shape = any(indent.holds(*mark.box.centre) for mark in word.page.marks)
        gaps = [_gap(a, b) for a, b in pairwise(words_by_line(word.block.words)[0])]
        if not is_after_a_shape or not gaps:
            return 0
        spaces.append(statistics.median(gaps))
    return spaces[1] - spaces[0]


def _is_justified(lines: Sequence[Line]) -> bool:
    return all(fills_its_measure(line, lines) for line in lines[:-1])


def _is_justified_on_one_side(piece: Piece, room: Room) -> bool:
    """Wide spaces show the measure even of two lines, and then the other side's lines must fill it too."""
    old_words, new_words = piece.pairs[0][0].block.words, piece.pairs[0][1].block.words
    old, new = lines_of(old_words), lines_of(new_words)
    if not old[1:] or not new[1:]:
        return False
    was_spread = _has_spread_spaces(old_words)
    if was_spread == _has_spread_spaces(new_words):
        return False
    spread, plain = (old, new) if was_spread else (new, old)
    measure = min(_widths(spread)) + (room.least if was_spread else -room.most)
    return _is_justified(spread) and min(_widths(plain)) < measure - MAX_OVERHANG * piece.em


def _widths(lines: Sequence[Line]) -> list[float]:
    """The width of each line but the last, from the left edge of the paragraph."""
    left = min(line.left for line in lines)
    return [line.right - left for line in lines[:-1]]


def _has_spread_spaces(words: Sequence[Word]) -> bool:
    """Whether the usual space differs from line to line, by more than it does within one."""
    spaces, noise = [], 0.0
    for line in words_by_line(words):
        gaps = [_gap(a, b) for a, b in pairwise(line) if b.joint == Joint.SPACE]
        if len(gaps) >= MIN_SPACES:
            spaces.append(statistics.median(gaps))
            noise = max(noise, statistics.median_high(abs(gap - spaces[-1]) for gap in gaps))
    return (
        bool(spaces)
        and max(spaces) - min(spaces) > MIN_JUSTIFIED_SPREAD * words[0].size + NOISE_FACTOR * noise
    )


def _is_mostly_justified(lines: Sequence[Line]) -> bool:
    """Ragged text leaves the measure unfilled in most lines."""
    return 2 * sum(fills_its_measure(line, lines) for line in lines) >= len(lines)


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
            give = max(styles.give(*earlier), styles.give(*pair))
            room = slack + give * pair[1].size
            spans = chain.from_iterable(word.spans for word in earlier + pair)
            is_resized = give > 0 or any(span.masked for span in spans)
            is_resized |= any(old.key != new.key for old, new in (earlier, pair))
            gaps = _gap(earlier[0], pair[0]), _gap(earlier[1], pair[1])
            is_spaced = is_resized and abs(gaps[0] - gaps[1]) <= room
            is_justified = may_justify and _is_justifying(pair, gaps, room)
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
    """How far a word moved, along and across its line."""
    old, new = pair[0].spans[0], pair[1].spans[0]
    return turn(new.x - old.x, new.y - old.y, -new.angle)


def _is_within(shift: tuple[float, float], expected: tuple[float, float], slack: float) -> bool:
    return abs(shift[0] - expected[0]) <= slack and abs(shift[1] - expected[1]) <= slack - DRIFT


def _gap(first: Word, second: Word) -> float:
    a, b = lines_of([first])[-1], lines_of([second])[0]
    return max(b.left - a.right, a.left - b.right)


def _is_justifying(pair: WordPair, gaps: tuple[float, float], slack: float) -> bool:
    """Whether the space before a word is in a line that was filled by widening all its spaces alike."""
    is_full = False
    for word, gap in zip(pair, gaps, strict=True):
        lines = words_by_line(word.block.words)
        at = next(at for at, line in enumerate(lines) if line[-1].index >= word.index)
        extents = [lines_of(line)[0] for line in lines]
        is_full |= fills_its_measure(extents[at], extents)
        spaces = [_gap(a, b) for a, b in pairwise(lines[at]) if b.joint == Joint.SPACE]
        if word.joint == Joint.SPACE and abs(gap - statistics.median(spaces)) > slack:
            return False
    return is_full


def _lines_slid(piece: Piece, match: Match) -> bool:
    slides = [new.left - old.left for old, new in zip(*piece.lines, strict=False)]
    return max(slides) - min(slides) > match.tolerance and max(map(abs, slides)) > match.tolerance


def unlike_leadings(pieces: Sequence[Piece]) -> dict[Piece, list[TypesettingProblem]]:
    """A new font or size may change the leading, but alike in all the paragraphs that were set alike."""
    groups: dict[Hashable, dict[Piece, tuple[float, float]]] = defaultdict(dict)
    for piece in pieces:
        if piece.give and _has_several_lines(piece):
            old, new = map(_mean_leading, piece.lines)
            styles = [word.spans[0].style for word in piece.pairs[0]]
            groups[round(old), *((style.font, style.size) for style in styles)][piece] = old, new
    problems = {}
    for group in groups.values():
        # Of two that differ, the one that changed more is named.
        growths = sorted((new - old for old, new in group.values()), key=abs)
        usual = growths[(len(growths) - 1) // 2]
        for piece, (old, new) in group.items():
            if abs(new - old - usual) > MAX_OWN_LEADING * piece.em:
                problems[piece] = [TypesettingProblem(Property.LINE_SPACING, points(old), points(new))]
    return problems


def _other_leading(piece: Piece, match: Match) -> TypesettingProblem | None:
    if not _has_several_lines(piece):
        return None
    steps = list(map(_baseline_steps, piece.lines))
    old, new = map(statistics.mean, steps)
    if piece.is_rewrapped or piece.takes_other_room:
        is_same = abs(old - new) <= SAME_LEADING + SAME_EDGE / min(map(len, steps)) + piece.give * old
    else:
        drops = [b.baseline - a.baseline for a, b in zip(*piece.lines, strict=False)]
        is_same = max(map(abs, drops)) <= match.tolerance or (
            max(drops) - min(drops) <= (SAME_EDGE if abs(drops[0]) > match.tolerance else match.tolerance)
        )
    return None if is_same else TypesettingProblem(Property.LINE_SPACING, points(old), points(new))


def _has_several_lines(piece: Piece) -> bool:
    """On both sides."""
    return all(len(lines) > 1 for lines in piece.lines)


def _baseline_steps(lines: Sequence[Line]) -> list[float]:
    return [below.baseline - above.baseline for above, below in pairwise(lines)]


def _mean_leading(lines: Sequence[Line]) -> float:
    return (lines[-1].baseline - lines[0].baseline) / (len(lines) - 1)


def _width_text(lines: Sequence[Line]) -> str:
    return points(max(line.right for line in lines) - lines[0].left)
