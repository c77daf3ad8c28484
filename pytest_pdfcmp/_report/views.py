"""What the HTML report shows of each changed page."""

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain

import numpy as np
from PIL import Image

from pytest_pdfcmp._compare.tiles.grids import tiles_under
from pytest_pdfcmp._engine import tasks
from pytest_pdfcmp._engine.page_judges import Document
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.workers import Job
from pytest_pdfcmp._model.changes import Change, Comparison, PageResult, Property
from pytest_pdfcmp._model.geometry import Box, box_of, uncovered_parts
from pytest_pdfcmp._model.page import Frame, Page, Signature, Span
from pytest_pdfcmp._report.crops import Crops, crops_of
from pytest_pdfcmp._report.findings import changes_by_finding
from pytest_pdfcmp._report.stored_files import Keep, picture_file, picture_id
from pytest_pdfcmp._snapshot.encoding import decode_page, decode_signature
from pytest_pdfcmp._snapshot.grids import darkness_of
from pytest_pdfcmp._snapshot.readable import INDENT
from pytest_pdfcmp._text.characters import UNSPACED

MAX_ZOOMS = 3
HAIRLINE_GAIN, MAX_HAIRLINE_BOOST = 7, 20
_HANGUL = range(0xAC00, 0xD7A4)


@dataclass(frozen=True)
class Side:
    """The expected or the actual page."""

    frame: Frame
    picture: str
    """Its id in the report."""
    picture_size: tuple[float, float]
    lettering: Sequence[Span]
    """Words that the picture lacks, for the browser to draw."""
    masks: Sequence[Box]
    is_sketch: bool = False

    def within(self, crop: Box) -> "Side":
        """Without what lies above or below a crop. A wide window shows what is beside it."""
        band = crop._replace(left=0, right=self.frame.width)
        return replace(
            self,
            lettering=[span for span in self.lettering if span.box.overlaps(band)],
            masks=[box for box in self.masks if box.overlaps(band)],
        )


@dataclass(frozen=True)
class PageView:
    result: PageResult
    changes: Sequence[Change]
    old: Side | None
    new: Side | None
    lines: Sequence[str]
    """The text of a page that has no partner."""

    def zooms(self, changes: Sequence[Change]) -> list[Crops]:
        """The old and the new crop around the first of these changes that are small."""
        found: list[Crops] = []
        if not self.old or not self.new:
            return found
        for change in changes:
            crops = crops_of(change, self.old.frame, self.new.frame)
            is_shown = change.regions and any(crop.new.encloses(box_of(change.regions[0])) for crop in found)
            if crops.is_small and len(found) < MAX_ZOOMS and not is_shown:
                found.append(crops)
        return found


class Gallery:
    """Draws every page that shows a change once. The pages of a side that has no PDF are sketched."""

    def __init__(
        self, comparison: Comparison, actual: Document, expected: Document | None, keep: Keep
    ) -> None:
        self._actual, self._expected, self._keep = actual, expected, keep
        self._by_page = {result.page: result for result in comparison.pages if result.page}
        self._by_old_page = {result.old_page: result for result in comparison.pages if result.old_page}
        self._changes: dict[PageResult | None, list[Change]] = defaultdict(list)
        for change in comparison.changes:
            self._changes[self.result_of(change)].append(change)
        self.results = list(filter(self.shows, comparison.pages))
        self.files: dict[str, None] = {}
        """The pictures' paths in the report."""
        pairs = [(result.old_page, result.page) for result in self.results]
        pairs += [self.pages_of(changes[0]) for changes in changes_by_finding(comparison).values()]
        self._new_pictures: dict[int, str] = {}
        """The id of each page's picture, by its number."""
        self._old_pictures: dict[int, str] = {}
        self._draw(
            new=sorted({page for _, page in pairs if page}), old=sorted({page for page, _ in pairs if page})
        )
        # Findings come in the order of their pages, and decoding one takes longer than cropping it.
        self.old_side = lru_cache(maxsize=2)(self._old_side)
        self.new_side = lru_cache(maxsize=2)(self._new_side)

    def shows(self, result: PageResult) -> bool:
        """An unchanged page is shown too if something on it should have changed with another page."""
        return result.status not in ("same", "unread") or result in self._changes

    def result_of(self, change: Change) -> PageResult | None:
        """The page that lists a change."""
        return self._by_page.get(change.page) if change.page else self._by_old_page.get(change.old_page or 0)

    def pages_of(self, change: Change) -> tuple[int | None, int | None]:
        """The old and the new page that show a change. A change without a page is shown on some new page."""
        if result := self.result_of(change):
            return change.old_page or result.old_page, result.page
        return None, self.page_led_to(change) or min(self._by_page)

    def page_led_to(self, change: Change) -> int | None:
        """For a bookmark, the new page that it leads to, or led to before it went."""
        sides = []
        if change.property != Property.REMOVED:
            sides.append((self._actual.survey.items, self._by_page))
        if expected := self._expected:
            sides.append((expected.survey.items, self._by_old_page))
        for items, results in sides:
            named = [item for item in items if (item.check, item.name) == (change.kind, change.name)]
            # Of several with one title, the change's value tells which it is about.
            for item in sorted(named, key=lambda item: item.shown_value != (change.new or change.old)):
                if item.target and item.target[0] in results:
                    return results[item.target[0]].page
        return None

    def _draw(self, *, new: Sequence[int], old: Sequence[int]) -> None:
        actual, expected = self._actual, self._expected
        if isinstance(actual, Reader) and isinstance(expected, Reader) and len(new) == len(old) == 1:
            actual.entries(new)
            expected.entries(old)
            # As one batch, so that two workers can draw the two sides at once.
            pictures = actual.run([*_drawing_jobs(actual, new), *_drawing_jobs(expected, old)])
        else:
            pictures = chain(_pictures(actual, new), _pictures(expected, old) if expected else ())
        keys = list(map(self._keep_picture, pictures))
        self._new_pictures.update(zip(new, keys[: len(new)], strict=True))
        if expected:
            self._old_pictures.update(zip(old, keys[len(new) :], strict=True))

    def _keep_picture(self, picture: bytes) -> str:
        key = picture_id(picture)
        if (name := picture_file(key)) not in self.files:
            self._keep(name, picture)
            self.files[name] = None
        return key

    def views(self) -> Iterator[PageView]:
        """One at a time, since a thousand decoded pages would fill the memory."""
        for result in self.results:
            yield self._view(result)

    def _view(self, result: PageResult) -> PageView:
        old_page, page = result.old_page, result.page
        old, new = self.old_side(old_page), self.new_side(page)
        lines: Sequence[str] = ()
        if page and not old_page:
            lines = self._actual.known[page].lines
        elif old_page and not page and self._expected:
            lines = self._expected.known[old_page].lines
        changes = self._changes[result] if self._expected else []
        return PageView(result, changes, old, new, [line.removeprefix(INDENT) for line in lines])

    def _new_side(self, number: int | None) -> Side | None:
        return self._side(self._actual, number, self._new_pictures)

    def _old_side(self, number: int | None) -> Side | None:
        return self._side(self._expected, number, self._old_pictures)

    def _side(self, document: Document | None, number: int | None, pictures: dict[int, str]) -> Side | None:
        if not document or number not in pictures:
            return None
        if isinstance(document, Reader):
            return self._rendered_side(document, number, pictures[number])
        signature = decode_signature(document.known[number])
        page, grid = signature.page, signature.graphics
        return Side(
            frame=page.frame,
            picture=pictures[number],
            picture_size=(grid.columns * grid.tile, grid.rows * grid.tile),
            lettering=[span for span in page.spans if not span.masked and span.style.paint != "invisible"],
            masks=self._masks(number, document.survey.page_count, page),
            is_sketch=True,
        )

    def _rendered_side(self, reader: Reader, number: int, picture: str) -> Side:
        page = decode_page(reader.known[number])
        absent = {font.name for font in page.fonts if not font.embedded}
        # PDFium's stand-in for a missing font has no Chinese, Japanese or Korean glyphs.
        blank = [
            span
            for span in page.spans
            if span.style.font in absent and span.style.paint != "invisible" and _is_cjk(span.text)
        ]
        return Side(
            page.frame,
            picture,
            page.frame[:2],
            blank,
            self._masks(number, reader.survey.page_count, page),
        )

    def _masks(self, number: int, page_count: int, page: Page) -> list[Box]:
        options = self._actual.options
        if options.only_regions:
            boxes = uncovered_parts(page.box, options.compared_boxes(number, page_count))
        else:
            boxes = options.ignored_boxes(number, page_count)
        return boxes + [span.box for span in page.spans if span.masked]


def _drawing_jobs(reader: Reader, numbers: Sequence[int]) -> list[Job[bytes]]:
    return [Job(f"page {n}", partial(tasks.draw_page, reader.page(n)), [reader.source]) for n in numbers]


def _pictures(document: Document, numbers: Sequence[int]) -> Iterator[bytes]:
    entries = document.entries(numbers)
    if isinstance(document, Reader):
        yield from document.run(_drawing_jobs(document, numbers))
    else:
        yield from (_grid_picture(decode_signature(entries[number])) for number in numbers)


def _is_cjk(text: str) -> bool:
    return UNSPACED.search(text) is not None or any(ord(char) in _HANGUL for char in text)


def _grid_picture(signature: Signature) -> bytes:
    darkness = darkness_of(signature.graphics)
    # Tiles thin a hairline out to almost nothing, so a tile darker than both its sides is darkened more.
    sides = np.minimum(
        *(np.maximum(np.roll(darkness, 2, axis), np.roll(darkness, -2, axis)) for axis in (0, 1))
    )
    boost = (HAIRLINE_GAIN * (darkness - sides)).clip(0, MAX_HAIRLINE_BOOST)
    for picture in signature.pictures:
        boost[tiles_under(picture.box, signature.graphics.tile)] = 0
    output = io.BytesIO()
    image = Image.fromarray(np.rint(255 - darkness - boost).clip(0).astype(np.uint8))
    image.save(output, "WEBP", lossless=True, method=0)
    return output.getvalue()
