"""Finds the problems that one page shows by itself."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from pytest_pdfcmp._model.changes import ProblemKind
from pytest_pdfcmp._model.content import Font
from pytest_pdfcmp._model.escaping import shortened
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark, on_white
from pytest_pdfcmp._model.page import Joint, PageProblem, Span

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
MAX_PROBLEMS_OF_A_KIND = 20

_STANDARD_FONT = re.compile(
    r"(?:Helvetica|Courier)(?:-(?:Bold|Oblique|BoldOblique))?|Times-(?:Roman|Bold|Italic|BoldItalic)|Symbol|ZapfDingbats"
)


def is_visible(span: Span) -> bool:
    """False for an OCR layer and for fully transparent text."""
    return span.style.paint != "invisible" and span.style.color[3] > 0


def overlapping_words(spans: Iterable[Span]) -> Iterator[tuple[Span, Span]]:
    """Pairs of level words that are printed over each other."""
    cell = 24
    cells: dict[tuple[int, int], list[tuple[Span, Box]]] = defaultdict(list)
    for span in filter(_can_overlap, spans):
        core = span.core
        columns = range(int(core.left // cell), int(min(core.right, core.left + 1000) // cell) + 1)
        rows = range(int(max(core.top, core.bottom - 200) // cell), int(core.bottom // cell) + 1)
        keys = [(column, row) for column in columns for row in rows]
        earlier = dict.fromkeys(other for key in keys for other in cells[key][-20:])
        yield from ((other, span) for other, box in earlier if box.overlaps(core) and _overlap(other, span))
        for key in keys:
            cells[key].append((span, core))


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
    missing: Iterable[Box],
    fonts: Sequence[Font],
    marks: Sequence[Mark],
) -> list[PageProblem]:
    """`beyond` are the words wholly off the page, and `missing` the places of missing glyphs."""
    seen = [span for span in spans if is_visible(span)]
    clipped, showing = clipping
    suspects = (span for span in seen if any(ink.overlaps(span.core) for ink, _ in clipped))
    hidden = {span for span in suspects if not any(box.area and box.overlaps(span.box) for box in showing)}
    shown = [span for span in seen if span not in hidden]
    # Browsers leave whole lines beyond a clip at each page break, but not the end of a line that shows.
    shown_lines = {span.y for span in shown}
    cut = [span for span in seen if is_cut(span, clipped) or (span in hidden and span.y in shown_lines)]
    used_fonts = {span.style.font for span in seen}
    groups = [
        [
            PageProblem("overlap", f'"{a.text}" and "{b.text}"', Box.union([a.box, b.box]))
            for a, b in overlapping_words(shown)
        ],
        [_of_word("clipped", span) for span in cut if not runs_off(span, page) and not span.angle % 90],
        [
            _of_word("off-page", span)
            for span in (*shown, *filter(is_visible, beyond))
            if runs_off(span, page)
        ],
        [_of_word("missing-glyph", span) for span in dict.fromkeys(_words_at(missing, shown))],
        [
            PageProblem("unembedded-font", font.name, None)
            for font in fonts
            if not font.embedded and font.name in used_fonts and not _STANDARD_FONT.fullmatch(font.name)
        ],
        [
            PageProblem("low-resolution", f"{mark.dpi:.0f} dpi", mark.box.rounded(1))
            for mark in marks
            if _is_coarse(mark)
        ],
    ]
    return [problem for group in groups for problem in group[:MAX_PROBLEMS_OF_A_KIND]]


def _of_word(kind: ProblemKind, span: Span) -> PageProblem:
    return PageProblem(kind, f'"{shortened(span.text, 60)}"', span.box.rounded(1))


def _words_at(places: Iterable[Box], spans: Sequence[Span]) -> Iterator[Span]:
    for place in places:
        for at, span in enumerate(spans):
            # A black square on its own at the start of a line is a bullet.
            is_bullet = (
                span.text == "■" and span.joint >= Joint.LINE and all(s.joint for s in spans[at + 1 : at + 2])
            )
            if span.box.holds(*place.centre) and not is_bullet:
                yield span
                break


def _is_coarse(mark: Mark) -> bool:
    if not mark.bitmap:
        return False
    return (
        min(mark.bitmap.columns, mark.bitmap.rows, mark.box.width, mark.box.height) >= MIN_PICTURE_SIDE
        and mark.dpi < MIN_DPI
    )
