"""Makes a page's signature from what was read of it."""

from collections.abc import Sequence

from pytest_pdfcmp._model.content import Item, Layers, PageContent, Picture
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page import Frame, Page
from pytest_pdfcmp._signature import grids, hashes, masks
from pytest_pdfcmp._signature.spans import glyph_digest, spans_of
from pytest_pdfcmp._signature.tokens import tokens_of
from pytest_pdfcmp._text.rebuild import rebuild_text

# In points. A link's or field's rectangle may stick out of a masked region by this much.
REGION_SLACK = 3
# A picture cut into more pieces than this is stored as the one rectangle around them.
MAX_PICTURES = 200
# In points. Smaller pictures are logos and codes.
MIN_SCAN_SIDE = 200


def sign_page(
    frame: Frame,
    content: PageContent,
    items: Sequence[Item],
    pictures: Sequence[Picture],
    layers: Layers,
    options: Options,
    regions: Sequence[Box],
) -> Page:
    content, dropped = masks.outside_regions(content, regions)
    rows = rebuild_text(content)
    spans, masked_origins = spans_of(rows, masks.masked_glyphs(rows, options.ignore_text))
    masked_text = [span.outline(grids.MASK_MARGIN * span.style.size) for span in spans if span.masked]
    layers = grids.erase(layers, regions, masked_text + [box.corners for box in dropped])
    graphics, ink = grids.graphics_grid(layers), grids.ink_grid(layers)
    kept_items = [
        masks.masked_item(item, options)
        for item in items
        if item.box and not any(region.grown(REGION_SLACK).encloses(item.box) for region in regions)
    ]
    return Page(
        frame=frame,
        spans=tuple(spans),
        inks=grids.span_inks(layers, spans),
        items=tuple(sorted(kept_items, key=_reading_order)),
        pictures=_summarised(pictures, content),
        glyph_digest=glyph_digest(content, spans, masked_origins),
        minhash=hashes.minhash([token.key for token in tokens_of(spans)]),
        look=hashes.look_hash(graphics, ink),
        graphics=graphics,
        ink=ink,
    )


def _reading_order(item: Item) -> tuple[object, ...]:
    box = item.box or Box(0, 0, 0, 0)
    return box.top, box.left, item.check, item.name, item.shown_value


def _summarised(pictures: Sequence[Picture], content: PageContent) -> tuple[Picture, ...]:
    if len(pictures) > MAX_PICTURES:
        boxes, lossy, checksums, grains, bilevel, _ = zip(*pictures, strict=True)
        pictures = [Picture(Box.union(boxes), any(lossy), sum(checksums), max(grains), any(bilevel))]
    return tuple(
        sorted(
            picture._replace(
                box=Box(*(round(edge, 4) for edge in picture.box)), is_scan=_is_scan(picture.box, content)
            )
            for picture in pictures
        )
    )


def _is_scan(box: Box, content: PageContent) -> bool:
    return min(box.width, box.height) >= MIN_SCAN_SIDE and not any(
        drawing.overlaps(box) and not drawing.encloses(box) for drawing in (*content.rules, *content.shapes)
    )
