"""Finds the pages that hold nothing but their header and footer."""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence

from pytest_pdfcmp._model.changes import Problem
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark
from pytest_pdfcmp._model.page import Clues, Page
from pytest_pdfcmp._model.page_parts import Item
from pytest_pdfcmp._problems.margins import MARGIN_SHARE, Line, Margins
from pytest_pdfcmp._problems.page_numbers import is_page_number, without_page_number

# Of the page's width: how far in a frame or a side bar may lie.
SIDE_SHARE = 0.125
# More words that are not level are no watermark and no note in the margin, but the body.
MAX_TURNED_WORDS = 20

_DIGITS = re.compile(r"\d+")


def blank_clues(page: Page, margins: Margins, marks: Sequence[Mark], regions: Sequence[Box]) -> Clues:
    """Whether the page has a body, and digests of what may be its header, footer and background."""
    across, down = SIDE_SHARE * page.box.width, MARGIN_SHARE * page.box.height
    middle = Box(across, down, page.box.right - across, page.box.bottom - down)
    turned = [span.text for span in page.spans if span.angle]
    has_body = bool(margins.body or turned[MAX_TURNED_WORDS:]) or any(map(_is_content, page.items))
    backdrop = [_digest(turned)] if turned and not turned[MAX_TURNED_WORDS:] else []
    running = [
        *_line_digests(margins.header, page.box, is_footer=False),
        *_line_digests(margins.footer, page.box, is_footer=True),
    ]
    for region in regions:  # Anything may lie in one.
        has_body |= region.overlaps(middle)
        running.append(_digest(region.rounded(0)))

    around, in_margins = [], []
    for mark in marks:
        box = mark.box.within(page.box)
        if not box.area or mark.paint.is_white:
            continue
        if box.encloses(middle) or (not box.overlaps(middle) and box.height > middle.height):
            around.append(mark)
        elif box.overlaps(middle) or (margins.body and box.overlaps(margins.body)):
            has_body = True
        else:
            in_margins.append(mark)
    backdrop += [_marks_digest(around)] if around else []
    running += map(_marks_digest, _bands(in_margins))
    is_numbered = any(is_page_number(line.text) for line in (*margins.header, *margins.footer))
    return {"bodiless": not has_body, "running": running, "backdrop": backdrop, "numbered": is_numbered}


def _is_content(item: Item) -> bool:
    """A field, annotation or barcode, or the fact that something shows only on paper or in some viewers."""
    return item.check != Kind.LINKS if item.box else " only " in item.name


def _line_digests(lines: Sequence[Line], page: Box, *, is_footer: bool) -> Iterator[str]:
    """Any number may vary in a footer. At the top, "Chapter 2" is a title."""
    for line in lines:
        for phrase in line.phrases:
            text = without_page_number(phrase.text)
            if is_footer and text:
                yield _digest(_DIGITS.sub("#", text), round(page.bottom - line.baseline))
            elif not is_footer and (text or phrase.text.isalnum()):
                yield _digest(text, line.baseline)


def _bands(marks: Sequence[Mark]) -> list[list[Mark]]:
    """Group the marks that lie side by side, so that a logo of many paths has one digest."""
    bands: list[list[Mark]] = []
    bottom = 0.0
    for mark in sorted(marks, key=lambda mark: mark.box.top):
        if not bands or mark.box.top > bottom:
            bands.append([])
        bands[-1].append(mark)
        bottom = max(bottom, mark.box.bottom)
    return bands


def _marks_digest(marks: Sequence[Mark]) -> str:
    return _digest([(list(map(round, mark.box)), mark.paint, mark.bitmap) for mark in marks])


def _digest(*values: object) -> str:
    return f"{zlib.crc32(ascii(values).encode()):08x}"


def blank_pages(clues: Mapping[int, Clues]) -> Iterator[Problem]:
    """A header or footer is what a page with a body has too, and a background is what every page has."""
    filled = [found for found in clues.values() if not found.get("bodiless")]
    decorations = set()
    for found in filled:
        decorations.update(found.get("running", ()))
    if filled:
        decorations |= set.intersection(*(set(found.get("backdrop", ())) for found in clues.values()))
    for number, found in clues.items():
        # Where no page has a body, a number may be all that each is meant to show.
        is_bodiless = found.get("bodiless") and (filled or not found.get("numbered"))
        if is_bodiless and decorations.issuperset([*found.get("running", ()), *found.get("backdrop", ())]):
            yield Problem("blank-page", number, "")
