"""A document's rebuilt text, as `pdfcmp text` prints it."""

import json
from collections.abc import Iterator

from pytest_pdfcmp._model.page import rows_of
from pytest_pdfcmp._report.records import Json
from pytest_pdfcmp._signature.encoding import decode_page, digest_of
from pytest_pdfcmp._signature.readable import INDENT, item_lines
from pytest_pdfcmp._signature.snapshot import Snapshot


def text_lines(snapshot: Snapshot) -> Iterator[str]:
    for index, page in enumerate(snapshot.pages):
        yield from [""] * bool(index)
        yield f"== page {page.number} =="
        yield from (line.removeprefix(INDENT) for line in page.lines)
    if snapshot.items:
        yield from ("", "== the document ==", *item_lines(snapshot.items))


def text_json(snapshot: Snapshot) -> Json:
    pages = []
    for stored in snapshot.pages:
        page = decode_page(stored)
        blocks = [cell for row in rows_of(page.spans) for cell in row]
        pages.append(
            {
                "page": stored.number,
                "blocks": blocks,
                "text_hash": digest_of(json.dumps(blocks)),
                "look_hash": digest_of(stored.graphics, stored.ink, page.glyph_digest),
            }
        )
    return {"pages": pages}
