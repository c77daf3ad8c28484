"""Reports the words of a line that have the same problem as one."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from pytest_pdfcmp._model.changes import ProblemKind
from pytest_pdfcmp._model.escaping import shortened
from pytest_pdfcmp._model.geometry import Box, Point, turn
from pytest_pdfcmp._model.page import PageProblem, Span

# In characters.
MAX_QUOTE_LENGTH = 60
# In em. A superscript is raised by less, and the next line lies further off.
MAX_BASELINE_SHIFT = 0.6
# In em. A space is wider, so spans that lie closer are parts of one word.
MAX_GAP_IN_WORD = 0.1


def problems_by_line(kind: ProblemKind, spans: Sequence[Span]) -> Iterator[PageProblem]:
    """`spans` are in reading order."""
    lines: list[list[int]] = []
    for at in sorted(range(len(spans)), key=lambda at: (spans[at].angle, origin_in_line(spans[at])[1])):
        if not lines or not _share_a_line(spans[lines[-1][0]], spans[at]):
            lines.append([])
        lines[-1].append(at)
    for line in lines:
        yield problem_of(kind, [spans[at] for at in sorted(line)])


def problem_of(kind: ProblemKind, spans: Sequence[Span]) -> PageProblem:
    return PageProblem(kind, quoted(words_of(spans)), Box.union(span.box for span in spans).rounded(1))


def quoted(text: str) -> str:
    return f'"{shortened(text, MAX_QUOTE_LENGTH)}"'


def words_of(spans: Sequence[Span]) -> str:
    parts = [spans[0].text]
    for before, span in pairwise(spans):
        gap = origin_in_line(span)[0] - origin_in_line(before)[0] - before.width
        parts.append(span.text if abs(gap) < MAX_GAP_IN_WORD * span.style.size else f" {span.text}")
    return "".join(parts)


def origin_in_line(span: Span) -> Point:
    """In the frame that glyphs have, where the line runs along x."""
    return turn(span.x, span.y, -span.angle)


def _share_a_line(first: Span, second: Span) -> bool:
    shift = origin_in_line(second)[1] - origin_in_line(first)[1]
    size = max(first.style.size, second.style.size)
    return first.angle == second.angle and shift < MAX_BASELINE_SHIFT * size
