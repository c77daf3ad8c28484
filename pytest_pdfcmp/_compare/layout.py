"""Words that moved, and pages that changed their size, crop or rotation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pytest_pdfcmp._compare.text import name_words, regions_of
from pytest_pdfcmp._compare.words import DRIFT_TOLERANCE, POSITION_TOLERANCE
from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.geometry import Point
from pytest_pdfcmp._model.page import Frame, Joint, Span
from pytest_pdfcmp._signature.tokens import WordPair

# In points. Rounding A4 to whole points changes it by 0.28.
PAGE_SIZE_TOLERANCE = 0.75
# In degrees.
ANGLE_TOLERANCE = 0.25
# More ways of moving than this are summed up as one.
MAX_MOVES = 4


def shift_of(pair: WordPair) -> Point:
    old, new = pair[0].spans[0], pair[1].spans[0]
    return new.x - old.x, new.y - old.y


def moved_vertically(pair: WordPair) -> bool:
    return abs(shift_of(pair)[1]) > POSITION_TOLERANCE


def has_moved(pair: WordPair) -> bool:
    old, new = pair[0].spans, pair[1].spans
    if len(old) != len(new):
        return max(map(abs, shift_of(pair))) > POSITION_TOLERANCE
    return any(map(_span_moved, old, new))


def _span_moved(old: Span, new: Span) -> bool:
    is_mid_line = new.joint <= Joint.SPACE and new.angle % 180 == 0
    is_mid_column = new.joint <= Joint.SPACE and new.angle % 180 == 90
    return (
        abs(old.x - new.x) > (DRIFT_TOLERANCE if is_mid_line else POSITION_TOLERANCE)
        or abs(old.y - new.y) > (DRIFT_TOLERANCE if is_mid_column else POSITION_TOLERANCE)
        or _was_turned(old, new)
        or was_stretched(old, new)
    )


def _was_turned(old: Span, new: Span) -> bool:
    return abs((old.angle - new.angle + 180) % 360 - 180) > ANGLE_TOLERANCE


def was_stretched(old: Span, new: Span) -> bool:
    # Either measure can differ between producers: the width by font metrics, the reach by ligatures.
    change = min(abs(old.width - new.width), abs(old.reach - new.reach))
    return old.text == new.text and change > POSITION_TOLERANCE


def describe_moves(moved: Sequence[WordPair], old_page: int, page: int) -> Iterator[Change]:
    by_block: dict[int, list[WordPair]] = defaultdict(list)
    for pair in moved:
        by_block[pair[1].block].append(pair)
    groups: dict[str, list[WordPair]] = defaultdict(list)
    for block in by_block.values():
        groups[_how_it_moved(block)] += block
    # Blocks that went the same way by different amounts have changed their alignment.
    for way in ("left", "right"):
        sideways = [how for how in groups if how.endswith(way)]
        if len(sideways) > 1:
            words = _merged(groups, sideways)
            groups[f"re-aligned, moved {way} by up to {_furthest(words)}"] = words
    if len(groups) > MAX_MOVES:
        words = _merged(groups, [how for how in groups if how.startswith("moved")])
        if words:
            groups[f"moved by up to {_furthest(words)}"] = words
    for how, words in groups.items():
        yield move_change(words, how, old_page, page)


def move_change(words: Sequence[WordPair], how: str, old_page: int, page: int) -> Change:
    olds, news = zip(*words, strict=True)
    return Change(
        kind="layout",
        summary="layout changed",
        detail=f"{name_words(news)} {how}",
        new=how,
        page=page,
        old_page=old_page,
        regions=regions_of(news, page),
        old_regions=regions_of(olds, old_page),
    )


def _merged(groups: dict[str, list[WordPair]], names: list[str]) -> list[WordPair]:
    return sorted(
        (pair for name in names for pair in groups.pop(name)), key=lambda pair: pair[1].index_of_span
    )


def _furthest(words: Sequence[WordPair]) -> str:
    return _points(max(abs(distance) for pair in words for distance in shift_of(pair)))


def _points(distance: float) -> str:
    return f"{round(abs(distance), 1):g} pt"


def _how_it_moved(block: list[WordPair]) -> str:
    old, new = block[0][0].spans[0], block[0][1].spans[0]
    if _was_turned(old, new):
        return f"turned by {round((new.angle - old.angle) % 360, 1):g} degrees"
    if any((a.joint >= Joint.WRAP) != (b.joint >= Joint.WRAP) for a, b in block):
        return "re-wrapped"
    if any(was_stretched(a.spans[0], b.spans[0]) for a, b in block):
        return "changed in width or letter spacing"
    dxs, dys = zip(*map(shift_of, block), strict=True)
    if max(dys) - min(dys) > POSITION_TOLERANCE:
        return "changed in line spacing"
    if max(dxs) - min(dxs) > POSITION_TOLERANCE:
        return "re-aligned"
    ways = ((dxs[0], "left", "right"), (dys[0], "up", "down"))
    parts = [
        f"{_points(d)} {forth if d > 0 else back}" for d, back, forth in ways if abs(d) > POSITION_TOLERANCE
    ]
    return f"moved {' and '.join(parts)}" if parts else "shifted within a word"


def was_resized(old: Frame, new: Frame) -> bool:
    return max(abs(old.width - new.width), abs(old.height - new.height)) > PAGE_SIZE_TOLERANCE


def describe_frame(old: Frame, new: Frame, old_page: int, page: int) -> Iterator[Change]:
    def change(summary: str, before: str, after: str) -> Change:
        return Change("layout", summary, f"{before} -> {after}", before, after, page=page, old_page=old_page)

    if old.rotation != new.rotation:
        yield change("rotation changed", f"{old.rotation} degrees", f"{new.rotation} degrees")
    is_recropped = old.crop.distance(new.crop) > PAGE_SIZE_TOLERANCE
    if was_resized(old, new) and (is_recropped or old.rotation == new.rotation):
        sizes = (f"{round(frame.width, 1):g} x {round(frame.height, 1):g} pt" for frame in (old, new))
        yield change("page size changed", *sizes)
    if max(abs(old.crop.left - new.crop.left), abs(old.crop.top - new.crop.top)) > PAGE_SIZE_TOLERANCE:
        yield change("crop changed", *(f"[{' '.join(f'{edge:g}' for edge in f.crop)}]" for f in (old, new)))
