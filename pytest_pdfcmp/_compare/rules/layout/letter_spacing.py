"""Predicts that letters keep their spacing and their width, whatever else happened to their words."""

from collections.abc import Sequence

from pytest_pdfcmp._compare.match.blocks import WordPair, was_stretched
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.measure.style import Styles
from pytest_pdfcmp._model.changes import Property

# In points a letter. A browser may round each letter's width to a pixel, at each size anew.
SAME_TRACKING = 0.5
# As a share of a letter's width. Some producers fit a stand-in font to the widths of the real one.
SAME_STRETCH = 0.08


def other_letter_spacing(pairs: Sequence[WordPair], match: Match, styles: Styles) -> str:
    """How it changed, in words, or nothing."""
    same: list[WordPair] = []
    others: list[WordPair] = []
    for pair in pairs:
        (same if _has_same_glyphs(pair, styles) else others).append(pair)
    return _by_widths(same, match, styles) or next(filter(None, map(_by_gaps, others)), "")


def _has_same_glyphs(pair: WordPair, styles: Styles) -> bool:
    old, new = pair
    return (
        old.text == new.text
        and len(old.spans) == len(new.spans)
        and not all(span.masked for span in old.spans)
        and all(difference.what != Property.FONT for difference in styles.differences(old, new))
    )


def _by_widths(pairs: Sequence[WordPair], match: Match, styles: Styles) -> str:
    """For the same words in the same font, at whatever size."""
    gained = letters = 0.0
    is_stretched = False
    for old, new in pairs:
        for a, b in zip(old.spans, new.spans, strict=True):
            ratio, tolerance = 1.0, match.tolerance
            if styles.takes_other_room(old, new) and a.style.size:
                ratio, tolerance = b.style.size / a.style.size, tolerance + SAME_TRACKING * len(b.text)
            scaled = a._replace(width=a.width * ratio, reach=a.reach * ratio)
            is_stretched |= was_stretched(scaled, b, tolerance)
            gained, letters = gained + b.reach - scaled.reach, letters + len(b.text) - 1
    return f"{gained / max(letters, 1):+.1f} pt a letter" if is_stretched else ""


def _by_gaps(pair: WordPair) -> str:
    """For a word that was edited, masked or set in another font."""
    old, new = (word.page.elements.letter_spacings.get(word.spans[0]) for word in pair)
    # An OCR layer fits each word to its picture.
    if not old or not new or any(word.spans[0].style.paint == "invisible" for word in pair):
        return ""
    if abs(new.stretch - old.stretch) > SAME_STRETCH * old.stretch:
        return f"{new.stretch / old.stretch:.0%} as wide"
    if old.gap is None or new.gap is None:
        return ""
    # It may have been set in points or in em.
    least, most = sorted([old.gap, old.gap * pair[1].size / pair[0].size])
    # Each side may be rounded up or down by itself.
    is_plain = max(abs(old.gap), abs(new.gap)) <= SAME_TRACKING
    if is_plain or least - SAME_TRACKING <= new.gap <= most + SAME_TRACKING:
        return ""
    return f"{new.gap - old.gap:+.1f} pt a letter"
