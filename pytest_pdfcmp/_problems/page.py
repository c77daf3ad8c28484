"""Finds the problems that one page shows by itself."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark, on_white
from pytest_pdfcmp._model.page import CAP_HEIGHT, Joint, PageProblem, Span
from pytest_pdfcmp._model.page_parts import Font
from pytest_pdfcmp._problems.lines import problem_of, problems_by_line, quoted
from pytest_pdfcmp._problems.nearby import Nearby
from pytest_pdfcmp._problems.placeholders import placeholders

# At one pixel to the point or fewer, pixels show on paper and on most screens.
MIN_DPI = 75
# A picture with fewer pixels, or a shorter side in points, is a swatch or an icon.
MIN_PICTURE_SIDE = 24
# Text that is this many times the size of what it crosses, or this pale, is a watermark.
WATERMARK_SIZE_RATIO, WATERMARK_GREY = 2.5, 190
# In em. Words overlap when they share this much of their width and height.
MIN_OVERLAP_WIDTH, MIN_OVERLAP_HEIGHT = 0.5, 0.2
# In points.
MAX_OVERHANG = 1.0
# A word is compared with this many of the latest words around it, so that a pile of them takes no longer.
MAX_OVERLAP_DEPTH = 20

_STANDARD_FONT = re.compile(
    r"(?:Helvetica|Courier)(?:-(?:Bold|Oblique|BoldOblique))?|Times-(?:Roman|Bold|Italic|BoldItalic)|Symbol|ZapfDingbats"
)


def is_visible(span: Span) -> bool:
    """False for an OCR layer and for fully transparent text."""
    return span.style.paint != "invisible" and span.style.color[3] > 0


def overlapping_words(spans: Iterable[Span]) -> Iterator[tuple[Span, Span]]:
    """Pairs of level words that are printed over each other."""
    earlier: Nearby[Span] = Nearby(depth=MAX_OVERLAP_DEPTH)
    for span in filter(_can_overlap, _crowded([span for span in spans if not span.angle])):
        core = span.core
        yield from ((other, span) for other in earlier.overlapping(core) if _overlap(other, span))
        earlier.add(core, span)


def _crowded(spans: Sequence[Span]) -> list[Span]:
    """Drop most of the words that touch no other. Sorting finds them far faster than searching."""
    heights = [(span.y - CAP_HEIGHT * span.style.size, span.y, at) for at, span in enumerate(spans)]
    crowded = []
    for band in _chains(heights):
        widths = [(spans[at].x, spans[at].x + spans[at].width, at) for at in band]
        for chain in _chains(widths):
            crowded += chain
    return [spans[at] for at in sorted(crowded)]


def _chains(stretches: list[tuple[float, float, int]]) -> list[list[int]]:
    """The numbers in each group of two or more stretches that reach into each other."""
    chains: list[list[int]] = []
    reach = -math.inf
    for start, end, number in sorted(stretches):
        if start >= reach:
            chains.append([])
        chains[-1].append(number)
        if end > reach:
            reach = end
    return [chain for chain in chains if len(chain) > 1]


def _can_overlap(span: Span) -> bool:
    """Accents, fraction bars and lines to fill in are meant to lie over other text."""
    has_letters = span.masked or sum(map(str.isalnum, span.text)) > 1
    is_pale = WATERMARK_GREY <= min(on_white(span.style.color)) < 255
    return not span.angle and has_letters and is_visible(span) and not is_pale


def _overlap(first: Span, second: Span) -> bool:
    shared = first.core.within(second.core)
    small, large = sorted((first.style.size, second.style.size))
    if shared.width < MIN_OVERLAP_WIDTH * small or shared.height < MIN_OVERLAP_HEIGHT * small:
        return False
    is_shadow = first.text == second.text and first.core.distance(second.core) < 0.15 * large
    return large < WATERMARK_SIZE_RATIO * small and not is_shadow


def is_cut(span: Span, clipped: Sequence[tuple[Box, Box]]) -> bool:
    """Whether a clip runs through a word. `clipped` has the ink and the clip of text that reaches out."""
    box = span.box
    return any(
        (shared := ink.within(box)).area > 0
        and (span.angle or ink.top <= span.y - 0.3 * span.style.size <= ink.bottom)
        and clip.overlaps(box)
        and not clip.grown(MAX_OVERHANG).encloses(shared)
        for ink, clip in clipped
    )


def runs_off(span: Span, page: Box) -> bool:
    """Whether a level word reaches beyond the edge of the page."""
    return not span.angle and not page.grown(MAX_OVERHANG).encloses(span.core)


def page_problems(
    spans: Sequence[Span],
    page: Box,
    *,
    beyond: Sequence[Span],
    clipping: tuple[Sequence[tuple[Box, Box]], Sequence[Box]],
    missing: Sequence[Box],
    fonts: Sequence[Font],
    marks: Sequence[Mark],
) -> list[PageProblem]:
    """`beyond` are the words wholly off the page, and `missing` the places of missing glyphs."""
    seen = [span for span in spans if is_visible(span)]
    shown, cut = _shown_and_cut(seen, *clipping)
    return [
        *_overlaps(shown),
        *problems_by_line(
            "clipped", [span for span in cut if not runs_off(span, page) and not span.angle % 90]
        ),
        *problems_by_line("off-page", _off_page(shown, beyond, page)),
        *(problem_of("missing-glyph", [span]) for span in _words_at(missing, shown)),
        *_unembedded(fonts, seen),
        *(
            PageProblem("low-resolution", f"{mark.dpi:.0f} dpi", mark.box.rounded(1))
            for mark in marks
            if _is_coarse(mark)
        ),
        *placeholders(spans, shown),
    ]


def _shown_and_cut(
    spans: Sequence[Span], clipped: Sequence[tuple[Box, Box]], showing: Sequence[Box]
) -> tuple[Sequence[Span], list[Span]]:
    """The words that clips let show at all, and those of which they take something that is missed."""
    if not clipped:
        return spans, []
    reaching_out = Nearby((ink, (ink, clip)) for ink, clip in clipped)
    suspects = {span: near for span in spans if (near := reaching_out.overlapping(span.box))}
    open_places = Nearby((box, box) for box in showing if box.area)
    hidden = set()
    for span, near in suspects.items():
        if any(ink.overlaps(span.core) for ink, _ in near) and not open_places.overlapping(span.box):
            hidden.add(span)
    shown = [span for span in spans if span not in hidden]
    # Browsers leave whole lines beyond a clip at each page break, but not the end of a line that shows.
    shown_lines = {span.y for span in shown}
    return shown, [
        span
        for span, near in suspects.items()
        if is_cut(span, near) or (span in hidden and span.y in shown_lines)
    ]


def _overlaps(spans: Sequence[Span]) -> Iterator[PageProblem]:
    """One problem for each word that lies over others, however many it lies over."""
    beneath: dict[Span, Span] = {}
    for first, second in overlapping_words(spans):
        beneath.setdefault(second, first)
    for second, first in beneath.items():
        text = f"{quoted(first.text)} and {quoted(second.text)}"
        yield PageProblem("overlap", text, Box.union([first.box, second.box]))


def _off_page(shown: Sequence[Span], beyond: Sequence[Span], page: Box) -> list[Span]:
    """In the order in which a line runs onto the page and off it."""
    before = [span for span in beyond if span.x < page.left]
    after = [span for span in beyond if span.x >= page.left]
    near_an_edge = [
        span
        for span in shown
        if not (
            page.left <= span.x <= page.right - span.width
            and page.top + span.style.size <= span.y <= page.bottom
        )
    ]
    return [span for span in (*before, *near_an_edge, *after) if runs_off(span, page) and is_visible(span)]


def _words_at(places: Sequence[Box], spans: Sequence[Span]) -> list[Span]:
    if not places:
        return []
    words = Nearby((span.box, at) for at, span in enumerate(spans) if not _is_bullet(spans, at))
    found: set[int] = set()
    for place in places:
        found.update([at for at in words.overlapping(place) if spans[at].box.holds(*place.centre)][:1])
    return [spans[at] for at in sorted(found)]


def _is_bullet(spans: Sequence[Span], at: int) -> bool:
    """A black square on its own at the start of a line is a bullet."""
    span = spans[at]
    return span.text == "■" and span.joint >= Joint.LINE and all(s.joint for s in spans[at + 1 : at + 2])


def _unembedded(fonts: Sequence[Font], spans: Sequence[Span]) -> Iterator[PageProblem]:
    used = {span.style.font for span in spans}
    for font in fonts:
        if not font.embedded and font.name in used and not _STANDARD_FONT.fullmatch(font.name):
            yield PageProblem("unembedded-font", font.name, None)


def _is_coarse(mark: Mark) -> bool:
    if not mark.bitmap:
        return False
    return (
        min(mark.bitmap.columns, mark.bitmap.rows, mark.box.width, mark.box.height) >= MIN_PICTURE_SIDE
        and mark.dpi < MIN_DPI
    )
