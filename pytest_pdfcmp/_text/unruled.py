"""Reads text that lines up without rules: tables, and addresses set side by side."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from pytest_pdfcmp._text.characters import continues_sentence, is_number
from pytest_pdfcmp._text.paragraphs import ALIGNED, first_word_width, is_bold, starts_item
from pytest_pdfcmp._text.records import (
    MIN_GUTTER,
    Fragment,
    Row,
    Surroundings,
    bands_of,
    baselines_of,
    by_left,
    columns_of,
    lines_of,
    right_edge,
    text_of,
    typical_size,
)

# All in em.
MAX_ROW_GAP = 2.4
MAX_WRAP_STEP = 1.75
# Where nothing lines up with it, a smaller gap is a wide space.
MIN_UNALIGNED_CELL_GAP = 2.5
MIN_ADDRESS_GAP = 2

MAX_ADDRESS_LINES = 9
MAX_HEADING_LINES = 2
# How far above the rest of its row a cell may start.
MAX_LINES_ABOVE_ROW = 8

Band = Sequence[Fragment]
Cells = dict[int, list[Fragment]]
"""The lines in each column of a row."""


class _Extent(NamedTuple):
    """How far a column reaches."""

    left: float
    right: float
    follows_gutter: bool


def find_section(bands: Sequence[Band], start: int) -> int:
    """Where the bands that keep to the columns of `bands[start]` stop. It is `start` for a plain line."""
    size = typical_size(bands[start])
    gutter = MIN_GUTTER * size
    outline = _outline([], bands[start], gutter)
    if len(outline) < 2:
        return start
    seen = list(bands[start])
    shortest = float("inf")
    stop = start + 1
    while stop < len(bands):
        band, above = bands[stop], bands[stop - 1]
        gap = band[0].top - max(fragment.bottom for fragment in above)
        step = gap + 0.8 * size
        grown = _outline(outline, band, gutter)
        bridges = any(_spans_several(column, outline) for column in grown)
        is_far = step > 1.3 * shortest or (len(band) == 1 and step > MAX_WRAP_STEP * size)
        is_row = _starts_row(bands[stop : stop + MAX_LINES_ABOVE_ROW], seen[-60:], step)
        if bridges or gap > MAX_ROW_GAP * size or (is_far and not is_row):
            break
        outline, shortest = grown, min(shortest, step)
        seen += band
        stop += 1
    return stop if _has_real_gutter(seen, outline, size) else start


def _spans_several(wide: _Extent, columns: list[_Extent]) -> bool:
    return sum(wide.left <= column.left <= wide.right for column in columns) > 1


def _starts_row(bands: Sequence[Band], seen: Sequence[Fragment], step: float) -> bool:
    """Whether the first band is a row in the columns seen, or the top of a tall cell in such a row."""
    for band, above in zip(bands, [None, *bands], strict=False):
        if above and band[0].top - above[0].top > 0.9 * step:
            break
        if len(band) > 1:
            return all(lines_up(fragment, seen) for fragment in band) or _has_numbers_under(band, seen)
    return False


def _has_numbers_under(band: Band, seen: Sequence[Fragment]) -> bool:
    """Headings may be centred over text that is not, but stand level with their numbers."""
    return sum(is_number(fragment.text) and lines_up(fragment, seen) for fragment in band) > 1


def _outline(known: list[_Extent], band: Band, gutter: float) -> list[_Extent]:
    merged: list[_Extent] = []
    for extent in sorted(known + [_Extent(f.left, f.right, f.starts_column) for f in band]):
        if merged and extent.left - merged[-1].right < (0 if extent.follows_gutter else gutter):
            last = merged[-1]
            merged[-1] = _Extent(last.left, max(extent.right, last.right), last.follows_gutter)
        else:
            merged.append(extent)
    return merged


def lines_up(fragment: Fragment, others: Sequence[Fragment]) -> bool:
    """Whether it shares an edge or its centre with one of the others."""
    near = ALIGNED * fragment.size
    return any(
        abs(other.left - fragment.left) < near
        or abs(other.right - fragment.right) < near
        or abs(other.left + other.right - fragment.left - fragment.right) < near
        for other in others
    )


def _has_real_gutter(fragments: list[Fragment], outline: list[_Extent], size: float) -> bool:
    """Two wide spaces can fall under each other by chance, but then what follows them does not line up."""
    if any(
        b.follows_gutter or b.left - a.right >= MIN_UNALIGNED_CELL_GAP * size for a, b in pairwise(outline)
    ):
        return True
    later = [fragment for fragment in fragments if fragment.left >= outline[1].left]
    if len(outline) > 2 and 2 * sum(is_number(fragment.text) for fragment in later) > len(later):
        return True
    first_column = len(fragments) - len(later)
    aligned = sum(lines_up(fragment, later[max(0, at - 60) : at]) for at, fragment in enumerate(later))
    return first_column > 1 and aligned > 0 and 3 * aligned >= len(later)


def split_side_by_side(fragments: Sequence[Fragment]) -> tuple[list[Fragment], list[Fragment]] | None:
    """Part a section that holds two separate things, such as two addresses. None for a table."""
    size = typical_size(fragments)
    columns = columns_of(fragments, MIN_GUTTER * size)
    if len(columns) > 4:
        return None
    for at in range(1, len(columns)):
        gap = columns[at][0].left - right_edge(columns[at - 1])
        if gap >= MIN_ADDRESS_GAP * size and _are_separate(columns[:at], columns[at:]):
            return list(chain.from_iterable(columns[:at])), list(chain.from_iterable(columns[at:]))
    return None


def _are_separate(left: list[list[Fragment]], right: list[list[Fragment]]) -> bool:
    left_lines = lines_of(chain.from_iterable(left))
    right_lines = lines_of(chain.from_iterable(right))
    fewer, more = sorted((len(left_lines), len(right_lines)))
    if fewer < 2 or more > MAX_ADDRESS_LINES:
        return False
    if _is_numeric(left[0]) or _is_numeric(right[0]) or _is_labels(left[-1]):
        return False
    level = sum(_is_level_with(line, right_lines) for line in left_lines)
    if 2 * level < fewer and not any(map(_is_numeric, left[1:] + right[2:])):
        return True
    if len(left) == len(right) == 1 and _is_address_beside_details(left_lines, right_lines):
        return True
    uneven = fewer != more
    kinds = {_kind(left, uneven), _kind(right, uneven)}
    return None not in kinds and (kinds != {"pairs"} or (_is_labels(left[0]) and _is_labels(right[0])))


def _is_level_with(line: Fragment, others: Sequence[Fragment]) -> bool:
    return any(abs(line.y - other.y) < 0.2 * line.size for other in others)


def _is_address_beside_details(left: list[Fragment], right: list[Fragment]) -> bool:
    return any(_is_address(one) and _is_details(other) for one, other in ((left, right), (right, left)))


def _is_details(lines: Sequence[Fragment]) -> bool:
    """Whether each line has a label of its own before a date or number, as "Due 18 May 2026" has."""
    labels = {text_of(line.words[0]) for line in lines}
    if len(labels) < len(lines) or not all(label[0].isalpha() for label in labels):
        return False
    return all(any(map(str.isdigit, line.text.partition(" ")[2])) for line in lines)


def _kind(columns: list[list[Fragment]], uneven: bool) -> str | None:
    if all(map(_is_address, columns)):
        return "addresses"
    if len(columns) == 2 and len(columns[0]) == len(columns[1]):
        has_digits = any(map(_has_digit, columns[0]))
        if _is_labels(columns[0]) or (uneven and not has_digits):
            return "pairs"
    return None


def _has_digit(fragment: Fragment) -> bool:
    return any(map(str.isdigit, fragment.text))


def _is_numeric(column: Sequence[Fragment]) -> bool:
    return 2 * sum(is_number(fragment.text) for fragment in column) >= len(column)


def _is_labels(column: Sequence[Fragment]) -> bool:
    return 2 * sum(fragment.text.endswith(":") for fragment in column) > len(column)


def _is_address(column: Sequence[Fragment]) -> bool:
    lines = lines_of(column)
    with_digits = sum(map(_has_digit, lines))
    steps = sorted((b.y - a.y) / b.size for a, b in pairwise(lines))
    is_tight = bool(steps) and steps[len(steps) // 2] <= MAX_WRAP_STEP
    has_phrases = 2 * sum(len(line.words) > 1 for line in lines) >= len(lines)
    return is_tight and has_phrases and 0 < with_digits < len(lines) and not _is_numeric(lines)


def read_rows(bands: Sequence[Band], room: Surroundings) -> Iterator[Row]:
    """Read a table row by row. A cell's wrapped lines stay with it."""
    fragments = list(chain.from_iterable(bands))
    if headings := _spanning_headings(fragments):
        for line in headings:
            yield [[heading] for heading in line]
        taken = set(map(id, chain.from_iterable(headings)))
        fragments = [fragment for fragment in fragments if id(fragment) not in taken]
        bands = bands_of(fragments)
    outline = _outline([], fragments, MIN_GUTTER * typical_size(fragments))
    starts = [column.left for column in outline]
    ends = [column.right for column in outline]
    cells_by_line = []
    for line in chain.from_iterable(map(_split_if_several_rows, bands)):
        cells: Cells = {}
        for fragment in sorted(line, key=by_left):
            cells.setdefault(bisect_right(starts, fragment.left) - 1, []).append(fragment)
        cells_by_line.append({column: lines_of(cell) for column, cell in cells.items()})
    rules = sorted((rule for rule in room.rules if rule.width > rule.height), key=lambda rule: rule.top)
    heights = [rule.top for rule in rules]
    rows: list[Cells] = []
    starts_cell_below = False
    for index, cells in enumerate(cells_by_line):
        is_partial = bool(rows) and len(cells) < len(rows[-1])
        if starts_cell_below:
            for column, lines in cells.items():
                rows[-1].setdefault(column, []).extend(lines)
            starts_cell_below = len(cells) == len(cells_by_line[index - 1])
        elif rows and _stands_above_its_row(
            cells_by_line[index - 1 : index + MAX_LINES_ABOVE_ROW], ends, heights
        ):
            rows.append({column: list(lines) for column, lines in cells.items()})
            starts_cell_below = True
        elif is_partial and _continues(rows[-1], cells, ends, heights):
            for column, lines in cells.items():
                rows[-1][column] += lines
        else:
            rows.append({column: list(lines) for column, lines in cells.items()})
    for row in rows:
        yield [row[column] for column in sorted(row)]


def _spanning_headings(fragments: list[Fragment]) -> list[list[Fragment]]:
    """The lines at the top of a table that hide a gutter between two of its columns."""
    gutter = MIN_GUTTER * typical_size(fragments)
    lines = baselines_of(fragments)
    most, count = len(_outline([], fragments, gutter)), 0
    for skipped in range(1, min(MAX_HEADING_LINES, len(lines) - 2) + 1):
        columns = columns_of(chain.from_iterable(lines[skipped:]), gutter)
        if len(columns) > most and all(2 * len(column) >= len(lines) - skipped for column in columns):
            most, count = len(columns), skipped
    return lines[:count]


def _stands_above_its_row(lines: list[Cells], ends: list[float], rules: list[float]) -> bool:
    """Whether `lines[1]` starts a tall cell whose neighbours are centred or set low beside it."""
    step_above = _step(lines[0], lines[1])
    for above, below in pairwise(lines[1:]):
        is_closer = _step(above, below) < 0.9 * step_above
        if not is_closer or not above.keys() <= below.keys() or not _continues(above, below, ends, rules):
            return False
        if len(below) > len(above):
            return True
    return False


def _split_if_several_rows(band: Band) -> list[list[Fragment]]:
    lines = baselines_of(band)
    with_numbers = sum(map(_has_number, lines))
    return lines if with_numbers > 1 and len(lines) > 3 else [list(band)]


def _has_number(line: Band) -> bool:
    return any(is_number(fragment.text) for fragment in line)


def _step(above: Cells, below: Cells) -> float:
    return min(lines[0].y for lines in below.values()) - max(lines[-1].y for lines in above.values())


def _continues(above: Cells, below: Cells, ends: list[float], rules: list[float]) -> bool:
    """Whether the cells that two lines share are wrapped from the upper one into the lower."""
    shared = above.keys() & below.keys()
    if len(shared) < min(len(above), len(below)):
        return False
    for column in shared:
        last, line = above[column][-1], below[column][0]
        is_ruled_off = bisect_right(rules, last.y + 0.25 * last.size) < bisect_right(rules, line.top)
        if is_ruled_off or line.y - last.y > MAX_WRAP_STEP * last.size or starts_item(line):
            return False
        if is_number(line.text) and (is_number(last.text) or len(last.words) == 1):
            return False
        was_full = last.right + first_word_width(line) > ends[column] and len(last.words) > 2
        runs_on = continues_sentence(last.text, line.text) or (was_full and is_bold(last) == is_bold(line))
        # With its first column empty, a line can only belong to the row above.
        if not runs_on and 0 in below:
            return False
    return True
