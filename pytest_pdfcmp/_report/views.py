"""What the HTML report shows of each changed page."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from pytest_pdfcmp._compare.tiles.grids import tiles_under
from pytest_pdfcmp._engine import tasks
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._model.changes import Change, Comparison, PageResult
from pytest_pdfcmp._model.geometry import Box, box_of
from pytest_pdfcmp._model.page import Frame, Signature, Span
from pytest_pdfcmp._report.crops import Crops, crops_of
from pytest_pdfcmp._report.folder import FILES, Keep
from pytest_pdfcmp._signature.encoding import decode_page, decode_signature
from pytest_pdfcmp._signature.grids import darkness_of
from pytest_pdfcmp._signature.readable import INDENT
from pytest_pdfcmp._signature.snapshot import Snapshot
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


@dataclass(frozen=True)
class PageView:
    result: PageResult
    changes: Sequence[Change]
    old: Side | None
    new: Side | None
    lines: Sequence[str]
    """The text of a page that has no partner."""

    @property
    def zooms(self) -> list[Crops]:
        """The old and the new crop around each small change."""
        found: list[Crops] = []
        if not self.old or not self.new:
            return found
        for change in (change for change in self.changes if not change.follows):
            crops = crops_of(change, self.old.frame, self.new.frame)
            is_shown = any(
                crop.new.encloses(box_of(region)) for crop in found for region in change.regions[:1]
            )
            if crops.is_small and len(found) < MAX_ZOOMS and not is_shown:
                found.append(crops)
        return found


class Gallery:
    """Draws every changed page once. Without the approved PDF, old pages are sketched from the snapshot."""

    def __init__(
        self, comparison: Comparison, actual: Reader, expected: Reader | Snapshot | None, keep: Keep
    ) -> None:
        self._actual, self._expected, self._keep = actual, expected, keep
        self._results = [result for result in comparison.pages if result.status not in ("same", "unread")]
        self._changes: dict[tuple[int | None, int | None], list[Change]] = defaultdict(list)
        for change in comparison.changes:
            self._changes[change.page, None if change.page else change.old_page].append(change)
        self.files: dict[str, None] = {}
        """The pictures' paths in the report."""
        self._news = self._pictures(actual, [result.page for result in self._results if result.page])
        self._olds: dict[int, str] = {}
        if isinstance(expected, Reader):
            self._olds = self._pictures(
                expected, [result.old_page for result in self._results if result.old_page]
            )

    def _pictures(self, reader: Reader, numbers: Sequence[int]) -> dict[int, str]:
        reader.entries(numbers)
        return dict(zip(numbers, map(self._kept, reader.each(tasks.draw_page, numbers)), strict=True))

    def _kept(self, picture: bytes) -> str:
        key = f"picture-{hashlib.sha256(picture).hexdigest()[:16]}"
        if (name := f"{FILES}/{key}.webp") not in self.files:
            self._keep(name, picture)
            self.files[name] = None
        return key

    def views(self) -> Iterator[PageView]:
        """One at a time, since a thousand decoded pages would fill the memory."""
        for result in self._results:
            yield self._view(result)

    def _view(self, result: PageResult) -> PageView:
        old_page, page = result.old_page, result.page
        old, new = self.old_side(old_page), self.new_side(page)
        lines: Sequence[str] = ()
        if page and not old_page:
            lines = self._actual.known[page].lines
        elif old_page and not page and self._expected:
            stored = (
                self._expected.known.values() if isinstance(self._expected, Reader) else self._expected.pages
            )
            lines = next(entry.lines for entry in stored if entry.number == old_page)
        changes = self._changes[page, None if page else old_page] if self._expected else []
        return PageView(result, changes, old, new, [line.removeprefix(INDENT) for line in lines])

    def new_side(self, number: int | None) -> Side | None:
        return self._drawn(self._actual, number, self._news[number]) if number in self._news else None

    def old_side(self, number: int | None) -> Side | None:
        expected = self._expected
        if isinstance(expected, Reader):
            return self._drawn(expected, number, self._olds[number]) if number in self._olds else None
        entry = next((page for page in expected.pages if page.number == number), None) if expected else None
        if not expected or not entry:
            return None
        signature = decode_signature(entry)
        page, grid = signature.page, signature.graphics
        return Side(
            frame=page.frame,
            picture=self._kept(_grid_picture(signature)),
            picture_size=(grid.columns * grid.tile, grid.rows * grid.tile),
            lettering=[span for span in page.spans if not span.masked and span.style.paint != "invisible"],
            masks=self._masks(entry.number, expected.pages[-1].number, page.spans),
            is_sketch=True,
        )

    def _drawn(self, reader: Reader, number: int, picture: str) -> Side:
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
            self._masks(number, reader.survey.page_count, page.spans),
        )

    def _masks(self, number: int, page_count: int, spans: Sequence[Span]) -> list[Box]:
        return self._actual.options.masked_boxes(number, page_count) + [
            span.box for span in spans if span.masked
        ]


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
