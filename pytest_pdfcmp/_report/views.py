"""What the HTML report shows of each changed page."""

import base64
import io
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from pytest_pdfcmp._compare.pixels import tiles_under
from pytest_pdfcmp._engine.checking import Check
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._model.changes import Change, PageResult
from pytest_pdfcmp._model.geometry import Box, Region, box_of
from pytest_pdfcmp._model.page import Page
from pytest_pdfcmp._signature.encoding import decode_page
from pytest_pdfcmp._signature.grids import darkness_of
from pytest_pdfcmp._signature.snapshot import Snapshot

# Pictures are what makes a report slow to write and to open, so only the worst pages get them.
MAX_PICTURED_PAGES = 50
MAX_ZOOMS = 3
HAIRLINE_GAIN, MAX_HAIRLINE_BOOST = 7, 20
# In points. A change larger than this is plain to see on the whole page.
MAX_ZOOMED_SIZE = (260, 130)
MIN_ZOOM_WIDTH, ZOOM_ASPECT, ZOOM_MARGIN = 190, 3.6, 14


@dataclass(frozen=True)
class Side:
    """The expected or the actual page. A sketch's `image` is only its graphics grid."""

    page: Page
    image: str
    is_sketch: bool
    masks: Sequence[Box]


@dataclass
class PageView:
    result: PageResult
    changes: list[Change] = field(default_factory=list)
    old: Side | None = None
    new: Side | None = None

    @property
    def zooms(self) -> list[tuple[Box, Box]]:
        """The old and the new crop around each small change."""
        crops: list[tuple[Box, Box]] = []
        if not self.old or not self.new:
            return crops
        page_width = max(self.old.page.frame.width, self.new.page.frame.width)
        for change in self.changes:
            for old, new in _places(change) if not change.follows else ():
                is_small = all(
                    b.width <= MAX_ZOOMED_SIZE[0] and b.height <= MAX_ZOOMED_SIZE[1] for b in (old, new)
                )
                if is_small and len(crops) < MAX_ZOOMS and not any(crop.encloses(new) for _, crop in crops):
                    crops.append(_crops(old, new, page_width))
        return crops


def _places(change: Change) -> list[tuple[Box, Box]]:
    olds, news = change.old_regions or change.regions, change.regions or change.old_regions
    if change.kind == "graphics" and len(olds) == len(news):
        return [(_start_of(box_of(old)), _start_of(box_of(new))) for old, new in zip(olds, news, strict=True)]
    return [(_around(olds), _around(news))] if news else []


def _start_of(box: Box) -> Box:
    """A long, low change, such as a lost border, is zoomed at its left end."""
    return box._replace(right=box.left + MIN_ZOOM_WIDTH) if box.width > MAX_ZOOMED_SIZE[0] else box


def _around(regions: Sequence[Region]) -> Box:
    return Box.union(map(box_of, regions))


def _crops(old: Box, new: Box, page_width: float) -> tuple[Box, Box]:
    if old.grown(ZOOM_MARGIN).overlaps(new):
        old = new = Box.union([old, new])  # One frame for both, so that a move shows.
    width = max(MIN_ZOOM_WIDTH, old.width + 2 * ZOOM_MARGIN, new.width + 2 * ZOOM_MARGIN)
    height = max(width / ZOOM_ASPECT, old.height + 2 * ZOOM_MARGIN, new.height + 2 * ZOOM_MARGIN)

    def centred(box: Box) -> Box:
        left = max(0, min((box.left + box.right - width) / 2, page_width - width))
        top = max(0, (box.top + box.bottom - height) / 2)
        return Box(left, top, left + width, top + height)

    return centred(old), centred(new)


def page_views(check: Check, actual: Reader, expected: Reader | None, most_pictures: int) -> list[PageView]:
    """`expected` reads the approved PDF; without it the old pages are sketched from the snapshot."""
    by_page: dict[tuple[int | None, int | None], list[Change]] = defaultdict(list)
    for change in check.comparison.changes:
        by_page[change.page, None if change.page else change.old_page].append(change)
    views = [
        PageView(result, by_page[result.page, None if result.page else result.old_page] if check.old else [])
        for result in check.comparison.pages
        if result.status not in ("same", "unread")
    ]
    pictured = sorted(views, key=lambda view: (view.result.status == "reflowed", view.result.score))[
        :most_pictures
    ]
    news = _sides([view.result.page for view in pictured], check.new, actual, actual)
    olds = (
        _sides([view.result.old_page for view in pictured], check.old, expected, actual) if check.old else {}
    )
    for view in pictured:
        view.old, view.new = olds.get(view.result.old_page), news.get(view.result.page)
    return views


def _sides(
    numbers: list[int | None], snapshot: Snapshot, reader: Reader | None, actual: Reader
) -> dict[int | None, Side]:
    wanted = sorted(filter(None, numbers))
    entries = {page.number: page for page in snapshot.pages}
    pictures = {}
    if reader:
        pictures = reader.pictures(wanted)
        entries |= reader.entries([number for number in wanted if not entries[number].words])
    count = reader.survey.page_count if reader else max(entries, default=0)
    sides: dict[int | None, Side] = {}
    for number in wanted:
        page = decode_page(entries[number])
        masks = actual.options.masked_boxes(number, count) + [span.box for span in page.spans if span.masked]
        image = pictures.get(number) or _grid_picture(page)
        sides[number] = Side(
            page, f"data:image/webp;base64,{base64.b64encode(image).decode()}", not reader, masks
        )
    return sides


def _grid_picture(page: Page) -> bytes:
    darkness = darkness_of(page.graphics)
    # Tiles thin a hairline out to almost nothing, so a tile darker than both its sides is darkened more.
    sides = np.minimum(
        *(np.maximum(np.roll(darkness, 2, axis), np.roll(darkness, -2, axis)) for axis in (0, 1))
    )
    boost = (HAIRLINE_GAIN * (darkness - sides)).clip(0, MAX_HAIRLINE_BOOST)
    for picture in page.pictures:
        boost[tiles_under(picture.box, page.graphics.tile)] = 0
    darkness += boost
    output = io.BytesIO()
    Image.fromarray(np.rint(255 - darkness).clip(0).astype(np.uint8)).save(
        output, "WEBP", lossless=True, method=0
    )
    return output.getvalue()
