"""Shows edited words as a diff with a little context."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby

from pytest_pdfcmp._compare.match.sequences import Hunk
from pytest_pdfcmp._compare.match.words import spans_of
from pytest_pdfcmp._document.structure import LEADER, Row, Word
from pytest_pdfcmp._model.changes import Change, Property, Segment
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.escaping import shortened
from pytest_pdfcmp._model.geometry import Box, Region, region_of
from pytest_pdfcmp._model.page import Joint

CONTEXT_WORDS = 5
NAMING_WORDS = 6
# A table row is shown whole, up to this many words on each side of an edit.
ROW_CONTEXT_WORDS = 24
MAX_REGIONS = 40

_SEPARATORS = {Joint.SPACE: " ", Joint.LINE: " ", Joint.CELL: " | ", Joint.ROW: " / "}


def joined(words: Iterable[Word], stand_ins: Mapping[Word, str] | None = None) -> str:
    """The words as one line, with marks between cells and between rows. An empty stand-in leaves one out."""
    parts: list[str] = []
    for word in words:
        if text := stand_ins.get(word, _shown(word)) if stand_ins else _shown(word):
            parts += [_separator(word), text] if parts else [text]
    return "".join(parts)


def _shown(word: Word) -> str:
    return word.text[:3] if word.key == LEADER else word.text


def wording_of(words: Iterable[Word]) -> str:
    """Without the digits, which differ from page to page and from test to test."""
    return re.sub(r"\d[\d.,]*", "0", " ".join(word.key for word in words))


def last_words(row: Row) -> str:
    return shortened(joined(row.words[-NAMING_WORDS:]), 60)


def first_words(words: Sequence[Word]) -> str:
    """The first unbroken stretch of the words, to name them by."""
    length = 1
    while length < min(len(words), NAMING_WORDS):
        if words[length].index != words[length - 1].index + 1:
            break
        length += 1
    return shortened(joined(words[:length]), 60)


def about_words(kind: Kind, what: Property, pairs: Sequence[tuple[Word, Word]]) -> Change:
    """A change to words that went from one page to one page."""
    olds, news = zip(*pairs, strict=True)
    return Change(
        kind,
        Subject.WORDS,
        what,
        name=first_words(news),
        count=len(news),
        regions=regions_of(news),
        old_regions=regions_of(olds),
    ).on_pages(olds[0].page.number, news[0].page.number)


def regions_of(words: Iterable[Word]) -> tuple[Region, ...]:
    """One region for each stretch of the words on a line."""
    boxes: list[Box] = []
    for span in spans_of(words):
        box = span.box
        if boxes and span.joint <= Joint.SPACE and boxes[-1].grown(span.style.size).overlaps(box):
            box = Box.union([boxes.pop(), box])
        boxes.append(box)
    return tuple(region_of(box) for box in ([Box.union(boxes)] if len(boxes) > MAX_REGIONS else boxes))


def describe_edit(group: Sequence[Hunk], old: Sequence[Word], new: Sequence[Word]) -> Change:
    removed = [old[hunk.old.start : hunk.old.stop] for hunk in group]
    added = [new[hunk.new.start : hunk.new.stop] for hunk in group]
    return Change(
        Kind.TEXT,
        Subject.WORDS,
        Property.CONTENT,
        old=" ".join(filter(None, map(joined, removed))),
        new=" ".join(filter(None, map(joined, added))),
        diff=_merged(_segments(group, old, new)),
        regions=regions_of(chain.from_iterable(added)),
        old_regions=regions_of(chain.from_iterable(removed)),
    )


def in_its_row(word: Word, old: str, new: str) -> tuple[Segment, ...]:
    """One word amid its context. Without other old text, it is shown as it stands."""
    words = word.row.words
    at = word.index - words[0].index
    before, after = _context(words, at, -1), _context(words, at + 1, 1)
    own = [Segment("same", new)] if old in ("", new) else [Segment("removed", old), Segment("added", new)]
    lead = Segment("same", before and before + _separator(word))
    return _merged([lead, *own, Segment("same", after and _separator(words[at + 1]) + after)])


def grouped_edits(hunks: Sequence[Hunk], old: Sequence[Word], new: Sequence[Word]) -> Iterator[list[Hunk]]:
    """Edits that share a paragraph or a cell, and lie close together, are one change."""
    group: list[Hunk] = []
    for hunk in hunks:
        if group:
            last = group[-1]
            words, start, stop = (
                (new, last.new.stop, hunk.new.start) if hunk.new else (old, last.old.stop, hunk.old.start)
            )
            gap = words[start : stop + 1]
            if (
                len(group) > 3
                or len(gap) > 2 * CONTEXT_WORDS
                or any(word.joint >= Joint.CELL for word in gap)
            ):
                yield group
                group = []
        group.append(hunk)
    if group:
        yield group


def _separator(word: Word) -> str:
    return _SEPARATORS.get(word.joint, "")


def _segments(group: Sequence[Hunk], old: Sequence[Word], new: Sequence[Word]) -> Iterator[Segment]:
    def lead(hunk: Hunk) -> Word:
        return new[hunk.new.start] if hunk.new else old[hunk.old.start]

    # For words that were only removed, the old text knows where their row starts and ends.
    first, last = group[0], group[-1]
    words, edge = (new, first.new.start) if first.new else (old, first.old.start)
    if before := _context(words, edge, -1):
        yield Segment("same", before + _separator(lead(first)))
    for hunk, following in zip(group, [*group[1:], None], strict=True):
        yield Segment("removed", joined(old[i] for i in hunk.old))
        yield Segment("added", joined(new[j] for j in hunk.new))
        if following:
            kept = (new[j] for j in range(hunk.new.stop, following.new.start))
            yield Segment(
                "same",
                "".join(_separator(word) + _shown(word) for word in kept) + _separator(lead(following)),
            )
    words, edge = (new, last.new.stop) if last.new else (old, last.old.stop)
    if after := _context(words, edge, 1):
        yield Segment("same", _separator(words[edge]) + after)


def _context(words: Sequence[Word], edge: int, step: int) -> str:
    """The words of the row before or after the gap in front of `words[edge]`."""
    found: list[Word] = []
    in_table = False
    while 0 < edge < len(words) and words[edge].joint != Joint.ROW and len(found) <= ROW_CONTEXT_WORDS:
        in_table |= words[edge].joint == Joint.CELL
        found.append(words[edge if step > 0 else edge - 1])
        edge += step
    most = ROW_CONTEXT_WORDS if in_table else CONTEXT_WORDS
    if found and found[0].joint == Joint.NONE:
        most *= 2  # These words are single characters.
    text = joined(found[:most][::step])
    if len(found) <= most:
        return text
    return f"{text} ..." if step > 0 else f"... {text}"


def _merged(segments: Iterable[Segment]) -> tuple[Segment, ...]:
    by_role = groupby((segment for segment in segments if segment.text), key=lambda segment: segment.role)
    merged = []
    for role, group in by_role:
        merged.append(Segment(role, "".join(segment.text for segment in group)))
    return tuple(merged)
