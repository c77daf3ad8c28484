"""Marks superscripts with ^ and subscripts with _, so that 10^3 never reads as 103."""

from collections.abc import Sequence
from itertools import chain

from pytest_pdfcmp._model.page_parts import Glyph
from pytest_pdfcmp._model.script_digits import SubscriptDigit, SuperscriptDigit
from pytest_pdfcmp._text.characters import script_form

# Browsers set scripts at 1/1.2 of the line's size, so 0.8 would miss them.
MAX_SCRIPT_SIZE_RATIO = 0.85
# In em of the line. Anything wider is small print, not a script.
MAX_SCRIPT_WIDTH = 4
MIN_SCRIPT_SHIFT = 0.07
MAX_RAISE, MAX_DROP = 0.65, 0.55
# WeasyPrint's footnote marks are barely smaller than the line, but stand this far above it.
MAX_HIGH_SCRIPT_SIZE_RATIO, HIGH_SCRIPT_RAISE = 0.92, 0.42
# A script as large as its line must touch its word, and stand further off it than the E of the TeX logo.
MAX_FULL_SIZE_SCRIPT_GAP, MIN_FULL_SIZE_SCRIPT_SHIFT = 0.1, 0.3

_MARKS_BY_KIND: dict[type[Glyph], str] = {SuperscriptDigit: "^", SubscriptDigit: "_"}


def is_script(size: float, width: float, drop: float) -> bool:
    """All in em of the line beside it."""
    most = MAX_HIGH_SCRIPT_SIZE_RATIO if -drop >= HIGH_SCRIPT_RAISE else MAX_SCRIPT_SIZE_RATIO
    return 0.4 <= size <= most and width <= MAX_SCRIPT_WIDTH and -MAX_RAISE <= drop <= MAX_DROP


def is_full_size_script(script: Sequence[Glyph], base: Glyph) -> bool:
    """Whether glyphs that may be as large as `base` are set as its script, as WeasyPrint sets them."""
    first, last, em = script[0], script[-1], base.size
    gap = abs(first.x - base.end)
    # Of two touching glyphs of one size, the first is the base.
    if first.size < em:
        gap = min(gap, abs(base.x - last.end))
    drop = (first.y - base.y) / em
    return (
        MAX_SCRIPT_SIZE_RATIO * em < first.size <= em
        and gap < MAX_FULL_SIZE_SCRIPT_GAP * em
        and abs(drop) >= MIN_FULL_SIZE_SCRIPT_SHIFT
        and is_script(MAX_SCRIPT_SIZE_RATIO, (last.end - first.x) / em, drop)
        and base.style.paint != "invisible"
    )


def mark_scripts(words: Sequence[Sequence[Glyph]]) -> list[list[Glyph]]:
    marks = _marks_by_position(list(chain.from_iterable(words)))
    marked: list[list[Glyph]] = []
    for word in words:
        marked.append([])
        open_mark = ""
        for glyph in word:
            mark, text = script_form(glyph.text)
            mark = marks.get(glyph, mark or _MARKS_BY_KIND.get(type(glyph), ""))
            marked[-1].append(
                glyph._replace(text=(mark if mark != open_mark else "") + text) if mark else glyph
            )
            open_mark = mark
    return marked


def _marks_by_position(glyphs: list[Glyph]) -> dict[Glyph, str]:
    stretches: list[list[Glyph]] = []
    for glyph in glyphs:
        last = stretches[-1][-1] if stretches else None
        if not last or last.size != glyph.size or abs(last.y - glyph.y) > MIN_SCRIPT_SHIFT * glyph.size:
            stretches.append([])
        stretches[-1].append(glyph)
    marks: dict[Glyph, str] = {}
    before: list[Glyph] = []
    for stretch, after in zip(stretches, [*stretches[1:], []], strict=True):
        if mark := next(filter(None, (_mark(stretch, base) for base in before[-1:] + after[:1])), ""):
            marks |= dict.fromkeys(stretch, mark)
        else:
            before = stretch
    return marks


def _mark(stretch: list[Glyph], base: Glyph) -> str:
    first, last = stretch[0], stretch[-1]
    shift = (first.y - base.y) / base.size
    is_small = is_script(first.size / base.size, (last.end - first.x) / base.size, shift)
    if not is_small and not is_full_size_script(stretch, base):
        return ""
    # Across a space, a small shift is more likely an OCR layer's wobble.
    touches = max(first.x - base.end, base.x - last.end) < 0.2 * base.size or base.end > first.x > base.x
    if abs(shift) < (MIN_SCRIPT_SHIFT if touches else 3 * MIN_SCRIPT_SHIFT):
        return ""
    return "_" if shift > 0 else "^"
