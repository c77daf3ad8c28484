"""The lines of a snapshot that a reviewer reads."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from pytest_pdfcmp._model.checks import Subject, item_subject
from pytest_pdfcmp._model.escaping import dimensions, printable
from pytest_pdfcmp._model.marks import Mark, hex_colour
from pytest_pdfcmp._model.page import Grid, Page, rows_of, spans_by_cell
from pytest_pdfcmp._model.page_parts import Item

# Only users' text is indented, so none of it can pass for one of the format's own lines.
INDENT = "  "
MAX_LISTED = 24


def page_lines(page: Page) -> Iterator[str]:
    """A page's text, then its items."""
    for row in rows_of(page.spans):
        yield (INDENT + " | ".join(printable(cell).replace("|", "\\|") for cell in row)).rstrip()
    yield from item_lines(page.items)


def item_lines(items: Iterable[Item]) -> Iterator[str]:
    """A line for each item, and an indented block for a value of several lines."""
    for item in items:
        label = f"{item_subject(item.check)} {printable(item.name)}".rstrip()
        details = "; ".join(name if value == "yes" else f"{name} {value}" for name, value in item.details)
        notes = f" ({printable(details)})" if details else ""
        lines = item.shown_value.replace("\t", " ").splitlines()
        if len(lines) > 1:
            yield f"{label}{notes}:"
            yield from ((INDENT + printable(line)).rstrip() for line in lines)
        elif item.name or lines:
            yield f"{label}: {printable(item.shown_value)}".rstrip() + notes


def summary_lines(page: Page, marks: Sequence[Mark]) -> Iterator[str]:
    """What a page looks like, in a few lines that a pull request can show. `marks` leaves out the codes."""
    pictures = [mark for mark in marks if mark.bitmap and mark.box.area]
    for picture in pictures[:MAX_LISTED]:
        assert picture.bitmap
        size = dimensions(round(picture.box.width), round(picture.box.height))
        yield f"picture {size}, {picture.dpi:.0f} dpi, {picture.bitmap.checksum:08x}"
    if pictures[MAX_LISTED:]:
        yield f"pictures: {len(pictures)} in all"
    if shapes := sum(mark.paint.subject == Subject.SHAPE for mark in marks):
        yield f"shapes: {shapes}"
    if page.fonts:
        names = [
            (font.name or "unnamed") + ("" if font.embedded else " (not embedded)") for font in page.fonts
        ]
        yield f"fonts: {printable(', '.join(names))}"
    paints = {span.style.color for span in page.spans if span.style.paint != "invisible"}
    for mark in marks:
        paints.update(filter(None, (mark.paint.fill, mark.paint.stroke)))
    if colours := sorted(hex_colour(colour) for colour in paints if colour[3]):
        more = f" and {len(colours) - MAX_LISTED} more" if colours[MAX_LISTED:] else ""
        yield f"colours: {' '.join(colours[:MAX_LISTED])}{more}"


def look_lines(page: Page, marks: Sequence[Mark], graphics: Grid, ink: Grid) -> Iterator[str]:
    """Short hashes, so that a diff of the file shows which page looks different, and in which respect."""
    width, height, rotation, crop = page.frame
    yield f"size {dimensions(round(width), round(height))}" + (f", turned {rotation}" if rotation else "")
    words: list[object] = []
    for row in spans_by_cell(page.spans):
        spans = list(chain.from_iterable(row))
        if any(span.masked for span in spans):
            # The rest of a row slides and wraps with a masked value, so positions are left out.
            words += [(span.text, span.style) for span in spans if span.text]
        else:
            words += spans
    is_steady = not any(span.masked for span in page.spans)
    boxes = [item.box for item in page.items if item.box and is_steady]
    yield f"text layout {_short_hash((crop, words, boxes), ink.data if is_steady else b'')}"
    if marks or graphics.data:
        drawn = [(mark.box.rounded(1), mark.paint, mark.bitmap) for mark in marks]
        yield f"drawing {_short_hash(drawn, graphics.data)}"


def _short_hash(values: object, tiles: bytes) -> str:
    return f"{zlib.crc32(tiles, zlib.crc32(ascii(values).encode())):08x}"
