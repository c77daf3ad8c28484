"""The Style rule for a picture's size. It predicts the same content, and where the picture lies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch, MarkPair
from pytest_pdfcmp._compare.rules.layout.above import Bodies
from pytest_pdfcmp._document.lines import SAME_EDGE
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.claims import Claim, Rule
from pytest_pdfcmp._model.escaping import dimensions, points
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import region_of
from pytest_pdfcmp._model.marks import Mark

RESIZED = "picture resized"

_CONTENTS = {Property.MIRRORING: "it is mirrored too", Property.CONTENT: "its content changed too"}


def resized_pictures(match: Match, marks: MarkMatch) -> Iterator[Change]:
    bodies = Bodies(match, marks)
    for pair, content in marks.resized.items():
        if marks.settled.issuperset(pair):
            continue
        old, new = pair.old.mark, pair.new.mark
        notes = [_CONTENTS[content]] if content else []
        notes += _other_pixels(old, new)
        checksums = repr((old.bitmap, new.bitmap)) if content == Property.CONTENT else ""
        across = _way((old.box.left, old.box.right), (new.box.left, new.box.right), "left", "right")
        is_on_its_page = match.page_partners.get(pair.old.page) is pair.new.page
        down = _way((old.box.top, old.box.bottom), (new.box.top, new.box.bottom), "top", "bottom")
        downs = [down if is_on_its_page else "on another page"]
        if _flows(pair, bodies):
            downs.insert(0, "")
        claims = []
        for way in downs:
            digest = digest_of(_identity(pair, marks), checksums, across, way, *notes)
            claims.append(Claim(Rule.STYLE, RESIZED, _size(old), _size(new), digest=digest))
        change = Change(Kind.GRAPHICS, Subject.PICTURE, Property.SIZE, old=_size(old), new=_size(new))
        yield replace(
            change,
            part=", ".join(filter(None, [*notes, across, downs[0]])),
            regions=(region_of(new.box),),
            old_regions=(region_of(old.box),),
            claims=tuple(claims),
        ).on_pages(pair.old.page.number, pair.new.page.number)


def _size(picture: Mark) -> str:
    return dimensions(picture.box.width, picture.box.height)


def _other_pixels(old: Mark, new: Mark) -> list[str]:
    before, after = (f"{bitmap.columns} x {bitmap.rows}" for bitmap in (old.bitmap, new.bitmap) if bitmap)
    return [f"{before} -> {after} pixels"] if before != after else []


def _way(old: Sequence[float], new: Sequence[float], start: str, end: str) -> str:
    """Which edge stayed, along one direction. If none did, how far the first one went."""
    first, last = new[0] - old[0], new[1] - old[1]
    middle = "centre" if start == "left" else "middle"
    for edge, shift in ((f"{start} edge", first), (f"{end} edge", last), (middle, (first + last) / 2)):
        if abs(shift) <= SAME_EDGE:
            return f"{edge} kept"
    back, forth = ("left", "right") if start == "left" else ("up", "down")
    return f"{start} edge moved {points(first)} {forth if first > 0 else back}"


def _flows(pair: MarkPair, bodies: Bodies) -> bool:
    """Whether it keeps its distance from what is above it, or starts the next page for lack of room."""
    old = bodies.above(pair.old.page, pair.old.mark.box, in_line=False)
    new = bodies.above(pair.new.page, pair.new.mark.box, in_line=False)
    if not old or not old.elsewhere:
        return False
    if old.elsewhere[0] == pair.new.page.number:
        return new is not None and abs(new.gap - old.gap) <= SAME_EDGE
    if old.elsewhere[0] != pair.new.page.number - 1 or (new and new.word):
        return False
    # Where it starts on this page is the best guess at the margin below the other.
    box = pair.new.mark.box
    return old.elsewhere[1] + old.gap + box.height > pair.new.page.box.bottom - box.top


def _identity(pair: MarkPair, marks: MarkMatch) -> str:
    """Its index among the pictures of its size, and whether a copy of it kept that size."""
    own = pair.old.mark
    kept = [twin.old for twin in marks.twins if twin.old.mark.bitmap]
    pictures = [*kept, *(other.old for other in marks.resized)]
    pictures.sort(key=lambda placed: (placed.page.number, placed.mark.box.top, placed.mark.box.left))
    peers = list(dict.fromkeys(p.mark.bitmap for p in pictures if _size(p.mark) == _size(own)))
    return f"{peers.index(own.bitmap)} {any(placed.mark.bitmap == own.bitmap for placed in kept)}"
