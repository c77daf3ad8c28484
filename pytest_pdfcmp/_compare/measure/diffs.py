"""Shows edited words as a diff with a little context."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from pytest_pdfcmp._compare.match.sequences import Hunk
from pytest_pdfcmp._model.changes import Change, Property, Segment
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.escaping import shortened
from pytest_pdfcmp._model.geometry import Box, Region, region_of
from pytest_pdfcmp._model.page import Joint
from pytest_pdfcmp._signature.tokens import Token, WordPair

CONTEXT_WORDS = 5
NAMING_WORDS = 6
# A table row is shown whole, up to this many words on each side of an edit.
ROW_CONTEXT_WORDS = 24
MAX_REGIONS = 40

_SEPARATORS = {Joint.SPACE: " ", Joint.LINE: " ", Joint.CELL: " | ", Joint.ROW: " / "}


def joined(tokens: Iterable[Token]) -> str:
    """The words as one line, with marks between cells and between rows."""
    parts: list[str] = []
    for token in tokens:
        parts += [_separator(token), token.text] if parts else [token.text]
    return "".join(parts)


def first_words(tokens: Sequence[Token]) -> str:
    """The first unbroken stretch of the words, to name them by."""
    length = 1
    while length < min(len(tokens), NAMING_WORDS):
        last = tokens[length - 1]
        if tokens[length].index_of_span != last.index_of_span + len(last.spans):
            break
        length += 1
    return shortened(joined(tokens[:length]), 60)


def about_words(kind: Kind, what: Property, pairs: Sequence[WordPair]) -> Change:
    """A change to words that are in both texts."""
    olds, news = zip(*pairs, strict=True)
    return Change(
        kind,
        Subject.WORDS,
        what,
        name=first_words(news),
        count=len(news),
        regions=regions_of(news),
        old_regions=regions_of(olds),
    )


def regions_of(tokens: Iterable[Token]) -> tuple[Region, ...]:
    """One region for each stretch of the words on a line."""
    boxes: list[Box] = []
    for span in (span for token in tokens for span in token.spans):
        box = span.box
        if boxes and span.joint <= Joint.SPACE and boxes[-1].grown(span.style.size).overlaps(box):
            box = Box.union([boxes.pop(), box])
        boxes.append(box)
    return tuple(region_of(box) for box in ([Box.union(boxes)] if len(boxes) > MAX_REGIONS else boxes))


def describe_edits(hunks: Sequence[Hunk], old: Sequence[Token], new: Sequence[Token]) -> Iterator[Change]:
    """One change for each group of edits that share a row and lie close together."""
    for group in _grouped(_without_chance_matches(hunks, new), new):
        removed = [[old[i] for i in hunk.old] for hunk in group]
        added = [[new[j] for j in hunk.new] for hunk in group]
        yield Change(
            Kind.TEXT,
            Subject.WORDS,
            Property.CONTENT,
            old=" ".join(filter(None, map(joined, removed))),
            new=" ".join(filter(None, map(joined, added))),
            diff=_merged(_segments(group, old, new)),
            regions=regions_of(token for part in added for token in part),
            old_regions=regions_of(token for part in removed for token in part),
        )


def _without_chance_matches(hunks: Sequence[Hunk], new: Sequence[Token]) -> list[Hunk]:
    """In rewritten text, a word or two that happen to match would only chop up the diff."""
    merged: list[Hunk] = []
    for hunk in hunks:
        if merged:
            last = merged[-1]
            gap = max(hunk.old.start - last.old.stop, hunk.new.start - last.new.stop)
            sizes = [len(side.old) + len(side.new) for side in (last, hunk)]
            is_slight = gap <= 2 and min(sizes) >= gap and sum(sizes) > 4 * gap
            if is_slight and all(new[j].joint < Joint.CELL for j in range(last.new.stop, hunk.new.start)):
                merged.pop()
                hunk = Hunk(range(last.old.start, hunk.old.stop), range(last.new.start, hunk.new.stop))
        merged.append(hunk)
    return merged


def _grouped(hunks: list[Hunk], new: Sequence[Token]) -> Iterator[list[Hunk]]:
    group: list[Hunk] = []
    for hunk in hunks:
        if group:
            gap = range(group[-1].new.stop, min(hunk.new.start + 1, len(new)))
            if len(group) > 3 or len(gap) > 2 * CONTEXT_WORDS or any(new[j].joint == Joint.ROW for j in gap):
                yield group
                group = []
        group.append(hunk)
    if group:
        yield group


def _separator(token: Token) -> str:
    return _SEPARATORS.get(token.joint, "")


def _segments(group: list[Hunk], old: Sequence[Token], new: Sequence[Token]) -> Iterator[Segment]:
    def lead(hunk: Hunk) -> Token:
        return new[hunk.new.start] if hunk.new else old[hunk.old.start]

    # For words that were only removed, the old text knows where their row starts and ends.
    first, last = group[0], group[-1]
    tokens, edge = (new, first.new.start) if first.new else (old, first.old.start)
    if before := _context(tokens, edge, -1):
        yield Segment("same", before + _separator(lead(first)))
    for hunk, following in zip(group, [*group[1:], None], strict=True):
        yield Segment("removed", joined(old[i] for i in hunk.old))
        yield Segment("added", joined(new[j] for j in hunk.new))
        if following:
            kept = (new[j] for j in range(hunk.new.stop, following.new.start))
            yield Segment("same", "".join(_separator(t) + t.text for t in kept) + _separator(lead(following)))
    tokens, edge = (new, last.new.stop) if last.new else (old, last.old.stop)
    if after := _context(tokens, edge, 1):
        yield Segment("same", _separator(tokens[edge]) + after)


def _context(tokens: Sequence[Token], edge: int, step: int) -> str:
    """The words of the row before or after the gap in front of `tokens[edge]`."""
    found: list[Token] = []
    in_table = False
    while 0 < edge < len(tokens) and tokens[edge].joint != Joint.ROW and len(found) <= ROW_CONTEXT_WORDS:
        in_table |= tokens[edge].joint == Joint.CELL
        found.append(tokens[edge if step > 0 else edge - 1])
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
    return tuple(Segment(role, "".join(segment.text for segment in group)) for role, group in by_role)
