"""Makes a page's masked text and its signature from what was read of it."""

from collections.abc import Mapping, Sequence
from itertools import chain, compress
from typing import NamedTuple

from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.geometry import Box, Point
from pytest_pdfcmp._model.marks import Mark
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page import PLACEHOLDER, Clues, Page, PageProblem, Signature, Span
from pytest_pdfcmp._model.page_parts import Item, Layers, LetterSpacing, PageContent, Picture
from pytest_pdfcmp._snapshot import grids, hashes, masks
from pytest_pdfcmp._snapshot.item_masks import masked_item
from pytest_pdfcmp._snapshot.overprint import parted_from_overprint
from pytest_pdfcmp._snapshot.readable import look_lines, summary_lines
from pytest_pdfcmp._snapshot.spans import spans_of
from pytest_pdfcmp._snapshot.tokens import tokens_of
from pytest_pdfcmp._text.letter_spacing import letter_spacing
from pytest_pdfcmp._text.rebuild import rebuild_text
from pytest_pdfcmp._text.records import TextRow, Word

# In points. A link's or field's rectangle may stick out of a masked region by this much.
REGION_MARGIN = 3
# A picture cut into more pieces than this is stored as the one rectangle around them.
MAX_PICTURES = 200
# In points. Smaller pictures are logos and codes.
MIN_SCAN_SIDE = 200
# Of its size. A code with a longer payload has more modules, and so a narrower quiet zone.
CODE_MARGIN = 0.06


class MaskedText(NamedTuple):
    """A page's rebuilt text, with its masks applied."""

    content: PageContent
    """Without the glyphs in ignored regions."""
    spans: tuple[Span, ...]
    span_words: Sequence[Sequence[Word]]
    """For each span, its glyphs. Only a masked one has several words."""
    dropped: Sequence[Box]
    """The room that the glyphs in ignored regions took."""
    rows: Sequence[TextRow]
    matches: Mapping[int, int]
    """For the id of each masked glyph of the rows, a number for its match."""

    @property
    def masked_origins(self) -> set[Point]:
        masked = compress(self.span_words, (span.masked for span in self.spans))
        return {glyph[:2] for glyph in chain.from_iterable(chain.from_iterable(masked))}

    def letter_spacings(self, *, masked: bool) -> dict[Span, LetterSpacing]:
        """Of the spans that are masked, or else of the others."""
        spans = zip(self.spans, self.span_words, strict=True)
        return {span: letter_spacing(words) for span, words in spans if span.masked == masked}

    def masked_places(self) -> dict[masks.Place, int]:
        glyphs = (glyph for _, glyph in masks.glyphs_in(self.rows) if id(glyph) in self.matches)
        return {glyph[:3]: self.matches[id(glyph)] for glyph in glyphs}


def masked_text(
    content: PageContent,
    options: Options,
    regions: Sequence[Box],
    known: Mapping[masks.Place, int] | None = None,
) -> MaskedText:
    """Rebuild the text, and apply both kinds of mask. `known` has glyphs that are masked already."""
    content, dropped = masks.outside_regions(content, regions)
    layers, known = parted_from_overprint(content, options.ignore_text, known or {})
    rows: list[TextRow] = []
    for layer in layers:
        rows += rebuild_text(layer)
    matches = masks.masked_glyphs(rows, options.ignore_text, known)
    spans, span_words = spans_of(rows, matches)
    return MaskedText(content, tuple(spans), span_words, dropped, rows, matches)


def masked_items(items: Sequence[Item], options: Options, regions: Sequence[Box]) -> tuple[Item, ...]:
    """In reading order, without those in ignored regions."""
    kept = [masked_item(item, options) for item in items if not is_ignored(item.box, regions)]
    return tuple(sorted((item for item in kept if item.box or item.name), key=_reading_order))


def is_ignored(box: Box | None, regions: Sequence[Box]) -> bool:
    """Whether a box lies in an ignored region."""
    return box is not None and any(region.grown(REGION_MARGIN).encloses(box) for region in regions)


def _reading_order(item: Item) -> tuple[object, ...]:
    box = item.box or Box(0, 0, 0, 0)
    return item.box is None, box.top, box.left, item.check, item.name, item.shown_value


def sign_page(
    page: Page,
    text: MaskedText,
    layers: Layers,
    *,
    marks: Sequence[Mark],
    regions: Sequence[Box],
    problems: Sequence[PageProblem],
    clues: Clues | None,
) -> Signature:
    """`marks` leaves out those that draw barcodes."""
    outlines = [span.outline(grids.MASK_MARGIN * span.style.size) for span in page.spans if span.masked]
    masked_codes = [
        item.box.grown(1 + CODE_MARGIN * max(item.box.width, item.box.height))
        for item in page.items
        if item.box and item.check == Kind.GRAPHICS and PLACEHOLDER in item.value
    ]
    layers = grids.erase(layers, [*regions, *masked_codes], outlines + [box.corners for box in text.dropped])
    graphics, ink = grids.graphics_grid(layers), grids.ink_grid(layers)
    shown = [mark for mark in marks if not is_ignored(mark.box, regions)]
    return Signature(
        page=page,
        inks=grids.span_inks(layers, page.spans),
        pictures=_pictures(marks, text.content),
        minhash=hashes.minhash([token.key for token in tokens_of(page.spans)]),
        look=hashes.look_hash(graphics, ink),
        graphics=graphics,
        ink=ink,
        problems=tuple(problems),
        clues=clues,
        summary=(*summary_lines(page, shown), *look_lines(page, shown, graphics, ink)),
    )


def _pictures(marks: Sequence[Mark], content: PageContent) -> tuple[Picture, ...]:
    pictures = [
        Picture(mark.box, mark.bitmap.is_lossy, mark.bitmap.checksum, round(72 / max(mark.dpi, 1), 2))
        for mark in marks
        if mark.bitmap
    ]
    if len(pictures) > MAX_PICTURES:
        boxes, lossy, checksums, grains, _ = zip(*pictures, strict=True)
        pictures = [Picture(Box.union(boxes), any(lossy), sum(checksums), max(grains))]
    return tuple(sorted(p._replace(box=p.box.rounded(4), is_scan=_is_scan(p.box, content)) for p in pictures))


def _is_scan(box: Box, content: PageContent) -> bool:
    return min(box.width, box.height) >= MIN_SCAN_SIDE and not any(
        drawing.overlaps(box) and not drawing.encloses(box) for drawing in (*content.rules, *content.shapes)
    )
