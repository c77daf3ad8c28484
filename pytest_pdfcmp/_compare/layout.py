"""Words that moved, and pages that changed their size, crop or rotation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_pdfcmp._compare.measure.diffs import about_words
from pytest_pdfcmp._compare.words import DRIFT
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.escaping import dimensions
from pytest_pdfcmp._model.geometry import Point
from pytest_pdfcmp._model.options import POSITION_TOLERANCE
from pytest_pdfcmp._model.page import Frame, Joint, Span
from pytest_pdfcmp._signature.tokens import WordPair

# In points. Rounding A4 to whole points changes it by 0.28.
PAGE_SIZE_TOLERANCE = 0.75
# In degrees.
ANGLE_TOLERANCE = 0.25
# Blocks that moved in more ways than this are summed up by direction.
MAX_MOVES = 4

_Way = tuple[Property, Point | None]


def shift_of(pair: WordPair) -> Point:
    """How far a word's start moved right and down."""
    old, new = pair[0].spans[0], pair[1].spans[0]
    return new.x - old.x, new.y - old.y


def has_moved(pair: WordPair, tolerance: float) -> bool:
    old, new = pair[0].spans, pair[1].spans
    if len(old) != len(new):
        return max(map(abs, shift_of(pair))) > tolerance
    return any(_span_moved(a, b, tolerance) for a, b in zip(old, new, strict=True))


def _span_moved(old: Span, new: Span, tolerance: float) -> bool:
    is_mid_line = new.joint <= Joint.SPACE and new.angle % 180 == 0
    is_mid_column = new.joint <= Joint.SPACE and new.angle % 180 == 90
    return (
        abs(old.x - new.x) > tolerance + (DRIFT if is_mid_line else 0)
        or abs(old.y - new.y) > tolerance + (DRIFT if is_mid_column else 0)
        or was_turned(old, new)
        or was_stretched(old, new)
    )


def was_turned(old: Span, new: Span) -> bool:
    return abs((old.angle - new.angle + 180) % 360 - 180) > ANGLE_TOLERANCE


def was_stretched(old: Span, new: Span) -> bool:
    # Either measure can differ between producers: the width by font metrics, the reach by ligatures.
    change = min(abs(old.width - new.width), abs(old.reach - new.reach))
    return old.text == new.text and change > POSITION_TOLERANCE


def was_rewrapped(pair: WordPair) -> bool:
    """Whether a word starts a line on one side only."""
    return (pair[0].joint >= Joint.WRAP) != (pair[1].joint >= Joint.WRAP)


def rounded_shift(shift: Point, tolerance: float = POSITION_TOLERANCE) -> Point:
    """To a tenth of a point, with nothing for a way in which it stayed within the tolerance."""
    right, down = (round(length, 1) if abs(length) > tolerance else 0.0 for length in shift)
    return right, down


def describe_moves(moved: Sequence[WordPair], tolerance: float) -> Iterator[Change]:
    """One change for all the blocks that moved in the same way."""
    blocks: dict[int, list[WordPair]] = defaultdict(list)
    for pair in moved:
        blocks[pair[1].block].append(pair)
    groups: dict[_Way, list[WordPair]] = defaultdict(list)
    for block in blocks.values():
        groups[_way_of(block, min(tolerance, POSITION_TOLERANCE))] += block

    # Blocks that went the same way sideways, by different amounts, have changed their alignment.
    for sign in (-1, 1):
        sideways = [way for way, (right, down) in _plain_moves(groups) if right * sign > 0 and not down]
        _merge(groups, sideways, Property.ALIGNMENT)
    if len(groups) > MAX_MOVES:
        _merge(groups, [way for way, (right, _) in _plain_moves(groups) if right], Property.SPACING)
        _merge(groups, [way for way, (right, _) in _plain_moves(groups) if not right], Property.SPACING)
    for (what, shift), words in groups.items():
        change = replace(about_words(Kind.LAYOUT, what, words), shift=shift)
        if what == Property.ANGLE:
            old, new = (f"{token.spans[0].angle:g} degrees" for token in words[0])
            change = replace(change, old=old, new=new)
        yield change


def _plain_moves(groups: dict[_Way, list[WordPair]]) -> list[tuple[_Way, Point]]:
    return [((what, shift), shift) for what, shift in groups if what == Property.POSITION and shift]


def _merge(groups: dict[_Way, list[WordPair]], ways: list[_Way], what: Property) -> None:
    if len(ways) < 2:
        return
    words = sorted((pair for way in ways for pair in groups.pop(way)), key=lambda pair: pair[1].index_of_span)
    groups[what, furthest_shift(words)] += words


def furthest_shift(words: Sequence[WordPair], tolerance: float = POSITION_TOLERANCE) -> Point:
    rights, downs = zip(*map(shift_of, words), strict=True)
    return rounded_shift((max(rights, key=abs), max(downs, key=abs)), tolerance)


def _way_of(block: list[WordPair], tolerance: float) -> _Way:
    rights, downs = zip(*map(shift_of, block), strict=True)
    if was_turned(block[0][0].spans[0], block[0][1].spans[0]):
        return Property.ANGLE, None
    if any(map(was_rewrapped, block)):
        return Property.WRAPPING, None
    if any(was_stretched(old.spans[0], new.spans[0]) for old, new in block):
        return Property.LETTER_SPACING, None
    if max(downs) - min(downs) > POSITION_TOLERANCE:
        return Property.LINE_SPACING, None
    if max(rights) - min(rights) > POSITION_TOLERANCE:
        return Property.ALIGNMENT, None
    return Property.POSITION, rounded_shift((rights[0], downs[0]), tolerance)


def was_resized(old: Frame, new: Frame) -> bool:
    return max(abs(old.width - new.width), abs(old.height - new.height)) > PAGE_SIZE_TOLERANCE


def describe_frame(old: Frame, new: Frame) -> Iterator[Change]:
    """Changes to a page's rotation, size and crop."""

    def change(what: Property, before: str, after: str) -> Change:
        return Change(Kind.LAYOUT, Subject.PAGE, what, old=before, new=after)

    if old.rotation != new.rotation:
        yield change(Property.ROTATION, f"{old.rotation} degrees", f"{new.rotation} degrees")
    is_recropped = old.crop.distance(new.crop) > PAGE_SIZE_TOLERANCE
    if was_resized(old, new) and (is_recropped or old.rotation == new.rotation):
        yield change(Property.SIZE, dimensions(old.width, old.height), dimensions(new.width, new.height))
    if max(abs(old.crop.left - new.crop.left), abs(old.crop.top - new.crop.top)) > PAGE_SIZE_TOLERANCE:
        before, after = (f"[{' '.join(f'{edge:g}' for edge in frame.crop)}]" for frame in (old, new))
        yield change(Property.CROP, before, after)
