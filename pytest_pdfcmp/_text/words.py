"""Turns glyphs into fragments of words."""

import statistics
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from pytest_pdfcmp._model.page_parts import Glyph
from pytest_pdfcmp._text.accents import attach_accents
from pytest_pdfcmp._text.characters import UNSPACED, plain_form, script_form
from pytest_pdfcmp._text.records import Fragment, Word
from pytest_pdfcmp._text.runs import find_runs
from pytest_pdfcmp._text.scripts import mark_scripts
from pytest_pdfcmp._text.tracking import (
    MAX_TRACKING_SPREAD,
    MIN_TRACKED_GLYPHS,
    MIN_TRACKING,
    gaps_beside_tracked_spaces,
    tracked_gaps,
)

# All in em. A gap of a quarter em parts words; a hair less, since that is Times's exact space.
WORD_GAP = 0.245
# TeX writes no spaces, and shrinks its gaps to about 0.17.
WORD_GAP_WITHOUT_SPACES = 0.15
# Justified CJK text spreads its characters, and adds a quarter em beside Latin ones.
UNSPACED_SCRIPT_GAP = 0.6
# Fonts map these to the glyph of a space, whose width they then seem to have.
ZERO_WIDTH_SPACES = "\u200b\u200c\u200d\u2060\ufeff"


def find_fragments(glyphs: Sequence[Glyph]) -> list[Fragment]:
    texts = {glyph.text for glyph in glyphs}
    if not texts.isdisjoint("-\xad"):
        # Browsers leave an empty glyph wherever a word could have been hyphenated.
        glyphs = [g for g in glyphs if g.text not in ("-", "\xad") or g.end - g.x > 0.05 * g.size]
    if odd := {text for text in texts if plain_form(text) != text}:
        glyphs = [_plain(glyph) if glyph.text in odd else glyph for glyph in glyphs]
        glyphs = [glyph for glyph in glyphs if glyph.text]
    script_texts = {text for text in texts if script_form(text)[0]}
    has_unspaced = UNSPACED.search("".join(map(plain_form, texts))) is not None
    writes_spaces = len(glyphs) < 20 or sum([glyph.text == " " for glyph in glyphs]) > len(glyphs) / 50
    fragments = []
    runs = find_runs(attach_accents(glyphs))
    words_by_run = [list(_words(run, writes_spaces, has_unspaced)) for run in runs]
    for run, found in zip(runs, _with_short_tracked_words(words_by_run), strict=True):
        words: Sequence[Word] = found
        if not words:
            continue
        is_uneven = len({(glyph.size, glyph.y) for glyph in run}) > 1 or set(map(type, run)) != {Glyph}
        if is_uneven or (script_texts and script_texts & {g.text for g in run}):
            words = mark_scripts(words)
        fragments.append(Fragment.of(words))
    return fragments


def _with_short_tracked_words(runs: list[list[Word]]) -> Iterator[list[Word]]:
    """Join letters that are too few to show tracking, where a longer word on their baseline shows it."""
    single_words = [words[0] for words in runs if len(words) == 1 and len(words[0]) >= MIN_TRACKED_GLYPHS]
    trackings = {(word[0].y, word[0].size): word for word in single_words}
    for words in runs:
        letters = list(chain.from_iterable(words)) if 1 < len(words) < MIN_TRACKED_GLYPHS else []
        model = trackings.get((letters[0].y, letters[0].size)) if letters else None
        if model and len(letters) < MIN_TRACKED_GLYPHS and all(glyph.text.isalpha() for glyph in letters):
            tracking = statistics.median_low(_gaps(model))
            if tracking > MIN_TRACKING and max(_gaps(letters)) <= tracking + MAX_TRACKING_SPREAD:
                words = [letters]
        yield words


def _gaps(glyphs: Sequence[Glyph]) -> list[float]:
    return [(b.x - a.end) / (a.size if a.size > b.size else b.size) for a, b in pairwise(glyphs)]


def _plain(glyph: Glyph) -> Glyph:
    text = plain_form(glyph.text)
    # A control character that is as wide as a space stands where one should, and spoils search and copying.
    if (
        not text
        and glyph.text not in ZERO_WIDTH_SPACES
        and glyph.end - glyph.x > WORD_GAP_WITHOUT_SPACES * glyph.size
    ):
        return glyph
    return glyph._replace(text=text)


def _words(run: list[Glyph], writes_spaces: bool, has_unspaced: bool) -> Iterator[Word]:
    glyphs = [glyph for glyph in run if glyph.text != " "]
    if not glyphs:
        return
    gaps = _gaps(glyphs)
    breaks = {at for at, gap in enumerate(gaps, 1) if gap > WORD_GAP_WITHOUT_SPACES}
    # A few narrow gaps are kerning, where spaces are written; a line full of them has lost its spaces.
    if len(glyphs) < len(run) or (writes_spaces and len(breaks) < 3):
        breaks = {at for at in breaks if gaps[at - 1] > WORD_GAP}
    if has_unspaced:
        breaks -= {at for at in breaks if _within_unspaced_script(glyphs[at - 1], glyphs[at], gaps[at - 1])}
    if any(gaps[at] > MIN_TRACKING for at in breaks if at < len(gaps)) or (breaks and gaps[0] > MIN_TRACKING):
        breaks -= set(tracked_gaps(glyphs, gaps))
        breaks -= set(gaps_beside_tracked_spaces(run))
    breaks.update(_real_spaces(run, glyphs))
    for start, end in pairwise([0, *sorted(breaks), len(glyphs)]):
        yield glyphs[start:end]


def _within_unspaced_script(before: Glyph, after: Glyph, gap: float) -> bool:
    return gap < UNSPACED_SCRIPT_GAP and UNSPACED.search(before.text + after.text) is not None


def _real_spaces(run: list[Glyph], glyphs: list[Glyph]) -> Iterator[int]:
    """For each space between two of the glyphs, how many come before it."""
    for earlier, (index, space) in enumerate([entry for entry in enumerate(run) if entry[1].text == " "]):
        at = index - earlier
        if at and space.x < (glyphs[at - 1].x + glyphs[at - 1].end) / 2:
            at -= 1  # Kerning drew the glyph after the space back over it.
        if 0 < at < len(glyphs):
            before, after = glyphs[at - 1], glyphs[at]
            # Some producers pad a cell with spaces that land on top of its neighbour's word.
            if after.x - before.end > 0.01 * space.size or after.x >= (space.x + space.end) / 2:
                yield at
