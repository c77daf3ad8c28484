"""Chains glyphs into runs: stretches of one line with no wide gap in them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter, itemgetter
from typing import NamedTuple

from pytest_pdfcmp._model.page_parts import Glyph
from pytest_pdfcmp._text.characters import LIST_MARKER
from pytest_pdfcmp._text.markers import LARGE_MARKER_RATIO
from pytest_pdfcmp._text.records import MIN_GUTTER, text_of
from pytest_pdfcmp._text.scripts import MAX_RAISE, MAX_SCRIPT_SIZE_RATIO, is_full_size_script, is_script
from pytest_pdfcmp._text.tracking import is_tracked_space

# All in em. Glyphs this close share a baseline, and a glyph printed twice for bold stays this close.
SAME_PLACE = 0.15
# OCR gives each word a baseline of its own.
MAX_WOBBLE = 0.3
MAX_SCRIPT_GAP = 0.4
# Two strings are printed over each other when this many of their glyphs collide.
MIN_COLLISIONS = 2
MIN_STRAND_GLYPHS = 4
# In em.
TOUCHING = 0.002
# In em. A list marker stands at least this far from its item, and a script closer to its base.
MIN_MARKER_GAP = 0.1
# As in "(viii) ".
MAX_MARKER_GLYPHS = 7


class _Run(NamedTuple):
    left: float
    right: float
    y: float
    size: float
    glyphs: list[Glyph]


def find_runs(glyphs: Sequence[Glyph]) -> list[list[Glyph]]:
    """Each run's glyphs from the left, real spaces included."""
    baselines = [list(_runs_on(baseline)) for baseline in _baselines(glyphs)]
    runs: list[_Run] = []
    for baseline in baselines:
        runs += baseline
    leaders = {id(run): id(run) for run in runs}

    def leader(key: int) -> int:
        while leaders[key] != key:
            leaders[key] = key = leaders[leaders[key]]
        return key

    for large, small in _joins(baselines):
        leaders[leader(id(small))] = leader(id(large))
    groups: dict[int, list[_Run]] = defaultdict(list)
    for run in runs:
        groups[leader(id(run))].append(run)
    return [_interleaved(group) for group in groups.values()]


def _baselines(glyphs: Sequence[Glyph]) -> Iterator[list[Glyph]]:
    ordered = sorted(glyphs, key=itemgetter(1))
    start = 0
    while start < len(ordered):
        y = ordered[start].y
        level_end = bisect_right(ordered, y, start, key=itemgetter(1))
        size = min(glyph.size for glyph in ordered[start:level_end])
        end = bisect_right(ordered, y + SAME_PLACE * size, start, key=itemgetter(1))
        yield sorted(ordered[start:end])
        start = end


def _runs_on(baseline: list[Glyph]) -> Iterator[_Run]:
    for chain in _chains(baseline):
        if length := _large_marker_length(chain):
            yield _measured(chain[:length])
        yield from map(_measured, _untangled(chain[length:]))


def _large_marker_length(chain: list[Glyph]) -> int:
    """How many of the first glyphs are a large list marker, which may belong to another line."""
    for at, glyph in enumerate(chain[: MAX_MARKER_GLYPHS + 1]):
        if glyph.size != chain[0].size:
            return at if _is_large_marker(chain[:at], glyph) else 0
    return 0


def _is_large_marker(glyphs: list[Glyph], following: Glyph) -> bool:
    if len(glyphs) > MAX_MARKER_GLYPHS or glyphs[0].size <= LARGE_MARKER_RATIO * following.size:
        return False
    drawn = [glyph for glyph in glyphs if glyph.text != " "]
    is_marker = LIST_MARKER.fullmatch(text_of(drawn)) is not None
    return is_marker and following.x - drawn[-1].end > MIN_MARKER_GAP * following.size


def _chains(baseline: list[Glyph]) -> Iterator[list[Glyph]]:
    last = baseline[0]
    chain, reached = [last], last.end
    for glyph in baseline[1:]:
        x, _, end, text, size, _, _ = glyph
        if text == last.text and x - last.x <= min(SAME_PLACE * size, (last.end - last.x) / 2):
            continue
        if x - reached >= MIN_GUTTER * (size if size < last.size else last.size) and not (
            len(chain) > 1 and is_tracked_space(chain[-2], chain[-1], glyph)
        ):
            yield chain
            chain, reached = [], end
        chain.append(glyph)
        if text != " ":
            last = glyph
            if end > reached:
                reached = end
    yield chain


def _untangled(chain: list[Glyph]) -> list[list[Glyph]]:
    """Part strings that are printed over each other, as when a cell overflows."""
    collisions = sum([a.end - b.x > 0.3 * a.size and a.text != " " != b.text for a, b in pairwise(chain)])
    if collisions < MIN_COLLISIONS:
        return [chain]
    # Glyphs that touch exactly are joined first, so that a glyph of the other string cannot come between.
    pieces = _joined([[glyph] for glyph in chain], max_overlap=TOUCHING, max_gap=TOUCHING)
    strands = _joined(pieces, max_overlap=SAME_PLACE, max_gap=MIN_GUTTER)
    # Scripts that stack their letters collide too, but give many short strands.
    return strands if len(chain) >= MIN_STRAND_GLYPHS * len(strands) else [chain]


def _joined(pieces: list[list[Glyph]], *, max_overlap: float, max_gap: float) -> list[list[Glyph]]:
    """Each piece goes on the end of the recent strand that it fits best, or starts one."""
    strands: list[list[Glyph]] = []
    for piece in pieces:
        gaps = [((piece[0].x - strand[-1].end) / piece[0].size, strand) for strand in strands[-4:]]
        if fits := [(abs(gap), strand) for gap, strand in gaps if -max_overlap < gap < max_gap]:
            min(fits, key=itemgetter(0))[1].extend(piece)
        else:
            strands.append(piece)
    return strands


def _measured(glyphs: list[Glyph]) -> _Run:
    middle = glyphs[len(glyphs) // 2]
    return _Run(glyphs[0].x, glyphs[-1].end, middle.y, middle.size, glyphs)


def _neighbours(baselines: list[list[_Run]]) -> Iterator[tuple[_Run, _Run]]:
    """Pairs of runs on different baselines that come close enough to be one line."""
    sizes = list(map(_largest_size, baselines))
    for index, baseline in enumerate(baselines):
        for step in (-1, 1):
            other = index + step
            while 0 <= other < len(baselines):
                if abs(baselines[other][0].y - baseline[0].y) > MAX_RAISE * sizes[index]:
                    break
                for run in baseline:
                    first = bisect_left(baselines[other], run.left - run.size, key=attrgetter("right"))
                    last = bisect_right(baselines[other], run.right + run.size, key=attrgetter("left"))
                    yield from ((run, near) for near in baselines[other][first:last] if near.size <= run.size)
                other += step


def _largest_size(runs: list[_Run]) -> float:
    return max(run.size for run in runs)


def _joins(baselines: list[list[_Run]]) -> Iterator[tuple[_Run, _Run]]:
    """The pairs of runs on different baselines that are one line."""
    hosts: dict[int, list[tuple[_Run, _Run]]] = defaultdict(list)
    for large, small in _neighbours(baselines):
        gap = max(large.left - small.right, small.left - large.right)
        wobbles = abs(small.y - large.y) <= MAX_WOBBLE * small.size and gap < MIN_GUTTER * small.size
        if not wobbles and not (gap < MAX_SCRIPT_GAP * large.size and _is_script_of(large, small)):
            continue
        if _is_large_marker(large.glyphs, small.glyphs[0]) or (
            gap < 0 and _collide(large.glyphs, small.glyphs)
        ):
            continue
        if wobbles:
            yield large, small
        else:
            hosts[id(small)].append((large, small))
    # Between tight lines a script is within reach of both, and belongs to the one that it touches.
    for pairs in hosts.values():
        best, _ = min(pairs, key=lambda pair: _distance(*pair))
        yield from (pair for pair in pairs if abs(pair[0].y - best.y) <= MAX_RAISE * best.size)


def _is_script_of(line: _Run, script: _Run) -> bool:
    em = line.size
    return is_script(script.size / em, (script.right - script.left) / em, (script.y - line.y) / em) or any(
        is_full_size_script(script.glyphs, base) for base in _beside(line, script)
    )


def _beside(line: _Run, script: _Run) -> list[Glyph]:
    """The line's glyphs just before and just after a script's start."""
    at = bisect_left(line.glyphs, script.left, key=itemgetter(0))
    return line.glyphs[max(0, at - 1) : at + 1]


def _distance(line: _Run, script: _Run) -> float:
    letters = [base for base in _beside(line, script) if base.text != " "]
    gaps = (min(abs(script.left - base.end), abs(base.x - script.right)) for base in letters)
    return min(gaps, default=line.size)


def _collide(line: list[Glyph], others: list[Glyph]) -> bool:
    for glyph in others:
        middle = (glyph.x + glyph.end) / 2
        under = line[max(0, bisect_right(line, middle, key=itemgetter(0)) - 1)]
        if glyph.text != " " != under.text and under.x < middle < under.end - 0.1 * under.size:
            return True
    return False


def _interleaved(runs: list[_Run]) -> list[Glyph]:
    """Merge runs from the left, keeping a stacked subscript and superscript each in one piece."""
    if len(runs) == 1:
        return runs[0].glyphs
    size = max(run.size for run in runs)
    keyed = []
    for run in runs:
        start = run.left
        for before, glyph in pairwise([run.glyphs[0], *run.glyphs]):
            if glyph.size > MAX_SCRIPT_SIZE_RATIO * size or glyph.x - before.end > 0.1 * glyph.size:
                start = glyph.x
            keyed.append((round(start, 1), -run.y, glyph))
    return [glyph for *_, glyph in sorted(keyed)]
