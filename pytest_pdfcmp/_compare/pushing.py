"""Tells the words that another change pushed from those that moved by themselves."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_pdfcmp._compare import layout
from pytest_pdfcmp._compare.findings import WordFindings
from pytest_pdfcmp._compare.leeway import widened_table
from pytest_pdfcmp._compare.measure.diffs import about_words
from pytest_pdfcmp._compare.measure.style import takes_other_room
from pytest_pdfcmp._compare.words import DRIFT_TOLERANCE
from pytest_pdfcmp._model.changes import Change, Property, Trigger
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.options import POSITION_TOLERANCE
from pytest_pdfcmp._signature.tokens import Token, WordPair

# In em. A word that goes this far up or down as it goes sideways has changed columns.
MIN_COLUMN_HOP = 3


def move_changes(words: WordFindings, checks: frozenset[str]) -> Iterator[Change]:
    """A change for each way that words moved by themselves, and one that follows for the rest."""
    if not words.moves:
        return
    pusher = _Pusher(words, checks)
    sure = {new.index_of_span for _, new in words.sure_pairs}
    own: list[WordPair] = []
    pushed: list[WordPair] = []
    for pair in words.moves:
        is_unsure = words.text_fails and pair[1].index_of_span not in sure
        (pushed if is_unsure or pusher.pushes(pair) else own).append(pair)

    by_masks = _blocks_around_masks(words)
    yield from layout.describe_moves([pair for pair in own if pair[1].block not in by_masks], words.tolerance)
    for change in layout.describe_moves([pair for pair in own if pair[1].block in by_masks], words.tolerance):
        yield replace(change, trigger=Trigger.MASK)
    shift = layout.furthest_shift(pushed) if pushed else (0, 0)
    if shift[1]:
        yield replace(about_words(Kind.LAYOUT, Property.POSITION, pushed), shift=shift, trigger=Trigger.FLOW)


def _blocks_around_masks(words: WordFindings) -> set[int]:
    """The other cells of each table that a mask widened."""
    blocks: set[int] = set()
    for resize in words.resized_masks:
        if table := widened_table(resize, words.texts):
            blocks |= table.blocks[1] - {token.block for token in resize.new}
    return blocks


class _Pusher:
    """What edits and new fonts can move: their own block, line and table, and what lies below."""

    def __init__(self, words: WordFindings, checks: frozenset[str]) -> None:
        sources: list[Token] = []
        lengtheners: list[Token] = []
        if words.text_fails and words.news:
            for hunk, (old, new) in zip(words.hunks, words.edits, strict=True):
                # Words that were only removed leave their neighbours to stand for them.
                near = list(new) or words.news[max(0, hunk.new.start - 1) : hunk.new.start + 1]
                sources += near
                if _line_count(old) != _line_count(new):
                    lengtheners.append(near[0])
        if Kind.STYLE in checks:
            refaced = [pair[1] for pair in words.restyled if takes_other_room(pair)]
            sources += refaced
            lengtheners += refaced

        self._blocks = {token.block for token in sources}
        for table in {words.texts[1].table_of(token) for token in sources}:
            self._blocks.update(table.cells if table else ())
        self._baselines = {round(token.spans[0].y) + off for token in sources for off in (-1, 0, 1)}
        lengtheners += [
            pair[1] for pair in words.moves if pair[1].block in self._blocks and layout.was_rewrapped(pair)
        ]
        self._start = min((token.index_of_span for token in lengtheners), default=None)
        self._top = min((token.spans[0].box.top for token in lengtheners), default=0)

    def pushes(self, pair: WordPair) -> bool:
        word, (right, down) = pair[1], layout.shift_of(pair)
        span = word.spans[0]
        is_after = self._start is not None and (word.index_of_span >= self._start or span.y > self._top)
        if word.block in self._blocks or round(span.y) in self._baselines:
            return abs(down) <= POSITION_TOLERANCE or self._start is not None
        hops = abs(down) > MIN_COLUMN_HOP * span.style.size and right * down < 0
        return (
            is_after
            and (abs(right) <= DRIFT_TOLERANCE or hops)
            and not layout.was_stretched(pair[0].spans[0], span)
        )


def _line_count(tokens: Sequence[Token]) -> int:
    return len({round(span.y) for token in tokens for span in token.spans})
