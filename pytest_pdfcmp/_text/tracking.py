"""Tells the gaps of letter-spaced text from those between words."""

import statistics
from collections.abc import Iterator
from itertools import groupby, pairwise

from pytest_pdfcmp._model.page_parts import Glyph

# All in em. Evenly spaced glyphs are tracked text, up to these gaps. Digits further apart are table cells.
MIN_TRACKING, MAX_TRACKING, MAX_DIGIT_TRACKING = 0.06, 0.7, 0.45
# Kerning and hinting vary the gaps by less than this, which is less than any space.
MAX_TRACKING_SPREAD = 0.15
MIN_TRACKED_GLYPHS = 4


def is_tracked_space(before: Glyph, space: Glyph, after: Glyph) -> bool:
    """Letter spacing leaves the same gap on both sides of a space; justifying and padding do not."""
    if space.text != " " or before.text == " " or after.text == " ":
        return False
    narrow, wide = sorted(((space.x - before.end) / space.size, (after.x - space.end) / space.size))
    return narrow > MIN_TRACKING and wide <= min(MAX_TRACKING, narrow + MAX_TRACKING_SPREAD)


def gaps_beside_tracked_spaces(run: list[Glyph]) -> Iterator[int]:
    """The gaps within words whose spaces show their tracking. Each is given by the letters before it."""
    spaces = [at for at, glyph in enumerate(run) if glyph.text == " "]
    widest = {}
    for at in spaces:
        if 0 < at < len(run) - 1 and is_tracked_space(*run[at - 1 : at + 2]):
            widest[at] = run[at + 1].x - run[at].end + MAX_TRACKING_SPREAD * run[at].size
    for earlier_spaces, (start, stop) in enumerate(pairwise([-1, *spaces, len(run)])):
        if most := max(widest.get(start, 0), widest.get(stop, 0)):
            for at in range(start + 2, stop):
                if run[at].x - run[at - 1].end <= most:
                    yield at - earlier_spaces


def tracked_gaps(glyphs: list[Glyph], gaps: list[float]) -> Iterator[int]:
    """The gaps that only letter spacing explains."""
    for is_open, group in groupby(range(len(gaps)), key=lambda at: gaps[at] > MIN_TRACKING):
        stretch = list(group)
        # A stretch's outer gaps lead to ordinary words, unless the run ends there.
        inner = stretch[stretch[0] > 0 : len(stretch) - (stretch[-1] < len(gaps) - 1)]
        if not is_open or len(inner) < MIN_TRACKED_GLYPHS - 1:
            continue
        # Small capitals are spaced like the capitals among them.
        em = max(glyph.size for glyph in glyphs[inner[0] : inner[-1] + 2])
        widths = {at: (glyphs[at + 1].x - glyphs[at].end) / em for at in stretch}
        tracking = statistics.median_low(widths[at] for at in inner)
        texts = [glyph.text for glyph in glyphs[inner[0] : inner[-1] + 2]]
        letters, alphanumerics = sum(map(str.isalpha, texts)), sum(map(str.isalnum, texts))
        most = MAX_TRACKING if 2 * letters > len(texts) else MAX_DIGIT_TRACKING
        # An equation is evenly spaced too, but half of it is operators.
        if tracking <= most and alphanumerics >= 0.7 * len(texts):
            yield from (at + 1 for at in stretch if widths[at] <= tracking + MAX_TRACKING_SPREAD)
